//! Runs kustomize on the copy of the build tree, in a temporary directory that is removed
//! afterwards.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use log::debug;
use tempfile::TempDir;

use super::generated_configs::MASK_SUFFIX;
use super::parent_process::{BuildProcess, HelmFlags};
use super::setup_error::SetupError;
use super::spec::SecondBuildSpec;
use super::subprocess::{CONFIG_VARIABLE, RenderedChart, SubprocessConfig};
use super::tree_writer;
use crate::fix::quote_for_shell;
use crate::krm::annotations::KUSTOMIZE_ID;
use crate::krm::{Object, ResourceList};
use crate::parser::{IndexMode, Source};
use crate::system::DeferredSignals;

/// The resources and rendered charts that a second build has produced.
#[derive(Debug)]
pub struct SecondBuildOutput {
    /// The ResourceList that kustomize would have sent to unlist if it had dropped nothing. The
    /// final output of the build is insufficient: it lacks the previous IDs that overlays and name
    /// references need.
    pub resource_list: Source,
    pub rendered_charts: Vec<RenderedChart>,
}

impl SecondBuildOutput {
    pub fn collect_resources(&self) -> Vec<Object<'_>> {
        collect_input_resources(&self.resource_list)
    }

    /// Returns the kinds of the list-like resources in the rendered charts.
    pub fn collect_chart_kinds(&self) -> BTreeSet<String> {
        self.rendered_charts.iter().flat_map(|chart| chart.kinds.iter().cloned()).collect()
    }
}

/// Returns the resources of the ResourceList in `source`. Excludes the function config, which
/// kustomize sends as an item if the build has no resources.
pub fn collect_input_resources(source: &Source) -> Vec<Object<'_>> {
    let items = ResourceList::from_source(source)
        .into_iter()
        .flat_map(|resource_list| resource_list.iter_items());
    items.map(Object::new).filter(|object| object.get_annotation(KUSTOMIZE_ID).is_some()).collect()
}

/// Runs the second build that `spec` describes. Uses the executable of `caller`, or the `kustomize`
/// on `PATH` if `caller` is `None`.
pub fn run_kustomize(
    spec: &SecondBuildSpec,
    caller: Option<&BuildProcess>,
    helm: Option<&HelmFlags>,
) -> Result<SecondBuildOutput> {
    let signals = DeferredSignals::new();
    let temporary_directory = create_temporary_directory()?;
    let root_directory = tree_writer::write_build_tree(spec, temporary_directory.path())?;

    let format_patterns = |kinds: &[_]| kinds.iter().map(ToString::to_string).collect();
    let subprocess_config = SubprocessConfig {
        temporary_directory: temporary_directory.path().into(),
        helm: helm.map(|helm| (helm.command.clone(), helm.working_directory.clone())),
        keep: format_patterns(&spec.classifier.config.keep),
        split: format_patterns(&spec.classifier.config.split),
    };
    let mut command =
        Command::new(caller.map_or("kustomize".into(), BuildProcess::get_executable_path));
    command.args(["build", "--enable-alpha-plugins", "--enable-exec"]);
    // The symlinks in the copy point outside the kustomizations' directories.
    command.args(["--load-restrictor", "LoadRestrictionsNone"]);
    if let Some(helm) = helm {
        command.args(["--enable-helm", "--helm-command"]).arg(std::env::current_exe()?);
        command.args(&helm.template_flags);
    }
    // kustomize writes a chart's values to a temporary file.
    command
        .env("TMPDIR", temporary_directory.path())
        .env(CONFIG_VARIABLE, serde_json::to_string(&subprocess_config)?);
    command.arg(root_directory);
    debug!("running the second build: {}", format_command_line(&command));
    let stderr = run_and_capture_stderr(&mut command, &signals)?;

    let delimiter = subprocess_config.format_capture_delimiter();
    let [_, captured, _] = stderr.split(&delimiter).collect::<Vec<_>>()[..] else {
        // An error in the subprocess is available only as text on stderr.
        if stderr.contains(&SetupError::TemporaryDirectory.to_string()) {
            bail!(SetupError::TemporaryDirectory);
        }
        bail!(
            "kustomize reported: {}",
            format_kustomize_error(
                stderr.split(&delimiter).next().unwrap_or(""),
                temporary_directory.path()
            )
        );
    };
    let resource_list = Source::parse("the rebuild's output", captured.into(), IndexMode::Full)?;
    ensure!(
        collect_input_resources(&resource_list)
            .iter()
            .all(|object| !object.kind.unwrap_or_default().ends_with(MASK_SUFFIX)),
        "the kind of a resource was not restored. This happens to a chart's resources before \
         kustomize 5.1.0, and after a patch that has `allowKindChange` and a kind that ends in List"
    );
    Ok(SecondBuildOutput {
        resource_list,
        rendered_charts: subprocess_config.read_rendered_charts()?,
    })
}

fn create_temporary_directory() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    // Ignore a relative `TMPDIR`: it is relative to the caller's working directory, not to this
    // process's.
    let parent = Some(std::env::temp_dir()).filter(|path| path.is_absolute());
    let parent = parent.unwrap_or("/tmp".into()).canonicalize();
    let directory =
        parent.and_then(|parent| builder.prefix("unlist").rand_bytes(12).tempdir_in(parent));
    directory.context(SetupError::TemporaryDirectory)
}

/// Formats the program and arguments of `command` as a shell command line.
fn format_command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(|word| quote_for_shell(&word.to_string_lossy())).collect();
    words.join(" ")
}

/// Runs `command` and returns its stderr, regardless of its exit status. Kills the process and
/// fails if `signals` reports an interrupt.
fn run_and_capture_stderr(command: &mut Command, signals: &DeferredSignals) -> Result<String> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().context(SetupError::KustomizeNotStarted)?;
    let mut pipe = child.stderr.take().expect("stderr is piped");
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    })?;
    let received = loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout) if signals.fail_if_interrupted().is_ok() => {}
            received => break received,
        }
    };
    // The child is still running only after an interrupt.
    child.kill()?;
    child.wait()?;
    signals.fail_if_interrupted()?;
    Ok(String::from_utf8_lossy_owned(received??))
}

/// Returns the error in `stderr` as one line, without warnings, masks or the path prefix of the
/// copy in `temporary_directory`.
fn format_kustomize_error(stderr: &str, temporary_directory: &Path) -> String {
    let lines = stderr.lines().filter(|line| !line.starts_with("# Warning"));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    let message = words.join(" ").replace(&*temporary_directory.join("tree").to_string_lossy(), "");
    message.replace(MASK_SUFFIX, "").trim_start_matches("Error: ").into()
}
