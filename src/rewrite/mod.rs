//! Writes the output by splicing spans of the source text.

mod comments;
mod copier;
mod flow;
mod inherited_fields;
mod mapping;
mod mapping_edit;
mod resource;
mod resource_list;
mod sequence;
mod source_edits;
mod stream;

pub use inherited_fields::build_inherited_fields_edit;
pub use mapping_edit::{MappingEdit, ValueEdit};
pub use resource::format_documents;
pub use resource_list::{ItemEdits, write_resource_list};
pub use source_edits::{NewElements, SourceEdits};
pub use stream::{OutputDocument, StreamWriter, visit_output_documents};
