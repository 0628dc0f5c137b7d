//! A consumer that opens its provider with `dlopen`, and looks its symbols up by name.

use std::collections::BTreeSet;

use super::consumer::Ledger;
use super::opened::absent_symbol;
use crate::checks::loader::{Loader, Opener, Process};
use crate::install::{File, FileId, Install};
use crate::names::text;
use crate::symbol_list::SymbolList;
use crate::{Code, Error, Finding, SymbolSource};

pub(super) fn check(
    loader: &mut Loader<'_>,
    processes: &[Process],
    library: &str,
    ledger: &mut Ledger<'_>,
) -> Result<(), Error> {
    let list = SymbolList::read(&SymbolSource::Globs(ledger.request.symbols.clone()))?;
    let files = ledger.files(loader.install)?;
    let spelled: BTreeSet<String> =
        files.iter().flat_map(|&id| spelled_out(&loader.install.files[id], ledger)).collect();

    let declared = loader.declared.iter().filter(|each| {
        each.library == library
            && matches!(each.opener, Opener::Package(at, _) if at == ledger.package)
    });
    let openers = declared.flat_map(|each| each.openers(loader.install, processes));
    let mut uses: Vec<_> = openers.map(|(file, scope)| (file.name().to_owned(), scope)).collect();
    if uses.is_empty() {
        // A script or an rlib has no RUNPATH: whoever runs it puts the provider on the path.
        let name = ledger.name;
        let prefix = ledger.provider_prefix(loader.install);
        let opened = prefix.and_then(|prefix| loader.open_in(&prefix, library));
        let process = opened.and_then(|id| loader.load(id, None));
        if process.is_none() {
            let message = format!("{name} opens {library}, which is not found");
            ledger
                .findings
                .push(Finding::new(Code::MissingLibrary, message).file(name).library(library));
        }
        uses.push((name.to_owned(), process.map(|process| process.closure(0))));
    }
    for (opener, scope) in uses {
        match scope {
            Some(scope) => {
                let exported = look_up(loader.install, &opener, &scope, &list, &spelled, ledger);
                let unmatched =
                    list.unmatched(exported.iter().chain(&spelled).map(String::as_bytes));
                for symbol in spelled.difference(&exported).map(String::as_str).chain(unmatched) {
                    ledger.fail(absent_symbol(&opener, library, symbol));
                }
            }
            None => ledger.request.symbols.iter().for_each(|symbol| ledger.lose(symbol)),
        }
    }
    Ok(())
}

/// Binds the names that the opener looks up, and returns all that the list matches in `scope`.
fn look_up(
    install: &Install,
    opener: &str,
    scope: &[FileId],
    list: &SymbolList,
    spelled: &BTreeSet<String>,
    ledger: &mut Ledger<'_>,
) -> BTreeSet<String> {
    // Where the opener spells out what a glob stands for, the glob's other matches are not used.
    let explained: BTreeSet<usize> =
        spelled.iter().flat_map(|name| list.matching(name.as_bytes())).collect();
    let mut exported = BTreeSet::new();
    for file in scope.iter().map(|&id| &install.files[id]) {
        for symbol in file.binary.iter().flat_map(|binary| binary.symbols().exports()) {
            let patterns: Vec<usize> = list.matching(symbol.name()).collect();
            if patterns.is_empty() || !exported.insert(text(symbol.name())) {
                continue;
            }
            if spelled.contains(&text(symbol.name()))
                || patterns.iter().any(|at| !explained.contains(at))
            {
                ledger.bound(install, opener, file, symbol);
            }
        }
    }
    exported
}

/// The names among a binary's strings that the consumer's globs match.
fn spelled_out(file: &File, ledger: &Ledger<'_>) -> Vec<String> {
    let Some(elf) = file.binary.as_ref().and_then(|binary| binary.elf()) else { return Vec::new() };
    let starts =
        ledger.request.symbols.iter().filter_map(|glob| glob.split(['*', '?', '[', '{']).next());
    let is_name = |word: &&[u8]| {
        word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !word.ends_with(b"_")
    };
    let is_own =
        |word: &[u8]| file.binary.iter().any(|binary| binary.symbols().export(word).is_some());
    let words = starts.filter(|start| !start.is_empty()).flat_map(|start| elf.strings_from(start));
    words
        .filter(is_name)
        .filter(|word| ledger.wanted.matches(word) && !is_own(word))
        .map(text)
        .collect()
}
