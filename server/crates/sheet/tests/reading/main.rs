//! Files in, tables out.
#![cfg(test)]

mod layouts;
mod round_trip;
mod values;
mod workbooks;

use std::io::Write;

use tidemark_diagnostic::Result;
use tidemark_report::seed::Choices;
use tidemark_sheet::{Options, Table};

/// A file with what was made of it.
struct Sheet {
    table: Table,
    _file: tempfile::NamedTempFile,
}

fn project_file() -> Choices {
    Choices { untidy: true, ..Choices::default() }
}

fn setting(name: &str, value: &str) -> Choices {
    Choices { settings: [(name.to_owned(), value.to_owned())].into(), ..project_file() }
}

fn try_read(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Sheet> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    Ok(Sheet { table: Table::read(file.path(), "test.csv", options)?, _file: file })
}

fn read_with(bytes: impl AsRef<[u8]>, choices: &Choices) -> Sheet {
    try_read(bytes, &Options::new(choices).unwrap()).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Sheet {
    read_with(bytes, &project_file())
}

fn error_of(bytes: impl AsRef<[u8]>) -> String {
    try_read(bytes, &Options::default()).err().expect("the file was read").to_string()
}

impl Sheet {
    fn types(&self) -> Vec<&str> {
        self.table.columns.iter().map(|column| column.data_type.as_str()).collect()
    }

    fn cells(&self) -> Vec<Vec<Option<String>>> {
        let (mut rows, mut cells) = (self.table.rows().unwrap(), Vec::new());
        while let Some(row) = rows.advance().unwrap() {
            cells.push(row.cells().map(|cell| cell.map(str::to_owned)).collect());
        }
        cells
    }

    /// The clean file, for a file that leaves nothing open.
    fn clean(&self) -> String {
        assert_eq!((&self.table.questions, self.table.ragged.count), (&Vec::new(), 0));
        let mut text = Vec::new();
        self.table.write_clean(&mut text, b',').unwrap();
        String::from_utf8(text).unwrap()
    }

    fn asks(&self) -> Vec<&str> {
        self.table.questions.iter().map(|question| question.setting.as_str()).collect()
    }

    fn remarks(&self) -> String {
        self.table.remarks.iter().map(|remark| remark.text.as_str()).collect()
    }
}
