//! Tests that the docs, the examples and the Helm plugin manifest are consistent with the code.

use std::fs;

use crate::support::resolve_project_path;

fn read_project_file(path: &str) -> String {
    fs::read_to_string(resolve_project_path(path)).unwrap()
}

#[test]
fn example_transformer_files_end_with_expected_steps() {
    let steps = read_project_file("src/kustomize/model/steps.yaml");
    for example in ["exec", "container/prod", "overlay/unlist", "files", "chain", "chain/workloads"]
    {
        assert!(
            read_project_file(&format!("kustomization-examples/{example}/unlist.yaml"))
                .ends_with(&steps),
            "{example}"
        );
    }
}

#[test]
fn result_codes_are_all_documented() {
    let (docs, source) = (
        ["rules", "results", "check"]
            .map(|page| read_project_file(&format!("docs/{page}.md")))
            .concat(),
        read_project_file("src/report/reason.rs"),
    );
    let codes: Vec<_> =
        source.lines().filter_map(|line| line.split_once(" = \"")?.1.strip_suffix("\",")).collect();
    assert!(codes.contains(&"core-list"));
    for code in codes {
        assert!(docs.contains(&format!("`{code}`")), "{code}");
    }
}

#[test]
fn helm_plugin_version_matches_crate_version() {
    assert!(read_project_file("helm-plugin/plugin.yaml").contains(concat!(
        "\nversion: ",
        env!("CARGO_PKG_VERSION"),
        "\n"
    )));
}
