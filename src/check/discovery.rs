//! Loads the paths that Flux and Argo CD resources deploy, and recursively follows the GitOps
//! resources at those paths.

use std::mem::take;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Repository;
use super::directories::{DirectoryReader, has_ignore_file_in_ancestors};
use super::git::GitIgnoreCache;
use super::gitops::{Declarations, FileRole, GitOpsTarget};
use super::gitops_schema::DirectoryOptions;
use super::host::Version;
use super::path_resolver::{DeclaredPath, Location, PathResolver, UnresolvedCause};
use super::repository::RootKustomization;
use super::source_index::is_template;
use crate::kustomize::model::{
    Action, BuildFile, EntryContent, Kustomization, NodeRef, has_kustomization_file,
};
use crate::system::{is_chart, join_lexically};

/// Identifies a build. GitOps targets with the same directory, components and kustomize version
/// share one build.
#[derive(Debug, PartialEq, Eq, Hash)]
struct BuildKey {
    directory: PathBuf,
    components: Vec<String>,
    tool_version: (&'static str, Version),
}

#[derive(Debug)]
struct Discovery<'d, 'r> {
    repository: &'d mut Repository<'r>,
    resolver: PathResolver<'r>,
    /// Whether the input is a ResourceList, in which case only its items are checked.
    is_resource_list_input: bool,
    /// The declarations that have been found but not yet followed.
    pending: Declarations,
    /// The number of the repository's kustomizations that have been searched.
    searched_kustomization_count: usize,
    searched_files: HashSet<*const BuildFile>,
    build_keys: HashSet<BuildKey>,
    listed_directories: HashSet<(PathBuf, DirectoryReader)>,
    /// Caches the result of `has_ignore_file_in_ancestors` for each directory.
    ignore_file_presence: HashMap<PathBuf, bool>,
    git_ignore_cache: GitIgnoreCache,
}

/// Adds to `repository` the kustomizations and files that its GitOps resources deploy, directly or
/// transitively.
pub(super) fn follow_gitops_targets(
    repository: &mut Repository,
    working_directory: PathBuf,
    git_ignore_cache: GitIgnoreCache,
) {
    let mut discovery = Discovery {
        resolver: PathResolver::new(repository.argument_paths, working_directory),
        is_resource_list_input: repository.find_resource_list().is_some(),
        repository,
        pending: Declarations::default(),
        searched_kustomization_count: 0,
        searched_files: HashSet::default(),
        build_keys: HashSet::default(),
        listed_directories: HashSet::default(),
        ignore_file_presence: HashMap::default(),
        git_ignore_cache,
    };
    for file in discovery.repository.unlisted_files.clone() {
        discovery.search_file(&file, FileRole::Resources);
    }
    // The root path exists in every repository, so it does not identify the source. Defer targets
    // that deploy the root until all sources are known.
    let mut deferred_targets = Vec::new();
    loop {
        let mut batch = discovery.take_pending();
        deferred_targets.extend(batch.extract_if(.., |gitops_target| {
            matches!(gitops_target.path, Some(DeclaredPath::Omitted | DeclaredPath::Root))
        }));
        if batch.is_empty() {
            batch = take(&mut deferred_targets);
        }
        if batch.is_empty() {
            return discovery.clear_unresolved_in_checked_roots();
        }
        discovery.follow_batch(batch);
    }
}

impl Discovery<'_, '_> {
    fn search_file(&mut self, file: &BuildFile, role: FileRole) {
        if self.searched_files.insert(file) && !(self.repository.is_excluded)(&file.path) {
            self.pending.search_file(file, role);
        }
    }

    fn search_kustomization(&mut self, kustomization: &Kustomization) {
        for file in kustomization.iter_resource_files() {
            self.search_file(file, FileRole::Resources);
        }
        for step in &kustomization.steps {
            if let Action::Patch(patch) = &step.action
                && !(self.repository.is_excluded)(&patch.document.file.path)
            {
                self.search_file(&patch.document.file, FileRole::Patch);
                for target in &step.targets {
                    self.pending.search_json_patch(&patch.document, target);
                }
            }
        }
    }

    /// Searches the kustomizations that were loaded since the last call, then removes and returns
    /// the pending GitOps targets.
    fn take_pending(&mut self) -> Vec<GitOpsTarget> {
        let all = &self.repository.kustomizations.loaded;
        let unsearched = all[self.searched_kustomization_count..].to_vec();
        self.searched_kustomization_count = all.len();
        unsearched.iter().for_each(|kustomization| self.search_kustomization(kustomization));

        for (name, url) in take(&mut self.pending.git_repositories) {
            self.resolver.sources.add_git_repository(name, &url);
        }
        for gitops_target in &self.pending.gitops_targets {
            self.resolver.sources.add_reference(&gitops_target.source);
        }
        take(&mut self.pending.gitops_targets)
    }

    fn follow_batch(&mut self, gitops_targets: Vec<GitOpsTarget>) {
        let mut paths = Vec::new();
        for mut gitops_target in gitops_targets {
            gitops_target.location = self.resolve_location(&gitops_target);
            if let Some(directory) = gitops_target.get_directory()
                && !(self.repository.is_excluded)(directory)
            {
                paths.extend(self.follow_directory(directory, &gitops_target));
            }
            self.repository.gitops_targets.push(gitops_target);
        }
        let Repository { deployed_files, is_excluded, kustomizations, .. } = self.repository;
        paths.retain(|path| !is_excluded(path) && deployed_files.insert(path.clone()));
        for file in kustomizations.file_store.read_in_parallel(&paths) {
            self.search_file(&file, FileRole::Resources);
            self.repository.unlisted_files.push(file);
        }
    }

    fn resolve_location(&mut self, gitops_target: &GitOpsTarget) -> Option<Location> {
        let (path, file) = (gitops_target.path.as_ref()?, &gitops_target.resource.file.path);
        if self.is_resource_list_input {
            return Some(Location::External);
        }
        // A base may omit the path because its overlays set it.
        if *path == DeclaredPath::Omitted && self.pending.has_patched_flux_path {
            return Some(self.resolver.locate_unresolved(UnresolvedCause::PatchedPath, file, None));
        }
        Some(match self.resolver.resolve_path(path, &gitops_target.source, file) {
            Location::Local(directory)
                if gitops_target.components.iter().any(is_template_entry) =>
            {
                self.resolver.locate_unresolved(UnresolvedCause::Template, file, Some(directory))
            }
            location => location,
        })
    }

    /// Adds the builds of `gitops_target` in `directory`, and returns the paths of the files that
    /// the tool loads directly.
    fn follow_directory(&mut self, directory: &Path, gitops_target: &GitOpsTarget) -> Vec<PathBuf> {
        let reader = &gitops_target.reader;
        if reader.detects_source_type() && has_kustomization_file(directory) {
            self.add_build(directory, gitops_target, &gitops_target.components);
            return Vec::new();
        }
        if !gitops_target.is_reconciled_by(self.repository.host) {
            return Vec::new();
        }
        if *reader == DirectoryReader::Flux {
            // Flux's generated kustomization has no steps, so each component can be analyzed
            // separately.
            for entry in select_components(directory, gitops_target, &gitops_target.components) {
                let resource_entry = self.repository.kustomizations.load_entry(directory, entry);
                if let EntryContent::Directory(component) = resource_entry.content {
                    self.add_build(&component.directory, gitops_target, &[]);
                }
            }
        } else if reader.detects_source_type() && is_chart(directory) {
            self.repository.deployed_charts.push(gitops_target.resource.clone());
            return self.list_chart_crds(directory, gitops_target);
        }
        self.list_directory(directory, reader, gitops_target)
    }

    /// Returns the files in the `crds/` directory of `chart_directory`. Helm does not render these
    /// files, so they can be checked.
    fn list_chart_crds(
        &mut self,
        chart_directory: &Path,
        gitops_target: &GitOpsTarget,
    ) -> Vec<PathBuf> {
        let options = DirectoryOptions { recurse: true, ..DirectoryOptions::default() };
        match chart_directory.join("crds").canonicalize() {
            Ok(crds) => {
                self.list_directory(&crds, &DirectoryReader::ArgoCd(options), gitops_target)
            }
            Err(_) => Vec::new(),
        }
    }

    fn list_directory(
        &mut self,
        directory: &Path,
        reader: &DirectoryReader,
        gitops_target: &GitOpsTarget,
    ) -> Vec<PathBuf> {
        if !self.listed_directories.insert((directory.into(), reader.clone())) {
            return Vec::new();
        }
        let git_root = self.resolver.find_git_root(directory);
        let git_ignored_paths =
            git_root.map_or_default(|root| self.git_ignore_cache.get_ignored_paths(root));
        let has_ancestor_ignore_file = directory.parent().is_some_and(|parent| {
            let entry = self.ignore_file_presence.entry(parent.into());
            *entry.or_insert_with(|| has_ignore_file_in_ancestors(parent))
        });
        let listing = reader.list_directory(directory, git_ignored_paths, has_ancestor_ignore_file);
        self.repository.kustomizations.file_store.failures.extend(listing.errors);
        for subdirectory in &listing.kustomization_directories {
            if !(self.repository.is_excluded)(subdirectory) {
                self.add_build(subdirectory, gitops_target, &[]);
            }
        }
        listing.files
    }

    /// Adds the kustomization in `directory` as a root, with `components` appended to its
    /// components as the tool does. Does nothing if the same build has already been added.
    fn add_build(
        &mut self,
        directory: &Path,
        gitops_target: &GitOpsTarget,
        components: &[NodeRef],
    ) {
        let host = gitops_target.select_host(self.repository.host).unwrap_or(self.repository.host);
        let components = select_components(directory, gitops_target, components);
        let key = BuildKey {
            directory: directory.into(),
            components: components.iter().map(|entry| get_entry_text(entry).into()).collect(),
            tool_version: (host.tool.name, host.version),
        };
        if !self.build_keys.insert(key) {
            return;
        }
        let kustomizations = &mut self.repository.kustomizations;
        let EntryContent::Directory(mut kustomization) = kustomizations.load_directory(directory)
        else {
            return;
        };
        if !components.is_empty()
            && let Some(extended) = kustomizations.load_with_components(directory, components)
        {
            kustomization = Rc::new(extended);
        }
        self.repository.deployed_roots.push(RootKustomization { kustomization, host });
    }

    /// Clears each unresolved location whose entire repository is checked, and keeps its probable
    /// directory, if any, as a local location.
    fn clear_unresolved_in_checked_roots(&mut self) {
        for gitops_target in &mut self.repository.gitops_targets {
            if matches!(gitops_target.location, Some(Location::Unresolved(_)))
                && self.resolver.is_root_checked(&gitops_target.resource.file.path)
            {
                gitops_target.location = gitops_target
                    .get_directory()
                    .map(|directory| Location::Local(directory.into()));
            }
        }
    }
}

/// Returns the component `entries` that can be followed from `directory`. Omits templates, and
/// missing components if `gitops_target` ignores those.
fn select_components(
    directory: &Path,
    gitops_target: &GitOpsTarget,
    entries: &[NodeRef],
) -> Vec<NodeRef> {
    let is_ignored = |entry: &NodeRef| {
        gitops_target.ignores_missing_components
            && !join_lexically(directory, get_entry_text(entry)).exists()
    };
    entries
        .iter()
        .filter(|entry| !is_template_entry(entry) && !is_ignored(entry))
        .cloned()
        .collect()
}

fn is_template_entry(entry: &NodeRef) -> bool {
    is_template(get_entry_text(entry))
}

fn get_entry_text(entry: &NodeRef) -> &str {
    entry.node().text().unwrap_or_default()
}
