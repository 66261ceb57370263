//! Fixes for the resources of Flux and Argo CD: their patches, and the paths that they deploy.

use super::case::{Case, Tool, assert_same_resources, find_code, find_line};
use super::without_plugins::move_to_restoring_directories;
use crate::support::{CommandOutput, TestDirectory};
use crate::tools::FLUX_KUSTOMIZATION;

/// The resource in `base` has the namespace `kafka` only after `base` and before `eu`.
const BASES: &str = "
== base/kustomization.yaml
{namespace: kafka, resources: [r.yaml]}
== base/r.yaml
ACL
== eu/kustomization.yaml
{namespace: eu, resources: [../base]}
== part/kustomization.yaml
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namePrefix: part-}";

/// A resource with the name and the original namespace of the patched resource.
const OTHER_RESOURCE: &str = "\n== app/other.yaml\nACL";

const PATCH: &str = "{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl, namespace: kafka}, spec: {ref: patched}}";

const DROPPED_RESOURCE: &str =
    "\n== app/kustomization.yaml\nresources:\n- r.yaml\n== app/r.yaml\nACL";

fn run_check(case: &Case, arguments: &str) -> CommandOutput {
    case.subject.run_shell(&[], &format!("git init -q; unlist --check {arguments}"))
}

/// Sets `kind: any` in the patch at the end of `file`, and appends the printed `target`.
fn add_target(directory: &TestDirectory, file: &str, findings: &str, indent: &str) {
    let text = directory.read_file(file).replace("kind: AccessControlList", "kind: any");
    directory.write_file(file, format!("{text}{indent}{}\n", find_line(findings, "target:")));
}

#[test]
fn patch_in_a_flux_kustomization_applies_with_the_printed_target() {
    let header = FLUX_KUSTOMIZATION.split("spec:").next().unwrap();
    let flux_kustomization = format!(
        "
== flux.yaml
{header}spec:
  interval: 1m
  prune: true
  sourceRef: {{kind: GitRepository, name: app}}
  path: ./app
  components: [../part]
  namePrefix: flux-
  patches:
  - patch: '{PATCH}'"
    );
    for deployed_files in [
        "\n== app/kustomization.yaml\n{nameSuffix: -app, resources: [../eu, other.yaml]}",
        "\n== app/sub/kustomization.yaml\nresources: [../../eu]",
    ] {
        let tree = [BASES, OTHER_RESOURCE, deployed_files, &flux_kustomization].concat();
        let case = Case::new(&tree, Tool::new_flux());
        let findings = run_check(&case, "--flux 2.4 flux.yaml").stdout;
        add_target(&case.subject, "flux.yaml", &findings, "    ");
        assert!(!run_check(&case, "--flux 2.4 flux.yaml").stdout.contains("dropped-patch"));
        case.assert_matches_control();
    }
}

/// Argo CD appends the patches to the kustomization, and so does this test.
#[test]
fn patch_in_an_application_applies_with_the_printed_target() {
    let tree = format!(
        "{BASES}{OTHER_RESOURCE}
== app/kustomization.yaml
namePrefix: app-
resources: [../eu, other.yaml]
transformers: [unlist.yaml]
== application.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: app}}
spec:
  source:
    path: app
    kustomize:
      patches:
      - patch: '{PATCH}'"
    );
    let case = Case::new(&tree, Tool::new_argo_cd());
    let findings = run_check(&case, "--argocd 2.14 application.yaml").stdout;
    add_target(&case.subject, "application.yaml", &findings, "        ");
    run_check(&case, "--argocd 2.14 application.yaml").assert_success();
    case.edit_subject_and_control(
        "sed -n '/patches:/,$s/^      //p' ../application.yaml >> kustomization.yaml",
    );
    case.assert_matches_control();
}

/// helm-controller builds a kustomization with the rendered chart and the post-renderer's patches.
#[test]
fn patch_in_a_helm_release_applies_with_the_printed_target() {
    let tree = format!(
        "{OTHER_RESOURCE}
== app/r.yaml
{{apiVersion: e.io/v1, kind: AccessControlList, metadata: {{name: acl, namespace: kafka}}}}
== app/kustomization.yaml
resources: [r.yaml, other.yaml]
== release.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: app}}
spec:
  postRenderers:
  - kustomize:
      patches:
      - patch: '{PATCH}'"
    );
    let case = Case::new(&tree, Tool::new_flux());
    let findings = run_check(&case, "--flux 2.4 release.yaml").stdout;
    add_target(&case.subject, "release.yaml", &findings, "        ");
    case.edit_subject_and_control(
        "sed -n '/patches:/,$s/^      //p' ../release.yaml >> kustomization.yaml",
    );
    case.assert_matches_control();
}

/// Applies the fix for `DROPPED_RESOURCE` in `findings`, and asserts that the subject then matches
/// the control. `case` must use the loader of kubectl 1.30.
fn assert_finding_restores_the_resource(case: &Case, findings: &str) {
    case.edit_subject("sed -i 's/^kind: .*/&X/' r.yaml");
    assert_eq!(move_to_restoring_directories(case, findings), 1);
    assert_same_resources(
        &case.tool.run_build(&case.subject).assert_success(),
        &case.tool.run_build(&case.control).assert_success(),
    );
}

fn create_application_case(source: &str, tool: Tool) -> Case {
    let tree = format!(
        "{DROPPED_RESOURCE}
== argo cd/application.yaml
{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: a}}, spec: {{source: {source}}}}}"
    );
    Case::new(&tree, tool)
}

#[test]
pub fn check_of_the_root_finds_a_templated_path() {
    let case = create_application_case("{path: '{{path}}'}", Tool::new_kubectl());
    let failure = run_check(&case, "--argocd 2.14 'argo cd'");
    assert_eq!(failure.code, Some(2));
    let root = find_code(failure.stdout.split_once("run the check on the path").unwrap().1, "");
    let findings = run_check(&case, &format!("--argocd 2.14 {root}")).stdout;
    assert_finding_restores_the_resource(&case, &findings);
}

#[test]
pub fn check_of_another_source_finds_its_resource() {
    let case = Case::new(DROPPED_RESOURCE, Tool::new_kubectl());
    let cluster = TestDirectory::from_files(&[(
        "app.yaml",
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, \
          spec: {path: ./app, sourceRef: {kind: OCIRepository, name: app}}}",
    )]);
    let warning =
        cluster.run_shell(&[], "git init -q; unlist --check --flux 2.4 .").assert_success();
    warning.assert_stderr_contains(&["also run the check in the repository or other source that \
        contains that path"]);
    assert_finding_restores_the_resource(&case, &run_check(&case, "--flux 2.4 .").stdout);
}

#[test]
pub fn check_accepts_the_version_of_a_named_kustomize() {
    let source = "{path: app, kustomize: {version: legacy}}";
    let case = create_application_case(source, Tool::new_kustomize("5.4.3"));
    let warning = run_check(&case, "--argocd 3.1 .").assert_success().stderr;
    let flag = find_code(&warning, "--kustomize").replace("VERSION", "5.4.3");
    let findings = run_check(&case, &format!("{flag} app")).stdout;
    case.edit_subject(find_code(&findings, "unlist --generate"));
    case.edit_subject("echo 'transformers: [unlist.yaml]' >> kustomization.yaml");
    case.assert_fixed();
}
