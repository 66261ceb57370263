//! Compares the output of each case in `testdata/` with its golden files, byte for byte.

use std::process::Command;

use crate::support::golden::{Case, assert_golden_files};
use crate::support::{UNLIST, run_command};

#[test]
fn golden_cases_match_expected_output() {
    assert_golden_files(Case::load_all().into_iter().flat_map(|case| {
        let output = run_command(Command::new(UNLIST).args(&case.arguments), &case.input);
        let is_check = case.arguments.iter().any(|argument| argument == "--check");
        let status = match output.code {
            Some(0) => String::new(),
            Some(code) => format!("{code}\n"),
            None => panic!("{} was terminated by a signal", case.directory.display()),
        };
        let stdout_file_name =
            format!("expected.{}", if is_check { "txt" } else { case.extension });
        [(&*stdout_file_name, output.stdout), ("stderr.txt", output.stderr), ("status.txt", status)]
            .map(|(name, actual)| (case.directory.join(name), actual))
    }));
}
