//! dbt's version ranges, which unlike Cargo's are plain comparisons.

use std::cmp::Ordering;
use std::fmt;

use semver::Version;
use serde_json::Value as Json;
use tidemark_diagnostic::{Diagnostic, Result};

const OPERATORS: [(&str, &[Ordering]); 6] = [
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">", &[Ordering::Greater]),
    ("<", &[Ordering::Less]),
    ("=", &[Ordering::Equal]),
    ("", &[Ordering::Equal]),
];

/// Bounds that must all hold, such as `>=1.0.0, <2.0.0`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Range(Vec<(usize, Version)>);

impl Range {
    /// Reads one bound, several parted by commas, or a list of them. Null allows every version.
    pub fn parse(written: &Json) -> Result<Self> {
        let parts = match written {
            Json::Null => Vec::new(),
            Json::Array(parts) => parts.iter().map(crate::listing::scalar_text).collect(),
            single => vec![crate::listing::scalar_text(single)],
        };
        parts.iter().flat_map(|part| part.split(',')).map(bound).collect::<Result<_>>().map(Self)
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|(operator, bound)| OPERATORS[*operator].1.contains(&version.cmp_precedence(bound)))
    }

    pub fn names_prerelease(&self) -> bool {
        self.0.iter().any(|(_, bound)| !bound.pre.is_empty())
    }
}

fn bound(text: &str) -> Result<(usize, Version)> {
    let parsed = OPERATORS.iter().enumerate().find_map(|(index, (operator, _))| {
        Some((index, parse_version(text.trim().strip_prefix(operator)?.trim())?))
    });
    parsed.ok_or_else(|| {
        Diagnostic::new(format!("`{text}` is not a version"))
            .hint(r#"write one like 1.2.0, or a range like [">=1.2.0", "<2.0.0"]"#)
    })
}

/// dbt also accepts a prerelease without its hyphen, as in `1.0.0rc1`.
pub(crate) fn parse_version(text: &str) -> Option<Version> {
    Version::parse(text).ok().or_else(|| {
        let (release, prerelease) = text.split_at(text.find(char::is_alphabetic)?);
        Version::parse(&format!("{release}-{prerelease}")).ok()
    })
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds: Vec<_> =
            self.0.iter().map(|(operator, bound)| format!("{}{bound}", OPERATORS[*operator].0)).collect();
        f.write_str(&bounds.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bounds_are_plain_comparisons() {
        for (range, version, expected) in [
            (json!("1.2.0"), "1.2.1", false),
            (json!([">=0.9.0", "<1.0.0"]), "0.10.1", true),
            (json!(">=0.9.0, <1.0.0"), "1.0.0", false),
            (json!(">= 1.0.0rc1"), "1.0.0-rc2", true),
            (json!(null), "3.0.0", true),
        ] {
            assert_eq!(
                Range::parse(&range).unwrap().allows(&parse_version(version).unwrap()),
                expected,
                "{range}"
            );
        }
        assert!(Range::parse(&json!(1.2)).unwrap_err().message.contains("`1.2` is not a version"));
    }
}
