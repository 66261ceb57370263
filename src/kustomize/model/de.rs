//! Deserializes a node into a serde struct with kustomize's rules:
//!
//! - Keys are case-insensitive, so `Target` matches the field `target`.
//! - `<<` merge keys and aliases are resolved.
//! - A null deserializes as empty. So does a value of the wrong type, which kustomize itself
//!   reports as an error.

use std::fmt;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};

use crate::parser::{Entry, Node, NodeId};

/// Deserializes `node` into a `T`. Panics if a field of `T` is missing and has no default.
pub fn deserialize_node<'n, T: Deserialize<'n>>(node: Node<'n>) -> T {
    T::deserialize(NodeDeserializer(node)).expect("every field has a default")
}

/// A deserialized value with the ID of its node. `deserialize_struct` detects this type by name.
#[derive(serde::Deserialize)]
pub struct Located<T> {
    pub id: NodeId,
    pub value: T,
}

/// Omits `value`, which may be secret: it can be an inline patch, or a URL with a token.
impl<T> fmt::Debug for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Located").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Returns the key of `mapping` that matches `field` case-insensitively, or `field` if no key
/// matches.
pub fn find_key_spelling<'n>(mapping: Node<'n>, field: &'n str) -> &'n str {
    find_entry(&collect_entries(mapping), field).and_then(|entry| entry.name()).unwrap_or(field)
}

/// Returns the entries of `mapping`, with merge keys resolved. In kustomize, a `<<` overrides the
/// keys before it, so the overriding entries are appended last and take precedence.
fn collect_entries(mapping: Node<'_>) -> Vec<Entry<'_>> {
    let mut entries = mapping.resolve_entries();
    if mapping.entries().any(|entry| entry.is_merge()) {
        entries.extend(
            mapping.resolve_merges().into_iter().flat_map(|merge| merge.conflicting_entries),
        );
    }
    entries
}

/// Returns the entry whose key matches `field` case-insensitively. kustomize sorts the keys and
/// uses the last match.
fn find_entry<'n>(entries: &[Entry<'n>], field: &str) -> Option<Entry<'n>> {
    let is_match = |entry: &&Entry| entry.name().is_some_and(|key| key.eq_ignore_ascii_case(field));
    entries.iter().filter(is_match).max_by_key(|entry| entry.name()).copied()
}

#[derive(Debug)]
struct NodeDeserializer<'n>(Node<'n>);

impl<'n> IntoDeserializer<'n, Error> for NodeDeserializer<'n> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'n> Deserializer<'n> for NodeDeserializer<'n> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'n>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.0.text().unwrap_or_default())
    }

    fn deserialize_bool<V: Visitor<'n>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.text().unwrap_or_default();
        let true_literals = ["true", "yes", "y", "on"];
        visitor.visit_bool(true_literals.iter().any(|literal| literal.eq_ignore_ascii_case(text)))
    }

    /// Visits the node's ID, because `Located::id` is the only numeric field that is deserialized.
    fn deserialize_u32<V: Visitor<'n>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(self.0.id.into())
    }

    fn deserialize_option<V: Visitor<'n>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'n>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.0.elements().map(NodeDeserializer)))
    }

    fn deserialize_struct<V: Visitor<'n>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == "Located" {
            let id_and_value = [NodeDeserializer(self.0), self];
            return visitor.visit_seq(SeqDeserializer::new(id_and_value.into_iter()));
        }
        let entries = collect_entries(self.0);
        let present_fields = fields.iter().filter_map(|field| {
            let entry = find_entry(&entries, field)?;
            Some((*field, NodeDeserializer(entry.value)))
        });
        visitor.visit_map(MapDeserializer::new(present_fields))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'n>>
        i8 i16 i32 i64 u8 u16 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map enum identifier ignored_any
    }
}
