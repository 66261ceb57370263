//! Converts the plugin configs under `generators`, `transformers` and `validators` to steps.

use std::rc::Rc;

use super::schema::{
    FieldTransformer, FunctionSpec, GeneratorArgs, HelmChart, PatchStrategicMergeTransformer,
    PathEntry, ReplacementTransformer, ValueAddTransformer,
};
use super::step_reader::{Cursor, StepReader, collect_documents, parse_inline_documents};
use super::transformer_file::is_restore_step;
use super::{
    Action, BuildFile, EntryContent, InvocationConfig, Kustomization, NodeRef, Runtime, Selector,
    Stage, Step, WrittenFields, deserialize_node,
};
use crate::krm::annotations::{CONTAINER, FUNCTION};
use crate::krm::{API_VERSION, FunctionConfig, Object};
use crate::parser::{IndexMode, Node, Source};
use crate::system::RuleFlags;

impl StepReader<'_, '_> {
    /// Appends the steps for `entries`. Each entry is inline YAML, the path of a file, or the path
    /// of a kustomization whose resources are the configs.
    pub(super) fn read_configs(&mut self, cursor: &Cursor, entries: &[PathEntry]) {
        let mut paths = Vec::new();
        // kustomize runs the inline configs first.
        for entry in entries {
            match parse_inline_documents(&NodeRef::new(&cursor.file, entry.id)) {
                Some(inline_file) => {
                    self.read_config_file(&cursor.with_node(entry.id), &inline_file)
                }
                None => paths.push(entry),
            }
        }
        for path in paths {
            let Some(canonical_path) = self.resolve_step_path(cursor, path) else { continue };
            let content = if self.graph.file_store.is_file(&canonical_path) {
                self.graph
                    .file_store
                    .read_with_full_index(&canonical_path)
                    .map_or(EntryContent::Unparsed, EntryContent::File)
            } else {
                self.graph.load_config_directory(&canonical_path)
            };
            self.read_config_content(&cursor.with_node(path.id), &content);
        }
    }

    fn read_config_content(&mut self, cursor: &Cursor, content: &EntryContent) {
        let indexed_file = match content {
            EntryContent::Directory(kustomization) => {
                return self.read_config_directory(cursor, kustomization);
            }
            EntryContent::Unresolved(_) => {
                return self.steps.push(cursor.clone().into_step(Action::Unresolved));
            }
            EntryContent::File(file) => self.graph.file_store.read_with_full_index(&file.path),
            EntryContent::Unparsed => None,
        };
        match indexed_file {
            Some(file) => self.read_config_file(cursor, &file),
            None => self.steps.push(cursor.clone().into_step(Action::Opaque)),
        }
    }

    fn read_config_directory(&mut self, cursor: &Cursor, kustomization: &Kustomization) {
        let first_step_index = self.steps.len();
        for entry in kustomization.iter_entries() {
            let cursor = cursor.with_node_in_file(&entry.node.file, entry.node.id);
            self.read_config_content(&cursor, &entry.content);
        }
        // A patch in the directory may change a config, so assume that each step selects every
        // resource.
        if !kustomization.steps.is_empty() {
            for step in &mut self.steps[first_step_index..] {
                step.targets = vec![Selector::default()];
            }
        }
        // The configs are unknown if a step may generate or rewrite them. For example, a change of
        // `apiVersion` or `kind` can turn a builtin config into a function config.
        let may_change_config_types = |step: &Step| {
            step.stage == Stage::Generator
                || step.runtime().is_some()
                || step.is_omitted_transformer()
                || step.written_fields.intersects(WrittenFields::API_VERSION | WrittenFields::KIND)
        };
        if kustomization.steps.iter().any(may_change_config_types) {
            self.steps.truncate(first_step_index);
            self.steps.push(cursor.clone().into_step(Action::Opaque));
        }
    }

    fn read_config_file(&mut self, cursor: &Cursor, file: &Rc<BuildFile>) {
        for (cursor, config, partial_read_cause) in collect_documents(cursor, file) {
            let cursor = Cursor { config: Some(NodeRef::new(file, config.node.id)), ..cursor };
            match partial_read_cause {
                Some(cause) => self.steps.push(cursor.into_step(Action::Unread(cause))),
                None if config.api_version == Some("builtin") => self.read_builtin(cursor, &config),
                None => self.read_function(cursor, &config),
            }
        }
    }

    fn read_function(&mut self, cursor: Cursor, config: &Object) {
        let spec = find_function_spec(config);
        let runtime = Runtime::from_spec(spec.as_ref());
        let action = match spec {
            Some(spec)
                if cursor.stage == Stage::Transformer && is_unlist_function(config, &spec) =>
            {
                Action::Unlist(Box::new(self.read_invocation_config(config, &spec, runtime)))
            }
            _ => Action::Function(runtime),
        };
        self.steps.push(cursor.into_step(action));
    }

    fn read_invocation_config(
        &mut self,
        config: &Object,
        spec: &FunctionSpec,
        runtime: Runtime,
    ) -> InvocationConfig {
        let arguments = if self.graph.passes_arguments { &spec.exec.args[..] } else { &[] };
        let flags = RuleFlags::from_arguments(arguments).to_config();
        let mut files = Vec::new();
        let function_config =
            FunctionConfig::parse(Some(config.node), &flags).and_then(|function_config| {
                files = self
                    .graph
                    .file_store
                    .read_extra_files(self.directory, &function_config.files)?;
                Ok(function_config)
            });
        InvocationConfig {
            runtime,
            is_directory_mounted: runtime == Runtime::Exec || !spec.container.mounts.is_empty(),
            config: function_config.map_err(|error| format!("{error:#}")),
            files,
        }
    }

    fn read_builtin(&mut self, cursor: Cursor, config: &Object) {
        let node = config.node;
        match config.kind.unwrap_or_default() {
            kind @ ("ConfigMapGenerator" | "SecretGenerator") => {
                let mut args: GeneratorArgs = deserialize_node(node);
                if args.name.is_empty() {
                    args.name = config.name().unwrap_or_default().into();
                }
                self.read_generator(cursor, kind.trim_end_matches("Generator"), &args);
            }
            "HelmChartInflationGenerator" => {
                self.read_chart(cursor, &deserialize_node(node), &HelmChart::default())
            }
            "PatchTransformer" | "PatchJson6902Transformer" => {
                self.read_patch(&cursor, &deserialize_node(node))
            }
            "PatchStrategicMergeTransformer" => {
                let PatchStrategicMergeTransformer { paths, patches } = deserialize_node(node);
                for entry in paths.iter().chain(&patches) {
                    self.read_strategic_merge_patch(&cursor, entry);
                }
            }
            "ReplacementTransformer" if is_restore_step(node) => {
                self.steps.push(cursor.into_step(Action::RestoreKinds));
            }
            "ReplacementTransformer" => {
                let ReplacementTransformer { replacements } = deserialize_node(node);
                self.read_replacements(&cursor, &replacements);
            }
            "ValueAddTransformer" => self.read_value_add(cursor, node),
            kind => {
                self.steps.push(build_field_transformer_step(cursor, kind, deserialize_node(node)))
            }
        }
    }

    fn read_value_add(&mut self, cursor: Cursor, config: Node) {
        let ValueAddTransformer { mut targets, target_file_path } = deserialize_node(config);
        if let Some(path) = target_file_path {
            let Some(file) = self.read_with_full_index(&cursor, &path) else { return };
            let transformers = file.source.roots().map(deserialize_node::<ValueAddTransformer>);
            targets.extend(transformers.flat_map(|transformer| transformer.targets));
        }
        self.steps.push(Step {
            written_fields: targets
                .iter()
                .map(|target| WrittenFields::from_path(&target.field_path))
                .collect(),
            targets: targets.iter().map(|target| target.selector.clone()).collect(),
            ..cursor.into_step(Action::Builtin)
        });
    }
}

/// Builds the step for a builtin transformer of `kind` that is configured with `fieldSpecs`.
fn build_field_transformer_step(cursor: Cursor, kind: &str, config: FieldTransformer) -> Step {
    let FieldTransformer { field_specs, annotations, replica } = config;
    if kind == "ReplicaCountTransformer" {
        let targets =
            field_specs.iter().map(|spec| Selector::new(&spec.kind, &replica.name)).collect();
        return Step { targets, ..cursor.into_step(Action::Replicas { name: replica.name }) };
    }
    let mut written_fields: WrittenFields =
        field_specs.iter().map(|spec| WrittenFields::from_path(&spec.path)).collect();
    if kind == "NamespaceTransformer" {
        // As with the `namespace` field, resources keep their names and their previous IDs.
        written_fields.remove(WrittenFields::NAME);
    }
    // These transformers only add keys to a mapping, so they change `local-config` only by setting
    // it.
    if annotations.local_config.is_none() {
        written_fields.remove(WrittenFields::LOCAL_CONFIG);
    }
    Step { written_fields, ..cursor.into_step(Action::Builtin) }
}

impl Runtime {
    pub fn from_config(config: &Object) -> Self {
        Self::from_spec(find_function_spec(config).as_ref())
    }

    fn from_spec(spec: Option<&FunctionSpec>) -> Self {
        match spec {
            None => Self::Plugin,
            Some(spec) if spec.container.image.is_empty() => Self::Exec,
            Some(_) => Self::Container,
        }
    }
}

/// Returns the function spec of `config`, from its function annotation, `metadata.configFn` or its
/// container annotation, in that order. Returns `None` for a legacy plugin.
fn find_function_spec(config: &Object) -> Option<FunctionSpec> {
    let parse_spec = |text: &str| {
        let source = Source::parse("", text.into(), IndexMode::Full).ok();
        source.and_then(|source| source.roots().next().map(deserialize_node)).unwrap_or_default()
    };
    if let Some(text) = config.find_annotation(FUNCTION) {
        return Some(parse_spec(text));
    }
    if let Some(spec) = config.metadata?.get_by_name("configFn").filter(|spec| !spec.is_null()) {
        return Some(deserialize_node(spec));
    }
    let mut spec = FunctionSpec::default();
    spec.container.image = config.get_annotation(CONTAINER)?.into();
    Some(spec)
}

/// Whether the function is unlist. Its `config` may be a ConfigMap, so the name of the executable
/// or image in `spec` also identifies it.
fn is_unlist_function(config: &Object, spec: &FunctionSpec) -> bool {
    let is_named_unlist = |path: &str| {
        let last_segment = path.rsplit('/').next().unwrap_or(path);
        last_segment.split([':', '@']).next() == Some("unlist")
    };
    config.api_version == Some(API_VERSION)
        || is_named_unlist(&spec.exec.path)
        || is_named_unlist(&spec.container.image)
}
