//! Predicts how a host loads a file that no kustomization lists.

use super::Host;
use super::host::ManifestLoader;
use crate::classify::Classifier;
use crate::krm::Object;
use crate::kustomize::analysis::{LossCause, ObjectCategory, Outcome, Prediction, analyze_file};
use crate::kustomize::model::{BuildFile, LoadFailure, PartialReadCause};
use crate::parser::Node;

pub(super) fn analyze_plain_file<'t>(
    file: &'t BuildFile,
    classifier: &Classifier<'_, 't>,
    host: Host,
) -> Vec<Prediction<'t>> {
    let mut predictions = analyze_file(file, classifier, host.get_loader());
    // Any other document is data, such as an API response that has a `kind` field.
    predictions.retain(|prediction| {
        prediction.object.api_version.is_some()
            || matches!(prediction.category, ObjectCategory::List)
    });
    let find_loss = match host.tool.manifest_loader {
        ManifestLoader::Kustomize => return predictions,
        ManifestLoader::Kubectl => find_kubectl_loss,
        ManifestLoader::ArgoCdDirectory => find_argo_cd_loss,
    };
    for prediction in &mut predictions {
        prediction.outcome = find_loss(prediction).map_or(Outcome::Kept, Outcome::Lost);
    }
    predictions
}

/// Returns the marker that makes `host` skip `file`, or `None` if `file` has no marker that `host`
/// supports.
pub(super) fn find_skip_marker(file: &BuildFile, host: Host) -> Option<&'static str> {
    let (marker, min_version) = host.tool.ignore_rules.skip_marker?;
    (host.version >= min_version && file.source.text().as_str().contains(marker)).then_some(marker)
}

/// Returns the cause for which kubectl loses the object of `prediction`, or `None` if kubectl keeps
/// the object. `prediction` contains the outcome under kustomize.
fn find_kubectl_loss<'t>(prediction: &Prediction<'t>) -> Option<LossCause<'t>> {
    let list = &prediction.object;
    let has_items = |member: Node| Object::new(member).items().is_some_and(Node::is_sequence);
    match (prediction.category, &prediction.outcome) {
        (ObjectCategory::List, _) if list.iter_members().any(has_items) => {
            Some(LossCause::NestedList)
        }
        (ObjectCategory::List, _) => {
            list.items()?.elements().any(Node::is_null).then_some(LossCause::MalformedList)
        }
        (
            _,
            Outcome::Lost(
                cause @ (LossCause::NotRestored { .. }
                | LossCause::Loader(LoadFailure::InSequence)
                | LossCause::Loader(LoadFailure::Unread(PartialReadCause::CarriageReturns))),
            ),
        ) => Some(*cause),
        _ => None,
    }
}

/// Returns the cause for which an Argo CD directory application loses the object of `prediction`,
/// or `None` if the object is kept. In addition to kubectl's limits, Argo CD accepts only one
/// object in a `.json` file, and does not infer `apiVersion` and `kind` for a typed list's members.
fn find_argo_cd_loss<'t>(prediction: &Prediction<'t>) -> Option<LossCause<'t>> {
    let lacks_type = |member: Object| member.api_version.and(member.kind).is_none();
    let is_json_file = prediction.file.path.extension() == Some("json".as_ref());
    match prediction.category {
        ObjectCategory::List
            if prediction.object.iter_members().map(Object::new).any(lacks_type) =>
        {
            Some(LossCause::MalformedList)
        }
        _ if is_json_file
            && prediction.get_partial_read_cause() == Some(PartialReadCause::Json) =>
        {
            Some(LossCause::LaterInJsonFile)
        }
        _ => find_kubectl_loss(prediction),
    }
}
