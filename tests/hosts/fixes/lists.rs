//! Fixes for lists, and for resources with top-level `items`.

use super::case::{Case, Tool, find_code, find_line};
use crate::support::LIST;
use crate::tools::{locate_helm, locate_tool};

/// The members of `LIST`.
const SECRETS: &str = "{apiVersion: v1, kind: Secret, metadata: {name: a}}\n---\n\
                       {apiVersion: v1, kind: Secret, metadata: {name: b}}\n";

/// A script for the directory `app` that creates an age key in the parent directory, and configures
/// sops to use it.
pub const CREATE_KEY: &str = "[ -f ../key ] || age-keygen -o ../key 2>/dev/null
    export SOPS_AGE_KEY_FILE=$PWD/../key SOPS_AGE_RECIPIENTS=$(age-keygen -y ../key)";

pub fn add_sops_programs(mut base: Tool) -> Tool {
    base.programs.extend([locate_tool("go-sops-3.13"), locate_tool("age-1.3")]);
    base
}

#[track_caller]
pub fn assert_no_plaintext(case: &Case, secret: &str) {
    let files = case.subject.read_files("app");
    assert!(files.values().all(|content| !content.contains(secret)), "{files:?}");
}

/// Returns a case whose subject has `content` in the file `name`, and whose control has `SECRETS`.
fn create_list_case(name: &str, content: &str, tool: Tool) -> Case {
    let case = Case::new("", tool);
    case.subject.write_file(&format!("app/{name}"), content);
    case.subject.write_file("app/kustomization.yaml", format!("resources: [\"{name}\"]\n"));
    case.control.write_file("app/r.yaml", SECRETS);
    case.control.write_file("app/kustomization.yaml", "resources: [r.yaml]\n");
    case
}

#[test]
pub fn list_is_split_in_place() {
    let case = create_list_case("it's $(touch RAN).yaml", LIST, Tool::new_flux());
    case.subject
        .run_shell(&[], find_line(&case.assert_check_fails("split the list"), "unlist --in-place"))
        .assert_success();
    assert!(!case.subject.resolve_path("RAN").exists());
    case.assert_fixed();
}

#[test]
fn split_command_repeats_the_split_flag_of_the_check() {
    let members = SECRETS.replace("---\n", "").replace("{apiVersion", "- {apiVersion");
    let bundle = format!("apiVersion: e.io/v1\nkind: Bundle\nitems:\n{members}");
    let tool = Tool { check_flags: "--flux 2.8 --split Bundle".into(), ..Tool::new_flux() };
    let case = create_list_case("r.yaml", &bundle, tool);
    case.subject
        .run_shell(&[], find_line(&case.assert_check_fails("split the list"), "unlist --in-place"))
        .assert_success();
    case.assert_fixed();
}

#[test]
pub fn json_list_is_replaced_with_files() {
    let list = r#"{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}"#;
    let case = create_list_case("r.json", list, Tool::new_kustomize("5.8.1"));
    let findings = case.assert_check_fails("Move the files in DIR to the old file's directory");
    case.subject.run_shell(&[], find_line(&findings, "unlist --output-dir")).assert_success();
    case.edit_subject(
        r#"echo "resources: [$(ls -m ../DIR)]" > kustomization.yaml; mv ../DIR/* .; rm r.json"#,
    );
    case.assert_fixed();
}

#[test]
pub fn rendered_chart_is_split_in_a_pipe() {
    let tool = Tool {
        check_flags: "--helm 3.15.1".into(),
        programs: vec![locate_helm("3.15.1")],
        build_command: "helm template app".into(),
    };
    let mut case =
        Case::new("\n== app/Chart.yaml\n{apiVersion: v2, name: app, version: 1.0.0}", tool);
    let nested = format!("apiVersion: v1\nkind: List\nitems:\n- {}", LIST.replace('\n', "\n  "));
    case.subject.write_file("app/templates/r.yaml", nested);
    case.control.write_file("app/templates/r.yaml", SECRETS);
    let run_check = |case: &Case| {
        let script = format!("{} | unlist --check --helm 3.15.1", case.tool.build_command);
        case.subject.run_shell(&case.tool.programs, &script)
    };
    let findings = run_check(&case).stdout;
    case.tool.build_command += &format!(" | {}", find_code(&findings, "unlist"));
    run_check(&case).assert_success();
    case.assert_matches_control();
}

#[test]
pub fn encrypted_list_stays_encrypted() {
    let list = format!("{LIST}  stringData: {{token: hunter2}}\n");
    let case = create_list_case("r.yaml", &list, add_sops_programs(Tool::new_flux()));
    case.control
        .write_file("app/r.yaml", SECRETS.replace("b}}", "b}, stringData: {token: hunter2}}"));
    case.edit_subject(&format!(
        "{CREATE_KEY}; sops encrypt --encrypted-regex ^stringData$ --in-place r.yaml"
    ));
    let findings = case.assert_check_fails("Never commit the decrypted files");
    let split_command =
        find_code(&findings, "sops decrypt").replace("FILE", "r.yaml").replace("DIR", "../out");
    let encrypt_command = find_code(&findings, "sops encrypt");
    case.edit_subject(&format!(
        r#"{CREATE_KEY}; {split_command}
        for file in ../out/*; do {encrypt_command} --encrypted-regex ^stringData$ "$file" > "${{file##*/}}"; done
        echo "resources: [$(ls -m ../out)]" > kustomization.yaml; rm -r r.yaml ../out"#
    ));
    assert_no_plaintext(&case, "hunter2");
    case.run_check().assert_success();
    // `flux build` does not decrypt, so emulate `spec.decryption`.
    case.edit_subject(&format!(
        "{CREATE_KEY}; grep -l ^sops: * | xargs -n 1 sops decrypt --in-place"
    ));
    case.assert_fixed();
}

#[test]
pub fn nameless_member_is_named_before_the_split() {
    let list = LIST.replace("name: b", "generateName: b-");
    for check_flags in ["--kustomize 5.8.1", ""] {
        let tool = Tool { check_flags: check_flags.into(), ..Tool::new_kustomize("5.8.1") };
        let case = create_list_case("r.yaml", &list, tool);
        let findings =
            case.assert_check_fails("set `metadata.name` in each member, and run the check again");
        assert!(!findings.contains("--in-place"), "{findings}");
        case.edit_subject("sed -i 's/generateName: b-/name: b/' r.yaml");
        case.subject
            .run_shell(&[], find_line(&case.assert_check_fails("split"), "unlist --in-place"))
            .assert_success();
        case.assert_fixed();
    }
}

#[test]
pub fn list_with_content_is_kept_as_a_resource() {
    let tree = "
== app/kustomization.yaml
{namespace: shop, resources: [r.yaml], transformers: [unlist.yaml]}
== app/r.yaml
{apiVersion: v1, kind: List, metadata: {name: list}, spec: {a: b}}";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    let error = case.assert_build_fails("If the object is a resource");
    case.edit_subject(&format!("sed -i '1i spec: {{{}}}' unlist.yaml", find_code(&error, "keep:")));
    case.assert_fixed();
}

#[test]
pub fn empty_items_key_is_deleted() {
    let case = Case::new("\n== app/r.yaml\nDENY", Tool::new_flux());
    case.assert_check_fails("delete the resource's empty top-level `items` key");
    case.edit_subject_and_control("sed -i /^items/d r.yaml");
    case.assert_fixed();
}

#[test]
pub fn items_field_is_renamed_or_split() {
    let members = SECRETS.trim().replace("\n---\n", ", ");
    let menu =
        format!("apiVersion: e.io/v1\nkind: Menu\nmetadata: {{name: menu}}\nitems: [{members}]");
    let case = Case::new(&format!("\n== app/r.yaml\n{menu}"), Tool::new_flux());
    case.assert_check_fails("rename the top-level `items` field");
    case.edit_subject_and_control("sed -i s/^items/entries/ r.yaml");
    case.assert_fixed();

    // kubectl's own reader replaces the list with its members.
    let build_command = "kubectl label --local --filename app/r.yaml --output json a=b".into();
    let mut case = create_list_case("r.yaml", &menu, Tool { build_command, ..Tool::new_kubectl() });
    case.edit_subject("rm kustomization.yaml");
    case.tool.check_flags +=
        &format!(" {}", find_line(&case.assert_check_fails("If the object is a list"), "--split"));
    case.tool.build_command += " | unlist --format yaml";
    // kubectl reads a file that starts with `{` as JSON.
    case.control.write_file("app/r.yaml", format!("---\n{SECRETS}"));
    case.control_tool = case.tool.clone();
    case.assert_fixed();
}
