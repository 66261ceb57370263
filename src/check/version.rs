//! Parses the value of a host flag, such as `--flux 2.4.0`.

use anyhow::{Context, Result, bail, ensure};

use super::host::{ARGO_CD_WITH_KUSTOMIZE, Host, KUSTOMIZE, TOOLS, Tool, VersionOutput};
use crate::system::parse_first_version;

impl Host {
    /// Parses `text`, which is a version of `tool` or the output of its `version` command. Fails if
    /// `text` has no version that is valid for `tool`, or omits a minor version that determines the
    /// loader.
    pub fn new(tool: &'static Tool, text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let numbers = parse_first_version(skip_to_version(tool, &text)?).with_context(|| {
            format!("expected a version of {}, such as {}", tool.name, tool.example_version)
        })?;
        let (major, minor) = (numbers[0], numbers.get(1).copied());
        let version = (major, minor.unwrap_or(0));
        if !(tool.is_valid_version)(version) {
            let matching_tools =
                TOOLS.into_iter().filter(|other| (other.is_valid_version)(version));
            let hint =
                match &*matching_tools.map(Tool::format_flag).collect::<Vec<_>>().join(" or ") {
                    "" => String::new(),
                    flags => format!("; did you mean {flags}?"),
                };
            bail!("{} has no version {}.{}{hint}", tool.name, version.0, version.1);
        }
        let (threshold_major, threshold_minor) = tool.get_new_loader_version();
        ensure!(
            minor.is_some() || major != threshold_major || threshold_minor == 0,
            "the minor version is required, because the behavior changed in \
             {threshold_major}.{threshold_minor}"
        );
        let patch = numbers.get(2).copied();
        let pad_version = |default| (major, minor.unwrap_or(default), patch.unwrap_or(default));
        Ok(Self { tool, version, release_range: (pad_version(0), pad_version(u32::MAX)) })
    }

    /// Returns the host for an Argo CD Application whose `kustomize.version` is `name`, or `None`
    /// if `name` contains no valid kustomize version.
    pub(super) fn from_kustomize_version(name: &str) -> Option<Self> {
        Some(Self { tool: &ARGO_CD_WITH_KUSTOMIZE, ..Self::new(&KUSTOMIZE, name).ok()? })
    }
}

/// Returns the suffix of `text` in which the first version is the relevant version of `tool`. Fails
/// if `tool` runs in the cluster and `text` is command output without the cluster's version.
fn skip_to_version<'t>(tool: &Tool, text: &'t str) -> Result<&'t str> {
    let skip_to_label = |label: &str| text.find(label).map(|start| &text[start..]);
    match tool.version_output {
        VersionOutput::First => Ok(text),
        VersionOutput::AfterLabel(label) => Ok(skip_to_label(label).unwrap_or(text)),
        VersionOutput::Cluster { .. } if is_single_word(text) => Ok(text),
        VersionOutput::Cluster { labels } => {
            labels.iter().copied().find_map(skip_to_label).with_context(|| {
                format!(
                    "this version output does not include the version of {} in the cluster, and \
                     the client's version may differ; pass the cluster's version as a number, such \
                     as {}",
                    tool.name, tool.example_version
                )
            })
        }
    }
}

/// Whether `text` is a value such as `v2.4.0` or `flux-v2.4.0`, as opposed to labelled output.
fn is_single_word(text: &str) -> bool {
    !text.contains(|character: char| character.is_whitespace() || character == '{')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::host::{ARGO_CD, FLUX, HELM, KUBECTL};

    #[test]
    fn version_is_parsed_from_values_and_command_output() {
        let cases = [
            (&KUSTOMIZE, "5.4.3", (5, 4)),
            (&KUSTOMIZE, " V5.8.1\n", (5, 8)),
            (&KUSTOMIZE, "4", (4, 0)),
            (&KUSTOMIZE, "{Version:kustomize/v4.5.7 BuildDate:2022-08-02}", (4, 5)),
            (&KUSTOMIZE, "Client Version: v1.31.2\nKustomize Version: v5.4.2", (5, 4)),
            (&KUBECTL, "Client Version: v1.31.2\nKustomize Version: v5.4.2", (1, 31)),
            (&FLUX, "flux-v2.4.0", (2, 4)),
            (&FLUX, "flux: v2.8.8\ndistribution: flux-v2.4.0", (2, 4)),
            (&ARGO_CD, "3", (3, 0)),
            (&ARGO_CD, "argocd: v3.1.0+abc\nargocd-server: v2.14.9+def", (2, 14)),
            (&ARGO_CD, "client:\n  Version: v3.1.8\nserver:\n  Version: v2.14.9", (2, 14)),
            (&ARGO_CD, r#"{"client":{"Version":"v3.1.8"},"server":{"Version":"v2.9.1"}}"#, (2, 9)),
            (&HELM, "v3.15.1+ge211f2a", (3, 15)),
        ];
        for (tool, text, expected) in cases {
            assert_eq!(Host::new(tool, text).unwrap().version, expected, "{} {text:?}", tool.name);
        }
    }

    #[test]
    fn omitted_version_numbers_match_every_release() {
        let cases = [
            ("4.2.1", ((4, 2, 1), (4, 2, 1))),
            ("4.2", ((4, 2, 0), (4, 2, u32::MAX))),
            ("4.2.x", ((4, 2, 0), (4, 2, u32::MAX))),
            ("4", ((4, 0, 0), (4, u32::MAX, u32::MAX))),
        ];
        for (text, expected) in cases {
            assert_eq!(Host::new(&HELM, text).unwrap().release_range, expected, "{text}");
        }
    }

    #[test]
    fn invalid_version_is_rejected_with_a_hint() {
        let cases = [
            (&KUSTOMIZE, "", "such as 5.4.3"),
            (&HELM, "latest", "such as 4.2.0"),
            // The version belongs to another tool.
            (&KUSTOMIZE, "1.33", "did you mean --kubectl?"),
            (&KUBECTL, "5.4.3", "did you mean --kustomize or --flux or --argocd or --helm?"),
            // The loader changes within the major version.
            (&KUSTOMIZE, "5", "changed in 5.5"),
            (&KUBECTL, "1", "changed in 1.32"),
            (&FLUX, "2", "changed in 2.5"),
            // The output contains only the client's version.
            (&FLUX, "flux: v2.8.8", "the cluster's version"),
            (&ARGO_CD, r#"{"client":{"Version":"v3.1.8"}}"#, "the cluster's version"),
        ];
        for (tool, text, expected_hint) in cases {
            let message = Host::new(tool, text).unwrap_err().to_string();
            assert!(message.contains(expected_hint), "{} {text:?}: {message}", tool.name);
        }
    }
}
