//! Findings for block scalars whose value Helm 4 changes when any post-renderer is set.
//!
//! With a post-renderer, Helm parses each document separately and serializes it again with go-yaml.
//! Without a post-renderer, Helm appends a line break to the document's text and parses the result.

use super::block_scalars::{BlockScalar, Chomping, Successor, find_block_scalars};
use super::helm_output::{
    ContentEnding, RenderedDocument, TemplateSummary, split_documents, summarize_templates,
};
use super::host::{FIRST_UNTRIMMED_HELM, Release, TemplateSplitter};
use super::{CheckFinding, Host};
use crate::fix::Fix;
use crate::krm::Object;
use crate::kustomize::model::BuildFile;
use crate::output::DisplayName;
use crate::parser::map_in_parallel;
use crate::report::{Finding, Reason, Severity, Subject};

/// The predicted outcome for the trailing line break of a document's last scalar, in ascending
/// order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LineBreakPrediction {
    Kept,
    /// The outcome depends on whitespace that the output of `helm template` does not show.
    Unknown,
    Lost,
}

impl LineBreakPrediction {
    fn from_loss_certainty(is_certain: bool) -> Self {
        if is_certain { Self::Lost } else { Self::Unknown }
    }
}

/// A rendered document, with the facts that are derived from the rest of the output.
#[derive(Debug)]
struct DocumentContext<'d> {
    document: &'d RenderedDocument<'d>,
    template: TemplateSummary,
    /// Whether any document ends in a line break, which proves that Helm 4.2 or later rendered the
    /// output.
    is_untrimmed_output: bool,
}

/// Returns the findings for the block scalars in `file`, each with its resource. `file` is the
/// output of `helm template`.
pub(super) fn diagnose_scalars(file: &BuildFile, host: Host) -> Vec<(Object<'_>, CheckFinding)> {
    let documents = split_documents(file);
    let templates = summarize_templates(&documents);
    let is_untrimmed_output = templates.values().any(|template| template.has_line_break_ending);
    let mut findings = Vec::new();
    let scalars = map_in_parallel(&documents, |document| {
        find_block_scalars(document.content, list_affected_chompings(document, host))
    });
    for (document, scalars) in documents.iter().zip(scalars) {
        let template = templates[document.template];
        let context = DocumentContext { document, template, is_untrimmed_output };
        for scalar in scalars {
            let object = Object::new(document.root);
            for check_finding in [diagnose_folding, diagnose_foot_comment, diagnose_line_break]
                .iter()
                .filter_map(|diagnose| diagnose(&scalar, &context, host))
            {
                findings.push((object, check_finding));
            }
        }
    }
    findings
}

/// Returns the chomping indicators with which the last scalar of `document` may change.
fn list_affected_chompings(document: &RenderedDocument, host: Host) -> &'static [Chomping] {
    let mut splitters = host.list_template_splitters();
    let is_trimmed =
        splitters.any(|(_, splitter)| matches!(splitter, TemplateSplitter::TrimsEveryDocument));
    match document.content.ends_with('\n') && !is_trimmed {
        true => &[Chomping::Keep],
        false => &[Chomping::Clip, Chomping::Keep],
    }
}

/// Returns a finding if go-yaml changes the line breaks of `scalar` when it folds the value again.
fn diagnose_folding(
    scalar: &BlockScalar,
    context: &DocumentContext,
    host: Host,
) -> Option<CheckFinding> {
    if !scalar.is_refolded_incorrectly() {
        return None;
    }
    let problem = format!(
        "is a folded block scalar (`>`), and its line breaks change under {host} with any \
         post-renderer"
    );
    Some(build_finding(
        scalar,
        context,
        Severity::Error,
        &problem,
        offer_pipe(Fix::UseLiteralScalar, host),
    ))
}

/// Returns a finding if `scalar` gains blank lines because go-yaml emits a blank line before the
/// comment that ends a document.
fn diagnose_foot_comment(
    scalar: &BlockScalar,
    context: &DocumentContext,
    host: Host,
) -> Option<CheckFinding> {
    if scalar.successor != Successor::OnlyComments || !scalar.is_emitted_with_keep_indicator() {
        return None;
    }
    let problem = format!(
        "is a block scalar with the `+` indicator above the document's last comment, and gains \
         blank lines under {host} with any post-renderer"
    );
    Some(build_finding(
        scalar,
        context,
        Severity::Error,
        &problem,
        offer_pipe(Fix::MoveKindBelowScalar, host),
    ))
}

/// Returns a finding if `scalar` ends its document and loses, or may lose, its trailing line break.
fn diagnose_line_break(
    scalar: &BlockScalar,
    context: &DocumentContext,
    host: Host,
) -> Option<CheckFinding> {
    if scalar.successor != Successor::Nothing || scalar.header.chomping == Chomping::Strip {
        return None;
    }
    // A version without a patch number matches several releases. Report the most severe prediction.
    let (prediction, release) = host
        .list_template_splitters()
        .map(|(release, splitter)| {
            let is_output_of_host =
                host.tool.kustomize.is_none() && release >= FIRST_UNTRIMMED_HELM;
            (predict_line_break(scalar, context, splitter, is_output_of_host), release)
        })
        .max()?;
    let tool = format_release(host, release);
    match prediction {
        LineBreakPrediction::Kept => None,
        LineBreakPrediction::Lost => {
            let problem = format!(
                "is a block scalar at the end of its YAML document, and loses its last line break \
                 under {tool} with any post-renderer"
            );
            let fix = offer_pipe(Fix::MoveKindBelowScalar, host);
            Some(build_finding(scalar, context, Severity::Error, &problem, fix))
        }
        LineBreakPrediction::Unknown => {
            let problem = format!(
                "is a block scalar at the end of its YAML document, and the rendered chart does \
                 not show whether the value loses its last line break under {tool} with a \
                 post-renderer"
            );
            let fix = match context.document.ending {
                ContentEnding::Trimmed => Fix::CheckOutputDirectory,
                ContentEnding::LineBreak | ContentEnding::NoLineBreak => Fix::MoveKindBelowScalar,
            };
            Some(build_finding(scalar, context, Severity::Warning, &problem, fix))
        }
    }
}

/// Predicts whether `scalar`, which ends its document, keeps its trailing line break under
/// `splitter`. `is_output_of_host` is whether the Helm release that uses `splitter` rendered the
/// output, and printed the same whitespace that it passes to a post-renderer.
fn predict_line_break(
    scalar: &BlockScalar,
    context: &DocumentContext,
    splitter: TemplateSplitter,
    is_output_of_host: bool,
) -> LineBreakPrediction {
    let DocumentContext { document, template, is_untrimmed_output } = context;
    // With `+`, the line break that Helm appends becomes part of the value, but only if go-yaml
    // emits the `+` again.
    let loses_appended_line =
        scalar.header.chomping == Chomping::Keep && !scalar.is_emitted_with_keep_indicator();
    if document.ending == ContentEnding::LineBreak && loses_appended_line {
        return LineBreakPrediction::Lost;
    }
    if scalar.value.is_empty() {
        return LineBreakPrediction::Kept;
    }
    match (splitter, document.ending) {
        (TemplateSplitter::TrimsEveryDocument, _) => LineBreakPrediction::Lost,
        _ if !scalar.is_unterminated => LineBreakPrediction::Kept,
        // Only the last document of a template keeps its line break. If another document of the
        // template ends in a line break, this document is not the last.
        (TemplateSplitter::TrimsBeforeSeparator, ContentEnding::Trimmed) => {
            LineBreakPrediction::from_loss_certainty(template.has_line_break_ending)
        }
        (TemplateSplitter::TrimsBeforeSeparator, _) => {
            LineBreakPrediction::from_loss_certainty(is_output_of_host || *is_untrimmed_output)
        }
        (TemplateSplitter::KeepsWhitespace, ContentEnding::Trimmed) => LineBreakPrediction::Unknown,
        // The template ends without a line break, unless a different Helm release trimmed the
        // output.
        (TemplateSplitter::KeepsWhitespace, _) => LineBreakPrediction::from_loss_certainty(
            is_output_of_host || (*is_untrimmed_output && template.document_count == 1),
        ),
    }
}

fn format_release(host: Host, (major, minor, patch): Release) -> String {
    format!("{} {major}.{minor}.{patch}", host.tool.name)
}

/// Returns `alternative`, and for Helm also offers a pipe instead of the post-renderer. Flux always
/// uses a post-renderer, so a pipe is not an option there.
fn offer_pipe(alternative: Fix, host: Host) -> Fix {
    match host.tool.kustomize {
        Some(_) => alternative,
        None => Fix::UsePipeOr(alternative.into()),
    }
}

fn build_finding(
    scalar: &BlockScalar,
    context: &DocumentContext,
    severity: Severity,
    problem: &str,
    fix: Fix,
) -> CheckFinding {
    let object = Object::new(context.document.root);
    let message = format!(
        "`{}` of {} in {} {problem}",
        scalar.field_path,
        Subject::from_object(&object),
        DisplayName(context.document.template)
    );
    let reason =
        if severity == Severity::Error { Reason::HelmValueChanged } else { Reason::NotInspected };
    CheckFinding::new(Finding::new(severity, reason, message).with_resource(&object), Some(fix))
}
