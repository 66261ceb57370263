//! Selects the documents whose kind is masked in a second build, and computes masked IDs.
//!
//! A patch without `target` applies to the resource that has, or has had, the patch's own ID. A
//! masked patch has a masked kind, so its target needs a *masked ID*: a previous ID with the masked
//! kind.
//!
//! For example, the second build masks both a `DenyList` named `deny` and its patch as
//! `DenyListUnlistMask`. A generated step restores the resource's kind before the patch runs, and
//! the patch then matches the last previous ID:
//!
//! ```yaml
//! kind: DenyList
//! metadata:
//!   name: deny
//!   annotations:
//!     internal.config.kubernetes.io/previousKinds: DenyList,UnlistMask,DenyListUnlistMask
//!     internal.config.kubernetes.io/previousNames: deny,deny,deny
//!     internal.config.kubernetes.io/previousNamespaces: ",,"
//! ```
//!
//! The first two IDs are a placeholder and its [`PLACEHOLDER_MARKER`], which are added only if the
//! resource has no previous ID. [`parse_previous_ids`] skips all three.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::generated_configs::mask_kind;
use super::previous_ids::{
    self, PLACEHOLDER_MARKER, ResourceId, parse_previous_ids, parse_recorded_ids,
};
use crate::krm::{Object, has_list_suffix};
use crate::kustomize::analysis::{ObjectCategory, Outcome, Prediction};
use crate::kustomize::model::{BuildFile, Kustomization, NodeAddress, Step};

#[derive(Debug, Default)]
pub struct Masks<'m, 't> {
    /// The resources and patches whose `kind` is masked in their source file.
    pub documents: Vec<&'m Prediction<'t>>,
    /// The addresses of the patches in `documents`.
    patches: HashSet<NodeAddress>,
    /// For each file, the resources whose kind ends in `List`, whether masked or not.
    list_like_by_file: HashMap<*const BuildFile, Vec<&'m Prediction<'t>>>,
}

impl<'m, 't> Masks<'m, 't> {
    /// Selects the documents to mask from `predictions`. `is_built_by_caller` is false if the
    /// kustomize on `PATH` runs the second build.
    pub fn new(predictions: &'m [Prediction<'t>], is_built_by_caller: bool) -> Self {
        let mut masks = Self::default();
        for prediction in
            predictions.iter().filter(|prediction| prediction.object.has_list_suffix())
        {
            let is_masked = match prediction.outcome {
                // Another kustomize version may drop a document that the caller has kept.
                Outcome::Kept => !is_built_by_caller,
                Outcome::Lost(_) => false,
                Outcome::Recovered | Outcome::Rejected(_) | Outcome::Unknown => true,
            };
            if prediction.is_resource() {
                masks.list_like_by_file.entry(prediction.file).or_default().push(prediction);
            }
            match prediction.category {
                ObjectCategory::Resource(_) if is_masked => masks.documents.push(prediction),
                ObjectCategory::Patch(patch) if is_masked => {
                    masks.documents.push(prediction);
                    masks.patches.insert(patch.node().address());
                }
                _ => {}
            }
        }
        masks
    }

    /// Returns the list-like resources in the files that `kustomizations` list.
    fn collect_list_like_resources(
        &self,
        kustomizations: &[&Kustomization],
    ) -> Vec<&'m Prediction<'t>> {
        let files =
            kustomizations.iter().flat_map(|kustomization| kustomization.iter_resource_files());
        let by_file = files.filter_map(|file| self.list_like_by_file.get(&Rc::as_ptr(file)));
        by_file.flatten().copied().collect()
    }

    /// Returns the kinds of the list-like resources in the files that `kustomizations` list.
    pub fn collect_kinds(&self, kustomizations: &[&Kustomization]) -> BTreeSet<&'t str> {
        self.collect_list_like_resources(kustomizations)
            .iter()
            .filter_map(|prediction| prediction.object.kind)
            .collect()
    }

    /// Whether `step` is a masked patch without `target`.
    pub fn needs_masked_ids(&self, step: &Step) -> bool {
        !step.has_target() && self.patches.contains(&step.node().address())
    }

    /// Returns the resource in the tree of `owner` whose ID in its source file equals the ID of
    /// `patch`.
    pub fn find_patch_target(
        &self,
        patch: &Step,
        owner: &Kustomization,
    ) -> Option<&'m Prediction<'t>> {
        let id = ResourceId::from_object(&patch.document());
        self.collect_list_like_resources(&owner.collect_tree()).into_iter().find(|prediction| {
            matches!(prediction.category, ObjectCategory::Resource(_))
                && ResourceId::from_object(&prediction.object) == id
        })
    }
}

/// Returns the previous-ID annotations of `object` with a masked ID appended for each of its IDs
/// whose kind ends in `List`. Returns `None` if it has no such ID.
pub fn format_masked_id_annotations(object: &Object) -> Option<previous_ids::IdAnnotations> {
    let current_id = ResourceId::from_raw_fields(object);
    let mut list_like_ids = parse_previous_ids(object);
    list_like_ids.push(current_id);
    list_like_ids.retain(|id| has_list_suffix(id.kind));
    if list_like_ids.is_empty() {
        return None;
    }
    let masked_kinds: Vec<_> = list_like_ids.iter().map(|id| mask_kind(id.kind)).collect();
    let mut ids = parse_recorded_ids(object);
    if ids.is_empty() {
        // kustomize treats the first previous ID as the original ID, so a masked ID cannot be
        // first.
        ids.extend([current_id, current_id.with_kind(PLACEHOLDER_MARKER)]);
    }
    ids.extend(list_like_ids.iter().zip(&masked_kinds).map(|(id, kind)| id.with_kind(kind)));
    Some(previous_ids::format_annotations(&ids))
}

#[cfg(test)]
mod tests {
    use super::super::test_support::{create_resource, get_first_object};
    use super::*;
    use crate::classify::{Classifier, CrdIndex};
    use crate::krm::Config;
    use crate::kustomize::analysis::{LossCause, analyze_file};
    use crate::kustomize::model::Loader;

    #[test]
    fn masked_id_is_appended_for_each_id_whose_kind_ends_in_list() {
        let cases = [
            ("ConfigMap", None, None),
            ("ConfigMap", Some(["ConfigMap", "old", "x"]), None),
            (
                "DenyList",
                None,
                Some(["DenyList,UnlistMask,DenyListUnlistMask", "new,new,new", ",,"]),
            ),
            (
                "DenyList",
                Some(["DenyList", "old", "x"]),
                Some(["DenyList,DenyListUnlistMask,DenyListUnlistMask", "old,old,new", "x,x,"]),
            ),
            (
                "Policy",
                Some(["DenyList", "old", "x"]),
                Some(["DenyList,DenyListUnlistMask", "old,old", "x,x"]),
            ),
        ];
        for (kind, recorded, expected) in cases {
            let source = create_resource(kind, "new", recorded);
            let annotations = format_masked_id_annotations(&get_first_object(&source));
            let values = annotations
                .as_ref()
                .map(|annotations| annotations.each_ref().map(|(_, value)| value.as_str()));
            assert_eq!(values, expected, "{kind} {recorded:?}");
        }
    }

    #[test]
    fn resource_is_masked_if_it_is_recovered_or_another_kustomize_may_drop_it() {
        let source = create_resource("DenyList", "deny", None);
        let file = BuildFile { path: Default::default(), source, parent_string: None };
        let classifier = Classifier { config: &Config::default(), crds: &CrdIndex::default() };
        let dropped = analyze_file(&file, &classifier, Loader::Old).remove(0);
        // Outcome, `is_built_by_caller`, and the number of masked documents.
        let cases = [
            (Outcome::Recovered, true, 1),
            (Outcome::Unknown, true, 1),
            (Outcome::Kept, true, 0),
            (Outcome::Kept, false, 1),
            (Outcome::Lost(LossCause::NotMounted), false, 0),
        ];
        for (outcome, is_built_by_caller, expected_count) in cases {
            let mut prediction = dropped.clone();
            prediction.outcome = outcome;
            let predictions = [prediction];
            let masks = Masks::new(&predictions, is_built_by_caller);
            assert_eq!(masks.documents.len(), expected_count, "{:?}", predictions[0].outcome);
        }
    }
}
