//! Skips the files that a kustomization reads as data. Splitting such a file would change a value,
//! such as the content of a generated ConfigMap.

use anyhow::{Result, ensure};

use super::console::Console;
use super::in_place::needs_rewrite;
use super::inputs::Input;
use crate::filter::manifests;
use crate::krm::Config;
use crate::kustomize::model::KustomizationGraph;
use crate::parser::IndexMode;
use crate::system::LimitedReader;

const SKIP_REASON: &str = "a kustomization reads the file as data, and splitting its lists would \
    change that data";

/// Returns `inputs` without the files that `kustomizations` read only as data. Fails if a file that
/// needs a rewrite is read both as data and as a manifest.
pub fn exclude_data_files(
    inputs: Vec<Input>,
    kustomizations: &KustomizationGraph,
    config: &Config,
    console: &mut Console,
) -> Result<Vec<Input>> {
    let (parsed_files, data_files) = kustomizations.partition_files_by_usage();
    let mut remaining_inputs = Vec::new();
    for input in inputs {
        let canonical_path = input.canonical_path().as_os_str();
        let is_data_only =
            data_files.contains(canonical_path) && !parsed_files.contains(canonical_path);
        if data_files.contains(canonical_path)
            && let Some(name) = get_name_if_rewrite_needed(&input, config)
        {
            ensure!(
                is_data_only,
                "cannot rewrite {name}, so no file was changed: {SKIP_REASON}. The file is also \
                 read as a manifest; use a separate copy for each purpose, or pass the file to \
                 --exclude"
            );
            console.log_message(format!("skipped {name}, because {SKIP_REASON}"));
        }
        if !is_data_only {
            remaining_inputs.push(input);
        }
    }
    Ok(remaining_inputs)
}

/// Returns the source name of `input`, or `None` if `input` needs no rewrite or cannot be read and
/// classified.
fn get_name_if_rewrite_needed(input: &Input, config: &Config) -> Option<String> {
    let sources = [input.read_source(&LimitedReader::default(), IndexMode::Pruned).ok()?];
    let is_rewrite_needed = needs_rewrite(&manifests::build_plans(&sources, config).ok()?[0]);
    is_rewrite_needed.then(|| sources[0].name.clone())
}
