//! Symbols that an install must export, and really implement.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::list::SymbolList;
use crate::install::{Install, Layout};
use crate::{Code, Contract, Error, Finding, Report};

pub(super) struct Requirement {
    list: SymbolList,
    prefix: Option<PathBuf>,
}

impl Requirement {
    pub(super) fn new(contract: &Contract, layout: &Layout) -> Result<Self, Error> {
        let prefix = contract.prefix.as_deref().map(|prefix| layout.locate(prefix)).transpose()?;
        Ok(Self { list: SymbolList::read(&contract.symbols)?, prefix })
    }
}

pub(super) fn check(install: &Install, requirements: &[Requirement], report: &mut Report) {
    let (mut required, mut failed) = (BTreeSet::new(), BTreeSet::new());
    for Requirement { list, prefix } in requirements {
        let libraries = super::libraries_under(install, prefix.as_deref());
        let offers: Vec<(_, Vec<_>)> = libraries
            .map(|(file, binary)| {
                (file, binary.symbols().exports().filter(|s| list.matches(s.name())).collect())
            })
            .collect();
        let mut findings = Vec::new();
        for (file, symbols) in &offers {
            required.extend(symbols.iter().map(|symbol| crate::text(symbol.name())));
            findings.extend(super::stub_findings(file, symbols.clone()));
        }
        // The library that has most of the contract is the one that should have the rest.
        let likeliest = offers
            .iter()
            .max_by_key(|offer| offer.1.len())
            .filter(|offer| offers.len() == 1 || !offer.1.is_empty());
        let file = likeliest.map(|offer| offer.0.name().to_owned());
        for symbol in list.unmatched(offers.iter().flat_map(|offer| offer.1.iter().copied())) {
            let message = format!("{symbol} is required, and no library exports it");
            findings.push(Finding {
                file: file.clone(),
                ..Finding::new(Code::MissingExport, message).symbol(symbol)
            });
        }
        failed.extend(findings.iter().filter_map(|finding| finding.symbol.clone()));
        report.findings.append(&mut findings);
    }
    report.checked.required = required.union(&failed).count();
    report.checked.required_found = required.difference(&failed).count();
}
