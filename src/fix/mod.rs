//! Suggested fixes for the findings of `--check`, and for the errors and warnings of the
//! transformer.
//!
//! Users apply a fix verbatim, so no fix may drop a resource or expose a secret. The host tests
//! apply every variant of [`Fix`], and do not compile until a new variant has a test.

mod kinds;
mod messages;
mod snippet;

pub use kinds::{Fix, KindRestore, PatchEdit, PatchEntry};
pub use snippet::{Snippet, format_restoring_kustomization, quote_for_shell};
