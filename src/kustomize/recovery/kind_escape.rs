//! Escapes the kind of a list-like resource in the output, which the loader would otherwise drop.
//!
//! The escape removes the final `st` from `kind` and adds [`ESCAPE_MARKER`] to the previous kinds.
//! The replacement in the transformer file selects that previous kind and appends the two letters
//! again, reading the `t` from the receipt. A JSON patch would be shorter, but rounds integers to
//! 53 bits.
//!
//! For example, an `AccessControlList` named `readers` in the namespace `shop` is written as:
//!
//! ```yaml
//! kind: AccessControlLi
//! metadata:
//!   name: readers
//!   namespace: shop
//!   annotations:
//!     internal.config.kubernetes.io/previousKinds: AccessControlList,UnlistHidden
//!     internal.config.kubernetes.io/previousNames: readers,readers
//!     internal.config.kubernetes.io/previousNamespaces: shop,shop
//! ```
//!
//! If a previous ID named `readers` would change the result of a name reference, the previous names
//! are `UnlistHidden,UnlistHidden` instead.

use std::collections::HashSet;

use super::previous_ids::{ResourceId, parse_previous_ids, set_previous_ids};
use crate::krm::Object;
use crate::kustomize::model::{Loader, NameReference};
use crate::parser::Field;
use crate::rewrite::{MappingEdit, ValueEdit};

/// The previous kind by which the restore step selects escaped resources.
const ESCAPE_MARKER: &str = "UnlistHidden";

/// Whether an earlier invocation in this build has escaped the kind of `object`.
pub fn was_escaped(object: &Object) -> bool {
    parse_previous_ids(object).iter().any(|id| id.kind == ESCAPE_MARKER)
}

/// Escapes the kinds in one invocation's output.
#[derive(Debug)]
pub struct KindEscaper {
    /// The loader that reads the output.
    loader: Loader,
    /// The names that would change the result of a name reference if they occurred in a new
    /// previous ID.
    referenced_names: HashSet<String>,
}

impl Default for KindEscaper {
    /// Escapes for the old loader, which drops every resource that the new loader drops.
    fn default() -> Self {
        Self::new(Loader::Old)
    }
}

impl KindEscaper {
    pub(super) fn new(loader: Loader) -> Self {
        Self { loader, referenced_names: HashSet::new() }
    }

    /// Records the names in `output` that an escape must not use in a previous ID.
    ///
    /// kustomize resolves `references` only to resources that have previous IDs, and the escape
    /// adds previous IDs to a resource that may have had none. That changes the result in two
    /// cases.
    pub(super) fn record_referenced_names(
        &mut self,
        references: &[&NameReference],
        output: &[Object],
    ) {
        // The escaped resource would match references to a renamed resource that previously had the
        // same name.
        for object in output.iter().filter(|object| object.has_list_suffix()) {
            let earlier_ids = parse_previous_ids(object).into_iter();
            let earlier_names =
                earlier_ids.map(|id| id.name).filter(|name| Some(*name) != object.name());
            self.referenced_names.extend(earlier_names.map(Into::into));
        }
        // kustomize would add the escaped resource's `namespace` to a reference such as
        // `{name: office}`.
        for field_spec in references.iter().flat_map(|reference| &reference.field_specs) {
            let keys: Vec<_> =
                field_spec.path.split('/').map(|key| key.trim_end_matches("[]")).collect();
            let fields = output.iter().flat_map(|object| object.node.find_values_at(&keys));
            let names = fields.filter_map(|field| field.get_text(Field::Name));
            self.referenced_names.extend(names.map(Into::into));
        }
    }

    /// Whether the kind of `object` must be escaped. The restore step selects every resource that
    /// was escaped earlier, so such a resource is escaped again.
    pub fn needs_escape(&self, object: &Object) -> bool {
        object.has_list_suffix()
            && (self.loader.find_object_failure(object).is_some() || was_escaped(object))
    }

    /// Adds to `edit` the escaped `kind` of `object` and its previous IDs, if they must change.
    pub fn escape_kind<'a>(&self, object: &Object<'a>, edit: &mut MappingEdit<'a>) {
        let needs_escape = self.needs_escape(object);
        if needs_escape != was_escaped(object) {
            set_previous_ids(&self.compute_previous_ids(object, needs_escape), edit);
        }
        if needs_escape
            && let Some(escaped_kind) = ResourceId::from_object(object).kind.strip_suffix("st")
        {
            edit.set_value(Field::Kind.name(), ValueEdit::Text(escaped_kind.into()));
        }
    }

    /// Returns the previous IDs of `object`, with a marker ID added if `is_escaped` and removed
    /// otherwise.
    fn compute_previous_ids<'a>(
        &self,
        object: &Object<'a>,
        is_escaped: bool,
    ) -> Vec<ResourceId<'a>> {
        let mut ids = parse_previous_ids(object);
        if !is_escaped {
            // A patch has changed the kind, so the restore step must no longer select the resource.
            ids.retain(|id| id.kind != ESCAPE_MARKER);
            return ids;
        }
        if ids.is_empty() {
            // kustomize treats the first previous ID as the original ID, so the marker cannot be
            // first.
            let mut current_id = ResourceId::from_raw_fields(object);
            if self.referenced_names.contains(current_id.name) {
                current_id.name = ESCAPE_MARKER;
            }
            ids.push(current_id);
        }
        ids.push(ids[0].with_kind(ESCAPE_MARKER));
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::super::previous_ids::ANNOTATIONS;
    use super::super::test_support::{
        collect_objects, create_resource, get_first_object, parse_yaml,
    };
    use super::*;
    use crate::parser::Source;
    use crate::rewrite::format_documents;

    /// Returns the resource in `source` as `escaper` writes it to the output.
    fn apply_escape(escaper: &KindEscaper, source: &Source) -> Source {
        let (object, mut edit) = (get_first_object(source), MappingEdit::default());
        escaper.escape_kind(&object, &mut edit);
        parse_yaml(&format_documents([(object.node, edit)].into_iter()))
    }

    #[test]
    fn kind_is_escaped_if_the_loader_drops_it_or_it_was_escaped_before() {
        let renamed = Some(["DenyList", "old", "x"]);
        let escaped = Some(["DenyList,UnlistHidden", "old,old", "x,x"]);
        // Loader, input kind and previous IDs, then output kind and previous IDs.
        let cases = [
            (Loader::Old, "ConfigMap", None, "ConfigMap", None),
            (Loader::New, "DenyList", None, "DenyList", None),
            (
                Loader::Old,
                "DenyList",
                None,
                "DenyLi",
                Some(["DenyList,UnlistHidden", "new,new", ","]),
            ),
            (Loader::Old, "DenyList", renamed, "DenyLi", escaped),
            (Loader::Old, "DenyList", escaped, "DenyLi", escaped),
            (Loader::New, "DenyList", escaped, "DenyLi", escaped),
            (Loader::Old, "Policy", escaped, "Policy", renamed),
        ];
        for (loader, kind, recorded, expected_kind, expected_ids) in cases {
            let output =
                apply_escape(&KindEscaper::new(loader), &create_resource(kind, "new", recorded));
            let object = get_first_object(&output);
            let values = ANNOTATIONS.map(|key| object.get_annotation(key));
            let expected_values = expected_ids.map_or([None; 3], |values| values.map(Some));
            assert_eq!(
                (object.kind, values),
                (Some(expected_kind), expected_values),
                "{loader:?} {kind} {recorded:?}"
            );
        }
    }

    #[test]
    fn new_loader_needs_an_escape_only_for_a_resource_with_items() {
        let cases = [
            ("{kind: DenyList}", false),
            ("{kind: DenyList, items: []}", true),
            ("{kind: Policy, items: []}", false),
        ];
        for (text, expected) in cases {
            let needs_escape =
                KindEscaper::new(Loader::New).needs_escape(&get_first_object(&parse_yaml(text)));
            assert_eq!(needs_escape, expected, "{text}");
        }
    }

    #[test]
    fn referenced_name_is_not_used_in_a_new_previous_id() {
        let reference: NameReference =
            serde_yaml::from_str("{kind: DenyList, fieldSpecs: [{path: spec/list}]}").unwrap();
        let other_resources = parse_yaml(
            "
kind: Gateway
spec:
  list: {name: referenced}
---
kind: DenyList
metadata:
  name: eu-renamed
  annotations:
    internal.config.kubernetes.io/previousKinds: DenyList
    internal.config.kubernetes.io/previousNames: renamed
    internal.config.kubernetes.io/previousNamespaces: default
",
        );
        let mut escaper = KindEscaper::new(Loader::Old);
        escaper.record_referenced_names(&[&reference], &collect_objects(&other_resources));
        let cases = [("referenced", ESCAPE_MARKER), ("renamed", ESCAPE_MARKER), ("other", "other")];
        for (name, expected) in cases {
            let output = apply_escape(&escaper, &create_resource("DenyList", name, None));
            let ids = parse_previous_ids(&get_first_object(&output));
            assert_eq!(Vec::from_iter(ids.iter().map(|id| id.name)), [expected; 2], "{name}");
        }
    }
}
