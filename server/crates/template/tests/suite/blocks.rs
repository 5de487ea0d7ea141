use tidemark_template::{BlockKind, Macro, Source, scan_blocks};

fn names(text: &str) -> Vec<String> {
    Macro::find_all("shop", &Source::new("m.sql", text))
        .unwrap()
        .iter()
        .map(|found| found.name().to_owned())
        .collect()
}

#[test]
fn passes_over_comments_strings_raw_text_and_broken_jinja() {
    let text = "{# {% macro no() %} #} {{ oops( }} {% raw %}{% macro no() %}{% endraw %} '{%' \
                {%- macro a(x='%}') -%}{{ '{% endmacro %}' }}{% endmacro %}\
                {% test b(model) %}{% endtest %}\
                {% materialization c, adapter = 'postgres' %}{% endmaterialization %}\
                {% materialization d, default %}{% endmaterialization %}";
    assert_eq!(names(text), ["a", "test_b", "materialization_c_postgres", "materialization_d_default"]);
}

#[test]
fn a_body_keeps_its_line_and_obeys_white_space_control() {
    let file = Source::new(
        "d.md",
        "\u{feff}intro\r\n{% docs a -%}\r\n  one\r\n{%- enddocs %}{% docs b %} two {% enddocs %}",
    );
    let blocks = scan_blocks(&file, &[BlockKind::Docs]).unwrap();
    let bodies: Vec<_> = blocks.iter().map(|block| (block.body.text(), block.body.line())).collect();
    assert_eq!(bodies, [("one", 3), (" two ", 4)]);
}

#[test]
fn names_the_line_of_a_block_that_is_not_closed() {
    for (text, expected) in [
        ("\n{% macro a() %}", "never closed\n  --> m.sql:2:1"),
        ("{% macro a() %}\n{% macro b() %}{% endmacro %}", "inside another block\n  --> m.sql:2:1"),
        ("{% if x %}{% macro a() %}{% endmacro %}{% endif %}", "inside `if` or `for`"),
        ("{% macro a() %}{{ 'é }}{% endmacro %}", "never closed by `}}`"),
        ("{% macro %}{% endmacro %}", "has no name"),
    ] {
        let error = Macro::find_all("shop", &Source::new("m.sql", text)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
