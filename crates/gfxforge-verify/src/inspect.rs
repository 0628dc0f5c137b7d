//! `inspect`, which lists and does not judge.

use gfxforge_inspect::elf::Symbol;
use rayon::prelude::*;

use crate::install::{Binary, Depth, File, Install};
use crate::names::text;
use crate::{
    Code, Error, FORMAT, FileKind, FileReport, InspectOptions, Inspection, Options, Promise,
};

/// Lists what is inside the given files, folders and archives.
pub fn inspect(options: &InspectOptions) -> Result<Inspection, Error> {
    let places = Options { exclude: options.exclude.clone(), ..Options::default() };
    let depth = if options.kernel_names { Depth::Names } else { Depth::Count };
    let install = Install::open(&[Promise::of(options.paths.clone())], &places, depth)?;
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
            let symbols = file.link_symbols();
            report.exports = Vec::from_iter(symbols.defined);
            report.imports = Vec::from_iter(symbols.wanted);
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
