//! Builds the edit that adds inherited fields and file annotations to a resource.

use super::{MappingEdit, ValueEdit};
use crate::classify::Item;
use crate::krm::Object;
use crate::krm::annotations::{INDEX, PATH};
use crate::parser::Field;

/// Returns the edit that a split applies to `item`. A member gets its missing `apiVersion` and
/// `kind` and its list's annotations. Any resource gets its new document index, if it has one.
pub fn build_inherited_fields_edit(item: Item) -> MappingEdit {
    let mut edit = MappingEdit::default();
    if let Some(list) = item.list() {
        let raw_object = Object::new(item.node());
        let object = raw_object.with_default_type(list.api_version, list.member_kind);
        let type_fields = [
            (Field::ApiVersion, raw_object.api_version, object.api_version),
            (Field::Kind, raw_object.kind, object.kind),
        ];
        for (field, explicit_value, effective_value) in type_fields {
            if let (None, Some(value)) = (explicit_value, effective_value) {
                edit.set_value(field.name(), ValueEdit::Text(value.into()));
            }
        }
        edit.edit_annotations(|annotations| {
            for &(name, value) in &list.inherited_annotations {
                if object.annotations().and_then(|existing| existing.get_by_name(name)).is_none() {
                    annotations.set_value(name, ValueEdit::Copy(value));
                }
            }
        });
    }
    edit.edit_annotations(|annotations| add_file_annotations(item, annotations));
    edit
}

/// Sets the path and index annotations of `item` in `annotations`, if `item` has a new index. kpt
/// requires both names of each annotation on a member. For any other resource, only the existing
/// index annotations are updated.
fn add_file_annotations<'a>(item: Item<'a>, annotations: &mut MappingEdit<'a>) {
    let Some(index) = item.get_new_index() else { return };
    let object = item.object();
    if item.is_member()
        && let Some(file) = item.find_file()
    {
        for name in PATH.into_iter().filter(|name| object.get_annotation(name) != Some(file.path)) {
            annotations.set_value(name, ValueEdit::Text(file.path.into()));
        }
    }
    for name in
        INDEX.into_iter().filter(|name| item.is_member() || object.get_annotation(name).is_some())
    {
        annotations.set_value(name, ValueEdit::QuotedNumber(index.to_string()));
    }
}
