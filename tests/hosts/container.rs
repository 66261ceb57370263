//! Tests the container image, which is the Dockerfile's final stage with a locally built static
//! binary.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use crate::second_build::{
    assert_output_matches_control, create_subject_and_control, list_control_cases,
};
use crate::support::{CommandOutput, TestDirectory, resolve_project_path, run_command};
use crate::tools::{
    KUSTOMIZE_VERSIONS, copy_project_directories, locate_kubectl, locate_kustomize,
};

/// podman settings that also work inside another container.
const CONTAINERS_CONF: &str = "[containers]\ndefault_ulimits = [\"nofile=1024:1024\", \"nproc=1024:1024\"]\n[engine]\nruntime = \"runc\"\n";

const EXAMPLE: &str = "kustomization-examples/container";

/// A directory with a `docker` script that runs podman. The first access builds the image
/// `unlist:local`.
pub static DOCKER: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    let directory = resolve_project_path("target/container");
    fs::create_dir_all(directory.join("build")).unwrap();
    fs::write(directory.join("containers.conf"), CONTAINERS_CONF).unwrap();
    let docker = directory.join("docker");
    fs::write(
        &docker,
        "#!/bin/sh\nCONTAINERS_CONF=$(dirname \"$(realpath \"$0\")\")/containers.conf exec podman \"$@\"\n",
    )
    .unwrap();
    fs::set_permissions(&docker, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    // conda-forge's static kustomize replaces the binary that the Dockerfile compiles.
    let prebuilt_kustomize =
        locate_kustomize(parse_dockerfile_kustomize_version()).join("kustomize");
    fs::copy(prebuilt_kustomize, directory.join("build/kustomize")).unwrap();
    let script = "container/build-static target/container/build/unlist && \
                  target/container/docker build --tag unlist:local \
                  --build-context build=target/container/build \
                  --build-context kustomize=target/container/build .";
    run_command(Command::new("sh").args(["-c", script]).current_dir(resolve_project_path("")), "")
        .assert_success();
    directory
});

fn parse_dockerfile_kustomize_version() -> &'static str {
    let (_, remainder) = include_str!("../../Dockerfile").split_once("kustomize/v5@v").unwrap();
    remainder.split_whitespace().next().unwrap()
}

/// Returns a shell command that selects podman as kpt's container runtime.
pub fn format_kpt_runtime_exports() -> String {
    format!(
        "export CONTAINERS_CONF={}/containers.conf KPT_FN_RUNTIME=podman KRM_FN_RUNTIME=podman",
        DOCKER.display()
    )
}

pub const REPOSITORY_MOUNT: &str = r#"--mount type=bind,src="$PWD",dst=/repo"#;

/// Builds with each of `KUSTOMIZE_VERSIONS`, with container functions enabled.
fn build_with_all_versions(directory: &TestDirectory, arguments: &str) -> [CommandOutput; 3] {
    let script = format!("kustomize build --enable-alpha-plugins {arguments}");
    KUSTOMIZE_VERSIONS
        .map(|version| directory.run_shell(&[DOCKER.clone(), locate_kustomize(version)], &script))
}

#[test]
fn image_is_under_30_mb_has_a_version_label_and_runs_as_nobody() {
    let format = r#"{{.Size}} {{.Config.User}} {{.Config.WorkingDir}} {{index .Labels "org.opencontainers.image.version"}}"#;
    let output = run_command(
        Command::new(DOCKER.join("docker")).args([
            "image",
            "inspect",
            "--format",
            format,
            "unlist:local",
        ]),
        "",
    )
    .assert_success();
    let (size, other_fields) = output.stdout.trim().split_once(' ').unwrap();
    assert!(size.parse::<u64>().unwrap() < 30_000_000, "{size} bytes");
    assert_eq!(other_fields, concat!("nobody /src ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn container_example_matches_expected_output_under_kustomize_and_kubectl() {
    let (directory, arguments) =
        (copy_project_directories(&[EXAMPLE]), format!("{REPOSITORY_MOUNT} container/prod"));
    let kubectl_outputs = ["1.30", "1.34"].map(|version| {
        let script = format!("kubectl kustomize --enable-alpha-plugins {arguments}");
        directory.run_shell(&[DOCKER.clone(), locate_kubectl(version)], &script)
    });
    for output in build_with_all_versions(&directory, &arguments).into_iter().chain(kubectl_outputs)
    {
        assert_eq!(output.assert_success().stdout, directory.read_file("container/expected.yaml"));
    }
}

#[test]
fn missing_directory_mount_fails_the_build_unless_recovery_is_disabled() {
    let directory = copy_project_directories(&[EXAMPLE]);
    let transformer_without_mount = directory
        .read_file("container/prod/unlist.yaml")
        .replace("        mounts:\n        - {type: bind, src: ., dst: /src}\n", "");
    directory.write_file("container/prod/unlist.yaml", &transformer_without_mount);
    for output in build_with_all_versions(&directory, "container/prod") {
        output.assert_failure(&["mounts: [{type: bind, src: ., dst: /src}]"]);
    }
    let transformer_without_recovery =
        transformer_without_mount.replacen("---", "spec: {recover: false}\n---", 1);
    directory.write_file("container/prod/unlist.yaml", transformer_without_recovery);
    assert_eq!(
        build_with_all_versions(&directory, "container/prod")
            .map(|output| output.assert_success().parse_names().len()),
        [1, 2, 2]
    );
}

#[test]
fn unmounted_base_fails_the_build_unless_the_input_contains_a_list_like_resource() {
    let directory = copy_project_directories(&[EXAMPLE]);
    // In the container, `../src` resolves to `/src`, which is the mount point itself.
    directory
        .run_shell(&[], "cd container; mv base src; sed -i s/base/src/ prod/kustomization.yaml")
        .assert_success();
    let [old_output, newer_outputs @ ..] = build_with_all_versions(&directory, "container/prod");
    old_output.assert_failure(&["has not mounted ../src", REPOSITORY_MOUNT]);
    for output in newer_outputs {
        assert_eq!(output.assert_success().stdout, directory.read_file("container/expected.yaml"));
    }
    // This mount does not contain the kustomization.
    let [old_output, ..] = build_with_all_versions(
        &directory,
        "--mount type=bind,src=$PWD/container/src,dst=/repo container/prod",
    );
    old_output.assert_failure(&[REPOSITORY_MOUNT]);
}

/// Returns the version, the `bin` directory and the build command of each host that runs the image.
fn list_hosts() -> [(&'static str, std::path::PathBuf, &'static str); 4] {
    [
        ("1.30", locate_kubectl("1.30"), "kubectl kustomize"),
        ("5.4.3", locate_kustomize("5.4.3"), "kustomize build"),
        ("1.34", locate_kubectl("1.34"), "kubectl kustomize"),
        ("5.8.1", locate_kustomize("5.8.1"), "kustomize build"),
    ]
}

/// Asserts that each host builds the same resources from `tree` as from its control. A directive in
/// `tree` makes the subject or the control build an expected failure under the listed versions:
///
/// ```text
/// Fails in a container under 1.30 5.4.3: substring of unlist's error
/// Has no control under 1.30: substring of the host's error
/// ```
fn assert_container_build_matches_control(tree: &str, arguments: &str) {
    let generate_output =
        crate::support::run_unlist(&["--generate", "transformer", "--image", "unlist:local"], "");
    let (subject, control) =
        create_subject_and_control(tree, &generate_output.assert_success().stdout);
    subject.run_shell(&[], "chmod -R a+rX .").assert_success();
    for (version, bin_directory, command) in list_hosts() {
        let find_expected_error = |prefix: &str| {
            let line = tree.lines().find_map(|line| line.strip_prefix(prefix))?;
            let (versions, expected_error) = line.split_once(": ").unwrap();
            versions.contains(version).then_some(expected_error)
        };
        let (tools, script) = (
            [DOCKER.clone(), bin_directory],
            format!("{command} --enable-alpha-plugins {arguments}"),
        );
        let run_build = |directory: &TestDirectory| directory.run_shell(&tools, &script);
        if let Some(expected_error) = find_expected_error("Fails in a container under") {
            run_build(&subject).assert_failure(&[expected_error]);
        } else if let Some(expected_error) = find_expected_error("Has no control under") {
            run_build(&control).assert_failure(&[expected_error]);
        } else {
            assert_output_matches_control(
                &run_build(&subject).assert_success(),
                &run_build(&control).assert_success(),
                &format!("{version}: {tree}"),
            );
        }
    }
}

#[test]
fn container_recovery_matches_the_control_for_every_case_and_host() {
    // kubectl runs no exec functions, and a symlink to an absolute path resolves outside the mount.
    let needs_host_access = |case: &&str| case.contains("\nCAT") || case.contains("$PWD");
    for case in list_control_cases().filter(|case| !needs_host_access(case)) {
        assert_container_build_matches_control(case, &format!("{REPOSITORY_MOUNT} app"));
    }
}

#[test]
fn identical_overlays_resolve_their_own_bases_in_a_repository_mount() {
    let overlay = "{namespace: shop, resources: [../base], transformers: [../../unlist]}";
    let tree = format!(
        "
== unlist/kustomization.yaml
resources: [unlist.yaml]
== a/app/kustomization.yaml
{overlay}
== a/base/kustomization.yaml
{{resources: [r.yaml], namePrefix: a-}}
== a/base/r.yaml
ACL
== b c/app/kustomization.yaml
{overlay}
== b c/base/kustomization.yaml
{{resources: [r.yaml], namePrefix: b-}}
== b c/base/r.yaml
DENY
---
WEB"
    );
    for overlay in ["a/app", "'b c/app'"] {
        assert_container_build_matches_control(&tree, &format!("{REPOSITORY_MOUNT} {overlay}"));
    }
}

#[test]
fn overlay_patch_applies_to_a_resource_recovered_in_an_unmounted_base() {
    let tree = "
== base/kustomization.yaml
{resources: [r.yaml], transformers: [unlist.yaml]}
== base/r.yaml
DENY
== app/kustomization.yaml
{resources: [../base, r.yaml], patches: [{path: p.yaml}], transformers: [unlist.yaml]}
== app/p.yaml
{apiVersion: e.io/v1, kind: DenyList, metadata: {name: deny}, spec: {size: 2}}
== app/r.yaml
{apiVersion: e.io/v1, kind: DenyList, metadata: {name: own}, items: []}";
    let (subject, control) = create_subject_and_control(
        tree,
        include_str!("../../kustomization-examples/container/prod/unlist.yaml"),
    );
    subject.run_shell(&[], "chmod -R a+rX .").assert_success();
    // Skip 5.4.3, which fails on this patch even without unlist.
    for (subject, control) in build_with_all_versions(&subject, "app")
        .into_iter()
        .zip(build_with_all_versions(&control, "app"))
        .skip(1)
    {
        assert_output_matches_control(&subject.assert_success(), &control.assert_success(), tree);
    }
}

#[test]
fn kpt_runs_the_image_and_prints_its_help() {
    let directory = copy_project_directories(&["kustomization-examples/kpt-pipeline/package"]);
    let run_kpt = |arguments: &str| {
        let runtime_setup = format_kpt_runtime_exports();
        directory
            .run_shell(
                &[],
                &format!("{runtime_setup}; kpt fn {arguments} --image localhost/unlist:local"),
            )
            .assert_success()
    };
    run_kpt("eval package --image-pull-policy never");
    assert_eq!(directory.read_file("package/roles.yaml").matches("kind: Role\n").count(), 2);
    assert!(run_kpt("doc").stdout.contains("kind: Unlist"));
}
