//! Simulates a build in kustomize's execution order, and updates the predictions at each step.
//!
//! The order is: `resources`, generators, components, transformers, validators. A base starts
//! without its parent's resources, whereas a component operates on the resources that its parent
//! has accumulated.

use foldhash::HashSet;

use super::invocation::analyze_invocation;
use super::{
    AnalysisOptions, InvocationContext, LossCause, ObjectCategory, Outcome, Prediction,
    UninspectedInput, analyze_file,
};
use crate::classify::Classifier;
use crate::krm::{Config, has_list_suffix, strip_x_suffix};
use crate::kustomize::model::{
    Action, EntryContent, Kustomization, LoadFailure, Loader, NodeRef, ResolveError, ResourceEntry,
    Selector, Stage, Step, WrittenFields,
};

/// Returns the predictions at the end of the build of `root`.
pub fn analyze_build<'t>(
    root: &'t Kustomization,
    options: &AnalysisOptions<'_, 't>,
) -> Vec<Prediction<'t>> {
    let config = root.resolve_config_at_step(root.steps.len(), options.flags);
    let mut analyzer = BuildAnalyzer::default();
    analyzer.analyze_kustomization(root, &root.steps, &config, options);
    analyzer.predictions
}

/// Returns the predictions immediately after the invocation of unlist at `context`.
pub fn analyze_through_invocation<'t>(
    context: InvocationContext<'t>,
    options: &AnalysisOptions<'_, 't>,
) -> Vec<Prediction<'t>> {
    let mut analyzer = BuildAnalyzer::default();
    analyzer.analyze_kustomization(
        context.kustomization,
        &context.kustomization.steps[..=context.index],
        options.flags,
        options,
    );
    analyzer.predictions
}

#[derive(Debug, Default)]
struct BuildAnalyzer<'t> {
    predictions: Vec<Prediction<'t>>,
    /// The transformers so far that the second build cannot replay, excluding those of bases.
    omitted_steps: Vec<&'t Step>,
    /// A cache of the kinds of the list-like resources that are present. The cache is valid only
    /// across consecutive patches.
    present_kinds: Option<HashSet<&'t str>>,
    /// Whether an earlier step may have given a resource an arbitrary name.
    may_have_renamed: bool,
}

impl<'t> BuildAnalyzer<'t> {
    /// Analyzes the entries of `kustomization` and `steps`, a prefix of its steps. Objects are
    /// classified with `parent_config`, unless `steps` contains an invocation of unlist.
    fn analyze_kustomization(
        &mut self,
        kustomization: &'t Kustomization,
        steps: &'t [Step],
        parent_config: &Config,
        options: &AnalysisOptions<'_, 't>,
    ) {
        let first_invocation_index = steps.iter().position(|step| step.invocation().is_some());
        let own_config = first_invocation_index
            .map(|index| kustomization.resolve_config_at_step(index, options.flags));
        let config = own_config.as_ref().unwrap_or(parent_config);
        // An invocation in a base cannot read its overlay's CRDs. During recovery, `options.crds`
        // is kept, because it also has the CRDs of the invocation's input.
        let is_emulated_invocation = first_invocation_index.is_some()
            && !kustomization.is_component
            && options.mode.emulates_invocations();
        let own_crds = is_emulated_invocation.then(|| kustomization.build_crd_index());
        let options =
            &AnalysisOptions { crds: own_crds.as_ref().unwrap_or(options.crds), ..*options };
        let (first_prediction_index, first_omitted_index) =
            (self.predictions.len(), self.omitted_steps.len());

        for entry in &kustomization.resources {
            self.analyze_entry(entry, config, options);
        }
        let mut components = kustomization.components.iter();
        for (index, step) in steps.iter().enumerate() {
            if step.stage != Stage::Generator {
                components.by_ref().for_each(|entry| self.analyze_entry(entry, config, options));
            }
            if !matches!(step.action, Action::Patch(_)) {
                self.present_kinds = None;
            }
            if let Some(reason) = (options.find_function_error)(step)
                && options.loader.find_object_failure(&step.document()).is_none()
            {
                let outcome = Outcome::Lost(LossCause::NotRun(step, reason));
                self.predictions.push(Prediction::from_node(
                    step.entry(),
                    ObjectCategory::Config,
                    outcome,
                ));
            } else if step.invocation().is_some() {
                let missed_step = self.omitted_steps.get(first_omitted_index).copied();
                let context = InvocationContext { kustomization, index };
                analyze_invocation(
                    context,
                    &mut self.predictions,
                    first_prediction_index,
                    missed_step,
                    options,
                );
            } else {
                self.analyze_step(step, options.loader, &Classifier { config, crds: options.crds });
            }
        }
        components.for_each(|entry| self.analyze_entry(entry, config, options));
        if kustomization.sets_local_config {
            for prediction in &mut self.predictions {
                prediction.may_have_lost_local_config = true;
            }
        }
    }

    fn analyze_entry(
        &mut self,
        entry: &'t ResourceEntry,
        config: &Config,
        options: &AnalysisOptions<'_, 't>,
    ) {
        self.present_kinds = None;
        match &entry.content {
            EntryContent::File(file) => {
                let classifier = Classifier { config, crds: options.crds };
                self.predictions.extend(analyze_file(file, &classifier, options.loader));
            }
            EntryContent::Directory(component) if component.is_component => {
                self.mark_restore_as_late(|_| true);
                self.analyze_kustomization(component, &component.steps, config, options);
            }
            EntryContent::Directory(base) => {
                let mut analyzer = BuildAnalyzer::default();
                analyzer.analyze_kustomization(base, &base.steps, config, options);
                self.predictions.append(&mut analyzer.predictions);
                self.may_have_renamed |= analyzer.may_have_renamed;
            }
            EntryContent::Unresolved(ResolveError::Remote) => {
                self.add_uninspected_input(&entry.node, UninspectedInput::Remote)
            }
            EntryContent::Unresolved(_) => {
                self.add_uninspected_input(&entry.node, UninspectedInput::Local)
            }
            EntryContent::Unparsed => {}
        }
    }

    fn add_uninspected_input(
        &mut self,
        node: &'t NodeRef,
        create_input: impl FnOnce(&'t NodeRef) -> UninspectedInput<'t>,
    ) {
        self.predictions.push(Prediction::from_node(
            node,
            ObjectCategory::Uninspected(create_input(node)),
            Outcome::Unknown,
        ));
    }

    fn analyze_step(&mut self, step: &'t Step, loader: Loader, classifier: &Classifier) {
        let node = step.node();
        let predict_loss = |category, failure| {
            Prediction::from_node(node, category, Outcome::Lost(LossCause::Loader(failure)))
        };
        let failure = loader.find_object_failure(&step.document());
        match (&step.action, step.stage, failure) {
            (Action::Unread(cause), ..) => {
                self.predictions.push(Prediction::from_unread_step(step, *cause))
            }
            (Action::Function(_), _, Some(failure)) => {
                self.predictions.push(predict_loss(ObjectCategory::Config, failure))
            }
            // kustomize applies each member of a list of patches, which is the intended behavior.
            (Action::Patch(_) | Action::PatchList { .. }, _, Some(_))
                if classifier.is_list(&step.document()) => {}
            (Action::Patch(_) | Action::PatchList { .. }, _, Some(failure)) => {
                let invalidates_others =
                    failure == LoadFailure::Unwrapped || self.may_have_patch_target(step);
                self.predictions.push(Prediction {
                    invalidates_others,
                    ..predict_loss(ObjectCategory::Patch(step), failure)
                });
            }
            (Action::Replacement { source: Some(source), .. }, ..) => {
                self.record_missing_source(step, source);
                self.analyze_builtin_step(step);
            }
            (Action::Chart { .. }, ..) => {
                self.add_uninspected_input(node, |_| UninspectedInput::Chart(step))
            }
            (Action::Function(_) | Action::Unresolved | Action::Opaque, Stage::Generator, _) => {
                self.add_uninspected_input(node, |_| UninspectedInput::GeneratorPlugin(step));
            }
            _ if step.is_omitted_transformer() => self.analyze_omitted_transformer(step, loader),
            (Action::Patch(_), ..) if step.document().has_list_suffix() => {
                self.predictions.push(Prediction::from_node(
                    node,
                    ObjectCategory::Patch(step),
                    Outcome::Kept,
                ));
                self.analyze_builtin_step(step);
            }
            _ => self.analyze_builtin_step(step),
        }
    }

    /// Whether `patch` may select a resource that is currently present.
    fn may_have_patch_target(&mut self, patch: &Step) -> bool {
        let present_kinds = self.present_kinds.get_or_insert_with(|| {
            let present_resources = self
                .predictions
                .iter()
                .filter(|prediction| prediction.is_resource() && prediction.is_present());
            present_resources.filter_map(|prediction| prediction.object.kind).collect()
        });
        patch.targets.iter().any(|target| match target.get_literal_kind() {
            Some(kind) if has_list_suffix(kind) => present_kinds.contains(kind),
            _ => true,
        })
    }

    /// Sets `needed_by` to `replacement` in the predictions that `source` may select, if none of
    /// those resources is currently present.
    fn record_missing_source(&mut self, replacement: &'t Step, source: &Selector) {
        let is_source = |prediction: &&mut Prediction| {
            let (object, name) = (prediction.object, prediction.object.name().unwrap_or_default());
            // A name with a prefix or a suffix still contains the original name.
            prediction.is_resource()
                && match &*source.kind {
                    "" => {
                        source.name == name
                            && object.namespace().is_none_or(|namespace| {
                                source.namespace.is_empty() || source.namespace == namespace
                            })
                    }
                    kind => {
                        object.kind == Some(kind)
                            && (source.name.is_empty() || source.name.contains(name))
                    }
                }
        };
        let candidates: Vec<_> = self.predictions.iter_mut().filter(is_source).collect();
        if candidates.iter().all(|prediction| !prediction.is_present()) {
            for prediction in candidates {
                prediction.needed_by.get_or_insert(replacement);
            }
        }
    }

    /// Records a transformer that the second build cannot replay, and sets it as the `missed_step`
    /// of each object that is absent after it.
    fn analyze_omitted_transformer(&mut self, step: &'t Step, loader: Loader) {
        self.omitted_steps.push(step);
        let is_function = matches!(step.action, Action::Function(_));
        for prediction in &mut self.predictions {
            // The loader parses a function's output, and drops list-like resources again.
            match prediction.category {
                _ if !is_function || !prediction.is_present() => {}
                ObjectCategory::Uninspected(_) => {
                    (prediction.outcome, prediction.invocation) = (Outcome::Unknown, None)
                }
                ObjectCategory::XSuffixed if loader.drops_list_suffix() => {
                    prediction.outcome = Outcome::Lost(LossCause::AfterFunction(step));
                }
                ObjectCategory::Resource(_) | ObjectCategory::ExtraResource
                    if loader.find_object_failure(&prediction.object).is_some()
                        || prediction.may_have_gained_items =>
                {
                    prediction.outcome = Outcome::Lost(LossCause::AfterFunction(step));
                }
                _ => {}
            }
            if !prediction.is_present() {
                prediction.missed_step.get_or_insert(step);
            }
        }
    }

    /// Updates the predictions for a builtin `step`. The step has an effect only if it restores a
    /// kind, selects a kind that is not yet restored, adds `items`, or changes the `local-config`
    /// annotation.
    fn analyze_builtin_step(&mut self, step: &Step) {
        if !step.written_fields.is_empty() {
            self.record_written_fields(step);
        }
        let is_list_like_selector =
            |target: &Selector| target.get_literal_kind().is_some_and(has_list_suffix);
        if step.targets.iter().any(is_list_like_selector) {
            self.mark_restore_as_late(|original_kind| {
                step.targets.iter().any(|target| target.get_literal_kind() == Some(original_kind))
            });
        }
    }

    fn record_written_fields(&mut self, step: &Step) {
        self.may_have_renamed |= step.may_rename();
        for prediction in &mut self.predictions {
            if !step.may_select_kind(prediction.object.kind.unwrap_or_default()) {
                continue;
            }
            prediction.may_have_gained_items |= step.written_fields.contains(WrittenFields::ITEMS)
                && prediction.object.has_list_suffix();
            if step.written_fields.contains(WrittenFields::LOCAL_CONFIG) {
                let name = prediction.object.name().unwrap_or_default();
                // A name with a prefix or a suffix still contains the original name.
                let may_select =
                    |target: &Selector| target.may_select_name(name) || target.name.contains(name);
                prediction.may_have_lost_local_config |=
                    self.may_have_renamed || step.targets.iter().any(may_select);
            }
            if let Outcome::Lost(LossCause::NotRestored { is_late }) = prediction.outcome
                && step.may_change_kind()
            {
                prediction.outcome =
                    if is_late { Outcome::Lost(LossCause::RestoredLate) } else { Outcome::Kept };
            }
        }
    }

    /// Sets `is_late` for each resource that is still X-suffixed and has therefore missed an edit.
    /// `is_edited` returns whether the edit applies to an original kind.
    fn mark_restore_as_late(&mut self, is_edited: impl Fn(&str) -> bool) {
        for prediction in &mut self.predictions {
            if let Outcome::Lost(LossCause::NotRestored { is_late }) = &mut prediction.outcome {
                *is_late |= prediction.object.kind.and_then(strip_x_suffix).is_some_and(&is_edited);
            }
        }
    }
}
