//! The arguments of `ref`, `source`, `metric` and `function`.

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Call, Value, value};

use crate::{Ref, Version};

/// One name, or a package and a name.
pub(super) fn names(call: &Call, function: &str) -> Result<Vec<String>> {
    let count = call.args.positional.len();
    if !(1..=2).contains(&count) {
        return Err(Diagnostic::new(format!("`{function}` takes one or two names, and was given {count}")));
    }
    let text = |argument: &Value| {
        argument.as_str().map(String::from).ok_or_else(|| {
            Diagnostic::new(format!("the names given to `{function}` must be text"))
                .hint("put a name in quotes, and check that a variable has a value")
        })
    };
    call.args.positional.iter().map(text).collect()
}

pub(super) fn reference(call: &Call) -> Result<Ref> {
    let mut names = names(call, "ref")?;
    let is_version = |key: &str, given: &Value| matches!(key, "version" | "v") && given.is_true();
    let version = call.args.named.iter().find(|(key, given)| is_version(key, given));
    Ok(Ref {
        name: names.pop().unwrap_or_default(),
        package: names.pop(),
        version: version.map(|(_, version)| value::to_json(version)).transpose()?.map(Version),
    })
}

pub(super) fn source(call: &Call) -> Result<[String; 2]> {
    let wrong_count = || {
        Diagnostic::new("`source` takes the name of a source and the name of a table")
            .hint("write source('my_source', 'my_table')")
    };
    if call.args.positional.len() != 2 {
        return Err(wrong_count());
    }
    names(call, "source")?.try_into().map_err(|_| wrong_count())
}
