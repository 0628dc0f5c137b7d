//! `inspect`, which lists and does not judge.

use std::collections::BTreeSet;

use gfxforge_inspect::elf::{self, Symbol};
use rayon::prelude::*;

use crate::install::{Binary, Depth, File, Install};
use crate::{Code, Error, FORMAT, FileKind, FileReport, InspectOptions, Inspection, Options, text};

/// Lists what is inside the given files, folders and archives.
pub fn inspect(options: &InspectOptions) -> Result<Inspection, Error> {
    let places = Options {
        paths: options.paths.clone(),
        exclude: options.exclude.clone(),
        ..Options::default()
    };
    let install =
        Install::open(&places, if options.kernel_names { Depth::Names } else { Depth::Count })?;
    Ok(Inspection { format: FORMAT, files: list(&install, options.symbols) })
}

/// The install's files, sorted by path.
pub(crate) fn list(install: &Install, with_symbols: bool) -> Vec<FileReport> {
    let mut files: Vec<_> =
        install.files.par_iter().map(|file| describe(file, with_symbols)).collect();
    for finding in install.findings.iter().filter(|finding| finding.code != Code::MissingLibrary) {
        let path = finding.file.clone().unwrap_or_default();
        files.push(FileReport {
            path,
            kind: FileKind::Unknown,
            problems: vec![finding.message.clone()],
            ..FileReport::default()
        });
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

fn describe(file: &File, with_symbols: bool) -> FileReport {
    let mut report = file.report();
    match &file.binary {
        Some(binary) if with_symbols => add_dynamic_symbols(binary, &mut report),
        None if with_symbols && file.kind == FileKind::Object => {
            add_link_symbols(file, &mut report)
        }
        _ => {}
    }
    for names in [&mut report.exports, &mut report.stubs, &mut report.imports] {
        names.sort_unstable();
        names.dedup();
    }
    report
}

fn add_dynamic_symbols(binary: &Binary, report: &mut FileReport) {
    let symbols = binary.symbols();
    report.exports = symbols.exports().map(|symbol| text(symbol.name())).collect();
    report.stubs = binary.stubs(symbols.exports()).into_iter().map(|stub| stub.0).collect();
    let versioned =
        |(symbol, version): (Symbol<'_>, _)| format!("{}@{version}", text(symbol.name()));
    report.versioned_exports = symbols.versioned().map(versioned).collect();
    for import in symbols.imports().filter(|import| !import.weak) {
        report.imports.push(text(import.name));
        let version = import.version.map(|need| (text(import.name), need.version.clone()));
        report.import_versions.extend(version);
    }
}

/// What an object file, static archive or rlib gives to a link, and leaves for it to find.
fn add_link_symbols(file: &File, report: &mut FileReport) {
    // What cannot be read is among the file's problems already.
    let Ok(data) = gfxforge_inspect::map(&file.entry.path) else { return };
    let members = elf::members(&data).unwrap_or_default();
    let symbols = members.iter().flat_map(|member| member.static_symbols().iter());
    let (defined, wanted): (Vec<_>, Vec<_>) =
        symbols.filter(|symbol| !symbol.is_local()).partition(Symbol::is_defined);
    let defined: BTreeSet<_> = defined.iter().map(Symbol::name).collect();
    let wanted = wanted.iter().filter(|s| !s.is_weak() && !defined.contains(s.name()));
    report.imports = wanted.map(|symbol| text(symbol.name())).collect();
    report.exports = defined.into_iter().map(text).collect();
}
