//! The threads that parse. Their stacks are large because deeply nested Jinja recurses deeply.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tidemark_template::STACK_SIZE;

static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().ok());

/// Runs `work`, and the parallel iterators in it, on those threads.
pub(crate) fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
