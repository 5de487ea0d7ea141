//! The bounds that turn a runaway template into an error.
//!
//! A render stays on one thread, so the meters are thread-local and any code can charge them. Guards
//! put them back, so that a panic leaves them as it found them.

use std::cell::Cell;
use std::mem::DropGuard;
use std::thread::LocalKey;

use tidemark_diagnostic::{Diagnostic, Result};

/// The stack that the deepest allowed template needs.
pub const STACK_SIZE: usize = 64 << 20;

/// One step is one operation. A heavy model takes some ten thousand.
const MAX_STEPS: usize = 100_000_000;
const BYTES_PER_STEP: usize = 64;
const MAX_TEXT_BYTES: usize = 128 << 20;
const MAX_ITEMS: usize = 5_000_000;
const MAX_CALL_DEPTH: usize = 200;
const MAX_VALUE_DEPTH: usize = 300;

thread_local! {
    static STEPS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    static CALL_DEPTH: Cell<usize> = const { Cell::new(0) };
    static VALUE_DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Gives `work` a fresh budget, unless it is part of a larger piece of metered work.
pub(crate) fn metered<T>(work: impl FnOnce() -> T) -> T {
    if STEPS_LEFT.get().is_some() {
        return work();
    }
    STEPS_LEFT.set(Some(MAX_STEPS));
    let _restore = DropGuard::new(None, |unmetered| STEPS_LEFT.set(unmetered));
    work()
}

/// Once the budget is spent, every later call fails too.
pub(crate) fn spend(steps: usize) -> Result<()> {
    let Some(left) = STEPS_LEFT.get() else { return Ok(()) };
    STEPS_LEFT.set(Some(left.saturating_sub(steps)));
    if left > steps {
        return Ok(());
    }
    Err(Diagnostic::new(format!("the template was stopped after {} million steps", MAX_STEPS / 1_000_000))
        .hint("look for a loop or a recursion that does not end"))
}

/// Pays for making a text of this size, or refuses it.
pub(crate) fn allow_text(bytes: usize) -> Result<()> {
    allow_size(bytes)?;
    spend(bytes / BYTES_PER_STEP)
}

pub(crate) fn allow_size(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Diagnostic::new(format!("a text grew past the limit of {} MB", MAX_TEXT_BYTES >> 20))
            .hint("look for a loop or a recursion that does not end"));
    }
    Ok(())
}

/// Pays for making a collection of this size, or refuses it.
pub(crate) fn allow_items(count: usize) -> Result<()> {
    allow_length(count)?;
    spend(count / 16)
}

pub(crate) fn allow_length(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        return Err(Diagnostic::new(format!("a list grew past the limit of {MAX_ITEMS} items"))
            .hint("look for a loop or a recursion that does not end"));
    }
    Ok(())
}

/// Runs a macro or template one level further down.
pub(crate) fn deeper_call<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    deeper(&CALL_DEPTH, MAX_CALL_DEPTH, work).unwrap_or_else(|| {
        Err(Diagnostic::new(format!("recursion is too deep: macros are nested {MAX_CALL_DEPTH} calls deep"))
            .hint("give the recursion a case that ends it"))
    })
}

/// Visits the inside of a collection.
pub(crate) fn deeper_value<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    spend(1)?;
    deeper(&VALUE_DEPTH, MAX_VALUE_DEPTH, work).unwrap_or_else(|| {
        bail!("a value contains itself, or is nested more than {MAX_VALUE_DEPTH} levels deep")
    })
}

fn deeper<T>(depth: &'static LocalKey<Cell<usize>>, limit: usize, work: impl FnOnce() -> T) -> Option<T> {
    let outer = depth.get();
    (outer < limit).then(|| {
        depth.set(outer + 1);
        let _restore = DropGuard::new(outer, |outer| depth.set(outer));
        work()
    })
}
