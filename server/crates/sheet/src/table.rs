//! Learns a file's columns, and finds what is wrong with it.

use std::path::Path;

use csv::StringRecord;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_report::seed::{Answer, BadCells, Layout, Question, Remark};
use unicode_normalization::UnicodeNormalization;

use crate::body::Body;
use crate::column::{Customs, Judge};
use crate::download::unguard;
use crate::layout::Shape;
use crate::lines::at_line;
use crate::profile::{Profile, as_number};
use crate::source::Source;
use crate::survey::Survey;
use crate::{Column, KnownColumn, MAX_COLUMNS, Options, excerpt};

/// A file that has been read through once.
pub struct Table {
    pub layout: Layout,
    pub columns: Vec<Column>,
    pub row_count: u64,
    pub remarks: Vec<Remark>,
    /// Until these are answered, the columns and rows are only one way of reading the file.
    pub questions: Vec<Question>,
    /// Rows with too few or too many cells. They are not counted, and [`Table::rows`] leaves them out.
    pub ragged: BadCells,
    pub(crate) label: String,
    pub(crate) source: Source,
    pub(crate) shape: Shape,
    pub(crate) skipped_lines: Vec<u64>,
    pub(crate) tidy: bool,
}

impl Table {
    /// `label` is what errors call the file.
    pub fn read(path: &Path, label: &str, options: &Options) -> Result<Self> {
        let read = || {
            let source = Source::open(path, options)?;
            let shape = Shape::find(&source, options)?;
            let mut table = Self::new(label, source, shape, options.tidy);
            table.check_header()?;
            table.describe_layout(options);
            table.survey(options)?;
            Ok(table)
        };
        read().map_err(|error| in_file(error, label))
    }

    fn new(label: &str, source: Source, shape: Shape, tidy: bool) -> Self {
        let sheet = source.sheet.as_ref();
        let layout = Layout {
            encoding: sheet.is_none().then(|| source.encoding.name().to_lowercase()),
            separator: sheet.is_none().then_some(char::from(shape.dialect.delimiter)),
            sheets: sheet.map_or_default(|sheet| sheet.names.clone()),
            sheet: sheet.map(|sheet| sheet.name.clone()),
            header_line: shape.header_line,
        };
        Self {
            layout,
            columns: Vec::new(),
            row_count: 0,
            remarks: Vec::new(),
            questions: Vec::new(),
            ragged: BadCells::default(),
            label: label.to_owned(),
            source,
            shape,
            skipped_lines: Vec::new(),
            tidy,
        }
    }

    pub(crate) fn body(&self) -> Result<Body<'_>> {
        Body::open(&self.source, &self.shape, &self.skipped_lines, self.tidy)
    }

    pub(crate) fn is_ragged(&self, record: &StringRecord) -> bool {
        let named = self.shape.header.len();
        !self.shape.widths.contains(&record.len())
            || (record.len() > named && record.iter().skip(named).any(|cell| !cell.trim().is_empty()))
    }

    fn check_header(&self) -> Result<()> {
        let Shape { header, header_line: line, .. } = &self.shape;
        if header.len() > MAX_COLUMNS {
            let message = format!("the file has {} columns, and the limit is {MAX_COLUMNS}", header.len());
            return Err(
                at_line(message, *line).hint("split it into several seeds, or turn columns into rows")
            );
        }
        let Some(name) = header.iter().filter(|name| !name.is_empty()).duplicates().next() else {
            return Ok(());
        };
        let places = header.iter().positions(|other| other == name).map(|at| at + 1).join(" and ");
        Err(at_line(format!("columns {places} on line {line} are both called `{}`", excerpt(name)), *line)
            .hint("give each column a name of its own"))
    }

    fn describe_layout(&mut self, options: &Options) {
        let encoding = self.source.encoding;
        if options.encoding.is_none() && ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
            self.remarks.push(Remark::caution(format!(
                "The file is not UTF-8, and is read as {}. If letters look wrong, set `encoding`.",
                encoding.name()
            )));
        }
        if let Some(title) = &self.shape.title {
            self.remarks.push(Remark::caution(format!(
                "The column names are taken from line {}. What is above them (`{}`) is left out.",
                self.shape.header_line,
                excerpt(title)
            )));
        }
        if self.shape.dialect.padded {
            self.remarks.push(Remark::info("The space after each separator is left out."));
        }
        if let Some(sheet) = self.source.sheet.as_ref().filter(|sheet| !sheet.rivals.is_empty()) {
            let answers =
                sheet.rivals.iter().map(|name| Answer { value: name.clone(), meaning: name.clone() });
            self.questions.push(Question {
                setting: "sheet".to_owned(),
                line: None,
                column: None,
                text: "several sheets of the workbook hold a table".to_owned(),
                answers: answers.collect(),
            });
        }
        if let Some((line, text)) = self.shape.units.clone() {
            self.settle_row("units", line, &text, options.skip_units);
        }
    }

    /// Keeps a row that may not be data, leaves it out, or asks which.
    fn settle_row(&mut self, kind: &str, line: u64, text: &str, skip: Option<bool>) {
        let text = excerpt(text);
        match skip {
            Some(false) => return,
            Some(true) => {
                self.remarks
                    .push(Remark::info(format!("The {kind} on line {line} (`{text}`) are left out.")));
            }
            None => self.questions.push(Question {
                setting: format!("{kind}_row"),
                line: Some(line),
                column: None,
                text: format!("line {line} (`{text}`) looks like a row of {kind}, not of data"),
                answers: [("skip", "leave it out"), ("keep", "load it as a row")]
                    .map(|(value, meaning)| Answer { value: value.to_owned(), meaning: meaning.to_owned() })
                    .into(),
            }),
        }
        self.skipped_lines.push(line);
    }

    fn survey(&mut self, options: &Options) -> Result<()> {
        let mut survey = Survey::of(self)?;
        if let Some((line, totals)) = survey.totals.take()
            && options.skip_totals != Some(false)
            && self.adds_up(line, &totals)?
        {
            let text = totals.iter().filter(|cell| !cell.is_empty()).join(", ");
            self.settle_row("totals", line, &text, options.skip_totals);
            survey = Survey::of(self)?;
        }
        self.remarks.extend(survey.remarks());
        (self.row_count, self.ragged) = (survey.rows, survey.ragged);
        let profiles = survey.profiles;
        let customs = Customs {
            options,
            marks: profiles.iter().filter_map(Profile::proven_mark).dedup().collect(),
            orders: profiles.iter().filter_map(Profile::proven_order).dedup().collect(),
            may_use_commas: self.layout.separator == Some(';')
                || (self.tidy && self.layout.separator == Some('\t')),
        };
        for (position, name) in self.name_columns(&profiles, &options.known_columns) {
            let (remarks, questions) = (&mut self.remarks, &mut self.questions);
            let judge =
                Judge { name: &name, profile: &profiles[position], customs: &customs, remarks, questions };
            self.columns.push(judge.column(position));
        }
        Ok(())
    }

    /// Whether some number in the last row is the sum of the two or more above it.
    fn adds_up(&self, last_line: u64, totals: &StringRecord) -> Result<bool> {
        let (mut body, mut sums) = (self.body()?, vec![(0.0, 0); totals.len()]);
        while let Some((_, record)) = body.next()?.filter(|(line, _)| *line < last_line) {
            for ((sum, count), cell) in sums.iter_mut().zip(record) {
                if let Some(number) = as_number(cell.trim()) {
                    (*sum, *count) = (*sum + number, *count + 1);
                }
            }
        }
        let is_sum = |((sum, count), cell): ((f64, u64), &str)| {
            count > 1
                && as_number(cell.trim()).is_some_and(|total| (total - sum).abs() <= 0.005 + sum.abs() * 1e-9)
        };
        Ok(sums.into_iter().zip(totals).any(is_sum))
    }

    /// The position and name of each column that is kept, known columns first and in their order.
    fn name_columns(&mut self, profiles: &[Profile], known: &[KnownColumn]) -> Vec<(usize, String)> {
        let known = known.iter().map(|column| column.name.clone()).collect_vec();
        let header = &self.shape.header;
        let mut columns: Vec<(usize, String)> = Vec::new();
        for (position, written) in header.iter().enumerate() {
            let mut name = if self.tidy { unguard(written).nfc().collect() } else { written.clone() };
            if name.is_empty() {
                if profiles[position].filled == 0 {
                    continue;
                }
                name = letter_name(position, header);
                let text = format!("Column {} has values but no name, and is called `{name}`.", position + 1);
                self.remarks.push(Remark::caution(text));
            }
            let is_free =
                |other: &&String| !header.contains(other) && columns.iter().all(|(_, taken)| taken != *other);
            if !known.contains(&name)
                && let Some(matched) = known.iter().find(|other| fold(other) == fold(&name) && is_free(other))
            {
                self.remarks
                    .push(Remark::info(format!("The heading `{name}` is the seed's column `{matched}`.")));
                name.clone_from(matched);
            }
            columns.push((position, name));
        }
        columns.sort_by_cached_key(|(_, name)| {
            known.iter().position(|other| other == name).unwrap_or(usize::MAX)
        });
        if !columns.is_sorted() {
            self.remarks.push(Remark::info("The columns are put in the seed's order, with new ones last."));
        }
        columns
    }
}

fn fold(name: &str) -> String {
    name.nfkc().filter(|c| !(c.is_whitespace() || "_-".contains(*c))).flat_map(char::to_lowercase).collect()
}

/// dbt names a column without a heading `a` to `z`, then `aa`, `bb`…
fn letter_name(position: usize, taken: &[String]) -> String {
    let mut name: String =
        ('a'..='z').nth(position % 26).map_or_default(String::from).repeat(position / 26 + 1);
    while taken.contains(&name) {
        name.push('_');
    }
    name
}

pub(crate) fn in_file(mut error: Diagnostic, label: &str) -> Diagnostic {
    label.clone_into(&mut error.place.get_or_insert_with(|| Box::new(Place::default())).file);
    error
}
