//! What an install takes from the user's machine, and which releases of ROCm that means.

use std::collections::BTreeSet;

use gfxforge_target::HipRelease;

use super::loader::Process;
use crate::install::{Install, Releases, Toolkit};
use crate::{Code, Examination, Finding};

pub(super) fn list(install: &Install, processes: &[Process], found: &mut Examination) {
    for process in processes {
        if let Some([old, new]) = Releases::with(process.assumed()).contradiction() {
            let name = install.files[process.members[0].file].name();
            let message = format!("{name} needs {old} and {new}, and no release of ROCm has both");
            found.add([Finding::new(Code::DuplicateRuntime, message).file(name).library(new)]);
        }
    }
    let report = &mut found.report;
    let all: BTreeSet<_> = processes.iter().flat_map(Process::assumed).cloned().collect();
    if all.iter().any(|library| Toolkit::of(library) == Some(Toolkit::Rocm)) {
        let oldest = report.needs_hip.as_ref().and_then(|need| {
            let (major, minor) = need.release.split_once('.')?;
            Some(HipRelease::new(major.parse().ok()?, minor.parse().ok()?))
        });
        report.needs_rocm = Releases::with(all.iter()).describe(oldest);
    }
    report.needs = Vec::from_iter(all);
}
