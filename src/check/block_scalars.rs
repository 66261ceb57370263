//! Finds the block scalars of a YAML document, and predicts how go-yaml's emitter changes their
//! values.

use std::fmt;

use crate::output::DisplayName;
use crate::parser::{IndexMode, Node, NodeType, Source};

pub(super) struct BlockScalar {
    /// The scalar's path in the document, such as `spec.containers[0].args[1]`.
    pub field_path: String,
    pub header: Header,
    pub value: String,
    pub successor: Successor,
    /// Whether the document ends on the scalar's last line, without a line break.
    pub is_unterminated: bool,
}

/// Omits `value`, which may be secret.
impl fmt::Debug for BlockScalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("BlockScalar")
            .field("field_path", &self.field_path)
            .field("header", &self.header)
            .field("successor", &self.successor)
            .field("is_unterminated", &self.is_unterminated)
            .finish_non_exhaustive()
    }
}

/// The content that follows a scalar in its document, ignoring whitespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Successor {
    Nothing,
    OnlyComments,
    Node,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    /// Whether the style indicator is `>`, as opposed to `|`.
    pub is_folded: bool,
    pub chomping: Chomping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chomping {
    /// The `-` indicator.
    Strip,
    /// No indicator.
    Clip,
    /// The `+` indicator.
    Keep,
}

impl Header {
    /// Parses the header at the start of `text`, such as `>2- # comment`. Returns `None` if `text`
    /// does not start with a block scalar header.
    fn from_text(text: &str) -> Option<Self> {
        let indicators = text.strip_prefix(['|', '>'])?;
        let is_indicator = |character| matches!(character, '+' | '-' | '1'..='9');
        let rest = indicators.trim_start_matches(is_indicator);
        let indicators = &indicators[..indicators.len() - rest.len()];
        let chomping = match (indicators.contains('-'), indicators.contains('+')) {
            (true, _) => Chomping::Strip,
            (_, true) => Chomping::Keep,
            _ => Chomping::Clip,
        };
        let rest = rest.trim_start_matches([' ', '\t']);
        (rest.is_empty() || rest.starts_with(['\n', '\r', '#']))
            .then_some(Self { is_folded: text.starts_with('>'), chomping })
    }
}

/// Returns the block scalars of the document `content`. Returns an empty vector without parsing if
/// a text search shows that no scalar is folded, and that the document does not end in a scalar
/// with one of `final_chompings`.
pub(super) fn find_block_scalars(content: &str, final_chompings: &[Chomping]) -> Vec<BlockScalar> {
    let mut scalars = Vec::new();
    if (may_have_folded_scalar(content) || may_end_in_scalar(content, final_chompings))
        && let Ok(source) = Source::parse("", content.into(), IndexMode::Full)
    {
        source.roots().for_each(|root| collect_scalars(root, &mut Vec::new(), &mut scalars));
    }
    scalars
}

fn may_have_folded_scalar(content: &str) -> bool {
    content.match_indices('>').any(|(start, _)| parse_header_at(content, start).is_some())
}

/// Whether `content` may end in a block scalar with one of `chompings`. Searches for the header on
/// the last line and on each preceding line with less indentation, ignoring blank lines and
/// comments.
fn may_end_in_scalar(content: &str, chompings: &[Chomping]) -> bool {
    let mut min_indentation = usize::MAX;
    for line in content
        .lines()
        .rev()
        .filter(|line| !matches!(line.trim().bytes().next(), None | Some(b'#')))
    {
        let indentation = line.len() - line.trim_start_matches(' ').len();
        if indentation >= min_indentation {
            continue;
        }
        let mut headers =
            line.match_indices(['|', '>']).filter_map(|(start, _)| parse_header_at(line, start));
        if headers.any(|header| chompings.contains(&header.chomping)) {
            return true;
        }
        if indentation == 0 {
            break;
        }
        min_indentation = indentation;
    }
    false
}

fn parse_header_at(text: &str, start: usize) -> Option<Header> {
    text[..start].ends_with([' ', '\t', '\n']).then(|| Header::from_text(&text[start..]))?
}

#[derive(Debug)]
enum PathSegment<'s> {
    Key(&'s str),
    Index(usize),
}

/// Appends the block scalars under `node` to `scalars`. `path` is the path from the root to `node`.
/// Aliases are skipped, because their scalars are collected at the anchor.
fn collect_scalars<'s>(
    node: Node<'s>,
    path: &mut Vec<PathSegment<'s>>,
    scalars: &mut Vec<BlockScalar>,
) {
    let mut visit_child = |segment, child| {
        path.push(segment);
        collect_scalars(child, path, scalars);
        path.pop();
    };
    match node.node_type() {
        NodeType::BlockMapping => node.entries().for_each(|entry| {
            visit_child(PathSegment::Key(entry.name().unwrap_or_default()), entry.value);
        }),
        NodeType::BlockSequence => node.elements().enumerate().for_each(|(index, element)| {
            visit_child(PathSegment::Index(index), element);
        }),
        NodeType::BlockScalar => scalars.extend(read_scalar(node, path)),
        NodeType::Plain
        | NodeType::Quoted
        | NodeType::Alias
        | NodeType::FlowMapping
        | NodeType::Pair
        | NodeType::FlowSequence => {}
    }
}

fn read_scalar(node: Node, path: &[PathSegment]) -> Option<BlockScalar> {
    let segments = path.iter().map(|segment| match segment {
        PathSegment::Key(key) => format!(".{}", DisplayName(key)),
        PathSegment::Index(index) => format!("[{index}]"),
    });
    Some(BlockScalar {
        field_path: String::from_iter(segments).trim_prefix('.').into(),
        header: Header::from_text(node.raw_text())?,
        value: node.text()?.into(),
        successor: find_successor(&node.source.text().as_str()[node.end()..]),
        is_unterminated: node.source.unterminated_scalar_offset()
            == Some(node.parse_properties().content_start),
    })
}

fn find_successor(rest: &str) -> Successor {
    let mut lines = rest.lines().map(str::trim_start).filter(|line| !line.is_empty()).peekable();
    if lines.peek().is_none() {
        Successor::Nothing
    } else if lines.all(|line| line.starts_with('#')) {
        Successor::OnlyComments
    } else {
        Successor::Node
    }
}

impl BlockScalar {
    /// Whether go-yaml emits the value as a block scalar, as opposed to a double-quoted scalar.
    fn is_emitted_as_block(&self) -> bool {
        let is_printable = |character| {
            matches!(character, '\t' | '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
                && character != '\u{feff}'
        };
        let value = &self.value;
        !value.is_empty()
            && !value.ends_with(' ')
            && !value.contains(" \n")
            && value.chars().all(is_printable)
    }

    /// Whether go-yaml emits the scalar with the `+` indicator, which makes subsequent blank lines
    /// part of the value.
    pub fn is_emitted_with_keep_indicator(&self) -> bool {
        self.is_emitted_as_block() && (self.value == "\n" || self.value.ends_with("\n\n"))
    }

    /// Whether the scalar is folded, and go-yaml v3 emits it as text that parses to different line
    /// breaks.
    ///
    /// A line break after an unindented line must be doubled only if the next non-empty line is
    /// also unindented. `yaml_emitter_write_folded_scalar` tests the first line of the value
    /// instead of the next line.
    pub fn is_refolded_incorrectly(&self) -> bool {
        if !self.header.is_folded || !self.is_emitted_as_block() {
            return false;
        }
        let is_unindented = |line: &str| !line.starts_with([' ', '\t']);
        let text_lines = self.value.split('\n').filter(|line| !line.is_empty());
        let unindented = Vec::from_iter(text_lines.map(is_unindented));
        let Some(&doubles_line_breaks) = unindented.first() else { return false };
        let gains_trailing_line = doubles_line_breaks
            && unindented.last() == Some(&true)
            && self.is_emitted_with_keep_indicator();
        gains_trailing_line
            || unindented.array_windows().any(|&[line, next]| line && next != doubles_line_breaks)
    }
}
