//! Whether the HIP runtime that is loaded with some code knows its GPU and its format.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::{HipRelease, Target, TargetId};

use super::hip::Runtime;
use crate::checks::device::Needs;
use crate::checks::loader::Process;
use crate::install::{FileId, Install, Releases};
use crate::names::file_name;
use crate::{Code, Finding, Severity};

/// The HIP runtimes of all processes, and who uses each.
pub(crate) struct Runtimes<'a> {
    copies: BTreeMap<FileId, Runtime<'a>>,
    users: BTreeMap<FileId, BTreeSet<FileId>>,
    /// For the users of an assumed runtime, the last release that it may be, and the library that says so.
    assumed: BTreeMap<FileId, (HipRelease, String)>,
}

impl<'a> Runtimes<'a> {
    pub(crate) fn of(install: &'a Install, processes: &[Process]) -> Self {
        let loaded: BTreeSet<FileId> = processes.iter().flat_map(Process::files).collect();
        let copies: BTreeMap<_, _> =
            loaded.into_iter().filter_map(|id| Some((id, Runtime::of(install, id)?))).collect();
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        let mut assumed = BTreeMap::new();
        for process in processes {
            // The first one gets every call.
            if let Some(runtime) = process.files().find(|id| copies.contains_key(id)) {
                process.files().for_each(|user| _ = users.entry(user).or_default().insert(runtime));
            } else if let Some(last) = Releases::with(process.assumed()).last {
                assumed.extend(process.files().map(|user| (user, last.clone())));
            }
        }
        Self { copies, users, assumed }
    }

    /// What keeps a library's code, or else loose code, from being loaded on a GPU. `None` if no
    /// runtime is loaded with it.
    pub(crate) fn objections(
        &self,
        library: Option<FileId>,
        name: &str,
        target: Target,
        needs: Needs,
    ) -> Option<Vec<Finding>> {
        let Target::Amd(gpu) = target else { return Some(Vec::new()) };
        let object = |runtime: &Runtime<'_>| objections(runtime, name, gpu, needs);
        match library {
            Some(id) if !self.users.contains_key(&id) => {
                Some(outgrown(self.assumed.get(&id)?, name, gpu, needs))
            }
            Some(id) => {
                Some(self.users.get(&id)?.iter().flat_map(|id| object(&self.copies[id])).collect())
            }
            // Any of the install's runtimes may be the one that loads it.
            None => self.copies.values().map(object).min_by_key(Vec::len),
        }
    }
}

fn objections(runtime: &Runtime<'_>, name: &str, gpu: TargetId, needs: Needs) -> Vec<Finding> {
    let (soname, found) = (runtime.file.soname(), file_name(&runtime.file.entry.path));
    let finding = |needed: HipRelease, lack: String| {
        let (severity, whose) = match runtime.last_of_line.filter(|&last| last < needed) {
            Some(last) => (Severity::Error, format!(", and {soname} ends at HIP {last}")),
            None if runtime.is_shipped => (Severity::Error, String::new()),
            None => (Severity::Warning, "; a newer copy on the GPU's machine will do".to_owned()),
        };
        let finding = Finding::new(Code::RuntimeTooOld, lack + &whose);
        finding.severity(severity).file(name).library(&soname)
    };
    let mut findings = Vec::new();
    let (needed, format) = needs.release();
    if !runtime.is_at_least(needed) {
        let lack =
            format!("{name} uses {format}, which {found} cannot load: it needs HIP {needed}");
        findings.push(finding(needed, lack));
    }
    if !runtime.knows(gpu.processor) {
        let target = Target::Amd(gpu);
        let lack = format!("{name} has code for {target}, which {found} does not know");
        findings.push(finding(gpu.processor.first_hip_release(), lack).target(target));
    }
    findings
}

/// What no release of ROCm that has an assumed library can load.
pub(crate) fn outgrown(
    (last, library): &(HipRelease, String),
    name: &str,
    gpu: TargetId,
    needs: Needs,
) -> Vec<Finding> {
    let finding = |(needed, what): (HipRelease, String)| {
        let message =
            format!("{name} {what}, which needs HIP {needed}, and {library} ends at ROCm {last}");
        (needed > *last)
            .then(|| Finding::new(Code::RuntimeTooOld, message).file(name).library(library))
    };
    let ((needed, format), target) = (needs.release(), Target::Amd(gpu));
    let of_gpu = finding((gpu.processor.first_hip_release(), format!("has code for {target}")));
    let of_format = finding((needed, format!("uses {format}")));
    of_format.into_iter().chain(of_gpu.map(|finding| finding.target(target))).collect()
}
