//! Tests of path arguments, `--in-place`, `--output-dir` and `--check`.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use crate::support::{LIST, TestDirectory, run_unlist};

/// The expected output for `LIST`.
const SPLIT_OUTPUT: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n";
const JSON_LIST: &str = r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}"#;

fn format_pod(name: &str) -> String {
    format!("kind: Pod\nmetadata: {{name: {name}}}\n")
}

#[test]
fn directories_are_read_in_order_without_hidden_and_ignored_files() {
    let directory = TestDirectory::from_files(&[
        ("z.yml", &format_pod("z")),
        ("m/n.json", r#"{"kind": "Pod", "metadata": {"name": "\ud83d\ude00\/"}}"#),
        ("a.yaml", &format_pod("a")),
        ("notes.txt", &format_pod("text")),
        (".hidden/h.yaml", &format_pod("hidden")),
        ("build/b.yaml", &format_pod("ignored")),
        (".gitignore", "build/\n"),
    ]);
    symlink("a.yaml", directory.resolve_path("link.yaml")).unwrap();
    assert_eq!(
        directory.run_unlist(&[".", "z.yml"]).assert_success().parse_names(),
        ["Pod/a", "Pod/😀/", "Pod/z"]
    );
    let output =
        directory.run_shell(&[], "unlist notes.txt - build/b.yaml < z.yml").assert_success();
    assert_eq!(output.parse_names(), ["Pod/text", "Pod/z", "Pod/ignored"]);
    directory.write_file(".gitignore", "m/*");
    directory
        .run_shell(&[], "mkdir .git; unlist m")
        .assert_success()
        .assert_stderr_contains(&["warning: m has no .yaml"]);
    directory.run_unlist(&["missing.yaml"]).assert_failure(&["missing.yaml"]);
}

#[test]
fn dangling_symlink_fails_only_if_it_has_manifest_file_name() {
    let directory = TestDirectory::from_files(&[("a.yaml", &format_pod("a"))]);
    symlink("missing", directory.resolve_path("result")).unwrap();
    symlink("missing", directory.resolve_path(".#a.yaml")).unwrap();
    symlink(".", directory.resolve_path("loop")).unwrap();
    assert_eq!(directory.run_unlist(&["."]).assert_success().parse_names(), ["Pod/a"]);
    symlink("missing", directory.resolve_path("b.yaml")).unwrap();
    directory.run_unlist(&["."]).assert_failure(&["b.yaml"]);
}

#[test]
fn crd_applies_to_other_files() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {group: e.io, names: {kind: A, listKind: As}}";
    let directory = TestDirectory::from_files(&[
        ("a.yaml", "{apiVersion: e.io/v1, kind: As, items: [{}]}"),
        ("b.yaml", crd),
    ]);
    assert_eq!(
        directory.run_unlist(&["."]).assert_success().parse_names(),
        ["A/", "CustomResourceDefinition/"]
    );
}

#[test]
fn in_place_preserves_file_mode_symlinks_and_line_endings() {
    let add_bom_and_crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let directory = TestDirectory::from_files(&[
        ("original/list.yaml", &add_bom_and_crlf(LIST)),
        ("work/pod.yaml", &format_pod("a")),
    ]);
    symlink("../original/list.yaml", directory.resolve_path("work/link.yaml")).unwrap();
    directory.set_mode("original/list.yaml", 0o640);
    let read_metadata = |name| fs::metadata(directory.resolve_path(name)).unwrap();
    let original_inode = read_metadata("work/pod.yaml").ino();

    directory
        .run_unlist(&["--in-place", "work", "original"])
        .assert_success()
        .assert_stderr_contains(&["rewrote work/link.yaml"]);
    assert_eq!(
        directory.read_files("original"),
        [("list.yaml".into(), add_bom_and_crlf(SPLIT_OUTPUT))].into()
    );
    assert!(directory.resolve_path("work/link.yaml").is_symlink());
    assert_eq!(read_metadata("original/list.yaml").mode() & 0o777, 0o640);
    assert_eq!(read_metadata("work/pod.yaml").ino(), original_inode);
    assert_eq!(
        directory.run_unlist(&["--in-place", "work", "original"]).assert_success().stderr,
        ""
    );
}

#[test]
fn in_place_writes_encoding_and_format_that_kustomize_reads_completely() {
    let directory = TestDirectory::from_files(&[
        ("json.yaml", JSON_LIST),
        ("one.json", &JSON_LIST.replace(r#", {"metadata": {"name": "b"}}"#, "")),
    ]);
    directory.write_file(
        "utf16.yaml",
        format!("\u{feff}{LIST}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    directory
        .run_unlist(&["--in-place", "."])
        .assert_success()
        .assert_stderr_contains(&["utf16.yaml as UTF-8"]);
    assert_eq!(directory.read_file("utf16.yaml"), SPLIT_OUTPUT);
    assert_eq!(directory.read_file("json.yaml").matches("---\n").count(), 2);
    assert_eq!(
        directory.read_file("one.json"),
        "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"a\"}}\n"
    );
}

#[test]
fn in_place_changes_no_file_if_any_file_fails() {
    let large_list = format!("{LIST}  data: {}\n", "x".repeat(10_000));
    let cases = [
        ("z.json", JSON_LIST, "", "--output-dir"),
        ("z.yaml", "items: [", "", "z.yaml:1:9"),
        ("z.yaml", LIST, "ln z.yaml .other;", "hard links"),
        // A file size limit simulates a write error on a full disk.
        ("z.yaml", &large_list, "trap '' XFSZ; ulimit -f 4;", "no file was changed"),
    ];
    for (name, content, setup, cause) in cases {
        let directory = TestDirectory::from_files(&[("a.yaml", LIST), (name, content)]);
        let files_before = directory.read_files("");
        directory.run_shell(&[], &format!("{setup} unlist --in-place .")).assert_failure(&[cause]);
        let mut files_after = directory.read_files("");
        files_after.remove(".other");
        assert_eq!(files_after, files_before);
    }
    run_unlist(&["--in-place", "-"], LIST).assert_failure(&["stdin"]);
}

#[test]
fn output_dir_writes_each_resource_to_unique_sanitized_file_name() {
    let names = ["a", "A", "../../up", "/root", ".hidden", &"n".repeat(300), "a__2"];
    let pods: String = names.iter().map(|name| format!("---\n{}", format_pod(name))).collect();
    let directory = TestDirectory::from_files(&[
        ("in/a.yaml", &format!("{pods}---\n# comment\n---\nx: y\n")),
        ("in/b.json", JSON_LIST),
    ]);
    directory.write_file("in/c.yaml", "kind: Role\nmetadata: {name: 'system:r', namespace: shop}");
    directory
        .run_unlist(&["--output-dir", "out", "in"])
        .assert_success()
        .assert_stderr_contains(&["wrote 11 files"]);
    let truncated_name = format!("pod_{}.yaml", "n".repeat(75));
    let expected = [
        "document_unnamed.yaml",
        "pod_a--2.yaml",
        "pod_a.yaml",
        "pod_a__2.yaml",
        "pod_a__3.json",
        "pod_b.json",
        &truncated_name,
        "pod_x.-..-up.yaml",
        "pod_xhidden.yaml",
        "pod_xroot.yaml",
        "role_shop_system-r.yaml",
    ];
    assert_eq!(directory.read_files("out").keys().collect::<Vec<_>>(), expected);
    assert_eq!(
        directory.read_file("out/role_shop_system-r.yaml"),
        directory.read_file("in/c.yaml")
    );
    let read_sorted_documents = |subdirectory| {
        let mut documents =
            directory.run_unlist(&[subdirectory]).assert_success().parse_documents();
        documents.sort_by_key(ToString::to_string);
        documents
    };
    assert_eq!(read_sorted_documents("out"), read_sorted_documents("in"));
}

#[test]
fn output_dir_writes_nothing_if_an_output_file_exists() {
    let directory =
        TestDirectory::from_files(&[("list.yaml", LIST), ("out/secret_b.yaml", "existing")]);
    directory
        .run_unlist(&["--output-dir", "out", "list.yaml"])
        .assert_failure(&["out/secret_b.yaml already exists"]);
    assert_eq!(directory.read_files("out"), [("secret_b.yaml".into(), "existing".into())].into());
}

#[test]
fn check_exit_status_distinguishes_success_findings_and_errors() {
    let list_like_resource =
        "\napiVersion: e.io/v1\nkind: AccessControlList\nmetadata: {name: a}\nspec: {}\n";
    let two_objects = "{\"kind\": \"Pod\"}\n{\"apiVersion\": \"v1\", \"kind\": \"Secret\"}";
    let directory = TestDirectory::from_files(&[
        ("acl.yaml", list_like_resource),
        ("pod.yaml", &format!("apiVersion: v1\n{}", format_pod("a"))),
        ("two.json", two_objects),
        ("bad.yaml", "items: ["),
    ]);
    let cases = [
        ("pod.yaml", 0, ""),
        (
            "acl.yaml",
            1,
            "acl.yaml:2: AccessControlList a is dropped silently by kustomize up to 5.4.3",
        ),
        ("acl.yaml --kustomize v5.4.3", 1, "acl.yaml:2:"),
        ("acl.yaml --kustomize 5.5.0", 0, ""),
        (
            "two.json --kustomize 5.10",
            1,
            "two.json:2: Secret is dropped silently by kustomize 5.10",
        ),
        ("bad.yaml", 2, "bad.yaml:1:9: invalid YAML"),
        ("missing.yaml", 2, "missing.yaml:1: cannot read"),
        ("pod.yaml --kustomize new", 2, ""),
    ];
    for (arguments, expected_status, expected_prefix) in cases {
        let output = directory.run_shell(&[], &format!("unlist --check {arguments}"));
        assert_eq!(
            (output.code, output.stdout.is_empty()),
            (Some(expected_status), expected_prefix.is_empty()),
            "{arguments}"
        );
        assert!(output.stdout.starts_with(expected_prefix), "{}", output.stdout);
    }
}

#[test]
fn name_template_sets_file_names_and_prevents_path_traversal() {
    let resources = "\
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: Web, namespace: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: ../.., kind: .., metadata: {name: ../../a, namespace: /}}
";
    let directory = TestDirectory::from_files(&[("in.yaml", resources)]);
    directory
        .run_unlist(&[
            "--output-dir",
            "a/out",
            "--name",
            "{namespace}/{group}.{version}/{kind}-{name}",
            "in.yaml",
        ])
        .assert_success();
    let expected = [
        "_/core.v1/namespace-shop.yaml",
        "shop/apps.v1/deployment-web.yaml",
        "shop/apps.v1/deployment-web__2.yaml",
        "x/x..x./x.-x.-..-a.yaml",
    ];
    assert_eq!(directory.read_files("a/out").keys().collect::<Vec<_>>(), expected);
    for template in ["../{name}", "/{name}", "a//b", "{uid}", "{name", ""] {
        directory
            .run_unlist(&["--output-dir", "b", "--name", template, "in.yaml"])
            .assert_failure(&["--name"]);
    }
    symlink("..", directory.resolve_path("a/shop")).unwrap();
    directory
        .run_unlist(&["--output-dir", "a", "--name", "{namespace}/{name}", "in.yaml"])
        .assert_failure(&["a/shop must be a directory, but is a symlink"]);
}

#[test]
fn output_dir_warns_about_non_resource_documents() {
    let directory = TestDirectory::from_files(&[
        ("in/kustomization.yaml", "resources: [a.yaml]"),
        ("in/a.yaml", LIST),
    ]);
    let output = directory.run_unlist(&["--output-dir", "out", "in"]).assert_success();
    let warning = "in/kustomization.yaml:1: a document is not a Kubernetes resource with a kind \
        and a name, and is written to document_unnamed.yaml";
    assert_eq!(output.assert_stderr_contains(&[warning]).stderr.lines().count(), 2);
}

#[test]
fn in_place_skips_symlinks_to_excluded_paths() {
    let directory = TestDirectory::from_files(&[("vendor/a.yaml", LIST), ("app/b.yaml", LIST)]);
    symlink("../vendor/a.yaml", directory.resolve_path("app/file.yaml")).unwrap();
    symlink("../vendor", directory.resolve_path("app/subdirectory")).unwrap();
    for paths in [".", "app/file.yaml app/subdirectory vendor"] {
        let output = directory
            .run_shell(&[], &format!("unlist --in-place --exclude vendor {paths}"))
            .assert_success();
        output.assert_stderr_contains(&[
            "app/file.yaml, because it is a symlink to an excluded path",
            "app/subdirectory, because it is a symlink",
        ]);
    }
    assert_eq!(
        [directory.read_file("vendor/a.yaml"), directory.read_file("app/b.yaml")],
        [LIST, SPLIT_OUTPUT]
    );
}

#[test]
fn in_place_skips_files_that_kustomization_reads_as_data() {
    let kustomizations = [
        "configMapGenerator: [{name: a, files: [seed/list.yaml, seed/broken.json]}]",
        "secretGenerator: [{name: a, files: [key=link.yaml, seed/broken.json]}]",
        "generators: ['{apiVersion: builtin, kind: ConfigMapGenerator, files: [seed/list.yaml, seed/broken.json]}']",
        "helmCharts: [{name: a, valuesFile: seed/list.yaml, additionalValuesFiles: [seed/broken.json]}]",
    ];
    for (kustomization, name) in
        kustomizations.into_iter().zip(["kustomization.yaml", "Kustomization"].repeat(2))
    {
        for paths in [".", "app/seed", "app/seed/list.yaml app/seed/other.yaml"] {
            let directory = TestDirectory::from_files(&[
                (&format!("app/{name}"), kustomization),
                ("app/seed/list.yaml", LIST),
                ("app/seed/broken.json", r#"{"items": ["#),
                ("app/seed/other.yaml", LIST),
            ]);
            symlink("seed/list.yaml", directory.resolve_path("app/link.yaml")).unwrap();
            let output = directory.run_shell(&[], &format!("unlist --in-place {paths}"));
            output
                .assert_success()
                .assert_stderr_contains(&["because a kustomization reads the file as data"]);
            let files =
                ["list", "other"].map(|name| directory.read_file(&format!("app/seed/{name}.yaml")));
            assert_eq!(files, [LIST, SPLIT_OUTPUT], "{kustomization}");
        }
    }
}

#[test]
fn in_place_rejects_list_used_as_both_data_and_resource() {
    let kustomization = "{resources: [b.yaml], configMapGenerator: [{name: a, files: [b.yaml]}]}";
    let directory = TestDirectory::from_files(&[
        ("kustomization.yaml", kustomization),
        ("a.yaml", LIST),
        ("b.yaml", LIST),
    ]);
    let files_before = directory.read_files("");
    directory
        .run_unlist(&["--in-place", "."])
        .assert_failure(&["cannot rewrite ./b.yaml", "as data"]);
    assert_eq!(directory.read_files(""), files_before);
    directory.write_file("b.yaml", SPLIT_OUTPUT);
    directory
        .run_unlist(&["--in-place", "."])
        .assert_success()
        .assert_stderr_contains(&["rewrote ./a.yaml"]);
}

#[test]
fn in_place_skips_data_files_of_every_kustomization_under_path_arguments() {
    let generator = "configMapGenerator: [{name: seed, files: [../data/seed.yaml]}]";
    for name in ["app/Kustomization", ".app/kustomization.yaml", "vendor/kustomization.yml"] {
        let directory = TestDirectory::from_files(&[(name, generator), ("data/seed.yaml", LIST)]);
        directory
            .run_unlist(&["--in-place", ".", "--exclude", "vendor"])
            .assert_success()
            .assert_stderr_contains(&["as data"]);
        assert_eq!(directory.read_file("data/seed.yaml"), LIST, "{name}");
    }
}

#[test]
fn in_place_skips_chart_files_that_are_not_arguments() {
    let directory = TestDirectory::from_files(&[
        ("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"),
        ("chart/files/seed.yaml", LIST),
        ("chart/files/broken.yaml", "items: ["),
        ("shared/seed.yaml", LIST),
    ]);
    symlink("../shared", directory.resolve_path("chart/shared")).unwrap();
    symlink("chart/files/seed.yaml", directory.resolve_path("a.yaml")).unwrap();
    let files_before = directory.read_files("");
    for command in [
        "unlist --in-place .",
        "unlist --in-place chart/files",
        "unlist --in-place chart/shared",
        "cd chart/files; unlist --in-place .",
    ] {
        let output = directory
            .run_shell(&[], command)
            .assert_success()
            .assert_stderr_contains(&["skipped the files of the Helm chart"]);
        assert_eq!(
            (output.stderr.lines().count(), &directory.read_files("")),
            (1, &files_before),
            "{command}"
        );
    }
    directory.run_unlist(&["--in-place", ".", "chart/files/seed.yaml"]).assert_success();
    let files = ["chart/files/seed.yaml", "shared/seed.yaml"].map(|name| directory.read_file(name));
    assert_eq!(files, [SPLIT_OUTPUT, LIST]);
}

#[test]
fn in_place_uses_the_crds_of_a_skipped_chart() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {group: e.io, names: {kind: AList}}";
    let resource = "{apiVersion: e.io/v1, kind: AList, metadata: {name: a}, items: [{kind: A}]}";
    let directory = TestDirectory::from_files(&[
        ("chart/Chart.yaml", ""),
        ("chart/crds/a.yaml", crd),
        ("a.yaml", resource),
    ]);
    directory.run_unlist(&["--in-place", "."]).assert_success();
    assert_eq!(directory.read_file("a.yaml"), resource);
}

#[test]
fn in_place_fails_in_kpt_package_unless_updates_replace_files() {
    let format_kptfile = |strategy| format!("kind: Kptfile\nupstream: {{type: git, {strategy}}}\n");
    let replace_strategy = "updateStrategy: force-delete-replace";
    for strategy in ["", "updateStrategy: resource-merge", "updateStrategy: fast-forward"] {
        let directory = TestDirectory::from_files(&[
            ("a.yaml", LIST),
            ("package/Kptfile", &format_kptfile(strategy)),
            ("package/nested/Kptfile", "kind: Kptfile"),
            ("package/nested/list.yaml", LIST),
        ]);
        let files_before = directory.read_files("");
        for path in [".", "package/nested/list.yaml"] {
            directory
                .run_unlist(&["--in-place", path])
                .assert_failure(&["package/Kptfile has an `upstream`"]);
            assert_eq!(directory.read_files(""), files_before);
        }
        directory.write_file("package/nested/Kptfile", format_kptfile(replace_strategy));
        directory
            .run_unlist(&["--in-place", "."])
            .assert_success()
            .assert_stderr_contains(&["--strategy force-delete-replace"]);
        assert_eq!(directory.read_file("package/nested/list.yaml"), SPLIT_OUTPUT);
    }
    let directory = TestDirectory::from_files(&[("Kptfile", "upstream: ["), ("a.yaml", LIST)]);
    directory.run_unlist(&["--in-place", "."]).assert_failure(&["no file was changed", "Kptfile:"]);
}

#[test]
fn in_place_reports_duplicates_only_within_one_deployment() {
    let count_duplicates = |kustomizations: &[(&str, &str)]| {
        let directory = TestDirectory::from_files(kustomizations);
        for name in ["prod/a.yaml", "test/a.yaml", "test/b.yaml"] {
            directory.write_file(name, LIST.replace("- metadata:\n    name: b\n", ""));
        }
        directory
            .run_unlist(&["--in-place", "."])
            .assert_success()
            .stderr
            .matches("is a duplicate resource")
            .count()
    };
    let prod = ("prod/kustomization.yaml", "resources: [a.yaml]");
    let test = ("test/kustomization.yaml", "resources: [a.yaml]");
    assert_eq!(count_duplicates(&[]), 1);
    assert_eq!(count_duplicates(&[prod, test]), 0);
    assert_eq!(
        count_duplicates(&[prod, test, ("kustomization.yaml", "resources: [prod, test]")]),
        1
    );
}

#[test]
fn in_place_splits_yaml_sequence_that_the_check_reports() {
    let directory = TestDirectory::from_files(&[
        ("kustomization.yaml", "resources: [a.yaml]"),
        ("a.yaml", "- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n"),
    ]);
    let run_check = || directory.run_unlist(&["--check", "--kustomize", "5.8.1", "."]);
    let findings = run_check().stdout;
    assert!(findings.contains("refused-by-host") && findings.contains("--in-place"), "{findings}");
    directory.run_unlist(&["--in-place", "a.yaml"]).assert_success();
    run_check().assert_success();
}

#[test]
fn exclude_accepts_relative_and_absolute_paths() {
    let cases = [
        "unlist --in-place . --exclude ./upstream",
        "unlist --in-place . --exclude ./upstream/",
        "unlist --in-place . --exclude ./upstream/a.yaml",
        "unlist --in-place . --exclude './upstream/*.yaml'",
        r#"unlist --in-place . --exclude "$PWD/upstream""#,
        r#"unlist --in-place "$PWD" --exclude ./upstream"#,
        "cd app; unlist --in-place .. --exclude ../upstream/",
    ];
    for script in cases {
        let directory =
            TestDirectory::from_files(&[("upstream/a.yaml", LIST), ("app/upstream/a.yaml", LIST)]);
        directory.run_shell(&[], script).assert_success();
        let files =
            ["upstream/a.yaml", "app/upstream/a.yaml"].map(|name| directory.read_file(name));
        assert_eq!(files, [LIST, SPLIT_OUTPUT], "{script}");
    }
}

#[test]
fn exclude_matches_paths_with_glob_syntax_literally() {
    let names = ["{{env}}", "{a,b}", r"a\b", "!a", "#a", "a  ", "[a]", "a*"];
    for (name, suffix) in names.into_iter().flat_map(|name| [(name, ""), (name, "/")]) {
        // The working directory is part of the absolute pattern, so it must also be escaped.
        let excluded_file = format!(r"{{x\/{name}/list.yaml");
        let directory =
            TestDirectory::from_files(&[(&excluded_file, LIST), (r"{x\/c/list.yaml", LIST)]);
        directory
            .run_shell(
                &[],
                &format!("cd '{{x\\'; unlist --in-place . --exclude './{name}{suffix}'"),
            )
            .assert_success();
        let files = [directory.read_file(&excluded_file), directory.read_file(r"{x\/c/list.yaml")];
        assert_eq!(files, [LIST, SPLIT_OUTPUT], "{name}{suffix}");
    }
}

/// Runs `command` on 2,000 files, sends `signal` while temporary files exist, and asserts that no
/// temporary file remains. Returns the exit status and whether the signal was sent: under high
/// load, `command` may exit first.
fn assert_cleanup_after_signal(command: &str, signal: &str) -> (Option<i32>, bool) {
    let directory = TestDirectory::from_files(&[]);
    for index in 0..2000 {
        let list = LIST.replace("name: ", &format!("name: n{index}"));
        directory.write_file(&format!("in/{index}.yaml"), list);
    }
    let script = format!(
        "{command} in & until compgen -G 'in/.unlist-*' > /dev/null; do kill -0 $!; done
        kill -{signal} $!; echo sent; wait $!"
    );
    let output = directory.run_shell(&[], &script);
    assert!(directory.read_files("").keys().all(|name| !name.contains(".unlist-")), "{command}");
    (output.code, output.stdout == "sent\n")
}

#[test]
fn termination_signal_leaves_no_temporary_file() {
    for mode in ["--in-place", "--output-dir in/out"] {
        for (signal, expected_status) in [("TERM", 143), ("HUP", 129)] {
            // Reset SIGHUP to its default action, because the test process may run under nohup.
            let command = format!("env --default-signal=HUP unlist {mode}");
            let is_interrupted =
                |_| assert_cleanup_after_signal(&command, signal).0 == Some(expected_status);
            assert!((0..10).any(is_interrupted), "{mode}, {signal}");
        }
    }
}

#[test]
fn sighup_stays_ignored_under_nohup() {
    let mut attempts =
        (0..10).map(|_| assert_cleanup_after_signal("nohup unlist --output-dir in/out", "HUP"));
    assert_eq!(attempts.find(|(_, was_sent)| *was_sent), Some((Some(0), true)));
}

#[test]
fn file_named_stdin_is_not_standard_input() {
    let directory = TestDirectory::from_files(&[("stdin", LIST)]);
    let annotations = directory.run_unlist(&["--check", "--format", "github", "stdin"]).stdout;
    assert!(annotations.contains("/stdin,line=1,"), "{annotations}");
    let findings = directory.run_unlist(&["--check", "stdin"]).stdout;
    assert!(findings.starts_with("./stdin:1:") && findings.contains("--in-place"), "{findings}");

    directory.write_file("kustomization.yaml", "resources: [stdin]");
    let findings = directory.run_unlist(&["--check", "."]).stdout;
    assert!(findings.starts_with("./stdin:1:"), "{findings}");
}
