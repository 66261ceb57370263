//! Decodes UTF-8 or UTF-16 input to a string.

use super::Text;
use super::error::{Error, ErrorCause};
use super::text::BOM;

/// The character encoding of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
}

/// Decoded input, without the byte-order marks at its start and next to `---` markers.
#[derive(Debug)]
pub struct DecodedText {
    pub content: String,
    pub encoding: Encoding,
}

impl DecodedText {
    /// Decodes `bytes` according to their byte-order mark, or as UTF-8 if there is no mark. `name`
    /// identifies the input in the error for invalid bytes.
    pub fn new(name: &str, mut bytes: Vec<u8>) -> Result<Self, Error> {
        let build_error = |text: &str, offset, encoding| {
            Error::from_offset(
                name,
                Text::from_yaml(text),
                ErrorCause::Encoding(encoding).with_offset(offset),
            )
        };
        let encoding = match encoding_rs::Encoding::for_bom(&bytes) {
            None => Encoding::Utf8,
            Some((utf8, bom_length)) if utf8 == encoding_rs::UTF_8 => {
                bytes.drain(..bom_length);
                Encoding::Utf8WithBom
            }
            Some((utf16, _)) => {
                let (text, is_malformed) = utf16.decode_with_bom_removal(&bytes);
                if is_malformed {
                    return Err(build_error(
                        &text,
                        text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0),
                        "UTF-16",
                    ));
                }
                bytes = text.into_owned().into_bytes();
                Encoding::Utf16
            }
        };
        let content = String::from_utf8(bytes).map_err(|error| {
            build_error(
                &String::from_utf8_lossy(error.as_bytes()),
                error.utf8_error().valid_up_to(),
                "UTF-8",
            )
        })?;
        Ok(Self { content: strip_document_boms(content), encoding })
    }
}

/// Removes byte-order marks at the start of `content`, of a `---` line, and of the line after a
/// `---`. Concatenating files produces such marks, and libyaml would count them as indentation.
fn strip_document_boms(content: String) -> String {
    let mut output = String::new();
    let mut copied_end = 0;
    for offset in memchr::memmem::find_iter(content.as_bytes(), BOM) {
        let preceding_text = content[..offset].strip_suffix('\n');
        if offset < copied_end || (offset > 0 && preceding_text.is_none()) {
            continue;
        }
        let rest = content[offset..].trim_start_matches(BOM);
        let previous_line =
            preceding_text.and_then(|preceding_text| preceding_text.rsplit('\n').next());
        if previous_line.is_none_or(is_bare_marker)
            || rest.lines().next().is_some_and(is_bare_marker)
        {
            output.push_str(&content[copied_end..offset]);
            copied_end = content.len() - rest.len();
        }
    }
    if copied_end == 0 { content } else { output + &content[copied_end..] }
}

/// Whether `line` is `---`, optionally followed by a comment.
fn is_bare_marker(line: &str) -> bool {
    let rest = line.trim_start_matches(BOM).strip_prefix("---");
    rest.is_some_and(|rest| rest.trim_ascii().is_empty() || rest.starts_with(" #"))
}
