//! Fuzzes `unlist::split`, and asserts these properties in addition to the absence of panics:
//!
//! - The result is independent of the chunk size.
//! - The output contains every resource of the input, with the same values.
//! - Splitting is idempotent.

#![no_main]

#[path = "../../tests/support/model.rs"]
#[allow(dead_code, reason = "only the reference parser is used")]
mod model;

use serde_json::Value;
use unlist::{Config, Report};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut config = Config::default();
    config.report = Some(Report::All);
    let sequential_result = unlist::split(input, &config);
    let chunked_result = unlist::split_in_chunks(input, &config, 1 + input.len() % 24);
    assert_eq!(
        format!("{chunked_result:?}"),
        format!("{sequential_result:?}"),
        "the chunk size changes the result"
    );
    let (Ok(split), Ok(input)) = (sequential_result, str::from_utf8(input)) else { return };
    let output = split.output;

    // If a ResourceList becomes the only document of the output, a second invocation treats that
    // document as function input, so the properties below do not apply.
    let is_resource_list = matches!(parse_documents(input).as_deref(), Ok([document]) if document["kind"] == "ResourceList");
    if output.contains("ResourceList") && !is_resource_list {
        return;
    }
    let second_result = unlist::split(output.as_bytes(), &Config::default());
    let second_output = second_result
        .unwrap_or_else(|error| panic!("the output is rejected as input: {error}\n{output}"))
        .output;
    // A second invocation adds results to a ResourceList, and may parse an extracted member as a
    // JSON array, so idempotence is not asserted in those cases.
    if !is_resource_list && !output.trim_start().starts_with(['{', '[', '\u{feff}']) {
        assert_eq!(second_output, output, "a second invocation changes the output");
    }

    // The reference parser resolves duplicate anchor names incorrectly, and does not distinguish
    // `"<<"` from `<<`.
    let is_unsupported = has_duplicate_anchor(input)
        || input.contains("<<\"")
        || input.contains("<<'")
        || input.contains('\u{feff}');
    let (Ok(input_documents), false) = (parse_documents(input), is_unsupported) else { return };
    let output_documents =
        parse_documents(&output).unwrap_or_else(|error| panic!("{error}:\n{output}"));
    if input.contains("listKind") {
        return;
    }
    assert_eq!(
        collect_resources(&output_documents, ""),
        collect_resources(&input_documents, ""),
        "a resource is lost, added or changed:\n{output}"
    );
});

/// Parses `text` as JSON if possible, and otherwise as YAML. JSON takes precedence because some
/// characters that are valid in JSON strings are line breaks in YAML.
fn parse_documents(text: &str) -> Result<Vec<Value>, String> {
    let json_result: Result<Vec<Value>, _> =
        serde_json::Deserializer::from_str(text).into_iter().collect();
    match json_result {
        Ok(values) if values.iter().all(|value| value.is_object() || value.is_array()) => {
            Ok(values)
        }
        _ => model::parse_yaml(text),
    }
}

/// Returns the resources in `values` in order, flattening every value that may be a list and
/// omitting the keys that splitting may set. `implied_kind` applies to a value without a `kind`.
fn collect_resources(values: &[Value], implied_kind: &str) -> Vec<Value> {
    let mut resources = Vec::new();
    for value in values.iter().map(strip_tag).filter(|value| !value.is_null()) {
        let get_text = |value: &Value| {
            strip_tag(value).as_str().filter(|string| !string.is_empty()).map(str::to_owned)
        };
        let kind = get_text(&value["kind"]).unwrap_or(implied_kind.into());
        let name = strip_tag(&value["metadata"]).get("name").cloned().unwrap_or_default();
        let members = strip_tag(value.get("items").unwrap_or(value))
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let has_body = ["spec", "status", "data"].iter().any(|key| value.get(key).is_some());
        let is_named_and_empty = get_text(&name).is_some() && members.is_empty();
        let may_be_list = kind == "List"
            || kind == "ResourceList"
            || (kind.ends_with("List") && !has_body && !is_named_and_empty);
        if value.is_array() || may_be_list {
            resources
                .extend(collect_resources(members, kind.strip_suffix("List").unwrap_or_default()));
            continue;
        }
        let mut body = value.clone();
        if let Some(entries) = body.as_object_mut() {
            entries.retain(|key, _| !["apiVersion", "kind"].contains(&&**key));
            entries.insert("metadata".into(), name);
        }
        resources.push(body);
    }
    resources
}

/// Returns `value` without its local tag. The reference parser represents `!tag x` as the mapping
/// `{"!tag": x}`.
fn strip_tag(value: &Value) -> &Value {
    let only_entry = value
        .as_object()
        .filter(|entries| entries.len() == 1)
        .and_then(|entries| entries.iter().next());
    only_entry.filter(|(key, _)| key.starts_with('!')).map_or(value, |(_, inner)| inner)
}

fn has_duplicate_anchor(text: &str) -> bool {
    let is_name_character =
        |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let mut seen_names = std::collections::HashSet::new();
    text.split('&').skip(1).any(|rest| {
        !seen_names.insert(rest.split(|character| !is_name_character(character)).next())
    })
}
