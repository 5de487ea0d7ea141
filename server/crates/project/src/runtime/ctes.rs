//! Puts ephemeral models in front of the query that reads them.

use itertools::Itertools;

use crate::Cte;

impl Cte {
    /// As it stands in a `with` clause.
    pub(crate) fn definition(&self) -> String {
        format!(" {} as (\n{}\n)", self.name, self.sql)
    }
}

pub(super) fn inject(sql: &str, ctes: &[Cte]) -> String {
    let definitions = ctes.iter().map(Cte::definition).join(", ");
    let split = |rest: &str| sql.split_at(sql.len() - rest.len());
    if let Some(rest) = after_keyword(sql, "with") {
        let (head, rest) = split(after_keyword(rest, "recursive").unwrap_or(rest));
        return format!("{head}{definitions}, {}", rest.trim_start());
    }
    let (blank, rest) = split(sql.trim_start());
    format!("{blank}with{definitions} {rest}")
}

/// The text after `keyword`, if that is the first word outside comments.
fn after_keyword<'a>(sql: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = skip_comments(sql).split_at_checked(keyword.len())?;
    let goes_on = rest.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_');
    (word.eq_ignore_ascii_case(keyword) && !goes_on).then_some(rest)
}

fn skip_comments(mut sql: &str) -> &str {
    let mut depth = 0_usize;
    loop {
        sql = sql.trim_start();
        sql = if let Some(rest) = sql.strip_prefix("/*") {
            depth += 1;
            rest
        } else if depth == 0 {
            let Some(comment) = sql.strip_prefix("--") else { return sql };
            comment.split_once('\n').map_or("", |(_, rest)| rest)
        } else if let Some(rest) = sql.strip_prefix("*/") {
            depth -= 1;
            rest
        } else {
            let mut letters = sql.chars();
            if letters.next().is_none() {
                return sql;
            }
            letters.as_str()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NodeId;

    fn injected(sql: &str) -> String {
        inject(sql, &[Cte { node: NodeId(0), name: "e".into(), sql: "q".into() }]).replace('\n', "|")
    }

    #[test]
    fn starts_a_with_clause_where_there_is_none() {
        assert_eq!(injected("-- with\nselect 1"), "with e as (|q|) -- with|select 1");
        assert_eq!(injected("without"), "with e as (|q|) without");
    }

    #[test]
    fn joins_a_with_clause_that_follows_comments() {
        assert_eq!(injected("/* a /* b */ é */ WITH x as"), "/* a /* b */ é */ WITH e as (|q|), x as");
        assert_eq!(injected("with --c\n recursive x"), "with --c| recursive e as (|q|), x");
    }
}
