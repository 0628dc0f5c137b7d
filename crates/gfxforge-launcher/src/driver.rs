//! Asks the compiler driver, with `-###`, which jobs it would run.
//!
//! Whatever hipcc and the driver take from scripts, configuration files, response files and the
//! environment ends up in these jobs, so keys are made from them and never from the command line.

use std::path::Path;
use std::process::{Command, Stdio};

use gfxforge_scan::bytes::{Word, as_path, contains, is_one_of, split_once};

use crate::bypass::{Attempt, Bypass};
use crate::request::Request;

/// Lines that the drivers print only because of `-###`.
const BANNER: &[&str] = &[
    " (in-process)",
    "Build config:*",
    "COLLECT_*",
    "COMPILER_PATH=*",
    "Configuration file:*",
    "Configured with:*",
    "InstalledDir:*",
    "LIBRARY_PATH=*",
    "OFFLOAD_TARGET_*",
    "Reading specs from*",
    "Supported LTO*",
    "System configuration file directory:*",
    "Target:*",
    "Thread model:*",
    "User configuration file directory:*",
    "Using built-in specs.",
    "gcc version *",
];

/// One program that the driver would start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Job {
    pub program: Word,
    pub arguments: Vec<Word>,
}

impl Job {
    pub(crate) fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|word| word == option.as_bytes())
    }

    /// The word after the last `option`.
    pub(crate) fn value(&self, option: &str) -> Option<&Word> {
        self.arguments.windows(2).rfind(|pair| pair[0] == option.as_bytes()).map(|pair| &pair[1])
    }

    /// Changes the word after each `option`.
    pub(crate) fn set_value(&mut self, option: &str, value: &[u8]) {
        for at in 1..self.arguments.len() {
            if self.arguments[at - 1] == option.as_bytes() {
                self.arguments[at] = value.to_vec();
            }
        }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(as_path(&self.program));
        command.args(self.arguments.iter().map(|word| as_path(word))).stdin(Stdio::null());
        command
    }
}

/// The driver's answer.
#[derive(Default)]
pub(crate) struct Listing {
    pub jobs: Vec<Job>,
    /// What the driver itself would have said, such as that an option is unused.
    pub warnings: Vec<u8>,
}

/// The jobs' temporary files are placed in `scratch`.
pub(crate) fn list_jobs(request: &Request, scratch: &Path) -> Attempt<Listing> {
    ask(Command::new(request.compiler)
        .arg("-###")
        // It changes no result, and would hide the file between two jobs.
        .args(request.arguments.iter().filter(|argument| *argument != "-pipe"))
        .env("TMPDIR", scratch)
        // GCC translates its banner.
        .env("LC_ALL", "C")
        .stdin(Stdio::null()))
}

/// Runs a command that lists jobs.
pub(crate) fn ask(command: &mut Command) -> Attempt<Listing> {
    let output = command.output()?;
    let listing = parse(&output.stderr).ok_or(Bypass::UnknownJobs)?;
    // Older clangs exit with 0 from `-###` even after an error.
    if !output.status.success() || contains(&listing.warnings, "error: ") {
        return Err(Bypass::CompilerError);
    }
    if !output.stdout.is_empty() {
        return Err(Bypass::ExtraOutput);
    }
    Ok(listing)
}

pub(crate) fn parse(mut text: &[u8]) -> Option<Listing> {
    let mut listing = Listing::default();
    while let Some((line, rest)) = split_once(text, b'\n') {
        if is_one_of(line, BANNER) || (!line.starts_with(b" ") && contains(line, "clang version")) {
            text = rest;
        } else if matches!(line, [b' ', second, ..] if *second != b' ') {
            let mut words = take_words(&mut text)?.into_iter();
            listing.jobs.push(Job { program: words.next()?, arguments: words.collect() });
        } else {
            listing.warnings.extend_from_slice(&text[..=line.len()]);
            text = rest;
        }
    }
    Some(listing)
}

/// Reads up to the first line end outside quotes.
fn take_words(text: &mut &[u8]) -> Option<Vec<Word>> {
    let mut words: Vec<Word> = Vec::new();
    let mut quoted = false;
    loop {
        match *text.split_off_first()? {
            b'\n' if !quoted => return Some(words),
            b' ' if !quoted => words.push(Word::new()),
            b'"' => quoted = !quoted,
            b'\\' if quoted => words.last_mut()?.push(*text.split_off_first()?),
            byte => words.last_mut()?.push(byte),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_jobs_from_banner_and_warnings() {
        let text = b"AMD clang version 17\nTarget: x\nclang: warning: unused\n (in-process)\n \
            \"/a b/clang\" \"-D\" \"S=\\\"\\$\\\\\n\xff\\\"\" \"\"\n as --64 \"x y\"\n";
        let listing = parse(text).unwrap();
        assert_eq!(listing.warnings, b"clang: warning: unused\n");
        assert_eq!(listing.jobs[0].program, b"/a b/clang");
        assert_eq!(listing.jobs[0].arguments, [&b"-D"[..], b"S=\"$\\\n\xff\"", b""]);
        assert_eq!(listing.jobs[1].arguments, [&b"--64"[..], b"x y"]);
    }

    #[test]
    fn refuses_an_open_quote() {
        assert!(parse(b" \"clang\" \"-cc1\n").is_none());
    }
}
