//! Generates random manifests in mixed YAML styles from a seed. The generator produces only text;
//! tests get the expected values from an independent parser.

use fastrand::Rng;

const KEYS: [&str; 9] = ["a", "b", "name", "\"on\"", "'q r'", "é", "items", "kind", "---x"];
const PLAIN_SCALARS: [&str; 14] = [
    "text",
    "yes",
    "0755",
    "1.10",
    "8301",
    "~",
    "null",
    "true",
    "-5",
    "1_000",
    "two words",
    "a#b",
    "http://h/p",
    "9007199254740993",
];
/// Plain scalars that are generated only outside flow collections.
const BLOCK_ONLY_PLAIN_SCALARS: [&str; 3] = ["a, b", "x[0]", "what?"];
const QUOTED_SCALARS: [&str; 8] = [
    r#""yes""#,
    "'n'",
    r#""8301""#,
    "''",
    "'it''s'",
    r#""a\n\"b\" \u00e9""#,
    "'# no'",
    r#""{a: b}""#,
];
const BLOCK_SCALAR_LINES: [&str; 8] =
    ["text", "--- x", "...", "# kept", "key: value", "- é", "*a &b", "'\""];
const ALL_LINE_BREAKS: [&str; 6] = ["\n", "\r\n", "\r", "\u{85}", "\u{2028}", "\u{2029}"];

/// The top-level structure that contains the generated resources and lists.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Envelope {
    Stream,
    /// One document that is a sequence of resources and lists.
    Sequence,
    ResourceList,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    WithLists,
    WithoutLists,
}

/// The line break characters that a sample may contain.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LineBreaks {
    /// LF or CRLF, the only line breaks at which hosts split a stream into documents.
    Common,
    Any,
}

#[derive(Debug)]
pub struct Sample {
    pub text: String,
    /// The comments in `text`, all of which the output must preserve.
    pub comments: Vec<String>,
}

/// The syntactic context of a node. `Value` and `Element` contain the column of the parent block
/// mapping or block sequence.
#[derive(Clone, Copy, Debug)]
enum NodeContext {
    Value(usize),
    Element(usize),
    Root,
    Flow,
}

/// The type of an anchored node, which determines where an alias to the node is valid.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum AnchorKind {
    Data,
    Mapping,
    Metadata,
    Member,
    TypedMember,
    List,
}

/// A node to generate. Each `u8` is the remaining nesting depth.
#[derive(Clone, Copy, Debug)]
enum Node {
    Literal(&'static str),
    Name,
    Data(u8),
    DataMapping(u8),
    Metadata,
    ListMetadata,
    Resource { in_typed_list: bool },
    List(u8),
    Members { depth: u8, is_typed: bool },
    Items,
    ResourceList,
    Merge(AnchorKind),
}

#[derive(Debug)]
struct Generator {
    rng: Rng,
    sample: Sample,
    line_breaks: Vec<&'static str>,
    content: Content,
    anchors: Vec<(String, AnchorKind)>,
    name_count: usize,
    /// Whether the last line is in a block scalar, where an indented comment would be content.
    is_after_block_scalar: bool,
}

/// Returns a random YAML sample. The same arguments always produce the same sample.
pub fn generate_yaml(
    seed: u64,
    envelope: Envelope,
    content: Content,
    line_breaks: LineBreaks,
) -> Sample {
    let mut rng = Rng::with_seed(seed);
    let line_breaks = match (rng.u8(..8), line_breaks) {
        (0, LineBreaks::Any) => ALL_LINE_BREAKS.to_vec(),
        (1, LineBreaks::Any) => vec![ALL_LINE_BREAKS[rng.usize(2..6)]],
        (2, _) => vec!["\r\n"],
        _ => vec!["\n"],
    };
    let sample = Sample { text: String::new(), comments: Vec::new() };
    let mut generator = Generator {
        rng,
        sample,
        line_breaks,
        content,
        anchors: Vec::new(),
        name_count: 0,
        is_after_block_scalar: false,
    };
    for index in 0..if envelope == Envelope::Stream { generator.rng.usize(1..4) } else { 1 } {
        generator.anchors.clear();
        if index > 0 || generator.sample_one_in(2) {
            generator.write_line_break();
            generator.write_text(if index > 0 && seed.is_multiple_of(5) {
                "...\n---"
            } else {
                "---"
            });
            generator.is_after_block_scalar = false;
        }
        let root = match envelope {
            Envelope::Stream => generator.choose_item(),
            Envelope::Sequence => Node::Items,
            Envelope::ResourceList => Node::ResourceList,
        };
        generator.write_node(root, NodeContext::Root);
    }
    if !generator.sample_one_in(3) {
        generator.start_line(0);
    }
    generator.sample
}

impl Generator {
    /// Returns true with probability 1 / `denominator`.
    fn sample_one_in(&mut self, denominator: u8) -> bool {
        self.rng.u8(..denominator) == 0
    }

    fn choose_element<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn write_text(&mut self, text: &str) {
        self.sample.text.push_str(text);
    }

    fn create_unique_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}x", self.name_count)
    }

    fn write_line_break(&mut self) {
        let line_break = self.line_breaks[self.rng.usize(..self.line_breaks.len())];
        self.write_text(line_break);
    }

    fn write_break_and_indent(&mut self, column: usize) {
        self.write_line_break();
        self.write_text(&" ".repeat(column));
    }

    fn write_comment(&mut self) {
        let comment = self.create_unique_name("# c");
        self.write_text(&comment);
        self.sample.comments.push(comment);
    }

    /// Ends the current line, randomly adds comments and blank lines, and indents the next line
    /// to `column`.
    fn start_line(&mut self, column: usize) {
        if !self.is_after_block_scalar && self.sample_one_in(8) {
            self.write_text(" ");
            self.write_comment();
        }
        while self.sample_one_in(8) {
            let indent = if self.is_after_block_scalar { 0 } else { self.rng.usize(..12) };
            self.write_break_and_indent(indent);
            if self.sample_one_in(2) {
                self.write_comment();
                self.is_after_block_scalar = false;
            }
        }
        self.is_after_block_scalar = false;
        self.write_break_and_indent(column);
    }

    fn choose_item(&mut self) -> Node {
        let is_list = self.content == Content::WithLists && !self.sample_one_in(3);
        if is_list { Node::List(2) } else { Node::Resource { in_typed_list: false } }
    }

    /// Returns an alias to a random anchor with one of `kinds`, or `None` if there is no such
    /// anchor.
    fn choose_alias(&mut self, kinds: &[AnchorKind]) -> Option<String> {
        let candidates: Vec<_> =
            self.anchors.iter().filter(|(_, kind)| kinds.contains(kind)).collect();
        (!candidates.is_empty())
            .then(|| format!("*{}", candidates[self.rng.usize(..candidates.len())].0))
    }

    fn write_node(&mut self, node: Node, context: NodeContext) {
        use AnchorKind::*;
        let (anchor_kind, alias_kinds): (_, &[_]) = match node {
            Node::Data(_) => (Some(Data), &[Data, Mapping, Metadata]),
            Node::DataMapping(_) => (Some(Mapping), &[Mapping]),
            Node::Metadata => (Some(Metadata), &[Metadata]),
            Node::Resource { in_typed_list: true } => (Some(TypedMember), &[Member, TypedMember]),
            Node::Resource { in_typed_list: false } => (Some(Member), &[Member]),
            Node::List(_) => (Some(List), &[List]),
            _ => (None, &[]),
        };
        if let Some(alias) = self.sample_one_in(5).then(|| self.choose_alias(alias_kinds)).flatten()
        {
            if let (NodeContext::Value(parent_column) | NodeContext::Element(parent_column), true) =
                (context, self.sample_one_in(8))
            {
                self.start_line(parent_column + 1);
            }
            return self.write_text(&format!(" {alias}"));
        }
        let anchor = match anchor_kind {
            Some(kind) if self.sample_one_in(5) => Some((self.create_unique_name("a"), kind)),
            _ => None,
        };
        let mut has_properties = anchor.is_some();
        if let Some((name, _)) = &anchor {
            if matches!(context, NodeContext::Root) {
                self.start_line(0);
            }
            self.write_text(&format!(" &{name}"));
        }
        if matches!(node, Node::DataMapping(_) | Node::Metadata) && self.sample_one_in(20) {
            self.write_text(" !!map");
            has_properties = true;
        }
        self.write_content(node, context, has_properties);
        self.anchors.extend(anchor);
    }

    /// Writes the content of `node`. `has_properties` is true if an anchor or tag precedes it.
    fn write_content(&mut self, node: Node, context: NodeContext, has_properties: bool) {
        let entries = match node {
            Node::Literal(text) => return self.write_text(&format!(" {text}")),
            Node::Name => {
                let name = self.create_unique_name(" n");
                return self.write_text(&name);
            }
            Node::Merge(kind) => {
                let mut aliases =
                    (0..2).filter_map(|_| self.choose_alias(&[kind])).collect::<Vec<_>>();
                aliases.truncate(self.rng.usize(1..3));
                let merge_value = if aliases.len() == 1 {
                    aliases.remove(0)
                } else {
                    format!("[{}]", aliases.join(", "))
                };
                return self.write_text(&format!(" {merge_value}"));
            }
            Node::Data(depth) if depth == 0 || self.sample_one_in(2) => {
                return self.write_scalar(context);
            }
            Node::Data(depth) if self.sample_one_in(2) => {
                let elements = vec![("", Node::Data(depth - 1)); self.rng.usize(..4)];
                return self.write_collection(&elements, "[]", context, has_properties);
            }
            Node::Members { .. } | Node::Items => {
                let elements: Vec<_> = (0..self.rng.usize(..5))
                    .map(|_| ("", self.choose_sequence_element(node)))
                    .collect();
                return self.write_collection(&elements, "[]", context, has_properties);
            }
            _ => self.choose_entries(node),
        };
        self.write_collection(&entries, "{}", context, has_properties);
    }

    fn choose_sequence_element(&mut self, sequence: Node) -> Node {
        match sequence {
            Node::Members { depth, .. } if depth > 0 && self.sample_one_in(5) => {
                Node::List(depth - 1)
            }
            Node::Members { .. } if self.sample_one_in(15) => Node::Literal("~"),
            Node::Members { is_typed, .. } => Node::Resource { in_typed_list: is_typed },
            _ => self.choose_item(),
        }
    }

    fn choose_entries(&mut self, node: Node) -> Vec<(&'static str, Node)> {
        let mut entries = Vec::new();
        let mut merge_kind = None;
        match node {
            Node::Data(depth) | Node::DataMapping(depth) => {
                entries.extend(KEYS.map(|key| (key, Node::Data(depth.saturating_sub(1)))));
                self.rng.shuffle(&mut entries);
                entries.truncate(self.rng.usize(..4));
                merge_kind = Some(AnchorKind::Mapping);
            }
            Node::Metadata => {
                entries.push(("name", Node::Name));
                let annotations = self.choose_element(&[
                    Node::DataMapping(0),
                    Node::DataMapping(0),
                    Node::Literal(""),
                ]);
                entries.extend(self.sample_one_in(2).then_some(("annotations", annotations)));
                merge_kind = Some(AnchorKind::Metadata);
            }
            Node::ListMetadata => {
                entries.push(("annotations", Node::Literal("{helm.sh/hook: 'pre-install,test'}")))
            }
            Node::Resource { in_typed_list } => {
                entries.push(("data", Node::DataMapping(3)));
                entries.extend((!self.sample_one_in(5)).then_some(("metadata", Node::Metadata)));
                if !in_typed_list || self.sample_one_in(2) {
                    let kind =
                        self.choose_element(&["ConfigMap", "\"Secret\"", "AccessControlList"]);
                    entries.extend([
                        ("apiVersion", Node::Literal("v1")),
                        ("kind", Node::Literal(kind)),
                    ]);
                } else if entries.len() == 1 {
                    entries.push(("metadata", Node::Literal("")));
                }
                merge_kind = Some(AnchorKind::Member);
            }
            Node::List(depth) => {
                let is_typed = self.sample_one_in(2);
                let kind = Node::Literal(if is_typed { "ConfigMapList" } else { "List" });
                entries.extend([
                    ("apiVersion", Node::Literal("v1")),
                    ("kind", kind),
                    ("items", Node::Members { depth, is_typed }),
                ]);
                entries.extend(self.sample_one_in(2).then_some(("metadata", Node::ListMetadata)));
                entries.extend(self.sample_one_in(3).then_some(("x-shared", Node::DataMapping(2))));
            }
            _ => {
                let version = Node::Literal("config.kubernetes.io/v1");
                entries.extend([
                    ("apiVersion", version),
                    ("kind", Node::Literal("ResourceList")),
                    ("items", Node::Items),
                ]);
                let results = Node::Literal(self.choose_element(&[
                    "",
                    "[]",
                    "[{message: earlier, severity: info}]",
                ]));
                entries.extend(self.sample_one_in(3).then_some(("results", results)));
                entries.extend(self.sample_one_in(3).then_some(("x-other", Node::Data(1))));
            }
        }
        self.rng.shuffle(&mut entries);
        // The merge key comes first. If it follows an explicit key that the merged mapping also
        // has, parsers disagree on which value takes precedence.
        if let Some(kind) =
            merge_kind.filter(|&kind| self.sample_one_in(3) && self.choose_alias(&[kind]).is_some())
        {
            entries.insert(0, ("<<", Node::Merge(kind)));
        }
        entries
    }

    /// Writes `children` in block or flow style: as a sequence if `brackets` is `[]`, and as a
    /// mapping if `brackets` is `{}`.
    fn write_collection(
        &mut self,
        children: &[(&str, Node)],
        brackets: &str,
        context: NodeContext,
        has_properties: bool,
    ) {
        let is_sequence = brackets == "[]";
        if matches!(context, NodeContext::Flow) || children.is_empty() || self.sample_one_in(6) {
            return self.write_flow_collection(children, brackets, context);
        }
        let (column, mut is_on_parent_line) = match context {
            NodeContext::Value(parent_column) => {
                (parent_column + self.rng.usize(usize::from(!is_sequence)..5), false)
            }
            NodeContext::Element(parent_column) => {
                (parent_column + self.rng.usize(2..5), !has_properties && !self.sample_one_in(6))
            }
            _ => (self.choose_element(&[0, 0, 0, 1, 3]), false),
        };
        for &(key, child) in children {
            match context {
                NodeContext::Element(parent_column) if is_on_parent_line => {
                    self.write_text(&" ".repeat(column - parent_column - 1))
                }
                _ => self.start_line(column),
            }
            is_on_parent_line = false;
            // At column 0, hosts would treat the key `---x` as a document separator.
            let key = if column == 0 { key.trim_start_matches('-') } else { key };
            self.write_text(&if is_sequence { "-".into() } else { format!("{key}:") });
            self.write_node(
                child,
                if is_sequence { NodeContext::Element(column) } else { NodeContext::Value(column) },
            );
        }
    }

    fn write_flow_collection(
        &mut self,
        children: &[(&str, Node)],
        brackets: &str,
        context: NodeContext,
    ) {
        if matches!(context, NodeContext::Root) {
            self.start_line(0);
        }
        self.write_text(&format!(" {}", &brackets[..1]));
        let is_multi_line = self.sample_one_in(3);
        for (index, &(key, child)) in children.iter().enumerate() {
            self.write_text(if index > 0 { "," } else { "" });
            if is_multi_line {
                let column = self.rng.usize(1..10);
                self.start_line(column);
            }
            self.write_text(&if key.is_empty() { String::new() } else { format!(" {key}:") });
            self.write_node(child, NodeContext::Flow);
        }
        if is_multi_line {
            let comma = if !children.is_empty() && self.sample_one_in(3) { "," } else { "" };
            self.write_text(comma);
            let column = self.rng.usize(..6);
            self.start_line(column);
        }
        self.write_text(&brackets[1..]);
    }

    fn write_scalar(&mut self, context: NodeContext) {
        let parent_column = match context {
            NodeContext::Value(parent_column) | NodeContext::Element(parent_column) => {
                Some(parent_column)
            }
            NodeContext::Root | NodeContext::Flow => None,
        };
        self.write_text(" ");
        let text = match (self.rng.u8(..10), parent_column) {
            (0 | 1, Some(parent_column)) => return self.write_block_scalar(parent_column),
            (2, _) => return self.write_multi_line_scalar(parent_column.unwrap_or(0)),
            (3, Some(_)) => self.choose_element(&BLOCK_ONLY_PLAIN_SCALARS),
            (4, Some(_)) => self.choose_element(&["", "!!str 5"]),
            (5 | 6, _) => self.choose_element(&QUOTED_SCALARS),
            _ => self.choose_element(&PLAIN_SCALARS),
        };
        self.write_text(text);
    }

    fn write_multi_line_scalar(&mut self, parent_column: usize) {
        let quote = self.choose_element(&["", "'", "\""]);
        self.write_text(&format!("{quote}first"));
        for _ in 0..self.rng.usize(1..3) {
            if self.sample_one_in(4) {
                self.write_line_break();
            }
            let column = if quote.is_empty() {
                parent_column + self.rng.usize(1..4)
            } else {
                self.rng.usize(..parent_column + 4)
            };
            self.write_break_and_indent(column);
            let line = self.choose_element(&["more", if column > 0 { "--- x" } else { "x" }]);
            self.write_text(line);
        }
        self.write_text(quote);
    }

    fn write_block_scalar(&mut self, parent_column: usize) {
        let indent = self.rng.usize(1..5);
        let has_indent_indicator = self.sample_one_in(3);
        let mut indicators = [
            self.choose_element(&["", "-", "+"]).to_owned(),
            if has_indent_indicator { indent.to_string() } else { String::new() },
        ];
        self.rng.shuffle(&mut indicators);
        let style = self.choose_element(&["|", ">"]);
        self.write_text(&format!("{style}{}", indicators.concat()));
        for index in 0..self.rng.usize(1..5) {
            let extra_indent =
                if has_indent_indicator || index > 0 { self.choose_element(&[0, 0, 2]) } else { 0 };
            if index > 0 && self.sample_one_in(4) {
                let space_count = self.rng.usize(..parent_column + indent + 3);
                self.write_break_and_indent(space_count);
                continue;
            }
            self.write_break_and_indent(parent_column + indent + extra_indent);
            let line = self.choose_element(&BLOCK_SCALAR_LINES);
            self.write_text(line);
        }
        self.is_after_block_scalar = true;
    }
}
