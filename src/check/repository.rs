//! The files to check, grouped by how the host loads them: through a kustomization, or directly.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use foldhash::HashSet;

use super::Host;
use super::discovery::follow_gitops_targets;
use super::git::GitIgnoreCache;
use super::gitops::GitOpsTarget;
use crate::krm::ResourceList;
use crate::kustomize::model::{
    BuildFile, FileStore, Kustomization, KustomizationGraph, NodeRef, is_kustomization_file,
};
use crate::parser::{IndexMode, Source};
use crate::system::LimitedReader;

/// A file that is a command-line argument, or was found in a directory argument.
#[derive(Debug)]
pub struct InputFile {
    /// The absolute path with symlinks resolved. Empty for stdin.
    pub canonical_path: PathBuf,
    pub source: Result<Source>,
}

/// A kustomization as Flux or Argo CD builds it, including the components that its GitOps target
/// adds.
#[derive(Debug)]
pub(super) struct RootKustomization {
    pub kustomization: Rc<Kustomization>,
    pub host: Host,
}

pub struct Repository<'r> {
    pub(super) host: Host,
    pub(super) kustomizations: KustomizationGraph<'r>,
    /// The files that the host loads directly: the input files that no kustomization lists, and
    /// `deployed_files`.
    pub(super) unlisted_files: Vec<Rc<BuildFile>>,
    pub(super) gitops_targets: Vec<GitOpsTarget>,
    pub(super) deployed_roots: Vec<RootKustomization>,
    /// The canonical paths of the files that are deployed as part of a plain directory.
    pub(super) deployed_files: HashSet<PathBuf>,
    /// The Applications that deploy a local chart.
    pub(super) deployed_charts: Vec<NodeRef>,
    /// The canonical paths of the command-line arguments.
    pub(super) argument_paths: &'r HashSet<PathBuf>,
    /// Whether `--exclude` matches a canonical path.
    pub(super) is_excluded: &'r dyn Fn(&Path) -> bool,
}

impl fmt::Debug for Repository<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Repository")
            .field("host", &format_args!("{}", self.host))
            .field("argument_paths", &self.argument_paths)
            .finish_non_exhaustive()
    }
}

impl<'r> Repository<'r> {
    /// Loads the kustomizations among `input_files` and the paths that Flux or Argo CD deploys.
    /// Fails if the working directory cannot be resolved.
    pub fn from_input_files(
        input_files: Vec<InputFile>,
        argument_paths: &'r HashSet<PathBuf>,
        host: Host,
        is_excluded: &'r dyn Fn(&Path) -> bool,
        git_ignore_cache: GitIgnoreCache,
        reader: &'r LimitedReader,
    ) -> Result<Self> {
        let working_directory = Path::new(".").canonicalize()?;
        let mut file_store =
            FileStore::new(reader, working_directory.clone(), None, IndexMode::Pruned);
        let kustomization_files =
            input_files.iter().filter(|file| is_kustomization_file(&file.canonical_path));
        let directories: Vec<PathBuf> = kustomization_files
            .filter_map(|file| file.canonical_path.parent())
            .map(Into::into)
            .collect();
        let unlisted_files = input_files
            .into_iter()
            .filter_map(|file| file_store.add_file(file.canonical_path, file.source))
            .collect();
        let mut kustomizations = KustomizationGraph::new(file_store);
        kustomizations.passes_arguments =
            !host.is_explicit() || host.has_kustomize_version(|kustomize| kustomize.v5_7);
        let mut repository = Self {
            host,
            kustomizations,
            unlisted_files,
            gitops_targets: Vec::new(),
            deployed_roots: Vec::new(),
            deployed_files: HashSet::default(),
            deployed_charts: Vec::new(),
            argument_paths,
            is_excluded,
        };
        if host.tool.kustomize.is_none() {
            return Ok(repository);
        }
        for directory in &directories {
            repository.kustomizations.load_directory(directory);
        }
        repository.retain_unlisted_files();
        let initial_counts =
            (repository.kustomizations.loaded.len(), repository.unlisted_files.len());
        follow_gitops_targets(&mut repository, working_directory, git_ignore_cache);
        if initial_counts
            != (repository.kustomizations.loaded.len(), repository.unlisted_files.len())
        {
            repository.retain_unlisted_files();
        }
        Ok(repository)
    }

    /// Removes from `unlisted_files` the duplicates and the files that the host does not load
    /// directly.
    fn retain_unlisted_files(&mut self) {
        let mut files = std::mem::take(&mut self.unlisted_files);
        let (usage_index, mut seen) = (FileUsageIndex::new(self), HashSet::default());
        files.retain(|file| {
            usage_index.is_loaded_directly(&file.path) && seen.insert(Rc::as_ptr(file))
        });
        self.unlisted_files = files;
    }

    /// Returns the ResourceList on stdin, or `None` if stdin is not a ResourceList or is not the
    /// only unlisted file.
    pub fn find_resource_list(&self) -> Option<ResourceList<'_>> {
        match &self.unlisted_files[..] {
            [file] if file.source.is_stdin() => ResourceList::from_source(&file.source),
            _ => None,
        }
    }

    /// Returns the root kustomizations, each with the host that builds it. A kustomization is a
    /// root if Flux or Argo CD deploys it, if no other kustomization includes it, or if it is a
    /// command-line argument and not a component.
    pub(super) fn list_root_kustomizations(&self) -> Vec<(&Kustomization, Host)> {
        let deployed_roots =
            self.deployed_roots.iter().map(|root| (&*root.kustomization, root.host));
        let deployed_kustomizations =
            deployed_roots.clone().map(|(kustomization, _)| kustomization);
        let deployed_directories: HashSet<_> =
            deployed_kustomizations.clone().map(|kustomization| &kustomization.directory).collect();
        let parents = self.iter_resource_kustomizations().chain(deployed_kustomizations);
        let included: HashSet<_> =
            parents.flat_map(Kustomization::iter_children).map(std::ptr::from_ref).collect();
        let is_root = |kustomization: &&Kustomization| {
            let Kustomization { directory, file, is_component, .. } = kustomization;
            let is_argument =
                self.argument_paths.contains(directory) || self.argument_paths.contains(&file.path);
            let is_included = included.contains(&std::ptr::from_ref(*kustomization));
            !deployed_directories.contains(directory)
                && (!is_included || is_argument && !is_component)
        };
        let other_roots = self
            .iter_resource_kustomizations()
            .filter(is_root)
            .map(|kustomization| (kustomization, self.host));
        other_roots.chain(deployed_roots).collect()
    }

    /// Iterates over all kustomizations except those whose resources are plugin configs.
    fn iter_resource_kustomizations(&self) -> impl Iterator<Item = &Kustomization> {
        let KustomizationGraph { loaded: all, config_directories, .. } = &self.kustomizations;
        all.iter()
            .map(|kustomization| &**kustomization)
            .filter(|kustomization| !config_directories.contains(&kustomization.directory))
    }

    /// Returns each listed or unlisted resource file once, except for those that `--exclude`
    /// matches.
    pub(super) fn list_resource_files(&self) -> Vec<&BuildFile> {
        let listed =
            self.iter_resource_kustomizations().flat_map(Kustomization::iter_resource_files);
        let mut seen = HashSet::default();
        let files = listed.chain(&self.unlisted_files).map(|file| &**file);
        files
            .filter(|file| {
                seen.insert(std::ptr::from_ref(*file)) && !(self.is_excluded)(&file.path)
            })
            .collect()
    }

    pub(super) fn group_unlisted_by_directory(&self) -> Vec<Vec<&BuildFile>> {
        let mut directories: BTreeMap<Option<&OsStr>, Vec<&BuildFile>> = BTreeMap::new();
        for file in &self.unlisted_files {
            directories.entry(file.path.parent().map(Path::as_os_str)).or_default().push(file);
        }
        directories.into_values().collect()
    }

    /// Whether the host applies all of `files`, the unlisted files of one directory, together.
    /// Under a kustomization's directory, unlisted files are more likely to be patches or
    /// alternatives.
    pub(super) fn are_deployed_together(&self, files: &[&BuildFile]) -> bool {
        self.host.is_explicit()
            && !files[0]
                .path
                .ancestors()
                .any(|ancestor| self.kustomizations.has_kustomization(ancestor))
    }

    /// Returns the host's GitOps targets that deploy `path`, which is the directory of a root
    /// kustomization or an unlisted file.
    pub(super) fn find_gitops_targets(&self, path: &Path) -> Vec<&GitOpsTarget> {
        let deploys_path = |gitops_target: &&GitOpsTarget| {
            let Some(directory) = gitops_target.get_directory() else { return false };
            let contains_path = match gitops_target.reader.is_recursive() {
                true => path.starts_with(directory),
                false => path.parent() == Some(directory) && self.deployed_files.contains(path),
            };
            path == directory
                || (contains_path && !self.kustomizations.has_kustomization(directory))
        };
        self.iter_host_gitops_targets().filter(deploys_path).collect()
    }

    /// Iterates over the GitOps targets that the host reconciles.
    pub(super) fn iter_host_gitops_targets(&self) -> impl Iterator<Item = &GitOpsTarget> {
        self.gitops_targets.iter().filter(|gitops_target| gitops_target.is_reconciled_by(self.host))
    }
}

/// Records how the kustomizations and the host use each file, by canonical path.
#[derive(Debug)]
pub(super) struct FileUsageIndex<'k> {
    repository: &'k Repository<'k>,
    /// The files that kustomize parses: kustomizations, resources, patches and configs.
    parsed: HashSet<&'k OsStr>,
    /// The files whose content is used only as a value, as in a generated ConfigMap.
    data: HashSet<&'k OsStr>,
}

impl<'k> FileUsageIndex<'k> {
    pub fn new(repository: &'k Repository) -> Self {
        let (parsed, data) = repository.kustomizations.partition_files_by_usage();
        Self { repository, parsed, data }
    }

    /// Whether kustomize or the host parses the file at `path`.
    pub fn is_parsed(&self, path: &Path) -> bool {
        self.parsed.contains(path.as_os_str())
            || is_kustomization_file(path)
            || self.is_loaded_directly(path)
    }

    /// Whether the host loads the file at `path` without a kustomization that lists it.
    fn is_loaded_directly(&self, path: &Path) -> bool {
        let Repository { host, kustomizations, argument_paths, deployed_files, .. } =
            self.repository;
        if deployed_files.contains(path) {
            return true;
        }
        if self.parsed.contains(path.as_os_str()) || self.data.contains(path.as_os_str()) {
            return false;
        }
        // A host builds the kustomization of a directory, and loads no unlisted file there.
        let has_sibling_kustomization = host.is_explicit()
            && path.parent().is_some_and(|directory| kustomizations.has_kustomization(directory));
        !has_sibling_kustomization
            && (!host.ignores_file_name(path) || argument_paths.contains(path))
    }
}
