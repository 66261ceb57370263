//! Tests the debug log that `UNLIST_LOG=debug` enables. The host tests cover the log of recovery.

use crate::support::TestDirectory;

const TREE: &str = "
== app/.gitignore
ignored.yaml
== app/ignored.yaml
== app/excluded.yaml
== app/notes.txt
== app/secret.yaml
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: s3cret}}";

#[test]
fn log_names_the_files_that_are_read_and_skipped() {
    let directory = TestDirectory::from_tree(TREE);
    let command = "unlist --exclude excluded.yaml app";
    let output = directory
        .run_shell(&[], &format!("UNLIST_LOG=debug {command}"))
        .assert_success()
        .assert_stderr_contains(&[
            "unlist: debug: reading app/secret.yaml\n",
            "unlist: debug: skipping app/excluded.yaml: the path matches --exclude\n",
            "unlist: debug: skipping app/notes.txt: the path is not a .yaml, .yml or .json file\n",
            "unlist: debug: ignoring app/ignored.yaml: ",
        ]);
    assert!(!output.stderr.contains("s3cret"), "{}", output.stderr);

    let output_without_log = directory.run_shell(&[], command).assert_success();
    assert_eq!((output_without_log.stdout, output_without_log.stderr), (output.stdout, "".into()));
}

#[test]
fn log_omits_the_credentials_of_a_skipped_remote_base() {
    let directory = TestDirectory::from_files(&[(
        "kustomization.yaml",
        "resources: ['https://user:s3cret@example.com/base?token=s3cret']\n",
    )]);
    let output = directory.run_shell(&[], "UNLIST_LOG=debug unlist --check .");
    let output = output.assert_stderr_contains(&[
        "skipping https://example.com/base in ./kustomization.yaml: the path is remote",
    ]);
    assert!(!output.stderr.contains("s3cret"), "{}", output.stderr);
}

#[test]
fn control_characters_in_logged_paths_are_escaped() {
    let directory = TestDirectory::from_files(&[("app/a\u{1b}[2J.yaml", "")]);
    let output = directory.run_shell(&[], "UNLIST_LOG=debug unlist app").assert_success();
    output.assert_stderr_contains(&[r"reading app/a\u{1b}[2J.yaml"]);
}
