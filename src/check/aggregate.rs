//! Aggregates findings and their fixes. A finding that occurs in several builds is reported once,
//! with the names of those builds.

mod fix_list;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::fix::Fix;
use crate::krm::Object;
use crate::kustomize::model::Kustomization;
use crate::output::{IndentWriter, escape_control_characters};
use crate::report::{FileLocation, Finding};
use fix_list::FixList;

/// The maximum number of builds that one finding names in the text format.
const MAX_BUILDS_PER_LINE: usize = 3;

#[derive(Debug)]
pub struct CheckFinding {
    /// The finding, whose message describes the problem without the fix or the builds.
    pub finding: Finding,
    fix: Option<Fix>,
    /// The root kustomization file of each build in which the finding occurs.
    build_names: Vec<Rc<str>>,
}

impl CheckFinding {
    pub(super) fn new(finding: Finding, fix: Option<Fix>) -> Self {
        Self { finding, fix, build_names: Vec::new() }
    }

    /// Converts to a `Finding` whose message includes the fix and the names of all builds.
    pub fn into_finding(self) -> Finding {
        let fix = self.fix.as_ref().map_or_default(|fix| format!(". Fix: {}", fix.format_inline()));
        let message =
            format!("{}{fix}{}", self.finding.message, self.format_build_list(usize::MAX));
        Finding { message: escape_control_characters(&message).into(), ..self.finding }
    }

    /// Returns a sentence that names up to `max_count` builds, to append to the message. The result
    /// is empty if the finding has no builds.
    fn format_build_list(&self, max_count: usize) -> String {
        let (listed_names, omitted_names) =
            self.build_names.split_at(self.build_names.len().min(max_count));
        match (listed_names, omitted_names.len()) {
            ([], _) => String::new(),
            ([name], _) => format!(". Root kustomization: {name}"),
            (_, 0) => format!(". Root kustomizations: {}", listed_names.join(", ")),
            (_, omitted_count) => {
                format!(
                    ". Root kustomizations: {} and {omitted_count} more",
                    listed_names.join(", ")
                )
            }
        }
    }
}

/// Writes one line for each of `findings`, followed by each distinct fix with its snippets.
pub fn write_text_findings(out: &mut IndentWriter, findings: &[CheckFinding]) {
    let mut fix_list = FixList::default();
    for check_finding in findings {
        let build_list = check_finding.format_build_list(MAX_BUILDS_PER_LINE);
        write!(out, "{}{}", check_finding.finding, escape_control_characters(&build_list));
        if let Some(fix) = &check_finding.fix {
            write!(out, " (fix {})", fix_list.add_fix(fix));
        }
        writeln!(out, " [{}]", check_finding.finding.reason.code());
    }
    fix_list.write_fixes(out);
}

/// The source position of a finding, by which findings are grouped and sorted.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct PositionKey<'t> {
    file: &'t str,
    line: usize,
    offset: usize,
}

#[derive(Debug, Default)]
pub(super) struct FindingAggregator<'t> {
    findings: BTreeMap<PositionKey<'t>, Vec<CheckFinding>>,
}

impl<'t> FindingAggregator<'t> {
    /// Adds `new_finding` at the position of `object`. If a finding at that position has the same
    /// message and fix, only adds `build_name` to that finding.
    pub fn add_finding(
        &mut self,
        mut new_finding: CheckFinding,
        object: &Object<'t>,
        build_name: Option<&Rc<str>>,
    ) {
        let node = object.node;
        let key = PositionKey {
            file: &node.source.name,
            line: node.find_line_number(),
            offset: node.start(),
        };
        new_finding.finding = Finding {
            file: get_annotated_location(object),
            ..new_finding.finding.with_position(node)
        };
        let node_findings = self.findings.entry(key).or_insert_with(|| Vec::with_capacity(1));
        let is_duplicate = |existing: &CheckFinding| {
            existing.finding.message == new_finding.finding.message
                && existing.fix == new_finding.fix
        };
        let index = node_findings.iter().position(is_duplicate).unwrap_or(node_findings.len());
        if index == node_findings.len() {
            node_findings.push(new_finding);
        }
        node_findings[index].build_names.extend(build_name.cloned());
    }

    pub fn into_findings(self) -> Vec<CheckFinding> {
        let mut findings = Vec::with_capacity(self.findings.len());
        findings.extend(self.findings.into_values().flatten());
        for check_finding in &mut findings {
            check_finding.build_names.sort();
            check_finding.build_names.dedup();
        }
        findings
    }
}

pub(super) fn get_build_name(root: &Kustomization) -> Rc<str> {
    root.file.source.name.trim_start_matches("./").into()
}

fn get_annotated_location(object: &Object) -> Option<FileLocation> {
    super::fixes::get_annotated_path(object)
        .map(|path| FileLocation { path: path.into(), index: None })
}
