//! Determines whether the source of a GitOps target is the checked repository.
//!
//! Repositories are compared by the last segment of their URL, so that a fork, a mirror and a URL
//! with another protocol all match.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::git::list_remote_urls;
use super::gitops_schema::FluxSourceRef;

/// The name of the GitRepository that `flux bootstrap` creates for the bootstrapped repository.
const BOOTSTRAP_SOURCE: &str = "flux-system";

/// The source that the path of a GitOps target is relative to.
#[derive(Debug)]
pub(super) enum SourceRef {
    /// The source is omitted, as in a patch, or is a template.
    Unspecified,
    /// The name of a Flux GitRepository.
    GitRepository(String),
    /// The last segment of a git URL.
    RepositoryName(String),
    /// An OCI artifact or a bucket, which may have been pushed from this repository.
    Artifact,
    /// An ExternalArtifact, which an ArtifactGenerator assembles from directories of any source.
    GeneratedArtifact,
}

impl SourceRef {
    pub fn from_flux(FluxSourceRef { kind, name }: FluxSourceRef) -> Self {
        match &*kind {
            "OCIRepository" | "Bucket" => Self::Artifact,
            "ExternalArtifact" => Self::GeneratedArtifact,
            _ => Self::GitRepository(name),
        }
    }

    pub fn from_argo_cd(repo_url: &str) -> Self {
        if repo_url.starts_with("oci://") {
            return Self::Artifact;
        }
        parse_repository_name(repo_url).map_or(Self::Unspecified, Self::RepositoryName)
    }
}

/// The result of comparing a source with the checked repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SourceMatch {
    Same,
    /// The URL of the source or of the checked repository is unknown.
    Unknown,
    /// The source is an artifact, or no source has the name of the checked repository, which may
    /// therefore have been renamed.
    ProbablyOther,
    Other,
}

#[derive(Debug, Default)]
pub(super) struct SourceIndex {
    /// Maps the name of a Flux GitRepository to the repository names in its URLs. Several clusters
    /// may each define a GitRepository with the same name.
    repository_names: HashMap<String, HashSet<String>>,
    /// The repository names of all sources that have been added.
    referenced_names: HashSet<String>,
    /// Maps a repository root to the repository names of its git remotes.
    remote_names: HashMap<PathBuf, Vec<String>>,
}

impl SourceIndex {
    pub fn add_git_repository(&mut self, resource_name: String, url: &str) {
        if let Some(name) = parse_repository_name(url) {
            self.referenced_names.insert(name.clone());
            self.repository_names.entry(resource_name).or_default().insert(name);
        }
    }

    pub fn add_reference(&mut self, source: &SourceRef) {
        if let SourceRef::RepositoryName(name) = source {
            self.referenced_names.insert(name.clone());
        }
    }

    /// Compares `source` with the checked repository. `git_root` is the root of the git repository
    /// that contains the GitOps resource, if any.
    pub fn match_source(&mut self, source: &SourceRef, git_root: Option<&Path>) -> SourceMatch {
        let names = match source {
            SourceRef::Unspecified | SourceRef::GeneratedArtifact => return SourceMatch::Unknown,
            SourceRef::Artifact => return SourceMatch::ProbablyOther,
            SourceRef::GitRepository(name) if name == BOOTSTRAP_SOURCE => return SourceMatch::Same,
            SourceRef::GitRepository(name) => match self.repository_names.get(name) {
                Some(names) => Vec::from_iter(names),
                None => return SourceMatch::Unknown,
            },
            SourceRef::RepositoryName(name) => vec![name],
        };
        let mut checked_names =
            Vec::from_iter(self.repository_names.get(BOOTSTRAP_SOURCE).into_iter().flatten());
        if let Some(root) = git_root {
            let remote_names = self.remote_names.entry(root.into()).or_insert_with(|| {
                list_remote_urls(root).iter().filter_map(|url| parse_repository_name(url)).collect()
            });
            checked_names.extend(remote_names.iter());
        }
        if checked_names.is_empty() {
            SourceMatch::Unknown
        } else if checked_names.iter().any(|name| names.contains(name)) {
            SourceMatch::Same
        } else if checked_names.iter().any(|name| self.referenced_names.contains(*name)) {
            SourceMatch::Other
        } else {
            SourceMatch::ProbablyOther
        }
    }
}

/// Whether `text` contains an ApplicationSet parameter (`{{name}}`) or a Flux variable (`${name}`).
pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("${")
}

/// Returns the last segment of `url` in lowercase and without `.git`: `fleet` for
/// `git@example.com:org/Fleet.git`. Returns `None` if the segment is empty or `url` is a template.
fn parse_repository_name(url: &str) -> Option<String> {
    let name = url.trim_end_matches('/').trim_suffix(".git").rsplit(['/', ':']).next()?;
    (!name.is_empty() && !is_template(url)).then(|| name.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repository_name_is_the_last_url_segment_in_lowercase() {
        let cases = [
            ("https://example.com/org/fleet", Some("fleet")),
            ("https://example.com/org/fleet.git", Some("fleet")),
            ("https://example.com/org/fleet.git/", Some("fleet")),
            ("https://example.com/org/fleet.github.io", Some("fleet.github.io")),
            ("ssh://git@example.com:2222/org/group/fleet", Some("fleet")),
            ("git@example.com:org/Fleet.git", Some("fleet")),
            ("git@example.com:fleet.git", Some("fleet")),
            ("", None),
            ("git@example.com:", None),
            ("{{repoURL}}", None),
            ("https://example.com/${ORG}/fleet", None),
        ];
        for (url, expected) in cases {
            assert_eq!(parse_repository_name(url).as_deref(), expected, "{url}");
        }
    }
}
