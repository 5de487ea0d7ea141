//! One lazily built value for each type, so that an area can keep state that no other knows of.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

#[derive(Default)]
pub struct ByType(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl ByType {
    /// Callers for the same type wait for one build. The build may itself ask for other types.
    pub fn get_or_insert_with<T: Send + Sync + 'static>(&self, build: impl FnOnce() -> T) -> Arc<T> {
        let empty = || Arc::new(OnceLock::<Arc<T>>::new());
        let slot = self.0.lock().entry(TypeId::of::<T>()).or_insert_with(|| empty()).clone();
        slot.downcast().unwrap_or_else(|_| empty()).get_or_init(|| Arc::new(build())).clone()
    }
}
