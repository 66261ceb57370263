//! Reports decisions and problems. A finding is data that is formatted as a KRM result or as a line
//! of text.

mod finding;
mod finding_set;
mod krm_result;
mod messages;
mod reason;
mod subject;

pub use finding::{FileLocation, Finding, ResourceRef, Severity};
pub use finding_set::{FindingSet, Origin};
pub use krm_result::{LocationMode, write_block_result, write_json_result};
pub use messages::format_kind_pattern;
pub use reason::Reason;
pub use subject::Subject;
