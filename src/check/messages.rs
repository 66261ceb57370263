//! Converts predictions to the findings of `--check`. Each finding has a message and a fix that the
//! host supports.

use foldhash::{HashMap, HashSet};

use super::fixes::{
    FixFinder, get_function_fix, get_items_fix, get_recovery_fix, get_split_fix, offer_upgrade,
};
use super::gitops::{EmbeddedPatch, GitOpsTarget};
use super::host::{ListDetection, ManifestLoader};
use super::{CheckFinding, Host, Repository};
use crate::fix::Fix;
use crate::krm::{ListLikeness, Object};
use crate::kustomize::analysis::{
    LossCause, ObjectCategory, Outcome, Prediction, RecoveryError, UninspectedInput,
};
use crate::kustomize::model::{
    BuildFile, InvocationConfig, Kustomization, LoadFailure, NodeAddress, REPOSITORY_MOUNT, Step,
    WrittenFields, collect_loaded_documents,
};
use crate::report::{Finding, Reason, Severity, Subject};

/// The reason code, the message text that follows the resource's name, and the fix.
type Diagnosis = (Reason, String, Fix);

/// The input that a set of predictions was computed for.
#[derive(Clone, Copy, Debug)]
pub(super) enum CheckScope<'t> {
    Build(&'t Kustomization),
    PlainFile(&'t BuildFile),
    EmbeddedPatches(&'t GitOpsTarget),
}

#[derive(Debug)]
pub(super) struct FindingBuilder<'a, 't> {
    repository: &'t Repository<'t>,
    fix_finder: &'a mut FixFinder<'t>,
    host: Host,
    scope: CheckScope<'t>,
    /// The objects that have a prediction with `Outcome::Rejected`.
    rejected_objects: HashSet<NodeAddress>,
    /// Maps a patch file to whether the loader may drop all of its documents.
    all_dropped_by_file: HashMap<*const BuildFile, bool>,
    /// Maps each patch document of a [`CheckScope::EmbeddedPatches`] to its fix.
    embedded_fixes: HashMap<NodeAddress, Fix>,
}

impl<'a, 't> FindingBuilder<'a, 't> {
    pub fn new(
        repository: &'t Repository<'t>,
        fix_finder: &'a mut FixFinder<'t>,
        host: Host,
        scope: CheckScope<'t>,
        predictions: &[Prediction<'t>],
    ) -> Self {
        let is_rejected =
            |prediction: &&Prediction| matches!(prediction.outcome, Outcome::Rejected(_));
        let rejected_objects =
            predictions.iter().filter(is_rejected).map(Prediction::address).collect();
        let embedded_fixes = match scope {
            CheckScope::EmbeddedPatches(gitops_target) => {
                fix_finder.find_embedded_patch_fixes(gitops_target)
            }
            CheckScope::Build(_) | CheckScope::PlainFile(_) => HashMap::default(),
        };
        let all_dropped_by_file = HashMap::default();
        Self {
            repository,
            fix_finder,
            host,
            scope,
            rejected_objects,
            all_dropped_by_file,
            embedded_fixes,
        }
    }

    /// Returns the finding for `prediction`, or `None` if there is nothing to report for this host.
    pub fn build_finding(&mut self, prediction: &Prediction<'t>) -> Option<CheckFinding> {
        let (reason, problem, fix) = match (prediction.category, &prediction.outcome) {
            (ObjectCategory::Uninspected(input), _) => {
                return self.build_uninspected_warning(input, prediction);
            }
            // The rule table reports a malformed list in every mode.
            (ObjectCategory::BadList, _) => return None,
            (_, Outcome::Rejected(error)) => self.diagnose_recovery_error(prediction, error),
            (ObjectCategory::List, _) => self.diagnose_list(prediction)?,
            (_, Outcome::Lost(_)) if self.rejected_objects.contains(&prediction.address()) => {
                return None;
            }
            (_, Outcome::Lost(loss)) => self.diagnose_loss(prediction, *loss)?,
            (ObjectCategory::Patch(patch), Outcome::Recovered) => self
                .may_fail_before_transformer(patch, prediction)
                .then(|| self.diagnose_dropped_patch(prediction, LoadFailure::Dropped))?,
            _ => self.diagnose_present_resource(prediction)?,
        };
        let subject = match prediction.outcome {
            Outcome::Lost(LossCause::NotRun(step, _)) => step.format_name(),
            _ => Subject::from_object(&prediction.object).to_string(),
        };
        let message = [subject, problem].join(" ");
        let finding =
            Finding::new(Severity::Error, reason, message).with_resource(&prediction.object);
        Some(CheckFinding::new(finding, Some(fix)))
    }

    fn drops_list_like_resources(&self) -> bool {
        self.host.get_loader().drops_list_suffix()
    }

    /// Returns the name of the tool that causes `failure`, for a message such as "is dropped by …".
    fn format_host_name(&self, failure: LoadFailure) -> String {
        match failure {
            LoadFailure::DroppedByOldLoader if !self.host.is_explicit() => {
                "kustomize up to 5.4.3".into()
            }
            _ => self.host.to_string(),
        }
    }

    /// Whether kustomize loads the files of `self.scope`, as opposed to the loader of kubectl or
    /// Argo CD.
    fn is_loaded_by_kustomize(&self) -> bool {
        matches!(self.scope, CheckScope::Build(_))
            || self.host.tool.manifest_loader == ManifestLoader::Kustomize
    }

    /// Whether kustomize omits the resource of `prediction` from its output as `local-config`, so
    /// that dropping the resource has no effect.
    fn is_omitted_as_local_config(&self, prediction: &Prediction) -> bool {
        let kind = prediction.object.kind.unwrap_or_default();
        let changes_annotation = |patch: &EmbeddedPatch| {
            patch.writes.contains(WrittenFields::LOCAL_CONFIG)
                && patch.target.as_ref().is_some_and(|target| target.may_select_kind(kind))
        };
        self.is_loaded_by_kustomize()
            && prediction.needed_by.is_none()
            && prediction.is_local_config()
            && !self
                .find_gitops_targets()
                .iter()
                .flat_map(|gitops_target| &gitops_target.patches)
                .any(changes_annotation)
    }

    /// Returns the GitOps targets that deploy the files of `self.scope`.
    fn find_gitops_targets(&self) -> Vec<&'t GitOpsTarget> {
        match self.scope {
            CheckScope::Build(root) => self.repository.find_gitops_targets(&root.directory),
            CheckScope::PlainFile(file) => self.repository.find_gitops_targets(&file.path),
            CheckScope::EmbeddedPatches(_) => Vec::new(),
        }
    }

    fn build_uninspected_warning(
        &self,
        input: UninspectedInput,
        prediction: &Prediction,
    ) -> Option<CheckFinding> {
        let is_unknown =
            matches!(prediction.outcome, Outcome::Unknown) || prediction.missed_step.is_some();
        // `diagnose_missing_files` reports a missing path.
        if !is_unknown
            || !self.drops_list_like_resources()
            || matches!(input, UninspectedInput::Local(_))
        {
            return None;
        }
        let mut finding =
            Finding::new(Severity::Warning, Reason::NotInspected, input.format_warning());
        if prediction.invocation.and_then(Step::invocation).is_some_and(InvocationConfig::is_strict)
        {
            finding.apply_strict_setting();
        }
        Some(CheckFinding::new(finding, input.get_fix().map(|fix| offer_upgrade(self.host, fix))))
    }

    fn diagnose_list(&self, list: &Prediction) -> Option<Diagnosis> {
        let host = self.host;
        // Report a member without a name first. After a split, the check would no longer detect
        // that member, but the build would still fail.
        let lacks_name = |member: Object| {
            member.node.is_mapping() && member.name().is_none() && !member.has_list_suffix()
        };
        let is_loaded = self.is_loaded_by_kustomize()
            && (host.is_explicit() || matches!(self.scope, CheckScope::Build(_)));
        if is_loaded
            && !list.is_present()
            && list.object.iter_members().map(Object::new).any(lacks_name)
        {
            let problem = format!(
                "is rejected by {host}, because a member of the list has no `metadata.name`"
            );
            return Some((Reason::RefusedByHost, problem, Fix::NameMembers));
        }
        let (reason, problem) = match list.outcome {
            _ if host.tool.reports_every_list => {
                let member_count = list.object.iter_members().count();
                let plural = if member_count == 1 { "" } else { "s" };
                (
                    Reason::UnsplitList,
                    format!(
                        "has {member_count} member{plural} and is not split into separate resources"
                    ),
                )
            }
            Outcome::Lost(LossCause::NestedList) => (
                Reason::RefusedByHost,
                format!("is rejected by {host}, because it contains a nested list"),
            ),
            Outcome::Lost(_) => (
                Reason::RefusedByHost,
                format!(
                    "is a list that {host} cannot split. To be split, a list needs a kind that \
                     ends in List, `items`, and members that each have an apiVersion, a kind and a \
                     name"
                ),
            ),
            _ => return None,
        };
        Some((reason, problem, get_split_fix(list)))
    }

    fn diagnose_loss(&mut self, prediction: &Prediction<'t>, loss: LossCause) -> Option<Diagnosis> {
        const RESTORED_LATE: &str = "has an X appended to its kind, and the original kind is \
            restored only after a component or patch has run, so that component or patch does not \
            edit the resource";
        let (object, host) = (&prediction.object, self.host);
        Some(match (prediction.category, loss) {
            (_, LossCause::NotRun(function, explanation)) => (
                Reason::FunctionNotRun,
                format!("fails the build under {host}, because {explanation}"),
                get_function_fix(function, host),
            ),
            (_, LossCause::NotMounted) => (
                Reason::DroppedResource,
                "is dropped by kustomize and not recovered, because its file is not mounted in the \
                 unlist container"
                    .into(),
                Fix::MountRepository { mount_flag: REPOSITORY_MOUNT },
            ),
            (
                ObjectCategory::Patch(_) | ObjectCategory::EmbeddedPatch,
                LossCause::Loader(failure),
            ) => self.diagnose_dropped_patch(prediction, failure),
            (ObjectCategory::Config, LossCause::Loader(LoadFailure::Unread(cause))) => {
                let problem = format!("never runs, because {}", cause.get_explanation());
                (Reason::FunctionNotRun, problem, cause.get_fix())
            }
            (ObjectCategory::Config, _) => {
                self.diagnose_recovery_error(prediction, &RecoveryError::DroppedFunction)
            }
            (
                _,
                LossCause::Loader(LoadFailure::DroppedByOldLoader | LoadFailure::Dropped)
                | LossCause::AfterFunction(_),
            ) if self.is_omitted_as_local_config(prediction) => return None,
            (_, LossCause::Loader(failure)) => self.diagnose_load_failure(prediction, failure),
            (_, LossCause::AfterFunction(function)) => (
                Reason::DroppedResource,
                format!(
                    "is dropped silently by {host} from the output of the function {}",
                    function.format_name()
                ),
                prediction.describe_missed_step(function).get_fix(),
            ),
            (_, LossCause::LaterInJsonFile) => (
                Reason::RefusedByHost,
                format!(
                    "is rejected by {host}, because it is not the first object in a .json file"
                ),
                get_split_fix(prediction),
            ),
            (_, LossCause::NotRestored { is_late }) if self.is_restored_by_host(object) => {
                is_late.then(|| self.diagnose_unrestored_kind(prediction, RESTORED_LATE))?
            }
            (_, LossCause::NotRestored { .. }) => self.diagnose_unrestored_kind(
                prediction,
                "is deployed with an X appended to its kind, because no build step restores the \
                 original kind",
            ),
            (_, LossCause::RestoredLate) => {
                self.diagnose_unrestored_kind(prediction, RESTORED_LATE)
            }
            (_, LossCause::MalformedList | LossCause::NestedList | LossCause::UnsplitList) => {
                return None;
            }
        })
    }

    fn diagnose_load_failure(
        &mut self,
        prediction: &Prediction<'t>,
        failure: LoadFailure,
    ) -> Diagnosis {
        let (reason, verb) = match failure {
            LoadFailure::BadItems | LoadFailure::InSequence => (Reason::RefusedByHost, "rejected"),
            _ => (Reason::DroppedResource, "dropped silently"),
        };
        let explanation = match failure {
            LoadFailure::DroppedByOldLoader => "its kind ends in List",
            LoadFailure::Dropped => "its kind ends in List and its `items` is empty",
            LoadFailure::Unwrapped => "it is treated as a list and replaced with its `items`",
            LoadFailure::Unread(cause) => cause.get_explanation(),
            LoadFailure::BadItems => "its kind ends in List and its `items` are not resources",
            LoadFailure::InSequence => "it is in a top-level sequence",
        };
        (
            reason,
            format!("is {verb} by {}, because {explanation}", self.format_host_name(failure)),
            self.fix_finder.find_loader_fix(prediction, failure, self.host),
        )
    }

    fn diagnose_unrestored_kind(
        &mut self,
        prediction: &Prediction<'t>,
        problem: &str,
    ) -> Diagnosis {
        let fix = self.fix_finder.find_restore_fix(prediction, self.is_loaded_by_kustomize());
        (Reason::KindNotRestored, problem.into(), fix)
    }

    /// Whether `object` is deployed by at least one of the host's GitOps targets, and each such
    /// target has a patch that may restore its X-suffixed kind.
    fn is_restored_by_host(&self, object: &Object) -> bool {
        let gitops_targets = self.find_gitops_targets();
        !gitops_targets.is_empty()
            && gitops_targets.iter().all(|gitops_target| {
                let patches = gitops_target.patches.iter();
                patches
                    .filter(|patch| patch.writes.contains(WrittenFields::KIND))
                    .flat_map(|patch| &patch.target)
                    .any(|target| target.may_select_kind(object.kind.unwrap_or_default()))
            })
    }

    fn diagnose_dropped_patch(
        &mut self,
        prediction: &Prediction,
        failure: LoadFailure,
    ) -> Diagnosis {
        let (explanation, fix) = match failure {
            LoadFailure::Unread(cause) => (cause.get_explanation(), cause.get_fix()),
            _ => ("the patch's kind ends in List", self.find_patch_fix(prediction)),
        };
        let problem = format!(
            "is a patch that {} drops, because {explanation}",
            self.format_host_name(failure)
        );
        (Reason::DroppedPatch, problem, fix)
    }

    fn find_patch_fix(&mut self, prediction: &Prediction) -> Fix {
        if let ObjectCategory::Patch(patch) = prediction.category {
            return self.fix_finder.find_patch_fix(patch);
        }
        self.embedded_fixes[&prediction.address()].clone()
    }

    /// Whether kustomize may fail on `patch` before the transformer starts, because the loader
    /// drops every document of the patch.
    fn may_fail_before_transformer(&mut self, patch: &Step, prediction: &Prediction) -> bool {
        let is_all_dropped =
            *self.all_dropped_by_file.entry(prediction.file).or_insert_with(|| {
                let mut documents =
                    prediction.file.source.roots().flat_map(collect_loaded_documents);
                documents.all(|document| document.detect_list_likeness() != ListLikeness::None)
            });
        let accepts_empty_patch =
            patch.has_target() && self.host.has_kustomize_version(|kustomize| kustomize.v5_2);
        is_all_dropped && (!accepts_empty_patch || prediction.invalidates_others)
    }

    /// Returns a diagnosis if the resource of `prediction`, although in the build's output, is
    /// recovered too late for a replacement or is treated as a list when the host applies it.
    fn diagnose_present_resource(&self, prediction: &Prediction) -> Option<Diagnosis> {
        if let Some(replacement) = prediction.needed_by {
            let problem = format!(
                "is the source of a replacement in {}, and the replacement fails because {} drops \
                 the resource first",
                replacement.node().file.source.name,
                self.host
            );
            return Some((Reason::RefusedByHost, problem, get_recovery_fix(prediction)));
        }
        let object = &prediction.object;
        let items = object.api_version.and(object.kind).and(object.items())?;
        let is_treated_as_list = match self.host.tool.list_detection {
            ListDetection::None => false,
            ListDetection::UnlessKindEndsInList => !object.has_list_suffix(),
            ListDetection::IfItemsIsSequence => items.is_sequence(),
            ListDetection::All => true,
        };
        if !prediction.is_resource()
            || !is_treated_as_list
            || self.is_omitted_as_local_config(prediction)
        {
            return None;
        }
        let host_names = if self.host.is_explicit() {
            self.host.to_string()
        } else {
            "kubectl, Flux, Argo CD and Helm".into()
        };
        let problem =
            format!("is treated as a list by {host_names}, because it has top-level `items`");
        Some((Reason::TakenForList, problem, get_items_fix(prediction)))
    }

    fn diagnose_recovery_error(
        &mut self,
        prediction: &Prediction,
        error: &RecoveryError,
    ) -> Diagnosis {
        let reason = match error {
            // The suggested `target` must be valid in every checked build, whereas `error`
            // describes only one build.
            RecoveryError::DroppedPatch(_)
            | RecoveryError::UnwrappedPatch(_)
            | RecoveryError::LaterPatch(_) => {
                return (
                    Reason::DroppedPatch,
                    error.format_reason(),
                    self.find_patch_fix(prediction),
                );
            }
            RecoveryError::BadConfig(_) => Reason::BadConfig,
            RecoveryError::DroppedFunction => Reason::FunctionNotRun,
            _ => Reason::CannotRecover,
        };
        (reason, error.format_reason(), error.get_fix(&prediction.object))
    }
}
