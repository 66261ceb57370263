//! Assigns names to the new directories whose kustomizations restore X-suffixed kinds.
//!
//! Files share a directory if the same kustomizations list them. The directory can then replace the
//! files in each of those kustomizations without adding a resource to any build.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::check::Repository;

const DIRECTORY_NAME: &str = "list-like";

#[derive(Debug)]
pub struct RestoreDirectories<'t> {
    repository: &'t Repository<'t>,
    /// Maps a file to the directories of the kustomizations that list it.
    listed_by: HashMap<&'t Path, Vec<&'t Path>>,
    /// Maps a parent directory and a value of `listed_by` to the display path of the new directory.
    directories: HashMap<(&'t Path, Vec<&'t Path>), String>,
    /// Maps a parent directory to the number of names that have been tried in it.
    name_counts: HashMap<&'t Path, usize>,
    /// Caches the result of `assign_directory` for each file.
    assignments: HashMap<&'t Path, (String, String)>,
}

impl<'t> RestoreDirectories<'t> {
    pub fn new(repository: &'t Repository<'t>) -> Self {
        let mut listed_by: HashMap<_, Vec<_>> = HashMap::default();
        for kustomization in &repository.kustomizations.loaded {
            for file in kustomization.iter_resource_files() {
                listed_by.entry(&*file.path).or_default().push(&*kustomization.directory);
            }
        }
        let (directories, name_counts, assignments) = Default::default();
        Self { repository, listed_by, directories, name_counts, assignments }
    }

    /// Returns the new directory for `file`, and the path of `file` relative to that directory.
    pub fn assign_directory(&mut self, file: &'t Path) -> &(String, String) {
        self.assignments.entry(file).or_insert_with(|| {
            let listed_by = self.listed_by.get(file).cloned().unwrap_or_default();
            let parent = listed_by.iter().copied().find(|directory| file.starts_with(directory));
            let parent = parent.or(file.parent()).unwrap_or(file);
            let directory = self.directories.entry((parent, listed_by)).or_insert_with(|| {
                let path = find_unused_path(parent, self.name_counts.entry(parent).or_default());
                self.repository.kustomizations.file_store.format_path(&path)
            });
            let relative_path = file.strip_prefix(parent).unwrap_or(file);
            (directory.clone(), relative_path.to_string_lossy().into())
        })
    }
}

/// Returns the first of `list-like`, `list-like-2` and so on that does not exist in `parent`. Skips
/// the first `name_count` names, and increments `name_count` for each name tried.
fn find_unused_path(parent: &Path, name_count: &mut usize) -> PathBuf {
    loop {
        *name_count += 1;
        let path = match *name_count {
            1 => parent.join(DIRECTORY_NAME),
            number => parent.join(format!("{DIRECTORY_NAME}-{number}")),
        };
        if !path.exists() {
            return path;
        }
    }
}
