//! Tests the recipes for sops, OpenTofu and backups, the shell completions and the man page.

use serde_json::json;

use crate::cluster::Cluster;
use crate::support::{LIST, TestDirectory};
use crate::tools::{locate_kustomize, locate_tool};

/// Returns the first code block in `language` under `heading` in `docs/recipes.md`.
fn find_code_block(heading: &str, language: &str) -> &'static str {
    let section =
        include_str!("../../docs/recipes.md").split_once(&format!("## {heading}")).unwrap().1;
    section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn encrypted_list_remains_decryptable_in_every_output_mode() {
    let list = format!("{LIST}  stringData:\n    password: hunter2\n");
    for (encrypt_flags, extension) in [
        ("--encrypted-regex ^stringData$", "yaml"),
        ("", "yaml"),
        ("--encrypted-regex ^stringData$", "json"),
    ] {
        let script = format!(
            r#"age-keygen -o key 2>/dev/null; export SOPS_AGE_KEY_FILE=key; mkdir in
            sops encrypt --age "$(age-keygen -y key)" {encrypt_flags} --output-type {extension} list.yaml > in/list.{extension}
            unlist --in-place in; unlist in > printed.{extension}; unlist --split SecretList --output-dir out in
            for file in in/* printed.* out/*; do sops decrypt "$file" | grep -c hunter2; done"#
        );
        let output = TestDirectory::from_files(&[("list.yaml", &list)])
            .run_shell(&[locate_tool("go-sops-3.13"), locate_tool("age-1.3")], &script);
        assert_eq!(
            output
                .assert_success()
                .assert_stderr_contains(if encrypt_flags.is_empty() {
                    &[]
                } else {
                    &["decrypt it first"]
                })
                .stdout,
            "1\n1\n1\n"
        );
    }
}

#[test]
fn opentofu_recipe_preserves_resources_and_value_types() {
    let list = "apiVersion: v1\nkind: List\nitems:\n\
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {enabled: 'yes', port: '80'}}\n\
        - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}, {port: http}], open: true}}\n";
    let directory = TestDirectory::from_files(&[
        ("bundle.yaml", list),
        ("main.tf", find_code_block("OpenTofu", "hcl")),
    ]);
    let script = format!(
        "{} tofu init >&2; tofu apply -auto-approve >&2; tofu show -json",
        find_code_block("OpenTofu", "bash")
    );
    let state = directory
        .run_shell(&[locate_tool("opentofu-1.11")], &script)
        .assert_success()
        .parse_documents();
    let resources = state[0]["values"]["root_module"]["resources"].as_array().unwrap();
    let inputs: Vec<_> = resources.iter().map(|resource| &resource["values"]["input"]).collect();
    assert_eq!(json!(inputs), crate::support::model::parse_yaml(list).unwrap()[0]["items"]);
}

#[test]
fn backup_recipe_updates_files_on_a_second_run() {
    let (cluster, directory) = (Cluster::start(), TestDirectory::from_files(&[]));
    let backup_script = find_code_block("A nightly backup", "bash");
    let script = format!(
        "kubectl create namespace shop
        kubectl -n shop create configmap a --from-literal=v=1; kubectl -n shop create configmap gone
        kubectl -n shop create secret generic a
        {backup_script}
        kubectl -n shop delete configmap gone; kubectl -n shop patch configmap a --patch '{{\"data\": {{\"v\": \"2\"}}}}'
        {backup_script}
        stat -c %a backup/shop/secret/a.yaml >&2"
    );
    cluster
        .run_shell(&directory, &[], &script)
        .assert_success()
        .assert_stderr_contains(&["\n600\n"]);
    let files = directory.read_files("backup/shop");
    assert_eq!(
        files.keys().collect::<Vec<_>>(),
        ["configmap/a.yaml", "configmap/gone.yaml", "secret/a.yaml"]
    );
    assert!(
        files["configmap/a.yaml"].contains("v: \"2\"")
            && files["configmap/a.yaml"].contains("resourceVersion")
    );
}

#[test]
fn generated_completions_and_man_page_parse_without_errors() {
    let script = r#"for shell in bash zsh fish; do unlist --generate $shell > script; $shell -n script; grep -c output-dir script; done
        unlist --generate man | groff -man -ww -Tascii -P-cbou | grep -c -e --output-dir"#;
    let output = TestDirectory::from_files(&[]).run_shell(&[], script).assert_success();
    assert_eq!((output.stdout.lines().count(), &*output.stderr), (4, ""));
}

#[test]
fn kustomize_reads_every_member_of_a_json_list_by_default() {
    let list = r#"{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}"#;
    let directory = TestDirectory::from_files(&[
        ("list.json", list),
        ("kustomization.yaml", "resources: [split.yaml]"),
    ]);
    let resource_counts = ["", "--format yaml", "--format json"].map(|flag| {
        let script = format!("unlist {flag} list.json > split.yaml; kustomize build");
        directory
            .run_shell(&[locate_kustomize("5.8.1")], &script)
            .assert_success()
            .parse_names()
            .len()
    });
    assert_eq!(resource_counts, [2, 2, 1]);
}
