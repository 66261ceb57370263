//! Expands the path arguments into inputs by walking directories.

use std::ffi::OsString;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::anyhow;
use foldhash::HashSet;
use ignore::{DirEntry, WalkBuilder};
use log::debug;

use super::exclusions::Exclusions;
use super::inputs::Input;
use crate::check::GitIgnoreCache;
use crate::check::host::IgnoreRules;
use crate::kustomize::model::is_kustomization_file;
use crate::system::{is_templates_directory, join_lexically};

const MANIFEST_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const EXCLUDED_REASON: &str = "the path matches --exclude";

/// The purpose of a walk, which determines the files that a directory yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkMode {
    /// The inputs are printed or copied. A chart's templates are included and a dangling symlink is
    /// an error, so that no manifest is omitted from the output.
    Read,
    /// The inputs are rewritten in place. Symlinks whose target is outside the path arguments are
    /// skipped.
    Rewrite,
    /// The inputs are checked. Hidden files are included, because a host reads every committed file
    /// that its `IgnoreRules` do not match.
    Check(&'static IgnoreRules),
}

impl WalkMode {
    fn is_check(self) -> bool {
        matches!(self, Self::Check(_))
    }

    fn get_ignore_rules(self) -> &'static IgnoreRules {
        match self {
            Self::Check(ignore_rules) => ignore_rules,
            Self::Read | Self::Rewrite => &IgnoreRules::NONE,
        }
    }
}

#[derive(Debug, Default)]
pub struct WalkResult {
    /// The inputs in walk order, deduplicated by canonical path.
    pub inputs: Vec<Input>,
    /// The canonical paths of the path arguments.
    pub canonical_arguments: HashSet<PathBuf>,
    /// Messages for stderr about skipped paths and directories without manifests.
    pub log_messages: Vec<String>,
    /// The files and directories that could not be accessed, each with its error.
    pub errors: Vec<(PathBuf, anyhow::Error)>,
    /// The results of the walk's git queries, which `--check` reuses for deployed directories.
    pub git_ignore_cache: GitIgnoreCache,
}

impl WalkResult {
    /// Returns `self` if `errors` is empty, and otherwise the first error.
    pub fn fail_on_error(mut self) -> anyhow::Result<Self> {
        match std::mem::take(&mut self.errors).into_iter().next() {
            Some((_, error)) => Err(error),
            None => Ok(self),
        }
    }
}

/// Returns the inputs under `paths`, or stdin if `paths` is empty. A walk does not descend into
/// `output_directory`, so that earlier output is not read as input.
pub fn find_inputs(
    paths: &[PathBuf],
    exclusions: &Exclusions,
    mode: WalkMode,
    output_directory: Option<&Path>,
) -> WalkResult {
    if paths.is_empty() {
        return WalkResult { inputs: vec![Input::Stdin], ..WalkResult::default() };
    }
    let state = Arc::new(Mutex::new(WalkState {
        mode,
        exclusions: exclusions.clone(),
        canonical_arguments: paths.iter().filter_map(|path| path.canonicalize().ok()).collect(),
        output_directory: output_directory.and_then(|directory| directory.canonicalize().ok()),
        directory_stack: Vec::new(),
        visited_paths: HashSet::default(),
        input_directories: HashSet::default(),
        queried_repositories: HashSet::default(),
        git_ignored_paths: HashSet::default(),
        root: PathBuf::new(),
        result: WalkResult::default(),
    }));
    for path in paths {
        if exclusions.is_excluded(path, path.is_dir()) {
            debug!("skipping {}: {EXCLUDED_REASON}", path.display());
            continue;
        }
        let is_directory = lock_state(&state).handle_argument(path);
        if is_directory {
            walk_directory(path, &state);
        }
    }
    let mut result = std::mem::take(&mut lock_state(&state).result);
    result.log_messages.dedup();
    result.canonical_arguments = paths.iter().map(|path| canonicalize_input_path(path)).collect();
    result
}

/// `WalkBuilder::filter_entry` requires a `Send + Sync` closure, although the walk is
/// single-threaded.
type SharedWalkState = Arc<Mutex<WalkState>>;

fn lock_state(state: &SharedWalkState) -> std::sync::MutexGuard<'_, WalkState> {
    state.lock().expect("the walk has one thread")
}

/// Adds the manifests below `root` to `state`. `handle_argument` must have accepted `root`.
fn walk_directory(root: &Path, state: &SharedWalkState) {
    let (mode, initial_input_count) = {
        let state = lock_state(state);
        (state.mode, state.result.inputs.len())
    };
    let canonical_root = lock_state(state).directory_stack[0].clone();
    // Outside a repository, .gitignore files in the ancestors of `root` do not apply.
    let repository = canonical_root.ancestors().find(|ancestor| ancestor.join(".git").exists());
    let is_in_repository = repository.is_some();
    let mut walker = WalkBuilder::new(root);
    walker.ignore(false).require_git(is_in_repository).parents(is_in_repository);
    if mode.is_check() {
        // A committed file is deployed even if .gitignore matches the file, so query git for the
        // ignored files that are untracked.
        walker.git_ignore(false).git_exclude(false).git_global(false);
        if let Some(repository) = repository {
            lock_state(state).load_git_ignored_paths(repository);
        }
    }
    walker.hidden(!mode.is_check()).follow_links(true).sort_by_file_name(Ord::cmp);
    if let Some(ignore_file) = mode.get_ignore_rules().ignore_file {
        walker.add_custom_ignore_filename(ignore_file);
        if !is_in_repository && root.is_relative() {
            walker.add_ignore(ignore_file);
        }
    }
    let filter_state = state.clone();
    walker.filter_entry(move |entry| lock_state(&filter_state).handle_entry(entry));
    for error in walker.build().filter_map(Result::err) {
        lock_state(state).handle_error(&error);
    }
    let WalkState { result, input_directories, .. } = &mut *lock_state(state);
    if result.inputs.len() == initial_input_count
        && !input_directories.contains(canonical_root.as_os_str())
    {
        result.log_messages.push(format!(
            "warning: {} has no .yaml, .yml or .json file, other than skipped and ignored ones",
            root.display()
        ));
    }
}

#[derive(Debug)]
struct WalkState {
    mode: WalkMode,
    exclusions: Exclusions,
    /// The canonical paths of the path arguments.
    canonical_arguments: HashSet<PathBuf>,
    /// The canonical path of the output directory, if that directory exists.
    output_directory: Option<PathBuf>,
    /// The canonical paths of the directories from `root` to the current entry, indexed by depth.
    directory_stack: Vec<PathBuf>,
    /// The canonical paths of the files that were added and the directories that were entered.
    visited_paths: HashSet<OsString>,
    /// The canonical paths of the directories that contain an input at any depth.
    input_directories: HashSet<OsString>,
    /// The canonical paths of the repositories whose ignored files are in `git_ignored_paths`.
    queried_repositories: HashSet<PathBuf>,
    /// Under `--check`, the absolute paths of the untracked files and directories that git ignores.
    git_ignored_paths: HashSet<PathBuf>,
    /// The directory argument that is being walked.
    root: PathBuf,
    result: WalkResult,
}

impl WalkState {
    /// Records the argument `path` as an input, a skipped path or an error. Returns `true` if
    /// `path` is instead a directory that the caller must walk.
    fn handle_argument(&mut self, path: &Path) -> bool {
        if path == Path::new("-") {
            self.add_input(Input::Stdin);
        } else if let Some(templates_directory) =
            path.ancestors().find(|ancestor| self.is_skipped_templates_directory(ancestor))
        {
            self.record_skipped_templates(templates_directory);
        } else if self.is_symlink_target_excluded(&canonicalize_input_path(path), path.is_dir()) {
            self.record_skipped_path(path, "because it is a symlink to an excluded path");
        } else if path.is_dir() {
            self.root = path.into();
            self.directory_stack = vec![canonicalize_input_path(path)];
            self.visited_paths.insert(self.directory_stack[0].clone().into());
            return true;
        } else if self.mode != WalkMode::Read && is_dangling_symlink(path) {
            self.record_skipped_path(path, "because it is a broken symlink");
        } else if let Err(error) = path.metadata() {
            self.result
                .errors
                .push((path.into(), anyhow!("cannot read {}: {error}", path.display())));
        } else {
            self.add_input(Input::File {
                path: path.into(),
                canonical_path: canonicalize_input_path(path),
            });
        }
        false
    }

    /// Records `entry` as an input or a skipped path, where applicable. Returns `true` if `entry`
    /// is a directory that the walker must descend into.
    fn handle_entry(&mut self, entry: &DirEntry) -> bool {
        let (path, Some(file_type)) = (entry.path(), entry.file_type()) else { return false };
        let is_directory = file_type.is_dir();
        if let Some(reason) = self.find_ignore_reason(path, file_type) {
            debug!("skipping {}: {reason}", path.display());
            return false;
        }
        self.directory_stack.truncate(entry.depth());
        let canonical_path = match self.directory_stack.last() {
            Some(directory) if !entry.path_is_symlink() => directory.join(entry.file_name()),
            _ => canonicalize_input_path(path),
        };
        if self.mode == WalkMode::Rewrite && !self.is_below_argument(&canonical_path) {
            self.record_skipped_path(
                path,
                "because it is a symlink whose target is outside the path arguments",
            );
        } else if self.is_symlink_target_excluded(&canonical_path, is_directory) {
            self.record_skipped_path(path, "because it is a symlink to an excluded path");
        } else if self.output_directory.as_ref() == Some(&canonical_path) {
            self.record_skipped_path(path, "because it is the output directory");
        } else if !is_directory {
            self.add_input(Input::File { path: path.into(), canonical_path });
        } else if self.is_skipped_templates_directory(path) {
            self.record_skipped_templates(path);
        } else if self.visited_paths.insert(canonical_path.clone().into()) {
            self.directory_stack.push(canonical_path);
            return true;
        }
        false
    }

    /// Returns why the walk ignores `path` without a message, or `None` if it does not.
    fn find_ignore_reason(&self, path: &Path, file_type: FileType) -> Option<&'static str> {
        let is_directory = file_type.is_dir();
        if is_directory && self.mode.get_ignore_rules().ignores_directory(path) {
            Some("directories with this name are ignored")
        } else if !(is_directory || (file_type.is_file() && self.is_manifest(path))) {
            Some("the path is not a .yaml, .yml or .json file")
        } else if self.exclusions.is_excluded(path, is_directory) {
            Some(EXCLUDED_REASON)
        } else if self.is_git_ignored(path) {
            Some("git ignores the path")
        } else {
            None
        }
    }

    fn handle_error(&mut self, error: &ignore::Error) {
        let Some(path) = find_unreadable_path(error) else { return };
        // Ignore hidden symlinks, because editors use dangling hidden symlinks as lock files.
        let is_irrelevant = self.exclusions.is_excluded(path, false)
            || self.is_git_ignored(path)
            || (path.is_symlink() && is_hidden(path))
            || (is_dangling_symlink(path) && !self.is_manifest(path));
        if is_irrelevant {
            return;
        }
        if is_dangling_symlink(path) && self.mode != WalkMode::Read {
            return self.record_skipped_path(path, "because it is a broken symlink");
        }
        let reason =
            error.io_error().map_or(error.to_string(), |io_error| io_error.kind().to_string());
        self.result.errors.push((path.into(), anyhow!("cannot read {}: {reason}", path.display())));
    }

    fn add_input(&mut self, input: Input) {
        if !self.visited_paths.insert(input.canonical_path().into()) {
            return;
        }
        for directory in input.canonical_path().ancestors().skip(1) {
            if !self.input_directories.insert(directory.into()) {
                break;
            }
        }
        self.result.inputs.push(input);
    }

    /// Adds the ignored paths of `repository` to `git_ignored_paths`, once per repository.
    fn load_git_ignored_paths(&mut self, repository: &Path) {
        if self.queried_repositories.insert(repository.into()) {
            let ignored_paths = self.result.git_ignore_cache.get_ignored_paths(repository.into());
            self.git_ignored_paths.extend(ignored_paths.iter().cloned());
        }
    }

    /// Whether `path` is in `git_ignored_paths`. `path` must start with `self.root`.
    fn is_git_ignored(&self, path: &Path) -> bool {
        let canonical_root = &self.directory_stack[0];
        !self.git_ignored_paths.is_empty()
            && path.strip_prefix(&self.root).is_ok_and(|relative_path| {
                self.git_ignored_paths.contains(&canonical_root.join(relative_path))
            })
    }

    fn is_below_argument(&self, canonical_path: &Path) -> bool {
        canonical_path.ancestors().any(|ancestor| self.canonical_arguments.contains(ancestor))
    }

    fn record_skipped_path(&mut self, path: &Path, reason: &str) {
        self.result.log_messages.push(format!("skipped {}, {reason}", path.display()));
    }

    fn record_skipped_templates(&mut self, directory: &Path) {
        self.record_skipped_path(
            directory,
            "because it contains a Helm chart's templates; to process them, pipe the output of \
             `helm template` into unlist",
        );
    }

    /// Whether the symlink target `canonical_path` is excluded from rewriting. Always `false` in
    /// the other modes, which read an excluded file through a symlink that is not excluded.
    fn is_symlink_target_excluded(&self, canonical_path: &Path, is_directory: bool) -> bool {
        self.mode == WalkMode::Rewrite && self.exclusions.is_excluded(canonical_path, is_directory)
    }

    /// Whether `directory` is the `templates` directory of a Helm chart, and the mode skips
    /// templates.
    fn is_skipped_templates_directory(&self, directory: &Path) -> bool {
        self.mode != WalkMode::Read && is_templates_directory(directory)
    }

    fn is_manifest(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        MANIFEST_EXTENSIONS.iter().any(|expected| extension.eq_ignore_ascii_case(expected))
            || (self.mode.is_check() && is_kustomization_file(path))
    }
}

/// Returns the canonical form of `path`, or its absolute, lexically normalized form if `path`
/// cannot be resolved. For a kustomization file, only the parent is canonicalized, because a
/// symlinked kustomization applies to the directory that contains the symlink.
fn canonicalize_input_path(path: &Path) -> PathBuf {
    let canonical_path = match (path.parent(), path.file_name()) {
        (Some(directory), Some(name)) if is_kustomization_file(path) => {
            Path::new(".").join(directory).canonicalize().map(|directory| directory.join(name))
        }
        _ => path.canonicalize(),
    };
    canonical_path
        .unwrap_or_else(|_| join_lexically(&std::env::current_dir().unwrap_or_default(), path))
}

/// Returns the path that `error` refers to. Returns `None` for a symlink loop, because the loop's
/// target is an ancestor that is already being walked.
fn find_unreadable_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithDepth { err, .. } => find_unreadable_path(err),
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::Loop { .. } => None,
        _ => Some(Path::new("a directory")),
    }
}

fn is_dangling_symlink(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
