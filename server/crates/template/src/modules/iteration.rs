//! `modules.itertools`. Everything is computed at once, so an endless series stops at [`ENDLESS`] items.

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::value::{self, Arithmetic, Builtin, Members, generator, tuple};
use crate::{Args, Call, limits};

const ENDLESS: usize = 100_000;

const FUNCTIONS: &[(&str, Builtin)] = &[
    ("count", |call| {
        let [start, step] = call.bind(["start", "step"])?;
        let step = step.or(1);
        collect(
            std::iter::successors(Some(start.or(0)), |last| {
                Arithmetic::Add.apply_to_numbers(last, &step).ok()
            })
            .take(ENDLESS),
        )
    }),
    ("cycle", |call| collect(call.only("iterable")?.items()?.into_iter().cycle().take(ENDLESS))),
    ("repeat", |call| {
        let [item, times] = call.bind(["object", "times"])?;
        collect(std::iter::repeat_n(item.required()?.clone(), times.optional_integer()?.unwrap_or(ENDLESS)))
    }),
    ("chain", |call| collect(collections(call)?.into_iter().flatten())),
    ("accumulate", accumulate),
    ("compress", |call| {
        let [data, selectors] = call.bind(["data", "selectors"])?;
        collect(
            data.items()?
                .into_iter()
                .zip(selectors.items()?)
                .filter(|(_, keep)| keep.is_true())
                .map(|(item, _)| item),
        )
    }),
    ("islice", |call| {
        let [items, first, second, step] = call.bind(["iterable", "start", "stop", "step"])?;
        let (start, stop) = if second.get().is_some() {
            (first.or(()), second.or(()))
        } else {
            (value::none(), first.or(()))
        };
        value::slice(&generator(items.items()?), &start, &stop, &step.or(()))
    }),
    ("starmap", |call| {
        let [function, rows] = call.bind(["function", "iterable"])?;
        let apply = |row: &Value| call.invoke(function.required()?, Args::new(value::items(row)?));
        rows.items()?.iter().map(apply).collect::<Result<Vec<_>>>().map(generator)
    }),
    ("tee", |call| {
        let [items, copies] = call.bind(["iterable", "n"])?;
        Ok(tuple(std::iter::repeat_n(
            generator(items.items()?),
            copies.optional_integer::<u16>()?.unwrap_or(2).into(),
        )))
    }),
    ("zip_longest", |call| {
        let (columns, filler) = (collections(call)?, Value::from(call.args.named("fillvalue").cloned()));
        let row = |index| {
            tuple(columns.iter().map(|column: &Vec<Value>| column.get(index).unwrap_or(&filler).clone()))
        };
        collect((0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row))
    }),
    ("product", |call| {
        let times = call
            .args
            .named("repeat")
            .and_then(value::as_integer)
            .map_or(1, |times| u8::try_from(times).unwrap_or(u8::MAX));
        let pools = std::iter::repeat_n(collections(call)?, times.into()).flatten();
        collect(pools.map(Vec::into_iter).multi_cartesian_product().map(tuple))
    }),
    ("permutations", |call| {
        choices(call).and_then(|(pool, size)| collect(pool.permutations(size).map(tuple)))
    }),
    ("combinations", |call| {
        choices(call).and_then(|(pool, size)| collect(pool.combinations(size).map(tuple)))
    }),
    ("combinations_with_replacement", |call| {
        choices(call).and_then(|(pool, size)| collect(pool.combinations_with_replacement(size).map(tuple)))
    }),
];

pub(super) fn module() -> Members {
    Members::new("itertools", FUNCTIONS)
}

fn collect(items: impl Iterator<Item = Value>) -> Result<Value> {
    let mut all = Vec::new();
    for item in items {
        limits::spend(1 + value::as_object(&item).and_then(value::Object::length).unwrap_or(0))?;
        limits::allow_length(all.len())?;
        all.push(item);
    }
    Ok(generator(all))
}

fn collections(call: &Call) -> Result<Vec<Vec<Value>>> {
    call.args.positional.iter().map(value::items).collect()
}

fn choices(call: &Call) -> Result<(std::vec::IntoIter<Value>, usize)> {
    let [pool, size] = call.bind(["iterable", "r"])?;
    let pool = pool.items()?;
    let size = size.optional_integer::<u16>()?.map_or(pool.len(), usize::from);
    Ok((pool.into_iter(), size))
}

fn accumulate(call: &Call) -> Result<Value> {
    let [items, function, initial] = call.bind(["iterable", "func", "initial"])?;
    let mut totals: Vec<Value> = initial.given().cloned().into_iter().collect();
    for item in items.items()? {
        totals.push(match (totals.last(), function.given()) {
            (None, _) => item,
            (Some(total), None) => Arithmetic::Add.apply(total, &item)?,
            (Some(total), Some(function)) => call.invoke(function, Args::new([total.clone(), item]))?,
        });
    }
    Ok(generator(totals))
}
