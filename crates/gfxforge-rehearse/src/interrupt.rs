//! Holds back Ctrl-C and its like, so that a program that hangs still gets its report.

use std::sync::atomic::{AtomicI32, Ordering};

const SIGNALS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: i32) {
    RECEIVED.store(signal, Ordering::SeqCst);
}

/// While this lives, a signal that would end this process is only noted.
pub(crate) struct Held(Vec<i32>);

impl Held {
    pub(crate) fn new() -> Self {
        // SAFETY: zeros are a valid `sigaction`, and the handler only stores to an atomic.
        let hold = |&signal: &i32| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            let is_default = action.sa_sigaction == libc::SIG_DFL;
            is_default && libc::signal(signal, note as *const () as usize) != libc::SIG_ERR
        };
        Self(SIGNALS.into_iter().filter(hold).collect())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        for &signal in &self.0 {
            // SAFETY: this is the action that the signal had.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
    }
}

pub(crate) fn received() -> Option<i32> {
    Some(RECEIVED.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

/// Ends this process by the signal that interrupted a rehearsal, if one did, as a shell expects.
pub fn pass_on_interrupt() {
    if let Some(signal) = received() {
        // SAFETY: the call has no preconditions.
        unsafe { libc::raise(signal) };
    }
}
