//! Parses YAML and JSON into spans. Nothing is deserialized: a [`Source`] holds the text and an
//! index of the nodes in that text.

mod anchors;
mod builder;
mod chunk_boundaries;
mod chunks;
mod document;
mod encoding;
mod error;
mod events;
mod field;
mod go_yaml_compat;
mod json;
#[allow(unsafe_code)]
mod libyaml;
mod mapping;
mod node;
mod parallel;
mod text;
mod tree;
mod yaml;
mod yaml_reader;

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

pub use builder::IndexMode;
pub use chunks::CHUNK_BYTES;
pub use document::{Document, DocumentHeader, HELM_TEMPLATE_ANNOTATION};
pub use encoding::{DecodedText, Encoding};
pub use error::{Error, ErrorKind, Position};
pub use field::Field;
pub use mapping::{Entry, Merge};
pub use node::{Node, NodeId};
pub use parallel::map_in_parallel;
pub use text::Text;
pub use tree::NodeType;

use error::{ErrorCause, OffsetError};
use tree::Tree;

/// The syntax of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Json,
}

/// The [`Source::name`] of standard input.
pub const STDIN_NAME: &str = "stdin";

/// Returns the [`Source::name`] of the file at `path`. A file named `stdin` becomes `./stdin`, to
/// distinguish the file from standard input.
pub fn format_source_name(path: &Path) -> String {
    let name = path.to_string_lossy();
    if name == STDIN_NAME { format!("./{name}") } else { name.into() }
}

/// The decoded text of one input, and the index of its nodes.
pub struct Source {
    /// The name that identifies the input in messages.
    pub name: String,
    pub format: Format,
    pub encoding: Encoding,
    /// The line ending, LF or CRLF, for lines that are added to this text.
    pub newline: &'static str,
    pub index_mode: IndexMode,
    /// For YAML that is embedded in a string in the file `name`, the line number of that string.
    pub embedding_line: Option<usize>,
    content: String,
    has_unicode_breaks: bool,
    tree: Tree,
    /// The offset of each line, computed on the first call of [`Source::find_line_number`].
    line_starts: OnceLock<Vec<u32>>,
}

/// Prints only the name, because the content may be secret.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Source {
    pub fn parse(name: &str, bytes: Vec<u8>, index_mode: IndexMode) -> Result<Self, Error> {
        Self::parse_in_chunks(name, bytes, index_mode, CHUNK_BYTES)
    }

    /// Parses `bytes` like [`Source::parse`], with `chunk_bytes` as the minimum size of the YAML
    /// chunks that are parsed in parallel.
    pub fn parse_in_chunks(
        name: &str,
        bytes: Vec<u8>,
        index_mode: IndexMode,
        chunk_bytes: usize,
    ) -> Result<Self, Error> {
        let DecodedText { content, encoding } = DecodedText::new(name, bytes)?;
        let (format, tree) = build_tree(&content, index_mode, chunk_bytes)
            .map_err(|error| Error::from_offset(name, Text::from_yaml(&content), error))?;
        let source = Self {
            name: name.to_owned(),
            format,
            encoding,
            has_unicode_breaks: format == Format::Yaml
                && Text::from_yaml(&content).has_unicode_breaks(),
            newline: Text::new(&content, false).detect_newline(),
            index_mode,
            embedding_line: None,
            content,
            tree,
            line_starts: OnceLock::new(),
        };
        match source.find_cross_template_alias() {
            Some(offset) => Err(Error::from_offset(
                name,
                source.text(),
                ErrorCause::UnknownAlias.with_offset(offset),
            )),
            None => Ok(source),
        }
    }

    /// Parses the text again with [`IndexMode::Full`].
    pub fn parse_with_full_index(&self) -> Result<Self, Error> {
        let source = Self::parse(&self.name, self.content.clone().into(), IndexMode::Full)?;
        Ok(Self { encoding: self.encoding, embedding_line: self.embedding_line, ..source })
    }

    pub fn is_stdin(&self) -> bool {
        self.name == STDIN_NAME
    }

    pub fn text(&self) -> Text<'_> {
        Text::new(&self.content, self.has_unicode_breaks)
    }

    pub fn get_node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id)
    }

    /// Returns the byte range of each comment that starts in `span`, from `#` to the line end.
    pub fn find_comments(&self, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let comment_starts = &self.tree.comment_starts;
        let first_index = comment_starts.partition_point(|&start| (start as usize) < span.start);
        comment_starts[first_index..]
            .iter()
            .map(|&start| start as usize)
            .take_while(move |&start| start < span.end)
            .map(|start| start..self.text().find_line_end(start))
    }

    /// Returns the offset of the `|` or `>` of a block scalar that reaches the end of the input
    /// without a final line break, or `None` if there is no such scalar.
    pub fn unterminated_scalar_offset(&self) -> Option<usize> {
        self.tree.unterminated_scalar_offset
    }

    /// Returns the 1-based number of the line that contains `offset`. For embedded YAML, returns
    /// [`Source::embedding_line`].
    pub fn find_line_number(&self, offset: usize) -> usize {
        if let Some(line) = self.embedding_line {
            return line;
        }
        let starts = self.line_starts.get_or_init(|| {
            let starts = self.text().iter_line_starts();
            starts.map(|start| start as u32).collect()
        });
        starts.partition_point(|&start| start as usize <= offset)
    }
}

/// Detects the format of `content` and builds its index. Text that starts with `{` or `[` is parsed
/// as JSON first, and as flow YAML if that fails.
fn build_tree(
    content: &str,
    index_mode: IndexMode,
    chunk_bytes: usize,
) -> Result<(Format, Tree), OffsetError> {
    let parse_yaml =
        || yaml::parse(content, index_mode, chunk_bytes).map(|tree| (Format::Yaml, tree));
    if !content.trim_ascii_start().starts_with(['{', '[']) {
        return parse_yaml();
    }
    match json::parse(content, index_mode) {
        Ok(tree) => Ok((Format::Json, tree)),
        Err(error) if matches!(error.cause, ErrorCause::TooDeep) => Err(error),
        Err(OffsetError { offset, .. }) if is_placeholder(content, offset) => {
            parse_yaml().map_err(|_| ErrorCause::Template.with_offset(offset))
        }
        Err(OffsetError { offset, .. })
            if content.get(offset..).is_some_and(|rest| rest.starts_with("//")) =>
        {
            Err(ErrorCause::Syntax(Format::Json, "// comments are not valid in JSON".into())
                .with_offset(offset))
        }
        // If both parsers fail, the error at the later offset indicates the intended format.
        Err(json_error) => parse_yaml().map_err(|yaml_error| match yaml_error.cause {
            ErrorCause::Syntax(..) if yaml_error.offset <= json_error.offset + 1 => json_error,
            _ => yaml_error,
        }),
    }
}

/// Whether `offset` is in the opening delimiter of a template placeholder: `{{`, `{%`, `{#`, `${`
/// or `<%`.
fn is_placeholder(content: &str, offset: usize) -> bool {
    let nearby_bytes =
        content.as_bytes()[offset.saturating_sub(1).min(content.len())..].iter().take(3);
    let nearby_bytes: Vec<_> = nearby_bytes.copied().collect();
    let delimiters = [b"{{", b"{%", b"{#", b"${", b"<%"];
    nearby_bytes.windows(2).any(|pair| delimiters.iter().any(|delimiter| delimiter == &pair))
}
