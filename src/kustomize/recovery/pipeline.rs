//! Runs the stages of recovery in order: analyze, plan, build, compare and merge.

use super::build_analysis::analyze_first_build;
use super::build_runner::{SecondBuild, run_second_build};
use super::caller_loader::iter_resources_with_original_kind;
use super::comparison::Comparison;
use super::context::{LoadedBuild, RecoveryContext};
use super::delta::{ResourceDelta, reject_duplicate_ids};
use super::kind_escape::KindEscaper;
use super::output::RecoveryOutput;
use super::plan::{RecoveryFailure, RecoveryPlan};
use super::previous_ids::ResourceId;
use super::stale::StaleResources;
use super::verification::Verification;
use crate::classify::{Classifier, Plan};
use crate::krm::Object;
use crate::kustomize::model::Loader;
use crate::parser::Source;
use crate::rewrite::MappingEdit;

impl RecoveryContext<'_> {
    /// Returns the changes that add the dropped resources to `input`. A failure is returned as a
    /// finding of severity `Error`.
    pub fn recover_resources<'a>(
        &'a self,
        input: &Plan<'a>,
        classifier: &Classifier<'_, 'a>,
    ) -> RecoveryOutput<'a> {
        let input_resources: Vec<_> =
            input.iter_resources().map(|item| input.get_object(item.index)).collect();
        let mut output = RecoveryOutput::default();
        match &self.loaded_build {
            Some(loaded_build) => {
                let result =
                    self.run_pipeline(loaded_build, &input_resources, classifier, &mut output);
                if let Err(RecoveryFailure { object, error }) = result {
                    output.record_error(&object.unwrap_or(self.own_config), &error);
                }
            }
            None => validate_without_build(&input_resources, &mut output),
        }
        let receipt = self.receipt.iter().flat_map(Source::roots);
        output.appended.extend(receipt.map(|node| (node, MappingEdit::default())));
        output
    }

    /// Runs each stage, and writes the results to `output`.
    fn run_pipeline<'a>(
        &'a self,
        loaded_build: &'a LoadedBuild,
        input_resources: &[Object<'a>],
        classifier: &Classifier<'_, 'a>,
        output: &mut RecoveryOutput<'a>,
    ) -> Result<(), RecoveryFailure<'a>> {
        // 1. Analyze: predict what the first build has dropped.
        let context = loaded_build.get_invocation_context();
        let analysis =
            analyze_first_build(context, input_resources, classifier, self.is_recovery_enabled);
        output.kind_escaper = KindEscaper::new(analysis.select_escape_loader());
        analysis.record_findings(&self.own_config, input_resources, output);
        if output.has_errors() {
            return Ok(());
        }

        // 2. Plan: decide what a second build must produce, and which inputs it omits.
        let references = &loaded_build.kustomizations.file_store.references;
        let plan = RecoveryPlan::new(&analysis, references, classifier);
        plan.log_summary();

        let mut delta = ResourceDelta::default();
        if plan.needs_second_build() {
            // 3. Build: run kustomize on a copy of the tree in which nothing is dropped.
            let second_build = run_second_build(&plan)?;

            // 4. Compare: select the missing and stale resources, and verify their values.
            delta = self.compare_builds(&plan, second_build)?;
        }

        // 5. Merge: add the selected resources to the output, and escape their kinds.
        self.merge_into_output(&plan, input_resources, delta, output)
    }

    /// Returns the resources to take from `second_build`. Fails unless their values are verified.
    fn compare_builds<'a>(
        &'a self,
        plan: &RecoveryPlan<'_, 'a>,
        second_build: SecondBuild<'a>,
    ) -> Result<ResourceDelta<'a>, RecoveryFailure<'a>> {
        let SecondBuild { output, step_filter } = second_build;
        let output = self.second_build_output.get_or_init(|| output);
        let mut required_kinds = plan.collect_required_kinds();
        required_kinds.extend(output.collect_chart_kinds());
        if required_kinds.is_empty() && !plan.has_stale_input() {
            return Ok(ResourceDelta::default());
        }
        let has_required_kind =
            |object: &Object| required_kinds.contains(ResourceId::from_original(object).kind);

        // Lists are split from the input, so they are excluded from both builds.
        let mut first = self.parse_full_input().map_err(|error| plan.create_failure(&error))?;
        first.retain(|object| !plan.classifier.is_list(object));
        let mut second = output.collect_resources();
        second.retain(|object| has_required_kind(object) || !plan.classifier.is_list(object));
        let builds = Comparison { first, second };
        reject_duplicate_ids(plan, &builds)?;

        let stale = StaleResources::new(plan, &output.rendered_charts);
        let delta = ResourceDelta::new(plan, &builds, &stale, has_required_kind);
        Verification::new(plan, &delta, &builds).verify_second_build(step_filter.as_ref())?;
        Ok(delta)
    }

    /// Applies `delta` to `output`. Records an error if kustomize would drop an output resource.
    fn merge_into_output<'a>(
        &'a self,
        plan: &RecoveryPlan<'_, 'a>,
        input_resources: &[Object<'a>],
        delta: ResourceDelta<'a>,
        output: &mut RecoveryOutput<'a>,
    ) -> Result<(), RecoveryFailure<'a>> {
        let references = plan.context.find_list_like_references();
        if !references.is_empty() {
            let full_input =
                self.parse_full_input().map_err(|error| plan.create_failure(&error))?;
            output.kind_escaper.record_referenced_names(&references, &delta.apply_to(&full_input));
        }
        let resources = delta.apply_to(input_resources);
        output.merge_delta(delta);
        output.validate_resources(&resources, plan.loader, Some(plan.context));
        Ok(())
    }
}

/// Records an error in `output` if one of `input_resources` needs a kind escape. Without the
/// kustomization, the restore step is not known to follow.
fn validate_without_build(input_resources: &[Object], output: &mut RecoveryOutput) {
    let loader =
        Loader::infer_from_kept_resources(iter_resources_with_original_kind(input_resources));
    output.kind_escaper = KindEscaper::new(loader);
    output.validate_resources(input_resources, loader, None);
}
