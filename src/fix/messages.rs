//! Formats the text of each fix. The text starts in lowercase and has no final period. If the fix
//! has a snippet, the end of the text introduces the snippet.

use super::snippet::quote_path;
use super::{Fix, PatchEdit, PatchEntry};
use crate::output::{escape_control_characters, format_yaml_string};

const RECOVER_IN_BASE_STEPS: [&str; 3] = [
    "In each kustomization that lists such resources, move them to one new base directory, and \
     list that directory under `resources` instead",
    "In that base, list only the unlist transformer under `transformers`. Copy your transformer \
     file without `spec.files`, or create one with `unlist --generate transformer`",
    "Do not move the other resources or any edits, such as patches",
];

const MOVE_TO_RESTORING_DIRECTORY_STEPS: [&str; 3] = [
    "Create the directory that is named in the comment of the YAML below. Move each file that the \
     YAML lists under `resources` from the parent directory into the new directory, keeping its \
     relative path",
    "If a kustomization lists these files, replace their entries with one entry for the new \
     directory",
    "Add this YAML to the kustomization.yaml in the new directory, omitting entries that the file \
     already has",
];

const COPY_SPEC_STEP: &str =
    "Copy `spec`, if there is one, from the old transformer file to the new one";

impl Fix {
    /// Returns the text and the snippet on one line, for use in a message.
    pub fn format_inline(&self) -> String {
        let text = self.format_text().replace('\n', " ");
        match self.to_snippet() {
            Some(snippet) => format!("{text}: `{}`", snippet.format_inline()),
            None => text,
        }
    }

    /// Returns the text without the snippet. Each numbered step is on a separate line.
    pub fn format_text(&self) -> String {
        match self {
            Self::Upgrade { tool, version: (major, minor) } => {
                format!("use {tool} {major}.{minor} or later")
            }
            Self::UpgradeOr { tool, version: (major, minor), alternative } => {
                format!("use {tool} {major}.{minor} or later, or {}", alternative.format_text())
            }

            Self::AddTransformer { follow_up } => {
                let text = format_numbered_steps(
                    "add the unlist transformer",
                    &[
                        "In the directory of the root kustomization, run \
                         `unlist --generate transformer > unlist.yaml`. If that file exists, keep it \
                         instead, and remove `recover: false` from it",
                        "Add `unlist.yaml` as the last entry under `transformers`, as in \
                         `transformers: [unlist.yaml]`",
                        "Build with `kustomize build --enable-alpha-plugins --enable-exec`",
                    ],
                );
                match follow_up {
                    Some(fix) => format!("{text}.\nThen {}", fix.format_text()),
                    None => text,
                }
            }
            Self::IsolateFunction { function, is_fixed_by_upgrade } => {
                format_isolate_function(function, *is_fixed_by_upgrade)
            }
            Self::RecoverInBase => format_numbered_steps(
                "recover the list-like resources (those whose kind ends in List) in a separate \
                 base",
                &RECOVER_IN_BASE_STEPS,
            ),
            Self::RecoverInBaseOrUseExec => format!(
                "{}.\nWith standalone kustomize on Linux, but not with kubectl, you can instead \
                 use the exec transformer from `unlist --generate transformer`, with the same \
                 `spec`. unlist then runs the rebuild with your own kustomize",
                Self::RecoverInBase.format_text()
            ),
            Self::RecoverInBaseOrOverlay => format!(
                "if an overlay sets `openapi`, list the unlist transformer only in that overlay. \
                 Otherwise {}",
                Self::RecoverInBase.format_text()
            ),
            Self::RecoverBeforeRemoteStep => format!(
                "{}.\nThen confirm that the output has these resources: a function in a remote \
                 component would drop them again",
                Self::RecoverInBase.format_text()
            ),
            Self::MoveTransformerToParent => "list the unlist transformer in the parent \
                kustomization that uses the component, and not in the component"
                .into(),
            Self::MoveToFiles { list_kind } => {
                let text = format_numbered_steps(
                    "have the unlist transformer load the file",
                    &[
                        "In the kustomization that lists the resource's file, remove the file from \
                         `resources`",
                        "If that kustomization has no unlist transformer, add one. Copy your \
                         transformer file, or create one with `unlist --generate transformer`",
                        "In the transformer file, list the file under `spec.files`, as in \
                         `spec: {files: [FILE]}`",
                    ],
                );
                match list_kind {
                    Some(kind) => format!(
                        "{text}.\nIf the resource is a list, set `split: [{}]` under `spec` \
                         instead, and pass the same kind to `--check` with `--split`",
                        format_yaml_string(kind)
                    ),
                    None => text,
                }
            }
            Self::RemoveDuplicateEntry => {
                "keep one entry for the resource under `spec.files`, and remove its other entry"
                    .into()
            }
            Self::ListUnderTransformers { mount_flag } => format!(
                "list the unlist transformer file under `transformers`. If unlist runs in a \
                 container, also put that file in the kustomization's directory, or build with \
                 `{mount_flag}`"
            ),
            Self::RestoreTransformerSteps => format_numbered_steps(
                "complete the unlist transformer file",
                &[
                    "Keep the file's first YAML document, which has your settings",
                    "Replace the rest of the file with the output of \
                     `unlist --generate transformer`, starting at the first `---`",
                    "Save the file as UTF-8",
                ],
            ),
            Self::CorrectTransformerConfig => {
                "correct that setting in the unlist transformer file".into()
            }
            Self::MountDirectory { mount } => format!(
                "if unlist runs in a container, add `mounts: [{mount}]` under `container:` in the \
                 transformer file's `config.kubernetes.io/function` annotation, and make the \
                 directory readable by the user `nobody`"
            ),
            Self::MountRepository { .. } => "run both the build and `unlist --check` from the \
                repository root, with this flag"
                .into(),
            Self::SplitTransformersEntry => "move that step's config to a separate file, and give \
                the file an entry of its own under `transformers` in each kustomization that runs \
                the step"
                .into(),
            Self::CorrectFailedStep => "correct the step that kustomize's error names".into(),
            Self::SetTemporaryDirectory => {
                "set TMPDIR to the absolute path of a writable directory with free space".into()
            }
            Self::InstallKustomize => "put your version of kustomize on PATH".into(),

            Self::HideKind { deletes_items, .. } => {
                let mut steps = Vec::new();
                if *deletes_items {
                    steps.push("Delete the resource's empty top-level `items` key");
                }
                steps.push("Append X to the resource's `kind`, as in `kind: AccessControlListX`");
                steps.extend(MOVE_TO_RESTORING_DIRECTORY_STEPS);
                format_numbered_steps(
                    "hide the kind from kustomize, and restore the kind in a base",
                    &steps,
                )
            }
            Self::RestoreKind(_) => format_numbered_steps(
                "restore the kind in a base",
                &MOVE_TO_RESTORING_DIRECTORY_STEPS,
            ),
            Self::RemoveKindSuffix => "remove the final X from the resource's `kind`, because no \
                build step can restore the kind of this resource, and run the check again"
                .into(),

            Self::KeepPatchTarget(edit) => format_numbered_steps(
                "hide the patch's kind from kustomize",
                &list_patch_steps(edit, None),
            ),
            Self::AddPatchTarget { edit, entry, is_in_component, .. } => {
                let mut steps = list_patch_steps(edit, Some(*entry));
                if *is_in_component {
                    steps.insert(
                        0,
                        "The patch is in a component, so its `target` depends on the \
                         kustomizations that use the component. Copy the `target` from a run of \
                         `unlist --check` that includes all of those kustomizations"
                            .into(),
                    );
                }
                steps.push("Add this line beside the patch's `path` or `patch` key".into());
                format_numbered_steps("select the resource with a `target`", &steps)
            }
            Self::WritePatchTarget { edit, entry } => {
                let mut steps = list_patch_steps(edit, Some(*entry));
                steps.push(
                    "Beside the patch's `path` or `patch` key, add a `target` with the resource's \
                     `group`, `version` and `kind`, and the `name` and `namespace` that it has \
                     when the patch runs, after its bases have renamed it. Each value is a regular \
                     expression. If the values also match another resource's original or current \
                     name and namespace, add a `labelSelector`"
                        .into(),
                );
                steps.push(
                    "Run the build, and confirm that the patch changes that resource and no other. \
                     kustomize reports no error if a `target` selects nothing"
                        .into(),
                );
                format_numbered_steps(
                    "write a `target`, which unlist cannot derive for this patch",
                    &steps,
                )
            }

            Self::UseContainerTransformer => format_numbered_steps(
                "run the unlist transformer as a container",
                &[
                    "Write a new transformer file with \
                     `unlist --generate transformer --image IMAGE`, where IMAGE is your unlist image",
                    COPY_SPEC_STEP,
                    "Build with `kubectl kustomize --enable-alpha-plugins`, and apply its output. \
                     `kubectl apply -k` runs no functions",
                ],
            ),
            Self::UseExecTransformer => format_numbered_steps(
                "run the unlist transformer as an exec function",
                &[
                    "Write a new transformer file with `unlist --generate transformer`",
                    COPY_SPEC_STEP,
                    "Put unlist on the PATH of Argo CD's repo server, and set \
                     `kustomize.buildOptions` to `--enable-alpha-plugins --enable-exec`",
                ],
            ),
            Self::RemoveTransformer => format_numbered_steps(
                "build without the unlist transformer",
                &[
                    "If the transformer file has `spec.files`, list those files under `resources`",
                    "Remove the transformer file from `transformers`",
                    "Before you commit, run the check again and apply every fix. Otherwise the \
                     resources that the transformer recovered are dropped",
                ],
            ),
            Self::UseContainerFunction => format_numbered_steps(
                "run the function as a container",
                &[
                    "In the function's `config.kubernetes.io/function` annotation, replace `exec` \
                     with `container: {image: IMAGE}`",
                    "Build with `kubectl kustomize --enable-alpha-plugins`, and apply its output. \
                     `kubectl apply -k` runs no functions",
                ],
            ),
            Self::UseExecFunction => format_numbered_steps(
                "run the function as an exec function",
                &[
                    "In the function's `config.kubernetes.io/function` annotation, replace \
                     `container` with `exec: {path: PROGRAM}`",
                    "Put PROGRAM on the PATH of Argo CD's repo server, and set \
                     `kustomize.buildOptions` to `--enable-alpha-plugins --enable-exec`",
                ],
            ),
            Self::ReplaceGenerator => format_numbered_steps(
                "replace the generator with files. Never commit the generator's output, which may \
                 contain decrypted Secrets",
                &[
                    "List a file under `resources` for each resource that the generator outputs. \
                     For a Secret, use a file that sops has encrypted, such as an input of ksops",
                    "For encrypted files, set `spec.decryption.provider: sops` and the key on the \
                     Flux Kustomization",
                    "In the same commit, remove the generator from `generators`",
                ],
            ),
            Self::ReplaceFunction => format_numbered_steps(
                "replace the function with builtin steps",
                &[
                    "Make the function's edits with `patches`, `replacements`, `labels` or \
                     `images`, and list the resources that the function adds under `resources`. \
                     Encrypt any secret value with sops",
                    "Remove the function from `transformers`",
                    "Before you commit, confirm that `kustomize build` outputs the same resources \
                     as it did with the function",
                ],
            ),
            Self::MoveValidatorToCi => {
                "run the validator in CI, and remove it from `validators`".into()
            }
            Self::RenameFunctionConfig => "give the function's config a `kind` that does not end \
                in List, and that the function accepts"
                .into(),

            Self::SplitInPlace { .. } => "split the list with this command".into(),
            Self::SplitToDirectory { .. } => {
                let text = format_numbered_steps(
                    "replace the JSON file with one file per resource",
                    &[
                        "Run the command below, with a new directory as DIR",
                        "Move the files in DIR to the old file's directory",
                        "If `resources` lists the old file, list the new files instead",
                        "Delete the old file",
                    ],
                );
                format!("{text}.\nThe command for step 1 is")
            }
            Self::SplitStream => "pipe the manifests through `unlist`. If Flux, Argo CD or \
                kustomize renders the chart, make each list member a separate YAML document in the \
                chart, with its `apiVersion` and `kind`"
                .into(),
            Self::SplitEncryptedList => format_numbered_steps(
                "encrypt each resource separately. Never commit the decrypted files",
                &[
                    "Run `sops decrypt FILE | unlist --output-dir DIR`, where FILE is the \
                     encrypted list and DIR is a new directory outside the repository",
                    "Encrypt each file in DIR with `sops encrypt`, using the keys and rules of \
                     FILE, such as its `encrypted_regex`",
                    "Replace FILE with the encrypted files, update its entry under `resources`, \
                     and delete DIR",
                ],
            ),
            Self::NameMembers => "set `metadata.name` in each member, and run the check again. \
                kustomize does not accept `generateName` alone, even after a split"
                .into(),
            Self::AddItemsOrKeep { kind } => {
                let text = "if the object is a list, put its members under `items`";
                match kind {
                    Some(kind) => format!(
                        "{text}. If the object is a resource, set `keep: [{}]` under `spec` in the \
                         transformer file",
                        format_yaml_string(kind)
                    ),
                    None => text.into(),
                }
            }

            Self::DeleteEmptyItems => "delete the resource's empty top-level `items` key".into(),
            Self::RenameItemsField { list_kind } => {
                let text = "rename the top-level `items` field, in the resource and in its CRD and \
                            controller";
                match list_kind {
                    Some(_) => {
                        format!(
                            "{text}. If the object is a list, run the check again with this flag \
                             instead"
                        )
                    }
                    None => text.into(),
                }
            }
            Self::SetName => "set `metadata.name` to a name without a comma".into(),
            Self::MakeMapping { field } => format!("make `{field}` a mapping"),
            Self::SaveAsYamlStream => "convert the file to a YAML stream: write the output of \
                `unlist --format yaml FILE` to a new file, and replace FILE with the new file"
                .into(),
            Self::SaveAsUtf8 => "save the file as UTF-8".into(),
            Self::SaveWithLineFeeds => "save the file with LF or CRLF line endings".into(),

            Self::ExcludePath { .. } => "if the file is generated, exclude it with".into(),
            Self::LocalizeRemote => "copy the remote files into the repository with \
                `kustomize localize`. That command also copies local files, so check the copy for \
                secrets before you commit it"
                .into(),
            Self::CopyResourceToFile => format_numbered_steps(
                "deploy each resource whose kind ends in List from a file. Do not commit the rest \
                 of the chart's or generator's output, which may contain Secrets",
                &[
                    "Copy only that resource to a file, and list the file under `resources`. \
                     Encrypt any secret value in the file with sops",
                    "If you maintain the chart or generator, remove the resource from the chart or \
                     generator",
                    "Check that file with `unlist --check`, and apply the fixes that the check \
                     prints",
                ],
            ),
            Self::CheckChart { flux_version: (major, minor) } => format!(
                "check the chart with `helm template … | unlist --check --flux {major}.{minor}.0`"
            ),

            Self::CheckRenderedChart => {
                "pipe the output of `helm template` into `unlist --check`".into()
            }
            Self::CheckRepositoryRoot { root: Some(root) } => format!(
                "check the whole repository: run the check on the path `{}`",
                escape_control_characters(&quote_path(root))
            ),
            Self::CheckRepositoryRoot { root: None } => {
                "change to the repository root, and run the check on the path `.`".into()
            }
            Self::CheckOtherSource => "also run the check in the repository or other source that \
                contains that path"
                .into(),
            Self::CheckWithKustomizeVersion => "also check the deployed path with \
                `--kustomize VERSION`, where VERSION is the kustomize version that Argo CD uses \
                for it"
                .into(),

            Self::AnnotateMembers => {
                "in the chart, make each list member a separate YAML document with that annotation"
                    .into()
            }
            Self::RemoveHookAnnotation => "remove the member's `helm.sh/hook` annotation".into(),
            Self::UsePipeOr(alternative) => format!(
                "use `helm template CHART | unlist` instead of a post-renderer, or {}",
                alternative.format_text()
            ),
            Self::MoveKindBelowScalar => {
                "in the template, move the document's `kind` line to just below the block scalar"
                    .into()
            }
            Self::UseLiteralScalar => {
                "in the template, write the same value as a literal block scalar (`|`)".into()
            }
            Self::CheckOutputDirectory => format!(
                "render the chart with `helm template --output-dir DIRECTORY` of Helm 4.2 or later, \
                 and check this template's file in that directory. Or {}",
                Self::MoveKindBelowScalar.format_text()
            ),
        }
    }
}

/// Returns `summary` followed by one numbered line for each of `steps`. A single step is appended
/// to the summary line without a number.
fn format_numbered_steps(summary: &str, steps: &[impl AsRef<str>]) -> String {
    if let [step] = steps {
        return format!("{summary}. {}", step.as_ref());
    }
    let lines: Vec<_> =
        (1..).zip(steps).map(|(number, step)| format!("{number}. {}", step.as_ref())).collect();
    format!("{summary}:\n{}", lines.join(".\n"))
}

fn format_isolate_function(function: &str, is_fixed_by_upgrade: bool) -> String {
    let limitation = match is_fixed_by_upgrade {
        true => {
            "the function cannot do so within the build up to kustomize 5.4.3. Use kustomize 5.5.0 \
             or later, or run the function after the build"
        }
        false => "the function cannot do so within the build. Run the function after the build",
    };
    let post_build_steps = format_numbered_steps(
        &format!("If the function has to edit a list-like resource, {limitation}"),
        &[
            "Remove the function from `transformers`",
            "With `set -o pipefail`, build with \
             `kustomize build … | kpt fn eval - --exec FUNCTION --output unwrap`. Add \
             `--fn-config FILE` for the function's config, and use `--image` instead of `--exec` \
             for a container",
        ],
    );
    format!(
        "separate the function {} from the list-like resources (those whose kind ends in List). If \
         the function edits only other resources, move the function and those resources to a \
         separate base.\n{post_build_steps}",
        escape_control_characters(function)
    )
}

/// Returns the steps that prevent kustomize's loader from dropping a patch. `entry` is `None` if
/// the patch already has a `target`.
fn list_patch_steps(edit: &PatchEdit, entry: Option<PatchEntry>) -> Vec<String> {
    let name_clause = if edit.needs_name { " and any `metadata.name`" } else { "" };
    let target_clause = if entry.is_none() { ", and keep its `target`" } else { "" };
    let mut steps = vec![format!("In the patch, set `kind: any`{name_clause}{target_clause}")];
    let entry_step = entry.map(|entry| match entry {
        PatchEntry::Patches => {
            "If the patch shares its entry under `patches` with other patches, give it a separate \
             entry, keeping the order of the patches"
        }
        PatchEntry::PatchesStrategicMerge => {
            "Move all entries of `patchesStrategicMerge` to the start of `patches`, keeping their \
             order, with a separate entry for this patch"
        }
        PatchEntry::TransformerConfig => {
            "Give the patch a separate PatchTransformer config, at the same position under \
             `transformers`"
        }
    });
    steps.extend(entry_step.map(Into::into));
    steps.extend(edit.new_kind.as_ref().map(|kind| {
        format!(
            "Remove `allowKindChange` from the patch's `options`. Directly after that patch, add a \
             patch with the same `target` and the text \
             `[{{\"op\": \"replace\", \"path\": \"/kind\", \"value\": {}}}]`",
            serde_json::Value::from(kind.as_str())
        )
    }));
    steps
}
