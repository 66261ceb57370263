//! Writes a node on one line in flow style, for contexts in which its source text is not valid.
//!
//! ```yaml
//! labels: &labels
//!   app: "on"
//! selector: {matchLabels: *labels}   # becomes {matchLabels: {app: "on"}}
//! ```

use super::mapping_edit::{ElementEdit, MappingPart};
use super::{MappingEdit, ValueEdit};
use crate::limits;
use crate::output::{IndentWriter, write_quoted, write_string};
use crate::parser::{Entry, Format, Node, NodeType};

/// Strings that are not content at column 0: the document markers and the byte-order mark.
pub(super) const COLUMN_ZERO_MARKERS: [&str; 3] = ["---", "...", "\u{feff}"];

/// The syntax of the strings that an edit inserts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StringSyntax {
    Yaml,
    Json,
}

impl StringSyntax {
    /// Returns the syntax for strings inserted into `mapping`. A mapping in JSON syntax must remain
    /// valid JSON, even in a YAML stream.
    pub fn from_mapping(mapping: Node) -> Self {
        let text = mapping.source.text();
        let is_json_syntax = mapping.node_type() == NodeType::FlowMapping
            && match text.get_byte(mapping.find_first_token_offset()) {
                Some(b'}') => text.as_str()[..mapping.start()].trim_end().ends_with("\":"),
                first_byte => first_byte == Some(b'"'),
            };
        if is_json_syntax || mapping.source.format == Format::Json {
            Self::Json
        } else {
            Self::Yaml
        }
    }

    pub fn write_string(self, out: &mut IndentWriter, text: &str) {
        match self {
            Self::Yaml => write_string(out, text),
            Self::Json => write_quoted(out, text),
        }
    }
}

/// The context of a single-line value. Block context allows more characters in a plain scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScalarContext {
    Block,
    Flow,
}

/// Writes `node` with `edit` applied, aliases expanded and anchors removed.
pub(super) fn write_node(
    out: &mut IndentWriter,
    node: Node,
    context: ScalarContext,
    edit: &MappingEdit,
) {
    let node = node.resolve_alias();
    // A pruned node would be written without its content, so release builds also assert this.
    assert!(!node.is_pruned(), "a source that is written in flow style must be read whole");
    if let Some(tag) = node.tag() {
        write!(out, "{tag} ");
    }
    if node.is_mapping() {
        write_mapping(out, Some(node), edit, StringSyntax::Yaml);
    } else if node.is_sequence() {
        out.push_str("[");
        for (index, element) in node.elements().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            write_node(out, element, ScalarContext::Flow, MappingEdit::NONE);
        }
        out.push_str("]");
    } else {
        write_scalar(out, node, context);
    }
}

/// Writes the result of applying `value_edit` to `old_value`, which is `None` for a missing key.
pub(super) fn write_edited_value(
    out: &mut IndentWriter,
    old_value: Option<Node>,
    value_edit: &ValueEdit,
    syntax: StringSyntax,
) {
    match (value_edit, value_edit.find_base_mapping(old_value)) {
        (ValueEdit::Text(text), _) => syntax.write_string(out, text),
        (ValueEdit::QuotedNumber(number), _) => {
            // Preserve the existing quote style, so that only the number changes.
            let was_double_quoted =
                old_value.is_some_and(|old_value| old_value.raw_text().starts_with('"'));
            let quote = if was_double_quoted || syntax == StringSyntax::Json { '"' } else { '\'' };
            write!(out, "{quote}{number}{quote}");
        }
        (ValueEdit::Copy(node), _) => {
            write_node(out, *node, ScalarContext::Flow, MappingEdit::NONE)
        }
        (ValueEdit::Mapping(edit), Some(old_value)) => {
            write_node(out, old_value, ScalarContext::Flow, edit)
        }
        (ValueEdit::Mapping(edit), None) => write_mapping(out, None, edit, syntax),
        (ValueEdit::Sequence(elements), _) => write_sequence(out, elements),
    }
}

fn write_sequence(out: &mut IndentWriter, elements: &[ElementEdit]) {
    out.push_str("[");
    for (index, element) in elements.iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        match element {
            ElementEdit::Kept(node, edit) => write_node(out, *node, ScalarContext::Flow, edit),
            ElementEdit::Text(text) => write_quoted(out, text),
        }
    }
    out.push_str("]");
}

fn write_mapping(
    out: &mut IndentWriter,
    mapping: Option<Node>,
    edit: &MappingEdit,
    syntax: StringSyntax,
) {
    out.push_str("{");
    for part in edit.iter_parts(mapping) {
        match part {
            MappingPart::Prepended(new_entries) | MappingPart::Appended(new_entries) => {
                for new_entry in new_entries {
                    write_separator(out);
                    syntax.write_string(out, new_entry.name);
                    out.push_str(": ");
                    write_edited_value(out, new_entry.merged_value, new_entry.value_edit, syntax);
                }
            }
            MappingPart::Existing(entry, value_edit) => {
                write_separator(out);
                write_entry(out, &entry, value_edit);
            }
            MappingPart::Merge(_, merge) => {
                for entry in &merge.entries {
                    write_separator(out);
                    write_entry(out, entry, None);
                }
                if !merge.conflicting_entries.is_empty() {
                    write_separator(out);
                    write_merge(out, &merge.conflicting_entries);
                }
            }
        }
    }
    out.push_str("}");
}

/// Writes a merge key whose value is an inline mapping of `entries`, and so needs no anchor.
pub(super) fn write_merge(out: &mut IndentWriter, entries: &[Entry]) {
    out.push_str("<<: {");
    for entry in entries {
        write_separator(out);
        write_entry(out, entry, None);
    }
    out.push_str("}");
}

/// Writes a comma unless the next entry is the first of its mapping. No value ends in `{`, so that
/// byte identifies the start of a mapping.
fn write_separator(out: &mut IndentWriter) {
    if out.last_byte() != Some(b'{') {
        out.push_str(", ");
    }
}

pub(super) fn write_entry(out: &mut IndentWriter, entry: &Entry, value_edit: Option<&ValueEdit>) {
    if !has_simple_key(entry) {
        out.push_str("? ");
    }
    write_key(out, entry);
    out.push_str(": ");
    match value_edit {
        Some(value_edit) => {
            write_edited_value(out, Some(entry.value), value_edit, StringSyntax::Yaml)
        }
        None => write_node(out, entry.value, ScalarContext::Flow, MappingEdit::NONE),
    }
}

/// Whether the key of `entry` can be written without `?`, even if every character needs an escape.
pub(super) fn has_simple_key(entry: &Entry) -> bool {
    entry.key.map(Node::resolve_alias).is_none_or(|key| {
        let max_escape_factor = if key.is_decoded() { 6 } else { 1 };
        key.node_type().is_scalar()
            && key.span().len() * max_escape_factor <= limits::MAX_SIMPLE_KEY_BYTES
    })
}

pub(super) fn write_key(out: &mut IndentWriter, entry: &Entry) {
    match entry.key {
        Some(key) => write_node(out, key, ScalarContext::Flow, MappingEdit::NONE),
        None if entry.value.source.format == Format::Json => write_quoted(out, entry.field.name()),
        None => out.push_str(entry.field.name()),
    }
}

fn write_scalar(out: &mut IndentWriter, node: Node, context: ScalarContext) {
    let raw_text = node.raw_text();
    let is_single_line = node
        .source
        .text()
        .find_line_break(node.parse_properties().content_start..node.end())
        .is_none();
    let value = node.text().unwrap_or(raw_text);
    match node.node_type() {
        NodeType::Plain if raw_text.is_empty() => {
            out.push_str(if node.tag().is_none() { "null" } else { "" })
        }
        NodeType::Plain if is_single_line && can_be_plain(raw_text, context) => {
            out.push_str(raw_text)
        }
        NodeType::Quoted if is_single_line || !node.is_decoded() => out.push_str(raw_text),
        // Every parser reads the remaining scalars as strings, so quoting preserves the value.
        NodeType::Plain
        | NodeType::Quoted
        | NodeType::BlockScalar
        | NodeType::Alias
        | NodeType::BlockMapping
        | NodeType::FlowMapping
        | NodeType::Pair
        | NodeType::BlockSequence
        | NodeType::FlowSequence => write_quoted(out, value),
    }
}

fn can_be_plain(text: &str, context: ScalarContext) -> bool {
    let has_flow_indicator =
        context == ScalarContext::Flow && text.contains([',', '[', ']', '{', '}', '?']);
    let starts_with_marker = COLUMN_ZERO_MARKERS.iter().any(|marker| text.starts_with(marker));
    !(has_flow_indicator
        || starts_with_marker
        || text == "-"
        || text.starts_with([':', '?'])
        || text.ends_with(':'))
}
