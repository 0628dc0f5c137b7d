//! Fills in the grid a row at a time, and keeps the findings that explain each mark.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gfxforge_inspect::Problem;
use gfxforge_target::Target;
use rayon::prelude::*;

use super::demand::{Asked, Demand};
use super::grid::Grid;
use crate::checks::data::{GpuData, Memo};
use crate::checks::device::gpu::{self, Device};
use crate::checks::device::{Assessment, LooseSet, code, named_for};
use crate::install::{Entry, File, FileId, Install};
use crate::names::file_name;
use crate::{
    Code, Coverage, Examination, FileKind, FileReport, Finding, Origin, Promise, Severity,
};

pub(super) struct Rows<'a> {
    install: &'a Install,
    promises: &'a [Promise],
    /// One for each column.
    devices: Vec<Device>,
    grid: Grid,
    found: &'a mut Examination,
    /// The per-GPU code files that were read.
    kernel_files: BTreeMap<PathBuf, FileReport>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        install: &'a Install,
        promises: &'a [Promise],
        grid: Grid,
        found: &'a mut Examination,
    ) -> Self {
        let devices = grid.targets.iter().copied().map(Device::new).collect();
        Self { install, promises, devices, grid, found, kernel_files: BTreeMap::new() }
    }

    fn origin(&self, entry: &Entry) -> Option<&'a Origin> {
        self.install.owner(entry).map(|at| &self.promises[at].origin)
    }

    /// Whether code that nobody asked for is worth a word: an external's is not ours to drop.
    fn is_ours(&self, file: &File) -> bool {
        file.is_subject && !matches!(self.origin(&file.entry), Some(Origin::External(_)))
    }

    pub(super) fn report_problems(&mut self, file: &File, asked: &Asked) {
        if matches!(file.kind, FileKind::DeviceCode | FileKind::Kpack)
            && !asked.concerns(named_for(file))
        {
            return;
        }
        self.found.add(file.problems().map(|problem| Finding::of_problem(file.name(), problem)));
        for (path, problem) in &file.archive_problems {
            if asked.concerns(gpu::named_in(&file_name(path)).map(|named| named.1)) {
                self.found.add([Finding::of_problem(&self.install.entry(path).name, problem)]);
            }
        }
        if file.kind == FileKind::DeviceCode {
            self.found.add(code::mislabelled(file));
        }
        if asked.is_survey()
            && file.objects().next().is_some()
            && file.objects().all(|object| gpu::built_for(&object.target).is_none())
        {
            let why = format!("its targets are not known ({})", code::targets_of(file));
            self.found.add([Finding::of_problem(file.name(), &Problem::Unsupported(why))]);
        }
    }

    pub(super) fn add_file(&mut self, id: FileId, asked: &Asked) {
        let file = &self.install.files[id];
        let (name, is_built) = (file.name(), self.origin(&file.entry) == Some(&Origin::Built));
        self.add_code(Some(id), name, &[file], asked, |device| code::judge(file, device, is_built));
        if asked.is_survey() && file.problems().next().is_none() && file.objects().next().is_none()
        {
            let message = format!("{name} registers device code, and none is found for any GPU");
            let finding = Finding::new(Code::MissingTarget, message).severity(Severity::Warning);
            self.found.add([finding.file(name)]);
        }
        let is_amd = |unit: &&crate::install::Unit| {
            let mut targets =
                unit.bundle.objects.iter().map(|object| gpu::built_for(&object.target));
            !targets.any(|target| matches!(target, Some(Target::Cuda(_))))
        };
        let why = if file.kind == FileKind::Object {
            self.found.cannot_look_for(Code::RuntimeTooOld, name, "it is not linked yet");
            "it is not linked yet"
        } else if file.has_untraced_kernels {
            "the code that registers its kernels could not be followed"
        } else if file.units.iter().filter(is_amd).count() < file.units.len() {
            "the kernels that CUDA code registers are not followed"
        } else {
            return;
        };
        self.found.cannot_look_for(Code::MissingKernel, name, why);
    }

    pub(super) fn add_loose(&mut self, set: &LooseSet<'_>, asked: &Asked) {
        let is_built = self.origin(&set.files[0].entry) == Some(&Origin::Built);
        self.add_code(None, &set.name, &set.files, asked, |device| set.judge(device, is_built));
    }

    fn add_code(
        &mut self,
        id: Option<FileId>,
        name: &str,
        files: &[&File],
        asked: &Asked,
        judge: impl Fn(&Device) -> Assessment,
    ) {
        let row = self.grid.row(id, name, asked.is_survey());
        for (at, device) in self.devices.iter().enumerate().filter(|(_, d)| d.target != Target::Cpu)
        {
            let mut assessment = judge(device);
            let is_for_it = |built| gpu::overlap(built, device.target);
            let mut objects = files.iter().flat_map(|file| file.objects());
            let has_some = objects.any(|object| {
                device.can_run(object) || gpu::built_for(&object.target).is_some_and(is_for_it)
            });
            if asked.is_survey() && (has_some || assessment.coverage < Coverage::Missing) {
                // Code for a GPU that is not whole may be meant, as nobody asked for that GPU.
                let lacks =
                    assessment.findings.iter_mut().filter(|f| f.code == Code::MissingTarget);
                lacks.for_each(|finding| finding.severity = Severity::Warning);
            } else if !asked.has(device.target) {
                if assessment.coverage == Coverage::Missing {
                    row.not_built_for(at);
                }
                continue;
            }
            self.found.add(row.take(at, assessment));
        }
        if !asked.is_survey() && files.iter().all(|file| self.is_ours(file)) {
            let devices: Vec<_> = asked.0.iter().copied().map(Device::new).collect();
            self.found.add(code::extra_targets(name, files, &devices));
        }
    }

    pub(super) fn add_data(&mut self, data: &dyn GpuData, asked: &Asked, memo: &Memo) {
        let host = data.host().map(|id| &self.install.files[id]);
        let is_ours = host.is_none_or(|host| self.is_ours(host));
        let row = self.grid.row(data.host(), data.name(), asked.is_survey());
        let with_code = host.filter(|host| !host.units.is_empty());
        let named = data.targets();
        let (mut columns, mut gpus) = (Vec::new(), Vec::new());
        for (at, device) in self.devices.iter().enumerate() {
            // With `cpu`, a library that was built for GPUs has only its symbols checked.
            if with_code.is_some() && device.target == Target::Cpu {
                continue;
            }
            let is_expected = should_have_data(with_code, &named, device);
            if asked.has(device.target) || (asked.is_survey() && is_expected) {
                let members = device.members();
                columns.extend(members.iter().map(|_| at));
                gpus.extend(members);
            } else if !is_expected {
                row.not_built_for(at);
            }
        }
        for (at, followed) in columns.into_iter().zip(memo.follow(data, self.install, &gpus)) {
            self.found.report.checked.solutions += followed.solutions;
            self.kernel_files.extend(followed.files);
            self.found.add(row.take(at, followed.assessment));
        }
        if asked.is_survey() && gpus.is_empty() && named.is_empty() && host.is_some() {
            self.found.add([data.absence()]);
        }
        let is_wanted = |target: Target| {
            data.companions(target).into_iter().chain([target]).any(|gpu| asked.concerns(Some(gpu)))
        };
        let extra = named.into_iter().filter(|&target| is_ours && !is_wanted(target));
        self.found.add(extra.map(|target| code::extra_target(data.name(), target)));
    }

    /// Looks for damage in the judged GPUs' code files that no index led to, and lists them all.
    pub(super) fn finish(mut self, demand: &Demand) -> Grid {
        let install = self.install;
        let remaining = install.kernel_files.values().filter(|entry| {
            let name = file_name(entry.name.as_ref());
            name.ends_with("co")
                && !self.kernel_files.contains_key(&entry.path)
                && demand
                    .of_path(install, entry)
                    .concerns(gpu::named_in(&name).map(|named| named.1))
        });
        let remaining = remaining.collect::<Vec<_>>().into_par_iter();
        let files: Vec<_> = remaining.map(|entry| File::read_code(entry.clone(), &[])).collect();
        for file in files {
            self.report_problems(&file, &demand.of_path(install, &file.entry));
            self.kernel_files.insert(file.entry.path.clone(), file.report());
        }
        let read = self.kernel_files.into_iter();
        let subjects = read.filter(|(path, _)| install.kernel_files.contains_key(path));
        self.found.report.files.extend(subjects.map(|(_, file)| file));
        self.grid
    }
}

/// With no request: whether the lack of per-GPU files for a GPU is a fault. Generic code does not
/// promise files for every member of its family, but it does for one.
fn should_have_data(host: Option<&File>, named: &BTreeSet<Target>, device: &Device) -> bool {
    let Some(host) = host else { return named.contains(&device.target) };
    let runnable = host.units.iter().filter_map(|unit| gpu::choose(&unit.bundle, device.modes[0]));
    runnable.filter_map(|object| gpu::built_for(&object.target)).any(|built| {
        gpu::without_features(built) == device.target
            || named.contains(&device.target)
            || !named.iter().any(|&other| gpu::overlap(other, built))
    })
}
