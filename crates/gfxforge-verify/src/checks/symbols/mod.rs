//! Symbols: imports as the loader binds them, exports against contracts, and consumers.

mod clashes;
mod consumer;
mod contract;
mod hosts;
mod imports;
mod lookups;
mod opened;
mod stubs;

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::loader::{Loader, Process};
use crate::install::Install;
use crate::{Code, Error, Examination, FileKind, Finding, Options, Promise};

pub(super) fn check(
    loader: &mut Loader<'_>,
    promises: &[Promise],
    processes: &[Process],
    options: &Options,
    found: &mut Examination,
) -> Result<(), Error> {
    let rules = imports::Rules::new(options)?;
    for process in processes {
        found.add(opened::check_known_pairs(loader, process, &rules));
    }
    for declared in loader.declared {
        found.add(opened::check_declared(loader.install, processes, declared));
    }
    for (at, promise) in promises.iter().enumerate() {
        for consumption in &promise.consumes {
            let mut ledger = consumer::Ledger::new(promises, at, consumption)?;
            match &consumption.opens {
                Some(library) => lookups::check(loader, processes, library, &mut ledger)?,
                None => consumer::check(loader, &mut ledger)?,
            }
            ledger.close(found);
        }
    }
    let install = &*loader.install;
    contract::check(install, promises, found)?;
    check_imports(install, processes, &rules, found);
    found.add(clashes::check(install, processes, &rules));
    note_gaps(install, found);

    let checked = found.report.checked;
    if !options.symbols.is_empty() && checked.imports + checked.required == 0 {
        let message =
            format!("no import matches {}, so no symbol was checked", options.symbols.join(" or "));
        found.add([Finding::new(Code::NotChecked, message)]);
    }
    Ok(())
}

fn check_imports(
    install: &Install,
    processes: &[Process],
    rules: &imports::Rules,
    found: &mut Examination,
) {
    let hosts = hosts::Hosts::of(install, processes);
    let resolutions: Vec<_> = processes
        .par_iter()
        .map(|process| imports::check(install, process, rules, &hosts))
        .collect();
    let mut worst = BTreeMap::new();
    for resolution in resolutions {
        found.add(resolution.findings);
        for (file, resolved, failed) in resolution.counts {
            let counts = worst.entry(file).or_insert((failed, resolved));
            *counts = (failed, resolved).max(*counts);
        }
    }
    let checked = &mut found.report.checked;
    checked.binaries = worst.len();
    checked.imports = worst.values().map(|(failed, resolved)| failed + resolved).sum();
    checked.imports_resolved = worst.values().map(|counts| counts.1).sum();
}

fn note_gaps(install: &Install, found: &mut Examination) {
    for (_, file) in install.subjects() {
        if file.kind == FileKind::Object {
            for code in [Code::UnresolvedSymbol, Code::StubExport] {
                found.cannot_look_for(code, file.name(), "it is not linked yet");
            }
        } else if file.binary.as_ref().is_some_and(|binary| !stubs::can_be_found_in(binary)) {
            found.cannot_look_for(Code::StubExport, file.name(), "its instructions are not known");
        }
    }
}
