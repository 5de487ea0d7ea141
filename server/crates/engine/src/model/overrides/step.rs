//! Tells which statements of a materialization end its transaction, or may take views with them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use tidemark_warehouse::Ident;

const GAP: &str = r"(?:\s|--[^\n]*(?:\n|$)|/\*(?:[^*]|\*+[^*/])*\*+/)*";
const WORD: &str = r#"(?:(?:"[^"]*")+|[^\s".,;()/-]+)"#;

#[derive(Debug, PartialEq)]
pub(super) enum Step<'a> {
    Begin,
    Commit,
    /// `keyword` is in lower case.
    Drop {
        keyword: String,
        relation: &'a str,
    },
    /// Any other change, such as a new name. It locks the relation until the commit.
    Alter {
        relation: &'a str,
    },
    /// `actions` retype or drop `columns`.
    ChangeColumns {
        relation: &'a str,
        columns: Vec<Ident>,
        actions: &'a str,
    },
    /// Anything else that says `cascade`. It must run in a transaction, so that it can be undone.
    Cascade,
    Other,
}

struct Patterns {
    control: Regex,
    drop: Regex,
    alter: Regex,
    column: Regex,
    cascade: Regex,
}

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    let pattern = |text: &str| Regex::new(&format!("(?is){text}")).ok();
    let whole = |text: &str| pattern(&format!("^{GAP}{text}{GAP};?$"));
    let relation =
        format!(r"\s+(table|view|materialized\s+view)\s+(?:if\s+exists\s+)?({WORD}(?:\.{WORD}){{0,2}})");
    Some(Patterns {
        control: whole(r"(?:(begin|start)|commit|end)(?:\s+(?:work|transaction))?")?,
        drop: whole(&format!(r"drop{relation}(?:\s+(?:cascade|restrict))?"))?,
        alter: pattern(&format!(r"^{GAP}alter{relation}\s+(.*?);?$"))?,
        column: pattern(&format!(
            r"(?:^|,)\s*(?:alter\s+(?:column\s+)?({WORD})\s+(?:set\s+data\s+)?type\s|drop\s+(?:column\s+)?(?:if\s+exists\s+)?({WORD}))"
        ))?,
        cascade: pattern(r"\scascade")?,
    })
});

impl<'a> Step<'a> {
    pub fn of(statement: &'a str) -> Self {
        let Some(patterns) = &*PATTERNS else { return Self::Cascade };
        let part = |found: &Captures<'a>, at: usize| found.get(at).map_or("", |part| part.as_str());
        if let Some(found) = patterns.control.captures(statement) {
            return if found.get(1).is_some() { Self::Begin } else { Self::Commit };
        }
        if let Some(found) = patterns.drop.captures(statement) {
            let keyword = part(&found, 1).split_whitespace().join(" ").to_lowercase();
            return Self::Drop { keyword, relation: part(&found, 2) };
        }
        if let Some(found) = patterns.alter.captures(statement) {
            let (relation, actions) = (part(&found, 2), part(&found, 3));
            let column = |found: Captures<'_>| Some(Ident::from_sql(found.get(1).or(found.get(2))?.as_str()));
            let columns = patterns.column.captures_iter(actions).filter_map(column).collect_vec();
            return if columns.is_empty() {
                Self::Alter { relation }
            } else {
                Self::ChangeColumns { relation, columns, actions }
            };
        }
        if patterns.cascade.is_match(statement) { Self::Cascade } else { Self::Other }
    }

    /// As the statement writes it.
    pub fn relation(&self) -> Option<&'a str> {
        match self {
            Self::Drop { relation, .. } | Self::Alter { relation } | Self::ChangeColumns { relation, .. } => {
                Some(relation)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_a_statement_however_it_is_spelt() {
        let relation = r#""my db".s."a ""b"" c""#;
        let drop = format!("-- first\n/* then */ DROP Materialized\nView if exists {relation} CASCADE ;");
        assert_eq!(Step::of(&drop), Step::Drop { keyword: "materialized view".into(), relation });
        assert_eq!(Step::of("\n commit -- now\n"), Step::Commit);
        assert_eq!(Step::of("start transaction;"), Step::Begin);
        assert_eq!(Step::of("alter view s.a rename to b;"), Step::Alter { relation: "s.a" });
        let actions = r#"add n int, alter "A" type text, drop column if exists B cascade"#;
        let columns = vec![Ident::new("A"), Ident::new("b")];
        let alter = format!("alter table t {actions};");
        assert_eq!(Step::of(&alter), Step::ChangeColumns { relation: "t", columns, actions });
        assert_eq!(Step::of("drop table a, b cascade"), Step::Cascade);
        assert_eq!(Step::of("alter table a add b int"), Step::Alter { relation: "a" });
    }

    #[test]
    fn takes_nothing_in_a_comment_for_a_statement() {
        assert_eq!(Step::of("-- about to commit"), Step::Other);
        assert_eq!(Step::of("-- drop table a\n-- commit\nselect 1"), Step::Other);
        assert_eq!(Step::of("/* a */ select 1 /* b */ end"), Step::Other);
    }
}
