//! Applies edits to individual nodes of a source, and copies all other text verbatim.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::copier::{AnchorScope, Copier, IndentShift, NodeContext, WriteState};
use super::mapping_edit::ElementEdit;
use super::sequence::splice_sequence;
use super::{MappingEdit, ValueEdit};
use crate::output::IndentWriter;
use crate::parser::{Field, Node, NodeId, Source};

/// The edits for one source, which must be parsed with `IndexMode::Full`.
#[derive(Debug, Default)]
pub struct SourceEdits {
    /// The documents, sequence elements and mapping values to remove. A removed mapping value
    /// leaves its key with an empty value.
    pub removed_nodes: HashSet<NodeId>,
    /// The new value of each edited scalar.
    pub scalar_values: HashMap<NodeId, String>,
    /// The new `kind` of each edited mapping.
    pub kinds: HashMap<NodeId, String>,
    /// The annotations to set in each edited resource.
    pub annotations: HashMap<NodeId, Vec<(&'static str, String)>>,
    /// The string to insert before each given sequence element.
    pub inserted_before: HashMap<NodeId, String>,
    /// The elements to add to the sequence under each top-level key. A missing sequence is created.
    pub sequence_insertions: BTreeMap<String, NewElements>,
    /// The text that replaces the whole source. If set, all other edits are ignored.
    pub replacement_text: Option<String>,
}

/// The strings to prepend and append to a sequence.
#[derive(Debug, Default)]
pub struct NewElements {
    pub prepended: Vec<String>,
    pub appended: Vec<String>,
}

impl SourceEdits {
    /// Returns the text of `source` with the edits applied.
    pub fn apply_to_source(&self, source: &Source) -> String {
        if let Some(text) = &self.replacement_text {
            return text.clone();
        }
        IndentWriter::write_to_string(|out| {
            out.newline = source.newline;
            let state = &mut WriteState::new(out, source.format);
            let source_span = 0..source.text().len();
            let mut copier =
                Copier::new(source, source_span, IndentShift::default(), AnchorScope::From(0));
            for document in source.documents() {
                let root = document.root;
                if self.removed_nodes.contains(&root.id) {
                    copier.remove_span(state, document.span);
                } else if let Some(ValueEdit::Sequence(elements)) = self.build_sequence_edit(root) {
                    splice_sequence(&mut copier, state, root, &elements);
                } else {
                    copier.visit_node(
                        state,
                        root,
                        NodeContext::InFlow,
                        &self.build_root_edit(root),
                    );
                }
            }
            copier.finish(state);
        })
    }

    /// Returns the edit for the document whose root node is `root`.
    pub fn build_root_edit<'a>(&'a self, root: Node<'a>) -> MappingEdit<'a> {
        let mut edit = self.build_mapping_edit(root);
        if !root.is_mapping() {
            return edit;
        }
        for (key, NewElements { prepended: first, appended: last }) in &self.sequence_insertions {
            let mut elements: Vec<_> = first.iter().map(|text| ElementEdit::Text(text)).collect();
            elements.extend(
                root.get_by_name(key)
                    .into_iter()
                    .flat_map(|sequence| self.build_element_edits(sequence)),
            );
            elements.extend(last.iter().map(|text| ElementEdit::Text(text)));
            edit.set_value(key, ValueEdit::Sequence(elements));
        }
        edit
    }

    /// Returns the edit for `mapping` and its descendants. The edit is empty for a node that is not
    /// a mapping.
    fn build_mapping_edit<'a>(&'a self, mapping: Node<'a>) -> MappingEdit<'a> {
        let mut edit = MappingEdit::default();
        for entry in mapping.resolve_entries() {
            if let (Some(key), Some(value_edit)) =
                (entry.name(), self.build_value_edit(entry.value))
            {
                edit.set_value(key, value_edit);
            }
        }
        if let Some(kind) = self.kinds.get(&mapping.id) {
            edit.set_value(Field::Kind.name(), ValueEdit::Text(kind.into()));
        }
        edit.set_annotations(self.annotations.get(&mapping.id).cloned().unwrap_or_default());
        edit
    }

    /// Returns the edit for the mapping value `value`, or `None` if the value is unchanged.
    fn build_value_edit<'a>(&'a self, value: Node<'a>) -> Option<ValueEdit<'a>> {
        if self.removed_nodes.contains(&value.id) {
            let mut clearing_edit = MappingEdit::default();
            clearing_edit.discard_other_keys();
            return Some(ValueEdit::Mapping(clearing_edit));
        }
        if let Some(text) = self.scalar_values.get(&value.id) {
            return Some(ValueEdit::Text(text.into()));
        }
        if value.is_sequence() {
            return self.build_sequence_edit(value);
        }
        let edit = self.build_mapping_edit(value);
        (!edit.is_empty()).then_some(ValueEdit::Mapping(edit))
    }

    /// Returns the edit for `sequence`, or `None` if the sequence is unchanged.
    fn build_sequence_edit<'a>(&'a self, sequence: Node<'a>) -> Option<ValueEdit<'a>> {
        let elements = self.build_element_edits(sequence);
        let is_element_unchanged = |element: &ElementEdit| match element {
            ElementEdit::Kept(_, edit) => edit.is_empty(),
            ElementEdit::Text(_) => false,
        };
        let is_unchanged = elements.len() == sequence.elements().count()
            && elements.iter().all(is_element_unchanged);
        (!is_unchanged).then_some(ValueEdit::Sequence(elements))
    }

    fn build_element_edits<'a>(&'a self, sequence: Node<'a>) -> Vec<ElementEdit<'a>> {
        let mut elements = Vec::new();
        for element in sequence.elements() {
            if self.removed_nodes.contains(&element.id) {
                continue;
            }
            elements
                .extend(self.inserted_before.get(&element.id).map(|text| ElementEdit::Text(text)));
            elements.push(match self.scalar_values.get(&element.id) {
                Some(text) => ElementEdit::Text(text),
                None => ElementEdit::Kept(element, self.build_mapping_edit(element)),
            });
        }
        elements
    }
}
