//! What an install takes from the user's machine.

use std::collections::BTreeSet;

use gfxforge_verify::{Alternative, Code, Report, Severity, Toolkit};

use crate::page::{Align, Block, Table, Tone};
use crate::words::{file_name, list, some_of};

const NAMES_SHOWN: usize = 2;

pub(super) fn blocks(report: &Report) -> Vec<Block> {
    let mut blocks = Vec::new();
    if !report.needs.is_empty() {
        blocks.push(Block::line(format!("the user's machine must have {}", list(&report.needs))));
    }
    blocks.extend(
        report.needs_rocm.iter().map(|rocm| Block::line(format!("that means ROCm {rocm}"))),
    );
    let (judged, aside): (Vec<_>, Vec<_>) =
        report.alternatives.iter().partition(|each| each.judged);
    if !aside.is_empty() {
        let names = some_of(aside.iter().map(|each| file_name(&each.file)), NAMES_SHOWN);
        blocks.push(Block::line(
            Tone::Muted.says(format!("not judged, as for other makers' GPUs: {names}")),
        ));
    }
    if judged.len() > 1 && judged.iter().all(|each| each.needs_rocm.is_none()) {
        let names = some_of(judged.iter().map(|each| file_name(&each.file)), NAMES_SHOWN);
        blocks.push(Block::line(Tone::Muted.says(format!("one of these is enough: {names}"))));
    } else if judged.len() > 1 {
        let row = |Alternative { file, needs_rocm, .. }: &Alternative| {
            vec![file.into(), needs_rocm.clone().unwrap_or_default().into()]
        };
        let columns = [("alternative", Align::Left), ("ROCm", Align::Left)];
        let table = Table::new(&columns, judged.into_iter().map(row).collect());
        blocks.push(Block::Table(table));
    }
    blocks
}

/// Suggests `--assume`, if each error is a toolkit's library that is not found.
pub(super) fn advice(report: &Report) -> Option<String> {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let toolkits: BTreeSet<_> = errors
        .map(|error| {
            Toolkit::of(error.library.as_ref().filter(|_| error.code == Code::MissingLibrary)?)
        })
        .collect::<Option<_>>()?;
    let options: Vec<_> = toolkits.iter().map(|toolkit| format!("--assume {toolkit}")).collect();
    (!options.is_empty()).then(|| {
        format!("only a GPU toolkit's libraries are missing; if the user's machine is to have them, add {}", options.join(" or "))
    })
}
