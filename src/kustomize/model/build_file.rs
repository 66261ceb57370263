//! A parsed file of a build, and references to its nodes.

use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use crate::output::DisplayName;
use crate::parser::{IndexMode, Node, NodeId, Source};

/// A file that a build reads, or YAML that is embedded in a string of such a file.
pub struct BuildFile {
    /// The absolute path, with symlinks resolved.
    pub path: PathBuf,
    pub source: Source,
    /// The string node that contains the YAML if the YAML is embedded, as an inline patch is.
    pub parent_string: Option<NodeRef>,
}

impl BuildFile {
    /// Parses the text of `string_node` as YAML. Returns `None` if the node has no text, or if the
    /// text is not valid YAML.
    pub fn from_embedded_yaml(string_node: &NodeRef) -> Option<Rc<Self>> {
        let (string, file) = (string_node.node(), &string_node.file);
        let mut source =
            Source::parse(&file.source.name, string.text()?.into(), IndexMode::Full).ok()?;
        source.embedding_line = Some(string.find_line_number());
        Some(Rc::new(Self {
            path: file.path.clone(),
            source,
            parent_string: Some(string_node.clone()),
        }))
    }
}

/// Omits the file's content, which may be secret.
impl fmt::Debug for BuildFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("BuildFile")
            .field("path", &self.path)
            .field("parent_string", &self.parent_string)
            .finish_non_exhaustive()
    }
}

/// A node ID with shared ownership of the file that contains the node.
#[derive(Clone)]
pub struct NodeRef {
    pub file: Rc<BuildFile>,
    pub id: NodeId,
}

/// A key that identifies a node uniquely among all loaded files.
pub type NodeAddress = (*const BuildFile, NodeId);

impl NodeRef {
    pub fn new(file: &Rc<BuildFile>, id: NodeId) -> Self {
        Self { file: file.clone(), id }
    }

    pub fn node(&self) -> Node<'_> {
        self.file.source.get_node(self.id)
    }

    pub fn address(&self) -> NodeAddress {
        (Rc::as_ptr(&self.file), self.id)
    }

    /// Formats the node's path or URL for a message. Removes a URL's user info and query, which may
    /// contain a token. Returns `an entry` if the text is empty or may be inline YAML.
    pub fn format_for_message(&self) -> String {
        let text = self.node().text().unwrap_or_default();
        if text.is_empty() || text.contains(['\n', '{']) || text.contains(": ") {
            return "an entry".into();
        }
        let without_query = text.split('?').next().unwrap_or(text);
        let Some((scheme, address)) = without_query.split_once("://") else {
            return DisplayName(without_query).to_string();
        };
        let host_end = address.find('/').unwrap_or(address.len());
        let host_start = address[..host_end].rfind('@').map_or(0, |offset| offset + 1);
        DisplayName(&format!("{scheme}://{}", &address[host_start..])).to_string()
    }
}

/// Omits the node's content, which may be secret.
impl fmt::Debug for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("NodeRef")
            .field("path", &self.file.path)
            .field("line", &self.node().find_line_number())
            .finish_non_exhaustive()
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}
