//! Fixes for resources and files that kustomize cannot load, and for inputs that are not inspected.

use super::case::{Case, REMOTE_SETUP, Tool, find_code, find_line};
use super::lists::assert_no_plaintext;

const TWO_RESOURCES: &str = "
== app/kustomization.yaml
resources: [r.yaml]
== app/r.yaml
{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"metadata\": {\"name\": \"a\"}}
---
{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"metadata\": {\"name\": \"b\"}}";

fn create_recovery_case(metadata: &str) -> Case {
    let tree = format!(
        "
== app/kustomization.yaml
{{resources: [r.yaml], transformers: [unlist.yaml]}}
== app/r.yaml
{{apiVersion: e.io/v1, kind: DenyList, metadata: {metadata}, spec: {{}}}}"
    );
    Case::new(&tree, Tool::new_kustomize("5.4.3"))
}

#[test]
pub fn resource_is_recovered_after_its_name_is_set() {
    let case = create_recovery_case("{generateName: deny}");
    case.assert_build_fails("set `metadata.name`");
    case.edit_subject_and_control("sed -i s/generateName/name/ r.yaml");
    case.assert_fixed();
}

#[test]
pub fn annotations_become_a_mapping() {
    let case = create_recovery_case("{name: deny, annotations: [a: b]}");
    case.assert_build_fails("make `annotations` a mapping");
    case.edit_subject_and_control(r"sed -i 's/\[a: b]/{a: b}/' r.yaml");
    case.assert_fixed();
}

#[test]
pub fn json_objects_become_a_yaml_stream() {
    let case = Case::new(TWO_RESOURCES, Tool::new_kustomize("5.8.1"));
    case.edit_subject("sed -i /^---/d r.yaml");
    let findings = case.assert_check_fails("replace FILE with the new file");
    let convert_command = find_code(&findings, "unlist --format").replace("FILE", "r.yaml");
    case.edit_subject(&format!("{convert_command} > new; mv new r.yaml"));
    case.assert_fixed();
}

#[test]
pub fn utf16_file_is_saved_as_utf8() {
    let case = Case::new(TWO_RESOURCES, Tool::new_kustomize("5.8.1"));
    case.edit_subject("iconv -t UTF-16 r.yaml > new; mv new r.yaml");
    case.assert_check_fails("save the file as UTF-8");
    case.edit_subject("iconv -f UTF-16 -t UTF-8 r.yaml > new; mv new r.yaml");
    case.assert_fixed();
}

#[test]
pub fn carriage_returns_become_line_feeds() {
    let case = Case::new(TWO_RESOURCES, Tool::new_kustomize("5.8.1"));
    case.edit_subject(r"tr '\n' '\r' < r.yaml > new; mv new r.yaml");
    case.assert_check_fails("save the file with LF");
    case.edit_subject(r"tr '\r' '\n' < r.yaml > new; mv new r.yaml");
    case.assert_fixed();
}

#[test]
pub fn generated_files_are_excluded() {
    let names = ["{{env}}.yaml", r"back\slash.yaml", "it's [new] *.yaml", "$(touch RAN).yaml"];
    let mut case = Case::new(TWO_RESOURCES, Tool::new_kustomize("5.8.1"));
    let kustomization = serde_json::json!({"resources": ([&names[..], &["r.yaml"]].concat())});
    case.subject.write_file("app/kustomization.yaml", kustomization.to_string());
    let flags =
        find_line(&case.assert_check_fails("if the file is generated"), "--exclude").to_owned();
    case.tool.check_flags += &format!(" {flags}");
    case.run_check().assert_success();
    assert!(!case.subject.resolve_path("RAN").exists());
    names.iter().for_each(|name| case.subject.write_file(&format!("app/{name}"), ""));
    case.assert_fixed();
}

#[test]
pub fn remote_base_is_localized() {
    let tree = format!(
        "
== app/kustomization.yaml
{{resources: ['REMOTE?ref=HEAD'], transformers: [unlist.yaml]}}
== remote/kustomization.yaml
resources: [r.yaml]
== remote/r.yaml
ACL{REMOTE_SETUP}"
    );
    let case = Case::new(&tree, Tool::new_kustomize("5.4.3"));
    let warning = case.run_check().assert_success().stderr;
    let localize_command = find_code(&warning, "kustomize localize");
    case.edit_subject(&format!(
        "cd ..; {localize_command} app copy --no-verify; rm -r app; mv copy app"
    ));
    case.assert_fixed();
}

#[test]
pub fn generated_resource_is_copied_without_the_secret() {
    let tree = "
== app/kustomization.yaml
generators: [generator.yaml]
transformers: [unlist.yaml]
== app/generator.yaml
apiVersion: e.io/v1
kind: Make
metadata: {name: make, annotations: {config.kubernetes.io/function: 'exec: {path: ./make}'}}
== app/make
#!/bin/sh
cat ../output.yaml
== setup.sh
chmod +x app/make
== output.yaml
ACL
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {token: hunter2}}";
    let case = Case::new(tree, Tool::new_kustomize("5.4.3"));
    for output in [case.run_check(), case.tool.run_build(&case.subject)] {
        output.assert_success().assert_stderr_contains(&[
            "Copy only that resource",
            "Do not commit the rest of the chart's or generator's output",
        ]);
    }
    case.edit_subject(
        "./make | sed '/^---/,$d' > r.yaml; echo 'resources: [r.yaml]' >> kustomization.yaml",
    );
    assert_no_plaintext(&case, "hunter2");
    case.assert_fixed();
}
