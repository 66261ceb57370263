//! Selects the stale resources: input resources that are expected to differ in the second build.
//!
//! Stale resources are replaced with those of the second build. All other resources must be equal
//! in both builds.

use std::collections::HashSet;

use super::plan::RecoveryPlan;
use super::previous_ids::may_have_selected;
use super::subprocess::RenderedChart;
use crate::krm::Object;
use crate::kustomize::analysis::{InvocationContext, ObjectCategory, Prediction};
use crate::kustomize::model::{Selector, collect_nested_objects};

#[derive(Debug)]
pub struct StaleResources(Vec<Selector>);

impl StaleResources {
    pub fn new(plan: &RecoveryPlan, rendered_charts: &[RenderedChart]) -> Self {
        let create_kind_selector = |kind: &str| Selector::new(kind, "");
        let rebuilt_kinds = plan
            .find_earlier_recoveries_to_rebuild()
            .into_iter()
            .filter_map(|prediction| prediction.object.kind);
        let mut selectors: Vec<_> = rebuilt_kinds.map(create_kind_selector).collect();
        // A second build that omits an input can supply only list-like resources.
        if plan.omitted_input.is_some() {
            return Self(selectors);
        }
        selectors.extend(
            plan.iter_recovered()
                .filter(|prediction| prediction.invalidates_others)
                .flat_map(collect_invalidated_selectors),
        );
        // A chart may render random values, so the output of two Helm runs must not be mixed.
        let rendered_kinds = rendered_charts.iter().flat_map(|chart| &chart.all_kinds);
        selectors.extend(rendered_kinds.map(|kind| create_kind_selector(kind)));

        add_replacement_targets(plan.context, &mut selectors);

        // A resource's previous IDs may lack the kind or name that it had when it was selected.
        let (may_change_kinds, may_change_ids) =
            (plan.context.may_change_kinds(), plan.context.may_change_ids());
        for selector in &mut selectors {
            if may_change_kinds {
                selector.kind.clear();
            }
            if may_change_ids {
                selector.name.clear();
            }
        }
        selectors.dedup();
        Self(selectors)
    }

    pub fn contains(&self, object: &Object) -> bool {
        self.0.iter().any(|selector| may_have_selected(selector, object))
    }
}

/// Returns selectors for the resources that the loss in `prediction` invalidates: the targets of a
/// dropped patch, or the members of `items` that have replaced a resource.
fn collect_invalidated_selectors(prediction: &Prediction) -> Vec<Selector> {
    if let ObjectCategory::Patch(patch) = prediction.category {
        return patch.targets.clone();
    }
    let members = prediction.object.iter_members().flat_map(collect_nested_objects);
    members
        .map(|member| Selector::new(member.kind.unwrap_or(""), member.name().unwrap_or("")))
        .collect()
}

/// Adds to `selectors` the targets of each replacement whose source may have a selected kind,
/// transitively.
fn add_replacement_targets(context: InvocationContext, selectors: &mut Vec<Selector>) {
    let mut replacements: Vec<_> =
        context.iter_earlier_steps().filter_map(|step| Some((step.source()?, step))).collect();
    let mut visited_kinds = HashSet::new();
    let mut next_index = 0;
    while let Some(selector) = selectors.get(next_index) {
        next_index += 1;
        let kind = selector.get_literal_kind().map(str::to_owned);
        if visited_kinds.insert(kind.clone()) {
            let readers = replacements.extract_if(.., |(source, _)| {
                kind.as_ref().is_none_or(|kind| source.may_select_kind(kind))
            });
            selectors.extend(readers.flat_map(|(_, step)| step.targets.iter().cloned()));
        }
    }
}
