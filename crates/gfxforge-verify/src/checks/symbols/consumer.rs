//! Code that must take certain symbols from one provider, and from nowhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gfxforge_inspect::elf::{self, Symbol};
use gfxforge_inspect::{Format, Problem};

use super::imports::unresolved;
use super::{contract, stubs};
use crate::checks::loader::{Binding, Loader};
use crate::globs::Globs;
use crate::install::{self, File, FileId, Install, map};
use crate::names::text;
use crate::{
    Code, ConsumerImport, ConsumerReport, Consumption, Error, Examination, FileKind, Finding,
    Promise, Severity,
};

/// Where each of one consumption's symbols was found to come from.
pub(super) struct Ledger<'a> {
    /// The consumer's promise, and its name.
    pub(super) package: usize,
    pub(super) name: &'a str,
    pub(super) request: &'a Consumption,
    provider_name: &'a str,
    pub(super) wanted: Globs,
    /// Each symbol, and the provider's library that serves it in every file.
    imports: BTreeMap<String, Option<String>>,
    pub(super) findings: Vec<Finding>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        promises: &'a [Promise],
        package: usize,
        request: &'a Consumption,
    ) -> Result<Self, Error> {
        let name = &promises[package].name;
        Ok(Self {
            package,
            name,
            request,
            provider_name: &promises[request.provider].name,
            wanted: Globs::new(&request.symbols, name)?,
            imports: BTreeMap::new(),
            findings: Vec::new(),
        })
    }

    /// The consumer's binaries and archives, and its probes.
    pub(super) fn files(&self, install: &mut Install) -> Result<Vec<FileId>, Error> {
        let probes = self.request.probes.iter().map(|path| install.layout.locate(path));
        let mut paths = install::list(&probes.collect::<Result<Vec<_>, _>>()?);
        paths.retain(|path| map(path).is_ok_and(|data| Format::of(&data).is_some()));
        let mut files: BTreeSet<_> = paths.iter().filter_map(|path| install.load(path)).collect();
        let own =
            install.subjects().filter(|(_, file)| install.owner(&file.entry) == Some(self.package));
        files.extend(own.map(|(id, _)| id));
        Ok(Vec::from_iter(files))
    }

    pub(super) fn provider_prefix(&self, install: &Install) -> Option<PathBuf> {
        install.packages[self.request.provider].prefix().map(PathBuf::from)
    }

    /// Notes that `user` gets a symbol from `source`.
    pub(super) fn bound(
        &mut self,
        install: &Install,
        user: &str,
        source: &File,
        symbol: Symbol<'_>,
    ) {
        if !install.packages[self.request.provider].provides(&source.entry) {
            self.elsewhere(user, symbol.name(), source.name());
        } else if let Some(stub) = stubs::findings(source, vec![symbol]).next() {
            self.fail(stub);
        } else {
            self.served(symbol.name(), source);
        }
    }

    fn served(&mut self, name: &[u8], source: &File) {
        self.imports.entry(text(name)).or_insert_with(|| Some(source.name().to_owned()));
    }

    fn elsewhere(&mut self, user: &str, name: &[u8], source: &str) {
        let (symbol, provider) = (text(name), self.provider_name);
        let message = format!("{user} gets {symbol} from {source}, and not from {provider}");
        let finding = Finding::new(Code::OutsideProvider, message).severity(Severity::Error);
        self.fail(finding.file(user).symbol(symbol));
    }

    pub(super) fn fail(&mut self, finding: Finding) {
        finding.symbol.iter().for_each(|symbol| self.lose(symbol));
        self.findings.push(finding);
    }

    /// Notes a symbol that is not served, for a reason that has a finding already.
    pub(super) fn lose(&mut self, symbol: &str) {
        self.imports.insert(symbol.to_owned(), None);
    }

    pub(super) fn close(self, found: &mut Examination) {
        let name = self.name;
        if self.imports.is_empty() {
            let globs = self.request.symbols.join(" or ");
            let message =
                format!("{name} imports nothing that matches {globs}, so nothing was proved");
            found.add([Finding::new(Code::NoImports, message).file(name)]);
        }
        found.add(self.findings);
        let imports =
            self.imports.into_iter().map(|(symbol, library)| ConsumerImport { symbol, library });
        let report = ConsumerReport { name: name.to_owned(), imports: imports.collect() };
        found.report.consumers.push(report);
    }
}

/// Checks a consumer that links its provider.
pub(super) fn check(loader: &mut Loader<'_>, ledger: &mut Ledger<'_>) -> Result<(), Error> {
    for id in ledger.files(loader.install)? {
        // A test program is run with its provider on the library path.
        let is_probe = !loader.install.files[id].is_subject;
        let spare = ledger.provider_prefix(loader.install).filter(|_| is_probe);
        let process = loader.load(id, spare.as_deref());
        let install = &*loader.install;
        let file = &install.files[id];
        let (Some(process), Some(binary)) = (process, &file.binary) else {
            let problem = unlinked(install, file, ledger).err();
            ledger
                .findings
                .extend(problem.map(|problem| Finding::of_problem(file.name(), &problem)));
            continue;
        };
        let imports = binary.symbols().imports();
        let imports = imports.filter(|import| ledger.wanted.matches_symbol(import.name));
        for import in imports.collect::<Vec<_>>() {
            if let Binding::To(source, symbol) = process.bind(install, 0, &import) {
                ledger.bound(install, file.name(), &install.files[source], symbol);
            } else if offered(install, ledger, import.name).is_none() {
                ledger.fail(not_offered(file, import.name, ledger));
            } else if let Some(finding) = unresolved(install, &process, 0, &import) {
                ledger.fail(finding);
            } else {
                // The provider has it and is not found. Only here is that seen for a probe.
                ledger.lose(&text(import.name));
                let absent = process.absent(0).filter(|_| is_probe).map(|library| {
                    let message = format!("{} needs {library}, which is not found", file.name());
                    Finding::new(Code::MissingLibrary, message).file(file.name()).library(library)
                });
                ledger.findings.extend(absent);
            }
        }
        let linked_in = binary.elf().into_iter().flat_map(|elf| elf.static_symbols().iter());
        own_definitions(install, file, binary.symbols().exports().chain(linked_in), ledger);
    }
    Ok(())
}

/// An object file, static archive or rlib, whose imports a later link will resolve.
fn unlinked(install: &Install, file: &File, ledger: &mut Ledger<'_>) -> Result<(), Problem> {
    let data = map(&file.entry.path)?;
    let members = match Format::of(&data) {
        Some(Format::Archive | Format::Host) => elf::members(&data)?,
        _ => Vec::new(),
    };
    let symbols = || members.iter().flat_map(|member| member.static_symbols().iter());
    let mut names: BTreeSet<_> = symbols().filter(|s| !s.is_defined()).map(|s| s.name()).collect();
    symbols().filter(Symbol::is_defined).for_each(|symbol| _ = names.remove(symbol.name()));
    names.retain(|name| ledger.wanted.matches_symbol(name));
    for name in names {
        match offered(install, ledger, name) {
            Some((source, Some(symbol))) => ledger.bound(install, file.name(), source, symbol),
            Some((archive, None)) => ledger.served(name, archive),
            None => ledger.fail(not_offered(file, name, ledger)),
        }
    }
    own_definitions(install, file, symbols(), ledger);
    Ok(())
}

fn not_offered(file: &File, name: &[u8], ledger: &Ledger<'_>) -> Finding {
    let (user, symbol, provider) = (file.name(), text(name), ledger.provider_name);
    let message = format!("{user} imports {symbol}, and no library of {provider} defines it");
    Finding::new(Code::UnresolvedSymbol, message).file(user).symbol(symbol)
}

/// The provider's file that defines a name, and the definition if that is a shared library.
fn offered<'i>(
    install: &'i Install,
    ledger: &Ledger<'_>,
    name: &[u8],
) -> Option<(&'i File, Option<Symbol<'i>>)> {
    contract::offering(install, ledger.request.provider).into_iter().find_map(|file| {
        match &file.binary {
            Some(binary) => Some((file, Some(binary.symbols().export(name)?))),
            None => file.link_symbols().defined.contains(&text(name)).then_some((file, None)),
        }
    })
}

fn own_definitions<'s>(
    install: &Install,
    file: &File,
    symbols: impl Iterator<Item = Symbol<'s>>,
    ledger: &mut Ledger<'_>,
) {
    // A loose glob also matches the consumer's own functions, which are not the provider's.
    let is_anchored = ledger.request.symbols.iter().all(|glob| !glob.starts_with(['*', '_']));
    // Each user of a template in a header has a weak copy of it.
    let is_mangled = |name: &[u8]| name.starts_with(b"_Z");
    let functions = symbols.filter(|s| s.is_defined() && s.is_function());
    for name in functions.filter(|s| !(s.is_weak() && is_mangled(s.name()))).map(|s| s.name()) {
        if !ledger.wanted.matches_symbol(name) {
            continue;
        }
        match offered(install, ledger, name) {
            // A static provider is linked in, and there is no other way to use it.
            Some((archive, _)) if archive.kind == FileKind::Object => ledger.served(name, archive),
            None if !is_anchored || is_mangled(name) || name.contains(&b'.') => {}
            _ => ledger.elsewhere(file.name(), name, "a copy of its own"),
        }
    }
}
