//! Tests the recovery of list-like resources from the Helm charts that kustomize renders.

use crate::kustomize::EXEC_TRANSFORMER;
use crate::second_build::{assert_output_matches_control, create_subject_and_control};
use crate::support::{CommandOutput, TestDirectory};
use crate::tools::{KUSTOMIZE_VERSIONS, locate_helm, locate_kustomize};

/// A chart, and a Helm wrapper script that appends a line to `calls` for each rendering.
const CHART: &str = "
== app/charts/shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
== app/charts/shop/values.yaml
{size: 1, isRandom: false}
== app/charts/shop/templates/all.yaml
{{- $token := ternary (randAlpha 20) \"fixed\" .Values.isRandom }}
apiVersion: v1
kind: ConfigMap
metadata: {name: map}
data: {token: {{ $token }} }
---
apiVersion: e.io/v1
kind: AccessControlList
metadata: {name: acl}
spec: {size: {{ .Values.size }}, token: {{ $token }}, kube: {{ .Capabilities.KubeVersion }} }
== my-helm
#!/bin/sh
[ $1 = version ] || echo $1 >> calls
exec helm \"$@\"";

const GENERATOR: &str = "
== app/generator.yaml
apiVersion: e.io/v1
kind: Make
metadata: {name: make, annotations: {config.kubernetes.io/function: 'exec: {path: ./make}'}}
== app/make
#!/bin/sh
echo '{apiVersion: v1, kind: Secret, metadata: {name: made}}'";

/// Returns the subject and the control for a tree with a kustomization that has `fields`, `CHART`
/// and `extra_files`.
fn create_chart_trees(fields: &str, extra_files: &str) -> (TestDirectory, TestDirectory) {
    let chart = CHART.replace("KubeVersion }}", "KubeVersion.Minor }}");
    create_subject_and_control(
        &format!("\n== app/kustomization.yaml\n{fields}{chart}{extra_files}"),
        EXEC_TRANSFORMER,
    )
}

fn run_build(directory: &TestDirectory, version: &str) -> CommandOutput {
    let script = "rm -f calls; chmod +x my-helm $(find app -name make)
        kustomize build app --enable-alpha-plugins --enable-exec \\
          --enable-helm --helm-command ./my-helm --helm-kube-version 1.27";
    directory.run_shell(&[locate_kustomize(version), locate_helm("3.15.1")], script)
}

#[test]
fn chart_recovery_uses_the_helm_command_and_flags_of_the_build() {
    let inline_config = "generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, \
                         metadata: {name: g}, name: shop, releaseName: r}']";
    for chart in
        ["helmCharts: [{name: shop, releaseName: r, valuesInline: {size: 3}}]", inline_config]
    {
        let (subject, control) = create_chart_trees(
            &format!("namePrefix: a-\n{chart}\ntransformers: [unlist.yaml]"),
            "",
        );
        let render_counts = KUSTOMIZE_VERSIONS.map(|version| {
            assert_output_matches_control(
                &run_build(&subject, version).assert_success(),
                &run_build(&control, version).assert_success(),
                version,
            );
            subject.read_file("calls").lines().count()
        });
        assert_eq!(render_counts, [2, 1, 1]);
    }
}

const RANDOM_CHART_FIELDS: &str =
    "helmCharts: [{name: shop, valuesInline: {isRandom: true}}]\ntransformers: [unlist.yaml]";

#[test]
fn output_never_mixes_two_renderings_of_a_chart() {
    let resources = run_build(&create_chart_trees(RANDOM_CHART_FIELDS, "").0, "5.4.3")
        .assert_success()
        .parse_documents();
    assert_eq!(resources[0]["data"]["token"], resources[1]["spec"]["token"]);

    // The second build lacks the plugin's output, so it cannot replace all resources of the first.
    let (subject, _) = create_chart_trees(
        &format!("{RANDOM_CHART_FIELDS}\ngenerators: [generator.yaml]"),
        GENERATOR,
    );
    run_build(&subject, "5.4.3")
        .assert_failure(&["the chart shop, the resources whose kind ends in List cannot be \
            recovered separately"]);
}

#[test]
fn deterministic_chart_is_recovered_with_a_warning_about_a_generator_plugin() {
    let fields = "
helmCharts: [{name: shop}]
generators: [generator.yaml]
patches:
- {target: {kind: AccessControlList}, patch: '- {op: add, path: /spec/a, value: 1}'}
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: made}, type: Opaque}'
transformers: [unlist.yaml]";
    let (subject, control) = create_chart_trees(fields.trim(), GENERATOR);
    let output = run_build(&subject, "5.4.3")
        .assert_success()
        .assert_stderr_contains(&["generator.yaml:1: the generator Make make"]);
    assert_output_matches_control(&output, &run_build(&control, "5.4.3").assert_success(), fields);
    assert_eq!(output.stderr.matches("unlist: warning").count(), 1);
    assert_eq!(run_build(&subject, "5.8.1").assert_success().stderr, "");
}

#[test]
fn function_between_the_chart_and_unlist_fails_the_build() {
    let fields = "helmCharts: [{name: shop}]\ntransformers: [cat.yaml, unlist.yaml]";
    let (subject, _) = create_chart_trees(fields, "\n== app/cat.yaml\nCAT");
    run_build(&subject, "5.4.3").assert_failure(&[
        "a resource of the chart shop whose kind ends in List: the step Cat cat",
    ]);
}
