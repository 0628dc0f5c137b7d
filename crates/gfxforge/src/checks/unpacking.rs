//! `--image`, and the progress of unpacking and reading on stderr.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use gfxforge_verify::Unpacking;

use crate::output;
use crate::patience::{BETWEEN_LINES, GLANCE, meanwhile, timed};

const TERMINAL_PAUSE: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(clap::Args)]
pub(super) struct UnpackArgs {
    /// The name or platform of the image to read, where an archive has several [default: linux/amd64]
    #[arg(long, value_name = "NAME")]
    image: Vec<String>,
}

impl UnpackArgs {
    /// Does some work, and meanwhile says how far its unpacking has come, or else what it is `doing`.
    pub(super) fn watch<T>(&self, doing: &str, work: impl FnOnce(Unpacking) -> T) -> T {
        let unpacking = Unpacking { image: self.image.clone(), ..Unpacking::default() };
        let (progress, is_terminal) = (unpacking.progress.clone(), std::io::stderr().is_terminal());
        let pause = if is_terminal { TERMINAL_PAUSE } else { BETWEEN_LINES };
        let redraw = |text: &str| _ = write!(std::io::stderr(), "{CLEAR_LINE}{text}");
        let (began, mut shown, mut has_said) = (Instant::now(), 0, false);
        let glance = &mut || {
            let (read, total) = progress.bytes();
            let line = if read != std::mem::replace(&mut shown, read) {
                format!("unpacking: {} of {} MB", read / 1_000_000, total / 1_000_000)
            } else if began.elapsed() >= GLANCE {
                timed(doing, began)
            } else {
                return;
            };
            has_said = true;
            if is_terminal { redraw(&line) } else { output::note(&line) }
        };
        let result = meanwhile(pause, glance, || work(unpacking));
        if is_terminal && has_said {
            redraw("");
        }
        result
    }
}
