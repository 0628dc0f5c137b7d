//! Code that must take certain symbols from one provider, and from nowhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gfxforge_inspect::elf::{self, Symbol};
use gfxforge_inspect::{Format, Problem};

use super::imports::unresolved;
use super::loader::{Binding, Loader};
use crate::globs::Globs;
use crate::install::{Discovery, File, FileId, Install, file_name, unreadable};
use crate::{Code, Consumer, ConsumerImport, ConsumerReport, Error, Finding, Severity, text};

struct Check<'a> {
    request: &'a Consumer,
    wanted: Globs,
    provider: PathBuf,
    /// Each matching import, and the provider's library that serves it in every file.
    imports: BTreeMap<String, Option<String>>,
    findings: Vec<Finding>,
}

pub(super) fn check(
    loader: &mut Loader<'_>,
    request: &Consumer,
    findings: &mut Vec<Finding>,
) -> Result<ConsumerReport, Error> {
    let layout = &loader.install.layout;
    let mut check = Check {
        request,
        wanted: Globs::new(&request.symbols, &request.name)?,
        provider: layout.locate(&request.provider)?,
        imports: BTreeMap::new(),
        findings: Vec::new(),
    };
    let places = request.files.iter().map(|path| Ok((layout.locate(path)?, PathBuf::new())));
    let places = places.collect::<Result<Vec<_>, Error>>()?;
    let no_trees = crate::install::Layout::default();
    let mut entries = Discovery::run(&no_trees, &Globs::default(), &places).entries;
    entries.retain(|entry| !entry.path.starts_with(&check.provider));
    for path in entries.into_iter().map(|entry| entry.path) {
        let is_binary = gfxforge_inspect::map(&path).is_ok_and(|data| Format::of(&data).is_some());
        if let Some(id) = is_binary.then(|| loader.install.load(&path)).flatten() {
            check.file(loader, id);
        }
    }
    if check.imports.is_empty() {
        let message = format!(
            "{} imports nothing that matches {}, so nothing was proved",
            request.name,
            request.symbols.join(" or ")
        );
        check.findings.push(Finding::new(Code::NoImports, message).file(&request.name));
    }
    findings.append(&mut check.findings);
    let imports =
        check.imports.into_iter().map(|(symbol, library)| ConsumerImport { symbol, library });
    Ok(ConsumerReport { name: request.name.clone(), imports: imports.collect() })
}

impl Check<'_> {
    fn file(&mut self, loader: &mut Loader<'_>, id: FileId) {
        // A test program is run with its provider on the library path.
        let spare = (!loader.install.files[id].is_subject).then_some(&*self.provider);
        let process = loader.load(id, spare);
        let install = &*loader.install;
        let file = &install.files[id];
        let (Some(process), Some(binary)) = (process, &file.binary) else {
            let problem = self.unlinked(install, file).err();
            return self
                .findings
                .extend(problem.map(|problem| crate::problem_finding(file.name(), &problem)));
        };
        let imports = binary.symbols().imports().filter(|import| self.wanted.matches(import.name));
        for import in imports.collect::<Vec<_>>() {
            match process.bind(install, 0, &import) {
                Binding::To(provider, symbol) => self.bound(file, &install.files[provider], symbol),
                _ => self.fail(unresolved(install, &process, 0, &import)),
            }
        }
        let linked_in = binary.elf().into_iter().flat_map(|elf| elf.static_symbols().iter());
        self.own_definitions(install, file, binary.symbols().exports().chain(linked_in));
    }

    /// An object file, static archive or rlib, whose imports a later link will resolve.
    fn unlinked(&mut self, install: &Install, file: &File) -> Result<(), Problem> {
        let data = gfxforge_inspect::map(&file.entry.path).map_err(unreadable)?;
        let members = match Format::of(&data) {
            Some(Format::Archive | Format::Host) => elf::members(&data)?,
            _ => Vec::new(),
        };
        let symbols = || members.iter().flat_map(|member| member.static_symbols().iter());
        let mut names: BTreeSet<_> = symbols()
            .filter(|s| !s.is_defined() && self.wanted.matches(s.name()))
            .map(|s| s.name())
            .collect();
        symbols().filter(Symbol::is_defined).for_each(|symbol| _ = names.remove(symbol.name()));
        for name in names {
            match self.offered(install, name) {
                Some((provider, symbol)) => self.bound(file, provider, symbol),
                None => {
                    let (symbol, provider) = (text(name), file_name(&self.provider));
                    let message = format!(
                        "{} imports {symbol}, and no library of {provider} defines it",
                        file.name()
                    );
                    self.fail(
                        Finding::new(Code::UnresolvedSymbol, message)
                            .file(file.name())
                            .symbol(symbol),
                    );
                }
            }
        }
        self.own_definitions(install, file, symbols());
        Ok(())
    }

    fn offered<'i>(&self, install: &'i Install, name: &[u8]) -> Option<(&'i File, Symbol<'i>)> {
        let mut libraries = super::libraries_under(install, Some(&self.provider));
        libraries.find_map(|(file, binary)| Some((file, binary.symbols().export(name)?)))
    }

    fn own_definitions<'s>(
        &mut self,
        install: &Install,
        file: &File,
        symbols: impl Iterator<Item = Symbol<'s>>,
    ) {
        // A loose glob also matches the consumer's own functions, which are not the provider's.
        let is_anchored = self.request.symbols.iter().all(|glob| !glob.starts_with(['*', '_']));
        for name in
            symbols.filter(|s| s.is_defined() && s.is_function()).map(|symbol| symbol.name())
        {
            if self.wanted.matches(name)
                && ((is_anchored && !name.contains(&b'.')) || self.offered(install, name).is_some())
            {
                self.elsewhere(file, name, "a copy of its own");
            }
        }
    }

    fn bound(&mut self, file: &File, provider: &File, symbol: Symbol<'_>) {
        if !super::is_under(provider, &self.provider) {
            self.elsewhere(file, symbol.name(), provider.name());
        } else if let Some(stub) = super::stub_findings(provider, vec![symbol]).next() {
            self.fail(stub);
        } else {
            self.imports
                .entry(text(symbol.name()))
                .or_insert_with(|| Some(provider.name().to_owned()));
        }
    }

    fn elsewhere(&mut self, file: &File, name: &[u8], source: &str) {
        let (symbol, provider) = (text(name), file_name(&self.provider));
        let message =
            format!("{} gets {symbol} from {source}, and not from {provider}", file.name());
        self.fail(
            Finding::new(Code::OutsideProvider, message)
                .severity(Severity::Error)
                .file(file.name())
                .symbol(symbol),
        );
    }

    fn fail(&mut self, finding: Finding) {
        self.imports.extend(finding.symbol.clone().map(|symbol| (symbol, None)));
        self.findings.push(finding);
    }
}
