//! Runs programs, so that a failure shows the command, its status and its output.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use gfxforge_store::At;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::secrets::Secrets;
use crate::shell::command_line;
use crate::watch::{Gate, Reads, wait_for_end};
use crate::{Error, Result, Supervisor};

const SHOWN_LINES: usize = 30;
const SHOWN_LINES_OF_ERROR: usize = 8;
/// How much of the end of a command's messages is kept, and how long a line may get.
const KEPT_BYTES: usize = 64 << 10;

/// The log of one package, and the way to run its commands. No secret reaches it.
pub(crate) struct Log<'run> {
    path: PathBuf,
    file: File,
    supervisor: &'run Supervisor,
    pub secrets: Secrets,
    /// How long one command may take.
    pub timeout: Option<Duration>,
}

/// What a command wrote.
#[derive(Default)]
pub(crate) struct Output {
    /// Its stdout, if that was to be kept apart.
    pub captured: Vec<u8>,
    /// The end of what went into the log.
    messages: String,
    /// The same as it was written, to be searched and never shown.
    pub with_secrets: String,
    unfinished_line: Vec<u8>,
}

impl<'run> Log<'run> {
    pub(crate) fn create(path: PathBuf, supervisor: &'run Supervisor) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).at("create", folder)?;
        }
        let file = File::create(&path).at("create", &path)?;
        Ok(Self { path, file, supervisor, secrets: Secrets::default(), timeout: None })
    }

    pub(crate) fn note(&self, text: &str) -> Result<()> {
        Ok(writeln!(&self.file, "==> {}", self.secrets.hide(text)).at("write", &self.path)?)
    }

    pub(crate) fn run(&self, command: &mut Command) -> Result<()> {
        self.execute(command, false, None).map(drop)
    }

    /// Runs a command, tells `reads` what it looks at, and with `captures` keeps its stdout apart.
    pub(crate) fn execute(
        &self,
        command: &mut Command,
        captures: bool,
        reads: Option<&mut Reads<'_>>,
    ) -> Result<Output> {
        self.note(&command_line(command))?;
        let program = PathBuf::from(command.get_program());
        let pipe = || io::pipe().at("start", &program);
        let ((messages, to_messages), (captured, to_captured), (end, running)) =
            (pipe()?, pipe()?, pipe()?);
        // Our own ends stay open, so that a pipe is ready only when it has something to read.
        let stdout = if captures { to_captured.try_clone() } else { to_messages.try_clone() }
            .at("start", &program)?;
        command.stdin(Stdio::null()).stdout(stdout).stderr(to_messages);

        let mut output = Output::default();
        let (mut child, in_time) = thread::scope(|scope| -> Result<_> {
            let mut child = if let Some(reads) = reads {
                let (gate, _open) = Gate::before(command).at("start", &program)?;
                scope.spawn(move || (gate.follow(reads), drop(running)));
                self.supervisor.spawn(command)?
            } else {
                let child = self.supervisor.spawn(command)?;
                let id = child.id() as i32;
                scope.spawn(move || (wait_for_end(id), drop(running)));
                child
            };
            let in_time = self.relay([messages, captured], &end, &mut output);
            if !matches!(in_time, Ok(true)) {
                let _ = child.kill();
            }
            Ok((child, in_time))
        })?;
        let status = child.wait().at("wait for", &program)?;
        let in_time = in_time.at("write", &self.path)?;
        if status.success() {
            return Ok(output);
        }
        if self.supervisor.is_stopped() {
            return Err(Error::Interrupted);
        }
        let limit = self.timeout.filter(|_| !in_time);
        Err(failure(command, status, limit, &output.messages, &self.secrets))
    }

    /// Reads a command's messages and stdout until `end` closes. False if the time runs out first.
    fn relay(
        &self,
        streams: [PipeReader; 2],
        end: &PipeReader,
        output: &mut Output,
    ) -> io::Result<bool> {
        let deadline = self.timeout.and_then(|limit| Instant::now().checked_add(limit));
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let mut waits =
                [&streams[0], &streams[1], end].map(|pipe| PollFd::new(pipe, PollFlags::IN));
            let limit = left.and_then(|left| Timespec::try_from(left).ok());
            rustix::io::retry_on_intr(|| poll(&mut waits, limit.as_ref()))?;
            let has_ended = !waits[2].revents().is_empty();
            // Only what is there now: a program that was left running may write for ever.
            for (stream, into) in
                streams.iter().zip([&mut output.unfinished_line, &mut output.captured])
            {
                stream.take(rustix::io::ioctl_fionread(stream)?).read_to_end(into)?;
            }
            let is_last = has_ended || left.is_some_and(|left| left.is_zero());
            self.write_lines(output, is_last)?;
            if is_last {
                return Ok(has_ended);
            }
        }
    }

    fn write_lines(&self, output: &mut Output, is_last: bool) -> io::Result<()> {
        let Output { unfinished_line: pending, messages, with_secrets, .. } = output;
        let whole = match pending.iter().rposition(|byte| *byte == b'\n') {
            _ if is_last => pending.len(),
            Some(end) => end + 1,
            None if pending.len() > KEPT_BYTES => pending.len(),
            None => return Ok(()),
        };
        let said = String::from_utf8_lossy(pending.drain(..whole).as_slice()).into_owned();
        let text = self.secrets.hide(&said);
        for (kept, more) in [(messages, &text), (with_secrets, &said)] {
            *kept += more;
            if kept.len() > 2 * KEPT_BYTES {
                kept.drain(..kept.floor_char_boundary(kept.len() - KEPT_BYTES));
            }
        }
        (&self.file).write_all(text.as_bytes())
    }
}

/// Asks a tool a quick question. Returns its stdout: on stderr, a wrapper may say anything.
pub(crate) fn ask(command: &mut Command) -> Result<String> {
    ask_for_both(command).map(|[answer, _]| answer)
}

/// Like [`ask`], for a tool that may answer on stderr. Only known parts of this may be kept.
pub(crate) fn overhear(command: &mut Command) -> Result<String> {
    ask_for_both(command).map(|texts| texts.concat())
}

fn ask_for_both(command: &mut Command) -> Result<[String; 2]> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.at("start", Path::new(command.get_program()))?;
    let texts =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        return Err(failure(command, output.status, None, &texts.concat(), &Secrets::default()));
    }
    Ok(texts)
}

fn failure(
    command: &Command,
    status: ExitStatus,
    exceeded: Option<Duration>,
    text: &str,
    secrets: &Secrets,
) -> Error {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display();
    let ending = match (exceeded, status.code(), status.signal()) {
        (Some(limit), ..) => {
            format!("{program} was stopped at the timeout of {} s", limit.as_secs())
        }
        (_, Some(code), _) => format!("{program} exited with status {code}"),
        (.., Some(9)) => {
            format!("{program} was killed, perhaps for lack of memory; try a lower -j")
        }
        _ => format!("{program} ended with {status}"),
    };
    Error::Command { command: secrets.hide(&command_line(command)), ending, output: excerpt(text) }
}

/// The last lines, and before them the first error if those have none: CMake and Make go on after one.
fn excerpt(text: &str) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(SHOWN_LINES));
    let is_error = |line: &&str| line.starts_with("CMake Error") || line.contains("error: ");
    match earlier.iter().position(is_error).filter(|_| !last.iter().any(is_error)) {
        Some(at) => {
            let error = &earlier[at..earlier.len().min(at + SHOWN_LINES_OF_ERROR)];
            [error, &["..."], last].concat().join("\n")
        }
        None => last.join("\n"),
    }
}
