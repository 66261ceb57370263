//! Splits Kubernetes lists into their members and leaves everything else untouched.
//!
//! ```
//! let input = "\
//! apiVersion: v1
//! kind: SecretList
//! items:
//! - metadata: {name: 'yes'}  # comments and quotes are kept
//! - null
//! ---
//! apiVersion: kafka.example.com/v1
//! kind: AccessControlList
//! metadata: {name: readers}
//! ";
//! let split = unlist::split(input.as_bytes(), &unlist::Config::default())?;
//!
//! assert_eq!(split.output, "\
//! apiVersion: v1
//! kind: Secret
//! metadata: {name: 'yes'}  # comments and quotes are kept
//! ---
//! apiVersion: kafka.example.com/v1
//! kind: AccessControlList
//! metadata: {name: readers}
//! ");
//! assert_eq!(split.findings[0].reason, unlist::Reason::NullMember);
//! assert_eq!(split.findings[0].position.as_ref().map(|position| position.line), Some(5));
//! # Ok::<(), unlist::Error>(())
//! ```
//!
//! [`split`] is a pure function. The default feature `cli` builds the command, so set
//! `default-features = false` to depend on the library alone.

// Some functions of the lower layers are used only by the command.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each module imports only the modules declared above it. A test reads the order from this file.
mod limits;

mod output;

mod parser;

mod krm;

mod classify;

mod report;

mod rewrite;

mod filter;

mod split;

#[cfg(feature = "cli")]
mod system;

#[cfg(feature = "cli")]
mod fix;

#[cfg(feature = "cli")]
mod kustomize;

#[cfg(feature = "cli")]
mod check;

#[cfg(feature = "cli")]
mod cli;

/// Runs the `unlist` command. This function is not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use filter::manifests::StreamFormat;
pub use krm::{Config, KindPattern, Report};
pub use parser::{Error, ErrorKind, Position};
pub use report::{FileLocation, Finding, Reason, ResourceRef, Severity};
pub use split::{Split, split, split_in_chunks, split_with_format};
