//! Path normalization and glob handling for `spec.files` and `--exclude`.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glob::{MatchOptions, Pattern};

use crate::output::DisplayName;

/// Returns the canonical paths of the files that `patterns` match in `directory`, in pattern order
/// and without duplicates.
pub fn expand_patterns(directory: &Path, patterns: &[String]) -> Result<Vec<PathBuf>> {
    let mut seen_paths = HashSet::new();
    let mut files = Vec::new();
    for pattern in patterns {
        let matched_paths = expand_pattern(directory, pattern).with_context(|| {
            format!("cannot load {} from the `files` setting", DisplayName(pattern))
        })?;
        files.extend(
            matched_paths
                .into_iter()
                .filter(|canonical_path| seen_paths.insert(canonical_path.clone())),
        );
    }
    Ok(files)
}

/// Returns the canonical paths of the files that `pattern` matches. If `pattern` is the literal
/// path of a file, only that file matches. Fails if no file matches, or if a match is outside
/// `directory`.
fn expand_pattern(directory: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    const OUTSIDE_DIRECTORY_MESSAGE: &str = "is outside the function's working directory; move the \
        file into that directory";
    let relative_pattern = join_lexically(Path::new(""), pattern);
    ensure!(
        relative_pattern.components().all(|component| matches!(component, Component::Normal(_))),
        "the path {OUTSIDE_DIRECTORY_MESSAGE}"
    );
    let literal_path = join_lexically(directory, pattern);
    let mut paths = vec![literal_path.clone()];
    if !literal_path.is_file() {
        let full_pattern =
            Path::new(&Pattern::escape(&directory.to_string_lossy())).join(relative_pattern);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        paths =
            glob::glob_with(&full_pattern.to_string_lossy(), options)?.collect::<Result<_, _>>()?;
        paths.retain(|path| !path.is_dir());
    }
    ensure!(!paths.is_empty(), "the pattern matches no file; correct or remove the pattern");
    let root = Path::new(".").join(directory).canonicalize()?;
    let resolve_path = |path: PathBuf| {
        let canonical_path = path
            .canonicalize()
            .with_context(|| format!("cannot resolve the path {}", path.display()))?;
        ensure!(
            canonical_path.starts_with(&root),
            "{} resolves through a symlink to a path that {OUTSIDE_DIRECTORY_MESSAGE}",
            path.display()
        );
        Ok(canonical_path)
    };
    paths.into_iter().map(resolve_path).collect()
}

/// Returns the `--exclude` pattern, in `.gitignore` syntax, that matches `path` literally:
/// `./{env}.yaml` becomes `./\{env\}.yaml`.
pub fn escape_glob(path: &str) -> String {
    let mut glob = String::with_capacity(path.len());
    for (index, character) in path.char_indices() {
        match character {
            // The `ignore` crate drops a backslash before a trailing slash, even if the backslash
            // is escaped.
            '\\' => glob.push_str(r"[\]"),
            '*' | '?' | '[' | ']' | '{' | '}' => glob.extend(['\\', character]),
            '!' | '#' if index == 0 => glob.extend(['\\', character]),
            ' ' if index + 1 == path.len() => glob.push_str("[ ]"),
            _ => glob.push(character),
        }
    }
    glob
}

/// Joins `directory` and `entry` as kustomize does: `.` and `..` are resolved without file system
/// access, so symlinks are not followed.
pub fn join_lexically(directory: &Path, entry: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for component in directory.join(entry).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() || path.has_root() => {
                path.pop();
            }
            other => path.push(other),
        }
    }
    path
}
