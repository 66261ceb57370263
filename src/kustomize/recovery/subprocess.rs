//! Implements the modes in which a second build runs unlist as a subprocess: capturing the
//! resources, adding masked IDs, and wrapping Helm.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::generated_configs::{
    self, MASKED_IDS_KIND, STEPS_FILE, UNMASK_AFTER_MASKED_IDS_COMPONENT, UNMASK_CHARTS_COMPONENT,
    mask_kind,
};
use super::masks::format_masked_id_annotations;
use super::setup_error::SetupError;
use crate::classify::{Classifier, CrdIndex};
use crate::krm::{Config, KindPattern, Object, ResourceList, iter_source_items};
use crate::kustomize::analysis::{LossCause, Outcome, analyze_file};
use crate::kustomize::model::{BuildFile, LoadFailure, Loader, collect_nested_objects};
use crate::parser::{Field, IndexMode, Source};
use crate::rewrite::{MappingEdit, SourceEdits, ValueEdit, format_documents};
use crate::system::LimitedReader;

/// The environment variable that contains a [`SubprocessConfig`] as JSON.
pub(super) const CONFIG_VARIABLE: &str = "UNLIST_SECOND_BUILD";

/// The file in the temporary directory that contains a JSON array of [`RenderedChart`].
const RENDERED_CHARTS_FILE: &str = "renderings";

/// The settings that an invocation passes to the unlist subprocesses of its second build.
#[derive(Debug, Deserialize, Serialize)]
pub struct SubprocessConfig {
    /// The temporary directory of the second build.
    pub(super) temporary_directory: PathBuf,
    /// The caller's Helm command and working directory. `None` if charts are not rendered.
    pub(super) helm: Option<(String, PathBuf)>,
    pub(super) keep: Vec<String>,
    pub(super) split: Vec<String>,
}

/// A summary of the output of `helm template` for one chart.
#[derive(Debug, Default, Deserialize, Serialize, PartialEq)]
pub(super) struct RenderedChart {
    pub chart: String,
    /// The kinds of the chart's list-like resources.
    pub kinds: BTreeSet<String>,
    /// The kinds of all of the chart's resources. An empty string matches any kind.
    pub all_kinds: BTreeSet<String>,
    /// Whether the loader replaces one of the list-like resources with its `items`.
    pub was_unwrapped: bool,
    /// The hash of Helm's output, to detect a chart that renders differently each time.
    pub hash: u64,
}

impl SubprocessConfig {
    /// Returns `None` unless this process is a subprocess of a second build.
    pub fn from_environment() -> Option<Self> {
        serde_json::from_str(&std::env::var(CONFIG_VARIABLE).ok()?).ok()
    }

    /// Runs as a function if `arguments` is empty, and as Helm otherwise: kustomize passes no
    /// arguments to a function, and at least one to Helm.
    pub fn run_subprocess(&self, arguments: &[OsString]) -> Result<()> {
        let output = match arguments {
            [] => self.run_as_function(&LimitedReader::default().read_stdin()?)?.into_bytes(),
            _ => self.run_as_helm(arguments)?,
        };
        Ok(io::stdout().write_all(&output)?)
    }

    /// Returns the line that precedes and follows the captured ResourceList on stderr, such as
    /// `</tmp/unlistAb3dE6gH9jK2>`. The random directory name keeps it from occurring in a
    /// resource.
    pub(super) fn format_capture_delimiter(&self) -> String {
        format!("\n<{}>\n", self.temporary_directory.display())
    }

    /// Adds masked IDs if the function config in `input` requests them. Otherwise writes `input` to
    /// stderr and fails, which ends the second build.
    fn run_as_function(&self, input: &[u8]) -> Result<String> {
        let source = Source::parse("", input.into(), IndexMode::Pruned)?;
        let resource_list =
            ResourceList::from_source(&source).context("expected a ResourceList")?;
        if resource_list.function_config().map(Object::new).and_then(|config| config.kind)
            == Some(MASKED_IDS_KIND)
        {
            return self.add_masked_ids(&resource_list);
        }
        // A function inherits kustomize's stderr, which is a pipe, so no Secret is written to a
        // file.
        let delimiter = self.format_capture_delimiter();
        io::stderr().write_all(&[delimiter.as_bytes(), input, delimiter.as_bytes()].concat())?;
        bail!("the rebuild stops here, because unlist has captured its resources")
    }

    fn add_masked_ids(&self, resource_list: &ResourceList) -> Result<String> {
        let resources = resource_list
            .iter_items()
            .map(Object::new)
            .filter(|item| item.kind != Some(MASKED_IDS_KIND));
        let resources: Vec<_> = resources.collect();
        let list_like_resources = resources.iter().filter(|object| object.has_list_suffix());
        self.write_unmask_steps(
            UNMASK_AFTER_MASKED_IDS_COMPONENT,
            list_like_resources.filter_map(|object| object.kind).collect(),
        )?;
        Ok(format_documents(
            resources.iter().map(|object| (object.node, create_masked_ids_edit(object))),
        ))
    }

    /// Runs the caller's Helm with `arguments` and returns its stdout, with list-like kinds masked.
    fn run_as_helm(&self, arguments: &[OsString]) -> Result<Vec<u8>> {
        let (command, directory) = self
            .helm
            .as_ref()
            .context("the rebuild cannot run Helm, because the original build did not run Helm")?;
        let is_template_command = arguments[0] == "template";
        ensure!(
            is_template_command || arguments[0] == "version",
            "the rebuild downloads no charts, and runs only `helm template` and `helm version`"
        );
        // A relative `--helm-command` path is resolved against the caller's working directory.
        let program = if command.contains('/') { directory.join(command) } else { command.into() };
        let mut helm = Command::new(program);
        helm.args(arguments)
            .current_dir(directory)
            .env_remove(CONFIG_VARIABLE)
            .stderr(Stdio::inherit());
        let output = helm.output().context("cannot run Helm")?;
        ensure!(
            output.status.success(),
            "`helm {}` failed ({})",
            arguments[0].display(),
            output.status
        );
        if !is_template_command {
            return Ok(output.stdout);
        }
        // The first absolute path among the arguments is the chart's directory.
        let chart = arguments.iter().map(Path::new).find(|path| path.is_absolute());
        let chart = chart.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        self.mask_chart(&chart, output.stdout)
    }

    /// Returns `helm_output` with list-like kinds masked. Also records the chart in
    /// [`RENDERED_CHARTS_FILE`] and writes the steps that remove the masks.
    fn mask_chart(&self, chart: &str, helm_output: Vec<u8>) -> Result<Vec<u8>> {
        let mut hasher = DefaultHasher::new();
        helm_output.hash(&mut hasher);
        let mut rendered_chart = RenderedChart {
            chart: chart.into(),
            hash: hasher.finish(),
            ..RenderedChart::default()
        };
        let output = match Source::parse(chart, helm_output.clone(), IndexMode::Full) {
            Ok(source) => self.mask_list_like_resources(source, &mut rendered_chart)?.into_bytes(),
            Err(error) if error.is_in_file_without_lists() => {
                rendered_chart.all_kinds.insert(String::new());
                helm_output
            }
            Err(error) => return Err(error.into()),
        };
        let mut rendered_charts = self.read_rendered_charts()?;
        rendered_charts.push(rendered_chart);
        write_temporary_file(
            &self.temporary_directory.join(RENDERED_CHARTS_FILE),
            serde_json::to_string(&rendered_charts)?,
        )?;
        let kinds = rendered_charts.iter().flat_map(|rendered_chart| &rendered_chart.kinds);
        self.write_unmask_steps(UNMASK_CHARTS_COMPONENT, kinds.map(String::as_str).collect())?;
        Ok(output)
    }

    fn mask_list_like_resources(
        &self,
        source: Source,
        rendered_chart: &mut RenderedChart,
    ) -> Result<String> {
        let parse_patterns = |kinds: &[String]| -> Result<Vec<KindPattern>> {
            kinds.iter().map(|kind| Ok(kind.parse()?)).collect()
        };
        let config = Config {
            keep: parse_patterns(&self.keep)?,
            split: parse_patterns(&self.split)?,
            ..Config::default()
        };
        let file = BuildFile { path: PathBuf::new(), source, parent_string: None };
        let crds = &CrdIndex::from_nodes(iter_source_items(&file.source));
        let objects = file.source.roots().flat_map(collect_nested_objects);
        rendered_chart.all_kinds.extend(objects.filter_map(|object| object.kind).map(Into::into));
        let mut edits = SourceEdits::default();
        for prediction in analyze_file(&file, &Classifier { config: &config, crds }, Loader::Old) {
            let Outcome::Lost(LossCause::Loader(failure)) = prediction.outcome else { continue };
            if let Some(error) = prediction.find_recovery_error() {
                bail!(error.format_message(&prediction.object));
            }
            rendered_chart.was_unwrapped |= failure == LoadFailure::Unwrapped;
            let kind = prediction.object.kind.unwrap_or_default();
            edits.kinds.insert(prediction.object.node.id, mask_kind(kind));
            rendered_chart.kinds.insert(kind.into());
        }
        Ok(edits.apply_to_source(&file.source))
    }

    /// Writes the steps that remove the mask from `kinds` into the shared `component`.
    fn write_unmask_steps(&self, component: &str, kinds: BTreeSet<&str>) -> Result<()> {
        let steps = generated_configs::format_unmask_steps(kinds, "unlist-unmask")?;
        write_temporary_file(&self.temporary_directory.join(component).join(STEPS_FILE), steps)
    }

    /// Returns the charts that the second build has rendered so far.
    pub(super) fn read_rendered_charts(&self) -> Result<Vec<RenderedChart>> {
        let path = self.temporary_directory.join(RENDERED_CHARTS_FILE);
        Ok(if path.exists() { serde_json::from_slice(&fs::read(path)?)? } else { Vec::new() })
    }
}

/// Returns the edit that adds masked IDs to `object`. The edit also masks a list-like kind, because
/// the loader reads the subprocess's output.
fn create_masked_ids_edit<'a>(object: &Object<'a>) -> MappingEdit<'a> {
    let mut edit = MappingEdit::default();
    edit.set_annotations(format_masked_id_annotations(object).into_iter().flatten());
    if let (Some(kind), true) = (object.kind, object.has_list_suffix()) {
        edit.set_value(Field::Kind.name(), ValueEdit::Text(mask_kind(kind).into()));
    }
    edit
}

fn write_temporary_file(path: &Path, text: String) -> Result<()> {
    fs::write(path, text).context(SetupError::TemporaryDirectory)
}
