//! Transforms sources into a response, without I/O. The library and the command share this module.

pub mod function;
mod kpt_upstream;
pub mod manifests;

use crate::output::IndentWriter;
use crate::report::{FindingSet, Severity};

/// The findings and output of an invocation. A response borrows the invocation's plans, so it is
/// passed to a closure instead of being returned.
pub struct Response<'r> {
    pub findings: &'r FindingSet<'r>,
    /// The minimum severity at which a finding about an item is written to stderr.
    pub min_stderr_severity: Severity,
    /// Writes the output.
    pub write: &'r dyn Fn(&mut IndentWriter),
}
