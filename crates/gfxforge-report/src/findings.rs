//! Lays findings out: a fold for each code, with like findings merged and one piece of advice.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_verify::{Code, Finding, Severity};

use crate::page::{self, Block, Depth, Fold, Phrase, Tone};
use crate::symbols;
use crate::words::{count, counts, list, number, target_order};

const SENTENCES_SHOWN: usize = 8;

/// `2 errors and 1 warning`, or nothing.
pub(crate) fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.severity == Severity::Error);
    list(counts(&[(errors.len(), "error"), (warnings.len(), "warning")]))
}

/// A fold for each code, errors first. `advice` says what to do about one, if anything.
pub(crate) fn folds<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    depth: Depth,
    advice: impl Fn(Code) -> Option<&'static str>,
) -> Vec<Block> {
    let mut kinds: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        kinds.entry((finding.severity, finding.code)).or_default().push(finding);
    }
    let fold = |((severity, code), findings): ((Severity, Code), Vec<&Finding>)| {
        let mut blocks = page::limit(sentences(&findings), SENTENCES_SHOWN, depth);
        blocks.extend(advice(code).map(|text| Block::Advice(text.to_owned())));
        let title = match findings.len() {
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
pub(crate) fn sentences(findings: &[&Finding]) -> Vec<Block> {
    let mut places: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for &f in findings {
        let apart = f.symbol.is_none().then_some(&f.message);
        let place = (f.code, f.file.as_deref(), f.library.as_deref(), f.target.as_deref(), apart);
        places.entry(place).or_default().push(f);
    }
    let mut shapes: BTreeMap<Shape, BTreeSet<&str>> = BTreeMap::new();
    for ((code, file, library, target, _), findings) in places {
        let names: BTreeSet<&str> = findings.iter().filter_map(|f| f.symbol.as_deref()).collect();
        let shape = if names.len() > 1 {
            Shape::Symbols { code, file, library, names: names.into_iter().collect() }
        } else {
            Shape::Message(around(readable(findings[0]), target))
        };
        shapes.entry(shape).or_default().extend(target);
    }
    let sentence = |(shape, targets): (Shape, BTreeSet<&str>)| {
        let mut targets = Vec::from_iter(targets);
        targets.sort_by_key(|target| target_order(target));
        match shape {
            Shape::Message(parts) => Block::line(parts.join(&list(targets))),
            Shape::Symbols { code, file, library, names } => {
                let text = about_symbols(code, file, library, &list(targets), names.len());
                Block::Symbols(text, names.into_iter().map(str::to_owned).collect())
            }
        }
    };
    shapes.into_iter().map(sentence).collect()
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

/// Splits a message at its target, if that stands once and as a word of its own.
fn around(message: String, target: Option<&str>) -> Vec<String> {
    let parts: Vec<&str> = target.map(|name| message.split(name).collect()).unwrap_or_default();
    match parts[..] {
        [before, after]
            if before.ends_with(' ')
                && (after.is_empty() || after.starts_with([' ', ',', ';'])) =>
        {
            vec![before.to_owned(), after.to_owned()]
        }
        _ => vec![message],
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
        (Code::MissingSolutionKernel, _) => {
            format!("{file} lacks {kernels} that the index names for {targets}")
        }
        (_, Some(library)) => format!("{file} takes {symbols} from {library}"),
        (_, None) => format!("{file}: {symbols}"),
    }
}

/// What a packager can do about a finding.
pub(crate) fn advice(code: Code) -> &'static str {
    match code {
        Code::DamagedFile => {
            "build or download the file again, and see whether strip, patchelf or a cut-off copy \
             changed it"
        }
        Code::MissingLibrary => {
            "install the library or mend the RUNPATH; if it is elsewhere on purpose, add its \
             package to the paths, or name its folder with --search or --root"
        }
        Code::UnresolvedSymbol => {
            "rebuild the library that should define them with that feature on, or the importer \
             against this release; for a plug-in, use --allow-undefined"
        }
        Code::MissingExport | Code::StubExport => {
            "rebuild the library with the feature that implements them; GEMM is often lost by \
             turning Tensile off"
        }
        Code::NoImports => {
            "link the consumer to its declared provider, or mend the symbols that it names"
        }
        Code::MissingTarget => {
            "rebuild with the GPU in GPU_TARGETS (AMDGPU_TARGETS in older projects), and see that \
             the setting reaches every source file"
        }
        Code::MissingKernelLibrary => {
            "build and install the Tensile files for the GPU; if they are kept elsewhere, name the \
             folder with --tensile-dir"
        }
        Code::MissingKernelFile => {
            "install every file of the Tensile build; a split by GPU must keep the shared fallback \
             files"
        }
        Code::MissingSolutionKernel => {
            "install the index and the code objects of one and the same Tensile build"
        }
        Code::MissingKernel => {
            "look for a kernel that a device-side #if or the wavefront size leaves out; waive it \
             if that GPU never launches it"
        }
        Code::PartialTarget => {
            "build the target with the feature unstated, or in both of its modes"
        }
        Code::ExtraTarget => "drop the target from the build to save space, or add it to --target",
        Code::OutsideProvider => "add the library's package to the paths, or depend on it",
        Code::RuntimeTooOld => {
            "depend on a newer HIP runtime, or rebuild with an older -mcode-object-version and \
             without --offload-compress"
        }
        Code::NotChecked => {
            "check the paths, and give each archive as a path of its own; leave out a file that \
             need not be read with --exclude"
        }
        Code::UnusedWaiver => "delete the waiver, or mend its patterns",
    }
}
