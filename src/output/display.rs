//! Quotes and escapes user-supplied text for use in messages.

use std::borrow::Cow;
use std::fmt;

/// The maximum length of a Kubernetes name.
const MAX_NAME_BYTES: usize = 253;

/// Formats a name for a message. The name is quoted unless it is a single word of printable ASCII,
/// and is truncated with `...` after [`MAX_NAME_BYTES`].
#[derive(Debug)]
pub struct DisplayName<'a>(pub &'a str);

impl fmt::Display for DisplayName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\' | b'`');
        let (text, overflow) = self.0.split_at(self.0.floor_char_boundary(MAX_NAME_BYTES));
        if !text.is_empty() && text.bytes().all(is_plain) {
            f.write_str(text)?;
        } else {
            write!(f, "{text:?}")?;
        }
        f.write_str(if overflow.is_empty() { "" } else { "..." })
    }
}

/// Escapes control characters and invisible formatting characters in `message`. Every message is
/// escaped, so that it occupies one line and cannot contain terminal escape sequences.
pub fn escape_control_characters(message: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(character, '\u{2060}'..='\u{206f}' | '\u{feff}')
    };
    // Unlike `all`, `fold` does not short-circuit, so the compiler can vectorize the check.
    if message.bytes().fold(true, |is_printable, byte| is_printable & (b' '..=b'~').contains(&byte))
    {
        return message.into();
    }
    let escape_character = |character: char| {
        if is_unsafe(character) { character.escape_default().to_string() } else { character.into() }
    };
    message.chars().map(escape_character).collect::<String>().into()
}
