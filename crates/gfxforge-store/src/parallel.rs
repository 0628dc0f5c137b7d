//! Work that mostly waits for a server, and so is not held to the number of processors.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// How many large transfers run at once.
pub const TRANSFERS: usize = 4;
/// How many small requests do.
pub const REQUESTS: usize = 8;

/// What `work` gives for each item, in order, with at most `width` at work.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Mutex<Vec<Option<R>>> = Mutex::new(items.iter().map(|_| None).collect());
    for_each_index(items.len(), width, &|at| {
        let result = work(&items[at]);
        results.lock().unwrap_or_else(PoisonError::into_inner)[at] = Some(result);
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().flatten().collect()
}

fn for_each_index(count: usize, width: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.take_while(|at| *at < count).for_each(work);
    };
    std::thread::scope(|scope| {
        for _ in 1..width.min(count) {
            scope.spawn(worker);
        }
        worker();
    });
}
