//! `--image`, and the progress of unpacking on stderr.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use gfxforge_verify::Unpacking;

use crate::output;

const TERMINAL_PAUSE: Duration = Duration::from_millis(250);
const LOG_PAUSE: Duration = Duration::from_secs(10);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(clap::Args)]
pub(super) struct UnpackArgs {
    /// The name or platform of the image to read, where an archive has several [default: linux/amd64]
    #[arg(long, value_name = "NAME")]
    image: Vec<String>,
}

impl UnpackArgs {
    /// Does some work, and meanwhile says how far its unpacking has come.
    pub(super) fn watch<T>(&self, work: impl FnOnce(Unpacking) -> T) -> T {
        let unpacking = Unpacking { image: self.image.clone(), ..Unpacking::default() };
        let (progress, is_terminal) = (unpacking.progress.clone(), std::io::stderr().is_terminal());
        let pause = if is_terminal { TERMINAL_PAUSE } else { LOG_PAUSE };
        let (running, ended) = channel::<()>();
        let watcher = move || {
            let (mut shown, redraw) =
                (0, |text: &str| _ = write!(std::io::stderr(), "{CLEAR_LINE}{text}"));
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let (read, total) = progress.bytes();
                if read != std::mem::replace(&mut shown, read) {
                    let line =
                        format!("unpacking: {} of {} MB", read / 1_000_000, total / 1_000_000);
                    if is_terminal { redraw(&line) } else { output::note(&line) }
                }
            }
            if is_terminal && shown > 0 {
                redraw("");
            }
        };
        thread::scope(|scope| {
            let _running = running;
            scope.spawn(watcher);
            work(unpacking)
        })
    }
}
