//! The subset of kustomize's types that the analysis reads, with kustomize's names.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Located;
use crate::output::is_regex_metacharacter;

/// A path or a URL. Some fields, such as `transformers`, also accept inline YAML.
pub type PathEntry = Located<String>;

/// The fields of a `kustomization.yaml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizationFile {
    pub api_version: String,
    /// `Kustomization` or `Component`.
    pub kind: String,

    pub resources: Vec<PathEntry>,
    /// The deprecated field for the directories under `resources`.
    pub bases: Vec<PathEntry>,
    pub components: Vec<PathEntry>,

    /// Files with additional field specs for the builtin transformers.
    pub configurations: Vec<PathEntry>,
    pub crds: Vec<PathEntry>,
    pub openapi: Option<Located<OpenApi>>,

    pub config_map_generator: Vec<Located<GeneratorArgs>>,
    pub secret_generator: Vec<Located<GeneratorArgs>>,
    pub helm_globals: HelmChart,
    pub helm_charts: Vec<Located<HelmChart>>,
    /// The deprecated name of `helmCharts`.
    pub helm_chart_inflation_generator: Vec<Located<HelmChart>>,

    pub patches_strategic_merge: Vec<PathEntry>,
    pub patches: Vec<Located<Patch>>,
    pub patches_json6902: Vec<Located<Patch>>,
    pub replicas: Vec<Located<Replica>>,
    pub replacements: Vec<Located<Replacement>>,
    pub vars: Vec<Located<IgnoredAny>>,

    /// `generators`, `transformers` and `validators` list the configs of plugins and functions.
    pub generators: Vec<PathEntry>,
    pub transformers: Vec<PathEntry>,
    pub validators: Vec<PathEntry>,

    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub labels: Option<IgnoredAny>,
    pub common_labels: Option<IgnoredAny>,
    pub common_annotations: Option<Annotations>,
    pub images: Option<IgnoredAny>,
    pub image_tags: Option<IgnoredAny>,
}

/// The annotations that a transformer sets. Only `local-config` affects the analysis.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "config.kubernetes.io/local-config")]
    pub local_config: Option<IgnoredAny>,
}

/// The schema that defines how a patch merges lists. One schema applies to an entire build.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct OpenApi {
    pub path: Option<PathEntry>,
}

/// A file under `configurations`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TransformerConfig {
    pub name_reference: Vec<NameReference>,
    /// Additional kinds that `replicas` scales.
    pub replicas: Vec<FieldSpec>,
    // Additional field specs for the kustomization fields with the same names.
    name_prefix: Vec<FieldSpec>,
    name_suffix: Vec<FieldSpec>,
    namespace: Vec<FieldSpec>,
    labels: Vec<FieldSpec>,
    common_labels: Vec<FieldSpec>,
    template_labels: Vec<FieldSpec>,
    common_annotations: Vec<FieldSpec>,
    images: Vec<FieldSpec>,
}

impl TransformerConfig {
    /// Whether the config makes a builtin transformer, such as `images`, set an additional field in
    /// resources of `kind`.
    pub fn has_field_specs_for_kind(&self, kind: &str) -> bool {
        let field_specs = [
            &self.replicas,
            &self.name_prefix,
            &self.name_suffix,
            &self.namespace,
            &self.labels,
            &self.common_labels,
            &self.template_labels,
            &self.common_annotations,
            &self.images,
        ];
        field_specs.into_iter().flatten().any(|spec| spec.kind.is_empty() || spec.kind == kind)
    }
}

/// The fields that refer by name to a resource of `kind`. kustomize updates them when it renames
/// the resource.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NameReference {
    /// An empty string matches every kind.
    pub kind: String,
    pub field_specs: Vec<FieldSpec>,
}

/// A field that a builtin transformer sets.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FieldSpec {
    /// An empty string matches every kind.
    pub kind: String,
    pub path: String,
}

/// A ConfigMap or Secret to generate.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct GeneratorArgs {
    pub name: String,
    /// If the value is `merge` or `replace`, the resource must already exist.
    pub behavior: String,
    /// Each entry has the form `PATH` or `KEY=PATH`.
    pub files: Vec<PathEntry>,
    pub envs: Vec<PathEntry>,
    pub env: Option<PathEntry>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmChart {
    pub name: String,
    /// The directory that contains the charts, `charts` by default. For `helmCharts`, this field is
    /// in `helmGlobals`.
    pub chart_home: String,
    pub values_file: Option<PathEntry>,
    pub additional_values_files: Vec<PathEntry>,
    /// The equivalent of `name` in `helmChartInflationGenerator`.
    pub chart_name: String,
    /// The equivalent of `valuesFile` in `helmChartInflationGenerator`.
    pub values: Option<PathEntry>,
}

/// An entry of `patches` or `patchesJson6902`, or the config of a PatchTransformer or
/// PatchJson6902Transformer.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Patch {
    pub path: Option<PathEntry>,
    /// The inline patch, as an alternative to `path`.
    pub patch: Option<Located<String>>,
    /// The equivalent of `patch` in a PatchJson6902Transformer.
    pub json_op: Option<Located<String>>,
    /// If `target` is omitted, the patch's own kind and name select the resource.
    pub target: Option<Selector>,
    pub options: PatchOptions,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PatchOptions {
    pub allow_name_change: bool,
    pub allow_kind_change: bool,
}

/// One operation of a JSON patch.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct JsonOperation {
    pub op: String,
    pub path: String,
    /// The path that a `move` or a `copy` reads.
    pub from: String,
}

/// Selects resources. An omitted field matches any value, and most fields may be regular
/// expressions.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub name: String,
    pub namespace: String,
    pub label_selector: String,
    pub annotation_selector: String,
    /// The field to copy, `metadata.name` by default. Only the `source` of a replacement sets it.
    pub field_path: String,
}

impl Selector {
    pub fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.into(), name: name.into(), ..Self::default() }
    }

    /// Returns the only kind that the selector matches, or `None` if `kind` is omitted or is a
    /// pattern.
    pub fn get_literal_kind(&self) -> Option<&str> {
        let is_literal = !self.kind.is_empty() && self.kind.chars().all(char::is_alphanumeric);
        is_literal.then_some(&self.kind)
    }

    /// Returns the only name that the selector matches, or `None` if `name` is omitted or is a
    /// pattern.
    pub fn get_literal_name(&self) -> Option<&str> {
        let is_literal = !self.name.is_empty() && !self.name.contains(is_regex_metacharacter);
        is_literal.then_some(&self.name)
    }

    pub fn may_select_kind(&self, kind: &str) -> bool {
        self.get_literal_kind().is_none_or(|literal_kind| literal_kind == kind)
    }

    pub fn may_select_name(&self, name: &str) -> bool {
        may_match_pattern(&self.name, name)
    }
}

/// Whether the selector field `pattern` may match `text`, as a regular expression or as a literal.
/// Only `.` is evaluated: a pattern with any other metacharacter is assumed to match.
pub fn may_match_pattern(pattern: &str, text: &str) -> bool {
    let matches_with_wildcards = pattern.len() == text.len()
        && pattern
            .bytes()
            .zip(text.bytes())
            .all(|(expected, actual)| expected == actual || expected == b'.');
    let has_other_metacharacter =
        pattern.contains(|character| character != '.' && is_regex_metacharacter(character));
    pattern.is_empty() || has_other_metacharacter || matches_with_wildcards
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Replica {
    pub name: String,
}

/// Copies a field of the `source` resource to the resources that `targets` selects.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Replacement {
    /// A file with a replacement or a list of replacements, as an alternative to the other fields.
    pub path: Option<PathEntry>,
    pub source: Option<Selector>,
    pub targets: Vec<TargetSelector>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetSelector {
    pub select: Selector,
    pub reject: Vec<Selector>,
    /// The fields to write. An empty list means `metadata.name`.
    pub field_paths: Vec<String>,
    pub options: FieldOptions,
}

/// The options that select the part of a field that a replacement writes.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct FieldOptions {
    pub delimiter: String,
    pub index: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PatchStrategicMergeTransformer {
    pub paths: Vec<PathEntry>,
    /// Inline patches, as one YAML string.
    pub patches: Option<Located<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ReplacementTransformer {
    pub replacements: Vec<Located<Replacement>>,
}

/// Sets one value in the fields that `targets` selects.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueAddTransformer {
    pub targets: Vec<ValueAddTarget>,
    /// A file with additional `targets`.
    pub target_file_path: Option<PathEntry>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueAddTarget {
    pub selector: Selector,
    pub field_path: String,
}

/// The config of any other builtin transformer, such as a LabelTransformer.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldTransformer {
    pub field_specs: Vec<FieldSpec>,
    /// Set only in an AnnotationsTransformer.
    pub annotations: Annotations,
    /// Set only in a ReplicaCountTransformer.
    pub replica: Replica,
}

/// The part of a function config that specifies the container or executable to run.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FunctionSpec {
    pub container: ContainerSpec,
    pub exec: ExecSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ContainerSpec {
    pub image: String,
    pub mounts: Vec<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ExecSpec {
    pub path: String,
    pub args: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::{Selector, may_match_pattern};

    #[test]
    fn may_match_rejects_only_patterns_that_cannot_match() {
        for (pattern, text, expected) in [
            ("", "web", true),
            ("web", "web", true),
            ("web", "api", false),
            ("web", "Web", false),
            ("web", "", false),
            // kustomize anchors the pattern at both ends.
            ("web", "web-1", false),
            ("web", "my-web", false),
            // A dot matches exactly one character.
            ("web.prod", "web.prod", true),
            ("web.prod", "web-prod", true),
            ("web.prod", "webprod", false),
            ("web.prod", "api.prod", false),
            ("web-prod", "web.prod", false),
            // A pattern with any other metacharacter is not evaluated.
            ("web.*", "api", true),
            ("web|db", "api", true),
            (r"web\.prod", "api", true),
        ] {
            assert_eq!(may_match_pattern(pattern, text), expected, "{pattern:?} against {text:?}");
        }
    }

    #[test]
    fn literal_kind_is_none_for_an_omitted_kind_or_a_pattern() {
        for (kind, expected) in [
            ("AccessControlList", Some("AccessControlList")),
            ("S3Bucket", Some("S3Bucket")),
            ("", None),
            (".*List", None),
            ("Role|RoleBinding", None),
            ("Rol.", None),
        ] {
            assert_eq!(Selector::new(kind, "").get_literal_kind(), expected, "{kind:?}");
        }
    }

    #[test]
    fn literal_name_is_none_for_an_omitted_name_or_a_pattern() {
        for (name, expected) in [
            ("web-1", Some("web-1")),
            ("system:viewer", Some("system:viewer")),
            ("", None),
            ("web.prod", None),
            ("web-[12]", None),
        ] {
            assert_eq!(Selector::new("", name).get_literal_name(), expected, "{name:?}");
        }
    }

    #[test]
    fn may_select_kind_is_false_only_for_a_different_literal_kind() {
        for (selector_kind, kind, expected) in [
            ("Role", "Role", true),
            ("Role", "RoleList", false),
            ("role", "Role", false),
            ("", "Role", true),
            (".*List", "Role", true),
        ] {
            let actual = Selector::new(selector_kind, "web").may_select_kind(kind);
            assert_eq!(actual, expected, "{selector_kind:?} against {kind:?}");
        }
    }

    #[test]
    fn may_select_name_treats_the_name_as_a_pattern() {
        for (selector_name, name, expected) in [
            ("web", "web", true),
            ("web", "api", false),
            ("", "api", true),
            ("web-.", "web-1", true),
        ] {
            let actual = Selector::new("Role", selector_name).may_select_name(name);
            assert_eq!(actual, expected, "{selector_name:?} against {name:?}");
        }
    }
}
