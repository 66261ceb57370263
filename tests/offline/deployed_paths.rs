//! Tests that `--check` follows the paths that Flux and Argo CD deploy, and fails if a path cannot
//! be resolved.

use std::os::unix::fs::symlink;

use crate::check::{assert_findings, create_repository};
use crate::support::{TestDirectory, format_resource_list};

const FLUX_ARGUMENTS: &str = "clusters --flux 2.4";
const ARGO_CD_ARGUMENTS: &str = "clusters --argocd 2.14";
const UNRESOLVED_PATH: &str = "clusters/app.yaml:1 unresolved-path";

fn create_git_repository(tree: &str) -> TestDirectory {
    let directory = create_repository(tree);
    directory
        .run_shell(&[], "git init -q; git remote add origin git@example.com:fork/Fleet.git")
        .assert_success();
    directory
}

fn format_flux_kustomization(spec: &str) -> String {
    format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: app}}, spec: {{{spec}}}}}\n"
    )
}

fn format_application(spec: &str) -> String {
    format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: app}}, spec: {{{spec}}}}}\n"
    )
}

fn write_flux_kustomization(directory: &TestDirectory, spec: &str) {
    directory.write_file("clusters/app.yaml", format_flux_kustomization(spec));
}

fn write_application(directory: &TestDirectory, source: &str) {
    directory.write_file("clusters/app.yaml", format_application(&format!("source: {{{source}}}")));
}

#[test]
fn plain_directory_is_scanned_with_flux_rules() {
    let directory = create_git_repository(
        "
== .sourceignore
/app/ignored.yaml
== .gitignore
untracked/
== app/.hidden/a.yml
ACL
== app/a.json
ACL
== app/ignored.yaml
ACL
== app/untracked/a.yaml
ACL
== app/built/kustomization.yaml
resources: [a.yaml]
== app/built/a.yaml
ACL
== app/built/unlisted/a.yaml
ACL
== shared/a.yaml
ACL",
    );
    symlink("../shared/a.yaml", directory.resolve_path("app/link.yaml")).unwrap();
    symlink("missing", directory.resolve_path("app/dangling.yaml")).unwrap();
    let expected = ["app/.hidden/a.yml", "app/built/a.yaml", "shared/a.yaml"]
        .map(|file| format!("{file}:1 dropped-resource"));
    let expected = expected.each_ref().map(String::as_str);
    for spec in ["path: ./app", "path: /app/", "path: ./", "prune: true"] {
        write_flux_kustomization(&directory, spec);
        assert_findings(&directory, FLUX_ARGUMENTS, &expected);
        assert_findings(
            &directory,
            &format!("{FLUX_ARGUMENTS} --exclude .hidden --exclude built"),
            &expected[2..],
        );
    }
}

#[test]
fn plain_directory_is_scanned_with_argo_cd_rules() {
    let directory = create_git_repository(
        "\n== app/a.yaml\nDENY\n== app/sub/b.yaml\nDENY\n== app/sub/kustomization.yaml\nresources: []",
    );
    let (top_level, nested) = ("app/a.yaml:1 taken-for-list", "app/sub/b.yaml:1 taken-for-list");
    let cases: [(&str, &[&str]); 4] = [
        ("", &[top_level]),
        ("recurse: true", &[top_level, nested]),
        ("recurse: true, include: '{*b.yaml,c.yaml}'", &[nested]),
        ("recurse: true, exclude: 'sub/*'", &[top_level]),
    ];
    for (options, expected) in cases {
        write_application(&directory, &format!("path: app, directory: {{{options}}}"));
        assert_findings(&directory, ARGO_CD_ARGUMENTS, expected);
    }
}

#[test]
fn all_source_types_are_followed_through_app_of_apps() {
    let directory = create_git_repository("\n== leaf/a.yaml\nDENY");
    write_application(&directory, "path: apps");
    directory.write_file("apps/cycle.yaml", format_application("source: {path: clusters}"));
    for spec in [
        "sources: [{ref: values}, {chart: c}, {path: leaf}]",
        "sourceHydrator: {drySource: {path: leaf}, syncSource: {path: hydrated}}",
        "template: {spec: {source: {path: leaf}}}",
    ] {
        directory.write_file("apps/leaf.yaml", format_application(spec));
        assert_findings(&directory, ARGO_CD_ARGUMENTS, &["leaf/a.yaml:1 taken-for-list"]);
    }
}

const APP_AND_COMPONENT: &str = "
== app/kustomization.yaml
resources: [pod.yaml]
== app/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: p}}
== plain/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: p}}
== acl/kustomization.yaml
{kind: Component, resources: [a.yaml]}
== acl/a.yaml
ACL";
const DROPPED_IN_COMPONENT: [&str; 1] = ["acl/a.yaml:1 dropped-resource"];

#[test]
fn gitops_target_components_are_included_in_build() {
    let directory = create_git_repository(APP_AND_COMPONENT);
    for path in ["app", "plain"] {
        write_flux_kustomization(&directory, &format!("path: {path}, components: [../acl]"));
        assert_findings(&directory, FLUX_ARGUMENTS, &DROPPED_IN_COMPONENT);
        write_flux_kustomization(&directory, &format!("path: {path}, components: [../missing]"));
        assert_findings(&directory, FLUX_ARGUMENTS, &["clusters/app.yaml:1 missing-file"]);
        let spec = format!("path: {path}, components: [../missing], ignoreMissingComponents: true");
        write_flux_kustomization(&directory, &spec);
        assert_findings(&directory, FLUX_ARGUMENTS, &[]);
    }
    write_application(&directory, "path: app, kustomize: {components: [../acl]}");
    assert_findings(&directory, ARGO_CD_ARGUMENTS, &DROPPED_IN_COMPONENT);
    // The transformer of the deployed kustomization recovers the component's resource.
    directory.write_file(
        "app/kustomization.yaml",
        "{resources: [pod.yaml], transformers: [unlist.yaml]}",
    );
    directory.run_shell(&[], "unlist --generate transformer > app/unlist.yaml").assert_success();
    assert_findings(&directory, ". --argocd 2.14", &[]);
}

#[test]
fn application_is_checked_with_its_own_kustomize_version() {
    let directory = create_git_repository(APP_AND_COMPONENT);
    let write_application_with_version = |version: &str| {
        let source = format!("path: app, kustomize: {{components: [../acl], version: {version}}}");
        write_application(&directory, &source);
    };
    write_application_with_version("v5.4.3");
    let findings =
        assert_findings(&directory, "clusters --argocd 3.1", &DROPPED_IN_COMPONENT).stdout;
    assert!(findings.contains("by Argo CD with kustomize 5.4"), "{findings}");
    assert_findings(&directory, "clusters --kustomize 5.8.1", &[]);
    write_application_with_version("v5.8.1");
    assert_findings(&directory, ". --argocd 2.14", &[]);
    write_application_with_version("custom");
    assert_findings(&directory, "clusters --argocd 3.1", &[])
        .assert_stderr_contains(&["`kustomize.version`"]);
}

#[test]
fn local_chart_produces_warning_and_its_crds_are_checked() {
    let directory = create_git_repository(
        "
== chart/Chart.yaml
{apiVersion: v2, name: chart}
== chart/templates/list.yaml
{{- if .Values.List }}
== chart/crds/a.yaml
DENY",
    );
    write_application(&directory, "path: chart");
    assert_findings(&directory, ARGO_CD_ARGUMENTS, &["chart/crds/a.yaml:1 taken-for-list"])
        .assert_stderr_contains(&["a local chart"]);
}

#[test]
fn patched_path_is_followed_instead_of_default_path() {
    let directory = create_git_repository("\n== app/a.yaml\nACL\n== unused/a.yaml\nACL");
    let dropped = "app/a.yaml:1 dropped-resource";
    directory.write_file(
        "clusters/kustomization.yaml",
        "{resources: [app.yaml], patches: [{path: patch.yaml, target: {kind: Kustomization}}]}",
    );
    for patch in [
        format_flux_kustomization("path: ./app"),
        "- {op: add, path: /spec/path, value: ./app}".into(),
    ] {
        directory.write_file("clusters/patch.yaml", patch);
        write_flux_kustomization(&directory, "path: ./placeholder");
        assert_findings(&directory, FLUX_ARGUMENTS, &[dropped]);
        write_flux_kustomization(&directory, "prune: true");
        assert_findings(&directory, FLUX_ARGUMENTS, &[UNRESOLVED_PATH, dropped]);
    }
    // A patch that omits `spec.path` does not default the path to the repository root.
    write_flux_kustomization(&directory, "path: ./app");
    directory.write_file("clusters/patch.yaml", format_flux_kustomization("prune: true"));
    assert_findings(&directory, FLUX_ARGUMENTS, &[dropped]);
}

#[test]
fn unresolved_path_fails_unless_repository_root_is_checked() {
    let directory = create_git_repository(APP_AND_COMPONENT);
    let own_url = "repoURL: 'https://example.com/org/fleet'";
    for resource in [
        format_flux_kustomization("path: './apps/${cluster}'"),
        format_flux_kustomization("path: ./app, components: ['../${feature}']"),
        format_flux_kustomization("path: ./app, sourceRef: {kind: ExternalArtifact, name: a}"),
        format_flux_kustomization(
            "path: ./missing, sourceRef: {kind: GitRepository, name: flux-system}",
        ),
        format_application(&format!(
            "template: {{spec: {{source: {{{own_url}, path: '{{{{path}}}}'}}}}}}"
        )),
    ] {
        directory.write_file("clusters/app.yaml", &resource);
        let findings = assert_findings(&directory, "clusters", &[UNRESOLVED_PATH]).stdout;
        assert!(findings.contains("run the check on the path `.`"), "{findings}");
        assert_findings(&directory, ".", &["./acl/a.yaml:1 dropped-resource"]);
        assert_findings(&directory, "clusters plain --exclude app.yaml", &[]);
        assert_findings(&directory, "clusters --kustomize 5.4.3", &[]);
        assert_findings(&directory, "< clusters/app.yaml", &[]);
    }
}

#[test]
fn external_artifact_path_is_followed_if_it_exists_in_repository() {
    let directory = create_git_repository(APP_AND_COMPONENT);
    write_flux_kustomization(
        &directory,
        "path: ./app, components: [../acl], sourceRef: {kind: ExternalArtifact}",
    );
    assert_findings(&directory, FLUX_ARGUMENTS, &[UNRESOLVED_PATH, DROPPED_IN_COMPONENT[0]]);
}

#[test]
fn repository_root_without_git_is_inferred_from_working_directory_or_another_path() {
    let directory = create_repository("\n== copy/app/pod.yaml\n{apiVersion: v1, kind: Pod}");
    directory.write_file("copy/clusters/app.yaml", format_flux_kustomization("path: ./"));
    assert_findings(&directory, "copy --flux 2.4", &["copy/clusters/app.yaml:1 unresolved-path"]);
    directory.run_shell(&[], "cd copy; unlist --check --flux 2.4 .").assert_success();
    directory.write_file("copy/clusters/other.yaml", format_flux_kustomization("path: ./app"));
    assert_findings(&directory, "copy --flux 2.4", &[]);
}

#[test]
fn path_in_another_source_produces_only_warning() {
    let directory = create_git_repository("\n== app/a.yaml\nDENY\n== a.yaml\nDENY");
    let format_git_repository = |name: &str| {
        format!(
            "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {{name: {name}}}, \
             spec: {{url: 'https://example.com/org/{name}'}}}}\n"
        )
    };
    let assert_not_followed = |arguments| {
        assert_findings(&directory, arguments, &[])
            .assert_stderr_contains(&["not in the checked files"]);
    };
    directory.write_file("clusters/sources.yaml", format_git_repository("other"));
    for path in ["./", "./missing", "'${a}'"] {
        for source in ["kind: OCIRepository, name: a", "kind: GitRepository, name: other"] {
            write_flux_kustomization(&directory, &format!("path: {path}, sourceRef: {{{source}}}"));
            assert_not_followed(FLUX_ARGUMENTS);
        }
        write_application(
            &directory,
            &format!("path: {path}, repoURL: 'https://example.com/other'"),
        );
        assert_not_followed(ARGO_CD_ARGUMENTS);
    }
    // `other` may be a former name of this repository, so the path is followed unless another
    // GitRepository has the current name, `fleet`.
    write_flux_kustomization(
        &directory,
        "path: ./app, sourceRef: {kind: GitRepository, name: other}",
    );
    assert_findings(&directory, FLUX_ARGUMENTS, &["app/a.yaml:1 dropped-resource"]);
    directory.write_file("clusters/own.yaml", format_git_repository("fleet"));
    assert_not_followed(FLUX_ARGUMENTS);
}

#[test]
fn paths_in_resource_list_are_not_followed() {
    let directory = create_git_repository("\n== app/a.yaml\nACL");
    directory
        .write_file("input", format_resource_list(&format_flux_kustomization("path: ./app"), ""));
    let output = directory.run_shell(&[], "unlist --check --flux 2.4 < input").assert_success();
    assert_eq!(output.parse_documents()[0]["kind"], "ResourceList");
}
