//! Writing text that may come from a core or a compiler, however long it is.

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};

use anstream::adapter::strip_str;

/// Writes whole lines, none of which a GitHub runner would take for a command.
pub(super) fn write(to: impl Write, styled: bool, text: impl Display) -> io::Result<()> {
    let mut lines = Lines {
        to: BufWriter::with_capacity(1 << 16, to),
        styled,
        line: String::new(),
        result: Ok(()),
    };
    if write!(lines, "{text}").is_ok() && !lines.line.is_empty() {
        let _ = lines.write_char('\n');
    }
    lines.result.and_then(|()| lines.to.flush())
}

struct Lines<W: Write> {
    to: BufWriter<W>,
    styled: bool,
    /// The part of a line that has come so far.
    line: String,
    result: io::Result<()>,
}

impl<W: Write> Lines<W> {
    fn end_line(&mut self) -> io::Result<()> {
        let plain: Cow<str> = match self.line.contains('\x1b') {
            true => strip_str(&self.line).to_string().into(),
            false => self.line.as_str().into(),
        };
        // The runner reads a command that starts a line, and an older form anywhere in one.
        if plain.trim_start().starts_with("::") || plain.contains("##[") {
            return write!(self.to, "| {}", plain.replace("##[", "## ["));
        }
        let line = if self.styled { &self.line } else { &*plain };
        self.to.write_all(line.as_bytes())
    }
}

impl<W: Write> fmt::Write for Lines<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for piece in text.split_inclusive('\n') {
            self.line.push_str(piece);
            if piece.ends_with('\n') {
                self.result = self.end_line();
                self.line.clear();
                self.result.as_ref().map_err(|_| fmt::Error)?;
            }
        }
        Ok(())
    }
}
