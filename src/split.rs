//! The library's entry points.

use anyhow::ensure;

use crate::classify::{Classifier, CrdIndex, Plan};
use crate::filter::Response;
use crate::filter::function::{self, ResponseAdditions};
use crate::filter::manifests::{self, StreamFormat};
use crate::krm::{Config, FunctionConfig, ResourceList};
use crate::limits;
use crate::output::IndentWriter;
use crate::parser::{CHUNK_BYTES, Error, ErrorKind, IndexMode, STDIN_NAME, Source};
use crate::report::{Finding, Reason, Severity};

/// The result of [`split`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Split {
    /// Plain manifests, or a ResourceList with results if the input was a ResourceList.
    pub output: String,
    /// The warnings, followed by the informational findings that [`Config::report`] selects.
    pub findings: Vec<Finding>,
}

/// Splits the lists in `input`, which is a ResourceList or plain manifests.
///
/// Plain manifests become a YAML stream, even if they are JSON; use [`split_with_format`] to select
/// the format. Input with nothing to split is copied, and a ResourceList keeps its input format.
///
/// This function reads no file and starts no process. It therefore does not recover resources that
/// kustomize has dropped, and it rejects a `functionConfig` that sets `files`.
///
/// # Errors
///
/// Returns the first error that prevents a lossless split of `input`.
pub fn split(input: &[u8], config: &Config) -> Result<Split, Error> {
    split_input(input, config, None, CHUNK_BYTES)
}

/// Splits `input` like [`split`], and writes plain manifests in the given `format`.
///
/// ```
/// let list = br#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {}}]}"#;
/// let config = unlist::Config::default();
/// let pod = "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {}}\n";
///
/// assert_eq!(unlist::split(list, &config)?.output, format!("---\n{pod}"));
/// assert_eq!(unlist::split_with_format(list, &config, unlist::StreamFormat::Json)?.output, pod);
/// # Ok::<(), unlist::Error>(())
/// ```
///
/// # Errors
///
/// Returns the errors of [`split`], and [`ErrorKind::BadConfig`] for [`StreamFormat::Json`] with
/// YAML input.
pub fn split_with_format(
    input: &[u8],
    config: &Config,
    format: StreamFormat,
) -> Result<Split, Error> {
    split_input(input, config, Some(format), CHUNK_BYTES)
}

/// Runs [`split`] with a parser chunk size of `chunk_bytes`. Tests use this function to verify that
/// the chunk size does not affect the result.
#[doc(hidden)]
pub fn split_in_chunks(input: &[u8], config: &Config, chunk_bytes: usize) -> Result<Split, Error> {
    split_input(input, config, None, chunk_bytes)
}

fn split_input(
    input: &[u8],
    config: &Config,
    format: Option<StreamFormat>,
    chunk_bytes: usize,
) -> Result<Split, Error> {
    if input.len() > limits::MAX_INPUT_BYTES {
        return Err(Error::new_input_too_large());
    }
    let sources =
        [Source::parse_in_chunks(STDIN_NAME, input.into(), IndexMode::Pruned, chunk_bytes)?];
    let Some(resource_list) = ResourceList::from_source(&sources[0]) else {
        return manifests::build_response(&sources, config, format, false, to_split)?;
    };
    resource_list.validate()?;
    manifests::validate_format(&sources, format)?;
    let config = &match read_config(&resource_list, config) {
        Ok(config) => config,
        Err(cause) => return Err(to_error(function::build_config_error(&resource_list, &cause))),
    };
    let crds = &CrdIndex::from_nodes(resource_list.iter_items());
    let plans = [Plan::new(
        resource_list.source(),
        resource_list.iter_items(),
        &Classifier { config, crds },
    )];
    function::build_response(&resource_list, &plans, config, ResponseAdditions::default(), to_split)
}

/// Returns the `functionConfig` of `resource_list` merged with `caller_config`. Returns an error if
/// the `functionConfig` is invalid or sets `files`.
fn read_config(resource_list: &ResourceList, caller_config: &Config) -> anyhow::Result<Config> {
    let function_config = FunctionConfig::parse(resource_list.function_config(), caller_config)?;
    ensure!(
        function_config.files.is_empty(),
        "`files` is not supported by the library, which reads no files; use the unlist command"
    );
    Ok(function_config.common_config)
}

fn to_split(Response { findings, write, .. }: Response) -> Result<Split, Error> {
    let mut findings = findings.filter_by_severity(Severity::Info).peekable();
    match findings.next_if(|finding| finding.severity == Severity::Error) {
        Some(error) => Err(to_error(error)),
        None => {
            Ok(Split { findings: findings.collect(), output: IndentWriter::write_to_string(write) })
        }
    }
}

fn to_error(finding: Finding) -> Error {
    let kind = match finding.reason {
        Reason::BadConfig => ErrorKind::BadConfig,
        Reason::TooLarge => ErrorKind::Limit,
        Reason::Encrypted
        | Reason::HelmHook
        | Reason::ConfiguredKeep
        | Reason::ConfiguredSplit
        | Reason::FunctionCall
        | Reason::DefinedKind
        | Reason::DefinedListKind
        | Reason::NoListSuffix
        | Reason::CoreList
        | Reason::HasBody
        | Reason::BareList
        | Reason::NoItems
        | Reason::ItemsNotSequence
        | Reason::ItemsAreData
        | Reason::NamelessList
        | Reason::BuiltInList
        | Reason::MembersMatch
        | Reason::Ambiguous
        | Reason::NullMember
        | Reason::PartialPage
        | Reason::WrapperDropped
        | Reason::UntypedList
        | Reason::BadMember
        | Reason::UntypedMember
        | Reason::BadItems
        | Reason::RepeatedKey
        | Reason::CutOff
        | Reason::DuplicateResource
        | Reason::KptUpstream
        | Reason::Recovered
        | Reason::Loaded
        | Reason::NotInspected
        | Reason::CannotRecover
        | Reason::UnsplitList
        | Reason::DroppedResource
        | Reason::DroppedPatch
        | Reason::RefusedByHost
        | Reason::TakenForList
        | Reason::FunctionNotRun
        | Reason::HelmAnnotationLost
        | Reason::HelmHookChanged
        | Reason::HelmValueChanged
        | Reason::KindNotRestored
        | Reason::Unreadable
        | Reason::MissingFile
        | Reason::UnresolvedPath
        | Reason::NothingChecked => ErrorKind::BadItem,
    };
    let mut error = Error::new(kind, &finding.message);
    error.position = finding.position;
    error
}
