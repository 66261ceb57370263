//! Tests `unlist` as an exec function under kpt, and on kpt packages.

use crate::support::{LIST, TestDirectory};
use crate::tools::copy_project_directories;

const FILE_WITH_LIST: &str = "\
apiVersion: v1
kind: Namespace
metadata:
  name: first
---
# above the list
apiVersion: v1
kind: SecretList
metadata:
  name: list
items:
  # about a
  - metadata:
      # above the name
      name: a # on a
    keys:
      - \"yes\"
  # about b
  - {metadata: {name: b}}
  - metadata:
      name: c
      # below c
---
apiVersion: v1
kind: Namespace
metadata:
  name: last
";

const FILE_WITH_MEMBERS: &str = "\
apiVersion: v1
kind: Namespace
metadata:
  name: first
---
# above the list
# about a
apiVersion: v1
kind: Secret
metadata:
  # above the name
  name: a # on a
keys:
  - \"yes\"
---
# about b
{apiVersion: v1, kind: Secret, metadata: {name: b}}
---
apiVersion: v1
kind: Secret
metadata:
  name: c
  # below c
---
apiVersion: v1
kind: Namespace
metadata:
  name: last
";

const KPTFILE: &str = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: p\npipeline:\n  mutators:\n  - exec: cat\n  - exec: unlist\n  - exec: cat\n";
const OTHER_FILE: &str =
    "apiVersion: e.io/v1\nkind: AccessControlList\nmetadata:\n  name: acl\nspec: {}\n";

#[test]
fn members_stay_in_the_source_file_with_order_and_comments_preserved() {
    for command in ["kpt fn eval p --exec unlist", "kpt fn render p --allow-exec"] {
        let directory = TestDirectory::from_files(&[
            ("p/Kptfile", KPTFILE),
            ("p/a.yaml", FILE_WITH_LIST),
            ("p/b.yaml", OTHER_FILE),
            ("p/sub/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: sub\n"),
            ("p/sub/a.yaml", FILE_WITH_LIST),
        ]);
        let mut expected = directory.read_files("p");
        expected
            .extend(["a.yaml", "sub/a.yaml"].map(|name| (name.into(), FILE_WITH_MEMBERS.into())));
        for _ in 0..2 {
            directory.run_shell(&[], command).assert_success();
            assert_eq!(directory.read_files("p"), expected, "{command}");
        }
    }
}

#[test]
fn members_stay_in_the_source_file_under_a_selector() {
    let kptfile = KPTFILE.replace("unlist\n", "unlist\n    selectors:\n    - kind: SecretList\n");
    for command in
        ["kpt fn eval p --exec unlist --match-kind SecretList", "kpt fn render p --allow-exec"]
    {
        let directory =
            TestDirectory::from_files(&[("p/Kptfile", &kptfile), ("p/a.yaml", FILE_WITH_LIST)]);
        directory.run_shell(&[], command).assert_success();
        assert_eq!(
            (directory.read_file("p/a.yaml"), directory.read_files("p").len()),
            (FILE_WITH_MEMBERS.into(), 2)
        );
    }
}

#[test]
fn long_list_keeps_its_order_under_a_selector() {
    let members: String =
        (0..520).map(|index| format!("- metadata: {{name: n{index}}}\n")).collect();
    let list = format!("apiVersion: v1\nkind: PodList\nmetadata: {{name: l}}\nitems:\n{members}");
    let output = TestDirectory::from_files(&[("p/a.yaml", &list)])
        .run_shell(&[], "kpt fn eval p --exec unlist --match-kind PodList; unlist p");
    assert_eq!(
        output.assert_success().parse_names(),
        (0..520).map(|index| format!("Pod/n{index}")).collect::<Vec<_>>()
    );
}

#[test]
fn invalid_list_fails_without_a_keep_argument_and_is_not_modified() {
    let invalid_list = FILE_WITH_LIST.replace("{metadata: {name: b}}", "text");
    let directory = TestDirectory::from_files(&[("p/a.yaml", &invalid_list)]);
    directory
        .run_shell(&[], "kpt fn eval p --exec unlist")
        .assert_failure(&["[error]", "items[1]"]);
    directory
        .run_shell(&[], "kpt fn eval p --exec unlist -- keep=SecretList,DenyList")
        .assert_success()
        .assert_stderr_contains(&["the `keep` setting names its kind"]);
    assert_eq!(directory.read_file("p/a.yaml"), invalid_list);
}

#[test]
fn nameless_lists_are_split_between_source_and_sink() {
    let directory = TestDirectory::from_files(&[(
        "p/a.yaml",
        &FILE_WITH_LIST.replace("metadata:\n  name: list\n", ""),
    )]);
    directory
        .run_shell(&[], "kpt fn source p | unlist | kpt fn eval - --exec cat | kpt fn sink new")
        .assert_success();
    assert_eq!(directory.read_files("new"), [("a.yaml".into(), FILE_WITH_MEMBERS.into())].into());
}

#[test]
fn kpt_accepts_nameless_lists_once_they_are_split_in_place() {
    let directory = TestDirectory::from_files(&[
        ("p/Kptfile", KPTFILE),
        ("p/a.yaml", LIST),
        ("p/empty.yaml", "apiVersion: v1\nkind: List\nitems: []\n"),
    ]);
    directory.run_shell(&[], "kpt fn eval p --exec cat").assert_failure(&["metadata.name"]);
    let output = directory.run_shell(
        &[],
        "unlist --in-place p; kpt fn eval p --exec cat; kpt fn render p --allow-exec; unlist p",
    );
    assert_eq!(output.assert_success().parse_names(), ["Secret/a", "Secret/b"]);
}

#[test]
fn pipeline_example_matches_its_expected_output() {
    let directory = copy_project_directories(&["kustomization-examples/kpt-pipeline"]);
    let output =
        directory.run_shell(&[], "kpt fn render --allow-exec kpt-pipeline/package --output unwrap");
    assert_eq!(output.assert_success().stdout, directory.read_file("kpt-pipeline/expected.yaml"));
}

/// Fetches `v1` of the package `p` with the update strategy `strategy`. The package and its
/// subpackage each contain `list`. The upstream tag `v2` renames the Secret `c` to `d`.
fn fetch_package(list: &str, strategy: &str) -> TestDirectory {
    let directory = TestDirectory::from_files(&[
        ("upstream.git/p/a.yaml", list),
        ("upstream.git/p/sub/Kptfile", KPTFILE),
        ("upstream.git/p/sub/a.yaml", list),
    ]);
    let script = format!(
        r#"cd upstream.git; git init -b main; git config user.name test; git config user.email test@example.com
        git add .; git commit -m v1; git tag v1
        sed -i 's/name: c/name: d/' p/a.yaml p/sub/a.yaml; git commit -am v2; git tag v2; cd ..
        KPT_CACHE_DIR="$PWD/cache" kpt pkg get "file://$PWD/upstream.git/p@v1" p --strategy {strategy}"#
    );
    directory.run_shell(&[], &script).assert_success();
    directory
}

/// Runs `kpt pkg update` to `v2` with `flags`. Returns whether both packages have the upstream
/// change.
fn update_package(directory: &TestDirectory, flags: &str) -> bool {
    directory.run_shell(&[], &format!(r#"KPT_CACHE_DIR="$PWD/cache" kpt pkg update p@v2 {flags}"#));
    ["p/a.yaml", "p/sub/a.yaml"].iter().all(|name| directory.read_file(name).contains("name: d"))
}

#[test]
fn in_place_succeeds_only_with_a_strategy_that_applies_updates() {
    for (strategy, applies_updates) in
        [("resource-merge", false), ("fast-forward", false), ("force-delete-replace", true)]
    {
        let directory = fetch_package(FILE_WITH_LIST, strategy);
        let output = directory.run_unlist(&["--in-place", "p"]);
        assert_eq!(output.code == Some(0), applies_updates, "{}", output.stderr);
        // As a control, split the lists with `kpt fn eval` if `--in-place` did not.
        let stderr =
            directory.run_shell(&[], "kpt fn eval p --exec unlist").assert_success().stderr;
        assert_eq!(stderr.contains("with an upstream"), !applies_updates, "{stderr}");
        assert_eq!(update_package(&directory, &format!("--strategy {strategy}")), applies_updates);
    }
}

#[test]
fn update_without_strategy_flag_ignores_the_kptfile_strategy() {
    let directory = fetch_package(FILE_WITH_LIST, "force-delete-replace");
    directory
        .run_unlist(&["--in-place", "p"])
        .assert_success()
        .assert_stderr_contains(&["pass `--strategy force-delete-replace`"]);
    assert!(!update_package(&directory, ""));
    assert!(directory.read_file("p/Kptfile").contains("updateStrategy: resource-merge"));
}

#[test]
fn function_warns_about_upstream_lists_and_separate_output_preserves_updates() {
    let nameless_list = FILE_WITH_LIST.replace("metadata:\n  name: list\n", "");
    for (list, command) in [
        (FILE_WITH_LIST, "kpt fn eval p --exec unlist --match-kind SecretList --output new"),
        (FILE_WITH_LIST, "kpt fn render p --allow-exec --output new"),
        (&nameless_list, "kpt fn source p | unlist | kpt fn sink new"),
    ] {
        let directory = fetch_package(list, "resource-merge");
        directory
            .run_shell(&[], command)
            .assert_success()
            .assert_stderr_contains(&["in a kpt package with an upstream"]);
        assert!(directory.read_file("new/sub/a.yaml").contains("kind: Secret\n"), "{command}");
        assert!(update_package(&directory, ""), "{command}");
    }
}
