//! Runs the commands in the documentation verbatim.

use std::fs;
use std::path::PathBuf;

use crate::container::{DOCKER, format_kpt_runtime_exports};
use crate::support::{CommandOutput, TestDirectory, resolve_project_path};
use crate::tools::{
    HELM_HOME, copy_project_directories, locate_helm, locate_kubectl, locate_kustomize,
};

fn list_pages() -> impl Iterator<Item = PathBuf> {
    let docs =
        fs::read_dir(resolve_project_path("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain(["README.md", "kustomization-examples/README.md"].map(resolve_project_path))
}

fn run_script(directory: &TestDirectory, script: &str) -> CommandOutput {
    let helm = locate_helm(if script.contains("helm plugin") { "4.2.0" } else { "3.15.1" });
    let tools = [DOCKER.clone(), helm, locate_kustomize("5.4.3"), locate_kubectl("1.34")];
    directory.run_shell(&tools, &format!("{HELM_HOME}\n{}\n{script}", format_kpt_runtime_exports()))
}

/// Runs each command in `session` and asserts that it prints the documented output. A command
/// follows `$ `, and its output is on the next lines. A trailing `…` matches the rest of a line.
fn assert_session_output(directory: &TestDirectory, session: &str) {
    let is_line_match = |(actual, expected): (&str, &str)| match expected.strip_suffix('…') {
        Some(prefix) => actual.starts_with(prefix),
        None => actual == expected,
    };
    for step in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let output = run_script(directory, &format!("exec 2>&1; {command}")).stdout;
        let (actual, expected) = (output.trim_end().lines(), expected.trim_end().lines());
        assert_eq!(actual.clone().count(), expected.clone().count(), "{command}\n{output}");
        assert!(actual.zip(expected).all(is_line_match), "{command}\n{output}");
    }
}

#[test]
fn documented_commands_succeed_and_print_the_documented_output() {
    let mut block_count = 0;
    for page in list_pages() {
        let directory = copy_project_directories(&[
            "kustomization-examples",
            "testdata",
            "tests",
            "helm-plugin",
        ]);
        let text = fs::read_to_string(&page).unwrap();
        // The binary under test is the one that `cargo run` would start.
        let text = text.replace("cargo run --quiet --", "unlist");
        // Other tests cover `cargo install` and `docker build`.
        let is_build_block =
            |block: &&str| block.contains("cargo ") || block.contains("docker build");
        for block in text.split("```").skip(1).step_by(2).filter(|block| !is_build_block(block)) {
            match block.split_once('\n').unwrap() {
                ("sh", script) => drop(run_script(&directory, script).assert_success()),
                ("console", session) => assert_session_output(&directory, session),
                _ => continue,
            }
            block_count += 1;
        }
    }
    assert!(block_count > 20);
}
