//! Jinja's own global functions.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::value::{self, Builtin, Dict, Flavor, Namespace, Object, Sequence};
use crate::{Call, limits};

/// The limit of Jinja's sandbox.
const MAX_RANGE: usize = 100_000;

pub(super) const GLOBALS: &[(&str, Builtin)] = &[
    ("range", range),
    ("dict", |call| Dict::from_call(call).map(value::object)),
    ("namespace", |call| Dict::from_call(call).map(Namespace).map(value::object)),
    ("cycler", |call| {
        Ok(value::object(Cycler { items: call.args.positional.clone(), position: AtomicUsize::new(0) }))
    }),
    ("joiner", |call| {
        let (separator, is_used) = (call.only("sep")?.or(", "), AtomicBool::new(false));
        let next = move || if is_used.swap(true, Ordering::Relaxed) { separator.clone() } else { "".into() };
        Ok(value::function("joiner", move |_| Ok(next())))
    }),
];

fn range(call: &Call) -> Result<Value> {
    let [first, second, step] = call.bind(["start", "stop", "step"])?;
    let (start, end): (i64, i64) = match second.get() {
        Some(_) => (first.integer()?, second.integer()?),
        None => (0, first.integer()?),
    };
    let step: i64 = step.optional_integer()?.unwrap_or(1);
    if step == 0 {
        bail!("the step of a range cannot be zero");
    }
    let is_inside = |number: &i64| if step > 0 { *number < end } else { *number > end };
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step)).take_while(is_inside);
    let numbers: Vec<Value> = numbers.take(MAX_RANGE + 1).map(Value::from).collect();
    if numbers.len() > MAX_RANGE {
        return Err(Diagnostic::new(format!("the range is too big: the limit is {MAX_RANGE} numbers"))
            .hint("let PostgreSQL count, with generate_series"));
    }
    limits::allow_items(numbers.len())?;
    Ok(Sequence::value(Flavor::View("range"), numbers))
}

struct Cycler {
    items: Vec<Value>,
    position: AtomicUsize,
}

impl Cycler {
    fn at(&self, position: usize) -> Option<Value> {
        self.items.get(position.checked_rem(self.items.len())?).cloned()
    }
}

impl Object for Cycler {
    fn type_name(&self) -> &'static str {
        "cycler"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.at(self.position.load(Ordering::Relaxed)).filter(|_| name == "current")
    }

    fn method(&self, name: &str, _: &Call) -> Result<Option<Value>> {
        Ok(match name {
            "next" => self.at(self.position.fetch_add(1, Ordering::Relaxed)),
            "reset" => {
                self.position.store(0, Ordering::Relaxed);
                Some(value::none())
            }
            _ => None,
        })
    }
}
