//! The host side: libraries and symbols as the loader resolves them, and contracts.

mod consumer;
mod contract;
mod imports;
mod list;
mod loader;
mod opened;
mod search;

use std::collections::BTreeMap;
use std::path::Path;

use gfxforge_inspect::elf::Symbol;
use rayon::prelude::*;

pub(crate) use loader::Process;

use crate::install::{Binary, File, Install};
use crate::{Code, Error, FileKind, Finding, Options, Report};

/// The base system and the GPU runtimes, which an install is expected to take from outside.
const PLATFORM_LIBRARIES: &str = "\
    c m dl rt pthread util resolv anl mvec crypt z zstd tinfo numa elf drm drm_amdgpu \
    gcc_s stdc++ atomic gomp gfortran quadmath c++ c++abi unwind omp \
    amdhip64 hsa-runtime64 hsakmt amd_comgr hiprtc hiprtc-builtins roctx64 roctracer64 \
    rocprofiler-register rocprofiler-sdk cuda cudart cupti nvrtc nvJitLink";

pub(crate) fn is_platform_library(name: &str) -> bool {
    let stem = name.strip_prefix("lib").and_then(|rest| rest.split(".so").next());
    name.starts_with("ld-")
        || name.starts_with("ld64.")
        || PLATFORM_LIBRARIES.split(' ').any(|known| Some(known) == stem)
}

/// Adds the host findings to `report`, and returns the processes in which the subjects were judged.
pub(crate) fn check(
    install: &mut Install,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<Process>, Error> {
    let rules = imports::Rules::new(options)?;
    let declared = options
        .runtime_libraries
        .iter()
        .map(opened::Declared::new)
        .collect::<Result<Vec<_>, _>>()?;
    let requirements = options
        .require
        .iter()
        .map(|contract| contract::Requirement::new(contract, &install.layout));
    let requirements = requirements.collect::<Result<Vec<_>, _>>()?;

    let mut loader = loader::Loader::new(install, &declared, options)?;
    let processes = loader.processes();
    for process in &processes {
        report.findings.extend(opened::check_known_pairs(&mut loader, process, &rules));
    }
    for request in &options.consumers {
        report.consumers.push(consumer::check(&mut loader, request, &mut report.findings)?);
    }
    for pair in &declared {
        pair.check(install, &processes, &mut report.findings);
    }
    if !install.files.is_empty() || !install.kernel_files.is_empty() {
        contract::check(install, &requirements, report);
    }

    let outcomes: Vec<_> =
        processes.par_iter().map(|process| imports::check(install, process, &rules)).collect();
    let mut worst = BTreeMap::new();
    for outcome in outcomes {
        report.findings.extend(outcome.findings);
        for (file, resolved, failed) in outcome.counts {
            let counts = worst.entry(file).or_insert((failed, resolved));
            *counts = (failed, resolved).max(*counts);
        }
    }
    report.checked.binaries = worst.len();
    report.checked.imports = worst.values().map(|(failed, resolved)| failed + resolved).sum();
    report.checked.imports_resolved = worst.values().map(|counts| counts.1).sum();
    if !options.symbols.is_empty() && report.checked.imports + report.checked.required == 0 {
        let message =
            format!("no import matches {}, so no symbol was checked", options.symbols.join(" or "));
        report.findings.push(Finding::new(Code::NotChecked, message));
    }
    Ok(processes)
}

fn is_under(file: &File, prefix: &Path) -> bool {
    file.entry.links.iter().chain([&file.entry.path]).any(|path| path.starts_with(prefix))
}

/// The libraries under a prefix, or with none the install's own.
fn libraries_under<'i>(
    install: &'i Install,
    prefix: Option<&Path>,
) -> impl Iterator<Item = (&'i File, &'i Binary)> {
    let files = install.files.iter().filter(move |file| {
        file.kind == FileKind::Library
            && prefix.map_or(file.is_subject, |prefix| is_under(file, prefix))
    });
    files.filter_map(|file| Some((file, file.binary.as_ref()?)))
}

fn stub_findings(file: &File, symbols: Vec<Symbol<'_>>) -> impl Iterator<Item = Finding> {
    let stubs = file.binary.as_ref().map(|binary| binary.stubs(symbols)).unwrap_or_default();
    stubs.into_iter().map(|(symbol, status)| {
        let message =
            format!("{} exports {symbol}, but it only returns status {status}", file.name());
        Finding::new(Code::StubExport, message).file(file.name()).symbol(symbol)
    })
}
