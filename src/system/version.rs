//! Parses a version out of a flag's value or a tool's `version` output.

/// Returns the components of the first `MAJOR.MINOR[.PATCH]` in `text`, or `None` if `text` has no
/// version. A major version alone is accepted only if it is the entire `text`, because command
/// output contains other numbers, such as `BuildDate:1970-01-01`.
pub fn parse_first_version(text: &str) -> Option<Vec<u32>> {
    if let Ok(major) = text.trim_start_matches('v').trim_suffix(".x").parse() {
        return Some(vec![major]);
    }
    let tokens = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    tokens
        .map(|token| Vec::from_iter(token.split('.').map_while(|number| number.parse().ok())))
        .find(|numbers| numbers.len() >= 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_version_is_found_in_values_and_in_command_output() {
        let cases: [(&str, Option<&[u32]>); 8] = [
            ("5.4.3", Some(&[5, 4, 3])),
            ("v5.8.1\n", Some(&[5, 8, 1])),
            ("1.30", Some(&[1, 30])),
            ("v4.x", Some(&[4])),
            ("v3.15.1+ge211f2a", Some(&[3, 15, 1])),
            ("{Version:kustomize/v4.5.7 BuildDate:2022-08-02}", Some(&[4, 5, 7])),
            ("{Version:unknown BuildDate:1970-01-01T00:00:00Z}", None),
            ("(devel)", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse_first_version(text).as_deref(), expected, "{text}");
        }
    }
}
