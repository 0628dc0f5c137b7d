//! Findings that a packager has looked at and accepts, each with a reason.

use gfxforge_target::{Target, TargetId};
use gfxforge_verify::{Code, Finding, Report, Severity, Verdict};
use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::words::{file_name, printable, shorten};
use crate::{Error, symbols};

/// The waivers of any number of files.
#[derive(Debug, Default)]
pub struct Waivers {
    all: Vec<Waiver>,
}

/// A finding that a waiver accepts.
#[derive(Debug, Clone, Serialize)]
pub struct Waived {
    /// The finding, as it would have been reported.
    #[serde(flatten)]
    pub finding: Finding,
    /// The waiver's reason.
    pub reason: String,
}

#[derive(Debug)]
struct Waiver {
    source: String,
    line: usize,
    code: Code,
    reason: String,
    file: Option<GlobSet>,
    symbol: Option<GlobSet>,
    library: Option<GlobSet>,
    targets: Option<Vec<Target>>,
}

#[derive(Deserialize)]
struct Versioned {
    format: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    waiver: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    code: Spanned<String>,
    reason: Spanned<String>,
    file: Option<Spanned<Values>>,
    symbol: Option<Spanned<Values>>,
    library: Option<Spanned<Values>>,
    target: Option<Spanned<Values>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Values {
    One(String),
    Many(Vec<String>),
}

impl Values {
    fn all(&self) -> &[String] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

/// A problem, and the offset in the file where it starts.
type Misread = (usize, String);

impl Waivers {
    /// Adds the waivers of the file that is called `source` and holds `text`.
    pub fn read(&mut self, source: &str, text: &str) -> Result<(), Error> {
        let line = |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
        let placed = |(offset, problem): Misread| {
            let number = line(offset);
            let written = shorten(text.lines().nth(number - 1).unwrap_or_default(), 120);
            // A no-break space from a web page looks like any other.
            let written = printable(&written).replace('\u{a0}', r"\u{a0}");
            Error::Invalid(format!("{source}:{number}: {}\n  | {written}", printable(&problem)))
        };
        let misread = |error: toml::de::Error| {
            placed((error.span().map_or(0, |span| span.start), error.message().to_owned()))
        };
        if let Some(format) = toml::from_str::<Versioned>(text).map_err(misread)?.format {
            crate::check_format(format)
                .map_err(|why| Error::Invalid(format!("{source}: {why}")))?;
        }
        for written in toml::from_str::<WrittenFile>(text).map_err(misread)?.waiver {
            let line = line(written.code.span().start);
            self.all.push(Waiver::new(written, source, line).map_err(placed)?);
        }
        Ok(())
    }

    /// Takes the accepted findings out of `report`, adds a finding of severity `unused` for each
    /// waiver that accepts none, and judges it again.
    pub fn apply(&self, report: &mut Report, unused: Severity) -> Vec<Waived> {
        let mut used = vec![false; self.all.len()];
        let mut waived = Vec::new();
        for finding in std::mem::take(&mut report.findings) {
            let mut reason = None;
            for (waiver, used) in
                self.all.iter().zip(&mut used).filter(|(w, _)| w.accepts(&finding))
            {
                *used = true;
                reason.get_or_insert_with(|| waiver.reason.clone());
            }
            match reason {
                Some(reason) => waived.push(Waived { finding, reason }),
                None => report.findings.push(finding),
            }
        }
        for (Waiver { source, line, code, .. }, _) in
            self.all.iter().zip(used).filter(|(_, used)| !used)
        {
            let message = format!("{source}:{line}: this waiver of {code} matches no finding");
            report
                .findings
                .push(Finding::new(Code::UnusedWaiver, message).file(source).severity(unused));
        }
        if !waived.is_empty() && report.checked.binaries + report.checked.code_objects == 0 {
            report.findings.push(Finding::new(Code::NotChecked, "only waived files were found"));
        }
        report.findings.sort();
        report.verdict = Verdict::of(&report.findings);
        waived
    }
}

impl Waiver {
    fn new(written: Written, source: &str, line: usize) -> Result<Self, Misread> {
        let at_code = |problem| (written.code.span().start, problem);
        let code: Code = written.code.get_ref().trim().parse().map_err(at_code)?;
        if code == Code::NotChecked && written.file.is_none() {
            return Err(at_code(format!("a waiver of {code} must name its `file`")));
        }
        let reason = written.reason.get_ref().trim().to_owned();
        if reason.is_empty() {
            let problem = "the `reason` is empty; say why this finding is acceptable";
            return Err((written.reason.span().start, problem.to_owned()));
        }
        let targets = written.target.map(|values| {
            gfxforge_target::parse_list(values.get_ref().all())
                .map_err(|error| (values.span().start, error.to_string()))
        });
        Ok(Self {
            source: source.to_owned(),
            line,
            code,
            reason,
            file: written.file.as_ref().map(globs).transpose()?,
            symbol: written.symbol.as_ref().map(globs).transpose()?,
            library: written.library.as_ref().map(globs).transpose()?,
            targets: targets.transpose()?,
        })
    }

    fn accepts(&self, finding: &Finding) -> bool {
        let path =
            |globs: &GlobSet, path: &str| globs.is_match(path) || globs.is_match(file_name(path));
        let symbol = |globs: &GlobSet, name: &str| {
            globs.is_match(name) || globs.is_match(symbols::demangle(name))
        };
        let target = |wanted: &Vec<Target>, name: &str| {
            name.parse().is_ok_and(|found| wanted.iter().any(|&wanted| names(wanted, found)))
        };
        self.code == finding.code
            && fits(&self.file, &finding.file, path)
            && fits(&self.library, &finding.library, path)
            && fits(&self.targets, &finding.target, target)
            && fits(&self.symbol, &finding.symbol, symbol)
    }
}

/// A key that the waiver leaves out fits anything. One that it states needs a value to fit.
fn fits<T>(stated: &Option<T>, value: &Option<String>, test: impl Fn(&T, &str) -> bool) -> bool {
    stated.as_ref().is_none_or(|stated| value.as_ref().is_some_and(|value| test(stated, value)))
}

/// `gfx90a` names each of its feature modes too.
fn names(wanted: Target, found: Target) -> bool {
    match (wanted, found) {
        (Target::Amd(wanted), Target::Amd(found @ TargetId { processor, .. })) => {
            wanted.processor == processor && wanted.runs_on(found)
        }
        _ => wanted == found,
    }
}

fn globs(values: &Spanned<Values>) -> Result<GlobSet, Misread> {
    let patterns = values.get_ref().all().iter().map(|pattern| Glob::new(pattern.trim()));
    let set = patterns.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
    set.map_err(|error| (values.span().start, error.to_string()))
}
