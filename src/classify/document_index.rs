//! Assigns kpt's index annotations, so that members stay in their list's file and the file's
//! documents stay in order.
//!
//! kpt fails unless each pair of path and index is unique, and under a selector it keeps only one
//! output for each ID. Members therefore get the list's path and a new index, but never its IDs.

use std::fmt;

use foldhash::{HashMap, HashSet};

use super::{Item, List, Plan};
use crate::krm::FileRef;
use crate::krm::annotations::{INDEX, SELECTION_ID};

/// The maximum number of leading zeros in an index. The limit keeps the output size linear in the
/// length of a list.
const MAX_LEADING_ZEROS: u16 = 500;
/// An index greater than the index of any existing document in a file.
const END_OF_FILE_INDEX: u32 = 1_000_000;

impl<'a> Item<'a> {
    /// Returns the file from which the host read the item, or `None` if no annotation specifies it.
    pub fn find_file(&self) -> Option<FileRef<'a>> {
        FileRef::from_object(&self.object(), self.list().and_then(List::file))
    }

    /// Returns the item's index annotation in the input, or `None` if it is missing or not a
    /// number.
    pub fn parse_explicit_index(&self) -> Option<u32> {
        self.object().find_annotation(INDEX)?.parse().ok()
    }

    /// Returns the item's index in its file after the split, or `None` if no new index is assigned.
    pub fn get_new_index(&self) -> Option<DocumentIndex> {
        self.plan.document_indexes.new_indexes.get(self.index).copied().flatten()
    }
}

/// The index of a document in its file. kpt sorts indexes numerically but compares them as strings,
/// so `3` and `03` are distinct indexes with the same sort key.
#[derive(Clone, Copy, Debug)]
pub struct DocumentIndex {
    pub number: u32,
    leading_zeros: u16,
}

/// The document indexes of a plan's resources after the split.
#[derive(Debug, Default)]
pub(super) struct DocumentIndexes {
    /// The new index of each item, by [`Item::index`]. The vector is empty if no list has a file.
    new_indexes: Vec<Option<DocumentIndex>>,
}

/// The input document index of an item's top-level item, paired with [`Item::index`].
type IndexedItem = (Option<u32>, usize);

impl DocumentIndexes {
    pub fn new(plan: &Plan) -> Self {
        if plan.lists().iter().all(|list| list.file().is_none()) {
            return Self::default();
        }
        let mut items_by_file: HashMap<FileRef, Vec<IndexedItem>> = HashMap::default();
        let mut modified_files = HashSet::default();
        let (mut top_level_file, mut top_level_index) = (None, None);
        for item in plan.iter_items() {
            let file = item.find_file();
            if !item.is_member() {
                (top_level_file, top_level_index) = (file, item.parse_explicit_index());
            }
            let Some(file) = file else { continue };
            let has_list_with_file = item.list().is_some_and(|list| list.file().is_some());
            if has_list_with_file || !item.is_kept() {
                modified_files.insert(file);
            }
            // A member whose path annotation differs from its list's has no index in that file.
            let old_index = if top_level_file == Some(file) { top_level_index } else { None };
            if has_list_with_file || (old_index.is_some() && !item.is_member()) {
                items_by_file.entry(file).or_default().push((old_index, item.index));
            }
        }
        let has_selector = plan
            .iter_top_level_items()
            .next()
            .is_some_and(|item| item.object().find_annotation(SELECTION_ID).is_some());
        let mut indexes = Self { new_indexes: vec![None; plan.iter_items().count()] };
        for (_, mut documents) in
            items_by_file.into_iter().filter(|(file, _)| modified_files.contains(file))
        {
            documents.sort_unstable_by_key(|&(old_index, index)| {
                (old_index.is_none(), old_index, index)
            });
            let documents =
                documents.into_iter().map(|(old_index, index)| (old_index, Item { plan, index }));
            let kept_documents = documents.filter(|(_, item)| item.is_kept());
            if has_selector {
                indexes.share_list_indexes(kept_documents)
            } else {
                indexes.renumber_documents(kept_documents)
            }
        }
        indexes
    }

    /// Numbers `documents` consecutively from 0. Each item is paired with its input document index.
    fn renumber_documents<'a>(&mut self, documents: impl Iterator<Item = (Option<u32>, Item<'a>)>) {
        for (number, (old_index, item)) in (0..).zip(documents) {
            if item.is_member() || old_index != Some(number) {
                self.new_indexes[item.index] = Some(DocumentIndex { number, leading_zeros: 0 });
            }
        }
    }

    /// Gives each member in `documents` its list's index with a distinct number of leading zeros:
    /// `3`, `03`, `003`. kpt's stable sort preserves their order. Renumbering is not possible under
    /// a selector, which excludes later documents of the file from the input.
    ///
    /// A member goes to the end of the file if its list has no index or [`MAX_LEADING_ZEROS`] is
    /// exceeded.
    fn share_list_indexes<'a>(&mut self, documents: impl Iterator<Item = (Option<u32>, Item<'a>)>) {
        let mut member_counts: HashMap<u32, u16> = HashMap::default();
        for (old_index, member) in documents.filter(|(_, item)| item.is_member()) {
            let shared_index = old_index.and_then(|number| {
                let member_count = member_counts.entry(number).or_default();
                let index = (*member_count <= MAX_LEADING_ZEROS)
                    .then_some(DocumentIndex { number, leading_zeros: *member_count })?;
                *member_count += 1;
                Some(index)
            });
            let fallback_index =
                DocumentIndex { number: END_OF_FILE_INDEX + member.index as u32, leading_zeros: 0 };
            self.new_indexes[member.index] = shared_index.or(Some(fallback_index));
        }
    }
}

impl fmt::Display for DocumentIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", "0".repeat(self.leading_zeros.into()), self.number)
    }
}
