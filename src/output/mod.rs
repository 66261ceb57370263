//! Text output: the buffered writer, quoting for YAML and JSON, and escaping for messages and
//! regular expressions.

mod display;
mod quote;
mod regex;
mod writer;

pub use display::{DisplayName, escape_control_characters};
pub use quote::{format_yaml_string, write_json_as_yaml, write_quoted, write_string};
pub use regex::{escape_regex, is_regex_metacharacter};
pub use writer::IndentWriter;
