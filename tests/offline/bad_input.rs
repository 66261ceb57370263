//! Tests of input that is invalid or exceeds a limit. `unlist` must exit with status 1, write
//! nothing to stdout, and report the cause and its position.

use std::fs::File;

use crate::support::{LIST, TestDirectory, run_unlist};

#[test]
fn syntax_error_reports_line_and_column() {
    let cases: [(&[u8], &[&str]); 15] = [
        (b"{\"a\": 1 // one\n}", &["stdin:1:9", "// comments are not valid"]),
        (b"// one\n{\"a\": 1}", &["stdin:2:5", "// comments"]),
        (b"a:\xc2\xa0b\nc: d\n", &["stdin:2:2", "no-break space"]),
        (b"[{\"kind\": \"List\"} {}]", &["stdin:1:19: invalid JSON"]),
        (b"a: b\n c: d\n", &["stdin:2:3: invalid YAML"]),
        (b"a: b\nc: \"cut", &["stdin:2:8", "may be truncated"]),
        (b"a: \"it\\'s\"\nb: c\n\t# go-yaml rejects this too\n", &["stdin:3:1", "tabs"]),
        (b"a:\n\tb: c\n", &["stdin:2:1", "tabs"]),
        (
            b"{\"kind\": \"List\",\n \"items\": [{",
            &["stdin:2:13: invalid JSON", "may be truncated"],
        ),
        (b"{\"a\": 1}\n{\"b\" 2}", &["stdin:2:6: invalid JSON"]),
        (b"a: *undefined\n", &["stdin:1:4: unknown alias"]),
        (b"a: &x 1\n---\nb: *x\n", &["stdin:3:4: unknown alias"]),
        (b"a: b\nc: caf\xe9\n", &["stdin:2:7", "not valid UTF-8"]),
        (b"a\0:\0 \0b\0", &["stdin:1:2", "UTF-16"]),
        (b"\xff\xfea\0\x00\xd8", &["stdin:1:2", "not valid UTF-16"]),
    ];
    for (input, causes) in cases {
        run_unlist(&[], input).assert_failure(causes);
    }
}

#[test]
fn error_in_later_document_leaves_stdout_empty() {
    run_unlist(&[], format!("{LIST}---\n{LIST}- 5\n"))
        .assert_failure(&["stdin:16: items[2] of SecretList is a scalar"]);
}

#[test]
fn duplicate_key_is_rejected_only_if_rules_read_it() {
    run_unlist(&[], format!("{LIST}items: []\n"))
        .assert_failure(&["stdin:8", "duplicate key `items`"]);
    run_unlist(&[], r#"{"kind": "List", "k\u0069nd": "Pod"}"#)
        .assert_failure(&["duplicate key `kind`"]);
    run_unlist(&[], "kind: AList\nmetadata: {name: a, name: ''}\n")
        .assert_failure(&["duplicate key `name`"]);
    let accepted_input = "kind: Pod\nmetadata: {labels: {}, labels: {}}\nspec: {a: 1, a: 2}\n";
    assert_eq!(run_unlist(&[], accepted_input).assert_success().stdout, accepted_input);
}

#[test]
fn malformed_resource_list_is_rejected() {
    let format_input = |version, fields| {
        format!("apiVersion: config.kubernetes.io/{version}\nkind: ResourceList\n{fields}")
    };
    run_unlist(&[], format_input("v2", "")).assert_failure(&["config.kubernetes.io/v1beta1"]);
    run_unlist(&[], format_input("v1", "items: {}"))
        .assert_failure(&["stdin:3", "must be a sequence"]);
    run_unlist(&[], format_input("v1", "items: []\nitems: []"))
        .assert_failure(&["stdin:4", "duplicate key `items`"]);
}

/// Returns three documents with `depth` nested collections: in flow YAML, JSON and block YAML.
fn format_nested_documents(depth: usize) -> [String; 3] {
    let brackets = format!("{}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    [format!("a: {brackets}"), format!("{{\"a\": {brackets}}}"), format!("{}a", "- ".repeat(depth))]
}

#[test]
fn nesting_is_accepted_up_to_depth_limit() {
    for input in format_nested_documents(1000) {
        assert_eq!(run_unlist(&[], &input).assert_success().stdout, input);
    }
    let pod = r#"{"apiVersion":"v1","kind":"Pod"}"#;
    let lists = format!("{}{pod}{}", r#"{"kind":"List","items":["#.repeat(499), "]}".repeat(499));
    assert_eq!(run_unlist(&["--format", "json"], lists).assert_success().stdout.trim_end(), pod);
    format_nested_documents(1001)
        .iter()
        .for_each(|input| run_unlist(&[], input).assert_failure(&["limit of 1,000 levels"]));
}

#[test]
fn alias_bombs_and_deep_nesting_are_rejected_within_memory_limit() {
    let format_bomb_level = |index: usize| {
        format!("a{index}: &a{index} [{}]\n", vec![format!("*a{}", index - 1); 9].join(", "))
    };
    let alias_bomb = format!("a0: &a0 x\n{}", (1..30).map(format_bomb_level).collect::<String>());
    let format_chain_entry = |index: usize| format!("a{index}: &a{index} [*a{}]\n", index - 1);
    let alias_chain =
        format!("a0: &a0 x\n{}", (1..1500).map(format_chain_entry).collect::<String>());
    let mut cases = vec![
        (alias_bomb, "100 times the input"),
        (alias_chain, "limit of 1,000 levels"),
        ("a: &a [*a]".into(), "circular alias"),
    ];
    cases.extend(format_nested_documents(100_000).map(|input| (input, "limit of 1,000 levels")));
    for (input, cause) in cases {
        TestDirectory::from_files(&[("in", &input)])
            .run_shell(&[], "ulimit -v 1048576; unlist < in")
            .assert_failure(&[cause]);
    }
}

#[test]
fn file_over_size_limit_is_rejected_without_being_read() {
    let directory = TestDirectory::from_files(&[]);
    File::create(directory.resolve_path("big.yaml")).unwrap().set_len((1 << 30) + 1).unwrap();
    for script in ["unlist big.yaml", "unlist < big.yaml"] {
        directory
            .run_shell(&[], &format!("ulimit -v 1048576; {script}"))
            .assert_failure(&["1 GiB"]);
    }
}

#[test]
fn untyped_document_with_resources_is_kept_with_warning() {
    let input = "items:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}}\n";
    let output = run_unlist(&[], input)
        .assert_success()
        .assert_stderr_contains(&["warning: stdin:1:", "add `apiVersion: v1`"]);
    assert_eq!(output.stdout, input);
    assert_eq!(run_unlist(&[], "items: [{kind: fruit}, 1]\n").assert_success().stderr, "");
}

#[test]
fn typed_list_without_api_version_produces_single_error() {
    let input =
        "api_version: v1\nkind: PodList\nitems: [{metadata: {name: a}}, {api_version: null}]\n";
    let output = run_unlist(&[], input);
    assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
    output.assert_failure(&["stdin:1: PodList has no `apiVersion`", "`api_version`"]);
}

#[test]
fn list_with_invalid_member_is_not_reported_as_split() {
    let output =
        run_unlist(&[], "api_version: v1\nkind: List\nitems: [{api_version: v1, kind: Pod}]\n");
    assert!(!output.stderr.contains("is split"), "{}", output.stderr);
    output.assert_failure(&["items[0] of List", "`api_version`"]);
}
