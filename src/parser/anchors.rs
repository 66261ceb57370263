//! Resolves aliases to their anchors, and rejects aliases whose expansion exceeds the limits.

use foldhash::HashMap;

use super::error::ErrorCause;
use super::tree::Tree;
use super::{HELM_TEMPLATE_ANNOTATION, NodeId, Text};
use crate::limits;

/// The amount of text that expanding one or more aliases produces.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ExpansionSize {
    pub byte_count: u64,
    line_count: u64,
}

impl ExpansionSize {
    pub fn subtract_size(self, other: Self) -> Self {
        Self {
            byte_count: self.byte_count - other.byte_count,
            line_count: self.line_count - other.line_count,
        }
    }
}

/// The size and nesting depth of expanded text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Expansion {
    pub size: ExpansionSize,
    pub depth: usize,
}

/// The nesting depth of an alias, and the column by which its expansion is indented.
#[derive(Debug)]
pub(super) struct AliasContext {
    pub depth: usize,
    pub column: usize,
}

#[derive(Debug)]
struct Anchor {
    node: NodeId,
    /// The expansion size of the aliases inside `node`.
    nested_alias_size: ExpansionSize,
    /// The nesting depth of `node`, or `None` while `node` is still open.
    depth: Option<u16>,
}

#[derive(Debug)]
pub(super) struct AnchorTable<'t> {
    content: &'t str,
    /// The most recent anchor with each name.
    anchors_by_name: HashMap<&'t str, Anchor>,
    total_size: ExpansionSize,
    /// Whether `content` contains Helm 4's template annotation. Computed on first use.
    is_from_helm: Option<bool>,
}

impl<'t> AnchorTable<'t> {
    pub fn new(content: &'t str) -> Self {
        Self {
            content,
            anchors_by_name: HashMap::default(),
            total_size: ExpansionSize::default(),
            is_from_helm: None,
        }
    }

    /// Discards the anchors of the previous document, unless the input is from Helm 4. Helm 4
    /// converts each member of a `List` to a document without expanding aliases between members.
    pub fn start_document(&mut self) {
        if !self.anchors_by_name.is_empty()
            && !*self
                .is_from_helm
                .get_or_insert_with(|| self.content.contains(HELM_TEMPLATE_ANNOTATION))
        {
            self.anchors_by_name = HashMap::default();
        }
    }

    /// Returns the total expansion size of the aliases resolved so far.
    pub fn total_size(&self) -> ExpansionSize {
        self.total_size
    }

    pub fn open_anchor(&mut self, name: &'t str, node: NodeId) {
        self.anchors_by_name.insert(
            name,
            Anchor { node, nested_alias_size: ExpansionSize::default(), depth: None },
        );
    }

    /// Completes the anchor `name` on `node`, unless a nested anchor has redefined `name`.
    /// `expansion` has the size of the aliases inside `node`, and the depth of `node`.
    pub fn close_anchor(&mut self, name: &str, node: NodeId, expansion: Expansion) {
        if let Some(anchor) =
            self.anchors_by_name.get_mut(name).filter(|anchor| anchor.node == node)
        {
            (anchor.nested_alias_size, anchor.depth) =
                (expansion.size, Some(expansion.depth as u16));
        }
    }

    /// Returns the target of the alias `name` and its expansion in `context`. Fails if the anchor
    /// is unknown or still open, or if the expansion exceeds the size or depth limit.
    pub fn resolve_alias(
        &mut self,
        name: &str,
        context: AliasContext,
        tree: &Tree,
    ) -> Result<(NodeId, Expansion), ErrorCause> {
        let Anchor { node, nested_alias_size, depth } =
            *self.anchors_by_name.get(name).ok_or(ErrorCause::UnknownAlias)?;
        let depth = usize::from(depth.ok_or(ErrorCause::CircularAlias)?);
        let text = &self.content[tree.records[node.0 as usize].span()];
        let line_count = Text::new(text, !text.is_ascii()).iter_line_starts().count() as u64 - 1
            + nested_alias_size.line_count;
        let byte_count =
            text.len() as u64 + nested_alias_size.byte_count + line_count * context.column as u64;
        if self.total_size.byte_count + byte_count
            > limits::compute_max_expansion_bytes(self.content.len())
        {
            return Err(ErrorCause::AliasesTooLarge);
        }
        if context.depth + depth > limits::MAX_DEPTH {
            return Err(ErrorCause::TooDeep);
        }
        let size = ExpansionSize { byte_count, line_count };
        self.total_size = ExpansionSize {
            byte_count: self.total_size.byte_count + size.byte_count,
            line_count: self.total_size.line_count + size.line_count,
        };
        Ok((node, Expansion { size, depth }))
    }
}
