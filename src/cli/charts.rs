//! Skips the files that a Helm chart can read with `.Files`. Splitting such a file would change the
//! chart's rendered output.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ignore::WalkBuilder;

use super::console::Console;
use super::inputs::Input;
use crate::system::is_chart;

/// Returns the inputs that may be rewritten, and the inputs that are skipped because a chart in one
/// of `directories` can read them. A file in `canonical_arguments` is never skipped.
pub fn partition_inputs(
    inputs: Vec<Input>,
    directories: &BTreeSet<PathBuf>,
    canonical_arguments: &HashSet<PathBuf>,
    console: &mut Console,
) -> (Vec<Input>, Vec<Input>) {
    let chart_by_path = map_paths_to_charts(directories);
    let mut reported_charts = HashSet::default();
    inputs.into_iter().partition(|input| {
        let canonical_path = input.canonical_path();
        let chart = canonical_path.ancestors().find_map(|ancestor| chart_by_path.get(ancestor));
        let (Some(chart), false) = (chart, canonical_arguments.contains(canonical_path)) else {
            return true;
        };
        if reported_charts.insert(chart) {
            console.log_message(format!(
                "skipped the files of the Helm chart in {}, because the chart's templates can read \
                 them as data; to rewrite one of those files, pass it as an argument",
                chart.display()
            ));
        }
        false
    })
}

/// Maps each chart's directory, and the target of each symlink in the chart, to the chart's
/// directory. Helm also follows symlinks whose target is outside the chart.
fn map_paths_to_charts(directories: &BTreeSet<PathBuf>) -> HashMap<PathBuf, &Path> {
    let mut chart_by_path = HashMap::default();
    for chart in directories.iter().filter(|directory| is_chart(directory)) {
        let mut pending_paths = vec![chart.clone()];
        while let Some(path) = pending_paths.pop() {
            if path.ancestors().any(|ancestor| chart_by_path.contains_key(ancestor)) {
                continue;
            }
            let entries = WalkBuilder::new(&path).standard_filters(false).build().flatten();
            let symlinks = entries.filter(|entry| entry.path_is_symlink());
            pending_paths.extend(symlinks.filter_map(|symlink| symlink.path().canonicalize().ok()));
            chart_by_path.insert(path, chart.as_path());
        }
    }
    chart_by_path
}
