//! Parses the command line and selects the mode.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgAction, Parser, ValueEnum};

use super::check::{self, FindingFormat};
use super::file_names::Template;
use super::output_dir::{OutputDirectory, OverwritePolicy};
use crate::check::{Host, host};
use crate::filter::manifests::StreamFormat;
use crate::kustomize::model::REPOSITORY_PATH;
use crate::system::RuleFlags;

const WRITE_HEADING: &str = "Write files";
const CHECK_HEADING: &str = "Check (read-only)";
const SETUP_HEADING: &str = "Set up";

#[derive(Debug, Parser)]
#[command(version, about = include_str!("help/about.txt"), after_help = include_str!("help/examples.txt"))]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// Files or directories to read, or - for stdin (the default)
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub rules: RuleFlags,
    /// Output as yaml, or json (for JSON input). With --check: text, json, github
    #[arg(long, hide_possible_values = true)]
    format: Option<OutputFormat>,
    /// Skip paths that match this pattern, in .gitignore syntax
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Print help
    #[arg(short, long, action = ArgAction::HelpShort)]
    help: (),

    /// Rewrite each file that contains a list
    #[arg(long, help_heading = WRITE_HEADING, group = "mode", requires = "paths")]
    in_place: bool,
    /// Write each resource to a separate file in DIR
    #[arg(long, help_heading = WRITE_HEADING, value_name = "DIR", group = "mode")]
    output_dir: Option<PathBuf>,
    /// File path in DIR, using {group} {version} {kind} {namespace} {name}
    #[arg(long, help_heading = WRITE_HEADING, value_name = "TEMPLATE")]
    name: Option<Template>,
    /// Replace each resource's existing file in DIR
    #[arg(long, help_heading = WRITE_HEADING)]
    overwrite: bool,

    /// Report every list, and each resource that a tool would drop or reject
    #[arg(long, help_heading = CHECK_HEADING, group = "mode")]
    check: bool,
    /// Report only what this kustomize version would drop, reject or change
    #[arg(long, help_heading = CHECK_HEADING, value_name = "VERSION", group = "host", value_parser = |text: &str| Host::new(&host::KUSTOMIZE, text))]
    kustomize: Option<Host>,
    /// Like --kustomize, for this kubectl version
    #[arg(long, help_heading = CHECK_HEADING, value_name = "VERSION", group = "host", value_parser = |text: &str| Host::new(&host::KUBECTL, text))]
    kubectl: Option<Host>,
    /// Like --kustomize, for this Flux version
    #[arg(long, help_heading = CHECK_HEADING, value_name = "VERSION", group = "host", value_parser = |text: &str| Host::new(&host::FLUX, text))]
    flux: Option<Host>,
    /// Like --kustomize, for this Argo CD version
    #[arg(long, help_heading = CHECK_HEADING, value_name = "VERSION", group = "host", value_parser = |text: &str| Host::new(&host::ARGO_CD, text))]
    argocd: Option<Host>,
    /// Like --kustomize, for this Helm version and `helm template` output
    #[arg(long, help_heading = CHECK_HEADING, value_name = "VERSION", group = "host", value_parser = |text: &str| Host::new(&host::HELM, text))]
    helm: Option<Host>,
    /// The --mount value that you pass to kustomize for the unlist container
    #[arg(long, help_heading = CHECK_HEADING, value_name = "MOUNT", value_parser = parse_mount_source)]
    mount: Option<PathBuf>,

    /// Print a file: transformer (kustomize), bash, zsh or fish (completions), man
    #[arg(long, help_heading = SETUP_HEADING, value_name = "WHAT", group = "mode", conflicts_with = "paths", hide_possible_values = true)]
    generate: Option<GenerateTarget>,
    /// Make the generated transformer run this container image
    #[arg(long, help_heading = SETUP_HEADING)]
    image: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum GenerateTarget {
    Transformer,
    Bash,
    Zsh,
    Fish,
    Man,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    Yaml,
    Text,
    Json,
    Github,
}

#[derive(Debug)]
pub enum Mode {
    /// Writes to stdout: a ResourceList if the input is a ResourceList, and otherwise a stream of
    /// manifests. Contains the value of `--format`.
    Filter(Option<StreamFormat>),
    InPlace,
    OutputDir(OutputDirectory),
    Check(check::Options),
    /// Contains the values of `--generate` and `--image`.
    Generate(GenerateTarget, Option<String>),
}

impl Mode {
    /// Whether the mode reads the path arguments, or stdin if there are none.
    pub fn has_input(&self) -> bool {
        match self {
            Self::Filter(_) | Self::InPlace | Self::OutputDir(_) | Self::Check(_) => true,
            Self::Generate(..) => false,
        }
    }
}

impl Arguments {
    /// Returns the mode that the flags select. Fails if a flag does not apply to that mode.
    pub fn resolve_mode(&self) -> Result<Mode> {
        // clap does not enforce `requires` if the required flag conflicts with a flag that is
        // present, so these dependencies are validated here.
        if !self.check
            && let Some(host) = self.find_host()
        {
            bail!("{} requires --check", host.tool.format_flag());
        } else if !self.check && self.mount.is_some() {
            bail!("--mount requires --check");
        } else if self.output_dir.is_none() && (self.name.is_some() || self.overwrite) {
            bail!("--name and --overwrite require --output-dir");
        } else if self.generate != Some(GenerateTarget::Transformer) && self.image.is_some() {
            bail!("--image requires --generate transformer");
        } else if self.generate.is_some() && !self.exclude.is_empty() {
            bail!("--exclude has no effect with --generate, which reads no files");
        } else if self.generate.is_some_and(|target| target != GenerateTarget::Transformer)
            && !self.rules.is_empty()
        {
            bail!(
                "--keep, --split, --report and --strict apply only to `--generate transformer`, \
                 not to completions or the man page"
            );
        }
        let build_check_mode = |format| {
            Mode::Check(check::Options {
                host: self.find_host().unwrap_or(Host::ANY),
                mount_root: self.mount.clone(),
                format,
            })
        };
        let is_filter = self.generate.is_none() && self.output_dir.is_none() && !self.in_place;
        Ok(match (self.check, self.format) {
            (true, None) => build_check_mode(None),
            (true, Some(OutputFormat::Text)) => build_check_mode(Some(FindingFormat::Text)),
            (true, Some(OutputFormat::Json)) => build_check_mode(Some(FindingFormat::Json)),
            (true, Some(OutputFormat::Github)) => build_check_mode(Some(FindingFormat::Github)),
            (false, Some(OutputFormat::Yaml)) if is_filter => {
                Mode::Filter(Some(StreamFormat::Yaml))
            }
            (false, Some(OutputFormat::Json)) if is_filter => {
                Mode::Filter(Some(StreamFormat::Json))
            }
            (_, Some(OutputFormat::Yaml)) => bail!(
                "--format yaml applies only to manifests on stdout, and cannot be used with \
                 --check, --in-place, --output-dir or --generate"
            ),
            (false, Some(OutputFormat::Json)) => {
                bail!(
                    "--format json applies only to manifests on stdout and to --check, and cannot \
                     be used with --in-place, --output-dir or --generate"
                )
            }
            (false, Some(OutputFormat::Text | OutputFormat::Github)) => {
                bail!("--format text and --format github require --check")
            }
            (false, None) => match (self.generate, &self.output_dir) {
                (Some(target), _) => Mode::Generate(target, self.image.clone()),
                (_, Some(path)) => Mode::OutputDir(self.build_output_directory(path)?),
                _ if self.in_place => Mode::InPlace,
                _ => Mode::Filter(None),
            },
        })
    }

    fn find_host(&self) -> Option<Host> {
        self.kustomize.or(self.kubectl).or(self.flux).or(self.argocd).or(self.helm)
    }

    fn build_output_directory(&self, path: &Path) -> Result<OutputDirectory> {
        let is_output_directory = |input: &PathBuf| {
            input.is_dir() && same_file::is_same_file(input, path).unwrap_or(false)
        };
        ensure!(
            !self.overwrite || !self.paths.iter().any(is_output_directory),
            "with --overwrite, the output directory cannot also be an input, because it would grow \
             on each run; pass a different directory to --output-dir"
        );
        let overwrite_policy =
            if self.overwrite { OverwritePolicy::Replace } else { OverwritePolicy::Reject };
        Ok(OutputDirectory {
            path: path.into(),
            name_template: self.name.clone(),
            overwrite_policy,
        })
    }
}

/// Returns the canonical path of `DIR` in a `mount` of the form `type=bind,src=DIR,dst=/repo`.
fn parse_mount_source(mount: &str) -> Result<PathBuf> {
    let find_value = |keys: [&str; 2]| {
        let mut pairs = mount.split(',').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| keys.contains(key)).map(|(_, value)| value)
    };
    let format_usage_error = || format!("expected type=bind,src=DIR,dst={REPOSITORY_PATH}");
    ensure!(find_value(["dst", "target"]) == Some(REPOSITORY_PATH), format_usage_error());
    Ok(PathBuf::from(find_value(["src", "source"]).with_context(format_usage_error)?)
        .canonicalize()?)
}
