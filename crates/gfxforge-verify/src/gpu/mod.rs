//! The device side: each library's code and kernel files against each GPU.

mod code;
mod device;
mod grid;
mod runtime;
pub(crate) mod tensile;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gfxforge_inspect::Problem;
use gfxforge_target::Target;
use rayon::prelude::*;

use code::LooseSet;
use device::Device;
use grid::Row;
use runtime::Needs;
use tensile::KernelLibrary;

use crate::install::{File, FileId, Install, file_name};
use crate::symbols::Process;
use crate::{Code, Coverage, Error, FileKind, FileReport, Finding, Options, Report, Severity};

/// How one thing serves one GPU.
struct Verdict {
    coverage: Coverage,
    findings: Vec<Finding>,
    needs: Needs,
}

impl Verdict {
    fn new(needs: Needs) -> Self {
        Self { coverage: Coverage::Full, findings: Vec::new(), needs }
    }

    fn add(&mut self, coverage: Coverage, finding: Finding) {
        self.coverage = self.coverage.max(coverage);
        self.findings.push(finding);
    }

    fn merge(&mut self, other: Self) {
        self.coverage = self.coverage.max(other.coverage);
        self.findings.extend(other.findings);
        self.needs.add(other.needs);
    }

    /// A file's problems are reported once, and not for each GPU, but they show in each cell.
    fn note_problems(&mut self, file: &File) {
        self.coverage = file.problems().map(Coverage::from).fold(self.coverage, Coverage::max);
    }
}

impl From<&Problem> for Coverage {
    fn from(problem: &Problem) -> Self {
        match problem {
            Problem::Damaged(_) => Self::Missing,
            Problem::Unsupported(_) => Self::Unchecked,
        }
    }
}

struct Check<'a> {
    install: &'a Install,
    options: &'a Options,
    /// The requested targets, or with none all that something has code for.
    devices: Vec<Device>,
    report: &'a mut Report,
    /// The Tensile files that were read.
    kernel_files: BTreeMap<PathBuf, FileReport>,
}

/// Adds the device findings, the damaged files and the grid to `report`.
pub(crate) fn check(
    install: &mut Install,
    processes: &[Process],
    options: &Options,
    report: &mut Report,
) -> Result<(), Error> {
    let mut in_play: BTreeSet<FileId> = install.subjects().map(|(id, _)| id).collect();
    in_play.extend(processes.iter().flat_map(Process::files));
    let libraries = kernel_libraries(install, processes, &in_play, options)?;
    for folder in libraries.iter().flat_map(|library| &library.1.folders) {
        in_play.extend(
            folder.file(&install.layout, tensile::TRANSFORM).and_then(|path| install.load(&path)),
        );
    }
    let install = &*install;
    let files = || in_play.iter().map(|&id| (id, &install.files[id]));

    let mut targets = options.targets.clone();
    if targets.is_empty() {
        let of_code = files()
            .flat_map(|(_, file)| file.objects())
            .filter_map(|object| device::built_for(&object.target));
        let all = of_code.chain(libraries.iter().flat_map(|library| library.1.targets()));
        let gpus = all.flat_map(|target| Device::new(device::without_features(target)).members());
        targets.extend(gpus.map(|device| device.target).collect::<BTreeSet<_>>());
    }
    let devices = targets.into_iter().map(Device::new).collect();
    let mut check = Check { install, options, devices, report, kernel_files: BTreeMap::new() };

    let mut rows = Vec::new();
    for (id, file) in files() {
        check.report_problems(file);
        if !file.units.is_empty() && file.kind != FileKind::DeviceCode {
            let row = check.row(Some(id), file.name(), &[file], |device| {
                code::judge(file, device, options.loader_only)
            });
            check.report_blind_spots(file, &row);
            rows.push(row);
        }
    }
    for set in LooseSet::gather(
        files().map(|(_, file)| file).filter(|file| file.kind == FileKind::DeviceCode),
    ) {
        rows.push(
            check.row(None, &set.name, &set.files, |device| set.judge(device, options.loader_only)),
        );
    }
    for (owner, library) in &libraries {
        let row = check.kernel_library(*owner, library);
        grid::add(&mut rows, row);
    }
    check.read_remaining_kernel_files();
    check.report_runtimes(&rows, processes);
    check.finish(rows, processes);
    Ok(())
}

/// Each kernel library, with the host library that loads it.
fn kernel_libraries(
    install: &Install,
    processes: &[Process],
    in_play: &BTreeSet<FileId>,
    options: &Options,
) -> Result<Vec<(Option<FileId>, KernelLibrary)>, Error> {
    let layout = &install.layout;
    let overrides = layout.option_folders(&options.tensile_dir)?;
    let owners: Vec<_> =
        in_play.iter().filter_map(|&id| Some((id, install.files[id].tensile.as_ref()?))).collect();
    if owners.is_empty() {
        let unowned = KernelLibrary::unowned(
            layout,
            install.kernel_files.keys().map(PathBuf::as_path),
            &overrides,
        );
        return Ok(unowned.into_iter().map(|library| (None, library)).collect());
    }
    let kinds = tensile::kinds(owners.iter().map(|owner| owner.1));
    let library = |&(id, loader): &(FileId, _)| {
        let members = processes
            .iter()
            .flat_map(|process| &process.members)
            .filter(|member| member.file == id);
        let file = &install.files[id];
        let origins: Vec<_> =
            members.flat_map(|member| member.origins.clone()).chain(file.folders()).collect();
        (Some(id), KernelLibrary::of(layout, file.name(), loader, &origins, &overrides, kinds))
    };
    Ok(owners.iter().map(library).collect())
}

impl Check<'_> {
    fn is_survey(&self) -> bool {
        self.options.targets.is_empty()
    }

    /// Whether a file of device code is for a GPU that is judged, going by its name.
    fn is_relevant(&self, named: Option<Target>) -> bool {
        self.is_survey()
            || named.is_none_or(|named| {
                self.options.targets.iter().any(|&target| device::overlap(named, target))
            })
    }

    fn report_problems(&mut self, file: &File) {
        if matches!(file.kind, FileKind::DeviceCode | FileKind::Kpack)
            && !self.is_relevant(code::named_for(file))
        {
            return;
        }
        let mut findings: Vec<_> =
            file.problems().map(|problem| crate::problem_finding(file.name(), problem)).collect();
        for (path, problem) in &file.archive_problems {
            if self.is_relevant(device::named_in(&file_name(path)).map(|named| named.1)) {
                findings.push(crate::problem_finding(&self.install.entry(path).name, problem));
            }
        }
        if file.kind == FileKind::DeviceCode {
            findings.extend(code::mislabelled(file));
        }
        let is_unknown = |object| device::built_for(object).is_none();
        if self.is_survey()
            && file.objects().next().is_some()
            && file.objects().all(|object| is_unknown(&object.target))
        {
            let problem = Problem::Unsupported(format!(
                "its targets are not known ({})",
                code::targets_of(file)
            ));
            findings.push(crate::problem_finding(file.name(), &problem));
        }
        self.report.findings.append(&mut findings);
    }

    /// Says what a file's row alone would leave unsaid.
    fn report_blind_spots(&mut self, file: &File, row: &Row) {
        let name = file.name();
        if self.is_survey()
            && file.problems().next().is_none()
            && file.objects().all(|object| device::built_for(&object.target).is_some())
            && row.cells.iter().all(|&cell| cell == Coverage::Missing)
        {
            let message = match file.objects().next() {
                Some(_) => format!(
                    "{name} is whole for no GPU (it has some code for {})",
                    code::targets_of(file)
                ),
                None => format!("{name} registers device code, and none is found for any GPU"),
            };
            let finding = Finding::new(Code::MissingTarget, message).severity(Severity::Warning);
            self.report.findings.push(finding.file(name));
        }
        if file.has_untraced_kernels && self.options.deny.contains(&Code::MissingKernel) {
            let why = "the code that registers its kernels could not be followed";
            self.report
                .findings
                .push(crate::problem_finding(name, &Problem::Unsupported(why.into())));
        }
    }

    fn row(
        &mut self,
        file: Option<FileId>,
        name: &str,
        files: &[&File],
        judge: impl Fn(&Device) -> Verdict,
    ) -> Row {
        let mut row = Row::new(file, name, self.devices.len());
        for (at, device) in
            self.devices.iter().enumerate().filter(|(_, device)| device.target != Target::Cpu)
        {
            let mut verdict = judge(device);
            // With no request, a GPU that is not served is no fault.
            verdict.findings.retain(|finding| {
                !self.options.targets.is_empty() || finding.code == Code::NotChecked
            });
            self.report.findings.extend(row.take(at, verdict));
        }
        if !self.is_survey() && files.iter().all(|file| file.is_subject) {
            self.report.findings.extend(code::extra_targets(name, files, &self.devices));
        }
        row
    }

    fn kernel_library(&mut self, owner: Option<FileId>, library: &KernelLibrary) -> Row {
        let mut row = Row::new(owner, &library.owner, self.devices.len());
        let host = owner.map(|id| &self.install.files[id]).filter(|host| !host.units.is_empty());
        let named = library.targets();
        let (mut columns, mut gpus) = (Vec::new(), Vec::new());
        for (at, device) in self.devices.iter().enumerate() {
            match host {
                // With `cpu`, a library that was built for GPUs has only its symbols checked.
                Some(_) if device.target == Target::Cpu => {}
                _ if self.is_survey() && !should_have_kernels(host, &named, device) => {
                    row.cells[at] = Coverage::Missing
                }
                _ => device.members().into_iter().for_each(|gpu| {
                    columns.push(at);
                    gpus.push(gpu);
                }),
            }
        }
        for (at, outcome) in columns.into_iter().zip(tensile::follow(self.install, library, &gpus))
        {
            self.report.checked.solutions += outcome.solutions;
            self.kernel_files.extend(outcome.files);
            self.report.findings.extend(row.take(at, outcome.verdict));
        }
        if self.is_survey() && gpus.is_empty() && named.is_empty() && owner.is_some() {
            let message =
                format!("{} loads Tensile files, and none are where it looks", library.owner);
            self.report
                .findings
                .push(Finding::new(Code::MissingKernelLibrary, message).file(&library.owner));
        }
        if owner.is_none_or(|id| self.install.files[id].is_subject) {
            let extra: Vec<_> =
                named.into_iter().filter(|&target| !self.is_relevant(Some(target))).collect();
            self.report
                .findings
                .extend(extra.into_iter().map(|target| code::extra_target(&library.owner, target)));
        }
        row
    }

    /// Looks for damage in the judged GPUs' code files that no index led to.
    fn read_remaining_kernel_files(&mut self) {
        let remaining = self.install.kernel_files.values().filter(|entry| {
            let name = file_name(entry.name.as_ref());
            name.ends_with("co")
                && !self.kernel_files.contains_key(&entry.path)
                && self.is_relevant(device::named_in(&name).map(|named| named.1))
        });
        let files: Vec<_> = remaining
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(|entry| File::read_code(entry.clone(), &[]))
            .collect();
        for file in files {
            self.report_problems(&file);
            self.kernel_files.insert(file.entry.path.clone(), file.report());
        }
    }

    fn report_runtimes(&mut self, rows: &[Row], processes: &[Process]) {
        let files = &self.install.files;
        for process in processes {
            let Some(runtime) =
                process.files().map(|id| &files[id]).find(|file| runtime::is_hip_runtime(file))
            else {
                continue;
            };
            let loaded = rows.iter().filter_map(|row| {
                Some((
                    row.file.filter(|&id| process.files().any(|member| member == id))?,
                    row.needs,
                ))
            });
            self.report
                .findings
                .extend(loaded.filter_map(|(id, needs)| needs.check(&files[id], runtime)));
        }
    }

    fn finish(self, rows: Vec<Row>, processes: &[Process]) {
        let requested_gpus = self.options.targets.iter().filter(|&&target| target != Target::Cpu);
        for target in requested_gpus.filter(|_| rows.is_empty() && !self.install.files.is_empty()) {
            // A build for a GPU that left no device code has failed. Elsewhere, it may be in another package.
            let code =
                if self.options.loader_only { Code::MissingTarget } else { Code::NotChecked };
            let message = format!(
                "there is no device code to check for {target}, in the given paths or in what they load"
            );
            self.report.findings.push(Finding::new(code, message).target(target));
        }
        let subjects = self
            .kernel_files
            .into_iter()
            .filter(|(path, _)| self.install.kernel_files.contains_key(path));
        self.report.files.extend(subjects.map(|(_, file)| file));
        let targets: Vec<_> = self.devices.iter().map(|device| device.target).collect();
        grid::fill(self.report, self.install, processes, rows, &targets);
    }
}

/// With no request: whether the lack of kernel files for a GPU is a fault. Generic code does not
/// promise files for every member of its family, but it does for one.
fn should_have_kernels(host: Option<&File>, named: &BTreeSet<Target>, device: &Device) -> bool {
    let Some(host) = host else { return named.contains(&device.target) };
    let runnable =
        host.units.iter().filter_map(|unit| device::choose(&unit.bundle, device.modes[0]));
    runnable.filter_map(|object| device::built_for(&object.target)).any(|built| {
        device::without_features(built) == device.target
            || named.contains(&device.target)
            || !named.iter().any(|&other| device::overlap(other, built))
    })
}
