//! Determines which loader the caller has, from the input or from `kustomize version`.

use log::debug;

use super::parent_process::{AncestorProcesses, BuildProcess};
use super::previous_ids::parse_previous_ids;
use crate::krm::Object;
use crate::kustomize::analysis::{
    AnalysisOptions, InvocationContext, ObjectCategory, Prediction, analyze_through_invocation,
};
use crate::kustomize::model::Loader;

#[derive(Clone, Copy, Debug)]
pub struct CallerLoader {
    pub loader: Loader,
    /// Whether the input proves `loader`, or the caller has reported its version.
    pub is_certain: bool,
}

/// Returns the caller's loader. `old_loader_options` are the options that analyze the build under
/// [`Loader::Old`].
pub fn detect_caller_loader<'a>(
    context: InvocationContext<'a>,
    input_resources: &[Object],
    old_loader_options: &AnalysisOptions<'_, 'a>,
    ancestors: &AncestorProcesses,
) -> CallerLoader {
    let inferred_loader = context.infer_loader(iter_resources_with_original_kind(input_resources));
    // A list-like resource in the input proves the new loader, unless a chart or an uninspected
    // input may have created the resource after the loader ran.
    if !inferred_loader.drops_list_suffix() && context.is_fully_inspected() && !context.has_charts()
    {
        debug!("the caller is {inferred_loader}, because the input has a list-like resource");
        return CallerLoader { loader: inferred_loader, is_certain: true };
    }
    let is_at_risk = |prediction: &Prediction| !matches!(prediction.category, ObjectCategory::List);
    let depends_on_loader = input_resources.iter().any(Object::has_list_suffix)
        || analyze_through_invocation(context, old_loader_options).iter().any(is_at_risk);
    // Run `kustomize version` only if the loader can affect the result.
    if depends_on_loader
        && let Some(loader) = ancestors.find_kustomize().and_then(BuildProcess::detect_loader)
    {
        debug!("the caller is {loader}, according to its `version` command");
        return CallerLoader { loader, is_certain: true };
    }
    let reason = match depends_on_loader {
        true => "no calling kustomize has reported its version",
        false => "the version does not affect this build",
    };
    debug!("assuming from the input that the caller is {inferred_loader}: {reason}");
    CallerLoader { loader: inferred_loader, is_certain: false }
}

/// Iterates over the `input_resources` whose kind has never been escaped or changed, and that have
/// therefore passed the loader with their current kind.
pub fn iter_resources_with_original_kind<'o>(
    input_resources: &'o [Object<'o>],
) -> impl Iterator<Item = &'o Object<'o>> {
    input_resources
        .iter()
        .filter(|object| parse_previous_ids(object).iter().all(|id| Some(id.kind) == object.kind))
}
