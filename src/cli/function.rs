//! Handles a KRM function invocation with the features that need file access: the `files` setting
//! and recovery.

use std::rc::Rc;

use anyhow::Result;

use super::extra_files;
use crate::classify::{Classifier, CrdIndex, Plan};
use crate::filter::Response;
use crate::filter::function::{
    EditFn, ResponseAdditions, build_config_error, build_error_response, build_response,
};
use crate::krm::{Config, FunctionConfig, ResourceList, iter_source_items};
use crate::kustomize::model::BuildFile;
use crate::kustomize::recovery::RecoveryContext;
use crate::report::{Finding, Origin, Reason, Severity};
use crate::rewrite::build_inherited_fields_edit;
use crate::system::LimitedReader;

/// Builds the response to `resource_list`, passes the response to `write_response`, and returns
/// that closure's result. `flag_config` contains the settings from the command line.
pub fn handle_invocation<R>(
    resource_list: &ResourceList,
    flag_config: &Config,
    reader: &LimitedReader,
    write_response: impl FnOnce(Response) -> R,
) -> R {
    let settings = match FunctionConfig::parse(resource_list.function_config(), flag_config) {
        Ok(settings) => settings,
        Err(error) => {
            return build_error_response(
                resource_list,
                build_config_error(resource_list, &error),
                write_response,
            );
        }
    };
    let (context, files) = match load_build_and_files(resource_list, &settings, reader) {
        Ok(loaded) => loaded,
        Err(error) => {
            let finding =
                Finding::new(Severity::Error, Reason::CannotRecover, format!("{error:#}"));
            return build_error_response(resource_list, finding, write_response);
        }
    };
    let config = &match &context {
        Some(context) => context.resolve_config(settings.common_config),
        None => settings.common_config,
    };
    let extra_sources = files.iter().map(|file| &file.source);
    let loaded_sources =
        extra_sources.clone().chain(context.iter().flat_map(RecoveryContext::iter_sources));
    let crds = CrdIndex::from_nodes(
        resource_list.iter_items().chain(loaded_sources.flat_map(iter_source_items)),
    );
    let classifier = Classifier { config, crds: &crds };
    let mut plans =
        vec![Plan::new(resource_list.source(), resource_list.iter_items(), &classifier)];
    plans.extend(
        extra_sources.map(|source| Plan::new(source, iter_source_items(source), &classifier)),
    );

    let origin = if context.is_some() { Origin::Kustomize } else { Origin::Input };
    let findings = extra_files::find_non_resources(&plans[1..]);
    if !findings.is_empty() || plans.iter().any(Plan::has_errors) {
        return build_response(
            resource_list,
            &plans,
            config,
            ResponseAdditions { findings, origin, ..ResponseAdditions::default() },
            write_response,
        );
    }
    let Some(context) = &context else {
        // Free the CRD index before duplicate detection allocates, to reduce peak memory.
        drop(crds);
        let findings = extra_files::build_load_findings(&plans[0], &plans[1..]);
        let resources = extra_files::iter_resources(&plans[1..]);
        let appended =
            resources.map(|item| (item.node(), build_inherited_fields_edit(item))).collect();
        return build_response(
            resource_list,
            &plans,
            config,
            ResponseAdditions {
                findings,
                appended_resources: appended,
                ..ResponseAdditions::default()
            },
            write_response,
        );
    };
    plans[0].omit_resources(|item| context.is_placeholder(item));
    let mut recovery_output = context.recover_resources(&plans[0], &classifier);
    if config.strict {
        recovery_output.findings.iter_mut().for_each(Finding::apply_strict_setting);
    }
    plans[0].omit_resources(|item| recovery_output.is_replaced(item));
    let escape_kind: &EditFn =
        &|object, edit| recovery_output.kind_escaper.escape_kind(object, edit);
    let additions = ResponseAdditions {
        findings: recovery_output.findings,
        appended_resources: recovery_output.appended,
        escape_kind: Some(escape_kind),
        origin,
    };
    build_response(resource_list, &plans, config, additions, write_response)
}

/// Returns the recovery context, which is `None` unless the host is kustomize, and the files that
/// the `files` setting matches.
fn load_build_and_files<'a>(
    resource_list: &ResourceList<'a>,
    settings: &FunctionConfig,
    reader: &'a LimitedReader,
) -> Result<(Option<RecoveryContext<'a>>, Vec<Rc<BuildFile>>)> {
    let context = RecoveryContext::from_resource_list(resource_list, settings, reader)?;
    let files = match &context {
        Some(context) => context.get_extra_files(),
        None => extra_files::read_files(resource_list, &settings.files, reader)?,
    };
    Ok((context, files))
}
