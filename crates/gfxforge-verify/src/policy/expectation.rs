//! Cells that are meant to fail, which prove that the checks can see.

use std::collections::BTreeSet;

use crate::globs::Globs;
use crate::{Code, Finding, Severity};

/// How the errors of a cell differ from those that it should have.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Surprise {
    /// It has errors of these kinds, which nobody expected.
    Unexpected(Vec<Code>),
    /// It should have errors of these kinds, and has not.
    Absent(Vec<Code>),
}

/// A cell is as expected when it has each of the `expected` kinds of error, and no other.
pub fn surprise(expected: &[Code], findings: &[Finding]) -> Option<Surprise> {
    let errors: Vec<_> = findings.iter().filter(|each| each.severity == Severity::Error).collect();
    let found: BTreeSet<Code> = errors.iter().map(|finding| finding.code).collect();
    let absent: BTreeSet<_> =
        expected.iter().copied().filter(|code| !found.contains(code)).collect();
    if !absent.is_empty() {
        return Some(Surprise::Absent(Vec::from_iter(absent)));
    }
    let echoes = echoes(expected, &errors);
    let others =
        errors.iter().filter(|each| !expected.contains(&each.code) && !echoes.contains(*each));
    let unexpected: BTreeSet<_> = others.map(|finding| finding.code).collect();
    (!unexpected.is_empty()).then(|| Surprise::Unexpected(Vec::from_iter(unexpected)))
}

/// A function that its library does not export, and that another imports, is one fault seen from
/// both sides. These are the findings on the side that was not named.
fn echoes<'a>(expected: &[Code], errors: &[&'a Finding]) -> BTreeSet<&'a Finding> {
    let of_kind = |code| errors.iter().copied().filter(move |finding| finding.code == code);
    let lost: Vec<_> = of_kind(Code::MissingExport).filter(|each| each.symbol.is_some()).collect();
    let names: Vec<String> = lost.iter().filter_map(|finding| finding.symbol.clone()).collect();
    let globs = Globs::new(&names, "").unwrap_or_default();
    let (mut echoes, mut providers) = (BTreeSet::new(), BTreeSet::new());
    for import in of_kind(Code::UnresolvedSymbol) {
        for at in globs.matching_symbol(import.symbol.as_deref().unwrap_or_default().as_bytes()) {
            providers.insert(&lost[at].file);
            echoes.extend(expected.contains(&Code::MissingExport).then_some(import));
        }
    }
    if expected.contains(&Code::UnresolvedSymbol) {
        echoes.extend(lost.iter().filter(|finding| providers.contains(&finding.file)));
    }
    echoes
}
