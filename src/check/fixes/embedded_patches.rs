//! Selects the fixes for patches that are embedded in a Flux or Argo CD resource.
//!
//! Both tools append these patches to the `patches` of the deployed kustomization. The patches
//! therefore run after its components, and before its `namespace`, `namePrefix` and `nameSuffix`.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use crate::check::Repository;
use crate::check::directories::DirectoryReader;
use crate::check::gitops::{EmbeddedPatch, GitOpsTarget};
use crate::check::host::FLUX_HELM_GROUP;
use crate::fix::Fix;
use crate::krm::{Identity, Object};
use crate::kustomize::analysis::{PatchTargets, ResourceSet, build_patch_edit};
use crate::kustomize::model::{BuildFile, Kustomization, NodeAddress, Selector, WrittenFields};
use crate::system::join_lexically;

/// The kustomizations and unlisted files, keyed by canonical path. The paths under a directory sort
/// directly after that directory.
#[derive(Debug)]
pub struct PathIndex<'t> {
    kustomizations: BTreeMap<&'t Path, &'t Kustomization>,
    plain_files: BTreeMap<&'t Path, &'t BuildFile>,
}

impl<'t> PathIndex<'t> {
    pub fn new(repository: &'t Repository<'t>) -> Self {
        let kustomizations = repository.kustomizations.loaded.iter();
        Self {
            kustomizations: kustomizations
                .map(|kustomization| (&*kustomization.directory, &**kustomization))
                .collect(),
            plain_files: repository
                .unlisted_files
                .iter()
                .map(|file| (&*file.path, &**file))
                .collect(),
        }
    }

    /// Returns the fix for each patch of `gitops_target` whose kind ends in `List`.
    pub fn find_fixes(&self, gitops_target: &'t GitOpsTarget) -> HashMap<NodeAddress, Fix> {
        let mut resources = self.load_resources(gitops_target);
        let mut fixes = HashMap::default();
        for patch in &gitops_target.patches {
            let document = Object::new(patch.document.node());
            if document.has_list_suffix() {
                fixes.insert(patch.document.address(), find_fix(patch, &mut resources));
            }
            let kind_selector = Selector::new(document.kind.unwrap_or_default(), "");
            resources.record_writes(patch.writes, patch.target.as_ref().unwrap_or(&kind_selector));
        }
        fixes
    }

    /// Returns the resources in their state before the first patch of `gitops_target` runs.
    fn load_resources(&self, gitops_target: &'t GitOpsTarget) -> ResourceSet<'t> {
        let (mut resources, mut replayer) = (ResourceSet::default(), PatchTargets::default());
        if gitops_target.group == FLUX_HELM_GROUP {
            // A post-renderer's input has no previous IDs, so a patch without a `target` has the
            // current ID of its resource.
            let documents = gitops_target.patches.iter().filter(|patch| patch.target.is_none());
            let mut objects =
                Vec::from_iter(documents.map(|patch| Object::new(patch.document.node())));
            objects.sort_by_key(Identity::from_object);
            objects.dedup_by_key(|object| Identity::from_object(object));
            objects.iter().for_each(|object| resources.add_object(object));
            return resources;
        }
        let Some(directory) = gitops_target.get_directory() else { return resources };
        if let Some(root) = self.kustomizations.get(directory) {
            replayer.replay_through_patches(root, &mut resources);
        } else if gitops_target.reader == DirectoryReader::Flux {
            self.add_plain_directory(directory, &mut resources);
        }
        for entry in &gitops_target.components {
            let path = join_lexically(directory, entry.node().text().unwrap_or_default());
            match path.canonicalize().ok().and_then(|path| self.kustomizations.get(&*path)) {
                Some(component) => replayer.replay_kustomization(component, &mut resources),
                None => resources.mark_incomplete(),
            }
        }
        resources
    }

    /// Adds to `resources` what Flux's generated kustomization lists: each unlisted file under
    /// `directory`, and each outermost kustomization as a base.
    fn add_plain_directory(&self, directory: &'t Path, resources: &mut ResourceSet<'t>) {
        let files = self.plain_files.range(directory..);
        for (_, file) in files.take_while(|(path, _)| path.starts_with(directory)) {
            resources.add_file(file);
        }
        let kustomizations = self.kustomizations.range(directory..);
        let mut last_base = None;
        for (path, base) in kustomizations.take_while(|(path, _)| path.starts_with(directory)) {
            if last_base.is_none_or(|outer_base| !path.starts_with(outer_base)) {
                PatchTargets::default().replay_base(base, resources);
                last_base = Some(path);
            }
        }
    }
}

fn find_fix<'t>(patch: &'t EmbeddedPatch, resources: &mut ResourceSet<'t>) -> Fix {
    let document = Object::new(patch.document.node());
    let edit = build_patch_edit(&document, patch.writes.contains(WrittenFields::KIND));
    let entry = patch.entry;
    if patch.target.is_some() {
        return Fix::KeepPatchTarget(edit);
    }
    match resources.find_target(&document) {
        Some(target) => {
            let location = document.node.to_position().to_string();
            Fix::AddPatchTarget { edit, entry, location, target, is_in_component: false }
        }
        None => Fix::WritePatchTarget { edit, entry },
    }
}
