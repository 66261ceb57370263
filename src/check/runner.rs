//! Analyzes each root kustomization and each unlisted file separately, and converts the predictions
//! to findings.

use std::path::Path;

use super::aggregate::{FindingAggregator, get_build_name};
use super::fixes::FixFinder;
use super::gitops::{is_helm_release, iter_gitops_resources};
use super::messages::{CheckScope, FindingBuilder};
use super::plain_files::{analyze_plain_file, find_skip_marker};
use super::rule_findings::PlanCache;
use super::{CheckFinding, Host, Repository, helm};
use crate::classify::{Classifier, CrdIndex};
use crate::fix::Fix;
use crate::krm::{Config, Object, Report};
use crate::kustomize::analysis::{
    AnalysisMode, AnalysisOptions, LossCause, ObjectCategory, Outcome, Prediction,
    UninspectedInput, analyze_build, iter_items_to_analyze,
};
use crate::kustomize::model::{Action, BuildFile, Kustomization, Step};
use crate::output::DisplayName;
use crate::report::{Finding, Reason, Severity, Subject};

#[derive(Debug)]
pub struct CheckOptions<'c> {
    /// The canonical path of the directory that the builds mount into containers.
    pub mount_root: Option<&'c Path>,
    pub config: &'c Config,
}

#[derive(Debug, Default)]
pub struct CheckReport {
    /// The errors that prevented a file or an item from being checked.
    pub failures: Vec<CheckFinding>,
    pub findings: Vec<CheckFinding>,
    /// A warning for each uninspected input, such as a remote base, a chart or a generator plugin.
    pub uninspected: Vec<CheckFinding>,
    /// The warnings and classifications that splitting the files would report.
    pub rule_findings: Vec<Finding>,
    /// Messages for stderr about skipped files.
    pub log_messages: Vec<String>,
}

impl CheckOptions<'_> {
    /// Checks the root kustomizations, unlisted files and GitOps targets of `repository`.
    pub fn check_repository(&self, repository: &Repository) -> CheckReport {
        let (mut failures, log_messages) = repository.diagnose_unreadable_files();
        failures.extend(repository.diagnose_missing_files());
        failures.extend(repository.diagnose_unresolved_paths());
        let (plans, aggregator, chart_predictions) = Default::default();
        let fix_finder = FixFinder::new(repository);
        let mut runner = CheckRunner {
            options: self,
            repository,
            fix_finder,
            plans,
            aggregator,
            chart_predictions,
            log_messages,
        };
        let roots = repository.list_root_kustomizations();
        roots.iter().for_each(|&(root, host)| runner.analyze_root(root, host));
        for files in repository.group_unlisted_by_directory() {
            runner.analyze_directory(&files);
        }
        runner.analyze_embedded_patches();
        runner.add_helm_release_warnings();
        for (resource, warning) in repository.diagnose_uninspected_paths() {
            runner.aggregator.add_finding(warning, &Object::new(resource.node()), None);
        }

        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        let all_rule_findings = runner
            .plans
            .collect_findings(repository, self.config.report.unwrap_or(Report::Problems));
        let (errors, rule_findings): (Vec<_>, _) =
            all_rule_findings.into_iter().partition(is_error);
        failures.extend(errors.into_iter().map(|error| CheckFinding::new(error, None)));
        if roots.is_empty() && !runner.plans.has_manifest() && failures.is_empty() {
            let message = "there is nothing to check: the input has no kustomization, and no \
                document with an apiVersion and a kind";
            let finding = Finding::new(Severity::Error, Reason::NothingChecked, message.into());
            failures.push(CheckFinding::new(finding, None));
        }
        let mut findings = runner.aggregator.into_findings();
        let uninspected = findings.extract_if(.., |entry| !is_error(&entry.finding)).collect();
        CheckReport {
            failures,
            findings,
            uninspected,
            rule_findings,
            log_messages: runner.log_messages,
        }
    }
}

/// The mutable state of one check.
#[derive(Debug)]
struct CheckRunner<'r, 't> {
    options: &'r CheckOptions<'r>,
    repository: &'t Repository<'t>,
    fix_finder: FixFinder<'t>,
    plans: PlanCache<'t>,
    aggregator: FindingAggregator<'t>,
    /// The prediction for each chart of each build.
    chart_predictions: Vec<Prediction<'t>>,
    log_messages: Vec<String>,
}

impl<'t> CheckRunner<'_, 't> {
    fn analyze_root(&mut self, root: &'t Kustomization, host: Host) {
        let crds = &root.build_crd_index();
        let config = &root.resolve_config_at_step(root.steps.len(), self.options.config);
        for file in root.collect_tree().into_iter().flat_map(Kustomization::iter_resource_files) {
            if !(self.repository.is_excluded)(&file.path) {
                self.plans.add_file(file, &Classifier { config, crds });
            }
        }
        let analysis_options = AnalysisOptions {
            loader: host.get_loader(),
            find_function_error: &|step| {
                host.find_runtime_error(step.runtime()?, step.invocation().is_some())
            },
            mount_root: self.options.mount_root,
            renders_charts: true,
            flags: self.options.config,
            crds,
            mode: AnalysisMode::Check,
        };
        let predictions = analyze_build(root, &analysis_options);
        let charts = predictions.iter().filter(|prediction| {
            matches!(prediction.category, ObjectCategory::Uninspected(UninspectedInput::Chart(_)))
        });
        self.chart_predictions.extend(charts.cloned());
        self.add_findings(&predictions, CheckScope::Build(root), host);
    }

    /// Analyzes `files`, which are the unlisted files of one directory and share their CRDs.
    fn analyze_directory(&mut self, files: &[&'t BuildFile]) {
        let host = self.repository.host;
        let crds = &CrdIndex::from_nodes(
            files.iter().flat_map(|file| iter_items_to_analyze(&file.source)),
        );
        let classifier = Classifier { config: self.options.config, crds };
        for file in files {
            let name = DisplayName(&file.source.name);
            if let Some(marker) = find_skip_marker(file, host) {
                self.log_messages.push(format!(
                    "skipped {name}, as {host} does, because the file contains {marker}"
                ));
                continue;
            }
            if host.ignores_file_name(&file.path) {
                self.log_messages
                    .push(format!("warning: {host} reads {name} only if a kustomization lists it"));
            }
            self.plans.add_file(file, &classifier);
            let predictions = analyze_plain_file(file, &classifier, host);
            for (object, check_finding) in helm::diagnose_file(file, &predictions, self.repository)
            {
                self.aggregator.add_finding(check_finding, &object, None);
            }
            if !predictions.is_empty() && !self.is_in_recovered_chart(file) {
                self.add_findings(&predictions, CheckScope::PlainFile(file), host);
            }
        }
    }

    /// Whether `file` is inside a chart, for example in `crds/`, and every build that uses the
    /// chart recovers the chart's resources.
    fn is_in_recovered_chart(&self, file: &BuildFile) -> bool {
        let contains_file = |chart: &&Prediction| match chart.category {
            ObjectCategory::Uninspected(UninspectedInput::Chart(Step {
                action: Action::Chart { name, chart_home: home, .. },
                ..
            })) => {
                file.path.starts_with(home)
                    && file.path.ancestors().any(|ancestor| ancestor.ends_with(name))
            }
            _ => false,
        };
        let mut charts = self.chart_predictions.iter().filter(contains_file).peekable();
        charts.peek().is_some()
            && charts.all(|chart| chart.is_present() && chart.missed_step.is_none())
    }

    fn analyze_embedded_patches(&mut self) {
        let default_host = self.repository.host;
        for gitops_target in self.repository.iter_host_gitops_targets() {
            let host = gitops_target.select_host(default_host).unwrap_or(default_host);
            let predictions = gitops_target.patches.iter().filter_map(|patch| {
                let failure =
                    host.get_loader().find_object_failure(&Object::new(patch.document.node()))?;
                let category = ObjectCategory::EmbeddedPatch;
                Some(Prediction::from_node(
                    &patch.document,
                    category,
                    Outcome::Lost(LossCause::Loader(failure)),
                ))
            });
            self.add_findings(
                &Vec::from_iter(predictions),
                CheckScope::EmbeddedPatches(gitops_target),
                host,
            );
        }
    }

    /// Adds a warning for each HelmRelease if the host passes charts through kustomize.
    fn add_helm_release_warnings(&mut self) {
        let host = self.repository.host;
        if host.version >= host.tool.bypasses_kustomize_for_charts_since {
            return;
        }
        let flux_version = if host.is_explicit() { host.version } else { (2, 4) };
        let files = self.repository.list_resource_files().into_iter();
        for release in
            files.flat_map(|file| iter_gitops_resources(&file.source)).filter(is_helm_release)
        {
            let message = format!(
                "{} deploys a chart that is not inspected. Flux 2.4 and earlier pass the rendered \
                 chart through kustomize, which silently drops any resource whose kind ends in \
                 List",
                Subject::from_object(&release)
            );
            let warning = Finding::new(Severity::Warning, Reason::NotInspected, message)
                .with_resource(&release);
            self.aggregator.add_finding(
                CheckFinding::new(warning, Some(Fix::CheckChart { flux_version })),
                &release,
                None,
            );
        }
    }

    /// Adds the finding for each of `predictions`, unless `--exclude` matches its file.
    fn add_findings(&mut self, predictions: &[Prediction<'t>], scope: CheckScope<'t>, host: Host) {
        if predictions.is_empty() {
            return;
        }
        let build_name =
            if let CheckScope::Build(root) = scope { Some(get_build_name(root)) } else { None };
        let mut finding_builder =
            FindingBuilder::new(self.repository, &mut self.fix_finder, host, scope, predictions);
        for prediction in predictions {
            if let Some(check_finding) = finding_builder.build_finding(prediction)
                && !(self.repository.is_excluded)(&prediction.file.path)
            {
                let is_error = check_finding.finding.severity == Severity::Error;
                self.aggregator.add_finding(
                    check_finding,
                    &prediction.object,
                    if is_error { build_name.as_ref() } else { None },
                );
            }
        }
    }
}
