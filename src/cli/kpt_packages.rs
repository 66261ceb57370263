//! Prevents `--in-place` from breaking upstream updates of a kpt package.

use std::path::Path;

use anyhow::{Context, Result, bail};
use foldhash::HashSet;

use super::console::Console;
use super::inputs::Input;
use crate::krm::{KPTFILE, UpdateStrategy};
use crate::parser::{IndexMode, Source};
use crate::system::LimitedReader;

/// Fails if `kpt pkg update` would no longer apply upstream changes to one of `rewritten_inputs`.
/// Uses the nearest Kptfile with an `upstream`, even if that Kptfile is above the path arguments.
pub fn ensure_updates_still_apply<'i>(
    rewritten_inputs: impl Iterator<Item = &'i Input>,
    console: &mut Console,
) -> Result<()> {
    let mut visited_directories = HashSet::default();
    for input in rewritten_inputs {
        let Input::File { path, canonical_path } = input else { continue };
        let format_error_context =
            || format!("cannot rewrite {}, so no file was changed", path.display());
        for directory in canonical_path.ancestors().skip(1) {
            if !visited_directories.insert(directory) {
                break;
            }
            let kptfile = directory.join(KPTFILE);
            match read_update_strategy(&kptfile).with_context(format_error_context)? {
                None => continue,
                Some(UpdateStrategy::KeepsLocalFile) => bail!(
                    "{}: {} has an `upstream`, and `kpt pkg update` would no longer apply upstream \
                     changes to the split lists. Split the lists upstream, or write a copy with \
                     `kpt fn source PACKAGE | unlist | kpt fn sink NEW`. If the package has no \
                     local edits to keep, set `upstream.updateStrategy: force-delete-replace` \
                     instead, and pass `--strategy force-delete-replace` to every update",
                    format_error_context(),
                    kptfile.display(),
                ),
                Some(UpdateStrategy::ReplacesLocalFile(strategy)) => console.log_message(format!(
                    "{} has an `upstream`: pass `--strategy {strategy}` to every `kpt pkg update`, \
                     and run unlist again after each update. Without that flag, kpt reverts to \
                     resource-merge and ignores upstream changes to the split lists",
                    kptfile.display(),
                )),
            }
            break;
        }
    }
    Ok(())
}

/// Returns the update strategy in `kptfile`, or `None` if the file is missing or has no `upstream`.
fn read_update_strategy(kptfile: &Path) -> Result<Option<UpdateStrategy>> {
    if !kptfile.is_file() {
        return Ok(None);
    }
    let bytes = LimitedReader::default().read_file(kptfile)?;
    let source = Source::parse(&kptfile.to_string_lossy(), bytes, IndexMode::Pruned)?;
    Ok(source.roots().find_map(UpdateStrategy::from_kptfile))
}
