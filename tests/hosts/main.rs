//! Tests against the real hosts, which `.ci/install-hosts` installs. A test fails if its host is
//! not installed.

mod charts;
mod check;
mod cluster;
mod container;
mod debug_log;
mod differential;
mod docs;
mod fixes;
mod helm;
mod helm_scalars;
mod install;
mod kpt;
mod kustomize;
mod recipes;
mod second_build;
#[path = "../support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the offline tests use the rest")]
mod support;
mod tools;
