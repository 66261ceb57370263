//! Compares `--check` with the hosts: it must report a finding exactly when the host drops or
//! rejects a resource.

use std::path::PathBuf;

use crate::cluster::Cluster;
use crate::container::DOCKER;
use crate::kustomize::EXEC_TRANSFORMER;
use crate::second_build::create_subject_and_control;
use crate::support::{CommandOutput, TestDirectory};
use crate::tools::{
    FLUX_KUSTOMIZATION, KUSTOMIZE_VERSIONS, locate_flux, locate_helm, locate_kubectl,
    locate_kustomize,
};

const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sentinel}}";

/// Returns manifests that each contain one resource named `sentinel`.
fn list_test_manifests() -> Vec<String> {
    let format_custom_resource = |kind: &str, fields: &str| {
        format!("apiVersion: e.io/v1\nkind: {kind}\nmetadata: {{name: sentinel}}\n{fields}")
    };
    let other_resource = CONFIG_MAP.replace("sentinel", "other");
    let format_json_config_map = |name: &str| {
        format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "{name}"}}}}"#)
    };
    vec![
        format!("---\n{CONFIG_MAP}"),
        format!("apiVersion: v1\nkind: List\nitems: [{CONFIG_MAP}]"),
        format!("apiVersion: v1\nkind: List\nitems: [{CONFIG_MAP}, null]"),
        format!("apiVersion: v1\nkind: List\nitems:\n- {CONFIG_MAP}\n-\n---\n{other_resource}"),
        format!(
            "apiVersion: v1\nkind: ConfigMapList\nitems: [{CONFIG_MAP}]\n---\napiVersion: v1\nkind: List\nitems: []"
        ),
        format!(
            "apiVersion: v1\nkind: List\nitems: [{{apiVersion: v1, kind: List, items: [{CONFIG_MAP}]}}]"
        ),
        format!(
            "apiVersion: v1\nkind: List\nitems: [{CONFIG_MAP}, {{apiVersion: v1, kind: List, items: []}}]"
        ),
        "apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: sentinel}}]".into(),
        format_custom_resource("AccessControlList", "spec: {}"),
        format_custom_resource("AccessControlList", "spec: {}\nitems: []"),
        format_custom_resource("AccessControlList", "spec: {}\nitems: null"),
        format_custom_resource("AccessControlList", "items: [a]"),
        format_custom_resource(
            "AccessControlList",
            &format!("spec: {{}}\nitems: [{other_resource}]"),
        ),
        format_custom_resource("Menu", "items: []"),
        format_custom_resource("Menu", "spec: {}\nitems: null"),
        format_custom_resource("Menu", "items: [a]"),
        format_custom_resource("Menu", "items: {a: b}"),
        format_custom_resource("Menu", &format!("items: [{other_resource}]")),
        format_custom_resource("Menu", "spec: {items: []}"),
        format!("{}\n{}", format_json_config_map("other"), format_json_config_map("sentinel")),
        format!("[{}]", format_json_config_map("sentinel")),
        format!("---\r{other_resource}\r---\r{CONFIG_MAP}\r"),
    ]
}

fn create_test_directory(resource: &str) -> TestDirectory {
    TestDirectory::from_files(&[
        ("app/kustomization.yaml", "resources: [r.yaml, base.yaml]"),
        ("app/r.yaml", resource),
        ("app/base.yaml", &format!("---\n{}", CONFIG_MAP.replace("sentinel", "base"))),
        ("flux.yaml", FLUX_KUSTOMIZATION),
    ])
}

/// Returns the test manifests for which the exit status of `--check` with `flag` does not predict
/// whether `run_host` outputs the resource `sentinel`.
fn find_mismatches(flag: &str, run_host: impl Fn(&TestDirectory) -> CommandOutput) -> Vec<String> {
    let is_mismatch = |case: &String| {
        let directory = create_test_directory(case);
        let host_output = run_host(&directory);
        let check_output = directory.run_shell(&[], &format!("unlist --check {flag} app"));
        check_output.code
            != Some(
                (host_output.code != Some(0) || !host_output.stdout.contains("sentinel")).into(),
            )
    };
    list_test_manifests()
        .into_iter()
        .filter(is_mismatch)
        .map(|case| format!("{flag}: {case}"))
        .collect()
}

/// Returns `flag` followed by the quoted output of `command`, such as `--kustomize 'v5.4.3'`.
fn format_version_flag(flag: &str, bin_directory: PathBuf, command: &str) -> String {
    format!(
        "{flag} '{}'",
        TestDirectory::from_files(&[])
            .run_shell(&[bin_directory], command)
            .assert_success()
            .stdout
            .trim()
    )
}

#[test]
fn predictions_match_kustomize_and_flux() {
    let mut mismatches = Vec::new();
    for version in KUSTOMIZE_VERSIONS {
        let flag =
            format_version_flag("--kustomize", locate_kustomize(version), "kustomize version");
        mismatches.extend(find_mismatches(&flag, |directory| {
            directory.run_shell(&[locate_kustomize(version)], "kustomize build app")
        }));
    }
    let build_command =
        "flux build kustomization app --path app --kustomization-file flux.yaml --dry-run";
    mismatches.extend(find_mismatches("--flux 2.8", |directory| {
        directory.run_shell(&[locate_flux()], build_command)
    }));
    let build_without_kustomization = format!("rm app/kustomization.yaml; {build_command}");
    mismatches.extend(find_mismatches("--flux 2.8", |directory| {
        directory.run_shell(&[locate_flux()], &build_without_kustomization)
    }));
    assert_eq!(mismatches, [""; 0]);
}

/// Each file has a resource that Flux 2.8 drops, and a marker ConfigMap that shows whether Flux
/// read the file.
#[test]
fn check_reports_exactly_the_deployed_files_that_flux_reads() {
    let spec = "spec: {path: ./app, components: [../component], ";
    let directory = TestDirectory::from_files(&[
        ("clusters/app.yaml", &FLUX_KUSTOMIZATION.replace("spec: {", spec)),
        ("app/.sourceignore", "ignored.yaml"),
        ("app/built/kustomization.yaml", "resources: [listed.yaml]"),
        ("component/kustomization.yaml", "{kind: Component, resources: [listed.yaml]}"),
    ]);
    let paths = [
        "app/a.yaml",
        "app/a.json",
        "app/ignored.yaml",
        "app/.hidden/nested/a.yml",
        "app/built/listed.yaml",
        "app/built/unlisted/a.yaml",
        "component/listed.yaml",
        "component/unlisted.yaml",
    ];
    for (index, path) in paths.iter().enumerate() {
        let marker = CONFIG_MAP.replace("sentinel", &format!("file-{index}"));
        let dropped_resource =
            "{apiVersion: e.io/v1, kind: DenyList, metadata: {name: a}, items: []}";
        directory.write_file(path, format!("---\n{marker}\n---\n{dropped_resource}"));
    }
    let script = "git init -q
        flux build kustomization app --path app --kustomization-file clusters/app.yaml --dry-run \\
            --ignore-paths .sourceignore";
    let flux_stdout = directory.run_shell(&[locate_flux()], script).assert_success().stdout;
    let findings = directory.run_unlist(&["--check", "--flux", "2.8", "clusters"]).stdout;
    assert!(flux_stdout.contains("file-0") && !flux_stdout.contains("DenyList"));
    for (index, path) in paths.iter().enumerate() {
        let is_read = flux_stdout.contains(&format!("file-{index}"));
        assert_eq!(findings.contains(&format!("{path}:")), is_read, "{path}");
    }
}

#[test]
fn predictions_match_kubectl_and_helm_in_a_cluster() {
    let cluster = Cluster::start();
    let format_crd = |kind: &str| {
        let plural = format!("{}s", kind.to_lowercase());
        format!(
            "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {plural}.e.io}}\n\
             spec: {{group: e.io, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: [{{name: v1, served: true, \
             storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}\n"
        )
    };
    let crd_directory = TestDirectory::from_files(&[(
        "d.yaml",
        &["Menu", "AccessControlList"].map(format_crd).concat(),
    )]);
    cluster
        .run_shell(
            &crd_directory,
            &[],
            "kubectl apply -f d.yaml; kubectl wait --for condition=established -f d.yaml",
        )
        .assert_success();
    let mut mismatches = Vec::new();
    for version in ["1.30", "1.34"] {
        let flag =
            format_version_flag("--kubectl", locate_kubectl(version), "kubectl version --client");
        let apply_kustomization = "kubectl apply -k app --dry-run=server -o name";
        mismatches.extend(find_mismatches(&flag, |directory| {
            cluster.run_shell(directory, &[locate_kubectl(version)], apply_kustomization)
        }));
        let apply_files =
            "rm app/kustomization.yaml; kubectl apply -f app --dry-run=server -o name";
        mismatches.extend(find_mismatches(&flag, |directory| {
            cluster.run_shell(directory, &[locate_kubectl(version)], apply_files)
        }));
    }
    for version in ["3.15.1", "4.2.0"] {
        for case in list_test_manifests()
            .into_iter()
            .filter(|case| case.contains("e.io") || case.contains("kind: List,"))
        {
            let directory = TestDirectory::from_files(&[
                ("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}"),
                ("chart/templates/r.yaml", &case),
            ]);
            let run_script =
                |script: &str| cluster.run_shell(&directory, &[locate_helm(version)], script);
            let is_installed = run_script(
                "helm install a chart >&2; kubectl get menus,accesscontrollists,configmaps -o name",
            )
            .stdout
            .contains("sentinel");
            run_script("helm uninstall a");
            if run_script(&format!("helm template chart | unlist --check --helm {version}")).code
                != Some((!is_installed).into())
            {
                mismatches.push(format!("Helm {version}: {case}"));
            }
        }
    }
    assert_eq!(mismatches, [""; 0]);
}

#[test]
fn check_reports_a_function_that_flux_rejects() {
    let directory = create_test_directory(CONFIG_MAP);
    directory
        .write_file("app/kustomization.yaml", "resources: [r.yaml]\ntransformers: [unlist.yaml]");
    let script = "unlist --generate transformer > app/unlist.yaml
        flux build kustomization app --path app --kustomization-file flux.yaml --dry-run";
    assert_eq!(
        directory
            .run_shell(&[locate_flux()], script)
            .assert_stderr_contains(&["external plugins disabled"])
            .code,
        Some(1)
    );
    let findings = directory.run_unlist(&["--check", "--flux", "2.8.8", "app"]).stdout;
    assert!(findings.starts_with("app/kustomization.yaml:2: Unlist unlist"), "{findings}");
}

/// Returns the exit status of the check, and whether `build_command` succeeds with a list-like
/// resource in its output.
fn run_check_and_build(
    directory: &TestDirectory,
    flag: &str,
    tools: &[PathBuf],
    build_command: &str,
) -> (i32, bool) {
    let build_output = directory.run_shell(tools, &format!("chmod -R a+rX .; {build_command}"));
    let check_output = directory.run_shell(&[], &format!("unlist --check {flag} app"));
    (
        check_output.code.unwrap(),
        build_output.code == Some(0) && build_output.stdout.contains("List\n"),
    )
}

#[test]
fn check_predicts_old_kubectl_failures_on_dropped_patches_and_the_transformer() {
    let transformer = include_str!("../../kustomization-examples/container/prod/unlist.yaml");
    let tree_with_patch = "
== app/kustomization.yaml
resources: [r.yaml]
patches: [{path: p.yaml, target: {kind: AccessControlList}}]
transformers: [unlist.yaml]
== app/p.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl}, spec: {a: 1}}
== app/r.yaml
ACL";
    let tree_with_base = "
== app/kustomization.yaml
{resources: [base, r.yaml], transformers: [unlist.yaml]}
== app/base/kustomization.yaml
resources: [r.yaml]
== app/base/r.yaml
WEB
== app/r.yaml
ACL";
    let fixed_tree = tree_with_patch.replace("v1, kind: AccessControlList", "v1, kind: any");
    let cases = [
        (tree_with_patch, "1.30", (1, false)),
        (tree_with_patch, "1.34", (0, true)),
        (&fixed_tree, "1.30", (0, true)),
        (tree_with_base, "1.25", (1, false)),
        (tree_with_base, "1.30", (0, true)),
    ];
    for (tree, version, expected) in cases {
        let (directory, tools) = (
            create_subject_and_control(tree, transformer).0,
            [DOCKER.clone(), locate_kubectl(version)],
        );
        let (flag, build_command) =
            (format!("--kubectl {version}"), "kubectl kustomize --enable-alpha-plugins app");
        assert_eq!(
            run_check_and_build(&directory, &flag, &tools, build_command),
            expected,
            "{version}: {tree}"
        );
    }
}

#[test]
fn check_applies_exec_args_only_for_versions_that_pass_them() {
    let tree = "
== app/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== app/r.yaml
{apiVersion: e.io/v1, kind: BundleList, metadata: {name: b}, items: [{apiVersion: v1, kind: Pod, metadata: {name: p}}]}";
    let transformer = EXEC_TRANSFORMER
        .replace("path: unlist\n", "path: unlist\n        args: [--keep, BundleList]\n");
    let (directory, _) = create_subject_and_control(tree, &transformer);
    let build_command = "kustomize build --enable-alpha-plugins --enable-exec app";
    let results = KUSTOMIZE_VERSIONS.map(|version| {
        run_check_and_build(
            &directory,
            &format!("--kustomize {version}"),
            &[locate_kustomize(version)],
            build_command,
        )
    });
    assert_eq!(results, [(1, false), (0, true), (0, true)]);
}

#[test]
fn list_like_resource_in_chart_crds_is_reported_unless_recovered() {
    let tree = "
== app/kustomization.yaml
{helmCharts: [{name: shop, includeCRDs: true}], transformers: [TRANSFORMERS]}
== app/charts/shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
== app/charts/shop/values.yaml
== app/charts/shop/crds/acl.yaml
ACL";
    let tools = [locate_kustomize("5.4.3"), locate_helm("3.15.1")];
    let build_command = "kustomize build --enable-alpha-plugins --enable-exec --enable-helm app";
    let results = ["unlist.yaml", ""].map(|transformers| {
        let (directory, _) = create_subject_and_control(
            &tree.replace("TRANSFORMERS", transformers),
            EXEC_TRANSFORMER,
        );
        run_check_and_build(&directory, "--kustomize 5.4.3", &tools, build_command)
    });
    assert_eq!(results, [(0, true), (1, false)]);
}

#[test]
fn local_config_list_like_resource_is_not_reported() {
    for (value, is_output) in [("true", false), ("false", true)] {
        let annotations = format!("{{config.kubernetes.io/local-config: '{value}'}}");
        let directory = create_test_directory(&format!(
            "apiVersion: e.io/v1\nkind: AList\nmetadata: {{name: a, annotations: {annotations}}}"
        ));
        let actual = run_check_and_build(
            &directory,
            "--kustomize 5.4.3",
            &[locate_kustomize("5.8.1")],
            "kustomize build app",
        );
        assert_eq!(actual, (is_output.into(), is_output));
    }
}

#[test]
fn check_runs_as_a_kpt_validator() {
    let kptfile = "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}, pipeline: {validators: [{exec: unlist --check --flux 2.4.0}]}}";
    let directory = TestDirectory::from_files(&[("p/Kptfile", kptfile), ("p/r.yaml", CONFIG_MAP)]);
    let render_command = "kpt fn render --allow-exec p";
    directory.run_shell(&[], render_command).assert_success();
    directory.write_file("p/acl.yaml", "{apiVersion: e.io/v1, kind: AList, metadata: {name: a}}");
    assert_eq!(
        directory
            .run_shell(&[], render_command)
            .assert_stderr_contains(&["AList a is dropped"])
            .code,
        Some(1)
    );
    assert_eq!(directory.read_files("p").len(), 3);
}
