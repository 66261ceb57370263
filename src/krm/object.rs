//! Accessors for the fields of a Kubernetes object that the classification rules read.

use std::fmt;

use super::{has_list_suffix, strip_list_suffix};
use crate::parser::{Field, Node};

/// A view of a node as a Kubernetes object. If the node is not a mapping, every field is absent.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub node: Node<'a>,
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub metadata: Option<Node<'a>>,
}

impl<'a> Object<'a> {
    pub fn new(node: Node<'a>) -> Self {
        let [api_version, kind, metadata] =
            node.get_fields([Field::ApiVersion, Field::Kind, Field::Metadata]);
        Self {
            node,
            api_version: api_version.and_then(Node::get_non_empty_text),
            kind: kind.and_then(Node::get_non_empty_text),
            metadata,
        }
    }

    /// Fills in a missing `apiVersion` and `kind` from the enclosing list's `api_version` and
    /// `member_kind`. Nothing is inherited if `member_kind` is `None`, as for a plain `List`.
    pub fn with_default_type(
        self,
        api_version: Option<&'a str>,
        member_kind: Option<&'a str>,
    ) -> Self {
        Self {
            api_version: self.api_version.or(member_kind.and(api_version)),
            kind: self.kind.or(member_kind),
            ..self
        }
    }

    pub fn group(&self) -> &'a str {
        parse_group(self.api_version.unwrap_or_default())
    }

    pub fn version(&self) -> &'a str {
        self.api_version.and_then(|text| text.rsplit('/').next()).unwrap_or_default()
    }

    pub fn name(&self) -> Option<&'a str> {
        self.metadata?.get_text(Field::Name)
    }

    /// Returns `metadata.name`, or `metadata.generateName` if there is no name.
    pub fn get_name_or_generate_name(&self) -> Option<&'a str> {
        self.name().or_else(|| self.metadata?.get_text(Field::GenerateName))
    }

    pub fn is_named(&self) -> bool {
        self.get_name_or_generate_name().is_some()
    }

    /// Whether the object is a kustomization or a component.
    pub fn is_kustomization(&self) -> bool {
        self.group() == "kustomize.config.k8s.io"
    }

    /// Whether sops has encrypted the object. Its kind and its name may then be encrypted too.
    pub fn is_encrypted(&self) -> bool {
        self.node.get_by_name("sops").is_some_and(Node::is_mapping)
    }

    pub fn namespace(&self) -> Option<&'a str> {
        self.metadata?.get_text(Field::Namespace)
    }

    pub fn annotations(&self) -> Option<Node<'a>> {
        self.metadata?.get(Field::Annotations)
    }

    pub fn get_annotation(&self, name: &str) -> Option<&'a str> {
        self.annotations()?.get_by_name(name)?.text()
    }

    /// Returns the first non-empty value among `names`, the two equivalent names of one annotation.
    pub fn find_annotation(&self, names: [&str; 2]) -> Option<&'a str> {
        names
            .into_iter()
            .find_map(|name| self.get_annotation(name).filter(|value| !value.is_empty()))
    }

    /// Returns `metadata` or `annotations` if that field is neither a mapping nor null, which makes
    /// it impossible to add annotations.
    pub fn find_non_mapping_metadata(&self) -> Option<Field> {
        let is_non_mapping =
            |node: Option<Node>| node.is_some_and(|node| !node.is_mapping() && !node.is_null());
        let fields = [(Field::Metadata, self.metadata), (Field::Annotations, self.annotations())];
        fields.into_iter().find(|(_, node)| is_non_mapping(*node)).map(|(field, _)| field)
    }

    pub fn items(&self) -> Option<Node<'a>> {
        self.node.get(Field::Items)
    }

    /// Iterates over the non-null elements of `items`.
    pub fn iter_members(&self) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.items().into_iter().flat_map(Node::elements).filter(|member| !member.is_null())
    }

    /// Whether an element of `items` has both `apiVersion` and `kind`.
    pub fn has_typed_member(&self) -> bool {
        self.iter_members()
            .map(Self::new)
            .any(|member| member.api_version.and(member.kind).is_some())
    }

    pub fn has_list_suffix(&self) -> bool {
        self.kind.is_some_and(has_list_suffix)
    }

    /// Returns `Pod` for a `PodList`, and `None` for a plain `List` or a kind without the suffix.
    pub fn infer_member_kind(&self) -> Option<&'a str> {
        strip_list_suffix(self.kind?)
    }

    pub fn detect_list_likeness(&self) -> ListLikeness {
        let is_typed = self.kind.or(self.api_version).is_some();
        if is_typed && self.items().is_some() {
            ListLikeness::Items
        } else if self.has_list_suffix() {
            ListLikeness::Kind
        } else {
            ListLikeness::None
        }
    }
}

/// Prints only the kind and the name, because other fields may contain secrets.
impl fmt::Debug for Object<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Object")
            .field("kind", &self.kind)
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

/// The property of a resource that can make a tool treat it as a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListLikeness {
    None,
    /// The kind ends in `List`, and the object has no `items`.
    Kind,
    /// The object has `items`, and a `kind` or an `apiVersion`.
    Items,
}

/// Returns the group of `api_version`: `apps` for `apps/v1`, and an empty string for `v1`.
fn parse_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether `field` is one of the top-level fields that are common to all objects.
pub fn is_header_field(field: Field) -> bool {
    matches!(field, Field::ApiVersion | Field::Kind | Field::Metadata)
}
