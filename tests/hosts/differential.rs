//! Checks the output of `unlist` with independent YAML parsers, and its memory use with valgrind.

use std::process::Command;

use serde_json::Value;

use crate::support::generate::{self, Content, Envelope, LineBreaks};
use crate::support::golden::Case;
use crate::support::model::{parse_json, split_lists};
use crate::support::{UNLIST, run_command, run_unlist};
use crate::tools::{locate_kubectl, locate_yq};

fn read_with_yq(text: &str) -> Vec<Value> {
    let arguments = [
        "--yaml-fix-merge-anchor-to-spec",
        "--header-preprocess=false",
        "--output-format=json",
        "--indent=0",
        "explode(.)",
    ];
    let mut documents = parse_json(
        &run_command(Command::new(locate_yq().join("yq")).args(arguments), text)
            .assert_success()
            .stdout,
    );
    documents.retain(|document| !document.is_null());
    documents
}

#[test]
fn yq_reads_the_same_values_from_generated_lists_and_from_their_members() {
    for seed in 0..150 {
        for envelope in [Envelope::Stream, Envelope::ResourceList] {
            let input =
                generate::generate_yaml(seed, envelope, Content::WithLists, LineBreaks::Common)
                    .text;
            let output = run_unlist(&[], &input).assert_success().stdout;
            let read_items = |text| match envelope {
                Envelope::Stream | Envelope::Sequence => read_with_yq(text),
                Envelope::ResourceList => {
                    read_with_yq(text)[0]["items"].as_array().unwrap().clone()
                }
            };
            assert_eq!(
                read_items(&output),
                split_lists(&read_items(&input)),
                "seed {seed}:\n{input}\n=== output\n{output}"
            );
        }
    }
}

/// kubectl splits lists itself, and parses YAML 1.1, in which more plain scalars (`yes`, `on`) are
/// not strings.
#[test]
fn kubectl_reads_the_same_values_from_a_list_and_from_its_members() {
    let list = r#"
apiVersion: v1
kind: List
items:
    - &first
      apiVersion: e.io/v1
      kind: Thing
      metadata: {name: a}
      spec: &spec
          spelling: [yes, "yes", 'n', on, 0755, "0755", 1_000, "1_000", 1.10, 1e3, 12:30:45, 2001-02-03, ~]
          text: &text >+
              folded
                indented

          plain: a, b
            and c
    - <<: *first
      metadata: {name: b}
    - {apiVersion: e.io/v1, kind: Thing, metadata: {name: c}, spec: *spec, text: *text}
    - apiVersion: e.io/v1
      kind: Thing
      metadata: {name: d}
      spec:
        plain: kubectl lets the merge win
        <<: *spec
"#;
    let read_with_kubectl = |text: &str| {
        let arguments = ["label", "--local", "--filename=-", "--output=json", "seen=yes"];
        parse_json(
            &run_command(
                Command::new(locate_kubectl("1.34").join("kubectl")).args(arguments),
                text,
            )
            .assert_success()
            .stdout,
        )
    };
    let members = read_with_kubectl(&run_unlist(&[], list).assert_success().stdout);
    assert_eq!(members.len(), 4);
    assert_eq!(members, read_with_kubectl(list));
}

#[test]
fn golden_cases_have_no_valgrind_errors() {
    for case in Case::load_all() {
        let options = [
            "--quiet",
            "--error-exitcode=99",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite",
            UNLIST,
        ];
        let output =
            run_command(Command::new("valgrind").args(options).args(&case.arguments), &case.input);
        assert!(
            matches!(output.code, Some(0 | 1)),
            "{}:\n{}",
            case.directory.display(),
            output.stderr
        );
    }
}
