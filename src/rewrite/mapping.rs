//! Copies mappings, applying a [`MappingEdit`] and expanding merge keys whose anchor is removed.

use super::copier::{Copier, INDENT_WIDTH, NodeContext, WriteState, is_block_collection};
use super::flow::{self, StringSyntax};
use super::mapping_edit::{MappingPart, NewEntry};
use super::sequence::splice_sequence;
use super::{MappingEdit, ValueEdit};
use crate::parser::{Entry, Merge, Node, NodeType};

impl<'a> Copier<'a> {
    pub(super) fn visit_mapping(
        &mut self,
        state: &mut WriteState,
        mapping: Node<'a>,
        edit: &MappingEdit<'a>,
    ) {
        let context = self.get_value_context(mapping);
        let mut has_entries = false;
        for part in edit.iter_parts(Some(mapping)) {
            match part {
                MappingPart::Prepended(new_entries) | MappingPart::Appended(new_entries)
                    if new_entries.is_empty() =>
                {
                    continue;
                }
                MappingPart::Prepended(new_entries) => {
                    self.prepend_entries(state, &new_entries, mapping)
                }
                MappingPart::Existing(entry, value_edit) => {
                    self.visit_entry(state, &entry, mapping, value_edit)
                }
                MappingPart::Merge(entry, merge)
                    if self.is_merge_expansion_required(state, &entry, mapping) =>
                {
                    self.expand_merge(state, &entry, merge, context);
                }
                MappingPart::Merge(entry, _) => self.visit_entry(state, &entry, mapping, None),
                MappingPart::Appended(new_entries) => {
                    self.copy_to_end_of_entries(state, mapping);
                    for (index, new_entry) in new_entries.iter().enumerate() {
                        if has_entries || index > 0 {
                            self.write_entry_separator(state, mapping);
                        }
                        self.write_new_entry(state, new_entry, mapping, context);
                    }
                    if let NodeContext::BlockValue(column) = context {
                        self.resume_copying(state, column);
                    }
                }
            }
            has_entries = true;
        }
    }

    /// Writes `new_entries` before the first key of `mapping`, and before the comments above that
    /// key.
    fn prepend_entries(
        &mut self,
        state: &mut WriteState,
        new_entries: &[NewEntry<'_, 'a>],
        mapping: Node,
    ) {
        let (context, key_offset) =
            (self.get_value_context(mapping), mapping.find_first_token_offset());
        let comment_start =
            if is_block_collection(mapping) { self.find_comments_above(key_offset) } else { None };
        self.copy_to(state, comment_start.unwrap_or(key_offset));
        if comment_start.is_some() {
            state.out.start_line(self.compute_output_column(mapping));
        }
        for (index, new_entry) in new_entries.iter().enumerate() {
            self.write_new_entry(state, new_entry, mapping, context);
            if mapping.is_non_empty_collection() || index + 1 < new_entries.len() {
                self.write_entry_separator(state, mapping);
            }
        }
        // Without a blank line, a host would attach the comments to the new key.
        if comment_start.is_some() {
            state.out.push_line_break(state.out.newline);
        }
    }

    /// Returns the offset of the comment lines directly above `key_offset`, a mapping's first key,
    /// or `None` if there is no such comment after the cursor.
    fn find_comments_above(&self, key_offset: usize) -> Option<usize> {
        let find_comment_line_above = |&offset: &usize| {
            let end = self.remaining_span().start
                + self.text.as_str().get(self.remaining_span().start..offset)?.trim_end().len();
            let start = end - self.text.measure_column(end);
            let is_comment = self.text.get_byte(self.text.skip_blanks(start)) == Some(b'#');
            (is_comment && (self.remaining_span().start..offset).contains(&start)).then_some(start)
        };
        std::iter::successors(Some(key_offset), find_comment_line_above).skip(1).last()
    }

    /// Returns the context of the values of `mapping`.
    pub(super) fn get_value_context(&self, mapping: Node) -> NodeContext {
        match mapping.node_type() {
            NodeType::BlockMapping => NodeContext::BlockValue(self.compute_output_column(mapping)),
            NodeType::Plain
            | NodeType::Quoted
            | NodeType::BlockScalar
            | NodeType::Alias
            | NodeType::FlowMapping
            | NodeType::Pair
            | NodeType::BlockSequence
            | NodeType::FlowSequence => NodeContext::InFlow,
        }
    }

    pub(super) fn visit_entry(
        &mut self,
        state: &mut WriteState,
        entry: &Entry<'a>,
        mapping: Node,
        value_edit: Option<&ValueEdit<'a>>,
    ) {
        if let Some(key) = entry.key {
            self.visit_node(state, key, NodeContext::Key, MappingEdit::NONE);
            let was_alias =
                key.node_type() == NodeType::Alias && self.remaining_span().start == key.end();
            let colon_offset = was_alias.then(|| self.text.skip_to_token(key.end()));
            // In `{*key :1}`, the expanded plain key and the value would parse as one scalar.
            if colon_offset.is_some_and(|colon_offset| colon_offset + 1 == entry.value.start())
                && mapping.node_type() != NodeType::BlockMapping
            {
                self.copy_to(state, entry.value.start());
                state.out.write_space();
            }
        }
        if value_edit.is_none() && !entry.value.has_references() {
            return;
        }
        let context = self.get_value_context(mapping);
        match value_edit {
            None => self.visit_node(state, entry.value, context, MappingEdit::NONE),
            Some(value_edit @ ValueEdit::Mapping(nested_edit))
                if value_edit.find_base_mapping(Some(entry.value)).is_some() =>
            {
                self.visit_node(state, entry.value, context, nested_edit)
            }
            Some(ValueEdit::Sequence(elements)) if entry.value.node_type().is_sequence() => {
                splice_sequence(self, state, entry.value, elements);
            }
            Some(
                value_edit @ (ValueEdit::Text(_)
                | ValueEdit::QuotedNumber(_)
                | ValueEdit::Copy(_)
                | ValueEdit::Mapping(_)
                | ValueEdit::Sequence(_)),
            ) => {
                self.skip_value(
                    state,
                    entry.value,
                    context,
                    matches!(value_edit, ValueEdit::Mapping(_)),
                );
                self.write_edited_value(state, Some(entry.value), value_edit, mapping, context);
                if let NodeContext::BlockValue(column) = context {
                    self.resume_copying(state, column);
                }
            }
        }
    }

    /// Copies the source up to the position in `mapping` at which a new last entry is inserted.
    pub(super) fn copy_to_end_of_entries(&mut self, state: &mut WriteState, mapping: Node) {
        let end = if mapping.node_type() == NodeType::BlockMapping {
            mapping.end()
        } else if let Some(last_entry) = mapping.entries().last() {
            last_entry.value.end()
        } else {
            mapping.parse_properties().content_start + 1
        };
        self.copy_to(state, end);
    }

    /// Writes the separator between two entries of `mapping`. In block style, this is a line break.
    /// In flow style, it is a comma, followed by a line break if the first key starts a line.
    pub(super) fn write_entry_separator(&mut self, state: &mut WriteState, mapping: Node) {
        if let NodeContext::BlockValue(column) = self.get_value_context(mapping) {
            return state.out.start_line(column);
        }
        state.out.push_str(",");
        match self.text.measure_indentation(mapping.find_first_token_offset()) {
            Some(column) => state.out.start_line(self.shift_column(column)),
            None => state.out.push_str(" "),
        }
    }

    fn write_new_entry(
        &mut self,
        state: &mut WriteState,
        new_entry: &NewEntry<'_, 'a>,
        mapping: Node,
        context: NodeContext,
    ) {
        StringSyntax::from_mapping(mapping).write_string(state.out, new_entry.name);
        state.out.push_str(":");
        self.write_edited_value(
            state,
            new_entry.merged_value,
            new_entry.value_edit,
            mapping,
            context,
        );
    }

    /// Writes the result of applying `value_edit` to `old_value`, after the key's colon.
    fn write_edited_value(
        &mut self,
        state: &mut WriteState,
        old_value: Option<Node<'a>>,
        value_edit: &ValueEdit<'a>,
        mapping: Node,
        context: NodeContext,
    ) {
        match (value_edit, value_edit.find_base_mapping(old_value), context) {
            (ValueEdit::Mapping(nested_edit), Some(old_value), NodeContext::BlockValue(_)) => {
                Self::write_expanded_value(state, old_value.resolve_alias(), context, nested_edit);
            }
            (ValueEdit::Mapping(nested_edit), None, NodeContext::BlockValue(column)) => {
                for new_entry in nested_edit.iter_new_entries(None) {
                    state.out.start_line(column + INDENT_WIDTH);
                    self.write_new_entry(
                        state,
                        &new_entry,
                        mapping,
                        NodeContext::BlockValue(column + INDENT_WIDTH),
                    );
                }
            }
            (
                ValueEdit::Mapping(_),
                _,
                NodeContext::Key | NodeContext::InFlow | NodeContext::BlockElement(_),
            )
            | (
                ValueEdit::Text(_)
                | ValueEdit::QuotedNumber(_)
                | ValueEdit::Copy(_)
                | ValueEdit::Sequence(_),
                _,
                _,
            ) => {
                state.out.write_space();
                flow::write_edited_value(
                    state.out,
                    old_value,
                    value_edit,
                    StringSyntax::from_mapping(mapping),
                );
            }
        }
    }

    /// Whether the merge key `entry` has to be expanded into plain keys, because one of its aliases
    /// cannot be kept. Go yq ignores a `<<` whose value is not an alias.
    fn is_merge_expansion_required(
        &self,
        state: &WriteState,
        entry: &Entry,
        mapping: Node,
    ) -> bool {
        let is_expanded_alias =
            |node: Node| node.node_type() == NodeType::Alias && !self.can_keep_alias(state, node);
        let is_followed_by_colon =
            |key: Node| self.text.get_byte(self.text.skip_blanks(key.end())) == Some(b':');
        mapping.node_type() != NodeType::Pair
            && entry.key.is_some_and(is_followed_by_colon)
            && (is_expanded_alias(entry.value) || entry.iter_merge_sources().any(is_expanded_alias))
    }

    /// Replaces the merge key `entry` with the entries of `merge`, and preserves its comments.
    /// Conflicting entries remain under a `<<` with an inline mapping.
    fn expand_merge(
        &mut self,
        state: &mut WriteState,
        entry: &Entry,
        merge: Merge<'a>,
        context: NodeContext,
    ) {
        let span = entry.key.unwrap_or(entry.value).start()..entry.value.end();
        self.remove_span(state, span.clone());
        let column =
            if let NodeContext::BlockValue(column) = context { Some(column) } else { None };
        for comment in self.source.find_comments(span) {
            state.out.push_str(&self.text[comment]);
            state.out.start_line(column.unwrap_or(self.shift_column(0) + INDENT_WIDTH));
        }
        let write_separator = |state: &mut WriteState, index: usize| match column {
            Some(column) if index > 0 => state.out.start_line(column),
            None if index > 0 => state.out.push_str(", "),
            Some(_) | None => {}
        };
        for (index, merged_entry) in merge.entries.iter().enumerate() {
            write_separator(state, index);
            match column {
                Some(column) => write_block_entry(state, merged_entry, column),
                None => flow::write_entry(state.out, merged_entry, None),
            }
        }
        if merge.entries.is_empty() || !merge.conflicting_entries.is_empty() {
            write_separator(state, merge.entries.len());
            flow::write_merge(state.out, &merge.conflicting_entries);
        }
        if let Some(column) = column {
            self.resume_copying(state, column);
        }
    }
}

fn write_block_entry(state: &mut WriteState, entry: &Entry, column: usize) {
    let has_simple_key = flow::has_simple_key(entry);
    state.out.push_str(if has_simple_key { "" } else { "? " });
    flow::write_key(state.out, entry);
    if !has_simple_key {
        state.out.start_line(column);
    }
    state.out.push_str(":");
    Copier::write_expanded_value(
        state,
        entry.value.resolve_alias(),
        NodeContext::BlockValue(column),
        MappingEdit::NONE,
    );
}
