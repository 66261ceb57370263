//! Tests of the flags that select the host and its version for `--check`.

use crate::check::{ACL, DENY, assert_findings, create_repository};
use crate::support::{LIST, run_unlist};

#[test]
fn findings_depend_on_host_and_version() {
    let directory = create_repository(
        "
== acl.yaml
ACL
== kept.yaml
{apiVersion: v1, kind: List, metadata: {annotations: {helm.sh/resource-policy: keep}}, items: []}
== menu.yaml
{apiVersion: e.io/v1, kind: Menu, metadata: {name: a}, spec: {}, items: null}",
    );
    let [acl, list, menu] =
        ["acl.yaml:1 dropped-resource", "kept.yaml:1 unsplit-list", "menu.yaml:1 taken-for-list"];
    let hosts: [(&str, &[&str]); 14] = [
        ("", &[acl, list, menu]),
        ("--kustomize v5.0.4-0.20230601165947-6ce0bf390ce3", &[acl]),
        ("--kustomize 5.5.0", &[]),
        ("--kubectl 'Client Version: v1.31.2'", &[menu]),
        ("--kubectl 1.32", &[menu]),
        ("--flux flux-v2.4.0", &[acl]),
        ("--flux v2.5.1", &[]),
        ("--argocd 'argocd-server: v2.14.9+38985bd'", &[menu]),
        ("--argocd 7", &[menu]),
        ("--flux 4.0", &[]),
        ("--kubectl 'Client Version: version.Info{Major:\"1\", GitVersion:\"v1.27.1\"}'", &[menu]),
        ("--kustomize 'Client Version: v1.31.2 Kustomize Version: v5.4.2'", &[acl]),
        ("--helm v3.15.1+ge211f2a", &[menu]),
        ("--helm 4", &["kept.yaml:1 helm-annotation-lost", menu]),
    ];
    for (host, expected) in hosts {
        assert_findings(&directory, &format!("{host} *.yaml"), expected);
    }
    for (flag, version, hint) in [
        ("--kustomize", "1.33", "--kubectl"),
        ("--kubectl", "5.4.3", "--kustomize"),
        ("--kustomize", "5", "5.5"),
    ] {
        assert_eq!(
            run_unlist(&["--check", flag, version], "").assert_stderr_contains(&[hint]).code,
            Some(2)
        );
    }
}

#[test]
fn cluster_version_takes_precedence_over_client_version() {
    let directory =
        create_repository("\n== kustomization.yaml\nresources: [r.yaml]\n== r.yaml\nACL");
    let dropped = ["./r.yaml:1 dropped-resource"];
    let flux_output = "flux: v2.8.8\ndistribution: flux-v2.4.0\nhelm-controller: v1.1.0";
    assert_findings(&directory, &format!(". --flux '{flux_output}'"), &dropped);
    assert_findings(&directory, ". --flux 'flux: v2.4.0\ndistribution: flux-v2.5.0'", &[]);
    assert_findings(
        &directory,
        r#". --flux '{"distribution": "flux-v2.4.0", "flux": "v2.8.8"}'"#,
        &dropped,
    );
    let argo_cd_output = "argocd: v3.1.0+abc\n  GoVersion: go1.24.4\nargocd-server: v2.14.9+def\n  Kustomize Version: v5.4.3";
    assert_findings(&directory, &format!(". --argocd '{argo_cd_output}'"), &dropped);
    let output = run_unlist(&["--check", "--flux", "flux: v2.8.8\nhelm-controller: v0.36.2"], "");
    assert_eq!(output.assert_stderr_contains(&["the cluster's version"]).code, Some(2));
}

#[test]
fn output_with_only_the_client_version_is_rejected() {
    for (flag, version_output) in [
        ("--flux", "flux: v2.8.8\n"),
        ("--flux", "flux version 2.8.8"),
        ("--flux", r#"{"flux":"v2.8.8"}"#),
        ("--argocd", "argocd: v3.1.8+becb020\n  GoVersion: go1.24.6\n"),
        ("--argocd", "argocd: v3.1.8\nfailed to connect to server: dial tcp 192.0.2.1:443"),
        ("--argocd", r#"{"client": {"Version": "v3.1.8"}}"#),
    ] {
        let output = run_unlist(&["--check", flag, version_output], LIST)
            .assert_stderr_contains(&["the cluster's version"]);
        assert_eq!(output.code, Some(2), "{version_output}");
    }
    let with_server = r#"{"client": {"Version": "v3.1.8"}, "server": {"Version": "v2.14.9"}}"#;
    assert!(
        run_unlist(&["--check", "--argocd", with_server], DENY).stdout.contains("Argo CD 2.14")
    );
}

#[test]
fn build_date_is_not_parsed_as_kustomize_version() {
    let version_output = "{Version:unknown GitCommit:$Format:%H$ BuildDate:1970-01-01T00:00:00Z GoOs:linux GoArch:amd64}";
    let output = run_unlist(&["--check", "--kustomize", version_output], ACL)
        .assert_stderr_contains(&["such as 5.4.3"]);
    assert_eq!(output.code, Some(2));
    let version_output = version_output.replace("unknown", "kustomize/v4.5.7");
    assert!(
        run_unlist(&["--check", "--kustomize", &version_output], ACL)
            .stdout
            .contains("kustomize 4.5")
    );
}

#[test]
fn invalid_version_error_shows_example_for_same_tool() {
    for (flag, example) in [
        ("--kustomize", "5.4.3"),
        ("--kubectl", "1.31.2"),
        ("--flux", "2.4.0"),
        ("--argocd", "2.14.9"),
        ("--helm", "4.2.0"),
    ] {
        for invalid_version in ["", "latest"] {
            let output = run_unlist(&["--check", flag, invalid_version], "");
            assert_eq!(
                output.assert_stderr_contains(&[&format!("such as {example}")]).code,
                Some(2)
            );
        }
        run_unlist(&["--check", flag, example], "{apiVersion: v1, kind: Pod, metadata: {name: a}}")
            .assert_success();
    }
}
