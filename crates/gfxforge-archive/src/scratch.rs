//! A private folder in `TMPDIR` that not even a signal leaves behind.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{
    SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
};
use signal_hook::iterator::Signals;

/// The scratch folders of this process, once it listens for signals.
static OPEN: Mutex<Option<Vec<PathBuf>>> = Mutex::new(None);

/// A folder that only its owner can enter. It is removed when it is dropped, and on any of the
/// [`ending_signals`], after which the process dies of that signal.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
}

/// `TMPDIR` is absent, full or not writable.
#[derive(Debug, thiserror::Error)]
#[error("cannot make a folder in {parent}: {0}; set TMPDIR", parent = std::env::temp_dir().display())]
pub struct NoScratch(io::Error);

impl Scratch {
    /// Makes an empty one.
    pub fn new() -> Result<Self, NoScratch> {
        let mut open = hold_signals();
        if open.is_none() {
            listen().map_err(NoScratch)?;
        }
        let open = open.get_or_insert_default();
        let parent = fs::canonicalize(std::env::temp_dir()).map_err(NoScratch)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("gfxforge-").permissions(fs::Permissions::from_mode(0o700));
        let path = builder.tempdir_in(parent).map_err(NoScratch)?.keep();
        open.push(path.clone());
        Ok(Self { path })
    }

    /// Its real path.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    /// After a signal this never returns, so no verdict is given on a half-removed folder.
    fn drop(&mut self) {
        let mut open = hold_signals();
        let _ = fs::remove_dir_all(&self.path);
        open.get_or_insert_default().retain(|path| *path != self.path);
    }
}

/// While this is held, no scratch folder is removed.
pub(crate) fn hold_signals() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen() -> io::Result<()> {
    let mut signals = Signals::new(ending_signals())?;
    let listener = move || {
        let Some(signal) = signals.forever().next() else { return };
        let open = hold_signals();
        for path in open.iter().flatten() {
            // Other threads still write, and must not find the folder again.
            let aside = path.with_extension("gone");
            let _ = fs::rename(path, &aside);
            let _ = [&aside, &aside, path].map(fs::remove_dir_all);
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    std::thread::Builder::new().spawn(listener).map(drop)
}

/// The signals by which a user, a batch system or a limit ends a command. One that is ignored, as a
/// hang-up is under `nohup`, must stay so, and one that the program handled first stays its own.
pub fn ending_signals() -> Vec<i32> {
    static TAKEN: LazyLock<u64> = LazyLock::new(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let masks = status
            .lines()
            .filter_map(|line| line.strip_prefix("SigIgn:").or(line.strip_prefix("SigCgt:")));
        masks.fold(0, |all, mask| all | u64::from_str_radix(mask.trim(), 16).unwrap_or(0))
    });
    let others = [SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ].into_iter();
    let heeded = others.filter(|signal| *TAKEN >> (signal - 1) & 1 == 0);
    [SIGINT, SIGTERM].into_iter().chain(heeded).collect()
}
