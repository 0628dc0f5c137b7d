//! Builds of one library for several releases or makers, such as `libbitsandbytes_rocm64.so` and
//! `libbitsandbytes_cuda128.so`. The program picks one, so one that works is enough.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Target;

use super::loader::{Assumed, Process};
use crate::install::{File, FileId, Install, Releases, Toolkit, is_one_install};
use crate::{Alternative, Code, Coverage, FileKind, Finding, Promise, Report, Severity};

/// The words that come before the release in such a name.
const TAGS: [(&str, Option<Toolkit>); 5] = [
    ("rocm", Some(Toolkit::Rocm)),
    ("hip", Some(Toolkit::Rocm)),
    ("cuda", Some(Toolkit::Cuda)),
    ("cu", Some(Toolkit::Cuda)),
    ("xpu", None),
];

#[derive(Default)]
pub(super) struct Alternatives(Vec<Vec<FileId>>);

impl Alternatives {
    /// Those for a maker that was not asked about are no longer subjects.
    pub(super) fn choose(install: &mut Install, promises: &[Promise], assumed: &Assumed) -> Self {
        if !is_one_install(promises) {
            return Self::default();
        }
        let wanted = makers(&promises[0].targets, assumed);
        let untagged = install.files.iter().filter(|file| tag_of(file.name()).is_none());
        let linked: BTreeSet<_> =
            untagged.flat_map(|file| &file.binary).flat_map(|b| &b.linkage.needed).collect();
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for (id, file) in install.subjects().filter(|(_, file)| file.kind == FileKind::Library) {
            if let Some((rest, maker)) =
                tag_of(file.name()).filter(|_| !linked.contains(&file.soname()))
            {
                sets.entry(rest)
                    .or_default()
                    .push((id, maker.is_some_and(|maker| wanted.contains(&maker))));
            }
        }
        sets.retain(|_, set| set.len() > 1 && set.iter().any(|&(_, is_wanted)| is_wanted));
        for &(id, is_wanted) in sets.values().flatten() {
            install.files[id].is_subject = is_wanted;
        }
        Self(sets.into_values().map(|set| set.into_iter().map(|(id, _)| id).collect()).collect())
    }

    /// Turns into a warning what only keeps the program from picking one of them.
    pub(super) fn settle(&self, install: &Install, processes: &[Process], report: &mut Report) {
        let judged = |set: &Vec<FileId>| -> Vec<&File> {
            set.iter().map(|&id| &install.files[id]).filter(|file| file.is_subject).collect()
        };
        let sets: Vec<_> = self.0.iter().map(judged).filter(|set| set.len() > 1).collect();
        sets.iter().for_each(|set| excuse(set, &mut report.findings));
        if !sets.is_empty() {
            report.served = served(&sets, report);
            (report.needs_hip, report.needs_rocm) = (None, None);
        }
        let describe = |&id: &FileId| {
            let own = processes.iter().filter(|process| process.files().any(|file| file == id));
            let (file, releases) =
                (&install.files[id], Releases::with(own.flat_map(Process::assumed)));
            Alternative {
                file: file.name().to_owned(),
                judged: file.is_subject,
                needs_rocm: releases.describe(None),
            }
        };
        report.alternatives = self.0.iter().flatten().map(describe).collect();
    }
}

/// Those of the GPUs, or else of the assumed toolkits, or else all.
fn makers(targets: &[Target], assumed: &Assumed) -> Vec<Toolkit> {
    let maker = |target: &Target| match target {
        Target::Amd(_) => Some(Toolkit::Rocm),
        Target::Cuda(_) => Some(Toolkit::Cuda),
        Target::Cpu => None,
    };
    let choices = [targets.iter().filter_map(maker).collect(), assumed.toolkits.clone()];
    choices.into_iter().find(|makers: &Vec<_>| !makers.is_empty()).unwrap_or(Toolkit::ALL.into())
}

/// A path less its last word such as `rocm64` or `cuda12.8`, and whose that word is.
fn tag_of(path: &str) -> Option<(String, Option<Toolkit>)> {
    path.rmatch_indices(['_', '-', '/', '.']).map(|(at, _)| at + 1).chain([0]).find_map(|start| {
        let (before, word) = path.split_at(start);
        let &(tag, maker) = TAGS.iter().find(|(tag, _)| {
            word.strip_prefix(tag)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        })?;
        let after =
            word[tag.len()..].trim_start_matches(|c: char| c.is_ascii_digit() || "._".contains(c));
        // A feature that is off, as in `_cuda118_nocublaslt.so`, is part of the tag.
        let after = if after.starts_with("no") && after.ends_with("lt.so") { "so" } else { after };
        Some((format!("{before}*{after}"), maker))
    })
}

fn excuse(set: &[&File], findings: &mut [Finding]) {
    let is_in = |file: &File, finding: &Finding| finding.file.as_deref() == Some(file.name());
    let errors: Vec<_> =
        findings.iter().filter(|each| each.severity == Severity::Error).cloned().collect();
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        let is_of_release = match finding.code {
            Code::MissingLibrary => finding.library.as_deref().and_then(Toolkit::of).is_some(),
            code => matches!(code, Code::MissingTarget | Code::RuntimeTooOld),
        };
        let Some(own) = set.iter().find(|file| is_of_release && is_in(file, finding)) else {
            continue;
        };
        let works = |other: &&&File| {
            let stops_it =
                |error: &Finding| error.target.is_none() || error.target == finding.target;
            (other.has_code() || !own.has_code())
                && !errors.iter().any(|error| is_in(other, error) && stops_it(error))
        };
        if set.iter().any(|other| works(&other)) {
            finding.severity = Severity::Warning;
            finding.message += "; one of its alternatives will do";
        }
    }
}

fn served(sets: &[Vec<&File>], report: &Report) -> Vec<Target> {
    let set_of =
        |name: &str| sets.iter().position(|set| set.iter().any(|file| file.name() == name));
    let is_served = |&(column, _): &(usize, &Target)| {
        let mut best = BTreeMap::new();
        for row in &report.grid {
            let cell = best.entry(set_of(&row.file).ok_or(&row.file)).or_insert(Coverage::Missing);
            *cell = row.cells[column].min(*cell);
        }
        !best.is_empty() && best.into_values().all(|cell| cell <= Coverage::Partial)
    };
    report.gpus.iter().enumerate().filter(is_served).map(|(_, &gpu)| gpu).collect()
}
