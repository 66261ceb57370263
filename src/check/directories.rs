//! Lists the files that Flux or Argo CD reads from a deployed directory without building a
//! kustomization in that directory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::anyhow;
use foldhash::HashSet;
use ignore::{DirEntry, WalkBuilder};

use super::gitops_schema::DirectoryOptions;
use super::host::{FLUX, IgnoreRules};
use crate::kustomize::model::{has_kustomization_file, is_kustomization_file};
use crate::system::is_templates_directory;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum DirectoryReader {
    /// Flux generates a kustomization that lists each YAML file under the directory. A subdirectory
    /// that has a kustomization is listed instead of its files.
    Flux,
    /// An Argo CD directory application.
    ArgoCd(DirectoryOptions),
}

/// The contents of a deployed directory. All paths are canonical.
#[derive(Debug, Default)]
pub(super) struct DirectoryListing {
    pub files: Vec<PathBuf>,
    pub kustomization_directories: Vec<PathBuf>,
    pub errors: Vec<(PathBuf, anyhow::Error)>,
}

impl DirectoryReader {
    /// Whether the tool builds a kustomization or renders a chart that it detects in the directory.
    /// An Application with `directory` options is always a directory application.
    pub fn detects_source_type(&self) -> bool {
        match self {
            Self::Flux => true,
            Self::ArgoCd(options) => *options == DirectoryOptions::default(),
        }
    }

    pub fn is_recursive(&self) -> bool {
        match self {
            Self::Flux => true,
            Self::ArgoCd(options) => options.recurse,
        }
    }

    /// Lists the files and kustomizations that the tool reads from `directory`, which must be
    /// canonical. Skips `git_ignored_paths`, which are absent from the tool's checkout.
    /// `has_ancestor_ignore_file` is whether an ancestor of `directory` has a `.sourceignore`.
    pub fn list_directory(
        &self,
        directory: &Path,
        git_ignored_paths: Arc<HashSet<PathBuf>>,
        has_ancestor_ignore_file: bool,
    ) -> DirectoryListing {
        let is_flux = *self == Self::Flux;
        let ignore_rules: &IgnoreRules =
            if is_flux { &FLUX.ignore_rules } else { &IgnoreRules::NONE };
        let mut walker = WalkBuilder::new(directory);
        // `directory` is absolute, so the walker does not need to query the working directory.
        walker.current_dir(directory);
        walker.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp);
        walker.max_depth(if self.is_recursive() { None } else { Some(1) });
        if let Some(ignore_file) = ignore_rules.ignore_file {
            // Searching the ancestors takes more system calls than listing a small directory.
            walker.add_custom_ignore_filename(ignore_file).parents(has_ancestor_ignore_file);
        }
        let (sender, kustomization_directories) = mpsc::channel();
        walker.filter_entry(move |entry| {
            let path = entry.path();
            let is_skipped_directory = is_directory(entry)
                && (ignore_rules.ignores_directory(path) || is_templates_directory(path));
            if git_ignored_paths.contains(path) || is_skipped_directory {
                return false;
            }
            let is_base = is_flux && is_directory(entry) && has_kustomization_file(path);
            if is_base {
                sender.send(path.canonicalize()).expect("the receiver outlives the walk");
            }
            !is_base
        });

        let (mut listing, mut has_symlink) = (DirectoryListing::default(), false);
        for result in walker.build() {
            match result {
                Ok(entry) => {
                    has_symlink |= entry.path_is_symlink();
                    if self.reads_file(&entry, directory) {
                        let path = entry.into_path();
                        let canonical_path =
                            if has_symlink { path.canonicalize().ok() } else { None };
                        listing.files.push(canonical_path.unwrap_or(path));
                    }
                }
                Err(error) if is_broken_symlink(&error) => {}
                Err(error) => {
                    listing.errors.push((directory.into(), anyhow!("cannot read {error}")))
                }
            }
        }
        listing.kustomization_directories =
            kustomization_directories.try_iter().flatten().collect();
        listing
    }

    fn reads_file(&self, entry: &DirEntry, directory: &Path) -> bool {
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        let is_yaml = extension == "yaml" || extension == "yml";
        if !entry.file_type().is_some_and(|file_type| file_type.is_file())
            || is_kustomization_file(path)
        {
            return false;
        }
        match self {
            Self::Flux => is_yaml,
            Self::ArgoCd(DirectoryOptions { include, exclude, .. }) => {
                let relative_path = path.strip_prefix(directory).unwrap_or(path).to_string_lossy();
                (is_yaml || extension == "json")
                    && (include.is_empty() || matches_glob(include, &relative_path))
                    && (exclude.is_empty() || !matches_glob(exclude, &relative_path))
            }
        }
    }
}

/// Whether `directory` or one of its ancestors contains a `.sourceignore`.
pub(super) fn has_ignore_file_in_ancestors(directory: &Path) -> bool {
    let ignore_file = FLUX.ignore_rules.ignore_file;
    ignore_file
        .is_some_and(|name| directory.ancestors().any(|ancestor| ancestor.join(name).exists()))
}

fn is_directory(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|file_type| file_type.is_dir())
}

/// Whether `error` is from a dangling symlink or a symlink loop, neither of which makes the walk
/// miss a file. The former has the I/O error `NotFound`, and the latter has no I/O error.
fn is_broken_symlink(error: &ignore::Error) -> bool {
    error.io_error().is_none_or(|cause| cause.kind() == std::io::ErrorKind::NotFound)
}

/// Whether `path` matches `pattern` under Argo CD's rules: `*` also matches `/`, and `{a,b}`
/// matches either alternative. An invalid `pattern` matches nothing.
fn matches_glob(pattern: &str, path: &str) -> bool {
    match pattern.split_once('{').and_then(|(prefix, rest)| Some((prefix, rest.split_once('}')?))) {
        Some((prefix, (alternatives, suffix))) => alternatives
            .split(',')
            .any(|alternative| matches_glob(&format!("{prefix}{alternative}{suffix}"), path)),
        None => {
            glob::Pattern::new(&pattern.replace("**", "*")).is_ok_and(|glob| glob.matches(path))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glob_matches_as_in_argo_cd() {
        let cases = [
            ("app.yaml", "app.yaml", true),
            ("app.yaml", "prod/app.yaml", false),
            ("app.yaml", "App.yaml", false),
            ("*.yaml", "app.json", false),
            ("app-?.yaml", "app-1.yaml", true),
            ("app-[0-9].yaml", "app-a.yaml", false),
            // `*` and `**` both match `/`.
            ("*.yaml", "prod/eu/app.yaml", true),
            ("prod/*", "prod/eu/app.yaml", true),
            ("prod/**.yaml", "prod/eu/app.yaml", true),
            ("**/app.yaml", "app.yaml", false),
            // Each pair of braces matches one of its alternatives.
            ("{*.yml,*.yaml}", "app.yaml", true),
            ("{dev,prod}/*.{json,yaml}", "prod/app.json", true),
            ("{dev,prod}/*.{json,yaml}", "test/app.json", false),
            // The pattern is invalid.
            ("[app.yaml", "[app.yaml", false),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(matches_glob(pattern, path), expected, "{pattern} {path}");
        }
    }
}
