//! Tests of `--check` on Helm releases and on the output of `helm template`.

use crate::check::{ACL, assert_findings};
use crate::support::{TestDirectory, run_unlist};

#[test]
fn helm_release_warning_suggests_chart_check_command_up_to_flux_2_4() {
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}";
    let directory = TestDirectory::from_files(&[("release.yaml", release)]);
    let command = "`helm template … | unlist --check --flux 2.4.0`";
    assert_findings(&directory, ". --flux 2.4", &[])
        .assert_stderr_contains(&["release.yaml:1: HelmRelease a", command]);
    for host in ["--flux 2.5", "--argocd 2.14"] {
        assert_eq!(assert_findings(&directory, &format!(". {host}"), &[]).stderr, "");
    }
    let findings =
        run_unlist(&["--check", "--flux", "2.4.0"], format!("# Source: c/a.yaml\n{ACL}")).stdout;
    assert!(
        findings.contains("Copy only that resource to a file") && !findings.contains("ListX"),
        "{findings}"
    );
}

#[test]
fn helm_release_with_escape_sequence_in_group_is_detected() {
    let release =
        r#"{apiVersion: "helm\u002etoolkit.fluxcd.io/v2", kind: HelmRelease, metadata: {name: a}}"#;
    run_unlist(&["--check", "--flux", "2.4.0"], release)
        .assert_success()
        .assert_stderr_contains(&["HelmRelease a deploys a chart that is not inspected"]);
}

const KEPT_LIST: &str = "\
apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/resource-policy: keep}}
items: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]
";

/// Formats `documents`, which are `(template name, content)` pairs, as `helm template` output.
fn format_helm_output(documents: &[(&str, &str)]) -> String {
    let format_document =
        |(name, content): &(&str, &str)| format!("---\n# Source: c/templates/{name}\n{content}\n");
    String::from_iter(documents.iter().map(format_document)).trim_end().to_owned() + "\n"
}

#[test]
fn helm_4_findings_apply_from_flux_2_8_to_chart_output_only() {
    let directory = TestDirectory::from_files(&[
        ("rendered/list.yaml", &format_helm_output(&[("list.yaml", KEPT_LIST)])),
        ("list.yaml", KEPT_LIST),
    ]);
    assert_findings(
        &directory,
        "--flux 2.8 < rendered/list.yaml",
        &["stdin:3 helm-annotation-lost"],
    );
    assert_findings(
        &directory,
        "--flux 2.8 rendered/list.yaml",
        &["rendered/list.yaml:3 helm-annotation-lost"],
    );
    for arguments in [
        "--flux 2.7 < rendered/list.yaml",
        "--flux 2.8 < list.yaml",
        "--flux 2.8 list.yaml",
        "--flux 2.8 rendered",
    ] {
        assert_findings(&directory, arguments, &[]);
    }
    directory.write_file("rendered/kustomization.yaml", "resources: [list.yaml]");
    assert_findings(&directory, "--flux 2.8 rendered rendered/list.yaml", &[]);
}

const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: s}}\n";

fn format_config_map(value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  config: {value}")
}

/// Asserts that checking `helm_output` reports `helm-value-changed`, without the field's value,
/// with each of `affected_flags`, and reports no finding with each of `unaffected_flags`.
#[track_caller]
fn assert_affected_versions(helm_output: &str, affected_flags: &[&str], unaffected_flags: &[&str]) {
    let directory = TestDirectory::from_files(&[("output", helm_output)]);
    for flag in affected_flags {
        let output = assert_findings(
            &directory,
            &format!("{flag} < output"),
            &["stdin:3 helm-value-changed"],
        );
        assert!(output.stdout.contains("`data.config` of ConfigMap a in c/templates/a.yaml"));
        assert!(!output.stdout.contains("secret"));
    }
    for flag in unaffected_flags {
        assert_findings(&directory, &format!("{flag} < output"), &[]);
    }
}

#[test]
fn block_scalar_before_separator_is_reported_for_versions_that_trim_it() {
    let config_map = format_config_map("|\n    secret");
    let helm_output =
        format_helm_output(&[("a.yaml", &config_map), ("a.yaml", SERVICE), ("b.yaml", SERVICE)]);
    for helm_output in [helm_output.replace('\n', "\r\n"), helm_output] {
        assert_affected_versions(
            &helm_output,
            &[
                "--helm 4.2.0",
                "--helm 4.2.3",
                "--helm 4.2",
                "--helm 4",
                "--flux 2.8.3",
                "--flux 2.9.2",
            ],
            &[
                "--helm 3.15.1",
                "--helm 4.1.4",
                "--flux 2.7.5",
                "--flux 2.8.2",
                "--flux 2.9.3",
                "--argocd 3.1",
            ],
        );
    }
}

#[test]
fn block_scalar_with_final_line_break_is_reported_only_if_all_documents_are_trimmed() {
    let config_map = format_config_map("|\n    secret\n");
    assert_affected_versions(
        &format_helm_output(&[("a.yaml", &config_map), ("b.yaml", SERVICE)]),
        &["--flux 2.8.3", "--flux 2.8.5", "--flux 2.8"],
        &[
            "--helm 4",
            "--helm 4.2.0",
            "--helm 4.2.4",
            "--flux 2.8.2",
            "--flux 2.8.6",
            "--flux 2.10",
        ],
    );
}

#[test]
fn template_without_final_line_break_is_reported_for_all_helm_4_versions() {
    let config_map = format_config_map("|\n    secret");
    assert_affected_versions(
        &format_helm_output(&[("a.yaml", &config_map), ("b.yaml", SERVICE), ("c.yaml", SERVICE)]),
        &["--helm 4.1.3", "--helm 4.2.0", "--helm 4.3.3", "--flux 2.10.2"],
        &["--helm 3"],
    );
}

#[test]
fn folded_scalar_with_indented_line_is_reported_for_all_helm_4_versions() {
    let config_map = format_config_map(">-\n    secret\n      b\n");
    assert_affected_versions(
        &format_helm_output(&[("a.yaml", &config_map)]),
        &["--helm 4.0.0", "--helm 4.3.3", "--flux 2.8.0", "--flux 2.10.2"],
        &["--helm 3", "--flux 2.7"],
    );
}

#[test]
fn document_ending_trimmed_from_helm_output_produces_warning() {
    let config_map = format_config_map("|\n    secret");
    let last_document = format_helm_output(&[("a.yaml", &config_map)]);
    run_unlist(&["--check", "--helm", "4.2.0"], last_document)
        .assert_success()
        .assert_stderr_contains(&["--output-dir"]);
    // Helm 3 trims every document.
    let helm_3_output = format_helm_output(&[("a.yaml", &config_map), ("b.yaml", SERVICE)]);
    run_unlist(&["--check", "--flux", "2.8.8"], helm_3_output)
        .assert_success()
        .assert_stderr_contains(&["does not show"]);
}
