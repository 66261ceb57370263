//! The `--in-place` mode: selects and plans the files to rewrite. The surrounding kustomizations,
//! charts and kpt packages determine which inputs may be rewritten and which are deployed together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use ignore::WalkBuilder;

use super::console::Console;
use super::inputs::Input;
use super::{Status, charts, data_files, in_place, kpt_packages};
use crate::classify::{Duplicate, Plan, find_duplicates_in_groups};
use crate::filter::manifests;
use crate::krm::Config;
use crate::kustomize::model::{FileStore, KustomizationGraph, is_kustomization_file};
use crate::parser::{Error, IndexMode, Source, map_in_parallel};
use crate::report::Severity;
use crate::system::{CHART_FILE, LimitedReader};

/// Rewrites the `inputs` that were found under `arguments`. `canonical_arguments` contains the
/// canonical paths of `arguments`.
pub fn run_in_place(
    inputs: Vec<Input>,
    arguments: &[PathBuf],
    canonical_arguments: &HashSet<PathBuf>,
    config: &Config,
    reader: &LimitedReader,
    console: &mut Console,
) -> Result<Status> {
    let directories = find_consumer_directories(&inputs, arguments);
    // Use a separate reader: most files that the kustomizations list are also inputs, and must not
    // count twice towards the input size limit.
    let kustomization_reader = &LimitedReader::default();
    let working_directory = Path::new(".").canonicalize()?;
    let file_store =
        FileStore::new(kustomization_reader, working_directory, None, IndexMode::Pruned);
    let mut kustomizations = KustomizationGraph::new(file_store);
    for directory in &directories {
        kustomizations.load_directory(directory);
    }
    let (inputs, chart_inputs) =
        charts::partition_inputs(inputs, &directories, canonical_arguments, console);
    let inputs = data_files::exclude_data_files(inputs, &kustomizations, config, console)?;
    let (inputs, sources) = read_inputs(inputs, reader, console)?;
    // A CRD in a skipped chart still determines which kinds are resources.
    let chart_sources =
        map_in_parallel(&chart_inputs, |input| input.read_source(reader, IndexMode::Pruned));
    let chart_sources: Vec<_> = chart_sources.into_iter().flatten().collect();

    let plans = manifests::build_plans_with_crds(&sources, &chart_sources, config)?;
    let duplicates = find_duplicates(&plans, &inputs, &kustomizations);
    let findings = manifests::collect_findings(&plans, duplicates, config);
    if !findings.has_errors() {
        let rewritten = plans.iter().zip(&inputs).filter(|(plan, _)| in_place::needs_rewrite(plan));
        kpt_packages::ensure_updates_still_apply(rewritten.map(|(_, input)| input), console)?;
    }
    console.log_findings(findings.filter_by_severity(Severity::Info));
    if findings.has_errors() {
        return Ok(Status::Failed);
    }
    in_place::rewrite_files(&plans, &inputs, console)?;
    Ok(Status::Success)
}

/// Returns the canonical directories that may contain a kustomization or a chart that reads an
/// input: the ancestors of `inputs` and `arguments`, and the directories below `arguments`, even if
/// hidden or excluded.
fn find_consumer_directories(inputs: &[Input], arguments: &[PathBuf]) -> BTreeSet<PathBuf> {
    let input_ancestors: HashSet<_> =
        inputs.iter().flat_map(|input| input.canonical_path().ancestors().skip(1)).collect();
    let mut directories: HashSet<PathBuf> = input_ancestors.into_iter().map(Into::into).collect();
    for argument in arguments {
        // These ancestors differ from `input_ancestors` if `argument` contains a symlink.
        let absolute_argument = std::path::absolute(argument).unwrap_or_default();
        directories.extend(absolute_argument.ancestors().skip(1).map(Into::into));

        let mut walker = WalkBuilder::new(absolute_argument);
        walker.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        let consumer_files = walker
            .build()
            .flatten()
            .filter(|entry| entry.file_name() == CHART_FILE || is_kustomization_file(entry.path()));
        directories.extend(consumer_files.filter_map(|file| file.path().parent().map(Into::into)));
    }
    directories.iter().filter_map(|directory| directory.canonicalize().ok()).collect()
}

/// Returns the inputs that were parsed, and their sources in the same order. Skips a malformed file
/// that contains no list, and fails on any other error.
fn read_inputs(
    inputs: Vec<Input>,
    reader: &LimitedReader,
    console: &mut Console,
) -> Result<(Vec<Input>, Vec<Source>)> {
    let results = map_in_parallel(&inputs, |input| input.read_source(reader, IndexMode::Pruned));
    let (mut readable_inputs, mut sources) = (Vec::new(), Vec::new());
    for (input, result) in inputs.into_iter().zip(results) {
        match result {
            Ok(source) => {
                readable_inputs.push(input);
                sources.push(source);
            }
            Err(error) if error.downcast_ref().is_some_and(Error::is_in_file_without_lists) => {
                console.log_message(format!(
                    "skipped a file that cannot be parsed and contains no list: {error}"
                ));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((readable_inputs, sources))
}

/// Returns the duplicate resources among files that are deployed together: the files of one
/// kustomize build, or of one directory outside any kustomization. Any other file is compared only
/// with itself.
fn find_duplicates<'a>(
    plans: &'a [Plan<'a>],
    inputs: &[Input],
    kustomizations: &KustomizationGraph,
) -> Vec<Duplicate<'a>> {
    let iter_paths_and_plans = || inputs.iter().map(Input::canonical_path).zip(plans);
    let plan_by_path: HashMap<_, _> = iter_paths_and_plans().collect();
    let mut groups: Vec<Vec<&Plan>> = Vec::new();
    for kustomization in &kustomizations.loaded {
        let files = kustomization.collect_unrenamed_files().into_iter();
        groups.push(files.filter_map(|file| plan_by_path.get(&*file.path).copied()).collect());
    }
    let (parsed_files, _) = kustomizations.partition_files_by_usage();
    let mut plans_by_directory: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, plan) in iter_paths_and_plans() {
        if parsed_files.contains(path.as_os_str())
            || path.ancestors().any(|directory| kustomizations.has_kustomization(directory))
        {
            groups.push(vec![plan]);
        } else {
            plans_by_directory.entry(path.parent()).or_default().push(plan);
        }
    }
    groups.extend(plans_by_directory.into_values());
    find_duplicates_in_groups(groups)
}
