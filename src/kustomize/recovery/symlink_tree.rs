//! A directory tree that mirrors the whole file system, with some files replaced.
//!
//! Only the ancestors of replaced files and of kustomizations are created as directories. Every
//! other entry in them is a symlink to the original, so kustomize reads the original content under
//! the same relative paths. Creating an entry fails if its path exists, so nothing is written
//! through a symlink.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

enum TreeEntry {
    Directory,
    File(String),
    Symlink(PathBuf),
}

/// Omits the content of a file, which may be secret.
impl fmt::Debug for TreeEntry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Directory => f.write_str("Directory"),
            Self::File(_) => f.debug_tuple("File").finish_non_exhaustive(),
            Self::Symlink(target) => f.debug_tuple("Symlink").field(target).finish(),
        }
    }
}

#[derive(Debug)]
pub struct SymlinkTree {
    /// The directory that corresponds to the root of the file system.
    root: PathBuf,
    /// Keyed by the original absolute path. A directory sorts before its contents.
    entries: BTreeMap<PathBuf, TreeEntry>,
    /// The canonical paths that the build is known to read, and their ancestors.
    read_paths: BTreeSet<PathBuf>,
}

impl SymlinkTree {
    pub fn new(root: PathBuf) -> Self {
        Self { root, entries: BTreeMap::new(), read_paths: BTreeSet::new() }
    }

    /// Returns the path in this tree that corresponds to the original absolute `path`.
    pub fn map_path(&self, path: &Path) -> PathBuf {
        let names = path.components().filter(|component| matches!(component, Component::Normal(_)));
        self.root.components().chain(names).collect()
    }

    pub fn add_directory(&mut self, canonical_path: &Path) {
        self.entries.extend(
            canonical_path.ancestors().map(|directory| (directory.into(), TreeEntry::Directory)),
        );
    }

    pub fn add_file(&mut self, path: PathBuf, content: String) {
        self.add_entry(path, TreeEntry::File(content));
    }

    pub fn add_symlink(&mut self, path: PathBuf, target: PathBuf) {
        self.add_entry(path, TreeEntry::Symlink(target));
    }

    fn add_entry(&mut self, path: PathBuf, entry: TreeEntry) {
        self.add_directory(path.parent().unwrap_or(&path));
        self.entries.insert(path, entry);
    }

    /// Adds the symlinks on `lexical_path`, so that it resolves to `canonical_path` within this
    /// tree as it does in the original file system.
    pub fn add_symlinks_on_path(
        &mut self,
        lexical_path: &Path,
        canonical_path: &Path,
    ) -> io::Result<()> {
        self.read_paths.extend(canonical_path.ancestors().map(Into::into));
        if lexical_path == canonical_path {
            return Ok(());
        }
        for link in lexical_path.ancestors().filter(|path| path.is_symlink()) {
            let (Some(directory), Some(name)) = (link.parent(), link.file_name()) else { continue };
            self.add_symlink(
                directory.canonicalize()?.join(name),
                self.map_path(&link.canonicalize()?),
            );
        }
        Ok(())
    }

    pub fn write_entries(&self) -> Result<()> {
        for (path, entry) in &self.entries {
            let mapped_path = self.map_path(path);
            let result = match entry {
                TreeEntry::Directory => {
                    fs::create_dir(&mapped_path).and_then(|()| self.symlink_unchanged_entries(path))
                }
                TreeEntry::Symlink(target) => symlink(target, &mapped_path),
                TreeEntry::File(content) => File::create_new(&mapped_path)
                    .and_then(|mut file| file.write_all(content.as_bytes())),
            };
            result.with_context(|| format!("cannot write a copy of {}", path.display()))?;
        }
        Ok(())
    }

    /// Creates a symlink for each entry of the original `directory` that is not in `entries`.
    fn symlink_unchanged_entries(&self, directory: &Path) -> io::Result<()> {
        let paths: Vec<PathBuf> = match fs::read_dir(directory) {
            Ok(listing) => listing.flatten().map(|entry| entry.path()).collect(),
            // A directory without read permission may still have search permission.
            Err(_) => {
                let known_paths =
                    self.read_paths.iter().filter(|path| path.parent() == Some(directory));
                known_paths.cloned().collect()
            }
        };
        let mut unchanged = paths.iter().filter(|path| !self.entries.contains_key(*path));
        unchanged.try_for_each(|path| symlink(path, self.map_path(path)))
    }
}

#[cfg(windows)]
fn symlink(target: &Path, link: impl AsRef<Path>) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_file() { symlink_file(target, link) } else { symlink_dir(target, link) }
}
