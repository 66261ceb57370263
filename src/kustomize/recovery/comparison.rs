//! Compares the second build with the input, which is the result of the first build.
//!
//! Any difference shows that the second build does not reproduce the first, so the resources
//! recovered from it may be incorrect too.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::previous_ids::{ResourceId, may_have_selected};
use crate::krm::Object;
use crate::krm::annotations::is_kustomize_internal_annotation;
use crate::kustomize::analysis::BuildDifference;
use crate::kustomize::model::Selector;
use crate::parser::{Node, NodeType};

/// A resource, and how the two builds differ in it.
pub type Mismatch<'a> = (Object<'a>, BuildDifference);

/// The resources to compare, from the first build and from the second.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    pub first: Vec<Object<'a>>,
    pub second: Vec<Object<'a>>,
}

impl<'a> Comparison<'a> {
    /// Compares every field of every resource, and returns the first mismatch. Applies to a
    /// complete second build.
    pub fn find_mismatch(&self) -> Option<Mismatch<'a>> {
        let second = index_by_id(&self.second);
        if let Some(unmatched) =
            self.first.iter().find(|object| !second.contains_key(&ResourceId::from_object(object)))
        {
            return Some((*unmatched, BuildDifference::OnlyInFirst));
        }
        let first = index_by_id(&self.first);
        self.second.iter().find_map(|object| compare_resource(&[], object, &first))
    }

    /// Removes the resources that satisfy `predicate` from both builds, and returns them. A
    /// resource that satisfies `predicate` in one build is removed from the other too.
    pub fn extract_resources(&mut self, predicate: impl Fn(&Object) -> bool) -> Vec<Object<'a>> {
        let all_objects = self.first.iter().chain(&self.second);
        let ids: HashSet<_> =
            all_objects.filter(|object| predicate(object)).map(ResourceId::from_object).collect();
        let has_id = |object: &mut Object<'a>| ids.contains(&ResourceId::from_object(object));
        self.first.extract_if(.., has_id).chain(self.second.extract_if(.., has_id)).collect()
    }

    /// Compares only the fields that replacements with these `sources` read, and returns the first
    /// mismatch.
    pub fn find_source_mismatch(&self, sources: &[&Selector]) -> Option<Mismatch<'a>> {
        let first = index_by_id(&self.first);
        sources.iter().find_map(|source| {
            let mut selected =
                self.second.iter().filter(|object| may_have_selected(source, object));
            selected
                .find_map(|object| compare_resource(&parse_leading_keys(source), object, &first))
        })
    }
}

pub fn index_by_id<'a>(objects: &[Object<'a>]) -> HashMap<ResourceId<'a>, Object<'a>> {
    objects.iter().map(|object| (ResourceId::from_object(object), *object)).collect()
}

/// Returns the plain mapping keys at the start of `source.field_path`. For
/// `spec.ports.[name=web].port` these are `spec` and `ports`, so all ports are compared.
pub fn parse_leading_keys(source: &Selector) -> Vec<&str> {
    let path = if source.field_path.is_empty() { "metadata.name" } else { &source.field_path };
    let is_plain = |key: &&str| key.starts_with(char::is_alphabetic) && !key.contains(['\\', '[']);
    path.trim_start_matches('.').split('.').take_while(is_plain).collect()
}

/// Compares `object`, from the second build, with the resource of the same ID in `first`. Only the
/// subtree at `keys` is compared.
fn compare_resource<'a>(
    keys: &[&str],
    object: &Object<'a>,
    first: &HashMap<ResourceId<'a>, Object<'a>>,
) -> Option<Mismatch<'a>> {
    let Some(counterpart) = first.get(&ResourceId::from_object(object)) else {
        return Some((*object, BuildDifference::OnlyInSecond));
    };
    let get_field =
        |object: &Object<'a>| keys.iter().try_fold(object.node, |node, key| node.get_by_name(key));
    let path = keys.join(".") + &find_differing_path(get_field(counterpart), get_field(object))?;
    Some((*object, BuildDifference::Field(path.trim_start_matches('.').into())))
}

/// Returns the path of the first difference between `first` and `second`, such as `.ports[1].name`.
/// The path is empty if the nodes themselves differ. Returns `None` if they are equal.
fn find_differing_path(first: Option<Node>, second: Option<Node>) -> Option<String> {
    // Treat null as absent: a patch removes `key:`, but keeps the `key: null` to which an earlier
    // function has converted it.
    let [first, second] = [first, second].map(|node| node.filter(|node| !node.is_null()));
    match (first, second) {
        (None, None) => None,
        (Some(first), Some(second)) if first.is_mapping() && second.is_mapping() => {
            find_differing_key(first, second)
        }
        (Some(first), Some(second)) if first.is_sequence() && second.is_sequence() => {
            find_differing_element(first, second)
        }
        (Some(first), Some(second)) if is_same_scalar(first, second) => None,
        _ => Some(String::new()),
    }
}

fn find_differing_key(first: Node, second: Node) -> Option<String> {
    let mut values: BTreeMap<&str, [Option<Node>; 2]> = BTreeMap::new();
    for (build_index, mapping) in [first, second].into_iter().enumerate() {
        for entry in mapping.entries() {
            values.entry(entry.name().unwrap_or_default()).or_default()[build_index] =
                Some(entry.value);
        }
    }
    values.retain(|key, _| !is_kustomize_internal_annotation(key));
    values.into_iter().find_map(|(key, [first, second])| {
        find_differing_path(first, second).map(|subpath| format!(".{key}{subpath}"))
    })
}

fn find_differing_element(first: Node, second: Node) -> Option<String> {
    if first.elements().count() != second.elements().count() {
        return Some(String::new());
    }
    first.elements().zip(second.elements()).enumerate().find_map(|(index, (first, second))| {
        find_differing_path(Some(first), Some(second)).map(|subpath| format!("[{index}]{subpath}"))
    })
}

/// Whether `first` and `second` are scalars of equal value and type. `1` and `"1"` differ. `a` and
/// `"a"` are equal, because two versions of kustomize may quote differently.
fn is_same_scalar(first: Node, second: Node) -> bool {
    let Some(text) = first.text().filter(|text| second.text() == Some(text)) else { return false };
    (first.node_type() == NodeType::Plain) == (second.node_type() == NodeType::Plain)
        || serde_yaml::from_str(text).is_ok_and(|value: serde_yaml::Value| value.is_string())
}

#[cfg(test)]
mod tests {
    use super::super::test_support::{collect_objects, parse_yaml};
    use super::*;

    /// Returns the difference in `mismatch` as a field path, or as the build that has the resource.
    fn format_difference(mismatch: Option<Mismatch>) -> Option<String> {
        mismatch.map(|(_, difference)| match difference {
            BuildDifference::OnlyInFirst => "only in first".into(),
            BuildDifference::OnlyInSecond => "only in second".into(),
            BuildDifference::Field(path) => path,
        })
    }

    #[test]
    fn resources_are_matched_by_id_and_compared_by_value() {
        let cases = [
            ("{a: 1, b: 2}", "{b: 2, a: 1}", None),
            ("{a: text}", "{a: 'text'}", None),
            ("{a: 1}", "{a: '1'}", Some("a")),
            ("{a: true}", "{a: 'true'}", Some("a")),
            ("{a: null}", "{}", None),
            ("{a: 1}", "{}", Some("a")),
            ("{a: {}}", "{a: []}", Some("a")),
            ("{a: [1]}", "{a: [1, 2]}", Some("a")),
            ("{a: [{b: 1}, {b: 2}]}", "{a: [{b: 1}, {b: 3}]}", Some("a[1].b")),
            (
                "metadata: {annotations: {internal.config.kubernetes.io/index: '0'}}",
                "metadata: {annotations: {internal.config.kubernetes.io/index: '1'}}",
                None,
            ),
            (
                "metadata: {annotations: {team: a}}",
                "metadata: {annotations: {team: b}}",
                Some("metadata.annotations.team"),
            ),
            ("kind: A\n---\nkind: B", "kind: B\n---\nkind: A", None),
            ("kind: A\n---\nkind: B", "kind: A", Some("only in first")),
            ("kind: A", "kind: A\n---\nkind: B", Some("only in second")),
            ("{apiVersion: v1, kind: A}", "{apiVersion: v2, kind: A}", Some("only in first")),
        ];
        for (first_text, second_text, expected) in cases {
            let (first, second) = (parse_yaml(first_text), parse_yaml(second_text));
            let comparison =
                Comparison { first: collect_objects(&first), second: collect_objects(&second) };
            let difference = format_difference(comparison.find_mismatch());
            assert_eq!(difference.as_deref(), expected, "{first_text} and {second_text}");
        }
    }

    #[test]
    fn source_comparison_reads_only_the_selected_field() {
        let first = parse_yaml("{kind: Service, spec: {type: A, ports: [{port: 80}]}}");
        let second = parse_yaml("{kind: Service, spec: {type: A, ports: [{port: 81}]}}");
        let comparison =
            Comparison { first: collect_objects(&first), second: collect_objects(&second) };
        let cases = [
            ("Service", "spec.type", None),
            ("Service", "spec.ports.[name=web].port", Some("spec.ports[0].port")),
            ("ConfigMap", "spec.ports", None),
        ];
        for (kind, field_path, expected) in cases {
            let source = Selector { field_path: field_path.into(), ..Selector::new(kind, "") };
            let difference = format_difference(comparison.find_source_mismatch(&[&source]));
            assert_eq!(difference.as_deref(), expected, "{kind} {field_path}");
        }
    }

    #[test]
    fn leading_keys_end_at_the_first_index_filter_or_escape() {
        let cases: [(&str, &[&str]); 5] = [
            ("", &["metadata", "name"]),
            (".data.url", &["data", "url"]),
            ("spec.ports.0.port", &["spec", "ports"]),
            ("spec.ports.[name=web].port", &["spec", "ports"]),
            (r"data.app\.json", &["data"]),
        ];
        for (field_path, expected) in cases {
            let source = Selector { field_path: field_path.into(), ..Selector::default() };
            assert_eq!(parse_leading_keys(&source), expected, "{field_path}");
        }
    }
}
