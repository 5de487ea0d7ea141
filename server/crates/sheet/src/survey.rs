//! One pass over a file's rows.

use csv::StringRecord;
use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::seed::{BadCell, BadCells, Remark};

use crate::profile::Profile;
use crate::rows::tidied;
use crate::{Table, counted, excerpt};

const TOTAL_WORDS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "итого",
    "всего",
    "合計",
    "合计",
    "합계",
    "tổng",
];

#[derive(Default)]
pub(crate) struct Survey {
    pub profiles: Vec<Profile>,
    pub rows: u64,
    pub ragged: BadCells,
    /// The last row, if it starts with a word for "total".
    pub totals: Option<(u64, StringRecord)>,
    tidied_cells: u64,
    dropped_bare_rows: u64,
    stray_quote: Option<usize>,
}

impl Survey {
    pub fn of(table: &Table) -> Result<Self> {
        let mut survey =
            Self { profiles: vec![Profile::default(); table.shape.header.len()], ..Self::default() };
        let mut body = table.body()?;
        while let Some((line, record)) = body.next()? {
            if table.is_ragged(record) {
                survey.add_ragged(table, line, record);
                continue;
            }
            survey.rows += 1;
            survey.totals = starts_with_total(record).then(|| (line, record.clone()));
            for (profile, cell) in survey.profiles.iter_mut().zip(record) {
                profile.observe(line, cell);
                survey.tidied_cells += u64::from(table.tidy && tidied(cell) != cell);
            }
        }
        Ok(Self {
            dropped_bare_rows: body.dropped_bare_rows,
            stray_quote: body.records.stray_quote(),
            ..survey
        })
    }

    fn add_ragged(&mut self, table: &Table, line: u64, record: &StringRecord) {
        self.ragged.count += 1;
        if self.ragged.first.len() < BadCells::KEPT {
            let value = excerpt(&record.iter().join(&char::from(table.shape.dialect.delimiter).to_string()));
            let (cells, named) = (counted(record.len() as u64, "cell"), table.shape.header.len());
            let reason = format!("has {cells} where the header has {named}");
            self.ragged.first.push(BadCell { line, column: None, value, reason });
        }
    }

    pub fn remarks(&self) -> impl Iterator<Item = Remark> {
        let tidied = (self.tidied_cells > 0).then(|| {
            let cells = counted(self.tidied_cells, "cell");
            Remark::info(format!("Tidied {cells}: spaces around a value, or marks that an export added."))
        });
        let dropped = (self.dropped_bare_rows > 0)
            .then(|| Remark::info(format!("Left out {}.", counted(self.dropped_bare_rows, "empty row"))));
        let stray = self.stray_quote.map(|line| {
            Remark::caution(format!(
                "On line {line}, text follows a closing quote, so the quotes are lost. Write them twice to keep them."
            ))
        });
        [tidied, dropped, stray].into_iter().flatten()
    }
}

fn starts_with_total(record: &StringRecord) -> bool {
    let word = record.iter().find(|cell| !cell.is_empty()).unwrap_or_default();
    word.len() <= 16 && !word.starts_with(|c: char| c.is_ascii_digit()) && {
        let word = word.trim().trim_end_matches(':').chars().flat_map(char::to_lowercase);
        TOTAL_WORDS.iter().any(|total| word.clone().eq(total.chars()))
    }
}
