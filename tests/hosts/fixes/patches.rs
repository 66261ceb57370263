//! Fixes for a patch that kustomize drops.

use super::case::{Case, REMOTE_SETUP, Tool, find_code, find_line};

const SET_KIND_ANY: &str = "sed -i 's/kind: AccessControlList/kind: any/' p.yaml";

/// The resource has the namespace `kafka` only after `base` and before `eu`.
const RENAMED_TWICE: &str = "
== base/kustomization.yaml
{namespace: kafka, resources: [r.yaml]}
== base/r.yaml
ACL
== eu/kustomization.yaml
{namespace: eu, resources: [../base]}
== app/p.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl, namespace: kafka}, spec: {ref: patched}}";

fn append_line(case: &Case, file: &str, line: &str) {
    case.edit_subject(&format!("cat >> {file} <<'END'\n{line}\nEND"));
}

#[test]
pub fn patch_keeps_its_target() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
transformers: [unlist.yaml]
patches: [{path: p.yaml, target: {name: acl}}]
== app/p.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl}, spec: {ref: patched}, items: []}
== app/r.yaml
ACL";
    let case = Case::new(tree, Tool::new_kustomize("5.8.1"));
    case.edit_subject("sed -i /^transformers/d kustomization.yaml");
    case.assert_check_fails("set `kind: any`, and keep its `target`");
    case.edit_subject(SET_KIND_ANY);
    case.assert_fixed();
}

#[test]
fn patch_that_changes_the_kind_does_not_set_any() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
patches:
- path: p.yaml
  target: {name: web}
  options: {allowKindChange: true}
== app/p.yaml
{apiVersion: apps/v1, kind: AccessControlList, metadata: {name: web}, spec: {ref: patched}}
== app/r.yaml
WEB";
    let case = Case::new(tree, Tool::new_kubectl());
    let findings = case.assert_check_fails("Remove `allowKindChange`");
    case.edit_subject(&format!("{SET_KIND_ANY}; sed -i /options/d kustomization.yaml"));
    let json_patch = find_code(&findings, "[{");
    append_line(
        &case,
        "kustomization.yaml",
        &format!("- {{target: {{name: web}}, patch: '{json_patch}'}}"),
    );
    case.assert_fixed();
}

/// Each other resource differs from the deleted resource in one field of its ID.
#[test]
fn target_selects_no_similar_resource() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
transformers: [unlist.yaml]
patches:
- path: p.yaml
== app/p.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: a.b}, $patch: delete}
== app/r.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: a.b}}
---
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: a-b}}
---
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: a.b, namespace: shop}}
---
{apiVersion: other.io/v1, kind: AccessControlList, metadata: {name: a.b}}";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    let findings = case.assert_check_fails("set `kind: any`");
    case.edit_subject(SET_KIND_ANY);
    append_line(&case, "kustomization.yaml", &format!("  {}", find_line(&findings, "target:")));
    case.assert_fixed();
}

#[test]
fn strategic_merge_entry_moves_to_patches() {
    let tree = format!(
        "{RENAMED_TWICE}
== app/kustomization.yaml
resources: [../eu]
transformers: [unlist.yaml]
patchesStrategicMerge: [p.yaml]"
    );
    let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
    let findings = case.assert_check_fails("Move all entries of `patchesStrategicMerge`");
    case.edit_subject(&format!("{SET_KIND_ANY}; sed -i /^patches/d kustomization.yaml"));
    let entry = format!("patches:\n- path: p.yaml\n  {}", find_line(&findings, "target:"));
    append_line(&case, "kustomization.yaml", &entry);
    case.assert_fixed();
}

#[test]
fn transformer_error_has_a_target_for_an_intermediate_id() {
    let tree = format!(
        "{RENAMED_TWICE}
== app/kustomization.yaml
{{namePrefix: app-, resources: [../eu], transformers: [unlist.yaml, later.yaml]}}
== app/later.yaml
{{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {{name: later}}, paths: [p.yaml, web.yaml]}}
== app/web.yaml
WEB"
    );
    let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
    case.edit_subject_and_control("sed -i 's|eu]|eu, web.yaml]|' kustomization.yaml");
    let error = case.assert_build_fails("a separate PatchTransformer config");
    case.edit_subject(&format!("{SET_KIND_ANY}; sed -i 's/p.yaml, //' later.yaml"));
    let config =
        "---\napiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: own}\npath: p.yaml";
    append_line(&case, "later.yaml", &format!("{config}\n{}", find_code(&error, "target: ")));
    case.assert_fixed();
}

/// Only the original namespace selects the resource in both builds.
#[test]
fn target_in_a_component_works_for_every_parent() {
    let tree = "
== app/kustomization.yaml
{resources: [eu, us], transformers: [unlist.yaml]}
== app/eu/kustomization.yaml
{resources: [base], components: [../part]}
== app/eu/base/kustomization.yaml
{namespace: eu, resources: [../../kafka]}
== app/us/kustomization.yaml
{resources: [../kafka], components: [../part]}
== app/kafka/kustomization.yaml
{namespace: kafka, resources: [r.yaml]}
== app/kafka/r.yaml
ACL
== app/part/kustomization.yaml
kind: Component
patches:
- path: p.yaml
== app/part/p.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl, namespace: kafka}, spec: {ref: patched}}";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    let findings = case.assert_check_fails("The patch is in a component");
    case.edit_subject(&format!("cd part; {SET_KIND_ANY}"));
    append_line(
        &case,
        "part/kustomization.yaml",
        &format!("  {}", find_line(&findings, "target:")),
    );
    case.assert_fixed();
}

#[test]
pub fn target_for_a_remote_base_is_written_by_the_user() {
    let tree = format!(
        "
== app/kustomization.yaml
resources: ['REMOTE']
patches:
- path: p.yaml
== app/p.yaml
{{apiVersion: e.io/v1, kind: AccessControlList, metadata: {{name: acl}}, spec: {{ref: patched}}, items: []}}
== remote/kustomization.yaml
{{namespace: shop, namePrefix: remote-, resources: [r.yaml]}}
== remote/r.yaml
ACL{REMOTE_SETUP}"
    );
    let case = Case::new(&tree, Tool::new_kustomize("5.8.1"));
    let findings =
        case.assert_check_fails("the `name` and `namespace` that it has when the patch runs");
    assert!(!findings.contains("target: {"), "{findings}");
    let base = case
        .subject
        .run_shell(&case.tool.programs, "kustomize build remote")
        .assert_success()
        .parse_documents();
    let (name, namespace) = (&base[0]["metadata"]["name"], &base[0]["metadata"]["namespace"]);
    let fields = format!(
        "group: e.io, version: v1, kind: AccessControlList, name: {name}, namespace: {namespace}"
    );
    case.edit_subject(SET_KIND_ANY);
    append_line(&case, "kustomization.yaml", &format!("  target: {{{fields}}}"));
    case.assert_fixed();
}
