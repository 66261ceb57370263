//! The inputs of an invocation: files and stdin.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::parser::{IndexMode, STDIN_NAME, Source, format_source_name};
use crate::system::LimitedReader;

#[derive(Debug)]
pub enum Input {
    Stdin,
    File {
        /// The path for messages: an argument, or a path that starts with a directory argument.
        path: PathBuf,
        /// The absolute path, with symlinks resolved.
        canonical_path: PathBuf,
    },
}

impl Input {
    /// Returns the canonical path of a file, or an empty path for stdin.
    pub fn canonical_path(&self) -> &Path {
        if let Self::File { canonical_path, .. } = self { canonical_path } else { Path::new("") }
    }

    pub fn read_source(&self, reader: &LimitedReader, index_mode: IndexMode) -> Result<Source> {
        let (name, bytes) = match self {
            Self::Stdin => (STDIN_NAME.into(), reader.read_stdin()?),
            Self::File { path, .. } => (format_source_name(path), reader.read_file(path)?),
        };
        Ok(Source::parse(&name, bytes, index_mode)?)
    }
}
