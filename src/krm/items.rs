//! The top-level items of plain manifests.

use super::Object;
use crate::parser::{Field, Format, Node, Source};

pub fn iter_source_items(source: &Source) -> impl Iterator<Item = Node<'_>> {
    source.documents().flat_map(|document| iter_document_items(document.root))
}

/// Iterates over the top-level items of a document: the elements of `root` if it is a sequence of
/// resources, and otherwise `root` itself. Nested sequences, which tools such as jsonnet generate,
/// are flattened.
pub fn iter_document_items(root: Node) -> impl Iterator<Item = Node> {
    let (mut single_item, mut sequence_stack) = (None, Vec::new());
    if is_resource_sequence(root) {
        sequence_stack.push(root.elements());
    } else {
        single_item = Some(root);
    }
    let is_nested_sequence = |element: Node| {
        element.is_sequence()
            && (element.elements().all(|nested| nested.is_collection() || nested.is_null())
                || contains_resource(element))
    };
    std::iter::from_fn(move || {
        while let Some(elements) = sequence_stack.last_mut() {
            match elements.next() {
                Some(element) if is_nested_sequence(element) => {
                    sequence_stack.push(element.elements())
                }
                Some(element) => return Some(element),
                None => drop(sequence_stack.pop()),
            }
        }
        single_item.take()
    })
}

/// Whether `root` is a sequence that contains a resource, or an empty JSON array, which represents
/// zero resources. Any other sequence, such as a JSON patch, is an ordinary document.
pub fn is_resource_sequence(root: Node) -> bool {
    let is_empty_json = || root.source.format == Format::Json && !root.is_non_empty_collection();
    root.is_sequence() && (is_empty_json() || contains_resource(root))
}

fn contains_resource(sequence: Node) -> bool {
    sequence.elements().any(|element| is_resource_or_list(element) || contains_resource(element))
}

/// Whether `node` has a type and content, or is a list with a typed member. A `kind` alone is not
/// sufficient, because it is common in plain data. Content is required to exclude object references
/// such as `{apiVersion: v1, kind: Pod, name: web}`.
fn is_resource_or_list(node: Node) -> bool {
    let object = Object::new(node);
    if object.api_version.and(object.kind).is_some() {
        let content_fields = [Field::Metadata, Field::Spec, Field::Data, Field::Items];
        content_fields.into_iter().any(|field| node.get(field).is_some())
    } else {
        // A `List` may omit its `apiVersion`.
        object.has_list_suffix() && object.has_typed_member()
    }
}
