//! Writes a large JSON object piece by piece, serialising in parallel and masking secrets.

use std::io::{Result, Write};

use rayon::prelude::*;
use serde::Serialize;
use tidemark_diagnostic::secrets::masked_json;

/// Entries that one thread serialises at a time.
const PIECE: usize = 128;
/// Entries held in memory at a time.
const WINDOW: usize = 8 * PIECE;

pub(super) struct ObjectWriter<W> {
    out: W,
    separator: char,
}

impl<W: Write> ObjectWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, separator: '{' }
    }

    fn key(&mut self, key: &str) -> Result<()> {
        write!(self.out, "{}\"{key}\":", std::mem::replace(&mut self.separator, ','))
    }

    pub fn value(&mut self, key: &str, value: &impl Serialize) -> Result<()> {
        self.key(key)?;
        self.out.write_all(masked_json(value)?.as_bytes())
    }

    /// An object with one entry for each item.
    pub fn map<'a, T: Sync, V: Serialize>(
        &mut self,
        key: &str,
        items: &'a [T],
        entry: impl Fn(&'a T) -> (&'a String, V) + Sync,
    ) -> Result<()> {
        self.key(key)?;
        let mut separator = "";
        self.out.write_all(b"{")?;
        for window in items.chunks(WINDOW) {
            let pieces = window.par_chunks(PIECE).map(|piece| masked_json(&Entries(piece, &entry)));
            for piece in pieces.collect::<serde_json::Result<Vec<String>>>()? {
                let entries = piece.strip_circumfix('{', '}').unwrap_or_default();
                self.out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
                self.out.write_all(entries.as_bytes())?;
            }
        }
        self.out.write_all(b"}")
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.write_all(b"}")?;
        self.out.flush()
    }
}

struct Entries<'a, T, F>(&'a [T], F);

impl<'a, T, V: Serialize, F: Fn(&'a T) -> (&'a String, V)> Serialize for Entries<'a, T, F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(&self.1))
    }
}
