//! Values that must never reach output, logs, artifacts or pages.

use std::borrow::Cow;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use serde::Serialize;
use serde_json::Value;

const MASK: &str = "*****";

/// Longest first, so that a secret which contains another is masked whole.
static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

pub fn register(secret: &str) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    if !secret.trim().is_empty() && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    secrets.iter().fold(Cow::Borrowed(text), |text, secret| {
        if text.contains(secret) { Cow::Owned(text.replace(secret, MASK)) } else { text }
    })
}

/// `value` as JSON, masked string by string. Masking the finished text would miss a secret that JSON
/// escapes, and one such as `1` would break it.
pub fn masked_json(value: &impl Serialize) -> serde_json::Result<String> {
    let plain = serde_json::to_string(value)?;
    let is_there = |secret: &String| {
        let quoted = Value::from(secret.as_str()).to_string();
        plain.contains(&quoted[1..quoted.len() - 1])
    };
    if !SECRETS.read().unwrap_or_else(PoisonError::into_inner).iter().any(is_there) {
        return Ok(plain);
    }
    serde_json::to_string(&mask_strings(serde_json::to_value(value)?))
}

fn mask_strings(value: Value) -> Value {
    match value {
        Value::String(text) => mask(&text).into(),
        Value::Array(items) => items.into_iter().map(mask_strings).collect(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, value)| (mask(&key).into_owned(), mask_strings(value))).collect()
        }
        other => other,
    }
}

/// A password, which cannot be printed by accident.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Password(String);

impl Password {
    pub fn new(password: impl Into<String>) -> Self {
        let password = password.into();
        // Masking a password such as `postgres` or `1234` wherever it occurs would garble
        // ordinary text, and the gaps would give it away.
        let is_word = password.len() <= 8 && password.bytes().all(|byte| byte.is_ascii_lowercase());
        if !is_word && password.len() > 5 {
            register(&password);
        }
        Self(password)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}
