//! Loads the golden cases in `testdata/`, and compares output with golden files.

use std::fs;
use std::path::PathBuf;

use super::resolve_project_path;

/// One directory of `testdata/`.
#[derive(Debug)]
pub struct Case {
    pub directory: PathBuf,
    /// The extension of the input file: `json` or `yaml`.
    pub extension: &'static str,
    pub input: Vec<u8>,
    pub arguments: Vec<String>,
}

impl Case {
    /// Loads every case in `testdata/`. Panics if there is no case.
    pub fn load_all() -> Vec<Self> {
        let directories = fs::read_dir(resolve_project_path("testdata"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let cases: Vec<_> = directories.map(Self::from_directory).collect();
        assert!(!cases.is_empty());
        cases
    }

    fn from_directory(directory: PathBuf) -> Self {
        let extension = if directory.join("input.json").exists() { "json" } else { "yaml" };
        let input = fs::read(directory.join("input").with_extension(extension)).unwrap();
        let arguments = fs::read_to_string(directory.join("arguments.txt")).unwrap_or_default();
        Self {
            arguments: arguments.split_whitespace().map(Into::into).collect(),
            directory,
            extension,
            input,
        }
    }
}

/// Asserts that, for each `(path, actual)` in `files`, the file at `path` contains `actual`, and
/// prints a diff for each mismatch. A missing file is treated as empty. With `UPDATE_GOLDEN=1`,
/// rewrites the files instead.
#[track_caller]
pub fn assert_golden_files(files: impl IntoIterator<Item = (PathBuf, String)>) {
    let mut diffs = String::new();
    for (path, actual) in files {
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if expected == actual {
            continue;
        } else if std::env::var_os("UPDATE_GOLDEN").is_none() {
            let diff = similar::TextDiff::from_lines(&expected, &actual);
            diffs += &diff.unified_diff().header(&path.to_string_lossy(), "actual").to_string();
        } else if actual.is_empty() {
            fs::remove_file(&path).unwrap();
        } else {
            fs::write(&path, &actual).unwrap();
        }
    }
    assert!(diffs.is_empty(), "\n{diffs}");
}
