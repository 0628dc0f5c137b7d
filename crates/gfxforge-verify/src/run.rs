//! The two entry points.

use rayon::prelude::*;

use crate::install::{Depth, File, Install};
use crate::{
    Code, Error, FORMAT, FileKind, FileReport, Finding, InspectOptions, Inspection, Options,
    Report, Severity, Verdict, gpu, symbols, text,
};

/// Checks an install. A fault in it is a finding; an `Error` means that the request was wrong.
pub fn verify(options: &Options) -> Result<Report, Error> {
    let mut install = Install::open(options, Depth::Judge)?;
    let mut report = Report {
        format: FORMAT,
        targets: options.targets.iter().map(ToString::to_string).collect(),
        findings: std::mem::take(&mut install.findings),
        ..Report::default()
    };
    let processes = symbols::check(&mut install, options, &mut report)?;
    gpu::check(&mut install, &processes, options, &mut report)?;

    for (_, file) in install.subjects() {
        report.checked.registered_kernels += file.registered_kernels;
        report.files.push(file.report());
    }
    report.files.sort_by(|a, b| a.path.cmp(&b.path));
    report.checked.code_objects =
        report.files.iter().flat_map(|file| &file.device_code).map(|code| code.bundles).sum();
    let checked = report.checked;
    let consumed: usize = report.consumers.iter().map(|consumer| consumer.imports.len()).sum();
    if checked.binaries + checked.code_objects + checked.solutions + consumed == 0
        && Verdict::of(&report.findings) == Verdict::Complete
    {
        let paths: Vec<_> = options.paths.iter().map(|path| path.display().to_string()).collect();
        let message =
            format!("there is no library, program or device code in {}", paths.join(", "));
        report.findings.push(Finding::new(Code::NotChecked, message));
    }
    settle(&mut report.findings, &options.deny);
    report.verdict = Verdict::of(&report.findings);
    Ok(report)
}

/// Applies `--deny`, sorts, and keeps the gravest of the findings that say the same thing.
fn settle(findings: &mut Vec<Finding>, deny: &[Code]) {
    for finding in findings.iter_mut().filter(|finding| deny.contains(&finding.code)) {
        finding.severity = Severity::Error;
    }
    fn subject(finding: &Finding) -> impl Ord {
        let Finding { code, file, target, library, symbol, message, .. } = finding;
        let target = target.as_ref().filter(|_| *code != Code::DamagedFile);
        let library = library.as_ref().filter(|_| symbol.is_none() && target.is_none());
        (code, file, target, library, symbol, file.is_none().then_some(message))
    }
    findings.sort_by(|a, b| subject(a).cmp(&subject(b)).then(a.severity.cmp(&b.severity)));
    findings.dedup_by(|a, b| subject(a) == subject(b));
    findings.sort();
}

/// Lists what is inside the given files, folders and archives.
pub fn inspect(options: &InspectOptions) -> Result<Inspection, Error> {
    let places = Options {
        paths: options.paths.clone(),
        exclude: options.exclude.clone(),
        ..Options::default()
    };
    let install =
        Install::open(&places, if options.kernel_names { Depth::Names } else { Depth::Count })?;
    let mut files: Vec<_> =
        install.files.par_iter().map(|file| describe(file, options.symbols)).collect();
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
    Ok(Inspection { format: FORMAT, files })
}

fn describe(file: &File, with_symbols: bool) -> FileReport {
    let mut report = file.report();
    if let Some(binary) = file.binary.as_ref().filter(|_| with_symbols) {
        let symbols = binary.symbols();
        report.exports = symbols.exports().map(|symbol| text(symbol.name())).collect();
        report.stubs = binary.stubs(symbols.exports()).into_iter().map(|stub| stub.0).collect();
        report.imports = symbols
            .imports()
            .filter(|import| !import.weak)
            .map(|import| text(import.name))
            .collect();
        for names in [&mut report.exports, &mut report.stubs, &mut report.imports] {
            names.sort_unstable();
            names.dedup();
        }
    }
    report
}
