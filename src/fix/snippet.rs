//! Formats the snippet of a fix: a flag, command or YAML fragment that the user copies.

use std::collections::BTreeSet;

use super::{Fix, KindRestore};
use crate::krm::add_x_suffix;
use crate::output::{DisplayName, escape_regex, format_yaml_string};

#[derive(Debug)]
pub enum Snippet<'f> {
    Flag(String),
    Command(String),
    /// One line of YAML, and a comment that identifies where to insert the line.
    Yaml {
        comment: String,
        line: &'f str,
    },
    /// Entries of a kustomization, which are merged with the entries of other fixes for the same
    /// directory.
    Restore(&'f KindRestore),
}

impl Fix {
    /// Returns `None` if the fix consists only of text.
    pub fn to_snippet(&self) -> Option<Snippet<'_>> {
        match self {
            Self::UpgradeOr { alternative, .. } | Self::UsePipeOr(alternative) => {
                alternative.to_snippet()
            }
            Self::MountRepository { mount_flag } => Some(Snippet::Flag((*mount_flag).into())),
            Self::ExcludePath { glob } => {
                Some(Snippet::Flag(format!("--exclude {}", quote_for_shell(glob))))
            }
            Self::RenameItemsField { list_kind } => {
                list_kind.as_deref().map(format_split_flag).map(Snippet::Flag)
            }
            Self::SplitInPlace { path, list_kind } => {
                Some(format_split_command("--in-place", path, list_kind.as_deref()))
            }
            Self::SplitToDirectory { path, list_kind } => {
                Some(format_split_command("--output-dir DIR", path, list_kind.as_deref()))
            }
            Self::HideKind { restore, .. } | Self::RestoreKind(restore) => {
                Some(Snippet::Restore(restore))
            }
            Self::AddPatchTarget { location, target, .. } => {
                Some(Snippet::Yaml { comment: format!("For {location}"), line: target })
            }
            Self::Upgrade { .. }
            | Self::AddTransformer { .. }
            | Self::IsolateFunction { .. }
            | Self::RecoverInBase
            | Self::RecoverInBaseOrUseExec
            | Self::RecoverInBaseOrOverlay
            | Self::RecoverBeforeRemoteStep
            | Self::MoveTransformerToParent
            | Self::MoveToFiles { .. }
            | Self::RemoveDuplicateEntry
            | Self::ListUnderTransformers { .. }
            | Self::RestoreTransformerSteps
            | Self::CorrectTransformerConfig
            | Self::MountDirectory { .. }
            | Self::SplitTransformersEntry
            | Self::CorrectFailedStep
            | Self::SetTemporaryDirectory
            | Self::InstallKustomize
            | Self::RemoveKindSuffix
            | Self::KeepPatchTarget(_)
            | Self::WritePatchTarget { .. }
            | Self::UseContainerTransformer
            | Self::UseExecTransformer
            | Self::RemoveTransformer
            | Self::UseContainerFunction
            | Self::UseExecFunction
            | Self::ReplaceGenerator
            | Self::ReplaceFunction
            | Self::MoveValidatorToCi
            | Self::RenameFunctionConfig
            | Self::SplitStream
            | Self::SplitEncryptedList
            | Self::NameMembers
            | Self::AddItemsOrKeep { .. }
            | Self::DeleteEmptyItems
            | Self::SetName
            | Self::MakeMapping { .. }
            | Self::SaveAsYamlStream
            | Self::SaveAsUtf8
            | Self::SaveWithLineFeeds
            | Self::LocalizeRemote
            | Self::CopyResourceToFile
            | Self::CheckChart { .. }
            | Self::CheckRenderedChart
            | Self::CheckRepositoryRoot { .. }
            | Self::CheckOtherSource
            | Self::CheckWithKustomizeVersion
            | Self::AnnotateMembers
            | Self::RemoveHookAnnotation
            | Self::MoveKindBelowScalar
            | Self::UseLiteralScalar
            | Self::CheckOutputDirectory => None,
        }
    }
}

impl Snippet<'_> {
    pub fn format_inline(&self) -> String {
        match self {
            Self::Flag(text) | Self::Command(text) => text.clone(),
            Self::Yaml { line, .. } => (*line).into(),
            Self::Restore(KindRestore { directory, file, kind }) => format!(
                "{{resources: [{}], transformers: ['{{{}}}']}} {}",
                format_yaml_string(file),
                format_restore_config(kind).join(", ").replace('\'', "''"),
                format_path_comment(directory),
            ),
        }
    }
}

/// Returns the content of the kustomization.yaml in `directory` that removes the `X` suffix from
/// each kind in `restores`.
pub fn format_restoring_kustomization(directory: &str, restores: &[&KindRestore]) -> String {
    let files: BTreeSet<_> = restores.iter().map(|restore| &restore.file).collect();
    let kinds: BTreeSet<_> = restores.iter().map(|restore| &restore.kind).collect();
    let mut text = format_path_comment(directory) + "\nresources:";
    for file in files {
        text += &format!("\n- {}", format_yaml_string(file));
    }
    text += "\ntransformers:";
    for kind in kinds {
        text += &format!("\n- |-\n  {}", format_restore_config(kind).join("\n  "));
    }
    text
}

fn format_path_comment(directory: &str) -> String {
    format!("# {}", DisplayName(&format!("{directory}/kustomization.yaml")))
}

/// Returns the top-level entries of a builtin transformer config that renames `{kind}X` to `kind`.
fn format_restore_config(kind: &str) -> [String; 5] {
    let name = format_yaml_string(&format!("restore-{}", kind.to_lowercase()));
    let selector = format_yaml_string(&escape_regex(&add_x_suffix(kind)));
    [
        "apiVersion: builtin".into(),
        "kind: ValueAddTransformer".into(),
        format!("metadata: {{name: {name}}}"),
        format!("value: {}", format_yaml_string(kind)),
        format!("targets: [{{selector: {{kind: {selector}}}, fieldPath: kind}}]"),
    ]
}

fn format_split_flag(kind: &str) -> String {
    format!("--split {}", quote_for_shell(kind))
}

fn format_split_command(mode_flag: &str, path: &str, list_kind: Option<&str>) -> Snippet<'static> {
    let mut arguments = vec!["unlist".to_owned(), mode_flag.into()];
    arguments.extend(list_kind.map(format_split_flag));
    arguments.push(quote_path(path));
    Snippet::Command(arguments.join(" "))
}

/// Quotes `path` as one shell argument. A leading `-` is prefixed with `./`, so that unlist does
/// not parse the argument as a flag.
pub(super) fn quote_path(path: &str) -> String {
    let prefix = if path.starts_with('-') { "./" } else { "" };
    quote_for_shell(&format!("{prefix}{path}"))
}

/// Quotes `argument` as one literal argument for a POSIX shell. Quoting fails only for NUL, which
/// no path or kind passed to this function contains.
pub fn quote_for_shell(argument: &str) -> String {
    shlex::try_quote(argument).unwrap_or_default().into()
}
