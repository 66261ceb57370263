//! Finds candidate offsets at which YAML text can be split into chunks.

use std::ops::Range;

use memchr::memmem;

/// The size of one search window, as a multiple of the chunk size. Within a window, a boundary at
/// an outer nesting level is preferred to an earlier boundary at an inner level.
const LOOKAHEAD_CHUNK_COUNT: usize = 64;

/// The line prefixes that can start a chunk, each with the preceding line break. The outer nesting
/// levels come first, because a chunk that extends past its sequence must be parsed twice.
const PATTERNS: [&str; 8] =
    ["\n---", "\n- ", "\n - ", "\n  - ", "\n   - ", "\n    - ", "\n     - ", "\n      - "];

/// The start of a chunk: the byte range of a line's `---`, or of a line's indentation and dash. The
/// boundary of the first chunk is the empty range `0..0`.
pub(super) type ChunkBoundary = Range<usize>;

/// Returns boundaries in `content` that are at least `chunk_bytes` apart, in ascending order. The
/// search ignores YAML syntax, so a boundary may be inside a scalar or a flow collection.
pub(super) fn find_chunk_boundaries(content: &str, chunk_bytes: usize) -> Vec<ChunkBoundary> {
    let bytes = content.as_bytes();
    let mut boundaries = Vec::from_iter(std::iter::once(0..0));
    // For each pattern, the offset at which its last search ended, so no text is searched twice.
    let mut search_ends = [0; PATTERNS.len()];
    let mut window_start = chunk_bytes;
    while window_start + chunk_bytes < bytes.len() {
        let window_end = (window_start + LOOKAHEAD_CHUNK_COUNT * chunk_bytes).min(bytes.len());
        let boundary = PATTERNS.iter().zip(&mut search_ends).find_map(|(pattern, search_end)| {
            let boundary = find_boundary(bytes, pattern, window_start.max(*search_end)..window_end);
            *search_end = boundary.as_ref().map_or(window_end, |boundary| boundary.start - 1);
            boundary
        });
        window_start =
            boundary.as_ref().map_or(window_end, |boundary| boundary.start + chunk_bytes);
        boundaries.extend(boundary);
    }
    boundaries
}

/// Returns the boundary at the first match of `pattern` in `bytes[window]` whose last dash is
/// followed by a space or a line break.
fn find_boundary(bytes: &[u8], pattern: &str, window: Range<usize>) -> Option<ChunkBoundary> {
    let length = pattern.trim_end().len();
    memmem::find_iter(&bytes[window.clone()], pattern)
        .map(|index| window.start + index)
        .map(|line_break| line_break + 1..line_break + length)
        .find(|boundary| bytes.get(boundary.end).is_some_and(|byte| b" \r\n".contains(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boundaries_are_document_markers_and_outermost_dashes() {
        let cases: [(&str, &[&str]); 5] = [
            ("a: 1\nb: 2\n", &[""]),
            ("a: 1\n---\nb: 2\n", &["", "---"]),
            ("a: 1\n----\nb: 2\n", &[""]),
            ("items:\n  - a\n  - b\n", &["", "  -", "  -"]),
            ("- a:\n  - b\n- c\n", &["", "-"]),
        ];
        for (content, expected) in cases {
            let boundaries = find_chunk_boundaries(content, 1);
            let actual: Vec<_> = boundaries.into_iter().map(|span| &content[span]).collect();
            assert_eq!(actual, expected, "{content}");
        }
    }
}
