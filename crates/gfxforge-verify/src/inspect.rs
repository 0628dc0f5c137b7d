//! `inspect`, which lists and does not judge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_inspect::elf::Symbol;
use rayon::prelude::*;

use crate::install::{Binary, Depth, File, Install};
use crate::names::{demangle, file_name, text};
use crate::{
    Code, Error, FORMAT, FileKind, FileReport, InspectOptions, Inspection, Options, Promise,
    TargetTotal,
};

/// Lists what is inside the given files, folders and archives.
pub fn inspect(options: &InspectOptions) -> Result<Inspection, Error> {
    let places = Options {
        exclude: options.exclude.clone(),
        unpacking: options.unpacking.clone(),
        ..Options::default()
    };
    let depth = if options.kernel_names { Depth::Names } else { Depth::Count };
    let install = Install::open(&[Promise::of(options.paths.clone())], &places, depth)?;
    let files = list(&install, options.symbols);
    Ok(Inspection {
        format: FORMAT,
        sizes: totals(&files),
        files,
        passed_over: passed_over(&install),
    })
}

pub(crate) fn passed_over(install: &Install) -> Vec<String> {
    let findings = install.findings.iter().filter(|finding| finding.code == Code::PassedOver);
    findings.map(|finding| finding.message.clone()).collect()
}

/// The device code of all files, by target.
pub(crate) fn totals(files: &[FileReport]) -> Vec<TargetTotal> {
    // A split library already counts what its archives hold.
    let is_split = |file: &FileReport| file.kind == FileKind::Kpack;
    let others = || files.iter().filter(|file| !is_split(file)).flat_map(|file| &file.device_code);
    let counted: BTreeSet<_> = others().map(|code| &code.target).collect();
    let archived = files.iter().filter(|file| is_split(file)).flat_map(|file| &file.device_code);
    let mut totals = BTreeMap::<_, TargetTotal>::new();
    for code in others().chain(archived.filter(|code| !counted.contains(&code.target))) {
        let total = totals.entry(&code.target).or_default();
        total.target.clone_from(&code.target);
        total.files += 1;
        total.kernels += code.kernels;
        total.bytes += code.bytes;
    }
    totals.into_values().collect()
}

/// The install's files, sorted by path.
pub(crate) fn list(install: &Install, with_symbols: bool) -> Vec<FileReport> {
    let mut files: Vec<_> =
        install.files.par_iter().map(|file| describe(install, file, with_symbols)).collect();
    let is_problem = |code| ![Code::MissingLibrary, Code::PassedOver].contains(&code);
    for finding in install.findings.iter().filter(|finding| is_problem(finding.code)) {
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

fn describe(install: &Install, file: &File, with_symbols: bool) -> FileReport {
    let mut report = file.report();
    report.registers_kernels = file.registered_kernels() > 0 || file.has_untraced_kernels;
    report.lacks_soname_link = !install.given_files.contains(&file.entry.path)
        && file.entry.paths().all(|path| file_name(path) != file.soname());
    report.soname_folders = soname_folders(install, file);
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

/// A file that lies in no given folder has none.
fn soname_folders(install: &Install, file: &File) -> Vec<String> {
    let folder = |path: &Path| {
        Some(path.parent()?.strip_prefix(&install.layout.tree_of(path)?.path).ok()?.to_owned())
    };
    let from_own = |path: &PathBuf| {
        let (own, other) = (folder(&file.entry.path)?, folder(path)?);
        let (up, down) = (own.ancestors().enumerate())
            .find_map(|(up, common)| Some((up, other.strip_prefix(common).ok()?)))?;
        Some(format!("{}{}", "../".repeat(up), down.display()))
    };
    file.entry
        .paths()
        .filter(|path| file_name(path) == file.soname())
        .filter_map(from_own)
        .collect()
}

fn add_dynamic_symbols(binary: &Binary, report: &mut FileReport) {
    let symbols = binary.symbols();
    report.exports = symbols.exports().map(|symbol| text(symbol.name())).collect();
    let weak = symbols.exports().filter(|symbol| !symbol.is_strong());
    report.weak_exports =
        weak.map(|symbol| text(symbol.name())).filter(|name| is_made_on_use(name)).collect();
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

/// Whether each user of a weak symbol compiles its own copy. The virtual table and the type
/// information of an ordinary class are weak too, and lie in one library only.
fn is_made_on_use(name: &str) -> bool {
    let is_shared = name.starts_with("_ZT") && {
        let plain = demangle(name);
        !plain.contains('<') && !plain.contains("std::")
    };
    name.starts_with("_Z") && !is_shared
}
