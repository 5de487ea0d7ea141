//! Splits a script into statements.
//!
//! Citus passes the whole text of a request on to its workers when one statement in it is DDL, so a
//! database that has Citus is sent one statement at a time.

/// The statements of `script`, each with the comments before it. Empty ones are left out.
pub fn statements(script: &str) -> Vec<&str> {
    let (mut found, mut start, mut at) = (Vec::new(), 0, 0);
    let (mut depth, mut in_body, mut has_code, mut previous) = (0_usize, false, false, "");
    while let Some(rest) = script.get(at..).filter(|rest| !rest.is_empty()) {
        let token = rest.get(..token_length(rest)).unwrap_or(rest);
        at += token.len();
        let is = |word: &str| token.eq_ignore_ascii_case(word);
        if token == ";" && depth == 0 {
            found.extend(script.get(start..at).filter(|_| has_code));
            (start, has_code, in_body) = (at, false, false);
        } else if !(token.trim().is_empty() || token.starts_with("--") || token.starts_with("/*")) {
            let opens_body = is("atomic") && previous.eq_ignore_ascii_case("begin");
            in_body |= opens_body;
            if is("(") || opens_body || (in_body && is("case")) {
                depth += 1;
            } else if is(")") || (in_body && is("end")) {
                depth = depth.saturating_sub(1);
            }
            (has_code, previous) = (true, token);
        }
    }
    found.extend(script.get(start..).filter(|_| has_code));
    found
}

/// The bytes of the comment, quoted text, word or single character that `rest` starts with.
fn token_length(rest: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii();
    let through = |from: usize, end: &str| {
        rest.get(from..).and_then(|inside| inside.find(end)).map_or(rest.len(), |at| from + at + end.len())
    };
    match rest.as_bytes() {
        [b'-', b'-', ..] => through(2, "\n"),
        [b'/', b'*', ..] => comment_length(rest.as_bytes()),
        [b'\'', ..] => through(1, "'"),
        [b'"', ..] => through(1, "\""),
        [b'e' | b'E', b'\'', ..] => escaped_length(rest.as_bytes()),
        [b'$', ..] => {
            let tag = rest.get(..through(1, "$")).filter(|tag| tag.trim_matches('$').chars().all(is_word));
            tag.map_or(1, |tag| through(tag.len(), tag))
        }
        _ if rest.starts_with(is_word) => rest.find(|c| !is_word(c) && c != '$').unwrap_or(rest.len()),
        _ => 1,
    }
}

fn comment_length(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < bytes.len() {
        match bytes.get(at..at + 2) {
            Some(b"/*") => (at, depth) = (at + 2, depth + 1),
            Some(b"*/") => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    at
}

fn escaped_length(bytes: &[u8]) -> usize {
    let mut at = 2;
    loop {
        match bytes.get(at..).unwrap_or_default() {
            [b'\\', ..] | [b'\'', b'\'', ..] => at += 2,
            [b'\'', ..] | [] => return bytes.len().min(at + 1),
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_a_statement_only_where_postgresql_does() {
        let whole = [
            "select ';', \"é;\", E'\\';' -- ;\n;",
            " do $a$ begin perform $$;$$; end $a$;",
            " /* ; /* ; */ ; */ create rule r as on insert to t do (select 1; select 2);",
            " create function f() returns int begin atomic select case when true then 1 end; end;",
        ];
        assert_eq!(statements(&format!("{};; -- the end", whole.concat())), whole);
        assert_eq!(statements("select 'open"), ["select 'open"]);
    }
}
