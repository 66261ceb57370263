//! Resolves the path of a GitOps target to a local directory.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::source_index::{SourceIndex, SourceMatch, SourceRef, is_template};
use crate::system::join_lexically;

/// A path as declared in a Flux or Argo CD resource.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum DeclaredPath {
    /// No path is set. Flux defaults to the root of the source.
    Omitted,
    Root,
    /// A lexically normalized path, relative to the root of the source.
    Subdirectory(PathBuf),
    Template,
    /// The path of each resource that a patch selects. The components that the patch adds are
    /// relative to that path.
    FromPatchTarget,
}

impl DeclaredPath {
    pub fn from_text(text: &str) -> Self {
        let relative_path = join_lexically(Path::new(""), text.trim_start_matches('/'));
        if text.is_empty() {
            Self::Omitted
        } else if is_template(text) {
            Self::Template
        } else if relative_path.as_os_str().is_empty() {
            Self::Root
        } else {
            Self::Subdirectory(relative_path)
        }
    }
}

#[derive(Debug)]
pub(super) enum Location {
    /// The canonical path of a directory.
    Local(PathBuf),
    /// A path in another repository or in an artifact.
    External,
    /// A path that may refer to any directory of the checked repository.
    Unresolved(UnresolvedPath),
}

#[derive(Debug)]
pub(super) struct UnresolvedPath {
    pub cause: UnresolvedCause,
    pub repository_root: Option<PathBuf>,
    /// The canonical path of a directory that is certainly or probably deployed, although the
    /// target is not fully resolved.
    pub probable_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum UnresolvedCause {
    Template,
    GeneratedArtifact,
    PatchedComponents,
    /// The path is omitted, and a patch sets the path of some Flux Kustomization.
    PatchedPath,
    NoRepositoryRoot,
    /// The path does not exist although the source is the checked repository, so a later step
    /// probably replaces the path.
    NoSuchDirectory,
}

#[derive(Debug)]
pub(super) struct PathResolver<'r> {
    pub sources: SourceIndex,
    /// The canonical paths of the command-line arguments.
    argument_paths: &'r HashSet<PathBuf>,
    working_directory: PathBuf,
    /// Maps a directory to the root of the git repository that contains it.
    git_roots: HashMap<PathBuf, Option<PathBuf>>,
    /// The directories outside any git repository that are assumed to be repository roots, for
    /// example because a declared path exists relative to them.
    inferred_roots: HashSet<PathBuf>,
}

impl<'r> PathResolver<'r> {
    pub fn new(argument_paths: &'r HashSet<PathBuf>, working_directory: PathBuf) -> Self {
        let (sources, git_roots, mut inferred_roots): (_, _, HashSet<_>) = Default::default();
        // An extracted archive of a repository has no `.git`. If the working directory is an
        // argument, assume that it is the repository root.
        if argument_paths.contains(&working_directory) {
            inferred_roots.insert(working_directory.clone());
        }
        Self { sources, argument_paths, working_directory, git_roots, inferred_roots }
    }

    /// Resolves `path`, which is relative to `source`. `file` is the file that declares `path`, and
    /// is empty for stdin.
    pub fn resolve_path(
        &mut self,
        path: &DeclaredPath,
        source: &SourceRef,
        file: &Path,
    ) -> Location {
        let is_stdin = file.as_os_str().is_empty();
        let directory = file.parent().unwrap_or(&self.working_directory).to_owned();
        let git_root = self.find_git_root(&directory);
        let source_match = self.sources.match_source(source, git_root.as_deref());
        let is_generated = matches!(source, SourceRef::GeneratedArtifact);
        if source_match == SourceMatch::Other {
            return Location::External;
        }
        if let DeclaredPath::Subdirectory(relative_path) = path
            && !is_generated
            && let Some(subdirectory) =
                self.find_subdirectory(relative_path, &directory, git_root.as_deref())
        {
            return Location::Local(subdirectory);
        }
        // A resource on stdin is attributed to this repository only if its path exists here.
        if source_match == SourceMatch::ProbablyOther || is_stdin {
            return Location::External;
        }
        let repository_root = self.find_root(&directory);
        let cause = match (path, &repository_root) {
            _ if is_generated => UnresolvedCause::GeneratedArtifact,
            (DeclaredPath::Template, _) => UnresolvedCause::Template,
            (DeclaredPath::FromPatchTarget, _) => UnresolvedCause::PatchedComponents,
            (_, None) => UnresolvedCause::NoRepositoryRoot,
            (DeclaredPath::Omitted | DeclaredPath::Root, Some(root)) => {
                return Location::Local(root.clone());
            }
            (DeclaredPath::Subdirectory(_), Some(_)) if source_match == SourceMatch::Same => {
                UnresolvedCause::NoSuchDirectory
            }
            (DeclaredPath::Subdirectory(_), Some(_)) => return Location::External,
        };
        // A generated artifact often has the layout of the repository.
        let probable_directory = match (path, &repository_root) {
            (DeclaredPath::Subdirectory(relative_path), Some(root)) => {
                self.find_subdirectory(relative_path, root, Some(root))
            }
            _ => None,
        };
        Location::Unresolved(UnresolvedPath { cause, repository_root, probable_directory })
    }

    /// Returns the location for a path in `file` that cannot be resolved because of `cause`. For
    /// stdin, the location is `probable_directory` if that is set, and external otherwise.
    pub fn locate_unresolved(
        &mut self,
        cause: UnresolvedCause,
        file: &Path,
        probable_directory: Option<PathBuf>,
    ) -> Location {
        match file.parent() {
            Some(directory) => {
                let repository_root = self.find_root(directory);
                Location::Unresolved(UnresolvedPath { cause, repository_root, probable_directory })
            }
            None => probable_directory.map_or(Location::External, Location::Local),
        }
    }

    /// Whether the root of the repository that contains `file` is an argument or is under an
    /// argument.
    pub fn is_root_checked(&mut self, file: &Path) -> bool {
        let root = file.parent().and_then(|directory| self.find_root(directory));
        root.is_some_and(|root| {
            root.ancestors().any(|ancestor| self.argument_paths.contains(ancestor))
        })
    }

    pub fn find_git_root(&mut self, directory: &Path) -> Option<PathBuf> {
        if let Some(cached_root) = self.git_roots.get(directory) {
            return cached_root.clone();
        }
        let root = match directory.join(".git").exists() {
            true => Some(directory.into()),
            false => directory.parent().and_then(|parent| self.find_git_root(parent)),
        };
        self.git_roots.insert(directory.into(), root.clone());
        root
    }

    /// Returns the git root of `directory`, or else its outermost ancestor in `inferred_roots`.
    fn find_root(&mut self, directory: &Path) -> Option<PathBuf> {
        self.find_git_root(directory).or_else(|| {
            let inferred =
                directory.ancestors().filter(|ancestor| self.inferred_roots.contains(*ancestor));
            inferred.last().map(Into::into)
        })
    }

    /// Returns the canonical path of the directory `relative_path`, or `None` if it is not found.
    /// The path is relative to the root of a repository or an artifact, so the candidate bases are
    /// `git_root`, then `directory` and its ancestors.
    fn find_subdirectory(
        &mut self,
        relative_path: &Path,
        directory: &Path,
        git_root: Option<&Path>,
    ) -> Option<PathBuf> {
        if relative_path.starts_with("..") {
            return None;
        }
        // Exclude the file system root, where `./dev` would resolve to `/dev`.
        let is_candidate = |ancestor: &&Path| match git_root {
            Some(root) => ancestor.starts_with(root),
            None => ancestor.parent().is_some(),
        };
        let mut bases = git_root.into_iter().chain(directory.ancestors().take_while(is_candidate));
        let base = bases.find(|base| base.join(relative_path).is_dir())?;
        if git_root.is_none() {
            self.inferred_roots.insert(base.into());
        }
        base.join(relative_path).canonicalize().ok()
    }
}
