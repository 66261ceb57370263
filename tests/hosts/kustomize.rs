//! Tests the exec transformer under each of `KUSTOMIZE_VERSIONS`.

use serde_json::json;

use crate::support::{CommandOutput, TestDirectory};
use crate::tools::{KUSTOMIZE_VERSIONS, copy_project_directories, locate_kustomize};

pub const EXEC_TRANSFORMER: &str = include_str!("../../kustomization-examples/exec/unlist.yaml");
const KUSTOMIZATION_FILE: &str = "kustomization.yaml";
const KUSTOMIZATION: &str = "resources: [r.yaml]\ntransformers: [unlist.yaml]\n";
const CONFIG_MAP: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata: {a: 'yes'}\n";
/// A list-like resource that kustomize 5.4.3 and earlier drop.
const ACCESS_CONTROL_LIST: &str =
    "apiVersion: e.io/v1\nkind: AccessControlList\nmetadata: {name: acl}\nspec: {topic: a}\n";
/// A list-like resource that every kustomize version drops.
const DENY_LIST: &str =
    "apiVersion: e.io/v1\nkind: DenyList\nmetadata: {name: deny, labels: {app: web}}\nitems: []\n";
const JSON_POD_LIST: &str = r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "pod"}, "x": "\ud83d\ude00\/"}]}"#;
pub const CAT_FUNCTION: &str = "apiVersion: e.io/v1\nkind: Cat\nmetadata:\n  name: cat\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: cat}'\n";

fn join_test_resources() -> String {
    [CONFIG_MAP, ACCESS_CONTROL_LIST, DENY_LIST].join("---\n")
}

/// Returns the transformer file with `spec` added to its first document.
fn format_transformer(spec: &str) -> String {
    EXEC_TRANSFORMER.replacen("---\n", &format!("spec: {spec}\n---\n"), 1)
}

/// Builds `files` with each kustomize version. `unlist.yaml`, `base/unlist.yaml` and `cat.yaml`
/// have default contents, which `files` can override.
fn build_files(files: &[(&str, &str)]) -> [CommandOutput; 3] {
    let defaults = [
        ("unlist.yaml", EXEC_TRANSFORMER),
        ("base/unlist.yaml", EXEC_TRANSFORMER),
        ("cat.yaml", CAT_FUNCTION),
    ];
    build_directory(&TestDirectory::from_files(&[&defaults, files].concat()), ".")
}

/// Builds `path`, which is relative to `directory`, with each of `KUSTOMIZE_VERSIONS`.
pub fn build_directory(directory: &TestDirectory, path: &str) -> [CommandOutput; 3] {
    let script = format!("kustomize build --enable-alpha-plugins --enable-exec {path}");
    KUSTOMIZE_VERSIONS.map(|version| directory.run_shell(&[locate_kustomize(version)], &script))
}

/// Asserts that each build succeeds and outputs exactly `expected_names`, with no annotations and
/// no mention of unlist. `expected_names` must be sorted.
#[track_caller]
fn assert_resource_names(outputs: [CommandOutput; 3], expected_names: &[&str]) {
    for output in outputs {
        let output = output.assert_success();
        let mut names = output.parse_names();
        names.sort();
        assert_eq!(names, expected_names);
        assert!(
            !output.stdout.to_lowercase().contains("unlist")
                && !output.stdout.contains("annotations")
        );
    }
}

/// Asserts that each build fails, and that the function's stderr contains all of `expected_errors`.
#[track_caller]
pub fn assert_builds_fail(outputs: [CommandOutput; 3], expected_errors: &[&str]) {
    for output in outputs {
        // Ignore kustomize's own error, which repeats the function's output.
        let function_stderr: Vec<_> = output.stderr.split("\nError: ").take(1).collect();
        CommandOutput { stderr: function_stderr.concat(), ..output }
            .assert_failure(expected_errors);
    }
}

#[test]
fn examples_match_their_expected_output() {
    let directory = copy_project_directories(&["kustomization-examples"]);
    for (example, subdirectory) in [("exec", ""), ("overlay", "prod"), ("files", ""), ("chain", "")]
    {
        for output in
            build_directory(&directory, &format!("kustomization-examples/{example}/{subdirectory}"))
        {
            assert_eq!(
                output.assert_success().stdout,
                directory.read_file(&format!("kustomization-examples/{example}/expected.yaml"))
            );
        }
    }
}

#[test]
fn kustomize_drops_list_like_resources_without_the_transformer() {
    let [old_count, middle_count, new_count] = build_files(&[
        (KUSTOMIZATION_FILE, "resources: [r.yaml]"),
        ("r.yaml", &join_test_resources()),
    ])
    .map(|output| output.assert_success().parse_names().len());
    assert_eq!([old_count, middle_count, new_count], [1, 2, 2]);
}

#[test]
fn recovery_succeeds_and_is_logged_for_each_kustomization_file_name() {
    for name in [KUSTOMIZATION_FILE, "kustomization.yml", "Kustomization"] {
        let outputs = build_files(&[(name, KUSTOMIZATION), ("r.yaml", &join_test_resources())]);
        assert_resource_names(
            outputs.map(|output| output.assert_stderr_contains(&["recovered DenyList deny"])),
            &["AccessControlList/acl", "ConfigMap/map", "DenyList/deny"],
        );
    }
}

#[test]
fn recovery_finds_resources_in_bases_components_and_lists() {
    let list_with_member = "apiVersion: v1\nkind: List\nmetadata: {annotations: {helm.sh/hook: test}}\nx: &v e.io/v1\nitems:\n- {apiVersion: *v, kind: List, metadata: {name: in-list}, spec: {}}";
    let directory = TestDirectory::from_files(&[
        (
            "app/kustomization.yaml",
            "Resources: [../beside, below]\ncomponents: [../part]\ntransformers: [setup]",
        ),
        ("app/setup/kustomization.yaml", "resources: [unlist.yaml]"),
        ("app/setup/unlist.yaml", EXEC_TRANSFORMER),
        ("app/below/kustomization.yaml", "resources: [r.yaml]"),
        ("app/below/r.yaml", list_with_member),
        ("beside/kustomization.yaml", "resources: [r.yaml]"),
        ("beside/r.yaml", &format!("\u{feff}{}", ACCESS_CONTROL_LIST.replace('\n', "\r\n"))),
        (
            "part/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [r.yaml]",
        ),
        ("part/r.yaml", DENY_LIST),
    ]);
    assert_resource_names(
        build_directory(&directory, "app"),
        &["AccessControlList/acl", "DenyList/deny", "List/in-list"],
    );
}

#[test]
fn recovered_resource_has_the_same_values_as_an_ordinary_resource() {
    let resource = "apiVersion: e.io/v1\nkind: KIND\nmetadata: {name: a, annotations: {own: 'on'}}\nitems:\nspec:\n  id: 9007199254740993\n  \
                    list: &l ['yes', \"0755\", 1000000, 1.5, 2001-02-03]\n  again: *l\n  none: ~\n  text: |\n    no final newline";
    let build_with_kind = |kind| {
        build_files(&[
            (KUSTOMIZATION_FILE, KUSTOMIZATION),
            ("r.yaml", &resource.replace("KIND", kind)),
        ])
    };
    for (recovered, ordinary) in
        build_with_kind("ClassList").into_iter().zip(build_with_kind("Ordinary"))
    {
        assert_eq!(
            recovered.assert_success().stdout,
            ordinary.assert_success().stdout.replace("Ordinary", "ClassList")
        );
    }
}

#[test]
fn overlay_edits_apply_to_recovered_resources_with_or_without_a_second_transformer() {
    let overlay = "resources: [base]\nnamespace: ns\nnamePrefix: p-\nlabels: [{pairs: {team: a}}]\npatches:\n\
                   - {target: {kind: '.*List'}, patch: '- {op: add, path: /json, value: 1}'}\n\
                   - {target: {kind: AccessControlList}, patch: \"kind: any\\nmetadata: {name: any}\\nspec: {merged: 2}\"}\n";
    for transformers in ["", "transformers: [unlist.yaml]"] {
        let files = [
            (KUSTOMIZATION_FILE, &*format!("{overlay}{transformers}")),
            ("base/kustomization.yaml", KUSTOMIZATION),
            ("base/r.yaml", &join_test_resources()),
        ];
        for output in build_files(&files) {
            let output = output.assert_success();
            assert_eq!(
                output.parse_names(),
                ["ConfigMap/p-map", "AccessControlList/p-acl", "DenyList/p-deny"]
            );
            let metadata = json!({"name": "p-acl", "namespace": "ns", "labels": {"team": "a"}});
            let expected = json!({"apiVersion": "e.io/v1", "kind": "AccessControlList", "metadata": metadata, "json": 1, "spec": {"topic": "a", "merged": 2}});
            assert_eq!(output.parse_documents()[1], expected);
        }
    }
}

#[test]
fn base_included_twice_is_recovered_twice() {
    let files = [
        (KUSTOMIZATION_FILE, "resources: [a, b]\ntransformers: [unlist.yaml]"),
        ("a/kustomization.yaml", "resources: [../base]\nnamePrefix: a-"),
        ("b/kustomization.yaml", "resources: [../base]\nnameSuffix: -b"),
        ("base/kustomization.yaml", KUSTOMIZATION),
        ("base/r.yaml", &[ACCESS_CONTROL_LIST, DENY_LIST].join("---\n")),
    ];
    assert_resource_names(
        build_files(&files),
        &[
            "AccessControlList/a-acl",
            "AccessControlList/acl-b",
            "DenyList/a-deny",
            "DenyList/deny-b",
        ],
    );
}

#[test]
fn resource_deleted_by_a_patch_is_not_recovered() {
    let delete_patch = "patches: [{target: {kind: .*List}, patch: \"$patch: delete\\nkind: any\\nmetadata: {name: any}\"}]\n";
    let resources = join_test_resources();
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, &format!("{KUSTOMIZATION}{delete_patch}")),
            ("r.yaml", &resources),
        ]),
        &["ConfigMap/map"],
    );
    let overlay = format!("resources: [base]\ntransformers: [unlist.yaml]\n{delete_patch}");
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, &overlay),
            ("base/kustomization.yaml", KUSTOMIZATION),
            ("base/r.yaml", &resources),
        ]),
        &["ConfigMap/map"],
    );
}

#[test]
fn overlay_patch_changes_the_kind_of_a_recovered_resource() {
    let overlay = "resources: [base]\ntransformers: [unlist.yaml]\npatches: [{target: {kind: DenyList}, patch: '- {op: replace, path: /kind, value: Denial}'}]";
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, overlay),
            ("base/kustomization.yaml", KUSTOMIZATION),
            ("base/r.yaml", DENY_LIST),
        ]),
        &["Denial/deny"],
    );
}

#[test]
fn edits_of_other_resources_do_not_apply_to_a_recovered_resource() {
    let root = "resources: [r.yaml, base]\ntransformers: [unlist.yaml]\nimages: [{name: nginx, newTag: '1'}]\npatches:\n\
                - {target: {kind: ConfigMap|Secret}, patch: '- {op: add, path: /data/b, value: c}'}\n\
                - {target: {labelSelector: app=other}, patch: '- {op: add, path: /a, value: 1}'}\n";
    let files = [
        (KUSTOMIZATION_FILE, root),
        ("r.yaml", DENY_LIST),
        ("base/kustomization.yaml", "resources: [r.yaml]\nnamePrefix: p-"),
        ("base/r.yaml", CONFIG_MAP),
    ];
    assert_resource_names(build_files(&files), &["ConfigMap/p-map", "DenyList/deny"]);
}

#[test]
fn missing_restore_step_fails_the_build_only_when_recovery_is_needed() {
    let config_only = EXEC_TRANSFORMER.split("---\n").next().unwrap();
    assert_builds_fail(
        build_files(&[
            (KUSTOMIZATION_FILE, KUSTOMIZATION),
            ("unlist.yaml", config_only),
            ("r.yaml", DENY_LIST),
        ]),
        &["must have the step that restores kinds", "kind: ReplacementTransformer"],
    );
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, KUSTOMIZATION),
            ("unlist.yaml", config_only),
            ("r.yaml", CONFIG_MAP),
        ]),
        &["ConfigMap/map"],
    );
}

#[test]
fn partially_read_transformer_file_fails_the_build_with_the_cause() {
    // PowerShell's `>` writes UTF-16.
    let utf16_bytes =
        format!("\u{feff}{EXEC_TRANSFORMER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, expected_error) in
        [(utf16_bytes, "UTF-16"), (EXEC_TRANSFORMER.replace('\n', "\r").into_bytes(), "CR alone")]
    {
        let directory = TestDirectory::from_files(&[
            (KUSTOMIZATION_FILE, KUSTOMIZATION),
            ("r.yaml", DENY_LIST),
        ]);
        directory.write_file("unlist.yaml", content);
        assert_builds_fail(
            build_directory(&directory, "."),
            &["unlist-restore-kinds is omitted from the build", expected_error],
        );
    }
}

#[test]
fn function_that_would_drop_or_miss_a_recovered_resource_fails_the_build() {
    for (order, expected_error) in [
        ("unlist.yaml, cat.yaml", "dropped again"),
        ("cat.yaml, unlist.yaml", "cannot be recovered by unlist: the step Cat cat"),
    ] {
        let root = format!("resources: [r.yaml]\ntransformers: [{order}]");
        assert_builds_fail(
            build_files(&[(KUSTOMIZATION_FILE, &root), ("r.yaml", &join_test_resources())]),
            &[expected_error, "a separate base"],
        );
        let [old_output, middle_output, new_output] = build_files(&[
            (KUSTOMIZATION_FILE, &root),
            ("r.yaml", &[CONFIG_MAP, ACCESS_CONTROL_LIST].join("---\n")),
        ]);
        old_output.assert_failure(&[expected_error]);
        assert_eq!(
            [middle_output, new_output].map(|output| output.assert_success().parse_names().len()),
            [2, 2]
        );
    }
}

#[test]
fn validator_does_not_drop_recovered_resources() {
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, &format!("{KUSTOMIZATION}validators: [cat.yaml]")),
            ("r.yaml", &join_test_resources()),
        ]),
        &["AccessControlList/acl", "ConfigMap/map", "DenyList/deny"],
    );
}

#[test]
fn missing_enable_exec_flag_fails_the_build() {
    let directory = TestDirectory::from_files(&[
        (KUSTOMIZATION_FILE, KUSTOMIZATION),
        ("unlist.yaml", EXEC_TRANSFORMER),
        ("r.yaml", CONFIG_MAP),
    ]);
    for version in KUSTOMIZE_VERSIONS {
        directory
            .run_shell(&[locate_kustomize(version)], "kustomize build --enable-alpha-plugins")
            .assert_failure(&["--enable-exec"]);
    }
}

#[test]
fn recover_false_disables_recovery() {
    let files = [
        (KUSTOMIZATION_FILE, KUSTOMIZATION),
        ("unlist.yaml", &format_transformer("{recover: false}")),
        ("r.yaml", &[CONFIG_MAP, DENY_LIST].join("---\n")),
    ];
    assert_resource_names(build_files(&files), &["ConfigMap/map"]);
}

#[test]
fn remote_base_causes_one_warning_and_is_recovered_after_localize() {
    let directory = TestDirectory::from_files(&[
        ("app/kustomization.yaml", "resources: [base]\ntransformers: [unlist.yaml]"),
        ("app/unlist.yaml", EXEC_TRANSFORMER),
        ("app/base/unlist.yaml", EXEC_TRANSFORMER),
        ("remote/kustomization.yaml", "resources: [r.yaml]"),
        ("remote/r.yaml", &[CONFIG_MAP, ACCESS_CONTROL_LIST].join("---\n")),
    ]);
    let commit_script = "cd remote; git init -q -b main; git add .
        git -c user.name=t -c user.email=t@example.com commit -qm base";
    directory.run_shell(&[], commit_script).assert_success();
    let url = format!("file://{}?ref=main", directory.resolve_path("remote").display());
    directory.write_file(
        "app/base/kustomization.yaml",
        format!("resources: ['{url}']\ntransformers: [unlist.yaml]"),
    );
    let warning_counts = build_directory(&directory, "app")
        .map(|output| output.assert_success().stderr.matches("is remote").count());
    assert_eq!(warning_counts, [1, 0, 0]);

    directory
        .run_shell(&[locate_kustomize("5.4.3")], "kustomize localize app localized --no-verify")
        .assert_success();
    assert_resource_names(
        build_directory(&directory, "localized"),
        &["AccessControlList/acl", "ConfigMap/map"],
    );
}

#[test]
fn ambiguous_list_fails_the_build_unless_split_or_keep_is_set() {
    let bundle = "apiVersion: e.io/v1\nkind: BundleList\nmetadata: {name: b}\nitems: [{apiVersion: v1, kind: Pod, metadata: {name: pod}}]";
    assert_builds_fail(
        build_files(&[(KUSTOMIZATION_FILE, KUSTOMIZATION), ("r.yaml", bundle)]),
        &["spec.files", "split: [BundleList.e.io]"],
    );
    assert_resource_names(
        build_files(&[
            (KUSTOMIZATION_FILE, KUSTOMIZATION),
            ("r.yaml", bundle),
            ("unlist.yaml", &format_transformer("{split: [BundleList.e.io]}")),
        ]),
        &["Pod/pod"],
    );

    // The overlay's config has no `keep`, and must not split the resource that the base keeps.
    let files = [
        (KUSTOMIZATION_FILE, "resources: [base]\nnamePrefix: p-\ntransformers: [unlist.yaml]"),
        ("base/kustomization.yaml", "transformers: [unlist.yaml]"),
        ("base/unlist.yaml", &format_transformer("{files: [r.yaml], keep: [BundleList]}")),
        ("base/r.yaml", bundle),
    ];
    assert_resource_names(build_files(&files), &["BundleList/p-b"]);
}

#[test]
fn list_like_resource_without_a_name_fails_the_build() {
    let nameless = "{apiVersion: e.io/v1, kind: DenyList, spec: {}, items: []}";
    assert_builds_fail(
        build_files(&[(KUSTOMIZATION_FILE, KUSTOMIZATION), ("r.yaml", nameless)]),
        &["r.yaml:1: DenyList", "`metadata.name`"],
    );
}

#[test]
fn list_with_content_but_no_items_fails_the_build() {
    let list = "apiVersion: v1\nkind: List\nmetadata: {name: l}\nspec: {a: b}";
    assert_builds_fail(
        build_files(&[(KUSTOMIZATION_FILE, KUSTOMIZATION), ("r.yaml", list)]),
        &["keep: [List]"],
    );
}

#[test]
fn spec_files_are_loaded_and_receive_overlay_edits() {
    let files = [
        (KUSTOMIZATION_FILE, "resources: [base]\nnamePrefix: p-\ntransformers: [unlist.yaml]"),
        ("base/kustomization.yaml", KUSTOMIZATION),
        (
            "base/unlist.yaml",
            &format_transformer(
                "{files: ['vendor/**/*.json', vendor/allow.yaml, './vendor/*.yaml']}",
            ),
        ),
        ("base/r.yaml", CONFIG_MAP),
        ("base/vendor/deep/pods.json", JSON_POD_LIST),
        (
            "base/vendor/allow.yaml",
            "apiVersion: e.io/v1\nkind: AllowList\nmetadata: {name: allow}\nitems: [5]",
        ),
    ];
    let outputs = build_files(&files);
    assert!(
        outputs
            .iter()
            .all(|output| output.parse_documents().iter().any(|resource| resource["x"] == "😀/"))
    );
    assert_resource_names(outputs, &["AllowList/p-allow", "ConfigMap/p-map", "Pod/p-pod"]);
}

#[test]
fn patch_with_a_list_like_kind_applies_to_spec_files_from_kustomize_5_5_0() {
    let [_, middle_output, new_output] = build_files(&[
        (
            KUSTOMIZATION_FILE,
            "resources: [base]\ntransformers: [unlist.yaml]\npatches: [{path: patch.yaml}]",
        ),
        ("patch.yaml", &ACCESS_CONTROL_LIST.replace("topic: a", "topic: b")),
        ("base/kustomization.yaml", "transformers: [unlist.yaml]"),
        ("base/unlist.yaml", &format_transformer("{files: [r.yaml]}")),
        ("base/r.yaml", ACCESS_CONTROL_LIST),
    ]);
    assert_eq!(
        [middle_output, new_output]
            .map(|output| output.assert_success().parse_documents()[0]["spec"]["topic"].clone()),
        ["b", "b"]
    );
}

#[test]
fn invalid_spec_files_patterns_fail_the_build() {
    let cases = [
        ("none*.yaml", "matches no file"),
        ("../outside.json", "outside the function's working directory"),
        ("/etc/passwd", "outside the function's working directory"),
        ("link.json", "outside the function's working directory"),
        ("r.yaml", "another resource has the same kind, namespace and name"),
        ("deny.yaml", "another resource has the same kind, namespace and name"),
        ("unlist.yaml", "change `files` so that it does not match this file"),
    ];
    for (pattern, expected_error) in cases {
        let directory = TestDirectory::from_files(&[
            (
                "app/kustomization.yaml",
                "resources: [r.yaml, deny.yaml]\ntransformers: [unlist.yaml]",
            ),
            ("app/unlist.yaml", &format_transformer(&format!("{{files: ['{pattern}']}}"))),
            ("app/r.yaml", CONFIG_MAP),
            ("app/deny.yaml", DENY_LIST),
            ("outside.json", JSON_POD_LIST),
        ]);
        std::os::unix::fs::symlink("../outside.json", directory.resolve_path("app/link.json"))
            .unwrap();
        assert_builds_fail(build_directory(&directory, "app"), &[expected_error]);
    }
}

#[test]
fn transformer_leaves_the_output_unchanged_when_nothing_is_dropped() {
    let resources = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: z, annotations: {}}, stringData: {a: '0755'}}\n---\n\
                     apiVersion: v1\nkind: Pod\nmetadata: {name: pod}\nspec: {id: 9007199254740993, containers: [{name: a, image: nginx, envFrom: [{configMapRef: {name: made}}]}]}\n---\n\
                     apiVersion: e.io/v1\nkind: Playlist\nmetadata: {name: mix}\nitems: [a]\n";
    let base = "resources: [r.yaml]\nnamePrefix: b-\nconfigMapGenerator: [{name: made, literals: [a=yes]}]\n";
    let overlay = "resources: [base, empty]\nnamespace: ns\nsortOptions: {order: fifo}\nimages: [{name: nginx, newTag: '1'}]\n\
                   configMapGenerator: [{name: made, behavior: merge, literals: [b=c]}]\n";
    let build_overlay = |transformers: &str, resources: &str| {
        build_files(&[
            (KUSTOMIZATION_FILE, &format!("{overlay}{transformers}")),
            ("base/kustomization.yaml", &format!("{base}{transformers}")),
            ("base/r.yaml", resources),
            ("empty/kustomization.yaml", &format!("resources: []\n{transformers}")),
            ("empty/unlist.yaml", EXEC_TRANSFORMER),
        ])
    };
    // From 5.5.0 on, a list-like resource without `items` needs no recovery either.
    for (resources, skipped_version_count) in
        [(resources.to_owned(), 0), (format!("{ACCESS_CONTROL_LIST}---\n{resources}"), 1)]
    {
        let output_pairs = build_overlay("transformers: [unlist.yaml]", &resources)
            .into_iter()
            .zip(build_overlay("", &resources));
        for (with_transformer, without_transformer) in output_pairs.skip(skipped_version_count) {
            assert_eq!(
                with_transformer.assert_success().stdout,
                without_transformer.assert_success().stdout
            );
        }
    }
}
