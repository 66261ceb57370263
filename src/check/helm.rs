//! Findings for the changes that Helm 4 makes to a chart's output when any post-renderer is set.

use super::helm_scalars::diagnose_scalars;
use super::{CheckFinding, Repository};
use crate::fix::Fix;
use crate::krm::Object;
use crate::krm::annotations::{HELM_HOOK, is_helm_lifecycle_annotation};
use crate::kustomize::analysis::{ObjectCategory, Prediction};
use crate::kustomize::model::BuildFile;
use crate::output::DisplayName;
use crate::parser::Node;
use crate::report::{Finding, Reason, Severity, Subject};

/// Returns the findings for `file`, each with its resource. `file` is an unlisted file, and
/// `predictions` are the predictions for its objects.
pub(super) fn diagnose_file<'t>(
    file: &'t BuildFile,
    predictions: &[Prediction<'t>],
    repository: &Repository,
) -> Vec<(Object<'t>, CheckFinding)> {
    let host = repository.host;
    if host.version < host.tool.unwraps_lists_since || !is_chart_output(file, repository) {
        return Vec::new();
    }
    let list_findings = predictions
        .iter()
        .filter_map(|prediction| Some((prediction.object, diagnose_list(prediction)?)));
    list_findings.chain(diagnose_scalars(file, host)).collect()
}

/// Whether `file` is the rendered output of a chart, as every file is under `--helm`. Flux applies
/// a file in its repository without Helm, even if `helm template` generated the file.
fn is_chart_output(file: &BuildFile, repository: &Repository) -> bool {
    if repository.host.tool.kustomize.is_none() {
        return true;
    }
    (file.source.is_stdin() || repository.argument_paths.contains(&file.path))
        && file.source.text().as_str().contains("# Source: ")
        && repository.find_gitops_targets(&file.path).is_empty()
}

/// Returns the finding, if any, for a top-level `v1` `List`, which Helm 4 unwraps before a
/// post-renderer runs.
fn diagnose_list(prediction: &Prediction) -> Option<CheckFinding> {
    let list = &prediction.object;
    let is_unwrapped = matches!(prediction.category, ObjectCategory::List)
        && list.kind == Some("List")
        && prediction.file.source.is_root(list.node.id);
    if !is_unwrapped {
        return None;
    }
    diagnose_lost_annotation(list).or_else(|| diagnose_new_hook(list))
}

fn diagnose_lost_annotation(list: &Object) -> Option<CheckFinding> {
    let annotations = list.annotations().into_iter().flat_map(Node::resolve_entries);
    let lost_annotation = annotations
        .filter_map(|entry| entry.name())
        .find(|name| is_helm_lifecycle_annotation(name))?;
    let problem = format!(
        "loses its {} annotation under Helm 4 with any post-renderer, because Helm 4 then replaces \
         the list with its members",
        DisplayName(lost_annotation)
    );
    Some(build_finding(list, Reason::HelmAnnotationLost, &problem, Fix::AnnotateMembers))
}

fn diagnose_new_hook(list: &Object) -> Option<CheckFinding> {
    let mut members = list.iter_members().map(Object::new);
    let hook = members.find(|member| member.get_annotation(HELM_HOOK).is_some())?;
    let problem = format!(
        "has the member {}, whose `helm.sh/hook` annotation has no effect inside a list. Under \
         Helm 4 with any post-renderer, the member becomes a hook, and `helm upgrade` then deletes \
         it",
        Subject::from_object(&hook)
    );
    Some(build_finding(list, Reason::HelmHookChanged, &problem, Fix::RemoveHookAnnotation))
}

fn build_finding(object: &Object, reason: Reason, problem: &str, fix: Fix) -> CheckFinding {
    let message = format!("{} {problem}", Subject::from_object(object));
    CheckFinding::new(
        Finding::new(Severity::Error, reason, message).with_resource(object),
        Some(fix),
    )
}
