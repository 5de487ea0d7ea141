//! The column by which a model finds its new rows.

use std::sync::LazyLock;

use regex::Regex;
use tidemark_project::Node;

use super::settings::Settings;

/// `from {{ this }}`, or `'… from ' ~ this` in a query that Jinja runs.
static FROM_THIS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?i)\bfrom\s+(?:\{\{-?|['"]\s*~)\s*this\b"#).ok());

/// The position among `columns` of the watermark: the one named in `meta`, the one whose maximum the
/// model reads from its own table, or else its `event_time`.
pub(crate) fn watermark(node: &Node, columns: &[&str]) -> Option<usize> {
    if let Some(named) = Settings::of(node).ok().and_then(|settings| settings.watermark) {
        return position(columns, &named);
    }
    maximised(&node.raw_code, columns).or_else(|| position(columns, node.config.str("event_time")?))
}

/// The first column inside a `max(` of a select list that reads the model's own table.
fn maximised(code: &str, columns: &[&str]) -> Option<usize> {
    FROM_THIS.as_ref()?.find_iter(code).find_map(|from| maximised_before(code.get(..from.start())?, columns))
}

fn maximised_before(code: &str, columns: &[&str]) -> Option<usize> {
    static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#""[^"\n]+"|\w+"#).ok());
    let list = code.get(code.to_ascii_lowercase().rfind("select")?..)?;
    let words = WORD.as_ref()?.find_iter(list).map(|word| word.as_str());
    words
        .skip_while(|word| !word.eq_ignore_ascii_case("max"))
        .skip(1)
        .find_map(|word| position(columns, word))
}

/// For a model whose filter comes from a macro: the same, read from the SQL of its next run.
pub(super) fn in_compiled(sql: &str, this: &str, columns: &[&str]) -> Option<usize> {
    sql.match_indices(this).find_map(|(at, _)| maximised_before(sql.get(..at)?, columns))
}

fn position(columns: &[&str], word: &str) -> Option<usize> {
    columns.iter().position(|name| name.eq_ignore_ascii_case(word.trim_matches('"')))
}

#[cfg(test)]
mod tests {
    use super::maximised;

    #[test]
    fn reads_the_maximum_of_the_models_own_table() {
        let found = |code| maximised(code, &["fee", "seen_at"]);
        assert_eq!(
            found("select max(fee) from t where x > (SELECT coalesce(MAX(t.seen_at), 0) from {{this}} t)"),
            Some(1)
        );
        assert_eq!(
            found("{% set m = run_query('select max(cast(seen_at as date)) from ' ~ this) %}"),
            Some(1)
        );
        assert_eq!(found("select max(fee) from t where fee not in (select fee from {{ this }})"), None);
    }
}
