//! The errors with which an invocation of unlist fails the build, with their messages and fixes.

use std::fmt;

use super::VersionChange;
use crate::fix::Fix;
use crate::krm::Object;
use crate::kustomize::model::{Action, DIRECTORY_MOUNT, REPOSITORY_MOUNT, Step};
use crate::output::DisplayName;
use crate::parser::Field;
use crate::report::{Subject, format_kind_pattern};

#[derive(Clone, Debug)]
pub enum RecoveryError {
    // Errors in a resource.
    MissesStep(MissedStep),
    MissesConfigurations,
    LaterFunction(MissedStep),
    Unwrapped,
    Encrypted,
    BadList,
    DuplicateResource,
    InvalidName,
    NotAMapping(Field),
    NotATransformer,
    NoRestoreStep,
    /// The second build failed. The string is kustomize's error message.
    SecondBuildFailed(String, KnownDivergence),
    /// The second build could not be run. The string is the cause, which is unrelated to the
    /// replayed steps.
    SecondBuildNotRun(String, Box<Fix>),
    BuildsDiffer(BuildDifference, KnownDivergence),
    DependsOnVersion(VersionChange),
    /// `generator` may change a replacement's source, and a later step prevents verifying the
    /// value.
    UnverifiedSource {
        generator: String,
    },

    // Errors in a patch or in another function's config.
    DroppedPatch(Box<Fix>),
    /// kustomize applies the patch's `items` as patches.
    UnwrappedPatch(Box<Fix>),
    LaterPatch(Box<Fix>),
    DroppedFunction,

    // Errors in the unlist config.
    ChartMissesStep {
        chart: String,
        step: MissedStep,
    },
    BadConfig(String),
    OnlyInComponent,
    NoMount,
    /// An entry is outside the mount root. The string names the entry and its file.
    NotMounted(String),
    WrongDirectory,
}

/// A step that cannot be replayed, or that drops list-like resources from its output.
#[derive(Clone, Debug)]
pub struct MissedStep {
    /// The step and its file, such as `SetLabels team in labels.yaml`.
    name: String,
    is_remote: bool,
    /// Whether kustomize 5.5.0 and later keep the resource, so that the step receives it.
    is_fixed_by_upgrade: bool,
}

impl MissedStep {
    pub fn new(step: &Step, is_fixed_by_upgrade: bool) -> Self {
        let is_remote = matches!(step.action, Action::Unresolved);
        Self { name: step.format_name(), is_remote, is_fixed_by_upgrade }
    }

    pub fn get_fix(&self) -> Fix {
        match self.is_remote {
            true => Fix::RecoverBeforeRemoteStep,
            false => Fix::IsolateFunction {
                function: self.name.clone(),
                is_fixed_by_upgrade: self.is_fixed_by_upgrade,
            },
        }
    }
}

/// How one resource differs between the user's build and the second build.
#[derive(Clone, Debug)]
pub enum BuildDifference {
    OnlyInFirst,
    OnlyInSecond,
    /// The field at this path has different values.
    Field(String),
}

/// A known difference between the inputs or tools of the user's build and the second build.
#[derive(Clone, Debug)]
pub enum KnownDivergence {
    /// The second build omits the input or step that the string describes.
    OmittedInput(String),
    /// The parent process is unknown, as in the container image, so the second build runs the
    /// kustomize on `PATH`.
    OtherKustomize,
    None,
}

impl RecoveryError {
    pub fn format_message(&self, object: &Object) -> String {
        let fix = self.get_fix(object).format_inline();
        format!("{} {}. Fix: {fix}", Subject::from_object(object), self.format_reason())
    }

    /// Formats the part of the message that follows the object's name.
    pub fn format_reason(&self) -> String {
        const REBUILD: &str = "the rebuild that unlist runs to recover the resources that \
            kustomize drops";
        const RESOURCE_PREFIX: &str = "cannot be recovered by unlist:";
        const PATCH_PREFIX: &str = "is a patch that kustomize drops, because the patch's kind ends \
            in List. unlist cannot recover the patch, because";
        match self {
            Self::MissesStep(MissedStep { name: step, .. }) => {
                format!(
                    "{RESOURCE_PREFIX} the step {step} runs while the resource is missing from the \
                     build, and unlist cannot rerun that step"
                )
            }
            Self::MissesConfigurations => format!(
                "{RESOURCE_PREFIX} unlist runs in a component, where it cannot apply the \
                 `configurations` of the parent kustomization to the resource"
            ),
            Self::LaterFunction(MissedStep { name: step, .. }) => {
                format!(
                    "would be dropped again: its kind ends in List, so kustomize drops it from the \
                     output of the function {step}, which runs after unlist"
                )
            }
            Self::Unwrapped => {
                "is classified as a resource, but kustomize treats it as a list and replaces it \
                 with its `items`"
                    .into()
            }
            Self::Encrypted => "is encrypted with sops, and kustomize splits it and drops the \
                `sops` key that decryption requires"
                .into(),
            Self::BadList => "is a list that has other fields but no `items`, so splitting it \
                would lose those fields"
                .into(),
            Self::DuplicateResource => "cannot be added by unlist, because another resource has \
                the same kind, namespace and name"
                .into(),
            Self::InvalidName => {
                format!("{RESOURCE_PREFIX} `metadata.name` is missing or contains a comma")
            }
            Self::NotAMapping(field) => {
                format!("{RESOURCE_PREFIX} its `{}` is not a mapping", field.name())
            }
            Self::NotATransformer => format!(
                "{RESOURCE_PREFIX} recovery requires that unlist runs as a transformer and can \
                 read its transformer file"
            ),
            Self::NoRestoreStep => {
                format!(
                    "{RESOURCE_PREFIX} the transformer file must have the step that restores kinds \
                     (`kind: ReplacementTransformer`) exactly once, directly after the unlist \
                     config"
                )
            }
            Self::SecondBuildFailed(cause, divergence) => {
                format!("requires {REBUILD}. The rebuild failed: {cause}{divergence}")
            }
            Self::SecondBuildNotRun(cause, _) => {
                format!("requires {REBUILD}. The rebuild could not be started: {cause}")
            }
            Self::BuildsDiffer(difference, divergence) => format!(
                "{difference} {REBUILD}, so unlist cannot use the rebuild's output{divergence}"
            ),
            Self::DependsOnVersion(change) => format!(
                "may depend on your version of kustomize, so unlist cannot recover it reliably: \
                 {change}, and unlist cannot detect your version in a container or without /proc"
            ),
            Self::UnverifiedSource { generator } => format!(
                "{RESOURCE_PREFIX} a replacement copies a value into it from a source resource \
                 that the generator {generator} may have changed. A later step edits or deletes \
                 the source, so unlist cannot verify the value"
            ),
            Self::UnwrappedPatch(_) => {
                format!("{PATCH_PREFIX} kustomize applies the patch's `items` as separate patches")
            }
            Self::DroppedPatch(_) => {
                format!(
                    "{PATCH_PREFIX} the build has a part that unlist cannot rerun, such as a \
                     remote base or a plugin"
                )
            }
            Self::LaterPatch(_) => format!("{PATCH_PREFIX} the patch runs after unlist"),
            Self::DroppedFunction => {
                "is the config of a function that never runs: kustomize drops the config, because \
                 the config's kind ends in List"
                    .into()
            }
            Self::ChartMissesStep { chart, step: MissedStep { name: step, .. } } => format!(
                "cannot recover a resource of the chart {} whose kind ends in List: the step \
                 {step} runs while the resource is missing from the build, and unlist cannot rerun \
                 that step",
                DisplayName(chart)
            ),
            Self::BadConfig(reason) => format!("is an invalid unlist config: {reason}"),
            Self::OnlyInComponent => "is listed in a component that has no resource whose kind \
                ends in List, and from a component, unlist cannot read the files of the parent \
                kustomization"
                .into(),
            Self::NoMount => "cannot be processed: unlist finds no kustomization in its working \
                directory, so it cannot determine which resources kustomize drops"
                .into(),
            Self::NotMounted(entry) => format!(
                "runs in a container that has not mounted {entry}. If that path has a resource \
                 whose kind ends in List, kustomize drops the resource, and unlist cannot recover \
                 it"
            ),
            Self::WrongDirectory => "was started in the directory of a kustomization other than \
                the one that is being built, so unlist cannot determine which resources kustomize \
                drops. kustomize 4 (kubectl 1.26 and earlier) can start functions in the wrong \
                directory"
                .into(),
        }
    }

    pub fn get_fix(&self, object: &Object) -> Fix {
        match self {
            Self::MissesStep(step)
            | Self::LaterFunction(step)
            | Self::ChartMissesStep { step, .. } => step.get_fix(),
            Self::MissesConfigurations | Self::OnlyInComponent => Fix::MoveTransformerToParent,
            Self::Unwrapped => Fix::MoveToFiles { list_kind: format_kind_pattern(object) },
            Self::Encrypted => Fix::SplitEncryptedList,
            Self::BadList => Fix::AddItemsOrKeep { kind: format_kind_pattern(object) },
            Self::DuplicateResource => Fix::RemoveDuplicateEntry,
            Self::InvalidName => Fix::SetName,
            Self::NotAMapping(field) => Fix::MakeMapping { field: field.name() },
            Self::NotATransformer => Fix::ListUnderTransformers { mount_flag: REPOSITORY_MOUNT },
            Self::NoRestoreStep => Fix::RestoreTransformerSteps,
            Self::SecondBuildFailed(_, KnownDivergence::None) => Fix::CorrectFailedStep,
            Self::SecondBuildFailed(_, KnownDivergence::OmittedInput(_))
            | Self::BuildsDiffer(_, KnownDivergence::OmittedInput(_))
            | Self::UnverifiedSource { .. } => Fix::RecoverInBase,
            Self::BuildsDiffer(_, KnownDivergence::None) => Fix::RecoverInBaseOrOverlay,
            Self::SecondBuildFailed(_, KnownDivergence::OtherKustomize)
            | Self::BuildsDiffer(_, KnownDivergence::OtherKustomize)
            | Self::DependsOnVersion(_) => Fix::RecoverInBaseOrUseExec,
            Self::SecondBuildNotRun(_, fix)
            | Self::DroppedPatch(fix)
            | Self::UnwrappedPatch(fix)
            | Self::LaterPatch(fix) => Fix::clone(fix),
            Self::DroppedFunction => Fix::RenameFunctionConfig,
            Self::BadConfig(_) => Fix::CorrectTransformerConfig,
            Self::NoMount => Fix::MountDirectory { mount: DIRECTORY_MOUNT },
            Self::NotMounted(_) => Fix::MountRepository { mount_flag: REPOSITORY_MOUNT },
            Self::WrongDirectory => Fix::Upgrade { tool: "kustomize", version: (5, 0) },
        }
    }
}

/// Formats a sentence to append to the cause of an error.
impl fmt::Display for KnownDivergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OmittedInput(input) => write!(
                f,
                ". The rebuild omits inputs and steps that unlist cannot rerun, such as {input}"
            ),
            Self::OtherKustomize => f.write_str(
                ". The rebuild uses the kustomize on unlist's PATH, whose version may differ from \
                 yours",
            ),
            Self::None => Ok(()),
        }
    }
}

impl fmt::Display for BuildDifference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OnlyInFirst => f.write_str("is in your build, but is missing from"),
            Self::OnlyInSecond => f.write_str("is not in your build, but is in"),
            Self::Field(path) => {
                write!(f, "has a different `{}` in your build than in", DisplayName(path))
            }
        }
    }
}
