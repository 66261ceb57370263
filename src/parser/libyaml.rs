//! A safe wrapper around libyaml's event parser. This module contains all of the crate's `unsafe`.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;
use std::{slice, str};

use libyaml_rs as sys;

use super::NodeType;
use super::tree::NodeFlags;

#[derive(Debug)]
pub(super) enum Event<'p> {
    StreamStart,
    StreamEnd,
    DocumentStart { is_explicit: bool },
    DocumentEnd { is_explicit: bool },
    Alias,
    Scalar { node_type: NodeType, flags: NodeFlags, value: ScalarValue<'p> },
    Open { node_type: NodeType, flags: NodeFlags },
    Close,
}

/// A scalar's value as bytes. Few values are used, so UTF-8 validation is deferred until needed.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScalarValue<'p>(pub &'p [u8]);

impl<'p> ScalarValue<'p> {
    pub fn as_str(self) -> Option<&'p str> {
        str::from_utf8(self.0).ok()
    }
}

#[derive(Debug)]
pub(super) struct ParseError {
    pub offset: usize,
    pub problem: String,
    /// libyaml's description of the enclosing construct, such as `while parsing a block mapping`,
    /// and the start offset of that construct.
    pub context: Option<(String, usize)>,
}

struct ParserState {
    parser: sys::yaml_parser_t,
    /// The last event, which owns the bytes that a [`ScalarValue`] borrows. A zeroed struct
    /// represents no event.
    event: sys::yaml_event_t,
}

#[derive(Debug)]
pub(super) struct Parser<'t> {
    /// A raw allocation rather than a `Box`, because libyaml's parser is self-referential.
    state: NonNull<ParserState>,
    input: PhantomData<&'t str>,
}

impl<'t> Parser<'t> {
    pub fn new(input: &'t str) -> Self {
        let state = NonNull::from(Box::leak(Box::new(MaybeUninit::<ParserState>::zeroed())))
            .cast::<ParserState>();
        // SAFETY: the allocation is live and does not move, and `'t` keeps the input borrowed.
        // Initialization fails only on allocation failure, which aborts the process.
        unsafe {
            let parser = &raw mut (*state.as_ptr()).parser;
            assert!(sys::yaml_parser_initialize(parser).ok);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, input.as_ptr(), input.len() as u64);
        }
        Self { state, input: PhantomData }
    }

    /// Returns the next event and its span. After the end of the input or an error, the event is
    /// `StreamEnd`.
    pub fn next_event(&mut self) -> Result<(Event<'_>, Range<usize>), ParseError> {
        // SAFETY: `parser` and `event` are initialized, and `&mut self` ends any borrow of the
        // previous event before that event is freed. A failed parse leaves `event` zeroed.
        let event = unsafe {
            let state = self.state.as_ptr();
            sys::yaml_event_delete(&raw mut (*state).event);
            if sys::yaml_parser_parse(&raw mut (*state).parser, &raw mut (*state).event).fail {
                return Err(read_parse_error(&(*state).parser));
            }
            &(*state).event
        };
        Ok((convert_event(event), event.start_mark.index as usize..event.end_mark.index as usize))
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        let state = self.state.as_ptr();
        // SAFETY: `parser` and `event` are initialized, and `state` was allocated as a
        // `Box<MaybeUninit<State>>`.
        unsafe {
            sys::yaml_event_delete(&raw mut (*state).event);
            sys::yaml_parser_delete(&raw mut (*state).parser);
            drop(Box::from_raw(state.cast::<MaybeUninit<ParserState>>()));
        }
    }
}

fn convert_event(event: &sys::yaml_event_t) -> Event<'_> {
    let build_flags = |anchor: *mut u8, tag: *mut u8| {
        let mut flags = NodeFlags::empty();
        flags.set(NodeFlags::ANCHORED, !anchor.is_null());
        flags.set(NodeFlags::TAGGED, !tag.is_null());
        flags
    };
    // SAFETY: each arm reads the union member that corresponds to `event.type_`. A scalar's
    // value is never null, and holds `length` bytes until the event is freed.
    unsafe {
        match event.type_ {
            sys::YAML_STREAM_START_EVENT => Event::StreamStart,
            sys::YAML_DOCUMENT_START_EVENT => {
                Event::DocumentStart { is_explicit: !event.data.document_start.implicit }
            }
            sys::YAML_DOCUMENT_END_EVENT => {
                Event::DocumentEnd { is_explicit: !event.data.document_end.implicit }
            }
            sys::YAML_ALIAS_EVENT => Event::Alias,
            sys::YAML_SCALAR_EVENT => {
                let scalar = &event.data.scalar;
                let node_type = match scalar.style {
                    sys::YAML_PLAIN_SCALAR_STYLE => NodeType::Plain,
                    sys::YAML_LITERAL_SCALAR_STYLE | sys::YAML_FOLDED_SCALAR_STYLE => {
                        NodeType::BlockScalar
                    }
                    _ => NodeType::Quoted,
                };
                let value =
                    ScalarValue(slice::from_raw_parts(scalar.value, scalar.length as usize));
                Event::Scalar { node_type, flags: build_flags(scalar.anchor, scalar.tag), value }
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let start = &event.data.sequence_start;
                let is_flow = start.style == sys::YAML_FLOW_SEQUENCE_STYLE;
                let node_type =
                    if is_flow { NodeType::FlowSequence } else { NodeType::BlockSequence };
                Event::Open { node_type, flags: build_flags(start.anchor, start.tag) }
            }
            sys::YAML_MAPPING_START_EVENT => {
                let start = &event.data.mapping_start;
                let is_flow = start.style == sys::YAML_FLOW_MAPPING_STYLE;
                let node_type =
                    if is_flow { NodeType::FlowMapping } else { NodeType::BlockMapping };
                Event::Open { node_type, flags: build_flags(start.anchor, start.tag) }
            }
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::Close,
            _ => Event::StreamEnd,
        }
    }
}

fn read_parse_error(parser: &sys::yaml_parser_t) -> ParseError {
    let read_message = |pointer: *const i8| {
        // SAFETY: libyaml's messages are null, or static and NUL-terminated.
        let message = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) });
        message.map(|message| message.to_string_lossy().into_owned())
    };
    let offset = match parser.error {
        sys::YAML_READER_ERROR => parser.problem_offset,
        _ => parser.problem_mark.index,
    };
    ParseError {
        offset: offset as usize,
        problem: read_message(parser.problem).unwrap_or_default(),
        context: read_message(parser.context)
            .map(|description| (description, parser.context_mark.index as usize)),
    }
}
