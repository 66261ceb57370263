//! Builds the response to a function invocation: the input ResourceList with its lists split and
//! with results added.

use super::Response;
use super::kpt_upstream::find_upstream_lists;
use crate::classify::{Item, Plan, find_duplicates};
use crate::krm::{Config, Object, Report, ResourceList};
use crate::parser::Node;
use crate::report::{Finding, FindingSet, Origin, Reason, Severity};
use crate::rewrite::{ItemEdits, MappingEdit, build_inherited_fields_edit, write_resource_list};

/// A callback that adds the edits for an object to a [`MappingEdit`].
pub type EditFn<'e, 'a> = dyn Fn(&Object<'a>, &mut MappingEdit<'a>) + 'e;

/// The data that the command adds to a response, from the file system or from a second build.
#[derive(Default)]
pub struct ResponseAdditions<'e, 'a> {
    pub findings: Vec<Finding>,
    /// The resources to append to `items`, each with its edit.
    pub appended_resources: Vec<(Node<'a>, MappingEdit<'a>)>,
    /// Under kustomize, the callback that escapes the `kind` of each input resource.
    pub escape_kind: Option<&'e EditFn<'e, 'a>>,
    pub origin: Origin,
}

/// Builds the response to `resource_list` and passes it to `handle_response`. `plans[0]` is the
/// plan for the input items, and the other plans are for added files. If any finding is an error,
/// the items are written unchanged.
pub fn build_response<'a, R>(
    resource_list: &ResourceList<'a>,
    plans: &'a [Plan<'a>],
    config: &Config,
    additions: ResponseAdditions<'_, 'a>,
    handle_response: impl FnOnce(Response) -> R,
) -> R {
    let duplicates = find_duplicates(&Vec::from_iter(plans));
    let report = config.report.unwrap_or(Report::Decisions);
    let mut invocation_findings = additions.findings;
    if additions.origin == Origin::Input && !plans[0].has_errors() {
        invocation_findings.extend(find_upstream_lists(&plans[0]));
    }
    let findings =
        FindingSet::new(plans, duplicates, report, additions.origin, invocation_findings);
    let build_edit = |item: Item<'a>| {
        let mut edit = build_inherited_fields_edit(item);
        if let Some(escape_kind) = additions.escape_kind {
            escape_kind(&item.object(), &mut edit);
        }
        edit
    };
    let item_edits = ItemEdits {
        plan: &plans[0],
        build_edit: &build_edit,
        appended_resources: &additions.appended_resources,
    };
    emit_response(
        resource_list,
        (!findings.has_errors()).then_some(&item_edits),
        &findings,
        handle_response,
    )
}

/// Passes `handle_response` a response that contains the unchanged items and `error`.
pub fn build_error_response<R>(
    resource_list: &ResourceList,
    error: Finding,
    handle_response: impl FnOnce(Response) -> R,
) -> R {
    emit_response(resource_list, None, &FindingSet::from_findings(vec![error]), handle_response)
}

/// Returns the finding for an invalid `functionConfig`, with `cause` in its message.
pub fn build_config_error(resource_list: &ResourceList, cause: &anyhow::Error) -> Finding {
    let error = Finding::new(
        Severity::Error,
        Reason::BadConfig,
        format!("invalid functionConfig: {cause:#}"),
    );
    match resource_list.function_config() {
        Some(config) => error.with_resource(&Object::new(config)).with_position(config),
        None => error,
    }
}

fn emit_response<'a, R>(
    resource_list: &ResourceList<'a>,
    item_edits: Option<&ItemEdits<'_, 'a>>,
    findings: &FindingSet,
    handle_response: impl FnOnce(Response) -> R,
) -> R {
    // kustomize ignores `results`, so warnings are also written to stderr.
    handle_response(Response {
        findings,
        min_stderr_severity: Severity::Warning,
        write: &|out| write_resource_list(out, resource_list, item_edits, findings),
    })
}
