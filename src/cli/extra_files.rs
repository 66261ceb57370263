//! The `files` setting: resources that the function adds from the working directory.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::classify::{Item, Plan};
use crate::krm::{API_VERSION, Identity, ResourceList};
use crate::kustomize::analysis::RecoveryError;
use crate::kustomize::model::{BuildFile, FileStore};
use crate::parser::{Format, IndexMode};
use crate::report::{Finding, Reason, Severity, Subject};
use crate::system::LimitedReader;

/// Reads the files that `patterns` match in the working directory. Not used under kustomize, where
/// recovery reads these files with the rest of the build.
pub fn read_files(
    resource_list: &ResourceList,
    patterns: &[String],
    reader: &LimitedReader,
) -> Result<Vec<Rc<BuildFile>>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    // Use the full index: inside a flow sequence, `items: [...]`, every node must be rewritten in
    // flow style.
    let mut file_store =
        FileStore::new(reader, Path::new(".").canonicalize()?, None, IndexMode::Full);
    let files = file_store.read_extra_files(Path::new(""), patterns)?;
    for file in &files {
        ensure!(
            file.source.format == Format::Json || resource_list.source().format == Format::Yaml,
            "{} in the `files` setting is YAML, and cannot be added to a JSON ResourceList",
            file.source.name
        );
    }
    Ok(files)
}

pub fn iter_resources<'a>(file_plans: &'a [Plan<'a>]) -> impl Iterator<Item = Item<'a>> {
    file_plans.iter().flat_map(Plan::iter_resources).filter(|item| !item.node().is_null())
}

/// Returns an error for each document in `file_plans` that lacks a kind or a name, or that is a
/// kustomization, a builtin plugin config or an unlist config.
pub fn find_non_resources(file_plans: &[Plan]) -> Vec<Finding> {
    let is_non_resource = |item: &Item| {
        let object = item.object();
        object.kind.and(object.name()).is_none()
            || object.is_kustomization()
            || matches!(object.api_version, Some("builtin" | API_VERSION))
    };
    let explanation = "is matched by the `files` setting, but is not a Kubernetes resource with a \
        kind and a name. Correct the document, or change `files` so that it does not match this \
        file";
    let to_error = |item: Item| {
        build_error(item, format!("{} {explanation}", Subject::from_object(&item.object())))
    };
    iter_resources(file_plans).filter(is_non_resource).map(to_error).collect()
}

/// Returns a `loaded` finding for each resource in `file_plans`, or an error if `input_plan`
/// already contains the resource. Not used under kustomize, where the build also edits the added
/// resources.
pub fn build_load_findings(input_plan: &Plan, file_plans: &[Plan]) -> Vec<Finding> {
    let input_identities: HashSet<_> = match file_plans {
        [] => return Vec::new(),
        _ => input_plan
            .iter_resources()
            .filter_map(|item| Identity::from_object(&item.object()))
            .collect(),
    };
    let build_finding = |item: Item| {
        let object = item.object();
        if Identity::from_object(&object)
            .is_some_and(|identity| input_identities.contains(&identity))
        {
            return build_error(item, RecoveryError::DuplicateResource.format_message(&object));
        }
        let message =
            format!("loaded {} from a file in the `files` setting", Subject::from_object(&object));
        Finding::new(Severity::Info, Reason::Loaded, message)
            .with_resource(&object)
            .with_position(item.node())
    };
    iter_resources(file_plans).map(build_finding).collect()
}

fn build_error(item: Item, message: String) -> Finding {
    Finding::new(Severity::Error, Reason::CannotRecover, message)
        .with_resource(&item.object())
        .with_position(item.node())
}
