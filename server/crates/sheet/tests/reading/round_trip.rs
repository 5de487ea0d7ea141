use chrono::NaiveDate;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tidemark_sheet::{Options, SpreadsheetWriter};

use crate::{Choices, read, read_with, try_read};

const ROWS: usize = 6;

type Column = (&'static str, Vec<Option<String>>);

/// The first cell pins the column's type, and keeps its row from being all NULL.
fn column(
    data_type: &'static str,
    first: &'static str,
    cell: impl Strategy<Value = String> + 'static,
) -> BoxedStrategy<Column> {
    let cells = prop::collection::vec(prop::option::weighted(0.8, cell), ROWS - 2);
    let pinned = move || Some(first.to_owned());
    cells.prop_map(move |cells| (data_type, [vec![pinned()], cells, vec![pinned()]].concat())).boxed()
}

fn any_column() -> impl Strategy<Value = Column> {
    let date = || (1..3_000_000).prop_map(|day| NaiveDate::from_num_days_from_ce_opt(day).unwrap());
    let text = "[a-cé서'\",;|=+@#\\\\0-9-]([ a-c\",;\t\n|]{0,6}[x\"])?";
    prop_oneof![
        column("text", "word", text),
        column("text", "007", "[0-9]{1,6}"),
        column("integer", "1", any::<i32>().prop_map(|n| n.to_string())),
        column("bigint", "3000000000", any::<i64>().prop_map(|n| n.to_string())),
        column("double precision", "0.5", (-1e9..1e9_f64).prop_map(|n| n.to_string())),
        column("numeric", "0.12345678901234567891", "-?[1-9][0-9]{0,20}\\.[0-9]{1,20}"),
        column("boolean", "true", any::<bool>().prop_map(|flag| flag.to_string())),
        column("date", "2024-02-29", date().prop_map(|date| date.to_string())),
        column(
            "timestamp without time zone",
            "2024-02-29 10:00:00",
            (date(), 0..24_u32, 0..60_u32)
                .prop_map(|(date, h, m)| date.and_hms_opt(h, m, m).unwrap().to_string()),
        ),
    ]
}

fn rows_of(columns: &[Column]) -> Vec<Vec<Option<String>>> {
    (0..ROWS).map(|row| columns.iter().map(|(_, cells)| cells[row].clone()).collect()).collect()
}

fn header_of(columns: &[Column]) -> impl Iterator<Item = String> {
    (0..columns.len()).map(|at| format!("c{at}"))
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_table_survives_any_dialect_and_the_clean_file(
        columns in prop::collection::vec(any_column(), 2..6),
        delimiter in prop::sample::select(b",;\t|".to_vec()),
        line_end in prop::sample::select(vec![csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]),
        quoting in prop::sample::select(vec![csv::QuoteStyle::Necessary, csv::QuoteStyle::Always]),
    ) {
        let mut csv =
            csv::WriterBuilder::new().delimiter(delimiter).terminator(line_end).quote_style(quoting).from_writer(Vec::new());
        csv.write_record(header_of(&columns)).unwrap();
        for row in rows_of(&columns) {
            csv.write_record(row.into_iter().map(Option::unwrap_or_default)).unwrap();
        }
        let first = read(csv.into_inner().unwrap());
        for sheet in [&first, &read(first.clean())] {
            prop_assert_eq!(sheet.types(), columns.iter().map(|(data_type, _)| *data_type).collect::<Vec<_>>());
            prop_assert_eq!(sheet.cells(), rows_of(&columns));
        }
    }

    #[test]
    fn a_download_uploads_as_the_same_rows(columns in prop::collection::vec(any_column(), 1..5)) {
        let mut rows = rows_of(&columns);
        rows.retain(|row| row.iter().any(Option::is_some));
        let mut csv = SpreadsheetWriter::new(Vec::new(), header_of(&columns)).unwrap();
        for row in &rows {
            csv.row(row.iter().map(Option::as_deref)).unwrap();
        }
        prop_assert_eq!(read_with(csv.finish().unwrap(), &Choices::default()).cells(), rows);
    }

    #[test]
    fn any_file_is_refused_or_read_the_same_twice(text in "(sep=;\n)?([-0-9 ,;.:/\"\n\reEaT(é−#]|Jan|2024|Total){0,60}") {
        if let Ok(sheet) = try_read(&text, &Options::default()) {
            prop_assert_eq!(sheet.cells().len() as u64, sheet.table.row_count);
        }
    }
}
