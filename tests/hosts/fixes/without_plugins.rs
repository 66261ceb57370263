//! Fixes that append `X` to a kind and restore it in a base, for tools that run no functions.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::case::{Case, Tool, find_code};
use crate::support::model::{parse_json, parse_yaml};

/// The component's patch applies only if the kind is restored before the component runs.
const WITH_COMPONENT: &str = "
== app/kustomization.yaml
components: [part]
resources:
- r.yaml
== app/part/kustomization.yaml
kind: Component
patches: [{target: {kind: AccessControlList}, patch: '{kind: any, metadata: {name: any}, spec: {a: 1}}'}]
== app/r.yaml
ACL";

/// A script that appends `X` to every kind that ends in `List`.
const APPEND_X: &str =
    r"find . -name '*.yaml' ! -name kustomization.yaml -exec sed -i 's/^kind: .*List$/&X/' {} +";

/// Creates the directory of each kustomization snippet in `findings`, and moves the listed files
/// into it. Returns the number of directories.
pub fn move_to_restoring_directories(case: &Case, findings: &str) -> usize {
    let snippets: BTreeSet<_> =
        findings.split("\n\n").filter(|block| block.starts_with("# ")).map(str::trim).collect();
    for snippet in &snippets {
        let path = snippet.lines().next().unwrap().trim_start_matches("# ");
        move_to_directory(case, path, snippet);
    }
    snippets.len()
}

fn move_to_directory(case: &Case, kustomization_path: &str, kustomization: &str) {
    let directory = case.subject.resolve_path(kustomization_path).parent().unwrap().to_owned();
    let parent = directory.parent().unwrap();
    let new_entry = format!("- {}", directory.file_name().unwrap().display());
    let parent_kustomization_path = parent.join("kustomization.yaml");
    let mut parent_kustomization = fs::read_to_string(&parent_kustomization_path).ok();
    for file in parse_yaml(kustomization).unwrap()[0]["resources"].as_array().unwrap() {
        let file = Path::new(file.as_str().unwrap());
        fs::create_dir_all(directory.join(file).parent().unwrap()).unwrap();
        fs::rename(parent.join(file), directory.join(file)).unwrap();
        parent_kustomization =
            parent_kustomization.map(|text| text.replace(&format!("- {}\n", file.display()), ""));
    }
    if let Some(parent_kustomization) = parent_kustomization {
        fs::write(
            parent_kustomization_path,
            parent_kustomization.replace("resources:\n", &format!("resources:\n{new_entry}\n")),
        )
        .unwrap();
    }
    case.subject.write_file(kustomization_path, kustomization);
}

#[test]
pub fn one_directory_restores_forty_resources() {
    let mut tree = WITH_COMPONENT.to_owned();
    for index in 1..40 {
        // The files have the same name, and one of their directories has the default name.
        let path = if index == 1 { "list-like/r.yaml".into() } else { format!("{index}/r.yaml") };
        let items = if index % 2 == 0 { "items: []" } else { "spec: {}" };
        tree = tree.replace("- r.yaml\n", &format!("- r.yaml\n- {path}\n"));
        tree += &format!(
            "\n== app/{path}\napiVersion: e.io/v1\nkind: Kind{}List\nmetadata: {{name: r{index}}}\n{items}",
            index % 25
        );
    }
    let case = Case::new(&tree, Tool::new_kubectl());
    let findings = case.assert_check_fails("Delete the resource's empty top-level `items` key");
    case.edit_subject_and_control("sed -i /^items/d */r.yaml");
    case.edit_subject(APPEND_X);
    assert_eq!(move_to_restoring_directories(&case, &findings), 1);
    case.assert_fixed();
}

#[test]
fn file_listed_by_two_kustomizations_needs_a_separate_directory() {
    let tree = "
== app/kustomization.yaml
resources:
- own.yaml
- shared/r.yaml
== app/own.yaml
{apiVersion: e.io/v1, kind: AllowList, metadata: {name: own}}
== app/shared/kustomization.yaml
resources:
- r.yaml
== app/shared/r.yaml
ACL";
    let findings = Case::new(tree, Tool::new_kubectl()).assert_check_fails("Append X");
    assert_eq!(findings.matches("/kustomization.yaml\nresources:\n").count(), 2, "{findings}");
}

#[test]
fn fix_in_json_is_complete() {
    let case = Case::new(WITH_COMPONENT, Tool::new_kubectl());
    let json =
        case.subject.run_unlist(&["--check", "--kubectl", "1.30", "--format", "json", "app"]);
    let results = parse_json(&json.stdout);
    let snippet = find_code(results[0][0]["message"].as_str().unwrap(), "{resources");
    case.edit_subject(APPEND_X);
    move_to_directory(&case, snippet.rsplit_once("# ").unwrap().1, snippet);
    case.assert_fixed();
}

#[test]
fn flux_finds_the_new_directory_without_a_kustomization() {
    let tree = "\n== app/a.yaml\nACL\n== app/b.yaml\nWEB";
    let case = Case::new(tree, Tool { check_flags: "--flux 2.4".into(), ..Tool::new_flux() });
    let findings = case.assert_check_fails("Append X");
    case.edit_subject(APPEND_X);
    move_to_restoring_directories(&case, &findings);
    case.assert_fixed();
}

#[test]
pub fn kind_is_restored_before_a_component() {
    let late_patch = r#"patches: [{target: {kind: AccessControlListX}, patch: '[{"op": "replace", "path": "/kind", "value": "AccessControlList"}]'}]"#;
    for tool in [Tool::new_kubectl(), Tool::new_flux()] {
        let case = Case::new(WITH_COMPONENT, tool);
        case.edit_subject(&format!(
            "{APPEND_X}; cat >> kustomization.yaml <<'END'\n{late_patch}\nEND"
        ));
        move_to_restoring_directories(
            &case,
            &case.assert_check_fails("restore the kind in a base"),
        );
        case.assert_fixed();
    }
}

/// `kubectl apply -f` would not read a kustomization in a new directory.
#[test]
pub fn plain_directory_needs_no_kind_suffix() {
    let build_command = "kubectl label --local --filename app --output yaml a=b".into();
    let case = Case::new("\n== app/r.yaml\nACL", Tool { build_command, ..Tool::new_kubectl() });
    case.edit_subject(APPEND_X);
    case.assert_check_fails("remove the final X");
    case.edit_subject("sed -i s/ListX/List/ r.yaml");
    case.assert_fixed();
}
