//! Parallel execution on a thread pool. If the pool cannot be created, tasks run sequentially on
//! the calling thread.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The stack size of each thread, sufficient to parse JSON at the maximum nesting depth.
const STACK_BYTES: usize = 8 << 20;

/// Each thread uses about 3 MB, and additional threads would mostly block on the single
/// `YamlReader` that consumes their results.
const MAX_THREAD_COUNT: usize = 8;

static THREAD_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let mut builder = ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        let core_count = std::thread::available_parallelism().map_or(1, usize::from);
        builder = builder.num_threads(core_count.min(MAX_THREAD_COUNT));
    }
    builder.build().ok()
});

/// Applies `transform` to each of `inputs` in parallel, and returns the results in input order.
/// Starts no thread for a single input.
pub fn map_in_parallel<T: Sync, R: Send>(
    inputs: &[T],
    transform: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    if inputs.len() > 1
        && let Some(pool) = &*THREAD_POOL
    {
        return pool.install(|| inputs.par_iter().map(transform).collect());
    }
    inputs.iter().map(transform).collect()
}

/// Runs `produce` in parallel for each index below `task_count`, and passes the results to
/// `consume` in index order. Stops at the first error from `consume`, and returns that error.
pub(super) fn consume_in_order<R: Send, E: Copy + Send>(
    task_count: usize,
    produce: impl Fn(usize) -> R + Sync,
    mut consume: impl FnMut(usize, R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let Some(pool) = &*THREAD_POOL else {
        return (0..task_count).try_for_each(|index| consume(index, produce(index)));
    };
    let buffer = Mutex::new(ReorderBuffer { consume, next_index: Ok(0), pending: BTreeMap::new() });
    let run_task = |index| {
        let result = produce(index);
        let buffer = &mut *buffer.lock().expect("`consume` panicked on another thread");
        buffer.pending.insert(index, result);
        // The thread that produces the next result also consumes the pending results after it.
        while let Some((index, result)) = buffer.pending.remove_entry(&buffer.next_index?) {
            buffer.next_index = (buffer.consume)(index, result).map(|()| index + 1);
        }
        Ok(())
    };
    pool.install(|| (0..task_count).par_bridge().try_for_each(run_task))
}

/// The state that the threads of [`consume_in_order`] share.
struct ReorderBuffer<F, R, E> {
    consume: F,
    /// The index of the next result to consume, or the error that `consume` returned.
    next_index: Result<usize, E>,
    /// The results that are not yet consumed, by index.
    pending: BTreeMap<usize, R>,
}
