//! Copies source text in one forward pass, changing its indentation and expanding aliases.

use std::ops::Range;

use foldhash::HashSet;

use super::MappingEdit;
use super::flow::{self, ScalarContext};
use crate::output::{IndentWriter, write_json_as_yaml};
use crate::parser::{Format, Node, NodeId, NodeType, Source, Text};

/// The indentation of a nested block relative to its parent, in columns.
pub(super) const INDENT_WIDTH: usize = 2;

/// The state that is shared by all copiers that write to one output.
#[derive(Debug)]
pub(super) struct WriteState<'o, 'w> {
    pub out: &'o mut IndentWriter<'w>,
    pub format: Format,
    /// The anchored nodes that have been written without edits. Aliases to these nodes stay valid.
    pub unmodified_anchors: HashSet<NodeId>,
}

impl<'o, 'w> WriteState<'o, 'w> {
    pub fn new(out: &'o mut IndentWriter<'w>, format: Format) -> Self {
        Self { out, format, unmodified_anchors: HashSet::default() }
    }
}

/// Selects the anchors and aliases that a copy preserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AnchorScope {
    /// Preserves anchors, and aliases to unmodified anchors that start at or after this offset.
    From(usize),
    /// Removes anchors and expands aliases. This scope is for text that may be written more than
    /// once, where a repeated anchor would shadow another anchor.
    Detached,
}

/// The syntactic position of a node. A block variant contains the output column of the parent
/// collection.
#[derive(Clone, Copy, Debug)]
pub(super) enum NodeContext {
    Key,
    InFlow,
    BlockValue(usize),
    BlockElement(usize),
}

/// A change of indentation: up to `from` columns are removed from each line, and `to` are added.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IndentShift {
    pub from: usize,
    pub to: usize,
}

#[derive(Debug)]
pub(super) struct Copier<'a> {
    pub source: &'a Source,
    pub text: Text<'a>,
    /// The source before this offset has been copied or skipped.
    cursor: usize,
    end: usize,
    shift: IndentShift,
    scope: AnchorScope,
}

impl<'a> Copier<'a> {
    pub fn new(
        source: &'a Source,
        span: Range<usize>,
        shift: IndentShift,
        scope: AnchorScope,
    ) -> Self {
        let text = source.text();
        Self { source, text, cursor: span.start, end: span.end, shift, scope }
    }

    /// Copies `node` with `edit` applied and with its content at `column`.
    pub fn copy_node(
        state: &mut WriteState,
        node: Node<'a>,
        column: usize,
        scope: AnchorScope,
        edit: &MappingEdit<'a>,
    ) {
        let start = if scope == AnchorScope::Detached {
            node.parse_properties().content_start
        } else {
            node.start()
        };
        let shift = IndentShift { from: node.measure_column(), to: column };
        let mut copier = Self::new(node.source, start..node.end(), shift, scope);
        copier.visit_node(state, node, NodeContext::InFlow, edit);
        copier.finish(state);
    }

    pub fn finish(&mut self, state: &mut WriteState) {
        self.copy_to(state, self.end);
    }

    /// Returns the source range that has not been copied or skipped yet.
    pub fn remaining_span(&self) -> Range<usize> {
        self.cursor..self.end
    }

    /// Copies the source up to `span` and skips `span`. The caller may then write a replacement.
    pub fn remove_span(&mut self, state: &mut WriteState, span: Range<usize>) {
        self.copy_to(state, span.start);
        self.skip_to(span.end);
    }

    /// Advances the cursor to `end` without copying.
    pub fn skip_to(&mut self, end: usize) {
        self.cursor = self.cursor.max(end);
    }

    /// Returns the output column of the content of `node`, a block collection.
    pub fn compute_output_column(&self, node: Node) -> usize {
        self.shift_column(node.measure_column())
    }

    /// Converts the source `column` to an output column.
    pub fn shift_column(&self, column: usize) -> usize {
        column.saturating_sub(self.shift.from) + self.shift.to
    }

    /// Rewrites the parts of `node` that cannot be copied verbatim: aliases, anchors and the keys
    /// in `edit`. The text after the last such part is copied when the cursor next advances.
    pub fn visit_node(
        &mut self,
        state: &mut WriteState,
        node: Node<'a>,
        context: NodeContext,
        edit: &MappingEdit<'a>,
    ) {
        if edit.is_empty() && !node.has_references() {
            return;
        }
        if node.node_type() == NodeType::Alias {
            if !edit.is_empty() || !self.can_keep_alias(state, node) {
                self.skip_value(state, node, context, is_block_collection(node.resolve_alias()));
                Self::write_expanded_value(state, node.resolve_alias(), context, edit);
                if let NodeContext::BlockValue(column) | NodeContext::BlockElement(column) = context
                {
                    self.resume_copying(state, column);
                }
            }
            return;
        }
        if node.is_anchored() && self.scope == AnchorScope::Detached {
            self.remove_anchor(state, node);
        } else if node.is_anchored() && edit.is_empty() {
            state.unmodified_anchors.insert(node.id);
        }
        if node.is_mapping() {
            return self.visit_mapping(state, node, edit);
        }
        let context = match node.node_type() {
            NodeType::BlockSequence => NodeContext::BlockElement(self.compute_output_column(node)),
            NodeType::Plain
            | NodeType::Quoted
            | NodeType::BlockScalar
            | NodeType::Alias
            | NodeType::BlockMapping
            | NodeType::FlowMapping
            | NodeType::Pair
            | NodeType::FlowSequence => NodeContext::InFlow,
        };
        node.elements()
            .for_each(|element| self.visit_node(state, element, context, MappingEdit::NONE));
    }

    /// Whether the anchor of `alias` is in scope and has been written without edits.
    pub fn can_keep_alias(&self, state: &WriteState, alias: Node) -> bool {
        let anchored_node = alias.resolve_alias();
        let is_in_scope =
            matches!(self.scope, AnchorScope::From(start) if anchored_node.start() >= start);
        is_in_scope && state.unmodified_anchors.contains(&anchored_node.id)
    }

    fn remove_anchor(&mut self, state: &mut WriteState, node: Node) {
        let properties = node.parse_properties();
        let Some(anchor) = properties.anchor.filter(|anchor| anchor.start >= self.cursor) else {
            return;
        };
        let next_offset = self.text.skip_blanks(anchor.end).min(node.end());
        let ends_line = next_offset < node.end() && self.text.is_line_end(next_offset);
        self.copy_to(
            state,
            if ends_line { self.text.skip_blanks_backward(anchor.start) } else { anchor.start },
        );
        self.cursor = next_offset;
        if node.span() == anchor {
            state.out.push_str("null");
        }
    }

    /// Copies the source up to `old_value` and skips that value. The caller then writes the new
    /// value. If `is_new_value_block` is set in block context, the blanks before `old_value` are
    /// removed.
    pub fn skip_value(
        &mut self,
        state: &mut WriteState,
        old_value: Node,
        context: NodeContext,
        is_new_value_block: bool,
    ) {
        let is_in_block =
            matches!(context, NodeContext::BlockValue(_) | NodeContext::BlockElement(_));
        let trims_blanks = is_in_block && is_new_value_block;
        self.copy_to(
            state,
            if trims_blanks {
                self.text.skip_blanks_backward(old_value.start())
            } else {
                old_value.start()
            },
        );
        if old_value.is_missing_colon() {
            if let NodeContext::BlockValue(column) = context {
                state.out.start_line(column);
            }
            state.out.push_str(":");
        }
        self.cursor = old_value.end();
    }

    /// Writes `node`, the target of an alias, at the current output position, with `edit` applied
    /// and without anchors. `context` selects block or flow style.
    pub fn write_expanded_value(
        state: &mut WriteState,
        node: Node<'a>,
        context: NodeContext,
        edit: &MappingEdit<'a>,
    ) {
        let out = &mut *state.out;
        let parent_column = match context {
            NodeContext::BlockValue(parent_column) | NodeContext::BlockElement(parent_column) => {
                parent_column
            }
            NodeContext::Key | NodeContext::InFlow => {
                return flow::write_node(out, node, ScalarContext::Flow, edit);
            }
        };
        if !is_block_collection(node) && node.node_type() != NodeType::BlockScalar {
            out.write_space();
            return flow::write_node(out, node, ScalarContext::Block, edit);
        }
        if out.is_at_line_start() {
            out.start_line(parent_column + INDENT_WIDTH);
        }
        if let Some(tag) = node.tag() {
            out.write_space();
            out.push_str(tag);
        }
        if is_block_collection(node)
            && (node.tag().is_some() || matches!(context, NodeContext::BlockValue(_)))
        {
            out.start_line(parent_column + INDENT_WIDTH);
        }
        out.write_space();
        let column =
            if is_block_collection(node) { parent_column + INDENT_WIDTH } else { parent_column };
        Self::copy_node(state, node, column, AnchorScope::Detached, edit);
    }

    /// Prepares to continue copying after inserted text. If that text ended with a line break, it
    /// may end in a block scalar, which would include any following blank lines and indented
    /// comments. Those blank lines are therefore skipped, and the comments are written at
    /// `comment_column`.
    pub fn resume_copying(&mut self, state: &mut WriteState, comment_column: usize) {
        if !state.out.is_at_line_start() {
            // The replaced text included the line break, so write a new line break.
            if self.cursor < self.end && self.text.is_line_start(self.cursor) {
                state.out.start_line(0);
            }
            return;
        }
        while self.cursor < self.end {
            let content_start = self.text.skip_blanks(self.cursor).min(self.end);
            let mut line_end = content_start;
            if content_start < self.end && self.text.get_byte(content_start) == Some(b'#') {
                line_end = self.text.find_line_end(content_start);
                state.out.write_line(comment_column, &self.text[content_start..line_end]);
            } else if content_start < self.end && !self.text.is_line_end(content_start) {
                return;
            }
            self.cursor = (line_end + self.text.measure_line_break(line_end)).min(self.end);
        }
    }

    /// Copies the source from the cursor to the offset `end`.
    pub fn copy_to(&mut self, state: &mut WriteState, end: usize) {
        let Some(header_offset) = self.source.unterminated_scalar_offset() else {
            return self.copy_lines(state, end);
        };
        if (self.cursor..end).contains(&header_offset) {
            // The block scalar has no final line break. If more output follows, the strip indicator
            // `-` is required to preserve the value.
            self.copy_lines(state, header_offset + 1);
            let is_indicator = |byte: &u8| byte.is_ascii_digit() || b"+-".contains(byte);
            self.cursor +=
                self.text.as_str()[header_offset + 1..].bytes().take_while(is_indicator).count();
            let indicators = &self.text[header_offset + 1..self.cursor];
            state.out.start_deferred_tail(
                indicators,
                &format!("{}-", indicators.trim_matches(['+', '-'])),
            );
        }
        self.copy_lines(state, end);
        if end == self.text.len() {
            state.out.close_deferred_tail();
        }
    }

    fn copy_lines(&mut self, state: &mut WriteState, end: usize) {
        let converts_json = self.source.format == Format::Json && state.format == Format::Yaml;
        let out = &mut *state.out;
        if self.cursor <= end && out.is_at_line_start() && self.text.is_line_start(self.cursor) {
            self.reindent_line(out, end);
        }
        let is_verbatim = self.shift.from == self.shift.to && !converts_json;
        while self.cursor < end {
            let is_blank_line = self.text.measure_line_break(self.cursor) > 0;
            // Text whose indentation is unchanged is copied in a single write.
            let line_end = if is_verbatim && !is_blank_line {
                None
            } else {
                self.text.find_line_break(self.cursor..end)
            };
            let segment_end =
                line_end.map_or(end, |offset| offset + self.text.measure_line_break(offset));
            let (start, segment) = (self.cursor, &self.text[self.cursor..segment_end]);
            self.cursor = segment_end;
            if is_blank_line {
                // Without the indentation between them, CR and LF would form a single line break.
                let would_join = segment == "\n" && out.last_byte() == Some(b'\r');
                out.push_line_break(if would_join { "\r\n" } else { segment });
            } else if converts_json {
                write_json_as_yaml(out, self.text.as_str(), start..segment_end);
            } else {
                out.push_str(segment);
            }
            if self.text.is_line_start(segment_end) {
                out.mark_line_start();
                self.reindent_line(out, end);
            }
        }
    }

    /// Skips the source indentation at the cursor, up to `shift.from` columns and not past `end`,
    /// and starts the output line at `shift.to`.
    #[inline]
    fn reindent_line(&mut self, out: &mut IndentWriter, end: usize) {
        let allows_tabs = self.source.format == Format::Json;
        let max_indent = self.shift.from.min(end.saturating_sub(self.cursor));
        let line = self.text.as_str().as_bytes()[self.cursor..][..max_indent].iter().copied();
        self.cursor +=
            line.take_while(|&byte| byte == b' ' || (allows_tabs && byte == b'\t')).count();
        out.start_line(self.shift.to);
    }
}

/// Whether `node` is a block mapping or sequence, which starts on a new line as the value of a key.
pub(super) fn is_block_collection(node: Node) -> bool {
    node.node_type().is_block_collection()
}
