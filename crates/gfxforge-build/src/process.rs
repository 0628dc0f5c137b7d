//! Runs programs, so that a failure shows the command, its status and its output.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use gfxforge_store::At;

use crate::{Error, Result, Supervisor};

const SHOWN_LINES: usize = 30;
const SHOWN_BYTES: u64 = 16 << 10;

/// The log of one package, and the way to run its commands.
pub(crate) struct Log<'run> {
    path: PathBuf,
    file: File,
    supervisor: &'run Supervisor,
}

impl<'run> Log<'run> {
    pub(crate) fn create(path: PathBuf, supervisor: &'run Supervisor) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).at("create", folder)?;
        }
        File::create(&path).at("create", &path)?;
        let file = File::options().read(true).append(true).open(&path).at("open", &path)?;
        Ok(Self { path, file, supervisor })
    }

    pub(crate) fn note(&self, text: &str) -> Result<()> {
        Ok(writeln!(&self.file, "==> {text}").at("write", &self.path)?)
    }

    pub(crate) fn run(&self, command: &mut Command) -> Result<()> {
        command.stdout(self.file.try_clone().at("open", &self.path)?);
        self.output(command).map(drop)
    }

    /// Like [`Log::run`], but returns what the command wrote to stdout.
    pub(crate) fn capture(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.output(command.stdout(Stdio::piped()))
    }

    fn output(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.note(&command_line(command))?;
        let start = self.file.metadata().at("read", &self.path)?.len();
        command.stdin(Stdio::null()).stderr(self.file.try_clone().at("open", &self.path)?);
        let output = self.supervisor.spawn(command)?.wait_with_output();
        let output = output.at("wait for", Path::new(command.get_program()))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        if self.supervisor.is_stopped() {
            return Err(Error::Interrupted);
        }
        Err(failure(command, output.status, &self.end_since(start).at("read", &self.path)?))
    }

    fn end_since(&self, start: u64) -> std::io::Result<Vec<u8>> {
        let mut file = &self.file;
        let length = file.metadata()?.len();
        file.seek(SeekFrom::Start(start.max(length.saturating_sub(SHOWN_BYTES))))?;
        let mut end = Vec::new();
        file.read_to_end(&mut end).map(|_| end)
    }
}

/// Asks a tool a quick question. Returns its stdout followed by its stderr.
pub(crate) fn ask(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.at("start", Path::new(command.get_program()))?;
    let text = [output.stdout, output.stderr].concat();
    if !output.status.success() {
        return Err(failure(command, output.status, &text));
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn failure(command: &Command, status: ExitStatus, output: &[u8]) -> Error {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display();
    let ending = match (status.code(), status.signal()) {
        (Some(code), _) => format!("{program} exited with status {code}"),
        (_, Some(9)) => format!("{program} was killed, perhaps for lack of memory; try a lower -j"),
        _ => format!("{program} ended with {status}"),
    };
    let text = String::from_utf8_lossy(output);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let output = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
    Error::Command { command: command_line(command), ending, output }
}

pub(crate) fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    quoted(words.map(|word| word.to_string_lossy()))
}

/// Joins words so that a shell, or CMake's flag variables, would split them back.
pub(crate) fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let is_plain = |c: char| c.is_alphanumeric() || "_-+=,.:/@%".contains(c);
        match shlex::try_quote(word) {
            Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
            _ => word.to_owned(),
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
