//! Checks that each file of a process finds its symbols.

use std::collections::BTreeMap;

use gfxforge_inspect::elf::{Import, Symbol};

use super::hosts::Hosts;
use super::stubs;
use crate::checks::loader::{Binding, Process};
use crate::globs::Globs;
use crate::install::{Binary, File, FileId, Install, Toolkit, is_platform_library};
use crate::names::{function_name, library_stem, text};
use crate::{Code, Error, Finding, Options, Severity};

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
        self.only.is_empty() || self.only.matches_symbol(name)
    }
}

#[derive(Default)]
pub(super) struct Resolution {
    pub(super) findings: Vec<Finding>,
    /// For each subject, how many of its imports resolved and how many did not.
    pub(super) counts: Vec<(FileId, usize, usize)>,
}

pub(super) fn check(
    install: &Install,
    process: &Process,
    rules: &Rules,
    hosts: &Hosts<'_>,
) -> Resolution {
    let mut check = Check { install, process, rules, hosts, resolution: Resolution::default() };
    for (at, member) in process.members.iter().enumerate() {
        let file = &install.files[member.file];
        if let Some(binary) = &file.binary {
            check.imports(at, file, binary);
        }
    }
    check.resolution
}

struct Check<'a> {
    install: &'a Install,
    process: &'a Process,
    rules: &'a Rules,
    hosts: &'a Hosts<'a>,
    resolution: Resolution,
}

impl Check<'_> {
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
                Binding::Nothing if !import.weak && !self.is_allowed(at, binary, import.name) => {
                    unbound.push(import)
                }
                Binding::Nothing | Binding::Unknown => {}
            }
        }
        binary.symbols().retain_used(&mut unbound);
        failures.extend(
            unbound.iter().filter_map(|import| unresolved(self.install, self.process, at, import)),
        );
        if file.is_subject {
            self.resolution.counts.push((self.process.members[at].file, resolved, failures.len()));
        }
        self.resolution.findings.append(&mut failures);
        self.bare_versions(file, binary);
        for (provider, symbols) in gemms {
            let stubs = stubs::findings(&self.install.files[provider], symbols);
            self.resolution
                .findings
                .extend(stubs.map(|finding| finding.severity(Severity::Warning)));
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
                self.resolution.findings.push(finding.symbol(&need.version).library(&need.library));
            }
        }
    }

    fn is_allowed(&self, at: usize, importer: &Binary, name: &[u8]) -> bool {
        let is_extension =
            |binary: &Binary| binary.symbols().exports().any(|s| s.name().starts_with(b"PyInit"));
        let root = self.install.files[self.process.members[0].file].binary.as_ref();
        // A debugger supplies these to glibc's libthread_db.
        let is_debuggers =
            |binary: &Binary| binary.symbols().exports().any(|s| s.name() == b"td_ta_new");
        self.rules.allowed.matches_symbol(name)
            || (name.starts_with(b"ps_") && is_debuggers(importer))
            || ((name.starts_with(b"Py") || name.starts_with(b"_Py"))
                && (is_extension(importer) || root.is_some_and(is_extension)))
            || self.hosts.supply(self.install, self.process, at, name)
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

/// The finding for an import that binds to nothing, naming the library that should have it if that
/// is known. `None` if a library that is not found accounts for it.
pub(super) fn unresolved(
    install: &Install,
    process: &Process,
    at: usize,
    import: &Import<'_>,
) -> Option<Finding> {
    let (name, symbol) = (install.files[process.members[at].file].name(), text(import.name));
    let absent: Vec<_> = process.absent(at).collect();
    let cannot_have_it = |library: &&str| {
        process.assumed().any(|assumed| assumed == library)
            && Toolkit::of(library).is_some_and(|toolkit| !toolkit.may_define(library, &symbol))
    };
    let (library, detail) = match import.version {
        Some(need) if absent.contains(&need.library.as_str()) => return None,
        Some(need) => (Some(need.library.clone()), format!(" at version {}", need.version)),
        None if absent.iter().all(cannot_have_it) => (None, String::new()),
        None => (Some(namesake(install, process, at, import.name, &absent)?), String::new()),
    };
    let message = format!("{name} imports {symbol}, and nothing that is loaded defines it{detail}");
    let finding = Finding::new(Code::UnresolvedSymbol, message).file(name).symbol(symbol);
    Some(Finding { library, ..finding })
}

/// The library that was found and that a symbol plainly belongs to, as `rocblas_sgemm` belongs to
/// one that exports `rocblas_saxpy`. One missing library must not hide another's missing function.
fn namesake(
    install: &Install,
    process: &Process,
    at: usize,
    symbol: &[u8],
    absent: &[&str],
) -> Option<String> {
    let name = function_name(symbol).unwrap_or_else(|| text(symbol));
    let name = name.trim_start_matches('_');
    let end = name.bytes().skip(1).position(|c| c == b'_' || c == b':' || c.is_ascii_uppercase());
    let word = end.and_then(|end| name.get(..=end)).filter(|word| word.len() >= 3);
    let is_gemm = name.to_lowercase().contains("gemm");
    let is_named = |library: &str| {
        let stem = library_stem(library).to_lowercase();
        word.is_some_and(|word| stem.contains(&word.to_lowercase()))
            || (is_gemm && stem.contains("blas"))
    };
    if absent.iter().any(|library| is_named(library)) {
        return None;
    }
    let mut found = process.members[at].needs.iter().filter(|need| !is_platform_library(need.0));
    found.find_map(|(library, member)| {
        let binary = install.files[process.members[(*member)?].file].binary.as_ref()?;
        let has_kin =
            |word: &str| binary.symbols().exports().any(|s| s.name().starts_with(word.as_bytes()));
        (is_named(library) || word.is_some_and(has_kin)).then(|| library.clone())
    })
}
