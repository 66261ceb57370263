//! Findings for deployed paths whose resources the check has not read.

use foldhash::HashSet;

use super::path_resolver::{Location, UnresolvedCause, UnresolvedPath};
use super::{CheckFinding, Repository};
use crate::fix::Fix;
use crate::krm::Object;
use crate::kustomize::model::NodeRef;
use crate::report::{Finding, Reason, Severity, Subject};

impl Repository<'_> {
    /// Returns one error for each GitOps resource with an unresolved path, which may refer to a
    /// directory that is not checked.
    pub(super) fn diagnose_unresolved_paths(&self) -> Vec<CheckFinding> {
        let (mut findings, mut reported_resources) = (Vec::new(), HashSet::default());
        for gitops_target in self.iter_host_gitops_targets() {
            if let Some(Location::Unresolved(path)) = &gitops_target.location
                && reported_resources.insert(gitops_target.resource.address())
            {
                findings.push(self.diagnose_unresolved_path(&gitops_target.resource, path));
            }
        }
        findings
    }

    fn diagnose_unresolved_path(&self, resource: &NodeRef, path: &UnresolvedPath) -> CheckFinding {
        let cause = match path.cause {
            UnresolvedCause::Template => "the path is a template",
            UnresolvedCause::GeneratedArtifact => "the path is in a generated ExternalArtifact",
            UnresolvedCause::PatchedComponents => "the path is a component that a patch adds",
            UnresolvedCause::PatchedPath => "a patch may set the path",
            UnresolvedCause::NoRepositoryRoot => {
                "the repository root is unknown: no parent directory contains `.git`"
            }
            UnresolvedCause::NoSuchDirectory => "the repository has no such directory",
        };
        let problem =
            format!("deploys a path that unlist cannot resolve and check, because {cause}");
        let root = path.repository_root.as_ref().map(|root| {
            let name = self.kustomizations.file_store.format_path(root);
            if name.is_empty() { ".".into() } else { name }
        });
        let fix = Fix::CheckRepositoryRoot { root };
        build_finding(resource, Severity::Error, Reason::UnresolvedPath, &problem, fix)
    }

    /// Returns the warnings for uninspected GitOps targets, each with its GitOps resource. Like a
    /// remote base, an external path or a local chart produces a warning only if the host drops
    /// list-like resources.
    pub(super) fn diagnose_uninspected_paths(&self) -> Vec<(&NodeRef, CheckFinding)> {
        let mut warnings = Vec::new();
        let mut add_warning = |resource, problem: &str, fix: Fix| {
            let (severity, reason) = (Severity::Warning, Reason::NotInspected);
            warnings.push((resource, build_finding(resource, severity, reason, problem, fix)));
        };
        for gitops_target in self.iter_host_gitops_targets() {
            let Some(host) = gitops_target.select_host(self.host) else {
                add_warning(
                    &gitops_target.resource,
                    "has a `kustomize.version` that is not a kustomize version number, so its path \
                     is checked against Argo CD's default kustomize",
                    Fix::CheckWithKustomizeVersion,
                );
                continue;
            };
            if host.get_loader().drops_list_suffix()
                && matches!(gitops_target.location, Some(Location::External))
            {
                add_warning(
                    &gitops_target.resource,
                    "deploys a path that is not in the checked files, so the resources at that \
                     path are not inspected",
                    Fix::CheckOtherSource,
                );
            }
        }
        if self.host.get_loader().drops_list_suffix() {
            for resource in &self.deployed_charts {
                add_warning(
                    resource,
                    "deploys a local chart, whose templates are not inspected",
                    Fix::CheckRenderedChart,
                );
            }
        }
        warnings
    }
}

fn build_finding(
    resource: &NodeRef,
    severity: Severity,
    reason: Reason,
    problem: &str,
    fix: Fix,
) -> CheckFinding {
    let object = Object::new(resource.node());
    let message = match object.kind {
        Some(_) => format!("{} {problem}", Subject::from_object(&object)),
        None => format!("the resource that this patch selects {problem}"),
    };
    CheckFinding::new(
        Finding::new(severity, reason, message).with_resource(&object).with_position(object.node),
        Some(fix),
    )
}
