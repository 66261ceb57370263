//! The `Finding` type and its components.

use std::fmt;

use super::Reason;
use crate::krm::Object;
use crate::output::{DisplayName, escape_control_characters};
use crate::parser::{Node, Position};

/// The severity of a finding, ordered from most to least severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// A failure. No list is split if any finding is an error.
    Error,
    /// A possible problem that does not prevent splitting.
    Warning,
    /// A record of a decision, such as why an object was kept or split.
    Info,
}

impl Severity {
    /// Parses the `severity` of a KRM result. A missing `name` is an error, as the KRM Functions
    /// Specification requires, and so is an unknown `name`.
    pub(crate) fn from_name(name: Option<&str>) -> Self {
        [Self::Warning, Self::Info]
            .into_iter()
            .find(|severity| Some(severity.name()) == name)
            .unwrap_or(Self::Error)
    }

    /// Returns the value of `severity` in a KRM result.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

/// A reported decision or problem. `Display` formats the finding as one line of text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The stable code that identifies the type of finding.
    pub reason: Reason,
    /// Whether the finding is an error, a warning or informational.
    pub severity: Severity,
    /// A one-line description, whose text may change between releases. It contains names, kinds and
    /// keys, but no field values.
    pub message: String,
    /// The object that the finding refers to.
    pub resource: Option<ResourceRef>,
    /// The field path within `resource`, such as `items[2]`.
    pub field: Option<String>,
    /// The object's source file, according to the host's annotations.
    pub file: Option<FileLocation>,
    /// The position of the object or field in the input.
    pub position: Option<Position>,
}

/// The identifying fields of an object. A missing field is an empty string, or `None` for
/// `namespace`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceRef {
    /// The object's `apiVersion`.
    pub api_version: String,
    /// The object's `kind`.
    pub kind: String,
    /// The object's `metadata.name`.
    pub name: String,
    /// The object's `metadata.namespace`.
    pub namespace: Option<String>,
}

/// The location of a document in one of the host's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLocation {
    /// The file path, as the host's annotation gives it.
    pub path: String,
    /// The zero-based index of the document in the file.
    pub index: Option<u32>,
}

impl Finding {
    pub(crate) fn new(severity: Severity, reason: Reason, mut message: String) -> Self {
        if let std::borrow::Cow::Owned(escaped) = escape_control_characters(&message) {
            message = escaped;
        }
        Self { reason, severity, message, resource: None, field: None, file: None, position: None }
    }

    pub(crate) fn with_resource(self, object: &Object) -> Self {
        let resource = object.kind.or(object.api_version).map(|_| ResourceRef {
            api_version: object.api_version.unwrap_or_default().into(),
            kind: object.kind.unwrap_or_default().into(),
            name: object.name().unwrap_or_default().into(),
            namespace: object.namespace().map(Into::into),
        });
        Self { resource, ..self }
    }

    /// Promotes a `not-inspected` warning to an error, as the `strict` setting requires.
    pub(crate) fn apply_strict_setting(&mut self) {
        if self.reason == Reason::NotInspected {
            self.severity = Severity::Error;
        }
    }

    pub(crate) fn with_position(self, node: Node) -> Self {
        Self { position: Some(node.to_position()), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, &self.position) {
            (Some(file), _) => write!(formatter, "{}: ", DisplayName(&file.path))?,
            (None, Some(position)) => write!(formatter, "{position}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.message)
    }
}
