//! The `--check` mode: analyzes every readable input and prints the findings.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Status;
use super::console::Console;
use super::exclusions::Exclusions;
use super::inputs::Input;
use super::walk::WalkResult;
use crate::check::{
    CheckFinding, CheckOptions, CheckReport, Host, InputFile, Repository, build_read_error,
    write_text_findings,
};
use crate::krm::{Config, FunctionConfig, ResourceList};
use crate::kustomize::model::is_kustomization_file;
use crate::output::{IndentWriter, escape_control_characters};
use crate::parser::{IndexMode, STDIN_NAME, map_in_parallel};
use crate::report::{Finding, FindingSet, LocationMode, Severity, write_json_result};
use crate::rewrite::write_resource_list;
use crate::system::{LimitedReader, join_lexically};

#[derive(Debug)]
pub struct Options {
    pub host: Host,
    /// The directory that the builds mount into containers, from `--mount`.
    pub mount_root: Option<PathBuf>,
    /// If `None`, the output is a ResourceList for ResourceList input, and text for any other
    /// input.
    pub format: Option<FindingFormat>,
}

#[derive(Clone, Copy, Debug)]
pub enum FindingFormat {
    Text,
    Json,
    Github,
}

/// Checks the inputs in `walk_result` and prints the report. Unreadable files are reported as
/// failures and do not stop the check.
pub(super) fn run_check(
    walk_result: WalkResult,
    exclusions: &Exclusions,
    flag_config: &Config,
    options: &Options,
    reader: &LimitedReader,
    console: &mut Console,
) -> Result<Status> {
    let input_files = map_in_parallel(&walk_result.inputs, |input| read_input_file(input, reader));
    let is_excluded = |canonical_path: &Path| exclusions.is_reference_excluded(canonical_path);
    let repository = Repository::from_input_files(
        input_files,
        &walk_result.canonical_arguments,
        options.host,
        &is_excluded,
        walk_result.git_ignore_cache,
        reader,
    )?;

    let resource_list = repository.find_resource_list();
    let config = &match &resource_list {
        Some(resource_list) => {
            resource_list.validate()?;
            FunctionConfig::parse(resource_list.function_config(), flag_config)?.common_config
        }
        None => flag_config.clone(),
    };
    config.validate()?;
    let check_options = CheckOptions { mount_root: options.mount_root.as_deref(), config };
    let mut report = check_options.check_repository(&repository);
    let walk_errors = walk_result
        .errors
        .iter()
        .map(|(path, error)| build_read_error(&path.to_string_lossy(), error));
    report.failures.splice(..0, walk_errors);
    if config.strict {
        for mut warning in report.uninspected.drain(..) {
            warning.finding.apply_strict_setting();
            report.failures.push(warning);
        }
    }

    let status = match (&report.failures[..], &report.findings[..]) {
        ([], []) => Status::Success,
        ([], _) => Status::Findings,
        _ => Status::Failed,
    };
    print_report(report, options.format, resource_list.as_ref(), console)?;
    Ok(status)
}

fn read_input_file(input: &Input, reader: &LimitedReader) -> InputFile {
    let canonical_path = input.canonical_path().to_owned();
    let index_mode =
        if is_kustomization_file(&canonical_path) { IndexMode::Full } else { IndexMode::Pruned };
    InputFile { canonical_path, source: input.read_source(reader, index_mode) }
}

/// Writes the findings of `report` to stdout in `format`, and its log messages and rule findings to
/// stderr. `resource_list` is the input, if the check runs as a KRM function.
fn print_report(
    report: CheckReport,
    format: Option<FindingFormat>,
    resource_list: Option<&ResourceList>,
    console: &mut Console,
) -> Result<()> {
    let CheckReport { failures, findings: mut errors, uninspected, rule_findings, log_messages } =
        report;
    log_messages.iter().for_each(|message| console.log_message(message));
    console.log_findings(rule_findings.into_iter());
    errors.splice(..0, failures);
    let merge_findings = |errors: Vec<CheckFinding>, uninspected| {
        errors.into_iter().chain::<Vec<_>>(uninspected).map(CheckFinding::into_finding)
    };
    match (format, resource_list) {
        // A host such as kpt interprets empty output as a package with no resources.
        (None, Some(resource_list)) => {
            let finding_set =
                FindingSet::from_findings(merge_findings(errors, uninspected).collect());
            console.log_findings(finding_set.filter_by_severity(Severity::Info));
            console.write_stdout(|writer| {
                write_resource_list(writer, resource_list, None, &finding_set)
            })
        }
        (None | Some(FindingFormat::Text), _) => {
            log_uninspected_summary(uninspected, console);
            console.write_stdout(|writer| write_text_findings(writer, &errors))
        }
        (Some(FindingFormat::Json), _) => console
            .write_stdout(|writer| write_json_array(writer, merge_findings(errors, uninspected))),
        (Some(FindingFormat::Github), _) => console.write_stdout(|writer| {
            merge_findings(errors, uninspected)
                .for_each(|finding| write_github_annotation(writer, &finding));
        }),
    }
}

/// Logs the first of the `uninspected` warnings about a kustomization entry, the first about a
/// resource, and the count of the remaining warnings. A repository can have hundreds of remote
/// bases and charts, and one line for each would obscure the findings.
fn log_uninspected_summary(uninspected: Vec<CheckFinding>, console: &mut Console) {
    let total_count = uninspected.len();
    let (resource_warnings, entry_warnings): (Vec<_>, Vec<_>) =
        uninspected.into_iter().partition(|warning| warning.finding.resource.is_some());
    let examples: Vec<_> = [entry_warnings, resource_warnings]
        .into_iter()
        .filter_map(|group| group.into_iter().next())
        .collect();
    let omitted_count = total_count - examples.len();
    console.log_findings(examples.into_iter().map(CheckFinding::into_finding));
    if omitted_count > 0 {
        console.log_message(format!(
            "warning: more inputs are not inspected, such as remote bases, charts and generator \
             plugins. Warnings not shown: {omitted_count}; use --format json to list them all"
        ));
    }
}

fn write_json_array(writer: &mut IndentWriter, findings: impl Iterator<Item = Finding>) {
    let mut is_empty = true;
    writer.push_str("[");
    for finding in findings {
        writer.push_str(if is_empty { "" } else { "," });
        is_empty = false;
        writer.start_line(2);
        write_json_result(writer, &finding, LocationMode::ForUser);
    }
    writer.push_str(if is_empty { "]\n" } else { "\n]\n" });
}

/// Writes `finding` as a GitHub Actions workflow command, such as
/// `::error file=/src/a.yaml,line=3,title=unsplit-list::MESSAGE`.
fn write_github_annotation(writer: &mut IndentWriter, finding: &Finding) {
    let escape_data = |text: &str| {
        escape_control_characters(
            &text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"),
        )
        .into_owned()
    };
    let mut location = String::new();
    if let Some(position) =
        finding.position.as_ref().filter(|position| position.source != STDIN_NAME)
    {
        // The path is absolute because GitHub resolves a relative path from the repository root,
        // regardless of the step's working directory.
        let path = join_lexically(&std::env::current_dir().unwrap_or_default(), &position.source);
        let file = escape_data(&path.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        location = format!("file={file},line={},", position.line);
    }
    // The message repeats the position, because the job log shows only the message and only ten
    // findings per step become annotations.
    let message = escape_data(&finding.to_string());
    let (level, code) = (finding.severity.name(), finding.reason.code());
    writer.write_line(0, &format!("::{level} {location}title={code}::{message}"));
}
