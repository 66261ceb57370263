//! Tests installation with `cargo install` and pre-commit, from a package archive and from a clone.

use crate::support::{LIST, TestDirectory, resolve_project_path};
use crate::tools::locate_tool;

/// Returns a script that creates `clone`, a Git repository with the project's current working tree.
/// The script also defines the shell function `commit`, and sets a shared `CARGO_TARGET_DIR`.
fn format_clone_script() -> String {
    format!(
        r#"export CARGO_TARGET_DIR='{project}target/install'
        commit() {{ git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm all; }}
        mkdir clone
        git -C '{project}' ls-files -z --cached --others --exclude-standard |
            tar -C '{project}' --null --files-from - --ignore-failed-read -cf - | tar -C clone -xf -
        (cd clone; commit)"#,
        project = resolve_project_path("").display(),
    )
}

#[test]
fn cargo_install_succeeds_from_a_package_archive_and_a_git_url() {
    let script = format!(
        r#"{}
        cargo package --quiet --manifest-path clone/Cargo.toml --no-verify
        tar -xf "$CARGO_TARGET_DIR/package/{name}.crate"
        cargo install --quiet --debug --locked --root from-archive --path {name}
        cargo install --quiet --debug --locked --root from-git --git "file://$PWD/clone"
        from-archive/bin/unlist list.yaml; echo ---; from-git/bin/unlist list.yaml"#,
        format_clone_script(),
        name = concat!("unlist-", env!("CARGO_PKG_VERSION")),
    );
    let output = TestDirectory::from_files(&[("list.yaml", LIST)]).run_shell(&[], &script);
    assert_eq!(output.assert_success().parse_names(), ["Secret/a", "Secret/b"].repeat(2));
}

#[test]
fn pre_commit_builds_and_runs_the_hooks() {
    let directory = TestDirectory::from_files(&[("app/list.yaml", LIST)]);
    let script = format!(
        r#"{}
        export PRE_COMMIT_HOME=$PWD/cache CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_OPT_LEVEL=0
        hooks="[{{id: unlist-check}}, {{id: unlist-check-system, args: [--kustomize, 5.8.1]}}]"
        echo "repos: [{{repo: $PWD/clone, rev: $(git -C clone rev-parse HEAD), hooks: $hooks}}]" > app/.pre-commit-config.yaml
        cd app; commit
        if pre-commit run --all-files; then exit 1; fi
        unlist --in-place .
        pre-commit run --all-files"#,
        format_clone_script()
    );
    let stdout =
        directory.run_shell(&[locate_tool("pre-commit-4")], &script).assert_success().stdout;
    assert_eq!(
        (stdout.matches("Failed").count(), stdout.matches("Passed").count()),
        (2, 2),
        "{stdout}"
    );
    assert!(stdout.contains("list.yaml:1: SecretList has 2 members"), "{stdout}");
}

#[test]
fn checkout_with_autocrlf_is_byte_identical() {
    let script = format!(
        "{}
        git -c core.autocrlf=true clone --quiet clone windows
        diff --recursive --brief --exclude .git clone windows",
        format_clone_script()
    );
    assert_eq!(TestDirectory::from_files(&[]).run_shell(&[], &script).assert_success().stdout, "");
}
