//! Lets the compilers of a build use the caches without having their keys or credentials.
//!
//! The gfxforge that runs the build listens on a socket. Each `gfxforge cc` sends it one line,
//! `fetch KEY` or `offer KEY`, and gets the pass or nothing. Uploads go on beside the build.

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use gfxforge_launcher::Shared;
use gfxforge_store::{Caches, Passes, REQUESTS, patience};

use crate::output;

const MAX_LINE_BYTES: u64 = 128;

/// The compiler's end of the socket.
#[derive(Debug)]
pub(crate) struct Relayed(pub PathBuf);

impl Relayed {
    fn ask(&self, verb: &str, key: &str) -> io::Result<Vec<u8>> {
        let (mut stream, mut answer) = (UnixStream::connect(&self.0)?, Vec::new());
        stream.write_all(format!("{verb} {key}\n").as_bytes())?;
        stream.read_to_end(&mut answer).map(|_| answer)
    }
}

impl Shared for Relayed {
    fn fetch(&self, key: &str) -> Option<Vec<u8>> {
        self.ask("fetch", key).ok().filter(|pass| !pass.is_empty())
    }

    fn offer(&self, key: &str) {
        let _ = self.ask("offer", key);
    }
}

/// Runs `build`, which gets the option that leads `gfxforge cc` here, and then ends the uploads.
pub(crate) fn with_relay<T>(
    caches: &Caches,
    store: &Path,
    build: impl FnOnce(Option<OsString>) -> T,
) -> Result<T> {
    // With no room for a socket there is none for a compile, and what is built can still be used.
    let socket = (!caches.all.is_empty()).then(Socket::open).and_then(Result::ok);
    let Some(socket) = socket else { return Ok(build(None)) };
    let (sender, receiver) = mpsc::channel();
    let relay = Relay {
        passes: Passes::new(caches, None)?,
        local: gfxforge_launcher::Cache::in_store(store),
        offered: Mutex::new(receiver),
        deadline: OnceLock::new(),
        left_out: AtomicUsize::new(0),
    };
    let (patience, is_over) = (patience()?, AtomicBool::new(false));
    let result = std::thread::scope(|scope| {
        let (relay, socket, is_over) = (&relay, &socket, &is_over);
        for _ in 0..REQUESTS {
            scope.spawn(|| relay.upload());
        }
        scope.spawn(move || {
            let streams =
                socket.listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst));
            for stream in streams.flatten() {
                let sender = sender.clone();
                scope.spawn(move || relay.answer(stream, &sender));
            }
        });
        let _closer = Closer { socket, is_over };
        let result = build(Some(format!("--relay={}", socket.path.display()).into()));
        let _ = relay.deadline.set(Instant::now() + patience);
        result
    });
    if let count @ 1.. = relay.left_out.into_inner() {
        output::note(&format!(
            "warning: {count} compiled passes were not yet sent to a slow cache; `cache push --passes` sends them"
        ));
    }
    Ok(result)
}

struct Socket {
    listener: UnixListener,
    /// The same socket. Shutting it down wakes the listener.
    switch: UnixStream,
    /// It leads through the open folder, as a socket's path may have only 107 bytes.
    path: PathBuf,
    _folder: (File, tempfile::TempDir),
}

impl Socket {
    fn open() -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("gfxforge-").permissions(private).tempdir()?;
        let open = File::open(folder.path())?;
        let path =
            PathBuf::from(format!("/proc/{}/fd/{}/cc", std::process::id(), open.as_raw_fd()));
        let listener = UnixListener::bind(&path)?;
        let switch = OwnedFd::from(listener.try_clone()?).into();
        Ok(Self { listener, switch, path, _folder: (open, folder) })
    }
}

/// Ends the listener, also after a panic.
struct Closer<'a> {
    socket: &'a Socket,
    is_over: &'a AtomicBool,
}

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        let _ = self.socket.switch.shutdown(Shutdown::Both);
    }
}

struct Relay<'a> {
    passes: Passes<'a>,
    local: gfxforge_launcher::Cache,
    offered: Mutex<mpsc::Receiver<String>>,
    /// No upload begins after it.
    deadline: OnceLock<Instant>,
    left_out: AtomicUsize,
}

impl Relay<'_> {
    fn answer(&self, mut stream: UnixStream, offers: &mpsc::Sender<String>) -> io::Result<()> {
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        let mut line = String::new();
        BufReader::new(&stream).take(MAX_LINE_BYTES).read_line(&mut line)?;
        let is_key = |key: &str| key.bytes().all(|digit| digit.is_ascii_hexdigit());
        match line.trim_end().split_once(' ').filter(|(_, key)| is_key(key)) {
            Some(("fetch", key)) => stream.write_all(&self.passes.fetch(key).unwrap_or_default()),
            Some(("offer", key)) => offers.send(key.to_owned()).map_err(io::Error::other),
            _ => Ok(()),
        }
    }

    fn upload(&self) {
        let next = || self.offered.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        while let Some(key) = next() {
            if self.deadline.get().is_some_and(|deadline| Instant::now() > *deadline) {
                self.left_out.fetch_add(1, Ordering::Relaxed);
            } else if let Some(pass) = self.local.export(&key) {
                self.passes.offer(&key, &pass, false);
            }
        }
    }
}
