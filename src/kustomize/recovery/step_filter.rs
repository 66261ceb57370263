//! Selects the steps to replay in a second build that omits an input of the first.
//!
//! A step that depends on the omitted input would fail, as a patch for a remote Deployment does.
//! The filter therefore keeps only the steps that may write to a required resource: a resource to
//! recover, or a source from which a replacement copies a value into a required resource.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::local_resources::LocalResources;
use crate::kustomize::analysis::InvocationContext;
use crate::kustomize::model::{Action, Selector, Step};

/// The kinds that `replicas` scales by default. `configurations` can add more.
const DEFAULT_SCALED_KINDS: [&str; 4] =
    ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];

#[derive(Debug)]
pub struct StepFilter<'t> {
    pub resources: LocalResources,
    /// For each of `resources.all`, whether the second build must produce its correct value.
    is_required: Vec<bool>,
    /// The kinds of the required resources that charts may render. `None` stands for every kind.
    required_chart_kinds: HashSet<Option<String>>,
    scaled_kinds: Vec<&'t str>,
}

impl<'t> StepFilter<'t> {
    /// Creates the filter that requires the resources of `kinds`. `chart_kinds` contains the known
    /// list-like kinds in charts, and is `None` if charts are not rendered.
    pub fn new(
        kinds: &BTreeSet<String>,
        chart_kinds: Option<&BTreeSet<String>>,
        context: InvocationContext<'t>,
    ) -> Self {
        let mut required_chart_kinds: HashSet<_> =
            chart_kinds.into_iter().flatten().cloned().map(Some).collect();
        // If a step changes kinds, any resource may become list-like.
        let requires_all =
            context.may_change_kinds() && !(kinds.is_empty() && required_chart_kinds.is_empty());
        if requires_all && chart_kinds.is_some() {
            required_chart_kinds.insert(None);
        }
        let resources = LocalResources::new(context);
        let is_required = resources.all.iter().map(|resource| {
            requires_all || resource.kind.as_ref().is_some_and(|kind| kinds.contains(kind))
        });
        let mut step_filter = Self {
            is_required: is_required.collect(),
            resources,
            required_chart_kinds,
            scaled_kinds: collect_scaled_kinds(context),
        };
        step_filter.require_sources(context, chart_kinds.is_some());
        step_filter
    }

    /// Marks the source of each needed replacement as required. A source may be the target of
    /// another replacement, so the graph of replacements is traversed with a work list.
    fn require_sources(&mut self, context: InvocationContext<'t>, renders_charts: bool) {
        let replacements: Vec<_> =
            context.iter_earlier_steps().filter(|step| step.source().is_some()).collect();
        let mut pending = Vec::new();
        let mut writers_by_resource = vec![Vec::new(); self.resources.all.len()];
        for &replacement in &replacements {
            if self.needs_step(replacement) {
                pending.push(replacement);
            } else {
                for index in self.resources.select_target_indexes(replacement) {
                    writers_by_resource[index].push(replacement);
                }
            }
        }
        let mut visited = HashSet::default();
        while let Some(replacement) = pending.pop() {
            let is_new = visited.insert(std::ptr::from_ref(replacement));
            let (Some(source), true) = (replacement.source(), is_new) else { continue };
            for index in self.resources.select_indexes(source) {
                self.is_required[index] = true;
                pending.append(&mut writers_by_resource[index]);
            }
            if renders_charts
                && self.required_chart_kinds.insert(source.get_literal_kind().map(Into::into))
            {
                pending.extend(replacements.iter().filter(|step| self.needs_step(step)));
            }
        }
    }

    /// Whether `step` may write to a required resource.
    pub fn needs_step(&self, step: &Step) -> bool {
        match &step.action {
            // These transformers do not fail if a resource is missing.
            Action::Builtin => true,
            // An entry of `replicas` names no kind.
            Action::Replicas { name } if step.config.is_none() => self
                .scaled_kinds
                .iter()
                .any(|kind| self.may_select_required(&Selector::new(kind, name))),
            _ => step.targets.iter().any(|target| self.may_select_required(target)),
        }
    }

    fn may_select_required(&self, selector: &Selector) -> bool {
        let selects_kind =
            |kind: &Option<String>| kind.as_ref().is_none_or(|kind| selector.may_select_kind(kind));
        self.required_chart_kinds.iter().any(selects_kind)
            || self
                .resources
                .select_indexes(selector)
                .into_iter()
                .any(|index| self.is_required[index])
    }
}

fn collect_scaled_kinds(context: InvocationContext<'_>) -> Vec<&str> {
    let field_specs = context.iter_configurations().flat_map(|config| &config.replicas);
    field_specs.map(|field_spec| &*field_spec.kind).chain(DEFAULT_SCALED_KINDS).collect()
}
