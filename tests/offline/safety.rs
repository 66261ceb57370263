//! Tests that the default settings neither lose data nor leak secret values.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::json;

use crate::support::model::{collect_names, parse_json};
use crate::support::{LIST, TestDirectory, format_resource_list, run_unlist};

#[test]
fn encrypted_list_is_not_split() {
    let list = format!("{LIST}sops: {{mac: x}}\n");
    for arguments in [&[][..], &["--split", "SecretList"]] {
        assert_eq!(
            run_unlist(arguments, &list)
                .assert_success()
                .assert_stderr_contains(&["decrypt it first"])
                .stdout,
            list
        );
    }
    let findings = run_unlist(&["--check"], &list).stdout;
    assert!(
        findings.contains("encrypt each resource") && !findings.contains("--in-place"),
        "{findings}"
    );
}

#[test]
fn in_place_fails_if_split_would_lose_sibling_key_of_items() {
    let assert_rewritten_only_on_success = |sibling_keys: &str, arguments: &[&str]| {
        let text = format!("{sibling_keys}\n{LIST}  data: *used\n");
        let directory = TestDirectory::from_files(&[("a.yaml", &text)]);
        let output = directory.run_unlist(&[&["--in-place", "a.yaml"], arguments].concat());
        assert_eq!(output.code == Some(0), directory.read_file("a.yaml") != text);
        output
    };
    for sibling_keys in
        ["x: &used {a: b}", "x: {a: &used [b]}", "x: [&used b]", "x: &used b\nparameters: []"]
    {
        assert_rewritten_only_on_success(sibling_keys, &[])
            .assert_success()
            .assert_stderr_contains(&["do not inherit its `x`"]);
    }
    for sibling_keys in [
        "y: &used b\nx: [a]",
        "y: &used b\nx: &unused [a]",
        "x: {a: &used b, c: d}",
        "x: [a, &used b]",
    ] {
        assert_rewritten_only_on_success(sibling_keys, &[])
            .assert_failure(&["would discard its `x`"]);
        assert_rewritten_only_on_success(sibling_keys, &["--split", "SecretList"])
            .assert_success()
            .assert_stderr_contains(&["`x`"]);
    }
    run_unlist(
        &[],
        format!("{LIST}metadata: {{finalizers: [a], resourceVersion: '1'}}\nnote: text\n"),
    )
    .assert_success()
    .assert_stderr_contains(&["its `finalizers` or `note`\n"]);
}

#[test]
fn single_resource_list_is_treated_as_invocation_in_every_output_mode() {
    for version in ["apiVersion: config.kubernetes.io/v1\n", ""] {
        let resource_list = format!(
            "{version}kind: ResourceList\nitems: [{{apiVersion: v1, kind: Pod}}]\nresults: [{{message: kept}}]\n"
        );
        let directory = TestDirectory::from_files(&[
            ("in/resource-list.yaml", &resource_list),
            ("empty.yaml", ""),
        ]);
        directory.run_unlist(&["--in-place", "in"]).assert_success();
        assert_eq!(directory.read_file("in/resource-list.yaml"), resource_list);
        assert_eq!(directory.run_unlist(&["in"]).assert_success().stdout, resource_list);
        assert_eq!(
            directory.run_unlist(&["in", "empty.yaml"]).assert_success().stdout,
            resource_list
        );
        directory
            .run_unlist(&["--output-dir", "unsplit", "in"])
            .assert_success()
            .assert_stderr_contains(&["--split ResourceList"]);
        assert_eq!(directory.read_file("unsplit/resourcelist_unnamed.yaml"), resource_list);
        directory
            .run_unlist(&["--output-dir", "items", "--split", "ResourceList", "in"])
            .assert_success();
        assert!(directory.resolve_path("items/pod_unnamed.yaml").exists());
    }
}

#[test]
fn in_place_rejects_file_modified_after_read() {
    let directory = TestDirectory::from_files(&[("a.yaml", LIST)]);
    // With one thread, `unlist` reads `a.yaml`, then opens the FIFO and blocks until the writer
    // has edited `a.yaml` and closed the FIFO.
    let script = "mkfifo pipe; { echo '# edit' >> a.yaml; } > pipe & RAYON_NUM_THREADS=1 unlist --in-place a.yaml pipe";
    directory.run_shell(&[], script).assert_failure(&["a.yaml", "has changed since it was read"]);
    assert_eq!(directory.read_file("a.yaml"), format!("{LIST}# edit\n"));
}

#[test]
fn in_place_skips_symlinks_to_targets_outside_path_arguments() {
    let directory = TestDirectory::from_files(&[("outside/a.yaml", LIST), ("work/b.yaml", LIST)]);
    symlink("../outside", directory.resolve_path("work/subdirectory")).unwrap();
    symlink("../outside/a.yaml", directory.resolve_path("work/file.yaml")).unwrap();
    directory.run_unlist(&["--in-place", "work"]).assert_success().assert_stderr_contains(&[
        "skipped work/subdirectory",
        "skipped work/file.yaml",
        "rewrote work/b.yaml",
    ]);
    assert_eq!(directory.read_file("outside/a.yaml"), LIST);
    directory
        .run_unlist(&["--in-place", "work/file.yaml"])
        .assert_success()
        .assert_stderr_contains(&["rewrote"]);
}

#[test]
fn killed_process_leaves_no_partial_output_directory() {
    let directory = TestDirectory::from_files(&[(
        "a.yaml",
        &format!("{LIST}  data: {}\n", "x".repeat(10_000)),
    )]);
    // The second output file exceeds the file size limit, so SIGXFSZ terminates the process.
    let output = directory.run_shell(&[], "ulimit -f 4 -c 0; exec unlist --output-dir out a.yaml");
    assert_eq!((output.code, directory.resolve_path("out").exists()), (None, false));
}

#[test]
fn block_scalar_at_end_of_output_is_preserved() {
    let list = format!("{LIST}  data: |\n    text");
    let directory = TestDirectory::from_files(&[("a.yaml", &list)]);
    directory
        .run_shell(
            &[],
            "unlist a.yaml > printed; unlist --output-dir out a.yaml; unlist --in-place a.yaml",
        )
        .assert_success();
    for file in ["printed", "out/secret_b.yaml", "a.yaml"] {
        assert!(directory.read_file(file).ends_with("data: |\n  text"), "{file}");
    }
}

#[test]
fn error_messages_omit_field_values() {
    let format_input_with_config = |data: &str| {
        format_resource_list("", &format!("{{apiVersion: v1, kind: ConfigMap, data: {data}}}"))
    };
    let inputs = [
        "password: *S3CR3T".into(),
        "password: &S3CR3T [*S3CR3T]".into(),
        format!("a: &S3CR3T {}\n*S3CR3T : b", "x".repeat(2000)),
        "password: !S3CR3T! a".into(),
        "{\"password\": S3CR3T\"}{".into(),
        format!("{LIST}- S3CR3T"),
        "{apiVersion: v1, kind: List, items: S3CR3T}".into(),
        format_input_with_config("{report: S3CR3T}"),
    ];
    for input in inputs {
        let output = run_unlist(&[], &input);
        let messages =
            output.stderr + output.stdout.split_once("results").map_or("", |(_, results)| results);
        assert!(output.code == Some(1) && !messages.contains("S3CR3T"), "{messages}");
    }
}

#[test]
fn remote_base_url_is_reported_without_credentials() {
    let directory = TestDirectory::from_files(&[(
        "kustomization.yaml",
        "resources: ['https://me:S3CR3T@example.com/a?token=S3CR3T']",
    )]);
    directory
        .run_unlist(&["--check", "."])
        .assert_success()
        .assert_stderr_contains(&["kustomization.yaml:1: https://example.com/a is remote"]);
}

#[test]
fn output_file_mode_is_no_more_permissive_than_source_mode() {
    let config_map = "kind: ConfigMap\nmetadata: {name: m}\n";
    let directory = TestDirectory::from_files(&[
        ("private.yaml", &format!("{config_map}---\n{LIST}")),
        ("public.yaml", &format!("{config_map}---\n{LIST}")),
    ]);
    let script = "umask 022; chmod 600 private.yaml; chmod 644 public.yaml
        unlist --output-dir private private.yaml; unlist --output-dir public public.yaml
        unlist --output-dir redirected < private.yaml; cat public.yaml | unlist --output-dir piped
        unlist --output-dir overwritten private.yaml; unlist --output-dir overwritten --overwrite public.yaml";
    directory.run_shell(&[], script).assert_success();
    let read_modes = |output_directory| {
        ["configmap_m", "secret_a"].map(|file_stem| {
            fs::metadata(directory.resolve_path(&format!("{output_directory}/{file_stem}.yaml")))
                .unwrap()
                .mode()
                & 0o777
        })
    };
    assert_eq!(
        ["private", "public", "redirected", "piped", "overwritten"].map(read_modes),
        [[0o600; 2], [0o644; 2], [0o600; 2], [0o644, 0o600], [0o600; 2]]
    );
}

#[test]
fn control_characters_in_config_paths_and_flags_are_escaped() {
    let name = "a\u{1b}[2J\n\u{202e}\u{2028}b";
    let escaped = r#""a\e[2J\n\u202e\u2028b""#;
    let format_input_with_config = |data: String| {
        format_resource_list("", &format!("{{apiVersion: v1, kind: ConfigMap, data: {{{data}}}}}"))
    };
    let directory =
        TestDirectory::from_files(&[(&format!("list/{name}.yaml"), LIST), ("link/a.yaml", "")]);
    symlink("missing", directory.resolve_path(&format!("link/{name}.yaml"))).unwrap();
    let outputs = [
        run_unlist(&[], format_input_with_config(format!("{escaped}: a"))),
        run_unlist(&[], format_input_with_config(format!("keep: {escaped}"))),
        run_unlist(&[], format_input_with_config(format!("files: {escaped}"))),
        directory.run_unlist(&["link"]),
        directory.run_unlist(&["--check", "link"]),
        directory.run_unlist(&["--in-place", "list"]),
    ];
    for output in outputs {
        assert!(!output.stderr.contains(['\u{1b}', '\u{202e}', '\u{2028}']), "{:?}", output.stderr);
        assert_eq!(output.stderr.lines().count(), 1, "{:?}", output.stderr);
    }
    assert!(!directory.run_unlist(&["--keep", name]).stderr.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn go_yaml_extensions_are_accepted_in_large_numbers() {
    let extensions = "- \"it\\'s\"\n- {a:, b:}\n# a comment\n\t# and another\n- 'a\\'\n- |\n  \\' a:, \t# text\n".repeat(3000);
    let input = format!(
        "kind: ConfigMap\nmetadata: {{name: \"it\\'s\"}}\n{}data:\n{extensions}",
        "# padding\n".repeat(100_000)
    );
    let output = run_unlist(&["--report", "all"], &input)
        .assert_success()
        .assert_stderr_contains(&["ConfigMap it's is kept"]);
    assert!(output.stdout == input);
}

#[test]
fn colon_after_alias_is_not_treated_as_go_yaml_extension() {
    let input = "a: &a \"it\\'s\"\nb: {*a:[1]}\nc: {d:, e:}\n";
    assert_eq!(run_unlist(&[], input).assert_success().stdout, input);
}

#[test]
fn output_size_is_bounded_for_small_input() {
    let long_name = "n".repeat(70_000);
    let null_members_output = run_unlist(
        &[],
        format!("kind: List\nmetadata: {{name: {long_name}}}\nitems: [{}]", "~,".repeat(30_000)),
    )
    .assert_success();
    assert!(
        null_members_output
            .assert_stderr_contains(&["Similar problems not shown: 29980"])
            .stderr
            .len()
            < 10_000
    );

    let (members, indent) = ("{metadata},".repeat(20_000), " ".repeat(70_000));
    let inputs = [
        format!(
            "kind: List\nx: &a\n{}items:\n- apiVersion: v1\n  kind: Pod\n  spec:\n{indent}a: *a",
            "- a\n".repeat(10_000)
        ),
        format!("apiVersion: v1\nkind: {long_name}List\nitems: [{members}]"),
        format!(
            "apiVersion: v1\nkind: PodList\nmetadata: {{annotations: {{helm.sh/hook: {long_name}}}}}\nitems: [{members}]"
        ),
        format!("# Source: {long_name}\napiVersion: v1\nkind: PodList\nitems: [{members}]"),
        format!(
            "kind: ResourceList\nitems:\n{indent}- {{apiVersion: v1, kind: PodList, items: [{members}]}}"
        ),
    ];
    inputs
        .iter()
        .for_each(|input| run_unlist(&[], input).assert_failure(&["more than the limit of"]));
}

#[test]
fn directory_with_multiple_symlinks_is_visited_once() {
    let directory = TestDirectory::from_files(&[("40/a.yaml", LIST)]);
    for level in 0..40 {
        fs::create_dir(directory.resolve_path(&level.to_string())).unwrap();
        for symlink_name in ["a", "b"] {
            symlink(
                format!("../{}", level + 1),
                directory.resolve_path(&format!("{level}/{symlink_name}")),
            )
            .unwrap();
        }
    }
    assert_eq!(
        directory.run_shell(&[], "timeout 60 unlist 15").assert_success().parse_names(),
        ["Secret/a", "Secret/b"]
    );
}

#[test]
fn files_setting_counts_towards_input_size_limit() {
    let resource_list =
        format_resource_list("", "{apiVersion: v1, kind: ConfigMap, data: {files: big.yaml}}");
    let directory = TestDirectory::from_files(&[("resource-list.yaml", &resource_list)]);
    fs::File::create(directory.resolve_path("big.yaml")).unwrap().set_len((1 << 30) - 10).unwrap();
    assert_eq!(
        directory.run_unlist(&["resource-list.yaml"]).assert_stderr_contains(&["1 GiB"]).code,
        Some(1)
    );
}

#[test]
fn anchors_are_shared_only_between_documents_of_same_helm_template() {
    let format_document = |template: &str, data: &str| {
        format!(
            "---\nkind: ConfigMap\nmetadata: {{annotations: {{postrenderer.helm.sh/postrender-filename: {template}}}}}\ndata: {data}\n"
        )
    };
    let output = run_unlist(&[], format_document("a", "&x {a: b}") + &format_document("a", "*x"))
        .assert_success();
    assert_eq!(output.stdout, format_document("a", "&x {a: b}") + &format_document("a", "{a: b}"));
    run_unlist(&[], format_document("a", "&x {a: b}") + &format_document("b", "*x"))
        .assert_failure(&["stdin:8:7: unknown alias"]);
}

#[test]
fn kpt_annotations_are_recognized_by_current_names() {
    let annotations = "internal.config.kubernetes.io/kpt-resource-id: '1', internal.kpt.dev/upstream-identifier: a, \
                       config.kubernetes.io/path: a.yaml, config.kubernetes.io/index: '3'";
    let list = format!(
        "{{apiVersion: v1, kind: PodList, metadata: {{annotations: {{{annotations}}}}}, items: [{{metadata: {{name: a}}}}, {{metadata: {{name: b}}}}]}}"
    );
    let output = run_unlist(&[], format_resource_list(&list, "")).assert_success();
    let get_index_annotation = |item_index: usize| {
        output.parse_documents()[0]["items"][item_index]["metadata"]["annotations"]["config.kubernetes.io/index"].clone()
    };
    assert_eq!([get_index_annotation(0), get_index_annotation(1)], ["3", "03"]);
    // Neither annotation is reported as dropped with the list.
    assert_eq!(output.assert_stderr_contains(&["with an upstream"]).stderr.lines().count(), 1);
}

#[test]
fn result_without_resource_ref_omits_field() {
    let output = run_unlist(&[], format_resource_list("{items: [], items: []}", "")).stdout;
    assert!(output.ends_with("  severity: error\n  tags:\n    reason: repeated-key\n"), "{output}");
}

#[test]
fn generate_name_identifies_resource_in_messages() {
    run_unlist(&[], "kind: Job\nmetadata: {generateName: nightly-}\nitems: []")
        .assert_success()
        .assert_stderr_contains(&["Job nightly- is kept"]);
}

#[test]
fn list_is_kept_under_helm_4_if_split_would_change_member_hooks() {
    let assert_kept = |list_annotations: &str, member: &str, is_kept: bool| {
        let list = format!(
            "apiVersion: v1\nkind: SecretList\nmetadata: {{annotations: {{{list_annotations}}}}}\nitems: [{member}]\n"
        );
        let output = run_unlist(&[], &list).assert_success();
        assert_eq!(output.stdout == list, output.stderr.contains("such as helm.sh/hook"));
        assert_eq!(output.stdout == list, is_kept, "{list}");
    };
    let helm_annotation = "postrenderer.helm.sh/postrender-filename: a";
    let hook_member = "{metadata: {annotations: {helm.sh/hook: test}}}";
    assert_kept(helm_annotation, hook_member, true);
    assert_kept(helm_annotation, &format!("{{kind: SecretList, items: [{hook_member}]}}"), true);
    assert_kept(&format!("{helm_annotation}, helm.sh/hook: pre-install"), hook_member, true);
    assert_kept(&format!("{helm_annotation}, helm.sh/hook: test"), hook_member, false);
    assert_kept(
        helm_annotation,
        "{metadata: {annotations: {helm.sh/resource-policy: keep}}}",
        false,
    );
    assert_kept("", hook_member, false);
}

#[test]
fn truncated_dump_fails_in_every_mode() {
    let dump = "\
apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: a
kind: List
";
    let kind_end_offset = dump.len() - "\n".len();
    for end_offset in dump.find("\n- ").unwrap()..kind_end_offset {
        assert_eq!(run_unlist(&[], &dump[..end_offset]).code, Some(1), "{}", &dump[..end_offset]);
    }
    let directory =
        TestDirectory::from_files(&[("dump.yaml", dump.trim_end_matches("kind: List\n"))]);
    for mode in [&[][..], &["--in-place"], &["--output-dir", "out"]] {
        directory
            .run_unlist(&[mode, &["dump.yaml"]].concat())
            .assert_failure(&["probably truncated"]);
    }
    let check_output = directory.run_unlist(&["--check", "dump.yaml"]);
    assert!(check_output.code == Some(2) && check_output.stdout.contains("[cut-off]"));
    let item = "{apiVersion: v1, items: [{apiVersion: v1, kind: Pod}]}";
    assert_eq!(
        run_unlist(&[], format_resource_list(item, ""))
            .assert_stderr_contains(&["probably truncated"])
            .code,
        Some(1)
    );
    for data in ["apiVersion: v1\nitems: [a, b]\n", "items: [{apiVersion: v1, kind: Pod}]\n"] {
        assert_eq!(run_unlist(&[], data).assert_success().stdout, data);
    }
}

#[test]
fn missing_separator_error_suggests_separator() {
    let pod = "apiVersion: v1\nkind: Pod\n";
    run_unlist(&[], pod.repeat(2))
        .assert_failure(&["on line 3", "put a line with `---` between them"]);
    run_unlist(&[], format!("{LIST}  metadata: {{}}\n"))
        .assert_failure(&["start the second with `- `"]);
}

#[test]
fn lists_are_found_in_nested_arrays() {
    let list =
        r#"{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}]}"#;
    let nested = format!(r#"[[], [[{list}], {{"kind": "Pod"}}], [1, 2]]"#);
    let output = parse_json(&run_unlist(&["--format", "json"], nested).assert_success().stdout);
    assert_eq!(
        (collect_names(&output[..2]).join(" "), &output[2]),
        ("Secret/a Pod/".into(), &json!([1, 2]))
    );
    assert_eq!(run_unlist(&[], "[[1], [{}]]").assert_success().stdout, "[[1], [{}]]");
}

#[test]
fn format_yaml_starts_each_resource_with_document_marker() {
    let json =
        r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {}}, {"metadata": {}}]}"#;
    let pods = "kind: Pod\n---\nkind: Pod\n";
    for input in [json, LIST, pods, &format!("\u{feff}{pods}"), &format!("# comment\n---\n{pods}")]
    {
        let output = run_unlist(&["--format", "yaml"], input).assert_success();
        let marker_count = output.stdout.lines().filter(|line| *line == "---").count();
        assert_eq!((marker_count, output.parse_documents().len()), (2, 2), "{}", output.stdout);
    }
    run_unlist(&["--format", "text"], LIST).assert_failure(&["require --check"]);
    run_unlist(&["--format", "yaml", "--output-dir", "out"], LIST).assert_failure(&["on stdout"]);
}
