//! The data rows of a file, without the lines around and between them.

use csv::StringRecord;
use tidemark_diagnostic::Result;

use crate::layout::{Shape, is_blank, is_fence};
use crate::source::{Records, Source};

pub(crate) struct Body<'a> {
    pub records: Records,
    shape: &'a Shape,
    skipped_lines: &'a [u64],
    tidy: bool,
    record: StringRecord,
    nulls: StringRecord,
    /// The line of `record`, while rows of bare separators before it are still to be yielded.
    waiting: Option<u64>,
    /// Rows of bare separators since the last row with a value. They count only if another follows.
    bare: u64,
    pub dropped_bare_rows: u64,
}

impl<'a> Body<'a> {
    pub fn open(source: &Source, shape: &'a Shape, skipped_lines: &'a [u64], tidy: bool) -> Result<Self> {
        Ok(Self {
            records: source.records(shape.dialect)?,
            shape,
            skipped_lines,
            tidy,
            record: StringRecord::new(),
            nulls: std::iter::repeat_n("", *shape.widths.end()).collect(),
            waiting: None,
            bare: 0,
            dropped_bare_rows: 0,
        })
    }

    pub fn next(&mut self) -> Result<Option<(u64, &StringRecord)>> {
        while self.waiting.is_none() {
            let Some(line) = self.records.next(&mut self.record)? else { return Ok(None) };
            if line <= self.shape.header_line || self.skipped_lines.contains(&line) || is_fence(&self.record)
            {
                continue;
            }
            if !is_blank(&self.record) {
                self.waiting = Some(line);
            } else if self.record.len() > 1 || self.shape.header.len() == 1 {
                self.bare += 1;
            }
        }
        if self.tidy {
            self.dropped_bare_rows += std::mem::take(&mut self.bare);
        }
        if self.bare == 0 {
            return Ok(self.waiting.take().map(|line| (line, &self.record)));
        }
        let line = self.waiting.map(|line| line.saturating_sub(self.bare));
        self.bare -= 1;
        Ok(line.map(|line| (line, &self.nulls)))
    }
}
