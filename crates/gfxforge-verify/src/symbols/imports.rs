//! Checks that each file of a process finds its libraries and its symbols.

use std::collections::BTreeMap;

use gfxforge_inspect::elf::{Import, Symbol};

use super::loader::{Binding, Process};
use crate::globs::Globs;
use crate::install::{Binary, File, FileId, Install};
use crate::{Code, Error, Finding, Options, Severity, text};

/// Which imports are checked.
pub(super) struct Rules {
    only: Globs,
    allowed: Globs,
}

impl Rules {
    pub(super) fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            only: Globs::new(&options.symbols, "--symbols")?,
            allowed: Globs::new(&options.allow_undefined, "--allow-undefined")?,
        })
    }

    pub(super) fn covers(&self, name: &[u8]) -> bool {
        self.only.is_empty() || self.only.matches(name)
    }
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) findings: Vec<Finding>,
    /// For each subject, how many of its imports resolved and how many did not.
    pub(super) counts: Vec<(FileId, usize, usize)>,
}

pub(super) fn check(install: &Install, process: &Process, rules: &Rules) -> Outcome {
    let mut check = Check { install, process, rules, outcome: Outcome::default() };
    for (at, member) in process.members.iter().enumerate() {
        let file = &install.files[member.file];
        if let Some(binary) = &file.binary {
            check.libraries(at, file, binary);
            check.imports(at, file, binary);
        }
    }
    check.outcome
}

struct Check<'a> {
    install: &'a Install,
    process: &'a Process,
    rules: &'a Rules,
    outcome: Outcome,
}

impl Check<'_> {
    fn libraries(&mut self, at: usize, file: &File, binary: &Binary) {
        let name = file.name();
        for (library, found) in &self.process.members[at].needs {
            let finding = match found.map(|at| &self.install.files[self.process.members[at].file]) {
                None => {
                    let verb =
                        if binary.linkage.needed.contains(library) { "needs" } else { "opens" };
                    let hint = self.where_it_is(library).unwrap_or_default();
                    Finding::new(
                        Code::MissingLibrary,
                        format!("{name} {verb} {library}, which is not found{hint}"),
                    )
                }
                Some(provider)
                    if file.is_subject
                        && self.is_outside(provider)
                        && !super::is_platform_library(library) =>
                {
                    let message = format!(
                        "{name} gets {library} from {}, outside the given paths",
                        provider.name()
                    );
                    Finding::new(Code::OutsideProvider, message)
                }
                Some(_) => continue,
            };
            self.outcome.findings.push(finding.file(name).library(library));
        }
    }

    fn is_outside(&self, file: &File) -> bool {
        !file.is_subject && self.install.layout.tree_of(&file.entry.path).is_none()
    }

    fn where_it_is(&self, library: &str) -> Option<String> {
        let (_, file) = self
            .install
            .subjects()
            .find(|(_, file)| file.binary.is_some() && file.soname() == library)?;
        Some(format!("; {} is not where the loader looks for that name", file.name()))
    }

    fn imports(&mut self, at: usize, file: &File, binary: &Binary) {
        let mut resolved = 0;
        let (mut unbound, mut failures) = (Vec::new(), Vec::new());
        let mut gemms = BTreeMap::<FileId, Vec<Symbol<'_>>>::new();
        for import in binary.symbols().imports().filter(|import| self.rules.covers(import.name)) {
            match self.process.bind(self.install, at, &import) {
                Binding::To(provider, symbol) => {
                    resolved += 1;
                    if import.name.windows(4).any(|part| part.eq_ignore_ascii_case(b"gemm")) {
                        gemms.entry(provider).or_default().push(symbol);
                    }
                }
                Binding::NoVersion(provider) => {
                    failures.push(no_version(file, &import, &self.install.files[provider]))
                }
                Binding::Nothing if !import.weak && !self.is_allowed(binary, import.name) => {
                    unbound.push(import)
                }
                Binding::Nothing | Binding::Unknown => {}
            }
        }
        binary.symbols().retain_used(&mut unbound);
        failures.extend(
            unbound.iter().map(|import| unresolved(self.install, self.process, at, import)),
        );
        if file.is_subject {
            self.outcome.counts.push((self.process.members[at].file, resolved, failures.len()));
        }
        self.outcome.findings.append(&mut failures);
        self.bare_versions(file, binary);
        for (provider, symbols) in gemms {
            let stubs = super::stub_findings(&self.install.files[provider], symbols);
            self.outcome.findings.extend(stubs.map(|finding| finding.severity(Severity::Warning)));
        }
    }

    /// A needed version stops the loader even if no symbol carries it, as `GLIBC_ABI_DT_RELR` does.
    fn bare_versions(&mut self, file: &File, binary: &Binary) {
        for need in binary.linkage.version_needs.values().filter(|need| !need.weak) {
            if let Some(provider) =
                self.process.lacks_version(self.install, &need.library, &need.version)
                && self.rules.covers(need.version.as_bytes())
                && !binary.symbols().imports().any(|import| import.version == Some(need))
            {
                let provider = self.install.files[provider].name();
                let message = format!(
                    "{} needs version {}, which {provider} does not define",
                    file.name(),
                    need.version
                );
                let finding = Finding::new(Code::UnresolvedSymbol, message).file(file.name());
                self.outcome.findings.push(finding.symbol(&need.version).library(&need.library));
            }
        }
    }

    fn is_allowed(&self, importer: &Binary, name: &[u8]) -> bool {
        let is_extension =
            |binary: &Binary| binary.symbols().exports().any(|s| s.name().starts_with(b"PyInit"));
        let root = self.install.files[self.process.members[0].file].binary.as_ref();
        self.rules.allowed.matches(name)
            || ((name.starts_with(b"Py") || name.starts_with(b"_Py"))
                && (is_extension(importer) || root.is_some_and(is_extension)))
    }
}

fn no_version(file: &File, import: &Import<'_>, provider: &File) -> Finding {
    let (name, symbol) = (file.name(), text(import.name));
    let version = import.version.map(|need| need.version.as_str()).unwrap_or_default();
    let message = format!(
        "{name} imports {symbol} at version {version}, which {} does not define",
        provider.name()
    );
    Finding::new(Code::UnresolvedSymbol, message)
        .file(name)
        .symbol(symbol)
        .library(provider.soname())
}

/// The finding for an import that binds to nothing, naming the library that should have it if that is known.
pub(super) fn unresolved(
    install: &Install,
    process: &Process,
    at: usize,
    import: &Import<'_>,
) -> Finding {
    let member = &process.members[at];
    let (name, symbol) = (install.files[member.file].name(), text(import.name));
    let absent: Vec<_> =
        member.needs.iter().filter(|need| need.1.is_none()).map(|need| need.0).collect();
    let (library, detail) = match (import.version, &absent[..]) {
        (Some(need), _) => (Some(need.library.clone()), format!(" at version {}", need.version)),
        (None, [only]) => {
            (Some((*only).clone()), format!("; it may be in {only}, which is not found"))
        }
        (None, _) => (None, String::new()),
    };
    let message = format!("{name} imports {symbol}, and nothing that is loaded defines it{detail}");
    Finding { library, ..Finding::new(Code::UnresolvedSymbol, message).file(name).symbol(symbol) }
}
