//! The mapping keys that the rules read. The record of a value stores its [`Field`], so these keys
//! need no records.

macro_rules! define_fields {
    ($($field:ident = $name:literal,)*) => {
        /// A mapping key.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($field,)*
            /// An unquoted `<<`.
            Merge,
            /// Any key that has no variant.
            Other,
        }

        impl Field {
            pub fn from_name(name: &str) -> Self {
                match name {
                    $($name => Self::$field,)*
                    _ => Self::Other,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$field => $name,)*
                    Self::Merge => "<<",
                    Self::Other => "",
                }
            }
        }
    };
}

define_fields! {
    Annotations = "annotations",
    ApiVersion = "apiVersion",
    Continue = "continue",
    Data = "data",
    FunctionConfig = "functionConfig",
    GenerateName = "generateName",
    Group = "group",
    Items = "items",
    Kind = "kind",
    Labels = "labels",
    ListKind = "listKind",
    Metadata = "metadata",
    Name = "name",
    Names = "names",
    Namespace = "namespace",
    Results = "results",
    Severity = "severity",
    Spec = "spec",
    Status = "status",
    Upstream = "upstream",
}
