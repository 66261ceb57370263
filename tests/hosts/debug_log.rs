//! Tests the debug log of recovery under a real kustomize.

use crate::container::DOCKER;
use crate::kustomize::EXEC_TRANSFORMER;
use crate::support::TestDirectory;
use crate::tools::locate_kustomize;

const CONTAINER_TRANSFORMER: &str =
    include_str!("../../kustomization-examples/container/prod/unlist.yaml");

/// Every field value is `s3cret`, which the log must not contain.
const TREE: &str = "
== kustomization.yaml
resources: [acl.yaml, map.yaml]
patches:
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {patched: s3cret}}'
secretGenerator:
- {name: login, literals: [password=s3cret]}
transformers: [unlist.yaml]
== acl.yaml
{apiVersion: e.io/v1, kind: AccessControlList, metadata: {name: acl}, spec: {token: s3cret}}
== map.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {token: s3cret}}";

const GENERATOR: &str = "\
apiVersion: e.io/v1
kind: Generator
metadata:
  name: extra
  annotations:
    config.kubernetes.io/function: 'exec: {path: ./generate}'
spec: {token: s3cret}
";

#[test]
fn log_names_the_caller_files_recovered_resources_omitted_steps_and_command() {
    let directory = TestDirectory::from_tree(TREE);
    directory.write_file("unlist.yaml", EXEC_TRANSFORMER);
    directory.write_file("generator.yaml", GENERATOR);
    directory.write_file(
        "generate",
        "#!/bin/sh\necho '{apiVersion: v1, kind: Secret, metadata: {name: extra}}'\n",
    );
    directory.set_mode("generate", 0o755);
    let kustomization = directory.read_file("kustomization.yaml");
    directory.write_file("kustomization.yaml", kustomization + "generators: [generator.yaml]\n");
    let kustomize_directory = locate_kustomize("5.4.3").canonicalize().unwrap();
    let run_build = |environment: &str| {
        let script = format!("{environment} kustomize build --enable-alpha-plugins --enable-exec");
        directory.run_shell(std::slice::from_ref(&kustomize_directory), &script).assert_success()
    };

    let output = run_build("UNLIST_LOG=debug").assert_stderr_contains(&[
        &format!("the calling kustomize is {}/kustomize", kustomize_directory.display()),
        "the caller is kustomize 5.4.3 or earlier, according to its `version` command",
        "/acl.yaml\n",
        "recovering AccessControlList acl in acl.yaml",
        "the second build omits Generator extra in generator.yaml: recovery does not rerun",
        "the second build omits ConfigMap map in kustomization.yaml: the step does not affect",
        "/exe build --enable-alpha-plugins --enable-exec --load-restrictor",
    ]);
    assert!(!output.stderr.contains("s3cret"), "{}", output.stderr);

    let output_without_log = run_build("");
    assert_eq!(output.stdout, output_without_log.stdout);
    assert!(!output_without_log.stderr.contains("debug"), "{}", output_without_log.stderr);
}

#[test]
fn env_flag_enables_the_log_in_the_container() {
    let directory = TestDirectory::from_tree(TREE);
    directory.write_file("unlist.yaml", CONTAINER_TRANSFORMER);
    let script = "chmod -R a+rX . && kustomize build --enable-alpha-plugins --env UNLIST_LOG=debug";
    let output = directory
        .run_shell(&[DOCKER.clone(), locate_kustomize("5.4.3")], script)
        .assert_success()
        .assert_stderr_contains(&[
            "running in a container, which can read only /src",
            "no ancestor process in /proc is `kustomize build --enable-exec`",
            "running the second build: kustomize build",
        ]);
    assert!(!output.stderr.contains("s3cret"), "{}", output.stderr);
}
