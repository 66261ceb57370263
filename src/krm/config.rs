//! The settings that come from flags or from a `functionConfig`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use crate::output::DisplayName;
use crate::parser::{Error, ErrorKind, Field, Node};

/// The `apiVersion` of the `Unlist` config object.
pub const API_VERSION: &str = "unlist.krm/v1";

const SETTING_NAMES: &str = "`keep`, `split`, `report`, `files`, `recover`, `strict`";

/// The report level, which selects the items that get a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Report {
    /// Reports warnings and errors.
    Problems,
    /// Also reports extracted members, removed empty lists and kept list-like resources.
    Decisions,
    /// Also reports every other item.
    All,
}

impl Report {
    pub(crate) const LEVELS: [Self; 3] = [Self::Problems, Self::Decisions, Self::All];

    /// Returns the level's name as a value of `--report` or of the `report` setting.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Problems => "problems",
            Self::Decisions => "decisions",
            Self::All => "all",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::LEVELS.into_iter().find(|level| level.name() == name)
    }
}

/// A pattern of the form `Kind`, which matches the kind in every API group, or `Kind.group`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindPattern {
    kind: String,
    group: Option<String>,
}

impl KindPattern {
    pub(crate) fn matches(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group.as_ref().is_none_or(|pattern_group| pattern_group == group)
    }

    /// Whether some resource type matches both `self` and `other`.
    fn has_overlap(&self, other: &Self) -> bool {
        let matches_any_group = self.group.is_none() || other.group.is_none();
        self.kind == other.kind && (matches_any_group || self.group == other.group)
    }
}

impl FromStr for KindPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let is_valid_segment = |segment: &str| {
            !segment.is_empty()
                && segment
                    .chars()
                    .all(|character| character.is_alphanumeric() || "-_".contains(character))
        };
        if !text.split('.').all(is_valid_segment) {
            let message = format!(
                "invalid kind {}: expected Kind or Kind.group, such as DenyList.example.com",
                DisplayName(text)
            );
            return Err(Error::new(ErrorKind::BadConfig, &message));
        }
        let (kind, group) =
            text.split_once('.').map_or((text, None), |(kind, group)| (kind, Some(group)));
        Ok(Self { kind: kind.into(), group: group.map(Into::into) })
    }
}

impl fmt::Display for KindPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.kind)?;
        self.group.iter().try_for_each(|group| write!(formatter, ".{group}"))
    }
}

/// The settings of all modes. Start from the default value and override individual fields:
///
/// ```
/// let mut config = unlist::Config::default();
/// config.keep.push("DenyList.example.com".parse()?);
/// # Ok::<(), unlist::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// Kinds to classify as resources, regardless of their structure.
    pub keep: Vec<KindPattern>,
    /// Kinds to classify as lists, regardless of their structure.
    pub split: Vec<KindPattern>,
    /// The report level. `None` means `Decisions` for a ResourceList and `Problems` for plain
    /// manifests.
    pub report: Option<Report>,
    /// Whether each `not-inspected` warning is an error. Only the command has such warnings.
    pub(crate) strict: bool,
}

impl Config {
    /// Returns an error if a kind matches both `keep` and `split`.
    pub(crate) fn validate(&self) -> Result<()> {
        match self.keep.iter().find(|pattern| has_overlap_with_any(pattern, &self.split)) {
            Some(kind) => bail!(
                "{} is in both `keep` and `split`; remove it from one of the two settings",
                DisplayName(&kind.to_string())
            ),
            None => Ok(()),
        }
    }

    /// Adds the `keep` and `split` patterns of `other`, except for patterns that conflict with
    /// `self`.
    pub(crate) fn inherit_kinds(&mut self, other: &Self) {
        let keep = other.keep.iter().filter(|kind| !has_overlap_with_any(kind, &self.split));
        self.keep.extend(keep.cloned());
        let split = other.split.iter().filter(|kind| !has_overlap_with_any(kind, &self.keep));
        self.split.extend(split.cloned());
    }
}

fn has_overlap_with_any(kind: &KindPattern, others: &[KindPattern]) -> bool {
    others.iter().any(|other| kind.has_overlap(other))
}

/// The settings of a function invocation.
#[derive(Clone, Debug)]
pub struct FunctionConfig {
    pub common_config: Config,
    pub files: Vec<String>,
    pub recover: bool,
}

impl FunctionConfig {
    /// Parses `object`, the `functionConfig`, and merges `flags` into the result: the kinds in
    /// `flags` are appended, `flags.report` takes precedence, and either source can enable
    /// `strict`. Returns an error for an unknown key, an invalid value or conflicting kinds.
    pub fn parse(object: Option<Node>, flags: &Config) -> Result<Self> {
        let mut config =
            Self { common_config: Config::default(), files: Vec::new(), recover: true };
        if let Some(object) =
            object.filter(|node| node.is_non_empty_collection() || node.text().is_some())
        {
            let section = find_settings_field(object)?;
            let settings = object.get(section).filter(|settings| !settings.is_null());
            ensure!(
                settings.is_none_or(Node::is_mapping),
                "`{}`: expected a mapping of settings",
                section.name()
            );
            let mut seen_names = std::collections::HashSet::new();
            for entry in settings.into_iter().flat_map(Node::resolve_entries) {
                let name = entry.name().unwrap_or_default();
                let path = format!("`{}.{}`", section.name(), DisplayName(name));
                ensure!(
                    seen_names.insert(name),
                    "{path} is a duplicate key; merge the two entries into one"
                );
                if !entry.value.is_null() {
                    config.apply_setting(name, entry.value).context(path)?;
                }
            }
        }
        config.common_config.keep.extend(flags.keep.iter().cloned());
        config.common_config.split.extend(flags.split.iter().cloned());
        config.common_config.report = flags.report.or(config.common_config.report);
        config.common_config.strict |= flags.strict;
        config.common_config.validate()?;
        Ok(config)
    }

    fn apply_setting(&mut self, name: &str, value: Node) -> Result<()> {
        let parse_kinds = || {
            parse_string_list(value)?
                .into_iter()
                .map(|pattern| Ok(pattern.parse()?))
                .collect::<Result<_>>()
        };
        match (name, value.text()) {
            ("keep", _) => self.common_config.keep = parse_kinds()?,
            ("split", _) => self.common_config.split = parse_kinds()?,
            ("files", _) => {
                self.files = parse_string_list(value)?.into_iter().map(Into::into).collect()
            }
            ("report", name) => {
                let report = name.and_then(Report::from_name);
                self.common_config.report =
                    Some(report.context("expected one of `problems`, `decisions`, `all`")?);
            }
            ("recover", text) => self.recover = parse_boolean(text)?,
            ("strict", text) => self.common_config.strict = parse_boolean(text)?,
            _ => bail!("unknown key, expected one of {SETTING_NAMES}"),
        }
        Ok(())
    }
}

fn parse_boolean(text: Option<&str>) -> Result<bool> {
    match text {
        Some("true" | "True" | "TRUE") => Ok(true),
        Some("false" | "False" | "FALSE") => Ok(false),
        _ => bail!("expected `true` or `false`"),
    }
}

/// Parses `value` as a sequence of strings, or as one comma-separated string.
fn parse_string_list(value: Node<'_>) -> Result<Vec<&str>> {
    let strings = match value.text() {
        Some(text) => {
            Some(text.split(',').map(str::trim).filter(|segment| !segment.is_empty()).collect())
        }
        None if value.is_sequence() => value.elements().map(Node::text).collect(),
        None => None,
    };
    strings.context("expected a list of strings, or one comma-separated string")
}

/// Returns the key of `object` that contains the settings: `data` for a ConfigMap, `spec` for an
/// `Unlist`. Returns an error for any other type, and for an unknown top-level key.
fn find_settings_field(object: Node) -> Result<Field> {
    let (api_version, kind) = (object.get_text(Field::ApiVersion), object.get_text(Field::Kind));
    let section = match (api_version, kind) {
        (Some("v1") | None, Some("ConfigMap")) => Field::Data,
        (Some(API_VERSION), Some("Unlist")) => Field::Spec,
        _ => bail!(
            "unsupported config type (apiVersion: {}, kind: {}); use a ConfigMap, or apiVersion \
             {API_VERSION} with kind Unlist",
            DisplayName(api_version.unwrap_or("missing")),
            DisplayName(kind.unwrap_or("missing")),
        ),
    };
    let known_fields = [Field::ApiVersion, Field::Kind, Field::Metadata, section];
    let entries = object.resolve_entries();
    if let Some(entry) = entries.iter().find(|entry| !known_fields.contains(&entry.field)) {
        bail!(
            "unknown key `{}`; the settings {SETTING_NAMES} belong under `{}`",
            DisplayName(entry.name().unwrap_or_default()),
            section.name(),
        );
    }
    Ok(section)
}
