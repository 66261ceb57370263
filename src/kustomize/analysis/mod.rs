//! Predicts whether a build keeps, recovers, loses or rejects each resource.
//!
//! Recovery acts on these predictions, and `--check` reports them. A prediction is based only on
//! the files, so recovery may still fail on the output of the second build. This module reads no
//! file and runs no program.

mod analyzer;
mod capabilities;
mod context;
mod error;
mod file;
mod invocation;
mod patch_targets;
mod prediction;
mod validation;
mod version_change;

pub use analyzer::{analyze_build, analyze_through_invocation};
pub use context::InvocationContext;
pub use error::{BuildDifference, KnownDivergence, MissedStep, RecoveryError};
pub use file::{AnalysisMode, AnalysisOptions, analyze_file, iter_items_to_analyze};
pub use patch_targets::{PatchTargets, ResourceSet, build_patch_edit};
pub use prediction::{LossCause, ObjectCategory, Outcome, Prediction, UninspectedInput};
pub use version_change::{KustomizeVersion, VersionChange};
