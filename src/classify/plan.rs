//! The classification results for one source.

use std::ops::Range;

use super::document_index::DocumentIndexes;
use super::{ListRule, ResourceRule};
use crate::krm::{FileRef, ListLikeness, Object};
use crate::parser::{Field, Node, NodeId, Source};

/// The effect of the split on an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Kept(ResourceRule),
    /// The item is a list, and its members replace it.
    Split(ListRule),
    /// The item produces no output: it is a null member, an invalid item or a host's placeholder.
    Omitted,
}

/// An error or a warning about an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    NullMember,
    /// The list has a `metadata.continue` token, so it is one page of a longer API response.
    PartialPage,
    ListFieldsDropped,
    /// A document has resources under `items`, but neither `apiVersion` nor `kind`. The document is
    /// kept.
    UntypedDocument,
    MemberNotMapping,
    MemberUntyped,
    /// A typed list, such as a `PodList`, lacks the `apiVersion` that a member has to inherit.
    ListWithoutApiVersion,
    /// The member needs inherited annotations, but the given field is not a mapping.
    CannotAnnotate(Field),
    ItemsNotSequence,
    /// A list has no `items`, but has a non-empty collection under another key.
    ItemsMissing,
    /// The object has the `items` of a list, but the input ends before its `kind` is complete.
    Truncated,
    /// The data that members inherit from the list exceeds the expansion limit.
    TooLarge,
    DuplicateKey {
        field: Field,
        value: NodeId,
    },
}

impl Problem {
    pub fn is_error(self) -> bool {
        match self {
            Self::NullMember
            | Self::PartialPage
            | Self::ListFieldsDropped
            | Self::UntypedDocument => false,
            Self::MemberNotMapping
            | Self::MemberUntyped
            | Self::ListWithoutApiVersion
            | Self::CannotAnnotate(_)
            | Self::ItemsNotSequence
            | Self::ItemsMissing
            | Self::Truncated
            | Self::TooLarge
            | Self::DuplicateKey { .. } => true,
        }
    }
}

/// The storage for one item. A plan has a record for every top-level item and member, so the size
/// of this type affects peak memory.
#[derive(Debug)]
pub(super) struct ItemRecord {
    pub node: NodeId,
    /// The index in [`Plan::lists`] of the enclosing list, or [`NO_LIST`].
    pub list_index: u32,
    pub position: u32,
    pub disposition: Disposition,
    pub list_likeness: ListLikeness,
    pub is_inline: bool,
}

impl ItemRecord {
    /// Creates an unclassified record, whose disposition is `Omitted`.
    pub fn new(node: Node, list_index: u32, position: usize, is_inline: bool) -> Self {
        let position = position as u32;
        Self {
            node: node.id,
            list_index,
            position,
            disposition: Disposition::Omitted,
            list_likeness: ListLikeness::None,
            is_inline,
        }
    }
}

pub(super) const NO_LIST: u32 = u32::MAX;

/// The properties of a split list that apply to its members.
#[derive(Debug)]
pub struct List<'a> {
    pub(super) item_index: usize,
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub name: Option<&'a str>,
    pub member_kind: Option<&'a str>,
    /// The annotations that each member inherits, including annotations of enclosing lists.
    pub inherited_annotations: Box<[(&'a str, Node<'a>)]>,
    pub(super) file: Option<Box<FileRef<'a>>>,
}

impl<'a> List<'a> {
    pub fn file(&self) -> Option<FileRef<'a>> {
        self.file.as_deref().copied()
    }
}

/// The classified items of a source in depth-first order: each list is followed by its members.
#[derive(Debug)]
pub struct Plan<'a> {
    pub source: &'a Source,
    pub(super) records: Vec<ItemRecord>,
    pub(super) lists: Vec<List<'a>>,
    pub(super) problems: Vec<(usize, Problem)>,
    pub(super) document_indexes: DocumentIndexes,
}

/// A top-level item or a member.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub plan: &'a Plan<'a>,
    pub index: usize,
}

impl<'a> Plan<'a> {
    pub fn iter_items(&self) -> impl Iterator<Item = Item<'_>> + Clone {
        self.iter_range(0..self.records.len())
    }

    fn iter_range(&self, indexes: Range<usize>) -> impl Iterator<Item = Item<'_>> + Clone {
        indexes.map(|index| Item { plan: self, index })
    }

    pub fn iter_top_level_items(&self) -> impl Iterator<Item = Item<'_>> {
        self.iter_items().filter(|item| !item.is_member())
    }

    /// Iterates over the items that are written to the output.
    pub fn iter_resources(&self) -> impl Iterator<Item = Item<'_>> + Clone {
        self.iter_items().filter(Item::is_kept)
    }

    /// Returns [`Item::object`] for the item at `index`. The result borrows the source, so it can
    /// outlive the plan.
    pub fn get_object(&self, index: usize) -> Object<'a> {
        let record = &self.records[index];
        let raw_object = Object::new(self.source.get_node(record.node));
        let list = self.lists.get(record.list_index as usize);
        list.map_or(raw_object, |list| {
            raw_object.with_default_type(list.api_version, list.member_kind)
        })
    }

    pub fn lists(&self) -> &[List<'a>] {
        &self.lists
    }

    pub fn has_lists(&self) -> bool {
        !self.lists.is_empty()
    }

    pub fn iter_problems(&self) -> impl Iterator<Item = (Item<'_>, Problem)> {
        self.problems.iter().map(|&(index, problem)| (Item { plan: self, index }, problem))
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|(_, problem)| problem.is_error())
    }

    /// Sets the disposition of each top-level resource that matches `predicate` to `Omitted`.
    pub fn omit_resources(&mut self, predicate: impl Fn(&Object) -> bool) {
        for record in self.records.iter_mut().filter(|record| record.list_index == NO_LIST) {
            let is_kept = matches!(record.disposition, Disposition::Kept(_));
            if is_kept && predicate(&Object::new(self.source.get_node(record.node))) {
                record.disposition = Disposition::Omitted;
            }
        }
    }
}

impl<'a> Item<'a> {
    fn record(&self) -> &'a ItemRecord {
        &self.plan.records[self.index]
    }

    /// Returns the item's node, which may be an unresolved alias.
    pub fn node(&self) -> Node<'a> {
        self.plan.source.get_node(self.record().node)
    }

    /// Returns the item as an object, with the `apiVersion` and `kind` that it has after
    /// extraction.
    pub fn object(&self) -> Object<'a> {
        self.plan.get_object(self.index)
    }

    /// Returns a key that is unique among the items of all plans: the plan's memory address and the
    /// item's index.
    pub fn address(&self) -> (usize, usize) {
        (std::ptr::from_ref(self.plan).addr(), self.index)
    }

    pub fn disposition(&self) -> Disposition {
        self.record().disposition
    }

    pub fn list_likeness(&self) -> ListLikeness {
        self.record().list_likeness
    }

    pub fn is_kept(&self) -> bool {
        matches!(self.disposition(), Disposition::Kept(_))
    }

    pub fn is_member(&self) -> bool {
        self.record().list_index != NO_LIST
    }

    /// Whether the item is written directly in its list or sequence. Returns `false` if that list
    /// or sequence is reached through an alias or a merge key.
    pub fn is_inline(&self) -> bool {
        self.record().is_inline
    }

    /// Returns the item's index in its list's `items`, or among the top-level items.
    pub fn position(&self) -> usize {
        self.record().position as usize
    }

    /// Returns the enclosing list, or `None` for a top-level item.
    pub fn list(&self) -> Option<&'a List<'a>> {
        self.plan.lists.get(self.record().list_index as usize)
    }

    pub fn parent(&self) -> Option<Self> {
        self.list().map(|list| Self { plan: self.plan, index: list.item_index })
    }

    /// Iterates over the item and then its enclosing lists, from innermost to outermost.
    pub fn iter_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), Self::parent)
    }

    /// Returns the outermost enclosing list, or the item itself if it is not a member.
    pub fn find_top_level_item(self) -> Self {
        self.iter_ancestors().last().unwrap_or(self)
    }

    /// Whether the item is a list without non-null members.
    pub fn is_empty_list(&self) -> bool {
        matches!(self.disposition(), Disposition::Split(_))
            && self.object().iter_members().next().is_none()
    }

    /// Iterates over the output resources of a top-level item: the item itself if it is kept, and
    /// otherwise its members at any depth.
    pub fn iter_resources(self) -> impl Iterator<Item = Self> + Clone {
        let members = self.plan.iter_range(self.index + 1..self.plan.records.len());
        std::iter::once(self).chain(members.take_while(Self::is_member)).filter(Self::is_kept)
    }
}
