//! Classifies each item as a resource or a list, and plans the split. This module performs no I/O.

mod crds;
mod document_index;
mod duplicates;
mod list_fields;
mod plan;
mod planner;
mod rules;

pub use crds::CrdIndex;
pub use duplicates::{Duplicate, find_duplicates, find_duplicates_in_groups};
pub use list_fields::{DroppedField, find_dropped_fields};
pub use plan::{Disposition, Item, List, Plan, Problem};
pub use rules::{Classifier, ListRule, ResourceRule};
