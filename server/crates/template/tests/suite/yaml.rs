use std::fmt::Write;

use serde_json::json;
use tidemark_template::yaml::{self, Position};

fn read(text: &str) -> serde_json::Value {
    yaml::parse(text, "a.yml").unwrap().root.to_json()
}

#[test]
fn types_scalars_as_yaml_1_1_does() {
    assert_eq!(
        read(
            "[yes, No, ON, y, '', ~, 'yes', !!str 1, 010, 08, 0x1f, 1_000, -1:30, 1.5e+3, 1e3, .5, -.5, 1.2.3, +]"
        ),
        json!([
            true, false, true, "y", "", null, "yes", "1", 8, "08", 31, 1000, -90, 1500.0, "1e3", 0.5, "-.5",
            "1.2.3", "+"
        ])
    );
    assert_eq!(
        read("- 2024-01-02\n- 2024-01-02T03:04:05Z\n- 2024-01-02 03:04:05.5 -5\n- 2024-1-2"),
        json!(["2024-01-02", "2024-01-02 03:04:05+00:00", "2024-01-02 03:04:05.500-05:00", "2024-1-2"])
    );
}

#[test]
fn own_keys_win_over_merged_ones_and_the_first_merge_over_later_ones() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}";
    assert_eq!(read(text)["c"], json!({"x": 1, "y": 3, "z": 2}));
    assert_eq!(yaml::parse(text, "a.yml").unwrap().duplicate_keys, []);
}

#[test]
fn the_last_of_two_keys_wins_with_a_warning() {
    let document = yaml::parse("a: 1\nb:\n  - x\na: 2\n", "a.yml").unwrap();
    assert_eq!(document.root.to_json(), json!({"a": 2, "b": ["x"]}));
    assert!(document.duplicate_keys[0].to_string().contains("`a` is written twice\n  --> a.yml:4:1"));
    assert_eq!(
        document.root.get("b").unwrap().as_sequence().unwrap()[0].position,
        Position { line: 3, column: 5 }
    );
}

#[test]
fn reads_files_as_people_save_them() {
    assert_eq!(read("\u{feff}a: 1\r\nb: 2\r\n"), json!({"a": 1, "b": 2}));
    assert_eq!(
        read("m:\n  d: \"one\ntwo\"\n  v: [\n1,\n  2\n]"),
        json!({"m": {"d": "one two", "v": [1, 2]}})
    );
    assert_eq!(read("# nothing"), json!(null));
    assert_eq!(read("a: |\n  é"), json!({"a": "é"}));
    assert_eq!(read("a: |\n  é\n"), json!({"a": "é\n"}));
    assert_eq!(read("a: >\n  x\n  "), json!({"a": "x\n"}));
}

#[test]
fn errors_give_the_line_and_a_fix() {
    for (text, expected) in [
        ("a:\n  b: {{ var('x') }}", ["a.yml:2", "quotation marks"]),
        ("a:\n\tb: 1", ["a.yml:2", "tabs"]),
        ("a: 1\nb: 'open\nc: 2", ["a.yml:2", "close the quotation mark"]),
        ("a: *nowhere", ["a.yml:1", "no anchor"]),
        ("a: &a [*a]", ["a.yml:1", "no anchor"]),
        ("a: 1\n---\nb: 2", ["a.yml:2", "second YAML document"]),
        ("a: 1\nb: \u{1}", ["a.yml:2", "control character"]),
        ("a: !x 1", ["a.yml:1", "tag"]),
        ("a: [!<x>,]", ["a.yml:1:5", "invalid YAML"]),
        ("a: é!, b\n# so!, then\nc: [d, !x, e]", ["a.yml:3:8", "quote a value"]),
    ] {
        let error = yaml::parse(text, "a.yml").unwrap_err().to_string();
        assert!(expected.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn errors_about_a_secret_file_quote_nothing() {
    for text in ["pass: *hunter2", "pass: !hunter2", "pass: hunter2: x", "pass: 'hunter2"] {
        let error = yaml::parse_secret(text, "profiles.yml").unwrap_err().to_string();
        assert!(error.contains("profiles.yml:1") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn refuses_alias_bombs_and_deep_nesting() {
    let (mut wide, mut deep) = ("a0: &a0 [x]\n".to_owned(), "a0: &a0 [x]\n".to_owned());
    for level in 1..200 {
        writeln!(wide, "a{level}: &a{level} [{}]", format!("*a{},", level - 1).repeat(9)).unwrap();
        writeln!(deep, "a{level}: &a{level} [*a{}]", level - 1).unwrap();
    }
    assert!(yaml::parse(&wide, "a.yml").unwrap_err().message.contains("aliases expand"));
    for text in [deep, "[".repeat(5000)] {
        assert!(yaml::parse(&text, "a.yml").unwrap_err().message.contains("levels deep"));
    }
}
