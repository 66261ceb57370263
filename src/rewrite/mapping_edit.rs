//! Edits that are applied to a mapping while it is copied.

use std::borrow::Cow;

use crate::parser::{Entry, Field, Merge, Node};

/// The new value of a key.
#[derive(Debug)]
pub enum ValueEdit<'a> {
    Text(Cow<'a, str>),
    /// A number that is written as a quoted string, because annotation values are strings.
    QuotedNumber(String),
    /// A copy of another node, in the same scalar style.
    Copy(Node<'a>),
    /// The existing mapping with the nested edit applied, or a new mapping if there is none.
    Mapping(MappingEdit<'a>),
    /// A sequence of the given elements. The `Kept` elements must be in their original order.
    Sequence(Vec<ElementEdit<'a>>),
}

/// An element of a [`ValueEdit::Sequence`].
#[derive(Debug)]
pub enum ElementEdit<'a> {
    Kept(Node<'a>, MappingEdit<'a>),
    Text(&'a str),
}

#[derive(Debug, Default)]
pub struct MappingEdit<'a> {
    value_edits: Vec<(&'a str, ValueEdit<'a>)>,
    discards_other_keys: bool,
}

/// An entry that a [`MappingEdit`] adds to a mapping.
#[derive(Debug)]
pub(super) struct NewEntry<'p, 'a> {
    pub name: &'a str,
    pub value_edit: &'p ValueEdit<'a>,
    /// The value that this key has through a `<<`. A nested edit is applied to a copy of this
    /// value.
    pub merged_value: Option<Node<'a>>,
}

/// A part of an edited mapping.
#[derive(Debug)]
pub(super) enum MappingPart<'p, 'a> {
    /// New entries that precede the existing entries.
    Prepended(Vec<NewEntry<'p, 'a>>),
    Existing(Entry<'a>, Option<&'p ValueEdit<'a>>),
    /// A `<<` entry, and the merged entries that the edit does not override.
    Merge(Entry<'a>, Merge<'a>),
    /// New entries that follow the existing entries.
    Appended(Vec<NewEntry<'p, 'a>>),
}

impl ValueEdit<'_> {
    /// Returns `old_value` if it is a mapping whose other keys this edit preserves, and `None` if
    /// the edit replaces the whole value.
    pub(super) fn find_base_mapping<'n>(&self, old_value: Option<Node<'n>>) -> Option<Node<'n>> {
        old_value.filter(|old_value| {
            old_value.is_mapping()
                && matches!(self, Self::Mapping(nested_edit) if !nested_edit.discards_other_keys)
        })
    }
}

impl<'a> MappingEdit<'a> {
    pub const NONE: &'static MappingEdit<'static> =
        &MappingEdit { value_edits: Vec::new(), discards_other_keys: false };

    pub fn is_empty(&self) -> bool {
        self.value_edits.is_empty() && !self.discards_other_keys
    }

    /// Makes this nested edit replace the existing mapping, so that only the keys it sets remain.
    pub fn discard_other_keys(&mut self) {
        self.discards_other_keys = true;
    }

    pub fn set_value(&mut self, name: &'a str, value_edit: ValueEdit<'a>) {
        match self.value_edits.iter_mut().find(|(key, _)| *key == name) {
            Some((_, existing_edit)) => *existing_edit = value_edit,
            None => self.value_edits.push((name, value_edit)),
        }
    }

    /// Calls `update` with the nested edit for `metadata.annotations`.
    pub fn edit_annotations(&mut self, update: impl FnOnce(&mut Self)) {
        self.edit_nested_mapping(Field::Metadata, |metadata| {
            metadata.edit_nested_mapping(Field::Annotations, update)
        });
    }

    pub fn set_annotations(&mut self, entries: impl IntoIterator<Item = (&'a str, String)>) {
        for (key, text) in entries {
            self.edit_annotations(|annotations| {
                annotations.set_value(key, ValueEdit::Text(text.into()))
            });
        }
    }

    /// Calls `update` with the nested edit for `field`. An empty nested edit is not stored.
    fn edit_nested_mapping(&mut self, field: Field, update: impl FnOnce(&mut Self)) {
        let existing_index = self.value_edits.iter().position(|(name, _)| *name == field.name());
        let existing_edit = existing_index.map(|index| self.value_edits.remove(index).1);
        let mut nested_edit = match existing_edit {
            Some(ValueEdit::Mapping(nested_edit)) => nested_edit,
            Some(
                ValueEdit::Text(_)
                | ValueEdit::QuotedNumber(_)
                | ValueEdit::Copy(_)
                | ValueEdit::Sequence(_),
            )
            | None => Self::default(),
        };
        update(&mut nested_edit);
        if !nested_edit.is_empty() {
            self.value_edits.push((field.name(), ValueEdit::Mapping(nested_edit)));
        }
    }

    /// Iterates over the parts of `mapping` with this edit applied, in output order.
    ///
    /// New keys are prepended, because a host that removes its annotation also removes the comments
    /// that follow the annotation. A key that overrides a `<<` is appended, so that it takes
    /// precedence in every parser. A new `metadata` key is also appended.
    pub(super) fn iter_parts(
        &self,
        mapping: Option<Node<'a>>,
    ) -> impl Iterator<Item = MappingPart<'_, 'a>> {
        let is_prepended = |new_entry: &NewEntry| {
            new_entry.merged_value.is_none() && new_entry.name != Field::Metadata.name()
        };
        let (prepended, appended): (Vec<_>, Vec<_>) =
            self.iter_new_entries(mapping).partition(is_prepended);
        let mut merges = None;
        let existing = mapping.into_iter().flat_map(Node::entries).map(move |entry| {
            if !entry.is_merge() {
                return MappingPart::Existing(entry, self.find_value_edit(&entry));
            }
            let merges = merges.get_or_insert_with(|| {
                mapping.map(Node::resolve_merges).unwrap_or_default().into_iter()
            });
            let mut merge = merges.next().unwrap_or_default();
            merge.entries.retain(|merged_entry| self.find_value_edit(merged_entry).is_none());
            MappingPart::Merge(entry, merge)
        });
        std::iter::once(MappingPart::Prepended(prepended))
            .chain(existing)
            .chain([MappingPart::Appended(appended)])
    }

    fn find_value_edit(&self, entry: &Entry) -> Option<&ValueEdit<'a>> {
        if self.is_empty() {
            return None;
        }
        let key = entry.name()?;
        self.value_edits.iter().find(|(name, _)| *name == key).map(|(_, value_edit)| value_edit)
    }

    /// Iterates over the edits for keys that are not explicit entries of `mapping`.
    pub(super) fn iter_new_entries(
        &self,
        mapping: Option<Node<'a>>,
    ) -> impl Iterator<Item = NewEntry<'_, 'a>> {
        self.value_edits.iter().filter_map(move |(name, value_edit)| {
            let merged_value = mapping.and_then(|mapping| mapping.get_by_name(name));
            let has_explicit_key =
                |mapping: Node| mapping.entries().any(|entry| entry.name() == Some(name));
            let is_explicit = merged_value.is_some() && mapping.is_some_and(has_explicit_key);
            (!is_explicit).then_some(NewEntry { name, value_edit, merged_value })
        })
    }
}
