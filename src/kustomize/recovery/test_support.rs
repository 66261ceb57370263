//! Builds the resources that the unit tests of recovery use.

use super::previous_ids::ANNOTATIONS;
use crate::krm::Object;
use crate::parser::{IndexMode, Source};

/// The values of the annotations for previous kinds, names and namespaces, in that order.
pub type AnnotationValues<'a> = [&'a str; 3];

pub fn parse_yaml(text: &str) -> Source {
    Source::parse("test.yaml", text.into(), IndexMode::Full).expect("the test input is valid YAML")
}

pub fn collect_objects(source: &Source) -> Vec<Object<'_>> {
    source.roots().map(Object::new).collect()
}

pub fn get_first_object(source: &Source) -> Object<'_> {
    collect_objects(source)[0]
}

/// Returns a source with one resource of `apiVersion: example.com/v1` and no namespace.
pub fn create_resource(kind: &str, name: &str, previous_ids: Option<AnnotationValues>) -> Source {
    let mut text = format!("apiVersion: example.com/v1\nkind: {kind}\nmetadata:\n  name: {name}\n");
    if let Some(values) = previous_ids {
        text += "  annotations:\n";
        for (key, value) in ANNOTATIONS.into_iter().zip(values) {
            text += &format!("    {key}: '{value}'\n");
        }
    }
    parse_yaml(&text)
}
