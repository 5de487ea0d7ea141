use tidemark_sheet::{KnownColumn, MAX_COLUMNS, MAX_ROW_BYTES, Options};

use crate::{Choices, error_of, read, read_with, setting, try_read};

const CLEAN: &str = "id,town,size\n1,\"Évora, Sé\",1.5\n2,Århus,20\n";

#[test]
fn every_usual_layout_gives_the_clean_table() {
    let layouts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n"),
        CLEAN.replace('\n', ",\n") + ",,,\n,,,\n",
        CLEAN.replacen('\n', ",\n", 1),
        CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Towns\n{CLEAN}"),
        format!("Towns, spring review\n{CLEAN}"),
        format!("Town list,,\n,,\n{CLEAN}"),
        format!("# Exported: 2024-01-05\n# By: accounts, north\n{CLEAN}"),
        format!("Exported,2024-01-05\n\n{CLEAN}"),
        format!("Details,,Values\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        " id ,town ,size \n1,\"Évora, Sé\", 1.5 \n2,Århus,20\n".to_owned(),
        "id, town, size\n1, \"Évora, Sé\", 1.5\n2, Århus, 20\n".to_owned(),
        "id;town;size\n1;Évora, Sé;1,5\n2;Århus;20\n".to_owned(),
        "id\ttown\tsize\n1\tÉvora, Sé\t1.5\n2\tÅrhus\t20\n".to_owned(),
        "sep=^\nid^town^size\n1^Évora, Sé^1.5\n2^Århus^20\n".to_owned(),
    ];
    for layout in layouts {
        assert_eq!(read(&layout).clean(), CLEAN, "{layout:?}");
    }
}

#[test]
fn other_encodings_are_decoded() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    assert_eq!(read(utf16(u16::to_le_bytes)).clean(), CLEAN);
    assert_eq!(read(utf16(u16::to_be_bytes)).clean(), CLEAN);
    let western = read(encoding_rs::WINDOWS_1252.encode(CLEAN).0);
    assert_eq!(western.clean(), CLEAN);
    assert!(western.remarks().contains("`encoding`"));
    let russian = "код,город\n1,Москва\n";
    let bytes = encoding_rs::KOI8_R.encode(russian).0;
    assert_eq!(read_with(bytes, &setting("encoding", "koi8-r")).clean(), russian);
}

#[test]
fn a_bad_byte_in_utf8_names_its_line() {
    let text = format!("name\n{}", "Århus\n".repeat(20_000));
    assert!(error_of([text.as_bytes(), b"\xE9\n"].concat()).contains("line 20002 is not UTF-8"));
}

#[test]
fn one_column_stays_one_column() {
    assert_eq!(read("tags\na;b\nc;d\n").clean(), "tags\na;b\nc;d\n");
    assert_eq!(read("n\n1\n\n2\n\n").clean(), "n\n1\nnull\n2\n");
    assert_eq!(read("name\nSmith, Ann\nDoe, Bo\n").table.ragged.count, 2);
}

#[test]
fn a_short_header_is_not_taken_for_a_title() {
    assert_eq!(read("code,name\nx,foo,bar\ny,baz,qux\n").table.ragged.count, 2);
    assert_eq!(read("a,b\n1,2,3\n4,5,6\n").table.ragged.count, 2);
    assert_eq!(read(",n,m\nx,p,q\ny,1,2\n").clean(), "a,n,m\nx,p,q\ny,1,2\n");
}

#[test]
fn ragged_rows_have_their_true_lines() {
    let sheet = read("a;b\r\n\r\n\"x\r\ny\";1\r\n\r\n2\r\n3;4\r\n5;6;7\r\n");
    assert_eq!(sheet.table.ragged.first.iter().map(|row| row.line).collect::<Vec<_>>(), [6, 8]);
    assert_eq!(sheet.cells()[0][0].as_deref(), Some("x\ny"));
}

#[test]
fn an_open_quote_swallows_no_rows() {
    assert!(error_of("a;b\n1;x\n2;\"5 inch\n3;y\n").contains("line 3 is not closed"));
    assert!(error_of("a,b\n1,\"5 inch\n2,\"y\"\n").contains("line 2 is not closed"));
}

#[test]
fn only_tidying_drops_spaces_and_bare_rows() {
    let text = "a,b\n1, x \n,\n2,e\u{301}\u{a0}b\n3,'=1\n,\n";
    assert_eq!(read(text).clean(), "a,b\n1, x \nnull,null\n2,e\u{301}\u{a0}b\n3,'=1\n");
    let tidy = read_with(text, &Choices::default());
    assert_eq!(tidy.clean(), "a,b\n1,x\n2,é b\n3,=1\n");
    assert!(tidy.remarks().contains("3 cells") && tidy.remarks().contains("1 empty row"));
}

#[test]
fn rows_of_totals_and_units_are_asked_about() {
    let totals = "item,cost\na,1.5\nb,2\nTotal,3.5\n";
    assert_eq!(read(totals).asks(), ["totals_row"]);
    assert_eq!(read_with(totals, &setting("totals_row", "keep")).clean(), totals);
    assert_eq!(read_with(totals, &setting("totals_row", "skip")).clean(), "item,cost\na,1.5\nb,2\n");
    assert_eq!(read(totals.replace("3.5", "9")).table.row_count, 3);
    let units = "item,weight\n,kg\na,1\nb,2\n";
    assert_eq!(read(units).asks(), ["units_row"]);
    assert_eq!(read_with(units, &setting("units_row", "skip")).types(), ["text", "integer"]);
}

#[test]
fn known_columns_give_their_names_order_and_types() {
    let mut options = Options::default();
    let known = [("town_id", "integer"), ("code", "text"), ("fee", "integer"), ("zip", "integer")];
    options.known_columns = known
        .map(|(name, data_type)| KnownColumn { name: name.into(), data_type: Some(data_type.into()) })
        .into();
    let sheet = try_read("New,ZIP,Fee,CODE,Town Id\nx,007,1.5,7,n/a\n", &options).unwrap();
    assert_eq!(sheet.clean(), "town_id,code,fee,zip,New\nn/a,7,1.5,007,x\n");
    assert_eq!(sheet.types(), ["integer", "text", "double precision", "text", "text"]);
    options.known_columns[0].data_type = Some("double precision".into());
    assert_eq!(try_read("town_id\n9007199254740993\n", &options).unwrap().types(), ["numeric"]);
}

#[test]
fn what_is_no_table_is_refused_with_its_cause() {
    assert!(error_of("\n\n").contains("empty"));
    assert!(error_of("a,b,a\n1,2,3\n").contains("columns 1 and 3"));
    assert!(error_of("a,b\n1,x\0\n").contains("line 2 has a NUL"));
    assert!(error_of(b"\xD0\xCF\x11\xE0....").contains(".xls"));
    assert!(
        error_of((0..=MAX_COLUMNS).map(|n| format!("c{n}")).collect::<Vec<_>>().join(","))
            .contains("1601 columns")
    );
    assert!(error_of("x".repeat(MAX_ROW_BYTES + 100_000)).contains("16 MB"));
}
