//! Every differing row as a spreadsheet.

use std::io::Write;

use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_project::Node;
use tidemark_report::compare::{Cause, Comparison, DifferingRow, RowFilter};
use tidemark_sheet::SpreadsheetWriter;
use tidemark_store::Store;
use tidemark_warehouse::Isolation;

use super::differences::with_differing;
use super::examine::{Purpose, examine};
use crate::{Engine, relation_of};

const FETCHED_ROWS: usize = 2_000;

/// Writes the rows of a kept comparison or, if only a sample of them was kept, compares again for all.
pub fn export(engine: &Engine, node: &Node, id: i64, out: impl Write) -> Result<()> {
    let (job, table) = (engine.job(node), relation_of(node));
    let gone = || Diagnostic::new("this comparison is no longer kept").hint("compare the model again");
    let store = Store::open_existing(&job.session)?.ok_or_else(gone)?;
    let comparison = store.comparison(&table, id)?.ok_or_else(gone)?;
    let kept = store.differing_rows(&table, id, &RowFilter::default(), usize::MAX)?;
    if kept.kept == kept.total {
        let mut sheet = Sheet::new(out, &comparison)?;
        return kept.rows.iter().try_for_each(|row| sheet.row(row)).and_then(|()| sheet.finish());
    }
    job.session.rehearse(Isolation::RepeatableRead, || {
        job.session.batch(&format!("lock table only {table} in access share mode"))?;
        let found = examine(&job, &comparison.scope, Purpose { threads: 1, stages: false })?;
        job.session.batch(&format!(
            "declare tidemark_export no scroll cursor for {} select to_json(differing.*) from differing order by pending, id",
            with_differing(&found.subject, &found.suspects)
        ))?;
        let mut sheet = Sheet::new(out, &found.comparison)?;
        loop {
            let fetched = job.session.query(&format!("fetch {FETCHED_ROWS} from tidemark_export"))?;
            if fetched.rows.is_empty() {
                return sheet.finish();
            }
            for json in fetched.rows.iter().flatten().flatten() {
                sheet.row(&serde_json::from_str(json).context("cannot read a differing row")?)?;
            }
        }
    })
}

/// The key comes once, and every other column once for each side.
struct Sheet<W: Write> {
    writer: SpreadsheetWriter<W>,
    names: Vec<String>,
    key: Vec<usize>,
}

impl<W: Write> Sheet<W> {
    fn new(out: W, comparison: &Comparison) -> Result<Self> {
        let names: Vec<String> = comparison.columns.iter().map(|column| column.name.clone()).collect();
        let key = comparison.key_positions();
        let mut header =
            ["state", "difference", "cause", "columns that differ", "copies"].map(str::to_owned).to_vec();
        header.extend(key.iter().filter_map(|at| names.get(*at)).cloned());
        for (_, name) in names.iter().enumerate().filter(|(at, _)| !key.contains(at)) {
            header.extend([format!("{name} (in the table)"), format!("{name} (expected)")]);
        }
        Ok(Self { writer: SpreadsheetWriter::new(out, header)?, names, key })
    }

    fn row(&mut self, row: &DifferingRow) -> Result<()> {
        let differing: Vec<&str> =
            row.differing.iter().filter_map(|at| self.names.get(*at)).map(String::as_str).collect();
        let (differing, copies) = (differing.join(", "), row.copies.to_string());
        let state = if row.pending { "pending" } else { "drift" };
        let mut cells = vec![
            Some(state),
            Some(row.class.as_str()),
            row.cause.map(Cause::label),
            Some(&differing),
            Some(&copies),
        ];
        cells.extend(self.key.iter().map(|at| row.cell(*at)));
        for at in (0..self.names.len()).filter(|at| !self.key.contains(at)) {
            cells.extend([&row.stored, &row.expected].map(|side| side.as_ref()?.get(at)?.as_deref()));
        }
        Ok(self.writer.row(cells)?)
    }

    fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?.flush()?)
    }
}
