//! The steps of a kustomization: its generators, transformers and validators.

use std::path::PathBuf;
use std::rc::Rc;

use super::schema::PatchOptions;
use super::{BuildFile, JsonOperation, NodeRef, PartialReadCause, Selector, deserialize_node};
use crate::krm::annotations::LOCAL_CONFIG;
use crate::krm::{FunctionConfig, Object};
use crate::output::DisplayName;
use crate::parser::Node;
use crate::report::Subject;

/// The phase of a build in which a step runs. A kustomization's components run between its
/// generators and its transformers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Generator,
    Transformer,
    Validator,
}

/// One operation that a kustomization applies to its resources.
#[derive(Debug)]
pub struct Step {
    pub stage: Stage,
    /// The nodes from the entry in the kustomization to the step's definition, such as a patch's
    /// entry followed by its document. Removing any of these nodes removes the step.
    pub node_path: Vec<NodeRef>,
    /// The plugin config, if the step is listed under `generators`, `transformers` or `validators`.
    pub config: Option<NodeRef>,
    pub action: Action,
    /// The selectors of the resources that the step may modify.
    pub targets: Vec<Selector>,
    pub written_fields: WrittenFields,
}

bitflags::bitflags! {
    /// The fields that a step may set, among those that determine a resource's outcome.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct WrittenFields: u8 {
        const API_VERSION = 1;
        const KIND = 2;
        /// The name or the namespace.
        const NAME = 4;
        const ITEMS = 8;
        /// The `local-config` annotation, which excludes a resource from the build's output.
        const LOCAL_CONFIG = 16;
    }
}

impl WrittenFields {
    /// Returns the fields that a write to `path` may change. `path` has the form `/metadata/name`
    /// or `metadata.name`.
    pub(super) fn from_path(path: &str) -> Self {
        let keys: Vec<_> = path.split(['/', '.']).filter(|key| !key.is_empty()).collect();
        match keys[..] {
            [] => Self::all(),
            ["apiVersion"] => Self::API_VERSION,
            ["kind"] => Self::KIND,
            ["metadata"] => Self::NAME | Self::LOCAL_CONFIG,
            ["metadata", "name" | "namespace"] => Self::NAME,
            ["metadata", "annotations"] => Self::LOCAL_CONFIG,
            ["metadata", "annotations", ..] if path.contains("local-config") => Self::LOCAL_CONFIG,
            ["items", ..] => Self::ITEMS,
            _ => Self::empty(),
        }
    }

    /// Returns the fields that `document` may change when it is applied with `options`. `document`
    /// is a strategic-merge patch or the operations of a JSON patch.
    pub fn from_patch(document: &Object, options: &PatchOptions) -> Self {
        let mut written_fields = Self::empty();
        for JsonOperation { op, path, from } in
            deserialize_node::<Vec<JsonOperation>>(document.node)
        {
            written_fields |= Self::from_path(&path);
            if op == "move" {
                written_fields |= Self::from_path(&from);
            }
        }
        for (field, is_written) in [
            (Self::KIND, options.allow_kind_change),
            (Self::NAME, options.allow_name_change),
            (Self::ITEMS, document.items().is_some()),
            (Self::LOCAL_CONFIG, may_change_local_config(document)),
        ] {
            if is_written {
                written_fields |= field;
            }
        }
        written_fields
    }
}

/// Whether the strategic-merge `patch` sets the `local-config` annotation, or may remove all
/// annotations.
fn may_change_local_config(patch: &Object) -> bool {
    let is_replaced = |node: Node| node.is_null() || node.get_by_name("$patch").is_some();
    let replaces_resource =
        patch.node.get_by_name("$patch").and_then(Node::text) == Some("replace");
    replaces_resource
        || patch.metadata.is_some_and(is_replaced)
        || patch.annotations().is_some_and(|annotations| {
            is_replaced(annotations) || annotations.get_by_name(LOCAL_CONFIG).is_some()
        })
}

/// What a step does.
#[derive(Debug)]
pub enum Action {
    Patch(PatchDocument),
    /// A document of a patch file that the default rules classify as a list. Its members follow as
    /// `Patch` steps. A build's `keep` setting or CRDs may classify it as a single patch instead.
    PatchList {
        has_target: bool,
    },
    Replacement {
        source: Option<Selector>,
        /// The `reject` selectors of all the replacement's targets.
        rejects: Vec<Selector>,
        /// A pair of `select` and field path for each field of a target that has a `delimiter`.
        delimited_fields: Vec<(Selector, String)>,
    },
    /// Sets the replica count of the workload called `name`.
    Replicas {
        name: String,
    },
    /// Generates the ConfigMap or Secret in the step's `targets`, or modifies an existing one.
    Generator {
        changes_existing: bool,
        has_all_files: bool,
    },
    Chart {
        name: String,
        /// The `chartHome` directory. The chart is in a directory called `name`, at any depth.
        chart_home: PathBuf,
        has_all_files: bool,
    },
    Var,
    /// Any other builtin transformer.
    Builtin,

    /// An invocation of unlist. This variant and the next two are the three documents of the
    /// transformer file.
    Unlist(Box<InvocationConfig>),
    RestoreKinds,
    RemoveReceipt,

    /// A function or plugin other than unlist.
    Function(Runtime),
    /// A step whose path is remote, not mounted or missing.
    Unresolved,
    /// Configs that could not be parsed, or that are known only after a plugin has run.
    Opaque,
    /// A patch or a config in a part of a file that kustomize does not read.
    Unread(PartialReadCause),
}

/// How the second build handles a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplayPolicy {
    Replayed,
    /// A chart, which is replayed if unlist can run the parent process's Helm command, and is
    /// omitted otherwise.
    ReplayedWithHelm,
    /// The step belongs to the transformer file or changes no resource, so omitting it has no
    /// effect.
    Unnecessary,
    /// The step cannot be replayed, so the second build lacks the resources that it generates.
    OmittedGenerator,
    /// The step cannot be replayed, so the resources that it edits differ between the two builds.
    OmittedTransformer,
}

/// A strategic-merge patch, or the operations of a JSON patch.
#[derive(Debug)]
pub struct PatchDocument {
    pub document: NodeRef,
    /// Whether the patch has a `target`. If it has none, kustomize fails unless a resource has the
    /// ID in `document`.
    pub has_target: bool,
}

/// The configuration of one invocation of unlist.
#[derive(Debug)]
pub struct InvocationConfig {
    pub runtime: Runtime,
    /// Whether the invocation can read the kustomization's directory. A container requires a mount.
    pub is_directory_mounted: bool,
    /// The parsed function config, or the error message if the config is invalid.
    pub config: Result<FunctionConfig, String>,
    /// The files that match the `files` setting.
    pub files: Vec<Rc<BuildFile>>,
}

impl InvocationConfig {
    /// Whether the `recover` setting is on. An invalid config is reported separately, and is
    /// assumed to enable recovery.
    pub fn is_recovery_enabled(&self) -> bool {
        self.config.as_ref().map_or(true, |config| config.recover)
    }

    /// Whether each `not-inspected` warning of this invocation fails the build.
    pub fn is_strict(&self) -> bool {
        self.config.as_ref().is_ok_and(|config| config.common_config.strict)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Exec,
    Container,
    /// A legacy plugin: an executable in kustomize's plugin directory, selected by the config's
    /// kind.
    Plugin,
}

impl Runtime {
    pub const ALL: [Self; 3] = [Self::Exec, Self::Container, Self::Plugin];
}

impl Step {
    /// Returns the step's entry in the kustomization file.
    pub fn entry(&self) -> &NodeRef {
        &self.node_path[0]
    }

    /// Returns the node that defines the step, which is the last node of `node_path`.
    pub fn node(&self) -> &NodeRef {
        self.node_path.last().expect("`node_path` starts with an entry")
    }

    /// Returns [`Step::node`] as an object. The object has a kind if it is a plugin config or a
    /// strategic-merge patch.
    pub fn document(&self) -> Object<'_> {
        Object::new(self.node().node())
    }

    /// Whether the step is a patch with a `target`.
    pub fn has_target(&self) -> bool {
        matches!(
            self.action,
            Action::Patch(PatchDocument { has_target: true, .. })
                | Action::PatchList { has_target: true }
        )
    }

    pub fn may_change_kind(&self) -> bool {
        self.written_fields.contains(WrittenFields::KIND)
    }

    pub fn may_rename(&self) -> bool {
        self.written_fields.contains(WrittenFields::NAME)
    }

    pub fn may_select_kind(&self, kind: &str) -> bool {
        self.targets.iter().any(|target| target.may_select_kind(kind))
    }

    /// Returns the `source` selector of a replacement, or `None` for any other step.
    pub fn source(&self) -> Option<&Selector> {
        if let Action::Replacement { source, .. } = &self.action { source.as_ref() } else { None }
    }

    pub fn invocation(&self) -> Option<&InvocationConfig> {
        if let Action::Unlist(invocation) = &self.action { Some(invocation) } else { None }
    }

    /// Returns the runtime of a function or plugin, or `None` for any other step.
    pub fn runtime(&self) -> Option<Runtime> {
        match &self.action {
            Action::Function(runtime) => Some(*runtime),
            _ => self.invocation().map(|invocation| invocation.runtime),
        }
    }

    pub fn get_replay_policy(&self) -> ReplayPolicy {
        let omitted_policy = match self.stage {
            Stage::Generator => ReplayPolicy::OmittedGenerator,
            Stage::Transformer => ReplayPolicy::OmittedTransformer,
            Stage::Validator => return ReplayPolicy::Unnecessary,
        };
        match self.action {
            Action::Patch(_)
            | Action::PatchList { .. }
            | Action::Replacement { .. }
            | Action::Replicas { .. }
            | Action::Generator { has_all_files: true, .. }
            | Action::Builtin => ReplayPolicy::Replayed,
            Action::Chart { has_all_files: true, .. } => ReplayPolicy::ReplayedWithHelm,
            Action::Generator { has_all_files: false, .. }
            | Action::Chart { has_all_files: false, .. }
            | Action::Function(_)
            | Action::Unresolved
            | Action::Opaque => omitted_policy,
            Action::Var
            | Action::Unlist(_)
            | Action::RestoreKinds
            | Action::RemoveReceipt
            | Action::Unread(_) => ReplayPolicy::Unnecessary,
        }
    }

    pub fn is_omitted_transformer(&self) -> bool {
        self.get_replay_policy() == ReplayPolicy::OmittedTransformer
    }

    /// Formats the step and its file for a message, such as `SetLabels team in labels.yaml`.
    pub fn format_name(&self) -> String {
        format!("{} in {}", self.format_short_name(), self.node().file.source.name)
    }

    /// Formats the step without its file, such as `SetLabels team`.
    pub fn format_short_name(&self) -> String {
        match &self.action {
            Action::Unresolved | Action::Opaque => self.node().format_for_message(),
            Action::Chart { name, .. } => format!("the chart {}", DisplayName(name)),
            Action::Generator { .. } => {
                format!("the generator of {}", DisplayName(&self.targets[0].name))
            }
            _ => Subject::from_object(&self.document()).to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WrittenFields;

    #[test]
    fn from_path_returns_the_fields_that_a_write_may_change() {
        for (path, expected) in [
            // The document root contains every field.
            ("", WrittenFields::all()),
            ("/", WrittenFields::all()),
            ("/apiVersion", WrittenFields::API_VERSION),
            ("/kind", WrittenFields::KIND),
            ("kind", WrittenFields::KIND),
            ("/metadata", WrittenFields::NAME | WrittenFields::LOCAL_CONFIG),
            // The syntax of a JSON patch, of a field spec and of a replacement.
            ("/metadata/name", WrittenFields::NAME),
            ("metadata/name", WrittenFields::NAME),
            ("metadata.name", WrittenFields::NAME),
            ("metadata.namespace", WrittenFields::NAME),
            ("/metadata/annotations", WrittenFields::LOCAL_CONFIG),
            (
                "/metadata/annotations/config.kubernetes.io~1local-config",
                WrittenFields::LOCAL_CONFIG,
            ),
            (
                "metadata.annotations.[config.kubernetes.io/local-config]",
                WrittenFields::LOCAL_CONFIG,
            ),
            ("/items", WrittenFields::ITEMS),
            ("/items/0/kind", WrittenFields::ITEMS),
            ("/metadata/annotations/owner", WrittenFields::empty()),
            ("/metadata/labels/local-config", WrittenFields::empty()),
            ("/spec/items", WrittenFields::empty()),
            ("spec.template.metadata.name", WrittenFields::empty()),
            ("/roleRef/kind", WrittenFields::empty()),
        ] {
            assert_eq!(WrittenFields::from_path(path), expected, "{path:?}");
        }
    }
}
