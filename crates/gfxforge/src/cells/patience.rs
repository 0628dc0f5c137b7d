//! Says what is going on when work that has no line of its own takes long.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::output;

const GLANCE: Duration = Duration::from_secs(1);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Does `work`, and meanwhile prints now and then what it is `doing`.
pub(crate) fn patiently<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    with_details(doing, &|| None, work)
}

/// The same, for work that knows when it has met something large, and can then give `details`.
pub(crate) fn with_details<T>(
    doing: &str,
    details: &(dyn Fn() -> Option<String> + Sync),
    work: impl FnOnce() -> T,
) -> T {
    let (began, (running, ended)) = (Instant::now(), channel::<()>());
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut said: Option<Instant> = None;
            while ended.recv_timeout(GLANCE) == Err(RecvTimeoutError::Timeout) {
                let details = details();
                // A log has no one waiting at it, and stays empty when all is quick.
                let is_urgent =
                    said.is_none() && (details.is_some() || std::io::stderr().is_terminal());
                if is_urgent || said.unwrap_or(began).elapsed() >= BETWEEN_LINES {
                    output::note(&format!(
                        "{} ({} s)",
                        details.as_deref().unwrap_or(doing),
                        began.elapsed().as_secs()
                    ));
                    said = Some(Instant::now());
                }
            }
        });
        let _running = running;
        work()
    })
}
