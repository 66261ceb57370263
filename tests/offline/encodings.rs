//! Tests that encodings, byte order marks, line endings and JSON syntax do not change the values
//! of resources.

use crate::support::model::parse_json;
use crate::support::{LIST, TestDirectory, run_unlist};

const ENDS_IN_BLOCK_SCALAR: &str = "kind: ConfigMap\ndata:\n  a: |\n    é";

/// Returns `text` as UTF-16 with a byte order mark. `to_bytes` determines the byte order.
fn encode_utf16_with_bom(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn encoding_and_layout_variants_produce_same_resources() {
    let baseline = format!("{LIST}---\n{LIST}  data:\n    a: |\n      é\n      b\n");
    let indent_line =
        |line: &str| if line == "---" { "---\n".into() } else { format!("   {line}\n") };
    let variants: [Vec<u8>; 13] = [
        baseline.replace("---\n", "\u{feff}---\n\u{feff}").into(),
        format!("\u{feff}\u{feff}{}", baseline.replace("---\n", "--- # c\n\u{feff}\u{feff}"))
            .into(),
        baseline.replace('\n', "\r\n").into(),
        baseline.replace('\n', "\r").into(),
        format!("\u{feff}{baseline}").into(),
        encode_utf16_with_bom(&baseline.replace('\n', "\r\n"), u16::to_le_bytes),
        encode_utf16_with_bom(&baseline, u16::to_be_bytes),
        baseline.replace("---\n", "---\n\u{feff}").into(),
        baseline.replace("---\n", "\u{feff}---\n").into(),
        baseline.replace("---\n", "---\n---\n# only a comment\n--- # comment\n").into(),
        format!("{}...\n", baseline.replace("---\n", "...\n---\n")).into(),
        format!("\n\n---\n{baseline}---\n").into(),
        baseline.lines().map(indent_line).collect::<String>().into(),
    ];
    let expected = run_unlist(&[], &baseline).assert_success().parse_documents();
    assert_eq!(expected.len(), 4);
    for variant in variants {
        assert_eq!(
            run_unlist(&[], &variant).assert_success().parse_documents(),
            expected,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn byte_order_mark_in_key_is_preserved() {
    let output = run_unlist(&[], format!("{LIST}  \u{feff}key: value\n")).assert_success();
    assert_eq!(output.parse_documents()[1]["\u{feff}key"], "value");
}

#[test]
fn byte_order_mark_between_tag_and_scalar_is_accepted() {
    let input = "a: !t\n\u{feff}\n |\n  text";
    assert_eq!(run_unlist(&[], input).assert_success().stdout, input);
}

#[test]
fn crlf_line_endings_are_preserved() {
    let expected = run_unlist(&[], LIST).stdout.replace('\n', "\r\n");
    assert_eq!(run_unlist(&[], LIST.replace('\n', "\r\n")).assert_success().stdout, expected);
}

#[test]
fn input_without_list_keeps_byte_order_mark() {
    let input = format!("\u{feff}{ENDS_IN_BLOCK_SCALAR}");
    assert_eq!(run_unlist(&[], &input).assert_success().stdout, input);
}

#[test]
fn block_scalar_value_is_preserved_regardless_of_next_file() {
    let with_keep_chomping = ENDS_IN_BLOCK_SCALAR.replace('|', "|+");
    let endings = [
        (ENDS_IN_BLOCK_SCALAR.to_owned(), "é"),
        (with_keep_chomping.clone(), "é"),
        (format!("{with_keep_chomping}\n\n  "), "é\n\n"),
        (format!("{with_keep_chomping}\u{2028}"), "é\u{2028}"),
    ];
    for (first_file, expected_value) in endings {
        for second_file in
            [LIST, "\n     # comment\n---\na: b", "%YAML 1.1\n---\na: b", "{\"a\": 1}"]
        {
            let output =
                TestDirectory::from_files(&[("a.yaml", &first_file), ("b.yaml", second_file)])
                    .run_unlist(&["."])
                    .assert_success();
            assert_eq!(
                output.parse_documents()[0]["data"]["a"],
                expected_value,
                "{}",
                output.stdout
            );
            assert!(output.parse_documents().len() > 1 && output.stdout.contains("\n---\n"));
        }
    }
}

#[test]
fn yaml_incompatible_json_keeps_values_in_yaml_output() {
    let entries = [
        "\"a\"\n: \"b\", \"c\" \r\n\t:\n{\"d\"\r:1}".to_owned(),
        format!("\"{}\": 1", "k".repeat(1100)),
        format!("\"{}\": 1", "\u{7f}".repeat(200)),
        format!("\"a\"{}: 1", " ".repeat(1100)),
        r#""a\\"
        : "\" \n: \/\ud83d\ude00""#
            .into(),
    ];
    for entry in entries {
        let pod = format!(
            "{{{entry}, \"apiVersion\": \"v1\", \"kind\"\n:\"Pod\", \"spec\": {{{entry}}}}}"
        );
        let list = format!("{{\"kind\"\n: \"List\", \"items\": [{pod}]}}");
        for input in [format!("\t{pod}\t\n\t"), format!("[{pod}]"), list] {
            let output = run_unlist(&["--format", "yaml"], &input).assert_success();
            assert_eq!(output.parse_documents(), parse_json(&pod), "{input}");
            assert_eq!(run_unlist(&[], &output.stdout).assert_success().stdout, output.stdout);
        }
    }
}

#[test]
fn unpaired_surrogate_becomes_replacement_character_as_in_go() {
    let output =
        run_unlist(&["--format", "yaml"], r#"{"a": "\ud800 \udc00\ud800\u0041"}"#).assert_success();
    assert_eq!(output.parse_documents()[0]["a"], "\u{fffd} \u{fffd}\u{fffd}A");
}
