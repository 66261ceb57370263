//! The initial predictions for one file, immediately after kustomize has loaded it.

use std::path::Path;

use super::{LossCause, ObjectCategory, Outcome, Prediction};
use crate::classify::{Classifier, CrdIndex, Disposition, Item, Plan, Problem, ResourceRule};
use crate::krm::{Config, ListLikeness, Object, ResourceList, iter_source_items, strip_x_suffix};
use crate::kustomize::model::{
    BuildFile, LoadFailure, Loader, PartialReadCause, Step, is_reached_by_loader,
};
use crate::parser::{Node, Source};

/// The properties of the host that runs the build, and the settings of the analysis.
#[derive(Clone, Copy)]
pub struct AnalysisOptions<'o, 't> {
    pub loader: Loader,
    /// Returns the reason that the host cannot run a step's function, or `None` if it can or if the
    /// step is a builtin.
    pub find_function_error: &'o dyn Fn(&Step) -> Option<&'static str>,
    /// The directory that the host's command line mounts into containers.
    pub mount_root: Option<&'o Path>,
    /// Whether an exec invocation of unlist can use the host to render charts again.
    pub renders_charts: bool,
    /// The `keep` and `split` settings from the command line.
    pub flags: &'o Config,
    pub crds: &'o CrdIndex<'t>,
    pub mode: AnalysisMode<'o>,
}

/// The purpose of the analysis.
#[derive(Clone, Copy, Debug)]
pub enum AnalysisMode<'o> {
    /// `--check`, where the host's version is known and every file is readable.
    Check,
    /// An invocation under kustomize. `input` contains the resources of its ResourceList.
    Recovery { input: &'o [Object<'o>] },
}

impl<'o> AnalysisMode<'o> {
    /// Whether the analysis has to emulate the limits of each invocation, such as a container's
    /// mounts. During recovery, those limits already apply.
    pub fn emulates_invocations(self) -> bool {
        match self {
            Self::Check => true,
            Self::Recovery { .. } => false,
        }
    }

    /// Returns the resources that kustomize has passed to this invocation. Empty under `--check`.
    pub fn input(self) -> &'o [Object<'o>] {
        match self {
            Self::Check => &[],
            Self::Recovery { input } => input,
        }
    }
}

/// Returns a prediction for each list, list-like resource and X-suffixed resource in `file`, and
/// for each other resource that `loader` fails on.
pub fn analyze_file<'t>(
    file: &'t BuildFile,
    classifier: &Classifier<'_, 't>,
    loader: Loader,
) -> Vec<Prediction<'t>> {
    let source = &file.source;
    let is_ordinary = |root: Node| {
        let object = Object::new(root);
        !root.is_sequence()
            && object.detect_list_likeness() == ListLikeness::None
            && !is_x_suffixed(&object)
    };
    let is_fully_read = PartialReadCause::from_source(source).is_none();
    // Fast path for most files. A base's files are analyzed once for each overlay.
    if classifier.config.split.is_empty() && is_fully_read && source.roots().all(is_ordinary) {
        return Vec::new();
    }
    let plan = Plan::new(source, iter_items_to_analyze(source), classifier);
    let mut predictions = Vec::new();
    let mut add_prediction = |item: Item, category, loss_cause: Option<LossCause<'t>>| {
        let outcome = loss_cause.map_or(Outcome::Kept, Outcome::Lost);
        predictions.push(Prediction::new(file, plan.get_object(item.index), category, outcome));
    };
    let find_loader_loss = |item: Item| loader.find_item_failure(item).map(LossCause::Loader);
    for item in plan.iter_items() {
        match item.disposition() {
            Disposition::Split(_) => {
                add_prediction(item, ObjectCategory::List, find_list_loss(item, loader))
            }
            Disposition::Kept(ResourceRule::FunctionInput) | Disposition::Omitted => {}
            Disposition::Kept(rule) => {
                let loss_cause = find_loader_loss(item);
                if loss_cause.is_some() || item.list_likeness() != ListLikeness::None {
                    add_prediction(item, ObjectCategory::Resource(rule), loss_cause);
                } else if rule == ResourceRule::NoListSuffix && is_x_suffixed(&item.object()) {
                    add_prediction(
                        item,
                        ObjectCategory::XSuffixed,
                        Some(LossCause::NotRestored { is_late: false }),
                    );
                }
            }
        }
    }
    for (item, _) in plan.iter_problems().filter(|(_, problem)| *problem == Problem::ItemsMissing) {
        add_prediction(item, ObjectCategory::BadList, find_loader_loss(item));
    }
    predictions
}

/// Returns the top-level items of `source`. If `source` is a ResourceList on stdin, as a host such
/// as kpt sends, returns its `items` instead.
pub fn iter_items_to_analyze(source: &Source) -> impl Iterator<Item = Node<'_>> {
    let resource_list = if source.is_stdin() { ResourceList::from_source(source) } else { None };
    let source_items = resource_list.is_none().then(|| iter_source_items(source));
    resource_list
        .into_iter()
        .flat_map(|resource_list| resource_list.iter_items())
        .chain(source_items.into_iter().flatten())
}

/// Returns the initial predictions for a `file` that matches the `files` setting. The invocation
/// then determines the outcome of each resource.
pub(super) fn analyze_extra_file<'t>(
    file: &'t BuildFile,
    classifier: &Classifier<'_, 't>,
) -> Vec<Prediction<'t>> {
    let plan = Plan::new(&file.source, iter_source_items(&file.source), classifier);
    let predict_item = |item: Item| {
        let (category, outcome) = match item.disposition() {
            Disposition::Kept(_) if !item.node().is_null() => {
                (ObjectCategory::ExtraResource, Outcome::Unknown)
            }
            Disposition::Split(_) => (ObjectCategory::List, Outcome::Kept),
            _ => return None,
        };
        Some(Prediction::new(file, plan.get_object(item.index), category, outcome))
    };
    plan.iter_items().filter_map(predict_item).collect()
}

fn is_x_suffixed(object: &Object) -> bool {
    object.kind.and_then(strip_x_suffix).is_some()
}

/// Returns how `loader` fails to split `list`, or `None` if no failure is predicted.
fn find_list_loss(list: Item, loader: Loader) -> Option<LossCause<'static>> {
    let object = list.object();
    if !is_reached_by_loader(list) {
        return None;
    }
    if !object.has_list_suffix() {
        // kustomize treats the list as a resource, which requires a name.
        return object.name().is_none().then_some(LossCause::MalformedList);
    }
    let is_missing_api_version =
        |member: Object| member.api_version.is_none() && !member.has_list_suffix();
    match loader.find_object_failure(&object) {
        None => Some(LossCause::UnsplitList),
        Some(LoadFailure::BadItems) => Some(LossCause::MalformedList),
        Some(_) if object.iter_members().map(Object::new).any(is_missing_api_version) => {
            Some(LossCause::MalformedList)
        }
        Some(_) => None,
    }
}
