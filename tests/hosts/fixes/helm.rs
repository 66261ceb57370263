//! Fixes for Helm charts.

use super::case::{Case, Tool, assert_same_resources, find_code};
use super::without_plugins::move_to_restoring_directories;
use crate::support::{CommandOutput, resolve_project_path};
use crate::tools::{HELM_HOME, locate_helm, locate_kubectl};

const CHART: &str = "\n== app/Chart.yaml\n{apiVersion: v2, name: app, version: 1.0.0}";

/// Returns a case for a chart with `template`. The subject uses unlist as a post-renderer, and the
/// control pipes Helm's output through unlist.
fn create_helm_4_case(template: &str) -> Case {
    let create_tool = |build_command: String| Tool {
        check_flags: "--helm 4.2.0".into(),
        programs: vec![locate_helm("4.2.0")],
        build_command,
    };
    let tool = create_tool(format!("{HELM_HOME}; helm template app --post-renderer unlist"));
    let mut case = Case::new(&format!("{CHART}\n== app/templates/r.yaml\n{template}"), tool);
    case.control_tool = create_tool("helm template app | unlist".into());
    let plugin = resolve_project_path("helm-plugin");
    case.edit_subject(&format!("cd ..; {HELM_HOME}; helm plugin install '{}'", plugin.display()));
    case
}

fn check_chart(case: &Case) -> CommandOutput {
    let script = format!("helm template app | unlist --check {}", case.tool.check_flags);
    case.subject.run_shell(&case.tool.programs, &script)
}

#[test]
pub fn list_annotation_is_copied_to_members() {
    const KEEP: &str = "annotations: {helm.sh/resource-policy: keep}";
    let case = create_helm_4_case(&format!(
        "apiVersion: v1\nkind: List\nmetadata: {{{KEEP}}}\n\
         items: [{{apiVersion: v1, kind: Secret, metadata: {{name: a}}}}]"
    ));
    assert!(check_chart(&case).stdout.contains("a separate YAML document with that annotation"));
    let member = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a, {KEEP}}}\n");
    case.subject.write_file("app/templates/r.yaml", member);
    check_chart(&case).assert_success();
    case.assert_matches_control();
}

#[test]
pub fn member_without_hook_annotation_is_an_ordinary_resource() {
    let mut case = create_helm_4_case(
        "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata:\n    \
         name: a\n    annotations: {helm.sh/hook: pre-install}",
    );
    assert!(check_chart(&case).stdout.contains("remove the member's `helm.sh/hook` annotation"));
    case.edit_subject_and_control("sed -i /helm.sh.hook/d templates/r.yaml");
    check_chart(&case).assert_success();
    case.tool.build_command += " --no-hooks";
    case.assert_matches_control();
}

/// Returns a case whose first document ends with `scalar`. Helm prints the Service last.
fn create_scalar_case(scalar: &str) -> Case {
    create_helm_4_case(&format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  key: {scalar}\n---\n\
         apiVersion: v1\nkind: Service\nmetadata:\n  name: b"
    ))
}

#[test]
pub fn pipe_keeps_a_block_scalar() {
    let mut case = create_scalar_case("|\n    a");
    let findings = check_chart(&case).stdout;
    case.tool.build_command = find_code(&findings, "helm template").replace("CHART", "app");
    case.control_tool.build_command = "helm template app".into();
    case.assert_matches_control();
}

#[test]
pub fn kind_line_below_a_block_scalar_keeps_its_line_break() {
    let case = create_scalar_case("|\n    a");
    assert!(check_chart(&case).stdout.contains("`kind` line to just below the block scalar"));
    case.edit_subject("sed -i '/ConfigMap/d; /^    a/a kind: ConfigMap' templates/r.yaml");
    check_chart(&case).assert_success();
    case.assert_matches_control();
}

#[test]
pub fn literal_scalar_keeps_the_value_of_a_folded_one() {
    let case = create_scalar_case(">-\n    a\n     b");
    assert!(check_chart(&case).stdout.contains("as a literal block scalar"));
    case.edit_subject("sed -i 's/>-/|-/' templates/r.yaml");
    check_chart(&case).assert_success();
    case.assert_matches_control();
}

#[test]
pub fn output_directory_preserves_the_end_of_the_last_document() {
    let mut case = create_helm_4_case(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  key: |\n    a",
    );
    let warning = check_chart(&case).assert_success().stderr;
    let render_command = find_code(&warning, "helm template --output-dir");
    let check_command = "unlist --check --helm 4.2.0 DIRECTORY/app/templates/r.yaml";
    let output = case
        .subject
        .run_shell(&case.tool.programs, &format!("{render_command} app; {check_command}"))
        .assert_success();
    assert_eq!(output.stderr, "");
    // The check has passed, so the post-renderer must not change the file.
    let print_suffix = "--output-dir out >&2; cat out/app/templates/r.yaml";
    case.tool.build_command += &format!(" {print_suffix}");
    case.control_tool.build_command = format!("helm template app {print_suffix}");
    case.assert_matches_control();
}

/// Argo CD applies the output of `helm template` as kubectl does, and treats `DenyList` as a list.
#[test]
pub fn local_chart_of_an_application_is_checked() {
    let tree = format!(
        "{CHART}
== app/templates/r.yaml
DENY
== application.yaml
{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: a}}, spec: {{source: {{path: app}}}}}}"
    );
    let tool = Tool {
        programs: vec![locate_helm("3.15.1"), locate_kubectl("1.30")],
        build_command: "helm template app | kubectl label --local -f - -o yaml a=b".into(),
        ..Tool::new_argo_cd()
    };
    let case = Case::new(&tree, tool);
    let check_output =
        case.subject.run_shell(&[], "git init -q; unlist --check --argocd 2.14 application.yaml");
    check_output
        .assert_success()
        .assert_stderr_contains(&["pipe the output of `helm template` into `unlist --check`"]);
    assert!(check_chart(&case).stdout.contains("delete the resource's empty top-level `items`"));
    case.edit_subject_and_control("sed -i /^items/d templates/r.yaml");
    check_chart(&case).assert_success();
    case.assert_matches_control();
}

/// kubectl 1.30 has the loader of Flux 2.4, through which helm-controller passes each chart.
#[test]
pub fn chart_of_a_helm_release_is_checked() {
    let tree = format!(
        "{}
== chart/templates/acl.yaml
ACL
== app/release.yaml
{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: app}}}}
== app/kustomization.yaml
resources:
- release.yaml",
        CHART.replace("app/", "chart/")
    );
    let programs = vec![locate_helm("3.15.1"), locate_kubectl("1.30")];
    let case = Case::new(
        &tree,
        Tool { check_flags: "--flux 2.4".into(), programs, ..Tool::new_kubectl() },
    );
    let warning = case.run_check().assert_success().stderr;
    let check_command = find_code(&warning, "helm template").replace('…', "chart");
    let findings = case.subject.run_shell(&case.tool.programs, &check_command).stdout;
    assert!(findings.contains("Copy only that resource to a file"), "{findings}");

    case.edit_subject("mv ../chart/templates/acl.yaml .; echo '- acl.yaml' >> kustomization.yaml");
    let findings = case.assert_check_fails("Append X");
    case.edit_subject("sed -i 's/^kind: .*/&X/' acl.yaml");
    move_to_restoring_directories(&case, &findings);
    case.run_check().assert_success();
    let control =
        case.control.run_shell(&case.tool.programs, "kubectl kustomize app; helm template chart");
    assert_same_resources(
        &case.tool.run_build(&case.subject).assert_success(),
        &control.assert_success(),
    );
}
