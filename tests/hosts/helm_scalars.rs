//! Compares the block scalar findings of `--check --helm` with the output of Helm 4.2.0, with and
//! without a `cat` post-renderer.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use crate::support::TestDirectory;
use crate::support::model::{parse_json, parse_yaml};
use crate::tools::{HELM_HOME, locate_helm};

const CAT_PLUGIN: &str = "\
apiVersion: v1
type: postrenderer/v1
name: cat
version: 1.0.0
runtime: subprocess
runtimeConfig: {platformCommand: [{command: cat}]}
";

/// The names of the resources whose value Helm changes, and of those that the check reports.
#[derive(Debug)]
struct Comparison {
    changed: BTreeSet<String>,
    reported: BTreeSet<String>,
    not_inspected: BTreeSet<String>,
    findings: String,
}

fn create_chart(templates: &[String]) -> TestDirectory {
    let directory = TestDirectory::from_files(&[
        ("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}"),
        ("data/plugins/cat/plugin.yaml", CAT_PLUGIN),
    ]);
    for (index, template) in templates.iter().enumerate() {
        directory.write_file(&format!("chart/templates/{index}.yaml"), template);
    }
    directory
}

/// Returns each resource's `spec` by name. `--output-dir` writes the text that a release stores.
fn render_specs(
    directory: &TestDirectory,
    output_directory: &str,
    flags: &str,
) -> BTreeMap<String, Value> {
    let script =
        format!("{HELM_HOME}; helm template chart --output-dir {output_directory} {flags}");
    directory.run_shell(&[locate_helm("4.2.0")], &script).assert_success();
    let files = directory.read_files(output_directory).into_values();
    let resources = files.flat_map(|text| parse_yaml(&text).unwrap());
    resources
        .map(|resource| {
            (resource["metadata"]["name"].as_str().unwrap().into(), resource["spec"].clone())
        })
        .collect()
}

/// Renders `templates` with and without the post-renderer, then runs `check_command`. The command
/// may read the directory `control`, which has the files rendered without a post-renderer.
fn compare_with_helm(templates: &[String], check_command: &str) -> Comparison {
    let directory = create_chart(templates);
    let control = render_specs(&directory, "control", "");
    let post_rendered = render_specs(&directory, "post-rendered", "--post-renderer cat");
    let changed = control.keys().filter(|name| control[*name] != post_rendered[*name]);
    let script = format!("{check_command} --helm 4.2.0 --format json");
    let findings = directory.run_shell(&[locate_helm("4.2.0")], &script).stdout;
    let results = parse_json(&findings);
    let list_names = |reason: &str| {
        let results = results[0].as_array().unwrap().iter();
        results
            .filter(|result| result["tags"]["reason"] == reason)
            .map(|result| result["resourceRef"]["name"].as_str().unwrap().to_owned())
            .collect()
    };
    Comparison {
        changed: changed.cloned().collect(),
        reported: list_names("helm-value-changed"),
        not_inspected: list_names("not-inspected"),
        findings,
    }
}

const CHECK_PIPE: &str = "helm template chart | unlist --check";

fn choose_value<'c>(rng: &mut Rng, choices: &[&'c str]) -> &'c str {
    choices[rng.usize(..choices.len())]
}

fn generate_document(rng: &mut Rng, name: &str) -> String {
    let kind = choose_value(rng, &["ConfigMap", "Secret", "Widget"]);
    let hook = choose_value(rng, &["", "", "", ", annotations: {helm.sh/hook: test}"]);
    let parent = choose_value(rng, &["  key:", "  -", "- key:"]);
    let (style, chomping) = (choose_value(rng, &["|", ">"]), choose_value(rng, &["", "-", "+"]));
    let mut text = format!(
        "apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}{hook}}}\nspec:\n{parent} {style}2{chomping}"
    );
    for _ in 0..rng.usize(..5) {
        match choose_value(rng, &["a", "b c", "a", "", " indented", "# d", "a\tb", "space ", "😀"])
        {
            "" => text += "\n",
            line => text += &format!("\n    {line}"),
        }
    }
    text += choose_value(
        rng,
        &["", "", "", "\nstatus: {}", "\n# comment", "\n\n# comment\nstatus: {}"],
    );
    text + choose_value(rng, &["\n", "\n", "\n\n", "\n  \n"])
}

fn generate_template(rng: &mut Rng, template_index: usize) -> String {
    let names = (0..rng.usize(1..4)).map(|index| format!("r{template_index}-{index}"));
    let text = Vec::from_iter(names.map(|name| generate_document(rng, &name))).join("---\n");
    match rng.usize(..6) {
        0 => text.trim_end().into(),
        1 => text + "---\n",
        _ => text,
    }
}

#[test]
fn findings_match_the_values_that_helm_changes_in_generated_charts() {
    for seed in 0..3 {
        let rng = &mut Rng::with_seed(seed);
        let templates = Vec::from_iter((0..150).map(|index| generate_template(rng, index)));
        let from_files = compare_with_helm(&templates, "unlist --check control");
        assert!(from_files.changed.len() > 20, "seed {seed}");
        assert_eq!(from_files.reported, from_files.changed, "seed {seed}");
        assert_eq!(from_files.not_inspected.len(), 0, "seed {seed}");

        // The piped output does not preserve the end of the last document.
        let piped = compare_with_helm(&templates, CHECK_PIPE);
        assert!(piped.not_inspected.len() <= 1, "seed {seed}");
        assert!(piped.reported.is_subset(&piped.changed), "seed {seed}");
        assert!((&piped.changed - &piped.reported).is_subset(&piped.not_inspected), "seed {seed}");
    }
}

#[test]
fn block_scalar_fixes_preserve_the_value() {
    const KIND: &str = "kind: ConfigMap\n";
    const MOVE_KIND: &str = "move the document's `kind` line to just below the block scalar";
    let format_template = |kind_line: &str, spec: &str| {
        format!(
            "apiVersion: v1\n{kind_line}metadata: {{name: a}}\nspec: {spec}---\n\
             {{apiVersion: v1, kind: Service, metadata: {{name: b}}}}\n"
        )
    };
    let cases = [
        ("|\n  a\n", MOVE_KIND, ("", "|\n  a\nkind: ConfigMap\n")),
        ("|+\n  a\n\n# c\n", MOVE_KIND, ("", "|+\n  a\n\nkind: ConfigMap\n# c\n")),
        (">-\n  a\n   b\n", "as a literal block scalar", (KIND, "|-\n  a\n   b\n")),
    ];
    for (spec, fix, (fixed_kind_line, fixed_spec)) in cases {
        let (original, fixed) =
            ([format_template(KIND, spec)], [format_template(fixed_kind_line, fixed_spec)]);
        let before = compare_with_helm(&original, CHECK_PIPE);
        assert!(before.changed.contains("a") && before.findings.contains(fix), "{spec}");
        assert_eq!(compare_with_helm(&fixed, CHECK_PIPE).findings, "[]\n", "{spec}");

        let directory = create_chart(&original);
        let expected = render_specs(&directory, "control", "");
        assert_eq!(render_specs(&create_chart(&fixed), "out", "--post-renderer cat"), expected);
        let piped = directory
            .run_shell(&[locate_helm("4.2.0")], "helm template chart | unlist")
            .assert_success();
        assert_eq!(piped.parse_documents()[0]["spec"], expected["a"]);
    }
}
