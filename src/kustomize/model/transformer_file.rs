//! Generates unlist's transformer file, and detects its restore step in a user's copy.

use super::deserialize_node;
use super::schema::{Replacement, ReplacementTransformer};
use crate::krm::Config;
use crate::output::{IndentWriter, format_yaml_string, write_string};
use crate::parser::{IndexMode, Node, Source};

/// The documents that follow the unlist config in a transformer file.
const STEPS: &str = include_str!("steps.yaml");

pub const RECEIPT_KIND: &str = "UnlistReceipt";
/// The resource that unlist adds to its output. The restore step reads `lastLetter` from it, so the
/// build fails if unlist did not run.
pub const RECEIPT: &str = r#"{
  "apiVersion": "unlist.krm/v1",
  "kind": "UnlistReceipt",
  "metadata": {
    "name": "unlist-did-not-run--add--enable-exec",
    "annotations": {"config.kubernetes.io/local-config": "true"}
  },
  "lastLetter": "t"
}"#;

/// The entry of `mounts` in a transformer file that mounts the kustomization's directory.
pub const DIRECTORY_MOUNT: &str = "{type: bind, src: ., dst: /src}";

/// The container path at which unlist expects the repository root.
pub const REPOSITORY_PATH: &str = "/repo";
/// The kustomize flag that mounts the repository at [`REPOSITORY_PATH`].
pub const REPOSITORY_MOUNT: &str = r#"--mount type=bind,src="$PWD",dst=/repo"#;

/// Returns the content of the file to list under `transformers`, with `config` as its `spec`. The
/// file runs the container `image`, or the `unlist` executable if `image` is `None`.
pub fn generate_transformer_file(image: Option<&str>, config: &Config) -> String {
    IndentWriter::write_to_string(|writer| {
        writer.push_str("apiVersion: unlist.krm/v1\nkind: Unlist\nmetadata:\n  name: unlist\n");
        writer.push_str("  annotations:\n    config.kubernetes.io/function: |\n");
        if let Some(image) = image {
            writer.push_str("      container:\n        image: ");
            write_image_name(writer, image);
            write!(writer, "\n        mounts:\n        - {DIRECTORY_MOUNT}\n");
        } else {
            writer.push_str("      exec:\n        path: unlist\n");
        }
        write_spec(writer, config);
        write!(writer, "---\n{STEPS}");
    })
}

/// Writes `config` as a `spec` mapping. Writes nothing if `config` has only default values.
fn write_spec(writer: &mut IndentWriter, config: &Config) {
    let mut settings = Vec::new();
    for (key, kinds) in [("keep", &config.keep), ("split", &config.split)] {
        if !kinds.is_empty() {
            let kinds: Vec<_> =
                kinds.iter().map(|kind| format_yaml_string(&kind.to_string())).collect();
            settings.push(format!("{key}: [{}]", kinds.join(", ")));
        }
    }
    settings.extend(config.report.map(|report| format!("report: {}", report.name())));
    if config.strict {
        settings.push("strict: true".into());
    }
    if !settings.is_empty() {
        write!(writer, "spec:\n  {}\n", settings.join("\n  "));
    }
}

/// Writes `image` as a YAML string, unquoted if it has the form `name:tag`.
fn write_image_name(writer: &mut IndentWriter, image: &str) {
    let is_name_character =
        |character: char| character.is_ascii_alphanumeric() || "._-/:@".contains(character);
    let is_tagged_name = image.starts_with(|first: char| first.is_ascii_alphabetic())
        && image.chars().all(is_name_character)
        && image.contains(':')
        && !image.ends_with(':');
    if is_tagged_name { writer.push_str(image) } else { write_string(writer, image) }
}

/// Whether the ReplacementTransformer `config` is the step that restores escaped kinds.
pub(super) fn is_restore_step(config: Node) -> bool {
    let ReplacementTransformer { replacements } = deserialize_node(config);
    let [replacement] = &replacements[..] else { return false };
    let Replacement { source: Some(source), targets, .. } = &replacement.value else {
        return false;
    };
    if source.kind != RECEIPT_KIND {
        return false;
    }
    let steps = Source::parse("", STEPS.into(), IndexMode::Full).expect("steps.yaml is valid YAML");
    let original: ReplacementTransformer =
        deserialize_node(steps.roots().next().expect("steps.yaml has a document"));
    let original = &original.replacements[0].value;
    original.source.as_ref() == Some(source) && original.targets == *targets
}
