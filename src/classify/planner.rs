//! Builds a plan by applying the rule table to each item, and recursively to the members of lists.

use super::crds::{is_crd, may_be_crd_spec};
use super::document_index::DocumentIndexes;
use super::list_fields::{collect_inherited_annotations, find_dropped_fields};
use super::plan::{ItemRecord, NO_LIST};
use super::rules::Classification;
use super::{Classifier, Disposition, Item, List, Plan, Problem};
use crate::krm::{FileRef, Object, is_header_field};
use crate::limits;
use crate::parser::{Field, Node, NodeType, Source};

impl<'a> Plan<'a> {
    pub fn new(
        source: &'a Source,
        items: impl Iterator<Item = Node<'a>>,
        classifier: &Classifier<'_, 'a>,
    ) -> Self {
        let (records, lists, problems, document_indexes) = Default::default();
        let mut plan = Self { source, records, lists, problems, document_indexes };
        let mut previous_end = 0;
        for (position, node) in items.enumerate() {
            // If a nested sequence is an alias, its elements precede it in the source text.
            let is_inline = node.start() >= previous_end;
            previous_end = previous_end.max(node.end());
            plan.add_item(ItemRecord::new(node, NO_LIST, position, is_inline), classifier);
        }
        if plan.has_lists() {
            plan.document_indexes = DocumentIndexes::new(&plan);
            plan.problems
                .extend(plan.find_oversized_list().map(|index| (index, Problem::TooLarge)));
        }
        plan
    }

    /// Returns the item index of the list at which the total size of inherited data exceeds the
    /// expansion limit, or `None` if the total is within the limit.
    fn find_oversized_list(&self) -> Option<usize> {
        let header_sizes = self.source.documents().map(|document| {
            let header = document.parse_header();
            header.directives.concat().len()
                + header.source_comment.map_or(0, |comment| comment.len())
        });
        let max_header_bytes = header_sizes.max().unwrap_or(0);
        let bytes_per_member: Vec<_> = self
            .lists
            .iter()
            .map(|list| (estimate_inherited_bytes(list) + max_header_bytes) as u64)
            .collect();
        let mut total_bytes = 0;
        let exceeding_index = self.records.iter().position(|record| {
            total_bytes += bytes_per_member.get(record.list_index as usize).unwrap_or(&0);
            total_bytes > limits::compute_max_expansion_bytes(self.source.text().len())
        });
        Some(Item { plan: self, index: exceeding_index? }.parent()?.index)
    }

    /// Appends `record` to the plan, and classifies and validates its item. An item with an error
    /// keeps the disposition `Omitted`.
    fn add_item(&mut self, record: ItemRecord, classifier: &Classifier<'_, 'a>) {
        let index = self.records.len();
        let node = self.source.get_node(record.node);
        let list = self.lists.get(record.list_index as usize);
        self.records.push(record);

        let mut object = Object::new(node);
        if let Some(list) = list {
            if !node.is_mapping() {
                let problem =
                    if node.is_null() { Problem::NullMember } else { Problem::MemberNotMapping };
                return self.problems.push((index, problem));
            }
            object = object.with_default_type(list.api_version, list.member_kind);
        }
        let classification = classifier.classify_object(&object);
        let problem =
            find_duplicate_key_error(&object, classification).or_else(|| match classification {
                Classification::Resource(_) if is_truncated(&object) => Some(Problem::Truncated),
                Classification::Resource(_) => {
                    list.and_then(|list| find_member_error(&object, list))
                }
                Classification::List(_) => {
                    find_list_error(&object).or_else(|| find_api_version_error(&object, classifier))
                }
            });
        if let Some(problem) = problem {
            return self.problems.push((index, problem));
        }
        self.records[index].list_likeness = object.detect_list_likeness();
        match classification {
            Classification::Resource(rule) => {
                self.records[index].disposition = Disposition::Kept(rule);
                if is_untyped_list(&object) {
                    self.problems.push((index, Problem::UntypedDocument));
                }
            }
            Classification::List(rule) => {
                self.records[index].disposition = Disposition::Split(rule);
                self.add_list(index, object, classifier);
            }
        }
    }

    /// Records `object`, the item at `index`, as a list, reports its warnings and adds its members.
    fn add_list(&mut self, index: usize, object: Object<'a>, classifier: &Classifier<'_, 'a>) {
        let outer_list = self.lists.get(self.records[index].list_index as usize);
        let list = List {
            item_index: index,
            api_version: object.api_version,
            kind: object.kind,
            name: object.get_name_or_generate_name(),
            member_kind: classifier.find_member_kind(&object),
            inherited_annotations: collect_inherited_annotations(
                &object,
                outer_list.map_or(&[], |list| &list.inherited_annotations),
            )
            .into(),
            file: FileRef::from_object(&object, outer_list.and_then(List::file)).map(Box::new),
        };
        let list_index = self.lists.len() as u32;
        self.lists.push(list);

        if object.metadata.and_then(|metadata| metadata.get_text(Field::Continue)).is_some() {
            self.problems.push((index, Problem::PartialPage));
        }
        if !find_dropped_fields(&object).is_empty() {
            self.problems.push((index, Problem::ListFieldsDropped));
        }
        let Some(items) = object.items() else { return };
        let is_inline = self.records[index].is_inline
            && object.node.node_type() != NodeType::Alias
            && items.node_type() != NodeType::Alias
            && object.node.entries().any(|entry| entry.field == Field::Items);
        for (position, member) in items.elements().enumerate() {
            self.add_item(ItemRecord::new(member, list_index, position, is_inline), classifier);
        }
    }
}

/// Returns an estimate of the output bytes that each member inherits from `list`.
fn estimate_inherited_bytes(list: &List) -> usize {
    let estimate_size = |value: Node| {
        if value.is_collection() && value.resolve_alias().has_references() {
            value.source.text().len()
        } else {
            value.resolve_alias().span().len()
        }
    };
    let strings = [list.api_version, list.member_kind, list.file().map(|file| file.path)];
    let annotation_sizes =
        list.inherited_annotations.iter().map(|(name, value)| name.len() + estimate_size(*value));
    // Each string counts three times, because the member's result repeats it.
    annotation_sizes.chain(strings.into_iter().flatten().map(|text| 3 * text.len())).sum()
}

/// Returns an error if `object` repeats a key that classification reads. YAML parsers disagree on
/// which duplicate takes precedence, so no classification may depend on such a key.
fn find_duplicate_key_error(object: &Object, classification: Classification) -> Option<Problem> {
    use Field::*;
    let find_in_crd = || {
        if !is_crd(object) {
            return None;
        }
        object.node.find_duplicate_key(&[Spec]).or_else(|| {
            let spec = object.node.get(Field::Spec).filter(may_be_crd_spec)?;
            spec.find_duplicate_key(&[Group, Names])
                .or_else(|| spec.get(Names)?.find_duplicate_key(&[Kind, ListKind]))
        })
    };
    let metadata_fields: &[Field] = match classification {
        Classification::List(_) => &[Name, GenerateName, Annotations],
        Classification::Resource(_) => &[Name, GenerateName],
    };
    let entry = (object.node.find_duplicate_key(&[ApiVersion, Kind, Metadata, Items]))
        .or_else(|| object.metadata?.find_duplicate_key(metadata_fields))
        .or_else(find_in_crd)?;
    Some(Problem::DuplicateKey { field: entry.field, value: entry.value.id })
}

/// Whether `object` appears to be a `List` that is truncated before the end of its `kind`. kubectl
/// prints a list's keys in the order `apiVersion`, `items`, `kind`.
fn is_truncated(object: &Object) -> bool {
    let kind = object.kind.unwrap_or_default();
    if kind == "List" || !"List".starts_with(kind) || object.api_version.is_none() {
        return false;
    }
    let is_resource = |member: Node| {
        [Field::ApiVersion, Field::Kind, Field::Metadata]
            .iter()
            .any(|field| member.get(*field).is_some())
    };
    let Some(items) = object.items() else { return false };
    // If the input ends within the first key of the first member, no member has a key.
    let is_truncated_in_first_key = object.api_version == Some("v1")
        && object.node.entries().count() == 2
        && "- apiVersion".starts_with(items.raw_text().trim_end());
    !object.is_named() && (is_truncated_in_first_key || object.iter_members().any(is_resource))
}

fn is_untyped_list(object: &Object) -> bool {
    object.api_version.or(object.kind).is_none() && object.has_typed_member()
}

/// Returns an error if the typed `list` lacks an `apiVersion` that a member has to inherit. Such
/// members may omit their type, so the error is reported on the list.
fn find_api_version_error<'a>(
    list: &Object<'a>,
    classifier: &Classifier<'_, 'a>,
) -> Option<Problem> {
    let is_missing_api_version =
        |member: Node| member.is_mapping() && member.get_text(Field::ApiVersion).is_none();
    let is_error = list.api_version.is_none()
        && classifier.find_member_kind(list).is_some()
        && list.iter_members().any(is_missing_api_version);
    is_error.then_some(Problem::ListWithoutApiVersion)
}

/// Returns an error if `items` is neither a sequence nor null, or if `list` has no `items` but has
/// content under another key.
fn find_list_error(list: &Object) -> Option<Problem> {
    match list.items() {
        Some(items) => {
            (!items.is_sequence() && !items.is_null()).then_some(Problem::ItemsNotSequence)
        }
        None => {
            let mut entries = list.node.resolve_entries().into_iter();
            let has_content = entries.any(|entry| {
                !is_header_field(entry.field) && entry.value.is_non_empty_collection()
            });
            has_content.then_some(Problem::ItemsMissing)
        }
    }
}

/// Returns an error if `member` has no valid type, or cannot receive the annotations of `list`.
fn find_member_error(member: &Object, list: &List) -> Option<Problem> {
    let is_collection = |field| member.node.get(field).is_some_and(Node::is_collection);
    if member.kind.and(member.api_version).is_none()
        || is_collection(Field::Kind)
        || is_collection(Field::ApiVersion)
    {
        return Some(Problem::MemberUntyped);
    }
    if list.inherited_annotations.is_empty() && list.file.is_none() {
        return None;
    }
    member.find_non_mapping_metadata().map(Problem::CannotAnnotate).or_else(|| {
        let entry = member.metadata?.find_duplicate_key(&[Field::Annotations])?;
        Some(Problem::DuplicateKey { field: entry.field, value: entry.value.id })
    })
}
