//! Rewrites a sequence in place by keeping, removing and inserting elements.

use std::ops::Range;

use super::MappingEdit;
use super::copier::{Copier, INDENT_WIDTH, NodeContext, WriteState};
use super::mapping_edit::ElementEdit;
use super::resource::Destination;
use crate::output::{IndentWriter, write_quoted};
use crate::parser::{Format, Node, NodeType};

#[derive(Clone, Copy, Debug)]
enum SequenceStyle {
    /// A block sequence with its dashes at this column.
    Block(usize),
    /// A flow sequence whose elements each start a line at this column, or share one line if
    /// `None`.
    Flow(Option<usize>),
}

/// Whether a sequence has elements after it is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occupancy {
    Empty,
    NonEmpty,
}

#[derive(Debug)]
pub(super) struct SequenceWriter<'c, 'a> {
    copier: &'c mut Copier<'a>,
    /// The source sequence, or `None` if the sequence is new.
    existing_sequence: Option<Node<'a>>,
    /// Whether the sequence is new and replaces a null or `[]`.
    replaces_value: bool,
    style: SequenceStyle,
    /// The end offset of the last existing element that was kept or removed.
    processed_end: usize,
    written_count: usize,
    /// Whether text was inserted or removed since the last copy, so that [`Self::resume_copying`]
    /// is required before the next copy.
    needs_resume: bool,
}

/// Rewrites `old_sequence` to contain `elements`. The source text of kept elements is copied, with
/// their edits applied.
pub(super) fn splice_sequence<'a>(
    copier: &mut Copier<'a>,
    state: &mut WriteState,
    old_sequence: Node<'a>,
    elements: &[ElementEdit<'a>],
) {
    let occupancy = if elements.is_empty() { Occupancy::Empty } else { Occupancy::NonEmpty };
    let mut sequence = SequenceWriter::from_existing(copier, state, old_sequence, occupancy);
    let mut old_elements = old_sequence.elements();
    for element in elements {
        match element {
            ElementEdit::Text(text) => {
                sequence.start_element(state);
                write_quoted(state.out, text);
            }
            ElementEdit::Kept(kept_element, edit) => {
                for removed_element in old_elements
                    .by_ref()
                    .take_while(|old_element| old_element.id != kept_element.id)
                {
                    sequence.remove_element(state, removed_element);
                }
                sequence.keep_element(state, *kept_element, edit);
            }
        }
    }
    for removed_element in old_elements {
        sequence.remove_element(state, removed_element);
    }
    sequence.finish(state);
}

impl<'c, 'a> SequenceWriter<'c, 'a> {
    /// Starts writing the value of a key of `parent`. If `old_value` is `None`, the caller must
    /// have just written the key's colon.
    pub fn start_value(
        copier: &'c mut Copier<'a>,
        state: &mut WriteState,
        parent: Node,
        old_value: Option<Node<'a>>,
        occupancy: Occupancy,
    ) -> Self {
        match old_value {
            Some(old_value)
                if old_value.is_sequence()
                    && (occupancy == Occupancy::Empty || old_value.is_non_empty_collection()) =>
            {
                Self::from_existing(copier, state, old_value, occupancy)
            }
            Some(old_value) => {
                copier.skip_value(
                    state,
                    old_value,
                    copier.get_value_context(parent),
                    occupancy == Occupancy::NonEmpty,
                );
                Self { replaces_value: true, ..Self::new(copier, state.out, parent, occupancy) }
            }
            None => Self::new(copier, state.out, parent, occupancy),
        }
    }

    /// Starts rewriting the source sequence `node`. A block sequence that becomes empty is written
    /// as `[]`.
    fn from_existing(
        copier: &'c mut Copier<'a>,
        state: &mut WriteState,
        node: Node<'a>,
        occupancy: Occupancy,
    ) -> Self {
        let (text, content_offset) = (copier.text, node.parse_properties().content_start);
        let (style, processed_end) = if node.node_type() == NodeType::BlockSequence {
            if occupancy == Occupancy::Empty {
                let prefix_end = text.as_str()[..content_offset].trim_ascii_end().len();
                let follows_comment = copier
                    .source
                    .find_comments(copier.remaining_span().start..content_offset)
                    .last()
                    .is_some_and(|comment| comment.end >= prefix_end);
                copier.copy_to(state, prefix_end);
                if follows_comment || !text.as_str()[..prefix_end].ends_with(':') {
                    state.out.start_line(copier.compute_output_column(node) + INDENT_WIDTH);
                }
                state.out.write_space();
                state.out.push_str("[]");
            }
            (SequenceStyle::Block(copier.compute_output_column(node)), content_offset)
        } else {
            copier.copy_to(state, content_offset + 1);
            (
                SequenceStyle::Flow(text.measure_indentation(node.find_first_token_offset())),
                content_offset + 1,
            )
        };
        Self {
            copier,
            existing_sequence: Some(node),
            replaces_value: false,
            style,
            processed_end,
            written_count: 0,
            needs_resume: false,
        }
    }

    /// Starts a new sequence after the colon of a key of `parent`.
    fn new(
        copier: &'c mut Copier<'a>,
        out: &mut IndentWriter,
        parent: Node,
        occupancy: Occupancy,
    ) -> Self {
        let style = match copier.get_value_context(parent) {
            NodeContext::BlockValue(column) if occupancy == Occupancy::NonEmpty => {
                SequenceStyle::Block(column)
            }
            context @ (NodeContext::Key
            | NodeContext::InFlow
            | NodeContext::BlockValue(_)
            | NodeContext::BlockElement(_)) => {
                if let (NodeContext::BlockValue(column), true) = (context, out.is_at_line_start()) {
                    out.start_line(column + INDENT_WIDTH);
                }
                out.write_space();
                out.push_str("[");
                SequenceStyle::Flow(
                    copier
                        .text
                        .measure_indentation(parent.find_first_token_offset())
                        .map(|indent| 2 * indent),
                )
            }
        };
        Self {
            copier,
            existing_sequence: None,
            replaces_value: false,
            style,
            processed_end: 0,
            written_count: 0,
            needs_resume: true,
        }
    }

    fn is_block(&self) -> bool {
        matches!(self.style, SequenceStyle::Block(_))
    }

    /// Returns the output position of the next inserted element.
    pub fn get_destination(&self, format: Format) -> Destination {
        match (self.style, format) {
            (SequenceStyle::Block(dash_column), _) => {
                Destination::BlockElement(dash_column + INDENT_WIDTH)
            }
            (SequenceStyle::Flow(column), Format::Json) => {
                Destination::FlowElement(column.unwrap_or(0))
            }
            (SequenceStyle::Flow(column), Format::Yaml) => {
                Destination::FlowElement(column.unwrap_or(0).max(INDENT_WIDTH))
            }
        }
    }

    /// Copies `element`, which must be the next existing element, with `edit` applied.
    pub fn keep_element(
        &mut self,
        state: &mut WriteState,
        element: Node<'a>,
        edit: &MappingEdit<'a>,
    ) {
        let context = match self.style {
            SequenceStyle::Block(dash_column) => {
                self.resume_copying(state);
                NodeContext::BlockElement(dash_column)
            }
            SequenceStyle::Flow(_) => {
                state.out.push_str(if self.written_count > 0 { "," } else { "" });
                self.copy_without_comma(state, element.start());
                NodeContext::InFlow
            }
        };
        self.copier.visit_node(state, element, context, edit);
        if !self.is_block() {
            self.copier.copy_to(state, element.end());
        }
        (self.processed_end, self.written_count) = (element.end(), self.written_count + 1);
    }

    /// Skips `element`, which must be the next existing element. Returns the source range that
    /// contains the element's comments.
    pub fn remove_element(&mut self, state: &mut WriteState, element: Node<'a>) -> Range<usize> {
        let (text, source) = (self.copier.text, self.copier.source);
        let mut region = self.processed_end..element.end();
        if let SequenceStyle::Block(dash_column) = self.style {
            self.resume_copying(state);
            region.start = text.skip_to_token(self.processed_end);
            self.copier.copy_to(state, text.skip_blanks_backward(region.start));
            let is_trailing = |comment: &Range<usize>| {
                text.measure_indentation(comment.start).is_none_or(|indent| indent > dash_column)
            };
            let following_comments =
                source.find_comments(region.end..text.skip_to_token(region.end));
            region.end = following_comments
                .take_while(is_trailing)
                .last()
                .map_or(region.end, |last| last.end);
        }
        self.copier.skip_to(region.end);
        (self.processed_end, self.needs_resume) = (region.end, true);
        region
    }

    /// Writes the dash or separator for an inserted element. The caller then writes the element.
    pub fn start_element(&mut self, state: &mut WriteState) {
        match self.style {
            SequenceStyle::Block(dash_column) => {
                if !self.needs_resume {
                    self.copy_to_insertion_point(state);
                }
                state.out.start_line(dash_column);
                state.out.push_str("- ");
            }
            SequenceStyle::Flow(column) => {
                state.out.push_str(if self.written_count > 0 { "," } else { "" });
                if let Some(column) = column {
                    state.out.start_line(column);
                }
            }
        }
        (self.written_count, self.needs_resume) = (self.written_count + 1, true);
    }

    /// Copies the source to the end of the last kept element's line, or to the start of the
    /// sequence if no element has been written.
    fn copy_to_insertion_point(&mut self, state: &mut WriteState) {
        let text = self.copier.text;
        let end = match self.written_count {
            0 => text.skip_blanks_backward(self.processed_end),
            _ if text.is_line_start(self.processed_end) => self.processed_end,
            _ => text.find_line_end(self.processed_end),
        };
        self.copier.copy_to(state, end);
    }

    /// Writes the `comments` of a removed element that are not assigned to any member.
    pub fn write_comments(
        &self,
        state: &mut WriteState,
        comments: impl Iterator<Item = Range<usize>>,
    ) {
        let column = match self.style {
            SequenceStyle::Block(dash_column) => dash_column,
            SequenceStyle::Flow(column) => column.unwrap_or(0).max(INDENT_WIDTH),
        };
        comments.for_each(|comment| state.out.write_line(column, &self.copier.text[comment]));
    }

    pub fn finish(mut self, state: &mut WriteState) {
        match (self.style, self.existing_sequence) {
            (SequenceStyle::Block(_), Some(_)) => self.resume_copying(state),
            (SequenceStyle::Block(_), None) if self.replaces_value => self.resume_copying(state),
            (SequenceStyle::Block(_), None) => {}
            (SequenceStyle::Flow(_), Some(node)) => self.copy_without_comma(state, node.end()),
            (SequenceStyle::Flow(column), None) => {
                if let Some(column) = column
                    && self.written_count > 0
                {
                    state.out.start_line(column / 2);
                }
                state.out.push_str("]");
            }
        }
    }

    fn resume_copying(&mut self, state: &mut WriteState) {
        if let (SequenceStyle::Block(dash_column), true) = (self.style, self.needs_resume) {
            state.out.start_line(dash_column);
            self.copier.resume_copying(state, dash_column);
            self.needs_resume = false;
        }
    }

    /// Copies the source up to `end` and skips a leading comma. Commas are regenerated, because
    /// elements are inserted and removed.
    fn copy_without_comma(&mut self, state: &mut WriteState, end: usize) {
        let token_offset = self.copier.text.skip_to_token(self.copier.remaining_span().start);
        if token_offset < end && self.copier.text.get_byte(token_offset) == Some(b',') {
            self.copier.remove_span(state, token_offset..token_offset + 1);
        }
        self.copier.copy_to(state, end);
    }
}
