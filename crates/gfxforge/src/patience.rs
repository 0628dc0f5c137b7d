//! Says what is going on when work that has no line of its own takes long.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::output;

pub(crate) const GLANCE: Duration = Duration::from_secs(1);
pub(crate) const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Does `work`, and meanwhile prints now and then what it is `doing`.
pub(crate) fn patiently<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    with_details(&|| doing.to_owned(), &|| None, work)
}

/// The same, for work that moves on, or knows when it has met something large and can then give `details`.
pub(crate) fn with_details<T>(
    doing: &(dyn Fn() -> String + Sync),
    details: &(dyn Fn() -> Option<String> + Sync),
    work: impl FnOnce() -> T,
) -> T {
    let (began, mut said) = (Instant::now(), None::<Instant>);
    let glance = &mut || {
        let details = details();
        // A log has no one waiting at it, and stays empty when all is quick.
        let is_urgent = said.is_none() && (details.is_some() || std::io::stderr().is_terminal());
        if is_urgent || said.unwrap_or(began).elapsed() >= BETWEEN_LINES {
            output::note(&timed(&details.unwrap_or_else(doing), began));
            said = Some(Instant::now());
        }
    };
    meanwhile(GLANCE, glance, work)
}

pub(crate) fn timed(line: &str, began: Instant) -> String {
    format!("{line} ({} s)", began.elapsed().as_secs())
}

/// Does `work`, and has another thread take a `glance` after each `pause`.
pub(crate) fn meanwhile<T>(
    pause: Duration,
    glance: &mut (dyn FnMut() + Send),
    work: impl FnOnce() -> T,
) -> T {
    let (running, ended) = channel::<()>();
    thread::scope(|scope| {
        let _running = running;
        scope.spawn(move || {
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                glance();
            }
        });
        work()
    })
}
