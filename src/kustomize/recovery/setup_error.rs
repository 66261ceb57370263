//! Errors that prevent a second build from running, as opposed to errors that kustomize reports.

use std::fmt;

use crate::fix::Fix;

/// An `anyhow` error or context, which recovery downcasts to report the matching fix.
#[derive(Debug)]
pub enum SetupError {
    TemporaryDirectory,
    KustomizeNotStarted,
    /// Contains the name of a step whose config is listed both before and after unlist.
    SharedConfig(String),
}

impl SetupError {
    pub fn get_fix(&self) -> Fix {
        match self {
            Self::TemporaryDirectory => Fix::SetTemporaryDirectory,
            Self::KustomizeNotStarted => Fix::InstallKustomize,
            Self::SharedConfig(_) => Fix::SplitTransformersEntry,
        }
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TemporaryDirectory => f.write_str("cannot write to TMPDIR"),
            Self::KustomizeNotStarted => f.write_str("cannot run kustomize"),
            Self::SharedConfig(step) => {
                write!(f, "the step {step} runs both before and after unlist")
            }
        }
    }
}
