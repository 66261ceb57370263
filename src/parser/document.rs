//! The documents of a source.

use std::num::NonZeroU32;
use std::ops::Range;

use super::tree::CrossDocumentAlias;
use super::{Field, Node, NodeId, Source};

/// The annotation in which Helm 4 passes each document's template path to a post-renderer.
pub const HELM_TEMPLATE_ANNOTATION: &str = "postrenderer.helm.sh/postrender-filename";

/// One document of a source. The spans of consecutive documents are contiguous.
#[derive(Clone, Debug)]
pub struct Document<'a> {
    pub root: Node<'a>,
    pub span: Range<usize>,
    /// The offset of the document's `...` marker, or the end of `span` if there is no such marker.
    pub content_end: usize,
    /// The offset of the document's `---` marker, if present.
    pub marker_offset: Option<usize>,
}

/// The lines before a document's content that must be repeated before each document that is
/// extracted from that document.
#[derive(Debug)]
pub struct DocumentHeader<'a> {
    pub directives: Vec<&'a str>,
    /// The byte range of Helm's `# Source:` comment. Tools such as helm-drift split a manifest at
    /// each `---` that is followed by this comment.
    pub source_comment: Option<Range<usize>>,
    /// Whether a `---` marker is required.
    pub is_marker_required: bool,
}

impl<'a> Document<'a> {
    pub fn parse_header(&self) -> DocumentHeader<'a> {
        let (source, marker) = (self.root.source, self.marker_offset.unwrap_or(self.span.start));
        let content = source.text().as_str();
        let mut leading_comments = source.find_comments(marker..self.root.start());
        let template =
            leading_comments.find(|comment| content[comment.clone()].starts_with("# Source:"));
        let prefix = content[self.span.start..marker].split(['\n', '\r']);
        let directives = prefix.filter(|line| line.starts_with('%')).collect();
        DocumentHeader {
            directives,
            is_marker_required: self.marker_offset.is_some() || template.is_some(),
            source_comment: template,
        }
    }
}

impl Source {
    pub fn documents(&self) -> impl Iterator<Item = Document<'_>> {
        let records = &self.tree.documents;
        records.iter().enumerate().map(|(index, document)| {
            let start = if index == 0 { 0 } else { document.start as usize };
            let next = records.get(index + 1);
            let end = next.map_or(self.content.len(), |next| next.start as usize);
            let to_marker_start = |end: NonZeroU32| end.get() as usize - "---".len();
            Document {
                root: self.get_node(document.root),
                span: start..end,
                content_end: document.end_marker_end.map_or(end, to_marker_start),
                marker_offset: document.start_marker_end.map(to_marker_start),
            }
        })
    }

    /// Returns the root node of each document, skipping empty and null documents.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.documents().map(|document| document.root).filter(|root| !root.is_null())
    }

    /// Whether `node` is the root of a document.
    pub fn is_root(&self, node: NodeId) -> bool {
        self.tree.documents.binary_search_by_key(&node.0, |document| document.root.0).is_ok()
    }

    /// Whether any alias refers to an anchor in an earlier document, as in the output of Helm 4.
    pub fn has_cross_document_aliases(&self) -> bool {
        !self.tree.cross_document_aliases.is_empty()
    }

    /// Returns the offset of the first alias to an earlier document, unless both documents are
    /// annotated with the same Helm template. Returns `None` if there is no such alias.
    pub(super) fn find_cross_template_alias(&self) -> Option<usize> {
        if !self.has_cross_document_aliases() {
            return None;
        }
        let read_template = |document: Document<'_>| {
            let annotations = document.root.get(Field::Metadata)?.get(Field::Annotations)?;
            Some(annotations.get_by_name(HELM_TEMPLATE_ANNOTATION)?.text()?.to_owned())
        };
        let templates: Vec<_> = self.documents().map(read_template).collect();
        let get_template = |offset| {
            let records = &self.tree.documents;
            &templates[records.partition_point(|record| record.start as usize <= offset) - 1]
        };
        let is_cross_template = |alias: &&CrossDocumentAlias| {
            let template = get_template(alias.alias_offset);
            template.is_none() || template != get_template(alias.anchor_offset)
        };
        let alias = self.tree.cross_document_aliases.iter().find(is_cross_template)?;
        Some(alias.alias_offset)
    }
}
