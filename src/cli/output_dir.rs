//! The `--output-dir` mode: writes one file per resource. All files are staged in a temporary
//! directory, and then moved to the output directory.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::console::Console;
use super::existing_files::ExistingFiles;
use super::file_names::{FileNameAllocator, Template};
use super::inputs::Input;
use super::permissions;
use crate::classify::{Item, Plan};
use crate::krm::{Object, is_resource_sequence};
use crate::output::IndentWriter;
use crate::parser::Field;
use crate::report::Subject;
use crate::rewrite::{OutputDocument, StreamWriter, visit_output_documents};
use crate::system::DeferredSignals;

#[derive(Debug)]
pub struct OutputDirectory {
    pub path: PathBuf,
    /// The value of `--name`, or `None` for the default file names.
    pub name_template: Option<Template>,
    pub overwrite_policy: OverwritePolicy,
}

/// The behavior when an output path already exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverwritePolicy {
    /// Fails without writing any file.
    Reject,
    /// Replaces the file if it contains the same resource, and otherwise allocates another name.
    Replace,
}

/// The files that have been written to the staging directory.
#[derive(Debug, Default)]
struct StagedFiles {
    relative_paths: Vec<String>,
    /// A warning for each document that is not a resource.
    warnings: Vec<String>,
}

impl OutputDirectory {
    /// Writes each resource of `plans` to its own file. `plans` and `inputs` correspond by index.
    pub fn write_resources(
        &self,
        plans: &[Plan],
        inputs: &[Input],
        console: &mut Console,
    ) -> Result<()> {
        ensure!(
            plans.iter().any(has_resource_or_list),
            "the input has neither a resource nor a list, so nothing was written; the command that \
             produced the input may have failed"
        );
        let signals = DeferredSignals::new();
        let is_new_directory = !self.path.exists();
        let parent = if is_new_directory {
            Path::new(".").join(self.path.parent().unwrap_or(&self.path))
        } else {
            self.path.clone()
        };
        let temporary_directory = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::Builder::new().prefix(".unlist-").tempdir_in(&parent));
        let temporary_directory = temporary_directory.with_context(|| {
            format!("cannot create the output directory {}", self.path.display())
        })?;
        let staging_directory = temporary_directory.path().join("new");
        let StagedFiles { relative_paths, warnings } = self
            .stage_files(plans, inputs, &staging_directory, &signals)
            .context("nothing was written")?;
        if is_new_directory {
            fs::rename(&staging_directory, &self.path).with_context(|| {
                format!("cannot create the output directory {}", self.path.display())
            })?;
        } else {
            self.move_staged_files(&relative_paths, &staging_directory)?;
        }
        warnings.iter().for_each(|warning| console.log_message(warning));
        let plural_suffix = if relative_paths.len() == 1 { "" } else { "s" };
        console.log_message(format!(
            "wrote {} file{plural_suffix} to {}",
            relative_paths.len(),
            self.path.display()
        ));
        Ok(())
    }

    fn stage_files(
        &self,
        plans: &[Plan],
        inputs: &[Input],
        staging_directory: &Path,
        signals: &DeferredSignals,
    ) -> Result<StagedFiles> {
        fs::create_dir(staging_directory)?;
        let existing_files = (self.overwrite_policy == OverwritePolicy::Replace)
            .then(|| ExistingFiles::new(&self.path));
        let mut allocator = FileNameAllocator::new(self.name_template.as_ref(), existing_files);
        let mut staged = StagedFiles::default();
        for (plan, input) in plans.iter().zip(inputs) {
            let path =
                if let Input::File { path, .. } = input { path } else { Path::new("/dev/stdin") };
            let source_metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file);
            let is_piped = source_metadata.is_none() || matches!(input, Input::Stdin);
            let mut stage_document = |document: OutputDocument| {
                let Some(item) = document.get_resource() else { return Ok(()) };
                signals.fail_if_interrupted()?;
                let relative_path = allocator.allocate_path(&item.object(), plan.source.format);
                let is_private = is_piped && may_contain_secret(item);
                self.stage_file(
                    document,
                    staging_directory,
                    &relative_path,
                    source_metadata.clone(),
                    is_private,
                )?;
                staged.warnings.extend(format_non_resource_warning(&item.object(), &relative_path));
                staged.relative_paths.push(relative_path);
                anyhow::Ok(())
            };
            let mut result = Ok(());
            visit_output_documents(plan, |document| {
                if result.is_ok() {
                    result = stage_document(document);
                }
            });
            result?;
        }
        Ok(staged)
    }

    /// Writes `document` to `relative_path` in `staging_directory`. Fails if an existing entry in
    /// the output directory conflicts with `relative_path`. The file gets no permission that
    /// `source_metadata` or the replaced file lacks, and is accessible only to its owner if
    /// `is_private`.
    fn stage_file(
        &self,
        document: OutputDocument,
        staging_directory: &Path,
        relative_path: &str,
        source_metadata: Option<fs::Metadata>,
        is_private: bool,
    ) -> Result<()> {
        let (staged_path, destination) =
            (staging_directory.join(relative_path), self.path.join(relative_path));
        let existing_metadata = fs::symlink_metadata(&destination).ok();
        ensure!(
            existing_metadata
                .as_ref()
                .is_none_or(|metadata| self.overwrite_policy == OverwritePolicy::Replace
                    && !metadata.is_dir()),
            "{} already exists; remove it, choose another output directory, or pass --overwrite",
            destination.display()
        );
        for directory in Path::new(relative_path)
            .ancestors()
            .skip(1)
            .filter(|ancestor| ancestor.file_name().is_some())
            .map(|ancestor| self.path.join(ancestor))
        {
            ensure!(
                !directory.is_symlink() && !directory.is_file(),
                "{} must be a directory, but is a symlink or a file; remove it, or choose another \
                 output directory",
                directory.display()
            );
        }
        let write_file = || {
            if relative_path.contains('/') {
                fs::create_dir_all(staged_path.parent().unwrap_or(staging_directory))?;
            }
            let reference_metadata: Vec<_> = source_metadata
                .into_iter()
                .chain(existing_metadata.clone().filter(fs::Metadata::is_file))
                .collect();
            let mut file = permissions::create_file(&staged_path, &reference_metadata, is_private)?;
            let mut writer = IndentWriter::new(&mut file);
            let mut stream = StreamWriter::new(&mut writer, document.source().format);
            stream.write_document(document);
            stream.finish();
            writer.finish()?;
            if existing_metadata.is_some() { file.sync_all() } else { Ok(()) }
        };
        write_file().with_context(|| format!("cannot write {}", destination.display()))
    }

    fn move_staged_files(&self, relative_paths: &[String], staging_directory: &Path) -> Result<()> {
        for (moved_count, relative_path) in relative_paths.iter().enumerate() {
            let path = self.path.join(relative_path);
            let move_file = || {
                fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
                let staged = TempPath::try_from_path(staging_directory.join(relative_path))?;
                match self.overwrite_policy {
                    OverwritePolicy::Reject => anyhow::Ok(staged.persist_noclobber(&path)?),
                    OverwritePolicy::Replace => Ok(staged.persist(&path)?),
                }
            };
            let result = move_file();
            if result.is_err() && self.overwrite_policy == OverwritePolicy::Reject {
                // Roll back, because partial output could be mistaken for complete output.
                relative_paths[..moved_count]
                    .iter()
                    .for_each(|relative_path| drop(fs::remove_file(self.path.join(relative_path))));
            }
            result.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

fn is_resource(object: &Object) -> bool {
    object.kind.is_some() && object.is_named() && !object.is_kustomization()
}

/// Whether `plan` contains a resource or a list. A dump contains neither if the command that
/// produced the dump failed before or within its first lines.
fn has_resource_or_list(plan: &Plan) -> bool {
    let mut objects = plan.iter_items().map(|item| item.object());
    plan.has_lists()
        || plan.source.roots().any(is_resource_sequence)
        || objects
            .any(|object| is_resource(&object) || object.has_list_suffix() || object.is_encrypted())
}

/// Returns the warning for writing `object` to `file_name`, or `None` if `object` is a resource.
fn format_non_resource_warning(object: &Object, file_name: &str) -> Option<String> {
    (!is_resource(object)).then(|| {
        let (position, subject) = (object.node.to_position(), Subject::from_object(object));
        format!(
            "warning: {position}: {subject} is not a Kubernetes resource with a kind and a name, \
             and is written to {file_name}"
        )
    })
}

/// Whether `item` is a Secret, or has an unsplit `items` field that may contain a Secret.
fn may_contain_secret(item: Item) -> bool {
    item.object().kind == Some("Secret") || item.node().get(Field::Items).is_some()
}
