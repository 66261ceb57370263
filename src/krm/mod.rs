//! The Kubernetes resource model: objects, ResourceLists, host annotations and the function config.

pub mod annotations;
mod config;
mod identity;
mod items;
mod kind;
mod kptfile;
mod object;
mod resource_list;

pub use annotations::FileRef;
pub use config::{API_VERSION, Config, FunctionConfig, KindPattern, Report};
pub use identity::Identity;
pub use items::{is_resource_sequence, iter_document_items, iter_source_items};
pub use kind::{add_x_suffix, has_list_suffix, strip_list_suffix, strip_x_suffix};
pub use kptfile::{KPTFILE, UpdateStrategy};
pub use object::{ListLikeness, Object, is_header_field};
pub use resource_list::ResourceList;
