//! Splits the output of `helm template` into the documents that the templates rendered.
//!
//! Helm prints each document as `---\n# Source: TEMPLATE\nCONTENT\n`, sorted by kind, with hooks
//! last.

use std::fmt;

use foldhash::HashMap;

use crate::krm::Object;
use crate::krm::annotations::HELM_HOOK;
use crate::kustomize::model::BuildFile;
use crate::parser::{Document, Node};

pub(super) struct RenderedDocument<'t> {
    pub root: Node<'t>,
    /// The template path from the document's `# Source:` comment.
    pub template: &'t str,
    /// The text that the template rendered, without the line break that Helm appends.
    pub content: &'t str,
    pub ending: ContentEnding,
}

/// Omits `content`, which may be secret.
impl fmt::Debug for RenderedDocument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RenderedDocument")
            .field("root", &self.root)
            .field("template", &self.template)
            .field("ending", &self.ending)
            .finish_non_exhaustive()
    }
}

/// How [`RenderedDocument::content`] ends in the output of `helm template`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ContentEnding {
    LineBreak,
    NoLineBreak,
    /// Unknown, because `helm template` trims the whitespace after the last document that is not a
    /// hook.
    Trimmed,
}

/// Aggregated facts about the documents of one template.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TemplateSummary {
    pub document_count: usize,
    pub has_line_break_ending: bool,
}

/// Returns the documents of `file` that a template rendered. Documents from `crds/` are omitted,
/// because Helm never passes them to a post-renderer.
pub(super) fn split_documents(file: &BuildFile) -> Vec<RenderedDocument<'_>> {
    let yaml_documents = Vec::from_iter(file.source.documents());
    let text = file.source.text().as_str();
    let mut documents = Vec::new();
    for (index, document) in yaml_documents.iter().enumerate() {
        let end = yaml_documents
            .get(index + 1)
            .and_then(|next| next.marker_offset)
            .unwrap_or(document.span.end);
        documents.extend(parse_document(document, &text[..end]));
    }
    // `--output-dir` writes each template to a file of the same path, and trims nothing.
    let is_hook = |root| Object::new(root).get_annotation(HELM_HOOK).is_some();
    if let Some(last) = documents.iter_mut().rfind(|document| !is_hook(document.root))
        && last.ending == ContentEnding::NoLineBreak
        && !file.path.ends_with(last.template)
    {
        last.ending = ContentEnding::Trimmed;
    }
    documents
}

/// Parses the `# Source:` comment and the content of `document`. `text` is the file's text up to
/// the end of `document`. Returns `None` if no template rendered `document`.
fn parse_document<'t>(document: &Document<'t>, text: &'t str) -> Option<RenderedDocument<'t>> {
    let after_marker = text[document.marker_offset?..].strip_prefix("---")?;
    // A shell on Windows may have converted every line break of the output.
    let line_break = if after_marker.starts_with('\r') { "\r\n" } else { "\n" };
    let comment = after_marker.strip_prefix(line_break)?.strip_prefix("# Source: ")?;
    let (template, printed) = comment.split_once(line_break)?;
    let content = printed.strip_suffix(line_break).unwrap_or(printed);
    let ending = match content.trim_end_matches([' ', '\t']).ends_with('\n') {
        true => ContentEnding::LineBreak,
        false => ContentEnding::NoLineBreak,
    };
    let root = document.root;
    template.contains("/templates/").then_some(RenderedDocument { root, template, content, ending })
}

pub(super) fn summarize_templates<'t>(
    documents: &[RenderedDocument<'t>],
) -> HashMap<&'t str, TemplateSummary> {
    let mut summaries: HashMap<_, TemplateSummary> = HashMap::default();
    for document in documents {
        let summary = summaries.entry(document.template).or_default();
        summary.document_count += 1;
        summary.has_line_break_ending |= document.ending == ContentEnding::LineBreak;
    }
    summaries
}
