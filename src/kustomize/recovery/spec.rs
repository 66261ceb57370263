//! Specifies the contents of a second build, including which steps it replays.

use super::masks::Masks;
use super::step_filter::StepFilter;
use crate::classify::Classifier;
use crate::kustomize::analysis::InvocationContext;
use crate::kustomize::model::{Kustomization, PathReference, ReplayPolicy, Stage, Step};

/// The parameters for writing the file tree of a second build.
#[derive(Debug)]
pub struct SecondBuildSpec<'c, 't> {
    pub context: InvocationContext<'t>,
    pub references: &'t [PathReference],
    pub classifier: &'c Classifier<'c, 't>,
    pub masks: Masks<'c, 't>,
    pub renders_charts: bool,
    /// `None` if the second build is complete.
    pub step_filter: Option<&'c StepFilter<'t>>,
}

impl<'t> SecondBuildSpec<'_, 't> {
    /// Whether `kustomization` is the one that lists the current invocation.
    pub fn is_root(&self, kustomization: &Kustomization) -> bool {
        std::ptr::eq(kustomization, self.context.kustomization)
    }

    /// Whether a transformer of `kustomization` has run and cannot be replayed. The second build
    /// cannot reproduce that kustomization's resources, and deletes them.
    pub fn has_omitted_transformer(&self, kustomization: &'t Kustomization) -> bool {
        self.context.get_completed_steps(kustomization).iter().any(Step::is_omitted_transformer)
    }

    /// Splits the steps of `kustomization` that precede the invocation into those that the second
    /// build replays and those that it omits.
    pub fn partition_past_steps(
        &self,
        kustomization: &'t Kustomization,
    ) -> (Vec<&'t Step>, Vec<&'t Step>) {
        let has_omitted_transformer = self.has_omitted_transformer(kustomization);
        self.context.get_completed_steps(kustomization).iter().partition(|step| {
            // An entry of `transformers` may depend on the output of the omitted transformer.
            let is_listed_transformer = step.config.is_some() && step.stage == Stage::Transformer;
            self.can_replay(step) && !(has_omitted_transformer && is_listed_transformer)
        })
    }

    /// Returns why [`Self::partition_past_steps`] has omitted `step`, for the debug log.
    pub fn get_omission_reason(&self, step: &Step) -> &'static str {
        if self.can_replay(step) {
            return "another transformer of the same kustomization is omitted";
        }
        match step.get_replay_policy() {
            ReplayPolicy::Replayed => "the step does not affect a recovered resource",
            ReplayPolicy::ReplayedWithHelm => "unlist cannot run Helm in this build",
            ReplayPolicy::Unnecessary => "recovery does not need the step",
            ReplayPolicy::OmittedGenerator | ReplayPolicy::OmittedTransformer => {
                "recovery does not rerun plugins, functions or unreadable steps"
            }
        }
    }

    fn can_replay(&self, step: &Step) -> bool {
        match step.get_replay_policy() {
            ReplayPolicy::Replayed => {
                self.step_filter.is_none_or(|step_filter| step_filter.needs_step(step))
            }
            ReplayPolicy::ReplayedWithHelm => self.renders_charts,
            ReplayPolicy::Unnecessary
            | ReplayPolicy::OmittedGenerator
            | ReplayPolicy::OmittedTransformer => false,
        }
    }
}
