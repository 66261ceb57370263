//! Loads kustomizations recursively, with their local bases and components.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::anyhow;
use foldhash::{HashMap, HashSet};

use super::schema::{KustomizationFile, PathEntry};
use super::step_reader::StepReader;
use super::{
    BuildFile, EntryContent, FileStore, FileUsage, Kustomization, NodeRef, ResolveError,
    ResourceEntry, deserialize_node,
};
use crate::limits;
use crate::parser::Error;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| FILE_NAMES.iter().any(|expected| name == *expected))
}

pub fn has_kustomization_file(directory: &Path) -> bool {
    FILE_NAMES.iter().any(|name| directory.join(name).is_file())
}

/// Whether the file at `path`, which failed to load with `error`, may contain or reference a list
/// or a list-like resource. This is always true of a kustomization, whose entries are unknown.
pub fn may_hide_list(path: &Path, error: &anyhow::Error) -> bool {
    is_kustomization_file(path)
        || !error.downcast_ref().is_some_and(Error::is_in_file_without_lists)
}

/// The loaded kustomizations of any number of builds. Builds share the bases that they have in
/// common.
#[derive(Debug)]
pub struct KustomizationGraph<'b> {
    pub file_store: FileStore<'b>,
    /// The loaded kustomizations in post-order: each follows its bases and components.
    pub loaded: Vec<Rc<Kustomization>>,
    /// The directories whose resources are plugin configs, and are not part of a build's output.
    pub config_directories: HashSet<PathBuf>,
    /// Whether kustomize passes `args` to an exec function, as it does from 5.7.
    pub passes_arguments: bool,
    /// The kustomizations by canonical directory. The value is `None` if loading failed.
    by_directory: HashMap<OsString, Option<Rc<Kustomization>>>,
    /// The directories that are currently being loaded, outermost first. Used to detect cycles.
    directory_stack: Vec<PathBuf>,
}

impl<'b> KustomizationGraph<'b> {
    pub fn new(file_store: FileStore<'b>) -> Self {
        let (all, config_directories, by_directory, directory_stack) = Default::default();
        Self {
            file_store,
            loaded: all,
            config_directories,
            passes_arguments: true,
            by_directory,
            directory_stack,
        }
    }

    /// Loads and caches the kustomization in the canonical `directory`, with its bases and
    /// components.
    pub fn load_directory(&mut self, directory: &Path) -> EntryContent {
        if let Some(cached) = self.by_directory.get(directory.as_os_str()) {
            return cached.clone().map_or(EntryContent::Unparsed, EntryContent::Directory);
        }
        let Some(path) = self.find_kustomization_file(directory) else {
            return EntryContent::Unresolved(ResolveError::Missing);
        };
        if self.directory_stack.iter().any(|ancestor| ancestor == directory) {
            self.record_failure(
                &path,
                "includes itself, directly or through another kustomization",
            );
            return EntryContent::Unparsed;
        }
        let kustomization = self.read_kustomization(directory, &path).map(Rc::new);
        self.by_directory.insert(directory.into(), kustomization.clone());
        self.loaded.extend(kustomization.clone());
        kustomization.map_or(EntryContent::Unparsed, EntryContent::Directory)
    }

    /// Loads like [`KustomizationGraph::load_directory`], but returns an uncached value that the caller can
    /// modify. Returns `None` if `directory` has no kustomization that can be loaded.
    pub fn load_root(&mut self, directory: &Path) -> Option<Kustomization> {
        let path = self.find_kustomization_file(directory)?;
        self.read_kustomization(directory, &path)
    }

    /// Returns a copy of the already loaded kustomization in `directory`, with the paths in
    /// `entries` appended to its `components`.
    pub fn load_with_components(
        &mut self,
        directory: &Path,
        entries: Vec<NodeRef>,
    ) -> Option<Kustomization> {
        let reference_count = self.file_store.references.len();
        let mut kustomization = self.load_root(directory)?;
        // The first load has already recorded these references.
        self.file_store.references.truncate(reference_count);
        let components = entries.into_iter().map(|entry| self.load_entry(directory, entry));
        kustomization.components.extend(components);
        Some(kustomization)
    }

    /// Loads the file or directory at the path in the string node `entry`. The path is relative to
    /// `directory`.
    pub fn load_entry(&mut self, directory: &Path, entry: NodeRef) -> ResourceEntry {
        let path = entry.node().text().unwrap_or_default();
        let content = match self.file_store.resolve_reference(
            directory,
            path,
            entry.clone(),
            FileUsage::Parsed,
        ) {
            Ok(canonical_path) if self.file_store.is_file(&canonical_path) => self
                .file_store
                .read_manifest(&canonical_path)
                .map_or(EntryContent::Unparsed, EntryContent::File),
            Ok(canonical_path) => self.load_referenced_directory(&canonical_path),
            Err(error) => EntryContent::Unresolved(error),
        };
        ResourceEntry { node: entry, content }
    }

    /// Whether a kustomization has been loaded from the canonical `directory`.
    pub fn has_kustomization(&self, directory: &Path) -> bool {
        self.by_directory.get(directory.as_os_str()).is_some_and(Option::is_some)
    }

    /// Returns two sets of canonical paths: the files that kustomize parses, and the data files of
    /// generators and charts. A file may be in both sets.
    pub fn partition_files_by_usage(&self) -> (HashSet<&OsStr>, HashSet<&OsStr>) {
        let (mut parsed_paths, mut data_paths) = (HashSet::default(), HashSet::default());
        for reference in &self.file_store.references {
            let paths = match reference.usage {
                FileUsage::Parsed => &mut parsed_paths,
                FileUsage::GeneratorData | FileUsage::ChartValues => &mut data_paths,
            };
            paths.extend(
                reference.canonical_path.iter().map(|canonical_path| canonical_path.as_os_str()),
            );
        }
        for kustomization in &self.loaded {
            let files = kustomization.iter_resource_files().chain([&kustomization.file]);
            parsed_paths.extend(files.map(|file| file.path.as_os_str()));
        }
        (parsed_paths, data_paths)
    }

    fn find_kustomization_file(&self, directory: &Path) -> Option<PathBuf> {
        let iter_paths = || FILE_NAMES.iter().map(|name| directory.join(name));
        iter_paths()
            .find(|path| self.file_store.is_cached(path))
            .or_else(|| iter_paths().find(|path| path.is_file()))
    }

    fn record_failure(&mut self, path: &Path, problem: &str) {
        let error = anyhow!("{} {problem}", self.file_store.format_path(path));
        self.file_store.failures.push((path.into(), error));
    }

    fn read_kustomization(&mut self, directory: &Path, path: &Path) -> Option<Kustomization> {
        let file = self.file_store.read_with_full_index(path)?;
        let fields: KustomizationFile =
            file.source.roots().next().map(deserialize_node).unwrap_or_default();
        // A Flux `Kustomization` resource often has the same file name, and is not a kustomization.
        if !fields.api_version.is_empty() && !fields.api_version.starts_with("kustomize.config.") {
            return None;
        }
        if self.directory_stack.len() == limits::MAX_DEPTH {
            self.record_failure(path, "exceeds the limit of 1,000 levels of nested kustomizations");
            return None;
        }
        self.directory_stack.push(directory.into());
        let kustomization = self.build_kustomization(directory, file, &fields);
        self.directory_stack.pop();
        if kustomization.load_count > limits::MAX_KUSTOMIZATION_COUNT {
            self.record_failure(path, "exceeds the limit of 100,000 kustomizations in one build");
            return None;
        }
        Some(kustomization)
    }

    fn build_kustomization(
        &mut self,
        directory: &Path,
        file: Rc<BuildFile>,
        fields: &KustomizationFile,
    ) -> Kustomization {
        let resources =
            self.load_entries(directory, &file, fields.resources.iter().chain(&fields.bases));
        let components = self.load_entries(directory, &file, fields.components.iter());
        let (steps, configurations) =
            StepReader::read_steps(self, directory, &file, fields, &components);
        let rename_fields = [&fields.namespace, &fields.name_prefix, &fields.name_suffix];
        let renames_all_resources = rename_fields.iter().any(|text| !text.is_empty());
        let field_edits = [fields.labels, fields.common_labels, fields.images, fields.image_tags];
        let mut kustomization = Kustomization {
            file,
            directory: directory.into(),
            is_component: fields.kind == "Component",
            resources,
            components,
            steps,
            configurations,
            has_openapi: fields.openapi.is_some(),
            renames_all_resources,
            name_prefix: fields.name_prefix.clone(),
            name_suffix: fields.name_suffix.clone(),
            has_configurable_edits: renames_all_resources
                || field_edits.iter().any(Option::is_some)
                || fields.common_annotations.is_some()
                || !fields.replicas.is_empty(),
            sets_local_config: fields
                .common_annotations
                .as_ref()
                .is_some_and(|annotations| annotations.local_config.is_some()),
            load_count: 1,
        };
        kustomization.load_count +=
            kustomization.iter_children().map(|child| child.load_count).sum::<usize>();
        kustomization
    }

    fn load_entries<'e>(
        &mut self,
        directory: &Path,
        file: &Rc<BuildFile>,
        entries: impl Iterator<Item = &'e PathEntry>,
    ) -> Vec<ResourceEntry> {
        let paths = entries.filter(|path| !path.value.is_empty());
        paths.map(|path| self.load_entry(directory, NodeRef::new(file, path.id))).collect()
    }

    /// Loads `canonical_path`, the directory of the most recently recorded reference. Marks that
    /// reference as missing if the directory has no kustomization file.
    fn load_referenced_directory(&mut self, canonical_path: &Path) -> EntryContent {
        let reference_index = self.file_store.references.len() - 1;
        let content = self.load_directory(canonical_path);
        if let EntryContent::Unresolved(error) = content {
            self.file_store.references[reference_index].canonical_path = Err(error);
        }
        content
    }

    /// Loads a directory of plugin configs like [`Self::load_referenced_directory`], and adds the
    /// directories of its build to `config_directories`.
    pub(super) fn load_config_directory(&mut self, canonical_path: &Path) -> EntryContent {
        let content = self.load_referenced_directory(canonical_path);
        if let EntryContent::Directory(configs) = &content {
            let directories =
                configs.collect_tree().into_iter().map(|child| child.directory.clone());
            self.config_directories.extend(directories);
        }
        content
    }
}
