//! Support for go-yaml extensions: syntax that go-yaml, and therefore every host, accepts and that
//! libyaml rejects.
//!
//! libyaml parses a copy in which each rejected byte is substituted, such as `"ita's"` for
//! `"it\'s"`. The length is unchanged, so the spans apply to the original text, from which the
//! output is copied. Any number of extensions costs two additional parses.

use super::NodeType;
use super::libyaml::{Event, ParseError, Parser};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GoYamlExtension {
    /// The escape in `"it\'s"`, or a surrogate pair in JSON documents that are separated by `---`.
    Escape,
    /// A colon directly before a flow indicator, as in `{b:, c:}`.
    Colon,
    /// A comment that is indented with a tab.
    Tab,
}

/// Whether libyaml's `error` is among the errors that a go-yaml extension can cause.
pub(super) fn may_be_extension_error(error: &ParseError) -> bool {
    let problems = [
        "found unknown escape character",
        "found invalid Unicode character escape code",
        "found unexpected ':'",
        "found character that cannot start any token",
    ];
    problems.contains(&&*error.problem)
}

/// Returns a copy of `text` in which the go-yaml extensions are substituted.
pub(super) fn substitute_extensions(text: &str) -> String {
    // An unnecessary substitution changes a value but not the structure, so a parse with every
    // candidate substituted shows which substitutions are required.
    let candidates = find_candidates(text.as_bytes());
    let fully_substituted = apply_substitutions(text, &candidates);
    let mut parser = Parser::new(&fully_substituted);
    let (mut pending, mut required) = (candidates.into_iter().peekable(), Vec::new());
    let mut open_collections: Vec<NodeType> = Vec::new();
    // Scanning an unquoted scalar consumes the whitespace after the scalar. In that whitespace,
    // go-yaml treats tabs as libyaml does.
    let mut scalar_whitespace_end = 0;
    while open_collections.len() <= limits::MAX_DEPTH {
        let (event, span) = match parser.next_event() {
            Ok(event_and_span) => event_and_span,
            Err(error) => {
                // Substitute the candidates before `error`, so that the next parse reports `error`
                // and not a preceding extension.
                required.extend(pending.take_while(|(offset, _)| *offset < error.offset));
                break;
            }
        };
        match event {
            Event::StreamEnd => break,
            Event::Open { node_type, .. } => open_collections.push(node_type),
            Event::Close => drop(open_collections.pop()),
            _ => {}
        }
        let is_in_flow =
            open_collections.last().is_some_and(|parent| !parent.is_block_collection());
        let allowed_in_span = match event {
            Event::Scalar { node_type: NodeType::Quoted, .. }
                if text[span.clone()].ends_with('"') =>
            {
                Some(GoYamlExtension::Escape)
            }
            Event::Scalar { node_type: NodeType::Plain, .. } if is_in_flow => {
                Some(GoYamlExtension::Colon)
            }
            Event::Scalar { .. } => None,
            _ => Some(GoYamlExtension::Tab),
        };
        while let Some(candidate @ (offset, extension)) =
            pending.next_if(|(offset, _)| *offset < span.end)
        {
            let allowed =
                if offset < span.start { Some(GoYamlExtension::Tab) } else { allowed_in_span };
            if Some(extension) == allowed && offset >= scalar_whitespace_end {
                required.push(candidate);
            }
        }
        if matches!(event, Event::Scalar { node_type: NodeType::Plain | NodeType::BlockScalar, .. })
            && !span.is_empty()
        {
            scalar_whitespace_end = text.len() - text[span.end..].trim_ascii_start().len();
        }
    }
    apply_substitutions(text, &required)
}

/// Returns the offset and type of each byte in `text` that may be an extension, depending on its
/// syntactic context.
fn find_candidates(text: &[u8]) -> Vec<(usize, GoYamlExtension)> {
    let (mut candidates, mut search_start) = (Vec::new(), 0);
    while let Some(offset) =
        memchr::memchr3(b'\\', b':', b'\t', &text[search_start..]).map(|index| search_start + index)
    {
        search_start = offset + 1;
        match text[offset..] {
            [b'\\', b'\\', ..] => search_start += 1,
            [b'\\', b'\'', ..] => candidates.push((offset, GoYamlExtension::Escape)),
            [b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                candidates.push((offset + 2, GoYamlExtension::Escape))
            }
            [b':', b',' | b'?' | b'[' | b']' | b'{' | b'}', ..]
                if may_be_in_plain_scalar(&text[..offset]) =>
            {
                candidates.push((offset, GoYamlExtension::Colon));
            }
            [b'\t', ..] => {
                search_start =
                    offset + text[offset..].iter().take_while(|byte| b" \t".contains(byte)).count();
                if text.get(search_start) == Some(&b'#') {
                    candidates.extend(
                        (offset..search_start).map(|offset| (offset, GoYamlExtension::Tab)),
                    );
                }
            }
            _ => {}
        }
    }
    candidates
}

/// Whether a colon after `prefix` may be part of a plain scalar. Returns false for `{"a":[1]}`, and
/// for `{*a:[1]}`, where a substitution would extend the alias name.
fn may_be_in_plain_scalar(prefix: &[u8]) -> bool {
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let is_after_anchor_or_alias =
        match prefix[..prefix.len() - prefix.iter().rev().take_while(is_name_byte).count()] {
            [b'&' | b'*'] => true,
            [.., previous_byte, b'&' | b'*'] => {
                previous_byte.is_ascii_whitespace() || b"[{,".contains(&previous_byte)
            }
            _ => false,
        };
    !is_after_anchor_or_alias
        && !matches!(prefix.trim_ascii_end().last(), Some(b'"' | b'\'' | b']' | b'}'))
}

fn apply_substitutions(text: &str, extensions: &[(usize, GoYamlExtension)]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for &(offset, extension) in extensions {
        bytes[offset] = if extension == GoYamlExtension::Tab { b' ' } else { b'a' };
    }
    String::from_utf8(bytes).expect("only ASCII bytes are substituted")
}

/// Returns the value of the double-quoted scalar `raw_text`, which libyaml parsed as
/// `substituted_text`. Returns `None` if the scalar cannot be decoded as either JSON or YAML.
pub(super) fn decode_original_value(raw_text: &str, substituted_text: &str) -> Option<String> {
    let is_retained =
        |(original, substituted): &(char, char)| original == substituted || *original != '\\';
    let text: String = raw_text
        .chars()
        .zip(substituted_text.chars())
        .filter(is_retained)
        .map(|(original, _)| original)
        .collect();
    serde_json::from_str(&text).ok().or_else(|| {
        let mut parser = Parser::new(&text);
        loop {
            match parser.next_event().ok()?.0 {
                Event::Scalar { value, .. } => return value.as_str().map(Into::into),
                Event::StreamEnd => return None,
                _ => {}
            }
        }
    })
}
