//! Selects the resources to take from the second build: those that are missing or stale in the
//! input.

use std::collections::HashSet;

use super::comparison::{Comparison, index_by_id};
use super::delta_findings::create_findings;
use super::plan::{RecoveryFailure, RecoveryPlan};
use super::previous_ids::{self, ResourceId, parse_previous_ids, set_previous_ids};
use super::stale::StaleResources;
use crate::krm::annotations::{BUILD_METADATA, is_invocation_annotation};
use crate::krm::{ListLikeness, Object};
use crate::kustomize::analysis::{ObjectCategory, RecoveryError};
use crate::kustomize::model::{Loader, PartialReadCause};
use crate::parser::Node;
use crate::report::Finding;
use crate::rewrite::{MappingEdit, ValueEdit};

/// The changes that the second build makes to the input.
#[derive(Debug, Default)]
pub struct ResourceDelta<'a> {
    /// The IDs to remove from the input: those of the stale resources and of all taken resources.
    pub replaced: HashSet<ResourceId<'a>>,
    /// The resources that are taken from the second build, each with its annotation edit.
    pub taken: Vec<(Node<'a>, MappingEdit<'a>)>,
    pub findings: Vec<Finding>,
    /// The taken resources that the input lacks.
    missing: Vec<Object<'a>>,
}

impl<'a> ResourceDelta<'a> {
    /// Selects the resources of `builds.second` that are `stale`, or that `builds.first` lacks. A
    /// missing resource must satisfy `has_required_kind`, unless a step may change kinds. The
    /// result is not verified.
    pub fn new(
        plan: &RecoveryPlan<'_, 'a>,
        builds: &Comparison<'a>,
        stale: &StaleResources,
        has_required_kind: impl Fn(&Object) -> bool,
    ) -> Self {
        let mut delta = Self::default();
        if plan.omitted_input.is_none() {
            let stale_input = builds.first.iter().filter(|object| stale.contains(object));
            delta.replaced.extend(stale_input.map(ResourceId::from_object));
        }
        let input_by_id = index_by_id(&builds.first);
        let may_change_kinds = plan.context.may_change_kinds();
        for object in &builds.second {
            let id = ResourceId::from_object(object);
            let input_object = input_by_id.get(&id);
            let is_missing =
                input_object.is_none() && (may_change_kinds || has_required_kind(object));
            if is_missing {
                delta.missing.push(*object);
            }
            if is_missing || stale.contains(object) || delta.replaced.contains(&id) {
                delta.replaced.insert(id);
                delta.taken.push((object.node, create_annotation_edit(object, input_object)));
            }
        }
        delta.findings = create_findings(&delta.missing, plan);
        delta
    }

    pub fn iter_taken(&self) -> impl Iterator<Item = Object<'a>> {
        self.taken.iter().map(|(node, _)| Object::new(*node))
    }

    /// Returns the `resources` whose IDs are not in `replaced`.
    pub fn exclude_replaced(&self, resources: &[Object<'a>]) -> Vec<Object<'a>> {
        let is_kept =
            |object: &Object<'a>| !self.replaced.contains(&ResourceId::from_object(object));
        resources.iter().copied().filter(is_kept).collect()
    }

    /// Returns `input` without the replaced resources, followed by the taken resources.
    pub fn apply_to(&self, input: &[Object<'a>]) -> Vec<Object<'a>> {
        let mut resources = self.exclude_replaced(input);
        resources.extend(self.iter_taken());
        resources
    }

    /// Returns the caller's loader, or `None` if the input does not determine it.
    pub fn infer_caller_loader(&self, plan: &RecoveryPlan) -> Option<Loader> {
        match plan.loader {
            Loader::New => Some(Loader::New),
            Loader::Old => self.has_old_loader_evidence(plan).then_some(Loader::Old),
        }
    }

    /// Whether the input lacks a list-like resource that only the old loader drops.
    fn has_old_loader_evidence(&self, plan: &RecoveryPlan) -> bool {
        let missing: HashSet<_> = self.missing.iter().map(ResourceId::from_original).collect();
        plan.iter_missing_resources().any(|prediction| {
            matches!(prediction.category, ObjectCategory::Resource(_))
                && prediction.object.detect_list_likeness() == ListLikeness::Kind
                && PartialReadCause::from_source(&prediction.file.source).is_none()
                && missing.contains(&ResourceId::from_object(&prediction.object))
        })
    }
}

/// Fails if a resource to be added has the same ID as another resource.
pub fn reject_duplicate_ids<'a>(
    plan: &RecoveryPlan<'_, 'a>,
    builds: &Comparison<'a>,
) -> Result<(), RecoveryFailure<'a>> {
    let input_by_id = index_by_id(&builds.first);
    let mut seen_ids = HashSet::new();
    let duplicate =
        builds.second.iter().find(|object| !seen_ids.insert(ResourceId::from_object(object)));
    // A resource from `files` may duplicate one from an input that the second build omits. In that
    // case, every resource with its original ID in the second build is already in the input.
    let (mut existing_ids, mut new_ids) = (HashSet::new(), HashSet::new());
    for object in &builds.second {
        let is_in_input = input_by_id.contains_key(&ResourceId::from_object(object));
        let ids = if is_in_input { &mut existing_ids } else { &mut new_ids };
        ids.insert(ResourceId::from_original(object).without_api_version());
    }
    let extra_resources = plan
        .iter_missing_resources()
        .filter(|prediction| matches!(prediction.category, ObjectCategory::ExtraResource));
    let collides_with_input = |object: &&Object| {
        let id = ResourceId::from_object(object).without_api_version();
        existing_ids.contains(&id) && !new_ids.contains(&id)
    };
    match duplicate
        .or(extra_resources.map(|prediction| &prediction.object).find(collides_with_input))
    {
        Some(object) => {
            Err(RecoveryFailure { object: Some(*object), error: RecoveryError::DuplicateResource })
        }
        None => Ok(()),
    }
}

/// Returns the edit that gives `object`, from the second build, the annotations that it would have
/// in the first. `input_object` is the input resource with the same ID.
fn create_annotation_edit<'a>(
    object: &Object<'a>,
    input_object: Option<&Object<'a>>,
) -> MappingEdit<'a> {
    let iter_annotations =
        |object: &Object<'a>| object.annotations().into_iter().flat_map(Node::entries);
    let mut edit = MappingEdit::default();
    edit.edit_annotations(|annotations| {
        annotations.discard_other_keys();
        for entry in iter_annotations(object) {
            let name = entry.name().unwrap_or_default();
            if !is_invocation_annotation(name) && !previous_ids::ANNOTATIONS.contains(&name) {
                annotations.set_value(name, ValueEdit::Copy(entry.value));
            }
        }
        // Copy the `buildMetadata` annotations from the input: a parent overlay may request them,
        // and the second build does not include that overlay.
        for entry in input_object.into_iter().flat_map(iter_annotations) {
            if let Some(name) = entry.name().filter(|name| BUILD_METADATA.contains(name)) {
                annotations.set_value(name, ValueEdit::Copy(entry.value));
            }
        }
    });
    set_previous_ids(&parse_previous_ids(object), &mut edit);
    edit
}
