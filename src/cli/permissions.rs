//! Sets the permissions and ownership of output files.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Creates a file at `path` with only the permission bits that all of `reference_metadata` have. If
/// `is_private`, only the owner has access.
#[cfg(unix)]
pub fn create_file(
    path: &Path,
    reference_metadata: &[Metadata],
    is_private: bool,
) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    let max_mode = if is_private { 0o600 } else { 0o666 };
    let mode = reference_metadata.iter().fold(max_mode, |mode, metadata| mode & metadata.mode());
    let file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    // If the group has permissions that other users lack, the file must belong to the group of the
    // reference files. If that is not possible, limit the group to the permissions of other users.
    if (mode >> 3) & !mode & 0o7 != 0 {
        let created_metadata = file.metadata()?;
        let has_common_group =
            reference_metadata.windows(2).all(|pair| pair[0].gid() == pair[1].gid());
        let group_id = reference_metadata.first().map_or(created_metadata.gid(), MetadataExt::gid);
        if !has_common_group
            || (group_id != created_metadata.gid() && fchown(&file, None, Some(group_id)).is_err())
        {
            let restricted_mode =
                created_metadata.mode() & (0o707 | (created_metadata.mode() & 0o7) << 3);
            file.set_permissions(PermissionsExt::from_mode(restricted_mode))?;
        }
    }
    Ok(file)
}

#[cfg(not(unix))]
pub fn create_file(
    path: &Path,
    _reference_metadata: &[Metadata],
    _is_private: bool,
) -> io::Result<File> {
    File::create_new(path)
}

/// Copies the mode and owner in `original_metadata` to `new_file`. Fails if the original file has
/// other hard links.
pub fn copy_mode_and_owner(new_file: &File, original_metadata: &Metadata) -> anyhow::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        anyhow::ensure!(
            original_metadata.nlink() == 1,
            "the file has other hard links, which would keep the old content after an atomic \
             write; replace the hard links with symlinks or copies"
        );
        // Only root may change the owner. For any other user, the file becomes owned by that user,
        // as when an editor saves a file.
        let _ = fchown(new_file, Some(original_metadata.uid()), Some(original_metadata.gid()))
            .or_else(|_| fchown(new_file, None, Some(original_metadata.gid())));
    }
    Ok(new_file.set_permissions(original_metadata.permissions())?)
}
