//! Reads a file of waivers.

use gfxforge_target::Target;
use serde::Deserialize;
use toml::Spanned;

use crate::names::{printable, shorten};
use crate::report::check_format;
use crate::{Code, Error, Glob};

#[derive(Debug)]
pub(super) struct Waiver {
    pub(super) source: String,
    pub(super) line: usize,
    pub(super) code: Code,
    pub(super) reason: String,
    /// For the finding's file, library and symbol.
    pub(super) globs: [Option<Vec<Glob>>; 3],
    pub(super) targets: Option<Vec<Target>>,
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

/// The waivers of the file that is called `source` and holds `text`.
pub(super) fn read(source: &str, text: &str) -> Result<Vec<Waiver>, Error> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
    let placed = |(offset, problem): Misread| {
        let number = line(offset);
        let written = shorten(text.lines().nth(number - 1).unwrap_or_default(), 120);
        // A no-break space from a web page looks like any other.
        let written = printable(&written).replace('\u{a0}', r"\u{a0}");
        Error::Usage(format!("{source}:{number}: {}\n  | {written}", printable(&problem)))
    };
    let misread = |error: toml::de::Error| {
        placed((error.span().map_or(0, |span| span.start), error.message().to_owned()))
    };
    if let Some(format) = toml::from_str::<Versioned>(text).map_err(misread)?.format {
        check_format(format).map_err(|why| Error::Usage(format!("{source}: {why}")))?;
    }
    let waiver = |written: Written| {
        let line = line(written.code.span().start);
        checked(written, source, line).map_err(placed)
    };
    toml::from_str::<WrittenFile>(text).map_err(misread)?.waiver.into_iter().map(waiver).collect()
}

fn checked(written: Written, source: &str, line: usize) -> Result<Waiver, Misread> {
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
    let [file, library, symbol] = [written.file, written.library, written.symbol]
        .map(|values| values.as_ref().map(globs).transpose());
    Ok(Waiver {
        source: source.to_owned(),
        line,
        code,
        reason,
        globs: [file?, library?, symbol?],
        targets: targets.transpose()?,
    })
}

fn globs(values: &Spanned<Values>) -> Result<Vec<Glob>, Misread> {
    let patterns = values.get_ref().all().iter().map(|pattern| Glob::new(pattern.trim()));
    patterns.collect::<Result<_, _>>().map_err(|error| (values.span().start, error.to_string()))
}
