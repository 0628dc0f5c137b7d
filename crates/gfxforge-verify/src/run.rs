//! `verify`, from the paths to the verdict.

use crate::install::{Depth, Install};
use crate::{Code, Error, FORMAT, Finding, Options, Report, Severity, Verdict, gpu, symbols};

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
