//! The host table: the tools that `--check` supports, and all differences between them.

use std::fmt;
use std::path::Path;

use crate::kustomize::model::{Loader, Runtime};

/// A major and a minor version.
pub type Version = (u32, u32);

/// A major, a minor and a patch version.
pub type Release = (u32, u32, u32);

/// The first Helm release that prints each document with its trailing whitespace.
pub(super) const FIRST_UNTRIMMED_HELM: Release = (4, 2, 0);

/// The first version of a behavior that every version of a tool has.
const ALWAYS: Version = (0, 0);
/// The first version of a behavior that no version of a tool has.
const NEVER: Version = (u32::MAX, 0);

/// The behavior of one tool across its versions. Each constant of this type is a row of the host
/// table.
#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    pub(super) version_output: VersionOutput,
    /// The version that an error message suggests.
    pub(super) example_version: &'static str,
    /// Whether a version is a past or a possible future version of the tool. Any other version
    /// probably belongs to a different tool.
    pub(super) is_valid_version: fn(Version) -> bool,
    /// `None` if the tool does not build kustomizations.
    pub(super) kustomize: Option<BundledKustomize>,
    /// The loader for a directory that has no kustomization.
    pub(super) manifest_loader: ManifestLoader,
    /// The files that the tool ignores in a directory that has no kustomization.
    pub ignore_rules: IgnoreRules,
    /// The resources with top-level `items` that the tool treats as lists when it applies them.
    pub(super) list_detection: ListDetection,
    /// The API groups of the tool's GitOps resources, which declare the directories and charts to
    /// deploy.
    pub(super) gitops_groups: &'static [&'static str],
    /// The first version that does not pass each chart through kustomize.
    pub(super) bypasses_kustomize_for_charts_since: Version,
    /// The first version that unwraps a `v1` `List` before a post-renderer runs.
    pub(super) unwraps_lists_since: Version,
    /// How the tool's Helm 4 splits templates for a post-renderer, in ascending order of release.
    /// Each entry applies from its release until the next entry.
    pub(super) template_splitters: &'static [(Release, TemplateSplitter)],
    /// Whether every list is a finding, including a list that the tool loads correctly.
    pub(super) reports_every_list: bool,
}

/// The position of the relevant version in the output of a tool's `version` command. Labels are
/// lowercase.
#[derive(Debug)]
pub(super) enum VersionOutput {
    /// The first version in the output.
    First,
    /// The first version after this label, or in the whole output if the label is absent.
    AfterLabel(&'static str),
    /// The first version after one of `labels`, for a tool that runs in the cluster. Output without
    /// a label contains only the client's version.
    Cluster { labels: &'static [&'static str] },
}

/// The kustomize that a tool bundles. Each `v5_*` field is the first version of the tool that
/// bundles at least that kustomize version.
#[derive(Debug)]
pub(super) struct BundledKustomize {
    /// kustomize 5.0 starts a function in the correct working directory.
    pub v5_0: Version,
    /// kustomize 5.2 accepts a patch with a `target` even if the loader has dropped all of the
    /// patch's documents.
    pub v5_2: Version,
    /// kustomize 5.5 keeps a list-like resource that has no `items`.
    pub v5_5: Version,
    /// kustomize 5.7 passes `args` to an exec function.
    pub v5_7: Version,
    /// The function runtimes that the tool supports, and the error text for any other runtime.
    pub runtimes: (&'static [Runtime], &'static str),
    /// Whether the user controls kustomize's flags, so that a fix may suggest the transformer.
    pub is_invoked_by_user: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ManifestLoader {
    /// Loads each file as if a kustomization listed it.
    Kustomize,
    /// The loader of `kubectl apply -f`.
    Kubectl,
    /// The loader of Argo CD's directory applications.
    ArgoCdDirectory,
}

#[derive(Debug, PartialEq, Eq)]
pub struct IgnoreRules {
    /// The name of a file with `.gitignore` syntax, such as `.sourceignore`.
    pub ignore_file: Option<&'static str>,
    /// The names of the directories that the tool ignores.
    pub(super) directories: &'static [&'static str],
    pub(super) ignores_json_files: bool,
    /// The text that makes the tool skip a file, and the first version that supports the marker.
    pub(super) skip_marker: Option<(&'static str, Version)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ListDetection {
    None,
    /// For `Host::ANY`. A kind that ends in `List` reaches the apply step only through the
    /// transformer, whose users build with kustomize.
    UnlessKindEndsInList,
    IfItemsIsSequence,
    All,
}

/// How Helm's `SplitManifests` treats the trailing whitespace of each document in a template.
#[derive(Clone, Copy, Debug)]
pub(super) enum TemplateSplitter {
    KeepsWhitespace,
    /// Trims each document that is followed by `---`.
    TrimsBeforeSeparator,
    TrimsEveryDocument,
}

impl IgnoreRules {
    pub const NONE: Self =
        Self { ignore_file: None, directories: &[], ignores_json_files: false, skip_marker: None };

    /// Whether `directory` is `.git` or has one of the names in `directories`.
    pub fn ignores_directory(&self, directory: &Path) -> bool {
        directory.ends_with(".git") || self.directories.iter().any(|name| directory.ends_with(name))
    }
}

impl Tool {
    /// Returns the command-line flag that selects the tool, such as `--argocd`.
    pub fn format_flag(&self) -> String {
        format!("--{}", self.name.to_lowercase().replace(' ', ""))
    }

    /// Returns the first version of the tool that keeps a list-like resource without `items`.
    pub(super) fn get_new_loader_version(&self) -> Version {
        self.kustomize.as_ref().map_or(ALWAYS, |kustomize| kustomize.v5_5)
    }
}

pub const KUSTOMIZE: Tool = Tool {
    name: "kustomize",
    // `kubectl version` prints the bundled kustomize version after the kubectl version.
    version_output: VersionOutput::AfterLabel("kustomize"),
    example_version: "5.4.3",
    is_valid_version: |version| {
        matches!(version, (1, 0) | (2, 0..=1) | (3, 0..=10) | (4, 0..=5) | (5.., _))
    },
    kustomize: Some(BundledKustomize {
        v5_0: (5, 0),
        v5_2: (5, 2),
        v5_5: Loader::FIRST_NEW_VERSION,
        v5_7: (5, 7),
        runtimes: (&Runtime::ALL, ""),
        is_invoked_by_user: true,
    }),
    manifest_loader: ManifestLoader::Kustomize,
    ignore_rules: IgnoreRules::NONE,
    list_detection: ListDetection::None,
    gitops_groups: &[],
    bypasses_kustomize_for_charts_since: ALWAYS,
    unwraps_lists_since: NEVER,
    template_splitters: &[],
    reports_every_list: false,
};

pub const KUBECTL: Tool = Tool {
    name: "kubectl",
    version_output: VersionOutput::First,
    example_version: "1.31.2",
    is_valid_version: |version| !matches!(version, (0 | 3..=5, _)),
    kustomize: Some(BundledKustomize {
        v5_0: (1, 27),
        v5_2: (1, 31),
        v5_5: (1, 32),
        v5_7: (1, 34),
        runtimes: (&[Runtime::Container, Runtime::Plugin], "kubectl cannot run exec functions"),
        is_invoked_by_user: false,
    }),
    manifest_loader: ManifestLoader::Kubectl,
    list_detection: ListDetection::All,
    ..KUSTOMIZE
};

pub const FLUX: Tool = Tool {
    name: "Flux",
    version_output: VersionOutput::Cluster { labels: &["distribution"] },
    example_version: "2.4.0",
    is_valid_version: |version| matches!(version, (0, 0..=41) | (2.., _)),
    kustomize: Some(BundledKustomize {
        v5_0: (2, 0),
        v5_2: (2, 2),
        v5_5: (2, 5),
        v5_7: (2, 7),
        runtimes: (&[], "Flux does not run KRM functions or plugins"),
        is_invoked_by_user: false,
    }),
    ignore_rules: IgnoreRules {
        ignore_file: Some(".sourceignore"),
        directories: &[".github", ".circleci"],
        ignores_json_files: true,
        skip_marker: None,
    },
    list_detection: ListDetection::IfItemsIsSequence,
    gitops_groups: &[FLUX_KUSTOMIZE_GROUP, FLUX_HELM_GROUP],
    bypasses_kustomize_for_charts_since: (2, 5),
    // Since Flux 2.8, helm-controller uses Helm 4, and always sets a post-renderer to add its
    // labels.
    unwraps_lists_since: (2, 8),
    // Each trailing comment is the Helm version in helm-controller's `go.mod`.
    template_splitters: &[
        ((2, 8, 0), TemplateSplitter::KeepsWhitespace), // 4.1.1 and 4.1.3
        ((2, 8, 3), TemplateSplitter::TrimsEveryDocument), // 4.1.4-flux.1
        ((2, 8, 6), TemplateSplitter::TrimsBeforeSeparator), // 4.1.4-flux.3 to 4.2.2
        ((2, 9, 3), TemplateSplitter::KeepsWhitespace), // 4.2.4-flux.1 and later
    ],
    ..KUSTOMIZE
};

pub const ARGO_CD: Tool = Tool {
    name: "Argo CD",
    // The labels in the default format, in `--output yaml` and in `--output json`.
    version_output: VersionOutput::Cluster {
        labels: &["argocd-server:", "\nserver:", "\"server\":"],
    },
    example_version: "2.14.9",
    is_valid_version: |version| matches!(version, (1, 0..=8) | (2, 0..=14) | (3.., _)),
    kustomize: Some(BundledKustomize {
        v5_0: (2, 7),
        v5_2: (2, 9),
        v5_5: (3, 0),
        v5_7: (3, 1),
        runtimes: (&[Runtime::Exec, Runtime::Plugin], "Argo CD has no container runtime"),
        is_invoked_by_user: false,
    }),
    manifest_loader: ManifestLoader::ArgoCdDirectory,
    ignore_rules: IgnoreRules {
        skip_marker: Some(("+argocd:skip-file-rendering", (3, 1))),
        ..IgnoreRules::NONE
    },
    list_detection: ListDetection::All,
    gitops_groups: &[ARGO_CD_GROUP],
    ..KUSTOMIZE
};

/// Argo CD for an Application that sets `kustomize.version`. The version of a `Host` with this tool
/// is a kustomize version.
pub(super) const ARGO_CD_WITH_KUSTOMIZE: Tool = Tool {
    name: "Argo CD with kustomize",
    kustomize: Some(BundledKustomize {
        runtimes: ARGO_CD.kustomize.unwrap().runtimes,
        is_invoked_by_user: false,
        ..KUSTOMIZE.kustomize.unwrap()
    }),
    ..ARGO_CD
};

pub const HELM: Tool = Tool {
    name: "Helm",
    version_output: VersionOutput::First,
    example_version: "4.2.0",
    is_valid_version: |version| matches!(version, (2, 0..=17) | (3.., _)),
    kustomize: None,
    manifest_loader: ManifestLoader::Kubectl,
    list_detection: ListDetection::All,
    unwraps_lists_since: (4, 0),
    template_splitters: &[
        ((4, 0, 0), TemplateSplitter::KeepsWhitespace),
        ((4, 2, 0), TemplateSplitter::TrimsBeforeSeparator),
        ((4, 2, 4), TemplateSplitter::KeepsWhitespace),
    ],
    ..KUSTOMIZE
};

/// The default when no host flag is given, which combines the losses of all the other tools.
const ANY: Tool = Tool {
    list_detection: ListDetection::UnlessKindEndsInList,
    gitops_groups: &[FLUX_KUSTOMIZE_GROUP, FLUX_HELM_GROUP, ARGO_CD_GROUP],
    bypasses_kustomize_for_charts_since: NEVER,
    reports_every_list: true,
    ..KUSTOMIZE
};

/// The tools that have a command-line flag.
pub(super) const TOOLS: [&Tool; 5] = [&KUSTOMIZE, &KUBECTL, &FLUX, &ARGO_CD, &HELM];

pub(super) const FLUX_KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub(super) const FLUX_HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub(super) const ARGO_CD_GROUP: &str = "argoproj.io";

/// A tool at a specific version.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    pub tool: &'static Tool,
    pub(super) version: Version,
    /// The first and the last release that the user's version matches. `4.2` matches every 4.2.x.
    pub(super) release_range: (Release, Release),
}

impl Host {
    /// The default host. kustomize 5.4 is the last version that drops every list-like resource.
    pub const ANY: Self =
        Self { tool: &ANY, version: (5, 4), release_range: ((5, 4, 3), (5, 4, 3)) };

    /// Whether the user has selected the host with a flag, as opposed to [`Host::ANY`].
    pub(super) fn is_explicit(self) -> bool {
        !self.tool.reports_every_list
    }

    /// Whether the bundled kustomize is at least the version whose field `get_min_version` reads.
    /// Returns `true` if the tool has no kustomize.
    pub(super) fn has_kustomize_version(
        self,
        get_min_version: fn(&BundledKustomize) -> Version,
    ) -> bool {
        self.tool
            .kustomize
            .as_ref()
            .is_none_or(|kustomize| self.version >= get_min_version(kustomize))
    }

    pub(super) fn get_loader(self) -> Loader {
        if self.version >= self.tool.get_new_loader_version() { Loader::New } else { Loader::Old }
    }

    /// Returns each splitter that is in use within `release_range`, with the first release in the
    /// range that uses it.
    pub(super) fn list_template_splitters(
        self,
    ) -> impl Iterator<Item = (Release, TemplateSplitter)> {
        let (first, last) = self.release_range;
        let rows = self.tool.template_splitters.iter().copied();
        let initial_row = rows.clone().rfind(|(release, _)| *release <= first);
        let later_rows = rows.filter(move |(release, _)| first < *release && *release <= last);
        initial_row.map(|(_, splitter)| (first, splitter)).into_iter().chain(later_rows)
    }

    /// Returns the reason why the host cannot run a function with `runtime`, or `None` if it can or
    /// has no kustomize. `is_unlist` is whether the function is unlist.
    pub(super) fn find_runtime_error(
        self,
        runtime: Runtime,
        is_unlist: bool,
    ) -> Option<&'static str> {
        let (runtimes, unsupported_reason) = self.tool.kustomize.as_ref()?.runtimes;
        if !runtimes.contains(&runtime) {
            return Some(unsupported_reason);
        }
        (is_unlist && !self.has_kustomize_version(|kustomize| kustomize.v5_0))
            .then_some("unlist requires kustomize 5.0 or later")
    }

    /// Whether the host ignores `path`, regardless of its content, in a directory that has no
    /// kustomization.
    pub(super) fn ignores_file_name(self, path: &Path) -> bool {
        self.tool.ignore_rules.ignores_json_files && path.extension() == Some("json".as_ref())
    }

    /// Whether the user can add the unlist transformer to this host's builds.
    pub(super) fn can_use_transformer(self) -> bool {
        self.tool
            .kustomize
            .as_ref()
            .is_some_and(|kustomize| kustomize.is_invoked_by_user && self.version >= kustomize.v5_0)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.tool.name)?;
        if self.is_explicit() {
            write!(f, " {}.{}", self.version.0, self.version.1)
        } else {
            Ok(())
        }
    }
}
