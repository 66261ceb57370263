//! The position of an unlist invocation in a build, and queries about the steps around it.

use std::rc::Rc;

use super::{MissedStep, ObjectCategory, PatchTargets, Prediction, RecoveryError};
use crate::krm::{ListLikeness, Object, has_list_suffix};
use crate::kustomize::model::{
    Action, BuildFile, EntryContent, Kustomization, Loader, NameReference, PatchDocument,
    ReplayPolicy, ResourceEntry, Stage, Step, TransformerConfig, WrittenFields,
};

/// An invocation of unlist, identified as step `index` of `kustomization`.
#[derive(Clone, Copy, Debug)]
pub struct InvocationContext<'t> {
    pub kustomization: &'t Kustomization,
    pub index: usize,
}

impl<'t> InvocationContext<'t> {
    pub fn step(self) -> &'t Step {
        &self.kustomization.steps[self.index]
    }

    /// Returns the steps that run before this invocation, including those of bases and components.
    pub fn iter_earlier_steps(self) -> impl Iterator<Item = &'t Step> {
        self.kustomization.iter_steps_before(self.index)
    }

    /// Returns the steps of `kustomization` that have completed when this invocation starts.
    pub fn get_completed_steps(self, kustomization: &'t Kustomization) -> &'t [Step] {
        let is_current = std::ptr::eq(kustomization, self.kustomization);
        if is_current { &kustomization.steps[..self.index] } else { &kustomization.steps }
    }

    /// Returns the transformers after this invocation, up to the next invocation in the same
    /// kustomization.
    pub fn iter_following_transformers(self) -> impl Iterator<Item = &'t Step> {
        self.kustomization
            .iter_transformers_after(self.index)
            .take_while(|step| step.invocation().is_none())
    }

    /// Returns the number of times that the build lists `file`, under `resources` or in `files`.
    pub fn count_file_entries(self, file: &Rc<BuildFile>) -> usize {
        let tree = self.kustomization.collect_tree();
        let files = tree.into_iter().flat_map(Kustomization::iter_resource_files);
        files.filter(|other| Rc::ptr_eq(other, file)).count()
    }

    pub(super) fn derive_patch_targets(self) -> PatchTargets<'t> {
        let mut targets = PatchTargets::default();
        targets.add_build(self.kustomization);
        targets
    }

    pub fn may_change_kinds(self) -> bool {
        self.iter_earlier_steps().any(|step| step.may_change_kind())
    }

    /// Whether an earlier step may set a kind, name or namespace directly. kustomize does not
    /// always record the previous ID in that case, as it does for `namePrefix` and `namespace`.
    pub fn may_change_ids(self) -> bool {
        self.iter_earlier_steps().any(|step| step.may_rename() || step.may_change_kind())
    }

    pub fn has_charts(self) -> bool {
        self.find_first_chart().is_some()
    }

    fn find_first_chart(self) -> Option<&'t Step> {
        self.iter_earlier_steps().find(|step| matches!(step.action, Action::Chart { .. }))
    }

    /// Returns the parsed `configurations` files of every kustomization in the build.
    pub fn iter_configurations(self) -> impl Iterator<Item = &'t TransformerConfig> {
        let tree = self.kustomization.collect_tree();
        tree.into_iter().flat_map(|kustomization| &kustomization.configurations)
    }

    /// Returns the name references under `configurations` that may refer to a list-like resource.
    pub fn find_list_like_references(self) -> Vec<&'t NameReference> {
        let references = self.iter_configurations().flat_map(|config| &config.name_reference);
        references
            .filter(|reference| reference.kind.is_empty() || has_list_suffix(&reference.kind))
            .collect()
    }

    /// Whether the invocation is listed under `transformers` and its config could be read.
    pub fn is_known_transformer(self) -> bool {
        self.step().stage == Stage::Transformer && self.step().config.is_some()
    }

    /// Returns the new loader if the build so far is only possible with it, and the old loader
    /// otherwise. `kept_resources` are the input resources that no earlier invocation has added.
    pub fn infer_loader<'o>(self, kept_resources: impl Iterator<Item = &'o Object<'o>>) -> Loader {
        // The old loader fails on an entry of `patches` without a `target` if it drops every
        // document of the patch.
        let would_fail_old_loader = |step: &Step| {
            let Action::Patch(PatchDocument { document, has_target: false }) = &step.action else {
                return false;
            };
            let mut documents = document.file.source.roots().map(Object::new);
            step.entry().node().is_mapping()
                && documents.all(|document| document.detect_list_likeness() == ListLikeness::Kind)
        };
        if self.iter_earlier_steps().any(would_fail_old_loader) {
            return Loader::New;
        }
        // A step that changes kinds can create a list-like resource that the loader never parsed.
        if self.may_change_kinds() {
            Loader::Old
        } else {
            Loader::infer_from_kept_resources(kept_resources)
        }
    }

    /// Whether the restore step is the next transformer, and occurs only once before the next
    /// invocation.
    pub fn has_restore_step(self) -> bool {
        let is_restore_step = |step: &Step| matches!(step.action, Action::RestoreKinds);
        self.iter_following_transformers().next().is_some_and(is_restore_step)
            && self.iter_following_transformers().filter(|step| is_restore_step(step)).count() == 1
    }

    /// Returns the error that prevents `resource`, in this invocation's output, from reaching the
    /// end of the kustomization, or `None` if there is no such error. `is_escaped` is whether the
    /// resource is output with an escaped kind.
    pub fn find_output_error(
        self,
        resource: &Object,
        is_escaped: bool,
        loader: Loader,
    ) -> Option<RecoveryError> {
        if is_escaped && !self.is_known_transformer() {
            return Some(RecoveryError::NotATransformer);
        }
        if is_escaped && !self.has_restore_step() {
            return Some(RecoveryError::NoRestoreStep);
        }
        if !resource.has_list_suffix() {
            return None;
        }
        let mut has_items = resource.items().is_some();
        for step in self.kustomization.iter_transformers_after(self.index) {
            if (has_items || loader.drops_list_suffix())
                && matches!(step.action, Action::Function(_))
            {
                return Some(RecoveryError::LaterFunction(MissedStep::new(step, !has_items)));
            }
            has_items |= step.written_fields.contains(WrittenFields::ITEMS)
                && step.may_select_kind(resource.kind.unwrap_or_default());
        }
        None
    }

    /// Whether the invocation is in a component whose edits depend on the parent's
    /// `configurations`.
    pub fn may_miss_configurations(self) -> bool {
        let has_edits = |component: &Kustomization| component.has_configurable_edits;
        let kustomization = self.kustomization;
        kustomization.is_component
            && (has_edits(kustomization)
                || kustomization.collect_components().into_iter().any(has_edits))
    }

    /// Whether local files and charts define every resource and step before this invocation.
    pub fn is_fully_inspected(self) -> bool {
        self.find_uninspected_input().is_none()
    }

    /// Returns a description of the first input or step that local files and charts do not define.
    fn find_uninspected_input(self) -> Option<String> {
        if self.kustomization.is_component {
            return Some("the parent kustomization that uses this component".into());
        }
        for kustomization in self.kustomization.collect_tree() {
            let is_unresolved =
                |entry: &&ResourceEntry| matches!(entry.content, EntryContent::Unresolved(_));
            if let Some(entry) = kustomization.iter_entries().find(is_unresolved) {
                let file = &kustomization.file.source.name;
                return Some(format!("{} in {file}", entry.node.format_for_message()));
            }
        }
        let is_omitted = |step: &&Step| match step.get_replay_policy() {
            ReplayPolicy::OmittedGenerator | ReplayPolicy::OmittedTransformer => true,
            ReplayPolicy::Replayed | ReplayPolicy::ReplayedWithHelm | ReplayPolicy::Unnecessary => {
                false
            }
        };
        self.iter_earlier_steps().find(is_omitted).map(Step::format_name)
    }

    /// Returns a description of an input or step before this invocation that the second build
    /// omits, or `None` if the second build can replay all of them.
    pub fn find_omitted_input(
        self,
        predictions: &[Prediction],
        renders_charts: bool,
    ) -> Option<String> {
        if let Some(input) = self.find_uninspected_input() {
            return Some(input);
        }
        if let (Some(chart), false) = (self.find_first_chart(), renders_charts) {
            return Some(chart.format_name());
        }
        // kustomize does not unwrap a list whose kind lacks the `List` suffix, so only the earlier
        // invocation can have split it.
        let was_split_earlier = |prediction: &&Prediction| {
            matches!(prediction.category, ObjectCategory::List)
                && !prediction.object.has_list_suffix()
                && prediction.invocation.is_some()
                && !prediction.is_handled_by(self.step())
        };
        let list = predictions.iter().find(was_split_earlier)?;
        Some(format!("the earlier unlist step that splits a list in {}", list.file.source.name))
    }
}
