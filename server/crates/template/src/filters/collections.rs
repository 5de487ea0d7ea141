//! Filters over lists and dicts.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use indexmap::IndexSet;
use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use super::Filter;
use crate::value::{self, Arithmetic, Key, generator, items, list};
use crate::{Args, Argument, Call, limits};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("length count", |value, _| value::length(value).map(Value::from)),
    ("list", |value, _| items(value).map(list)),
    ("join", |value, call| {
        let [separator, attribute] = call.bind(["d", "attribute"])?;
        value::join(attributes(value, attribute)?, &value::text_of(&separator.or(""))?).map(Value::from)
    }),
    ("map", map),
    ("select", |value, call| select(value, call, false, true)),
    ("reject", |value, call| select(value, call, false, false)),
    ("selectattr", |value, call| select(value, call, true, true)),
    ("rejectattr", |value, call| select(value, call, true, false)),
    ("default d", |value, call| {
        let [default, when_false] = call.bind(["default_value", "boolean"])?;
        Ok(if value.is_undefined() || (when_false.flag() && !value.is_true()) {
            default.or("")
        } else {
            value.clone()
        })
    }),
    ("first", |value, _| Ok(items(value)?.into_iter().next().unwrap_or_default())),
    ("last", |value, _| Ok(items(value)?.pop().unwrap_or_default())),
    ("random", |value, _| {
        Ok(items(value)?.into_iter().min_by_key(|_| RandomState::new().hash_one(0)).unwrap_or_default())
    }),
    ("reverse", |value, _| match value.as_str() {
        Some(text) => Ok(text.chars().rev().collect::<String>().into()),
        None => Ok(generator(items(value)?.into_iter().rev())),
    }),
    ("sort", sort),
    ("dictsort", dict_sort),
    ("unique", unique),
    ("min", |value, call| extreme(value, call, Ordering::Less)),
    ("max", |value, call| extreme(value, call, Ordering::Greater)),
    ("sum", |value, call| {
        let [attribute, start] = call.bind(["attribute", "start"])?;
        attributes(value, attribute)?
            .iter()
            .try_fold(start.or(0), |sum, item| Arithmetic::Add.apply(&sum, item))
    }),
    ("items", |value, _| {
        let entries = if value.is_undefined() { Vec::new() } else { value::entries(value)? };
        Ok(generator(entries.into_iter().map(|(key, value)| value::tuple([key, value]))))
    }),
    ("attr", |value, call| {
        let is_dict = value::downcast::<value::Dict>(value).is_some();
        Ok(value::attribute(value, call.only("name")?.text()?).filter(|_| !is_dict).unwrap_or_default())
    }),
    ("groupby", group_by),
    ("batch", batch),
    ("slice", slice),
];

/// Follows an `attribute=` such as `config.tags.0`. Without one, the item itself.
fn follow(item: &Value, path: Option<&Value>) -> Result<Value> {
    let Some(path) = path else { return Ok(item.clone()) };
    let Some(steps) = path.as_str() else { return Ok(value::item(item, path).unwrap_or_default()) };
    steps.split('.').try_fold(item.clone(), |owner, step| {
        if owner.is_undefined() {
            bail!("cannot reach `{steps}`: an item has nothing before `{step}`");
        }
        let found = step
            .parse::<u32>()
            .map_or_else(|_| value::attribute(&owner, step), |index| value::item(&owner, &index.into()));
        Ok(found.unwrap_or_default())
    })
}

fn follow_or(item: &Value, path: Option<&Value>, default: Option<&Value>) -> Result<Value> {
    match (follow(item, path), default) {
        (Ok(found), Some(default)) if found.is_undefined() => Ok(default.clone()),
        (Err(_), Some(default)) => Ok(default.clone()),
        (found, _) => found,
    }
}

fn attributes(collection: &Value, path: Argument) -> Result<Vec<Value>> {
    items(collection)?.iter().map(|item| follow(item, path.given())).collect()
}

/// Jinja compares text without regard to case unless it is told otherwise.
fn folded(key: Value, case_sensitive: Argument) -> Value {
    key.as_str().filter(|_| !case_sensitive.flag()).map(str::to_lowercase).map_or(key, Value::from)
}

/// The call that a filter or test named in argument `index` gets: the arguments after its name.
fn delegated<'a>(call: &Call<'a>, index: usize) -> Call<'a> {
    let positional = call.args.positional.iter().skip(index + 1).cloned().collect();
    call.with_args(Args { positional, named: call.args.named.clone() })
}

/// `map` and `select` take any false value, `none` included, for an empty list.
fn items_if_any(value: &Value) -> Result<Vec<Value>> {
    let all = if value.is_true() { items(value)? } else { Vec::new() };
    limits::spend(all.len()).map(|()| all)
}

fn map(value: &Value, call: &Call) -> Result<Value> {
    let all = items_if_any(value)?;
    let mapped: Result<Vec<_>> = if let Some(name) = call.args.positional.first() {
        let (filter, inner) = (super::filter(&value::text_of(name)?)?, delegated(call, 0));
        all.iter().map(|item| filter(item, &inner)).collect()
    } else {
        let [path, default] = call.bind(["attribute", "default"])?;
        all.iter().map(|item| follow_or(item, Some(path.required()?), default.given())).collect()
    };
    mapped.map(generator)
}

fn select(value: &Value, call: &Call, by_attribute: bool, wanted: bool) -> Result<Value> {
    let path = by_attribute.then(|| call.pick(["attribute"])[0].required()).transpose()?;
    let index = usize::from(by_attribute);
    let test = call.args.positional.get(index).map(|name| super::test(&value::text_of(name)?)).transpose()?;
    let inner = delegated(call, index);
    let mut kept = Vec::new();
    for item in items_if_any(value)? {
        let subject = follow(&item, path)?;
        if test.map_or(Ok(subject.is_true()), |test| test(&subject, &inner))? == wanted {
            kept.push(item);
        }
    }
    Ok(generator(kept))
}

fn sort(value: &Value, call: &Call) -> Result<Value> {
    let [reverse, case_sensitive, attribute] = call.bind(["reverse", "case_sensitive", "attribute"])?;
    let paths: Vec<Option<Value>> = match attribute.get().and_then(Value::as_str) {
        Some(paths) => paths.split(',').map(|path| Some(path.into())).collect(),
        None => vec![attribute.given().cloned()],
    };
    let key = |item: &Value| {
        let parts = paths.iter().map(|path| Ok(folded(follow(item, path.as_ref())?, case_sensitive)));
        parts.collect::<Result<Vec<_>>>().map(value::tuple)
    };
    value::sort_by_key(items(value)?, reverse.flag(), key).map(list)
}

fn dict_sort(value: &Value, call: &Call) -> Result<Value> {
    let [case_sensitive, by, reverse] = call.bind(["case_sensitive", "by", "reverse"])?;
    let by_value = by.optional_text()? == Some("value");
    let key = |(key, value): &(Value, Value)| {
        Ok(folded(if by_value { value } else { key }.clone(), case_sensitive))
    };
    let sorted = value::sort_by_key(value::entries(value)?, reverse.flag(), key)?;
    Ok(list(sorted.into_iter().map(|(key, value)| value::tuple([key, value]))))
}

fn unique(value: &Value, call: &Call) -> Result<Value> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let (mut seen, mut kept) = (IndexSet::new(), Vec::new());
    for item in items(value)? {
        if seen.insert(Key::checked(folded(follow(&item, attribute.given())?, case_sensitive))?) {
            kept.push(item);
        }
    }
    Ok(generator(kept))
}

fn extreme(value: &Value, call: &Call, better: Ordering) -> Result<Value> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let key = |item: &Value| follow(item, attribute.given()).map(|key| folded(key, case_sensitive));
    let mut all = items(value)?.into_iter();
    let first = all.next().unwrap_or_default();
    all.try_fold(first, |best, item| {
        Ok(if value::order(&key(&item)?, &key(&best)?)? == better { item } else { best })
    })
}

fn group_by(value: &Value, call: &Call) -> Result<Value> {
    let [attribute, default, case_sensitive] = call.bind(["attribute", "default", "case_sensitive"])?;
    let grouper = |item: &Value| follow_or(item, Some(attribute.required()?), default.given());
    let key = |item: &Value| grouper(item).map(|key| folded(key, case_sensitive));
    let sorted = value::sort_by_key(items(value)?, false, key)?;
    let same = |a: &Value, b: &Value| matches!((key(a), key(b)), (Ok(a), Ok(b)) if value::equals(&a, &b));
    let groups = sorted.chunk_by(same).map(|members| {
        Ok(value::named_tuple([("grouper", grouper(&members[0])?), ("list", list(members.to_vec()))]))
    });
    groups.collect::<Result<Vec<_>>>().map(list)
}

fn count_and_filler<'a>(call: &'a Call, name: &'static str) -> Result<(usize, Option<&'a Value>)> {
    let [count, filler] = call.bind([name, "fill_with"])?;
    let count = count.integer()?;
    if count == 0 {
        bail!("`{name}` must be at least 1");
    }
    limits::allow_length(count)?;
    Ok((count, filler.given()))
}

fn padded(items: &[Value], length: usize, filler: Option<&Value>) -> Value {
    list(items.iter().chain(filler.into_iter().cycle()).take(length).cloned().collect_vec())
}

fn batch(value: &Value, call: &Call) -> Result<Value> {
    let (size, filler) = count_and_filler(call, "linecount")?;
    Ok(generator(items(value)?.chunks(size).map(|chunk| padded(chunk, size, filler))))
}

fn slice(value: &Value, call: &Call) -> Result<Value> {
    let (count, filler) = count_and_filler(call, "slices")?;
    limits::spend(count)?;
    let all = items(value)?;
    let (size, longer) = (all.len() / count, all.len() % count);
    let start = |index: usize| index * size + index.min(longer);
    Ok(generator((0..count).map(|index| padded(&all[start(index)..start(index + 1)], size + 1, filler))))
}
