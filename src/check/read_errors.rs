//! Findings for files that are unreadable or missing, and therefore not checked.

use super::repository::FileUsageIndex;
use super::{CheckFinding, Repository, fixes};
use crate::kustomize::model::{FileUsage, PathReference, ResolveError, may_hide_list};
use crate::parser::{Error, Position};
use crate::report::{Finding, Reason, Severity};

impl Repository<'_> {
    /// Returns a finding for each unreadable file that may hide a list, and a log message for each
    /// other unreadable file. Files that are excluded or never parsed are ignored.
    pub(super) fn diagnose_unreadable_files(&self) -> (Vec<CheckFinding>, Vec<String>) {
        let (file_store, mut findings, mut log_messages) =
            (&self.kustomizations.file_store, Vec::new(), Vec::new());
        if file_store.failures.is_empty() {
            return (findings, log_messages);
        }
        let usage_index = FileUsageIndex::new(self);
        for (path, error) in &file_store.failures {
            if !usage_index.is_parsed(path) || (self.is_excluded)(path) {
                continue;
            }
            match may_hide_list(path, error) {
                true => findings.push(build_read_error(&file_store.format_path(path), error)),
                false => log_messages.push(format!(
                    "skipped a file that cannot be parsed and contains no list: {error}"
                )),
            }
        }
        (findings, log_messages)
    }

    /// Returns a finding for each path that a kustomization lists and that does not exist, except
    /// for chart values files and excluded paths.
    pub(super) fn diagnose_missing_files(&self) -> Vec<CheckFinding> {
        let file_store = &self.kustomizations.file_store;
        let missing_references = file_store.references.iter().filter(|reference| {
            reference.canonical_path == Err(ResolveError::Missing)
                && reference.usage != FileUsage::ChartValues
                && !(self.is_excluded)(&reference.lexical_path)
                && !(self.is_excluded)(&reference.entry.file.path)
        });
        let diagnose_reference = |reference: &PathReference| {
            let message = format!(
                "{} is listed in this file, but no file or kustomization exists at that path",
                reference.entry.format_for_message()
            );
            let finding = Finding::new(Severity::Error, Reason::MissingFile, message);
            CheckFinding::new(
                finding.with_position(reference.entry.node()),
                Some(fixes::get_exclude_fix(&file_store.format_path(&reference.lexical_path))),
            )
        };
        missing_references.map(diagnose_reference).collect()
    }
}

/// Returns the finding for the file or directory `name`, which cannot be read because of `error`.
pub fn build_read_error(name: &str, error: &anyhow::Error) -> CheckFinding {
    let (message, position) = match error.downcast_ref::<Error>() {
        Some(Error { message, position: Some(position), .. }) => {
            (message.clone(), position.clone())
        }
        _ => (format!("{error:#}"), Position { source: name.into(), line: 1, column: None }),
    };
    let finding = Finding::new(Severity::Error, Reason::Unreadable, message);
    CheckFinding::new(Finding { position: Some(position), ..finding }, None)
}
