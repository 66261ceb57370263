//! Tests of repeated `--output-dir --overwrite` runs into one directory, as in a periodic backup.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use crate::support::{LIST, TestDirectory};

/// The `apiVersion` and `metadata` of Services whose file names collide: each name normalizes to
/// `service_team-view.yaml` or, with the namespace, to `service_a.b_team-view.yaml`.
const COLLIDING_RESOURCES: [(&str, &str); 7] = [
    ("v1", "name: team-view"),
    ("v1", "name: 'team:view'"),
    ("v1", "name: Team-View"),
    ("serving.knative.dev/v1", "name: team-view"),
    ("serving.knative.dev/v1", "name: 'team:view'"),
    ("v1", "name: team-view, namespace: a.b"),
    ("v1", "name: team-view, namespace: A.b"),
];

/// Returns the Service at `resource_index` in `COLLIDING_RESOURCES`, with `revision` as a field.
fn format_resource(resource_index: usize, revision: usize) -> String {
    let (api_version, metadata) = COLLIDING_RESOURCES[resource_index];
    format!(
        "apiVersion: {api_version}\nkind: Service\nmetadata: {{{metadata}}}\nrevision: {revision}\n"
    )
}

#[test]
fn repeated_overwrite_keeps_one_file_per_resource_with_latest_revision() {
    for seed in 0..40 {
        let (mut rng, directory) = (fastrand::Rng::with_seed(seed), TestDirectory::from_files(&[]));
        let name_flag = if seed % 2 == 0 { "" } else { "--name '{kind}/{name}'" };
        // Maps a resource index to its file name and the last revision that included it.
        let mut expected_files: BTreeMap<usize, (String, usize)> = BTreeMap::new();
        for revision in 0..6 {
            let mut resource_indexes: Vec<_> =
                (0..COLLIDING_RESOURCES.len()).filter(|_| rng.bool()).collect();
            rng.shuffle(&mut resource_indexes);
            let mut documents = vec!["kind: List\nitems: []\n".to_owned()];
            documents.extend(
                resource_indexes
                    .iter()
                    .map(|resource_index| format_resource(*resource_index, revision)),
            );
            directory.write_file("dump.yaml", documents.join("#\n---\n"));
            directory
                .run_shell(
                    &[],
                    &format!("unlist --output-dir out --overwrite {name_flag} dump.yaml"),
                )
                .assert_success();

            let files = directory.read_files("out");
            let file_contains = |file: &str, text: &str| files[file].contains(text);
            for resource_index in resource_indexes {
                let file = files
                    .keys()
                    .find(|file| file_contains(file, &format_resource(resource_index, revision)))
                    .unwrap();
                expected_files.entry(resource_index).or_insert((file.clone(), revision)).1 =
                    revision;
            }
            assert_eq!(files.len(), expected_files.len(), "seed {seed}");
            for (resource_index, (file, last_revision)) in &expected_files {
                assert!(
                    file_contains(file, &format_resource(*resource_index, *last_revision)),
                    "seed {seed}: {file}"
                );
            }
            // Simulate the user deleting a file, which makes the numeric suffixes non-consecutive.
            if let Some((file, _)) =
                expected_files.remove(&rng.usize(..3 * COLLIDING_RESOURCES.len()))
            {
                std::fs::remove_file(directory.resolve_path(&format!("out/{file}"))).unwrap();
            }
        }
    }
}

#[test]
fn overwrite_keeps_file_names_from_earlier_release() {
    let directory = TestDirectory::from_files(&[
        ("out/service_team-view.yaml", &format_resource(0, 0)),
        ("out/service_team-view__2.yaml", &format_resource(1, 0)),
        ("dump.yaml", &format_resource(1, 1)),
    ]);
    directory.run_unlist(&["--output-dir", "out", "--overwrite", "dump.yaml"]).assert_success();
    assert_eq!(
        Vec::from_iter(directory.read_files("out").into_values()),
        [format_resource(0, 0), format_resource(1, 1)]
    );
}

#[test]
fn overwrite_preserves_files_with_unrelated_content() {
    let secret = "kind: Secret\nmetadata: {name: a}\n";
    let directory = TestDirectory::from_files(&[
        ("list.yaml", LIST),
        ("existing", "kind: Secret\nmetadata: {name: b}\n"),
        ("out/secret_a.yaml", "notes: ["),
        ("out/secret_a__2.yaml", &format!("{secret}---\n{secret}")),
    ]);
    symlink("../existing", directory.resolve_path("out/secret_b.yaml")).unwrap();
    let files_before = directory.read_files("");
    for _ in 0..2 {
        directory.run_unlist(&["--output-dir", "out", "--overwrite", "list.yaml"]).assert_success();
    }
    let mut added_files = directory.read_files("");
    added_files.retain(|name, content| files_before.get(name) != Some(content));
    assert_eq!(
        Vec::from_iter(added_files.keys()),
        ["out/secret_a__3.yaml", "out/secret_b__2.yaml"]
    );
    directory
        .run_unlist(&["--overwrite", "--in-place", "list.yaml"])
        .assert_failure(&["--output-dir"]);
}

#[test]
fn output_directory_is_excluded_from_input() {
    let directory = TestDirectory::from_files(&[("t/list.yaml", LIST)]);
    for _ in 0..3 {
        directory.run_unlist(&["--output-dir", "t/out", "--overwrite", "t"]).assert_success();
    }
    assert_eq!(
        Vec::from_iter(directory.read_files("t/out").keys()),
        ["secret_a.yaml", "secret_b.yaml"]
    );
    directory
        .run_unlist(&["--output-dir", "t", "--overwrite", "t"])
        .assert_failure(&["would grow"]);
}

#[test]
fn truncated_dump_writes_no_files() {
    let dump = "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: a\nkind: List";
    let directory = TestDirectory::from_files(&[]);
    for length in 0..dump.len() {
        directory.write_file("dump", &dump[..length]);
        directory
            .run_shell(&[], "unlist --output-dir out/backup --overwrite < dump")
            .assert_failure(&[]);
        assert!(!directory.resolve_path("out").exists(), "{length}");
    }
    for empty_list in ["apiVersion: v1\nitems: []\nkind: List", "[]"] {
        directory.write_file("dump", empty_list);
        directory
            .run_shell(&[], "unlist --output-dir out < dump")
            .assert_success()
            .assert_stderr_contains(&["wrote 0 files"]);
    }
}

#[test]
fn resource_name_with_file_extension_does_not_collide() {
    let format_config_map =
        |name: &str| format!("---\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
    let directory = TestDirectory::from_files(&[
        ("1", &format_config_map("app.yaml")),
        ("2", &(format_config_map("app.yaml") + &format_config_map("app"))),
    ]);
    directory
        .run_shell(&[], "for input in 1 2; do unlist --output-dir out --overwrite $input; done")
        .assert_success();
    let names = Vec::from_iter(directory.read_files("out").into_keys());
    assert_eq!(names, ["configmap_app.yaml", "configmap_app.yaml.yaml"]);
}
