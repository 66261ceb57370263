//! A subject tree to which a fix is applied, and the control tree whose output it must then match.

use std::path::PathBuf;

use serde_json::Value;

use crate::container::DOCKER;
use crate::kustomize::EXEC_TRANSFORMER;
use crate::second_build::create_subject_and_control;
use crate::support::{CommandOutput, TestDirectory, run_unlist};
use crate::tools::{FLUX_KUSTOMIZATION, locate_flux, locate_kubectl, locate_kustomize};

pub const KUSTOMIZE_BUILD: &str = "kustomize build --enable-alpha-plugins --enable-exec app";

/// A setup script that commits the directory `remote`, and replaces `REMOTE` in
/// `app/kustomization.yaml` with its URL.
pub const REMOTE_SETUP: &str = r#"
== setup.sh
(cd remote; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm all)
sed -i "s|REMOTE|file://$PWD/remote|" app/kustomization.yaml"#;

#[derive(Clone, Debug)]
pub struct Tool {
    pub check_flags: String,
    pub programs: Vec<PathBuf>,
    /// A shell command that builds the directory `app`.
    pub build_command: String,
}

impl Tool {
    pub fn new_kustomize(version: &str) -> Self {
        Self {
            check_flags: format!("--kustomize {version}"),
            programs: vec![locate_kustomize(version)],
            build_command: KUSTOMIZE_BUILD.into(),
        }
    }

    pub fn new_kubectl() -> Self {
        Self {
            check_flags: "--kubectl 1.30".into(),
            programs: vec![locate_kubectl("1.30")],
            build_command: "kubectl kustomize app".into(),
        }
    }

    pub fn new_kubectl_with_containers() -> Self {
        Self {
            programs: vec![DOCKER.clone(), locate_kubectl("1.30")],
            build_command: "chmod -R a+rX .; kubectl kustomize --enable-alpha-plugins app".into(),
            ..Self::new_kubectl()
        }
    }

    pub fn new_flux() -> Self {
        let flags = "--path app --kustomization-file flux.yaml --dry-run";
        Self {
            check_flags: "--flux 2.8".into(),
            programs: vec![locate_flux()],
            build_command: format!("flux build kustomization app {flags}"),
        }
    }

    /// Emulates Argo CD 2.14, which runs kustomize 5.4.3 with the flags in
    /// `kustomize.buildOptions`.
    pub fn new_argo_cd() -> Self {
        Self { check_flags: "--argocd 2.14".into(), ..Self::new_kustomize("5.4.3") }
    }

    pub fn run_build(&self, directory: &TestDirectory) -> CommandOutput {
        directory.run_shell(&self.programs, &self.build_command)
    }
}

#[derive(Debug)]
pub struct Case {
    pub subject: TestDirectory,
    /// The same tree with kinds that end in `Lisz`, and an empty transformer file.
    pub control: TestDirectory,
    pub tool: Tool,
    pub control_tool: Tool,
}

impl Case {
    pub fn new(tree: &str, tool: Tool) -> Self {
        Self::with_transformer(tree, EXEC_TRANSFORMER, tool)
    }

    /// Creates a case in which each `unlist.yaml` that `tree` lists contains `transformer`.
    pub fn with_transformer(tree: &str, transformer: &str, tool: Tool) -> Self {
        let (subject, control) = create_subject_and_control(tree, transformer);
        for directory in [&subject, &control] {
            if !directory.resolve_path("flux.yaml").exists() {
                directory.write_file("flux.yaml", FLUX_KUSTOMIZATION);
            }
        }
        Self { subject, control, control_tool: tool.clone(), tool }
    }

    pub fn run_check(&self) -> CommandOutput {
        self.subject.run_shell(&[], &format!("unlist --check {} app", self.tool.check_flags))
    }

    /// Asserts that the check fails and prints `expected_fix`. Returns the findings.
    #[track_caller]
    pub fn assert_check_fails(&self, expected_fix: &str) -> String {
        let CommandOutput { code, stdout, stderr } = self.run_check();
        assert!(code != Some(0) && stdout.contains(expected_fix), "{stdout}{stderr}");
        stdout
    }

    /// Asserts that the build fails with an unlist error that contains `expected_fix`. Returns that
    /// error.
    #[track_caller]
    pub fn assert_build_fails(&self, expected_fix: &str) -> String {
        let CommandOutput { code, stderr, .. } = self.tool.run_build(&self.subject);
        let error = stderr.lines().find(|line| line.starts_with("unlist: error"));
        assert!(
            code != Some(0) && error.is_some_and(|line| line.contains(expected_fix)),
            "{stderr}"
        );
        error.unwrap().into()
    }

    /// Runs `script` in the subject's directory `app`.
    #[track_caller]
    pub fn edit_subject(&self, script: &str) {
        self.subject.run_shell(&self.tool.programs, &format!("cd app\n{script}")).assert_success();
    }

    /// Runs `script` in the directory `app` of the subject and of the control, for a fix that
    /// changes the expected output.
    #[track_caller]
    pub fn edit_subject_and_control(&self, script: &str) {
        self.edit_subject(script);
        self.control.run_shell(&[], &format!("cd app\n{script}")).assert_success();
    }

    /// Asserts that the check passes, and that the subject and the control build the same
    /// resources.
    #[track_caller]
    pub fn assert_fixed(&self) {
        self.run_check().assert_success();
        self.assert_matches_control();
    }

    #[track_caller]
    pub fn assert_matches_control(&self) {
        let (subject, control) =
            (self.tool.run_build(&self.subject), self.control_tool.run_build(&self.control));
        assert_same_resources(&subject.assert_success(), &control.assert_success());
    }
}

/// Asserts that `subject` and `control` have the same resources. Ignores their order, `Lisz`
/// instead of `List`, and the labels that Flux adds.
#[track_caller]
pub fn assert_same_resources(subject: &CommandOutput, control: &CommandOutput) {
    let normalize_resources = |output: &CommandOutput| {
        let documents = output.parse_documents().into_iter().map(remove_flux_labels);
        let mut texts: Vec<_> =
            documents.map(|document| document.to_string().replace("Lisz", "List")).collect();
        texts.sort();
        texts
    };
    assert!(!control.parse_documents().is_empty(), "the control has no resources");
    assert_eq!(normalize_resources(subject), normalize_resources(control));
}

fn remove_flux_labels(mut resource: Value) -> Value {
    if let Some(Value::Object(labels)) = resource.pointer_mut("/metadata/labels") {
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));
        if labels.is_empty() {
            resource["metadata"].as_object_mut().unwrap().remove("labels");
        }
    }
    resource.sort_all_objects();
    resource
}

pub fn generate_container_transformer() -> String {
    run_unlist(&["--generate", "transformer", "--image", "unlist:local"], "")
        .assert_success()
        .stdout
}

/// Returns the first backtick-quoted span in `text` that starts with `prefix`.
#[track_caller]
pub fn find_code<'t>(text: &'t str, prefix: &str) -> &'t str {
    let code = text.split('`').skip(1).step_by(2).find(|code| code.starts_with(prefix));
    code.unwrap_or_else(|| panic!("no `{prefix}…` in:\n{text}"))
}

/// Returns the last line of `findings` that starts with `prefix`.
#[track_caller]
pub fn find_line<'t>(findings: &'t str, prefix: &str) -> &'t str {
    let line = findings.lines().rfind(|line| line.starts_with(prefix));
    line.unwrap_or_else(|| panic!("no line `{prefix}…` in:\n{findings}"))
}
