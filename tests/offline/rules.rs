//! Tests of each row of the rule table, and of the fields that members inherit from their list.

use serde_json::{Value, json};

use crate::support::model::collect_names;
use crate::support::{TestDirectory, format_resource_list, run_unlist};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}}";

fn format_crd(names: &str) -> String {
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: d}}, spec: {{group: e.io, names: {names}}}}}"
    )
}

/// Runs `unlist` on a ResourceList of `items`, with `settings` and `report: all` in the config's
/// `spec`, and returns the response. The placeholder `POD` in `items` expands to that constant.
fn invoke_function(items: &str, settings: &str) -> Value {
    let config =
        format!("{{apiVersion: unlist.krm/v1, kind: Unlist, spec: {{report: all, {settings}}}}}");
    run_unlist(&[], format_resource_list(&items.replace("POD", POD), &config))
        .assert_success()
        .parse_documents()
        .remove(0)
}

/// Asserts that, for `items` and `settings`, the first result is `expected_result`, such as
/// `info core-list`, and the output items are `expected_resources`, such as `Pod/a Pod/b`.
#[track_caller]
fn assert_classification(
    items: &str,
    settings: &str,
    expected_result: &str,
    expected_resources: &str,
) {
    let response = invoke_function(items, settings);
    let first_result = &response["results"][0];
    let actual_result = format!(
        "{} {}",
        first_result["severity"].as_str().unwrap(),
        first_result["tags"]["reason"].as_str().unwrap()
    );
    assert_eq!(
        (&*actual_result, &*collect_names(response["items"].as_array().unwrap()).join(" ")),
        (expected_result, expected_resources),
        "{items}"
    );
}

#[test]
fn first_matching_rule_determines_classification() {
    let rows = [
        ("v1, kind: Playlist, items: [POD]", "warning no-list-suffix", "Playlist/"),
        ("v1, kind: List, metadata: {name: n}, items: [POD]", "info core-list", "Pod/p"),
        ("~, kind: List, items: [POD]", "info core-list", "Pod/p"),
        ("e.io/v1, kind: List, spec: {}", "info has-body", "List/"),
        ("e.io/v1, kind: AList, status: ~, items: [POD]", "warning has-body", "AList/"),
        ("e.io/v1, kind: AList, data: {}", "info has-body", "AList/"),
        ("e.io/v1, kind: AList, metadata: {resourceVersion: '7'}", "info bare-list", ""),
        ("e.io/v1, kind: AList, metadata: {generateName: n}", "info no-items", "AList/"),
        ("e.io/v1, kind: AList, other: 1", "info no-items", "AList/"),
        ("e.io/v1, kind: AList, items: {a: b}", "warning items-not-sequence", "AList/"),
        ("e.io/v1, kind: AList, items: [~, 5, {a: b}]", "warning items-are-data", "AList/"),
        ("e.io/v1, kind: AList, metadata: {name: ''}, items: [POD]", "info nameless-list", "Pod/p"),
        ("apps/v1, kind: AList, metadata: {name: n}, items: [POD]", "info built-in-list", "Pod/p"),
        (
            "e.k8s.io/v1, kind: AList, metadata: {name: n}, items: [POD]",
            "info built-in-list",
            "Pod/p",
        ),
        (
            "e.io/v1, kind: PodList, metadata: {name: n}, items: [POD]",
            "info members-match",
            "Pod/p",
        ),
        (
            "e.x-k8s.io/v1, kind: AList, metadata: {name: n}, items: [POD]",
            "warning ambiguous",
            "AList/n",
        ),
        ("v1, kind: PodList, metadata: {name: n}, items: []", "info built-in-list", ""),
        ("e.k8s.io/v1, kind: AList, metadata: {name: n}, items: ~", "info built-in-list", ""),
        ("~, kind: AList, metadata: {name: n}, items: []", "warning ambiguous", "AList/n"),
        ("e.io/v1, kind: AList, metadata: {name: n}, items: [~]", "warning ambiguous", "AList/n"),
        (
            "config.kubernetes.io/v1, kind: ResourceList, items: [POD]",
            "info nameless-list",
            "Pod/p",
        ),
        ("v1, <<: {kind: List, items: [POD]}", "info core-list", "Pod/p"),
        ("v1, x: &k List, kind: *k, y: &i [POD], items: *i", "warning wrapper-dropped", "Pod/p"),
    ];
    for (fields, expected_result, expected_resources) in rows {
        assert_classification(
            &format!("{{apiVersion: {fields}}}"),
            "",
            expected_result,
            expected_resources,
        );
    }
}

#[test]
fn config_takes_precedence_over_other_rules() {
    let list = "{apiVersion: e.io/v1, kind: AList, items: [POD]}";
    assert_classification(list, "keep: [AList]", "warning configured-keep", "AList/");
    assert_classification(list, "keep: [AList.other.io]", "info nameless-list", "Pod/p");
    let items_with_crd = format!("{list}\n{}", format_crd("{kind: AList}"));
    assert_classification(
        &items_with_crd,
        "split: [AList.e.io]",
        "info configured-split",
        "Pod/p CustomResourceDefinition/d",
    );
}

#[test]
fn crd_applies_regardless_of_position() {
    let list_with_crd =
        format!("{{kind: List, items: [{}]}}", format_crd("{kind: A, listKind: As}"));
    let custom_kind_list = "{apiVersion: e.io/v1, kind: As, items: [{metadata: {name: a}}]}";
    assert_classification(
        &format!("{custom_kind_list}\n{list_with_crd}"),
        "",
        "info defined-list-kind",
        "A/a CustomResourceDefinition/d",
    );

    let untyped_crd_list = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinitionList, items: [\
                   {metadata: {}, spec: {group: e.io, names: {kind: AList}}}, {spec: {group: e.io, names: {kind: A}}}]}";
    let expected = "AList/ CustomResourceDefinition/ CustomResourceDefinition/";
    assert_classification(
        &format!("{{apiVersion: e.io/v1, kind: AList}}\n{untyped_crd_list}"),
        "",
        "info defined-kind",
        expected,
    );
}

#[test]
fn members_inherit_only_annotations_that_tools_use() {
    let response = invoke_function(
        "{apiVersion: v1, kind: List, metadata: {annotations: {helm.sh/hook: outer, helm.sh/hook-weight: '5', note: x}}, items: [\
         {apiVersion: v1, kind: PodList, metadata: {annotations: {helm.sh/hook: inner}}, items: [\
         {metadata: {name: a}}, {kind: Secret, metadata: {name: b, annotations: {helm.sh/hook: own}}}]}]}",
        "",
    );
    let create_member = |kind, name, hook| {
        let annotations = json!({"helm.sh/hook": hook, "helm.sh/hook-weight": "5"});
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "annotations": annotations}})
    };
    assert_eq!(
        response["items"],
        json!([create_member("Pod", "a", "inner"), create_member("Secret", "b", "own")])
    );
    assert!(response["results"][0]["message"].as_str().unwrap().ends_with("annotations (note)"));
}

#[test]
fn duplicate_warning_applies_only_to_extracted_members() {
    assert_classification(
        "POD\n{kind: List, items: [POD]}",
        "",
        "warning duplicate-resource",
        "Pod/p Pod/p",
    );
    assert_classification("POD\nPOD\n{kind: List}", "", "info no-list-suffix", "Pod/p Pod/p");
}

#[test]
fn yaml_sequence_of_resources_is_split_with_comments_and_aliases() {
    let input = "\
# above the sequence
- apiVersion: v1
  kind: Pod
  metadata: {name: a, labels: &labels {app: web}} # on a
# above the list
- apiVersion: v1
  kind: SecretList
  items:
  - metadata: {name: b, labels: *labels}
    text: |
      line
- null
- &nested
  - {apiVersion: v1, kind: Pod, metadata: &metadata {name: c}}
  - {apiVersion: v1, kind: Secret, metadata: *metadata}
- *nested
";
    let expected = "\
# above the sequence
apiVersion: v1
kind: Pod
metadata: {name: a, labels: &labels {app: web}} # on a
---
# above the list
apiVersion: v1
kind: Secret
metadata: {name: b, labels: {app: web}}
text: |
  line
---
{apiVersion: v1, kind: Pod, metadata: &metadata {name: c}}
---
{apiVersion: v1, kind: Secret, metadata: {name: c}}
---
{apiVersion: v1, kind: Pod, metadata: {name: c}}
---
{apiVersion: v1, kind: Secret, metadata: {name: c}}
";
    assert_eq!(run_unlist(&[], input).assert_success().stdout, expected);

    let directory = TestDirectory::from_files(&[("a.yaml", input)]);
    directory
        .run_unlist(&["--output-dir", "out", "a.yaml"])
        .assert_success()
        .assert_stderr_contains(&["wrote 6 files"]);
    directory.run_unlist(&["--in-place", "a.yaml"]).assert_success();
    assert_eq!(directory.read_file("a.yaml"), expected);
}

#[test]
fn json_array_with_trailing_comma_is_split_as_yaml() {
    let input = r#"[{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Pod"}]},]"#;
    assert_eq!(run_unlist(&[], input).assert_success().parse_names(), ["Pod/"]);
}

#[test]
fn sequence_without_resource_is_copied() {
    for input in [
        r#"[{"kind": "compute#zone", "id": 1}, {"kind": "compute#zone", "id": 2}]"#,
        r#"[{"kind": "compute#zoneList", "items": [{"kind": "compute#zone"}]}]"#,
        r#"[{"apiVersion": "v1", "kind": "Pod", "name": "a reference"}]"#,
        "- {op: add, path: /a, value: {apiVersion: v1, kind: Pod, metadata: {name: a}}}\n",
        "- name: task\n  k8s: {definition: {apiVersion: v1, kind: List, items: []}}\n",
        "- {apiVersion: example.com/v1, kind: DenyList}\n",
        "# no patches\n[]\n",
    ] {
        let output = run_unlist(&[], input).assert_success();
        assert_eq!((&*output.stdout, &*output.stderr), (input, ""));
    }
}

#[test]
fn list_from_kpt_upstream_produces_warning_unless_updates_replace_files() {
    let format_item = |kind: &str, path: &str, annotation: &str, body: &str| {
        let annotations = format!("{{config.kubernetes.io/path: {path}, {annotation}}}");
        format!(
            "{{apiVersion: v1, kind: {kind}, metadata: {{annotations: {annotations}}}, {body}}}\n"
        )
    };
    let upstream_annotation = "internal.kpt.dev/upstream-identifier: id";
    let merge_upstream = "upstream: {type: git}";
    let replace_upstream = "upstream: {updateStrategy: force-delete-replace}";
    for (kptfile_path, upstream, annotation, expected) in [
        ("Kptfile", merge_upstream, "", true),
        ("Kptfile", replace_upstream, upstream_annotation, false),
        ("Kptfile", "", upstream_annotation, true),
        ("Kptfile", "", "", false),
        ("other/Kptfile", merge_upstream, "", false),
    ] {
        let items = format_item("Kptfile", kptfile_path, "", upstream)
            + &format_item("List", "sub/a.yaml", annotation, &format!("items: [{POD}]"));
        let response = run_unlist(&[], format_resource_list(&items, "{}"))
            .assert_success()
            .parse_documents()
            .remove(0);
        let result = &response["results"][0];
        let is_warning =
            result["tags"]["reason"] == "kpt-upstream" && result["severity"] == "warning";
        assert_eq!(is_warning, expected, "{items}");
    }
}
