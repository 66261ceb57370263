//! Sets up the debug log, which `UNLIST_LOG=debug` enables.
//!
//! A log message names paths, kinds, resource names and versions, and never a field's content.

use std::io::Write;

use env_logger::{Builder, Env};
use log::LevelFilter;

use crate::output::escape_control_characters;

/// Installs a logger that writes one line for each message to stderr. The log includes the messages
/// of the `ignore` crate, which name the rule that makes a directory walk skip a path.
pub fn install_logger() {
    Builder::from_env(Env::new().filter_or("UNLIST_LOG", "off"))
        // `globset` logs only statistics about compiled patterns.
        .filter_module("globset", LevelFilter::Off)
        .format(|stderr, record| {
            let level = record.level().as_str().to_lowercase();
            let message = record.args().to_string();
            writeln!(stderr, "unlist: {level}: {}", escape_control_characters(&message))
        })
        .init();
}
