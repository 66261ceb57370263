//! Selects the fix for a prediction from the fixes that the host supports.

mod directories;
mod embedded_patches;

use foldhash::HashMap;

use super::gitops::GitOpsTarget;
use super::{Host, Repository};
use crate::classify::{Classifier, CrdIndex, ResourceRule};
use crate::fix::{Fix, KindRestore};
use crate::krm::{Config, FileRef, Object, strip_x_suffix};
use crate::kustomize::analysis::{ObjectCategory, PatchTargets, Prediction};
use crate::kustomize::model::{LoadFailure, NodeAddress, Runtime, Stage, Step};
use crate::parser::{Format, Node};
use crate::report::format_kind_pattern;
use crate::system::escape_glob;
use directories::RestoreDirectories;
use embedded_patches::PathIndex;

/// The state that keeps fixes consistent across all builds. Each `Option` field is computed on
/// first use.
#[derive(Debug)]
pub(super) struct FixFinder<'t> {
    repository: &'t Repository<'t>,
    patch_targets: Option<PatchTargets<'t>>,
    restore_directories: Option<RestoreDirectories<'t>>,
    path_index: Option<PathIndex<'t>>,
}

impl<'t> FixFinder<'t> {
    pub fn new(repository: &'t Repository<'t>) -> Self {
        Self { repository, patch_targets: None, restore_directories: None, path_index: None }
    }

    /// Returns the fix for a resource that kustomize's loader drops or rejects with `failure`.
    pub fn find_loader_fix(
        &mut self,
        prediction: &Prediction<'t>,
        failure: LoadFailure,
        host: Host,
    ) -> Fix {
        let is_encrypted =
            matches!(prediction.category, ObjectCategory::Resource(ResourceRule::Encrypted));
        let can_recover = host.can_use_transformer() && !is_encrypted;
        match (failure, prediction.category) {
            (LoadFailure::Unread(cause), _) => cause.get_fix(),
            (LoadFailure::InSequence, _) => get_split_fix(prediction),
            (LoadFailure::DroppedByOldLoader, _) if can_recover => {
                offer_upgrade(host, get_recovery_fix(prediction))
            }
            (LoadFailure::DroppedByOldLoader, _) => {
                offer_upgrade(host, self.build_hide_kind_fix(prediction, false))
            }
            (LoadFailure::Dropped, _) if !can_recover && host.get_loader().drops_list_suffix() => {
                self.build_hide_kind_fix(prediction, true)
            }
            _ if !can_recover => get_items_fix(prediction),
            (LoadFailure::BadItems, _) => Fix::MoveToFiles { list_kind: None },
            (LoadFailure::Unwrapped, ObjectCategory::Resource(rule)) if !rule.is_certain() => {
                Fix::MoveToFiles { list_kind: format_kind_pattern(&prediction.object) }
            }
            (LoadFailure::Dropped | LoadFailure::Unwrapped, _) => get_recovery_fix(prediction),
        }
    }

    /// Returns the fix for a resource whose kind ends in `ListX`. `is_loaded_by_kustomize` is
    /// whether kustomize loads the resource's file.
    pub fn find_restore_fix(
        &mut self,
        prediction: &Prediction<'t>,
        is_loaded_by_kustomize: bool,
    ) -> Fix {
        // Other loaders would not read the new directory, so moving the file would drop the
        // resource.
        let restore =
            if is_loaded_by_kustomize { self.plan_kind_restore(prediction) } else { None };
        restore.map_or(Fix::RemoveKindSuffix, Fix::RestoreKind)
    }

    /// Returns the fix for `patch`, a step whose patch document kustomize drops.
    pub fn find_patch_fix(&mut self, patch: &Step) -> Fix {
        let targets = self.patch_targets.get_or_insert_with(|| {
            let mut targets = PatchTargets::default();
            self.repository
                .list_root_kustomizations()
                .into_iter()
                .for_each(|(root, _)| targets.add_build(root));
            targets
        });
        targets.get_fix(patch)
    }

    /// Returns the fix for each patch of `gitops_target` that kustomize may drop, keyed by the
    /// patch document.
    pub fn find_embedded_patch_fixes(
        &mut self,
        gitops_target: &'t GitOpsTarget,
    ) -> HashMap<NodeAddress, Fix> {
        self.path_index
            .get_or_insert_with(|| PathIndex::new(self.repository))
            .find_fixes(gitops_target)
    }

    fn build_hide_kind_fix(&mut self, prediction: &Prediction<'t>, deletes_items: bool) -> Fix {
        match self.plan_kind_restore(prediction) {
            Some(restore) => Fix::HideKind { restore, deletes_items },
            None => Fix::CopyResourceToFile,
        }
    }

    /// Returns the directory, file and kind with which a new kustomization restores the resource of
    /// `prediction`, or `None` if the resource has no kind or no file to move.
    fn plan_kind_restore(&mut self, prediction: &Prediction<'t>) -> Option<KindRestore> {
        let directories = self
            .restore_directories
            .get_or_insert_with(|| RestoreDirectories::new(self.repository));
        let path = match prediction.file.source.is_stdin() {
            true => get_annotated_path(&prediction.object)?.as_ref(),
            false => prediction.file.path.as_path(),
        };
        let (directory, file) = directories.assign_directory(path).clone();
        let kind = prediction.object.kind?;
        Some(KindRestore { directory, file, kind: strip_x_suffix(kind).unwrap_or(kind).into() })
    }
}

/// Returns a fix that offers either `alternative` or an upgrade to the first version of `host` that
/// keeps a list-like resource without `items`.
pub(super) fn offer_upgrade(host: Host, alternative: Fix) -> Fix {
    let (tool, version) = (host.tool.name, host.tool.get_new_loader_version());
    Fix::UpgradeOr { tool, version, alternative: alternative.into() }
}

/// Returns the fix that makes the transformer recover the resource of `prediction`.
pub(super) fn get_recovery_fix(prediction: &Prediction) -> Fix {
    match (prediction.missed_step, prediction.needed_by) {
        (Some(step), _) => Fix::AddTransformer {
            follow_up: Some(prediction.describe_missed_step(step).get_fix().into()),
        },
        (None, Some(_)) => Fix::RecoverInBase,
        (None, None) => Fix::AddTransformer { follow_up: None },
    }
}

/// Returns the fix for a `function` that `host` cannot run. Removing the function without a
/// substitute would drop the resources that it generates or recovers, and undo its edits.
pub(super) fn get_function_fix(function: &Step, host: Host) -> Fix {
    let is_unlist = function.invocation().is_some();
    let can_run = |runtime| host.find_runtime_error(runtime, is_unlist).is_none();
    match (is_unlist, can_run(Runtime::Container), can_run(Runtime::Exec)) {
        (true, true, _) => Fix::UseContainerTransformer,
        (true, _, true) => Fix::UseExecTransformer,
        (true, false, false) => match &host.tool.kustomize {
            Some(kustomize)
                if host.version < kustomize.v5_0 && !kustomize.runtimes.0.is_empty() =>
            {
                Fix::Upgrade { tool: host.tool.name, version: kustomize.v5_0 }
            }
            _ => Fix::RemoveTransformer,
        },
        (false, true, _) => Fix::UseContainerFunction,
        (false, _, true) => Fix::UseExecFunction,
        (false, false, false) => match function.stage {
            Stage::Generator => Fix::ReplaceGenerator,
            Stage::Transformer => Fix::ReplaceFunction,
            Stage::Validator => Fix::MoveValidatorToCi,
        },
    }
}

/// Returns the fix that splits the file of `prediction`. The command names only that file, because
/// its directory may contain files that cannot be rewritten.
pub(super) fn get_split_fix(prediction: &Prediction) -> Fix {
    let (object, source) = (&prediction.object, &prediction.file.source);
    let path = if source.is_stdin() { get_annotated_path(object) } else { Some(&*source.name) };
    let Some(path) = path.map(String::from) else { return Fix::SplitStream };
    // The suggested command has neither the check's `--split` flags nor the CRDs of other files.
    let default_classifier = Classifier { config: &Config::default(), crds: &CrdIndex::default() };
    let needs_flag =
        matches!(prediction.category, ObjectCategory::List) && !default_classifier.is_list(object);
    let list_kind = if needs_flag { format_kind_pattern(object) } else { None };
    match source.format {
        Format::Yaml => Fix::SplitInPlace { path, list_kind },
        Format::Json => Fix::SplitToDirectory { path, list_kind },
    }
}

/// Returns the fix for a resource that a tool treats as a list because it has top-level `items`.
pub(super) fn get_items_fix(prediction: &Prediction) -> Fix {
    let object = &prediction.object;
    let is_empty = |items: Node| {
        items.is_null() || (items.is_collection() && !items.is_non_empty_collection())
    };
    let may_be_list = object.items().is_some_and(Node::is_sequence)
        && object.iter_members().all(Node::is_mapping);
    if matches!(prediction.category, ObjectCategory::Resource(ResourceRule::Encrypted)) {
        Fix::SplitEncryptedList
    } else if object.items().is_none_or(is_empty) {
        Fix::DeleteEmptyItems
    } else {
        Fix::RenameItemsField {
            list_kind: if may_be_list { format_kind_pattern(object) } else { None },
        }
    }
}

/// Returns the fix that passes `path`, which is relative to the working directory, to `--exclude`.
pub(super) fn get_exclude_fix(path: &str) -> Fix {
    let path = if path.starts_with("../") { path.into() } else { format!("./{path}") };
    Fix::ExcludePath { glob: escape_glob(&path) }
}

/// Returns the path of the file from which a host such as kpt read `object`, an item of its
/// ResourceList. Returns `None` if `object` is not from stdin or has no path annotation.
pub(super) fn get_annotated_path<'t>(object: &Object<'t>) -> Option<&'t str> {
    let is_from_host = object.node.source.is_stdin();
    if is_from_host { FileRef::from_object(object, None).map(|file| file.path) } else { None }
}
