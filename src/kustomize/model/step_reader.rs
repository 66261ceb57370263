//! Converts the fields of a kustomization file to steps.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::schema::{
    GeneratorArgs, HelmChart, KustomizationFile, OpenApi, Patch, PathEntry, Replacement,
    TargetSelector, TransformerConfig,
};
use super::{
    Action, BuildFile, EntryContent, FileUsage, KustomizationGraph, Located, NodeRef,
    PartialReadCause, PatchDocument, RECEIPT_KIND, ResolveError, ResourceEntry, Selector, Stage,
    Step, WrittenFields, collect_loaded_documents, collect_unwrapped_lists, deserialize_node,
};
use crate::krm::Object;
use crate::parser::{Node, NodeId};
use crate::system::join_lexically;

/// The reader's position in a kustomization. A step that is created at this position takes its
/// `stage`, `node_path` and `config` from the cursor.
#[derive(Clone, Debug)]
pub(super) struct Cursor {
    pub file: Rc<BuildFile>,
    pub stage: Stage,
    pub node_path: Vec<NodeRef>,
    pub config: Option<NodeRef>,
}

impl Cursor {
    /// Returns a cursor with the node `id` of the current file appended to `node_path`.
    pub fn with_node(&self, id: NodeId) -> Self {
        self.with_node_in_file(&self.file, id)
    }

    /// Returns a cursor in `file`, with the node `id` appended to `node_path`.
    pub fn with_node_in_file(&self, file: &Rc<BuildFile>, id: NodeId) -> Self {
        let node_path = [&self.node_path[..], &[NodeRef::new(file, id)]].concat();
        Self { file: file.clone(), stage: self.stage, node_path, config: self.config.clone() }
    }

    /// Creates a step that performs `action`, may select any resource, and sets none of the
    /// [`WrittenFields`].
    pub fn into_step(self, action: Action) -> Step {
        let Self { stage, node_path, config, .. } = self;
        let targets = vec![Selector::default()];
        Step { stage, node_path, config, action, targets, written_fields: WrittenFields::empty() }
    }
}

#[derive(Debug)]
pub(super) struct StepReader<'r, 'b> {
    /// Reads the files and config directories that the steps reference.
    pub graph: &'r mut KustomizationGraph<'b>,
    /// The kustomization's directory. Paths in a plugin config are also relative to this directory,
    /// regardless of the config's location.
    pub directory: &'r Path,
    pub steps: Vec<Step>,
}

impl<'r, 'b> StepReader<'r, 'b> {
    /// Returns the steps in `fields` in kustomize's execution order, and the parsed
    /// `configurations` files.
    pub fn read_steps(
        graph: &'r mut KustomizationGraph<'b>,
        directory: &'r Path,
        file: &Rc<BuildFile>,
        fields: &KustomizationFile,
        components: &[ResourceEntry],
    ) -> (Vec<Step>, Vec<TransformerConfig>) {
        let mut reader = Self { graph, directory, steps: Vec::new() };
        let create_cursor =
            |stage| Cursor { file: file.clone(), stage, node_path: Vec::new(), config: None };
        reader.read_generators(&create_cursor(Stage::Generator), fields);

        let cursor = &create_cursor(Stage::Transformer);
        for ResourceEntry { node: entry, content } in components {
            // An unresolved component may edit any resource.
            if let EntryContent::Unresolved(_) = content {
                reader.steps.push(cursor.with_node(entry.id).into_step(Action::Unresolved));
            }
        }
        let configurations = reader.read_schemas(cursor, fields);
        reader.read_transformers(cursor, fields);

        let cursor = &create_cursor(Stage::Validator);
        reader.read_configs(cursor, &fields.validators);
        reader
            .steps
            .extend(fields.vars.iter().map(|var| cursor.with_node(var.id).into_step(Action::Var)));
        (reader.steps, configurations)
    }

    fn read_generators(&mut self, cursor: &Cursor, fields: &KustomizationFile) {
        for generator in &fields.config_map_generator {
            self.read_generator(cursor.with_node(generator.id), "ConfigMap", &generator.value);
        }
        for generator in &fields.secret_generator {
            self.read_generator(cursor.with_node(generator.id), "Secret", &generator.value);
        }
        for chart in fields.helm_charts.iter().chain(&fields.helm_chart_inflation_generator) {
            self.read_chart(cursor.with_node(chart.id), &chart.value, &fields.helm_globals);
        }
        self.read_configs(cursor, &fields.generators);
    }

    /// Records the paths under `crds` and `openapi`, and returns the parsed `configurations` files.
    fn read_schemas(
        &mut self,
        cursor: &Cursor,
        fields: &KustomizationFile,
    ) -> Vec<TransformerConfig> {
        for path in &fields.crds {
            self.resolve_step_path(cursor, path);
        }
        if let Some(Located { id, value: OpenApi { path: Some(path) } }) = &fields.openapi {
            self.resolve_step_path(&cursor.with_node(*id), path);
        }
        let files: Vec<_> = fields
            .configurations
            .iter()
            .filter_map(|path| self.read_with_full_index(cursor, path))
            .collect();
        files.iter().filter_map(|file| file.source.roots().next()).map(deserialize_node).collect()
    }

    fn read_transformers(&mut self, cursor: &Cursor, fields: &KustomizationFile) {
        for entry in &fields.patches_strategic_merge {
            self.read_strategic_merge_patch(cursor, entry);
        }
        for patch in fields.patches.iter().chain(&fields.patches_json6902) {
            self.read_patch(&cursor.with_node(patch.id), &patch.value);
        }
        for replica in &fields.replicas {
            let action = Action::Replicas { name: replica.value.name.clone() };
            // `targets` is empty, because the scaled kinds depend on the entire build's
            // `configurations`.
            self.steps.push(Step {
                targets: Vec::new(),
                ..cursor.with_node(replica.id).into_step(action)
            });
        }
        self.read_replacements(cursor, &fields.replacements);
        self.read_configs(cursor, &fields.transformers);
    }

    fn resolve_reference(
        &mut self,
        cursor: &Cursor,
        entry: NodeId,
        path: &str,
        usage: FileUsage,
    ) -> Result<PathBuf, ResolveError> {
        let entry = NodeRef::new(&cursor.file, entry);
        self.graph.file_store.resolve_reference(self.directory, path, entry, usage)
    }

    /// Returns the canonical form of `path`, a file that a step requires. Returns `None` if `path`
    /// is empty or cannot be resolved. In the second case, appends an [`Action::Unresolved`] step.
    pub fn resolve_step_path(&mut self, cursor: &Cursor, path: &PathEntry) -> Option<PathBuf> {
        if path.value.is_empty() {
            return None;
        }
        let resolved_path = self.resolve_reference(cursor, path.id, &path.value, FileUsage::Parsed);
        if resolved_path.is_err() {
            self.steps.push(cursor.with_node(path.id).into_step(Action::Unresolved));
        }
        resolved_path.ok()
    }

    pub fn read_with_full_index(
        &mut self,
        cursor: &Cursor,
        path: &PathEntry,
    ) -> Option<Rc<BuildFile>> {
        let canonical_path = self.resolve_step_path(cursor, path)?;
        self.graph.file_store.read_with_full_index(&canonical_path)
    }

    pub fn read_generator(&mut self, cursor: Cursor, kind: &str, args: &GeneratorArgs) {
        let mut has_all_files = true;
        for file in &args.files {
            let path = file.value.split_once('=').map_or(&*file.value, |(_key, path)| path);
            has_all_files &=
                self.resolve_reference(&cursor, file.id, path, FileUsage::GeneratorData).is_ok();
        }
        for file in args.envs.iter().chain(&args.env) {
            has_all_files &= self
                .resolve_reference(&cursor, file.id, &file.value, FileUsage::GeneratorData)
                .is_ok();
        }
        let changes_existing = ["merge", "replace"].contains(&&*args.behavior);
        let step = cursor.into_step(Action::Generator { changes_existing, has_all_files });
        self.steps.push(Step { targets: vec![Selector::new(kind, &args.name)], ..step });
    }

    pub fn read_chart(&mut self, cursor: Cursor, chart: &HelmChart, globals: &HelmChart) {
        let main_values = chart.values_file.iter().chain(&chart.values);
        let mut has_all_files = true;
        for file in main_values.chain(&chart.additional_values_files) {
            let resolved_path =
                self.resolve_reference(&cursor, file.id, &file.value, FileUsage::ChartValues);
            has_all_files &= matches!(resolved_path, Ok(_) | Err(ResolveError::Missing));
        }
        let name = [&*chart.name, &chart.chart_name].concat();
        let home =
            [&*chart.chart_home, &globals.chart_home].into_iter().find(|path| !path.is_empty());
        let home = join_lexically(self.directory, home.unwrap_or("charts"));
        self.steps.push(cursor.into_step(Action::Chart { name, chart_home: home, has_all_files }));
    }

    pub fn read_patch(&mut self, cursor: &Cursor, patch: &Patch) {
        let mut texts = patch.patch.iter().chain(&patch.json_op);
        let file = match (texts.find(|text| !text.value.trim().is_empty()), &patch.path) {
            (Some(text), _) => BuildFile::from_embedded_yaml(&NodeRef::new(&cursor.file, text.id)),
            (None, Some(path)) => match self.resolve_step_path(cursor, path) {
                Some(canonical_path) => self.graph.file_store.read_manifest(&canonical_path),
                None => return,
            },
            (None, None) => return,
        };
        self.read_patch_file(cursor, file, patch);
    }

    /// Appends the steps for `entry`, which is a path or an inline patch.
    pub fn read_strategic_merge_patch(&mut self, cursor: &Cursor, entry: &PathEntry) {
        let file = match parse_inline_documents(&NodeRef::new(&cursor.file, entry.id)) {
            Some(inline_file) => Some(inline_file),
            None => match self.resolve_step_path(cursor, entry) {
                Some(canonical_path) => self.graph.file_store.read_manifest(&canonical_path),
                None => return,
            },
        };
        self.read_patch_file(&cursor.with_node(entry.id), file, &Patch::default());
    }

    /// Appends a step for each list and each patch in `file`. `file` is `None` if parsing failed.
    /// kustomize may still parse such a file, so it becomes an [`Action::Builtin`] step.
    pub fn read_patch_file(&mut self, cursor: &Cursor, file: Option<Rc<BuildFile>>, patch: &Patch) {
        let Some(file) = file else {
            return self.steps.push(cursor.clone().into_step(Action::Builtin));
        };
        let has_target = patch.target.is_some();
        for root in file.source.roots() {
            for list in collect_unwrapped_lists(root) {
                let mut cursor = cursor.with_node_in_file(&file, root.id);
                if list.node.id != root.id {
                    cursor = cursor.with_node(list.node.id);
                }
                let step = cursor.into_step(Action::PatchList { has_target });
                self.steps.push(Step { targets: Vec::new(), ..step });
            }
        }
        for (cursor, document, partial_read_cause) in collect_documents(cursor, &file) {
            let action = match partial_read_cause {
                Some(cause) => Action::Unread(cause),
                None if document.kind == Some(RECEIPT_KIND) => Action::RemoveReceipt,
                None => {
                    let document = NodeRef::new(&file, document.node.id);
                    Action::Patch(PatchDocument { document, has_target })
                }
            };
            let (kind, name) = (document.kind.unwrap_or(""), document.name().unwrap_or(""));
            self.steps.push(Step {
                targets: vec![patch.target.clone().unwrap_or_else(|| Selector::new(kind, name))],
                written_fields: WrittenFields::from_patch(&document, &patch.options),
                ..cursor.into_step(action)
            });
        }
    }

    pub fn read_replacements(&mut self, cursor: &Cursor, entries: &[Located<Replacement>]) {
        for entry in entries {
            let cursor = cursor.with_node(entry.id);
            let Some(path) = &entry.value.path else {
                self.steps.push(build_replacement_step(cursor, &entry.value));
                continue;
            };
            let Some(file) = self.read_with_full_index(&cursor, path) else { continue };
            let Some(root) = file.source.roots().next() else { continue };
            let nodes = if root.is_sequence() { root.elements().collect() } else { vec![root] };
            for node in nodes {
                self.steps.push(build_replacement_step(
                    cursor.with_node_in_file(&file, node.id),
                    &deserialize_node(node),
                ));
            }
        }
    }
}

fn build_replacement_step(
    cursor: Cursor,
    Replacement { source, targets, .. }: &Replacement,
) -> Step {
    let get_written_fields = |target: &TargetSelector| match &target.field_paths[..] {
        [] => WrittenFields::NAME,
        paths => paths.iter().map(|path| WrittenFields::from_path(path)).collect(),
    };
    let rejects = targets.iter().flat_map(|target| &target.reject).cloned().collect();
    let mut delimited_fields = Vec::new();
    for target in targets.iter().filter(|target| !target.options.delimiter.is_empty()) {
        let paths = target.field_paths.iter();
        delimited_fields.extend(paths.map(|path| (target.select.clone(), path.clone())));
    }
    Step {
        targets: targets.iter().map(|target| target.select.clone()).collect(),
        written_fields: targets.iter().map(get_written_fields).collect(),
        ..cursor.into_step(Action::Replacement {
            source: source.clone(),
            rejects,
            delimited_fields,
        })
    }
}

/// Returns each patch or config in `file` with its cursor and, if kustomize does not read the
/// document, the cause.
pub(super) fn collect_documents<'f>(
    cursor: &Cursor,
    file: &'f Rc<BuildFile>,
) -> Vec<(Cursor, Object<'f>, Option<PartialReadCause>)> {
    let partial_read_cause = PartialReadCause::from_source(&file.source);
    let mut documents = Vec::new();
    for (index, root) in file.source.roots().enumerate() {
        let root_cursor = cursor.with_node_in_file(file, root.id);
        for document in collect_loaded_documents(root) {
            let is_member = document.node.id != root.id;
            let cursor = if is_member {
                root_cursor.with_node(document.node.id)
            } else {
                root_cursor.clone()
            };
            documents.push((cursor, document, if index == 0 { None } else { partial_read_cause }));
        }
    }
    documents
}

/// Parses `entry` as inline YAML. Returns `None` if `entry` is a path, which is assumed unless
/// every document in it has a kind.
pub(super) fn parse_inline_documents(entry: &NodeRef) -> Option<Rc<BuildFile>> {
    if !entry.node().text()?.contains(':') {
        return None;
    }
    let has_kind = |root: Node| Object::new(root).kind.is_some();
    BuildFile::from_embedded_yaml(entry)
        .filter(|inline_file| inline_file.source.roots().all(has_kind))
}
