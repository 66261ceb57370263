//! The data types of a prediction.

use super::{MissedStep, RecoveryError};
use crate::classify::ResourceRule;
use crate::fix::Fix;
use crate::krm::Object;
use crate::krm::annotations::LOCAL_CONFIG;
use crate::kustomize::model::{
    BuildFile, LoadFailure, NodeAddress, NodeRef, PartialReadCause, Step,
};

/// The predicted outcome of one object in a build. An ordinary resource that the loader keeps has
/// no prediction.
#[derive(Clone, Debug)]
pub struct Prediction<'t> {
    pub file: &'t BuildFile,
    /// The document, or the entry that references an uninspected input.
    pub object: Object<'t>,
    pub category: ObjectCategory<'t>,
    pub outcome: Outcome<'t>,
    /// The invocation of unlist that has recovered, rejected or reported the object.
    pub invocation: Option<&'t Step>,
    /// A step that ran while the object was absent, and that the second build cannot replay.
    pub missed_step: Option<&'t Step>,
    /// A replacement that fails the build, because the object is its source and was absent.
    pub needed_by: Option<&'t Step>,
    /// Whether the loss has made other resources incorrect. This is true of a dropped patch whose
    /// target was present, and of a resource that the loader replaced with its `items`.
    pub invalidates_others: bool,
    /// Whether a step may have added `items` that are not in the object's file.
    pub(super) may_have_gained_items: bool,
    /// Whether a step may have removed or changed the object's `local-config` annotation.
    pub(super) may_have_lost_local_config: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ObjectCategory<'t> {
    /// A resource under `resources`, with the rule that classifies it as a resource.
    Resource(ResourceRule),
    /// A resource that the `files` setting adds.
    ExtraResource,
    /// A resource whose kind ends in `ListX`, so that the loader keeps it without a plugin.
    XSuffixed,
    List,
    /// A list that has content, but no `items`.
    BadList,
    Patch(&'t Step),
    /// A patch that is embedded in a Flux or Argo CD resource.
    EmbeddedPatch,
    /// The config of a function, including unlist.
    Config,
    Uninspected(UninspectedInput<'t>),
}

/// A build input whose resources cannot be read from local files.
#[derive(Clone, Copy, Debug)]
pub enum UninspectedInput<'t> {
    Remote(&'t NodeRef),
    /// A local path that a container has not mounted, or that is missing.
    Local(&'t NodeRef),
    Chart(&'t Step),
    GeneratorPlugin(&'t Step),
}

#[derive(Clone, Debug)]
pub enum Outcome<'t> {
    Kept,
    Recovered,
    Lost(LossCause<'t>),
    /// An invocation of unlist fails the build with this error.
    Rejected(RecoveryError),
    /// The outcome cannot be determined without running the build.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub enum LossCause<'t> {
    /// The loader does not keep the object. Some failures also fail the build.
    Loader(LoadFailure),
    /// The loader does not keep the object, and its file is outside the container's mount root.
    NotMounted,
    /// The loader dropped the object from the output of this function.
    AfterFunction(&'t Step),
    /// The host fails, because it cannot run this function. The string is the reason.
    NotRun(&'t Step, &'static str),
    /// The host fails on the list, or outputs its members with missing fields.
    MalformedList,
    /// The list contains another list, and the host unwraps only the outer list.
    NestedList,
    /// The host fails, because the object follows another object in a `.json` file.
    LaterInJsonFile,
    /// The list has no `items`, and the host outputs it as a resource.
    UnsplitList,
    /// No step has restored the kind of an X-suffixed resource. `is_late` is set once the resource
    /// has missed an edit for its original kind.
    NotRestored { is_late: bool },
    /// The kind is restored only after edits that select the original kind.
    RestoredLate,
}

impl LossCause<'_> {
    /// Whether the object is dropped without failing the build, so that an invocation may recover
    /// it.
    pub(super) fn is_silent_drop(self) -> bool {
        match self {
            Self::Loader(failure) => {
                !matches!(failure, LoadFailure::BadItems | LoadFailure::InSequence)
            }
            Self::NotMounted | Self::AfterFunction(_) => true,
            Self::NotRun(..)
            | Self::MalformedList
            | Self::NestedList
            | Self::LaterInJsonFile
            | Self::UnsplitList
            | Self::NotRestored { .. }
            | Self::RestoredLate => false,
        }
    }
}

impl<'t> Prediction<'t> {
    pub(super) fn new(
        file: &'t BuildFile,
        object: Object<'t>,
        category: ObjectCategory<'t>,
        outcome: Outcome<'t>,
    ) -> Self {
        Self {
            file,
            object,
            category,
            outcome,
            invocation: None,
            missed_step: None,
            needed_by: None,
            invalidates_others: false,
            may_have_gained_items: false,
            may_have_lost_local_config: false,
        }
    }

    pub fn from_node(
        node: &'t NodeRef,
        category: ObjectCategory<'t>,
        outcome: Outcome<'t>,
    ) -> Self {
        Self::new(&node.file, Object::new(node.node()), category, outcome)
    }

    /// Creates the prediction for `step`, a patch or config that kustomize does not read because of
    /// `cause`.
    pub(super) fn from_unread_step(step: &'t Step, cause: PartialReadCause) -> Self {
        let is_config = step.config.as_ref() == Some(step.node());
        let category = if is_config { ObjectCategory::Config } else { ObjectCategory::Patch(step) };
        Self::from_node(
            step.node(),
            category,
            Outcome::Lost(LossCause::Loader(LoadFailure::Unread(cause))),
        )
    }

    pub fn address(&self) -> NodeAddress {
        (self.file, self.object.node.id)
    }

    pub fn is_resource(&self) -> bool {
        matches!(
            self.category,
            ObjectCategory::Resource(_) | ObjectCategory::ExtraResource | ObjectCategory::XSuffixed
        )
    }

    /// Whether the object is currently in the build, because it was kept or recovered.
    pub fn is_present(&self) -> bool {
        matches!(self.outcome, Outcome::Kept | Outcome::Recovered)
    }

    /// Whether the object still has the `local-config` annotation, so that kustomize does not
    /// output it.
    pub fn is_local_config(&self) -> bool {
        !self.may_have_lost_local_config
            && self.object.get_annotation(LOCAL_CONFIG).is_some_and(|value| value != "false")
    }

    pub fn is_handled_by(&self, invocation: &Step) -> bool {
        self.invocation.is_some_and(|handler| std::ptr::eq(handler, invocation))
    }

    /// Returns the error that prevents recovering the dropped document as a resource, or `None` if
    /// there is no such error. Applies to documents in files and in charts.
    pub fn find_recovery_error(&self) -> Option<RecoveryError> {
        match (self.category, &self.outcome) {
            (ObjectCategory::BadList, _) => Some(RecoveryError::BadList),
            (ObjectCategory::Resource(ResourceRule::Encrypted), _) => {
                Some(RecoveryError::Encrypted)
            }
            // If the object is actually a list, recovering it would remove its members from the
            // cluster.
            (
                ObjectCategory::Resource(rule),
                Outcome::Lost(LossCause::Loader(LoadFailure::Unwrapped)),
            ) => (!rule.is_certain()).then_some(RecoveryError::Unwrapped),
            _ => None,
        }
    }

    /// Describes `step`, which dropped this resource or ran while it was absent.
    pub fn describe_missed_step(&self, step: &Step) -> MissedStep {
        let has_items = self.object.items().is_some() || self.may_have_gained_items;
        MissedStep::new(step, !has_items && !matches!(self.category, ObjectCategory::ExtraResource))
    }

    /// Returns why kustomize does not read the object, or `None` if that is not the cause of a
    /// loss.
    pub fn get_partial_read_cause(&self) -> Option<PartialReadCause> {
        match self.outcome {
            Outcome::Lost(LossCause::Loader(LoadFailure::Unread(cause))) => Some(cause),
            _ => None,
        }
    }
}

impl UninspectedInput<'_> {
    /// Formats the warning that kustomize may silently drop a list-like resource in this input.
    pub fn format_warning(self) -> String {
        let cause = match self {
            Self::Remote(entry) => {
                format!("{} is remote, and is not inspected", entry.format_for_message())
            }
            Self::Local(entry) => {
                format!(
                    "{} is missing or not mounted, and is not inspected",
                    entry.format_for_message()
                )
            }
            Self::Chart(step) => {
                format!(
                    "{} is not inspected, because unlist does not render it in this run",
                    step.format_short_name()
                )
            }
            Self::GeneratorPlugin(step) => {
                format!(
                    "the generator {} is not inspected, because unlist does not run generator \
                     plugins",
                    step.format_short_name()
                )
            }
        };
        format!(
            "{cause}. If it provides a resource whose kind ends in List, kustomize drops that \
             resource silently"
        )
    }

    /// Returns a fix that does not require upgrading kustomize, or `None` if there is no such fix.
    pub fn get_fix(self) -> Option<Fix> {
        match self {
            Self::Remote(_) => Some(Fix::LocalizeRemote),
            Self::Local(_) => None,
            Self::Chart(_) | Self::GeneratorPlugin(_) => Some(Fix::CopyResourceToFile),
        }
    }
}
