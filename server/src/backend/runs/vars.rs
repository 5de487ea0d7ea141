//! The variables that a page or the API may set.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Json, Map};
use tidemark_report::access::Role;

pub fn check(vars: &Map, role: Role) -> Result<()> {
    for (name, value) in vars {
        if name.starts_with("DBT_ENV_SECRET") {
            return Err(Diagnostic::new(format!(
                "`{name}` is a secret, and a queued command is stored as it is given"
            ))
            .hint("set it in the server's environment, or in the server's own --vars"));
        }
        // A model pastes a variable into its SQL, with which an operator could make themselves an admin.
        if role < Role::Admin && !is_plain(value) {
            return Err(Diagnostic::new(format!(
                "the value of `{name}` in --vars could be SQL, which needs the admin role"
            ))
            .hint("give numbers, dates, times or single words, or put the command in a schedule"));
        }
    }
    Ok(())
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

    fn checked(vars: &str, role: Role) -> Result<()> {
        check(&tidemark_project::parse_vars(vars, "--vars").unwrap(), role)
    }

    #[test]
    fn nobody_may_queue_a_secret() {
        assert!(checked("{DBT_ENV_SECRET_KEY: a}", Role::Admin).unwrap_err().message.contains("secret"));
    }

    #[test]
    fn values_pass_and_sql_does_not() {
        let plain =
            "{n: -1.5, on: true, since: '2025-03-01 14:30:00+01', zones: [Europe/Oslo, Malmö], by: {a: b}}";
        assert_eq!(checked(plain, Role::Operator), Ok(()));
        for value in
            ["1 or true", "\"a'b\"", "f(1)", "a--", "'a;b'", "'{{ x }}'", "[[a b]]", "{a b: 1}", "\"a\\tb\""]
        {
            let refusal = checked(&format!("{{n: 1, odd: {value}}}"), Role::Operator).unwrap_err();
            assert!(refusal.message.contains("`odd`"), "{value}: {refusal}");
        }
    }
}
