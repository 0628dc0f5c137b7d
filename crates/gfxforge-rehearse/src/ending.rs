//! Turns a record, and the way that the command ended, into findings.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use gfxforge_target::{Target, TargetId};
use gfxforge_verify::names::shorten;
use gfxforge_verify::{Code, Finding, Severity};

use crate::record::{Crash, Record};

const CRASHES: [i32; 5] = [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

/// How the loader says that a process needs more of ROCm than the stand-in, or cannot reach that.
const LOADER_COMPLAINTS: [&str; 9] = [
    "ld.so: object '/proc/",
    "gfxforge rehearse is out of this process's reach",
    "undefined symbol: hip",
    "undefined symbol: __hip",
    "version `hip_",
    "libraries: libamdhip64",
    "libraries: libhsa-runtime64",
    "libraries: libamd_comgr",
    "libraries: libhiprtc",
];

pub(crate) struct Ending {
    pub(crate) program: String,
    pub(crate) status: ExitStatus,
    /// Whether the rehearsal itself was told to stop, as by Ctrl-C.
    pub(crate) is_interrupted: bool,
    /// The end of what it wrote to stderr.
    pub(crate) messages: String,
}

impl Ending {
    pub(crate) fn findings(&self, record: &mut Record, target: TargetId) -> Vec<Finding> {
        let is_complaint = |line: &&str| LOADER_COMPLAINTS.iter().any(|text| line.contains(text));
        if let Some(line) = self.messages.lines().find(is_complaint) {
            record.doubt(format!("the stand-in runtime could not serve a process: {line}"));
        }
        let failure = self.failure(record).map(|how| match self.excuse(record) {
            Some(why) => {
                Finding::new(Code::NotChecked, format!("{how}, {why}{}", self.last_words()))
            }
            None => {
                Finding::new(Code::ProgramFailed, format!("{how} on {target}{}", self.last_words()))
                    .target(Target::Amd(target))
            }
        });
        let has_failed =
            failure.as_ref().is_some_and(|failure| failure.code == Code::ProgramFailed);
        let has_doubt = record.has_doubt();
        let mut findings = Vec::from_iter(std::mem::take(&mut record.findings));
        for process in std::mem::take(&mut record.processes).into_values() {
            findings.extend(process.misses.remaining().map(|(finding, went_on)| {
                if has_failed || !(went_on || has_doubt) {
                    return finding;
                }
                let message = format!("{}; the program went on without it", finding.message);
                Finding { message, ..finding }.severity(Severity::Warning)
            }));
        }
        findings.extend(failure);
        let is_explained =
            |f: &Finding| f.severity == Severity::Error || f.code == Code::NotChecked;
        if record.launches.is_empty() && !findings.iter().any(is_explained) {
            let message = format!("{} launched no kernel, so nothing was rehearsed", self.program);
            findings.push(Finding::new(Code::NotChecked, message));
        }
        findings
    }

    fn failure(&self, record: &Record) -> Option<String> {
        let program = &self.program;
        match (record.crashes.first(), self.status.code()) {
            (Some(Crash { program, signal: libc::SIGABRT, .. }), _) => {
                Some(format!("{program} aborts"))
            }
            (Some(Crash { program, signal, .. }), _) => {
                Some(format!("{program} crashes with {}", ExitStatus::from_raw(*signal)))
            }
            (None, _) if self.is_interrupted => Some(format!("{program} is interrupted")),
            (None, Some(0)) => None,
            (None, Some(code)) => Some(format!("{program} exits with status {code}")),
            (None, None) => Some(format!("{program} is ended by {}", self.status)),
        }
    }

    /// Why the failure may be the rehearsal's own.
    fn excuse(&self, record: &Record) -> Option<String> {
        // A shell gives a child's signal as 128 more.
        let signal = self.status.signal().or(self.status.code().map(|code| code - 128));
        let is_crash = match record.crashes.first() {
            Some(crash) => !crash.may_check_results,
            None => signal.is_some_and(|signal| CRASHES.contains(&signal)),
        };
        if record.has_doubt() {
            Some("after something that is not modelled".to_owned())
        } else if let Some(bytes) = record.refused_bytes {
            Some(format!("after it was refused {bytes} bytes, which another board may have"))
        } else if is_crash {
            None
        } else if record.crashes.is_empty()
            && (self.is_interrupted || self.status.signal().is_some())
        {
            Some("before its end".to_owned())
        } else {
            let why = "after reading results, which a rehearsal does not compute";
            record.has_read_results.then(|| why.to_owned())
        }
    }

    /// The line that most likely gives the cause.
    fn last_words(&self) -> String {
        let mut lines = self.messages.lines().map(str::trim).filter(|line| !line.is_empty());
        let tells =
            |line: &&str| line.to_lowercase().contains("error") || line.contains("Assertion");
        let error = lines.clone().find(tells);
        let line = error.or(lines.next_back());
        line.map(|line| format!("; it says: {}", shorten(line, 400))).unwrap_or_default()
    }
}
