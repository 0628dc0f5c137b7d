//! Libraries that are opened at run time, which no `DT_NEEDED` entry shows.

use std::collections::BTreeSet;

use super::imports::Rules;
use super::list::SymbolList;
use super::loader::{Loader, Process};
use crate::globs::Globs;
use crate::install::{File, FileId, Install, file_name};
use crate::{Code, Error, Finding, RuntimeLibrary, Severity, text};

/// The opener, the library that it opens, and how the functions that it looks up begin.
const KNOWN_PAIRS: &[(&str, &str, &str)] = &[
    ("libhipblas.so", "librocsolver.so", "rocsolver_"),
    ("librocsolver.so", "librocsparse.so", "rocsparse_"),
];

/// A pair that the user declared. It is held to the same standard as a needed library.
pub(super) struct Declared {
    pattern: String,
    opener: Globs,
    pub(super) library: String,
    symbols: Option<SymbolList>,
}

impl Declared {
    pub(super) fn new(request: &RuntimeLibrary) -> Result<Self, Error> {
        Ok(Self {
            pattern: request.opener.clone(),
            opener: Globs::new(
                std::slice::from_ref(&request.opener),
                "the opener of a run-time library",
            )?,
            library: request.library.clone(),
            symbols: request.symbols.as_ref().map(SymbolList::read).transpose()?,
        })
    }

    pub(super) fn is_opened_by(&self, file: &File) -> bool {
        let mut names =
            [file.soname(), file.name().to_owned(), file_name(&file.entry.path)].into_iter();
        file.binary.is_some() && names.any(|name| self.opener.matches(name.as_bytes()))
    }

    pub(super) fn check(
        &self,
        install: &Install,
        processes: &[Process],
        findings: &mut Vec<Finding>,
    ) {
        let members = processes
            .iter()
            .flat_map(|process| process.members.iter().map(move |member| (process, member)));
        let mut openers =
            members.filter(|(_, member)| self.is_opened_by(&install.files[member.file])).peekable();
        if openers.peek().is_none() {
            let message = format!(
                "no file matches `{}`, which is declared to open {}",
                self.pattern, self.library
            );
            findings.push(Finding::new(Code::NotChecked, message).library(&self.library));
        }
        for (process, member) in openers {
            let (Some(&Some(opened)), Some(list)) =
                (member.needs.get(&self.library), &self.symbols)
            else {
                continue;
            };
            // `dlsym` searches the library and all that it needs.
            let mut scope = vec![opened];
            let mut at = 0;
            while let Some(&next) = scope.get(at) {
                let needs = process.members[next].needs.values().flatten();
                scope.extend(needs.filter(|need| !scope.contains(need)).collect::<Vec<_>>());
                at += 1;
            }
            let binaries = scope
                .iter()
                .filter_map(|&at| install.files[process.members[at].file].binary.as_ref());
            let opener = &install.files[member.file];
            let unmatched = list.unmatched(binaries.flat_map(|binary| binary.symbols().exports()));
            findings.extend(unmatched.map(|symbol| absent_symbol(opener, &self.library, symbol)));
        }
    }
}

fn absent_symbol(opener: &File, library: &str, symbol: &str) -> Finding {
    let message = format!(
        "{} looks {symbol} up in {library} at run time, and it is not there",
        opener.name()
    );
    Finding::new(Code::UnresolvedSymbol, message)
        .file(opener.name())
        .library(library)
        .symbol(symbol)
}

/// Warns of the built-in pairs, whose openers work without the library except for a few functions.
pub(super) fn check_known_pairs(
    loader: &mut Loader<'_>,
    process: &Process,
    rules: &Rules,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (at, member) in process.members.iter().enumerate() {
        let Some((names, symbols)) = known_use(loader.install, member.file) else { continue };
        if names.iter().any(|name| member.needs.contains_key(name)) {
            continue;
        }
        let found = names.iter().find_map(|name| Some((name, loader.open(process, at, name)?)));
        let opener = &loader.install.files[member.file];
        match (found, names.last()) {
            (Some((library, id)), _) => {
                let Some(binary) = &loader.install.files[id].binary else { continue };
                let wanted = symbols.iter().filter(|symbol| rules.covers(symbol.as_bytes()));
                let absent =
                    wanted.filter(|symbol| binary.symbols().export(symbol.as_bytes()).is_none());
                findings.extend(absent.map(|symbol| absent_symbol(opener, library, symbol)));
            }
            (None, Some(library)) => {
                let message = format!(
                    "{} opens {library} at run time for some functions, and it is not found",
                    opener.name()
                );
                findings.push(
                    Finding::new(Code::MissingLibrary, message)
                        .file(opener.name())
                        .library(library),
                );
            }
            (None, None) => {}
        }
    }
    findings.into_iter().map(|finding| finding.severity(Severity::Warning)).collect()
}

/// The library names and function names that a known opener holds as strings.
fn known_use(install: &Install, id: FileId) -> Option<(BTreeSet<String>, BTreeSet<String>)> {
    let file = &install.files[id];
    let soname = file.soname();
    let &(_, library, prefix) = KNOWN_PAIRS.iter().find(|pair| soname.starts_with(pair.0))?;
    let elf = file.binary.as_ref()?.elf()?;
    let words = |start, others: &[u8]| {
        let is_word = |word: &&[u8]| {
            word.iter().all(|byte| byte.is_ascii_alphanumeric() || others.contains(byte))
        };
        elf.strings_from(start).filter(is_word).map(text).collect::<BTreeSet<_>>()
    };
    let mut functions = words(prefix, b"_");
    functions.retain(|name| !name.ends_with('_') && !name.contains("_status_"));
    Some((words(library, b"."), functions))
}
