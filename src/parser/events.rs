//! Parses YAML text into events, accepting the same syntax as go-yaml.

use std::ops::{ControlFlow, Range};

use super::libyaml::{Event, ParseError, Parser};
use super::tree::NodeFlags;
use super::{NodeType, go_yaml_compat};

/// An event without its span and value. It does not borrow from the parser, so it can be stored.
#[derive(Clone, Copy, Debug)]
pub(super) enum EventKind {
    DocumentStart { is_explicit: bool },
    DocumentEnd { is_explicit: bool },
    Alias,
    Scalar { node_type: NodeType, flags: NodeFlags },
    Open { node_type: NodeType, flags: NodeFlags },
    Close,
}

/// A consumer of the events of one parse.
pub(super) trait EventSink {
    /// The reason for stopping the parse early.
    type StopReason;

    /// Handles the event at `span`. `value` is the decoded value of a scalar, and is `None` for
    /// other events and for a scalar whose value is its source text without the quotes.
    fn handle_event(
        &mut self,
        kind: EventKind,
        span: Range<usize>,
        value: Option<&str>,
    ) -> ControlFlow<Self::StopReason>;
}

/// Parses `text` into a sink from `new_sink`. Returns the sink, and its stop reason if the sink
/// stopped the parse early. If the parse fails on a possible go-yaml extension, retries with a new
/// sink.
pub(super) fn parse<S: EventSink>(
    text: &str,
    new_sink: impl Fn() -> S,
) -> Result<(S, Option<S::StopReason>), ParseError> {
    match emit_events(text, text, new_sink()) {
        Err(error) if go_yaml_compat::may_be_extension_error(&error) => {
            emit_events(text, &go_yaml_compat::substitute_extensions(text), new_sink())
        }
        result => result,
    }
}

/// Parses `parser_input` and sends the events to `sink`. `parser_input` is either `text` itself or
/// a copy of `text` in which go-yaml extensions are substituted.
fn emit_events<S: EventSink>(
    text: &str,
    parser_input: &str,
    mut sink: S,
) -> Result<(S, Option<S::StopReason>), ParseError> {
    let has_substitutions = !std::ptr::eq(text, parser_input);
    let mut parser = Parser::new(parser_input);
    loop {
        let (event, span) = parser.next_event()?;
        let original_value;
        let (kind, value) = match event {
            Event::StreamStart => continue,
            Event::StreamEnd => return Ok((sink, None)),
            Event::Scalar { node_type, flags, .. }
                if has_substitutions && text[span.clone()] != parser_input[span.clone()] =>
            {
                original_value = match node_type {
                    NodeType::Quoted => go_yaml_compat::decode_original_value(
                        &text[span.clone()],
                        &parser_input[span.clone()],
                    ),
                    _ => None,
                };
                (EventKind::Scalar { node_type, flags }, original_value.as_deref())
            }
            Event::Scalar { node_type, flags, value } => {
                let raw_text = &text.as_bytes()[span.clone()];
                let is_verbatim = match node_type {
                    NodeType::Plain => raw_text == value.0,
                    NodeType::Quoted => raw_text[1..raw_text.len() - 1] == *value.0,
                    _ => false,
                };
                (
                    EventKind::Scalar { node_type, flags },
                    if is_verbatim { None } else { value.as_str() },
                )
            }
            Event::DocumentStart { is_explicit } => {
                (EventKind::DocumentStart { is_explicit }, None)
            }
            Event::DocumentEnd { is_explicit } => (EventKind::DocumentEnd { is_explicit }, None),
            Event::Alias => (EventKind::Alias, None),
            Event::Open { node_type, flags } => (EventKind::Open { node_type, flags }, None),
            Event::Close => (EventKind::Close, None),
        };
        if let ControlFlow::Break(reason) = sink.handle_event(kind, span, value) {
            return Ok((sink, Some(reason)));
        }
    }
}
