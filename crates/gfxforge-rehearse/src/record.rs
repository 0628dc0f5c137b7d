//! All that a rehearsal has seen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use gfxforge_report::Launch;
use gfxforge_verify::{Code, Finding};

use crate::misses::Misses;

/// After this many launches, only each kernel's first is listed. All are checked and counted.
const LAUNCHES_LISTED: usize = 10_000;
/// How many opened files a module in memory is compared with, as threads may load several at once.
const FILES_REMEMBERED: usize = 16;

#[derive(Default)]
pub(crate) struct Record {
    /// What is certain, however the program ends.
    pub(crate) findings: BTreeSet<Finding>,
    pub(crate) processes: BTreeMap<i32, Process>,
    pub(crate) launches: Vec<Launch>,
    /// The number of launches, by file and kernel.
    pub(crate) counts: BTreeMap<(String, String), usize>,
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) crashes: BTreeSet<Crash>,
    /// Whether the host may have acted on what a kernel should have written.
    pub(crate) has_read_results: bool,
    /// The size of an allocation that was refused.
    pub(crate) refused_bytes: Option<u64>,
}

/// The end of a process that uses HIP. Those that are surely the program's own fault sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Crash {
    /// Whether it is a failed assertion, after the process has read what a kernel should have written.
    pub(crate) may_check_results: bool,
    pub(crate) program: String,
    pub(crate) signal: i32,
}

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) misses: Misses,
    /// The newest first.
    pub(crate) last_opened: VecDeque<PathBuf>,
}

impl Record {
    pub(crate) fn process(&mut self, id: i32) -> &mut Process {
        self.processes.entry(id).or_default()
    }

    /// Keeps one finding for each fault of a kernel, however many sizes it is launched with.
    pub(crate) fn add_once(&mut self, finding: Finding) {
        let first = Finding { message: String::new(), ..finding.clone() };
        let next = self.findings.range(&first..).next().cloned();
        if next.is_none_or(|next| Finding { message: String::new(), ..next } != first) {
            self.findings.insert(finding);
        }
    }

    pub(crate) fn doubt(&mut self, message: String) {
        self.findings.insert(Finding::new(Code::NotChecked, message));
    }

    /// Whether the program was given an answer that the real runtime would not give.
    pub(crate) fn has_doubt(&self) -> bool {
        self.findings.iter().any(|finding| finding.code == Code::NotChecked)
    }

    pub(crate) fn launch(&mut self, process: i32, launch: Launch) {
        self.process(process).misses.note_launch();
        let count = self.counts.entry((launch.file.clone(), launch.kernel.clone())).or_default();
        *count += 1;
        if *count == 1 || self.launches.len() < LAUNCHES_LISTED {
            self.launches.push(launch);
        }
    }

    pub(crate) fn open(&mut self, process: i32, path: PathBuf) {
        let last = &mut self.process(process).last_opened;
        last.push_front(path.clone());
        last.truncate(FILES_REMEMBERED);
        self.files.insert(path);
    }
}
