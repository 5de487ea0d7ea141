//! Settings that are written as text and have a grammar of their own.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, de};
use tidemark_diagnostic::Diagnostic;

/// A value that is parsed while its text is read, so that a mistake is reported on its own line.
#[derive(Clone, Debug, Default)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err = Diagnostic>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_str(Parser(PhantomData))
    }
}

struct Parser<T>(PhantomData<T>);

impl<T: FromStr<Err = Diagnostic>> de::Visitor<'_> for Parser<T> {
    type Value = Parsed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        "text".fmt(f)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let explain = |error: Diagnostic| E::custom([error.message].into_iter().chain(error.hint).join("; "));
        text.trim().parse().map(Parsed).map_err(explain)
    }
}
