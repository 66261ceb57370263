//! Runs the second build that a plan requires: complete, or restricted by a step filter.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::masks::Masks;
use super::plan::{RecoveryFailure, RecoveryPlan};
use super::second_build::{self, SecondBuildOutput};
use super::spec::SecondBuildSpec;
use super::step_filter::StepFilter;
use super::subprocess::RenderedChart;
use crate::kustomize::analysis::{MissedStep, ObjectCategory, RecoveryError, UninspectedInput};
use crate::kustomize::model::Action;

/// A finished second build.
#[derive(Debug)]
pub struct SecondBuild<'a> {
    pub output: SecondBuildOutput,
    /// `None` if the build is complete.
    pub step_filter: Option<StepFilter<'a>>,
}

/// Runs the second build for `plan`, with a step filter if `plan` omits an input.
pub fn run_second_build<'a>(
    plan: &RecoveryPlan<'_, 'a>,
) -> Result<SecondBuild<'a>, RecoveryFailure<'a>> {
    let result = match plan.omitted_input {
        None => run_build(plan, None).map(|output| SecondBuild { output, step_filter: None }),
        Some(_) => run_filtered_build(plan),
    };
    let second_build = result.map_err(|error| plan.create_failure(&error))?;
    reject_charts_with_missed_steps(plan, &second_build.output.rendered_charts)?;
    Ok(second_build)
}

fn run_build<'a>(
    plan: &RecoveryPlan<'_, 'a>,
    step_filter: Option<&StepFilter<'a>>,
) -> Result<SecondBuildOutput> {
    let spec = SecondBuildSpec {
        context: plan.context,
        references: plan.references,
        classifier: plan.classifier,
        masks: Masks::new(plan.predictions, plan.ancestors.find_kustomize().is_some()),
        renders_charts: plan.helm.is_some(),
        step_filter,
    };
    second_build::run_kustomize(&spec, plan.ancestors.find_kustomize(), plan.helm)
}

/// Runs a second build with only the steps that the required resources need. Runs it twice if a
/// chart renders list-like resources.
fn run_filtered_build<'a>(plan: &RecoveryPlan<'_, 'a>) -> Result<SecondBuild<'a>> {
    let run_with_chart_kinds = |chart_kinds: BTreeSet<String>| {
        let chart_kinds = plan.helm.is_some().then_some(&chart_kinds);
        let step_filter =
            StepFilter::new(&plan.collect_required_kinds(), chart_kinds, plan.context);
        run_build(plan, Some(&step_filter)).map(|output| (output, step_filter))
    };
    let (initial_output, step_filter) = run_with_chart_kinds(BTreeSet::new())?;
    if initial_output.collect_chart_kinds().is_empty() {
        return Ok(SecondBuild { output: initial_output, step_filter: Some(step_filter) });
    }
    // The charts' list-like kinds, and therefore the steps that they need, are known only after
    // the charts have been rendered.
    let (final_output, step_filter) = run_with_chart_kinds(initial_output.collect_chart_kinds())?;
    for (initial_chart, final_chart) in
        initial_output.rendered_charts.iter().zip(&final_output.rendered_charts)
    {
        ensure!(
            initial_chart.kinds.is_empty()
                || (initial_chart == final_chart && !initial_chart.was_unwrapped),
            "in the chart {}, the resources whose kind ends in List cannot be recovered separately \
             from the other resources",
            initial_chart.chart
        );
    }
    Ok(SecondBuild { output: final_output, step_filter: Some(step_filter) })
}

/// Fails if one of `rendered_charts` has a list-like resource and precedes a step that cannot
/// be replayed.
fn reject_charts_with_missed_steps<'a>(
    plan: &RecoveryPlan<'_, 'a>,
    rendered_charts: &[RenderedChart],
) -> Result<(), RecoveryFailure<'a>> {
    let list_like_charts = rendered_charts.iter().filter(|chart| !chart.kinds.is_empty());
    for prediction in plan.iter_recovered() {
        if let (ObjectCategory::Uninspected(UninspectedInput::Chart(step)), Some(missed_step)) =
            (prediction.category, prediction.missed_step)
            && let Action::Chart { name, .. } = &step.action
            && list_like_charts.clone().any(|chart| name.ends_with(&chart.chart))
        {
            let step = MissedStep::new(missed_step, true);
            let error = RecoveryError::ChartMissesStep { chart: name.clone(), step };
            return Err(RecoveryFailure { object: None, error });
        }
    }
    Ok(())
}
