//! Mapping lookups that resolve aliases and `<<` merge keys.

use foldhash::{HashMap, HashSet};

use super::tree::NodeFlags;
use super::{Field, Node};

/// A key and its value.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub field: Field,
    /// `None` if the index omits the key because `field` identifies the key completely.
    pub key: Option<Node<'a>>,
    pub value: Node<'a>,
}

/// The entries that one `<<` key merges into its mapping.
#[derive(Debug, Default)]
pub struct Merge<'a> {
    /// The entries that take effect.
    pub entries: Vec<Entry<'a>>,
    /// Merged entries whose key the mapping also defines before the `<<`. The YAML specification
    /// gives precedence to the mapping's explicit value, but kubectl uses the merged value.
    pub conflicting_entries: Vec<Entry<'a>>,
}

impl<'a> Entry<'a> {
    /// Returns the key as a string, or `None` if the key is a collection.
    pub fn name(&self) -> Option<&'a str> {
        self.key.map_or(Some(self.field.name()), Node::get_scalar_value)
    }

    /// Returns the nodes that a `<<` entry merges, highest precedence first. The iterator is empty
    /// for any other entry.
    pub fn iter_merge_sources(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let merge_value = (self.field == Field::Merge).then_some(self.value);
        let single_source = merge_value.filter(|value| !value.is_sequence());
        single_source.into_iter().chain(merge_value.into_iter().flat_map(Node::elements))
    }

    /// Whether the entry is a `<<` whose sources are all mappings, as YAML parsers require.
    pub fn is_merge(&self) -> bool {
        self.field == Field::Merge && self.iter_merge_sources().all(Node::is_mapping)
    }
}

impl<'a> Node<'a> {
    /// Returns a mapping's entries in source order, with `<<` entries unresolved. The iterator is
    /// empty for any other node.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> + Clone {
        let mut children = self.resolve_alias().iter_children_if(self.is_mapping());
        std::iter::from_fn(move || {
            let first_child = children.next()?;
            let key = first_child.has_flags(NodeFlags::KEY).then_some(first_child);
            let value = if key.is_some() { children.next()? } else { first_child };
            Some(Entry { field: value.field(), key, value })
        })
    }

    pub fn get(self, field: Field) -> Option<Node<'a>> {
        self.find_value(&|entry| entry.field == field)
    }

    /// Returns the result of [`Self::get`] for each of `fields`. Reads the entries only once, unless
    /// the mapping has a `<<` key.
    pub fn get_fields<const N: usize>(self, fields: [Field; N]) -> [Option<Node<'a>>; N] {
        let mut values = [None; N];
        for entry in self.entries() {
            if entry.field == Field::Merge {
                return fields.map(|field| self.get(field));
            }
            if let Some(index) = fields.iter().position(|field| *field == entry.field) {
                values[index] = Some(entry.value);
            }
        }
        values
    }

    pub fn get_by_name(self, name: &str) -> Option<Node<'a>> {
        self.find_value(&|entry| entry.name() == Some(name))
    }

    /// Returns the values at the key path `keys`. Each sequence on the path is flattened into its
    /// elements.
    pub fn find_values_at(self, keys: &[&str]) -> Vec<Node<'a>> {
        match keys {
            _ if self.is_sequence() => {
                self.elements().flat_map(|element| element.find_values_at(keys)).collect()
            }
            [] => vec![self],
            [key, rest @ ..] => {
                self.get_by_name(key).map_or(Vec::new(), |value| value.find_values_at(rest))
            }
        }
    }

    /// Returns the value of `field`, or `None` if the value is missing, null, empty or a
    /// collection.
    pub fn get_text(self, field: Field) -> Option<&'a str> {
        self.get(field)?.get_non_empty_text()
    }

    /// Returns the node's text, or `None` if the node is null, empty or a collection.
    pub fn get_non_empty_text(self) -> Option<&'a str> {
        self.text().filter(|text| !text.is_empty())
    }

    /// Returns the value of the last explicit entry that matches `predicate`. If no explicit entry
    /// matches, searches the merged mappings.
    fn find_value(self, predicate: &impl Fn(&Entry) -> bool) -> Option<Node<'a>> {
        let mut explicit_value = None;
        let mut has_merge_key = false;
        for entry in self.entries() {
            if entry.field == Field::Merge {
                has_merge_key = true;
            } else if predicate(&entry) {
                explicit_value = Some(entry.value);
            }
        }
        if explicit_value.is_some() || !has_merge_key {
            return explicit_value;
        }
        self.find_merged_value(predicate)
    }

    /// Returns the value that matches `predicate` in the mappings that this mapping merges.
    #[cold]
    fn find_merged_value(self, predicate: &impl Fn(&Entry) -> bool) -> Option<Node<'a>> {
        let find_in_sources = |entry: Entry<'a>| {
            entry.iter_merge_sources().find_map(|mapping| mapping.find_value(predicate))
        };
        self.entries().filter_map(find_in_sources).last()
    }

    /// Returns the first entry that repeats one of `fields`, within this mapping or within a merged
    /// mapping. `fields` has at most 32 elements.
    pub fn find_duplicate_key(self, fields: &[Field]) -> Option<Entry<'a>> {
        let mut seen_bits = 0u32;
        self.entries().find_map(|entry| {
            let Some(index) = fields.iter().position(|field| *field == entry.field) else {
                return entry
                    .iter_merge_sources()
                    .find_map(|mapping| mapping.find_duplicate_key(fields));
            };
            let is_duplicate = seen_bits & (1 << index) != 0;
            seen_bits |= 1 << index;
            is_duplicate.then_some(entry)
        })
    }

    /// Returns the effective entries: each `<<` entry is replaced by the entries that it merges.
    pub fn resolve_entries(self) -> Vec<Entry<'a>> {
        if !self.entries().any(|entry| entry.is_merge()) {
            return self.entries().collect();
        }
        let mut merges = self.resolve_merges().into_iter();
        let expand_entry = |entry: Entry<'a>| match entry.is_merge() {
            true => merges.next().unwrap_or_default().entries,
            false => vec![entry],
        };
        self.entries().flat_map(expand_entry).collect()
    }

    /// Returns one [`Merge`] for each entry that satisfies [`Entry::is_merge`], in source order.
    pub fn resolve_merges(self) -> Vec<Merge<'a>> {
        let entries: Vec<_> = self.entries().enumerate().collect();
        let explicit_indexes: HashMap<&str, usize> =
            entries.iter().filter_map(|(index, entry)| Some((entry.name()?, *index))).collect();
        let mut merged_names = HashSet::default();
        let mut merges = Vec::new();
        for (index, entry) in entries.iter().rev().filter(|(_, entry)| entry.is_merge()) {
            let mut merge = Merge::default();
            for merged_entry in entry.iter_merge_sources().flat_map(Node::resolve_entries) {
                if merged_entry.name().is_some_and(|name| !merged_names.insert(name)) {
                    continue;
                }
                match merged_entry.name().and_then(|name| explicit_indexes.get(name)) {
                    None => merge.entries.push(merged_entry),
                    Some(explicit_index) if explicit_index < index => {
                        merge.conflicting_entries.push(merged_entry)
                    }
                    Some(_) => {}
                }
            }
            merges.push(merge);
        }
        merges.reverse();
        merges
    }
}
