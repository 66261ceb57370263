//! Builds the index from the events of the YAML parser or the JSON parser.
//!
//! To keep memory usage near the input size, the children of a collection that no rule reads are
//! pruned when the collection closes, unless the collection involves anchors or aliases.

use std::num::NonZeroU32;
use std::ops::Range;

use super::anchors::{AliasContext, AnchorTable, Expansion, ExpansionSize};
use super::error::{ErrorCause, OffsetError};
use super::tree::{
    CrossDocumentAlias, DecodedScalar, DocumentRecord, NodeFlags, NodeRecord, Properties, Tree,
    strip_quotes,
};
use super::{Field, NodeId, NodeType, Text};
use crate::limits;

/// How much of a source to index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IndexMode {
    /// Index only the nodes that the rules read.
    Pruned,
    /// Index every node.
    Full,
}

/// How the rules use a node, which determines the descendants that the index retains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PruneContext {
    /// A resource, or a sequence of resources.
    Object,
    Metadata,
    /// A `spec`, which the rules read only in a CustomResourceDefinition.
    Spec,
    /// A node whose descendants are all retained.
    Full,
    /// A node whose children no rule reads.
    Unread,
}

impl PruneContext {
    fn get_child_context(self, field: Field) -> Self {
        match (self, field) {
            (Self::Full, _) | (_, Field::Merge) => Self::Full,
            (Self::Object, Field::Items | Field::Results) => Self::Object,
            (Self::Object, Field::Metadata) => Self::Metadata,
            (Self::Object, Field::Spec) => Self::Spec,
            (Self::Object, Field::FunctionConfig | Field::Upstream)
            | (Self::Metadata, Field::Annotations | Field::Labels)
            | (Self::Spec, Field::Names) => Self::Full,
            _ => Self::Unread,
        }
    }
}

/// The kind of the next child of an open collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExpectedChild {
    Element,
    Key,
    Value(Field),
}

#[derive(Debug)]
struct OpenCollection {
    record_index: usize,
    context: PruneContext,
    expected: ExpectedChild,
    /// Whether the children remain in the index after the collection closes.
    retains_children: bool,
    /// The length of [`Tree::scalars`] when the collection opened.
    initial_scalar_count: usize,
    /// The value of [`AnchorTable::total_size`] when the collection opened.
    initial_expansion_size: ExpansionSize,
    max_child_depth: usize,
}

/// The type and column of an open collection.
#[derive(Debug)]
pub(super) struct OpenBlock {
    pub node_type: NodeType,
    pub column: usize,
}

#[derive(Debug)]
pub(super) struct TreeBuilder<'t> {
    content: &'t str,
    root_context: PruneContext,
    /// The stack of open collections, outermost first.
    open_collections: Vec<OpenCollection>,
    anchors: AnchorTable<'t>,
    pub tree: Tree,
}

impl<'t> TreeBuilder<'t> {
    pub fn new(content: &'t str, index_mode: IndexMode) -> Self {
        // Reserve `records` up front: untouched pages are not resident, while reallocation raises
        // peak memory usage.
        let mut tree = Tree::default();
        let _ = tree.records.try_reserve(content.len() / 12);
        Self {
            content,
            root_context: if index_mode == IndexMode::Full {
                PruneContext::Full
            } else {
                PruneContext::Object
            },
            open_collections: Vec::new(),
            anchors: AnchorTable::new(content),
            tree,
        }
    }

    pub fn depth(&self) -> usize {
        self.open_collections.len()
    }

    /// Returns the kind of the next child of the innermost open collection. A document's root
    /// counts as an element.
    pub fn get_expected_child(&self) -> ExpectedChild {
        self.open_collections.last().map_or(ExpectedChild::Element, |parent| parent.expected)
    }

    /// Returns the type of the innermost open collection, or `None` at the document level.
    pub fn get_parent_type(&self) -> Option<NodeType> {
        self.open_collections.last().map(|parent| self.tree.records[parent.record_index].node_type)
    }

    /// Returns the type and column of each open collection, outermost first. Returns `None` if the
    /// current position is inside a mapping key.
    pub fn collect_open_blocks(&self) -> Option<Vec<OpenBlock>> {
        let to_block = |collection: &OpenCollection| {
            (collection.expected != ExpectedChild::Key).then(|| OpenBlock {
                node_type: self.tree.records[collection.record_index].node_type,
                column: self.measure_column(collection),
            })
        };
        self.open_collections.iter().map(to_block).collect()
    }

    /// Whether a rule may read the children of the next node.
    pub fn may_read_next_node(&self) -> bool {
        self.get_next_context() != PruneContext::Unread
    }

    fn get_next_context(&self) -> PruneContext {
        let Some(parent) = self.open_collections.last() else { return self.root_context };
        match (parent.expected, parent.context) {
            (ExpectedChild::Value(field), context) => context.get_child_context(field),
            (ExpectedChild::Element, PruneContext::Object) => PruneContext::Object,
            (_, context) => context.get_child_context(Field::Other),
        }
    }

    /// Starts a document at offset `start`. `marker_end` is the end offset of its `---`, if any.
    pub fn start_document(&mut self, start: usize, marker_end: Option<usize>) {
        self.anchors.start_document();
        self.tree.documents.push(DocumentRecord {
            root: NodeId(self.tree.records.len() as u32),
            start: start as u32,
            start_marker_end: marker_end.and_then(|offset| NonZeroU32::new(offset as u32)),
            end_marker_end: None,
        });
    }

    /// Adds a scalar to the index. `decoded` is the scalar's value, or `None` if the value equals
    /// the unquoted source text.
    pub fn add_scalar(
        &mut self,
        node_type: NodeType,
        span: Range<usize>,
        flags: NodeFlags,
        decoded: Option<&str>,
    ) {
        let key_field = (self.get_expected_child() == ExpectedChild::Key)
            .then(|| self.parse_key_field(node_type, &span, flags, decoded));
        if let (Some(field), true) = (key_field, flags.is_empty() && decoded.is_none())
            && !matches!(field, Field::Other | Field::Merge)
        {
            return self.handle_key(field);
        }
        let record_index = self.push_record(node_type, span, flags);
        if let Some(value) = decoded
            && self.is_value_required(flags)
        {
            self.store_decoded_value(record_index, value);
        }
        if flags.contains(NodeFlags::ANCHORED) {
            let (name, id) = (self.get_anchor_name(record_index), NodeId(record_index as u32));
            self.anchors.open_anchor(name, id);
            self.anchors.close_anchor(name, id, Expansion::default());
        }
        self.attach_to_parent(record_index, flags, 0, key_field.unwrap_or(Field::Other));
    }

    /// Adds an alias to the index. Fails if the alias cannot be resolved or exceeds a limit.
    pub fn add_alias(&mut self, span: Range<usize>) -> Result<(), OffsetError> {
        let name = &self.content[span.start + 1..span.end];
        let context = AliasContext {
            depth: self.depth(),
            column: self.open_collections.last().map_or(0, |parent| self.measure_column(parent)),
        };
        let (target, expansion) = self
            .anchors
            .resolve_alias(name, context, &self.tree)
            .map_err(|cause| cause.with_offset(span.start))?;
        let target_record = &mut self.tree.records[target.0 as usize];
        target_record.flags |= NodeFlags::ALIASED;
        if self.tree.documents.last().is_some_and(|document| target_record.start < document.start) {
            self.tree.cross_document_aliases.push(CrossDocumentAlias {
                alias_offset: span.start,
                anchor_offset: target_record.start as usize,
            });
        }
        if self.get_expected_child() == ExpectedChild::Key
            && expansion.size.byte_count > limits::MAX_SIMPLE_KEY_BYTES as u64
        {
            return Err(ErrorCause::AliasAsLongKey.with_offset(span.start));
        }
        let record_index = self.push_record(NodeType::Alias, span, NodeFlags::REFERENCES);
        self.tree.records[record_index].link = target.0;
        let target_record = &self.tree.records[target.0 as usize];
        let is_key =
            self.get_expected_child() == ExpectedChild::Key && target_record.node_type.is_scalar();
        let field = if is_key {
            Field::from_name(self.tree.get_scalar_value(target_record, self.content))
        } else {
            Field::Other
        };
        self.attach_to_parent(record_index, NodeFlags::REFERENCES, expansion.depth, field);
        Ok(())
    }

    /// Opens a collection. `start_span` covers its anchor and tag, and extends at least to the
    /// start of its content. Fails if the collection exceeds [`limits::MAX_DEPTH`].
    pub fn open_collection(
        &mut self,
        node_type: NodeType,
        start_span: Range<usize>,
        flags: NodeFlags,
    ) -> Result<(), OffsetError> {
        if self.depth() == limits::MAX_DEPTH {
            return Err(ErrorCause::TooDeep.with_offset(start_span.start));
        }
        let is_anchored = flags.contains(NodeFlags::ANCHORED);
        // The rewriter may emit these collections in another style, which requires every child.
        let context = if is_anchored || node_type == NodeType::Pair {
            PruneContext::Full
        } else {
            self.get_next_context()
        };
        let record_index = self.push_record(node_type, start_span, flags);
        if is_anchored {
            self.anchors
                .open_anchor(self.get_anchor_name(record_index), NodeId(record_index as u32));
        }
        self.open_collections.push(OpenCollection {
            record_index,
            context,
            expected: if node_type.is_mapping() {
                ExpectedChild::Key
            } else {
                ExpectedChild::Element
            },
            retains_children: !matches!(context, PruneContext::Unread | PruneContext::Spec),
            initial_scalar_count: self.tree.scalars.len(),
            initial_expansion_size: self.anchors.total_size(),
            max_child_depth: 0,
        });
        Ok(())
    }

    /// Closes the innermost open collection at offset `end`, and prunes its children unless they
    /// are retained.
    pub fn close_collection(&mut self, end: usize) {
        let Some(collection) = self.open_collections.pop() else { return };
        if !collection.retains_children {
            self.tree.records.truncate(collection.record_index + 1);
            self.tree.records[collection.record_index].flags |= NodeFlags::PRUNED;
            self.tree.scalars.truncate(collection.initial_scalar_count);
        }
        let subtree_end = self.tree.records.len() as u32;
        let record = &mut self.tree.records[collection.record_index];
        (record.end, record.link) = (end as u32, subtree_end);
        let depth = collection.max_child_depth + 1;
        let flags = record.flags;
        if flags.contains(NodeFlags::ANCHORED) {
            let size = self.anchors.total_size().subtract_size(collection.initial_expansion_size);
            let name = self.get_anchor_name(collection.record_index);
            self.anchors.close_anchor(
                name,
                NodeId(collection.record_index as u32),
                Expansion { size, depth },
            );
        }
        self.attach_to_parent(collection.record_index, flags, depth, Field::Other);
    }

    /// Appends a node record and returns its index.
    fn push_record(
        &mut self,
        node_type: NodeType,
        span: Range<usize>,
        mut flags: NodeFlags,
    ) -> usize {
        if flags.contains(NodeFlags::ANCHORED) {
            flags |= NodeFlags::REFERENCES;
        }
        let (start, end) = (span.start as u32, span.end as u32);
        self.tree.records.push(NodeRecord {
            start,
            end,
            link: 0,
            node_type,
            field: Field::Other,
            flags,
        });
        self.tree.records.len() - 1
    }

    /// Whether the decoded value of the next scalar, which has `flags`, must be stored.
    fn is_value_required(&self, flags: NodeFlags) -> bool {
        let is_child_read = |parent: &OpenCollection| match (parent.context, parent.expected) {
            (PruneContext::Spec, ExpectedChild::Value(field)) => field == Field::Group,
            (context, expected) => {
                context != PruneContext::Unread || expected == ExpectedChild::Key
            }
        };
        flags.contains(NodeFlags::ANCHORED)
            || self.may_read_next_node()
            || self.open_collections.last().is_some_and(is_child_read)
    }

    fn store_decoded_value(&mut self, record_index: usize, value: &str) {
        let parent_column =
            match (self.tree.records[record_index].node_type, self.open_collections.last()) {
                (NodeType::BlockScalar, Some(parent)) => self.measure_column(parent),
                _ => 0,
            };
        let records = &mut self.tree.records;
        records[record_index].flags |= NodeFlags::DECODED;
        records[record_index].link = self.tree.scalars.len() as u32;
        self.tree.scalars.push(DecodedScalar { value: value.into(), parent_column });
    }

    /// Returns the column of a block `collection`. Returns 0 for a flow collection, in which an
    /// alias is expanded on a single line.
    fn measure_column(&self, collection: &OpenCollection) -> usize {
        let record = &self.tree.records[collection.record_index];
        if record.node_type.is_block_collection() {
            Text::from_yaml(self.content)
                .measure_column(record.parse_properties(self.content).content_start)
        } else {
            0
        }
    }

    fn get_anchor_name(&self, record_index: usize) -> &'t str {
        let anchor = self.tree.records[record_index].parse_properties(self.content).anchor;
        anchor.map_or("", |span| &self.content[span.start + 1..span.end])
    }

    /// Attaches the completed node at `record_index` to the innermost open collection. `depth` is
    /// the node's nesting depth. If the node is a key, `key_field` is the field that the key names.
    fn attach_to_parent(
        &mut self,
        record_index: usize,
        flags: NodeFlags,
        depth: usize,
        key_field: Field,
    ) {
        let Some(parent) = self.open_collections.last_mut() else { return };
        let records = &mut self.tree.records;
        parent.max_child_depth = parent.max_child_depth.max(depth);
        let has_references = flags.intersects(NodeFlags::ANCHORED | NodeFlags::REFERENCES);
        if has_references {
            records[parent.record_index].flags |= NodeFlags::REFERENCES;
            parent.retains_children = true;
        }
        match parent.expected {
            // Only sequence elements are pruned immediately. Mapping entries remain until the
            // mapping closes, because resolving a later `<<` requires their keys.
            ExpectedChild::Element if parent.context == PruneContext::Unread && !has_references => {
                records.truncate(record_index);
                records[parent.record_index].flags |= NodeFlags::PRUNED;
            }
            ExpectedChild::Element => {}
            ExpectedChild::Value(field) => {
                records[record_index].field = field;
                parent.expected = ExpectedChild::Key;
            }
            ExpectedChild::Key => {
                records[record_index].flags |= NodeFlags::KEY;
                self.handle_key(key_field);
            }
        }
    }

    fn handle_key(&mut self, field: Field) {
        if let Some(parent) = self.open_collections.last_mut() {
            parent.expected = ExpectedChild::Value(field);
            parent.retains_children |=
                parent.context == PruneContext::Spec && field == Field::Names;
        }
    }

    /// Returns the field that the scalar key at `span` names.
    fn parse_key_field(
        &self,
        node_type: NodeType,
        span: &Range<usize>,
        flags: NodeFlags,
        decoded: Option<&str>,
    ) -> Field {
        let properties = Properties::parse(self.content, span.clone(), flags);
        match decoded.unwrap_or_else(|| {
            strip_quotes(node_type, &self.content[properties.content_start..span.end])
        }) {
            "<<" if node_type == NodeType::Plain
                && properties.tag.is_none_or(|tag| &self.content[tag] == "!!merge") =>
            {
                Field::Merge
            }
            name => Field::from_name(name),
        }
    }
}
