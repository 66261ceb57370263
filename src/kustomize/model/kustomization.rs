//! A kustomization with its bases and components.

use std::path::PathBuf;
use std::rc::Rc;

use super::schema::TransformerConfig;
use super::{BuildFile, NodeRef, ResolveError, Stage, Step};
use crate::classify::CrdIndex;
use crate::krm::{Config, iter_source_items};

#[derive(Debug)]
pub struct Kustomization {
    pub file: Rc<BuildFile>,
    /// The absolute path, with symlinks resolved.
    pub directory: PathBuf,
    pub is_component: bool,
    /// The entries of `resources`, followed by the entries of `bases`.
    pub resources: Vec<ResourceEntry>,
    pub components: Vec<ResourceEntry>,
    /// The steps in execution order.
    pub steps: Vec<Step>,
    pub configurations: Vec<TransformerConfig>,
    pub has_openapi: bool,
    /// Whether `namespace`, `namePrefix` or `nameSuffix` is set.
    pub renames_all_resources: bool,
    pub name_prefix: String,
    pub name_suffix: String,
    /// Whether the kustomization sets a field, such as `images`, whose field specs `configurations`
    /// can extend.
    pub has_configurable_edits: bool,
    /// Whether `commonAnnotations` contains the `local-config` annotation.
    pub sets_local_config: bool,
    /// The number of kustomizations that the build loads. A base that is included twice counts
    /// twice.
    pub(super) load_count: usize,
}

/// An entry of `resources`, `bases` or `components`.
#[derive(Debug)]
pub struct ResourceEntry {
    pub node: NodeRef,
    pub content: EntryContent,
}

/// What the path of an entry resolves to.
#[derive(Debug)]
pub enum EntryContent {
    File(Rc<BuildFile>),
    Directory(Rc<Kustomization>),
    Unresolved(ResolveError),
    /// The path exists, but its content could not be parsed or loaded.
    Unparsed,
}

impl Kustomization {
    pub fn iter_entries(&self) -> impl Iterator<Item = &ResourceEntry> {
        self.resources.iter().chain(&self.components)
    }

    /// Returns the local bases and components that this kustomization lists directly.
    pub fn iter_children(&self) -> impl Iterator<Item = &Self> {
        self.iter_entries().filter_map(|entry| match &entry.content {
            EntryContent::Directory(child) => Some(&**child),
            _ => None,
        })
    }

    /// Returns the local components, including nested components. All of them operate on this
    /// kustomization's resources.
    pub fn collect_components(&self) -> Vec<&Self> {
        let components = self.iter_children().filter(|child| child.is_component);
        components
            .flat_map(|component| std::iter::once(component).chain(component.collect_components()))
            .collect()
    }

    /// Whether any component, at any depth, has a step or sets a field such as `labels`.
    pub fn has_component_with_edits(&self) -> bool {
        let has_edits =
            |component: &Self| component.has_configurable_edits || !component.steps.is_empty();
        self.collect_components().into_iter().any(has_edits)
    }

    /// Returns the files that this kustomization lists directly, under `resources` or in the
    /// `files` setting of an unlist invocation.
    pub fn iter_resource_files(&self) -> impl Iterator<Item = &Rc<BuildFile>> {
        let files = self.resources.iter().filter_map(|entry| match &entry.content {
            EntryContent::File(file) => Some(file),
            _ => None,
        });
        files.chain(
            self.steps.iter().filter_map(Step::invocation).flat_map(|invocation| &invocation.files),
        )
    }

    /// Returns the files whose resources no base or component can have renamed.
    pub fn collect_unrenamed_files(&self) -> Vec<&BuildFile> {
        let may_rename = |kustomization: &Self| {
            kustomization.renames_all_resources
                || kustomization.steps.iter().any(|step| step.stage == Stage::Transformer)
        };
        let (mut files, mut pending) = (Vec::new(), vec![self]);
        let mut visited = foldhash::HashSet::default();
        while let Some(kustomization) = pending.pop() {
            files.extend(kustomization.iter_resource_files().map(|file| &**file));
            let unrenamed_children =
                kustomization.iter_children().filter(|child| !may_rename(child));
            pending.extend(
                unrenamed_children.filter(|child| visited.insert(std::ptr::from_ref(*child))),
            );
        }
        files
    }

    /// Returns each kustomization of the build once, in breadth-first order, starting with `self`.
    pub fn collect_tree(&self) -> Vec<&Self> {
        let mut tree = vec![self];
        let mut visited = foldhash::HashSet::default();
        let mut next_index = 0;
        while let Some(&kustomization) = tree.get(next_index) {
            let is_unvisited = |child: &&Self| visited.insert(std::ptr::from_ref(*child));
            tree.extend(kustomization.iter_children().filter(is_unvisited));
            next_index += 1;
        }
        tree
    }

    /// Builds an index of the CRDs in the resource files of the entire build.
    pub fn build_crd_index(&self) -> CrdIndex<'_> {
        let files = self.collect_tree().into_iter().flat_map(Self::iter_resource_files);
        CrdIndex::from_nodes(files.flat_map(|file| iter_source_items(&file.source)))
    }

    /// Returns this kustomization's steps before `index`, followed by all steps of its bases and
    /// components.
    pub fn iter_steps_before(&self, index: usize) -> impl Iterator<Item = &Step> {
        let descendants = self.collect_tree().into_iter().skip(1);
        self.steps[..index].iter().chain(descendants.flat_map(|descendant| &descendant.steps))
    }

    /// Returns `flags`, extended with the `keep` and `split` settings in effect at step `index`. An
    /// invocation inherits the setting for a kind from earlier invocations, unless its own config
    /// lists that kind.
    pub fn resolve_config_at_step(&self, index: usize, flags: &Config) -> Config {
        let mut config = flags.clone();
        let steps = self.steps.get(index).into_iter().chain(self.iter_steps_before(index));
        for function_config in
            steps.filter_map(Step::invocation).flat_map(|invocation| &invocation.config)
        {
            config.inherit_kinds(&function_config.common_config);
        }
        config
    }

    /// Returns this kustomization's transformers that run after step `index`.
    pub fn iter_transformers_after(&self, index: usize) -> impl Iterator<Item = &Step> {
        self.steps[index + 1..].iter().filter(|step| step.stage == Stage::Transformer)
    }
}
