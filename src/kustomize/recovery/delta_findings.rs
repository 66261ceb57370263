//! Creates the informational findings that list what recovery has added.

use std::collections::HashMap;

use super::plan::RecoveryPlan;
use super::previous_ids::ResourceId;
use crate::krm::Object;
use crate::kustomize::analysis::{ObjectCategory, Prediction};
use crate::report::{Finding, Reason, Severity, Subject};

/// Returns an informational finding for each resource in `missing` and each recovered patch.
pub fn create_findings(missing: &[Object], plan: &RecoveryPlan) -> Vec<Finding> {
    let (mut by_id, mut by_kind) = (HashMap::new(), HashMap::new());
    for prediction in plan.iter_missing_resources() {
        by_id.entry(ResourceId::from_object(&prediction.object)).or_insert(prediction);
        by_kind.entry(ResourceId::from_object(&prediction.object).kind).or_insert(prediction);
    }
    let resources = missing.iter().map(|object| {
        let original_id = ResourceId::from_original(object);
        // A patch may have renamed the resource without recording a previous ID, so fall back to
        // the kind.
        let prediction = by_id.get(&original_id).or(by_kind.get(original_id.kind));
        create_resource_finding(object, prediction.copied())
    });
    let patches = plan
        .iter_recovered()
        .filter(|prediction| matches!(prediction.category, ObjectCategory::Patch(_)));
    resources.chain(patches.map(|patch| create_patch_finding(&patch.object))).collect()
}

fn create_resource_finding(object: &Object, prediction: Option<&Prediction>) -> Finding {
    let subject = Subject::from_object(object);
    let (reason, message) = match prediction.map(|prediction| prediction.category) {
        Some(ObjectCategory::ExtraResource) => {
            (Reason::Loaded, format!("loaded {subject} from a file in the `files` setting"))
        }
        _ => (Reason::Recovered, format!("recovered {subject}, which kustomize had dropped")),
    };
    let position = prediction.map(|prediction| prediction.object.node.to_position());
    Finding { position, ..Finding::new(Severity::Info, reason, message).with_resource(object) }
}

fn create_patch_finding(patch: &Object) -> Finding {
    let message = format!(
        "recovered and applied the patch for {}, which kustomize had dropped",
        Subject::from_object(patch)
    );
    Finding::new(Severity::Info, Reason::Recovered, message)
        .with_resource(patch)
        .with_position(patch.node)
}
