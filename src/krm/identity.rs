//! The key by which a cluster identifies a resource.

use super::Object;
use crate::parser::{Field, Node};

/// A cluster stores one resource for each value of this type, whatever its API version. kustomize
/// distinguishes versions too, and has its own `ResourceId`.
///
/// `Text` is `&str` while the object's source is in memory, and `String` otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity<Text> {
    group: Text,
    kind: Text,
    namespace: Option<Text>,
    name: Text,
}

impl<'a> Identity<&'a str> {
    /// Returns `None` if `object` lacks `kind` or `metadata.name`.
    pub fn from_object(object: &Object<'a>) -> Option<Self> {
        let [namespace, name] = object.metadata?.get_fields([Field::Namespace, Field::Name]);
        Some(Self {
            group: object.group(),
            kind: object.kind?,
            namespace: namespace.and_then(Node::get_non_empty_text),
            name: name?.get_non_empty_text()?,
        })
    }
}

impl Identity<String> {
    /// Returns the identity of any `object`: `generateName` replaces a missing name, and other
    /// missing fields are empty.
    pub fn from_document(object: &Object) -> Self {
        Self {
            group: object.group().into(),
            kind: object.kind.unwrap_or_default().into(),
            namespace: object.namespace().map(Into::into),
            name: object.get_name_or_generate_name().unwrap_or_default().into(),
        }
    }
}
