//! Extracts the deployed paths and the kustomize patches from Flux and Argo CD resources.

use std::path::Path;
use std::rc::Rc;

use super::Host;
use super::directories::DirectoryReader;
use super::gitops_schema::{
    ApplicationSpec, DirectoryOptions, FluxKustomizationSpec, GitOpsResource, GitRepositorySpec,
    HelmReleaseSpec, KustomizeOptions, StringOperation,
};
use super::host::{ARGO_CD_GROUP, FLUX_HELM_GROUP, FLUX_KUSTOMIZE_GROUP};
use super::path_resolver::{DeclaredPath, Location};
use super::source_index::SourceRef;
use crate::fix::PatchEntry;
use crate::krm::Object;
use crate::kustomize::model::{
    BuildFile, NodeRef, Patch, Selector, WrittenFields, collect_loaded_documents, deserialize_node,
};
use crate::parser::Source;

const FLUX_SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

/// A directory or a chart that a Flux or Argo CD resource deploys.
#[derive(Debug)]
pub(super) struct GitOpsTarget {
    /// The GitOps resource that declares the target, or a patch for such a resource.
    pub resource: NodeRef,
    /// The API group of the GitOps resource.
    pub group: &'static str,
    /// `None` for a chart from a Helm repository, and for a patch that sets no path.
    pub path: Option<DeclaredPath>,
    /// `None` until `path` is resolved.
    pub location: Option<Location>,
    pub source: SourceRef,
    pub reader: DirectoryReader,
    /// The string nodes that contain the paths of the components.
    pub components: Vec<NodeRef>,
    pub ignores_missing_components: bool,
    /// An Application's `kustomize.version`. Empty if the field is not set.
    pub kustomize_version: String,
    pub patches: Vec<EmbeddedPatch>,
}

/// A strategic-merge patch, or the operations of a JSON patch.
#[derive(Debug)]
pub(super) struct EmbeddedPatch {
    pub document: NodeRef,
    pub entry: PatchEntry,
    pub target: Option<Selector>,
    pub writes: WrittenFields,
}

impl GitOpsTarget {
    fn new(resource: NodeRef, group: &'static str) -> Self {
        let reader = match group {
            ARGO_CD_GROUP => DirectoryReader::ArgoCd(DirectoryOptions::default()),
            _ => DirectoryReader::Flux,
        };
        Self {
            resource,
            group,
            path: None,
            location: None,
            source: SourceRef::Unspecified,
            reader,
            components: Vec::new(),
            ignores_missing_components: false,
            kustomize_version: String::new(),
            patches: Vec::new(),
        }
    }

    /// Whether `host` reconciles resources of this target's API group.
    pub fn is_reconciled_by(&self, host: Host) -> bool {
        host.tool.gitops_groups.contains(&self.group)
    }

    /// Returns the canonical path of the deployed local directory, or of the probable directory if
    /// the path is unresolved. Returns `None` if no local directory is known.
    pub fn get_directory(&self) -> Option<&Path> {
        match self.location.as_ref()? {
            Location::Local(directory) => Some(directory),
            Location::Unresolved(path) => path.probable_directory.as_deref(),
            Location::External => None,
        }
    }

    /// Returns `host` with the kustomize version that this target selects, or `None` if
    /// `kustomize_version` applies to `host` and is not a valid kustomize version.
    pub fn select_host(&self, host: Host) -> Option<Host> {
        if self.kustomize_version.is_empty() || !host.is_explicit() || !self.is_reconciled_by(host)
        {
            return Some(host);
        }
        Host::from_kustomize_version(&self.kustomize_version)
    }
}

pub(super) fn is_helm_release(object: &Object) -> bool {
    object.kind == Some("HelmRelease") && object.group() == FLUX_HELM_GROUP
}

#[derive(Clone, Copy, Debug)]
enum GitOpsKind {
    FluxKustomization,
    HelmRelease,
    GitRepository,
    /// An Application or an ApplicationSet.
    Application,
}

impl GitOpsKind {
    fn from_object(object: &Object) -> Option<Self> {
        match (object.kind?, object.group()) {
            ("Kustomization", FLUX_KUSTOMIZE_GROUP) => Some(Self::FluxKustomization),
            ("HelmRelease", FLUX_HELM_GROUP) => Some(Self::HelmRelease),
            ("GitRepository", FLUX_SOURCE_GROUP) => Some(Self::GitRepository),
            ("Application" | "ApplicationSet", ARGO_CD_GROUP) => Some(Self::Application),
            _ => None,
        }
    }
}

/// Iterates over the Flux and Argo CD resources in `source` that deploy a path or a chart, or that
/// declare a git repository.
pub(super) fn iter_gitops_resources(source: &Source) -> impl Iterator<Item = Object<'_>> {
    // A text search is much faster than inspecting each document. A backslash also counts as a
    // match, because an escape sequence can encode any API group.
    let search_terms = [".toolkit.fluxcd.io", ARGO_CD_GROUP, "\\"];
    let may_contain_group = search_terms.iter().any(|term| source.text().as_str().contains(term));
    let roots = may_contain_group.then(|| source.roots());
    let objects = roots.into_iter().flatten().flat_map(collect_loaded_documents);
    objects.filter(|object| GitOpsKind::from_object(object).is_some())
}

/// Whether a file contains resources or patches. A field that a patch omits keeps its value,
/// whereas a field that a resource omits has its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileRole {
    Resources,
    Patch,
}

/// The GitOps targets and git repositories that have been found in the searched files.
#[derive(Debug, Default)]
pub(super) struct Declarations {
    pub gitops_targets: Vec<GitOpsTarget>,
    /// The name and the URL of each Flux GitRepository.
    pub git_repositories: Vec<(String, String)>,
    /// Whether a patch sets the path of a Flux Kustomization.
    pub has_patched_flux_path: bool,
}

impl Declarations {
    pub fn search_file(&mut self, file: &BuildFile, role: FileRole) {
        // A HelmRelease has no path, so it is relevant only if it may contain a patch for a
        // list-like resource.
        let is_relevant =
            |object: Object| !is_helm_release(&object) || object.node.raw_text().contains("List");
        if !iter_gitops_resources(&file.source).any(is_relevant) {
            return;
        }
        // The pruned index omits the nodes under `spec`, so parse the file again.
        let Ok(source) = file.source.parse_with_full_index() else { return };
        let file = &Rc::new(BuildFile { path: file.path.clone(), source, parent_string: None });
        for object in iter_gitops_resources(&file.source) {
            let resource = NodeRef::new(file, object.node.id);
            match GitOpsKind::from_object(&object) {
                Some(GitOpsKind::FluxKustomization) => self.add_flux_kustomization(&resource, role),
                Some(GitOpsKind::HelmRelease) => self.add_helm_release(&resource),
                Some(GitOpsKind::Application) => self.add_application(&resource),
                Some(GitOpsKind::GitRepository) => {
                    let spec: GitRepositorySpec = read_spec(&resource);
                    self.git_repositories
                        .push((object.name().unwrap_or_default().into(), spec.url));
                }
                None => {}
            }
        }
    }

    /// Adds a GitOps target for each path or component that the JSON patch `document` sets on the
    /// resources that `selector` matches.
    pub fn search_json_patch(&mut self, document: &NodeRef, selector: &Selector) {
        let group = match &*selector.kind {
            "Kustomization" => FLUX_KUSTOMIZE_GROUP,
            "Application" | "ApplicationSet" => ARGO_CD_GROUP,
            _ => return,
        };
        let operations: Vec<StringOperation> = deserialize_node(document.node());
        for StringOperation { path: pointer, value } in operations {
            let path = match Vec::from_iter(pointer.split('/'))[..] {
                ["", "spec", "path"]
                | ["", "spec", .., "source" | "drySource", "path"]
                | ["", "spec", .., "sources", _, "path"] => DeclaredPath::from_text(&value),
                ["", "spec", .., "components"] | ["", "spec", .., "components", _] => {
                    DeclaredPath::FromPatchTarget
                }
                _ => continue,
            };
            self.has_patched_flux_path |= pointer == "/spec/path";
            let gitops_target = GitOpsTarget::new(document.clone(), group);
            self.gitops_targets.push(GitOpsTarget { path: Some(path), ..gitops_target });
        }
    }

    fn add_flux_kustomization(&mut self, resource: &NodeRef, role: FileRole) {
        let FluxKustomizationSpec { path, source_ref } = read_spec(resource);
        let is_declared = role == FileRole::Resources || !path.is_empty();
        self.has_patched_flux_path |= role == FileRole::Patch && is_declared;
        let gitops_target = GitOpsTarget {
            path: is_declared.then(|| DeclaredPath::from_text(&path)),
            source: SourceRef::from_flux(source_ref),
            ..GitOpsTarget::new(resource.clone(), FLUX_KUSTOMIZE_GROUP)
        };
        self.add_gitops_target(gitops_target, read_spec(resource));
    }

    fn add_helm_release(&mut self, resource: &NodeRef) {
        for post_renderer in read_spec::<HelmReleaseSpec>(resource).post_renderers {
            let gitops_target = GitOpsTarget::new(resource.clone(), FLUX_HELM_GROUP);
            self.add_gitops_target(gitops_target, post_renderer.kustomize);
        }
    }

    fn add_application(&mut self, resource: &NodeRef) {
        for source in read_spec::<ApplicationSpec>(resource).into_sources() {
            let gitops_target = GitOpsTarget {
                path: (!source.path.is_empty()).then(|| DeclaredPath::from_text(&source.path)),
                source: SourceRef::from_argo_cd(&source.repo_url),
                reader: DirectoryReader::ArgoCd(source.directory),
                ..GitOpsTarget::new(resource.clone(), ARGO_CD_GROUP)
            };
            self.add_gitops_target(gitops_target, source.kustomize);
        }
    }

    fn add_gitops_target(&mut self, mut gitops_target: GitOpsTarget, options: KustomizeOptions) {
        let file = &gitops_target.resource.file;
        let merge_patches = options.patches_strategic_merge.iter().map(|patch| EmbeddedPatch {
            document: NodeRef::new(file, patch.id),
            entry: PatchEntry::PatchesStrategicMerge,
            target: None,
            writes: WrittenFields::empty(),
        });
        gitops_target.patches.extend(merge_patches);
        for patch in &options.patches {
            let text = patch.patch.as_ref().map(|text| NodeRef::new(file, text.id));
            let Some(patch_file) = text.as_ref().and_then(BuildFile::from_embedded_yaml) else {
                continue;
            };
            // An embedded patch for another GitOps resource may itself set a path or patches.
            self.search_file(&patch_file, FileRole::Patch);
            for embedded_patch in collect_patch_documents(patch, &patch_file) {
                if let Some(target) = &patch.target {
                    self.search_json_patch(&embedded_patch.document, target);
                }
                gitops_target.patches.push(embedded_patch);
            }
        }
        let components = options.components.iter().filter(|entry| !entry.value.is_empty());
        gitops_target.components = components.map(|entry| NodeRef::new(file, entry.id)).collect();
        if !gitops_target.components.is_empty() {
            gitops_target.path.get_or_insert(DeclaredPath::FromPatchTarget);
        }
        gitops_target.ignores_missing_components = options.ignore_missing_components;
        gitops_target.kustomize_version = options.version;
        self.gitops_targets.push(gitops_target);
    }
}

fn read_spec<Spec: Default + serde::de::DeserializeOwned>(resource: &NodeRef) -> Spec {
    deserialize_node::<GitOpsResource<Spec>>(resource.node()).spec
}

fn collect_patch_documents(patch: &Patch, patch_file: &Rc<BuildFile>) -> Vec<EmbeddedPatch> {
    let to_patch = |document: Object| EmbeddedPatch {
        document: NodeRef::new(patch_file, document.node.id),
        entry: PatchEntry::Patches,
        target: patch.target.clone(),
        writes: WrittenFields::from_patch(&document, &patch.options),
    };
    patch_file.source.roots().flat_map(collect_loaded_documents).map(to_patch).collect()
}
