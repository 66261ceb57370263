//! Fixtures and helpers shared by the offline tests and the host tests.

pub mod generate;
pub mod golden;
pub mod model;
mod process;
pub mod recorded;
mod test_directory;

pub use process::{CommandOutput, UNLIST, run_command, run_unlist};
pub use test_directory::{TestDirectory, resolve_project_path};

/// A `SecretList` whose members are the Secrets `a` and `b`.
pub const LIST: &str = "\
apiVersion: v1
kind: SecretList
items:
- metadata:
    name: a
- metadata:
    name: b
";

/// Returns a ResourceList with `function_config`, and with one item for each line of `items`.
pub fn format_resource_list(items: &str, function_config: &str) -> String {
    let items: String = items.lines().map(|item| format!("- {item}\n")).collect();
    format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}functionConfig: {function_config}\n"
    )
}

/// Returns the library's default config with its `report` field set to `report`.
pub fn create_config_with_report(report: Option<unlist::Report>) -> unlist::Config {
    let mut config = unlist::Config::default();
    config.report = report;
    config
}
