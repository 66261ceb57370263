//! Tests `unlist` as a post-renderer under Helm 3 and Helm 4.

use crate::cluster::Cluster;
use crate::support::model::{collect_names, parse_yaml};
use crate::support::{CommandOutput, TestDirectory};
use crate::tools::{HELM_HOME, copy_project_directories, locate_helm};

const NON_HOOK_RESOURCES: [&str; 5] = [
    "acl.yaml AccessControlList/readers",
    "list.yaml ConfigMap/one",
    "list.yaml ConfigMap/two",
    "typed.yaml Role/reader",
    "typed.yaml Role/writer",
];

/// Runs `script` with Helm `version` beside copies of the test chart and the Helm plugin, and
/// asserts that it succeeds.
fn run_with_test_chart(version: &str, script: &str) -> CommandOutput {
    copy_project_directories(&["tests/hosts/chart", "helm-plugin"])
        .run_shell(&[locate_helm(version)], &format!("{HELM_HOME}; {script}"))
        .assert_success()
}

/// Splits `manifest` at its `# Source:` comments, as helm-drift does. Returns the template and the
/// resource of each document, such as `list.yaml ConfigMap/one`, in sorted order.
fn list_resources_by_template(manifest: &str) -> Vec<String> {
    let format_document = |document: &str| {
        let (template, text) = document.split_once('\n').unwrap();
        format!("{template} {}", collect_names(&parse_yaml(text).unwrap()).join(" and "))
    };
    let mut entries: Vec<_> =
        manifest.split("---\n# Source: chart/templates/").skip(1).map(format_document).collect();
    entries.sort();
    entries
}

fn assert_all_lists_are_split(output: &CommandOutput) {
    let mut expected = NON_HOOK_RESOURCES.to_vec();
    expected.insert(1, "hook.yaml Secret/token");
    assert_eq!(list_resources_by_template(&output.stdout), expected);
    let hook =
        output.parse_documents().into_iter().find(|resource| resource["kind"] == "Secret").unwrap();
    assert_eq!(hook["metadata"]["annotations"], serde_json::json!({"helm.sh/hook": "pre-install"}));
    assert!(output.stdout.contains("enabled: \"yes\""));
}

#[test]
fn helm_3_post_renderer_splits_all_lists_except_hooks() {
    let mut expected = NON_HOOK_RESOURCES.to_vec();
    expected.insert(1, "hook.yaml SecretList/");
    assert_eq!(
        list_resources_by_template(
            &run_with_test_chart("3.15.1", "helm template chart --post-renderer unlist").stdout
        ),
        expected
    );
}

#[test]
fn helm_4_plugin_splits_all_lists() {
    assert_all_lists_are_split(&run_with_test_chart(
        "4.2.0",
        "helm plugin install ./helm-plugin >&2; helm template chart --post-renderer unlist",
    ));
}

#[test]
fn filter_splits_all_lists_in_helm_template_output() {
    for version in ["3.15.1", "4.2.0"] {
        assert_all_lists_are_split(&run_with_test_chart(version, "helm template chart | unlist"));
    }
}

fn create_chart(templates: &[(&str, &str)]) -> TestDirectory {
    let directory = copy_project_directories(&["helm-plugin"]);
    directory.write_file("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    templates
        .iter()
        .for_each(|(name, text)| directory.write_file(&format!("chart/templates/{name}"), text));
    directory
}

fn render_with_helm_4(directory: &TestDirectory) -> CommandOutput {
    let script =
        "helm plugin install ./helm-plugin >&2; helm template chart --post-renderer unlist";
    directory.run_shell(&[locate_helm("4.2.0")], &format!("{HELM_HOME}; {script}")).assert_success()
}

#[test]
fn helm_4_accepts_a_chart_with_only_empty_lists() {
    for kind in ["List", "SecretList"] {
        let directory =
            create_chart(&[("a.yaml", &format!("apiVersion: v1\nkind: {kind}\nitems: []\n"))]);
        assert_eq!(render_with_helm_4(&directory).parse_names(), [""; 0]);
    }
}

#[test]
fn helm_4_accepts_members_that_share_an_anchor() {
    let list = "\
apiVersion: v1
kind: List
items:
- &first
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: NAME-a, labels: &labels {app: NAME}}
  data: &data
    enabled: 'yes'
- <<: *first
  metadata: {name: NAME-b, labels: *labels}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: NAME-c}, data: *data}
";
    let directory = create_chart(&[
        ("a.yaml", &list.replace("NAME", "one")),
        ("b.yaml", &list.replace("NAME", "two")),
    ]);
    let piped = directory
        .run_shell(&[locate_helm("4.2.0")], "helm template chart | unlist")
        .assert_success()
        .parse_documents();
    assert_eq!((piped.len(), render_with_helm_4(&directory).parse_documents()), (6, piped));
}

/// Follows the documented recipes: runs `--check`, then upgrades with the post-renderer.
#[test]
fn documented_recipes_lose_no_resource_in_a_cluster() {
    const KEEP_ANNOTATION: &str = "annotations: {helm.sh/resource-policy: keep}";
    let format_list = |kind: &str, metadata: &str, name: &str| {
        format!(
            "apiVersion: v1\nkind: {kind}\nmetadata: {{{metadata}}}\nitems:\n- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n"
        )
    };
    let cluster = Cluster::start();
    for (version, setup_script) in [("3.15.1", ""), ("4.2.0", "helm plugin install ./helm-plugin")]
    {
        let directory = create_chart(&[
            ("plain.yaml", &format_list("List", "", "plain")),
            ("typed.yaml", &format_list("ConfigMapList", "", "typed")),
            ("kept.yaml", &format_list("List", KEEP_ANNOTATION, "kept")),
        ]);
        let run_script =
            |script: &str| cluster.run_shell(&directory, &[locate_helm(version)], script);
        let list_config_maps = || {
            run_script("kubectl get configmaps -o 'jsonpath={.items[*].metadata.name}'")
                .assert_success()
                .stdout
        };
        let check_command =
            r#"helm template chart | unlist --check --helm "$(helm version --short)""#;
        run_script(setup_script).assert_success();
        if version == "4.2.0" {
            assert!(run_script(check_command).stdout.contains("helm-annotation-lost"));
            // Confirm the finding: with the post-renderer, `helm uninstall` deletes the member.
            run_script("helm install lost chart --post-renderer unlist; helm uninstall lost")
                .assert_success();
            assert_eq!(list_config_maps(), "");
        }
        // The first iteration upgrades a release that was installed without the post-renderer.
        for install_flags in ["", "--post-renderer unlist"] {
            run_script(&format!("helm install app chart {install_flags}")).assert_success();
            if version == "4.2.0" && install_flags.is_empty() {
                directory.write_file(
                    "chart/templates/kept.yaml",
                    format!(
                        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: kept, {KEEP_ANNOTATION}}}}}"
                    ),
                );
            }
            // Helm's validation rejects this annotation on a typed list that is not split.
            directory.write_file(
                "chart/templates/typed.yaml",
                format_list("ConfigMapList", KEEP_ANNOTATION, "typed"),
            );
            run_script(check_command).assert_success();
            run_script("helm upgrade app chart --post-renderer unlist").assert_success();
            assert_eq!(list_config_maps(), "kept plain typed", "{version}");
            run_script("helm uninstall app").assert_success();
            assert_eq!(list_config_maps(), "kept typed", "{version}");
            run_script("kubectl delete configmaps --all").assert_success();
        }
    }
}

#[test]
fn check_reports_hook_members_that_a_helm_4_upgrade_deletes() {
    let format_list = |kind: &str| {
        format!(
            "apiVersion: v1\nkind: {kind}\nitems:\n- apiVersion: v1\n  kind: Secret\n  \
             metadata: {{name: live, annotations: {{helm.sh/hook: pre-install}}}}\n"
        )
    };
    let cluster = Cluster::start();
    // Returns whether the check reports `helm-hook-changed`, and whether the Secret exists after
    // the upgrade.
    let run_upgrade = |old_template: &str, new_template: &str| {
        let directory = create_chart(&[("a.yaml", old_template)]);
        let run_script =
            |script: &str| cluster.run_shell(&directory, &[locate_helm("4.2.0")], script);
        run_script(
            "helm plugin install ./helm-plugin; helm install app chart; kubectl get secret live",
        )
        .assert_success();
        directory.write_file("chart/templates/a.yaml", new_template);
        let findings = run_script("helm template chart | unlist --check --helm 4").stdout;
        run_script("helm upgrade app chart --post-renderer unlist").assert_success();
        let secret_exists = run_script("kubectl get secret live").code == Some(0);
        run_script("helm uninstall app").assert_success();
        (findings.contains("helm-hook-changed"), secret_exists)
    };
    assert_eq!(run_upgrade(&format_list("SecretList"), &format_list("SecretList")), (false, true));
    assert_eq!(run_upgrade(&format_list("List"), &format_list("List")), (true, false));
    let fixed_template = format_list("List").replace("helm.sh/hook: pre-install", "");
    assert_eq!(run_upgrade(&format_list("List"), &fixed_template), (false, true));
}
