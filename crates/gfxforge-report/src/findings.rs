//! Lays findings out: a fold for each code, with like findings merged and advice given once.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_verify::{Checked, Code, Finding, HipNeed, Severity, Waived};

pub(crate) use crate::advice::{advice, advice_on};
use crate::page::{self, Block, Depth, Fold, Phrase, Tone};
use crate::symbols;
use crate::words::{count, counts, list, number, some_of, target_order};

const SENTENCES_SHOWN: usize = 8;
const NEEDERS_SHOWN: usize = 5;

/// How many faults there are among findings. A library that many files miss is one.
fn faults(findings: &[&Finding]) -> usize {
    let libraries: BTreeSet<_> = findings.iter().copied().filter_map(absent_library).collect();
    libraries.len() + findings.iter().filter(|finding| absent_library(finding).is_none()).count()
}

fn absent_library(finding: &Finding) -> Option<&str> {
    finding.library.as_deref().filter(|_| finding.code == Code::MissingLibrary)
}

/// `2 errors and 1 warning`, or nothing.
pub(crate) fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.severity == Severity::Error);
    list(counts(&[(faults(&errors), "error"), (faults(&warnings), "warning")]))
}

/// A fold for each code, errors first. `advice` says what to do about one, if anything.
pub(crate) fn folds<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    depth: Depth,
    advice: impl Fn(&Finding) -> Option<&'static str>,
) -> Vec<Block> {
    let mut kinds: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        kinds.entry((finding.severity, finding.code)).or_default().push(finding);
    }
    let fold = |((severity, code), findings): ((Severity, Code), Vec<&Finding>)| {
        let mut blocks = page::limit(sentences(&findings, depth), SENTENCES_SHOWN, depth);
        let pieces: BTreeSet<_> = findings.iter().copied().filter_map(&advice).collect();
        blocks.extend(pieces.into_iter().map(|text| Block::Advice(text.to_owned())));
        let title = match faults(&findings) {
            1 => code.to_string(),
            many => format!("{code} ({})", number(many)),
        };
        Block::Fold(Fold::new(label(severity), title, blocks))
    };
    kinds.into_iter().map(fold).collect()
}

fn label(severity: Severity) -> Phrase {
    match severity {
        Severity::Error => Tone::Bad.says("error"),
        Severity::Warning => Tone::Warn.says("warning"),
    }
}

/// What several findings have in common, once their targets are set aside.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shape<'a> {
    /// A message, split where it names its target.
    Message(Vec<String>),
    Symbols {
        code: Code,
        file: Option<&'a str>,
        library: Option<&'a str>,
        names: Vec<&'a str>,
    },
}

/// Merges the findings that differ only in their symbol or their target.
pub(crate) fn sentences(findings: &[&Finding], depth: Depth) -> Vec<Block> {
    let mut places: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    let mut absent: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for &f in findings {
        let apart = (f.symbol.is_none()
            || matches!(f.code, Code::UnusedDefine | Code::InvalidLaunch))
        .then_some(&f.message);
        match absent_library(f) {
            Some(library) => absent.entry(library).or_default().push(f),
            None => {
                let place = (f.code, f.file.as_deref(), f.library.as_deref(), &f.target, apart);
                places.entry(place).or_default().push(f);
            }
        }
    }
    let mut shapes: BTreeMap<Shape, BTreeSet<String>> = BTreeMap::new();
    for ((code, file, library, target, _), findings) in places {
        let target = target.as_ref().map(ToString::to_string);
        let names: BTreeSet<&str> = findings.iter().filter_map(|f| f.symbol.as_deref()).collect();
        let shape = if names.len() > 1 {
            Shape::Symbols { code, file, library, names: names.into_iter().collect() }
        } else {
            Shape::Message(around(readable(findings[0]), target.as_deref()))
        };
        shapes.entry(shape).or_default().extend(target);
    }
    let sentence = |(shape, targets): (Shape, BTreeSet<String>)| {
        let mut targets = Vec::from_iter(targets);
        targets.sort_by_key(|target| target_order(target));
        match shape {
            Shape::Message(parts) => Block::line(with_targets(&parts, &targets)),
            Shape::Symbols { code, file, library, names } => {
                let text = about_symbols(code, file, library, &list(targets), names.len());
                Block::Symbols(text, names.into_iter().map(str::to_owned).collect())
            }
        }
    };
    let absent = absent.into_iter().map(|(library, needs)| not_found(library, &needs, depth));
    absent.chain(shapes.into_iter().map(sentence)).collect()
}

/// One line for a library, however many files need it.
fn not_found(library: &str, needs: &[&Finding], depth: Depth) -> Block {
    let [first, _, ..] = needs else { return Block::line(&needs[0].message) };
    let files = needs.iter().filter_map(|finding| finding.file.as_deref());
    let files = some_of(files, if depth == Depth::Brief { NEEDERS_SHOWN } else { needs.len() });
    let hint = first.message.split_once("not found; ").map(|(_, hint)| format!("; {hint}"));
    Block::line(format!("{library} is not found, and {files} need it{}", hint.unwrap_or_default()))
}

/// The message, with its symbol as the source spells it.
pub(crate) fn readable(finding: &Finding) -> String {
    match &finding.symbol {
        Some(name) if name.starts_with("_Z") => {
            finding.message.replace(name, &symbols::demangle(name))
        }
        _ => finding.message.clone(),
    }
}

/// Splits a message at each mention of its target, if the first is a word of its own.
fn around(message: String, target: Option<&str>) -> Vec<String> {
    let parts: Vec<&str> = target.map(|name| message.split(name).collect()).unwrap_or_default();
    match parts[..] {
        [before, after, ..]
            if before.ends_with(' ')
                && (after.is_empty()
                    || after.starts_with([' ', ',', ';'])
                    || after.starts_with(": ")) =>
        {
            parts.into_iter().map(str::to_owned).collect()
        }
        _ => vec![message],
    }
}

/// Names all the targets at the first mention. A later one is part of a file's name.
fn with_targets(parts: &[String], targets: &[String]) -> String {
    let later = if let [only] = targets { only } else { "GPU" };
    match parts {
        [first, rest @ ..] if !rest.is_empty() => {
            format!("{first}{}{}", list(targets), rest.join(later))
        }
        _ => parts.concat(),
    }
}

fn about_symbols(
    code: Code,
    file: Option<&str>,
    library: Option<&str>,
    targets: &str,
    total: usize,
) -> String {
    let file = file.unwrap_or("the install");
    let (symbols, kernels) = (count(total, "symbol"), count(total, "kernel"));
    match (code, library) {
        (Code::UnresolvedSymbol, Some(library)) => {
            format!("{file} imports {symbols} that nothing defines, expected from {library}")
        }
        (Code::UnresolvedSymbol, None) => format!("{file} imports {symbols} that nothing defines"),
        (Code::MissingExport, _) => format!("{file} does not export {symbols} of its contract"),
        (Code::StubExport, _) => {
            format!("{file} has {} that only return a failure status", count(total, "function"))
        }
        (Code::MissingKernel, _) => {
            format!("{file} registers {kernels} with no code for {targets}")
        }
        (Code::MissingTarget, _) => {
            format!("{file} has no code that runs on {targets} for {kernels} that are launched")
        }
        (Code::MissingSolutionKernel, _) => {
            format!("{file} lacks {kernels} that the index names for {targets}")
        }
        (Code::HollowKernel, _) => {
            format!("{file} has {kernels} that do nothing on {targets}, and work on another GPU")
        }
        (Code::UnloadableCode, _) => {
            format!("the code of {file} for {targets} uses {symbols} that it does not define")
        }
        (Code::DuplicateSymbol, Some(library)) => {
            format!("{file} defines {symbols}, and is given those of {library} instead")
        }
        (_, Some(library)) => format!("{file} takes {symbols} from {library}"),
        (_, None) => format!("{file}: {symbols}"),
    }
}

/// How much was looked at, so that a pass on next to nothing shows.
pub(crate) fn checked(checked: &Checked) -> Option<Block> {
    let parts = counts(&[
        (checked.binaries, "binary"),
        (checked.archives, "static library"),
        (checked.plain_files, "file"),
        (checked.imports, "import"),
        (checked.required, "required symbol"),
        (checked.code_objects, "code object"),
        (checked.registered_kernels, "registered kernel"),
        (checked.solutions, "Tensile solution"),
    ]);
    (!parts.is_empty()).then(|| Block::line(Tone::Muted.says(format!("checked {}", list(parts)))))
}

pub(crate) fn needs_hip(need: Option<&HipNeed>) -> Option<Block> {
    let HipNeed { release, reason } = need?;
    Some(Block::line(Tone::Muted.says(format!("needs HIP {release} or later, for {reason}"))))
}

pub(crate) fn waived(waived: &[Waived], depth: Depth) -> Option<Block> {
    let mut reasons: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for Waived { finding, reason } in waived {
        reasons.entry((finding.code, reason)).or_default().push(finding);
    }
    let mut blocks = Vec::new();
    for ((code, reason), accepted) in reasons {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        blocks.push(Block::line(format!("{code} ({}): {reason}", number(accepted.len()))));
        if depth > Depth::Brief {
            blocks.extend(sentences(&accepted, depth));
        }
    }
    let title = count(waived.len(), "finding");
    let fold = Fold::new(Tone::Muted.says("waived"), title, page::limit(blocks, 8, depth));
    (!waived.is_empty()).then_some(Block::Fold(Fold { open: false, ..fold }))
}
