//! The input of a function invocation: a single ResourceList document.

use super::Object;
use crate::limits;
use crate::output::DisplayName;
use crate::parser::{Document, Error, ErrorKind, Field, Node, Source};

const API_VERSIONS: [&str; 3] =
    ["config.kubernetes.io/v1", "config.kubernetes.io/v1beta1", "config.kubernetes.io/v1alpha1"];

#[derive(Debug)]
pub struct ResourceList<'a> {
    pub document: Document<'a>,
}

impl<'a> ResourceList<'a> {
    /// Returns the ResourceList if it is the only non-empty document of `source`. The result is not
    /// validated; see [`Self::validate`].
    pub fn from_source(source: &'a Source) -> Option<Self> {
        let mut documents = source.documents().filter(|document| !document.root.span().is_empty());
        let (Some(document), None) = (documents.next(), documents.next()) else { return None };
        let object = Object::new(document.root);
        let is_in_group = object.api_version.is_none() || object.group() == "config.kubernetes.io";
        (object.kind == Some("ResourceList") && is_in_group).then_some(Self { document })
    }

    /// Returns an error for an unsupported `apiVersion`, a duplicate key, an `items` or `results`
    /// value that is not an inline sequence, or indentation above the limit.
    pub fn validate(&self) -> Result<(), Error> {
        let root = self.document.root;
        let create_error = |node: Node, problem: String| {
            Err(Error::from_node(node, ErrorKind::BadCall, format!("the ResourceList{problem}")))
        };
        if let Some(version) =
            root.get_text(Field::ApiVersion).filter(|version| !API_VERSIONS.contains(version))
        {
            let supported_versions = API_VERSIONS.join(", ");
            return create_error(
                root,
                format!(
                    " has the unsupported apiVersion {}; use one of {supported_versions}",
                    DisplayName(version)
                ),
            );
        }
        let unique_fields =
            [Field::ApiVersion, Field::Kind, Field::Items, Field::FunctionConfig, Field::Results];
        if let Some(entry) = root.find_duplicate_key(&unique_fields) {
            return create_error(
                entry.value,
                format!(
                    " has a duplicate key `{}`; remove one of the two entries",
                    entry.field.name()
                ),
            );
        }
        for field in [Field::Items, Field::Results] {
            let value = root.get(field).filter(|value| !value.is_null());
            let is_explicit = root.entries().any(|entry| entry.field == field);
            if let Some(value) =
                value.filter(|value| !is_explicit || !value.node_type().is_sequence())
            {
                return create_error(
                    value,
                    format!(
                        "'s `{}` must be a sequence, and cannot come from a YAML alias or a `<<` \
                         merge",
                        field.name()
                    ),
                );
            }
            // Every inserted line repeats this indentation, so the limit bounds the output size.
            let node = value.unwrap_or(root);
            if node
                .source
                .text()
                .measure_indentation(node.find_first_token_offset())
                .unwrap_or(0)
                .max(node.measure_column())
                > limits::MAX_RESOURCE_LIST_INDENT
            {
                return create_error(
                    node,
                    format!(
                        " is indented by more than the limit of {} columns",
                        limits::MAX_RESOURCE_LIST_INDENT
                    ),
                );
            }
        }
        Ok(())
    }

    pub fn source(&self) -> &'a Source {
        self.document.root.source
    }

    pub fn iter_items(&self) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.document.root.get(Field::Items).into_iter().flat_map(Node::elements)
    }

    pub fn function_config(&self) -> Option<Node<'a>> {
        self.document.root.get(Field::FunctionConfig)
    }
}
