//! Line and column computations that support every YAML line break. Offsets are in bytes.

use std::fmt;
use std::ops::{Index, Range};

use memchr::memchr2;

pub(super) const BOM: &str = "\u{feff}";

/// The text of a source.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    content: &'a str,
    /// Whether U+0085, U+2028 and U+2029 count as line breaks. False for JSON, in which these
    /// characters are data, and for YAML that contains none of them.
    allows_unicode_breaks: bool,
}

/// Prints only the length, because the content may be secret.
impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Text").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<'a> Text<'a> {
    pub(super) fn new(content: &'a str, allows_unicode_breaks: bool) -> Self {
        Self { content, allows_unicode_breaks }
    }

    pub(super) fn from_yaml(content: &'a str) -> Self {
        Self::new(content, true)
    }

    /// Whether the text contains U+0085, U+2028 or U+2029.
    pub(super) fn has_unicode_breaks(self) -> bool {
        let yaml_text = Self::from_yaml(self.content);
        memchr::memchr2_iter(0xC2, 0xE2, self.as_bytes())
            .any(|offset| yaml_text.measure_line_break(offset) > 0)
    }

    pub fn as_str(self) -> &'a str {
        self.content
    }

    fn as_bytes(self) -> &'a [u8] {
        self.content.as_bytes()
    }

    pub fn len(self) -> usize {
        self.content.len()
    }

    pub fn get_byte(self, offset: usize) -> Option<u8> {
        self.as_bytes().get(offset).copied()
    }

    /// Returns CRLF if the first line ends in CRLF, and LF otherwise. Never returns a lone CR,
    /// because hosts split streams at LF.
    pub(super) fn detect_newline(self) -> &'static str {
        let first_break = memchr2(b'\n', b'\r', self.as_bytes());
        if first_break.is_some_and(|offset| self.measure_line_break(offset) == 2) {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// Returns the length in bytes of the line break at `offset`, or 0 if there is no line break.
    pub fn measure_line_break(self, offset: usize) -> usize {
        match self.as_bytes()[offset..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            [0xC2, 0x85, ..] if self.allows_unicode_breaks => 2,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] if self.allows_unicode_breaks => 3,
            _ => 0,
        }
    }

    pub fn is_line_start(self, offset: usize) -> bool {
        match self.as_bytes()[..offset] {
            [] | [.., b'\n' | b'\r'] => true,
            [.., 0xC2, 0x85] | [.., 0xE2, 0x80, 0xA8 | 0xA9] => self.allows_unicode_breaks,
            _ => false,
        }
    }

    pub fn is_line_end(self, offset: usize) -> bool {
        offset == self.len() || self.measure_line_break(offset) > 0
    }

    /// Returns the offset of the first line break in `span`, if any.
    pub fn find_line_break(self, mut span: Range<usize>) -> Option<usize> {
        if self.allows_unicode_breaks {
            return span.find(|&offset| self.measure_line_break(offset) > 0);
        }
        memchr2(b'\n', b'\r', &self.as_bytes()[span.clone()]).map(|offset| span.start + offset)
    }

    pub fn find_line_end(self, offset: usize) -> usize {
        self.find_line_break(offset..self.len()).unwrap_or(self.len())
    }

    pub fn iter_line_starts(self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&start| {
            let end = self.find_line_break(start..self.len())?;
            Some(end + self.measure_line_break(end))
        })
    }

    /// Returns the number of bytes between the start of the line and `offset`. The cost is linear
    /// in the result, so this is intended for block syntax, where columns are small.
    pub fn measure_column(self, offset: usize) -> usize {
        offset - (0..=offset).rev().find(|&start| self.is_line_start(start)).unwrap_or(0)
    }

    /// Returns the column of `offset`, or `None` if anything other than spaces and tabs precedes
    /// `offset` on its line.
    pub fn measure_indentation(self, offset: usize) -> Option<usize> {
        let start = self.skip_blanks_backward(offset);
        self.is_line_start(start).then_some(offset - start)
    }

    pub fn skip_blanks(self, offset: usize) -> usize {
        offset + self.as_bytes()[offset..].iter().take_while(|byte| is_blank(**byte)).count()
    }

    pub fn skip_blanks_backward(self, offset: usize) -> usize {
        offset - self.as_bytes()[..offset].iter().rev().take_while(|byte| is_blank(**byte)).count()
    }

    /// Skips whitespace and comments from `offset`, and returns the offset of the next token.
    /// `offset` must not be inside a scalar.
    pub fn skip_to_token(self, mut offset: usize) -> usize {
        loop {
            // libyaml skips a byte-order mark at the start of any line.
            if self.as_bytes()[offset..].starts_with(BOM.as_bytes()) && self.is_line_start(offset) {
                offset += BOM.len();
            }
            offset = self.skip_blanks(offset);
            match self.measure_line_break(offset) {
                0 if self.get_byte(offset) == Some(b'#') => offset = self.find_line_end(offset),
                0 => return offset,
                length => offset += length,
            }
        }
    }
}

impl Index<Range<usize>> for Text<'_> {
    type Output = str;

    fn index(&self, span: Range<usize>) -> &str {
        &self.content[span]
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
