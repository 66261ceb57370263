//! The errors and warnings that the rule table produces in every mode, including `--check`.

use foldhash::HashSet;

use super::{Repository, duplicates};
use crate::classify::{Classifier, Plan};
use crate::krm::{ListLikeness, Object, Report, has_list_suffix};
use crate::kustomize::analysis::iter_items_to_analyze;
use crate::kustomize::model::BuildFile;
use crate::report::{Finding, FindingSet, Origin, Severity};

#[derive(Debug, Default)]
pub(super) struct PlanCache<'t> {
    plans: Vec<Plan<'t>>,
    /// The files in `plans` whose plan is the same in every build.
    build_independent_files: HashSet<*const BuildFile>,
}

impl<'t> PlanCache<'t> {
    /// Adds the plan for `file` under `classifier`, which belongs to one build that includes
    /// `file`. A plan that does not depend on the build is added only once.
    pub fn add_file(&mut self, file: &'t BuildFile, classifier: &Classifier<'_, 't>) {
        let has_kind_overrides =
            !classifier.config.keep.is_empty() || !classifier.config.split.is_empty();
        let is_list_like = |item| Object::new(item).detect_list_likeness() != ListLikeness::None;
        let depends_on_build = has_kind_overrides
            || (!classifier.crds.is_empty()
                && iter_items_to_analyze(&file.source).any(is_list_like));
        if depends_on_build || self.build_independent_files.insert(file) {
            self.plans.push(Plan::new(
                &file.source,
                iter_items_to_analyze(&file.source),
                classifier,
            ));
        }
    }

    pub fn has_manifest(&self) -> bool {
        let is_typed = |object: Object| object.api_version.and(object.kind).is_some();
        let contains_manifest =
            |plan: &Plan| plan.has_lists() || plan.iter_items().any(|item| is_typed(item.object()));
        self.plans.iter().any(contains_manifest)
    }

    /// Returns the findings of all plans. A finding that occurs in several builds is returned once.
    pub fn collect_findings(&self, repository: &Repository, report: Report) -> Vec<Finding> {
        let duplicates = duplicates::find_duplicates(repository, &self.plans);
        let findings = FindingSet::new(&self.plans, duplicates, report, Origin::Input, Vec::new());
        let unlisted_names: HashSet<_> =
            repository.unlisted_files.iter().map(|file| &*file.source.name).collect();
        let is_in_data_file = |finding: &Finding| {
            let is_unlisted = finding
                .position
                .as_ref()
                .is_some_and(|position| unlisted_names.contains(&*position.source));
            let may_be_manifest = finding.resource.as_ref().is_some_and(|resource| {
                !resource.api_version.is_empty() || has_list_suffix(&resource.kind)
            });
            is_unlisted && !may_be_manifest
        };
        // The effect of `items` on a resource depends on the host, and has a separate prediction.
        let is_items_notice = |finding: &Finding| {
            finding.severity != Severity::Error && finding.field.as_deref() == Some("items")
        };
        let mut seen = HashSet::default();
        let all_findings = findings.filter_by_severity(Severity::Info);
        all_findings
            .filter(|finding| {
                !is_in_data_file(finding)
                    && !is_items_notice(finding)
                    && seen.insert(finding.to_string())
            })
            .collect()
    }
}
