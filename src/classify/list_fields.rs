//! Determines which fields of a list are dropped by a split, and which are inherited by members.

use crate::krm::annotations::{self, AnnotationPolicy};
use crate::krm::{Object, is_header_field};
use crate::parser::{Entry, Field, Node};

/// A field of a list that a split drops.
#[derive(Debug)]
pub struct DroppedField<'a> {
    pub key: &'a str,
    /// The dropped keys of `labels` or `annotations`, or the value of `namespace`.
    pub names: Vec<&'a str>,
    /// Whether the field is a top-level key with a non-empty mapping or sequence that is not
    /// preserved through aliases.
    pub has_content: bool,
}

/// Returns the fields of `list` that its members do not inherit: first the fields in `metadata`,
/// then the top-level fields.
pub fn find_dropped_fields<'a>(list: &Object<'a>) -> Vec<DroppedField<'a>> {
    let iter_entries =
        |mapping: Option<Node<'a>>| mapping.into_iter().flat_map(Node::resolve_entries);
    let get_key = |entry: &Entry<'a>| entry.name().unwrap_or("?");
    let iter_keys = |entry: &Entry<'a>| {
        iter_entries(Some(entry.value)).map(move |nested_entry| get_key(&nested_entry))
    };
    let metadata_fields = iter_entries(list.metadata).filter_map(|entry| {
        let names: Vec<_> = match entry.field {
            Field::Namespace => list.namespace().into_iter().collect(),
            Field::Labels => iter_keys(&entry).collect(),
            Field::Annotations => iter_keys(&entry)
                .filter(|name| {
                    annotations::get_annotation_policy(name) == AnnotationPolicy::Dropped
                })
                .collect(),
            Field::ApiVersion
            | Field::Continue
            | Field::Data
            | Field::FunctionConfig
            | Field::GenerateName
            | Field::Group
            | Field::Items
            | Field::Kind
            | Field::ListKind
            | Field::Metadata
            | Field::Name
            | Field::Names
            | Field::Results
            | Field::Severity
            | Field::Spec
            | Field::Status
            | Field::Upstream
            | Field::Merge
            | Field::Other => {
                // A scalar, such as `resourceVersion`, describes only the list and is not reported.
                return entry.value.is_non_empty_collection().then_some((entry, Vec::new()));
            }
        };
        (!names.is_empty()).then_some((entry, names))
    });
    let metadata_fields = metadata_fields.map(|(entry, names)| DroppedField {
        key: get_key(&entry),
        names,
        has_content: false,
    });
    let top_level_entries = iter_entries(Some(list.node))
        .filter(|entry| !is_header_field(entry.field) && entry.field != Field::Items);
    let to_dropped_field = |entry: Entry<'a>| {
        let has_content =
            entry.value.is_non_empty_collection() && !has_only_alias_targets(entry.value);
        DroppedField { key: get_key(&entry), names: Vec::new(), has_content }
    };
    metadata_fields.chain(top_level_entries.map(to_dropped_field)).collect()
}

/// Whether `node` is the target of an alias, as in `x-common: &common {…}`, or a collection that
/// contains only such nodes.
fn has_only_alias_targets(node: Node) -> bool {
    let iter_children = || node.entries().map(|entry| entry.value).chain(node.elements());
    node.resolve_alias().is_aliased()
        || (node.has_references()
            && !node.is_pruned()
            && node.is_collection()
            && iter_children().all(has_only_alias_targets))
}

/// Returns the annotations that each member of `list` inherits: `outer_annotations`, which come
/// from the enclosing lists, then the annotations of `list`, which override them.
pub(super) fn collect_inherited_annotations<'a>(
    list: &Object<'a>,
    outer_annotations: &[(&'a str, Node<'a>)],
) -> Vec<(&'a str, Node<'a>)> {
    let list_annotations = list.annotations().into_iter().flat_map(Node::resolve_entries);
    let list_annotations = list_annotations.filter_map(|entry| Some((entry.name()?, entry.value)));
    let mut inherited = outer_annotations.to_vec();
    for (name, value) in list_annotations
        .filter(|(name, _)| annotations::get_annotation_policy(name) == AnnotationPolicy::Inherited)
    {
        inherited.retain(|(outer_name, _)| *outer_name != name);
        inherited.push((name, value));
    }
    inherited
}
