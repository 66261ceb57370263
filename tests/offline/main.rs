//! Integration tests that run without the real hosts (kustomize, kpt, Helm, kubectl and Flux).

mod bad_input;
mod check;
mod command;
mod config;
mod debug_log;
mod deployed_paths;
mod docs;
mod encodings;
mod files;
mod gitops;
mod golden;
mod helm;
mod kustomize;
mod library;
mod overwrite;
mod properties;
mod rules;
mod safety;
#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "some helpers are used only by the host tests")]
mod support;
mod versions;
