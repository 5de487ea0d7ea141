use std::fmt::Write as _;
use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::{error_of, read, read_with, setting};

/// Style 1 is a date, and style 2 pads to five digits.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>"#;

fn text(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn number(place: &str, style: u8, value: &str) -> String {
    format!(r#"<c r="{place}" s="{style}"><v>{value}</v></c>"#)
}

fn workbook(sheets: &[(&str, Vec<String>)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut part = |name: &str, xml: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (at, (name, cells)) in sheets.iter().enumerate() {
        write!(listed, r#"<sheet name="{name}" sheetId="{at}" r:id="s{at}"/>"#).unwrap();
        write!(links, r#"<Relationship Id="s{at}" Type="{TYPES}/worksheet" Target="worksheets/{at}.xml"/>"#)
            .unwrap();
        let xml = format!("<worksheet><sheetData><row>{}</row></sheetData></worksheet>", cells.concat());
        part(&format!("xl/worksheets/{at}.xml"), &xml);
    }
    let book = format!(r#"<Relationship Id="b" Type="{TYPES}/officeDocument" Target="xl/workbook.xml"/>"#);
    part("_rels/.rels", &format!("<Relationships>{book}</Relationships>"));
    part("xl/workbook.xml", &format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{listed}</sheets></workbook>"#));
    part("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    part("xl/styles.xml", STYLES);
    zip.finish().unwrap().into_inner()
}

fn towns() -> Vec<String> {
    let header = [text("A1", "Our towns"), text("B3", "zip"), text("C3", "since"), text("D3", "share")];
    let first = [number("B4", 2, "420"), number("C4", 1, "45322"), number("D4", 0, "0.30000000000000004")];
    [&header[..], &first, &[number("B6", 2, "73100")]].concat()
}

#[test]
fn cells_are_read_as_the_spreadsheet_shows_them() {
    let sheet = read(workbook(&[("Notes", vec![text("A1", "Read me")]), ("Towns", towns())]));
    assert_eq!(sheet.clean(), "zip,since,share\n00420,2024-01-31,0.3\n73100,,\n");
    assert_eq!(sheet.types(), ["text", "date", "double precision"]);
    assert_eq!((sheet.table.layout.sheet.as_deref(), sheet.table.layout.header_line), (Some("Towns"), 3));
}

#[test]
fn of_several_tables_one_must_be_chosen() {
    let other = vec![text("A1", "a"), text("B1", "b"), number("A2", 0, "1"), number("B2", 0, "1.234")];
    let book = workbook(&[("Towns", towns()), ("Other", other)]);
    assert_eq!(read(&book).asks(), ["sheet"]);
    assert_eq!(read_with(&book, &setting("sheet", "Other")).clean(), "a,b\n1,1.234\n");
}

#[test]
fn oversized_and_broken_workbooks_are_refused() {
    assert!(error_of(workbook(&[("Far", vec![text("XFD9", "x")])])).contains("1600 columns"));
    assert!(error_of(workbook(&[("Far", vec![text("ZZ1048576", "x")])])).contains("million cells"));
    let mut book = workbook(&[("Towns", towns())]);
    assert!(error_of(&book[..book.len() / 2]).contains("not a workbook"));
    // The unpacked size, in the first entry of the archive's directory.
    let size = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    book[size..size + 4].copy_from_slice(&900_000_000_u32.to_le_bytes());
    assert!(error_of(book).contains("500 MB"));
}
