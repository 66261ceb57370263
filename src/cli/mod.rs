//! The command-line program: argument parsing, the modes, and file and stream I/O.

mod arguments;
mod charts;
mod check;
mod command;
mod console;
mod data_files;
mod debug_log;
mod exclusions;
mod existing_files;
mod extra_files;
mod file_names;
mod function;
mod in_place;
mod inputs;
mod kpt_packages;
mod output_dir;
mod permissions;
mod rewrite_inputs;
mod walk;

pub use command::main;

/// The result of an invocation, which determines the exit status.
#[derive(Debug)]
enum Status {
    /// All output was written, possibly with warnings.
    Success,
    /// `--check` reported at least one finding.
    Findings,
    /// Errors were reported, and no item was changed.
    Failed,
}
