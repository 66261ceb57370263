//! Writes output to stdout, and messages and findings to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};

use super::Status;
use crate::filter::Response;
use crate::output::{IndentWriter, escape_control_characters};
use crate::report::Finding;

pub struct Console<'w> {
    pub stdout: &'w mut dyn Write,
    pub stderr: &'w mut dyn Write,
}

impl Console<'_> {
    /// Writes `message` to stderr as one line. Write errors are ignored, so that a closed or full
    /// stderr does not truncate the output on stdout.
    pub fn log_message(&mut self, message: impl Display) {
        let _ = self.stderr.write_all(
            format!("unlist: {}\n", escape_control_characters(&message.to_string())).as_bytes(),
        );
    }

    /// Writes each of `findings` to stderr as one line. Write errors are ignored.
    pub fn log_findings(&mut self, mut findings: impl Iterator<Item = Finding>) {
        let mut stderr = BufWriter::new(&mut *self.stderr);
        let _ = findings.try_for_each(|finding| {
            writeln!(stderr, "unlist: {}: {finding}", finding.severity.name())
        });
    }

    /// Calls `write` with a writer for stdout. A broken pipe is not an error, because a consumer
    /// such as `head` may exit early.
    pub fn write_stdout(&mut self, write: impl FnOnce(&mut IndentWriter)) -> Result<()> {
        let mut writer = IndentWriter::new(self.stdout);
        write(&mut writer);
        match writer.finish() {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to stdout"),
        }
    }

    /// Logs the response's findings and writes its output. Returns `Status::Failed` if any finding
    /// is an error.
    pub(super) fn write_response(
        &mut self,
        Response { findings, min_stderr_severity, write }: Response,
    ) -> Result<Status> {
        self.log_findings(findings.filter_by_severity(min_stderr_severity));
        self.write_stdout(write)?;
        Ok(if findings.has_errors() { Status::Failed } else { Status::Success })
    }
}
