//! Replays the cases in `tests/builds/`. Each case is a kustomization and the function input that
//! was recorded from a real kustomize build.

use std::fs;
use std::path::{Path, PathBuf};

use super::{CommandOutput, TestDirectory, resolve_project_path};

/// The `build` subcommand of the mock kustomize. The mock is a copy of bash named `kustomize`, so
/// each subcommand is a script on `PATH`.
///
/// In the first build, the script invokes `unlist` with `input.yaml`. In the second build, it
/// renders the recorded chart through `unlist`, writes the diff between the user's tree and the
/// temporary copy to `copy.txt`, and invokes `unlist` as the copy's last step with
/// `second-build.yaml`. If `$REAL_KUSTOMIZE` is set, that binary first records `second-build.yaml`,
/// and the recorded chart is not rendered.
const BUILD_SCRIPT: &str = r#"
if [ -z "${UNLIST_SECOND_BUILD:-}" ]; then unlist < ../input.yaml; exit $?; fi
copy=${@: -1}
program=$(readlink -f "$(command -v unlist)")
if [ -n "${REAL_KUSTOMIZE:-}" ]; then
  "$REAL_KUSTOMIZE" build "$@" 2>&1 | sed -n '/^<\//,/^<\//p' | sed "/^<\//d; s|$program|UNLIST|" > ../second-build.yaml
elif [ -s ../rendered.yaml ]; then
  unlist template "$copy"/charts/* > ../masked.yaml
fi
diff -r -N -x '.unlist-*-twins' . "$copy" | sed "s|$copy|COPY|; s|$program|UNLIST|" > ../copy.txt
diff ../rendered.yaml ../masked.yaml >> ../copy.txt
unlist < ../second-build.yaml
"#;

/// Installs the mock kustomize and Helm in `bin/`, and generates the transformer files.
/// `BuildProcess` identifies kustomize by a Go package path in the binary, so the script appends
/// that path to the mock.
const SETUP_SCRIPT: &str = r#"
{ cat "$BASH"; echo sigs.k8s.io/kustomize/kustomize/v5/commands/edit; } > bin/kustomize
echo 'echo v5.4.3' > bin/version
printf '#!/bin/sh\ncat ../rendered.yaml' > bin/helm
chmod +x bin/*
for file in $(grep -rl unlist.yaml tree); do unlist --generate transformer > $(dirname $file)/unlist.yaml; done
"#;

/// The file names of the function input in the first build, the function input in the second
/// build, and the output of Helm.
pub const RECORDINGS: [&str; 3] = ["input.yaml", "second-build.yaml", "rendered.yaml"];

/// Returns the directory of every case. Panics if there is no case.
pub fn list_case_directories() -> Vec<PathBuf> {
    let entries = fs::read_dir(resolve_project_path("tests/builds")).unwrap();
    let cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!cases.is_empty());
    cases
}

/// Creates a test directory with the recordings of `case_directory`, its `tree.txt` unpacked into
/// `tree/`, and the mock tools in `bin/`.
pub fn unpack_case(case_directory: &Path) -> TestDirectory {
    let tree = fs::read_to_string(case_directory.join("tree.txt")).unwrap();
    let directory = TestDirectory::from_tree(&format!("\n{tree}").replace("\n== ", "\n== tree/"));
    directory.write_file("bin/build", BUILD_SCRIPT);
    for name in RECORDINGS {
        directory.write_file(name, fs::read(case_directory.join(name)).unwrap_or_default());
    }
    for name in ["copy.txt", "masked.yaml"] {
        directory.write_file(name, "");
    }
    directory.run_shell(&[], SETUP_SCRIPT).assert_success();
    directory
}

/// Runs the mock `kustomize build` in `directory`, which [`unpack_case`] created. If `real_kustomize`
/// is given, that binary records the second build.
pub fn replay_build(directory: &TestDirectory, real_kustomize: Option<&Path>) -> CommandOutput {
    let real_kustomize = real_kustomize.unwrap_or(Path::new("")).display();
    let script = format!(
        "cd tree; REAL_KUSTOMIZE='{real_kustomize}' kustomize build --enable-exec --enable-helm"
    );
    directory.run_shell(&[directory.resolve_path("bin")], &script)
}
