//! Predicts how one invocation of unlist handles each object that the build has lost so far: it
//! recovers the object, fails the build, or leaves the object lost.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::capabilities::InvocationCapabilities;
use super::file::analyze_extra_file;
use super::validation::InvocationValidator;
use super::{
    AnalysisOptions, InvocationContext, LossCause, ObjectCategory, Outcome, PatchTargets,
    Prediction, RecoveryError, UninspectedInput,
};
use crate::classify::Classifier;
use crate::fix::Fix;
use crate::krm::ListLikeness;
use crate::kustomize::model::{Action, InvocationConfig, LoadFailure, ReplayPolicy, Step};

/// Updates `predictions` for the invocation at `context`. The predictions before `first_own_index`
/// belong to the parent of a component, whose files the invocation cannot read. `missed_step` is
/// the first step of the invocation's kustomization that the second build cannot replay.
pub(super) fn analyze_invocation<'t>(
    context: InvocationContext<'t>,
    predictions: &mut Vec<Prediction<'t>>,
    first_own_index: usize,
    missed_step: Option<&'t Step>,
    options: &AnalysisOptions<'_, 't>,
) {
    let Some(invocation) = context.step().invocation() else { return };
    let capabilities = &InvocationCapabilities::new(context, predictions, options);
    let input_kinds = options.mode.input().iter().filter_map(|object| object.kind).collect();
    let analyzer = InvocationAnalyzer {
        context,
        invocation,
        capabilities,
        may_change_kinds: context.may_change_kinds(),
        input_kinds,
        patch_targets: OnceCell::new(),
    };

    let config = &context.kustomization.resolve_config_at_step(context.index, options.flags);
    let classifier = Classifier { config, crds: options.crds };
    predictions.extend(analyzer.analyze_extra_files(missed_step, &classifier));
    for prediction in &mut predictions[first_own_index..] {
        match analyzer.decide_effect(prediction) {
            Effect::None => {}
            Effect::Report => analyzer.record_invocation(prediction),
            Effect::ChangeOutcome(outcome) => {
                analyzer.record_invocation(prediction);
                prediction.outcome = outcome;
            }
        }
    }
    let validation_results = InvocationValidator { context, invocation, capabilities, classifier }
        .validate_invocation(predictions, &predictions[first_own_index..]);
    predictions.extend(
        validation_results
            .into_iter()
            .map(|prediction| Prediction { invocation: Some(context.step()), ..prediction }),
    );
}

/// What an invocation does to one prediction.
#[derive(Debug)]
enum Effect<'t> {
    /// The prediction is unchanged, and the invocation does not report it.
    None,
    /// The invocation reports the prediction, and leaves its outcome unchanged.
    Report,
    /// The invocation reports the prediction with this new outcome.
    ChangeOutcome(Outcome<'t>),
}

#[derive(Debug)]
struct InvocationAnalyzer<'a, 't> {
    context: InvocationContext<'t>,
    invocation: &'t InvocationConfig,
    capabilities: &'a InvocationCapabilities<'a, 't>,
    may_change_kinds: bool,
    /// The kinds of the resources in the invocation's input. Empty under `--check`.
    input_kinds: HashSet<&'a str>,
    patch_targets: OnceCell<PatchTargets<'t>>,
}

impl<'t> InvocationAnalyzer<'_, 't> {
    /// Returns the initial predictions for the files that match the `files` setting.
    fn analyze_extra_files(
        &self,
        missed_step: Option<&'t Step>,
        classifier: &Classifier<'_, 't>,
    ) -> Vec<Prediction<'t>> {
        let mut predictions = Vec::new();
        for file in &self.invocation.files {
            let is_listed_twice = self.context.count_file_entries(file) > 1;
            for mut prediction in analyze_extra_file(file, classifier) {
                prediction.missed_step = missed_step;
                if is_listed_twice && prediction.is_resource() {
                    prediction.outcome = Outcome::Rejected(RecoveryError::DuplicateResource);
                    prediction.invocation = Some(self.context.step());
                }
                predictions.push(prediction);
            }
        }
        predictions
    }

    /// Records in `prediction` that this invocation reports it. Call this before changing the
    /// outcome, because `invalidates_others` depends on how the object was lost.
    fn record_invocation(&self, prediction: &mut Prediction<'t>) {
        prediction.invalidates_others = self.has_invalidated_others(prediction);
        prediction.invocation = Some(self.context.step());
    }

    fn decide_effect(&self, prediction: &Prediction<'t>) -> Effect<'t> {
        match (prediction.category, &prediction.outcome) {
            (ObjectCategory::ExtraResource, Outcome::Unknown) => {
                decide_recovery_effect(self.find_insertion_error(prediction))
            }
            // The invocation splits a list that kustomize has not unwrapped.
            (ObjectCategory::List, Outcome::Lost(LossCause::UnsplitList)) => {
                Effect::ChangeOutcome(Outcome::Kept)
            }
            (ObjectCategory::List, Outcome::Kept) => report_prediction_once(prediction),
            _ if !self.invocation.is_recovery_enabled() => Effect::None,
            (ObjectCategory::Uninspected(input), Outcome::Unknown) if self.can_render(input) => {
                Effect::ChangeOutcome(Outcome::Recovered)
            }
            (ObjectCategory::Uninspected(_), Outcome::Unknown) => {
                self.decide_warning_effect(prediction)
            }
            (_, Outcome::Lost(loss_cause)) if loss_cause.is_silent_drop() => {
                self.decide_effect_on_dropped_object(prediction)
            }
            _ => Effect::None,
        }
    }

    /// Whether `input` is a chart that the invocation can render.
    fn can_render(&self, input: UninspectedInput) -> bool {
        let UninspectedInput::Chart(chart) = input else { return false };
        self.capabilities.renders_charts
            && chart.get_replay_policy() == ReplayPolicy::ReplayedWithHelm
    }

    fn decide_effect_on_dropped_object(&self, prediction: &Prediction<'t>) -> Effect<'t> {
        if !self.capabilities.can_read(&prediction.file.path) {
            return Effect::ChangeOutcome(Outcome::Lost(LossCause::NotMounted));
        }
        if prediction.get_partial_read_cause().is_some() {
            return self.decide_effect_on_unread_object(prediction);
        }
        // Invalidated resources can only be replaced from a complete second build.
        let is_unrecoverable =
            !self.capabilities.can_replay_all_steps && self.has_invalidated_others(prediction);
        let error = match prediction.category {
            // `InvocationValidator` fails a build in which a function never runs.
            ObjectCategory::Config => return Effect::None,
            // The list's members are the build's steps, so the second build cannot replay the list
            // as a single patch.
            ObjectCategory::Patch(patch @ Step { action: Action::PatchList { .. }, .. }) => {
                Some(RecoveryError::UnwrappedPatch(self.get_patch_fix(patch)))
            }
            ObjectCategory::Patch(patch) => {
                is_unrecoverable.then(|| RecoveryError::DroppedPatch(self.get_patch_fix(patch)))
            }
            _ if let Some(error) = prediction.find_recovery_error() => Some(error),
            _ if is_unrecoverable => Some(RecoveryError::Unwrapped),
            _ => self.find_insertion_error(prediction),
        };
        decide_recovery_effect(error)
    }

    fn get_patch_fix(&self, patch: &Step) -> Box<Fix> {
        self.patch_targets.get_or_init(|| self.context.derive_patch_targets()).get_fix(patch).into()
    }

    /// Returns the effect on an object in the part of a file that kustomize does not read. A
    /// list-like resource is recovered, and any other object produces a warning.
    fn decide_effect_on_unread_object(&self, prediction: &Prediction<'t>) -> Effect<'t> {
        let is_list_like = matches!(prediction.category, ObjectCategory::Resource(_))
            && prediction.object.detect_list_likeness() != ListLikeness::None;
        match is_list_like {
            true => decide_recovery_effect(self.find_insertion_error(prediction)),
            false => self.decide_warning_effect(prediction),
        }
    }

    /// Returns the effect on an object that produces a warning. A strict invocation reports the
    /// object even if an earlier invocation has already warned of it.
    fn decide_warning_effect(&self, prediction: &Prediction<'t>) -> Effect<'t> {
        if self.invocation.is_strict() {
            Effect::Report
        } else {
            report_prediction_once(prediction)
        }
    }

    /// Returns the error that prevents the invocation from adding the resource of `prediction` to
    /// its output, or `None` if the resource can be added.
    fn find_insertion_error(&self, prediction: &Prediction) -> Option<RecoveryError> {
        if let Some(field) = prediction.object.find_non_mapping_metadata() {
            Some(RecoveryError::NotAMapping(field))
        } else if prediction.object.name().is_none() {
            Some(RecoveryError::InvalidName)
        } else if !self.context.is_known_transformer() {
            Some(RecoveryError::NotATransformer)
        } else if let Some(step) = prediction.missed_step {
            Some(RecoveryError::MissesStep(prediction.describe_missed_step(step)))
        } else {
            self.context.may_miss_configurations().then_some(RecoveryError::MissesConfigurations)
        }
    }

    /// Whether the loss in `prediction` may have made other resources in the input incorrect.
    fn has_invalidated_others(&self, prediction: &Prediction) -> bool {
        match (prediction.category, &prediction.outcome) {
            (ObjectCategory::Patch(patch), _) => {
                prediction.invalidates_others
                    || self.may_change_kinds
                    || self.input_kinds.iter().any(|kind| patch.may_select_kind(kind))
            }
            (_, outcome) => {
                matches!(outcome, Outcome::Lost(LossCause::Loader(LoadFailure::Unwrapped)))
            }
        }
    }
}

/// Returns the effect that rejects the object with `error`, or recovers it if `error` is `None`.
fn decide_recovery_effect<'t>(error: Option<RecoveryError>) -> Effect<'t> {
    Effect::ChangeOutcome(error.map_or(Outcome::Recovered, Outcome::Rejected))
}

/// Returns the effect that reports `prediction`, unless an earlier invocation has reported it.
fn report_prediction_once<'t>(prediction: &Prediction) -> Effect<'t> {
    if prediction.invocation.is_none() { Effect::Report } else { Effect::None }
}
