//! The `Fix` enum and its data. The host tests also compile this file, so it depends only on the
//! standard library.

/// A suggested fix. `messages.rs` formats the text of each variant, and `snippet.rs` its snippet.
#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    // Versions.
    Upgrade {
        tool: &'static str,
        version: (u32, u32),
    },
    UpgradeOr {
        tool: &'static str,
        version: (u32, u32),
        alternative: Box<Fix>,
    },

    // Recovery by the transformer.
    AddTransformer {
        /// The fix for the error that the transformer would report after it is added.
        follow_up: Option<Box<Fix>>,
    },
    /// Separates a function that would drop or miss a list-like resource from that resource.
    IsolateFunction {
        /// The display name of the function's config and its file.
        function: String,
        /// Whether kustomize 5.5.0 or later keeps the resource without recovery.
        is_fixed_by_upgrade: bool,
    },
    /// Recovers the resource in a base, before the edits that depend on the resource or that cannot
    /// be replayed.
    RecoverInBase,
    /// Suggests `RecoverInBase` or the exec transformer, if the second build used a different
    /// version of kustomize.
    RecoverInBaseOrUseExec,
    /// Suggests `RecoverInBase`, or moving the transformer to the overlay if the cause is that
    /// overlay's `openapi` schema.
    RecoverInBaseOrOverlay,
    /// Suggests `RecoverInBase`, so that recovery runs before a remote component, patch or config.
    RecoverBeforeRemoteStep,
    MoveTransformerToParent,
    MoveToFiles {
        /// The value for `split`, if the resource may be a list.
        list_kind: Option<String>,
    },
    RemoveDuplicateEntry,
    ListUnderTransformers {
        mount_flag: &'static str,
    },
    RestoreTransformerSteps,
    CorrectTransformerConfig,
    MountDirectory {
        mount: &'static str,
    },
    MountRepository {
        mount_flag: &'static str,
    },
    SplitTransformersEntry,
    CorrectFailedStep,
    SetTemporaryDirectory,
    InstallKustomize,

    // Recovery without plugins.
    HideKind {
        restore: KindRestore,
        deletes_items: bool,
    },
    /// Restores a kind that already ends in `ListX`.
    RestoreKind(KindRestore),
    RemoveKindSuffix,

    // Patches that kustomize drops.
    KeepPatchTarget(PatchEdit),
    AddPatchTarget {
        edit: PatchEdit,
        entry: PatchEntry,
        /// The patch's file and line, and the kustomization that lists it.
        location: String,
        /// The YAML line to add, such as `target: {kind: DenyList, name: deny}`.
        target: String,
        is_in_component: bool,
    },
    /// Asks the user to write a patch's `target`, which cannot be derived from local files.
    WritePatchTarget {
        edit: PatchEdit,
        entry: PatchEntry,
    },

    // Functions that a tool does not run.
    UseContainerTransformer,
    UseExecTransformer,
    RemoveTransformer,
    UseContainerFunction,
    UseExecFunction,
    ReplaceGenerator,
    ReplaceFunction,
    MoveValidatorToCi,
    RenameFunctionConfig,

    // Lists.
    SplitInPlace {
        path: String,
        /// The value for `--split`, if the file alone does not show that the kind is a list.
        list_kind: Option<String>,
    },
    SplitToDirectory {
        path: String,
        list_kind: Option<String>,
    },
    SplitStream,
    SplitEncryptedList,
    NameMembers,
    AddItemsOrKeep {
        /// The value for `keep`, or `None` if no valid value matches the kind.
        kind: Option<String>,
    },

    // Resources and their files.
    DeleteEmptyItems,
    RenameItemsField {
        /// The value for `--split`, if the resource may be a list.
        list_kind: Option<String>,
    },
    SetName,
    MakeMapping {
        field: &'static str,
    },
    SaveAsYamlStream,
    SaveAsUtf8,
    SaveWithLineFeeds,

    // Inputs that are not inspected.
    ExcludePath {
        glob: String,
    },
    LocalizeRemote,
    /// Copies a list-like resource from the output of a chart or a generator plugin to a file.
    CopyResourceToFile,
    /// Checks the rendered chart of a Flux HelmRelease.
    CheckChart {
        flux_version: (u32, u32),
    },
    /// Checks the rendered output of a local chart that an Argo CD Application deploys.
    CheckRenderedChart,
    CheckRepositoryRoot {
        /// The repository root relative to the working directory, or `None` if the root is unknown.
        root: Option<String>,
    },
    CheckOtherSource,
    CheckWithKustomizeVersion,

    // Helm 4.
    AnnotateMembers,
    RemoveHookAnnotation,
    /// Suggests a pipe instead of the post-renderer, or the contained fix as an alternative.
    UsePipeOr(Box<Fix>),
    MoveKindBelowScalar,
    UseLiteralScalar,
    /// Checks the files from `helm template --output-dir`, because `helm template` trims the
    /// trailing whitespace of the last document on stdout.
    CheckOutputDirectory,
}

/// A kind in a file, which a kustomization in a new directory renames from `…ListX` to `…List`.
#[derive(Clone, Debug, PartialEq)]
pub struct KindRestore {
    /// The new directory, which multiple files may share.
    pub directory: String,
    /// The file's path, relative to the parent of `directory` before the move and to `directory`
    /// after the move.
    pub file: String,
    /// The kind without the `X` suffix, such as `AccessControlList`.
    pub kind: String,
}

/// The edits that a patch requires in addition to `kind: any`.
#[derive(Clone, Debug, PartialEq)]
pub struct PatchEdit {
    pub needs_name: bool,
    /// The kind that the patch sets through `allowKindChange`. After the edit, that option would
    /// set the kind to `any`.
    pub new_kind: Option<String>,
}

/// The kustomization field that lists a patch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PatchEntry {
    Patches,
    PatchesStrategicMerge,
    /// A plugin config under `transformers`.
    TransformerConfig,
}
