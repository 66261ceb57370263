//! Property tests on generated input. A parser independent of the splicing code reads the output.
//! Set `UNLIST_SEEDS` to run more than the default number of seeds.

use std::process::Command;

use serde_json::{Value, json};
use unlist::{Config, StreamFormat};

use crate::support::generate::{self, Content, Envelope, LineBreaks};
use crate::support::model::{parse_json, parse_yaml, split_lists};
use crate::support::{TestDirectory, UNLIST, create_config_with_report, run_command};

const ENVELOPES: [Envelope; 2] = [Envelope::Stream, Envelope::ResourceList];

fn get_seed_count() -> u64 {
    std::env::var("UNLIST_SEEDS").map_or(600, |count| count.parse().unwrap())
}

fn iter_cases() -> impl Iterator<Item = (u64, Envelope)> {
    (0..get_seed_count()).flat_map(|seed| ENVELOPES.map(|envelope| (seed, envelope)))
}

/// Chunk sizes in bytes, small enough that chunk boundaries fall inside quoted scalars, flow
/// collections and block scalars.
const SMALL_CHUNK_SIZES: [usize; 3] = [1, 9, 60];

/// Asserts that splitting `input` produces the same output, findings and error with each of
/// `SMALL_CHUNK_SIZES` as with the default chunk size. Returns that result.
fn assert_same_split_for_all_chunk_sizes(
    input: &str,
    config: &Config,
) -> Result<unlist::Split, unlist::Error> {
    let expected = unlist::split(input.as_bytes(), config);
    for chunk_size in SMALL_CHUNK_SIZES {
        let actual = unlist::split_in_chunks(input.as_bytes(), config, chunk_size);
        assert_eq!(
            format!("{actual:?}"),
            format!("{expected:?}"),
            "chunk size {chunk_size}:\n{input}"
        );
    }
    expected
}

/// Returns the output of splitting `input`, and panics on an error. If `input` is a ResourceList
/// with an existing result, enables all findings so that new results are appended.
fn split_to_string(input: &str) -> String {
    let report = input.contains("earlier").then_some(unlist::Report::All);
    let split = assert_same_split_for_all_chunk_sizes(input, &create_config_with_report(report));
    split.unwrap_or_else(|error| panic!("{error}\n{input}")).output
}

/// Returns the top-level resources and lists in `documents`, according to `envelope`.
fn get_items(documents: Vec<Value>, envelope: Envelope) -> Vec<Value> {
    match envelope {
        Envelope::Stream | Envelope::Sequence => documents,
        Envelope::ResourceList => documents[0]["items"].as_array().unwrap().clone(),
    }
}

/// Asserts that `property` returns `Ok` for every generated sample. `property` receives the
/// sample, the output of splitting the sample, and the envelope.
fn assert_property_holds(
    property: impl Fn(&generate::Sample, &str, Envelope) -> Result<(), String>,
) {
    for (seed, envelope) in iter_cases() {
        let sample = generate::generate_yaml(seed, envelope, Content::WithLists, LineBreaks::Any);
        let output = split_to_string(&sample.text);
        if let Err(message) = property(&sample, &output, envelope) {
            panic!(
                "seed {seed}, {envelope:?}: {message}\n=== input\n{}\n=== output\n{output}",
                sample.text
            );
        }
    }
}

/// Returns an error message with both values if `actual` differs from `expected`.
fn check_equal<T: PartialEq + serde::Serialize>(actual: T, expected: T) -> Result<(), String> {
    if actual == expected {
        Ok(())
    } else {
        Err(format!("\nactual: {}\nexpected: {}", json!(actual), json!(expected)))
    }
}

#[test]
fn output_contains_list_members_in_order() {
    assert_property_holds(|sample, output, envelope| {
        let (input_documents, output_documents) = (parse_yaml(&sample.text)?, parse_yaml(output)?);
        if envelope == Envelope::ResourceList {
            check_equal(&output_documents[0]["x-other"], &input_documents[0]["x-other"])?;
            check_equal(output.contains("earlier"), sample.text.contains("earlier"))?;
        }
        check_equal(
            get_items(output_documents, envelope),
            split_lists(&get_items(input_documents, envelope)),
        )
    });
}

/// Whether any of `elements` has `metadata`, `spec`, `data` or `items`. A sequence without such an
/// element is treated as data and copied unchanged.
fn has_content(elements: &[Value]) -> bool {
    let keys = ["metadata", "spec", "data", "items"];
    elements.iter().any(|element| keys.iter().any(|key| element.get(key).is_some()))
}

#[test]
fn top_level_sequence_is_split_with_comments_preserved() {
    for seed in 0..get_seed_count() {
        let sample =
            generate::generate_yaml(seed, Envelope::Sequence, Content::WithLists, LineBreaks::Any);
        let output = split_to_string(&sample.text);
        let context = format!("seed {seed}\n=== input\n{}\n=== output\n{output}", sample.text);
        let sequence = parse_yaml(&sample.text).unwrap().remove(0);
        let elements = sequence.as_array().unwrap();
        if !has_content(elements) {
            // An empty JSON array represents zero resources, so the output is empty.
            let is_empty_json = serde_json::from_str::<[Value; 0]>(&sample.text).is_ok();
            assert_eq!(output, if is_empty_json { "" } else { &sample.text }, "{context}");
            continue;
        }
        assert_eq!(parse_yaml(&output), Ok(split_lists(elements)), "{context}");
        assert!(sample.comments.iter().all(|comment| output.contains(comment)), "{context}");
        assert_eq!(split_to_string(&output), output, "{context}");
    }
}

#[test]
fn split_preserves_all_comments() {
    assert_property_holds(|sample, output, _| {
        check_equal(sample.comments.iter().find(|comment| !output.contains(*comment)), None)
    });
}

#[test]
fn split_is_idempotent() {
    assert_property_holds(|_, output, envelope| {
        let second_output = split_to_string(output);
        match envelope {
            Envelope::Stream | Envelope::Sequence => check_equal(&*second_output, output),
            // The second invocation may append results, so compare only `items`.
            Envelope::ResourceList => check_equal(
                get_items(parse_yaml(&second_output)?, envelope),
                get_items(parse_yaml(output)?, envelope),
            ),
        }
    });
}

#[test]
fn input_without_list_is_copied_byte_for_byte() {
    let config = create_config_with_report(Some(unlist::Report::Problems));
    for (seed, envelope) in iter_cases() {
        let input =
            generate::generate_yaml(seed, envelope, Content::WithoutLists, LineBreaks::Any).text;
        assert_eq!(
            assert_same_split_for_all_chunk_sizes(&input, &config).unwrap().output,
            input,
            "seed {seed}, {envelope:?}"
        );
    }
}

#[test]
fn json_input_yields_members_in_order_in_both_output_formats() {
    for (seed, envelope) in iter_cases() {
        let documents = parse_yaml(
            &generate::generate_yaml(seed, envelope, Content::WithLists, LineBreaks::Any).text,
        )
        .unwrap();
        let format_json = |document: &Value| match seed % 3 {
            0 => document.to_string(),
            1 => format!("{document:#}\n"),
            _ => format!("{document:#}").replace("\n", "\r\n\t"),
        };
        let is_array = envelope == Envelope::Stream && seed % 2 == 0 && has_content(&documents);
        let input = if is_array {
            format_json(&json!(documents))
        } else {
            documents.iter().map(format_json).collect()
        };
        let split_to_json = |input: &str| {
            let split =
                unlist::split_with_format(input.as_bytes(), &Config::default(), StreamFormat::Json);
            split.unwrap_or_else(|error| panic!("{error}\n{input}")).output
        };
        let output = split_to_json(&input);
        let expected = split_lists(&get_items(documents, envelope));
        assert_eq!(
            get_items(parse_json(&output), envelope),
            expected,
            "seed {seed}:\n{input}\n{output}"
        );
        assert_eq!(
            get_items(parse_json(&split_to_json(&output)), envelope),
            expected,
            "seed {seed}"
        );

        let default_output = split_to_string(&input);
        let is_json = envelope == Envelope::ResourceList || default_output == input;
        let documents = if is_json {
            parse_json(&default_output)
        } else {
            parse_yaml(&default_output).unwrap()
        };
        assert_eq!(get_items(documents, envelope), expected, "seed {seed}:\n{default_output}");
    }
}

#[test]
fn corrupted_input_produces_same_error_for_all_chunk_sizes() {
    const CORRUPTING_FRAGMENTS: [&str; 16] = [
        "\n- ",
        "\n  - a\n",
        "\n---\n",
        "\"",
        "'",
        "[",
        "{",
        ": ",
        "\\'",
        "{a:,b:}",
        "\n\t# c\n",
        "*lost ",
        "|\n",
        "? ",
        "\u{1}",
        "\n...\n%TAG !e! e\n---\n",
    ];
    let mut error_count = 0;
    for (seed, envelope) in iter_cases() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut input =
            generate::generate_yaml(seed, envelope, Content::WithLists, LineBreaks::Any).text;
        for _ in 0..rng.usize(1..3) {
            let offsets: Vec<_> = input.char_indices().map(|(offset, _)| offset).collect();
            input.insert_str(
                rng.choice(offsets).unwrap_or(0),
                rng.choice(CORRUPTING_FRAGMENTS).unwrap(),
            );
        }
        error_count +=
            usize::from(assert_same_split_for_all_chunk_sizes(&input, &Config::default()).is_err());
    }
    assert!((1..iter_cases().count()).contains(&error_count));
}

#[test]
fn files_setting_preserves_values_in_all_style_combinations() {
    let config = "{apiVersion: v1, kind: ConfigMap, data: {files: added, report: problems}}";
    let existing_item = r#"{"kind": "Pod", "metadata": {"name": "own"}}"#;
    let yaml_resource_lists = [
        format!("kind: ResourceList\nitems:\n- {existing_item}\nfunctionConfig: {config}\n"),
        format!("kind: ResourceList\nitems: [{existing_item}]\nfunctionConfig: {config}\n"),
        format!("kind: ResourceList\nitems: [\n  {existing_item},\n]\nfunctionConfig: {config}\n"),
        format!("kind: ResourceList\nitems: []\nfunctionConfig: {config}\n"),
        format!("{{kind: ResourceList, items: [], functionConfig: {config}}}"),
        format!("{{kind: ResourceList, functionConfig: {config}}}"),
    ];
    let json_resource_list = parse_yaml(&yaml_resource_lists[1]).unwrap()[0].to_string();
    let directory = TestDirectory::from_files(&[]);
    let assert_items_added = |resource_list: &str, file_content: &str, expected: &[Value]| {
        directory.write_file("added", file_content);
        let output = run_command(
            Command::new(UNLIST).current_dir(directory.resolve_path("")),
            resource_list,
        )
        .assert_success();
        let documents = if resource_list == json_resource_list {
            parse_json(&output.stdout)
        } else {
            output.parse_documents()
        };
        let mut added_items = get_items(documents, Envelope::ResourceList);
        added_items.retain(|item| item["metadata"]["name"] != "own");
        assert_eq!(added_items, expected, "{resource_list}\n{file_content}\n{}", output.stdout);
    };
    let mut tested_count = 0;
    // Use every fourth case, because each assertion spawns a process.
    for (seed, _) in iter_cases().step_by(4) {
        let yaml =
            generate::generate_yaml(seed, Envelope::Stream, Content::WithLists, LineBreaks::Any)
                .text;
        let documents = parse_yaml(&yaml).unwrap();
        let (json, expected) = (format!("{:#}", json!(documents)), split_lists(&documents));
        // The `files` setting accepts only resources that have a name.
        if !expected.iter().all(|resource| resource["metadata"]["name"].is_string()) {
            continue;
        }
        tested_count += 1;
        for resource_list in &yaml_resource_lists {
            assert_items_added(resource_list, &yaml, &expected);
            assert_items_added(resource_list, &json, &expected);
        }
        assert_items_added(&json_resource_list, &json, &expected);
    }
    assert!(tested_count > 50, "only {tested_count} samples were tested");
}
