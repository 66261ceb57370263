//! The program's entry point: runs the selected mode and returns the exit status.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::arguments::{Arguments, GenerateTarget, Mode};
use super::check::run_check;
use super::console::Console;
use super::exclusions::Exclusions;
use super::inputs::Input;
use super::output_dir::OutputDirectory;
use super::rewrite_inputs::run_in_place;
use super::walk::{self, WalkMode, WalkResult};
use super::{Status, debug_log, function};
use crate::filter::manifests::{self, StreamFormat};
use crate::krm::{Config, ResourceList};
use crate::kustomize::model::generate_transformer_file;
use crate::kustomize::recovery::SubprocessConfig;
use crate::output::escape_control_characters;
use crate::parser::{IndexMode, Source, map_in_parallel};
use crate::report::Severity;
use crate::system::LimitedReader;

/// Runs the command with the process's arguments and streams.
pub fn main() -> ExitCode {
    if let Some(subprocess) = SubprocessConfig::from_environment() {
        let Err(error) = subprocess.run_subprocess(&Vec::from_iter(std::env::args_os().skip(1)))
        else {
            return ExitCode::SUCCESS;
        };
        Console { stdout: &mut io::sink(), stderr: &mut io::stderr() }
            .log_message(format!("{error:#}"));
        return ExitCode::FAILURE;
    }
    // A subprocess does not log, because recovery parses the stderr of the second build.
    debug_log::install_logger();
    // Under --check, exit status 1 means findings, so every failure must exit with 2, including a
    // failure to parse the arguments.
    let is_check = std::env::args_os().any(|argument| argument == "--check");
    let failure_code = ExitCode::from(if is_check { 2 } else { 1 });
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => {
            return help.print().map_or(failure_code, |()| ExitCode::SUCCESS);
        }
        Err(error) => {
            for line in error.render().to_string().lines() {
                // `eprintln!` would panic if the write fails, for example on a full device.
                let _ = writeln!(io::stderr(), "{}", escape_control_characters(line));
            }
            return failure_code;
        }
    };
    let console = &mut Console { stdout: &mut io::stdout().lock(), stderr: &mut io::stderr() };
    match run_command(&arguments, console) {
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::Findings) => ExitCode::from(1),
        Ok(Status::Failed) => failure_code,
        Err(error) => {
            console.log_message(format!("error: {error:#}"));
            failure_code
        }
    }
}

fn run_command(arguments: &Arguments, console: &mut Console) -> Result<Status> {
    let mode = arguments.resolve_mode()?;
    let paths = &arguments.paths;
    if mode.has_input() && paths.is_empty() && io::stdin().is_terminal() {
        let help = Arguments::command().render_help();
        console.write_stdout(|writer| write!(writer, "{help}"))?;
        return Ok(Status::Failed);
    }
    let config = &arguments.rules.to_config();
    let reader = &LimitedReader::default();
    let exclusions = &Exclusions::new(&arguments.exclude, paths)?;
    let mut find_inputs = |walk_mode, output_directory| {
        let walk_result = walk::find_inputs(paths, exclusions, walk_mode, output_directory);
        walk_result.log_messages.iter().for_each(|message| console.log_message(message));
        walk_result
    };
    match &mode {
        Mode::Filter(format) => {
            let inputs = find_inputs(WalkMode::Read, None).fail_on_error()?.inputs;
            run_filter(&read_sources(&inputs, reader)?, config, *format, reader, console)
        }
        Mode::OutputDir(directory) => {
            let inputs = find_inputs(WalkMode::Read, Some(&directory.path)).fail_on_error()?.inputs;
            run_output_directory(&inputs, directory, config, reader, console)
        }
        Mode::InPlace => {
            let WalkResult { inputs, canonical_arguments, .. } =
                find_inputs(WalkMode::Rewrite, None).fail_on_error()?;
            run_in_place(inputs, paths, &canonical_arguments, config, reader, console)
        }
        Mode::Check(options) => {
            let walk_result = find_inputs(WalkMode::Check(&options.host.tool.ignore_rules), None);
            run_check(walk_result, exclusions, config, options, reader, console)
        }
        Mode::Generate(target, image) => {
            print_generated_file(*target, image.as_deref(), config, console)
        }
    }
}

/// Parses `inputs` in parallel. Fails with the error of the first input that cannot be parsed.
fn read_sources(inputs: &[Input], reader: &LimitedReader) -> Result<Vec<Source>> {
    let results = map_in_parallel(inputs, |input| input.read_source(reader, IndexMode::Pruned));
    results.into_iter().collect()
}

/// Writes each resource of `inputs` to a file in `directory`, unless any finding is an error.
fn run_output_directory(
    inputs: &[Input],
    directory: &OutputDirectory,
    config: &Config,
    reader: &LimitedReader,
    console: &mut Console,
) -> Result<Status> {
    let sources = read_sources(inputs, reader)?;
    let plans = manifests::build_plans(&sources, config)?;
    let findings = manifests::build_finding_set(&plans, config);
    console.log_findings(findings.filter_by_severity(Severity::Info));
    if findings.has_errors() {
        return Ok(Status::Failed);
    }
    directory.write_resources(&plans, inputs, console)?;
    Ok(Status::Success)
}

/// Writes the function's response if `sources` is a single ResourceList, and otherwise writes the
/// split manifests in `format`.
fn run_filter(
    sources: &[Source],
    config: &Config,
    format: Option<StreamFormat>,
    reader: &LimitedReader,
    console: &mut Console,
) -> Result<Status> {
    if let [source] = sources
        && let Some(resource_list) = ResourceList::from_source(source)
    {
        resource_list.validate()?;
        manifests::validate_format(sources, format)?;
        return function::handle_invocation(&resource_list, config, reader, |response| {
            console.write_response(response)
        });
    }
    let is_helm_plugin = std::env::var_os("HELM_PLUGIN_NAME").is_some();
    manifests::build_response(sources, config, format, is_helm_plugin, |response| {
        console.write_response(response)
    })?
}

/// Writes the file that `target` names to stdout. `image` and `config` apply only to the
/// transformer.
fn print_generated_file(
    target: GenerateTarget,
    image: Option<&str>,
    config: &Config,
    console: &mut Console,
) -> Result<Status> {
    let (mut command, mut text) = (Arguments::command(), Vec::new());
    match target {
        GenerateTarget::Transformer => {
            config.validate()?;
            text = generate_transformer_file(image, config).into();
        }
        GenerateTarget::Bash => {
            clap_complete::generate(Shell::Bash, &mut command, "unlist", &mut text)
        }
        GenerateTarget::Zsh => {
            clap_complete::generate(Shell::Zsh, &mut command, "unlist", &mut text)
        }
        GenerateTarget::Fish => {
            clap_complete::generate(Shell::Fish, &mut command, "unlist", &mut text)
        }
        GenerateTarget::Man => clap_mangen::Man::new(command).render(&mut text)?,
    }
    console.write_stdout(|writer| writer.push_str(&String::from_utf8_lossy(&text)))?;
    Ok(Status::Success)
}
