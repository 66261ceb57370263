//! Fixes that let the transformer recover a resource.

use super::case::{
    Case, KUSTOMIZE_BUILD, REMOTE_SETUP, Tool, find_code, find_line, generate_container_transformer,
};
use crate::kustomize::EXEC_TRANSFORMER;

const WITHOUT_TRANSFORMER: &str = "
== app/kustomization.yaml
namespace: shop
resources: [r.yaml]
== app/r.yaml
ACL";

const WITH_TRANSFORMER: &str = "
== app/kustomization.yaml
namespace: shop
resources: [r.yaml]
transformers: [unlist.yaml]
== app/r.yaml
ACL";

/// A tree with a function that replaces `VALUE` with `edited`. `VALUE` is `login` to edit the
/// AccessControlList, or `web` to edit the Deployment.
const WITH_FUNCTION: &str = "
== app/kustomization.yaml
resources: [r.yaml, web.yaml]
transformers: [STEPS]
== app/edit.yaml
apiVersion: e.io/v1
kind: Edit
metadata: {name: edit, annotations: {config.kubernetes.io/function: 'exec: {path: ./edit}'}}
== app/edit
#!/bin/sh
exec sed 's/: VALUE$/: edited/'
== setup.sh
chmod +x app/edit
== app/web.yaml
WEB
== app/r.yaml
ACL";

/// Applies the steps of "recover list-like resources in a base of their own" to `r.yaml`.
pub fn recover_in_base(case: &Case, fix: &str) {
    assert!(fix.contains("to one new base directory"), "{fix}");
    case.edit_subject(
        "mkdir own; mv r.yaml own; cp unlist.yaml own; sed -i 's/r.yaml/own/' kustomization.yaml
         echo '{resources: [r.yaml], transformers: [unlist.yaml]}' > own/kustomization.yaml",
    );
}

fn create_function_case(steps: &str, edited_value: &str) -> Case {
    let tree = WITH_FUNCTION.replace("STEPS", steps).replace("VALUE", edited_value);
    Case::new(&tree, Tool::new_kustomize("5.4.3"))
}

#[test]
pub fn newer_kustomize_runs_the_transformer() {
    let tool = Tool { check_flags: "--kustomize 4.5.7".into(), ..Tool::new_kustomize("5.4.3") };
    let mut case = Case::new(WITH_TRANSFORMER, tool);
    case.assert_check_fails("use kustomize 5.0 or later");
    case.tool = Tool::new_kustomize("5.4.3");
    case.assert_fixed();
}

#[test]
pub fn newer_kustomize_keeps_the_resource() {
    let mut case = Case::new(WITHOUT_TRANSFORMER, Tool::new_kustomize("5.4.3"));
    case.assert_check_fails("use kustomize 5.5 or later, or");
    case.tool = Tool::new_kustomize("5.7.1");
    case.assert_fixed();
}

#[test]
pub fn transformer_recovers_the_resource() {
    let mut case = Case::new(WITHOUT_TRANSFORMER, Tool::new_kustomize("5.4.3"));
    let findings = case.assert_check_fails("add the unlist transformer");
    case.edit_subject(find_code(&findings, "unlist --generate"));
    case.edit_subject("echo 'transformers: [unlist.yaml]' >> kustomization.yaml");
    case.tool.build_command = format!("{} app", find_code(&findings, "kustomize build"));
    case.assert_fixed();
}

#[test]
fn function_for_other_resources_moves_to_a_base() {
    for steps in ["edit.yaml", "edit.yaml, unlist.yaml", "unlist.yaml, edit.yaml"] {
        let case = create_function_case(steps, "web");
        let findings =
            case.assert_check_fails("move the function and those resources to a separate base");
        if !steps.contains("unlist") {
            case.edit_subject(find_code(&findings, "unlist --generate"));
        }
        case.edit_subject(
            "mkdir web; mv web.yaml edit.yaml edit web
             echo '{resources: [web.yaml], transformers: [edit.yaml]}' > web/kustomization.yaml
             echo '{resources: [r.yaml, web], transformers: [unlist.yaml]}' > kustomization.yaml",
        );
        case.assert_fixed();
    }
}

#[test]
pub fn function_edits_the_resource_after_the_build() {
    for steps in ["edit.yaml, unlist.yaml", "unlist.yaml, edit.yaml"] {
        let mut case = create_function_case(steps, "login");
        let error =
            case.assert_build_fails("Use kustomize 5.5.0 or later, or run the function after");
        case.tool = Tool::new_kustomize("5.7.1");
        case.assert_fixed();

        case.tool = Tool::new_kustomize("5.4.3");
        case.edit_subject(
            "sed -i 's/^transformers.*/transformers: [unlist.yaml]/' kustomization.yaml",
        );
        let pipe = find_code(&error, "kustomize build …");
        case.tool.build_command =
            pipe.replace("kustomize build …", KUSTOMIZE_BUILD).replace("FUNCTION", "app/edit")
                + " "
                + &find_code(&error, "--fn-config").replace("FILE", "app/edit.yaml");
        case.assert_fixed();
        assert!(case.tool.run_build(&case.subject).stdout.contains("ref: edited"));
    }
}

#[test]
fn function_fix_offers_no_upgrade_for_a_resource_with_items() {
    let tree = WITH_FUNCTION.replace("STEPS", "edit.yaml, unlist.yaml").replace("ACL", "DENY");
    let error =
        Case::new(&tree, Tool::new_kustomize("5.8.1")).assert_build_fails("after the build");
    assert!(!error.contains("5.5.0"), "{error}");
}

#[test]
pub fn base_recovers_the_source_of_a_replacement() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml, web.yaml]
replacements:
- source: {kind: AccessControlList, fieldPath: spec.ref}
  targets: [{select: {name: web}, fieldPaths: [spec.ref], options: {create: true}}]
transformers: [unlist.yaml]
== app/web.yaml
WEB
== app/r.yaml
ACL";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    recover_in_base(&case, &case.assert_check_fails("is the source of a replacement"));
    case.assert_fixed();
}

#[test]
pub fn base_recovers_before_a_remote_component() {
    let tree = format!(
        "
== app/kustomization.yaml
{{resources: [r.yaml], components: ['REMOTE'], transformers: [unlist.yaml]}}
== app/r.yaml
ACL
== remote/kustomization.yaml
{{kind: Component, namespace: shop}}{REMOTE_SETUP}"
    );
    let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
    recover_in_base(&case, &case.assert_build_fails("a function in a remote component"));
    case.assert_fixed();
}

#[test]
pub fn transformer_moves_out_of_a_component() {
    let tree = "
== app/kustomization.yaml
components: [part]
== app/part/kustomization.yaml
{kind: Component, namespace: shop, resources: [r.yaml], transformers: [unlist.yaml]}
== app/part/r.yaml
ACL";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    case.assert_check_fails("and not in the component");
    case.edit_subject(
        "mv part/unlist.yaml .; sed -i s/unlist.yaml// part/kustomization.yaml
         echo 'transformers: [unlist.yaml]' >> kustomization.yaml",
    );
    case.assert_fixed();
}

#[test]
pub fn transformer_loads_a_resource_with_items() {
    for items in ["[a]", "[{apiVersion: v1, kind: Pod, metadata: {name: pod}}]"] {
        let tree = format!(
            "
== app/kustomization.yaml
{{namePrefix: app-, resources: [base], transformers: [unlist.yaml]}}
== app/base/kustomization.yaml
{{namespace: shop, resources: [r.yaml]}}
== app/base/r.yaml
{{apiVersion: e.io/v1, kind: AllowList, metadata: {{name: allow}}, items: {items}}}"
        );
        let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
        let findings = case.assert_check_fails("list the file under `spec.files`");
        case.edit_subject(&format!(
            "cd base; echo '{{namespace: shop, transformers: [unlist.yaml]}}' > kustomization.yaml
             {} | sed '1i spec: {{files: [r.yaml]}}' > unlist.yaml",
            find_code(&findings, "unlist --generate")
        ));
        case.assert_fixed();
    }
}

#[test]
pub fn duplicate_resources_entry_is_removed() {
    let transformer = format!("spec: {{files: [r.yaml]}}\n{EXEC_TRANSFORMER}");
    let case = Case::with_transformer(WITH_TRANSFORMER, &transformer, Tool::new_kustomize("5.4.3"));
    case.assert_build_fails("under `spec.files`, and remove its other entry");
    case.edit_subject("sed -i /^resources/d kustomization.yaml");
    case.assert_fixed();
}

#[test]
pub fn transformer_moves_out_of_validators() {
    let tree = WITH_TRANSFORMER.replace("transformers", "validators");
    let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
    case.assert_build_fails("list the unlist transformer file under `transformers`");
    case.edit_subject_and_control("sed -i s/validators/transformers/ kustomization.yaml");
    case.assert_fixed();
}

#[test]
pub fn completed_transformer_file_keeps_its_settings() {
    let config =
        format!("spec: {{files: [r.yaml]}}\n{}", EXEC_TRANSFORMER.split("---").next().unwrap());
    let case = Case::with_transformer(WITH_TRANSFORMER, &config, Tool::new_kustomize("5.4.3"));
    case.edit_subject("sed -i /^resources/d kustomization.yaml");
    let error = case.assert_build_fails("Keep the file's first YAML document");
    case.edit_subject(&format!(
        "{} | sed -n '/^---/,$p' >> unlist.yaml",
        find_code(&error, "unlist --gen")
    ));
    case.assert_fixed();
}

#[test]
pub fn corrected_setting_is_accepted() {
    let transformer = format!("spec: {{kep: [AccessControlList]}}\n{EXEC_TRANSFORMER}");
    let case = Case::with_transformer(WITH_TRANSFORMER, &transformer, Tool::new_kustomize("5.4.3"));
    assert!(case.assert_check_fails("correct that setting").contains("`spec.kep`"));
    case.edit_subject("sed -i s/kep/keep/ unlist.yaml");
    case.assert_fixed();
}

#[test]
pub fn directory_mount_enables_recovery_in_a_container() {
    let unmounted = generate_container_transformer()
        .replace("        mounts:\n        - {type: bind, src: ., dst: /src}\n", "");
    let case =
        Case::with_transformer(WITH_TRANSFORMER, &unmounted, Tool::new_kubectl_with_containers());
    let error = case.assert_build_fails("under `container:`");
    case.edit_subject(&format!(
        r"sed -i '/container:/a\        {}' unlist.yaml",
        find_code(&error, "mounts:")
    ));
    case.assert_fixed();
}

#[test]
pub fn repository_mount_enables_recovery_in_a_container() {
    let tree = "
== app/kustomization.yaml
{resources: [../base], transformers: [unlist.yaml]}
== base/kustomization.yaml
resources: [r.yaml]
== base/r.yaml
ACL";
    let transformer = generate_container_transformer();
    let mut case = Case::with_transformer(tree, &transformer, Tool::new_kubectl_with_containers());
    let flag = format!(" {}", find_line(&case.assert_check_fails("this flag"), "--mount"));
    case.tool.check_flags += &flag;
    case.tool.build_command += &flag;
    case.assert_fixed();
}
