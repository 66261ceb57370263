//! Derives a `target` that selects the same resource as a patch without a `target`, and no other
//! resource.
//!
//! kustomize matches the two forms differently. A patch without a `target` selects the resource
//! that has had the patch's ID at any time. A `target` compares its name with each resource's
//! original and current name, and independently its namespace with the original and current
//! namespace. This module therefore replays `namespace`, `namePrefix` and `nameSuffix` on the
//! list-like resources of a build.

use foldhash::HashMap;

use crate::fix::{Fix, PatchEdit, PatchEntry};
use crate::krm::{Object, has_list_suffix, strip_x_suffix};
use crate::kustomize::model::{
    Action, BuildFile, EntryContent, Kustomization, NodeAddress, ResourceEntry, Selector, Stage,
    Step, WrittenFields, collect_nested_objects, find_key_spelling,
};
use crate::output::{escape_regex, format_yaml_string};

const DEFAULT_NAMESPACE: &str = "default";

/// The `kind`, `name` and `namespace` of a patch's `target`. The IDs of resources are stored in the
/// same form, so that the two can be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TargetId<'t> {
    kind: &'t str,
    name: String,
    namespace: &'t str,
}

#[derive(Debug)]
struct Resource<'t> {
    api_version: Option<&'t str>,
    /// The resource's IDs in order, from the original ID to the current ID.
    ids: Vec<TargetId<'t>>,
}

/// The list-like resources at one point of a build.
#[derive(Debug, Default)]
pub struct ResourceSet<'t> {
    resources: Vec<Resource<'t>>,
    /// Whether the build may have additional resources, or may have given `resources` other IDs.
    is_incomplete: bool,
    /// Built lazily by the first patch lookup after each change to `resources`.
    index: Option<ResourceIndex<'t>>,
}

/// Lookup tables whose values are indexes into `ResourceSet::resources`.
#[derive(Debug, Default)]
struct ResourceIndex<'t> {
    by_any_id: HashMap<TargetId<'t>, Vec<usize>>,
    by_target: HashMap<TargetId<'t>, Vec<usize>>,
}

/// The targets of the patches in one or more builds.
#[derive(Debug, Default)]
pub struct PatchTargets<'t> {
    /// For each patch, the IDs that are a valid `target` in every build so far, in order of
    /// preference.
    candidates: HashMap<PatchAddress, Vec<TargetId<'t>>>,
    /// For each patch, the kustomization that lists it.
    owners: HashMap<PatchAddress, &'t Kustomization>,
    /// Whether the current build has an `openapi` schema. The schema also applies to bases, and may
    /// make a kind cluster-scoped, so that no `namespace` in a `target` matches the kind.
    has_openapi: bool,
}

/// The addresses of a patch's entry and of its document. Several entries may list one file, each
/// with its own target.
type PatchAddress = (NodeAddress, NodeAddress);

impl<'t> TargetId<'t> {
    /// Returns the ID of `object`, or `None` if it has no name or its kind does not end in `List`
    /// or `ListX`.
    fn from_object(object: &Object<'t>) -> Option<Self> {
        // The kind of an X-suffixed resource is restored before the patches for the resource run.
        let kind = object.kind.and_then(strip_x_suffix).or(object.kind)?;
        let namespace = object.namespace().filter(|namespace| !namespace.is_empty());
        let (name, namespace) = (object.name()?, namespace.unwrap_or(DEFAULT_NAMESPACE));
        has_list_suffix(kind).then(|| Self { kind, name: name.into(), namespace })
    }

    /// Formats this ID, with the group and version of `patch`, as a line of YAML such as `target:
    /// {version: v1, kind: AllowList, name: web, namespace: default}`. Values are escaped, because
    /// each is a regular expression. An omitted value matches anything.
    fn format_target(&self, patch: &Object) -> String {
        let fields = [
            ("group", patch.group()),
            ("version", patch.version()),
            ("kind", self.kind),
            ("name", &self.name),
            ("namespace", self.namespace),
        ];
        let entries: Vec<_> = fields
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!("{key}: {}", format_yaml_string(&escape_regex(value))))
            .collect();
        format!("target: {{{}}}", entries.join(", "))
    }
}

impl<'t> Resource<'t> {
    fn current_id(&self) -> &TargetId<'t> {
        self.ids.last().expect("a resource has its original ID")
    }

    /// Returns the distinct IDs that select this resource when they are used as a `target`.
    fn list_target_ids(&self) -> Vec<TargetId<'t>> {
        let (original, current) = (&self.ids[0], self.current_id());
        let mut ids = Vec::new();
        for name in [&current.name, &original.name] {
            for namespace in [current.namespace, original.namespace] {
                let id = TargetId { kind: current.kind, name: name.clone(), namespace };
                if !ids.contains(&id) {
                    ids.push(id);
                }
            }
        }
        ids
    }

    /// Whether a `target` with the group and version of `patch` matches this resource's
    /// `apiVersion`.
    fn has_target_api_version(&self, patch: &Object) -> bool {
        let api_version = self.api_version.unwrap_or_default();
        match patch.group() {
            // The target has no `group`, so it matches every group.
            "" => api_version.rsplit('/').next() == Some(patch.version()),
            _ => self.api_version == patch.api_version,
        }
    }
}

impl<'t> ResourceSet<'t> {
    pub fn add_file(&mut self, file: &'t BuildFile) {
        file.source
            .roots()
            .flat_map(collect_nested_objects)
            .for_each(|object| self.add_object(&object));
    }

    pub fn add_object(&mut self, object: &Object<'t>) {
        if let Some(id) = TargetId::from_object(object) {
            self.resources.push(Resource { api_version: object.api_version, ids: vec![id] });
            self.index = None;
        }
    }

    /// Records that a step has set `written_fields` in the resources that `target` selects.
    pub fn record_writes(&mut self, written_fields: WrittenFields, target: &Selector) {
        self.is_incomplete |= may_write_id(written_fields, target);
    }

    pub fn mark_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    /// Returns the `target` for `patch` as a line of YAML, or `None` if no target is certain to be
    /// equivalent.
    pub fn find_target(&mut self, patch: &Object<'t>) -> Option<String> {
        Some(self.find_candidates(patch).first()?.format_target(patch))
    }

    /// Returns the IDs that select only the resource that `patch` applies to, ordered by similarity
    /// to the patch's own ID.
    fn find_candidates(&mut self, patch: &Object<'t>) -> Vec<TargetId<'t>> {
        let (Some(patch_id), false) = (TargetId::from_object(patch), self.is_incomplete) else {
            return Vec::new();
        };
        let resources = &self.resources;
        let index = self.index.get_or_insert_with(|| ResourceIndex::new(resources));
        let resources_with_id = index
            .by_any_id
            .get(&patch_id)
            .into_iter()
            .flatten()
            .map(|position| &resources[*position]);
        let mut matches =
            resources_with_id.filter(|resource| resource.api_version == patch.api_version);
        let (Some(resource), None) = (matches.next(), matches.next()) else { return Vec::new() };

        let mut candidates = resource.list_target_ids();
        candidates.retain(|id| {
            let resources_with_id =
                index.by_target[id].iter().map(|position| &resources[*position]);
            resources_with_id.filter(|other| other.has_target_api_version(patch)).nth(1).is_none()
        });
        candidates.sort_by_key(|id| (id.name != patch_id.name, id.namespace != patch_id.namespace));
        candidates
    }

    fn append(&mut self, base: Self) {
        self.resources.extend(base.resources);
        self.is_incomplete |= base.is_incomplete;
        self.index = None;
    }

    /// Applies the `namespace`, `namePrefix` and `nameSuffix` of `kustomization`. kustomize records
    /// the previous ID before each of the three.
    fn apply_renames(&mut self, kustomization: &'t Kustomization) {
        if !kustomization.renames_all_resources {
            return;
        }
        self.index = None;
        let Kustomization { file, name_prefix, name_suffix, .. } = kustomization;
        let root = file.source.roots().next();
        let namespace =
            root.and_then(|root| root.get_by_name(find_key_spelling(root, "namespace"))?.text());
        let namespace = namespace.unwrap_or_default();
        for resource in &mut self.resources {
            let mut id = resource.current_id().clone();
            if !namespace.is_empty() {
                id.namespace = namespace;
                resource.ids.push(id.clone());
            }
            if !name_prefix.is_empty() {
                id.name.insert_str(0, name_prefix);
                resource.ids.push(id.clone());
            }
            if !name_suffix.is_empty() {
                id.name.push_str(name_suffix);
                resource.ids.push(id);
            }
        }
    }
}

impl<'t> ResourceIndex<'t> {
    fn new(resources: &[Resource<'t>]) -> Self {
        let mut index = Self::default();
        for (position, resource) in resources.iter().enumerate() {
            for id in &resource.ids {
                let positions = index.by_any_id.entry(id.clone()).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
            for id in resource.list_target_ids() {
                index.by_target.entry(id).or_default().push(position);
            }
        }
        index
    }
}

impl<'t> PatchTargets<'t> {
    /// Adds the patches in the build of `root`.
    pub fn add_build(&mut self, root: &'t Kustomization) {
        // A component operates on its parent's resources, which are unknown if it is the root.
        let mut resources = ResourceSet { is_incomplete: root.is_component, ..Default::default() };
        self.has_openapi =
            root.collect_tree().iter().any(|kustomization| kustomization.has_openapi);
        self.replay_kustomization(root, &mut resources);
    }

    /// Returns the fix for `patch`, a step whose document kustomize drops in one of the added
    /// builds.
    pub fn get_fix(&self, patch: &Step) -> Fix {
        let document = patch.document();
        let edit = build_patch_edit(&document, patch.may_change_kind());
        if patch.has_target() {
            return Fix::KeepPatchTarget(edit);
        }
        let entry = match (&patch.config, patch.entry().node().is_mapping()) {
            (Some(_), _) => PatchEntry::TransformerConfig,
            (None, true) => PatchEntry::Patches,
            (None, false) => PatchEntry::PatchesStrategicMerge,
        };
        let address = get_patch_address(patch);
        let Some(id) = self.candidates.get(&address).and_then(|ids| ids.first()) else {
            return Fix::WritePatchTarget { edit, entry };
        };
        let owner = self.owners[&address];
        Fix::AddPatchTarget {
            edit,
            entry,
            location: format!("{} in {}", document.node.to_position(), owner.file.source.name),
            target: id.format_target(&document),
            is_in_component: owner.is_component,
        }
    }

    /// Adds the entries of `kustomization` to `resources`, and applies all its steps.
    pub fn replay_kustomization(
        &mut self,
        kustomization: &'t Kustomization,
        resources: &mut ResourceSet<'t>,
    ) {
        let later_steps = self.replay_through_patches(kustomization, resources);
        resources.apply_renames(kustomization);
        self.replay_steps(kustomization, later_steps, resources);
    }

    /// Adds the output of `base`, whose steps do not apply to the other `resources`.
    pub fn replay_base(&mut self, base: &'t Kustomization, resources: &mut ResourceSet<'t>) {
        let mut base_resources = ResourceSet::default();
        self.replay_kustomization(base, &mut base_resources);
        resources.append(base_resources);
    }

    /// Replays `kustomization` like [`PatchTargets::replay_kustomization`], but stops after `patches`. Returns
    /// the steps that run after the resources are renamed.
    pub fn replay_through_patches(
        &mut self,
        kustomization: &'t Kustomization,
        resources: &mut ResourceSet<'t>,
    ) -> &'t [Step] {
        resources.is_incomplete |= self.has_openapi || kustomization.has_openapi;
        kustomization.iter_resource_files().for_each(|file| resources.add_file(file));
        for ResourceEntry { content, .. } in kustomization.iter_entries() {
            match content {
                EntryContent::File(_) => {}
                EntryContent::Directory(component) if component.is_component => {
                    self.replay_kustomization(component, resources);
                }
                EntryContent::Directory(base) => self.replay_base(base, resources),
                EntryContent::Unresolved(_) | EntryContent::Unparsed => resources.mark_incomplete(),
            }
        }
        let steps = &kustomization.steps;
        let is_after_renaming =
            |step: &Step| step.stage != Stage::Generator && step.config.is_some();
        let (earlier_steps, later_steps) =
            steps.split_at(steps.iter().position(is_after_renaming).unwrap_or(steps.len()));
        self.replay_steps(kustomization, earlier_steps, resources);
        later_steps
    }

    fn replay_steps(
        &mut self,
        owner: &'t Kustomization,
        steps: &'t [Step],
        resources: &mut ResourceSet<'t>,
    ) {
        for step in steps {
            if matches!(step.action, Action::Patch(_) | Action::PatchList { .. })
                && !step.has_target()
                && step.document().has_list_suffix()
            {
                let candidates = resources.find_candidates(&step.document());
                let address = get_patch_address(step);
                self.owners.insert(address, owner);
                self.candidates
                    .entry(address)
                    .and_modify(|previous_candidates| {
                        previous_candidates.retain(|id| candidates.contains(id))
                    })
                    .or_insert(candidates);
            }
            resources.is_incomplete |= may_change_ids(step);
        }
    }
}

/// Returns the edits that the patch `document` requires in addition to `kind: any`.
/// `may_change_kind` is whether the patch may set the kind of its target.
pub fn build_patch_edit(document: &Object, may_change_kind: bool) -> PatchEdit {
    PatchEdit {
        needs_name: document.name().is_none(),
        new_kind: if may_change_kind { document.kind.map(Into::into) } else { None },
    }
}

fn get_patch_address(patch: &Step) -> PatchAddress {
    (patch.entry().address(), patch.node().address())
}

/// Whether `step` may add a list-like resource, or change the ID of a list-like resource.
fn may_change_ids(step: &Step) -> bool {
    match step.action {
        _ if step.stage == Stage::Validator => false,
        Action::Chart { .. } | Action::Function(_) | Action::Unresolved | Action::Opaque => true,
        Action::Builtin if step.document().kind == Some("NamespaceTransformer") => true,
        Action::Patch(_) | Action::Replacement { .. } | Action::Builtin => {
            step.targets.iter().any(|target| may_write_id(step.written_fields, target))
        }
        Action::PatchList { .. }
        | Action::Replicas { .. }
        | Action::Generator { .. }
        | Action::Var
        | Action::Unlist(_)
        | Action::RestoreKinds
        | Action::RemoveReceipt
        | Action::Unread(_) => false,
    }
}

/// Whether setting `written_fields` in the resources that `target` selects may change the ID of a
/// list-like resource.
fn may_write_id(written_fields: WrittenFields, target: &Selector) -> bool {
    let kind = target.get_literal_kind();
    let is_restoring = kind.and_then(strip_x_suffix).is_some();
    let may_be_list_like = is_restoring || kind.is_none_or(has_list_suffix);
    (written_fields.contains(WrittenFields::KIND) && !is_restoring)
        || (written_fields.intersects(WrittenFields::NAME | WrittenFields::API_VERSION)
            && may_be_list_like)
}
