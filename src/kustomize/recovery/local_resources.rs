//! Indexes the resources from the build's local files and generators, for lookup by selector.

use foldhash::{HashMap, HashSet};

use crate::krm::Object;
use crate::kustomize::analysis::InvocationContext;
use crate::kustomize::model::{
    Action, EntryContent, Kustomization, Selector, Step, collect_nested_objects,
};

#[derive(Debug)]
pub struct LocalResource {
    /// `None` if a step may have set any kind.
    pub kind: Option<String>,
    /// Each name that the resource has during the build, oldest first. `None` if a step may have
    /// set any name.
    names: Option<Vec<String>>,
}

impl LocalResource {
    fn new(kind: &str, name: &str) -> Self {
        Self { kind: Some(kind.into()), names: Some(vec![name.into()]) }
    }

    fn may_be_selected_by(&self, selector: &Selector) -> bool {
        let has_name =
            |names: &Vec<String>| names.iter().any(|name| selector.may_select_name(name));
        self.kind.as_ref().is_none_or(|kind| selector.may_select_kind(kind))
            && self.names.as_ref().is_none_or(has_name)
    }

    fn add_name_affixes(&mut self, prefix: &str, suffix: &str) {
        if let Some(names) = &mut self.names
            && let Some(last) = names.last()
        {
            let (prefixed, prefixed_and_suffixed) =
                (format!("{prefix}{last}"), format!("{prefix}{last}{suffix}"));
            names.extend([prefixed, prefixed_and_suffixed]);
            names.dedup();
        }
    }
}

#[derive(Debug)]
pub struct LocalResources {
    pub all: Vec<LocalResource>,
    /// Maps each name to the indexes in `all` of the resources that have had it.
    indexes_by_name: HashMap<String, Vec<usize>>,
    /// The indexes in `all` of the resources whose names are unknown.
    unknown_name_indexes: Vec<usize>,
}

impl LocalResources {
    pub fn new(context: InvocationContext) -> Self {
        let mut all = Vec::new();
        collect_local_resources(context.kustomization, &mut all);
        clear_overwritten_ids(context, &mut all);

        let mut indexes_by_name: HashMap<String, Vec<usize>> = HashMap::default();
        let mut unknown_name_indexes = Vec::new();
        for (index, resource) in all.iter().enumerate() {
            let Some(names) = &resource.names else {
                unknown_name_indexes.push(index);
                continue;
            };
            for name in names {
                indexes_by_name.entry(name.clone()).or_default().push(index);
            }
        }
        Self { all, indexes_by_name, unknown_name_indexes }
    }

    /// Returns the indexes in `all` of the resources that `selector` may select.
    pub fn select_indexes(&self, selector: &Selector) -> Vec<usize> {
        let mut indexes: Vec<usize> = match selector.get_literal_name() {
            Some(name) => {
                let name_indexes = self.indexes_by_name.get(name).into_iter().flatten();
                name_indexes.chain(&self.unknown_name_indexes).copied().collect()
            }
            None => (0..self.all.len()).collect(),
        };
        indexes.retain(|index| self.all[*index].may_be_selected_by(selector));
        indexes
    }

    /// Returns the indexes in `all` of the resources that `step` may write to.
    pub fn select_target_indexes(&self, step: &Step) -> impl Iterator<Item = usize> {
        step.targets.iter().flat_map(|target| self.select_indexes(target))
    }
}

/// Marks as unknown each name and kind that a step may overwrite with an arbitrary value.
fn clear_overwritten_ids(context: InvocationContext, resources: &mut [LocalResource]) {
    let renaming_steps = context.iter_earlier_steps().filter(|step| step.may_rename());
    // `None` stands for every kind.
    let renamed_kinds: HashSet<Option<&str>> =
        renaming_steps.flat_map(|step| &step.targets).map(Selector::get_literal_kind).collect();
    let may_change_kinds = context.may_change_kinds();
    for resource in resources {
        if may_change_kinds {
            *resource = LocalResource { kind: None, names: None };
        } else if renamed_kinds.contains(&None) || renamed_kinds.contains(&resource.kind.as_deref())
        {
            resource.names = None;
        }
    }
}

/// Appends the resources of `kustomization` to `resources`, and applies its name prefix and suffix
/// to all of them. `resources` is initially empty unless `kustomization` is a component.
fn collect_local_resources(kustomization: &Kustomization, resources: &mut Vec<LocalResource>) {
    for root in kustomization.iter_resource_files().flat_map(|file| file.source.roots()) {
        // The members of a typed list in `files` have no kind of their own.
        let implied_kind = Object::new(root).infer_member_kind();
        for object in collect_nested_objects(root) {
            let kind = object.kind.or(implied_kind).unwrap_or_default();
            resources.push(LocalResource::new(kind, object.name().unwrap_or_default()));
        }
    }
    for step in &kustomization.steps {
        if let Action::Generator { changes_existing: false, has_all_files: true } = step.action {
            resources.extend(
                step.targets.iter().map(|target| LocalResource::new(&target.kind, &target.name)),
            );
        }
    }
    for entry in kustomization.iter_entries() {
        let EntryContent::Directory(child) = &entry.content else { continue };
        // The second build deletes the resources of a kustomization with an omitted transformer.
        if child.steps.iter().any(Step::is_omitted_transformer) {
            continue;
        }
        if child.is_component {
            collect_local_resources(child, resources);
        } else {
            let mut base_resources = Vec::new();
            collect_local_resources(child, &mut base_resources);
            resources.append(&mut base_resources);
        }
    }
    for resource in resources {
        resource.add_name_affixes(&kustomization.name_prefix, &kustomization.name_suffix);
    }
}
