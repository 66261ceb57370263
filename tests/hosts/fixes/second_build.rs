//! Fixes for a second build that fails, or that differs from the first.

use super::case::{Case, KUSTOMIZE_BUILD, Tool, find_code, generate_container_transformer};
use super::recovery::recover_in_base;
use crate::kustomize::EXEC_TRANSFORMER;
use crate::support::UNLIST as UNLIST_PROGRAM;
use crate::tools::locate_kustomize;

const TREE: &str = "
== app/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== app/r.yaml
DENY";

#[test]
pub fn container_avoids_a_version_dependent_step() {
    let tree = "
== app/kustomization.yaml
namePrefix: a-
resources: [r.yaml, web.yaml]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: AccessControlList}, reject: [{name: acl}], fieldPaths: [spec.ref]}]
transformers: [unlist.yaml]
== app/web.yaml
WEB
== app/r.yaml
ACL";
    let create_case = || {
        let transformer = generate_container_transformer();
        Case::with_transformer(tree, &transformer, Tool::new_kubectl_with_containers())
    };
    let mut case = create_case();
    let error = case.assert_build_fails("With standalone kustomize on Linux, but not with kubectl");
    recover_in_base(&case, &error);
    case.assert_fixed();

    case = create_case();
    case.edit_subject(&format!("{} > unlist.yaml", find_code(&error, "unlist --generate")));
    (case.tool, case.control_tool) = (Tool::new_kustomize("5.4.3"), Tool::new_kustomize("5.4.3"));
    case.assert_fixed();
}

#[test]
pub fn overlay_with_openapi_recovers_for_its_base() {
    let tree = "
== app/kustomization.yaml
{resources: [base], openapi: {path: schema.yaml}, transformers: [unlist.yaml]}
== app/schema.yaml
definitions:
  v1.Policy:
    type: object
    x-kubernetes-group-version-kind: [{group: e.io, version: v1, kind: Policy}]
    properties:
      rules:
        type: array
        items: {type: object}
        x-kubernetes-patch-merge-key: name
        x-kubernetes-patch-strategy: merge
== app/base/kustomization.yaml
resources: [r.yaml]
patches: [{patch: '{apiVersion: e.io/v1, kind: Policy, metadata: {name: p}, rules: [{name: b}]}'}]
transformers: [unlist.yaml]
== app/base/r.yaml
{apiVersion: e.io/v1, kind: Policy, metadata: {name: p}, rules: [{name: a}]}
---
DENY";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    case.assert_build_fails("list the unlist transformer only in that overlay");
    case.edit_subject("sed -i /^transformers/d base/kustomization.yaml");
    case.assert_fixed();
}

#[test]
pub fn shared_config_moves_to_a_separate_transformers_entry() {
    let tree = "
== app/kustomization.yaml
{resources: [base], transformers: [steps]}
== app/steps/kustomization.yaml
resources: [early.yaml, unlist.yaml, ../shared]
== app/steps/early.yaml
{apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: early}, prefix: a-, fieldSpecs: [{path: metadata/name}]}
== app/shared/kustomization.yaml
resources: [labels.yaml]
== app/shared/labels.yaml
{apiVersion: builtin, kind: LabelTransformer, metadata: {name: labels}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}
== app/base/kustomization.yaml
{resources: [r.yaml], transformers: [../steps]}
== app/base/r.yaml
DENY";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    let error = case.assert_build_fails("an entry of its own under `transformers`");
    assert!(error.contains("LabelTransformer labels") && !error.contains("TMPDIR"), "{error}");
    case.edit_subject(
        "sed -i 's|, ../shared||' steps/kustomization.yaml
         sed -i 's|steps]|steps, shared]|' kustomization.yaml
         sed -i 's|steps]|steps, ../shared]|' base/kustomization.yaml",
    );
    case.assert_fixed();
}

#[test]
pub fn failed_step_is_corrected() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.imgae]}]
transformers: [unlist.yaml]
== app/r.yaml
DENY
---
WEB";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    assert!(
        case.assert_build_fails("correct the step that kustomize's error names")
            .contains("spec.imgae")
    );
    case.edit_subject_and_control("sed -i s/imgae/image/ kustomization.yaml");
    case.assert_fixed();
}

#[test]
pub fn writable_tmpdir_allows_recovery() {
    let mut case = Case::new(TREE, Tool::new_kustomize("5.4.3"));
    case.tool.build_command = format!("TMPDIR=$PWD/tmp {KUSTOMIZE_BUILD}");
    let error = case.assert_build_fails("cannot write to TMPDIR");
    assert!(error.ends_with("path of a writable directory with free space"), "{error}");
    case.edit_subject("mkdir ../tmp");
    case.assert_fixed();
}

#[test]
pub fn kustomize_on_path_replaces_an_unknown_parent_process() {
    // A PID namespace hides the parent kustomize process, as on a system without `/proc`.
    let tree = format!(
        "{TREE}
== app/unlist
#!/bin/sh
exec unshare --pid --fork --mount-proc env PATH=$PWD/bin {UNLIST_PROGRAM}"
    );
    let transformer = EXEC_TRANSFORMER.replace("path: unlist", "path: ./unlist");
    let case = Case::with_transformer(&tree, &transformer, Tool::new_kustomize("5.4.3"));
    case.edit_subject("chmod +x unlist");
    case.assert_build_fails("put your version of kustomize on PATH");
    case.edit_subject(&format!("ln -s '{}' bin", locate_kustomize("5.4.3").display()));
    case.assert_fixed();
}
