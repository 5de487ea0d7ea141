//! Prepares text for the `csv` crate, which passes over blank lines and open quotes in silence.

use std::io::{self, BufRead, Read};

use tidemark_diagnostic::{Diagnostic, Place};

use crate::MAX_ROW_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    /// Spaces follow each separator, and belong to it.
    pub padded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Outside,
    Inside,
    /// Just past a quote that closes the cell, unless another follows.
    Closing,
}

/// Makes every line end `\n` and every blank line an empty cell, and fails at broken quoting.
pub(crate) struct Lines<R> {
    input: R,
    scanner: Scanner,
    sent: usize,
    /// Held back until the text before it has been read.
    failure: Option<Diagnostic>,
}

struct Scanner {
    dialect: Dialect,
    is_special: [bool; 256],
    output: Vec<u8>,
    quoting: Quoting,
    previous: u8,
    line: usize,
    quote_line: usize,
    row_bytes: usize,
    stray_quote: Option<usize>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        let mut is_special = [false; 256];
        for byte in *b"\"\r\n\0" {
            is_special[usize::from(byte)] = true;
        }
        is_special[usize::from(b' ')] = dialect.padded;
        let scanner = Scanner {
            dialect,
            is_special,
            output: Vec::new(),
            quoting: Quoting::Outside,
            previous: b'\n',
            line: 1,
            quote_line: 1,
            row_bytes: 0,
            stray_quote: None,
        };
        Self { input, scanner, sent: 0, failure: None }
    }

    /// The first line on which text follows a closing quote, so that the quotes were dropped.
    pub fn stray_quote(&self) -> Option<usize> {
        self.scanner.stray_quote
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.sent == self.scanner.output.len() {
            if let Some(failure) = &self.failure {
                return Err(io::Error::other(failure.clone()));
            }
            let chunk = self.input.fill_buf()?;
            if chunk.is_empty() {
                if self.scanner.quoting == Quoting::Inside {
                    return Err(io::Error::other(self.scanner.open_quote()));
                }
                return Ok(0);
            }
            self.scanner.output.clear();
            self.sent = 0;
            self.failure = self.scanner.scan(chunk).err();
            let length = chunk.len();
            self.input.consume(length);
        }
        let copied = (&self.scanner.output[self.sent..]).read(buffer)?;
        self.sent += copied;
        Ok(copied)
    }
}

impl Scanner {
    fn scan(&mut self, mut chunk: &[u8]) -> Result<(), Diagnostic> {
        while !chunk.is_empty() {
            let length = chunk.iter().position(|byte| self.is_special[usize::from(*byte)]);
            let (plain, rest) = chunk.split_at(length.unwrap_or(chunk.len()));
            self.take_plain(plain)?;
            let Some((special, rest)) = rest.split_first() else { break };
            self.take_special(*special)?;
            chunk = rest;
        }
        if self.row_bytes <= MAX_ROW_BYTES {
            return Ok(());
        }
        if self.quoting == Quoting::Inside {
            return Err(self.open_quote());
        }
        let message =
            format!("line {} is longer than the limit of {} MB", self.line, MAX_ROW_BYTES / 1_000_000);
        Err(at_line(message, self.line).hint("check that this is a CSV file, with one row on each line"))
    }

    fn take_plain(&mut self, plain: &[u8]) -> Result<(), Diagnostic> {
        let (Some(first), Some(last)) = (plain.first(), plain.last()) else { return Ok(()) };
        if self.quoting == Quoting::Closing {
            let text_follows = plain.trim_ascii_start().first().unwrap_or(&self.dialect.delimiter);
            if *first != self.dialect.delimiter && *text_follows != self.dialect.delimiter {
                if self.quote_line < self.line {
                    return Err(self.open_quote());
                }
                self.stray_quote.get_or_insert(self.line);
            }
            self.quoting = Quoting::Outside;
        }
        self.output.extend_from_slice(plain);
        self.row_bytes += plain.len();
        self.previous = *last;
        Ok(())
    }

    fn take_special(&mut self, byte: u8) -> Result<(), Diagnostic> {
        let at_line_start = matches!(self.previous, b'\r' | b'\n');
        let after_separator = self.previous == self.dialect.delimiter;
        match (byte, self.quoting) {
            (0, _) => {
                return Err(at_line(
                    format!("line {} has a NUL character, which is not text", self.line),
                    self.line,
                )
                .hint("save the file as \"CSV UTF-8\", or name its `encoding`, such as `utf-16le`"));
            }
            (b' ', Quoting::Outside) if after_separator => return Ok(()),
            (b' ', _) => return self.take_plain(b" "),
            (b'"', quoting) => {
                self.quoting = match quoting {
                    Quoting::Inside => Quoting::Closing,
                    Quoting::Closing => Quoting::Inside,
                    Quoting::Outside if at_line_start || after_separator => {
                        self.quote_line = self.line;
                        Quoting::Inside
                    }
                    Quoting::Outside => Quoting::Outside,
                };
                self.output.push(byte);
            }
            (b'\n', _) if self.previous == b'\r' => {}
            (_, quoting) => {
                if quoting != Quoting::Inside {
                    self.output.extend_from_slice(if at_line_start { b"\"\"" } else { b"" });
                    (self.quoting, self.row_bytes) = (Quoting::Outside, 0);
                }
                self.output.push(b'\n');
                self.line += 1;
            }
        }
        self.row_bytes += 1;
        self.previous = byte;
        Ok(())
    }

    fn open_quote(&self) -> Diagnostic {
        at_line(
            format!("the quote that opens a cell on line {} is not closed", self.quote_line),
            self.quote_line,
        )
        .hint("end the cell with a quote, and write a quote inside it twice")
    }
}

/// The file's name is filled in by whoever knows it.
pub(crate) fn at_line(message: String, line: impl TryInto<usize>) -> Diagnostic {
    Diagnostic::new(message).at(Place::line("", line.try_into().unwrap_or(usize::MAX)))
}
