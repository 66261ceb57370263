//! Quotes and escapes strings so that every YAML parser reads the original value.

use std::ops::Range;

use super::IndentWriter;
use crate::limits;

/// Plain scalars that YAML 1.1 resolves to a boolean or null.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// Writes `text` as a plain scalar if that is safe in every YAML context, and quoted otherwise.
pub fn write_string(out: &mut IndentWriter, text: &str) {
    let is_word_byte =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/' | b'-' | b'_');
    // Some parsers resolve `e5` to a number.
    let is_exponent_like = text.starts_with(['e', 'E']) && text[1..].parse::<i128>().is_ok();
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(is_word_byte)
        && !is_exponent_like
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain { out.push_str(text) } else { write_quoted(out, text) }
}

/// Returns the output of [`write_string`] for `text`.
pub fn format_yaml_string(text: &str) -> String {
    IndentWriter::write_to_string(|out| write_string(out, text))
}

/// Writes `text` as a single-line, double-quoted string that is valid in both YAML and JSON.
pub fn write_quoted(out: &mut IndentWriter, text: &str) {
    out.push_str("\"");
    let mut rest = text;
    while let Some(offset) = rest
        .bytes()
        .position(|byte| !(b' '..=b'~').contains(&byte) || byte == b'"' || byte == b'\\')
    {
        out.push_str(&rest[..offset]);
        let mut characters = rest[offset..].chars();
        match characters.next() {
            Some('"') => out.push_str("\\\""),
            Some('\\') => out.push_str("\\\\"),
            Some('\n') => out.push_str("\\n"),
            Some('\t') => out.push_str("\\t"),
            Some(other) => write_character(out, other),
            None => {}
        }
        rest = characters.as_str();
    }
    out.push_str(rest);
    out.push_str("\"");
}

/// Writes `json[span]` as YAML with the same values. `span` must cover complete tokens on one line.
pub fn write_json_as_yaml(out: &mut IndentWriter, json: &str, span: Range<usize>) {
    if can_copy_verbatim(&json[span.clone()], &json[span.end..]) {
        return out.push_str(&json[span]);
    }
    let mut cursor = span.start;
    while let Some(string) = find_next_string(&json[..span.end], cursor) {
        write_without_tabs(out, &json[cursor..string.start]);
        cursor = string.end;
        let (string, following) = (&json[string], &json[cursor..]);
        if is_explicit_key_required(string, following) {
            out.push_str("? ");
        }
        write_json_string(out, string);
    }
    write_without_tabs(out, &json[cursor..span.end]);
}

/// Whether the JSON `tokens` can be copied to YAML unchanged. `following` is the text after
/// `tokens`. This conservative check accepts most JSON, which avoids scanning each string.
fn can_copy_verbatim(tokens: &str, following: &str) -> bool {
    // `&` and `fold` do not short-circuit, so the compiler can vectorize the check.
    let is_plain = |byte: u8| (byte != b'\\') & (byte != b'\t') & (byte <= b'~');
    let is_all_plain = tokens.bytes().fold(true, |result, byte| result & is_plain(byte));
    // If a key is too long or too far from its colon, at least one chunk contains no quote.
    let (chunks, _) = tokens.as_bytes().as_chunks::<{ limits::MAX_SIMPLE_KEY_BYTES / 4 }>();
    let ends_in_key =
        tokens.trim_ascii_end().ends_with('"') && following.trim_ascii_start().starts_with(':');
    is_all_plain && !ends_in_key && chunks.iter().all(|chunk| chunk.contains(&b'"'))
}

/// Writes `text` with each tab replaced by a space, because YAML forbids tabs in indentation.
fn write_without_tabs(out: &mut IndentWriter, text: &str) {
    for (index, part) in text.split('\t').enumerate() {
        out.push_str(if index > 0 { " " } else { "" });
        out.push_str(part);
    }
}

/// Returns the byte range, including quotes, of the first string in `json` at or after `start`.
fn find_next_string(json: &str, start: usize) -> Option<Range<usize>> {
    let bytes = json.as_bytes();
    let opening_quote = start + memchr::memchr(b'"', &bytes[start..])?;
    let mut offset = opening_quote + 1;
    loop {
        offset += memchr::memchr2(b'"', b'\\', &bytes[offset..])?;
        if bytes[offset] == b'"' {
            return Some(opening_quote..offset + 1);
        }
        offset += 2;
    }
}

/// Whether `string` is a key that needs YAML's `?` indicator, because its colon is on another line
/// or exceeds the length limit of a simple key. `following` is the text after `string`.
fn is_explicit_key_required(string: &str, following: &str) -> bool {
    let next_token = following.trim_ascii_start();
    if !next_token.starts_with(':') {
        return false;
    }
    let separator = &following[..following.len() - next_token.len()];
    // Escaping may expand each byte above `~` to six bytes, such as `\u007f`.
    let max_added_bytes = 5 * string.bytes().filter(|byte| *byte > b'~').count();
    separator.contains(['\n', '\r'])
        || string.len() + max_added_bytes + separator.len() > limits::MAX_SIMPLE_KEY_BYTES
}

/// Writes the JSON literal `string` as a double-quoted YAML scalar. YAML has no surrogate pairs,
/// go-yaml rejects `\/`, and some characters that JSON allows unescaped are line breaks in YAML.
fn write_json_string(out: &mut IndentWriter, string: &str) {
    let mut rest = string;
    while let Some(offset) = rest.bytes().position(|byte| byte == b'\\' || byte > b'~') {
        out.push_str(&rest[..offset]);
        rest = &rest[offset..];
        let consumed_bytes = if let Some(character) = parse_surrogate_pair(rest) {
            write!(out, "\\U{:08X}", u32::from(character));
            12
        } else if parse_unicode_escape(rest)
            .is_some_and(|unit| char::from_u32(unit.into()).is_none())
        {
            // kubectl and other Go tools decode an unpaired surrogate in JSON as U+FFFD.
            out.push_str("\\ufffd");
            6
        } else if let Some(escaped) = rest.strip_prefix('\\') {
            out.push_str(if escaped.starts_with('/') { "/" } else { &rest[..2] });
            2
        } else {
            let character = rest.chars().next().unwrap_or_default();
            write_character(out, character);
            character.len_utf8()
        };
        rest = &rest[consumed_bytes..];
    }
    out.push_str(rest);
}

/// Returns the UTF-16 code unit of the `\uXXXX` escape at the start of `text`, if any.
fn parse_unicode_escape(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// Returns the character of the surrogate pair, such as `\ud83d\ude00`, at the start of `text`.
fn parse_surrogate_pair(text: &str) -> Option<char> {
    let units = [parse_unicode_escape(text)?, parse_unicode_escape(text.get(6..)?)?];
    let character = char::decode_utf16(units).next()?.ok()?;
    (character.len_utf16() == 2).then_some(character)
}

/// Writes `character` inside a double-quoted string, escaped if YAML treats the character as a line
/// break or as non-printable.
fn write_character(out: &mut IndentWriter, character: char) {
    let is_special =
        matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    if is_special || character.is_control() {
        write!(out, "\\u{:04x}", u32::from(character));
    } else {
        out.push_str(character.encode_utf8(&mut [0; 4]));
    }
}
