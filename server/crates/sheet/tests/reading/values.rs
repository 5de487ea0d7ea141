use crate::{Choices, Sheet, project_file, read, read_with, setting};

/// A file of one quoted column, beside a row number.
fn file_of(cells: &str) -> String {
    cells.split('|').fold("n,v\n".to_owned(), |text, cell| text + "1,\"" + cell + "\"\n")
}

fn values(sheet: &Sheet) -> String {
    assert_eq!(sheet.asks(), [""; 0]);
    sheet.cells().into_iter().map(|row| row[1].clone().unwrap_or_default()).collect::<Vec<_>>().join("|")
}

#[test]
fn a_column_gets_the_narrowest_type_that_loses_nothing() {
    let timestamp = "timestamp without time zone";
    let cases = [
        ("1.0|-2.00|1e3| 4 |NULL", "integer", "1|-2|1000|4|"),
        ("2147483647|-2147483648", "integer", "2147483647|-2147483648"),
        ("1|2147483648", "bigint", "1|2147483648"),
        ("9223372036854775808", "numeric", "9223372036854775808"),
        (".5|1.5E+02|1E-03|−2|nan", "double precision", "0.5|150|0.001|-2|NaN"),
        ("0.30000000000000004", "double precision", "0.30000000000000004"),
        ("0.5|9007199254740993", "numeric", "0.5|9007199254740993"),
        ("1,234.5|12,34,567", "double precision", "1234.5|1234567"),
        ("1.234,5|1.000", "double precision", "1234.5|1000"),
        ("1\u{a0}234,5|1'000", "double precision", "1234.5|1000"),
        ("1,500|1,000,000", "integer", "1500|1000000"),
        ("1.500|2.250", "double precision", "1.500|2.250"),
        ("(1,250.00)|2.5-|3", "double precision", "-1250.00|-2.5|3"),
        ("TRUE|false", "boolean", "true|false"),
        (
            "2024-1-5|2024/02/29|2024年3月1日|2024. 4. 2.",
            "date",
            "2024-01-05|2024-02-29|2024-03-01|2024-04-02",
        ),
        ("31/01/2024|03/04/2025", "date", "2024-01-31|2025-04-03"),
        ("1/31/2024|3/4/2025", "date", "2024-01-31|2025-03-04"),
        ("03.04.2025", "date", "2025-04-03"),
        ("5 Jan 2024|Sept 2nd, 2024|Friday, March 1, 2024", "date", "2024-01-05|2024-09-02|2024-03-01"),
        ("2024-01-05|1/31/2024 12:05 AM", timestamp, "2024-01-05 00:00:00|2024-01-31 00:05:00"),
        ("2024-01-05T10:00:00.1230000", timestamp, "2024-01-05 10:00:00.123"),
        (
            "2024-01-05T10:00Z|2024-01-05 10:00:00-0530",
            "timestamp with time zone",
            "2024-01-05 10:00:00+00:00|2024-01-05 10:00:00-05:30",
        ),
    ];
    for (cells, data_type, expected) in cases {
        let sheet = read(file_of(cells));
        assert_eq!((sheet.types()[1], &*values(&sheet)), (data_type, expected), "{cells}");
    }
}

#[test]
fn what_only_looks_like_a_number_or_a_date_stays_as_written() {
    let columns = [
        "007|12",
        "+44|1",
        "12E3|4",
        "(5)|6",
        "5%|$7",
        "1_000",
        "555 123 456",
        "192.168.100.200",
        "1.5|2,5",
        "Nan",
        "1e999999",
        "1.2.10|2024.1.5",
        "12-05-24",
        "Jan 2024",
        "2024-02-30",
        "31/01/2024|01/31/2024",
        "2024-01-05T10:00:00.123456789",
        "2024-01-05T10:00:00Z|2024-01-05T10:00:00",
    ];
    for cells in columns {
        let sheet = read(file_of(cells));
        assert_eq!((sheet.types()[1], &*values(&sheet)), ("text", cells));
    }
}

#[test]
fn times_that_dbt_keeps_as_text_are_typed_only_in_an_upload() {
    for cells in [
        "2024-01-05 10:00:00.123",
        "2024-01-05 10:00",
        "2024-01-05|2024-01-05 10:00:00",
        "2024-01-05 10:00:00 UTC",
    ] {
        let sheet = read(file_of(cells));
        assert_eq!((sheet.types()[1], &*values(&sheet)), ("text", cells));
        assert!(read_with(file_of(cells), &Choices::default()).types()[1].starts_with("timestamp"));
    }
}

#[test]
fn the_last_row_counts_as_much_as_the_first() {
    let sheet = read(file_of(&("1|".repeat(5000) + "n/a")));
    assert_eq!(sheet.types()[1], "text");
    assert!(sheet.remarks().contains("`n/a` on line 5002"));
}

#[test]
fn what_is_ambiguous_is_asked_and_a_setting_settles_it() {
    let cases = [
        ("1,500|2", "decimal_mark", [("point", "1500|2"), ("comma", "1.500|2")]),
        ("03/04/2025", "date_order", [("day-first", "2025-04-03"), ("month-first", "2025-03-04")]),
        ("31/01/24", "date_order", [("day-first", "2024-01-31"), ("year-first", "2031-01-24")]),
    ];
    for (cells, name, answers) in cases {
        assert_eq!(read(file_of(cells)).asks(), [name]);
        for (answer, expected) in answers {
            assert_eq!(values(&read_with(file_of(cells), &setting(name, answer))), expected);
        }
    }
    assert_eq!(read("a;b\n1;1.500\n").asks(), ["decimal_mark"]);
}

#[test]
fn another_column_can_settle_it() {
    assert_eq!(values(&read("a;b\n2,5;1,500\n")), "1.500");
    assert_eq!(values(&read("a,b\n31/01/2024,03/04/2025\n")), "2025-04-03");
    assert_eq!(read("a,b,c\n31/01/2024,03/04/2025,01/31/2024\n").asks(), ["date_order"]);
}

#[test]
fn a_declared_type_takes_more_spellings_and_leaves_the_rest_to_the_database() {
    let cases = [
        ("INT", "007|(5)|1,500|2.0|2.5|x", "7|-5|1500|2|2.5|x"),
        ("numeric(6, 2)", "1.234,5|3-", "1234.5|-3"),
        ("date", "45322|infinity", "2024-01-31|infinity"),
        ("timestamp", "45322.75|45322", "2024-01-31 18:00:00|2024-01-31 00:00:00"),
        ("varchar(9)", "1,500| 2 ", "1,500| 2 "),
    ];
    for (data_type, cells, expected) in cases {
        let choices = Choices { types: [("v".to_owned(), data_type.to_owned())].into(), ..project_file() };
        assert_eq!(values(&read_with(file_of(cells), &choices)), expected);
    }
}
