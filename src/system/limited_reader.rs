//! Reads inputs into memory, and enforces the total input size limit of an invocation.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use log::debug;

use crate::limits;
use crate::parser::Error;

/// Counts the bytes read across all inputs, and fails if the total would exceed
/// `limits::MAX_INPUT_BYTES`.
#[derive(Debug, Default)]
pub struct LimitedReader(AtomicUsize);

impl LimitedReader {
    /// Adds `byte_count` to the total. Fails, and leaves the total unchanged, if the limit would be
    /// exceeded.
    fn reserve_bytes(&self, byte_count: usize) -> Result<(), Error> {
        let add_within_limit = |used_bytes: usize| {
            used_bytes.checked_add(byte_count).filter(|total| *total <= limits::MAX_INPUT_BYTES)
        };
        let result = self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, add_within_limit);
        result.map(drop).map_err(|_| Error::new_input_too_large())
    }

    pub fn read_stdin(&self) -> Result<Vec<u8>> {
        debug!("reading stdin");
        let expected_size = fs::metadata("/dev/stdin").map_or(0, |metadata| metadata.len());
        self.read_stream(io::stdin().lock(), expected_size).context("cannot read stdin")
    }

    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        debug!("reading {}", path.display());
        let open_and_read = || {
            let file = File::open(path)?;
            let expected_size = file.metadata()?.len();
            self.read_stream(file, expected_size)
        };
        open_and_read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Reads `stream` to its end. `expected_size` is the size in bytes, or 0 if unknown. An input
    /// whose `expected_size` exceeds the remaining limit is rejected without being read.
    fn read_stream(&self, stream: impl Read, expected_size: u64) -> Result<Vec<u8>> {
        let expected_size = usize::try_from(expected_size).unwrap_or(usize::MAX);
        self.reserve_bytes(expected_size)?;
        let remaining_bytes =
            limits::MAX_INPUT_BYTES.saturating_sub(self.0.load(Ordering::Relaxed));
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(expected_size)?;
        stream.take((expected_size + remaining_bytes + 1) as u64).read_to_end(&mut bytes)?;
        self.reserve_bytes(bytes.len().saturating_sub(expected_size))?;
        Ok(bytes)
    }
}
