//! Finds the caller among the ancestor processes. Requires `/proc`, so it finds none outside Linux.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use log::debug;
use memchr::memmem;

use crate::kustomize::analysis::KustomizeVersion;
use crate::kustomize::model::Loader;
use crate::system::parse_first_version;

/// An ancestor process whose arguments include `build` and `--enable-exec`.
#[derive(Debug)]
pub struct BuildProcess {
    /// The process's directory, such as `/proc/42`.
    proc_directory: PathBuf,
    arguments: Vec<String>,
    /// The cached result of [`Self::detect_major_version`].
    major_version: OnceCell<Option<u8>>,
}

/// The caller's Helm settings.
#[derive(Debug)]
pub struct HelmFlags {
    pub command: String,
    pub working_directory: PathBuf,
    /// The flags that kustomize forwards to `helm template`.
    pub template_flags: Vec<String>,
}

/// The ancestor processes that have the arguments of a kustomize build, nearest first.
#[derive(Debug)]
pub struct AncestorProcesses(Vec<BuildProcess>);

impl AncestorProcesses {
    pub fn from_proc() -> Self {
        let parent = find_parent_process(Path::new("/proc/self"));
        let processes =
            std::iter::successors(parent, |proc_directory| find_parent_process(proc_directory));
        let ancestors = Self(processes.filter_map(BuildProcess::from_proc_directory).collect());
        debug!("{}", ancestors.format_caller());
        ancestors
    }

    /// Describes the result of [`Self::find_kustomize`] for the debug log.
    fn format_caller(&self) -> String {
        let Some(caller) = self.find_kustomize() else {
            return "no ancestor process in /proc is `kustomize build --enable-exec`".into();
        };
        let symlink = caller.get_executable_path();
        let executable = fs::read_link(&symlink).unwrap_or(symlink);
        let (executable, process) = (executable.display(), caller.proc_directory.display());
        format!("the calling kustomize is {executable}, found as the ancestor process {process}")
    }

    /// Returns the nearest process whose executable is kustomize. A wrapper script can have the
    /// same arguments, and must never be run for the second build.
    pub fn find_kustomize(&self) -> Option<&BuildProcess> {
        self.0.iter().find(|candidate| candidate.detect_major_version().is_some())
    }

    /// Whether the caller is kustomize 4 or older and the working directory is not the root of its
    /// build. kustomize 4 starts a function in the directory of the base that it loaded last, so
    /// only the build root is certain to be correct.
    pub fn may_have_wrong_working_directory(&self) -> bool {
        let Some(nearest) = self.0.first() else { return false };
        let is_working_directory = |path: &str| {
            same_file::is_same_file(nearest.proc_directory.join("cwd").join(path), ".")
                .unwrap_or(false)
        };
        let is_build_root = is_working_directory(".")
            || nearest.arguments.iter().any(|argument| is_working_directory(argument));
        !is_build_root && nearest.detect_major_version().is_some_and(|major| major < 5)
    }
}

impl BuildProcess {
    /// Returns `None` if the command line in `proc_directory` is unreadable or is not that of a
    /// build.
    fn from_proc_directory(proc_directory: PathBuf) -> Option<Self> {
        let raw_command_line = fs::read(proc_directory.join("cmdline")).ok()?;
        let command_line = String::from_utf8_lossy(&raw_command_line);
        let arguments: Vec<String> =
            command_line.split_terminator('\0').skip(1).map(Into::into).collect();
        let is_build = arguments.iter().any(|argument| argument == "build")
            && arguments.iter().any(|argument| argument.starts_with("--enable-exec"));
        is_build.then_some(Self { proc_directory, arguments, major_version: OnceCell::new() })
    }

    pub fn get_executable_path(&self) -> PathBuf {
        self.proc_directory.join("exe")
    }

    /// Returns kustomize's major version, or `None` if the executable is unreadable or is not
    /// kustomize. A Go binary contains its package paths, and only kustomize has the
    /// `commands/edit` package.
    fn detect_major_version(&self) -> Option<u8> {
        *self.major_version.get_or_init(|| {
            let binary = fs::read(self.get_executable_path()).ok()?;
            let package = b"sigs.k8s.io/kustomize/kustomize/v";
            memmem::find_iter(&binary, package).find_map(|start| {
                let (digit, rest) = binary[start + package.len()..].split_first()?;
                rest.starts_with(b"/commands/edit").then_some(digit.wrapping_sub(b'0'))
            })
        })
    }

    /// Runs the executable's `version` command and returns the loader of that version, or `None` if
    /// it prints no version.
    pub fn detect_loader(&self) -> Option<Loader> {
        let (major, minor, _) = read_version(&self.get_executable_path())?;
        Some(Loader::from_version((major, minor)))
    }

    /// Returns the Helm settings in `arguments`, or `None` if Helm is not enabled.
    pub fn parse_helm_flags(&self) -> Option<HelmFlags> {
        let (mut is_enabled, mut command, mut template_flags) = (false, "helm", Vec::new());
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let (flag, inline_value) = match argument.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (argument, None),
            };
            match flag {
                "--enable-helm" => {
                    is_enabled =
                        inline_value.is_none_or(|value| value.starts_with(['t', 'T', '1']));
                }
                "--helm-command" => command = inline_value.or_else(|| arguments.next())?,
                "--helm-api-versions" | "--helm-kube-version" => {
                    template_flags
                        .push(format!("{flag}={}", inline_value.or_else(|| arguments.next())?));
                }
                "--helm-debug" => template_flags.push(argument.into()),
                _ => {}
            }
        }
        let working_directory = self.proc_directory.join("cwd");
        is_enabled.then(|| HelmFlags { command: command.into(), working_directory, template_flags })
    }
}

/// Runs `program version`. Returns `None` unless that prints a version such as `v5.4.3`.
pub fn read_version(program: &Path) -> Option<KustomizeVersion> {
    let output = Command::new(program).arg("version").stdin(Stdio::null()).output().ok()?;
    let stdout = String::from_utf8(output.stdout).ok()?;
    let [major, minor, patch] = parse_first_version(&stdout)?[..] else { return None };
    debug!("`{} version` reports {major}.{minor}.{patch}", program.display());
    Some((major, minor, patch))
}

/// Returns the `/proc` directory of the parent of the process at `proc_directory`.
fn find_parent_process(proc_directory: &Path) -> Option<PathBuf> {
    let status = fs::read_to_string(proc_directory.join("status")).ok()?;
    let process_id = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    Some(Path::new("/proc").join(process_id.trim()))
}
