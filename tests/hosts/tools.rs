//! The paths of the installed hosts, and the fixtures that several test modules share.

use std::path::PathBuf;

use crate::support::{TestDirectory, resolve_project_path};

pub const KUSTOMIZE_VERSIONS: [&str; 3] = ["5.4.3", "5.7.1", "5.8.1"];

/// A shell command that makes Helm store its plugins, cache and config in the working directory.
pub const HELM_HOME: &str =
    "export HELM_DATA_HOME=$PWD/data HELM_CACHE_HOME=$PWD/cache HELM_CONFIG_HOME=$PWD/config";

/// Returns the `bin` directory of `package`. Panics if `package` is not installed.
pub fn locate_tool(package: &str) -> PathBuf {
    let hosts_directory = std::env::var_os("UNLIST_HOSTS")
        .map_or_else(|| resolve_project_path("target/hosts"), Into::into);
    let bin_directory = hosts_directory.join(package).join("bin");
    assert!(
        bin_directory.is_dir(),
        "{} is missing; run .ci/install-hosts",
        bin_directory.display()
    );
    bin_directory
}

pub fn locate_kustomize(version: &str) -> PathBuf {
    locate_tool(&format!("kustomize-{version}"))
}

pub fn locate_helm(version: &str) -> PathBuf {
    locate_tool(&format!("kubernetes-helm-{version}"))
}

pub fn locate_kubectl(version: &str) -> PathBuf {
    locate_tool(&format!("kubernetes-client-{version}"))
}

pub fn locate_flux() -> PathBuf {
    locate_tool("flux-2.8")
}

pub fn locate_yq() -> PathBuf {
    locate_tool("go-yq-4.53")
}

/// Returns a test directory with world-readable copies of `paths`, which are relative to the
/// project root.
pub fn copy_project_directories(paths: &[&str]) -> TestDirectory {
    let directory = TestDirectory::from_files(&[]);
    let sources = paths.iter().map(|path| resolve_project_path(path));
    let mut command = std::process::Command::new("cp");
    crate::support::run_command(
        command.arg("-R").args(sources).arg(directory.resolve_path("")),
        "",
    )
    .assert_success();
    directory.run_shell(&[], "chmod -R a+rX .").assert_success();
    directory
}

/// A Flux Kustomization for `--kustomization-file`, with which `flux build` needs no cluster.
pub const FLUX_KUSTOMIZATION: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: app}}
";
