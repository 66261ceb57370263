//! Escaping for Go's regular expression syntax, which kustomize uses for the fields of a selector.

pub fn is_regex_metacharacter(character: char) -> bool {
    r".\*+?|()[]{}^$".contains(character)
}

/// Returns the pattern that matches `text` literally: `shop\.prod` for `shop.prod`.
pub fn escape_regex(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_regex_metacharacter(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
