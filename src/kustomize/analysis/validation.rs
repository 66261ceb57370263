//! Validates an invocation's config and its position among the build's steps.

use std::cell::LazyCell;

use super::capabilities::InvocationCapabilities;
use super::{
    InvocationContext, ObjectCategory, Outcome, Prediction, RecoveryError, UninspectedInput,
};
use crate::classify::Classifier;
use crate::kustomize::model::{Action, InvocationConfig, Step};

#[derive(Debug)]
pub(super) struct InvocationValidator<'s, 't> {
    pub context: InvocationContext<'t>,
    pub invocation: &'t InvocationConfig,
    pub capabilities: &'s InvocationCapabilities<'s, 't>,
    pub classifier: Classifier<'s, 't>,
}

impl<'t> InvocationValidator<'_, 't> {
    /// Returns a prediction for each problem with the invocation. `all_predictions` is the state of
    /// the build immediately after the invocation, and `own_predictions` excludes the files of a
    /// component's parent.
    pub fn validate_invocation(
        &self,
        all_predictions: &[Prediction<'t>],
        own_predictions: &[Prediction<'t>],
    ) -> Vec<Prediction<'t>> {
        let reject_config = |error| reject_step(self.context.step(), ObjectCategory::Config, error);
        let mut results = Vec::from_iter(self.find_config_error().map(reject_config));
        if self.invocation.is_recovery_enabled() {
            results.extend(self.find_dropped_functions());
            results.extend(self.find_lost_later_steps());
            if self.is_only_for_component_parent(own_predictions) {
                results.push(reject_config(RecoveryError::OnlyInComponent));
            }
        }
        results.extend(self.find_first_lost_output(all_predictions));
        results
    }

    fn find_config_error(&self) -> Option<RecoveryError> {
        if let Err(message) = &self.invocation.config {
            return Some(RecoveryError::BadConfig(message.clone()));
        }
        if !self.invocation.is_directory_mounted
            && (self.invocation.is_recovery_enabled() || !self.invocation.files.is_empty())
        {
            return Some(RecoveryError::NoMount);
        }
        let entry = self.capabilities.unmounted_entry?;
        let may_miss_dropped_resource =
            self.invocation.is_recovery_enabled() && self.capabilities.loader.drops_list_suffix();
        may_miss_dropped_resource.then(|| {
            RecoveryError::NotMounted(format!(
                "{} in {}",
                entry.format_for_message(),
                entry.file.source.name
            ))
        })
    }

    fn get_later_steps(&self) -> &'t [Step] {
        &self.context.kustomization.steps[self.context.index + 1..]
    }

    fn is_dropped(&self, step: &Step) -> bool {
        self.capabilities.loader.find_object_failure(&step.document()).is_some()
    }

    fn find_dropped_functions(&self) -> Vec<Prediction<'t>> {
        let steps = self.context.iter_earlier_steps().chain(self.get_later_steps());
        steps
            .filter(|step| matches!(step.action, Action::Function(_)) && self.is_dropped(step))
            .map(|step| reject_step(step, ObjectCategory::Config, RecoveryError::DroppedFunction))
            .collect()
    }

    /// Returns predictions for the patches and configs that kustomize drops after this invocation.
    /// The result is empty unless this is the kustomization's last invocation.
    fn find_lost_later_steps(&self) -> Vec<Prediction<'t>> {
        if self.get_later_steps().iter().any(|step| step.invocation().is_some()) {
            return Vec::new();
        }
        let targets = LazyCell::new(|| self.context.derive_patch_targets());
        let predict_step = |step: &'t Step| match step.action {
            Action::Patch(_) | Action::PatchList { .. }
                if self.is_dropped(step) && !self.classifier.is_list(&step.document()) =>
            {
                let error = RecoveryError::LaterPatch(targets.get_fix(step).into());
                Some(reject_step(step, ObjectCategory::Patch(step), error))
            }
            Action::Unread(cause) => Some(Prediction::from_unread_step(step, cause)),
            _ => None,
        };
        self.get_later_steps().iter().filter_map(predict_step).collect()
    }

    /// Whether the invocation is in a component that has no list-like resource or chart, and so can
    /// only be intended for the parent's resources.
    fn is_only_for_component_parent(&self, own_predictions: &[Prediction]) -> bool {
        let may_need_recovery = |prediction: &Prediction| {
            prediction.is_resource()
                || matches!(
                    prediction.category,
                    ObjectCategory::Uninspected(UninspectedInput::Chart(_))
                )
        };
        self.context.kustomization.is_component && !own_predictions.iter().any(may_need_recovery)
    }

    /// Returns a rejection for the first list-like resource in the invocation's output that would
    /// not reach the end of the kustomization.
    fn find_first_lost_output(&self, all_predictions: &[Prediction<'t>]) -> Option<Prediction<'t>> {
        // A container that cannot read its own config cannot determine which steps follow it.
        let can_read_config = self
            .context
            .step()
            .node_path
            .iter()
            .all(|node| self.capabilities.can_read(&node.file.path));
        let loader = self.capabilities.loader;
        let mut output = all_predictions
            .iter()
            .filter(|prediction| prediction.is_resource() && prediction.is_present());
        output.find_map(|prediction| {
            let is_escaped = match prediction.category {
                ObjectCategory::XSuffixed => loader.drops_list_suffix(),
                _ => loader.find_object_failure(&prediction.object).is_some(),
            };
            let error = match is_escaped && !can_read_config {
                true => RecoveryError::NotATransformer,
                false => self.context.find_output_error(&prediction.object, is_escaped, loader)?,
            };
            Some(Prediction { outcome: Outcome::Rejected(error), ..prediction.clone() })
        })
    }
}

fn reject_step<'t>(
    step: &'t Step,
    category: ObjectCategory<'t>,
    error: RecoveryError,
) -> Prediction<'t> {
    Prediction::from_node(step.node(), category, Outcome::Rejected(error))
}
