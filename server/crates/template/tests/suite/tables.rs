//! Templates, and what Jinja2 3.1 in dbt's set-up makes of them.
//!
//! In a table, `>` starts a template, `=` the text it gives (with `↵` for a line break), and `!` says that it fails.

use crate::render;

fn check(table: &str) {
    let differences: Vec<String> = (table.trim_end().split("\n\n"))
        .filter_map(|entry| {
            let (template, expected) = entry.strip_prefix("> ").unwrap().split_once('\n').unwrap();
            let outcome = render(template);
            let found =
                outcome.as_ref().map_or("!".to_owned(), |text| format!("= {}", text.replace('\n', "↵")));
            (found != expected)
                .then(|| format!("{entry}\n{found} {}", outcome.err().unwrap_or_default().message))
        })
        .collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n\n"));
}

#[test]
fn syntax_and_scopes() {
    check(include_str!("tables/syntax.txt"));
}

#[test]
fn python_values() {
    check(include_str!("tables/values.txt"));
}

#[test]
fn filters_and_tests() {
    check(include_str!("tables/filters.txt"));
}

#[test]
fn python_modules() {
    check(include_str!("tables/modules.txt"));
}
