//! Writes a resource at a new position as self-contained YAML or JSON.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::MappingEdit;
use super::copier::{AnchorScope, Copier, INDENT_WIDTH, WriteState};
use super::flow::{self, COLUMN_ZERO_MARKERS, ScalarContext};
use crate::classify::Item;
use crate::output::IndentWriter;
use crate::parser::{Format, Node, NodeType};

/// The output position of a resource.
#[derive(Clone, Copy, Debug)]
pub(super) enum Destination {
    Document,
    /// An element of a block sequence, with the resource's keys at this column.
    BlockElement(usize),
    /// An element of a flow sequence whose elements are indented to this column.
    FlowElement(usize),
}

impl Destination {
    /// Returns the output column of `resource`. A document is indented only if a line of its text
    /// would otherwise start with a marker.
    pub fn compute_column(self, resource: Node) -> usize {
        match self {
            Self::BlockElement(column) | Self::FlowElement(column) => column,
            Self::Document if has_marker_at_line_start(resource.resolve_alias()) => INDENT_WIDTH,
            Self::Document => 0,
        }
    }
}

/// Writes `member` at `destination`. An inline member keeps its anchors and the aliases to them;
/// all other aliases are expanded.
pub(super) fn write_member<'a>(
    state: &mut WriteState,
    member: Item<'a>,
    destination: Destination,
    edit: &MappingEdit<'a>,
) {
    let is_written_inline = member.is_inline() && member.node().node_type() != NodeType::Alias;
    let scope = if is_written_inline {
        AnchorScope::From(member.node().start())
    } else {
        AnchorScope::Detached
    };
    write_resource(state, member.node(), destination, scope, edit);
}

pub(super) fn write_resource<'a>(
    state: &mut WriteState,
    resource: Node<'a>,
    destination: Destination,
    scope: AnchorScope,
    edit: &MappingEdit<'a>,
) {
    let node = resource.resolve_alias();
    let column = destination.compute_column(resource);
    if state.out.is_at_line_start() {
        state.out.start_line(column);
    }
    let is_block = node.node_type().is_block_collection();
    if node.node_type() == NodeType::Pair
        || (is_block && matches!(destination, Destination::FlowElement(_)))
    {
        return flow::write_node(state.out, node, ScalarContext::Flow, edit);
    }
    if scope == AnchorScope::Detached
        && let Some(tag) = node.tag()
    {
        state.out.write_line(column, tag);
    }
    Copier::copy_node(state, node, column, scope, edit);
}

/// Formats `resources`, which may come from different sources, as a YAML stream. Each resource's
/// edit is applied, and the comments outside the resources are omitted.
pub fn format_documents<'a>(
    resources: impl Iterator<Item = (Node<'a>, MappingEdit<'a>)>,
) -> String {
    IndentWriter::write_to_string(|out| {
        let state = &mut WriteState::new(out, Format::Yaml);
        for (node, edit) in resources {
            state.out.write_line(0, "---");
            write_resource(state, node, Destination::Document, AnchorScope::Detached, &edit);
            state.out.start_line(0);
        }
    })
}

/// Whether moving `node` to column 0 would start a line with one of [`COLUMN_ZERO_MARKERS`].
fn has_marker_at_line_start(node: Node) -> bool {
    let text = node.source.text();
    let node_text = &text[node.span()];
    let is_at_line_start = |offset: usize| {
        let indent = text.measure_indentation(node.start() + offset);
        offset == 0 || indent.is_some_and(|indent| indent <= node.measure_column())
    };
    static FINDERS: LazyLock<[Finder; 3]> = LazyLock::new(|| COLUMN_ZERO_MARKERS.map(Finder::new));
    node.source.format == Format::Yaml
        && FINDERS.iter().any(|finder| finder.find_iter(node_text.as_bytes()).any(is_at_line_start))
}
