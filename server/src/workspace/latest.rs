//! A cache of one value.

use std::sync::Arc;

use parking_lot::Mutex;

/// The value that was built last, for as long as the same key is asked for. Callers wait for one build.
pub struct Latest<K, V>(Mutex<Option<(K, Arc<V>)>>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V> Latest<K, V> {
    pub fn get_or_build(&self, key: K, build: impl FnOnce() -> V) -> Arc<V> {
        let Ok(value) = self.get_or_try::<!>(key, || Ok(build()));
        value
    }

    /// A failure is not kept.
    pub fn get_or_try<E>(&self, key: K, build: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let mut latest = self.0.lock();
        latest.take_if(|(built_for, _)| *built_for != key);
        match &*latest {
            Some((_, value)) => Ok(value.clone()),
            None => Ok(latest.insert((key, Arc::new(build()?))).1.clone()),
        }
    }
}
