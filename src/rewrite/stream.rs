//! Writes plain manifests: kept documents are copied, and each member becomes a separate document.

use std::ops::Range;

use super::build_inherited_fields_edit;
use super::comments::{Member, visit_members_with_comments};
use super::copier::{AnchorScope, Copier, IndentShift, NodeContext, WriteState};
use super::resource::{Destination, write_member};
use crate::classify::{Item, Plan};
use crate::krm::{is_resource_sequence, iter_document_items};
use crate::output::IndentWriter;
use crate::parser::{Document, DocumentHeader, Format, NodeType, Source};

/// The content of one output document.
#[derive(Debug)]
pub enum OutputDocument<'p, 'a> {
    Kept(&'p Document<'a>, Item<'a>),
    Member(&'p DocumentHeader<'a>, Member<'a>),
    /// The comments of a list without members. They may contain a commented-out member.
    Comments(&'a Source, Vec<Range<usize>>),
    /// A source that contains only comments and white space.
    CommentOnlySource(&'a Source),
}

impl<'a> OutputDocument<'_, 'a> {
    pub fn source(&self) -> &'a Source {
        match self {
            Self::Kept(_, item) | Self::Member(_, Member { item, .. }) => item.plan.source,
            Self::Comments(source, _) | Self::CommentOnlySource(source) => source,
        }
    }

    /// Returns the document's resource, or `None` if the document is null or has only comments.
    pub fn get_resource(&self) -> Option<Item<'a>> {
        match self {
            Self::Kept(_, item) | Self::Member(_, Member { item, .. }) => {
                (!item.node().is_null()).then_some(*item)
            }
            Self::Comments(..) | Self::CommentOnlySource(_) => None,
        }
    }
}

/// Calls `visit` for each output document of `plan`, in order.
pub fn visit_output_documents<'a>(
    plan: &'a Plan<'a>,
    mut visit: impl FnMut(OutputDocument<'_, 'a>),
) {
    let source = plan.source;
    if source.documents().next().is_none() && source.text().len() > 0 {
        visit(OutputDocument::CommentOnlySource(source));
    }
    let mut items = plan.iter_top_level_items();
    for document in source.documents() {
        let document_items =
            iter_document_items(document.root).zip(&mut items).map(|(_, item)| item);
        if source.format == Format::Yaml && is_resource_sequence(document.root) {
            // The elements are written like list members, to preserve comments and aliases.
            let resources = document_items.flat_map(Item::iter_resources);
            visit_members(&document, resources.filter(|item| !item.node().is_null()), &mut visit);
            continue;
        }
        for item in document_items {
            if item.is_kept() {
                visit(OutputDocument::Kept(&document, item));
            } else {
                visit_members(&document, item.iter_resources(), &mut visit);
            }
        }
    }
}

/// Calls `visit` for each of the `resources` that replace `document`, and then for any comments
/// that are not assigned to a resource.
fn visit_members<'a>(
    document: &Document<'a>,
    resources: impl Iterator<Item = Item<'a>>,
    visit: &mut impl FnMut(OutputDocument<'_, 'a>),
) {
    let (source, header) = (document.root.source, document.parse_header());
    let unassigned_range =
        visit_members_with_comments(resources, document.span.clone(), |member| {
            visit(OutputDocument::Member(&header, member))
        });
    let comments: Vec<_> = source
        .find_comments(unassigned_range)
        .filter(|comment| Some(comment) != header.source_comment.as_ref())
        .collect();
    if !comments.is_empty() {
        visit(OutputDocument::Comments(source, comments));
    }
}

/// Concatenates documents from any number of sources into one stream.
#[derive(Debug)]
pub struct StreamWriter<'o, 'w, 'a> {
    state: WriteState<'o, 'w>,
    /// Source text to copy verbatim. The copy is deferred until it is known whether more output
    /// follows.
    pending: Option<PendingSpan<'a>>,
    /// Whether the first document starts with `---` even if its source has no such marker.
    marks_first_document: bool,
}

#[derive(Debug)]
struct PendingSpan<'a> {
    source: &'a Source,
    span: Range<usize>,
    /// The end offset of the last node in `span`.
    content_end: usize,
}

impl<'o, 'w, 'a> StreamWriter<'o, 'w, 'a> {
    pub fn new(out: &'o mut IndentWriter<'w>, format: Format) -> Self {
        Self { state: WriteState::new(out, format), pending: None, marks_first_document: false }
    }

    /// Creates a YAML writer that starts every document with `---`.
    pub fn with_document_markers(out: &'o mut IndentWriter<'w>) -> Self {
        Self { marks_first_document: true, ..Self::new(out, Format::Yaml) }
    }

    pub fn finish(mut self) {
        self.flush_pending_span();
    }

    pub fn write_document(&mut self, output_document: OutputDocument<'_, 'a>) {
        match output_document {
            OutputDocument::Kept(document, item) => self.write_kept_item(document, item),
            OutputDocument::Member(header, member) => self.write_member(header, member),
            OutputDocument::Comments(source, comments) => {
                self.start_document(source, &[], true);
                comments
                    .into_iter()
                    .for_each(|comment| self.state.out.write_line(0, &source.text()[comment]));
            }
            OutputDocument::CommentOnlySource(source) => {
                self.defer_span(source, 0..source.text().len(), None, 0)
            }
        }
    }

    fn write_kept_item(&mut self, document: &Document<'a>, item: Item<'a>) {
        let (source, node) = (item.plan.source, item.node());
        let edit = build_inherited_fields_edit(item);
        if node.id != document.root.id {
            // The item is an element of a top-level JSON array.
            self.start_document(source, &[], true);
            let mut copier =
                Copier::new(source, node.span(), IndentShift::default(), AnchorScope::From(0));
            copier.visit_node(&mut self.state, node, NodeContext::InFlow, &edit);
            copier.finish(&mut self.state);
            return self.state.out.start_line(0);
        }
        self.defer_span(source, document.span.clone(), document.marker_offset, node.end());
        if !edit.is_empty() || (source.has_cross_document_aliases() && node.has_references()) {
            let start =
                self.pending.take().map_or(document.span.start, |pending| pending.span.start);
            let scope = AnchorScope::From(document.span.start);
            let mut copier =
                Copier::new(source, start..document.span.end, IndentShift::default(), scope);
            copier.visit_node(&mut self.state, node, NodeContext::InFlow, &edit);
            self.pending = Some(PendingSpan {
                source,
                span: copier.remaining_span(),
                content_end: node.end(),
            });
        }
    }

    fn write_member(
        &mut self,
        header: &DocumentHeader,
        Member { item, leading_range, trailing_comments }: Member<'a>,
    ) {
        let source = item.plan.source;
        let text = source.text();
        // kubectl parses a stream that starts with `{` as JSON.
        let needs_marker = header.is_marker_required
            || item.node().resolve_alias().node_type() != NodeType::BlockMapping;
        self.start_document(source, &header.directives, needs_marker);
        let out = &mut *self.state.out;
        if let Some(comment) = &header.source_comment {
            out.write_line(0, &text[comment.clone()]);
        }
        for comment in source
            .find_comments(leading_range)
            .filter(|comment| Some(comment) != header.source_comment.as_ref())
        {
            out.write_line(0, &text[comment.clone()]);
            // Preserve a blank line, which separates a license header from a resource's comment.
            if text
                .is_line_end(text.skip_blanks(comment.end + text.measure_line_break(comment.end)))
            {
                out.push_line_break(out.newline);
            }
        }
        write_member(
            &mut self.state,
            item,
            Destination::Document,
            &build_inherited_fields_edit(item),
        );
        trailing_comments.write_comments(self.state.out, 0);
        self.state.out.start_line(0);
    }

    /// Defers the verbatim copy of `span`. A `span` that is adjacent to the pending span extends
    /// it; any other `span` starts a new document. `marker_offset` is the offset of the `---` in
    /// `span`, and `content_end` is the end offset of its last node.
    fn defer_span(
        &mut self,
        source: &'a Source,
        span: Range<usize>,
        marker_offset: Option<usize>,
        content_end: usize,
    ) {
        let converts_format = source.format != self.state.format;
        if let Some(pending) = &mut self.pending
            && std::ptr::eq(pending.source, source)
            && pending.span.end == span.start
            && !converts_format
        {
            (pending.span.end, pending.content_end) = (span.end, content_end);
            return;
        }
        // After another document, a comment above the `---` needs an additional `---` before it.
        let is_first = self.pending.is_none() && self.state.out.last_byte().is_none();
        if marker_offset.is_some_and(|offset| offset == span.start || is_first) {
            self.end_document(source);
        } else if source.text().get_byte(span.start) == Some(b'%') {
            self.end_document(source);
            self.write_document_end_marker();
        } else {
            self.start_document(source, &[], converts_format);
        }
        self.pending = Some(PendingSpan { source, span, content_end });
    }

    fn flush_pending_span(&mut self) {
        if let Some(PendingSpan { source, span, .. }) = self.pending.take() {
            Copier::new(source, span, IndentShift::default(), AnchorScope::From(0))
                .finish(&mut self.state);
        }
    }

    /// Writes the pending span, terminates its last line, and switches to the line ending of
    /// `next_source`.
    fn end_document(&mut self, next_source: &Source) {
        if let Some(PendingSpan { source, span, content_end }) = &mut self.pending {
            // A final line of blanks would become an empty line, which a `|+` scalar would include
            // in its value.
            span.end =
                source.text().skip_blanks_backward(span.end).max(*content_end).max(span.start);
        }
        self.flush_pending_span();
        self.state.unmodified_anchors.clear();
        let out = &mut *self.state.out;
        out.start_line(0);
        match out.last_byte() {
            None | Some(b'\n') => {}
            Some(b'\r') => out.push_line_break("\n"),
            // Hosts recognize `---` only after LF, and a bare LF could extend a block scalar.
            Some(_) => out.write_line(0, "#"),
        }
        out.newline = next_source.newline;
    }

    /// Writes the `...` that YAML requires between a document and the next document's directives.
    fn write_document_end_marker(&mut self) {
        if self.state.out.last_byte().is_some() {
            self.state.out.write_line(0, "...");
        }
    }

    /// Ends the current document and writes `directives`. In YAML, also writes `---`, which is
    /// omitted for the first document unless `needs_marker` or `marks_first_document` is set.
    fn start_document(&mut self, source: &Source, directives: &[&str], needs_marker: bool) {
        self.end_document(source);
        if !directives.is_empty() {
            self.write_document_end_marker();
        }
        let out = &mut *self.state.out;
        directives.iter().for_each(|directive| out.write_line(0, directive));
        let is_first = out.last_byte().is_none();
        if self.state.format == Format::Yaml
            && (needs_marker || self.marks_first_document || !is_first)
        {
            out.write_line(0, "---");
        }
    }
}
