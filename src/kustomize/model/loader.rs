//! A model of kustomize's loader, which parses resources, patches, plugin configs and the output of
//! functions. The loader treats a kind that ends in `List` as a list.

use std::fmt;

use crate::classify::{Classifier, CrdIndex, Item};
use crate::fix::Fix;
use crate::krm::{Config, Object, ResourceList};
use crate::parser::{Encoding, Format, Node, Source};

/// The version of kustomize's loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// The loader of kustomize 5.4.3 and earlier.
    Old,
    /// The loader of kustomize 5.5.0 and later, which keeps a list-like resource without `items`.
    New,
}

impl fmt::Display for Loader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Old => "kustomize 5.4.3 or earlier",
            Self::New => "kustomize 5.5.0 or later",
        })
    }
}

/// The reason that the loader does not output a document unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadFailure {
    /// The document has no `items`, and the old loader drops it.
    DroppedByOldLoader,
    /// The loader drops the document, because `items` is empty or null.
    Dropped,
    /// The loader replaces the document with its `items`.
    Unwrapped,
    /// The document follows the only document that kustomize reads from the file.
    Unread(PartialReadCause),
    /// The build fails, because the document's `items` are not resources.
    BadItems,
    /// The build fails, because the document is in a top-level YAML sequence or JSON array.
    InSequence,
}

impl Loader {
    /// The major and minor version of the first kustomize with the new loader.
    pub const FIRST_NEW_VERSION: (u32, u32) = (5, 5);

    /// Returns the loader of the kustomize with this major and minor version.
    pub fn from_version(version: (u32, u32)) -> Self {
        if version >= Self::FIRST_NEW_VERSION { Self::New } else { Self::Old }
    }

    /// Whether the loader drops an object whose kind ends in `List`, even if the object has no
    /// `items`.
    pub fn drops_list_suffix(self) -> bool {
        match self {
            Self::Old => true,
            Self::New => false,
        }
    }

    /// Returns the oldest loader that can have kept all of `resources`.
    pub fn infer_from_kept_resources<'o>(
        mut resources: impl Iterator<Item = &'o Object<'o>>,
    ) -> Self {
        let is_dropped_by_old_loader =
            |object| Self::Old.find_object_failure(object) == Some(LoadFailure::DroppedByOldLoader);
        if resources.any(is_dropped_by_old_loader) { Self::New } else { Self::Old }
    }

    /// Returns how the loader fails on the parsed `object`, or `None` if the loader keeps it.
    pub fn find_object_failure(self, object: &Object) -> Option<LoadFailure> {
        if !object.has_list_suffix() {
            return None;
        }
        let Some(items) = object.items() else {
            return self.drops_list_suffix().then_some(LoadFailure::DroppedByOldLoader);
        };
        let is_loadable = |member: Node| {
            let member = Object::new(member);
            member.has_list_suffix() || member.kind.and(member.name()).is_some()
        };
        let is_well_formed =
            items.is_null() || (items.is_sequence() && object.iter_members().all(is_loadable));
        Some(match object.iter_members().next() {
            _ if !is_well_formed => LoadFailure::BadItems,
            None => LoadFailure::Dropped,
            Some(_) => LoadFailure::Unwrapped,
        })
    }

    /// Returns how the loader fails on `item`, given its position in its file. Returns `None` if
    /// the loader keeps `item` or never reaches it, or if `item` has no kind.
    pub fn find_item_failure(self, item: Item) -> Option<LoadFailure> {
        let (object, source) = (item.object(), item.plan.source);
        if object.kind.is_none() || !is_reached_by_loader(item) {
            return None;
        }
        let is_in_array = match source.format {
            // kustomize parses only the first value of a JSON file.
            Format::Json => source.roots().next().is_some_and(Node::is_sequence),
            Format::Yaml => {
                !source.is_root(item.find_top_level_item().node().id)
                    && ResourceList::from_source(source).is_none()
            }
        };
        if is_in_array {
            return Some(LoadFailure::InSequence);
        }
        match PartialReadCause::from_source(source) {
            Some(cause) if item.find_top_level_item().position() > 0 => {
                Some(LoadFailure::Unread(cause))
            }
            _ => self.find_object_failure(&object),
        }
    }
}

/// Whether the loader unwraps every list that contains `item`.
pub fn is_reached_by_loader(item: Item) -> bool {
    item.iter_ancestors().skip(1).all(|list| list.object().has_list_suffix())
}

/// Returns the document `root`, or its members, recursively, if the default rules classify it as a
/// list.
pub fn collect_loaded_documents(root: Node<'_>) -> Vec<Object<'_>> {
    let object = Object::new(root);
    match is_list_by_default(&object) {
        true => object.iter_members().flat_map(collect_loaded_documents).collect(),
        false => vec![object],
    }
}

/// Returns the lists that [`collect_loaded_documents`] replaces with their members, outermost
/// first.
pub fn collect_unwrapped_lists(root: Node<'_>) -> Vec<Object<'_>> {
    let object = Object::new(root);
    match is_list_by_default(&object) {
        true => std::iter::once(object)
            .chain(object.iter_members().flat_map(collect_unwrapped_lists))
            .collect(),
        false => Vec::new(),
    }
}

/// Whether `object` is classified as a list without `keep`, `split` or CRDs. These inputs differ
/// between the builds that share a file, so they are unknown when the file is read.
fn is_list_by_default(object: &Object) -> bool {
    object.has_list_suffix()
        && Classifier { config: &Config::default(), crds: &CrdIndex::default() }.is_list(object)
}

/// Returns the document `root` and every object under its `items` at any depth, whether or not
/// `root` is classified as a list.
pub fn collect_nested_objects(root: Node<'_>) -> Vec<Object<'_>> {
    let object = Object::new(root);
    std::iter::once(object).chain(object.iter_members().flat_map(collect_nested_objects)).collect()
}

/// The reason that kustomize reads only the first document of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartialReadCause {
    Json,
    Utf16,
    CarriageReturns,
}

impl PartialReadCause {
    /// Returns why kustomize reads only part of `source`, or `None` if it reads every document.
    pub fn from_source(source: &Source) -> Option<Self> {
        source.documents().nth(1)?;
        match (source.format, source.encoding) {
            (Format::Json, _) => Some(Self::Json),
            (_, Encoding::Utf16) => Some(Self::Utf16),
            _ if !source.text().as_str().contains('\n') => Some(Self::CarriageReturns),
            _ => None,
        }
    }

    pub fn get_explanation(self) -> &'static str {
        match self {
            Self::Json => "kustomize reads only the first of several JSON objects in a file",
            Self::Utf16 => "kustomize reads only the first document of a UTF-16 file",
            Self::CarriageReturns => {
                "kustomize reads only the first document of a file whose lines end in CR alone"
            }
        }
    }

    pub fn get_fix(self) -> Fix {
        match self {
            Self::Json => Fix::SaveAsYamlStream,
            Self::Utf16 => Fix::SaveAsUtf8,
            Self::CarriageReturns => Fix::SaveWithLineFeeds,
        }
    }
}
