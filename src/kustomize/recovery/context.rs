//! Loads the kustomize build that the current invocation belongs to.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail};
use log::debug;

use super::mounts;
use super::second_build::{SecondBuildOutput, collect_input_resources};
use crate::krm::annotations::{FUNCTION, KUSTOMIZE_ID, LOCAL_CONFIG};
use crate::krm::{Config, FileRef, FunctionConfig, Object, ResourceList};
use crate::kustomize::analysis::{InvocationContext, RecoveryError};
use crate::kustomize::model::{
    Action, BuildFile, FileStore, InvocationConfig, Kustomization, KustomizationGraph, RECEIPT,
    RECEIPT_KIND, Runtime, Step, may_hide_list,
};
use crate::parser::{IndexMode, Source};
use crate::system::LimitedReader;

/// The state of one invocation under kustomize. Owns the data that the output borrows.
#[derive(Debug)]
pub struct RecoveryContext<'a> {
    /// The `functionConfig` of this invocation.
    pub(super) own_config: Object<'a>,
    pub(super) is_recovery_enabled: bool,
    /// `None` only if the build cannot be loaded, recovery is disabled and `files` is empty.
    pub(super) loaded_build: Option<LoadedBuild<'a>>,
    /// The resource that signals to the restore step that unlist has run. `None` if no later step
    /// reads the receipt.
    pub(super) receipt: Option<Source>,
    /// Set after the second build has run.
    pub(super) second_build_output: OnceCell<SecondBuildOutput>,
    /// The ResourceList of this invocation, with a pruned index.
    input_source: &'a Source,
    /// `input_source` with a full index. Set by [`Self::parse_full_input`].
    full_input_source: OnceCell<Source>,
}

/// The kustomizations of the first build, as read from the file system.
#[derive(Debug)]
pub(super) struct LoadedBuild<'a> {
    pub kustomizations: KustomizationGraph<'a>,
    /// The kustomization that lists this invocation.
    root: Kustomization,
    /// The index of this invocation in `root.steps`.
    own_index: usize,
}

impl<'a> RecoveryContext<'a> {
    /// Loads the build from the working directory. Returns `None` if `resource_list` does not come
    /// from kustomize.
    pub fn from_resource_list(
        resource_list: &ResourceList<'a>,
        settings: &FunctionConfig,
        reader: &'a LimitedReader,
    ) -> Result<Option<Self>> {
        let Some(own_config) = find_config_from_kustomize(resource_list) else {
            debug!("no recovery: the ResourceList does not have kustomize's annotations");
            return Ok(None);
        };
        let loaded_build = match LoadedBuild::from_working_directory(&own_config, settings, reader)
        {
            Ok(loaded_build) => Some(loaded_build),
            Err(error) if !settings.recover && settings.files.is_empty() => {
                debug!("continuing without the kustomization, as `recover` is false: {error:#}");
                None
            }
            Err(error) => return Err(error),
        };
        let has_receipt = loaded_build
            .as_ref()
            .is_none_or(|loaded_build| needs_receipt(loaded_build.get_invocation_context()));
        let receipt = match has_receipt {
            true => Some(Source::parse("", RECEIPT.into(), IndexMode::Full)?),
            false => None,
        };
        Ok(Some(Self {
            own_config,
            is_recovery_enabled: settings.recover,
            loaded_build,
            receipt,
            second_build_output: OnceCell::new(),
            input_source: resource_list.source(),
            full_input_source: OnceCell::new(),
        }))
    }

    /// Returns the input resources with all of their fields, which the pruned index lacks.
    pub(super) fn parse_full_input(&self) -> Result<Vec<Object<'_>>> {
        let source = self.input_source.parse_with_full_index()?;
        let mut resources = collect_input_resources(self.full_input_source.get_or_init(|| source));
        resources.retain(|object| !self.is_placeholder(object));
        Ok(resources)
    }

    /// Returns `own_rules` extended with the `keep` and `split` settings of the build's earlier
    /// invocations.
    pub fn resolve_config(&self, own_rules: Config) -> Config {
        match &self.loaded_build {
            Some(LoadedBuild { root, own_index, .. }) => {
                root.resolve_config_at_step(*own_index, &own_rules)
            }
            None => own_rules,
        }
    }

    /// Returns the files that this invocation's `files` setting names.
    pub fn get_extra_files(&self) -> Vec<Rc<BuildFile>> {
        let own_invocation = self
            .loaded_build
            .as_ref()
            .and_then(|loaded_build| loaded_build.get_invocation_context().step().invocation());
        own_invocation.map(|invocation| invocation.files.clone()).unwrap_or_default()
    }

    /// Iterates over the resource files of the build, whose CRDs also apply to classification.
    pub fn iter_sources(&self) -> impl Iterator<Item = &Source> {
        let kustomizations =
            self.loaded_build.iter().flat_map(|loaded_build| loaded_build.root.collect_tree());
        kustomizations.flat_map(Kustomization::iter_resource_files).map(|file| &file.source)
    }

    /// Whether `item` must be omitted from the output: the receipt of an earlier invocation, or the
    /// function config, which kustomize sends as an item if the build has no resources.
    pub fn is_placeholder(&self, item: &Object) -> bool {
        is_config_as_item(item, &self.own_config) || item.kind == Some(RECEIPT_KIND)
    }
}

impl<'a> LoadedBuild<'a> {
    fn from_working_directory(
        own_config: &Object,
        settings: &FunctionConfig,
        reader: &'a LimitedReader,
    ) -> Result<Self> {
        let runtime = Runtime::from_config(own_config);
        let working_directory = Path::new(".").canonicalize()?;
        let (directory, mount_root) = match runtime {
            Runtime::Container => mounts::find_directory_and_mount_root(working_directory),
            _ => (working_directory, None),
        };
        debug!("loading the kustomization in {}", directory.display());
        if let Some(mount_root) = &mount_root {
            debug!("running in a container, which can read only {}", mount_root.display());
        }
        let file_store = FileStore::new(reader, directory.clone(), mount_root, IndexMode::Full);
        let mut kustomizations = KustomizationGraph::new(file_store);
        let root = kustomizations.load_root(&directory);
        let files = kustomizations.file_store.read_extra_files(&directory, &settings.files);
        for (path, error) in kustomizations.file_store.failures.drain(..) {
            if may_hide_list(&path, &error) {
                return Err(error);
            }
            debug!("skipping {}, which has no list-like resource: {error:#}", path.display());
        }
        let Some(mut root) = root else { bail!(RecoveryError::NoMount.format_message(own_config)) };
        let Some(own_index) = find_own_step_index(&root.steps, own_config) else {
            bail!(RecoveryError::WrongDirectory.format_message(own_config))
        };
        // Use the settings from the ResourceList, not from the file: a kustomization listed under
        // `transformers` may have edited the config.
        let own_invocation = InvocationConfig {
            runtime,
            is_directory_mounted: true,
            config: Ok(settings.clone()),
            files: files?,
        };
        root.steps[own_index].action = Action::Unlist(Box::new(own_invocation));
        Ok(Self { kustomizations, root, own_index })
    }

    pub fn get_invocation_context(&self) -> InvocationContext<'_> {
        InvocationContext { kustomization: &self.root, index: self.own_index }
    }
}

/// Returns the index in `steps` of the current invocation. Matches `own_config` by apiVersion, kind
/// and name, then by kind, and falls back to the last unreadable transformer.
fn find_own_step_index(steps: &[Step], own_config: &Object) -> Option<usize> {
    let has_config = |step: &Step, is_match: &dyn Fn(Object) -> bool| {
        step.runtime().is_some() && is_match(step.document())
    };
    let matches_name =
        |step: &Step| has_config(step, &|config| has_same_type_and_name(&config, own_config));
    // A kustomization listed under `transformers` may have added a prefix to the name.
    let matches_kind = |step: &Step| has_config(step, &|config| config.kind == own_config.kind);
    let is_unreadable = |step: &Step| {
        matches!(step.action, Action::Unresolved | Action::Opaque) && step.is_omitted_transformer()
    };
    (steps.iter().position(matches_name))
        .or_else(|| steps.iter().position(|step| step.invocation().is_some() && matches_kind(step)))
        .or_else(|| steps.iter().position(matches_kind))
        .or_else(|| steps.iter().rposition(is_unreadable))
}

/// Whether a step that follows the invocation reads or removes the receipt.
fn needs_receipt(context: InvocationContext) -> bool {
    let reads_receipt =
        |step: &Step| matches!(step.action, Action::RestoreKinds | Action::RemoveReceipt);
    // Assume that an unreadable transformer file contains those steps.
    context.step().config.is_none() || context.iter_following_transformers().any(reads_receipt)
}

/// Returns the function config of `resource_list`, or `None` if the host is not kustomize.
fn find_config_from_kustomize<'a>(resource_list: &ResourceList<'a>) -> Option<Object<'a>> {
    let config = Object::new(resource_list.function_config()?);
    let is_from_kustomize = match resource_list.iter_items().next().map(Object::new) {
        Some(first) => {
            first.get_annotation(KUSTOMIZE_ID).is_some() || is_config_as_item(&first, &config)
        }
        None => config.find_annotation(FUNCTION).and(config.get_annotation(LOCAL_CONFIG)).is_some(),
    };
    is_from_kustomize.then_some(config)
}

/// Whether `item` is the copy of `config` that kustomize sends if the build has no resources.
fn is_config_as_item(item: &Object, config: &Object) -> bool {
    has_same_type_and_name(item, config)
        && item.get_annotation(LOCAL_CONFIG).is_some()
        && item.get_annotation(KUSTOMIZE_ID).is_none()
        && FileRef::from_object(item, None).is_none()
}

/// Whether `left` and `right` have the same `apiVersion`, `kind` and `metadata.name`.
fn has_same_type_and_name(left: &Object, right: &Object) -> bool {
    (left.api_version, left.kind, left.name()) == (right.api_version, right.kind, right.name())
}
