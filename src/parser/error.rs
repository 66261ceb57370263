//! Errors for rejected input, and their positions.

use std::fmt;

use super::{Format, Node, Text};
use crate::limits;
use crate::output::escape_control_characters;

#[derive(Debug)]
pub(super) enum ErrorCause {
    Syntax(Format, String),
    Template,
    Encoding(&'static str),
    UnknownAlias,
    CircularAlias,
    AliasAsLongKey,
    AliasesTooLarge,
    TooDeep,
}

/// A parse error whose byte offset is not yet converted to a [`Position`].
#[derive(Debug)]
pub(super) struct OffsetError {
    pub offset: usize,
    pub cause: ErrorCause,
}

impl ErrorCause {
    pub fn with_offset(self, offset: usize) -> OffsetError {
        OffsetError { offset, cause: self }
    }

    /// Returns the error's kind and message. The message omits alias names, because an apparent
    /// alias such as `password: *secret` may be an unquoted secret.
    fn into_kind_and_message(self) -> (ErrorKind, String) {
        use ErrorKind::{Encoding, Limit, Syntax};
        let (kind, message) = match &self {
            Self::Syntax(Format::Yaml, problem) => (Syntax, &*format!("invalid YAML: {problem}")),
            Self::Syntax(Format::Json, problem) => (Syntax, &*format!("invalid JSON: {problem}")),
            Self::Template => (Syntax, "the input is a template; render the template first"),
            Self::Encoding(name) => {
                (Encoding, &*format!("the input is not valid {name}; save it as UTF-8"))
            }
            Self::UnknownAlias => (
                Syntax,
                "unknown alias: no anchor with that name precedes it in this YAML document; if the \
                 value is a string that starts with *, quote it",
            ),
            Self::CircularAlias => {
                (Syntax, "circular alias: the YAML alias is inside the node that its anchor marks")
            }
            Self::AliasAsLongKey => (
                Limit,
                &*format!(
                    "the YAML alias used as a key expands to more than the limit of {} bytes",
                    limits::MAX_SIMPLE_KEY_BYTES
                ),
            ),
            Self::AliasesTooLarge => {
                (Limit, &*format!("YAML aliases expand to {}", limits::EXPANSION_LIMIT_MESSAGE))
            }
            Self::TooDeep => (Limit, "the nesting depth exceeds the limit of 1,000 levels"),
        };
        (kind, message.into())
    }
}

/// A position in an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file's path, or `stdin`.
    pub source: String,
    /// The 1-based line number.
    pub line: usize,
    /// The 1-based column, in characters. Present only for input that cannot be parsed.
    pub column: Option<usize>,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", escape_control_characters(&self.source), self.line)?;
        self.column.iter().try_for_each(|column| write!(f, ":{column}"))
    }
}

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is neither UTF-8 nor UTF-16.
    Encoding,
    /// The input is neither YAML nor JSON.
    Syntax,
    /// The input exceeds a limit.
    Limit,
    /// The input is a malformed ResourceList.
    BadCall,
    /// The config is invalid.
    BadConfig,
    /// An item cannot be split without loss.
    BadItem,
}

/// The error for rejected input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// The category of the error.
    pub kind: ErrorKind,
    /// The description of the error, without the position.
    pub message: String,
    /// The position of the error, or `None` if the error has no single position.
    pub position: Option<Position>,
    may_contain_lists: bool,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: &str) -> Self {
        Self {
            kind,
            message: escape_control_characters(message).into(),
            position: None,
            may_contain_lists: true,
        }
    }

    pub(crate) fn new_input_too_large() -> Self {
        Self::new(ErrorKind::Limit, "the input exceeds the size limit of 1 GiB")
    }

    pub(crate) fn from_node(node: Node, kind: ErrorKind, message: String) -> Self {
        Self { position: Some(node.to_position()), ..Self::new(kind, &message) }
    }

    /// Creates the error for a failure to parse `text`. `name` identifies the input.
    pub(super) fn from_offset(
        name: &str,
        text: Text,
        OffsetError { offset, cause }: OffsetError,
    ) -> Self {
        let starts = text.iter_line_starts().take_while(|&start| start <= offset);
        let (line_index, start) = starts.enumerate().last().unwrap_or_default();
        let preceding_chars = text.as_str()[start..]
            .char_indices()
            .take_while(|(byte_index, _)| start + byte_index < offset);
        let position = Position {
            source: name.into(),
            line: line_index + 1,
            column: Some(preceding_chars.count() + 1),
        };
        let (kind, message) = cause.into_kind_and_message();
        // Undecoded UTF-16 has a NUL byte next to each ASCII character.
        let searchable_text = text.as_str().replace('\0', "");
        let may_contain_lists =
            searchable_text.contains("List") || searchable_text.contains("items");
        Self { kind, message, position: Some(position), may_contain_lists }
    }

    /// Whether this is a parse error in text that contains neither `List` nor `items`.
    pub(crate) fn is_in_file_without_lists(&self) -> bool {
        !self.may_contain_lists
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.position.iter().try_for_each(|position| write!(f, "{position}: "))?;
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
