//! The result of recovery: the resources to replace and append, and the findings to report.

use std::collections::HashSet;

use super::delta::ResourceDelta;
use super::kind_escape::KindEscaper;
use super::previous_ids::ResourceId;
use crate::fix::Fix;
use crate::krm::Object;
use crate::krm::annotations::KUSTOMIZE_ID;
use crate::kustomize::analysis::{
    InvocationContext, ObjectCategory, Outcome, Prediction, RecoveryError,
};
use crate::kustomize::model::Loader;
use crate::parser::Node;
use crate::report::{Finding, Reason, Severity, Subject};
use crate::rewrite::MappingEdit;

/// The differences between the function's input and its output.
#[derive(Debug, Default)]
pub struct RecoveryOutput<'a> {
    /// The IDs of the input resources that the output omits, because the second build replaces
    /// them.
    replaced: HashSet<ResourceId<'a>>,
    /// The resources to append to the output, each with its edit.
    pub appended: Vec<(Node<'a>, MappingEdit<'a>)>,
    pub findings: Vec<Finding>,
    pub kind_escaper: KindEscaper,
}

impl<'a> RecoveryOutput<'a> {
    /// Whether the input resource `object` must be omitted, because the second build replaces it.
    pub fn is_replaced(&self, object: &Object) -> bool {
        !self.replaced.is_empty() && self.replaced.contains(&ResourceId::from_object(object))
    }

    pub(super) fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// Records the error or warning that `prediction` requires under `loader`, if any.
    pub(super) fn record_prediction(&mut self, prediction: &Prediction, loader: Loader) {
        match (prediction.category, &prediction.outcome, prediction.get_partial_read_cause()) {
            (_, Outcome::Rejected(error), _) => self.record_error(&prediction.object, error),
            (ObjectCategory::Uninspected(uninspected_input), Outcome::Unknown, _)
                if loader.drops_list_suffix() =>
            {
                self.record_old_loader_warning(
                    &prediction.object,
                    &uninspected_input.format_warning(),
                    uninspected_input.get_fix(),
                );
            }
            (.., Some(cause)) => {
                let (subject, explanation) =
                    (Subject::from_object(&prediction.object), cause.get_explanation());
                let fix = cause.get_fix().format_inline();
                let message = format!(
                    "{subject} is omitted from the build, because {explanation}. Fix: {fix}"
                );
                self.record_finding(
                    &prediction.object,
                    Severity::Warning,
                    Reason::NotInspected,
                    message,
                );
            }
            _ => {}
        }
    }

    pub(super) fn merge_delta(&mut self, delta: ResourceDelta<'a>) {
        self.replaced = delta.replaced;
        self.findings.extend(delta.findings);
        for (node, mut edit) in delta.taken {
            self.kind_escaper.escape_kind(&Object::new(node), &mut edit);
            self.appended.push((node, edit));
        }
    }

    /// Records an error if a list-like resource in `resources` would be dropped before the end of
    /// the kustomization. `context` is `None` if the build is not loaded.
    pub(super) fn validate_resources(
        &mut self,
        resources: &[Object],
        loader: Loader,
        context: Option<InvocationContext>,
    ) {
        for object in resources {
            let is_escaped = self.kind_escaper.needs_escape(object);
            // The kind escape stores the name in a comma-separated annotation.
            let has_valid_name = object.name().is_some_and(|name| !name.contains(','));
            let error = match context {
                _ if is_escaped && !has_valid_name => Some(RecoveryError::InvalidName),
                Some(context) => context.find_output_error(object, is_escaped, loader),
                None => is_escaped.then_some(RecoveryError::NoMount),
            };
            if let Some(error) = error {
                return self.record_error(object, &error);
            }
        }
    }

    pub(super) fn record_error(&mut self, object: &Object, error: &RecoveryError) {
        self.record_finding(
            object,
            Severity::Error,
            Reason::CannotRecover,
            error.format_message(object),
        );
    }

    fn record_finding(
        &mut self,
        object: &Object,
        severity: Severity,
        reason: Reason,
        message: String,
    ) {
        let finding = Finding::new(severity, reason, message).with_resource(object);
        // An object from the ResourceList has no position in the user's files.
        let is_from_file =
            object.get_annotation(KUSTOMIZE_ID).is_none() && !object.node.source.is_stdin();
        let finding = if is_from_file { finding.with_position(object.node) } else { finding };
        // A base that is included twice has duplicate predictions.
        let is_duplicate = |other: &Finding| {
            other.message == finding.message && other.position == finding.position
        };
        if !self.findings.iter().any(is_duplicate) {
            self.findings.push(finding);
        }
    }

    /// Records a warning about `problem`, whose fix is to upgrade kustomize or to apply
    /// `alternative`.
    pub(super) fn record_old_loader_warning(
        &mut self,
        object: &Object,
        problem: &str,
        alternative: Option<Fix>,
    ) {
        let (tool, version) = ("kustomize", Loader::FIRST_NEW_VERSION);
        let fix = match alternative {
            Some(fix) => Fix::UpgradeOr { tool, version, alternative: fix.into() },
            None => Fix::Upgrade { tool, version },
        };
        let message = format!("{problem}. Fix: {}", fix.format_inline());
        self.record_finding(object, Severity::Warning, Reason::NotInspected, message);
    }
}
