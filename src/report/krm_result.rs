//! Serializes a finding as a result of the KRM Functions Specification.

use serde::{Serialize, Serializer};

use super::Finding;
use crate::output::{IndentWriter, write_quoted, write_string};

#[derive(Debug)]
enum ResultValue<'f> {
    /// A missing value, whose key is omitted.
    Absent,
    /// A string that is always quoted.
    QuotedString(&'f str),
    /// A string that is quoted in block YAML only if necessary.
    Text(&'f str),
    Number(u32),
    Mapping(&'f [(&'static str, ResultValue<'f>)]),
}

/// Selects the source of a result's location.
#[derive(Clone, Copy, Debug)]
pub enum LocationMode {
    /// Uses only the file from the host's annotations, because a position in the ResourceList is
    /// meaningless to the host.
    ForHost,
    /// Uses the file from the host's annotations if there is one, and otherwise sets `file.path`
    /// and `tags.line` from the position in the input.
    ForUser,
}

/// Calls `visit` with the entries of the KRM result for `finding`. The entries borrow local
/// variables, so they cannot be returned.
fn visit_result_entries<R>(
    finding: &Finding,
    location_mode: LocationMode,
    visit: impl FnOnce(&[(&'static str, ResultValue)]) -> R,
) -> R {
    use ResultValue::{Absent, Mapping, Number, QuotedString, Text};
    let resource = finding.resource.as_ref().map(|resource| {
        [
            ("apiVersion", Text(&resource.api_version)),
            ("kind", Text(&resource.kind)),
            ("name", Text(&resource.name)),
            ("namespace", resource.namespace.as_deref().map_or(Absent, Text)),
        ]
    });
    // kpt rejects a result that has `field` without `resourceRef`.
    let field = resource.as_ref().and(finding.field.as_deref()).map(|path| [("path", Text(path))]);
    let (file, line) = match (&finding.file, &finding.position, location_mode) {
        (Some(file), ..) => (Some((&file.path, file.index)), None),
        (None, Some(position), LocationMode::ForUser) => {
            (Some((&position.source, None)), Some(position.line.to_string()))
        }
        _ => (None, None),
    };
    let file =
        file.map(|(path, index)| [("path", Text(path)), ("index", index.map_or(Absent, Number))]);
    let tags =
        [("reason", Text(finding.reason.code())), ("line", line.as_deref().map_or(Absent, Text))];
    visit(&[
        ("message", QuotedString(&finding.message)),
        ("severity", Text(finding.severity.name())),
        ("resourceRef", resource.as_ref().map_or(Absent, |entries| Mapping(entries))),
        ("field", field.as_ref().map_or(Absent, |entries| Mapping(entries))),
        ("file", file.as_ref().map_or(Absent, |entries| Mapping(entries))),
        ("tags", Mapping(&tags)),
    ])
}

/// Serializes the finding as a result of the KRM Functions Specification, in the form that
/// `--check --format json` prints.
impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        visit_result_entries(self, LocationMode::ForUser, |entries| {
            ResultValue::Mapping(entries).serialize(serializer)
        })
    }
}

impl Serialize for ResultValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent => serializer.serialize_none(),
            Self::QuotedString(text) | Self::Text(text) => serializer.serialize_str(text),
            Self::Number(number) => serializer.serialize_u32(*number),
            Self::Mapping(entries) => serializer.collect_map(
                enumerate_present_entries(entries).map(|(_, (key, value))| (key, value)),
            ),
        }
    }
}

/// Writes `finding` as a block mapping. The first key is written at the current position, and later
/// keys at `column`.
pub fn write_block_result(writer: &mut IndentWriter, finding: &Finding, column: usize) {
    visit_result_entries(finding, LocationMode::ForHost, |entries| {
        write_block_mapping(writer, entries, column)
    });
}

/// Writes `finding` as one line that is valid as both JSON and flow YAML.
pub fn write_json_result(
    writer: &mut IndentWriter,
    finding: &Finding,
    location_mode: LocationMode,
) {
    visit_result_entries(finding, location_mode, |entries| write_json_object(writer, entries));
}

fn enumerate_present_entries<'e, 'f>(
    entries: &'e [(&'static str, ResultValue<'f>)],
) -> impl Iterator<Item = (usize, &'e (&'static str, ResultValue<'f>))> {
    entries.iter().filter(|(_, value)| !matches!(value, ResultValue::Absent)).enumerate()
}

fn write_block_mapping(
    writer: &mut IndentWriter,
    entries: &[(&'static str, ResultValue)],
    column: usize,
) {
    for (index, (key, value)) in enumerate_present_entries(entries) {
        if index > 0 {
            writer.start_line(column);
        }
        writer.push_str(key);
        writer.push_str(if matches!(value, ResultValue::Mapping(_)) { ":" } else { ": " });
        match value {
            ResultValue::Absent => {}
            ResultValue::QuotedString(text) => write_quoted(writer, text),
            ResultValue::Text(text) => write_string(writer, text),
            ResultValue::Number(number) => write!(writer, "{number}"),
            ResultValue::Mapping(nested_entries) => {
                writer.start_line(column + 2);
                write_block_mapping(writer, nested_entries, column + 2);
            }
        }
    }
}

fn write_json_object(writer: &mut IndentWriter, entries: &[(&'static str, ResultValue)]) {
    for (index, (key, value)) in enumerate_present_entries(entries) {
        writer.push_str(if index == 0 { "{\"" } else { ",\"" });
        writer.push_str(key);
        writer.push_str("\":");
        match value {
            ResultValue::Absent => {}
            ResultValue::QuotedString(text) | ResultValue::Text(text) => write_quoted(writer, text),
            ResultValue::Number(number) => write!(writer, "{number}"),
            ResultValue::Mapping(nested_entries) => write_json_object(writer, nested_entries),
        }
    }
    writer.push_str("}");
}
