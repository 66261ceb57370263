//! Tests of the library API and of the dependency order of modules.

use std::fs;

use unlist::{Config, ErrorKind, KindPattern, Reason, Report, Severity};

use crate::support::{LIST, create_config_with_report, format_resource_list, resolve_project_path};

#[test]
fn split_returns_typed_findings() {
    let config = create_config_with_report(Some(Report::Decisions));
    let findings = unlist::split(format!("{LIST}- ~\n").as_bytes(), &config).unwrap().findings;
    let actual = findings.iter().map(|finding| {
        (
            finding.reason,
            finding.severity,
            &*finding.resource.as_ref().unwrap().name,
            finding.position.as_ref().unwrap().line,
        )
    });
    let expected = [
        (Reason::NullMember, Severity::Warning, "", 8),
        (Reason::NamelessList, Severity::Info, "a", 4),
        (Reason::NamelessList, Severity::Info, "b", 6),
    ];
    assert_eq!(actual.collect::<Vec<_>>(), expected);
}

#[test]
fn split_returns_typed_error_with_position() {
    let cases = [
        (b"a: b\n c: d".to_vec(), ErrorKind::Syntax, 2),
        (b"a: \xff".to_vec(), ErrorKind::Encoding, 1),
        ("[".repeat(2000).into(), ErrorKind::Limit, 1),
        (b"kind: ResourceList\nitems: 5".to_vec(), ErrorKind::BadCall, 2),
        (format!("{LIST}- 5").into(), ErrorKind::BadItem, 8),
        (
            format_resource_list("", "{kind: ConfigMap, data: {files: Cargo.toml}}").into(),
            ErrorKind::BadConfig,
            4,
        ),
    ];
    for (input, kind, line) in cases {
        let error = unlist::split(&input, &Config::default()).unwrap_err();
        assert_eq!((error.kind, error.position.unwrap().line), (kind, line));
    }
}

#[test]
fn split_does_not_search_for_kustomization() {
    let resource_list =
        fs::read(resolve_project_path("tests/builds/no-list-like-resource/input.yaml")).unwrap();
    assert_eq!(
        unlist::split(&resource_list, &Config::default()).unwrap().output.as_bytes(),
        resource_list
    );
}

#[test]
fn finding_serializes_as_krm_result() {
    let split = unlist::split(format!("{LIST}- ~\n").as_bytes(), &Config::default()).unwrap();
    let expected = serde_json::json!([{
        "message": "items[2] of SecretList is null and is skipped",
        "severity": "warning",
        "resourceRef": {"apiVersion": "v1", "kind": "SecretList", "name": ""},
        "field": {"path": "items[2]"},
        "file": {"path": "stdin"},
        "tags": {"reason": "null-member", "line": "8"},
    }]);
    assert_eq!(serde_json::to_value(split.findings).unwrap(), expected);
}

#[test]
fn invalid_kind_pattern_returns_typed_error() {
    assert_eq!("a b".parse::<KindPattern>().unwrap_err().kind, ErrorKind::BadConfig);
}

/// Asserts that each module declared in `root_file` refers, in paths that start with
/// `path_prefix`, only to itself and to modules declared before it.
fn assert_module_order(root_file: &str, path_prefix: &str) {
    let root_source = fs::read_to_string(resolve_project_path(root_file)).unwrap();
    let parse_module_name = |line: &str| {
        Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned())
    };
    let layers: Vec<_> = root_source.lines().filter_map(parse_module_name).collect();
    assert!(layers.len() > 2);
    for (layer_index, layer) in layers.iter().enumerate() {
        let directory = resolve_project_path(root_file).with_file_name(layer);
        let module_path =
            if directory.is_dir() { directory } else { directory.with_extension("rs") };
        for file in ignore::Walk::new(module_path).map(|entry| entry.unwrap().into_path()) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            for path in text.split(path_prefix).skip(1) {
                let used_module =
                    path.split(|character: char| !character.is_alphanumeric()).next().unwrap();
                let is_allowed = layers[..=layer_index]
                    .iter()
                    .any(|allowed_module| allowed_module == used_module);
                assert!(is_allowed, "{} uses {path_prefix}{used_module}", file.display());
            }
        }
    }
}

#[test]
fn modules_depend_only_on_earlier_modules() {
    assert_module_order("src/lib.rs", "crate::");
    assert_module_order("src/kustomize/mod.rs", "crate::kustomize::");
}
