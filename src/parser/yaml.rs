//! Builds the index of YAML text, and formats YAML syntax errors.

use super::error::{ErrorCause, OffsetError};
use super::libyaml::ParseError;
use super::tree::Tree;
use super::yaml_reader::YamlReader;
use super::{Format, IndexMode, Text, chunks, events};

/// Builds the index of `content`. Parses chunks of at least `chunk_bytes` in parallel if possible,
/// and otherwise parses the entire text sequentially.
pub(super) fn parse(
    content: &str,
    index_mode: IndexMode,
    chunk_bytes: usize,
) -> Result<Tree, OffsetError> {
    let new_reader = || YamlReader::new(content, index_mode);
    let reader = match chunks::parse(content, chunk_bytes, new_reader) {
        Ok(reader) => reader,
        Err(_) => match events::parse(content, new_reader) {
            Ok((reader, None)) => reader,
            Ok((_, Some(error))) => return Err(error),
            Err(error) => return Err(convert_error(error, Text::from_yaml(content))),
        },
    };
    Ok(reader.into_tree())
}

/// Converts libyaml's `error` in `text` to a syntax error that includes its context and a hint.
fn convert_error(error: ParseError, text: Text) -> OffsetError {
    let mut problem = error.problem;
    if let Some((context, start)) = error.context {
        let line = text.iter_line_starts().take_while(|&offset| offset <= start).count();
        problem += &format!(" {context} that starts on line {line}");
    }
    problem += find_error_hint(text, error.offset);
    ErrorCause::Syntax(Format::Yaml, problem).with_offset(error.offset)
}

/// Returns a message suffix with the likely cause of the error at `offset`, for causes that
/// libyaml's message does not identify. Returns an empty string if no such cause applies.
fn find_error_hint(text: Text, offset: usize) -> &'static str {
    let preceding_text = text.as_str().get(..offset).unwrap_or_default();
    let mut last_lines = preceding_text.rsplit('\n').take(2);
    match text.get_byte(offset) {
        None => "; the input may be truncated",
        Some(0) => "; if the input is UTF-16 without a byte-order mark, save it as UTF-8",
        Some(b'\t') => "; indent YAML with spaces, not tabs",
        Some(b'`') => "; if this is a Markdown code fence, remove it",
        _ if preceding_text.trim_start().starts_with("//") => {
            "; // comments are not valid in YAML or JSON"
        }
        _ if last_lines.any(|line| line.contains('\u{a0}')) => {
            "; a no-break space (U+00A0) precedes this position, and YAML does not treat it as \
             whitespace; replace it with a space"
        }
        _ if preceding_text.contains("{{") || preceding_text.contains("{%") => {
            "; if the input is a template, render it first"
        }
        _ => "",
    }
}
