//! Makes sure that no compiler outlives the run that started it.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use gfxforge_store::At;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Error, Result};

/// Leads the process group. Its input ends when this process does, even by `kill -9`.
/// TERM goes first because Ninja must pass it on to process groups of its own.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -TERM 0; sleep 0.2; kill -KILL 0";
const GRACE: Duration = Duration::from_millis(200);

/// One process group for everything that a run starts.
#[derive(Debug, Default)]
pub struct Supervisor(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    watchdog: Option<Child>,
    stopped: bool,
}

impl Supervisor {
    pub(crate) fn spawn(&self, command: &mut Command) -> Result<Child> {
        let mut state = self.state();
        if state.stopped {
            return Err(Error::Interrupted);
        }
        let watchdog = match &mut state.watchdog {
            Some(watchdog) => watchdog,
            none => none.insert(start_watchdog()?),
        };
        command.process_group(Pid::from_child(watchdog).as_raw_nonzero().get());
        Ok(command.spawn().at("start", Path::new(command.get_program()))?)
    }

    /// Ends all running programs, and refuses to start more.
    pub fn stop(&self) {
        let mut state = self.state();
        state.stopped = true;
        if let Some(watchdog) = state.watchdog.take() {
            let _ = kill_process_group(Pid::from_child(&watchdog), Signal::TERM);
            sleep(GRACE);
            kill_group(watchdog);
        }
    }

    /// Whether [`Supervisor::stop`] was called.
    pub fn is_stopped(&self) -> bool {
        self.state().stopped
    }

    /// Ends whatever a finished run left behind.
    pub(crate) fn sweep(&self) {
        if let Some(watchdog) = self.state().watchdog.take() {
            kill_group(watchdog);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn kill_group(mut watchdog: Child) {
    let _ = kill_process_group(Pid::from_child(&watchdog), Signal::KILL);
    let _ = watchdog.wait();
}

fn start_watchdog() -> Result<Child> {
    let shell = Path::new("/bin/sh");
    let mut command = Command::new(shell);
    command.args(["-c", WATCHDOG]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.spawn().at("start", shell)?)
}
