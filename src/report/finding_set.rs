//! Collects the findings of an invocation. Messages are formatted on demand, to reduce memory use
//! when there are many findings.

use super::messages::{self, format_member_path};
use super::{FileLocation, Finding, Reason, Severity};
use crate::classify::{Disposition, Duplicate, Item, ListRule, Plan, Problem, ResourceRule};
use crate::krm::{ListLikeness, Report};
use crate::parser::Node;

/// The maximum number of problems that are reported for one reason in one top-level item. Further
/// problems are only counted.
const MAX_SIMILAR_PROBLEMS: usize = 20;

/// The origin of the items, which determines the locations in their findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Findings refer to the input, or to the file that an item's annotations name.
    #[default]
    Input,
    /// Findings have no file, and no position in the ResourceList: kustomize generates both the
    /// file names and the ResourceList, so neither corresponds to the user's files.
    Kustomize,
}

/// The findings of an invocation, sorted with the most severe first.
#[derive(Debug)]
pub struct FindingSet<'a> {
    origin: Origin,
    lazy_findings: Vec<LazyFinding<'a>>,
}

/// The data from which a `Finding` is built on demand.
#[derive(Debug)]
enum LazyFinding<'a> {
    /// A finding that the caller has already built, such as one about the whole invocation. The
    /// finding is logged to stderr regardless of its severity.
    Prebuilt(Box<Finding>),
    Problem(Box<ReportedProblem<'a>>),
    Duplicate(Box<Duplicate<'a>>),
    /// A plan, the index of an item in the plan, and the decision about that item.
    Decision(&'a Plan<'a>, u32, Decision),
}

#[derive(Clone, Copy, Debug)]
struct ReportedProblem<'a> {
    item: Item<'a>,
    problem: Problem,
    /// The number of later problems with the same reason and top-level item that are not reported.
    omitted_count: usize,
}

#[derive(Clone, Copy, Debug)]
enum Decision {
    Kept(ResourceRule),
    KeptWithItems(ResourceRule),
    Extracted(ListRule),
    Removed(ListRule),
}

impl<'a> FindingSet<'a> {
    /// Collects `prebuilt_findings`, the problems in `plans`, `duplicates`, and the decisions that
    /// the `report` level includes.
    pub fn new(
        plans: &'a [Plan<'a>],
        duplicates: Vec<Duplicate<'a>>,
        report: Report,
        origin: Origin,
        prebuilt_findings: Vec<Finding>,
    ) -> Self {
        let mut lazy_findings: Vec<_> = prebuilt_findings
            .into_iter()
            .map(|finding| LazyFinding::Prebuilt(Box::new(finding)))
            .collect();
        if report > Report::Problems {
            lazy_findings.reserve(plans.iter().map(|plan| plan.iter_items().count()).sum());
        }
        for plan in plans {
            lazy_findings.extend(
                collect_problems(plan)
                    .into_iter()
                    .map(|problem| LazyFinding::Problem(Box::new(problem))),
            );
            for item in plan.iter_items() {
                let item_decisions = select_decisions(item, report).into_iter().flatten();
                lazy_findings.extend(
                    item_decisions
                        .map(|decision| LazyFinding::Decision(plan, item.index as u32, decision)),
                );
            }
        }
        lazy_findings.extend(
            duplicates.into_iter().map(|duplicate| LazyFinding::Duplicate(Box::new(duplicate))),
        );
        lazy_findings.sort_by_key(LazyFinding::get_severity);
        let mut findings = Self { origin, lazy_findings };
        if findings.has_errors() {
            // An error cancels all changes, so remove the findings that report a change.
            findings.lazy_findings.retain(|lazy_finding| !lazy_finding.reports_action());
        }
        findings
    }

    pub fn from_findings(findings: Vec<Finding>) -> Self {
        Self::new(&[], Vec::new(), Report::Problems, Origin::Input, findings)
    }

    pub fn has_errors(&self) -> bool {
        self.lazy_findings
            .first()
            .is_some_and(|lazy_finding| lazy_finding.get_severity() == Severity::Error)
    }

    pub fn is_empty(&self) -> bool {
        self.lazy_findings.is_empty()
    }

    /// Returns all findings for the `results` of a ResourceList. Positions are not computed,
    /// because results do not include them and computing them requires a pass over the input.
    pub fn iter_results(&self) -> impl Iterator<Item = Finding> {
        self.lazy_findings.iter().map(|lazy_finding| self.build_finding(lazy_finding).0)
    }

    /// Returns the prebuilt findings, and the other findings that are at least as severe as
    /// `min_severity`, with their positions.
    pub fn filter_by_severity(&self, min_severity: Severity) -> impl Iterator<Item = Finding> {
        let selected = self.lazy_findings.iter().filter(move |finding| {
            finding.get_severity() <= min_severity || matches!(finding, LazyFinding::Prebuilt(_))
        });
        selected.map(|lazy_finding| match self.build_finding(lazy_finding) {
            (finding, Some(node)) if self.origin == Origin::Input || !node.source.is_stdin() => {
                finding.with_position(node)
            }
            (finding, _) => finding,
        })
    }

    /// Returns the finding for `lazy_finding`, and the node from which to compute its position. The
    /// node is `None` for a prebuilt finding.
    fn build_finding(&self, lazy_finding: &LazyFinding<'a>) -> (Finding, Option<Node<'a>>) {
        let create_finding =
            |reason, message| Finding::new(lazy_finding.get_severity(), reason, message);
        // `index` is the item's new document index, or `None` if the item keeps its input index.
        let (finding, item, index, node) = match lazy_finding {
            LazyFinding::Prebuilt(finding) => return ((**finding).clone(), None),
            // The finding refers to the top-level item, and `field` is the path from that item to
            // the problem.
            LazyFinding::Problem(reported_problem) => {
                let ReportedProblem { item, problem, omitted_count } = **reported_problem;
                let (top_level_item, (field, node)) =
                    (item.find_top_level_item(), messages::locate_problem(item, problem));
                let segments = [format_member_path(item), field.into()]
                    .into_iter()
                    .filter(|segment| !segment.is_empty());
                let field = segments.reduce(|outer, inner| format!("{outer}.{inner}"));
                let finding = create_finding(
                    Reason::from_problem(problem),
                    messages::format_problem(item, problem, omitted_count),
                );
                (
                    Finding { field, ..finding }.with_resource(&top_level_item.object()),
                    top_level_item,
                    None,
                    node,
                )
            }
            LazyFinding::Duplicate(duplicate) => {
                let finding = create_finding(
                    Reason::DuplicateResource,
                    messages::format_duplicate(duplicate),
                );
                (
                    finding.with_resource(&duplicate.item.object()),
                    duplicate.item,
                    None,
                    duplicate.item.node(),
                )
            }
            &LazyFinding::Decision(plan, index, decision) => {
                let item = Item { plan, index: index as usize };
                let object = item.object();
                let finding = match decision {
                    Decision::Kept(rule) => create_finding(
                        Reason::from_resource_rule(rule),
                        messages::format_kept(&object, rule),
                    ),
                    Decision::KeptWithItems(rule) => Finding {
                        field: Some("items".into()),
                        ..create_finding(
                            Reason::from_resource_rule(rule),
                            messages::format_kept_with_items(&object, rule),
                        )
                    },
                    Decision::Extracted(rule) => create_finding(
                        Reason::from_list_rule(rule),
                        messages::format_extracted(item, &object, rule),
                    ),
                    Decision::Removed(rule) => create_finding(
                        Reason::from_list_rule(rule),
                        messages::format_removed(item, rule),
                    ),
                };
                let new_index = if self.has_errors() { None } else { item.get_new_index() };
                (
                    finding.with_resource(&object),
                    item,
                    new_index.map(|index| index.number),
                    item.node(),
                )
            }
        };
        let file = match self.origin {
            Origin::Input => item.find_file().map(|file| FileLocation {
                path: file.path.into(),
                index: index.or_else(|| item.parse_explicit_index()),
            }),
            Origin::Kustomize => None,
        };
        (Finding { file, ..finding }, Some(node))
    }
}

impl LazyFinding<'_> {
    /// Whether the finding reports a completed action, such as splitting a list.
    fn reports_action(&self) -> bool {
        self.get_severity() == Severity::Info
            || matches!(self, Self::Problem(reported) if reported.problem == Problem::ListFieldsDropped)
    }

    fn get_severity(&self) -> Severity {
        match self {
            Self::Prebuilt(finding) => finding.severity,
            Self::Problem(reported) if reported.problem.is_error() => Severity::Error,
            Self::Problem(_)
            | Self::Duplicate(_)
            | Self::Decision(.., Decision::KeptWithItems(_)) => Severity::Warning,
            Self::Decision(..) => Severity::Info,
        }
    }
}

/// Returns the warning and the informational decision to report for `item` at the `report` level.
/// Either is `None` if there is nothing to report.
fn select_decisions(item: Item, report: Report) -> [Option<Decision>; 2] {
    let warning = match item.disposition() {
        Disposition::Kept(rule) if item.list_likeness() == ListLikeness::Items => {
            Some(Decision::KeptWithItems(rule))
        }
        _ => None,
    };
    let is_reported = |rule| match item.list_likeness() {
        ListLikeness::None if report == Report::All => !item.node().is_null(),
        ListLikeness::None => rule == ResourceRule::Configured,
        ListLikeness::Kind => true,
        ListLikeness::Items => false,
    };
    let info = match (item.disposition(), item.parent().map(|list| list.disposition())) {
        _ if report == Report::Problems => None,
        (Disposition::Split(rule), _) if item.is_empty_list() => Some(Decision::Removed(rule)),
        (Disposition::Kept(_), Some(Disposition::Split(rule))) => Some(Decision::Extracted(rule)),
        (Disposition::Kept(rule), _) if is_reported(rule) => Some(Decision::Kept(rule)),
        _ => None,
    };
    [warning, info]
}

/// Returns the problems of `plan` to report, limited by `MAX_SIMILAR_PROBLEMS`.
fn collect_problems<'a>(plan: &'a Plan<'a>) -> Vec<ReportedProblem<'a>> {
    let mut reported_problems = Vec::new();
    // Maps a top-level item and a reason to the number of problems, and to the index of the last
    // such problem in `reported_problems`.
    let mut groups = foldhash::HashMap::default();
    for (item, problem) in plan.iter_problems() {
        let (count, last_index) = groups
            .entry((item.find_top_level_item().index, Reason::from_problem(problem)))
            .or_insert((0, 0));
        *count += 1;
        if *count <= MAX_SIMILAR_PROBLEMS {
            *last_index = reported_problems.len();
            reported_problems.push(ReportedProblem { item, problem, omitted_count: 0 });
        } else {
            reported_problems[*last_index].omitted_count += 1;
        }
    }
    reported_problems
}
