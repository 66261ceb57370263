//! The annotations that kustomize, kpt and Helm set or act on.

use std::path::{Path, PathBuf};

use super::Object;
use crate::parser::{HELM_TEMPLATE_ANNOTATION, Node};

/// Excludes an object from a host's output.
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
/// kustomize sets this annotation on every resource that it passes to a function.
pub const KUSTOMIZE_ID: &str = "kustomize.config.k8s.io/id";
/// kustomize adds these annotations if a kustomization's `buildMetadata` enables them.
pub const BUILD_METADATA: [&str; 2] =
    ["config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations"];
/// Marks a resource as a hook. Helm runs a hook at one point in a release's lifecycle, and does not
/// manage it as a part of the release.
pub const HELM_HOOK: &str = "helm.sh/hook";
/// `kpt pkg get` sets this annotation on each named object that it fetches.
pub const UPSTREAM_ID: &str = "internal.kpt.dev/upstream-identifier";
/// The legacy annotation in which a function config specifies the function's image.
pub const CONTAINER: &str = "config.kubernetes.io/container";

// Each of the following annotations has two equivalent names.
pub const FUNCTION: [&str; 2] = ["config.kubernetes.io/function", "config.k8s.io/function"];
pub const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
pub const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
const ID: [&str; 2] = ["internal.config.kubernetes.io/id", "config.k8s.io/id"];
/// kpt sets this annotation only if a selector has filtered the items.
pub const SELECTION_ID: [&str; 2] =
    ["internal.config.kubernetes.io/kpt-resource-id", "internal.config.k8s.io/kpt-resource-id"];

const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
const MIGRATION_ID: &str = "internal.config.kubernetes.io/annotations-migration-resource-id";
const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";
const SEQUENCE_INDENT: &str = "internal.config.kubernetes.io/seqindent";

/// How a split handles an annotation of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationPolicy {
    /// A tool applies the annotation to the whole list, so each member inherits it.
    Inherited,
    /// The annotation is internal to the host. Members do not inherit it, and dropping it produces
    /// no warning.
    Internal,
    /// Members do not inherit the annotation, and a warning reports it.
    Dropped,
}

pub fn get_annotation_policy(name: &str) -> AnnotationPolicy {
    let internal_prefixes =
        ["internal.config.kubernetes.io/", "internal.config.k8s.io/", "internal.kpt.dev/"];
    if is_helm_lifecycle_annotation(name)
        || [LOCAL_CONFIG, HELM_TEMPLATE_ANNOTATION, PACKAGE_PATH, SEQUENCE_INDENT].contains(&name)
    {
        AnnotationPolicy::Inherited
    } else if is_invocation_annotation(name)
        || internal_prefixes.iter().any(|prefix| name.starts_with(prefix))
    {
        AnnotationPolicy::Internal
    } else {
        AnnotationPolicy::Dropped
    }
}

/// Whether `name` is a hook or resource policy annotation. Helm reads these annotations on a list,
/// and ignores them on the list's members.
pub fn is_helm_lifecycle_annotation(name: &str) -> bool {
    name.starts_with(HELM_HOOK) || name == RESOURCE_POLICY
}

/// Returns the name of the first lifecycle annotation of `member` that Helm ignores inside `list`
/// but would apply after a split. An annotation that has the same value on `list` does not count.
pub fn find_inactive_helm_annotation<'a>(list: &Object, member: &Object<'a>) -> Option<&'a str> {
    let entries = member.annotations().into_iter().flat_map(Node::resolve_entries);
    let mut names =
        entries.filter_map(|entry| entry.name()).filter(|name| is_helm_lifecycle_annotation(name));
    names.find(|name| match list.get_annotation(name) {
        // A resource policy only prevents deletion, so activating it is harmless.
        None => *name != RESOURCE_POLICY,
        list_value => list_value != member.get_annotation(name),
    })
}

/// Whether a host sets the annotation `name` to identify an item during one function invocation.
pub fn is_invocation_annotation(name: &str) -> bool {
    [PATH, INDEX, ID, [KUSTOMIZE_ID, MIGRATION_ID]].as_flattened().contains(&name)
}

/// Whether kustomize sets the annotation `name` on a resource for internal use during a build.
pub fn is_kustomize_internal_annotation(name: &str) -> bool {
    is_invocation_annotation(name)
        || BUILD_METADATA.contains(&name)
        || name.starts_with("internal.config.kubernetes.io/")
}

/// The file from which a host read an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileRef<'a> {
    pub path: &'a str,
    package_path: Option<&'a str>,
}

impl<'a> FileRef<'a> {
    /// Reads the path annotations of `object`. A missing annotation defaults to the value in
    /// `list_file`, the file of the enclosing list. Returns `None` if neither provides a path.
    pub fn from_object(object: &Object<'a>, list_file: Option<Self>) -> Option<Self> {
        if object.annotations().is_none() {
            return list_file;
        }
        Some(Self {
            path: object.find_annotation(PATH).or(list_file.map(|file| file.path))?,
            package_path: object
                .get_annotation(PACKAGE_PATH)
                .or(list_file.and_then(|file| file.package_path)),
        })
    }

    /// Joins `path` to the package directory, which `kpt fn render` annotates separately.
    pub fn to_full_path(self) -> PathBuf {
        Path::new(self.package_path.unwrap_or_default()).join(self.path)
    }
}
