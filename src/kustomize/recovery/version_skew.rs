//! Detects version skew: results that may differ between the caller and the kustomize that runs the
//! second build.
//!
//! The caller's version is unknown in a container and on systems without `/proc`. Comparing the two
//! builds reveals most differences, but not those in a resource that is taken from the second
//! build.

use std::cell::OnceCell;
use std::path::Path;

use super::parent_process::read_version;
use super::previous_ids::{ResourceId, collect_all_ids, may_have_selected};
use crate::krm::Object;
use crate::kustomize::analysis::{InvocationContext, KustomizeVersion, VersionChange};
use crate::kustomize::model::{
    Action, Kustomization, Loader, Selector, Stage, Step, may_match_pattern,
};
use crate::parser::Node;

/// The steps of a build that a version change can affect.
#[derive(Debug)]
pub struct VersionSkewDetector<'t> {
    /// The caller's loader, if the input shows it.
    caller_loader: Option<Loader>,
    /// The version of the kustomize on `PATH`, or `None` if it prints none. Read on first use.
    builder_version: OnceCell<Option<KustomizeVersion>>,
    /// Each replacement's `select` and `reject` entries.
    replacements: Vec<(&'t [Selector], &'t [Selector])>,
    /// The `select` and each field path of the replacement targets that have a `delimiter`.
    delimited_fields: Vec<&'t (Selector, String)>,
    /// The kustomizations that have a component with edits.
    component_parents: Vec<&'t Kustomization>,
    /// The targets of the strategic-merge patches.
    merge_targets: Vec<&'t Selector>,
    /// The targets of the generators with `behavior: merge` or `behavior: replace`.
    generator_targets: Vec<&'t Selector>,
    /// Whether the build has a field such as `images`, or the equivalent builtin transformer.
    has_edits: bool,
}

impl<'t> VersionSkewDetector<'t> {
    pub fn new(context: InvocationContext<'t>, caller_loader: Option<Loader>) -> Self {
        let mut kustomizations = context.kustomization.collect_tree();
        let has_edits =
            kustomizations.iter().any(|kustomization| kustomization.has_configurable_edits);
        kustomizations.retain(|kustomization| kustomization.has_component_with_edits());
        let mut detector = Self {
            caller_loader,
            builder_version: OnceCell::new(),
            replacements: Vec::new(),
            delimited_fields: Vec::new(),
            component_parents: kustomizations,
            merge_targets: Vec::new(),
            generator_targets: Vec::new(),
            has_edits,
        };
        context.iter_earlier_steps().for_each(|step| detector.add_step(step));
        detector
    }

    fn add_step(&mut self, step: &'t Step) {
        match &step.action {
            Action::Replacement { rejects, delimited_fields, .. } => {
                self.replacements.push((&step.targets, rejects));
                self.delimited_fields.extend(delimited_fields);
            }
            Action::Patch(_) if step.document().node.is_mapping() => {
                self.merge_targets.extend(&step.targets);
            }
            Action::Generator { changes_existing: true, .. } => {
                self.generator_targets.extend(&step.targets)
            }
            Action::Builtin => self.has_edits = true,
            Action::Patch(_)
            | Action::PatchList { .. }
            | Action::Generator { .. }
            | Action::Replicas { .. }
            | Action::Chart { .. }
            | Action::Var
            | Action::Unlist(_)
            | Action::RestoreKinds
            | Action::RemoveReceipt
            | Action::Function(_)
            | Action::Unresolved
            | Action::Opaque
            | Action::Unread(_) => {}
        }
    }

    /// Iterates over the changes that may alter `object` and that only one of the two versions may
    /// have.
    pub fn iter_version_changes(&self, object: &Object) -> impl Iterator<Item = VersionChange> {
        let ids = collect_all_ids(object);
        VersionChange::ALL.into_iter().filter(move |change| {
            self.may_alter(*change, object, &ids) && self.may_have_skew(*change)
        })
    }

    /// Whether it is possible that exactly one of the caller and the kustomize on `PATH` has
    /// `change`.
    pub fn may_have_skew(&self, change: VersionChange) -> bool {
        let (major, minor, _) = change.get_first_version();
        let is_before_new_loader = (major, minor) < Loader::FIRST_NEW_VERSION;
        let caller_has_change = match (self.caller_loader, is_before_new_loader) {
            (Some(Loader::New), true) => true,
            (Some(Loader::Old), false) => false,
            (Some(Loader::New), false) | (Some(Loader::Old), true) | (None, _) => return true,
        };
        let builder_version =
            self.builder_version.get_or_init(|| read_version(Path::new("kustomize")));
        builder_version
            .is_none_or(|version| (version >= change.get_first_version()) != caller_has_change)
    }

    /// Whether `change` may alter `object`, whose previous and current IDs are `ids`.
    fn may_alter(&self, change: VersionChange, object: &Object, ids: &[ResourceId]) -> bool {
        let has_edited_field = |path: &str| {
            self.has_edits
                && !object.node.find_values_at(&Vec::from_iter(path.split('.'))).is_empty()
        };
        let kind = ids[0].kind;
        match change {
            VersionChange::OrderOfComponents => self.depends_on_order_of_components(kind),
            VersionChange::RejectByAnyId => self.is_rejected_by_some_ids(ids),
            VersionChange::NullsStayNull => self.is_merged_twice(object) && has_null(object.node),
            VersionChange::ImageVolumes => {
                has_edited_field("spec.volumes.image.reference")
                    || has_edited_field("spec.template.spec.volumes.image.reference")
            }
            VersionChange::SelectorsArePatterns => self.depends_on_patterns(object, ids),
            VersionChange::CronJobImageVolumes => {
                has_edited_field("spec.jobTemplate.spec.template.spec.volumes.image.reference")
            }
            VersionChange::AnyDigestAlgorithm => self.has_edits && has_other_digest(object.node),
            VersionChange::VolumeClaimLabels => {
                kind == "StatefulSet" && has_edited_field("spec.volumeClaimTemplates")
            }
            VersionChange::ClusterScopedPolicies => {
                self.has_edits
                    && ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]
                        .contains(&kind)
            }
            VersionChange::StringDataMerge => {
                kind == "Secret"
                    && self.generator_targets.iter().any(|target| may_have_selected(target, object))
            }
            VersionChange::StructuredDataDelimiter => {
                self.delimited_fields.iter().any(|(target, path)| {
                    may_have_selected(target, object) && continues_into_scalar(object.node, path)
                })
            }
        }
    }

    /// Whether the order of components may affect resources of `kind`. In kustomize 5.0, a
    /// component runs before its parent's generators, and without its parent's `configurations`.
    fn depends_on_order_of_components(&self, kind: &str) -> bool {
        self.component_parents.iter().any(|parent| {
            let mut generators = parent.steps.iter().filter(|step| step.stage == Stage::Generator);
            let is_configured =
                parent.configurations.iter().any(|config| config.has_field_specs_for_kind(kind));
            generators.any(|step| step.targets[0].get_literal_kind() == Some(kind))
                || (is_configured
                    && parent
                        .collect_components()
                        .iter()
                        .any(|component| component.has_configurable_edits))
        })
    }

    /// Whether a `reject` entry matches one of `ids` but not another that is selected. Before
    /// kustomize 5.2, a replacement applies if any one ID is selected and not rejected.
    fn is_rejected_by_some_ids(&self, ids: &[ResourceId]) -> bool {
        let matches_id = |selector: &Selector, id: &ResourceId| {
            [
                (&selector.kind, id.kind),
                (&selector.name, id.name),
                (&selector.namespace, id.namespace),
            ]
            .iter()
            .all(|(expected, actual)| expected.is_empty() || expected == actual)
        };
        self.replacements.iter().any(|(selects, rejects)| {
            let is_accepted = |reject: &Selector, id: &ResourceId| {
                !matches_id(reject, id) && selects.iter().any(|select| matches_id(select, id))
            };
            rejects.iter().any(|reject| {
                ids.iter().any(|id| matches_id(reject, id))
                    && ids.iter().any(|id| is_accepted(reject, id))
            })
        })
    }

    /// Whether several strategic-merge patches may select `object`. Before kustomize 5.4, the
    /// second patch converts a null to the string `"null"`.
    fn is_merged_twice(&self, object: &Object) -> bool {
        self.merge_targets.iter().filter(|target| may_have_selected(target, object)).count() > 1
    }

    /// Whether a replacement's selector may match `ids` differently as a pattern than as a literal.
    /// From kustomize 5.8, `shop.prod` also matches `shop-prod`, and `default` no longer matches a
    /// resource without a namespace.
    fn depends_on_patterns(&self, object: &Object, ids: &[ResourceId]) -> bool {
        let may_differ = |selector: &Selector, id: &ResourceId| {
            let fields = [
                (&selector.group, object.group()),
                (&selector.version, object.version()),
                (&selector.kind, id.kind),
                (&selector.name, id.name),
                (&selector.namespace, id.namespace),
            ];
            let is_literal =
                fields.iter().all(|(expected, actual)| expected.is_empty() || expected == actual);
            fields.iter().all(|(pattern, actual)| may_match_pattern(pattern, actual))
                && (!is_literal || selector.namespace == "default")
        };
        let mut selectors =
            self.replacements.iter().flat_map(|(selects, rejects)| selects.iter().chain(*rejects));
        selectors.any(|selector| ids.iter().any(|id| may_differ(selector, id)))
    }
}

/// Whether a scalar at any depth of `node` ends in a digest other than sha256, such as
/// `app@sha512:…`. Every field is checked, because `configurations` can make any field an image.
fn has_other_digest(node: Node) -> bool {
    let digest = node.text().and_then(|text| text.rsplit_once('@')?.1.split_once(':'));
    let is_other_digest = |(algorithm, hash): (&str, &str)| {
        // The shortest registered hash has 32 digits. A shorter number is the port of a URL.
        algorithm != "sha256" && hash.len() >= 32 && hash.chars().all(char::is_alphanumeric)
    };
    digest.is_some_and(is_other_digest)
        || node.entries().map(|entry| entry.value).chain(node.elements()).any(has_other_digest)
}

/// Whether `path` continues past a scalar of `node`, as `data.app\.json.url` does for the key
/// `app.json`. From kustomize 5.8, a replacement parses that scalar as JSON or YAML and writes into
/// it.
fn continues_into_scalar(node: Node, path: &str) -> bool {
    let path = path.replace(['\\', '[', ']'], "");
    let path = path.trim_start_matches('.');
    let continues_in_entry = node.entries().any(|entry| {
        let rest = entry.name().and_then(|key| path.strip_prefix(key)?.strip_prefix('.'));
        rest.is_some_and(|rest| continues_into_scalar(entry.value, rest))
    });
    // The first segment selects elements by index or by a field's value. Any element may match.
    let continues_in_element = path.split_once('.').is_some_and(|(_, rest)| {
        node.elements().any(|element| continues_into_scalar(element, rest))
    });
    node.text().is_some() || continues_in_entry || continues_in_element
}

/// Whether `node` is null or contains a null at any depth.
fn has_null(node: Node) -> bool {
    node.is_null() || node.entries().map(|entry| entry.value).chain(node.elements()).any(has_null)
}

#[cfg(test)]
mod tests {
    use super::super::test_support::{create_resource, get_first_object, parse_yaml};
    use super::*;

    /// Returns a detector for a build without steps, whose caller and builder are unknown.
    fn create_detector<'t>() -> VersionSkewDetector<'t> {
        VersionSkewDetector {
            caller_loader: None,
            builder_version: OnceCell::from(None),
            replacements: Vec::new(),
            delimited_fields: Vec::new(),
            component_parents: Vec::new(),
            merge_targets: Vec::new(),
            generator_targets: Vec::new(),
            has_edits: false,
        }
    }

    #[test]
    fn skew_is_excluded_only_if_both_versions_are_known_to_agree() {
        use VersionChange::{OrderOfComponents, SelectorsArePatterns};
        let cases = [
            (None, Some((5, 4, 3)), OrderOfComponents, true),
            (Some(Loader::New), None, OrderOfComponents, true),
            (Some(Loader::New), Some((5, 1, 0)), OrderOfComponents, false),
            (Some(Loader::New), Some((5, 0, 3)), OrderOfComponents, true),
            (Some(Loader::Old), Some((5, 4, 3)), OrderOfComponents, true),
            (Some(Loader::Old), Some((5, 4, 3)), SelectorsArePatterns, false),
            (Some(Loader::Old), Some((5, 8, 0)), SelectorsArePatterns, true),
            (Some(Loader::New), Some((5, 8, 1)), SelectorsArePatterns, true),
        ];
        for (caller_loader, version, change, expected) in cases {
            let builder_version = OnceCell::from(version);
            let detector =
                VersionSkewDetector { caller_loader, builder_version, ..create_detector() };
            assert_eq!(
                detector.may_have_skew(change),
                expected,
                "{caller_loader:?} {version:?} {change}"
            );
        }
    }

    #[test]
    fn replacement_depends_on_the_version_if_its_selectors_are_ambiguous() {
        use VersionChange::{RejectByAnyId, SelectorsArePatterns};
        let source =
            create_resource("DenyList", "shop-prod", Some(["DenyList", "shop", "default"]));
        let cases: [(&str, &str, &[VersionChange]); 6] = [
            ("{name: shop-prod}", "[]", &[]),
            ("{name: shop.prod}", "[]", &[SelectorsArePatterns]),
            ("{namespace: default}", "[]", &[SelectorsArePatterns]),
            ("{kind: DenyList}", "[{name: shop}]", &[RejectByAnyId]),
            ("{kind: DenyList}", "[{kind: DenyList}]", &[]),
            ("{kind: ConfigMap}", "[{name: shop}]", &[]),
        ];
        for (select, reject, expected) in cases {
            let selects: [Selector; 1] = [serde_yaml::from_str(select).unwrap()];
            let rejects: Vec<Selector> = serde_yaml::from_str(reject).unwrap();
            let detector = VersionSkewDetector {
                replacements: vec![(&selects, &rejects)],
                ..create_detector()
            };
            let changes: Vec<_> =
                detector.iter_version_changes(&get_first_object(&source)).collect();
            assert_eq!(changes, expected, "select {select}, reject {reject}");
        }
    }

    #[test]
    fn null_depends_on_the_version_only_after_two_patches() {
        let cases = [
            ("spec: {a: [null]}", 2, true),
            ("spec: {a: [null]}", 1, false),
            ("spec: {a: ['null']}", 2, false),
        ];
        let target = Selector::default();
        for (text, patch_count, expected) in cases {
            let detector = VersionSkewDetector {
                merge_targets: vec![&target; patch_count],
                ..create_detector()
            };
            let has_change = detector
                .iter_version_changes(&get_first_object(&parse_yaml(text)))
                .any(|change| change == VersionChange::NullsStayNull);
            assert_eq!(has_change, expected, "{text} with {patch_count} patches");
        }
    }

    #[test]
    fn digests_other_than_sha256_are_found_at_any_depth() {
        let hash = "0123456789abcdef".repeat(4);
        let cases = [
            (format!("app@sha512:{hash}"), true),
            (format!("app@sha256:{hash}"), false),
            ("app:1.0".into(), false),
            ("ssh://user@host:22".into(), false),
        ];
        for (image, expected) in cases {
            let source = parse_yaml(&format!("containers: [{{image: '{image}'}}]"));
            assert_eq!(has_other_digest(get_first_object(&source).node), expected, "{image}");
        }
    }

    #[test]
    fn path_continues_into_a_scalar_only_if_segments_remain() {
        let source = parse_yaml("{data: {app.json: '{}'}, env: [{name: a, value: '{}'}]}");
        let cases = [
            (r"data.app\.json.url", true),
            (r"data.app\.json", false),
            ("data.missing.url", false),
            ("env.0.value.url", true),
            ("env.[name=a].value.url", true),
            ("env.[name=a].value", false),
        ];
        for (path, expected) in cases {
            assert_eq!(
                continues_into_scalar(get_first_object(&source).node, path),
                expected,
                "{path}"
            );
        }
    }
}
