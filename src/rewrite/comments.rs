//! Assigns the comments of a list to its members.
//!
//! Comments inside a member are copied with the member's text. This module handles the other
//! comments: above the list, on the list's own keys, and between members.

use std::ops::Range;

use crate::classify::Item;
use crate::output::IndentWriter;
use crate::parser::{NodeType, Source};

/// A list member and the comments that are assigned to it.
#[derive(Debug)]
pub struct Member<'a> {
    pub item: Item<'a>,
    /// The source range whose comments are written above the member.
    pub(super) leading_range: Range<usize>,
    pub(super) trailing_comments: TrailingComments<'a>,
}

/// The comments after a member.
#[derive(Debug, Default)]
pub(super) struct TrailingComments<'a> {
    same_line: Option<&'a str>,
    pub lines: Vec<&'a str>,
}

/// Calls `visit` for each of `resources`, with the comments in `region` that are assigned to that
/// resource. `resources` come from one list or top-level sequence. Returns the range that contains
/// the unassigned comments.
pub(super) fn visit_members_with_comments<'a>(
    resources: impl Iterator<Item = Item<'a>>,
    mut region: Range<usize>,
    mut visit: impl FnMut(Member<'a>),
) -> Range<usize> {
    let mut items = resources.peekable();
    while let Some(item) = items.next() {
        // A member that is reached through an alias has the position of the alias.
        let (start, end) =
            match item.iter_ancestors().find(Item::is_inline).map(|ancestor| ancestor.node()) {
                Some(node) if item.is_inline() => (node.start(), node.end()),
                Some(node) => (node.start(), node.start()),
                None => (region.start, region.start),
            };
        let leading_range = region.start..start;
        region.start = region.start.max(end);
        let trailing_comments =
            take_trailing_comments(item.plan.source, &mut region, item, items.peek().copied());
        visit(Member { item, leading_range, trailing_comments });
    }
    region
}

/// Returns the comment on the last line of `member` and the following comments that are indented at
/// least as far as its keys, and advances `region` past them. If `next_member` is `None`, returns
/// all comments in `region`.
fn take_trailing_comments<'a>(
    source: &'a Source,
    region: &mut Range<usize>,
    member: Item,
    next_member: Option<Item>,
) -> TrailingComments<'a> {
    let (node, text) = (member.node(), source.text());
    let search_end = match next_member {
        Some(next_member) if next_member.is_inline() => next_member.node().start(),
        Some(_) => region.start,
        None => region.end,
    };
    let mut comments = TrailingComments::default();
    for comment in source.find_comments(region.start..search_end) {
        let separator = &text[node.end().min(comment.start)..comment.start];
        let is_same_line = member.is_inline()
            && separator.bytes().all(|byte| b" \t,".contains(&byte))
            && !text.is_line_start(node.end());
        let is_indented = node.node_type() == NodeType::BlockMapping
            && text
                .measure_indentation(comment.start)
                .is_some_and(|indent| indent >= node.measure_column());
        if !is_same_line && !is_indented && next_member.is_some() {
            break;
        }
        region.start = comment.end;
        match is_same_line {
            true => comments.same_line = Some(&text.as_str()[comment]),
            false => comments.lines.push(&text.as_str()[comment]),
        }
    }
    comments
}

impl TrailingComments<'_> {
    /// Writes the same-line comment on the current line, and the other comments at `column`.
    pub fn write_comments(&self, out: &mut IndentWriter, column: usize) {
        if let Some(comment) = self.same_line {
            if out.is_at_line_start() {
                out.start_line(column);
            }
            out.write_space();
            out.push_str(comment);
            out.start_line(column);
        }
        self.lines.iter().for_each(|comment| out.write_line(column, comment));
    }
}
