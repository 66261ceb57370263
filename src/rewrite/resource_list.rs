//! Writes a ResourceList by copying its source text and splicing `items` and `results`.

use super::MappingEdit;
use super::comments::visit_members_with_comments;
use super::copier::{AnchorScope, Copier, IndentShift, NodeContext, WriteState};
use super::flow::StringSyntax;
use super::resource::{Destination, write_member, write_resource};
use super::sequence::{Occupancy, SequenceWriter};
use crate::classify::{Item, Plan};
use crate::krm::ResourceList;
use crate::output::IndentWriter;
use crate::parser::{Field, Format, Node, NodeType};
use crate::report::{FindingSet, LocationMode, Severity, write_block_result, write_json_result};

/// The edits to the `items` of a ResourceList.
pub struct ItemEdits<'c, 'a> {
    pub plan: &'a Plan<'a>,
    pub build_edit: &'c dyn Fn(Item<'a>) -> MappingEdit<'a>,
    /// Resources from other sources to append to `items`, each with its edit.
    pub appended_resources: &'c [(Node<'a>, MappingEdit<'a>)],
}

/// A key of the ResourceList whose value is rewritten.
#[derive(Clone, Copy, Debug)]
enum SplicedKey {
    Items,
    Results,
}

impl SplicedKey {
    fn to_field(self) -> Field {
        match self {
            Self::Items => Field::Items,
            Self::Results => Field::Results,
        }
    }
}

struct ResourceListWriter<'c, 'a> {
    root: Node<'a>,
    copier: Copier<'a>,
    item_edits: Option<&'c ItemEdits<'c, 'a>>,
    findings: &'c FindingSet<'c>,
}

/// Writes `resource_list` with `item_edits` applied and with `findings` added to `results`. If
/// `item_edits` is `None`, the items are copied unchanged.
pub fn write_resource_list<'a>(
    out: &mut IndentWriter,
    resource_list: &ResourceList<'a>,
    item_edits: Option<&ItemEdits<'_, 'a>>,
    findings: &FindingSet,
) {
    let (root, source) = (resource_list.document.root, resource_list.source());
    let text = source.text();
    out.newline = source.newline;
    if source.format == Format::Json
        && text.get_byte(root.find_first_token_offset() - 1) == Some(b'\t')
    {
        out.indent_byte = b'\t';
    }
    let state = &mut WriteState::new(out, source.format);
    let copier = Copier::new(source, 0..text.len(), IndentShift::default(), AnchorScope::From(0));
    let mut writer = ResourceListWriter {
        root,
        copier,
        item_edits: item_edits.filter(|edits| edits.has_changes()),
        findings,
    };

    let mut pending_keys = if findings.is_empty() {
        vec![SplicedKey::Items]
    } else {
        vec![SplicedKey::Items, SplicedKey::Results]
    };
    for entry in root.entries() {
        if let Some(index) = pending_keys.iter().position(|key| key.to_field() == entry.field) {
            let spliced_key = pending_keys.remove(index);
            if let Some(key) = entry.key {
                writer.copier.visit_node(state, key, NodeContext::Key, MappingEdit::NONE);
            }
            writer.write_value(state, spliced_key, Some(entry.value));
        } else {
            writer.copier.visit_entry(state, &entry, root, None);
        }
    }
    pending_keys
        .into_iter()
        .for_each(|key| writer.append_entry(state, key, resource_list.document.content_end));
    writer.copier.finish(state);
}

impl ItemEdits<'_, '_> {
    fn has_changes(&self) -> bool {
        !self.appended_resources.is_empty()
            || self
                .plan
                .iter_items()
                .any(|item| !item.is_kept() || !(self.build_edit)(item).is_empty())
    }
}

impl<'a> ResourceListWriter<'_, 'a> {
    /// Appends `key` and its value to the root mapping. In block style, the key follows the
    /// document's last comments, which end at the offset `content_end`.
    fn append_entry(&mut self, state: &mut WriteState, key: SplicedKey, content_end: usize) {
        let is_block = self.root.node_type() == NodeType::BlockMapping;
        if is_block {
            let end = self.copier.text.skip_blanks_backward(content_end).max(self.root.end());
            self.copier.remove_span(state, end..content_end.max(end));
        }
        self.copier.copy_to_end_of_entries(state, self.root);
        self.copier.write_entry_separator(state, self.root);
        StringSyntax::from_mapping(self.root).write_string(state.out, key.to_field().name());
        state.out.push_str(":");
        self.write_value(state, key, None);
        if is_block {
            state.out.start_line(0);
        }
    }

    fn write_value(
        &mut self,
        state: &mut WriteState,
        key: SplicedKey,
        old_value: Option<Node<'a>>,
    ) {
        let occupancy = match (key, self.item_edits, old_value) {
            (SplicedKey::Items, None, Some(old_value)) if old_value.is_sequence() => {
                return self.copier.visit_node(
                    state,
                    old_value,
                    self.copier.get_value_context(self.root),
                    MappingEdit::NONE,
                );
            }
            (SplicedKey::Items, None, _) => Occupancy::Empty,
            (SplicedKey::Items, Some(item_edits), _)
                if item_edits.appended_resources.is_empty()
                    && item_edits.plan.iter_resources().next().is_none() =>
            {
                Occupancy::Empty
            }
            (SplicedKey::Items, Some(_), _) | (SplicedKey::Results, _, _) => Occupancy::NonEmpty,
        };
        let mut sequence =
            SequenceWriter::start_value(&mut self.copier, state, self.root, old_value, occupancy);
        match (key, self.item_edits) {
            (SplicedKey::Items, Some(item_edits)) => write_items(&mut sequence, state, item_edits),
            (SplicedKey::Items, None) => {}
            (SplicedKey::Results, _) => {
                write_results(&mut sequence, state, old_value, self.findings)
            }
        }
        sequence.finish(state);
    }
}

fn write_items<'a>(
    sequence: &mut SequenceWriter<'_, 'a>,
    state: &mut WriteState,
    item_edits: &ItemEdits<'_, 'a>,
) {
    for item in item_edits.plan.iter_top_level_items() {
        if item.is_kept() {
            sequence.keep_element(state, item.node(), &(item_edits.build_edit)(item));
        } else {
            write_members(sequence, state, item, item_edits);
        }
    }
    for (node, edit) in item_edits.appended_resources {
        sequence.start_element(state);
        write_resource(
            state,
            *node,
            sequence.get_destination(state.format),
            AnchorScope::Detached,
            edit,
        );
    }
}

/// Replaces `list` in `sequence` with its members and their comments.
fn write_members<'a>(
    sequence: &mut SequenceWriter<'_, 'a>,
    state: &mut WriteState,
    list: Item<'a>,
    item_edits: &ItemEdits<'_, 'a>,
) {
    let source = list.plan.source;
    let region = sequence.remove_element(state, list.node());
    let destination = sequence.get_destination(state.format);
    let unassigned_range =
        visit_members_with_comments(list.iter_resources(), region, |mut member| {
            let column = destination.compute_column(member.item.node());
            sequence.start_element(state);
            let mut leading_comments: Vec<_> = source
                .find_comments(member.leading_range)
                .map(|span| &source.text().as_str()[span])
                .collect();
            // kpt attaches a comment below a flow mapping to the next item, or drops the comment.
            if member.item.node().resolve_alias().node_type() != NodeType::BlockMapping {
                leading_comments.append(&mut member.trailing_comments.lines);
            }
            // A host attaches a comment after the dash to the member, and moves them together.
            for comment in leading_comments {
                state.out.write_space();
                state.out.push_str(comment);
                state.out.start_line(column);
            }
            write_member(state, member.item, destination, &(item_edits.build_edit)(member.item));
            member.trailing_comments.write_comments(state.out, column);
        });
    sequence.write_comments(state, source.find_comments(unassigned_range));
}

/// Merges `findings` into `old_value`, the existing results, in order of descending severity.
fn write_results<'a>(
    sequence: &mut SequenceWriter<'_, 'a>,
    state: &mut WriteState,
    old_value: Option<Node<'a>>,
    findings: &FindingSet,
) {
    let mut existing_results = old_value.into_iter().flat_map(Node::elements).peekable();
    for finding in findings.iter_results() {
        let is_at_least_as_severe = |result: &Node| {
            Severity::from_name(result.get_text(Field::Severity)) <= finding.severity
        };
        while let Some(result) = existing_results.next_if(is_at_least_as_severe) {
            sequence.keep_element(state, result, MappingEdit::NONE);
        }
        sequence.start_element(state);
        match sequence.get_destination(state.format) {
            Destination::BlockElement(column) => write_block_result(state.out, &finding, column),
            Destination::FlowElement(_) | Destination::Document => {
                write_json_result(state.out, &finding, LocationMode::ForHost)
            }
        }
    }
    existing_results.for_each(|result| sequence.keep_element(state, result, MappingEdit::NONE));
}
