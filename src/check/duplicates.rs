//! Finds resources that would occur twice in one build after lists are split.

use std::collections::HashMap;

use super::Repository;
use crate::classify::{Duplicate, Plan, find_duplicates_in_groups};
use crate::kustomize::model::BuildFile;

/// Returns the duplicates within each group of files that are deployed together.
pub(super) fn find_duplicates<'a>(
    repository: &Repository,
    plans: &'a [Plan<'a>],
) -> Vec<Duplicate<'a>> {
    if !plans.iter().any(Plan::has_lists) {
        return Vec::new();
    }
    let plans_by_source: HashMap<_, _> =
        plans.iter().map(|plan| (std::ptr::from_ref(plan.source), plan)).collect();
    let find_plan =
        |file: &BuildFile| plans_by_source.get(&std::ptr::from_ref(&file.source)).copied();

    let mut groups: Vec<_> = repository
        .kustomizations
        .loaded
        .iter()
        .map(|kustomization| kustomization.collect_unrenamed_files())
        .collect();
    for files in repository.group_unlisted_by_directory() {
        match repository.are_deployed_together(&files) {
            true => groups.push(files),
            false => groups.extend(files.into_iter().map(|file| vec![file])),
        }
    }
    find_duplicates_in_groups(
        groups.into_iter().map(|files| files.into_iter().filter_map(find_plan).collect()),
    )
}
