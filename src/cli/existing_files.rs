//! Indexes the files that already exist in the output directory, for `--overwrite`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::krm::{Identity, Object};
use crate::parser::{IndexMode, Source};
use crate::system::LimitedReader;

/// A lazily built index of `directory`. Paths are relative to `directory` and are compared
/// case-insensitively, as on some file systems.
#[derive(Debug)]
pub struct ExistingFiles<'d> {
    directory: &'d Path,
    /// The listing of each subdirectory that has been queried, keyed by a path such as `shop/`.
    listings: HashMap<String, DirectoryListing>,
}

#[derive(Debug, Default)]
struct DirectoryListing {
    /// Maps each entry's lowercase name to its actual name.
    entries: HashMap<String, String>,
    /// Maps a base name such as `a.yaml` to the numbers and names of `a__2.yaml`, `a__3.yaml` and
    /// so on.
    numbered_entries: HashMap<String, Vec<(usize, String)>>,
    /// Maps a base name such as `a.yaml` to the files with that name or a numbered variant, grouped
    /// by the resource that they contain. Filled on the first query for the base name.
    /// `take_matching_path` removes each file that it returns.
    files_by_identity: HashMap<String, HashMap<Identity<String>, Vec<String>>>,
}

impl<'d> ExistingFiles<'d> {
    pub fn new(directory: &'d Path) -> Self {
        Self { directory, listings: HashMap::new() }
    }

    pub fn contains_path(&mut self, path: &str) -> bool {
        let (subdirectory, name) = split_path(path);
        self.load_listing(subdirectory).entries.contains_key(&name.to_lowercase())
    }

    /// Returns the path of the file that contains the resource `identity`, among `path` and its
    /// numbered variants. Each file is returned at most once. `None` means that no such file
    /// remains.
    pub fn take_matching_path(
        &mut self,
        path: &str,
        identity: &Identity<String>,
    ) -> Option<String> {
        let (subdirectory, name) = split_path(path);
        let (directory, name) = (self.directory.join(subdirectory), name.to_lowercase());
        let DirectoryListing { entries, numbered_entries, files_by_identity } =
            self.load_listing(subdirectory);
        let by_identity = files_by_identity.entry(name.clone()).or_insert_with(|| {
            let mut files = numbered_entries.remove(&name).unwrap_or_default();
            files.extend(entries.get(&name).map(|file| (1, file.clone())));
            files.sort();
            let mut by_identity: HashMap<_, Vec<_>> = HashMap::new();
            // Push in descending order, so that `pop` returns the lowest number first.
            for (_, file) in files.into_iter().rev() {
                if let Some(identity) = read_identity(&directory.join(&file)) {
                    by_identity.entry(identity).or_default().push(file);
                }
            }
            by_identity
        });
        by_identity.get_mut(identity)?.pop().map(|file| format!("{subdirectory}{file}"))
    }

    fn load_listing(&mut self, subdirectory: &str) -> &mut DirectoryListing {
        let directory = self.directory.join(subdirectory);
        self.listings
            .entry(subdirectory.into())
            .or_insert_with(|| DirectoryListing::from_directory(&directory))
    }
}

impl DirectoryListing {
    /// Lists `directory`. A missing or unreadable directory has an empty listing.
    fn from_directory(directory: &Path) -> Self {
        let mut listing = Self::default();
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let lowercase_name = name.to_lowercase();
            if let Some((base_name, number)) = split_number_suffix(&lowercase_name) {
                listing.numbered_entries.entry(base_name).or_default().push((number, name.clone()));
            }
            // If two names differ only in case, prefer the lowercase name, because generated names
            // have lowercase values.
            if name == lowercase_name || !listing.entries.contains_key(&lowercase_name) {
                listing.entries.insert(lowercase_name, name);
            }
        }
        listing
    }
}

/// Splits `path` into the subdirectory, including its trailing slash, and the file name.
fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Splits `name` into its base name and number: `a__2.yaml` becomes `("a.yaml", 2)`. Returns `None`
/// if `name` has no number suffix.
fn split_number_suffix(name: &str) -> Option<(String, usize)> {
    let (numbered_stem, extension) = name.rsplit_once('.')?;
    let (stem, number) = numbered_stem.rsplit_once("__")?;
    Some((format!("{stem}.{extension}"), number.parse().ok()?))
}

/// Returns the identity of the resource in the file at `path`. Returns `None` unless the file is a
/// regular file with exactly one document, which is the form that `--output-dir` writes.
fn read_identity(path: &Path) -> Option<Identity<String>> {
    if !fs::symlink_metadata(path).ok()?.is_file() {
        return None;
    }
    let source =
        Source::parse("", LimitedReader::default().read_file(path).ok()?, IndexMode::Pruned)
            .ok()?;
    let [document] = source.roots().collect::<Vec<_>>()[..] else { return None };
    Some(Identity::from_document(&Object::new(document)))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const SECRET_A: &str = "kind: Secret\nmetadata: {name: a}\n";
    const SECRET_B: &str = "kind: Secret\nmetadata: {name: b}\n";
    const SECRET_C: &str = "kind: Secret\nmetadata: {name: c}\n";

    /// Creates a temporary directory from pairs of a relative path and the file's content.
    fn create_directory(files: &[(&str, &str)]) -> TempDir {
        let directory = tempfile::tempdir().unwrap();
        for (relative_path, content) in files {
            let path = directory.path().join(relative_path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        directory
    }

    fn parse_identity(document: &str) -> Identity<String> {
        let source = Source::parse("test", document.into(), IndexMode::Pruned).unwrap();
        Identity::from_document(&Object::new(source.roots().next().unwrap()))
    }

    #[test]
    fn path_is_split_after_its_last_slash() {
        let cases = [
            ("a.yaml", ("", "a.yaml")),
            ("shop/a.yaml", ("shop/", "a.yaml")),
            ("shop/role/a.yaml", ("shop/role/", "a.yaml")),
        ];
        for (path, expected) in cases {
            assert_eq!(split_path(path), expected);
        }
    }

    #[test]
    fn number_suffix_is_parsed_only_directly_before_the_extension() {
        let cases = [
            ("a__2.yaml", Some(("a.yaml", 2))),
            ("a.b__10.json", Some(("a.b.json", 10))),
            ("a__2__3.yaml", Some(("a__2.yaml", 3))),
            ("a___2.yaml", Some(("a_.yaml", 2))),
            ("a.yaml", None),
            ("a_2.yaml", None),
            ("a__.yaml", None),
            ("a__b.yaml", None),
            ("a__2", None),
            ("a__2.b.yaml", None),
        ];
        for (name, expected) in cases {
            let expected = expected.map(|(base_name, number)| (base_name.to_owned(), number));
            assert_eq!(split_number_suffix(name), expected, "{name}");
        }
    }

    #[test]
    fn file_names_are_compared_case_insensitively() {
        let directory = create_directory(&[("A.yaml", ""), ("shop/b.yaml", "")]);
        let cases = [
            ("a.yaml", true),
            ("shop/B.YAML", true),
            ("shop", true),
            ("a.json", false),
            ("b.yaml", false),
            ("missing/a.yaml", false),
        ];
        let mut existing_files = ExistingFiles::new(directory.path());
        for (path, expected) in cases {
            assert_eq!(existing_files.contains_path(path), expected, "{path}");
        }
    }

    #[test]
    fn matching_paths_are_returned_once_in_numeric_order() {
        let directory = create_directory(&[
            ("shop/x.yaml", SECRET_A),
            ("shop/x__2.yaml", SECRET_A),
            ("shop/X__3.yaml", SECRET_B),
            ("shop/x__10.yaml", SECRET_A),
            ("shop/y.yaml", SECRET_C),
        ]);
        let queries = [
            (SECRET_B, Some("shop/X__3.yaml")),
            (SECRET_A, Some("shop/x.yaml")),
            (SECRET_A, Some("shop/x__2.yaml")),
            (SECRET_A, Some("shop/x__10.yaml")),
            (SECRET_A, None),
            (SECRET_C, None),
        ];
        let mut existing_files = ExistingFiles::new(directory.path());
        for (document, expected) in queries {
            let path = existing_files.take_matching_path("shop/x.yaml", &parse_identity(document));
            assert_eq!(path.as_deref(), expected, "{document}");
        }
    }

    #[test]
    fn identity_is_read_only_from_a_file_with_one_document() {
        let two_documents = format!("{SECRET_A}---\n{SECRET_B}");
        let cases = [
            (SECRET_A, Some(parse_identity(SECRET_A))),
            (&two_documents, None),
            ("", None),
            ("kind: [", None),
        ];
        for (content, expected) in cases {
            let directory = create_directory(&[("a.yaml", content)]);
            assert_eq!(read_identity(&directory.path().join("a.yaml")), expected, "{content}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn symlink_directory_and_missing_file_have_no_identity() {
        let directory = create_directory(&[("shop/a.yaml", SECRET_A)]);
        std::os::unix::fs::symlink("shop/a.yaml", directory.path().join("symlink.yaml")).unwrap();
        for path in ["symlink.yaml", "shop", "missing.yaml"] {
            assert_eq!(read_identity(&directory.path().join(path)), None, "{path}");
        }
    }
}
