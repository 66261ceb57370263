//! Tests of `--check` on Flux and Argo CD resources, and on the paths that they deploy.

use std::collections::BTreeSet;

use crate::check::{assert_findings, create_repository, parse_findings};

const STAGE_AND_PROD: &str = "
== apps/stage/kustomization.yaml
resources: [r.yaml]
== apps/stage/r.yaml
ACL
== apps/prod/kustomization.yaml
{resources: [../stage], transformers: [unlist.yaml]}";

#[test]
fn inline_patches_in_flux_and_argo_cd_resources_are_checked() {
    let patches = "patches: [{patch: '{kind: AccessControlList, metadata: {name: a}}'}]";
    let directory = create_repository(&format!(
        "
== argo.yaml
{{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {{source: {{kustomize: {{{patches}}}}}}}}}
---
{{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {{sources: [{{kustomize: {{{patches}}}}}]}}}}
== flux.yaml
{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {{{patches}}}}}
---
{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {{postRenderers: [{{kustomize: {{{patches}}}}}]}}}}"
    ));
    assert_findings(
        &directory,
        ". --flux 2.4",
        &["./flux.yaml:1 dropped-patch", "./flux.yaml:3 dropped-patch"],
    );
    assert_findings(
        &directory,
        ". --argocd 2.14",
        &["./argo.yaml:1 dropped-patch", "./argo.yaml:3 dropped-patch"],
    );
    assert_findings(&directory, ". --flux 2.5", &[]);
}

#[test]
fn base_is_checked_as_root_if_given_as_argument_or_deployed() {
    let (directory, dropped) =
        (create_repository(STAGE_AND_PROD), ["apps/stage/r.yaml:1 dropped-resource"]);
    directory.run_shell(&[], "git init -q").assert_success();
    assert_findings(&directory, "apps", &[]);
    assert_findings(&directory, "apps/stage apps/prod", &dropped);
    assert_findings(&directory, "apps apps/stage/kustomization.yaml", &dropped);
    for resource in [
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: ./apps/stage}}",
        "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {sources: [{path: apps/stage}]}}",
    ] {
        directory.write_file("clusters/one/apps.yaml", resource);
        assert_findings(&directory, "apps clusters", &dropped);
        assert_findings(&directory, "clusters", &dropped);
        assert_findings(&directory, "clusters --exclude ./apps", &[]);
        directory.write_file("clusters/one/apps.yaml", resource.replace("stage", "elsewhere"));
        assert_findings(&directory, "apps clusters", &[]);
    }
}

#[test]
fn repository_findings_equal_union_of_per_build_findings() {
    let bundle = "{apiVersion: e.io/v1, kind: BundleList, metadata: {name: b}, items: [{apiVersion: v1, kind: Pod, metadata: {name: p}}]}";
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: d}, spec: {group: e.io, names: {kind: BundleList}}}";
    let restore_patches = r#"[{target: {kind: AListX}, patch: '[{"op": "replace", "path": "/kind", "value": "AList"}]'}]"#;
    let directory = create_repository(&format!(
        "{STAGE_AND_PROD}
== crds/kustomization.yaml
resources: [d.yaml]
== crds/d.yaml
{crd}
== bundle/kustomization.yaml
{{resources: [r.yaml], transformers: [unlist.yaml]}}
== bundle/r.yaml
{bundle}
== above/kustomization.yaml
resources: [../bundle, ../crds]
== renamed/kustomization.yaml
resources: [r.yaml]
== renamed/r.yaml
{{apiVersion: e.io/v1, kind: AListX, metadata: {{name: a}}}}
== argo/app.yaml
{{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {{source: {{path: crds, kustomize: {{patches: {restore_patches}}}}}}}}}
== plain/r.yaml
DENY"
    ));
    let build_directories =
        ["apps/stage", "apps/prod", "crds", "bundle", "above", "renamed", "argo", "plain"];
    for host in [
        "",
        "--kustomize 5.4.3",
        "--kustomize 5.8.1",
        "--flux 2.4",
        "--argocd 3.0",
        "--kubectl 1.30",
    ] {
        let collect_findings = |paths: &str| {
            parse_findings(&directory.run_shell(&[], &format!("unlist --check {host} {paths}")))
        };
        let per_build_findings: BTreeSet<_> =
            build_directories.into_iter().flat_map(collect_findings).collect();
        assert!(per_build_findings.contains("renamed/r.yaml:1 kind-not-restored"), "{host}");
        assert_eq!(
            BTreeSet::from_iter(collect_findings(&build_directories.join(" "))),
            per_build_findings,
            "{host}"
        );
    }
    // The invocation in the base has no access to the CRD that the overlay adds.
    assert_findings(&directory, "above --kustomize 5.8.1", &["bundle/r.yaml:1 cannot-recover"]);

    directory.run_shell(&[], "sed -i 's/path: crds/path: renamed/' argo/app.yaml").assert_success();
    assert_findings(&directory, "argo renamed --argocd 2.14", &[]);
    assert_findings(&directory, "argo renamed --flux 2.4", &["renamed/r.yaml:1 kind-not-restored"]);
}
