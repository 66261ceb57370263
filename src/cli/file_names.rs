//! Generates the names of the files that `--output-dir` writes.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::existing_files::ExistingFiles;
use crate::krm::{Identity, Object};
use crate::parser::Format;

/// The maximum length of one placeholder value. Three values, a number suffix and an extension fit
/// in the 255-byte limit on file names.
const MAX_VALUE_CHARACTERS: usize = 75;
/// The length at which a path segment from a template is truncated, so that a number suffix and an
/// extension fit in the same limit.
const MAX_STEM_BYTES: usize = 235;

#[derive(Clone, Debug)]
enum TemplatePart {
    Literal(String),
    Group,
    Version,
    Kind,
    Namespace,
    Name,
}

/// The parsed value of `--name`, such as `{namespace}/{kind}_{name}`.
#[derive(Clone, Debug)]
pub struct Template(Vec<TemplatePart>);

impl FromStr for Template {
    type Err = anyhow::Error;

    fn from_str(template: &str) -> Result<Self> {
        ensure!(
            template
                .split('/')
                .all(|segment| !["", ".", ".."].contains(&segment) && !segment.contains('\\')),
            "expected a relative path inside the output directory, with no backslash and no empty, \
             `.` or `..` segment"
        );
        let mut parts = Vec::new();
        for (index, text) in template.split('{').enumerate() {
            let (part, literal) = match text.split_once('}') {
                None if index == 0 => (None, text),
                Some(("group", rest)) if index > 0 => (Some(TemplatePart::Group), rest),
                Some(("version", rest)) if index > 0 => (Some(TemplatePart::Version), rest),
                Some(("kind", rest)) if index > 0 => (Some(TemplatePart::Kind), rest),
                Some(("namespace", rest)) if index > 0 => (Some(TemplatePart::Namespace), rest),
                Some(("name", rest)) if index > 0 => (Some(TemplatePart::Name), rest),
                _ => {
                    bail!(
                        "expected a placeholder in braces: {{group}}, {{version}}, {{kind}}, \
                         {{namespace}} or {{name}}"
                    )
                }
            };
            parts.extend(part.into_iter().chain([TemplatePart::Literal(literal.into())]));
        }
        Ok(Self(parts))
    }
}

/// Allocates a unique path for each resource.
#[derive(Debug)]
pub struct FileNameAllocator<'t> {
    template: Option<&'t Template>,
    /// The files in the output directory, or `None` without `--overwrite`. An existing path is
    /// reused only for the resource that its file contains.
    existing_files: Option<ExistingFiles<'t>>,
    /// The allocated paths, in lowercase and without their extensions.
    reserved_stems: HashSet<String>,
    /// Maps each lowercase stem to the last number suffix that was tried for the stem.
    last_numbers: HashMap<String, usize>,
}

impl<'t> FileNameAllocator<'t> {
    pub fn new(template: Option<&'t Template>, existing_files: Option<ExistingFiles<'t>>) -> Self {
        Self {
            template,
            existing_files,
            reserved_stems: HashSet::new(),
            last_numbers: HashMap::new(),
        }
    }

    /// Returns a path for `object`, relative to the output directory, with the extension of
    /// `format`. A collision adds a number suffix: `secret_a.yaml`, then `secret_a__2.yaml`.
    pub fn allocate_path(&mut self, object: &Object, format: Format) -> String {
        let (stem, extension) =
            (self.format_stem(object), if format == Format::Json { ".json" } else { ".yaml" });
        if let Some(existing_files) = &mut self.existing_files
            && let Some(path) = existing_files
                .take_matching_path(&format!("{stem}{extension}"), &Identity::from_document(object))
        {
            let existing_stem = path.rsplit_once('.').map_or(&*path, |(stem, _extension)| stem);
            self.reserved_stems.insert(existing_stem.to_lowercase());
            return path;
        }
        let mut candidate_stem = stem.clone();
        while !self.try_reserve_stem(&candidate_stem, extension) {
            let number = self.last_numbers.entry(stem.to_lowercase()).or_insert(1);
            *number += 1;
            candidate_stem = format!("{stem}__{number}");
        }
        candidate_stem + extension
    }

    /// Reserves `stem`. Returns `false` if `stem` is already reserved, or if a file with `stem` and
    /// `extension` exists.
    fn try_reserve_stem(&mut self, stem: &str, extension: &str) -> bool {
        let exists = self
            .existing_files
            .as_mut()
            .is_some_and(|files| files.contains_path(&format!("{stem}{extension}")));
        !exists && self.reserved_stems.insert(stem.to_lowercase())
    }

    /// Returns the path of `object` without a number suffix or an extension.
    fn format_stem(&self, object: &Object) -> String {
        let Some(Template(parts)) = self.template else {
            let parts: &[TemplatePart] = match object.namespace() {
                Some(_) => &[TemplatePart::Kind, TemplatePart::Namespace, TemplatePart::Name],
                None => &[TemplatePart::Kind, TemplatePart::Name],
            };
            return parts
                .iter()
                .map(|part| part.format_value(object))
                .collect::<Vec<_>>()
                .join("_");
        };
        let path: String = parts.iter().map(|part| part.format_value(object)).collect();
        path.split('/').map(truncate_segment).collect::<Vec<_>>().join("/")
    }
}

fn truncate_segment(segment: &str) -> String {
    let characters = segment.char_indices().take_while(|(offset, _)| *offset < MAX_STEM_BYTES);
    characters.map(|(_, character)| character).collect()
}

impl TemplatePart {
    fn format_value(&self, object: &Object) -> String {
        let (value, default_value) = match self {
            Self::Literal(text) => return text.clone(),
            Self::Group => (Some(object.group()), "core"),
            Self::Version => {
                (object.api_version.and_then(|api_version| api_version.rsplit('/').next()), "_")
            }
            Self::Kind => (object.kind, "document"),
            Self::Namespace => (object.namespace(), "_"),
            Self::Name => (object.get_name_or_generate_name(), "unnamed"),
        };
        value.filter(|text| !text.is_empty()).map_or(default_value.into(), sanitize_value)
    }
}

/// Converts `text` to a safe part of a file name: `system:Admin` becomes `system-admin`. The result
/// is lowercase because some file systems ignore case. A first character that is not an ASCII
/// letter or digit becomes `x`, so that the file is not hidden and its name does not parse as a
/// flag.
fn sanitize_value(text: &str) -> String {
    let sanitize_character = |(index, character): (usize, char)| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => character.to_ascii_lowercase(),
        _ if index == 0 => 'x',
        '.' => '.',
        _ => '-',
    };
    text.chars().take(MAX_VALUE_CHARACTERS).enumerate().map(sanitize_character).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::parser::{IndexMode, Source};

    const ROLE: &str = "\
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
";

    fn allocate_document_path(allocator: &mut FileNameAllocator, document: &str) -> String {
        let source = Source::parse("test", document.into(), IndexMode::Pruned).unwrap();
        allocator.allocate_path(&Object::new(source.roots().next().unwrap()), source.format)
    }

    fn format_secret(name: &str) -> String {
        format!("kind: Secret\nmetadata: {{name: '{name}'}}\n")
    }

    #[test]
    fn default_name_joins_kind_namespace_and_name() {
        let cases = [
            (ROLE, "role_shop_reader.yaml"),
            ("kind: Namespace\nmetadata: {name: shop}", "namespace_shop.yaml"),
            ("kind: Job\nmetadata: {generateName: backup-}", "job_backup-.yaml"),
            ("kind: Secret", "secret_unnamed.yaml"),
            ("key: value", "document_unnamed.yaml"),
            (r#"{"kind": "Secret", "metadata": {"name": "a"}}"#, "secret_a.json"),
        ];
        for (document, expected) in cases {
            let mut allocator = FileNameAllocator::new(None, None);
            assert_eq!(allocate_document_path(&mut allocator, document), expected);
        }
    }

    #[test]
    fn template_placeholders_are_replaced_by_values_or_defaults() {
        let cases = [
            ("{namespace}/{kind}/{name}", ROLE, "shop/role/reader.yaml"),
            ("{group}_{version}", ROLE, "rbac.authorization.k8s.io_v1.yaml"),
            ("Prod {kind}{name}", ROLE, "Prod rolereader.yaml"),
            ("{group}/{version}/{namespace}", "apiVersion: v1", "core/v1/_.yaml"),
            ("{version}/{kind}/{name}", "key: value", "_/document/unnamed.yaml"),
            ("{name}", "metadata: {name: ../a}", "x.-a.yaml"),
        ];
        for (template, document, expected) in cases {
            let template = template.parse().unwrap();
            let mut allocator = FileNameAllocator::new(Some(&template), None);
            assert_eq!(allocate_document_path(&mut allocator, document), expected);
        }
    }

    #[test]
    fn template_with_invalid_path_or_placeholder_is_rejected() {
        let invalid_paths = ["", "/{name}", "{name}/", "a//b", "./a", "a/../b", r"a\b"];
        let invalid_placeholders = ["{}", "{uid}", "{Name}", "{name", "name}", "{{name}}"];
        let cases = [
            (&invalid_paths[..], "expected a relative path"),
            (&invalid_placeholders[..], "{namespace}"),
        ];
        for (templates, expected_text) in cases {
            for template in templates {
                let error = template.parse::<Template>().expect_err(template).to_string();
                assert!(error.contains(expected_text), "{template}: {error}");
            }
        }
    }

    #[test]
    fn sanitized_value_is_lowercase_ascii_and_starts_with_a_letter_or_digit() {
        let cases = [
            ("system:Admin", "system-admin"),
            ("1.example.com", "1.example.com"),
            ("a/b\\c d\ne", "a-b-c-d-e"),
            ("a__2", "a--2"),
            (".hidden", "xhidden"),
            ("--flag", "x-flag"),
            ("..", "x."),
            ("été", "xt-"),
        ];
        for (text, expected) in cases {
            assert_eq!(sanitize_value(text), expected, "{text}");
        }
    }

    #[test]
    fn long_values_and_path_segments_are_truncated() {
        let cases = [
            ("{name}".to_owned(), "a".repeat(75)),
            ("{name}".repeat(4), "a".repeat(235)),
            ("b".repeat(300) + "/{kind}", "b".repeat(235) + "/secret"),
            // The last character starts at byte 234, and is not split.
            ("é".repeat(200), "é".repeat(118)),
        ];
        let document = format_secret(&"a".repeat(253));
        for (template, expected_stem) in cases {
            let template = template.parse().unwrap();
            let mut allocator = FileNameAllocator::new(Some(&template), None);
            assert_eq!(allocate_document_path(&mut allocator, &document), expected_stem + ".yaml");
        }
    }

    #[test]
    fn colliding_stems_get_increasing_number_suffixes() {
        let json_secret = r#"{"kind": "Secret", "metadata": {"name": "a-b"}}"#;
        let allocations = [
            (format_secret("a-b"), "secret_a-b.yaml"),
            (format_secret("a:b"), "secret_a-b__2.yaml"),
            (format_secret("c"), "secret_c.yaml"),
            (format_secret("A-B"), "secret_a-b__3.yaml"),
            (json_secret.into(), "secret_a-b__4.json"),
        ];
        let mut allocator = FileNameAllocator::new(None, None);
        for (document, expected) in allocations {
            assert_eq!(allocate_document_path(&mut allocator, &document), expected);
        }
    }

    #[test]
    fn existing_path_is_reused_only_for_the_same_resource() {
        let directory = tempfile::tempdir().unwrap();
        for (path, name) in [("secret_a-b.yaml", "a-b"), ("secret_a-b__2.yaml", "a:b")] {
            fs::write(directory.path().join(path), format_secret(name)).unwrap();
        }
        let allocations = [
            ("a+b", "secret_a-b__3.yaml"),
            ("a:b", "secret_a-b__2.yaml"),
            ("a-b", "secret_a-b.yaml"),
            ("a-b", "secret_a-b__4.yaml"),
        ];
        let existing_files = ExistingFiles::new(directory.path());
        let mut allocator = FileNameAllocator::new(None, Some(existing_files));
        for (name, expected) in allocations {
            assert_eq!(allocate_document_path(&mut allocator, &format_secret(name)), expected);
        }
    }
}
