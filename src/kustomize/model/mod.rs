//! Kustomizations as typed data: the files that a build loads, the build's steps, and how
//! kustomize's loader handles a document. This module reads the file system and runs no program.

mod build_file;
mod de;
mod file_store;
mod graph;
mod kustomization;
mod loader;
mod plugin_configs;
mod schema;
mod step;
mod step_reader;
mod transformer_file;

pub use build_file::{BuildFile, NodeAddress, NodeRef};
pub use de::{Located, deserialize_node, find_key_spelling};
pub use file_store::{FileStore, FileUsage, PathReference, ResolveError};
pub use graph::{KustomizationGraph, has_kustomization_file, is_kustomization_file, may_hide_list};
pub use kustomization::{EntryContent, Kustomization, ResourceEntry};
pub use loader::{
    LoadFailure, Loader, PartialReadCause, collect_loaded_documents, collect_nested_objects,
    collect_unwrapped_lists, is_reached_by_loader,
};
pub use schema::{
    JsonOperation, NameReference, Patch, Selector, TransformerConfig, may_match_pattern,
};
pub use step::{
    Action, InvocationConfig, PatchDocument, ReplayPolicy, Runtime, Stage, Step, WrittenFields,
};
pub use transformer_file::{
    DIRECTORY_MOUNT, RECEIPT, RECEIPT_KIND, REPOSITORY_MOUNT, REPOSITORY_PATH,
    generate_transformer_file,
};
