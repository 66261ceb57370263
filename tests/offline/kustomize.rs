//! Tests of recovery against recorded kustomize builds. The host tests verify the recordings
//! against a real kustomize.

use std::fs;

use crate::support::golden::assert_golden_files;
use crate::support::{CommandOutput, TestDirectory, recorded, resolve_project_path, run_unlist};

#[test]
fn recorded_builds_produce_expected_tree_copy_and_output() {
    assert_golden_files(recorded::list_case_directories().into_iter().flat_map(|case| {
        let directory = recorded::unpack_case(&case);
        let output = recorded::replay_build(&directory, None);
        assert_eq!(output.code, Some(output.stderr.contains("unlist: error").into()));
        [
            ("copy.txt", directory.read_file("copy.txt")),
            ("expected.yaml", output.stdout),
            ("stderr.txt", output.stderr),
        ]
        .map(|(name, actual)| (case.join(name), actual))
    }));
}

/// Runs `script` in the recorded case `edits`, with `kustomize_script` installed as `kustomize`,
/// and asserts that `TMPDIR` is empty afterwards. Returns the test directory and the output.
fn assert_cleanup_after_recovery(
    kustomize_script: &str,
    script: &str,
) -> (TestDirectory, CommandOutput) {
    let directory = recorded::unpack_case(&resolve_project_path("tests/builds/edits"));
    directory.write_file("bin/kustomize", format!("#!/bin/bash\n{kustomize_script}"));
    let script = format!("mkdir tmp; export TMPDIR=$PWD/tmp; cd tree; {script}");
    let output = directory.run_shell(&[directory.resolve_path("bin")], &script);
    assert_eq!(
        fs::read_dir(directory.resolve_path("tmp")).unwrap().count(),
        0,
        "TMPDIR is not empty after recovery"
    );
    (directory, output)
}

const INVOKE_UNLIST: &str = "unlist < ../input.yaml";

#[test]
fn second_build_error_reports_original_kinds_and_paths() {
    let failing_script = r#"stat -c %a "$TMPDIR" > ../mode; cd "${@: -1}"
echo "Error: no $(grep -o 'DenyList\w*' r.yaml | head -n 1) in $PWD/r.yaml" >&2; exit 1"#;
    let (directory, output) = assert_cleanup_after_recovery(failing_script, INVOKE_UNLIST);
    let message = format!("no DenyList in {}", directory.resolve_path("tree/r.yaml").display());
    assert_eq!(output.assert_stderr_contains(&[&message]).code, Some(1));
    assert_eq!(directory.read_file("mode"), "700\n");
}

#[test]
fn second_build_is_rejected_if_it_differs_from_input() {
    let differences = [
        (
            "edits",
            "s/owner: DenyList/owner: hunter2/",
            "ConfigMap shop/a-settings has a different `data.owner`",
        ),
        (
            "edits",
            "s/name: a-settings/name: other/",
            "ConfigMap shop/a-settings is in your build, but is missing from",
        ),
        // The dropped patch cannot select the ConfigMap.
        ("dropped-patch", "s/^    a: b$/    a: hunter2/", "ConfigMap map has a different `data.a`"),
    ];
    for (case, edit, message) in differences {
        let directory = recorded::unpack_case(&resolve_project_path("tests/builds").join(case));
        directory.run_shell(&[], &format!("sed -i '{edit}' second-build.yaml")).assert_success();
        let output = recorded::replay_build(&directory, None).assert_stderr_contains(&[message]);
        assert_eq!(output.code, Some(1));
        assert!(!output.stderr.contains("hunter2"));
    }
}

#[test]
fn truncated_second_build_output_fails_build() {
    let truncating_script = "unlist < ../second-build.yaml 2>&1 | head -n 30 >&2";
    let (_, output) = assert_cleanup_after_recovery(truncating_script, INVOKE_UNLIST);
    assert_eq!(output.assert_stderr_contains(&["The rebuild failed"]).code, Some(1));
}

#[test]
fn temporary_directory_write_error_fails_build() {
    let (_, output) = assert_cleanup_after_recovery(
        "exit 1",
        &format!("trap '' XFSZ; ulimit -f 0; {INVOKE_UNLIST}"),
    );
    assert!(!output.stderr.contains("correct the step"), "{}", output.stderr);
    assert_eq!(
        output.assert_stderr_contains(&["cannot write to TMPDIR", "set TMPDIR to"]).code,
        Some(1)
    );
}

#[test]
fn termination_signal_leaves_no_tree_copy() {
    for (signal, expected_status) in [("TERM", "143"), ("INT", "130")] {
        let interrupting_script = format!("kill -{signal} $PPID; exec sleep 60");
        let (_, output) = assert_cleanup_after_recovery(
            &interrupting_script,
            &format!("trap : INT; {INVOKE_UNLIST} || echo $?"),
        );
        assert_eq!(output.stdout.trim(), expected_status);
    }
}

#[test]
fn parent_script_with_build_arguments_is_not_run_as_kustomize() {
    let script = format!(
        "echo 'touch ../ran' > build; echo '{INVOKE_UNLIST}; exit $?' > ci.sh; sh ci.sh build --enable-exec"
    );
    let (directory, output) =
        assert_cleanup_after_recovery("unlist < ../second-build.yaml", &script);
    output.assert_success().assert_stderr_contains(&["recovered DenyList"]);
    assert!(!directory.resolve_path("ran").exists());
}

#[test]
fn invocation_in_base_directory_is_rejected() {
    // kustomize 4 invokes an overlay's function in the directory of the base. The base may or may
    // not list the transformer itself.
    for kustomization in
        ["resources: [r.yaml]", "{resources: [r.yaml], transformers: [unlist.yaml]}"]
    {
        let directory = recorded::unpack_case(&resolve_project_path("tests/builds/dropped-patch"));
        directory.write_file("tree/base/kustomization.yaml", kustomization);
        let output = directory
            .run_shell(&[directory.resolve_path("bin")], "cd tree/base; unlist < ../../input.yaml");
        assert_eq!(output.assert_stderr_contains(&["use kustomize 5.0 or later"]).code, Some(1));
    }
}

#[test]
fn generated_transformer_files_match_examples() {
    for (example, image_arguments) in
        [("exec", &[][..]), ("container/prod", &["--image", "unlist:local"])]
    {
        let path = resolve_project_path(&format!("kustomization-examples/{example}/unlist.yaml"));
        let arguments = [&["--generate", "transformer"], image_arguments].concat();
        assert_eq!(
            run_unlist(&arguments, "").assert_success().stdout,
            fs::read_to_string(path).unwrap()
        );
    }
}

#[test]
fn image_name_is_escaped_in_generated_transformer() {
    let name = "a\n        network: true # \"";
    let documents = run_unlist(&["--generate", "transformer", "--image", name], "")
        .assert_success()
        .parse_documents();
    let function =
        documents[0]["metadata"]["annotations"]["config.kubernetes.io/function"].as_str();
    assert_eq!(
        crate::support::model::parse_yaml(function.unwrap()).unwrap()[0]["container"]["image"],
        name
    );
}
