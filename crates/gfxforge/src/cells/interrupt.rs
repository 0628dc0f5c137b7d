//! Ctrl-C: stop the compilers, let the builds tidy up, then die of the same signal.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use gfxforge_build::Supervisor;
use signal_hook::iterator::Signals;

/// A build that waits for another process's lock has nothing to tidy, and is not waited for longer.
const TIDY_UP: Duration = Duration::from_secs(2);

/// Runs `work` with a supervisor that a signal stops. After a signal, this does not return.
pub(super) fn supervised<T>(work: impl FnOnce(&Supervisor) -> T) -> Result<T> {
    let supervisor = Arc::new(Supervisor::default());
    let mut signals = Signals::new(gfxforge_archive::ending_signals())?;
    let (working, finished) = mpsc::channel::<()>();
    let stopper = Arc::clone(&supervisor);
    // It stays for the life of the process, as the default action cannot be put back.
    let listener = std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            stopper.stop();
            let _ = finished.recv_timeout(TIDY_UP);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    let result = work(&supervisor);
    drop(working);
    if supervisor.is_stopped() {
        let _ = listener.join();
    }
    Ok(result)
}
