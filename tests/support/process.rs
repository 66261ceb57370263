//! Runs subprocesses, and asserts on their exit status and output.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::model;

/// The path of the `unlist` binary under test.
pub const UNLIST: &str = env!("CARGO_BIN_EXE_unlist");

#[derive(Debug)]
pub struct CommandOutput {
    /// The exit status, or `None` if a signal terminated the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` with `input` on stdin and captures its output. Panics if `command` cannot be
/// spawned.
pub fn run_command(command: &mut Command, input: impl AsRef<[u8]>) -> CommandOutput {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // Ignore write errors: the child process may exit without reading stdin.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let decode_utf8 = |bytes| String::from_utf8(bytes).unwrap();
    CommandOutput {
        code: output.status.code(),
        stdout: decode_utf8(output.stdout),
        stderr: decode_utf8(output.stderr),
    }
}

pub fn run_unlist(arguments: &[&str], input: impl AsRef<[u8]>) -> CommandOutput {
    run_command(Command::new(UNLIST).args(arguments), input)
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the exit status is 1, stdout is empty, and stderr contains all `fragments`.
    #[track_caller]
    pub fn assert_failure(self, fragments: &[&str]) {
        assert_eq!((self.code, &*self.stdout), (Some(1), ""), "{}", self.stderr);
        self.assert_stderr_contains(fragments);
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, fragments: &[&str]) -> Self {
        for fragment in fragments {
            assert!(
                self.stderr.contains(fragment),
                "stderr does not contain {fragment:?}:\n{}",
                self.stderr
            );
        }
        self
    }

    /// Parses stdout as a YAML stream, and returns its non-null documents.
    #[track_caller]
    pub fn parse_documents(&self) -> Vec<Value> {
        model::parse_yaml(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }

    /// Returns `Kind/name` for each document on stdout.
    pub fn parse_names(&self) -> Vec<String> {
        model::collect_names(&self.parse_documents())
    }
}
