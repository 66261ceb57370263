//! Recognizes the directories of a Helm chart.

use std::path::Path;

pub const CHART_FILE: &str = "Chart.yaml";

pub fn is_chart(directory: &Path) -> bool {
    directory.join(CHART_FILE).is_file()
}

/// Whether `directory` is a chart's `templates`, whose files are not YAML until Helm renders them.
pub fn is_templates_directory(directory: &Path) -> bool {
    directory.ends_with("templates") && directory.parent().is_some_and(is_chart)
}
