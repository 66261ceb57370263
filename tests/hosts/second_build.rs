//! Compares recovery with a control build: the same kustomize version on the same tree, with kinds
//! that end in `Lisz` instead of `List`.

use crate::kustomize::{CAT_FUNCTION, EXEC_TRANSFORMER, assert_builds_fail, build_directory};
use crate::support::golden::assert_golden_files;
use crate::support::{CommandOutput, TestDirectory, recorded};
use crate::tools::{
    KUSTOMIZE_VERSIONS, locate_flux, locate_helm, locate_kubectl, locate_kustomize,
};

/// Each placeholder that may start a line of a tree, and the document that replaces it.
const PLACEHOLDERS: [(&str, &str); 4] = [
    (
        "\nACL",
        "\napiVersion: e.io/v1\nkind: AccessControlList\nmetadata: {name: acl}\nspec: {id: 9007199254740993, word: 'yes', ref: login}",
    ),
    (
        "\nDENY",
        "\napiVersion: e.io/v1\nkind: DenyList\nmetadata: {name: deny}\nspec: {parent: {kind: DenyList}, image: nginx}\nitems: []",
    ),
    (
        "\nWEB",
        "\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 1}",
    ),
    ("\nCAT", CAT_FUNCTION),
];

/// Writes `tree` to two directories, and returns the subject and the control. The control has
/// `Lisz` instead of `List`, except in `kind: List`. Each kustomization that lists `unlist.yaml`
/// gets that file, which contains `transformer` in the subject and is empty in the control. If
/// `tree` has a `setup.sh`, that script runs in both directories.
pub fn create_subject_and_control(tree: &str, transformer: &str) -> (TestDirectory, TestDirectory) {
    let expand_placeholder = |tree: String, (placeholder, text): (&str, &str)| {
        tree.replace(placeholder, &format!("\n{}", text.trim()))
    };
    let tree = PLACEHOLDERS.into_iter().fold(tree.to_owned(), expand_placeholder);
    let write_tree = |tree: &str, transformer: &str| {
        let directory = TestDirectory::from_tree(tree);
        for (name, _) in directory
            .read_files("")
            .into_iter()
            .filter(|(_, content)| content.contains("unlist.yaml"))
        {
            directory.write_file(&name.replace("kustomization.yaml", "unlist.yaml"), transformer);
        }
        directory.run_shell(&[], "if [ -f setup.sh ]; then sh setup.sh; fi").assert_success();
        directory
    };
    (
        write_tree(&tree, transformer),
        write_tree(&tree.replace("List", "Lisz").replace("kind: Lisz\n", "kind: List\n"), ""),
    )
}

/// Asserts that every build succeeds, and that each of `subjects` matches the control at its index.
#[track_caller]
fn assert_builds_match_controls([subjects, controls]: [[CommandOutput; 3]; 2], case_name: &str) {
    for (subject, control) in subjects.into_iter().zip(controls) {
        assert_output_matches_control(
            &subject.assert_success(),
            &control.assert_success(),
            case_name,
        );
    }
}

/// Asserts that `subject` and `control` have the same documents in any order, after replacing
/// `Lisz` with `List` in `control`. `case_name` labels a failure.
#[track_caller]
pub fn assert_output_matches_control(
    subject: &CommandOutput,
    control: &CommandOutput,
    case_name: &str,
) {
    let sort_documents = |text: &str| {
        let mut documents: Vec<_> = text.split("---\n").map(str::to_owned).collect();
        documents.sort();
        documents
    };
    assert!(
        control.stdout.contains("Lisz"),
        "{case_name}: the control has no kind that ends in Lisz"
    );
    assert_eq!(
        sort_documents(&subject.stdout),
        sort_documents(&control.stdout.replace("Lisz", "List")),
        "{case_name}"
    );
}

/// Returns the cases in `second_build.txt`. The first line of each is its title.
pub fn list_control_cases() -> impl Iterator<Item = &'static str> {
    include_str!("second_build.txt").split("\n#### ").skip(1)
}

#[test]
fn recovery_matches_the_control_for_every_case() {
    for case in list_control_cases() {
        let (subject, control) = create_subject_and_control(case, EXEC_TRANSFORMER);
        let name = case.lines().next().unwrap();
        let (original_files, outputs) = (subject.read_files(""), build_directory(&subject, "app"));
        assert_eq!(subject.read_files(""), original_files, "{name}");
        for (subject, control) in outputs.into_iter().zip(build_directory(&control, "app")) {
            assert_eq!(
                (subject.code, control.code),
                (Some(0), Some(0)),
                "{name}: {}{}",
                subject.stderr,
                control.stderr
            );
            assert_output_matches_control(&subject, &control, name);
        }
    }
}

#[test]
fn resources_that_differ_only_in_group_are_reported_with_their_own_files() {
    let tree = "
== app/kustomization.yaml
{resources: [a.yaml, b.yaml], transformers: [unlist.yaml], namePrefix: x-}
== app/a.yaml
{apiVersion: a.io/v1, kind: DenyList, metadata: {name: deny}, items: []}
== app/b.yaml
{apiVersion: b.io/v1, kind: DenyList, metadata: {name: deny}, items: []}";
    for output in build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app") {
        output
            .assert_success()
            .assert_stderr_contains(&["a.yaml:1: recovered", "b.yaml:1: recovered"]);
    }
}

#[test]
fn named_empty_list_of_a_built_in_group_is_not_recovered() {
    let tree = "
== app/kustomization.yaml
{resources: [list.yaml, web.yaml], transformers: [unlist.yaml]}
== app/list.yaml
{apiVersion: v1, kind: ConfigMapList, metadata: {name: a}, items: []}
== app/web.yaml
WEB";
    for output in build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app") {
        assert_eq!(output.assert_success().parse_names(), ["Deployment/web"]);
    }
}

#[test]
fn spec_files_receive_the_edits_of_the_kustomization() {
    let tree = "
== app/kustomization.yaml
namespace: shop
namePrefix: a-
resources: [r.yaml]
transformers: [unlist.yaml]
== app/r.yaml
WEB
== app/pods.json
{\"apiVersion\": \"v1\", \"kind\": \"PodList\", \"items\": [{\"metadata\": {\"name\": \"pod\"}}]}";
    let transformer = EXEC_TRANSFORMER.replacen("---", "spec: {files: [pods.json]}\n---", 1);
    for output in build_directory(&create_subject_and_control(tree, &transformer).0, "app") {
        assert_eq!(
            output.assert_success().parse_documents()[1]["metadata"],
            serde_json::json!({"name": "a-pod", "namespace": "shop"})
        );
    }
}

#[test]
fn generator_reads_the_original_text_of_a_file_in_spec_files() {
    let tree = "
== app/kustomization.yaml
configMapGenerator: [{name: copy, files: [deny.yaml]}]
replacements:
- source: {kind: ConfigMap, fieldPath: 'data.[deny.yaml]'}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== app/deny.yaml
DENY";
    let transformer = EXEC_TRANSFORMER.replacen("---", "spec: {files: [deny.yaml]}\n---", 1);
    let (subject, _) = create_subject_and_control(tree, &transformer);
    for output in build_directory(&subject, "app") {
        assert_eq!(
            output.assert_success().parse_documents()[1]["spec"]["image"],
            subject.read_file("app/deny.yaml")
        );
    }
}

#[test]
fn spec_files_of_a_base_are_kept_when_an_overlay_patch_is_dropped() {
    let tree = "
== app/kustomization.yaml
{resources: [../base], patches: [{path: p.yaml}], transformers: [unlist.yaml]}
== app/p.yaml
DENY
---
WEB
== base/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== base/r.yaml
DENY
== base/web.yaml
WEB";
    let (subject, _) = create_subject_and_control(tree, EXEC_TRANSFORMER);
    subject.write_file(
        "base/unlist.yaml",
        EXEC_TRANSFORMER.replacen("---", "spec: {files: [web.yaml]}\n---", 1),
    );
    for output in build_directory(&subject, "app") {
        assert_eq!(output.assert_success().parse_names(), ["Deployment/web", "DenyList/deny"]);
    }
}

#[test]
fn recovery_accepts_an_absolute_path_under_an_unlistable_directory() {
    let tree = "\n== top/app/kustomization.yaml\ntransformers: [unlist.yaml]\n== top/r.yaml\nDENY";
    let (subject, _) = create_subject_and_control(tree, EXEC_TRANSFORMER);
    // Run as `nobody`, because root can list any directory.
    let script = "echo \"resources: [$PWD/top/r.yaml]\" >> top/app/kustomization.yaml
        mkdir bin; cp $(command -v unlist kustomize) bin; chmod 711 . top
        setpriv --reuid nobody env PATH=$PWD/bin kustomize build top/app \\
          --enable-alpha-plugins --enable-exec --load-restrictor LoadRestrictionsNone";
    assert_eq!(
        subject.run_shell(&[locate_kustomize("5.4.3")], script).assert_success().parse_names(),
        ["DenyList/deny"]
    );
}

#[test]
fn dropped_validator_or_dropped_patch_after_unlist_fails_the_build() {
    let validator = CAT_FUNCTION.replace("kind: Cat", "kind: ImageAllowList");
    let later_patch =
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: later}\npatch: |
  {apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl}, spec: {a: b}}
  ---
  {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {a: b}}";
    for (steps, config, expected_error) in [
        ("transformers: [unlist.yaml]\nvalidators: [c.yaml]", &*validator, "never runs"),
        ("transformers: [unlist.yaml, c.yaml]", later_patch, "the patch runs after unlist"),
    ] {
        let tree = format!(
            "\n== app/kustomization.yaml\nresources: [r.yaml]\n{steps}\n== app/c.yaml\n{config}\n== app/r.yaml\nACL\n---\nWEB"
        );
        let [old_output, newer_outputs @ ..] =
            build_directory(&create_subject_and_control(&tree, EXEC_TRANSFORMER).0, "app");
        old_output.assert_failure(&[expected_error]);
        assert_eq!(newer_outputs.map(|output| output.assert_success().parse_names().len()), [2, 2]);
    }
}

#[test]
fn function_after_a_patch_that_adds_items_fails_the_build() {
    for order in ["items.yaml, cat.yaml, unlist.yaml", "unlist.yaml, items.yaml, cat.yaml"] {
        let tree = format!(
            "
== app/kustomization.yaml
{{resources: [r.yaml], transformers: [{order}]}}
== app/items.yaml
apiVersion: builtin
kind: PatchTransformer
metadata: {{name: items}}
target: {{name: acl}}
patch: '- {{op: add, path: /items, value: []}}'
== app/cat.yaml
CAT
== app/r.yaml
ACL
---
WEB"
        );
        let outputs =
            build_directory(&create_subject_and_control(&tree, EXEC_TRANSFORMER).0, "app");
        assert_builds_fail(outputs, &["AccessControlList acl", "Cat cat"]);
    }
}

#[test]
fn builtin_config_patched_into_a_function_is_not_replayed() {
    let tree = "
== app/kustomization.yaml
{resources: [r.yaml], transformers: [../configs, unlist.yaml]}
== configs/kustomization.yaml
resources: [c.yaml]
patches: [{target: {name: c}, patch: '- {op: replace, path: /apiVersion, value: e.io/v1}'}]
== configs/c.yaml
apiVersion: builtin
kind: LabelTransformer
metadata: {name: c, annotations: {config.kubernetes.io/function: 'exec: {path: cat}'}}
== app/r.yaml
DENY
---
WEB";
    assert_builds_fail(
        build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app"),
        &["cannot be recovered by unlist: the step ../configs"],
    );
}

#[test]
fn build_without_dropped_resources_needs_no_temporary_directory() {
    let tree = "
== app/kustomization.yaml
{resources: [r.yaml], transformers: [cat.yaml, unlist.yaml]}
== app/cat.yaml
CAT
== app/r.yaml
ACL";
    let script = "TMPDIR=/nowhere kustomize build --enable-alpha-plugins --enable-exec app";
    let output = create_subject_and_control(tree, EXEC_TRANSFORMER)
        .0
        .run_shell(&[locate_kustomize("5.8.1")], script)
        .assert_success();
    assert_eq!((output.parse_names(), &*output.stderr), (vec!["AccessControlList/acl".into()], ""));
}

#[test]
fn non_replayable_steps_run_once_and_do_not_prevent_recovery() {
    let tree = "
== app/kustomization.yaml
namespace: shop
resources: [r.yaml, 'file://REMOTE']
helmCharts: [{name: chart, releaseName: a}]
generators: [generator.yaml]
patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: true}}'
- {target: {name: deny}, patch: '- {op: add, path: /spec/size, value: 2}'}
replicas: [{name: web, count: 2}]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: Secret}, fieldPaths: [type], options: {create: true}}]
- source: {kind: ConfigMap, name: local}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== app/r.yaml
ACL
---
DENY
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: local}}
== app/generator.yaml
apiVersion: e.io/v1
kind: Make
metadata: {name: make, annotations: {config.kubernetes.io/function: 'exec: {path: make-secret}'}}
== app/charts/chart/Chart.yaml
{apiVersion: v2, name: chart, version: 1.0.0}
== app/charts/chart/values.yaml
== app/charts/chart/templates/a.yaml
{apiVersion: v1, kind: Service, metadata: {name: chart}}
== bin/make-secret
#!/bin/sh
echo generator >> ../calls; echo '{apiVersion: v1, kind: Secret, metadata: {name: made}}'
== bin/git
#!/bin/sh
echo git $1 >> $CALLS; exec /usr/bin/git \"$@\"";
    let remote = create_subject_and_control(
        "\n== kustomization.yaml\nresources: [r.yaml]\n== r.yaml\nWEB",
        "",
    )
    .0;
    remote.run_shell(&[], "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm base").assert_success();
    let (subject, control) = create_subject_and_control(
        &tree.replace("REMOTE", &remote.resolve_path("").to_string_lossy()),
        EXEC_TRANSFORMER,
    );
    for version in KUSTOMIZE_VERSIONS {
        let run_build = |directory: &TestDirectory| {
            let script = "chmod +x bin/*; CALLS=$PWD/calls kustomize build --enable-alpha-plugins --enable-exec --enable-helm app";
            directory
                .run_shell(
                    &[
                        directory.resolve_path("bin"),
                        locate_kustomize(version),
                        locate_helm("3.15.1"),
                    ],
                    script,
                )
                .assert_success()
        };
        assert_output_matches_control(&run_build(&subject), &run_build(&control), version);
        assert_eq!(subject.read_file("calls"), control.read_file("calls"));
    }
}

#[test]
fn replacement_source_from_a_non_replayable_step_fails_the_build() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml, ../base]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== app/r.yaml
DENY
== base/kustomization.yaml
resources: [r.yaml]
transformers: [cat.yaml]
== base/r.yaml
WEB
== base/cat.yaml
CAT";
    assert_builds_fail(
        build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app"),
        &["r.yaml:1: DenyList deny", "unlist cannot rerun, such as Cat cat in ../base/cat.yaml"],
    );
}

/// Returns the files of a generator plugin that outputs the Secret `login` with `annotations`. A
/// `behavior: replace` annotation makes it replace an existing Secret.
fn format_secret_plugin(annotations: &str) -> String {
    format!(
        "
== app/plugin.yaml
apiVersion: e.io/v1
kind: Make
metadata: {{name: make, annotations: {{config.kubernetes.io/function: 'exec: {{path: ./make}}'}}}}
== app/make
#!/bin/sh
echo '{{apiVersion: v1, kind: Secret, metadata: {{name: login, annotations: {{{annotations}}}}}, stringData: {{token: hunter2}}}}'"
    )
}

/// Adds the Secret generator plugin to `tree`. Returns the outputs of the subject and of the
/// control under each kustomize version.
fn build_with_secret_plugin(tree: &str, annotations: &str) -> [[CommandOutput; 3]; 2] {
    let (subject, control) = create_subject_and_control(
        &(tree.to_owned() + &format_secret_plugin(annotations)),
        EXEC_TRANSFORMER,
    );
    [subject, control].map(|directory| {
        directory.set_mode("app/make", 0o755);
        build_directory(&directory, "app")
    })
}

#[test]
fn replacement_source_changed_by_a_plugin_fails_the_build_if_the_field_is_read() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
generators: [plugin.yaml]
replacements:
- source: {kind: Secret, fieldPath: FIELD}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== app/r.yaml
DENY
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {token: stale}}";
    let replace_annotation = "kustomize.config.k8s.io/behavior: replace";
    let [subject_outputs, _] =
        build_with_secret_plugin(&tree.replace("FIELD", "stringData.token"), replace_annotation);
    for subject in &subject_outputs {
        let mut unlist_lines = subject.stderr.lines().filter(|line| line.starts_with("unlist:"));
        assert!(unlist_lines.all(|line| !line.contains("hunter2") && !line.contains("stale")));
    }
    assert_builds_fail(
        subject_outputs,
        &["Secret login has a different `stringData.token`", "a separate base"],
    );

    assert_builds_match_controls(
        build_with_secret_plugin(&tree.replace("FIELD", "metadata.name"), replace_annotation),
        tree,
    );

    let fixed_tree = "
== app/kustomization.yaml
resources: [r.yaml, ../base]
generators: [plugin.yaml]
replacements:
- source: {kind: Secret, fieldPath: stringData.token}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== app/r.yaml
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {token: stale}}
== base/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== base/r.yaml
DENY";
    assert_builds_match_controls(
        build_with_secret_plugin(fixed_tree, replace_annotation),
        fixed_tree,
    );
}

#[test]
fn source_that_a_plugin_may_replace_fails_the_build_if_an_overlay_overwrites_or_deletes_it() {
    let tree = "
== top/kustomization.yaml
resources: [../app]
transformers: [unlist.yaml]
EDIT
== app/kustomization.yaml
resources: [r.yaml]
generators: [plugin.yaml]
replacements:
- source: {kind: Secret, fieldPath: FIELD}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.image]}]
== app/r.yaml
DENY
---
apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {owner: stale}}
stringData: {token: stale}
type: Opaque";
    let plugin = format_secret_plugin("kustomize.config.k8s.io/behavior: replace, owner: plugin");
    let run_builds = |field: &str, edit: &str| {
        let tree = tree.replace("FIELD", field).replace("EDIT", edit) + &plugin;
        let (subject, control) = create_subject_and_control(&tree, EXEC_TRANSFORMER);
        [subject, control].map(|directory| {
            directory.set_mode("app/make", 0o755);
            build_directory(&directory, "top")
        })
    };
    let format_patch = |fields: &str| {
        format!(
            "patches: [{{patch: '{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, {fields}}}'}}]"
        )
    };
    let destructive_edits = [
        ("stringData.token", format_patch("$patch: delete")),
        ("stringData.token", format_patch("stringData: {token: overwritten}")),
        ("metadata.annotations.owner", "commonAnnotations: {owner: overwritten}".into()),
    ];
    for (field, edit) in destructive_edits {
        let [subject_outputs, _] = run_builds(field, &edit);
        assert_builds_fail(
            subject_outputs,
            &["DenyList deny", "Make make in ../app/plugin.yaml", "cannot verify"],
        );
    }
    assert_builds_match_controls(
        run_builds("metadata.name", &format_patch("$patch: delete")),
        tree,
    );
}

#[test]
fn strict_overlay_fails_on_a_plugin_that_causes_only_a_warning_in_its_base() {
    let tree = "
== top/kustomization.yaml
{resources: [../app], transformers: [unlist.yaml]}
== app/kustomization.yaml
{resources: [r.yaml], generators: [plugin.yaml], transformers: [unlist.yaml]}
== app/r.yaml
ACL";
    let (subject, _) = create_subject_and_control(
        &(tree.to_owned() + &format_secret_plugin("")),
        EXEC_TRANSFORMER,
    );
    subject.set_mode("app/make", 0o755);
    let [lenient_output, ..] = build_directory(&subject, "top");
    lenient_output.assert_success().assert_stderr_contains(&["unlist: warning", "Make make"]);

    subject
        .run_shell(&[], "unlist --generate transformer --strict > top/unlist.yaml")
        .assert_success();
    let [strict_output, ..] = build_directory(&subject, "top");
    strict_output.assert_failure(&["unlist: error", "Make make"]);
}

#[test]
fn patch_is_classified_with_the_keep_setting_and_crds_of_the_build() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
patches: [{path: p.yaml, target: {name: deny}}]
transformers: [unlist.yaml]
== app/p.yaml
apiVersion: e.io/v1
kind: DenyList
metadata: {name: deny}
items: [{apiVersion: e.io/v1, kind: Deny, metadata: {name: guest}, user: guest}]
== app/r.yaml
DENY";
    let crd = "
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: denylists.e.io}
spec: {group: e.io, names: {kind: DenyList}}";
    let transformer_with_keep =
        EXEC_TRANSFORMER.replacen("---", "spec: {keep: [DenyList]}\n---", 1);
    for (tree, transformer) in
        [(tree.to_owned(), &*transformer_with_keep), (format!("{tree}{crd}"), EXEC_TRANSFORMER)]
    {
        let (subject, control) = create_subject_and_control(&tree, transformer);
        assert_builds_fail(
            build_directory(&subject, "app"),
            &["p.yaml:1: DenyList deny", "`kind: any`"],
        );

        subject
            .write_file("app/p.yaml", subject.read_file("app/p.yaml").replace("DenyList", "any"));
        for (subject, control) in
            build_directory(&subject, "app").into_iter().zip(build_directory(&control, "app"))
        {
            assert_output_matches_control(
                &subject.assert_success(),
                &control.assert_success(),
                &tree,
            );
        }
    }
}

/// A PID namespace hides the parent process from the function, as on a system without `/proc`.
#[test]
fn kustomize_on_path_runs_the_second_build_unless_version_skew_can_change_the_output() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: AccessControlList, namespace: default}, fieldPaths: [spec.ref]}]
transformers: [unlist.yaml]
== app/r.yaml
ACL
---
WEB";
    let (subject, control) =
        create_subject_and_control(tree, &EXEC_TRANSFORMER.replace("path: unlist", "path: ./hide"));
    let run_build = |directory: &TestDirectory, version_on_path: &str| {
        let bin_directory = locate_kustomize(version_on_path);
        let script = format!(
            "#!/bin/sh\nPATH={}:$PATH exec unshare --pid --fork --mount-proc unlist",
            bin_directory.display()
        );
        directory.write_file("app/hide", script);
        directory.set_mode("app/hide", 0o755);
        directory.run_shell(
            &[locate_kustomize("5.4.3")],
            "kustomize build --enable-alpha-plugins --enable-exec app",
        )
    };
    run_build(&subject, "5.8.1")
        .assert_failure(&["may depend on your version of kustomize", "5.8.0 changed"]);
    assert_output_matches_control(
        &run_build(&subject, "5.4.3").assert_success(),
        &run_build(&control, "5.4.3").assert_success(),
        tree,
    );
}

#[test]
fn step_filter_matches_full_resource_names_in_a_build_with_a_plugin() {
    let tree = "
== app/kustomization.yaml
resources: [../base]
generators: [plugin.yaml]
patches:
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: login}, type: Opaque}'
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: a-log}, stringData: {token: patched}}'
replacements:
- source: {kind: Secret, name: login, fieldPath: stringData.token}
  targets: [{select: {name: web}, fieldPaths: [spec.token], options: {create: true}}]
- source: {name: log, fieldPath: stringData.token}
  targets: [{select: {name: a-deny}, fieldPaths: [spec.image]}]
transformers: [unlist.yaml]
== base/kustomization.yaml
{resources: [r.yaml], namePrefix: a-}
== base/r.yaml
DENY
---
WEB
---
{apiVersion: v1, kind: Secret, metadata: {name: log}, stringData: {token: own}}";
    assert_builds_match_controls(build_with_secret_plugin(tree, ""), tree);
}

#[test]
fn empty_or_relative_tmpdir_does_not_prevent_recovery() {
    let tree = "
== app/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== app/r.yaml
DENY";
    let (subject, _) = create_subject_and_control(tree, EXEC_TRANSFORMER);
    for tmpdir in ["", "tmp"] {
        let script = format!(
            "mkdir -p tmp; TMPDIR={tmpdir} kustomize build --enable-alpha-plugins --enable-exec app"
        );
        assert_eq!(
            subject.run_shell(&[locate_kustomize("5.4.3")], &script).assert_success().parse_names(),
            ["DenyList/deny"]
        );
    }
}

#[test]
fn failed_second_build_reports_the_kustomize_error_with_the_original_kind() {
    let tree = "
== app/kustomization.yaml
resources: [r.yaml]
replacements:
- source: {kind: Deployment}
  targets: [{select: {kind: DenyList}, fieldPaths: [spec.missing]}]
transformers: [unlist.yaml]
== app/r.yaml
DENY
---
WEB";
    assert_builds_fail(
        build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app"),
        &["DenyList deny", "kustomize reported: unable to find field \"spec.missing\""],
    );
}

#[test]
fn transformer_in_a_component_with_edits_fails_the_build() {
    let tree = "
== app/kustomization.yaml
components: [../part]
== part/kustomization.yaml
{kind: Component, namespace: shop, resources: [r.yaml], transformers: [unlist.yaml]}
== part/r.yaml
DENY";
    assert_builds_fail(
        build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app"),
        &["and not in the component"],
    );
}

#[test]
fn transformer_in_a_component_fails_on_a_dropped_resource_of_its_parent() {
    for fields in ["", "resources: [r.yaml]"] {
        let tree = format!(
            "
== app/kustomization.yaml
{{resources: [r.yaml], components: [../part]}}
== app/r.yaml
DENY
== part/kustomization.yaml
kind: Component
transformers: [unlist.yaml]
{fields}
== part/r.yaml
WEB"
        );
        let outputs =
            build_directory(&create_subject_and_control(&tree, EXEC_TRANSFORMER).0, "app");
        assert_builds_fail(outputs, &["and not in the component"]);
    }
}

#[test]
fn documented_errors_match_kustomize_output() {
    let manual = include_str!("../../docs/kustomize.md");
    let patch =
        "{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl}, spec: {a: b}}";
    let cases = [
        (format!("patches: [{{patch: '{patch}'}}]"), "must specify a target for JSON patch"),
        (
            "patches: [{path: p.yaml, target: {name: web}}]".into(),
            "cannot unmarshal object into Go value of type jsonpatch.Patch",
        ),
        ("patchesStrategicMerge: [p.yaml]".into(), "patch appears to be empty"),
        (
            "replacements: [{source: {name: acl}, targets: [{select: {name: web}}]}]".into(),
            "nothing selected by",
        ),
        (
            "replicas: [{name: acl, count: 2}]".into(),
            "does not match a config with the following GVK",
        ),
        ("resources: [../base]".into(), "cannot be mapped to a field"),
    ];
    for (edit, expected_error) in cases {
        let resources_field =
            if edit.starts_with("resources") { "" } else { "resources: [r.yaml]" };
        let tree = format!(
            "\n== app/kustomization.yaml\n{resources_field}\n{edit}\ntransformers: [unlist.yaml]\n== app/r.yaml\nACL\n---\nWEB\n== app/p.yaml\n{patch}\
             \n== base/kustomization.yaml\nresources: [r.yaml]\nvars: [{{name: V, objref: {{apiVersion: e.io/v1, kind: AccessControlList, name: acl}}}}]\n== base/r.yaml\nACL"
        );
        let [old_output, ..] =
            build_directory(&create_subject_and_control(&tree, EXEC_TRANSFORMER).0, "app");
        old_output.assert_failure(&[expected_error]);
        assert!(manual.contains(expected_error), "{expected_error}");
    }
}

#[test]
fn patch_without_a_target_fails_to_match_a_dropped_resource() {
    let tree = "
== app/kustomization.yaml
{resources: [r.yaml], patches: [{path: p.yaml}], transformers: [unlist.yaml]}
== app/r.yaml
DENY
== app/p.yaml
{apiVersion: e.io/v1, kind: DenyList, metadata: {name: deny}, spec: {a: b}}";
    let [_, newer_outputs @ ..] =
        build_directory(&create_subject_and_control(tree, EXEC_TRANSFORMER).0, "app");
    newer_outputs.into_iter().for_each(|output| output.assert_failure(&["no matches for Id"]));
}

#[test]
fn no_plugin_example_matches_expected_output_under_old_kubectl_and_flux() {
    let directory = crate::tools::copy_project_directories(&["kustomization-examples/no-plugin"]);
    directory.write_file("flux.yaml", crate::tools::FLUX_KUSTOMIZATION);
    let expected =
        crate::support::model::parse_yaml(&directory.read_file("no-plugin/expected.yaml")).unwrap();
    assert_eq!(
        directory
            .run_shell(&[locate_kubectl("1.30")], "kubectl kustomize no-plugin")
            .assert_success()
            .parse_documents(),
        expected
    );
    let script =
        "flux build kustomization app --path no-plugin --kustomization-file flux.yaml --dry-run";
    let mut actual =
        directory.run_shell(&[locate_flux()], script).assert_success().parse_documents();
    actual
        .iter_mut()
        .for_each(|resource| drop(resource["metadata"].as_object_mut().unwrap().remove("labels")));
    assert_eq!(actual, expected);
}

/// Runs the first build with the real hosts, and records the function's input and Helm's output.
/// The directory `remote` serves as the repository at `file:///remote.git`.
const RECORD_SCRIPT: &str = r#"
printf '#!/bin/bash\ntee %q | %q' "$PWD/input.yaml" "$(command -v unlist)" > tee-unlist
printf '#!/bin/bash\nif [ $1 = template ]; then %q "$@" | tee %q; else %q "$@"; fi' \
  "$(command -v helm)" "$PWD/rendered.yaml" "$(command -v helm)" > bin/helm
install -D tee-unlist tee/unlist
if [ -d tree/remote ]; then
  cp -R tree/remote remote
  (cd remote; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm all)
fi
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.$PWD/remote.insteadOf" GIT_CONFIG_VALUE_0=file:///remote.git
PATH=$PWD/tee:$PATH kustomize build --enable-alpha-plugins --enable-exec --enable-helm --helm-command "$PWD/bin/helm" tree
"#;

#[test]
fn offline_test_recordings_match_real_kustomize_builds() {
    assert_golden_files(recorded::list_case_directories().into_iter().flat_map(|case| {
        let directory = recorded::unpack_case(&case);
        recorded::RECORDINGS.iter().for_each(|name| directory.write_file(name, ""));
        directory.run_shell(&[locate_kustomize("5.4.3"), locate_helm("3.15.1")], RECORD_SCRIPT);
        recorded::replay_build(&directory, Some(&locate_kustomize("5.4.3").join("kustomize")));
        recorded::RECORDINGS.map(|name| (case.join(name), directory.read_file(name)))
    }));
}
