//! Rewrites files for `--in-place`. Every new file is staged in the directory of its original
//! before any original is replaced.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;

use super::console::Console;
use super::inputs::Input;
use super::permissions;
use crate::classify::{Disposition, Item, ListRule, Plan, find_dropped_fields};
use crate::krm::is_resource_sequence;
use crate::output::{DisplayName, IndentWriter};
use crate::parser::{DecodedText, Encoding, Format, Source};
use crate::report::{Subject, format_kind_pattern};
use crate::rewrite::{StreamWriter, visit_output_documents};
use crate::system::{DeferredSignals, LimitedReader};

#[derive(Debug)]
struct StagedFile<'a> {
    source: &'a Source,
    /// The temporary file with the new content.
    temporary_path: TempPath,
    /// The canonical path of the file to replace.
    target_path: PathBuf,
}

/// Whether the source of `plan` contains a list, or a YAML sequence of resources. A JSON array
/// without a list is not rewritten, because a `.json` file has no other way to store multiple
/// resources.
pub fn needs_rewrite(plan: &Plan) -> bool {
    plan.has_lists()
        || (plan.source.format == Format::Yaml && plan.source.roots().any(is_resource_sequence))
}

/// Replaces each of `inputs` whose plan needs a rewrite. `plans` and `inputs` correspond by index.
/// No file is changed if staging fails for any file.
pub fn rewrite_files(plans: &[Plan], inputs: &[Input], console: &mut Console) -> Result<()> {
    let format_error_context =
        |source: &Source| format!("cannot rewrite {}, so no file was changed", source.name);
    let signals = DeferredSignals::new();
    let mut staged_files = Vec::new();
    for (plan, input) in plans.iter().zip(inputs) {
        let Input::File { path, .. } = input else {
            bail!("--in-place cannot rewrite stdin; pass files or directories")
        };
        if needs_rewrite(plan) {
            signals.fail_if_interrupted()?;
            staged_files
                .push(stage_file(plan, path).with_context(|| format_error_context(plan.source))?);
        }
    }
    for file in &staged_files {
        file.ensure_unmodified().with_context(|| format_error_context(file.source))?;
    }
    // After this check, signals are deferred until every file has been replaced.
    signals.fail_if_interrupted()?;
    for file in staged_files {
        let (name, encoding) = (&file.source.name, file.source.encoding);
        // Check again, because the file may have been modified while earlier files were renamed.
        let result = file
            .ensure_unmodified()
            .and_then(|()| Ok(file.temporary_path.persist(file.target_path)?));
        result.with_context(|| format!("cannot replace {name}"))?;
        console.log_message(format!(
            "rewrote {name}{}",
            if encoding == Encoding::Utf16 { " as UTF-8" } else { "" }
        ));
    }
    Ok(())
}

impl StagedFile<'_> {
    /// Fails if the content at `target_path` differs from `source`.
    fn ensure_unmodified(&self) -> Result<()> {
        let current_text =
            DecodedText::new("", LimitedReader::default().read_file(&self.target_path)?);
        let is_unmodified =
            current_text.is_ok_and(|decoded| decoded.content == self.source.text().as_str());
        ensure!(is_unmodified, "the file has changed since it was read; run unlist again");
        Ok(())
    }
}

/// Writes the output of `plan` to a temporary file in the same directory as the file at `path`.
fn stage_file<'a>(plan: &Plan<'a>, path: &Path) -> Result<StagedFile<'a>> {
    let source = plan.source;
    ensure_no_content_is_dropped(plan)?;
    let object_count = plan.iter_resources().filter(|item| !item.node().is_null()).count();
    ensure!(
        object_count <= 1
            || !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")),
        "the file would contain {object_count} objects, and kustomize silently reads only the \
         first object of a .json file; use --output-dir to write one file per object"
    );
    // Replace the canonical target, so that symlinks to the file are preserved.
    let target_path = path.canonicalize()?;
    let metadata = fs::metadata(&target_path)?;
    ensure!(metadata.is_file(), "the path is not a regular file");
    let mut file = tempfile::Builder::new()
        .prefix(".unlist-")
        .tempfile_in(target_path.parent().unwrap_or(path))?;

    let mut writer = IndentWriter::new(file.as_file_mut());
    if source.encoding == Encoding::Utf8WithBom {
        writer.write_byte_order_mark();
    }
    let mut stream =
        StreamWriter::new(&mut writer, if object_count > 1 { Format::Yaml } else { source.format });
    visit_output_documents(plan, |document| stream.write_document(document));
    stream.finish();
    writer.finish()?;

    permissions::copy_mode_and_owner(file.as_file(), &metadata)?;
    file.as_file().sync_all()?;
    Ok(StagedFile { source, temporary_path: file.into_temp_path(), target_path })
}

/// Fails if a split would drop a list field that has content, unless `--split` names the list's
/// kind. The other modes only warn, because they do not modify their input.
fn ensure_no_content_is_dropped(plan: &Plan) -> Result<()> {
    for list in plan.iter_items().filter(is_implicitly_split).map(|item| item.object()) {
        if let Some(dropped_field) =
            find_dropped_fields(&list).iter().find(|field| field.has_content)
        {
            let flag_hint = format_kind_pattern(&list).map_or_default(|kind| {
                format!(
                    ", pass `--split {kind}` to discard the field, or pass `--keep {kind}` to keep \
                     the list unsplit"
                )
            });
            bail!(
                "splitting {} on line {} would discard its `{}` field; remove the field{flag_hint}",
                Subject::from_object(&list),
                list.node.find_line_number(),
                DisplayName(dropped_field.key),
            );
        }
    }
    Ok(())
}

/// Whether `item` is a list that is split although `--split` does not name its kind.
fn is_implicitly_split(item: &Item) -> bool {
    matches!(item.disposition(), Disposition::Split(rule) if rule != ListRule::Configured)
}
