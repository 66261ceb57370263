//! The limits above which input is rejected.

/// The maximum input size of one invocation. The limit also ensures that an offset fits in 32 bits.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

/// The maximum nesting depth of collections, with aliases expanded.
pub const MAX_DEPTH: usize = 1000;

/// The maximum size of a key that is written without `?`. YAML restricts such a key to one line and
/// 1,024 characters.
pub const MAX_SIMPLE_KEY_BYTES: usize = 1000;

/// The maximum indentation, in columns, of a ResourceList's keys, items and results.
pub const MAX_RESOURCE_LIST_INDENT: usize = 100;

/// Returns the maximum number of bytes that the aliases in an input of `input_bytes` may expand to.
/// The same limit applies to the bytes that members inherit from their lists.
pub fn compute_max_expansion_bytes(input_bytes: usize) -> u64 {
    (100 * input_bytes as u64).max(16 << 20)
}

/// The description of [`compute_max_expansion_bytes`] in error messages.
pub const EXPANSION_LIMIT_MESSAGE: &str = "more than the limit of 100 times the input size or 16 \
    MiB, whichever is larger";

/// The maximum number of kustomizations that one build loads. A kustomization that is referenced
/// twice counts twice.
pub const MAX_KUSTOMIZATION_COUNT: usize = 100_000;
