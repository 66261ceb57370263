//! Tests of the command-line interface: standard streams, exit statuses, `--help`, `--format` and
//! `--generate`.

use crate::support::{LIST, TestDirectory, format_resource_list, run_unlist};

#[test]
fn closed_stdout_pipe_causes_silent_successful_exit() {
    let directory =
        TestDirectory::from_files(&[("big.yaml", &format!("---\n{LIST}").repeat(20_000))]);
    let output = directory
        .run_shell(&[], "unlist --keep SecretList big.yaml 2>/dev/null | head -n 1")
        .assert_success();
    assert_eq!(output.stdout, "---\n");
    directory.write_file("plain.yaml", "---\na: b\n".repeat(200_000));
    assert_eq!(directory.run_shell(&[], "unlist plain.yaml | true").assert_success().stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn stdout_write_error_fails_command() {
    let directory = TestDirectory::from_files(&[("a.yaml", LIST)]);
    directory
        .run_shell(&[], "unlist a.yaml > /dev/full")
        .assert_failure(&["cannot write to stdout"]);
}

#[test]
#[cfg(target_os = "linux")]
fn stderr_write_error_does_not_change_exit_status() {
    let directory = TestDirectory::from_files(&[("a.yaml", &format!("{LIST}- null\n"))]);
    for (arguments, expected_status) in
        [("a.yaml", 0), ("none.yaml", 1), ("--bad", 1), ("--check --bad", 2)]
    {
        let output = directory.run_shell(&[], &format!("unlist {arguments} 2> /dev/full"));
        assert_eq!(output.code, Some(expected_status), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn help_is_printed_if_stdin_is_terminal() {
    let output = TestDirectory::from_files(&[]).run_shell(&[], "unlist < /dev/ptmx");
    assert!(output.stdout.contains("Usage: unlist") && output.stdout.contains("Examples:"));
}

#[test]
fn non_manifest_input_is_copied_unchanged() {
    for input in
        ["", "\n", "# comment", "---\n---\n", "text", "- kind: List\n", "[{\"op\": \"add\"}]", "{}"]
    {
        assert_eq!(run_unlist(&[], input).assert_success().stdout, input);
    }
}

#[test]
fn control_characters_in_names_are_escaped() {
    let output = run_unlist(&[], "kind: AList\nmetadata: {name: \"a\\e[2J\\nb\"}\nitems: []\n")
        .assert_success();
    assert_eq!(
        output.assert_stderr_contains(&[r#"AList "a\u{1b}[2J\nb""#]).stderr.lines().count(),
        1
    );
}

#[test]
fn error_names_the_flag_that_requires_check() {
    let mount = "type=bind,src=.,dst=/repo";
    for (flag, value) in [("--flux", "2.4.0"), ("--argocd", "2.14"), ("--mount", mount)] {
        run_unlist(&[flag, value], "").assert_failure(&[&format!("{flag} requires --check")]);
    }
}

#[test]
fn help_fits_50_lines_of_100_columns_and_groups_options_by_mode() {
    let help = run_unlist(&["--help"], "").assert_success().stdout;
    assert!(help.lines().count() <= 50 && help.lines().all(|line| line.len() <= 100), "{help}");
    assert!(
        help.contains("Write files:\n      --in-place")
            && help.contains("Check (read-only):\n      --check")
    );
}

const JSON_POD: &str = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}"#;

#[test]
fn json_input_becomes_yaml_stream_unless_format_is_json() {
    let list =
        format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{JSON_POD}, {JSON_POD}]}}"#);
    let directory = TestDirectory::from_files(&[
        ("list.json", &list),
        ("bom.json", &format!("\u{feff}{list}")),
        ("array.json", &format!("[{JSON_POD}, {JSON_POD}]")),
        ("a.json", JSON_POD),
        ("b.json", JSON_POD),
        ("empty.yaml", ""),
    ]);
    for paths in
        ["list.json", "bom.json", "array.json", "a.json b.json", "a.json empty.yaml b.json"]
    {
        let read_output = |flags| {
            directory.run_shell(&[], &format!("unlist {flags} {paths}")).assert_success().stdout
        };
        assert_eq!(
            read_output("").trim_end(),
            format!("---\n{JSON_POD}\n---\n{JSON_POD}"),
            "{paths}"
        );
        assert_eq!(read_output(""), read_output("--format yaml"), "{paths}");
        assert_eq!(
            read_output("--format json").trim_end(),
            format!("{JSON_POD}\n{JSON_POD}"),
            "{paths}"
        );
    }
}

#[test]
fn single_json_input_without_list_is_copied() {
    for input in [JSON_POD.to_owned(), format!("\u{feff}{JSON_POD}\r\n\t{JSON_POD}")] {
        assert_eq!(run_unlist(&[], &input).assert_success().stdout, input);
    }
}

#[test]
fn format_json_rejects_yaml_input() {
    let directory = TestDirectory::from_files(&[
        ("pod.json", JSON_POD),
        ("list.yaml", LIST),
        ("resource-list.yaml", &format_resource_list(JSON_POD, "{}")),
    ]);
    for paths in ["list.yaml", "pod.json list.yaml", "resource-list.yaml"] {
        let output = directory.run_shell(&[], &format!("unlist --format json {paths}"));
        output.assert_failure(&[".yaml:1: JSON output (--format json) requires JSON input"]);
    }
    directory
        .run_unlist(&["--format", "json", "--in-place", "pod.json"])
        .assert_failure(&["on stdout"]);
}

#[test]
fn generated_transformer_has_the_rule_flags_in_its_spec() {
    let flags =
        "--generate transformer --keep SecretList,null --split BundleList.e.io --report all";
    for image_flag in ["", "--image unlist:local"] {
        let output = TestDirectory::from_files(&[])
            .run_shell(&[], &format!("unlist {flags} {image_flag}"))
            .assert_success();
        let config = &output.parse_documents()[0];
        let expected = serde_json::json!({
            "keep": ["SecretList", "null"], "split": ["BundleList.e.io"], "report": "all"
        });
        assert_eq!(config["spec"], expected);
        let resource_list =
            format_resource_list("{apiVersion: v1, kind: SecretList}", &config.to_string());
        let response = &run_unlist(&[], resource_list).assert_success().parse_documents()[0];
        assert_eq!(response["results"][0]["tags"]["reason"], "configured-keep");
    }
}

#[test]
fn generate_rejects_inapplicable_flags() {
    for (flags, cause) in [
        ("transformer --keep AList --split AList", "both `keep` and `split`"),
        ("transformer --exclude vendor", "--exclude"),
        ("transformer --format json", "--format"),
        ("bash --keep AList", "only to `--generate transformer`"),
        ("man --report all", "only to `--generate transformer`"),
    ] {
        TestDirectory::from_files(&[])
            .run_shell(&[], &format!("unlist --generate {flags}"))
            .assert_failure(&[cause]);
    }
}
