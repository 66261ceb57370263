//! A copyable reference to one node of a [`Source`].

use std::fmt;
use std::ops::Range;

use super::tree::{NodeFlags, NodeRecord, Properties};
use super::{Field, NodeType, Position, Source};

/// The index of a node among the node records of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(transparent)]
pub struct NodeId(pub(super) u32);

impl From<NodeId> for u32 {
    fn from(id: NodeId) -> Self {
        id.0
    }
}

/// A scalar, collection or alias.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub source: &'a Source,
    pub id: NodeId,
}

/// Prints only the position, such as `Node(list.yaml:4)`, because the content may be secret.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Node({})", self.to_position())
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(source: &'a Source, id: NodeId) -> Self {
        Self { source, id }
    }

    fn record(self) -> &'a NodeRecord {
        &self.source.tree.records[self.id.0 as usize]
    }

    pub(super) fn has_flags(self, flags: NodeFlags) -> bool {
        self.record().flags.contains(flags)
    }

    pub(super) fn field(self) -> Field {
        self.record().field
    }

    pub fn node_type(self) -> NodeType {
        self.record().node_type
    }

    /// Returns the node's byte range, including its anchor and tag. For a block collection, the
    /// range includes a trailing comment on the last line.
    pub fn span(self) -> Range<usize> {
        self.record().span()
    }

    pub fn start(self) -> usize {
        self.span().start
    }

    pub fn end(self) -> usize {
        self.span().end
    }

    pub fn find_line_number(self) -> usize {
        self.source.find_line_number(self.start())
    }

    pub fn to_position(self) -> Position {
        Position { source: self.source.name.clone(), line: self.find_line_number(), column: None }
    }

    /// Returns the offset of the first token after the node's anchor and tag. For a flow
    /// collection, returns the offset of the first token after the opening bracket.
    pub fn find_first_token_offset(self) -> usize {
        let content_start = self.parse_properties().content_start;
        match self.node_type() {
            NodeType::FlowMapping | NodeType::FlowSequence => {
                self.source.text().skip_to_token(content_start + 1)
            }
            _ => content_start,
        }
    }

    pub fn parse_properties(self) -> Properties {
        self.record().parse_properties(&self.source.content)
    }

    pub fn tag(self) -> Option<&'a str> {
        self.parse_properties().tag.map(|span| &self.source.content[span])
    }

    /// Returns the node's source text, without its anchor and tag.
    pub fn raw_text(self) -> &'a str {
        &self.source.content[self.parse_properties().content_start..self.end()]
    }

    /// Returns the base column for the indentation of the node's lines. A flow node has no
    /// syntactic indentation, so its column is inferred from the layout of its last or first line.
    pub fn measure_column(self) -> usize {
        let text = self.source.text();
        match self.node_type() {
            NodeType::BlockMapping | NodeType::BlockSequence => {
                text.measure_column(self.parse_properties().content_start)
            }
            NodeType::BlockScalar if self.has_flags(NodeFlags::DECODED) => {
                self.source.tree.scalars[self.record().link as usize].parent_column
            }
            _ => {
                let last_line_indent = text.measure_indentation(self.end().saturating_sub(1));
                let prefix_start =
                    text.as_str()[..self.start()].trim_end_matches([' ', '\t', '-']).len();
                let measure_first_line_indent =
                    || text.is_line_start(prefix_start).then_some(self.start() - prefix_start);
                last_line_indent.or_else(measure_first_line_indent).unwrap_or(0)
            }
        }
    }

    pub fn is_anchored(self) -> bool {
        self.has_flags(NodeFlags::ANCHORED)
    }

    /// Whether the node or any descendant has an anchor or is an alias.
    pub fn has_references(self) -> bool {
        self.has_flags(NodeFlags::REFERENCES)
    }

    /// Whether an alias refers to the node.
    pub fn is_aliased(self) -> bool {
        self.has_flags(NodeFlags::ALIASED)
    }

    /// Whether the node is a collection from which the index omits children that no rule reads.
    pub fn is_pruned(self) -> bool {
        self.resolve_alias().has_flags(NodeFlags::PRUNED)
    }

    /// Whether the node is the empty value of a key that has no colon, as in `{key}`.
    pub fn is_missing_colon(self) -> bool {
        self.has_flags(NodeFlags::NO_COLON)
    }

    /// Whether the node is a scalar whose value is stored decoded, not sliced from the source text.
    pub fn is_decoded(self) -> bool {
        self.has_flags(NodeFlags::DECODED)
    }

    /// Returns the target of an alias, or `self` for any other node.
    pub fn resolve_alias(self) -> Self {
        match self.node_type() {
            NodeType::Alias => self.source.get_node(NodeId(self.record().link)),
            _ => self,
        }
    }

    pub fn is_mapping(self) -> bool {
        self.resolve_alias().node_type().is_mapping()
    }

    pub fn is_sequence(self) -> bool {
        self.resolve_alias().node_type().is_sequence()
    }

    pub fn is_collection(self) -> bool {
        self.is_mapping() || self.is_sequence()
    }

    pub fn is_null(self) -> bool {
        self.get_scalar_value().is_some_and(|value| self.resolve_alias().is_null_literal(value))
    }

    fn is_null_literal(self, value: &str) -> bool {
        if self.has_flags(NodeFlags::TAGGED) {
            return self.tag() == Some("!!null");
        }
        self.node_type() == NodeType::Plain && matches!(value, "" | "~" | "null" | "Null" | "NULL")
    }

    /// Whether the node is a mapping or sequence with at least one entry or element.
    pub fn is_non_empty_collection(self) -> bool {
        let node = self.resolve_alias();
        match node.node_type() {
            NodeType::FlowMapping | NodeType::FlowSequence => {
                node.find_first_token_offset() + 1 < node.end()
            }
            node_type => !node_type.is_scalar(),
        }
    }

    /// Returns a scalar's value as a string, even if YAML resolves the scalar to a number or
    /// boolean. Returns `None` for null and for a collection.
    pub fn text(self) -> Option<&'a str> {
        self.get_scalar_value().filter(|value| !self.resolve_alias().is_null_literal(value))
    }

    /// Returns a scalar's value, including a null literal, or `None` for a collection.
    pub(super) fn get_scalar_value(self) -> Option<&'a str> {
        let Self { source, .. } = self;
        let record = self.resolve_alias().record();
        record.node_type.is_scalar().then(|| source.tree.get_scalar_value(record, &source.content))
    }

    /// Returns the elements of a sequence, without resolving elements that are aliases. The
    /// iterator is empty for any other node.
    pub fn elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.resolve_alias().iter_children_if(self.is_sequence())
    }

    /// Returns the node's indexed children, or an empty iterator if `condition` is false.
    pub(super) fn iter_children_if(
        self,
        condition: bool,
    ) -> impl Iterator<Item = Node<'a>> + Clone {
        // A pruned collection retains the children that have anchors or aliases, for the copier.
        debug_assert!(
            !condition || !self.is_pruned() || self.has_references(),
            "a pruned node is read; `PruneContext::get_child_context` must retain its children"
        );
        let end_index = if condition { self.get_subtree_end() } else { 0 };
        let mut next_index = self.id.0 + 1;
        std::iter::from_fn(move || {
            let child =
                (next_index < end_index).then(|| self.source.get_node(NodeId(next_index)))?;
            next_index = child.get_subtree_end();
            Some(child)
        })
    }

    /// Returns the index of the first record after the node and its descendants.
    fn get_subtree_end(self) -> u32 {
        let record = self.record();
        if record.node_type.is_mapping() || record.node_type.is_sequence() {
            record.link
        } else {
            self.id.0 + 1
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::IndexMode;
    use super::*;

    #[test]
    fn debug_output_omits_the_content() {
        let input = "kind: Secret\ndata: {password: hunter2}";
        let source = Source::parse("secret.yaml", input.into(), IndexMode::Full).unwrap();
        let data = source.roots().next().unwrap().get(Field::Data).unwrap();
        assert_eq!(format!("{source:?}"), r#"Source { name: "secret.yaml", .. }"#);
        assert_eq!(format!("{data:?}"), "Node(secret.yaml:2)");
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "a pruned node is read")]
    fn reading_a_pruned_node_panics_in_debug_builds() {
        let source = Source::parse("", "status: {name: a}".into(), IndexMode::Pruned).unwrap();
        source.roots().next().unwrap().get(Field::Status).unwrap().get(Field::Name);
    }
}
