//! Symbols that a package must export, and really implement.

use std::collections::BTreeSet;

use super::stubs;
use crate::install::{File, Install};
use crate::names::text;
use crate::symbol_list::SymbolList;
use crate::{Code, Error, Examination, FileKind, Finding, Promise};

pub(super) fn check(
    install: &Install,
    promises: &[Promise],
    found: &mut Examination,
) -> Result<(), Error> {
    let (mut required, mut failed) = (BTreeSet::new(), BTreeSet::new());
    for (at, promise) in promises.iter().enumerate() {
        let offering = offering(install, at);
        for source in &promise.exports {
            let list = SymbolList::read(source)?;
            // Where nothing was found, that alone is the news.
            if promise.contains.is_none()
                && install.files.is_empty()
                && install.kernel_files.is_empty()
            {
                continue;
            }
            let mut findings = Vec::new();
            let offers: Vec<_> =
                offering.iter().map(|&file| (file, offer(file, &list, &mut findings))).collect();
            let names = || offers.iter().flat_map(|offer| &offer.1);
            required.extend(names().cloned());
            // The library that has most of the contract is the one that should have the rest.
            let likeliest = offers
                .iter()
                .max_by_key(|offer| offer.1.len())
                .filter(|offer| offers.len() == 1 || !offer.1.is_empty());
            let file = likeliest.map(|offer| offer.0.name().to_owned());
            for symbol in list.unmatched(names().map(String::as_bytes)) {
                let message = format!("{symbol} is required, and no library exports it");
                findings.push(Finding {
                    file: file.clone(),
                    ..Finding::new(Code::MissingExport, message).symbol(symbol)
                });
            }
            failed.extend(findings.iter().filter_map(|finding| finding.symbol.clone()));
            found.add(findings);
        }
    }
    found.report.checked.required = required.union(&failed).count();
    found.report.checked.required_found = required.difference(&failed).count();
    Ok(())
}

/// A package's shared libraries. Its static ones count only where it has no others, so that an
/// archive never covers for the library that programs load.
pub(super) fn offering(install: &Install, package: usize) -> Vec<&File> {
    let of_kind = |kind| -> Vec<&File> {
        let files = install.files.iter().filter(|file| file.kind == kind);
        let package = &install.packages[package];
        // A file that it holds, and that is no subject, was left out on purpose.
        let counts = |file: &&File| file.is_subject || !package.holds(&file.entry);
        files.filter(|file| package.provides(&file.entry)).filter(counts).collect()
    };
    Some(of_kind(FileKind::Library))
        .filter(|shared| !shared.is_empty())
        .unwrap_or_else(|| of_kind(FileKind::Object))
}

/// The names on the list that a file defines. Those that are stubs get a finding.
fn offer(file: &File, list: &SymbolList, findings: &mut Vec<Finding>) -> Vec<String> {
    let Some(binary) = &file.binary else {
        let defined = file.link_symbols().defined.into_iter();
        return defined.filter(|name| list.matches(name.as_bytes())).collect();
    };
    let symbols: Vec<_> = binary.symbols().exports().filter(|s| list.matches(s.name())).collect();
    let names = symbols.iter().map(|symbol| text(symbol.name())).collect();
    findings.extend(stubs::findings(file, symbols));
    names
}
