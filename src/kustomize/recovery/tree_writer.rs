//! Writes the file tree of a second build. It differs from the original tree in these ways:
//!
//! - A document that the loader would drop has a masked `kind`. A generated component, listed first
//!   in the document's kustomization, removes the mask before any of the user's steps runs.
//! - The target of a masked patch gets masked IDs, in its file or from a step before the patch.
//! - The files in the `files` setting are listed under `resources`, with their lists split.
//! - Whole entries and configs are removed: unlist's own steps, `vars`, and steps that cannot be
//!   replayed. A kustomization with an omitted transformer ends with a step that deletes its
//!   resources.
//! - An absolute path points into the copy. A generator's path to an edited file points to the
//!   unedited original.
//! - A file that kustomize reads only partially contains only its first document and its masked
//!   documents.
//! - The last step runs unlist as a subprocess, which captures the resources.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use log::debug;

use super::generated_configs::{
    self, ADD_MASKED_IDS_COMPONENT, CAPTURE_KIND, MASKED_IDS_KIND, STEPS_FILE,
    UNMASK_AFTER_MASKED_IDS_COMPONENT, UNMASK_CHARTS_COMPONENT, mask_kind,
};
use super::masks::format_masked_id_annotations;
use super::setup_error::SetupError;
use super::spec::SecondBuildSpec;
use super::symlink_tree::SymlinkTree;
use crate::classify::Plan;
use crate::krm::iter_source_items;
use crate::kustomize::analysis::InvocationContext;
use crate::kustomize::model::{
    Action, BuildFile, EntryContent, FileUsage, Kustomization, NodeRef, PartialReadCause,
    PathReference, ResourceEntry, Step, find_key_spelling,
};
use crate::parser::Field;
use crate::rewrite::{
    MappingEdit, NewElements, SourceEdits, ValueEdit, build_inherited_fields_edit, format_documents,
};

/// The directory name of the generated component that removes the masks from one kustomization's
/// resources.
const UNMASK_COMPONENT: &str = ".unlist-unmask";

/// Writes the tree for `spec` into the empty `temporary_directory`. Returns the directory to pass
/// to `kustomize build`.
pub fn write_build_tree(spec: &SecondBuildSpec, temporary_directory: &Path) -> Result<PathBuf> {
    let tree = SymlinkTree::new(temporary_directory.join("tree"));
    let (edits, may_change_ids) = (BTreeMap::new(), spec.context.may_change_ids());
    let mut writer = BuildTreeWriter { spec, temporary_directory, tree, edits, may_change_ids };
    writer.mask_documents();
    writer.remove_steps()?;
    for kustomization in spec.context.kustomization.collect_tree() {
        writer.tree.add_directory(&kustomization.directory);
        writer.tree.add_symlinks_on_path(&kustomization.file.path, &kustomization.file.path)?;
        writer.add_unmask_components(kustomization)?;
        writer.add_masked_ids(kustomization)?;
        writer.add_last_steps(kustomization)?;
        writer.add_extra_files(kustomization);
    }
    writer.redirect_references()?;
    writer.apply_edits();
    writer.write_files().context(SetupError::TemporaryDirectory)?;
    Ok(writer.tree.map_path(&spec.context.kustomization.directory))
}

/// The nesting depth and address of a file. YAML that is embedded in a string sorts after the file
/// that contains the string.
type FileKey = (usize, *const BuildFile);

#[derive(Debug)]
struct BuildTreeWriter<'w, 't> {
    spec: &'w SecondBuildSpec<'w, 't>,
    temporary_directory: &'w Path,
    tree: SymlinkTree,
    edits: BTreeMap<FileKey, (&'t BuildFile, SourceEdits)>,
    may_change_ids: bool,
}

impl<'t> BuildTreeWriter<'_, 't> {
    fn get_file_edits(&mut self, file: &'t BuildFile) -> &mut SourceEdits {
        let parent_strings = std::iter::successors(file.parent_string.as_ref(), |string| {
            string.file.parent_string.as_ref()
        });
        let key = (parent_strings.count(), std::ptr::from_ref(file));
        &mut self.edits.entry(key).or_insert_with(|| (file, SourceEdits::default())).1
    }

    fn mask_documents(&mut self) {
        for prediction in &self.spec.masks.documents {
            let kind = mask_kind(prediction.object.kind.unwrap_or_default());
            self.get_file_edits(prediction.file).kinds.insert(prediction.object.node.id, kind);
        }
    }

    /// Removes the current invocation, all later steps, the omitted steps and the unresolved
    /// entries. Fails if a config is listed both before and after the invocation.
    fn remove_steps(&mut self) -> Result<()> {
        let InvocationContext { kustomization: root, index } = self.spec.context;
        let own_and_later_steps = &root.steps[index..];
        let (mut nodes_in_use, mut removed) = (HashSet::new(), Vec::from_iter(own_and_later_steps));
        for kustomization in root.collect_tree() {
            let (kept, omitted) = self.spec.partition_past_steps(kustomization);
            nodes_in_use.extend(kept.iter().flat_map(|step| &step.node_path).map(NodeRef::address));
            for step in omitted {
                let reason = self.spec.get_omission_reason(step);
                debug!("the second build omits {}: {reason}", step.format_name());
                removed.push(step);
            }
            for entry in kustomization.iter_entries() {
                if let EntryContent::Unresolved(_) = entry.content {
                    self.get_file_edits(&entry.node.file).removed_nodes.insert(entry.node.id);
                }
            }
        }
        // One entry may contain several steps, and several entries may refer to one file.
        let find_outermost_unused_node = |step: &'t Step| {
            step.node_path.iter().find(|node| !nodes_in_use.contains(&node.address()))
        };
        for node in removed.into_iter().filter_map(find_outermost_unused_node) {
            self.get_file_edits(&node.file).removed_nodes.insert(node.id);
        }
        for step in own_and_later_steps {
            ensure!(
                find_outermost_unused_node(step).is_some(),
                SetupError::SharedConfig(step.format_name())
            );
        }
        Ok(())
    }

    /// Adds the components that remove the masks from the resources and charts of `kustomization`.
    /// Each kustomization unmasks only its own kinds, so the cost does not grow with the number of
    /// other bases.
    fn add_unmask_components(&mut self, kustomization: &'t Kustomization) -> Result<()> {
        let kinds = self.spec.masks.collect_kinds(&[kustomization]);
        let is_unresolved =
            |entry: &ResourceEntry| matches!(entry.content, EntryContent::Unresolved(_));
        // Removing a remote base may leave the kustomization empty, which kustomize rejects.
        if !kinds.is_empty() || kustomization.iter_entries().any(is_unresolved) {
            let directory = kustomization.directory.join(UNMASK_COMPONENT);
            self.add_file(&directory, "kustomization.yaml", generated_configs::format_component()?);
            self.add_file(
                &directory,
                STEPS_FILE,
                generated_configs::format_unmask_steps(kinds, "unlist-unmask")?,
            );
            self.get_list_additions(kustomization, "components")
                .prepended
                .push(UNMASK_COMPONENT.into());
        }
        if kustomization.steps.iter().any(|step| matches!(step.action, Action::Chart { .. })) {
            let entry = self.symlink_shared_component(kustomization, UNMASK_CHARTS_COMPONENT);
            self.get_list_additions(kustomization, "components").prepended.push(entry);
        }
        Ok(())
    }

    /// Adds masked IDs to the targets of the masked patches in `kustomization`.
    fn add_masked_ids(&mut self, kustomization: &'t Kustomization) -> Result<()> {
        let (mut patches, _) = self.spec.partition_past_steps(kustomization);
        patches.retain(|step| self.spec.masks.needs_masked_ids(step));
        // Prefer editing the file: running a function costs more than building a small base.
        patches.retain(|patch| !self.try_add_masked_id_to_file(patch, kustomization));
        let (transformer_patches, field_patches): (Vec<_>, Vec<_>) =
            patches.into_iter().partition(|step| step.config.is_some());
        if !field_patches.is_empty() {
            for component in [ADD_MASKED_IDS_COMPONENT, UNMASK_AFTER_MASKED_IDS_COMPONENT] {
                let entry = self.symlink_shared_component(kustomization, component);
                self.get_list_additions(kustomization, "components").appended.push(entry);
            }
        }
        for (index, patch) in transformer_patches.into_iter().enumerate() {
            self.add_masked_ids_before(patch, kustomization, &format!("unlist-twins-{index}"))?;
        }
        Ok(())
    }

    /// Adds a masked ID to the target of `patch` in its source file. Returns false if no resource
    /// has the ID of `patch` in its file, or if a step may change IDs.
    fn try_add_masked_id_to_file(&mut self, patch: &Step, owner: &Kustomization) -> bool {
        let resource = self.spec.masks.find_patch_target(patch, owner);
        let (Some(resource), false) = (resource, self.may_change_ids) else { return false };
        let annotations =
            format_masked_id_annotations(&resource.object).into_iter().flatten().collect();
        self.get_file_edits(resource.file).annotations.insert(resource.object.node.id, annotations);
        true
    }

    /// Inserts the steps that add masked IDs before the `transformers` entry of `patch`.
    fn add_masked_ids_before(
        &mut self,
        patch: &'t Step,
        owner: &Kustomization,
        name: &str,
    ) -> Result<()> {
        // A component also edits its parent's resources.
        let scope_root = if owner.is_component { self.spec.context.kustomization } else { owner };
        let kinds = self.spec.masks.collect_kinds(&scope_root.collect_tree());
        let steps = generated_configs::format_subprocess_step(MASKED_IDS_KIND, name)?
            + &generated_configs::format_unmask_steps(kinds, name)?;
        // Inline entries run before file entries, so the new entry must have the same form as the
        // entry of `patch`.
        let entry = patch.entry();
        let is_inline = patch.node_path[1].file.parent_string.as_ref() == Some(entry);
        let new_entry = match is_inline {
            true => steps,
            false => self.add_file(&owner.directory, &format!(".{name}.yaml"), steps),
        };
        self.get_file_edits(&entry.file).inserted_before.insert(entry.id, new_entry);
        Ok(())
    }

    fn add_last_steps(&mut self, kustomization: &'t Kustomization) -> Result<()> {
        let mut steps = String::new();
        if self.spec.has_omitted_transformer(kustomization) {
            steps += &generated_configs::format_delete_all_step()?;
        }
        if self.spec.is_root(kustomization) {
            steps += &generated_configs::format_subprocess_step(CAPTURE_KIND, "unlist-capture")?;
        }
        if !steps.is_empty() {
            let entry = self.add_file(&kustomization.directory, ".unlist-last.yaml", steps);
            self.get_list_additions(kustomization, "transformers").appended.push(entry);
        }
        Ok(())
    }

    /// Lists the files of each `files` setting under `resources`, with their lists split.
    fn add_extra_files(&mut self, kustomization: &'t Kustomization) {
        let own_step = self.spec.is_root(kustomization).then(|| self.spec.context.step());
        let steps = self.spec.context.get_completed_steps(kustomization).iter().chain(own_step);
        for file in steps.filter_map(Step::invocation).flat_map(|invocation| &invocation.files) {
            let plan =
                Plan::new(&file.source, iter_source_items(&file.source), self.spec.classifier);
            let resources = plan.iter_resources().filter(|item| item.node().is_mapping());
            let text = format_documents(resources.map(|item| {
                let (object, mut edit) = (item.object(), build_inherited_fields_edit(item));
                if let (Some(kind), true) = (object.kind, object.has_list_suffix()) {
                    edit.set_value(Field::Kind.name(), ValueEdit::Text(mask_kind(kind).into()));
                }
                (item.node(), edit)
            }));
            self.get_file_edits(file).replacement_text = Some(text);
            let relative_path =
                file.path.strip_prefix(&kustomization.directory).unwrap_or(&file.path);
            self.get_list_additions(kustomization, "resources")
                .appended
                .push(format!("./{}", relative_path.display()));
        }
    }

    /// Adds the file `name` to `directory`, and returns the kustomization entry that refers to it.
    fn add_file(&mut self, directory: &Path, name: &str, content: String) -> String {
        self.tree.add_file(directory.join(name), content);
        name.into()
    }

    /// Adds a symlink to the shared component `name` in the directory of `parent`, and returns the
    /// `components` entry that refers to it.
    fn symlink_shared_component(&mut self, parent: &Kustomization, name: &str) -> String {
        self.tree.add_symlink(parent.directory.join(name), self.temporary_directory.join(name));
        name.into()
    }

    /// Returns the pending additions to the list `field` of `kustomization`.
    fn get_list_additions(
        &mut self,
        kustomization: &'t Kustomization,
        field: &str,
    ) -> &mut NewElements {
        let root = kustomization.file.source.roots().next();
        let key = root.map_or(field, |root| find_key_spelling(root, field)).to_owned();
        self.get_file_edits(&kustomization.file).sequence_insertions.entry(key).or_default()
    }

    /// Makes every path reference resolve inside the copy. The exception is a generator's data file
    /// that the copy edits: its reference points to the unedited original.
    fn redirect_references(&mut self) -> Result<()> {
        let edited_paths: HashSet<&Path> =
            self.edits.values().map(|(file, _)| &*file.path).collect();
        for PathReference { entry, usage, lexical_path, canonical_path } in self.spec.references {
            let Ok(canonical_path) = canonical_path else { continue };
            self.tree.add_symlinks_on_path(lexical_path, canonical_path)?;
            let text = entry.node().text().unwrap_or_default();
            let new_text = if *usage == FileUsage::Parsed {
                let mapped_path = self.tree.map_path(lexical_path);
                Path::new(text).is_absolute().then(|| mapped_path.display().to_string())
            } else {
                let key = text.find('=').map_or("", |offset| &text[..=offset]);
                edited_paths
                    .contains(&**canonical_path)
                    .then(|| format!("{key}{}", lexical_path.display()))
            };
            if let Some(new_text) = new_text {
                self.get_file_edits(&entry.file).scalar_values.insert(entry.id, new_text);
            }
        }
        Ok(())
    }

    /// Adds the edited files to the tree. Embedded YAML is edited first, and becomes an edit of the
    /// file that contains it.
    fn apply_edits(&mut self) {
        while let Some((_, (file, edits))) = self.edits.pop_last() {
            let text = match PartialReadCause::from_source(&file.source) {
                Some(_) if edits.replacement_text.is_none() => {
                    format_first_and_masked_documents(file, &edits)
                }
                _ => edits.apply_to_source(&file.source),
            };
            match &file.parent_string {
                Some(parent_string) => drop(
                    self.get_file_edits(&parent_string.file)
                        .scalar_values
                        .insert(parent_string.id, text),
                ),
                None => self.tree.add_file(file.path.clone(), text),
            }
        }
    }

    fn write_files(&self) -> Result<()> {
        self.tree.write_entries()?;
        self.write_shared_component(
            ADD_MASKED_IDS_COMPONENT,
            &generated_configs::format_subprocess_step(MASKED_IDS_KIND, "unlist-twins")?,
        )?;
        self.write_shared_component(UNMASK_AFTER_MASKED_IDS_COMPONENT, "")?;
        self.write_shared_component(UNMASK_CHARTS_COMPONENT, "")
    }

    fn write_shared_component(&self, name: &str, steps: &str) -> Result<()> {
        let directory = self.temporary_directory.join(name);
        std::fs::create_dir(&directory)?;
        std::fs::write(
            directory.join("kustomization.yaml"),
            generated_configs::format_component()?,
        )?;
        Ok(std::fs::write(directory.join(STEPS_FILE), steps)?)
    }
}

/// Returns the first document of `file` and its masked documents, with `edits` applied. kustomize
/// reads only the first document of the original, but would read every document of a UTF-8 copy.
fn format_first_and_masked_documents(file: &BuildFile, edits: &SourceEdits) -> String {
    let Some(first) = file.source.roots().next() else { return String::new() };
    let mut later_documents: Vec<_> =
        edits.kinds.keys().map(|id| file.source.get_node(*id)).collect();
    later_documents.retain(|node| node.start() >= first.end());
    later_documents.sort_by_key(|node| node.start());
    let pair_with_edit = |node| -> (_, MappingEdit) { (node, edits.build_root_edit(node)) };
    format_documents(std::iter::once(first).chain(later_documents).map(pair_with_edit))
}
