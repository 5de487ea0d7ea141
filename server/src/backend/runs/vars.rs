//! The variables that an operator may set. A model pastes a variable into its SQL, so free text would let
//! an operator run any statement, and so become an admin.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Json, parse_vars};

pub fn check_plain(vars: &str) -> Result<()> {
    let Some((name, _)) = parse_vars(vars, "--vars")?.into_iter().find(|(_, value)| !is_plain(value)) else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("the value of `{name}` in --vars could be SQL, which needs the admin role"))
        .hint("give numbers, dates, times or single words, or put the command in a schedule"))
}

fn is_plain(value: &Json) -> bool {
    match value {
        Json::String(text) => is_plain_text(text),
        Json::Array(items) => items.iter().all(is_plain),
        Json::Object(fields) => fields.iter().all(|(key, value)| is_plain_text(key) && is_plain(value)),
        Json::Null | Json::Bool(_) | Json::Number(_) => true,
    }
}

/// One word, or a date and a time: no quote, bracket or comment, and no room for a keyword beside a name.
fn is_plain_text(text: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || "_-+.:/".contains(c);
    let is_moment = text.split(' ').collect_tuple().is_some_and(|(date, time)| {
        [date, time].iter().all(|part| part.chars().all(|c| c.is_ascii_digit() || "-+.:/Z".contains(c)))
    });
    (is_moment || text.chars().all(allowed)) && !text.contains("--")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_pass_and_sql_does_not() {
        let plain =
            "{n: -1.5, on: true, since: '2025-03-01 14:30:00+01', zones: [Europe/Oslo, Malmö], by: {a: b}}";
        assert_eq!(check_plain(plain), Ok(()));
        for value in
            ["1 or true", "\"a'b\"", "f(1)", "a--", "'a;b'", "'{{ x }}'", "[[a b]]", "{a b: 1}", "\"a\\tb\""]
        {
            let refusal = check_plain(&format!("{{n: 1, odd: {value}}}")).unwrap_err();
            assert!(refusal.message.contains("`odd`"), "{value}: {refusal}");
        }
    }
}
