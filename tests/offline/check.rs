//! Tests of `--check` on entire repositories.

use std::os::unix::fs::symlink;

use crate::support::model::parse_json;
use crate::support::{CommandOutput, LIST, TestDirectory, format_resource_list, run_unlist};

pub const ACL: &str =
    "apiVersion: e.io/v1\nkind: AccessControlList\nmetadata: {name: acl}\nspec: {}";
pub const DENY: &str = "apiVersion: e.io/v1\nkind: DenyList\nmetadata: {name: deny}\nitems: []";

const NOTHING_CHECKED: &str = "there is nothing to check nothing-checked";

/// Creates a test directory from `tree`, with the placeholders `ACL`, `DENY` and `LIST` replaced
/// by those constants. Generates a transformer file beside each file that mentions `unlist.yaml`.
pub fn create_repository(tree: &str) -> TestDirectory {
    let directory = TestDirectory::from_tree(
        &tree.replace("ACL", ACL).replace("DENY", DENY).replace("LIST", LIST),
    );
    directory.run_shell(&[], "for file in $(grep -rl unlist.yaml .); do unlist --generate transformer > $(dirname $file)/unlist.yaml; done").assert_success();
    directory
}

/// Returns each finding on the stdout of `output` as `file:line code`.
pub fn parse_findings(output: &CommandOutput) -> Vec<String> {
    let summarize_finding = |line: &str| {
        format!(
            "{} {}",
            line.split(": ").next().unwrap(),
            line.rsplit('[').next().unwrap().trim_end_matches(']')
        )
    };
    output.stdout.lines().take_while(|line| !line.is_empty()).map(summarize_finding).collect()
}

/// Runs `unlist --check` with `arguments` in `directory`, and asserts that the findings equal
/// `expected` and that the exit status matches them. Returns the command's output.
#[track_caller]
pub fn assert_findings(
    directory: &TestDirectory,
    arguments: &str,
    expected: &[&str],
) -> CommandOutput {
    let output = directory.run_shell(&[], &format!("unlist --check {arguments}"));
    assert_eq!(parse_findings(&output), expected, "{arguments}: {}", output.stderr);
    let expected_status = if expected.iter().any(|finding| {
        ["unreadable", "missing-file", "unresolved-path", "nothing-checked"]
            .iter()
            .any(|code| finding.ends_with(code))
    }) {
        2
    } else {
        (!expected.is_empty()).into()
    };
    assert_eq!(output.code, Some(expected_status), "{arguments}");
    output
}

#[test]
fn check_continues_after_unreadable_files() {
    let directory = create_repository(
        "
== r/chart/Chart.yaml
name: chart
== r/chart/templates/list.yaml
{{- if .Values.List }}
== r/broken.yaml
a: [
== r/list.yaml
LIST
== r/template.json
{\"kind\": \"List\", \"items\": [{{ range . }} {{ end }}]}",
    );
    symlink("missing", directory.resolve_path("r/link.yaml")).unwrap();
    let output = assert_findings(
        &directory,
        "r",
        &["r/template.json:1:29 unreadable", "r/list.yaml:1 unsplit-list"],
    );
    let output = output.assert_stderr_contains(&[
        "skipped r/chart/templates",
        "helm template",
        "skipped r/link.yaml",
        "skipped a file that cannot be parsed and contains no list: r/broken.yaml:2:1",
    ]);
    assert!(output.stdout.contains("is a template") && !output.stdout.contains("JSON"));
    assert_findings(&directory, "r/chart/templates/list.yaml r/link.yaml", &[NOTHING_CHECKED]);
    assert_findings(&directory, "r --exclude '*.json' --exclude /list.yaml", &[NOTHING_CHECKED]);
    assert_findings(
        &directory,
        "r r/template.json --exclude 'r/*' --exclude '!list.yaml'",
        &["r/list.yaml:1 unsplit-list"],
    );
    // Files that `--check` skips do not make `--in-place` fail either.
    directory
        .run_shell(&[], "rm r/template.json; unlist --in-place r")
        .assert_success()
        .assert_stderr_contains(&["rewrote r/list.yaml"]);
    assert_findings(&directory, "r", &[]);
}

#[test]
fn resource_is_reported_unless_every_build_with_it_lists_transformer() {
    let directory = create_repository(
        "
== base/kustomization.yaml
resources: [.acl.yaml]
components: [../part]
== base/.acl.yaml
ACL
== part/Kustomization
{kind: Component, resources: [deny.yaml]}
== part/deny.yaml
DENY
== dev/kustomization.yaml
resources: [../base]
== prod/kustomization.yaml
resources: [../base]
transformers: [unlist.yaml]",
    );
    let dropped_resources =
        ["base/.acl.yaml:1 dropped-resource", "part/deny.yaml:1 dropped-resource"];
    assert_findings(&directory, "dev", &dropped_resources);
    assert_findings(&directory, "prod", &[]);
    assert_findings(&directory, "dev --exclude base/", &dropped_resources[1..]);
    let partially_fixed_output = assert_findings(
        &directory,
        ". --kustomize 5.8.1",
        &["./part/deny.yaml:1 dropped-resource"],
    );
    assert!(
        partially_fixed_output
            .stdout
            .contains("Root kustomization: dev/kustomization.yaml (fix 1) [")
    );
    directory.run_shell(&[], "cp prod/* dev").assert_success();
    assert_findings(&directory, ".", &[]);
    assert_findings(&directory, "prod --argocd 3.1", &["part/deny.yaml:1 taken-for-list"]);
    assert_findings(
        &directory,
        "prod --exclude part/ --kubectl 1.34",
        &["prod/kustomization.yaml:2 function-not-run"],
    );
    // Without `--mount`, a container cannot read files above the kustomization's directory.
    directory
        .run_shell(&[], "unlist --generate transformer --image unlist:local > prod/unlist.yaml")
        .assert_success();
    let unmounted_output = assert_findings(
        &directory,
        "prod",
        &[dropped_resources[0], dropped_resources[1], "prod/unlist.yaml:1 cannot-recover"],
    );
    assert_eq!(unmounted_output.stdout.matches("(fix 1)").count(), 3);
    assert!(unmounted_output.stdout.ends_with("\n--mount type=bind,src=\"$PWD\",dst=/repo\n"));
    assert_findings(&directory, "prod --mount type=bind,src=$PWD,dst=/repo", &[]);
}

#[test]
fn patches_and_generator_data_are_not_checked_as_resources() {
    let directory = create_repository(
        "
== kustomization.yaml
configMapGenerator: [{name: a, files: [key=data.yaml]}]
patches:
- path: acl.yaml
- path: menu.yaml
- patch: '{apiVersion: e.io/v1, kind: DenyList, metadata: {name: a}, items: []}'
== data.yaml
LIST
== acl.yaml
ACL
== menu.yaml
{apiVersion: e.io/v1, kind: Menu, metadata: {name: a}, items: []}",
    );
    assert_findings(
        &directory,
        ".",
        &["./acl.yaml:1 dropped-patch", "./kustomization.yaml:5 dropped-patch"],
    );
    assert_findings(&directory, ". --flux 2.5", &["./kustomization.yaml:5 dropped-patch"]);
}

#[test]
fn file_unlisted_in_sibling_kustomization_is_skipped_if_host_is_given() {
    let directory = create_repository(
        "\n== app/kustomization.yaml\nresources: []\n== app/old.yaml\nDENY\n== other/a.yaml\nDENY",
    );
    assert_findings(&directory, "app other --flux 2.8", &["other/a.yaml:1 dropped-resource"]);
    assert_findings(&directory, "app", &["app/old.yaml:1 dropped-resource"]);
}

#[test]
fn duplicates_are_reported_only_within_one_build() {
    let directory = create_repository(
        "
== dev/kustomization.yaml
{namespace: dev, resources: [a.yaml]}
== dev/a.yaml
LIST
== prod/kustomization.yaml
{namespace: prod, resources: [a.yaml]}
== prod/a.yaml
LIST
== all/kustomization.yaml
resources: [../dev, ../prod]
== loose/a.yaml
LIST",
    );
    assert_eq!(directory.run_unlist(&["--check", "."]).stderr, "");
    directory.write_file("prod/kustomization.yaml", "resources: [a.yaml, ../loose/a.yaml]");
    assert_eq!(
        directory.run_unlist(&["--check", "."]).stderr.matches("is a duplicate resource").count(),
        2
    );
}

#[test]
fn findings_are_formatted_as_json_results_or_github_annotations() {
    let directory = TestDirectory::from_files(&[
        ("a,b:%\n.yaml", "\nkind: 100%List\napiVersion: e.io/v1\nmetadata: {name: a}"),
        ("clean.yaml", "{apiVersion: v1, kind: Pod}"),
    ]);
    let results = parse_json(&directory.run_unlist(&["--check", "--format", "json", "."]).stdout);
    let result = &results[0][0];
    assert_eq!(result["tags"], serde_json::json!({"reason": "dropped-resource", "line": "2"}));
    assert_eq!(
        [&result["file"]["path"], &result["resourceRef"]["kind"]],
        ["./a,b:%\n.yaml", "100%List"]
    );
    assert_eq!(
        directory
            .run_unlist(&["--check", "--format", "json", "clean.yaml"])
            .assert_success()
            .stdout,
        "[]\n"
    );
    let annotation = directory.run_unlist(&["--check", "--format", "github", "."]).stdout;
    // The path is absolute, so GitHub resolves it regardless of the step's working directory.
    let file = directory.resolve_path("a%2Cb%3A%25%0A.yaml");
    let expected_prefix =
        format!("::error file={},line=2,title=dropped-resource::", file.display());
    assert!(
        annotation.starts_with(&expected_prefix) && annotation.contains("100%25List a is"),
        "{annotation}"
    );
}

#[test]
fn transformer_config_applies_only_to_its_own_build() {
    let directory = create_repository(
        "
== a/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== a/r.yaml
DENY
== b/kustomization.yaml
resources: [r.yaml]
== b/r.yaml
DENY",
    );
    directory
        .run_shell(&[], "sed -i '1i spec: {split: [DenyList]}' a/unlist.yaml")
        .assert_success();
    assert_findings(&directory, "a b --kustomize 5.8.1", &["b/r.yaml:1 dropped-resource"]);
}

#[test]
fn recovery_errors_are_reported_as_findings() {
    let create_with_transformers = |transformers: &str| {
        create_repository(&format!(
            "
== kustomization.yaml
{{resources: [r.yaml], transformers: [{transformers}]}}
== r.yaml
DENY
== cat.yaml
{{apiVersion: e.io/v1, kind: Cat, metadata: {{name: c, configFn: {{container: {{image: cat}}}}}}}}
== configs/kustomization.yaml
{{namespace: tools, resources: [../cat.yaml]}}"
        ))
    };
    let (arguments, cannot_recover) = ("--kustomize 5.8.1 .", ["./r.yaml:1 cannot-recover"]);
    for transformers in ["cat.yaml, unlist.yaml", "unlist.yaml, cat.yaml", "configs, unlist.yaml"] {
        assert_findings(&create_with_transformers(transformers), arguments, &cannot_recover);
    }
    let directory = create_with_transformers("unlist.yaml");
    directory.run_shell(&[], "rm -r configs").assert_success();
    assert_findings(&directory, arguments, &[]);
    directory.run_shell(&[], "sed -i '/^---/,$d' unlist.yaml").assert_success();
    assert_findings(&directory, arguments, &cannot_recover);
    directory.run_shell(&[], "echo 'spec: {kep: [A]}' >> unlist.yaml").assert_success();
    assert_findings(&directory, arguments, &[cannot_recover[0], "./unlist.yaml:1 bad-config"]);
}

#[test]
fn finding_lists_every_affected_build() {
    let directory = create_repository(
        "
== base/kustomization.yaml
resources: [r.yaml]
== base/r.yaml
ACL
== dev/kustomization.yaml
resources: [../base]
== prod/kustomization.yaml
resources: [../base]",
    );
    let stdout = assert_findings(&directory, ".", &["./base/r.yaml:1 dropped-resource"]).stdout;
    assert!(
        stdout.contains("Root kustomizations: dev/kustomization.yaml, prod/kustomization.yaml")
    );
}

#[test]
fn checked_files_depend_on_host() {
    let directory = create_repository(
        "
== .deploy/acl.yaml
ACL
== .git/acl.yaml
ACL
== .sourceignore
/samples
== samples/acl.yaml
ACL
== acl.json
{\"apiVersion\": \"e.io/v1\", \"kind\": \"AList\", \"spec\": {}}
== reply.yaml
{kind: 'compute#instanceList', id: 1}
---
{kind: 'compute#instance', items: [], metadata: {a: 1}, metadata: {a: 2}}",
    );
    let [hidden, json, sample] = ["./.deploy/acl.yaml", "./acl.json", "./samples/acl.yaml"]
        .map(|file| format!("{file}:1 dropped-resource"));
    assert_findings(&directory, ". --kustomize 5.4.3", &[&hidden, &json, &sample]);
    assert_findings(&directory, ". --flux 2.4", &[&hidden]);
    assert_findings(&directory, ". --argocd 2.14", &[]);
    assert_findings(&directory, ". --kubectl 1.30", &[]);
}

#[test]
fn function_is_reported_if_host_cannot_run_it() {
    let format_config = |metadata: &str| {
        format!("{{apiVersion: e.io/v1, kind: F, metadata: {{name: f, {metadata}}}}}")
    };
    let configs = [
        format_config("annotations: {config.kubernetes.io/function: 'container: {image: f}'}"),
        format_config("annotations: {config.kubernetes.io/container: f}"),
        format_config("configFn: {container: {image: f}}"),
        format_config("annotations: {config.k8s.io/function: 'exec: {path: f}'}"),
        format_config("labels: {legacy: plugin}"),
    ];
    let detect_unsupported_functions = |host: &str| {
        configs.each_ref().map(|config| {
            let directory = TestDirectory::from_files(&[
                ("kustomization.yaml", "transformers: [f.yaml]"),
                ("f.yaml", config),
            ]);
            directory
                .run_shell(&[], &format!("unlist --check {host} ."))
                .stdout
                .contains("function-not-run")
        })
    };
    assert_eq!(detect_unsupported_functions("--argocd 3.0"), [true, true, true, false, false]);
    assert_eq!(detect_unsupported_functions("--kubectl 1.34"), [false, false, false, true, false]);
    assert_eq!(detect_unsupported_functions("--flux 2.5"), [true; 5]);
}

#[test]
fn check_fails_when_no_manifest_is_found() {
    let directory = create_repository(
        "
== data/values.yaml
replicas: 3
== app/kustomization.yaml
resources: [missing.yaml]
secretGenerator: [{name: s, envs: [secret.env]}]
== app/vendor/r.yaml
ACL",
    );
    assert_findings(&directory, "< /dev/null", &[NOTHING_CHECKED]);
    assert_findings(&directory, "data", &[NOTHING_CHECKED]);
    let missing_files =
        ["./app/kustomization.yaml:1 missing-file", "./app/kustomization.yaml:2 missing-file"];
    assert_findings(&directory, ". --exclude vendor", &missing_files);
    let exclude_arguments = ". --exclude missing.yaml --exclude '*.env' --exclude /vendor";
    assert_findings(&directory, exclude_arguments, &["./app/vendor/r.yaml:1 dropped-resource"]);
}

#[test]
fn resource_list_on_stdin_is_returned_with_findings_as_results() {
    let item = "{apiVersion: e.io/v1, kind: AList, metadata: {name: a, annotations: {config.kubernetes.io/path: a.yaml}}}";
    let output = run_unlist(&["--check"], format_resource_list(item, ""))
        .assert_stderr_contains(&["a.yaml: AList a is dropped"]);
    let response = &output.parse_documents()[0];
    assert_eq!((output.code, response["items"][0]["kind"].as_str()), (Some(1), Some("AList")));
    assert_eq!(response["results"][0]["tags"]["reason"], "dropped-resource");
    run_unlist(&["--check", "--flux", "2.5"], format_resource_list(item, "")).assert_success();
}

#[test]
fn remote_inputs_produce_warnings_if_host_drops_list_like_resources() {
    let remotes: Vec<_> = (0..9).map(|index| format!("github.com/org/repo{index}")).collect();
    let kustomization = format!("resources: [{}]\nhelmCharts: [{{name: c}}]", remotes.join(", "));
    let directory = TestDirectory::from_files(&[("kustomization.yaml", &kustomization)]);
    assert_eq!(
        assert_findings(&directory, ". --argocd 2.14", &[])
            .assert_stderr_contains(&["Warnings not shown: 9;"])
            .stderr
            .lines()
            .count(),
        2
    );
    assert_eq!(assert_findings(&directory, ". --argocd 3.0", &[]).stderr, "");
    let run_check_with_format = |format| {
        directory.run_unlist(&["--check", "--format", format, "."]).assert_success().stdout
    };
    assert_eq!(run_check_with_format("json").matches(r#""severity":"warning""#).count(), 10);
    assert_eq!(run_check_with_format("github").matches("::warning file=").count(), 10);
}

#[test]
fn x_suffixed_kind_is_reported_unless_restored_before_components() {
    let restore_patch = r#"patches: [{target: {kind: AListX}, patch: '[{"op": "replace", "path": "/kind", "value": "AList"}]'}]"#;
    for (fields, is_reported) in [
        (restore_patch.to_owned(), false),
        (format!("{restore_patch}\ncomponents: [part]"), true),
        (String::new(), true),
    ] {
        let directory = TestDirectory::from_files(&[
            ("kustomization.yaml", &format!("resources: [r.yaml]\n{fields}")),
            ("r.yaml", "{apiVersion: e.io/v1, kind: AListX, metadata: {name: a}}"),
            ("part/kustomization.yaml", "{kind: Component, namespace: a}"),
        ]);
        let expected = if is_reported { &["./r.yaml:1 kind-not-restored"][..] } else { &[] };
        assert_findings(&directory, ". --flux 2.8", expected);
    }
}

#[test]
fn tracked_file_is_checked_regardless_of_gitignore() {
    let directory = create_repository(
        "\n== .gitignore\n*secret*\nout/\n== app/secret.yaml\nACL\n== app/secret2.yaml\nACL\n== out/a.yaml\nACL",
    );
    directory.run_shell(&[], "git init -q; git add -f app/secret.yaml").assert_success();
    assert_findings(&directory, ".", &["./app/secret.yaml:1 dropped-resource"]);
    assert_findings(&directory, "app", &["app/secret.yaml:1 dropped-resource"]);
    // Simulate an archive of the repository, which contains only the committed files.
    directory.run_shell(&[], "rm -r .git out app/secret2.yaml").assert_success();
    assert_findings(&directory, ".", &["./app/secret.yaml:1 dropped-resource"]);
}

#[test]
fn argo_cd_directory_app_is_checked_with_argo_cd_rules() {
    let config_map = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "NAME"}}"#;
    let (config_map_a, config_map_b) =
        (config_map.replace("NAME", "a"), config_map.replace("NAME", "b"));
    let directory = create_repository(&format!(
        "
== marked.yaml
# +argocd:skip-file-rendering
DENY
== nested.yaml
{{apiVersion: v1, kind: List, items: [{{apiVersion: v1, kind: List, items: [{config_map_a}]}}]}}
== two.json
{config_map_a}
{config_map_b}
== typed.yaml
{{apiVersion: v1, kind: SecretList, items: [{{metadata: {{name: a}}}}]}}"
    ));
    let [nested, two_objects, typed] = ["./nested.yaml:1", "./two.json:2", "./typed.yaml:1"]
        .map(|location| format!("{location} refused-by-host"));
    assert_findings(&directory, ". --argocd 3.1", &[&nested, &two_objects, &typed])
        .assert_stderr_contains(&["skipped ./marked.yaml"]);
    let marked = "./marked.yaml:2 taken-for-list";
    assert_findings(&directory, ". --argocd 3.0", &[marked, &nested, &two_objects, &typed]);
    assert_findings(&directory, ". --kubectl 1.34", &[marked, &nested]);
}

#[test]
fn json_file_argument_is_checked_under_flux() {
    let json = r#"{"apiVersion": "e.io/v1", "kind": "AList", "spec": {}}"#;
    let output = assert_findings(
        &TestDirectory::from_files(&[("a.json", json)]),
        "a.json --flux 2.4",
        &["a.json:1 dropped-resource"],
    );
    output.assert_stderr_contains(&["reads a.json only if a kustomization lists it"]);
}

#[test]
fn duplicates_are_reported_only_for_files_deployed_together() {
    let directory = create_repository("\n== dev.yaml\nLIST\n== prod.yaml\nLIST");
    let has_duplicates = |host: &str| {
        directory
            .run_shell(&[], &format!("unlist --check . {host}"))
            .stderr
            .contains("is a duplicate resource")
    };
    assert_eq!(["", "--flux 2.8"].map(has_duplicates), [false, true]);
    directory
        .run_shell(
            &[],
            "mkdir patches; mv *.yaml patches; echo 'resources: []' > kustomization.yaml",
        )
        .assert_success();
    assert_eq!(["", "--flux 2.8"].map(has_duplicates), [false, false]);
}

#[test]
fn last_output_line_lists_flags_that_exclude_missing_files() {
    let directory = create_repository(
        "
== a/app/kustomization.yaml
resources: [all.yaml, \"it's [new].yaml\", ../../missing, r.yaml]
== a/app/r.yaml
ACL
== a/app/more/all.yaml
ACL",
    );
    for (working_directory, path) in [(".", "."), ("a/app", "."), ("a", "$PWD/app")] {
        let command = format!("cd {working_directory}; unlist --check {path}");
        let first_output = directory.run_shell(&[], &command);
        let second_output = directory
            .run_shell(&[], &format!("{command} {}", first_output.stdout.lines().last().unwrap()));
        assert_eq!(
            (first_output.code, second_output.code, parse_findings(&second_output).len()),
            (Some(2), Some(1), 2)
        );
    }
}

#[test]
fn text_format_prints_each_fix_once_below_short_findings() {
    let directory = TestDirectory::from_files(&[
        ("a.yaml", &[ACL, &ACL.replace("acl", "two")].join("\n---\n")),
        ("b.yaml", ACL),
    ]);
    let text = directory.run_unlist(&["--check", "--flux", "2.4", "."]).stdout;
    let (findings, fixes) = text.split_once("\n\n").unwrap();
    assert!(findings.lines().all(|line| line.len() < 150 && line.contains("(fix 1)")), "{text}");
    let kustomization = "# list-like/kustomization.yaml\nresources:\n- a.yaml\n- b.yaml\n";
    let counts = ["use Flux 2.5", kustomization, "ValueAddTransformer"]
        .map(|fragment| fixes.matches(fragment).count());
    assert_eq!(counts, [1; 3], "{text}");
    let json = directory.run_unlist(&["--check", "--flux", "2.4", "--format", "json", "."]).stdout;
    assert_eq!(json.matches("ValueAddTransformer").count(), 3);
}

#[test]
fn fix_under_kpt_names_source_file_of_item() {
    let item = "{apiVersion: e.io/v1, kind: AList, metadata: {name: a, annotations: {config.kubernetes.io/path: app/a.yaml}}}";
    run_unlist(&["--check", "--flux", "2.4"], format_resource_list(item, ""))
        .assert_stderr_contains(&["{resources: [a.yaml]"]);
}

#[test]
fn fix_in_json_does_not_grow_with_the_number_of_files_or_kinds() {
    let directory = TestDirectory::from_files(&[]);
    for index in 0..50 {
        let resource = ACL.replace("AccessControl", &format!("Kind{index}"));
        directory.write_file(&format!("r{index}.yaml"), resource);
    }
    let json =
        directory.run_unlist(&["--check", "--flux", "2.4.0", "--format", "json", "."]).stdout;
    let counts = ["ValueAddTransformer", "# list-like/", "r7.yaml]"]
        .map(|fragment| json.matches(fragment).count());
    assert_eq!(counts, [50, 50, 1]);
}

#[test]
fn local_config_resource_is_reported_if_a_patch_removes_the_annotation() {
    let directory = create_repository(
        "
== kustomization.yaml
resources: [r.yaml]
== r.yaml
apiVersion: e.io/v1
kind: AccessControlList
metadata: {name: acl, annotations: {config.kubernetes.io/local-config: 'true'}}",
    );
    assert_findings(&directory, "--kustomize 5.4.3 .", &[]);
    let patch = "[{op: remove, path: /metadata/annotations/config.kubernetes.io~1local-config}]";
    let patches = format!("patches: [{{target: {{kind: AccessControlList}}, patch: '{patch}'}}]");
    directory.write_file("kustomization.yaml", format!("resources: [r.yaml]\n{patches}"));
    assert_findings(&directory, "--kustomize 5.4.3 .", &["./r.yaml:1 dropped-resource"]);
}

#[test]
fn fix_omits_patch_target_if_step_may_rename_resource() {
    let rename_patch = r#"{target: {name: acl}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "b"}]'}"#;
    let namespace_transformer =
        "{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: n, namespace: a}}";
    for (base_fields, has_target) in [
        (format!("patches: [{}]", rename_patch.replace("name: acl", "kind: Deployment")), true),
        (format!("patches: [{rename_patch}]"), false),
        (format!("transformers: ['{namespace_transformer}']"), false),
        ("helmCharts: [{name: chart}]".into(), false),
        ("openapi: {version: v1.21.2}".into(), false),
    ] {
        let directory = TestDirectory::from_files(&[
            ("kustomization.yaml", "{resources: [base], patches: [{path: p.yaml}]}"),
            ("p.yaml", ACL),
            ("base/kustomization.yaml", &format!("resources: [r.yaml]\n{base_fields}")),
            ("base/r.yaml", ACL),
        ]);
        let text = directory.run_unlist(&["--check", "--kustomize", "5.4.3", "."]).stdout;
        let actual = (text.contains("\ntarget: {"), text.contains("write a `target`"));
        assert_eq!(actual, (has_target, !has_target), "{base_fields}: {text}");
    }
}

#[test]
fn fix_omits_split_flag_if_flag_cannot_match_kind() {
    for (kind, has_flag) in
        [("BundleList", true), ("$(touch RAN)List", false), ("-List", false), ("A.BList", false)]
    {
        let member = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";
        let input = format!(
            "{{apiVersion: e.io/v1, kind: '{kind}', metadata: {{name: a}}, items: [{member}]}}"
        );
        let findings = run_unlist(&["--check", "--argocd", "2.14"], &input).stdout;
        let warning = run_unlist(&[], &input).assert_success().stderr;
        assert!(findings.contains("[taken-for-list]"), "{findings}");
        assert_eq!(
            [findings, warning].map(|text| text.contains("--split")),
            [has_flag; 2],
            "{kind}"
        );
    }
}

#[test]
fn strict_flag_turns_not_inspected_warnings_into_errors() {
    let remote = "resources: [https://example.com/base.yaml]\n";
    let directory = TestDirectory::from_files(&[("app/kustomization.yaml", remote)]);
    let run_check = |flags: &str| directory.run_shell(&[], &format!("unlist --check {flags} app"));
    run_check("--kustomize 5.4.3")
        .assert_success()
        .assert_stderr_contains(&["warning", "is remote"]);
    let strict_output = run_check("--strict --kustomize 5.4.3");
    assert_eq!(strict_output.code, Some(2));
    assert!(strict_output.stdout.contains("[not-inspected]"), "{}", strict_output.stdout);

    // A strict transformer fails the build, so the remote base is a finding without `--strict`.
    directory.write_file("app/kustomization.yaml", format!("{remote}transformers: [unlist.yaml]"));
    directory
        .run_shell(&[], "unlist --generate transformer --strict > app/unlist.yaml")
        .assert_success();
    assert_eq!(run_check("--kustomize 5.4.3").code, Some(1));
}

#[test]
fn local_config_resource_is_reported_if_a_flux_patch_removes_the_annotation() {
    let directory = TestDirectory::from_tree(
        "
== app/acl.yaml
apiVersion: e.io/v1
kind: AccessControlList
metadata: {name: acl, annotations: {config.kubernetes.io/local-config: 'true'}}
== clusters/app.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app}
spec:
  path: ./app
  patches:
  - target: {kind: AccessControlList}
    patch: '[{op: remove, path: /metadata/annotations/other}]'",
    );
    let run_check = || directory.run_unlist(&["--check", "--flux", "2.4.0", "."]);
    run_check().assert_success();
    let flux_file = directory.read_file("clusters/app.yaml");
    directory.write_file(
        "clusters/app.yaml",
        flux_file.replace("other", "config.kubernetes.io~1local-config"),
    );
    assert!(run_check().stdout.contains("[dropped-resource]"));
}
