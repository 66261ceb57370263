//! Passes YAML events to the [`TreeBuilder`], correcting their spans and recording comments.

use std::num::NonZeroU32;
use std::ops::{ControlFlow, Range};

use super::builder::{ExpectedChild, OpenBlock, TreeBuilder};
use super::error::OffsetError;
use super::events::{EventKind, EventSink};
use super::tree::{NodeFlags, Properties, Tree};
use super::{IndexMode, NodeType, Text};

#[derive(Debug)]
pub(super) struct YamlReader<'t> {
    text: Text<'t>,
    builder: TreeBuilder<'t>,
    /// The end offset of the last token. Only indicators, whitespace and comments separate this
    /// offset from the next event.
    last_end: usize,
    /// The offset of the next unprocessed `#`, or `usize::MAX` if there is none.
    next_hash_offset: usize,
}

impl EventSink for YamlReader<'_> {
    type StopReason = OffsetError;

    #[inline]
    fn handle_event(
        &mut self,
        kind: EventKind,
        span: Range<usize>,
        value: Option<&str>,
    ) -> ControlFlow<OffsetError> {
        self.record_comments(span.start);
        let mut result = Ok(());
        match kind {
            EventKind::DocumentStart { is_explicit } => {
                self.builder.start_document(span.start, is_explicit.then_some(span.end));
                self.last_end = if is_explicit { span.end } else { span.start };
            }
            EventKind::DocumentEnd { is_explicit: true } => {
                if let Some(document) = self.builder.tree.documents.last_mut() {
                    document.end_marker_end = NonZeroU32::new(span.end as u32);
                }
            }
            EventKind::DocumentEnd { is_explicit: false } => {}
            EventKind::Alias => {
                self.last_end = span.end;
                result = self.builder.add_alias(span);
            }
            EventKind::Scalar { node_type, flags } => {
                self.handle_scalar(node_type, span, flags, value)
            }
            EventKind::Open { node_type, flags } => {
                result = self.handle_open(node_type, span, flags)
            }
            EventKind::Close => self.handle_close(span),
        }
        result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}

impl<'t> YamlReader<'t> {
    pub fn new(content: &'t str, index_mode: IndexMode) -> Self {
        let text = Text::from_yaml(content);
        Self {
            text,
            builder: TreeBuilder::new(content, index_mode),
            last_end: 0,
            next_hash_offset: find_hash(text, 0),
        }
    }

    pub fn into_tree(mut self) -> Tree {
        self.record_comments(self.text.len());
        self.builder.tree
    }

    /// Returns the open collections, outermost first, or `None` inside a mapping key.
    pub fn collect_open_blocks(&self) -> Option<Vec<OpenBlock>> {
        self.builder.collect_open_blocks()
    }

    /// Records the comments that start before the offset `end`.
    fn record_comments(&mut self, end: usize) {
        while self.next_hash_offset < end {
            let offset = self.next_hash_offset;
            self.builder.tree.comment_starts.push(offset as u32);
            self.next_hash_offset = find_hash(self.text, self.text.find_line_end(offset));
        }
    }

    fn handle_scalar(
        &mut self,
        node_type: NodeType,
        mut span: Range<usize>,
        mut flags: NodeFlags,
        decoded: Option<&str>,
    ) {
        if span.is_empty() {
            // libyaml positions an empty node at the next token, which may be many lines later.
            let token_start = self.text.skip_to_token(self.last_end);
            let is_value = matches!(self.builder.get_expected_child(), ExpectedChild::Value(_));
            let is_missing_colon = is_value
                && (token_start >= span.start || self.text.get_byte(token_start) != Some(b':'));
            flags.set(NodeFlags::NO_COLON, is_missing_colon);
            if is_missing_colon || self.builder.depth() == 0 {
                span = self.last_end..self.last_end;
            }
        }
        if self.next_hash_offset < span.end {
            self.next_hash_offset = find_hash(self.text, span.end);
        }
        self.last_end = span.end;
        if node_type == NodeType::BlockScalar
            && span.end == self.text.len()
            && !self.text.is_line_start(span.end)
        {
            let header_offset =
                Properties::parse(self.text.as_str(), span.clone(), flags).content_start;
            self.builder.tree.unterminated_scalar_offset = Some(header_offset);
        }
        self.builder.add_scalar(node_type, span, flags, decoded);
    }

    fn handle_open(
        &mut self,
        mut node_type: NodeType,
        span: Range<usize>,
        flags: NodeFlags,
    ) -> Result<(), OffsetError> {
        let has_brace = !span.is_empty() && self.text.get_byte(span.end - 1) == Some(b'{');
        if node_type == NodeType::FlowMapping && !has_brace {
            node_type = NodeType::Pair;
        }
        self.last_end = span.end;
        self.builder.open_collection(node_type, span, flags)
    }

    /// Closes the innermost collection. A block collection is extended over trailing whitespace or
    /// a comment on its last line.
    fn handle_close(&mut self, span: Range<usize>) {
        match self.builder.get_parent_type() {
            Some(NodeType::FlowMapping | NodeType::FlowSequence) => self.last_end = span.end,
            Some(NodeType::Pair) => {}
            _ if self.text.is_line_start(self.last_end) => {}
            _ => {
                let next_offset = self.text.skip_blanks(self.last_end);
                if self.text.get_byte(next_offset) == Some(b'#') {
                    self.last_end = self.text.find_line_end(next_offset);
                } else if self.text.is_line_end(next_offset) {
                    self.last_end = next_offset;
                }
            }
        }
        self.builder.close_collection(self.last_end);
    }
}

/// Returns the offset of the first `#` at or after `start`, or `usize::MAX` if there is none.
fn find_hash(text: Text, start: usize) -> usize {
    memchr::memchr(b'#', &text.as_str().as_bytes()[start..])
        .map_or(usize::MAX, |offset| start + offset)
}
