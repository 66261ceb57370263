//! Determines what is missing or stale in the input, and what the second build must produce.

use std::collections::BTreeSet;

use log::{Level, debug, log_enabled};

use super::build_analysis::BuildAnalysis;
use super::parent_process::{AncestorProcesses, HelmFlags};
use super::setup_error::SetupError;
use crate::classify::Classifier;
use crate::krm::Object;
use crate::kustomize::analysis::{
    InvocationContext, KnownDivergence, ObjectCategory, Outcome, Prediction, RecoveryError,
    UninspectedInput,
};
use crate::kustomize::model::{Loader, PathReference};
use crate::report::Subject;

/// The predictions for the first build, and the parameters of the second build.
#[derive(Debug)]
pub struct RecoveryPlan<'r, 'a> {
    pub context: InvocationContext<'a>,
    pub references: &'a [PathReference],
    pub predictions: &'r [Prediction<'a>],
    pub classifier: &'r Classifier<'r, 'a>,
    pub is_recovery_enabled: bool,
    pub ancestors: &'r AncestorProcesses,
    /// The caller's loader. [`Loader::Old`] is also the fallback if the loader is unknown.
    pub loader: Loader,
    /// The description of an input that the second build omits, such as a remote base. `None` if
    /// the second build is complete.
    pub omitted_input: Option<String>,
    /// `None` if the second build does not render charts.
    pub helm: Option<&'r HelmFlags>,
}

/// An error that fails the build, with the object to name in its message.
#[derive(Debug)]
pub struct RecoveryFailure<'a> {
    /// `None` if the error concerns no single object.
    pub object: Option<Object<'a>>,
    pub error: RecoveryError,
}

impl<'r, 'a> RecoveryPlan<'r, 'a> {
    pub fn new(
        analysis: &'r BuildAnalysis<'a>,
        references: &'a [PathReference],
        classifier: &'r Classifier<'r, 'a>,
    ) -> Self {
        let BuildAnalysis { context, predictions, ancestors, helm, .. } = analysis;
        Self {
            context: *context,
            references,
            predictions,
            classifier,
            is_recovery_enabled: analysis.is_recovery_enabled,
            ancestors,
            loader: analysis.caller_loader.loader,
            omitted_input: context.find_omitted_input(predictions, helm.is_some()),
            helm: helm.as_ref(),
        }
    }

    /// Writes to the debug log what must be recovered, and whether the second build is complete.
    pub fn log_summary(&self) {
        if !log_enabled!(Level::Debug) {
            return;
        }
        for prediction in self.iter_recovered() {
            debug!("recovering {}", format_recovered_object(prediction));
        }
        for prediction in self.find_earlier_recoveries_to_rebuild() {
            debug!("rebuilding {}, recovered earlier", format_recovered_object(prediction));
        }
        match (self.needs_second_build(), &self.omitted_input) {
            (false, _) => debug!("no second build is needed"),
            (true, Some(input)) => debug!("the second build is partial, as it omits {input}"),
            (true, None) => debug!("the second build includes every input"),
        }
    }

    /// Iterates over the predictions for the resources, patches and charts that this invocation
    /// must recover.
    pub fn iter_recovered(&self) -> impl Iterator<Item = &'r Prediction<'a>> {
        self.predictions.iter().filter(|prediction| {
            prediction.is_handled_by(self.context.step())
                && matches!(prediction.outcome, Outcome::Recovered)
        })
    }

    pub fn iter_missing_resources(&self) -> impl Iterator<Item = &'r Prediction<'a>> {
        self.iter_recovered().filter(|prediction| prediction.is_resource())
    }

    /// Returns the predictions for the resources that an earlier invocation has recovered and that
    /// may have incorrect values.
    pub fn find_earlier_recoveries_to_rebuild(&self) -> Vec<&'r Prediction<'a>> {
        // `openapi` is global to a build, but an invocation in a base cannot read the overlay's
        // setting.
        let has_openapi = self
            .context
            .kustomization
            .collect_tree()
            .iter()
            .any(|kustomization| kustomization.has_openapi);
        // The kind escape has added previous IDs to these resources, and patches and name
        // references match on previous IDs.
        let depends_on_previous_ids =
            self.context.may_change_ids() || !self.context.find_list_like_references().is_empty();
        let needs_rebuild =
            has_openapi || (depends_on_previous_ids && self.omitted_input.is_none());
        let is_from_earlier_invocation = |prediction: &&Prediction| {
            prediction.is_resource()
                && matches!(prediction.outcome, Outcome::Recovered)
                && !prediction.is_handled_by(self.context.step())
        };
        match self.is_recovery_enabled && needs_rebuild {
            true => self.predictions.iter().filter(is_from_earlier_invocation).collect(),
            false => Vec::new(),
        }
    }

    /// Whether the input contains resources with incorrect values, as opposed to only lacking
    /// resources.
    pub fn has_stale_input(&self) -> bool {
        self.iter_recovered().any(|prediction| prediction.invalidates_others)
            || !self.find_earlier_recoveries_to_rebuild().is_empty()
    }

    /// Whether recovery requires a second build. A dropped patch whose target is absent from the
    /// input does not require one.
    pub fn needs_second_build(&self) -> bool {
        let is_patch =
            |prediction: &Prediction| matches!(prediction.category, ObjectCategory::Patch(_));
        self.has_stale_input() || !self.iter_recovered().all(is_patch)
    }

    /// Returns the kinds of the resources in files that the second build must produce.
    pub fn collect_required_kinds(&self) -> BTreeSet<String> {
        let predictions =
            self.iter_missing_resources().chain(self.find_earlier_recoveries_to_rebuild());
        predictions.filter_map(|prediction| prediction.object.kind).map(Into::into).collect()
    }

    /// Returns how the second build is known to differ from the first, for error messages.
    pub fn get_known_divergence(&self) -> KnownDivergence {
        match (&self.omitted_input, self.ancestors.find_kustomize()) {
            (Some(description), _) => KnownDivergence::OmittedInput(description.clone()),
            (None, None) => KnownDivergence::OtherKustomize,
            (None, Some(_)) => KnownDivergence::None,
        }
    }

    /// Converts `error`, from preparing or running the second build, to a failure with a fix.
    pub fn create_failure(&self, error: &anyhow::Error) -> RecoveryFailure<'a> {
        let message = format!("{error:#}");
        let error = match error.downcast_ref::<SetupError>() {
            Some(cause) => RecoveryError::SecondBuildNotRun(message, cause.get_fix().into()),
            None => RecoveryError::SecondBuildFailed(message, self.get_known_divergence()),
        };
        RecoveryFailure { object: self.find_first_recovered_object(), error }
    }

    /// Returns the object to name in an error that concerns the whole second build.
    pub fn find_first_recovered_object(&self) -> Option<Object<'a>> {
        let predictions = self
            .iter_missing_resources()
            .chain(self.iter_recovered())
            .chain(self.find_earlier_recoveries_to_rebuild());
        predictions.map(|prediction| prediction.object).find(|object| object.kind.is_some())
    }
}

/// Formats the resource, patch or chart of `prediction` and its file for the debug log.
fn format_recovered_object(prediction: &Prediction) -> String {
    let subject = Subject::from_object(&prediction.object);
    let file_name = &prediction.file.source.name;
    if let ObjectCategory::Uninspected(UninspectedInput::Chart(step)) = prediction.category {
        format!("the list-like resources of {}", step.format_name())
    } else if let ObjectCategory::Patch(_) = prediction.category {
        format!("the patch for {subject} in {file_name}")
    } else {
        format!("{subject} in {file_name}")
    }
}
