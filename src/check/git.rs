//! Queries the git repository that contains a directory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

/// Maps a repository root to the paths that git ignores, so that a check queries each repository
/// once.
#[derive(Debug, Default)]
pub struct GitIgnoreCache(HashMap<PathBuf, Arc<HashSet<PathBuf>>>);

impl GitIgnoreCache {
    /// Returns the ignored paths of the repository at the canonical path `root`.
    pub fn get_ignored_paths(&mut self, root: PathBuf) -> Arc<HashSet<PathBuf>> {
        self.0.entry(root).or_insert_with_key(|root| Arc::new(list_git_ignored_paths(root))).clone()
    }
}

/// Returns the untracked files and directories under `directory` that git ignores. The set is empty
/// if git fails or is not installed, so that every file is checked.
fn list_git_ignored_paths(directory: &Path) -> HashSet<PathBuf> {
    let arguments =
        ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    run_git(directory, &arguments).split_terminator('\0').map(|path| directory.join(path)).collect()
}

/// Returns the remote URLs of the repository that contains `directory`, except for local paths.
pub(super) fn list_remote_urls(directory: &Path) -> Vec<String> {
    let settings = run_git(directory, &["config", "--get-regexp", r"^remote\..*\.url$"]);
    let urls = settings.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    urls.filter(|url| url.contains(':') && !url.starts_with("file:")).map(Into::into).collect()
}

/// Runs git with `arguments` in `directory` and returns its stdout, which is empty if git fails or
/// is not installed.
fn run_git(directory: &Path, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    // A repository's `core.fsmonitor` setting could otherwise make git execute a program.
    git.args(["-c", "core.fsmonitor=false"]).args(arguments);
    // In a commit hook, these variables contain paths relative to the repository root.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    let output = git.current_dir(directory).stdin(Stdio::null()).output();
    String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).into()
}
