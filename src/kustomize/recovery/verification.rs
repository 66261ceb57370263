//! Verifies that the resources taken from the second build have their correct values.
//!
//! - If the second build is complete and the caller's executable runs it, every other resource must
//!   be equal in both builds.
//! - If the second build omits an input, each field that a needed replacement reads must have been
//!   equal when it was read.
//! - If another kustomize runs the second build, those fields must have been equal too, and no
//!   known version change may apply to a taken resource. In a complete build, a known version
//!   change must also explain every other difference.

use std::collections::BTreeSet;

use super::comparison::{Comparison, Mismatch, parse_leading_keys};
use super::delta::ResourceDelta;
use super::plan::{RecoveryFailure, RecoveryPlan};
use super::previous_ids::{ResourceId, may_have_selected};
use super::source_reads::{ComponentOrder, SourceRead, find_source_reads};
use super::step_filter::StepFilter;
use super::version_skew::VersionSkewDetector;
use crate::krm::Object;
use crate::kustomize::analysis::{RecoveryError, VersionChange};

/// Substrings of which at least one occurs in the path or value of each field that `labels`,
/// `commonAnnotations`, `images`, `replicas` and `namespace` overwrite by default.
const EDITED_KEYS: [&str; 6] =
    ["label", "selector", "annotations", "image", "replicas", "namespace"];

#[derive(Debug)]
pub struct Verification<'v, 'a> {
    plan: &'v RecoveryPlan<'v, 'a>,
    /// The resources that are taken from the second build.
    taken: Vec<Object<'a>>,
    /// All other resources of the two builds.
    comparison: Comparison<'a>,
    /// `None` if the caller's executable runs the second build.
    skew_detector: Option<VersionSkewDetector<'a>>,
}

impl<'v, 'a> Verification<'v, 'a> {
    /// Prepares the verification of `delta`. `builds` contains all resources of both builds.
    pub fn new(
        plan: &'v RecoveryPlan<'v, 'a>,
        delta: &ResourceDelta<'a>,
        builds: &Comparison<'a>,
    ) -> Self {
        let comparison = Comparison {
            first: delta.exclude_replaced(&builds.first),
            second: delta.exclude_replaced(&builds.second),
        };
        let skew_detector = match plan.ancestors.find_kustomize() {
            Some(_) => None,
            None => Some(VersionSkewDetector::new(plan.context, delta.infer_caller_loader(plan))),
        };
        Self { plan, taken: delta.iter_taken().collect(), comparison, skew_detector }
    }

    /// Fails unless the conditions in the module documentation hold. `step_filter` is `None` if the
    /// second build is complete.
    pub fn verify_second_build(
        &self,
        step_filter: Option<&StepFilter<'a>>,
    ) -> Result<(), RecoveryFailure<'a>> {
        self.verify_taken_resources()?;
        match (step_filter, &self.skew_detector) {
            (Some(step_filter), _) => self.verify_sources(step_filter),
            (None, None) => self.reject_mismatch(self.comparison.find_mismatch()),
            (None, Some(skew_detector)) => {
                let kinds: BTreeSet<String> = self
                    .taken
                    .iter()
                    .map(|object| ResourceId::from_original(object).kind.into())
                    .collect();
                self.verify_sources(&StepFilter::new(&kinds, None, self.plan.context))?;
                // Finding the version changes may run `kustomize version`.
                if self.comparison.find_mismatch().is_none() {
                    return Ok(());
                }
                self.reject_mismatch(self.exclude_version_changes(skew_detector).find_mismatch())
            }
        }
    }

    /// Fails if a version change may affect a taken resource.
    fn verify_taken_resources(&self) -> Result<(), RecoveryFailure<'a>> {
        let Some(skew_detector) = &self.skew_detector else { return Ok(()) };
        for object in &self.taken {
            if let Some(change) = skew_detector.iter_version_changes(object).next() {
                let error = RecoveryError::DependsOnVersion(change);
                return Err(RecoveryFailure { object: Some(*object), error });
            }
        }
        Ok(())
    }

    /// Fails if a replacement that `step_filter` keeps may have read different values in the two
    /// builds.
    fn verify_sources(&self, step_filter: &StepFilter<'a>) -> Result<(), RecoveryFailure<'a>> {
        let reads = find_source_reads(self.plan.context, step_filter, self.plan.helm.is_some());
        let sources: Vec<_> = reads.iter().map(|read| read.source).collect();
        self.reject_mismatch(self.comparison.find_source_mismatch(&sources))?;
        match reads.iter().find_map(|read| self.find_read_error(read)) {
            Some(error) => {
                Err(RecoveryFailure { object: self.plan.find_first_recovered_object(), error })
            }
            None => Ok(()),
        }
    }

    /// Returns an error if `read` may have returned different values in the two builds, although
    /// its source is equal in their final states.
    fn find_read_error(&self, read: &SourceRead) -> Option<RecoveryError> {
        let order_change = VersionChange::OrderOfComponents;
        let may_order_differ = || {
            self.skew_detector.as_ref().is_some_and(|detector| detector.may_have_skew(order_change))
        };
        if read.component_order == ComponentOrder::AffectsRead && may_order_differ() {
            return Some(RecoveryError::DependsOnVersion(order_change));
        }
        if !read.precedes_step && !read.precedes_field_edits {
            return None;
        }
        let built = self.comparison.second.iter().chain(&self.taken);
        let sources: Vec<_> =
            built.filter(|object| may_have_selected(read.source, object)).collect();
        if !read.precedes_step && !sources.iter().any(|source| self.may_be_edited(read, source)) {
            return None;
        }

        // A generator that replaces a resource keeps its name and namespace.
        let reads_id =
            matches!(parse_leading_keys(read.source)[..], ["metadata", "name" | "namespace"]);
        if let (Some(generator), false) = (read.omitted_generator, reads_id) {
            return Some(RecoveryError::UnverifiedSource { generator: generator.format_name() });
        }
        if read.component_order == ComponentOrder::AffectsSource && may_order_differ() {
            return Some(RecoveryError::DependsOnVersion(order_change));
        }
        let skew_detector = self.skew_detector.as_ref()?;
        let change = if sources.is_empty() && read.follows_replacement {
            // The source is deleted, so its previous IDs cannot show which selectors matched it.
            let selector_changes =
                [VersionChange::RejectByAnyId, VersionChange::SelectorsArePatterns];
            selector_changes.into_iter().find(|change| skew_detector.may_have_skew(*change))
        } else {
            let mut changes =
                sources.into_iter().flat_map(|source| skew_detector.iter_version_changes(source));
            changes.find(|change| *change != order_change)
        };
        change.map(RecoveryError::DependsOnVersion)
    }

    /// Whether a kustomization field such as `labels` may overwrite the value that `read` copies
    /// from `source`.
    fn may_be_edited(&self, read: &SourceRead, source: &Object) -> bool {
        let keys = parse_leading_keys(read.source);
        let value = keys.iter().try_fold(source.node, |node, key| node.get_by_name(key));
        let collection =
            value.filter(|node| node.is_collection()).map_or("", |node| node.raw_text());
        let text = [&read.source.field_path, collection].concat().to_lowercase();
        let kind = source.kind.unwrap_or_default();
        EDITED_KEYS.iter().any(|key| text.contains(key))
            || self
                .plan
                .context
                .iter_configurations()
                .any(|config| config.has_field_specs_for_kind(kind))
    }

    /// Returns the comparison without the resources in which a version change explains a
    /// difference.
    fn exclude_version_changes(&self, skew_detector: &VersionSkewDetector) -> Comparison<'a> {
        let mut comparison = self.comparison.clone();
        let mut excluded = comparison.extract_resources(|object| {
            skew_detector.iter_version_changes(object).next().is_some()
        });
        // A replacement copies a difference from its source to its targets.
        let mut replacements: Vec<_> = self
            .plan
            .context
            .iter_earlier_steps()
            .filter_map(|step| Some((step.source()?, step)))
            .collect();
        while let Some(object) = excluded.pop() {
            let readers =
                replacements.extract_if(.., |(source, _)| may_have_selected(source, &object));
            for target in readers.flat_map(|(_, step)| &step.targets) {
                excluded.extend(
                    comparison.extract_resources(|object| may_have_selected(target, object)),
                );
            }
        }
        comparison
    }

    fn reject_mismatch(&self, mismatch: Option<Mismatch<'a>>) -> Result<(), RecoveryFailure<'a>> {
        let Some((object, difference)) = mismatch else { return Ok(()) };
        let error = RecoveryError::BuildsDiffer(difference, self.plan.get_known_divergence());
        Err(RecoveryFailure { object: Some(object), error })
    }
}
