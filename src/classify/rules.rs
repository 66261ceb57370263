//! The rule table, which classifies an object as a resource or a list. The row numbers match
//! `docs/rules.md`.

use super::CrdIndex;
use super::crds::CrdKind;
use crate::krm::annotations::find_inactive_helm_annotation;
use crate::krm::{Config, KindPattern, Object, ResourceList, is_header_field};
use crate::parser::{Field, HELM_TEMPLATE_ANNOTATION, Node};

/// The rule that classified an object as a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceRule {
    Encrypted,
    HelmHook,
    FunctionInput,
    Configured,
    DefinedByCrd,
    NoListSuffix,
    HasBody,
    NoItems,
    ItemsNotSequence,
    ItemsAreData,
    Ambiguous,
}

impl ResourceRule {
    /// Whether the rule establishes that the object is a resource. Returns `false` if the object is
    /// kept only as a precaution and may be a list.
    pub fn is_certain(self) -> bool {
        match self {
            Self::Configured
            | Self::DefinedByCrd
            | Self::NoListSuffix
            | Self::HasBody
            | Self::NoItems
            | Self::ItemsNotSequence
            | Self::ItemsAreData => true,
            Self::Encrypted | Self::HelmHook | Self::FunctionInput | Self::Ambiguous => false,
        }
    }
}

/// The rule that classified an object as a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListRule {
    Configured,
    DefinedByCrd,
    CoreList,
    Bare,
    Nameless,
    BuiltInGroup,
    MembersMatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classification {
    Resource(ResourceRule),
    List(ListRule),
}

/// Applies the rule table, using the config and the CRDs in the input.
#[derive(Clone, Copy, Debug)]
pub struct Classifier<'r, 'a> {
    pub config: &'r Config,
    pub crds: &'r CrdIndex<'a>,
}

impl<'a> Classifier<'_, 'a> {
    pub fn classify_object(&self, object: &Object) -> Classification {
        match self.apply_rule_table(object) {
            // A split would drop the `sops` key, which is required to decrypt the members.
            Classification::List(_)
            | Classification::Resource(ResourceRule::ItemsAreData | ResourceRule::Ambiguous)
                if object.is_encrypted() =>
            {
                Classification::Resource(ResourceRule::Encrypted)
            }
            // Helm 4 detects hooks after post-rendering, and deletes a resource that has become a
            // hook.
            Classification::List(_)
                if object.get_annotation(HELM_TEMPLATE_ANNOTATION).is_some()
                    && has_inactive_helm_annotation(object, object) =>
            {
                Classification::Resource(ResourceRule::HelmHook)
            }
            classification @ (Classification::List(_) | Classification::Resource(_)) => {
                classification
            }
        }
    }

    /// Returns the classification of the first row that matches `object`.
    fn apply_rule_table(&self, object: &Object) -> Classification {
        use Classification::{List, Resource};
        let (group, kind) = (object.group(), object.kind.unwrap_or_default());

        // Row 1
        let is_matched_by =
            |kinds: &[KindPattern]| kinds.iter().any(|pattern| pattern.matches(group, kind));
        if is_matched_by(&self.config.keep) {
            return Resource(ResourceRule::Configured);
        }
        if is_matched_by(&self.config.split) {
            return List(ListRule::Configured);
        }
        let is_function_input = || {
            ResourceList::from_source(object.node.source)
                .is_some_and(|resource_list| resource_list.document.root.id == object.node.id)
        };
        if kind == "ResourceList" && is_function_input() {
            return Resource(ResourceRule::FunctionInput);
        }
        // Row 2
        match self.crds.get(group, kind) {
            Some(CrdKind::Resource) => return Resource(ResourceRule::DefinedByCrd),
            Some(CrdKind::ListOf(_)) => return List(ListRule::DefinedByCrd),
            None => {}
        }
        // Row 3
        if !object.has_list_suffix() {
            return Resource(ResourceRule::NoListSuffix);
        }
        // Row 4
        if kind == "List" && matches!(object.api_version, Some("v1") | None) {
            return List(ListRule::CoreList);
        }
        // Row 5
        let has_field = |field| object.node.get(field).is_some();
        if has_field(Field::Spec) || has_field(Field::Status) || has_field(Field::Data) {
            return Resource(ResourceRule::HasBody);
        }
        // Row 6
        let Some(items) = object.items() else {
            let entries = object.node.resolve_entries();
            let is_bare =
                !object.is_named() && entries.iter().all(|entry| is_header_field(entry.field));
            return if is_bare { List(ListRule::Bare) } else { Resource(ResourceRule::NoItems) };
        };
        // Row 7
        if !items.is_sequence() && !items.is_null() {
            return Resource(ResourceRule::ItemsNotSequence);
        }
        // Row 8
        let has_members = object.iter_members().next().is_some();
        let is_object =
            |member: Node| member.get(Field::Kind).or(member.get(Field::Metadata)).is_some();
        if has_members && !object.iter_members().any(is_object) {
            return Resource(ResourceRule::ItemsAreData);
        }
        // Row 9
        if !object.is_named() {
            return List(ListRule::Nameless);
        }
        // Row 10
        let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
        // A patch that empties the `items` of a list-like resource may omit `apiVersion`.
        if is_built_in && (has_members || object.api_version.is_some()) {
            return List(ListRule::BuiltInGroup);
        }
        // Row 11
        let implied_kind = object.infer_member_kind();
        let has_implied_kind =
            |member: Node| implied_kind.is_some() && member.get_text(Field::Kind) == implied_kind;
        if has_members && object.iter_members().all(has_implied_kind) {
            return List(ListRule::MembersMatch);
        }
        // Row 12
        Resource(ResourceRule::Ambiguous)
    }

    pub fn is_list(&self, object: &Object) -> bool {
        matches!(self.classify_object(object), Classification::List(_))
    }

    /// Returns the kind of the members of `list`, from its CRD or else from its kind without the
    /// `List` suffix. Returns `None` for an untyped list, such as a plain `List`.
    pub fn find_member_kind(&self, list: &Object<'a>) -> Option<&'a str> {
        match self.crds.get(list.group(), list.kind?) {
            Some(CrdKind::ListOf(kind)) => Some(kind),
            Some(CrdKind::Resource) | None => list.infer_member_kind(),
        }
    }
}

/// Whether a member of `list`, at any depth, has a Helm lifecycle annotation that would take effect
/// only after extraction from `outermost_list`.
fn has_inactive_helm_annotation(outermost_list: &Object, list: &Object) -> bool {
    list.iter_members().map(Object::new).any(|member| {
        find_inactive_helm_annotation(outermost_list, &member).is_some()
            || has_inactive_helm_annotation(outermost_list, &member)
    })
}
