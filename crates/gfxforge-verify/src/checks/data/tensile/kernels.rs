//! Looks for an index's kernels in the files that the runtime would load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gfxforge_inspect::{Problem, tensile};
use gfxforge_target::Target;

use super::folder::Folder;
use super::library::KernelLibrary;
use crate::checks::device::gpu::{self, Device, Modes};
use crate::checks::device::{Assessment, Needs, code};
use crate::install::{File, Install, map};
use crate::names::text;
use crate::{Code, Coverage, FileReport, Finding};

/// The check of one kernel library for one GPU.
pub(super) struct Job<'a> {
    pub(super) install: &'a Install,
    pub(super) library: &'a KernelLibrary,
    pub(super) device: &'a Device,
    pub(super) processor: String,
    pub(super) folder: Folder,
    /// Whether the root index leads to shards.
    pub(super) is_lazy: bool,
}

/// Kernels that must be in some of the files that the runtime tries.
pub(super) struct Wanted<'a> {
    /// The name to report if there is no such file.
    pub(super) expected: String,
    pub(super) files: Vec<String>,
    pub(super) kernels: Vec<&'a [u8]>,
}

impl<'a> Wanted<'a> {
    /// The runtime tries the plain name, then one for each xnack mode.
    pub(super) fn named(stem: &str, extension: &str, kernels: Vec<&'a [u8]>) -> Self {
        let files = ["", "-xnack-", "-xnack+"].map(|mode| format!("{stem}{mode}{extension}"));
        Self { expected: files[0].clone(), files: files.into(), kernels }
    }

    pub(super) fn file(name: &str, kernels: Vec<&'a [u8]>) -> Self {
        Self { expected: name.to_owned(), files: vec![name.to_owned()], kernels }
    }
}

/// What part of a job found.
pub(super) struct Outcome {
    pub(super) assessment: Assessment,
    pub(super) solutions: usize,
    /// The code files that were read, by real path.
    pub(super) files: Vec<(PathBuf, FileReport)>,
    pub(super) stems: BTreeSet<String>,
    pub(super) helpers: BTreeSet<String>,
    pub(super) has_source_kernels: bool,
    modes: Modes,
}

impl Outcome {
    pub(super) fn new(device: &Device) -> Self {
        let (solutions, files, stems, helpers, has_source_kernels) = Default::default();
        Self {
            assessment: Assessment::new(Needs::default()),
            solutions,
            files,
            stems,
            helpers,
            has_source_kernels,
            modes: device.all_modes(),
        }
    }

    /// Takes in all of `other` but its stems, which the caller follows.
    pub(super) fn merge(&mut self, other: Self) {
        self.assessment.merge(other.assessment);
        self.solutions += other.solutions;
        self.files.extend(other.files);
        self.helpers.extend(other.helpers);
        self.has_source_kernels |= other.has_source_kernels;
        self.modes &= other.modes;
    }
}

impl Job<'_> {
    fn finding(&self, code: Code, file: &str, message: String) -> Finding {
        Finding::new(code, message)
            .file(file)
            .library(&self.library.owner)
            .target(self.device.target)
    }

    /// The file that the runtime reads for the index `name`.
    pub(super) fn index(&self, name: &str) -> Option<PathBuf> {
        self.folder.index(&self.install.layout, &self.library.signs, name)
    }

    /// Hands an index's data to `read`, if the library could expand it.
    pub(super) fn with_index<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&[u8]) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (file, signs) = (map(path)?, &self.library.signs);
        let refusal = |method| {
            let owner = &self.library.owner;
            Problem::Damaged(format!("it is compressed with {method}, which {owner} cannot read"))
        };
        match tensile::compression(&file) {
            Some("zlib") if !signs.reads_zlib => Err(refusal("zlib")),
            Some("zstd") if !signs.reads_zstd => Err(refusal("zstd")),
            _ => read(&tensile::expand(&file)?),
        }
    }

    pub(super) fn absent(&self, name: &str) -> Outcome {
        let path = self.install.layout.name(&self.folder.path.join(name));
        let message = format!(
            "{path} is absent, and {} loads it on {}",
            self.library.owner, self.device.target
        );
        let mut outcome = Outcome::new(self.device);
        outcome
            .assessment
            .add(Coverage::Missing, self.finding(Code::MissingKernelFile, &path, message));
        outcome
    }

    pub(super) fn unreadable(&self, path: &Path, problem: &Problem) -> Outcome {
        let mut outcome = Outcome::new(self.device);
        let finding = Finding::of_problem(&self.install.entry(path).name, problem);
        outcome.assessment.add(Coverage::from(problem), finding.target(self.device.target));
        outcome
    }

    pub(super) fn meet(&self, wanted: &Wanted<'_>) -> Outcome {
        // A file for the xnack mode that was not asked for is never opened.
        let is_wanted = |name: &&String| match (gpu::named_in(name), self.device.target) {
            (Some((_, Target::Amd(named))), Target::Amd(asked)) => {
                named.xnack.zip(asked.xnack).is_none_or(|(a, b)| a == b)
            }
            _ => true,
        };
        let paths = wanted
            .files
            .iter()
            .filter(is_wanted)
            .filter_map(|name| self.folder.file(&self.install.layout, name));
        let files: Vec<_> =
            paths.map(|path| File::read_code(self.install.entry(&path), &wanted.kernels)).collect();
        let mut outcome = Outcome::new(self.device);
        for file in &files {
            outcome.files.push((file.entry.path.clone(), file.report()));
            let unread = file
                .objects()
                .filter(|object| self.device.can_run(object))
                .flat_map(|object| &object.problem);
            for problem in file.problems().chain(unread) {
                outcome.merge(self.unreadable(&file.entry.path, problem));
            }
        }
        if outcome.assessment.coverage != Coverage::Full {
            return outcome;
        }
        for finding in files.iter().filter_map(code::mislabelled) {
            outcome.assessment.add(Coverage::Missing, finding.target(self.device.target));
        }
        let served = self.look_up_kernels(wanted, &files, &mut outcome.assessment);
        if served & self.device.default_modes() != 0 {
            outcome.modes = served;
            return outcome;
        }
        let other_mode = format!(
            "-xnack{}.",
            if matches!(self.device.modes[0], Target::Amd(id) if id.xnack == Some(true)) {
                '-'
            } else {
                '+'
            }
        );
        if let Some(file) = files.iter().find(|file| !file.name().contains(&other_mode)) {
            let message = format!(
                "{} has no code that runs on {} (it has {})",
                file.name(),
                self.device.describe_lacking(served),
                code::targets_of(file)
            );
            outcome
                .assessment
                .add(Coverage::Missing, self.finding(Code::MissingTarget, file.name(), message));
        } else {
            let twin = wanted
                .files
                .iter()
                .find(|name| name.contains(&other_mode) && self.folder.names.contains(*name));
            let own_mode = if other_mode.contains('+') { "-xnack-." } else { "-xnack+." };
            outcome.merge(self.absent(&twin.map_or_else(
                || wanted.expected.clone(),
                |twin| twin.replace(&other_mode, own_mode),
            )));
        }
        outcome
    }

    /// Reports the kernels that the loaded code lacks, and returns the modes that have code at all.
    fn look_up_kernels(
        &self,
        wanted: &Wanted<'_>,
        files: &[File],
        assessment: &mut Assessment,
    ) -> Modes {
        let mut served = 0;
        let mut reported = BTreeSet::new();
        for (bit, &mode) in self.device.modes.iter().enumerate() {
            let bundles = files
                .iter()
                .flat_map(|file| file.units.iter().map(move |unit| (file, &unit.bundle)));
            let loaded: Vec<_> = bundles
                .filter_map(|(file, bundle)| Some((file, bundle, gpu::choose(bundle, mode)?)))
                .collect();
            for (file, bundle, object) in &loaded {
                assessment.load(file, bundle, object, self.device.target);
            }
            let Some(&(file, _, first)) = loaded.first() else { continue };
            served |= 1 << bit;
            let is_lacking = |at: &&u32| {
                loaded.iter().all(|(.., object)| object.lacks.binary_search(at).is_ok())
            };
            for &at in first.lacks.iter().filter(is_lacking).filter(|&&at| reported.insert(at)) {
                let kernel = text(wanted.kernels[at as usize]);
                let message =
                    format!("the index names kernel {kernel}, which {} lacks", file.name());
                assessment.add(
                    Coverage::Missing,
                    self.finding(Code::MissingSolutionKernel, file.name(), message).symbol(kernel),
                );
            }
        }
        served
    }

    /// Warns once if some files serve only the default mode.
    pub(super) fn conclude(&self, outcome: &mut Outcome) {
        if outcome.modes != self.device.all_modes() {
            let folder = self.install.layout.name(&self.folder.path);
            let message = format!(
                "some kernel files in {folder} have no code for {}",
                self.device.describe_lacking(outcome.modes)
            );
            let finding = Finding::new(Code::PartialTarget, message)
                .file(&self.library.owner)
                .target(self.device.target);
            outcome.assessment.add(Coverage::Partial, finding);
        }
    }
}
