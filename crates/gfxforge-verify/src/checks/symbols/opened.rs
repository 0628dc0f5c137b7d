//! Libraries that are opened at run time, which no `DT_NEEDED` entry shows.

use std::collections::BTreeSet;

use super::imports::Rules;
use crate::checks::loader::{Declared, Loader, Opener, Process};
use crate::install::{FileId, Install};
use crate::names::text;
use crate::{Code, Finding, Severity};

/// The opener, the library that it opens, and how the functions that it looks up begin.
const KNOWN_PAIRS: &[(&str, &str, &str)] = &[
    ("libhipblas.so", "librocsolver.so", "rocsolver_"),
    ("librocsolver.so", "librocsparse.so", "rocsparse_"),
];

/// Checks the symbols that a declared opener looks up.
pub(super) fn check_declared(
    install: &Install,
    processes: &[Process],
    declared: &Declared,
) -> Vec<Finding> {
    let Opener::Named(pattern, _) = &declared.opener else { return Vec::new() };
    let library = &declared.library;
    let mut openers = declared.openers(install, processes).peekable();
    if openers.peek().is_none() {
        let message = format!("no file matches `{pattern}`, which is declared to open {library}");
        return vec![Finding::new(Code::NotChecked, message).library(library)];
    }
    let mut findings = Vec::new();
    for (opener, scope) in openers {
        let (Some(scope), Some(list)) = (scope, &declared.symbols) else { continue };
        let binaries = scope.iter().filter_map(|&id| install.files[id].binary.as_ref());
        let exports = binaries.flat_map(|binary| binary.symbols().exports());
        let unmatched = list.unmatched(exports.map(|symbol| symbol.name()));
        findings.extend(unmatched.map(|symbol| absent_symbol(opener.name(), library, symbol)));
    }
    findings
}

pub(super) fn absent_symbol(opener: &str, library: &str, symbol: &str) -> Finding {
    let message =
        format!("{opener} looks {symbol} up in {library} at run time, and it is not there");
    Finding::new(Code::UnresolvedSymbol, message).file(opener).library(library).symbol(symbol)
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
                findings.extend(absent.map(|symbol| absent_symbol(opener.name(), library, symbol)));
            }
            (None, Some(library)) if loader.assumed.covers(library) => {}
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
