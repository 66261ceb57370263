//! Builds the response for plain manifests. All sources are classified together.

use super::Response;
use crate::classify::{Classifier, CrdIndex, Duplicate, Plan, find_duplicates};
use crate::krm::{Config, Report, is_resource_sequence, iter_source_items};
use crate::output::IndentWriter;
use crate::parser::{Encoding, Error, ErrorKind, Format, HELM_TEMPLATE_ANNOTATION, Source};
use crate::report::{FindingSet, Origin, Severity};
use crate::rewrite::{StreamWriter, visit_output_documents};

/// Splits the lists in `sources` and passes the response to `handle_response`. A `format` of `None`
/// selects the default of [`write_stream`]. `is_helm_plugin` is whether Helm 4 started this
/// process, which cannot always be inferred from the input.
///
/// Returns an error if `config` is invalid or `format` does not support the input.
pub fn build_response<R>(
    sources: &[Source],
    config: &Config,
    format: Option<StreamFormat>,
    is_helm_plugin: bool,
    handle_response: impl FnOnce(Response) -> R,
) -> Result<R, Error> {
    validate_format(sources, format)?;
    let plans = build_plans(sources, config)?;
    let findings = &build_finding_set(&plans, config);
    let write = &|out: &mut IndentWriter| {
        if findings.has_errors() {
            return;
        }
        write_stream(out, &plans, format);
        let is_empty =
            plans.iter().flat_map(Plan::iter_resources).all(|item| item.node().is_null());
        if is_empty && (is_helm_plugin || is_from_helm_4(&plans)) {
            // Helm 4 fails on empty output.
            out.write_line(0, "# no resources");
        }
    };
    Ok(handle_response(Response { findings, min_stderr_severity: Severity::Info, write }))
}

/// Returns a plan for each of `sources`, or an error if `config` is invalid.
pub fn build_plans<'a>(sources: &'a [Source], config: &Config) -> Result<Vec<Plan<'a>>, Error> {
    build_plans_with_crds(sources, &[], config)
}

/// Returns the plans like [`build_plans`], and also uses the CRDs in `crd_sources`, which get no
/// plan.
pub fn build_plans_with_crds<'a>(
    sources: &'a [Source],
    crd_sources: &'a [Source],
    config: &Config,
) -> Result<Vec<Plan<'a>>, Error> {
    config.validate().map_err(|error| Error::new(ErrorKind::BadConfig, &error.to_string()))?;
    let crds = &CrdIndex::from_nodes(sources.iter().chain(crd_sources).flat_map(iter_source_items));
    let classifier = Classifier { config, crds };
    Ok(sources
        .iter()
        .map(|source| Plan::new(source, iter_source_items(source), &classifier))
        .collect())
}

/// Returns the findings of `plans`, whose resources are all written to one output and are therefore
/// checked together for duplicates.
pub fn build_finding_set<'a>(plans: &'a [Plan<'a>], config: &Config) -> FindingSet<'a> {
    collect_findings(plans, find_duplicates(&Vec::from_iter(plans)), config)
}

pub fn collect_findings<'a>(
    plans: &'a [Plan<'a>],
    duplicates: Vec<Duplicate<'a>>,
    config: &Config,
) -> FindingSet<'a> {
    let report = config.report.unwrap_or(Report::Problems);
    FindingSet::new(plans, duplicates, report, Origin::Input, Vec::new())
}

/// The output format for plain manifests. The output for a ResourceList always has the format of
/// the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamFormat {
    /// A YAML stream in which every resource starts with `---`.
    Yaml,
    /// Concatenated JSON objects, as jq reads them. This format requires JSON input. kustomize and
    /// conftest silently read only the first object of such a stream.
    Json,
}

/// Rejects YAML input if `format` is JSON, because parsers disagree on the types of scalars such as
/// `yes`.
pub fn validate_format(sources: &[Source], format: Option<StreamFormat>) -> Result<(), Error> {
    let yaml_sources = sources.iter().filter(|source| source.format == Format::Yaml);
    let first_yaml_document = yaml_sources.flat_map(Source::documents).next();
    if let (Some(StreamFormat::Json), Some(document)) = (format, first_yaml_document) {
        let message = "JSON output (--format json) requires JSON input, and this input is YAML; \
                       use the default format, or convert the input to JSON first";
        return Err(Error::from_node(document.root, ErrorKind::BadConfig, message.into()));
    }
    Ok(())
}

/// Writes the output documents of `plans` to `out`. If `format` is `None`, a single source with
/// nothing to split is copied, and any other input becomes YAML with minimal changes.
fn write_stream(out: &mut IndentWriter, plans: &[Plan], format: Option<StreamFormat>) {
    let unchanged_source = match plans {
        [plan] if !plan.has_lists() && !plan.source.roots().any(is_resource_sequence) => {
            Some(plan.source)
        }
        _ => None,
    };
    let mut stream = match (format, unchanged_source) {
        (Some(StreamFormat::Yaml), _) => StreamWriter::with_document_markers(out),
        (Some(StreamFormat::Json), _) => StreamWriter::new(out, Format::Json),
        (None, Some(source)) => {
            if source.encoding == Encoding::Utf8WithBom {
                out.write_byte_order_mark();
            }
            StreamWriter::new(out, source.format)
        }
        (None, None) => StreamWriter::new(out, Format::Yaml),
    };
    for plan in plans {
        // With JSON output, a YAML source has only comments and white space.
        if format != Some(StreamFormat::Json) || plan.source.format == Format::Json {
            visit_output_documents(plan, |document| stream.write_document(document));
        }
    }
    stream.finish();
}

fn is_from_helm_4(plans: &[Plan]) -> bool {
    plans
        .iter()
        .flat_map(Plan::iter_items)
        .any(|item| item.object().get_annotation(HELM_TEMPLATE_ANNOTATION).is_some())
}
