//! A buffered writer that tracks line starts and indentation.

use std::fmt;
use std::io::{self, BufWriter, Write};

const BUFFER_BYTES: usize = 64 << 10;

/// A buffered writer whose write methods are infallible. The first I/O error is stored, and
/// [`IndentWriter::finish`] returns that error.
pub struct IndentWriter<'w> {
    sink: BufWriter<&'w mut dyn Write>,
    error: Option<io::Error>,
    last_byte: Option<u8>,
    is_at_line_start: bool,
    /// The indentation to write before the next text. It is deferred so that blank lines have no
    /// trailing whitespace.
    pending_indent: usize,
    pub newline: &'static str,
    /// A space, or a tab when writing into JSON that is indented with tabs.
    pub indent_byte: u8,
    tail: Option<DeferredTail>,
}

/// Text that is buffered because its prefix depends on whether the text ends the output.
#[derive(Debug)]
struct DeferredTail {
    prefix_if_last: String,
    prefix_if_followed: String,
    buffer: Vec<u8>,
    /// The length of `buffer` when the tail was closed, or `None` while the tail is open. Any bytes
    /// after this length are line breaks.
    closed_length: Option<usize>,
}

/// Omits the buffered output, which may be secret.
impl fmt::Debug for IndentWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("IndentWriter").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<'w> IndentWriter<'w> {
    pub fn new(sink: &'w mut dyn Write) -> Self {
        Self {
            sink: BufWriter::with_capacity(BUFFER_BYTES, sink),
            error: None,
            last_byte: None,
            is_at_line_start: true,
            pending_indent: 0,
            newline: "\n",
            indent_byte: b' ',
            tail: None,
        }
    }

    /// Calls `write` with an in-memory writer, and returns the output as a string.
    pub fn write_to_string(write: impl FnOnce(&mut IndentWriter)) -> String {
        let mut bytes = Vec::new();
        let mut out = IndentWriter::new(&mut bytes);
        write(&mut out);
        out.finish().expect("writing to a Vec cannot fail");
        String::from_utf8(bytes).expect("only valid UTF-8 is written")
    }

    /// Writes any deferred tail and flushes the buffer. Returns the first I/O error that occurred.
    pub fn finish(mut self) -> io::Result<()> {
        if let Some(DeferredTail { prefix_if_last, buffer, closed_length, .. }) = self.tail.take() {
            self.write_bytes(prefix_if_last.as_bytes());
            self.write_bytes(&buffer[..closed_length.unwrap_or(buffer.len())]);
        }
        self.error.take().map_or_else(|| self.sink.flush(), Err)
    }

    /// Starts buffering text whose prefix is not yet known. If only line breaks are written after
    /// [`IndentWriter::close_deferred_tail`], the prefix is `if_last` and those line breaks are
    /// omitted. Otherwise the prefix is `if_followed`.
    pub fn start_deferred_tail(&mut self, if_last: &str, if_followed: &str) {
        let (prefix_if_last, prefix_if_followed) = (if_last.into(), if_followed.into());
        self.tail = Some(DeferredTail {
            prefix_if_last,
            prefix_if_followed,
            buffer: Vec::new(),
            closed_length: None,
        });
    }

    pub fn close_deferred_tail(&mut self) {
        if let Some(tail) = &mut self.tail {
            tail.closed_length.get_or_insert(tail.buffer.len());
        }
    }

    /// Writes a byte-order mark without updating `last_byte`, so the output still counts as empty.
    pub fn write_byte_order_mark(&mut self) {
        self.write_bytes("\u{feff}".as_bytes());
    }

    pub fn last_byte(&self) -> Option<u8> {
        self.last_byte
    }

    pub fn is_at_line_start(&self) -> bool {
        self.is_at_line_start
    }

    /// Writes any pending indentation and then `text`. Does nothing if `text` is empty.
    #[inline]
    pub fn push_str(&mut self, text: &str) {
        let Some(&last_byte) = text.as_bytes().last() else { return };
        while self.pending_indent > 0 {
            let width = self.pending_indent.min(32);
            self.pending_indent -= width;
            self.write_bytes(&[self.indent_byte; 32][..width]);
        }
        self.write_bytes(text.as_bytes());
        (self.last_byte, self.is_at_line_start) = (Some(last_byte), false);
    }

    /// Records that the last text passed to [`IndentWriter::push_str`] ended in a line break.
    pub fn mark_line_start(&mut self) {
        self.is_at_line_start = true;
    }

    pub fn push_line_break(&mut self, line_break: &str) {
        self.pending_indent = 0;
        self.push_str(line_break);
        self.mark_line_start();
    }

    /// Ends the current line unless it is empty, and indents the next text to `column`.
    #[inline]
    pub fn start_line(&mut self, column: usize) {
        if !self.is_at_line_start {
            self.push_line_break(self.newline);
        }
        self.pending_indent = column;
    }

    /// Writes `text` on a separate line, indented to `column`.
    pub fn write_line(&mut self, column: usize, text: &str) {
        self.start_line(column);
        self.push_str(text);
        self.start_line(column);
    }

    /// Writes a space, except at the start of a line or after whitespace or an opening bracket.
    pub fn write_space(&mut self) {
        if !self.is_at_line_start && !matches!(self.last_byte, Some(b' ' | b'\t' | b'[' | b'{')) {
            self.push_str(" ");
        }
    }

    /// Writes formatted text. This method makes `write!` return `()` instead of a `Result`.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        struct Adapter<'o, 'w>(&'o mut IndentWriter<'w>);
        impl fmt::Write for Adapter<'_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.push_str(text);
                Ok(())
            }
        }
        // The adapter never fails.
        let _ = fmt::write(&mut Adapter(self), arguments);
    }

    fn write_bytes(&mut self, bytes: &[u8]) {
        if self.tail.is_some() {
            self.append_to_tail(bytes);
        } else if self.error.is_none() {
            self.error = self.sink.write_all(bytes).err();
        }
    }

    /// Appends `bytes` to the deferred tail. Flushes the tail if the tail is closed and `bytes`
    /// contains anything other than line breaks.
    #[cold]
    fn append_to_tail(&mut self, bytes: &[u8]) {
        let Some(mut tail) = self.tail.take() else { return };
        tail.buffer.extend(bytes);
        if tail.closed_length.is_some() && bytes.iter().any(|byte| !b"\r\n".contains(byte)) {
            self.write_bytes(tail.prefix_if_followed.as_bytes());
            self.write_bytes(&tail.buffer);
        } else {
            self.tail = Some(tail);
        }
    }
}
