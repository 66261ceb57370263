//! Fixes for a function that a tool does not run. Each fix must preserve the function's effect.

use super::case::{Case, Tool, find_code, generate_container_transformer};
use super::lists::{CREATE_KEY, add_sops_programs, assert_no_plaintext};
use super::without_plugins::move_to_restoring_directories;
use crate::kustomize::EXEC_TRANSFORMER;

/// The subject loads `files.yaml` through `spec.files`, and the control through `resources`.
const WITH_TRANSFORMER: &str = "
== app/kustomization.yaml
namespace: shop
transformers: [unlist.yaml]
resources:
- r.yaml
- files.yaml
== app/r.yaml
ACL
== app/files.yaml
WEB";

const SPEC: &str = "spec: {files: [files.yaml]}";

fn create_transformer_case(transformer: &str, tool: Tool) -> Case {
    let case = Case::with_transformer(WITH_TRANSFORMER, &format!("{SPEC}\n{transformer}"), tool);
    case.edit_subject("sed -i /files.yaml/d kustomization.yaml");
    case
}

/// Returns a case that lists an exec function under `field`. The function runs `script`, and the
/// control is built with a tool that runs exec functions.
fn create_function_case(field: &str, script: &str, tool: Tool) -> Case {
    let tree = format!(
        "
== app/kustomization.yaml
{field}: [function.yaml]
resources:
- r.yaml
== app/r.yaml
WEB
== app/function.yaml
apiVersion: v1
kind: ConfigMap
metadata: {{name: function, annotations: {{config.kubernetes.io/function: 'exec: {{path: ./run}}'}}}}
data: {{recover: 'false'}}
== app/run
#!/bin/sh
{script}
== setup.sh
chmod +x app/run"
    );
    Case { control_tool: Tool::new_kustomize("5.8.1"), ..Case::new(&tree, tool) }
}

#[test]
pub fn kubectl_runs_the_transformer_as_a_container() {
    let case = create_transformer_case(EXEC_TRANSFORMER, Tool::new_kubectl_with_containers());
    let findings = case.assert_check_fails("Copy `spec`");
    assert!(!findings.contains("--enable-exec"), "{findings}");
    let generate_command =
        find_code(&findings, "unlist --generate").replace("IMAGE", "unlist:local");
    case.edit_subject(&format!("{generate_command} | sed '1i {SPEC}' > unlist.yaml"));
    case.assert_fixed();
}

#[test]
pub fn argo_cd_runs_the_transformer_as_an_exec_function() {
    let mut case = create_transformer_case(&generate_container_transformer(), Tool::new_argo_cd());
    let findings = case.assert_check_fails("Copy `spec`");
    case.edit_subject(&format!(
        "{} | sed '1i {SPEC}' > unlist.yaml",
        find_code(&findings, "unlist --gen")
    ));
    case.tool.build_command = format!("kustomize build {} app", find_code(&findings, "--enable"));
    case.assert_fixed();
}

#[test]
pub fn flux_keeps_the_resources_without_the_transformer() {
    // kubectl 1.30 has the loader of Flux 2.4, which cannot be installed here.
    let tool = Tool { check_flags: "--flux 2.4".into(), ..Tool::new_kubectl() };
    let case = create_transformer_case(EXEC_TRANSFORMER, tool);
    case.assert_check_fails("Before you commit, run the check again and apply every fix");
    case.edit_subject(
        "echo '- files.yaml' >> kustomization.yaml; sed -i /^transformers/d kustomization.yaml",
    );
    let findings = case.assert_check_fails("Append X");
    case.edit_subject("sed -i 's/^kind: .*/&X/' r.yaml");
    move_to_restoring_directories(&case, &findings);
    case.assert_fixed();
}

#[test]
pub fn kubectl_runs_a_function_as_a_container() {
    let case =
        create_function_case("transformers", "exec cat", Tool::new_kubectl_with_containers());
    let container = find_code(&case.assert_check_fails("replace `exec`"), "container:").to_owned();
    // With recovery disabled, the unlist image is an identity function for these resources.
    case.edit_subject(&format!(
        "docker tag unlist:local identity:local; sed -i 's|exec: {{path: ./run}}|{}|' function.yaml",
        container.replace("IMAGE", "\"identity:local\"")
    ));
    case.assert_fixed();
}

#[test]
pub fn argo_cd_runs_a_function_as_an_executable() {
    let script = "exec sed 's/replicas: 1/replicas: 2/'";
    let case = create_function_case("transformers", script, Tool::new_argo_cd());
    case.edit_subject("sed -i 's|exec: {path: ./run}|container: {image: scale}|' function.yaml");
    let exec = find_code(&case.assert_check_fails("replace `container`"), "exec:")
        .replace("PROGRAM", "./run");
    case.edit_subject(&format!("sed -i 's|container: {{image: scale}}|{exec}|' function.yaml"));
    case.assert_fixed();
}

/// The generator decrypts a file, as ksops does.
#[test]
pub fn encrypted_file_replaces_a_secret_generator_under_flux() {
    let script = "SOPS_AGE_KEY_FILE=../key exec sops decrypt secret.yaml";
    let mut case = create_function_case("generators", script, add_sops_programs(Tool::new_flux()));
    case.control_tool = add_sops_programs(case.control_tool);
    let encrypt_script = format!(
        "{CREATE_KEY}; echo '{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{token: hunter2}}}}' |
         sops encrypt --encrypted-regex ^stringData$ --filename-override secret.yaml > secret.yaml"
    );
    for directory in [&case.subject, &case.control] {
        directory
            .run_shell(&case.tool.programs, &format!("cd app; {encrypt_script}"))
            .assert_success();
    }
    case.assert_check_fails("For a Secret, use a file that sops has encrypted");
    case.edit_subject(
        "echo '- secret.yaml' >> kustomization.yaml; sed -i /^generators/d kustomization.yaml",
    );
    assert_no_plaintext(&case, "hunter2");
    assert_eq!(
        case.tool.run_build(&case.subject).assert_success().parse_names(),
        ["Deployment/web", "Secret/login"]
    );

    // `flux build` does not decrypt, so emulate `spec.decryption`.
    let decrypt_command = "SOPS_AGE_KEY_FILE=key sops decrypt --in-place app/secret.yaml";
    case.tool.build_command = format!("{decrypt_command}; {}", case.tool.build_command);
    case.assert_fixed();
}

#[test]
pub fn patch_replaces_a_function_under_flux() {
    let script = "exec sed 's/replicas: 1/replicas: 2/'";
    let case = create_function_case("transformers", script, Tool::new_flux());
    case.assert_check_fails("Make the function's edits with `patches`");
    case.edit_subject(
        "sed -i /^transformers/d kustomization.yaml
         echo 'patches: [{target: {name: web}, patch: \"- {op: replace, path: /spec/replicas, value: 2}\"}]' >> kustomization.yaml",
    );
    case.assert_fixed();
}

#[test]
pub fn flux_builds_without_a_validator() {
    let case = create_function_case("validators", "exec cat", Tool::new_flux());
    // kustomize adds a path annotation after the first function, and would report it as a
    // modification by the validator.
    case.control
        .run_shell(&[], "echo 'transformers: [function.yaml]' >> app/kustomization.yaml")
        .assert_success();
    case.assert_check_fails("remove it from `validators`");
    case.edit_subject("sed -i /^validators/d kustomization.yaml");
    case.assert_fixed();
}

#[test]
pub fn function_runs_with_another_config_kind() {
    let script = "exec sed 's/replicas: 1/replicas: 2/'";
    let case = create_function_case("transformers", script, Tool::new_kustomize("5.4.3"));
    case.edit_subject("sed -i 's/kind: ConfigMap/kind: ScaleList/' function.yaml");
    case.assert_check_fails("a `kind` that does not end in List");
    case.edit_subject("sed -i s/ScaleList/Scale/ function.yaml");
    case.assert_fixed();
}
