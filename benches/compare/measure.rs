//! Measures the wall-clock time and peak memory of a process.

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A command line, and the path of the file to use as stdin.
#[derive(Debug)]
pub struct BenchCommand<'a> {
    pub argv: Vec<&'a OsStr>,
    pub stdin: &'a Path,
}

impl<'a> BenchCommand<'a> {
    pub fn new(program: &'a Path, arguments: &[&'a str], stdin: &'a Path) -> Self {
        let arguments = arguments.iter().map(|argument| OsStr::new(*argument));
        Self { argv: std::iter::once(program.as_os_str()).chain(arguments).collect(), stdin }
    }

    /// Returns the command with stdout discarded. `wrapper` is prepended to the command line.
    fn build_command(&self, wrapper: &[&str]) -> Command {
        let mut argv = wrapper.iter().map(OsStr::new).chain(self.argv.iter().copied());
        let mut command = Command::new(argv.next().unwrap());
        command.args(argv).stdin(File::open(self.stdin).unwrap()).stdout(Stdio::null());
        command
    }

    /// Runs the command once and returns the elapsed time. Panics if the command fails.
    pub fn measure_duration(&self) -> Duration {
        let mut command = self.build_command(&[]);
        let start = Instant::now();
        let status = command.stderr(Stdio::null()).status().unwrap();
        let elapsed = start.elapsed();
        assert!(status.success(), "{command:?} failed");
        elapsed
    }

    /// Returns the minimum duration of `run_count` runs. The minimum is the most stable statistic,
    /// because other load on the machine can only increase a duration.
    pub fn measure_min_milliseconds(&self, run_count: usize) -> f64 {
        to_milliseconds((0..run_count).map(|_| self.measure_duration()).min().unwrap())
    }

    /// Returns the peak resident set size in bytes, as reported by GNU time.
    pub fn measure_peak_memory(&self) -> f64 {
        let output = self.build_command(&["/usr/bin/time", "--format=%M"]).output().unwrap();
        let report = String::from_utf8(output.stderr).unwrap();
        report.lines().last().unwrap().parse::<f64>().unwrap() * 1024.0
    }

    pub fn capture_stdout(&self) -> String {
        String::from_utf8(self.build_command(&[]).stdout(Stdio::piped()).output().unwrap().stdout)
            .unwrap()
    }
}

pub fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
