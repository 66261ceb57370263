//! Implements `--check`: predicts what a host drops, rejects or changes in a set of files, and
//! selects a fix for each finding.

mod aggregate;
mod block_scalars;
mod directories;
mod discovery;
mod duplicates;
mod fixes;
mod git;
mod gitops;
mod gitops_schema;
mod helm;
mod helm_output;
mod helm_scalars;
pub mod host;
mod messages;
mod path_resolver;
mod plain_files;
mod read_errors;
mod repository;
mod rule_findings;
mod runner;
mod source_index;
mod uninspected_paths;
mod version;

pub use aggregate::{CheckFinding, write_text_findings};
pub use git::GitIgnoreCache;
pub use host::Host;
pub use read_errors::build_read_error;
pub use repository::{InputFile, Repository};
pub use runner::{CheckOptions, CheckReport};
