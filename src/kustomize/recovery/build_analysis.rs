//! Predicts what the first build has done to each object, and reports what cannot be recovered.

use super::caller_loader::{CallerLoader, detect_caller_loader};
use super::kind_escape::was_escaped;
use super::output::RecoveryOutput;
use super::parent_process::{AncestorProcesses, BuildProcess, HelmFlags};
use crate::classify::Classifier;
use crate::fix::Fix;
use crate::krm::Object;
use crate::kustomize::analysis::{
    AnalysisMode, AnalysisOptions, InvocationContext, Prediction, RecoveryError,
    analyze_through_invocation,
};
use crate::kustomize::model::Loader;

const COMPONENT_WARNING: &str = "unlist runs in a component, so it cannot read the files of the \
    parent kustomization. If the parent has a resource whose kind ends in List, kustomize drops \
    that resource silently";

/// The caller's properties, and the predictions for the first build up to this invocation.
#[derive(Debug)]
pub struct BuildAnalysis<'a> {
    pub context: InvocationContext<'a>,
    pub is_recovery_enabled: bool,
    pub ancestors: AncestorProcesses,
    pub caller_loader: CallerLoader,
    /// `None` if the second build does not render charts.
    pub helm: Option<HelmFlags>,
    pub predictions: Vec<Prediction<'a>>,
}

/// Detects the caller, and analyzes the build up to the invocation in `context`.
pub fn analyze_first_build<'a>(
    context: InvocationContext<'a>,
    input_resources: &[Object<'a>],
    classifier: &Classifier<'_, 'a>,
    is_recovery_enabled: bool,
) -> BuildAnalysis<'a> {
    let ancestors = AncestorProcesses::from_proc();
    let old_loader_options = AnalysisOptions {
        loader: Loader::Old,
        find_function_error: &|_| None,
        mount_root: None,
        renders_charts: false,
        flags: classifier.config,
        crds: classifier.crds,
        mode: AnalysisMode::Recovery { input: input_resources },
    };

    let caller_loader =
        detect_caller_loader(context, input_resources, &old_loader_options, &ancestors);
    let loader = caller_loader.loader;
    let helm = if is_recovery_enabled && loader.drops_list_suffix() && context.has_charts() {
        ancestors.find_kustomize().and_then(BuildProcess::parse_helm_flags)
    } else {
        None
    };
    let options = AnalysisOptions { loader, renders_charts: helm.is_some(), ..old_loader_options };
    let predictions = analyze_through_invocation(context, &options);
    BuildAnalysis { context, is_recovery_enabled, ancestors, caller_loader, helm, predictions }
}

impl BuildAnalysis<'_> {
    /// Returns the loader for which the output's kinds must be escaped.
    pub fn select_escape_loader(&self) -> Loader {
        // If the loader is uncertain, assume the old one: an unnecessary escape is harmless,
        // whereas a missing escape loses the resource.
        let CallerLoader { loader, is_certain } = self.caller_loader;
        if !is_certain && self.context.has_restore_step() { Loader::Old } else { loader }
    }

    /// Records in `output` the errors and warnings that are known without a second build. Those
    /// that concern the invocation itself name `own_config`.
    pub fn record_findings(
        &self,
        own_config: &Object,
        input_resources: &[Object],
        output: &mut RecoveryOutput,
    ) {
        let loader = self.caller_loader.loader;
        if self.is_recovery_enabled && self.is_in_wrong_directory(input_resources) {
            output.record_error(own_config, &RecoveryError::WrongDirectory);
        }
        for prediction in &self.predictions {
            if prediction.is_handled_by(self.context.step()) {
                output.record_prediction(prediction, loader);
            }
        }
        let is_component = self.context.kustomization.is_component;
        if self.is_recovery_enabled && is_component && loader.drops_list_suffix() {
            let alternative = Some(Fix::MoveTransformerToParent);
            output.record_old_loader_warning(own_config, COMPONENT_WARNING, alternative);
        }
    }

    /// Whether the working directory may belong to another kustomization. kustomize 4 may start an
    /// overlay's function in a base's directory, where the base appears to be the whole build.
    fn is_in_wrong_directory(&self, input_resources: &[Object]) -> bool {
        let is_first_invocation = self.context.is_fully_inspected()
            && self.context.iter_earlier_steps().all(|step| step.invocation().is_none());
        (is_first_invocation && input_resources.iter().any(was_escaped))
            || self.ancestors.may_have_wrong_working_directory()
    }
}
