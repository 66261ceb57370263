//! The fields of Flux and Argo CD resources that the check reads. Field names are the YAML keys.

use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kustomize::model::{Located, Patch};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct GitOpsResource<Spec> {
    pub spec: Spec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct FluxKustomizationSpec {
    pub path: String,
    pub source_ref: FluxSourceRef,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct FluxSourceRef {
    pub kind: String,
    pub name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct GitRepositorySpec {
    pub url: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct HelmReleaseSpec {
    pub post_renderers: Vec<PostRenderer>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct PostRenderer {
    pub kustomize: KustomizeOptions,
}

/// The settings that a tool adds to a kustomization. A Flux Kustomization has these fields in its
/// `spec`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct KustomizeOptions {
    pub patches: Vec<Patch>,
    pub patches_strategic_merge: Vec<Located<IgnoredAny>>,
    /// The paths of the components, relative to the deployed path.
    pub components: Vec<Located<String>>,
    pub ignore_missing_components: bool,
    /// The name of one of the kustomize binaries that Argo CD is configured with, such as `v5.4.3`.
    pub version: String,
}

/// The `spec` of an Application or an ApplicationSet.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ApplicationSpec {
    source: Option<ApplicationSource>,
    sources: Vec<ApplicationSource>,
    source_hydrator: SourceHydrator,
    template: Option<Box<GitOpsResource<ApplicationSpec>>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SourceHydrator {
    dry_source: Option<ApplicationSource>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ApplicationSource {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    /// Empty for a chart from a Helm repository, and for a source that only provides values.
    pub path: String,
    pub kustomize: KustomizeOptions,
    pub directory: DirectoryOptions,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(default)]
pub(super) struct DirectoryOptions {
    pub recurse: bool,
    /// A glob that matches file paths relative to the deployed path.
    pub include: String,
    pub exclude: String,
}

/// An operation of a JSON patch whose `value` may be a path.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StringOperation {
    pub path: String,
    pub value: String,
}

/// Omits `value`, which may be secret.
impl fmt::Debug for StringOperation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("StringOperation").field("path", &self.path).finish_non_exhaustive()
    }
}

impl ApplicationSpec {
    pub fn into_sources(self) -> Vec<ApplicationSource> {
        let Self { source, mut sources, source_hydrator, template } = self;
        sources.extend(source.into_iter().chain(source_hydrator.dry_source));
        sources.extend(template.into_iter().flat_map(|template| template.spec.into_sources()));
        sources
    }
}
