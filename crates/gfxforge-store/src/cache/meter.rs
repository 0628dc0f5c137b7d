//! Tells how far a long transfer has come.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(5);
const MEGABYTE: u64 = 1_000_000;

pub(super) struct Meter {
    label: String,
    total: u64,
    tell: fn(&str),
    /// The bytes so far, and when they were last told.
    state: Mutex<(u64, Instant)>,
}

impl Meter {
    pub(super) fn new(label: String, total: u64, tell: fn(&str)) -> Self {
        Self { label, total, tell, state: Mutex::new((0, Instant::now())) }
    }

    pub(super) fn add(&self, bytes: u64) {
        let (done, told) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        *done += bytes;
        if told.elapsed() >= INTERVAL && *done < self.total {
            *told = Instant::now();
            let (done, total) = (*done / MEGABYTE, self.total.div_ceil(MEGABYTE));
            (self.tell)(&format!("{}: {done} of {total} MB", self.label));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_transfer_that_takes_long_is_told_of() {
        static TOLD: Mutex<String> = Mutex::new(String::new());
        let tell = |line: &str| TOLD.lock().unwrap().push_str(line);
        let meter = Meter::new("fetching blas".to_owned(), 9 * MEGABYTE, tell);
        meter.add(MEGABYTE);
        meter.state.lock().unwrap().1 -= INTERVAL;
        meter.add(MEGABYTE);
        meter.add(MEGABYTE);
        assert_eq!(*TOLD.lock().unwrap(), "fetching blas: 2 of 9 MB");
    }
}
