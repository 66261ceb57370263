//! The index of a source: one 16-byte record for each node, in document order.

use std::num::NonZeroU32;
use std::ops::Range;

use super::{Field, NodeId};

/// A node's kind and syntactic style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeType {
    Plain,
    Quoted,
    BlockScalar,
    Alias,
    BlockMapping,
    FlowMapping,
    /// The mapping without braces in `[key: value]`.
    Pair,
    BlockSequence,
    FlowSequence,
}

impl NodeType {
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Plain | Self::Quoted | Self::BlockScalar)
    }

    pub fn is_mapping(self) -> bool {
        matches!(self, Self::BlockMapping | Self::FlowMapping | Self::Pair)
    }

    pub fn is_sequence(self) -> bool {
        matches!(self, Self::BlockSequence | Self::FlowSequence)
    }

    pub fn is_block_collection(self) -> bool {
        matches!(self, Self::BlockMapping | Self::BlockSequence)
    }
}

bitflags::bitflags! {
#[derive(Clone, Copy, Debug)]
    pub(super) struct NodeFlags: u8 {
        const ANCHORED = 1;
        const TAGGED = 1 << 1;
        /// The node or a descendant has an anchor or is an alias.
        const REFERENCES = 1 << 2;
        const KEY = 1 << 3;
        /// A scalar whose value is in [`Tree::scalars`].
        const DECODED = 1 << 4;
        /// The value of a key that has no colon, as in `{key}`.
        const NO_COLON = 1 << 5;
        /// The target of at least one alias.
        const ALIASED = 1 << 6;
        /// A collection from which the index omits children.
        const PRUNED = 1 << 7;
    }
}

#[derive(Debug)]
pub(super) struct NodeRecord {
    pub start: u32,
    pub end: u32,
    /// For a collection, the index of the first record after its descendants. For an alias, the
    /// index of the target. For a decoded scalar, an index into [`Tree::scalars`].
    pub link: u32,
    pub node_type: NodeType,
    /// For a mapping value, the field that its key names.
    pub field: Field,
    pub flags: NodeFlags,
}

/// A scalar whose value is not a slice of the source.
#[derive(Debug)]
pub(super) struct DecodedScalar {
    pub value: Box<str>,
    /// For a block scalar, the column of the parent collection, to which indentation is relative.
    pub parent_column: usize,
}

#[derive(Debug)]
pub(super) struct DocumentRecord {
    pub root: NodeId,
    pub start: u32,
    /// The end offset of the document's `---`, if present.
    pub start_marker_end: Option<NonZeroU32>,
    /// The end offset of the document's `...`, if present.
    pub end_marker_end: Option<NonZeroU32>,
}

/// An alias whose anchor is in an earlier document.
#[derive(Debug)]
pub(super) struct CrossDocumentAlias {
    pub alias_offset: usize,
    pub anchor_offset: usize,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub records: Vec<NodeRecord>,
    pub scalars: Vec<DecodedScalar>,
    pub documents: Vec<DocumentRecord>,
    /// The offset of each comment's `#`, in ascending order.
    pub comment_starts: Vec<u32>,
    pub cross_document_aliases: Vec<CrossDocumentAlias>,
    /// The offset of the `|` or `>` of a final block scalar that has no trailing line break.
    pub unterminated_scalar_offset: Option<usize>,
}

impl NodeRecord {
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn parse_properties(&self, content: &str) -> Properties {
        Properties::parse(content, self.span(), self.flags)
    }
}

impl Tree {
    /// Returns the value of the scalar `record`. `content` is the text of the source.
    pub fn get_scalar_value<'a>(&'a self, record: &NodeRecord, content: &'a str) -> &'a str {
        if record.flags.contains(NodeFlags::DECODED) {
            return &self.scalars[record.link as usize].value;
        }
        strip_quotes(
            record.node_type,
            &content[record.parse_properties(content).content_start..record.end as usize],
        )
    }
}

pub(super) fn strip_quotes(node_type: NodeType, raw_text: &str) -> &str {
    if node_type == NodeType::Quoted { &raw_text[1..raw_text.len() - 1] } else { raw_text }
}

/// The byte ranges of a node's anchor and tag, which precede the content: `&base !!map {}`.
#[derive(Debug)]
pub struct Properties {
    /// The range includes the `&`.
    pub anchor: Option<Range<usize>>,
    pub tag: Option<Range<usize>>,
    /// The offset of the first token after the anchor and tag.
    pub content_start: usize,
}

impl Properties {
    /// Locates the properties of the node at `span` in `content`. `flags` indicates which
    /// properties are present.
    #[inline]
    pub(super) fn parse(content: &str, span: Range<usize>, flags: NodeFlags) -> Self {
        let empty = Self { anchor: None, tag: None, content_start: span.start };
        match (flags & (NodeFlags::ANCHORED | NodeFlags::TAGGED)).bits().count_ones() {
            0 => empty,
            count => Self::parse_tokens(empty, count, content, span.end),
        }
    }

    /// Adds the next `count` properties in `content` to `properties`. `node_end` is the upper bound
    /// for the resulting content offset.
    #[cold]
    fn parse_tokens(mut properties: Self, count: u32, content: &str, node_end: usize) -> Self {
        for _ in 0..count {
            let start = properties.content_start;
            let rest = content[start + 1..node_end].bytes();
            let (property, length) = if content[start..].starts_with('&') {
                let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
                (&mut properties.anchor, rest.take_while(is_name_byte).count())
            } else {
                (&mut properties.tag, rest.take_while(u8::is_ascii_graphic).count())
            };
            *property = Some(start..start + 1 + length);
            properties.content_start =
                super::Text::from_yaml(content).skip_to_token(start + 1 + length).min(node_end);
        }
        properties
    }
}
