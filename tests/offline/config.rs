//! Tests of the function config and the equivalent command-line flags.

use crate::support::{LIST, TestDirectory, format_resource_list, run_unlist};

const ITEMS: &str =
    "{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}]}\n{apiVersion: v1, kind: Pod}";

fn format_config_map(data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: function-input}}, data: {data}}}")
}

#[test]
fn report_level_determines_result_count() {
    for (data, expected_count) in
        [("{report: problems}", 0), ("{}", 1), ("~", 1), ("{report: all}", 2)]
    {
        let documents = run_unlist(&[], format_resource_list(ITEMS, &format_config_map(data)))
            .assert_success()
            .parse_documents();
        assert_eq!(
            documents[0]["results"].as_array().map_or(0, Vec::len),
            expected_count,
            "{data}"
        );
    }
    run_unlist(&["--report", "decisions"], LIST)
        .assert_success()
        .assert_stderr_contains(&["info: stdin:4: Secret a is extracted from items[0]"]);
}

#[test]
fn keep_setting_accepts_comma_separated_kinds() {
    let output = run_unlist(
        &[],
        format_resource_list(ITEMS, &format_config_map("{keep: 'DenyList, PodList'}")),
    )
    .assert_success();
    assert_eq!(output.parse_documents()[0]["items"][0]["kind"], "PodList");
    assert_eq!(run_unlist(&["--keep", "DenyList,SecretList"], LIST).assert_success().stdout, LIST);
}

#[test]
fn invalid_config_reports_accepted_values_and_leaves_items_unchanged() {
    let cases = [
        (format_config_map("{kep: A}"), "`keep`, `split`, `report`, `files`, `recover`"),
        (format_config_map("{report: most}"), "`problems`, `decisions`, `all`"),
        (format_config_map("{recover: maybe}"), "`true`"),
        (format_config_map("{keep: {a: b}}"), "`data.keep`: expected a list"),
        (format_config_map("{keep: A, keep: B}"), "`data.keep` is a duplicate key"),
        (format_config_map("{keep: apps/v1}"), "Kind or Kind.group"),
        (format_config_map("{keep: A, split: A.e.io}"), "A is in both `keep` and `split`"),
        ("{apiVersion: unlist.krm/v1, kind: Unlist, keep: [A]}".into(), "belong under `spec`"),
        ("{apiVersion: unlist.krm/v2, kind: Unlist}".into(), "unlist.krm/v1"),
    ];
    for (config, cause) in cases {
        let input = format_resource_list(ITEMS, &config);
        let output = run_unlist(&[], &input).assert_stderr_contains(&[cause]);
        assert_eq!(output.code, Some(1));
        assert!(output.stdout.starts_with(&input) && output.stdout.contains("reason: bad-config"));
    }
    run_unlist(&["--keep", "A", "--split", "A"], LIST).assert_failure(&["both"]);
    run_unlist(&["--report", "most"], LIST).assert_failure(&["problems, decisions, all"]);
}

#[test]
fn files_setting_adds_resources_unchanged_outside_kustomize() {
    let resource_list = format_resource_list("", &format_config_map("{files: '*.json'}"));
    let resource = r#"{"apiVersion": "e.io/v1", "kind": "AList", "metadata": {"name": "a"}, "spec": "\ud83d\ude00\/"}"#;
    let directory =
        TestDirectory::from_files(&[("resource-list.yaml", &resource_list), ("a.json", resource)]);
    let documents =
        directory.run_unlist(&["resource-list.yaml"]).assert_success().parse_documents();
    assert_eq!(
        documents[0]["items"][0],
        serde_json::from_str::<serde_json::Value>(resource).unwrap()
    );
}
