//! Formats the name of the object that a message refers to.

use std::fmt;

use crate::krm::Object;
use crate::output::DisplayName;

/// The display name of an object: `Role shop/reader`, or `RoleList` if the object has no name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject<'a> {
    pub(super) kind: Option<&'a str>,
    pub(super) namespace: Option<&'a str>,
    pub(super) name: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn from_object(object: &Object<'a>) -> Self {
        let name = object.get_name_or_generate_name();
        Self { kind: object.kind, namespace: object.namespace(), name }
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Some(kind) => DisplayName(kind).fmt(formatter)?,
            None => formatter.write_str("a document")?,
        }
        match (self.namespace, self.name) {
            (Some(namespace), Some(name)) => {
                write!(formatter, " {}/{}", DisplayName(namespace), DisplayName(name))
            }
            (_, name) => {
                name.iter().try_for_each(|name| write!(formatter, " {}", DisplayName(name)))
            }
        }
    }
}
