//! The suffixes of a `kind` that affect how tools treat a resource.

const LIST_SUFFIX: &str = "List";

/// Whether `kind` ends in `List`, which makes kustomize treat the object as a list.
pub fn has_list_suffix(kind: &str) -> bool {
    kind.ends_with(LIST_SUFFIX)
}

/// Returns the member kind that `kind` implies: `Pod` for `PodList`, and `None` for `List` or
/// `Pod`.
pub fn strip_list_suffix(kind: &str) -> Option<&str> {
    kind.strip_suffix(LIST_SUFFIX).filter(|member_kind| !member_kind.is_empty())
}

/// Returns `DenyListX` for `DenyList`. Users who cannot run plugins write this suffix so that
/// kustomize's loader keeps the resource, and remove it with a builtin transformer.
pub fn add_x_suffix(kind: &str) -> String {
    format!("{kind}X")
}

/// Reverses [`add_x_suffix`]. Returns `None` unless `kind` ends in `ListX`.
pub fn strip_x_suffix(kind: &str) -> Option<&str> {
    kind.strip_suffix('X').filter(|original_kind| has_list_suffix(original_kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_are_stripped_only_from_list_kinds() {
        let cases = [
            ("PodList", Some("Pod"), None),
            ("List", None, None),
            ("Pod", None, None),
            ("DenyListX", None, Some("DenyList")),
            ("NGINX", None, None),
        ];
        for (kind, member_kind, original_kind) in cases {
            assert_eq!(strip_list_suffix(kind), member_kind, "{kind}");
            assert_eq!(strip_x_suffix(kind), original_kind, "{kind}");
        }
    }
}
