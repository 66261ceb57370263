//! Recovers the list-like resources that kustomize has dropped, and adds the resources that the
//! `files` setting names.
//!
//! kustomize drops list-like resources before a function starts, so recovery reads the
//! kustomizations from the file system. A dropped resource has missed every edit. Recovery
//! therefore runs a second build on a copy of the tree in which nothing is dropped, and takes the
//! missing resources from its output. `pipeline.rs` runs the stages in order.
//!
//! The *first build* is the user's build, and the *caller* is the kustomize process that runs it.

mod build_analysis;
mod build_runner;
mod caller_loader;
mod comparison;
mod context;
mod delta;
mod delta_findings;
mod generated_configs;
mod kind_escape;
mod local_resources;
mod masks;
mod mounts;
mod output;
mod parent_process;
mod pipeline;
mod plan;
mod previous_ids;
mod second_build;
mod setup_error;
mod source_reads;
mod spec;
mod stale;
mod step_filter;
mod subprocess;
mod symlink_tree;
#[cfg(test)]
mod test_support;
mod tree_writer;
mod verification;
mod version_skew;

pub use context::RecoveryContext;
pub use subprocess::SubprocessConfig;
