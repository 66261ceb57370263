//! Operating system interfaces and related parsing: flags, file reading, globs, chart directories,
//! signals and tool versions.

mod charts;
mod flags;
mod limited_reader;
mod paths;
mod signals;
mod version;

pub use charts::{CHART_FILE, is_chart, is_templates_directory};
pub use flags::RuleFlags;
pub use limited_reader::LimitedReader;
pub use paths::{escape_glob, expand_patterns, join_lexically};
pub use signals::DeferredSignals;
pub use version::parse_first_version;
