//! Matches paths against the `--exclude` patterns.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashSet;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::system::{escape_glob, join_lexically};

#[derive(Clone, Debug)]
pub struct Exclusions {
    /// All patterns, with `.gitignore` semantics. They are matched against relative paths.
    relative_patterns: Gitignore,
    /// Each pattern that contains a slash, resolved against `working_directory` as a shell would.
    absolute_patterns: Gitignore,
    working_directory: PathBuf,
    /// The directories that a pattern with a slash is relative to: the working directory and each
    /// directory argument. An argument is stored both lexically normalized and canonicalized.
    root_directories: HashSet<PathBuf>,
}

impl Exclusions {
    pub fn new(patterns: &[String], arguments: &[PathBuf]) -> Result<Self> {
        let (mut working_directory, mut root_directories) = (PathBuf::new(), HashSet::default());
        if !patterns.is_empty() {
            working_directory = Path::new(".").canonicalize()?;
            root_directories.insert(working_directory.clone());
            for directory in arguments.iter().filter(|path| path.is_dir()) {
                root_directories.extend([
                    join_lexically(&working_directory, directory),
                    directory.canonicalize()?,
                ]);
            }
        }
        let (mut relative_builder, mut absolute_builder) =
            (GitignoreBuilder::new(""), GitignoreBuilder::new(""));
        for pattern in patterns {
            relative_builder.add_line(None, pattern).context("invalid --exclude pattern")?;
            let (negation, path) =
                pattern.strip_prefix('!').map_or(("", &**pattern), |rest| ("!", rest));
            if path.contains('/') {
                for glob in build_absolute_globs(&working_directory, path) {
                    absolute_builder
                        .add_line(None, &format!("{negation}{glob}"))
                        .context("invalid --exclude pattern")?;
                }
            }
        }
        Ok(Self {
            relative_patterns: relative_builder.build()?,
            absolute_patterns: absolute_builder.build()?,
            working_directory,
            root_directories,
        })
    }

    /// Whether `path` matches a pattern and no negated pattern. `path` is absolute or relative to
    /// the working directory.
    pub fn is_excluded(&self, path: &Path, is_directory: bool) -> bool {
        if self.relative_patterns.is_empty() {
            return false;
        }
        let path = join_lexically(&self.working_directory, path);
        let enclosing_roots =
            path.ancestors().filter(|ancestor| self.root_directories.contains(*ancestor));
        let paths_from_roots = enclosing_roots.filter_map(|root| path.strip_prefix(root).ok());
        let mut relative_paths: Vec<PathBuf> = paths_from_roots.map(Into::into).collect();
        // A path outside every root directory can still match a pattern such as `*.json`.
        if !path.starts_with(&self.working_directory) {
            relative_paths.extend(pathdiff::diff_paths(&path, &self.working_directory));
        }
        let absolute_candidate =
            path.strip_prefix("/").ok().map(|path| (&self.absolute_patterns, path));
        let matches: Vec<_> = (relative_paths
            .iter()
            .map(|path| (&self.relative_patterns, &**path))
            .chain(absolute_candidate))
        .filter(|(_, path)| path.file_name().is_some())
        .map(|(patterns, path)| patterns.matched_path_or_any_parents(path, is_directory))
        .collect();
        matches.iter().any(|result| result.is_ignore())
            && !matches.iter().any(|result| result.is_whitelist())
    }

    /// Whether `canonical_path`, which a kustomization lists, is excluded. A missing path may
    /// denote a directory, so directory patterns apply unless the path is a regular file.
    pub fn is_reference_excluded(&self, canonical_path: &Path) -> bool {
        self.is_excluded(canonical_path, false)
            || (self.is_excluded(canonical_path, true) && !canonical_path.is_file())
    }
}

/// Returns absolute globs that match `path` both as a glob and as a literal path, which may contain
/// `[`. The parent directories may be symlinks, so both forms are repeated with the canonical
/// parent.
fn build_absolute_globs(working_directory: &Path, path: &str) -> Vec<String> {
    let escape_path = |path: &Path| escape_glob(&path.to_string_lossy());
    let literal_path = join_lexically(working_directory, path);
    let canonical_parent = literal_path.parent().and_then(|parent| parent.canonicalize().ok());
    let path_as_glob =
        join_lexically(Path::new(&escape_path(working_directory)), path).to_string_lossy().into();
    let mut globs = vec![path_as_glob, escape_path(&literal_path)];
    if let Some((canonical_parent, name)) = canonical_parent.zip(literal_path.file_name()) {
        let name_as_glob = Path::new(&escape_path(&canonical_parent)).join(name);
        globs.extend([
            name_as_glob.to_string_lossy().into(),
            escape_path(&canonical_parent.join(name)),
        ]);
    }
    // As in .gitignore, a pattern with a trailing slash matches only directories.
    let suffix = if path.ends_with('/') { "/" } else { "" };
    globs.into_iter().map(|glob| glob + suffix).collect()
}
