//! A temporary working directory for a test.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{CommandOutput, UNLIST, run_command};

/// Returns the absolute path of `relative_path`, which is relative to the crate root.
pub fn resolve_project_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

/// A temporary directory that is deleted on drop. Its methods take paths relative to its root.
#[derive(Debug)]
pub struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    /// Creates a directory with a file for each `(name, content)` in `files`.
    pub fn from_files(files: &[(&str, &str)]) -> Self {
        let directory = Self(tempfile::Builder::new().prefix("unlist-test").tempdir().unwrap());
        // Containers read the directory under a different user ID.
        directory.set_mode("", 0o755);
        files.iter().for_each(|(name, content)| directory.write_file(name, content));
        directory
    }

    /// Creates a directory from `tree`, in which a line `== name` starts each file. For example,
    /// `"\n== app/a.yaml\nkind: Pod"` creates `app/a.yaml` with the line `kind: Pod`.
    pub fn from_tree(tree: &str) -> Self {
        let files =
            tree.split("\n== ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")));
        let directory = Self::from_files(&[]);
        files.for_each(|(name, content)| directory.write_file(name, format!("{content}\n")));
        directory
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        fs::write(self.resolve_path(name), content).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.resolve_path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Returns the content of every file under `subdirectory`, including hidden files, keyed by
    /// the path relative to `subdirectory`.
    pub fn read_files(&self, subdirectory: &str) -> BTreeMap<String, String> {
        let root = self.resolve_path(subdirectory);
        let entries =
            ignore::WalkBuilder::new(&root).standard_filters(false).build().map(Result::unwrap);
        let read_entry = |path: PathBuf| {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            (name, String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
        };
        entries
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.is_file())
            .map(read_entry)
            .collect()
    }

    pub fn run_unlist(&self, arguments: &[&str]) -> CommandOutput {
        run_command(Command::new(UNLIST).args(arguments).current_dir(self.resolve_path("")), "")
    }

    /// Runs `script` with bash in this directory. `PATH` starts with the directory of the `unlist`
    /// binary under test, followed by `tool_directories`.
    pub fn run_shell(&self, tool_directories: &[PathBuf], script: &str) -> CommandOutput {
        let inherited_path = std::env::var_os("PATH").unwrap();
        let prepended_directories = Path::new(UNLIST)
            .parent()
            .map(Path::to_owned)
            .into_iter()
            .chain(tool_directories.iter().cloned());
        let search_path = std::env::join_paths(
            prepended_directories.chain(std::env::split_paths(&inherited_path)),
        )
        .unwrap();
        run_command(
            Command::new("bash")
                .args(["-euo", "pipefail", "-c", script])
                .env("PATH", search_path)
                .current_dir(self.resolve_path("")),
            "",
        )
    }
}
