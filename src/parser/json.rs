//! Builds the index of JSON text in one pass of `serde_json`.
//!
//! serde reports no offsets. However, a `RawValue` borrows from the input, and only punctuation and
//! whitespace separate two raw values, so the offset of every bracket can be computed.

use std::fmt;
use std::ops::Range;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::builder::TreeBuilder;
use super::error::{ErrorCause, OffsetError};
use super::tree::{NodeFlags, Tree};
use super::{Format, IndexMode, NodeType};
use crate::limits;

/// Builds the index of `content`, which is a stream of JSON objects or arrays.
pub(super) fn parse(content: &str, index_mode: IndexMode) -> Result<Tree, OffsetError> {
    let builder = TreeBuilder::new(content, index_mode);
    let mut reader = JsonReader { content, builder, last_end: 0, abort_error: None };
    loop {
        let rest = content[reader.last_end..].trim_ascii_start();
        let start = content.len() - rest.len();
        if rest.is_empty() {
            return Ok(reader.builder.tree);
        }
        if !rest.starts_with(['{', '[']) {
            return Err(ErrorCause::Syntax(Format::Json, "expected an object or an array".into())
                .with_offset(start));
        }
        reader.builder.start_document(start, None);
        let mut parser = serde_json::Deserializer::from_str(rest);
        parser.disable_recursion_limit();
        if let Err(error) = (&mut reader).deserialize(&mut parser) {
            return Err(reader.abort_error.unwrap_or_else(|| convert_error(&error, rest, start)));
        }
    }
}

/// Converts the line and column of `error` to an offset. `document` is the text that `serde_json`
/// parsed, and `start` is the offset of `document` in the source.
fn convert_error(error: &serde_json::Error, document: &str, start: usize) -> OffsetError {
    let message = error.to_string();
    let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
    if error.is_eof() {
        let problem = format!("{problem}; the input may be truncated");
        return ErrorCause::Syntax(Format::Json, problem).with_offset(start + document.len());
    }
    let preceding_lines = document.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset =
        start + preceding_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    ErrorCause::Syntax(Format::Json, problem.into()).with_offset(offset)
}

#[derive(Debug)]
struct JsonReader<'t> {
    content: &'t str,
    builder: TreeBuilder<'t>,
    /// The end offset of the last token.
    last_end: usize,
    /// The error that aborted deserialization, stored here because serde errors hold only text.
    abort_error: Option<OffsetError>,
}

impl JsonReader<'_> {
    /// Returns the offset of the next value, key or closing bracket.
    fn find_next_token(&self) -> usize {
        let rest = self.content.as_bytes()[self.last_end..].iter();
        self.last_end
            + rest.take_while(|byte| byte.is_ascii_whitespace() || b",:".contains(byte)).count()
    }

    /// Stores `error` in `abort_error`, and returns a placeholder error that stops serde.
    fn abort_parse<E: de::Error>(&mut self, error: OffsetError) -> E {
        self.abort_error = Some(error);
        E::custom("aborted")
    }

    fn open_collection<E: de::Error>(
        &mut self,
        node_type: NodeType,
        start: usize,
    ) -> Result<(), E> {
        self.last_end = start + 1;
        let result = self.builder.open_collection(node_type, start..start + 1, NodeFlags::empty());
        result.map_err(|error| self.abort_parse(error))
    }

    fn close_collection(&mut self, end: usize) {
        self.last_end = end;
        self.builder.close_collection(end);
    }

    /// Indexes `raw_text`, which is a scalar or an entire collection whose children no rule reads.
    fn handle_raw_value<E: de::Error>(&mut self, raw_text: &str) -> Result<(), E> {
        let span: Range<usize> =
            self.content.substr_range(raw_text).expect("a raw value borrows from the input").into();
        if let Some(node_type) = detect_collection_type(raw_text) {
            if let Some(offset) =
                find_depth_overflow(raw_text, limits::MAX_DEPTH - self.builder.depth())
            {
                return Err(self.abort_parse(ErrorCause::TooDeep.with_offset(span.start + offset)));
            }
            self.open_collection(node_type, span.start)?;
            self.close_collection(span.end);
        } else {
            self.handle_scalar(raw_text, span);
        }
        Ok(())
    }

    fn handle_scalar(&mut self, raw_text: &str, span: Range<usize>) {
        let node_type = if raw_text.starts_with('"') { NodeType::Quoted } else { NodeType::Plain };
        let is_escaped = raw_text.as_bytes().contains(&b'\\');
        let decoded = if is_escaped { serde_json::from_str::<String>(raw_text).ok() } else { None };
        self.last_end = span.end;
        self.builder.add_scalar(node_type, span, NodeFlags::empty(), decoded.as_deref());
    }
}

/// Returns the type of the collection that `text` starts with, or `None` if there is no bracket.
fn detect_collection_type(text: &str) -> Option<NodeType> {
    match text.as_bytes().first() {
        Some(b'{') => Some(NodeType::FlowMapping),
        Some(b'[') => Some(NodeType::FlowSequence),
        _ => None,
    }
}

/// Returns the offset of the first bracket in the valid `json` that exceeds `max_depth`, if any.
/// `serde_json` applies no depth limit to a raw value.
fn find_depth_overflow(json: &str, max_depth: usize) -> Option<usize> {
    let bytes = json.as_bytes();
    if bytes.len() <= 2 * max_depth
        || memchr::memchr2_iter(b'{', b'[', bytes).nth(max_depth).is_none()
    {
        return None;
    }
    let (mut depth, mut is_in_string, mut is_escaped) = (0, false, false);
    bytes.iter().position(|byte| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'{' | b'[' if !is_in_string => depth += 1,
            b'}' | b']' if !is_in_string => depth -= 1,
            _ => {}
        }
        depth > max_depth
    })
}

impl<'t> DeserializeSeed<'t> for &mut JsonReader<'t> {
    type Value = ();

    fn deserialize<D: Deserializer<'t>>(self, parser: D) -> Result<(), D::Error> {
        let start = self.find_next_token();
        match detect_collection_type(&self.content[start..]) {
            Some(node_type) if self.builder.may_read_next_node() => {
                self.open_collection(node_type, start)?;
                parser.deserialize_any(&mut *self)?;
                self.close_collection(self.find_next_token() + 1);
                Ok(())
            }
            _ => self.handle_raw_value(<&RawValue>::deserialize(parser)?.get()),
        }
    }
}

impl<'t> Visitor<'t> for &mut JsonReader<'t> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut elements: A) -> Result<(), A::Error> {
        while elements.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<&RawValue>()? {
            self.handle_raw_value(key.get())?;
            entries.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}
