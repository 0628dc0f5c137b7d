//! The checks: promises and facts in, findings out.

mod alternatives;
mod contents;
pub(crate) mod coverage;
mod data;
mod dev_files;
mod device;
mod externals;
mod loader;
pub mod loading;
mod needs;
mod reading;
mod runtime;
mod symbols;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use gfxforge_archive::Wanted;

use crate::install::{Depth, File, Install, Shelf};
use crate::{Error, Examination, FORMAT, Options, Promise};
use alternatives::Alternatives;
use data::Memo;
use loader::{Assumed, Declared, Loader, Process};

/// Checks each promise. A fault is a finding; an `Error` means that the request was wrong.
pub fn examine(promises: &[Promise], options: &Options) -> Result<Examination, Error> {
    examine_with(promises, options, &Examiner { shelf: Shelf::default(), memo: Memo::default() })
}

/// Examines many installs that share files, and reads each file once. The files must not change.
pub struct Examiner {
    shelf: Shelf,
    memo: Memo,
}

impl Default for Examiner {
    fn default() -> Self {
        Self { shelf: Shelf::that_keeps(), memo: Memo::that_keeps() }
    }
}

impl Examiner {
    /// As [`examine`].
    pub fn examine(&self, promises: &[Promise], options: &Options) -> Result<Examination, Error> {
        examine_with(promises, options, self)
    }
}

fn examine_with(
    promises: &[Promise],
    options: &Options,
    examiner: &Examiner,
) -> Result<Examination, Error> {
    let has_left_out = AtomicBool::new(false);
    let found = examine_files(promises, options, examiner, &|path: &Path, start: &[u8]| {
        let is_wanted = reading::is_likely(promises, path, start);
        has_left_out.fetch_or(!is_wanted, Ordering::Relaxed);
        is_wanted
    })?;
    if has_left_out.into_inner() && found.report.findings.iter().any(reading::may_be_of_an_omission)
    {
        return examine_files(promises, options, examiner, &|_, _| true);
    }
    Ok(found)
}

fn examine_files(
    promises: &[Promise],
    options: &Options,
    Examiner { shelf, memo }: &Examiner,
    is_wanted: Wanted<'_>,
) -> Result<Examination, Error> {
    let assumed = Assumed::new(&options.assume)?;
    let mut install =
        Install::open_with(promises, options, Depth::Judge, shelf.clone(), is_wanted)?;
    let alternatives = Alternatives::choose(&mut install, promises, &assumed);
    let names: Vec<_> = promises.iter().map(|promise| promise.name.as_str()).collect();
    let mut found = Examination { subject: names.join(", "), ..Examination::default() };
    found.add(std::mem::take(&mut install.findings));

    let declared = Declared::all(&install, promises)?;
    let mut loader = Loader::new(&mut install, &declared, assumed, options)?;
    let mut processes = loader.processes();
    if externals::adopt(loader.install, promises, &processes)? {
        processes = loader.processes();
    }
    externals::claim_loaded(loader.install, promises, &processes);

    check_loading(loader.install, promises, &processes, &mut found);
    symbols::check(&mut loader, promises, &processes, options, &mut found)?;
    coverage::check(&mut install, promises, &processes, options, memo, &mut found)?;
    contents::check(&install, promises, &mut found);
    found.add(dev_files::check(&install));
    needs::list(&install, &processes, &mut found);
    alternatives.settle(&install, &processes, &mut found.report);

    let report = &mut found.report;
    report.format = FORMAT;
    for (_, file) in install.subjects() {
        report.checked.registered_kernels += file.registered_kernels();
        report.files.push(file.report());
    }
    report.files.sort_by(|a, b| a.path.cmp(&b.path));
    report.checked.code_objects =
        report.files.iter().flat_map(|file| &file.device_code).map(|code| code.bundles).sum();
    Ok(found)
}

fn check_loading(
    install: &Install,
    promises: &[Promise],
    processes: &[Process],
    found: &mut Examination,
) {
    found.add(loader::missing_libraries(install, processes));
    found.add(processes.iter().filter_map(|process| runtime::second_copy(install, process)));
    let subjects = install.subjects().map(|(_, file)| file);
    let is_ours =
        |file: &&File| install.owner(&file.entry).is_none_or(|at| !promises[at].is_external());
    found.add(subjects.filter(is_ours).filter_map(loader::executable_stack));
}
