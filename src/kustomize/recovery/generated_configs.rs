//! Generates the configs of the steps that recovery adds to a second build.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::krm::API_VERSION;
use crate::krm::annotations::FUNCTION;

/// The suffix that masks a kind. A masked kind does not end in `List`, so the loader keeps the
/// document.
pub const MASK_SUFFIX: &str = "UnlistMask";

/// The kind of the function config that makes unlist capture the resources of the second build.
pub const CAPTURE_KIND: &str = "UnlistCapture";
/// The kind of the function config that makes unlist add masked IDs.
pub const MASKED_IDS_KIND: &str = "UnlistTwins";

/// The file that contains the transformers of a generated component.
pub const STEPS_FILE: &str = "steps.yaml";

// The directory names of the generated components that all kustomizations share. A kustomization
// that uses one gets a symlink of the same name. kustomize reads a component's steps only when it
// runs the component, so a subprocess can write them during the build.
pub const UNMASK_CHARTS_COMPONENT: &str = ".unlist-unmask-charts";
pub const ADD_MASKED_IDS_COMPONENT: &str = ".unlist-add-twins";
pub const UNMASK_AFTER_MASKED_IDS_COMPONENT: &str = ".unlist-unmask-after-twins";

/// Appends [`MASK_SUFFIX`] to `kind`: `DenyList` becomes `DenyListUnlistMask`.
pub fn mask_kind(kind: &str) -> String {
    format!("{kind}{MASK_SUFFIX}")
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct GeneratedConfig<'c, Fields> {
    api_version: &'c str,
    kind: &'c str,
    metadata: Metadata<'c>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Debug, Serialize)]
struct Metadata<'c> {
    name: &'c str,
    annotations: BTreeMap<&'c str, String>,
}

#[derive(Debug, Serialize)]
struct KindSelector {
    /// A regular expression.
    kind: String,
}

impl<'c, Fields: Serialize> GeneratedConfig<'c, Fields> {
    fn new(api_version: &'c str, kind: &'c str, name: &'c str, fields: Fields) -> Self {
        Self {
            api_version,
            kind,
            metadata: Metadata { name, annotations: BTreeMap::new() },
            fields,
        }
    }

    /// Serializes the config with a leading `---`, so that the results can be concatenated.
    fn to_document(&self) -> Result<String> {
        Ok(format!("---\n{}", serde_yaml::to_string(self)?))
    }
}

/// Returns the `kustomization.yaml` of a component whose transformers are in [`STEPS_FILE`].
pub fn format_component() -> Result<String> {
    #[derive(Debug, Serialize)]
    struct Component {
        kind: &'static str,
        transformers: [&'static str; 1],
    }
    Ok(serde_yaml::to_string(&Component { kind: "Component", transformers: [STEPS_FILE] })?)
}

/// Returns one transformer config for each of `kinds`, which removes the mask from that kind. The
/// configs are named `{name}-0`, `{name}-1` and so on.
///
/// They are ValueAddTransformers because a JSON patch would record a previous ID and round large
/// integers.
pub fn format_unmask_steps(
    kinds: impl IntoIterator<Item: AsRef<str>>,
    name: &str,
) -> Result<String> {
    #[derive(Debug, Serialize)]
    struct ValueAdd<'k> {
        value: &'k str,
        targets: [KindField; 1],
    }
    #[derive(Debug, Serialize)]
    #[serde(rename_all = "camelCase")]
    struct KindField {
        selector: KindSelector,
        field_path: &'static str,
    }
    let mut steps = String::new();
    for (index, kind) in kinds.into_iter().enumerate() {
        let (value, name) = (kind.as_ref(), format!("{name}-{index}"));
        let selector = KindSelector { kind: format!(r"\Q{}\E", mask_kind(value)) };
        let fields = ValueAdd { value, targets: [KindField { selector, field_path: "kind" }] };
        steps +=
            &GeneratedConfig::new("builtin", "ValueAddTransformer", &name, fields).to_document()?;
    }
    Ok(steps)
}

/// Returns the config of a transformer that deletes every resource.
pub fn format_delete_all_step() -> Result<String> {
    #[derive(Debug, Serialize)]
    struct PatchFields {
        target: KindSelector,
        patch: &'static str,
    }
    let patch = "{$patch: delete, kind: any, metadata: {name: any}}";
    let fields = PatchFields { target: KindSelector { kind: ".*".into() }, patch };
    GeneratedConfig::new("builtin", "PatchTransformer", "unlist-delete-all", fields).to_document()
}

/// Returns the config of an exec function that runs the current executable. `kind` selects the
/// operation: [`CAPTURE_KIND`] or [`MASKED_IDS_KIND`].
pub fn format_subprocess_step(kind: &str, name: &str) -> Result<String> {
    #[derive(Debug, Serialize)]
    struct Function {
        exec: Exec,
    }
    #[derive(Debug, Serialize)]
    struct Exec {
        path: std::path::PathBuf,
    }
    let function = Function { exec: Exec { path: std::env::current_exe()? } };
    let mut config = GeneratedConfig::new(API_VERSION, kind, name, ());
    config.metadata.annotations.insert(FUNCTION[0], serde_yaml::to_string(&function)?);
    config.to_document()
}
