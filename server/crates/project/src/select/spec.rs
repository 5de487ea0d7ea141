//! A selection as written, on the command line or in `selectors.yml`.

use tidemark_diagnostic::{Diagnostic, Result};

use super::IndirectSelection;

const METHODS: [&str; 22] = [
    "fqn",
    "tag",
    "group",
    "access",
    "source",
    "path",
    "file",
    "package",
    "config",
    "test_name",
    "test_type",
    "resource_type",
    "state",
    "exposure",
    "metric",
    "result",
    "source_status",
    "version",
    "semantic_model",
    "saved_query",
    "unit_test",
    "selector",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Union,
    Intersection,
    /// The first part without the others.
    Difference,
}

#[derive(Debug, Clone)]
pub(super) enum Spec {
    Everything,
    Criterion(Criterion),
    Combined(Operator, Vec<Spec>),
    /// One word of a flag, which is expected to match something.
    Typed(String, Box<Spec>),
}

/// How far a `+` goes; without a depth, all the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Reach {
    pub depth: Option<usize>,
}

/// `[@ | n+][method[.argument]:]value[+n]`
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Criterion {
    pub method: String,
    /// For `config.meta.owner`, `meta` and `owner`.
    pub arguments: Vec<String>,
    pub value: String,
    pub parents: Option<Reach>,
    pub children: Option<Reach>,
    pub childrens_parents: bool,
    pub indirect: Option<IndirectSelection>,
}

impl Spec {
    pub fn of_flags(select: &[String], exclude: &[String]) -> Result<Self> {
        let included = if select.is_empty() { Self::Everything } else { Self::of_words(select)? };
        Ok(Self::Combined(Operator::Difference, vec![included, Self::of_words(exclude)?]))
    }

    /// Spaces make a union, and commas an intersection.
    fn of_words(items: &[String]) -> Result<Self> {
        let word = |word: &str| {
            let parts = word.split(',').map(|part| Criterion::parse(part).map(Self::Criterion));
            Ok(Self::Typed(
                word.into(),
                Box::new(Self::Combined(Operator::Intersection, parts.collect::<Result<_>>()?)),
            ))
        };
        let words = items.iter().flat_map(|item| item.split_whitespace()).map(word);
        Ok(Self::Combined(Operator::Union, words.collect::<Result<_>>()?))
    }
}

impl Criterion {
    pub fn new(method: &str, value: &str) -> Result<Self> {
        let mut parts = method.split('.').map(String::from);
        let method = parts.next().unwrap_or_default();
        if !METHODS.contains(&method.as_str()) {
            return Err(Diagnostic::new(format!("`{method}` is not a selection method"))
                .hint(format!("the methods are {}", METHODS.join(", ")))
                .suggest(&method, METHODS));
        }
        Ok(Self { method, arguments: parts.collect(), value: value.into(), ..Self::default() })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let reach = |digits: &str| {
            digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| Reach { depth: digits.parse().ok() })
        };
        let (childrens_parents, rest) = text.strip_prefix('@').map_or((false, text), |rest| (true, rest));
        let before = rest.split_once('+').and_then(|(digits, rest)| Some((Some(reach(digits)?), rest)));
        let (parents, rest) = before.unwrap_or((None, rest));
        let after = rest.rsplit_once('+').and_then(|(rest, digits)| Some((Some(reach(digits)?), rest)));
        let (children, rest) = after.unwrap_or((None, rest));
        if childrens_parents && children.is_some() {
            return Err(Diagnostic::new(format!("`{text}` has both `@` and a closing `+`"))
                .hint("drop the `+`: `@` already selects the descendants"));
        }
        let is_method =
            |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
        let written = rest.split_once(':').filter(|(method, _)| !method.is_empty() && is_method(method));
        let (method, value) = written.unwrap_or((implied_method(rest), rest));
        Ok(Self { parents, children, childrens_parents, ..Self::new(method, value)? })
    }
}

fn implied_method(value: &str) -> &'static str {
    let extension = value.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
    if value.contains(['/', std::path::MAIN_SEPARATOR]) {
        "path"
    } else if matches!(extension.as_deref(), Some("sql" | "py" | "csv")) {
        "file"
    } else {
        "fqn"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_apart_depths_method_and_value() {
        let parsed = Criterion::parse("2+config.meta.a:x:y+").unwrap();
        assert_eq!((parsed.method.as_str(), parsed.value.as_str()), ("config", "x:y"));
        assert_eq!(parsed.arguments, ["meta", "a"]);
        assert_eq!(
            (parsed.parents, parsed.children),
            (Some(Reach { depth: Some(2) }), Some(Reach { depth: None }))
        );
    }

    #[test]
    fn a_plus_inside_a_value_is_no_operator() {
        let parsed = Criterion::parse("config.incremental_strategy:delete+insert").unwrap();
        assert_eq!((parsed.value.as_str(), parsed.parents, parsed.children), ("delete+insert", None, None));
    }

    #[test]
    fn infers_the_method_from_the_value() {
        let methods = ["a/b", "a.SQL", "a.b"].map(|text| Criterion::parse(text).unwrap().method);
        assert_eq!(methods, ["path", "file", "fqn"]);
    }

    #[test]
    fn suggests_a_misspelt_method() {
        assert_eq!(Criterion::parse("tags:x").unwrap_err().hint.unwrap(), "did you mean `tag`?");
    }
}
