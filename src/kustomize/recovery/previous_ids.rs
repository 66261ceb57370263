//! Reads and writes previous IDs: the IDs that a resource has had earlier in a build.
//!
//! kustomize stores them in three annotations, each a comma-separated list, and removes the
//! annotations when the build ends. Patches and name references use previous IDs to match a renamed
//! resource.
//!
//! After `namePrefix: a-` in a base and `namePrefix: b-` in its overlay, a ConfigMap named
//! `settings` has two previous IDs, oldest first:
//!
//! ```yaml
//! kind: ConfigMap
//! metadata:
//!   name: b-a-settings
//!   annotations:
//!     internal.config.kubernetes.io/previousKinds: ConfigMap,ConfigMap
//!     internal.config.kubernetes.io/previousNames: settings,a-settings
//!     internal.config.kubernetes.io/previousNamespaces: default,default
//! ```
//!
//! unlist adds previous IDs with these kinds:
//!
//! | Kind | Meaning |
//! |---|---|
//! | `UnlistHidden` | The resource's kind is escaped. See [`super::kind_escape`]. |
//! | `DenyListUnlistMask` | A masked ID, in a second build only. See [`super::masks`]. |
//! | `UnlistMask` | The preceding ID is a placeholder, in a second build only. |

use super::generated_configs::MASK_SUFFIX;
use crate::krm::Object;
use crate::kustomize::model::Selector;
use crate::rewrite::MappingEdit;

pub const ANNOTATIONS: [&str; 3] = [
    "internal.config.kubernetes.io/previousKinds",
    "internal.config.kubernetes.io/previousNames",
    "internal.config.kubernetes.io/previousNamespaces",
];

/// The ID by which kustomize distinguishes resources, at one point in a build.
///
/// Unlike [`Identity`](crate::krm::Identity), which identifies an object in a cluster, this ID
/// includes the version. The annotations do not record `apiVersion`: kustomize gives each previous
/// ID the resource's current `apiVersion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId<'a> {
    pub api_version: Option<&'a str>,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
}

impl<'a> ResourceId<'a> {
    /// Returns the current ID of `object`. A missing namespace becomes `default`.
    pub fn from_object(object: &Object<'a>) -> Self {
        Self {
            api_version: object.api_version,
            kind: object.kind.unwrap_or_default(),
            name: object.name().unwrap_or_default(),
            namespace: object.namespace().unwrap_or("default"),
        }
    }

    /// Returns the current ID of `object`, with a missing namespace left empty. Use it to create a
    /// first previous ID: from kustomize 5.8, a replacement distinguishes no namespace from
    /// `default`.
    pub fn from_raw_fields(object: &Object<'a>) -> Self {
        Self { namespace: object.namespace().unwrap_or_default(), ..Self::from_object(object) }
    }

    /// Returns a copy with `kind`, for use as a marker among the previous IDs. A marker keeps the
    /// name and namespace, because new values could match a user's selector.
    pub fn with_kind(self, kind: &'a str) -> Self {
        Self { kind, ..self }
    }

    /// Returns a copy without `api_version`, to match a resource whose `apiVersion` a patch may
    /// have changed.
    pub fn without_api_version(self) -> Self {
        Self { api_version: None, ..self }
    }

    /// Returns the first previous ID of `object`, or its current ID if it has none.
    pub fn from_original(object: &Object<'a>) -> Self {
        parse_previous_ids(object).first().copied().unwrap_or(Self::from_object(object))
    }
}

/// The kind that marks the preceding ID as a placeholder. A second build adds both IDs only so that
/// a masked ID is not the first previous ID.
pub const PLACEHOLDER_MARKER: &str = MASK_SUFFIX;

/// Returns the IDs in the annotations of `object`, oldest first, including those that a second
/// build has added.
pub fn parse_recorded_ids<'a>(object: &Object<'a>) -> Vec<ResourceId<'a>> {
    let [Some(kinds), Some(names), Some(namespaces)] =
        ANNOTATIONS.map(|key| object.get_annotation(key))
    else {
        return Vec::new();
    };
    let triples = kinds.split(',').zip(names.split(',')).zip(namespaces.split(','));
    let api_version = object.api_version;
    triples
        .map(|((kind, name), namespace)| ResourceId { api_version, kind, name, namespace })
        .collect()
}

/// Returns the previous IDs of `object`, oldest first, excluding those that a second build has
/// added.
pub fn parse_previous_ids<'a>(object: &Object<'a>) -> Vec<ResourceId<'a>> {
    let mut ids = parse_recorded_ids(object);
    if ids.get(1).is_some_and(|id| id.kind == PLACEHOLDER_MARKER) {
        ids.remove(0);
    }
    ids.retain(|id| !id.kind.ends_with(MASK_SUFFIX));
    ids
}

/// Returns the previous IDs of `object`, followed by its current ID.
pub fn collect_all_ids<'a>(object: &Object<'a>) -> Vec<ResourceId<'a>> {
    let mut ids = parse_previous_ids(object);
    ids.push(ResourceId::from_object(object));
    ids
}

/// Whether `selector` may have matched `object` at any point in the build. Only kinds and names are
/// compared.
pub fn may_have_selected(selector: &Selector, object: &Object) -> bool {
    let ids = collect_all_ids(object);
    ids.iter().any(|id| selector.may_select_kind(id.kind))
        && ids.iter().any(|id| selector.may_select_name(id.name))
}

/// The key and value of each of the three [`ANNOTATIONS`].
pub type IdAnnotations = [(&'static str, String); 3];

pub fn format_annotations(ids: &[ResourceId]) -> IdAnnotations {
    let join_field = |get_field: for<'i> fn(&ResourceId<'i>) -> &'i str| {
        ids.iter().map(get_field).collect::<Vec<_>>().join(",")
    };
    let [kinds, names, namespaces] = ANNOTATIONS;
    [
        (kinds, join_field(|id| id.kind)),
        (names, join_field(|id| id.name)),
        (namespaces, join_field(|id| id.namespace)),
    ]
}

/// Adds the annotations for `ids` to `edit`. Does nothing if `ids` is empty.
pub fn set_previous_ids(ids: &[ResourceId], edit: &mut MappingEdit) {
    if !ids.is_empty() {
        edit.set_annotations(format_annotations(ids));
    }
}

#[cfg(test)]
mod tests {
    use super::super::test_support::{create_resource, get_first_object, parse_yaml};
    use super::*;

    #[test]
    fn previous_ids_exclude_placeholders_and_masked_ids() {
        let cases = [
            (None, ["", "", ""]),
            (Some(["DenyList,DenyList", "a,b", "x,y"]), ["DenyList,DenyList", "a,b", "x,y"]),
            (Some(["DenyList,UnlistHidden", "a,a", ","]), ["DenyList,UnlistHidden", "a,a", ","]),
            (Some(["DenyList,DenyListUnlistMask", "a,a", "x,x"]), ["DenyList", "a", "x"]),
            (Some(["DenyList,UnlistMask,DenyListUnlistMask", "a,a,a", ",,"]), ["", "", ""]),
            (
                Some(["DenyList,UnlistMask,DenyListUnlistMask,DenyList", "a,a,a,a", ",,,default"]),
                ["DenyList", "a", "default"],
            ),
        ];
        for (recorded, expected) in cases {
            let source = create_resource("DenyList", "current", recorded);
            let ids = parse_previous_ids(&get_first_object(&source));
            assert_eq!(format_annotations(&ids).map(|(_, value)| value), expected, "{recorded:?}");
        }
    }

    #[test]
    fn original_id_is_the_first_previous_id_with_the_current_api_version() {
        let cases = [
            (None, ("DenyList", "current", "default")),
            (Some(["Policy,DenyList", "a,b", "x,y"]), ("Policy", "a", "x")),
        ];
        for (recorded, (kind, name, namespace)) in cases {
            let source = create_resource("DenyList", "current", recorded);
            let expected =
                ResourceId { api_version: Some("example.com/v1"), kind, name, namespace };
            assert_eq!(ResourceId::from_original(&get_first_object(&source)), expected);
        }
    }

    #[test]
    fn missing_namespace_is_default_except_in_raw_fields() {
        let cases = [("{name: a}", "default", ""), ("{name: a, namespace: shop}", "shop", "shop")];
        for (metadata, expected, expected_raw) in cases {
            let source = parse_yaml(&format!("metadata: {metadata}"));
            let object = get_first_object(&source);
            assert_eq!(ResourceId::from_object(&object).namespace, expected);
            assert_eq!(ResourceId::from_raw_fields(&object).namespace, expected_raw);
        }
    }

    #[test]
    fn selector_matches_any_combination_of_previous_and_current_kinds_and_names() {
        let source = create_resource("DenyList", "eu-deny", Some(["Policy", "deny", "default"]));
        let cases = [
            ("DenyList", "eu-deny", true),
            ("Policy", "deny", true),
            ("Policy", "eu-deny", true),
            ("", "", true),
            ("ConfigMap", "deny", false),
            ("DenyList", "allow", false),
        ];
        for (kind, name, expected) in cases {
            let is_selected =
                may_have_selected(&Selector::new(kind, name), &get_first_object(&source));
            assert_eq!(is_selected, expected, "{kind} {name}");
        }
    }
}
