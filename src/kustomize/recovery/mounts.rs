//! Finds the kustomization's path in the repository, from inside a container.
//!
//! The transformer file mounts the kustomization's directory as the working directory, and the
//! user's `--mount` flag mounts the repository. `/proc/self/mountinfo` gives the source path of
//! each mount. The first source, relative to the second, is the directory's path in the repository.

use std::path::{Path, PathBuf};

use crate::kustomize::model::REPOSITORY_PATH;

/// Returns the kustomization's directory and the root of the mount that contains it. Both are
/// `working_directory` unless that directory is found in the repository mount.
pub fn find_directory_and_mount_root(working_directory: PathBuf) -> (PathBuf, Option<PathBuf>) {
    match find_repository_directory(&working_directory) {
        Some(directory) => (directory, Some(REPOSITORY_PATH.into())),
        None => (working_directory.clone(), Some(working_directory)),
    }
}

/// Returns the path of `working_directory` under [`REPOSITORY_PATH`], or `None` if the repository
/// mount does not contain it.
fn find_repository_directory(working_directory: &Path) -> Option<PathBuf> {
    let mountinfo = std::fs::read_to_string("/proc/self/mountinfo").ok()?;
    let host_directory = find_mount_source(&mountinfo, working_directory)?;
    let host_repository = find_mount_source(&mountinfo, Path::new(REPOSITORY_PATH))?;
    let relative_path = host_directory.strip_prefix(host_repository).ok()?;
    let directory: PathBuf = Path::new(REPOSITORY_PATH).iter().chain(relative_path).collect();
    // Compare by device and inode, not by content: overlays often have identical files.
    same_file::is_same_file(&directory, working_directory).ok()?.then_some(directory)
}

/// Returns the source path of the last mount at `mount_point`. Each line of `mountinfo` has the
/// format `ID PARENT DEVICE SOURCE MOUNT-POINT OPTIONS…`.
fn find_mount_source(mountinfo: &str, mount_point: &Path) -> Option<PathBuf> {
    mountinfo.lines().rev().find_map(|line| {
        let mut fields = line.split(' ').skip(3).map(unescape_field);
        let source = fields.next()?;
        (fields.next()? == mount_point).then_some(source)
    })
}

/// Decodes the octal escapes in a `mountinfo` field: `my\040app` becomes `my app`.
fn unescape_field(field: &str) -> PathBuf {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes
        .iter()
        .fold(field.to_owned(), |text, (escape, character)| text.replace(escape, character))
        .into()
}
