//! Resolves the paths that kustomizations reference, and reads and caches the files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use log::debug;

use super::{BuildFile, NodeRef};
use crate::parser::{IndexMode, Source, format_source_name, map_in_parallel};
use crate::system::{LimitedReader, expand_patterns, join_lexically};

/// The reason that a path in a kustomization cannot be resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResolveError {
    Remote,
    /// The path is local, but outside the container's mount root.
    NotMounted,
    Missing,
}

impl ResolveError {
    fn get_description(self) -> &'static str {
        match self {
            Self::Remote => "the path is remote",
            Self::NotMounted => "the path is not mounted in the container",
            Self::Missing => "the path does not exist",
        }
    }
}

/// How kustomize uses the file or directory at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileUsage {
    Parsed,
    /// A ConfigMap or Secret generator reads its data from the file.
    GeneratorData,
    /// A Helm values file. The file may be missing, because it can belong to a chart that kustomize
    /// has not pulled yet.
    ChartValues,
}

/// A path that a kustomization or a plugin config references.
#[derive(Debug)]
pub struct PathReference {
    /// The string node that contains the path.
    pub entry: NodeRef,
    pub usage: FileUsage,
    /// The absolute, lexically normalized path. Symlinks are not resolved.
    pub lexical_path: PathBuf,
    /// The absolute path, with symlinks resolved.
    pub canonical_path: Result<PathBuf, ResolveError>,
}

/// A cache of parsed files, with a record of every path reference and read error.
#[derive(Debug)]
pub struct FileStore<'b> {
    reader: &'b LimitedReader,
    /// The directory that paths in messages are relative to.
    working_directory: PathBuf,
    /// The mounted directory, or `None` outside a container.
    mount_root: Option<PathBuf>,
    /// The index mode for files that contain resources or patches.
    index_mode: IndexMode,
    /// The files by canonical path. The value is `None` if the file could not be read or parsed.
    files: HashMap<OsString, Option<Rc<BuildFile>>>,
    /// The canonical parent directories of the files that were passed to [`FileStore::add_file`].
    known_directories: HashSet<OsString>,
    pub references: Vec<PathReference>,
    /// The canonical path and the error of each file that could not be read, parsed or loaded.
    pub failures: Vec<(PathBuf, anyhow::Error)>,
}

impl<'b> FileStore<'b> {
    pub fn new(
        reader: &'b LimitedReader,
        working_directory: PathBuf,
        mount_root: Option<PathBuf>,
        index_mode: IndexMode,
    ) -> Self {
        let (files, known_directories, references, failures) = Default::default();
        Self {
            reader,
            working_directory,
            mount_root,
            index_mode,
            files,
            known_directories,
            references,
            failures,
        }
    }

    /// Caches `parse_result` under `canonical_path`, so that resolving a reference to the file
    /// needs no system call. If `parse_result` is an error, records the error in `failures` and
    /// returns `None`.
    pub fn add_file(
        &mut self,
        canonical_path: PathBuf,
        parse_result: Result<Source>,
    ) -> Option<Rc<BuildFile>> {
        let file = match parse_result {
            Ok(source) => Some(Rc::new(BuildFile {
                path: canonical_path.clone(),
                source,
                parent_string: None,
            })),
            Err(error) => {
                self.failures.push((canonical_path.clone(), error));
                None
            }
        };
        if let Some(directory) = canonical_path.parent().map(Path::as_os_str)
            && !self.known_directories.contains(directory)
        {
            self.known_directories.insert(directory.into());
        }
        self.files.insert(canonical_path.into(), file.clone());
        file
    }

    /// Formats `path` for a message, relative to the working directory.
    pub fn format_path(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.working_directory);
        format_source_name(relative.as_deref().unwrap_or(path))
    }

    /// Returns the canonical form of `path`, which is relative to `directory`, and appends the
    /// reference to `references`. `entry` is the string node that contains `path`.
    pub(super) fn resolve_reference(
        &mut self,
        directory: &Path,
        path: &str,
        entry: NodeRef,
        usage: FileUsage,
    ) -> Result<PathBuf, ResolveError> {
        let lexical_path = join_lexically(directory, path);
        let canonical_path = if path.contains("://") {
            Err(ResolveError::Remote)
        } else {
            self.resolve_path(directory, path, &lexical_path)
        };
        if let Err(error) = canonical_path {
            let (path, file_name) = (entry.format_for_message(), &entry.file.source.name);
            debug!("skipping {path} in {file_name}: {}", error.get_description());
        }
        self.references.push(PathReference {
            entry,
            usage,
            lexical_path,
            canonical_path: canonical_path.clone(),
        });
        canonical_path
    }

    /// Returns the canonical form of `path`, which is relative to `directory` and has no URL
    /// scheme. `lexical_path` is `path` joined to `directory`.
    fn resolve_path(
        &self,
        directory: &Path,
        path: &str,
        lexical_path: &Path,
    ) -> Result<PathBuf, ResolveError> {
        let key = lexical_path.as_os_str();
        let is_known_canonical_path =
            self.files.contains_key(key) || self.known_directories.contains(key);
        let canonical_path = if is_known_canonical_path {
            Some(lexical_path.into())
        } else {
            lexical_path.canonicalize().ok()
        };
        // kustomize tries the path as a file, then as a git repository, then as a directory.
        if is_git_repository(path)
            && !canonical_path.as_ref().is_some_and(|canonical_path| self.is_file(canonical_path))
        {
            return Err(ResolveError::Remote);
        }
        let Some(mount_root) = &self.mount_root else {
            return canonical_path.ok_or(ResolveError::Missing);
        };
        // Reject a path that leaves the mount root. In the mount `/src`, `../src` resolves to the
        // mount itself, and not to the user's `src` directory.
        let mount_relative_path =
            join_lexically(directory.strip_prefix(mount_root).unwrap_or(directory), path);
        let is_inside_mount =
            mount_relative_path.is_relative() && !mount_relative_path.starts_with("..");
        canonical_path
            .filter(|canonical_path| is_inside_mount && canonical_path.starts_with(mount_root))
            .ok_or(ResolveError::NotMounted)
    }

    pub(super) fn is_cached(&self, canonical_path: &Path) -> bool {
        self.files.contains_key(canonical_path.as_os_str())
    }

    pub(super) fn is_file(&self, canonical_path: &Path) -> bool {
        self.is_cached(canonical_path)
            || (!self.known_directories.contains(canonical_path.as_os_str())
                && canonical_path.is_file())
    }

    /// Reads a file of resources or patches. Returns `None` on an error, which is recorded in
    /// [`FileStore::failures`].
    pub(super) fn read_manifest(&mut self, canonical_path: &Path) -> Option<Rc<BuildFile>> {
        self.read_with_index_mode(canonical_path, self.index_mode)
    }

    /// Reads the canonical `paths` in parallel, like [`FileStore::read_manifest`]. The result omits
    /// the files that could not be read or parsed.
    pub fn read_in_parallel(&mut self, paths: &[PathBuf]) -> Vec<Rc<BuildFile>> {
        let uncached_paths = paths.iter().filter(|path| !self.is_cached(path));
        let uncached_paths =
            Vec::from_iter(uncached_paths.map(|path| (path, self.format_path(path))));
        let (reader, index_mode) = (self.reader, self.index_mode);
        let results = map_in_parallel(&uncached_paths, |(path, name)| {
            Ok(Source::parse(name, reader.read_file(path)?, index_mode)?)
        });
        for ((path, _), result) in uncached_paths.into_iter().zip(results) {
            self.add_file(path.clone(), result);
        }
        paths.iter().filter_map(|path| self.read_manifest(path)).collect()
    }

    /// Reads a file without pruning its index, which [`super::deserialize_node`] requires.
    pub(super) fn read_with_full_index(&mut self, canonical_path: &Path) -> Option<Rc<BuildFile>> {
        self.read_with_index_mode(canonical_path, IndexMode::Full)
    }

    /// Reads the files in `directory` that match `patterns`, the value of the `files` setting.
    /// Fails if a pattern cannot be expanded, or a file cannot be read or parsed.
    pub fn read_extra_files(
        &mut self,
        directory: &Path,
        patterns: &[String],
    ) -> Result<Vec<Rc<BuildFile>>> {
        let mut files = Vec::new();
        for canonical_path in expand_patterns(directory, patterns)? {
            let Some(file) = self.read_manifest(&canonical_path) else {
                let failure = self.failures.iter().find(|(path, _)| *path == canonical_path);
                bail!("{:#}", failure.expect("a failed read is recorded in `failures`").1);
            };
            files.push(file);
        }
        Ok(files)
    }

    /// Returns the cached file, or parses the file if it is not cached or if its cached index is
    /// less complete than `index_mode`.
    fn read_with_index_mode(
        &mut self,
        canonical_path: &Path,
        index_mode: IndexMode,
    ) -> Option<Rc<BuildFile>> {
        let name = match self.files.get(canonical_path.as_os_str()) {
            Some(Some(cached)) if cached.source.index_mode < index_mode => {
                cached.source.name.clone()
            }
            Some(cached) => return cached.clone(),
            None => self.format_path(canonical_path),
        };
        let bytes = self.reader.read_file(canonical_path);
        let parse_result = bytes.and_then(|bytes| Ok(Source::parse(&name, bytes, index_mode)?));
        self.add_file(canonical_path.into(), parse_result)
    }
}

/// Whether `path` is a git URL without `://`, such as `git@example.com:org/repo` or
/// `github.com/org/repo`.
fn is_git_repository(path: &str) -> bool {
    let first_segment = path.split('/').next().unwrap_or_default().to_lowercase();
    let is_scp_like = first_segment.split_once('@').is_some_and(|(user, _)| !user.starts_with('.'))
        && (first_segment.contains(':') || first_segment.starts_with("git@"));
    is_scp_like
        || first_segment.starts_with("git::")
        || first_segment.split(':').next() == Some("github.com")
}
