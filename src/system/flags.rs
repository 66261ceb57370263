//! The flags that configure classification and reporting. They are parsed from the command line, or
//! from the `args` of an exec function.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Command, FromArgMatches};

use crate::krm::{Config, KindPattern, Report};

#[derive(Debug, Args, Default)]
pub struct RuleFlags {
    /// Keep these kinds as resources (comma-separated Kind or Kind.group)
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    keep: Vec<KindPattern>,
    /// Split these kinds as lists (comma-separated Kind or Kind.group)
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    split: Vec<KindPattern>,
    /// Results to report: problems, decisions or all
    #[arg(long, value_name = "LEVEL", hide_possible_values = true, value_parser = build_report_parser())]
    report: Option<Report>,
    /// Fail if a remote base, chart or generator plugin is not inspected
    #[arg(long)]
    strict: bool,
}

impl RuleFlags {
    /// Parses `arguments` on a best-effort basis. Errors are ignored, because the invocation that
    /// receives `arguments` reports them.
    pub fn from_arguments(arguments: &[String]) -> Self {
        if arguments.is_empty() {
            return Self::default();
        }
        let command = Self::augment_args(Command::new("unlist").no_binary_name(true));
        let matches = command.ignore_errors(true).try_get_matches_from(arguments);
        matches.and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.keep.is_empty() && self.split.is_empty() && self.report.is_none() && !self.strict
    }

    pub fn to_config(&self) -> Config {
        Config {
            keep: self.keep.clone(),
            split: self.split.clone(),
            report: self.report,
            strict: self.strict,
        }
    }
}

fn build_report_parser() -> impl TypedValueParser<Value = Report> {
    let parser = PossibleValuesParser::new(Report::LEVELS.map(Report::name));
    parser.map(|name| Report::from_name(&name).expect("clap has checked the name"))
}
