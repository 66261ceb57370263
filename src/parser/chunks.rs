//! Parses large YAML text in parallel chunks, and sends the events to one [`YamlReader`] in order.
//!
//! A chunk starts at a line that starts with `---` or `- `. Each boundary is speculative, and
//! libyaml validates it: a chunk is parsed through the `---` or dash of the next boundary, which
//! must produce an empty node. A boundary inside a scalar or a flow collection produces no empty
//! node, and the chunk is then merged with the next chunk.

use std::num::NonZeroU32;
use std::ops::{ControlFlow, Range};

use super::NodeType;
use super::builder::OpenBlock;
use super::chunk_boundaries::{ChunkBoundary, find_chunk_boundaries};
use super::events::{self, EventKind, EventSink};
use super::parallel::consume_in_order;
use super::yaml_reader::YamlReader;
use crate::limits;

/// The default minimum size of a chunk.
pub const CHUNK_BYTES: usize = 16 << 10;

/// Why the text must be parsed sequentially. If the text has an error, the sequential parse reports
/// that error with its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FallbackReason {
    /// The text is too short to split, or contains no boundary.
    SingleChunk,
    /// A boundary is inside a mapping key, which a [`ChunkPrefix`] cannot represent.
    BoundaryInsideKey,
    /// A chunk fails to parse, even when extended to the end of the text.
    InvalidChunk,
    /// The [`YamlReader`] rejected an event, such as an unknown alias.
    RejectedEvent,
}

/// Why one attempt to parse a chunk failed.
#[derive(Clone, Copy, Debug)]
enum ChunkError {
    Syntax,
    TooDeep,
    /// The chunk closes the collection at [`ChunkPrefix::min_depth`].
    ParentClosed,
    /// The next boundary did not produce an empty node.
    InvalidBoundary,
}

/// The parser state at the start of a chunk, which substitutes for the preceding text.
#[derive(Debug)]
struct ChunkPrefix {
    /// The YAML that is prepended to the chunk to open the enclosing collections.
    text: String,
    /// The number of initial events to skip. `text` and the chunk's boundary produce these events,
    /// and the reader has already received their equivalents from earlier chunks.
    event_count: usize,
    /// The nesting depth below which `text` lacks the context to parse the chunk.
    min_depth: usize,
}

/// An event that is stored until the reader has received all earlier chunks.
#[derive(Debug)]
struct BufferedEvent {
    kind: EventKind,
    /// The byte range in the entire text.
    span: Range<u32>,
    /// The end offset of the decoded value in [`ParsedChunk::values`], plus one so that the
    /// `Option` needs no tag. `None` if the event has no decoded value.
    value_end_plus_one: Option<NonZeroU32>,
}

#[derive(Debug)]
struct ParsedChunk {
    events: Vec<BufferedEvent>,
    /// The decoded values of `events`, concatenated in order.
    values: String,
}

impl ParsedChunk {
    fn emit_events(self, reader: &mut YamlReader) -> Result<(), FallbackReason> {
        let mut value_start = 0;
        for BufferedEvent { kind, span, value_end_plus_one } in self.events {
            let mut value = None;
            if let Some(value_end_plus_one) = value_end_plus_one {
                let value_end = value_end_plus_one.get() as usize - 1;
                value = Some(&self.values[value_start..value_end]);
                value_start = value_end;
            }
            if reader.handle_event(kind, span.start as usize..span.end as usize, value).is_break() {
                return Err(FallbackReason::RejectedEvent);
            }
        }
        Ok(())
    }
}

/// Parses `content` in chunks of at least `chunk_bytes`. Returns a reader from `new_reader` that
/// has received every event.
pub(super) fn parse<'t>(
    content: &'t str,
    chunk_bytes: usize,
    new_reader: impl Fn() -> YamlReader<'t>,
) -> Result<YamlReader<'t>, FallbackReason> {
    let boundaries = find_chunk_boundaries(content, chunk_bytes.max(1));
    if boundaries.len() < 2 {
        return Err(FallbackReason::SingleChunk);
    }
    let parser = ChunkParser { content, boundaries };
    let mut reader = new_reader();
    let mut next_index = 0;
    let parse_speculatively =
        |index| parser.parse_range(index..index + 1, &parser.build_speculative_prefix(index));
    let emit_chunk = |index, speculative_result: Result<ParsedChunk, ChunkError>| {
        if index < next_index {
            // This chunk was merged into an earlier chunk.
            return Ok(());
        }
        let MergedChunk { chunk, end_index } = match speculative_result {
            Ok(chunk) => MergedChunk { chunk, end_index: index + 1 },
            Err(_) => parser.reparse_chunk(index, &reader)?,
        };
        next_index = end_index;
        chunk.emit_events(&mut reader)
    };
    consume_in_order(parser.boundaries.len(), parse_speculatively, emit_chunk)?;
    Ok(reader)
}

/// One or more consecutive chunks that were parsed as a unit.
#[derive(Debug)]
struct MergedChunk {
    chunk: ParsedChunk,
    /// The index of the first chunk that is not included.
    end_index: usize,
}

#[derive(Debug)]
struct ChunkParser<'t> {
    content: &'t str,
    /// The start of each chunk.
    boundaries: Vec<ChunkBoundary>,
}

impl ChunkParser<'_> {
    /// Returns the prefix for parsing the chunk at `index` independently of the preceding text.
    fn build_speculative_prefix(&self, index: usize) -> ChunkPrefix {
        let text = String::new();
        match &self.content[self.boundaries[index].clone()] {
            "" => ChunkPrefix { text, event_count: 0, min_depth: 0 },
            // Skip the start of the document.
            "---" => ChunkPrefix { text, event_count: 1, min_depth: 0 },
            // Skip the start of the document and of the sequence. Parsing the chunk as a top-level
            // sequence is valid only while that sequence is open.
            _ => ChunkPrefix { text, event_count: 2, min_depth: 1 },
        }
    }

    /// Returns the prefix that reproduces the collections that are open in `reader` at the chunk at
    /// `index`. Each collection around the chunk's sequence becomes one line at its column:
    ///
    /// ```yaml
    /// k:    # a mapping at column 0
    /// -     # a sequence at column 0
    ///   k:  # a mapping at column 2
    /// ```
    fn build_exact_prefix(
        &self,
        index: usize,
        reader: &YamlReader,
    ) -> Result<ChunkPrefix, FallbackReason> {
        let mut prefix = ChunkPrefix { min_depth: 0, ..self.build_speculative_prefix(index) };
        let mut blocks = reader.collect_open_blocks().ok_or(FallbackReason::BoundaryInsideKey)?;
        // The dash at the chunk's boundary opens the innermost collection.
        blocks.pop();
        for OpenBlock { node_type, column } in blocks {
            let (line, event_count) =
                if node_type == NodeType::BlockMapping { ("k:\n", 2) } else { ("-\n", 1) };
            prefix.text.extend([&" ".repeat(column), line]);
            prefix.event_count += event_count;
        }
        Ok(prefix)
    }

    /// Parses the chunk at `index` with its exact prefix, merging subsequent chunks until the parse
    /// succeeds. `reader` must have received the events of all earlier chunks.
    fn reparse_chunk(
        &self,
        index: usize,
        reader: &YamlReader,
    ) -> Result<MergedChunk, FallbackReason> {
        let prefix = self.build_exact_prefix(index, reader)?;
        let chunk_count = self.boundaries.len();
        let mut end_index = index + 1;
        loop {
            match self.parse_range(index..end_index, &prefix) {
                Ok(chunk) => return Ok(MergedChunk { chunk, end_index }),
                Err(_) if end_index == chunk_count => return Err(FallbackReason::InvalidChunk),
                // Doubling the number of merged chunks keeps the total cost linear.
                Err(_) => end_index = (index + 2 * (end_index - index)).min(chunk_count),
            }
        }
    }

    /// Parses `prefix` followed by the chunks at `indexes`, through the next boundary if any.
    fn parse_range(
        &self,
        indexes: Range<usize>,
        prefix: &ChunkPrefix,
    ) -> Result<ParsedChunk, ChunkError> {
        let chunk_start = self.boundaries[indexes.start].start;
        let next_boundary = self.boundaries.get(indexes.end);
        let chunk_end = next_boundary.map_or(self.content.len(), |boundary| boundary.end);
        let chunk_text = &self.content[chunk_start..chunk_end];
        let prefixed_text;
        let parser_input = if prefix.text.is_empty() {
            chunk_text
        } else {
            prefixed_text = [&prefix.text, chunk_text].concat();
            &prefixed_text
        };
        let new_collector = || EventCollector {
            chunk: ParsedChunk {
                events: Vec::with_capacity(chunk_text.len().min(4 * CHUNK_BYTES) / 6),
                values: String::new(),
            },
            prefix,
            chunk_start,
            boundary_end: next_boundary.map(|_| parser_input.len()),
            depth: 0,
            remaining_prefix_event_count: prefix.event_count,
        };
        let (collector, stop_reason) =
            events::parse(parser_input, new_collector).map_err(|_| ChunkError::Syntax)?;
        match stop_reason {
            Some(ChunkEnd::Boundary) => Ok(collector.chunk),
            Some(ChunkEnd::Error(error)) => Err(error),
            None if next_boundary.is_none() => Ok(collector.chunk),
            None => Err(ChunkError::InvalidBoundary),
        }
    }
}

/// Buffers the events of one chunk, and stops the parse at the next boundary.
#[derive(Debug)]
struct EventCollector<'p> {
    chunk: ParsedChunk,
    prefix: &'p ChunkPrefix,
    /// The offset of the chunk in the entire text.
    chunk_start: usize,
    /// The end offset of the next boundary in the parser's input, or `None` for the last chunk.
    boundary_end: Option<usize>,
    depth: usize,
    /// The number of events that the prefix has yet to produce. Those events are discarded.
    remaining_prefix_event_count: usize,
}

/// Why an [`EventCollector`] stopped the parse.
#[derive(Debug)]
enum ChunkEnd {
    /// The next boundary produced an empty node, so the chunk is complete.
    Boundary,
    Error(ChunkError),
}

impl EventSink for EventCollector<'_> {
    type StopReason = ChunkEnd;

    #[inline]
    fn handle_event(
        &mut self,
        kind: EventKind,
        span: Range<usize>,
        value: Option<&str>,
    ) -> ControlFlow<ChunkEnd> {
        match kind {
            EventKind::Open { .. } if self.depth > limits::MAX_DEPTH => {
                return ControlFlow::Break(ChunkEnd::Error(ChunkError::TooDeep));
            }
            EventKind::Open { .. } => self.depth += 1,
            EventKind::Close if self.depth == self.prefix.min_depth => {
                return ControlFlow::Break(ChunkEnd::Error(ChunkError::ParentClosed));
            }
            EventKind::Close => self.depth -= 1,
            EventKind::Scalar { .. } if Some(span.end) == self.boundary_end => {
                return ControlFlow::Break(if span.is_empty() {
                    ChunkEnd::Boundary
                } else {
                    ChunkEnd::Error(ChunkError::InvalidBoundary)
                });
            }
            EventKind::Scalar { .. }
            | EventKind::Alias
            | EventKind::DocumentStart { .. }
            | EventKind::DocumentEnd { .. } => {}
        }
        if self.remaining_prefix_event_count > 0 {
            self.remaining_prefix_event_count -= 1;
            return ControlFlow::Continue(());
        }
        let to_source_offset =
            |offset: usize| (self.chunk_start + offset - self.prefix.text.len()) as u32;
        let span = to_source_offset(span.start)..to_source_offset(span.end);
        let value_end_plus_one = value.and_then(|value| {
            self.chunk.values.push_str(value);
            NonZeroU32::new(self.chunk.values.len() as u32 + 1)
        });
        self.chunk.events.push(BufferedEvent { kind, span, value_end_plus_one });
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::IndexMode;
    use super::*;

    fn find_fallback_reason(content: &str, chunk_bytes: usize) -> Option<FallbackReason> {
        parse(content, chunk_bytes, || YamlReader::new(content, IndexMode::Pruned)).err()
    }

    /// Tests of the output cannot detect a chunking failure, because the sequential fallback
    /// produces the same output.
    #[test]
    fn valid_yaml_is_parsed_without_sequential_fallback() {
        let content = r#"
items:
- a: &x "it\'s
- in quotes"
  items:
    - b: |
        - in a scalar
    - [c,
  d]
    -
      - *x
  after: the inner list
- e
results:
- f
---
# a comment
---
- g
"#;
        for chunk_bytes in 1..40 {
            assert_eq!(find_fallback_reason(content, chunk_bytes), None, "{chunk_bytes}");
        }
    }

    #[test]
    fn fallback_reason_identifies_the_cause() {
        let cases = [
            ("a: 1\nb: 2\n", FallbackReason::SingleChunk),
            ("?\n  - a\n  - b\n: c\n", FallbackReason::BoundaryInsideKey),
            ("- a\n- [b\n- c\n", FallbackReason::InvalidChunk),
            ("- a\n- *unknown\n- c\n", FallbackReason::RejectedEvent),
        ];
        for (content, expected) in cases {
            assert_eq!(find_fallback_reason(content, 1), Some(expected), "{content}");
        }
    }
}
