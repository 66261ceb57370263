//! The numbered list of fixes that follows the findings in the text format.

use foldhash::{HashMap, HashSet};

use crate::fix::{Fix, KindRestore, Snippet, format_restoring_kustomization};
use crate::output::{IndentWriter, escape_control_characters};

#[derive(Debug, Default)]
pub struct FixList<'f> {
    /// Maps the text of a fix to its index in `entries`.
    indexes: HashMap<String, usize>,
    entries: Vec<FixEntry<'f>>,
    /// Maps a new directory to the kinds that its kustomization restores, across all fixes.
    restores: HashMap<&'f str, Vec<&'f KindRestore>>,
}

/// A fix text, with the snippets of all fixes that have this text.
#[derive(Debug)]
struct FixEntry<'f> {
    text: String,
    snippets: Vec<Snippet<'f>>,
}

impl<'f> FixList<'f> {
    /// Adds `fix`, and returns the 1-based number under which it is printed.
    pub fn add_fix(&mut self, fix: &'f Fix) -> usize {
        let index = *self.indexes.entry(fix.format_text()).or_insert_with_key(|text| {
            self.entries.push(FixEntry { text: text.clone(), snippets: Vec::new() });
            self.entries.len() - 1
        });
        if let Some(snippet) = fix.to_snippet() {
            if let Snippet::Restore(restore) = snippet {
                self.restores.entry(&restore.directory).or_default().push(restore);
            }
            self.entries[index].snippets.push(snippet);
        }
        index + 1
    }

    pub fn write_fixes(&self, out: &mut IndentWriter) {
        let mut numbered_entries: Vec<_> = (1..).zip(&self.entries).collect();
        // Print flags last, where they are easiest to find and copy.
        numbered_entries
            .sort_by_key(|(_, entry)| matches!(entry.snippets[..], [Snippet::Flag(_), ..]));
        for (number, FixEntry { text, snippets }) in numbered_entries {
            let text = text.replace('\n', "\n  ");
            let text = match &snippets[..] {
                [] => format!("\nFix {number}: {text}."),
                _ => format!("\nFix {number}: {text}:\n\n{}", self.join_snippets(snippets)),
            };
            text.lines().for_each(|line| writeln!(out, "{}", escape_control_characters(line)));
        }
    }

    /// Joins the distinct texts of `snippets`, which must be non-empty and all of one variant.
    fn join_snippets(&self, snippets: &[Snippet<'f>]) -> String {
        let (mut texts, mut seen_directories) = (Vec::new(), HashSet::default());
        for snippet in snippets {
            match snippet {
                Snippet::Flag(text) | Snippet::Command(text) => texts.push(text.clone()),
                Snippet::Yaml { comment, line } => {
                    texts.push(format!("# {}\n{line}", escape_control_characters(comment)));
                }
                Snippet::Restore(KindRestore { directory, .. }) => {
                    if seen_directories.insert(directory) {
                        let restores = &self.restores[&**directory];
                        texts.push(format_restoring_kustomization(directory, restores));
                    }
                }
            }
        }
        let mut seen_texts = HashSet::default();
        texts.retain(|text| seen_texts.insert(text.clone()));
        texts.join(match snippets[0] {
            Snippet::Flag(_) => " ",
            Snippet::Command(_) => "\n",
            Snippet::Yaml { .. } | Snippet::Restore(_) => "\n\n",
        })
    }
}
