//! The report of `diff`.

use std::collections::BTreeMap;

use gfxforge_verify::Verdict;
use gfxforge_verify::diff::{Change, Delta, Diff, TargetSize};

use crate::page::{
    self, Align, Bar, Block, Chart, Depth, Fold, Page, Phrase, Segment, Table, Tone,
};
use crate::words::{count, counts, list, number, size, target_order};
use crate::{Detail, Error, Format, Render, findings};

const CHANGES_SHOWN: usize = 20;
const KERNEL_LISTS_SHOWN: usize = 4;

impl Render for Diff {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => crate::json(self),
            _ => page::render(format, detail, |depth| lay_out(self, depth)),
        }
    }
}

fn lay_out(diff: &Diff, depth: Depth) -> Page {
    let mut blocks =
        vec![Block::line(Tone::Muted.says(format!("from {} to {}", diff.old, diff.new)))];
    blocks.extend(diff.problems.iter().map(|problem| Block::line(Tone::Warn.says(problem))));
    let warnings = diff.warnings.iter().map(|warning| Block::line(Tone::Warn.says(warning)));
    blocks.extend(page::limit(warnings.collect(), KERNEL_LISTS_SHOWN, depth));
    if diff.internals > 0 {
        let gone = number(diff.internals);
        let note = format!("weak template instances and private kernels do not count: {gone} gone");
        blocks.push(Block::line(Tone::Muted.says(note)));
    }
    if !diff.consumers.is_empty() {
        blocks.push(Block::Heading("Consumers"));
        blocks.push(consumers(diff, depth));
    }
    let mut changes: Vec<&Change> = diff.changes.iter().collect();
    changes.sort_by_key(|change| !change.is_loss());
    if !changes.is_empty() {
        blocks.push(Block::Heading("Changes"));
    }
    blocks.extend(page::limit(
        changes.iter().map(|c| fold(c, depth)).collect(),
        CHANGES_SHOWN,
        depth,
    ));
    blocks.extend(findings::waived(&diff.waived, depth));
    blocks.extend(sizes(&diff.sizes));

    let has_loss = changes.iter().any(|change| change.is_loss());
    let losses = tally(diff, |delta| &delta.lost, true);
    let (verdict, headline) = match diff.verdict {
        Verdict::Incomplete if !has_loss => {
            (Tone::Bad.says("lost"), "what a consumer uses".to_owned())
        }
        Verdict::Incomplete => (Tone::Bad.says("lost"), losses),
        Verdict::Unchecked => (Tone::Warn.says("unchecked"), "a file could not be read".to_owned()),
        Verdict::Complete if has_loss => {
            (Tone::Good.says("passed"), format!("--fail-on allows the loss of {losses}"))
        }
        Verdict::Complete if !diff.waived.is_empty() => {
            (Tone::Good.says("passed"), "each loss is waived".to_owned())
        }
        Verdict::Complete if !changes.iter().any(|change| change.is_gain()) => {
            (Tone::Good.says("nothing lost"), "the same exports, targets and kernels".to_owned())
        }
        Verdict::Complete => (
            Tone::Good.says("nothing lost"),
            format!("gained {}", tally(diff, |d| &d.gained, false)),
        ),
    };
    Page { command: "diff", verdict, headline, blocks }
}

fn tally(diff: &Diff, side: fn(&Delta) -> &Vec<String>, losses: bool) -> String {
    let is_whole_file = |c: &&Change| if losses { c.new.is_none() } else { c.old.is_none() };
    let (files, kept): (Vec<_>, Vec<_>) = diff.changes.iter().partition(is_whole_file);
    let sum = |part: &dyn Fn(&Change) -> usize| kept.iter().map(|change| part(change)).sum();
    let distinct = |names: Vec<&String>| std::collections::BTreeSet::from_iter(names).len();
    list(counts(&[
        (files.len(), "file"),
        (sum(&|c| side(&c.sonames).len()), "SONAME"),
        (sum(&|c| side(&c.exports).len() + if losses { c.stubbed.len() } else { 0 }), "export"),
        (distinct(kept.iter().flat_map(|c| side(&c.targets)).collect()), "target"),
        (sum(&|c| distinct(c.kernels.values().flat_map(side).collect())), "kernel"),
    ]))
}

fn consumers(diff: &Diff, depth: Depth) -> Block {
    let name = match &diff.consumers[..] {
        [only] => only.clone(),
        all => count(all.len(), "consumer file"),
    };
    if diff.breaks.is_empty() {
        return Block::Fold(Fold::new(
            Tone::Good.says("safe"),
            format!("no loss breaks {name}"),
            Vec::new(),
        ));
    }
    let broken: std::collections::BTreeSet<_> =
        diff.breaks.iter().filter_map(|f| f.file.as_ref()).collect();
    let title = if broken.len() > 3 { count(broken.len(), "consumer file") } else { list(broken) };
    let sentences = findings::sentences(&Vec::from_iter(&diff.breaks), depth);
    Block::Fold(Fold::new(
        Tone::Bad.says("breaks"),
        title,
        page::limit(sentences, CHANGES_SHOWN, depth),
    ))
}

fn fold(change: &Change, depth: Depth) -> Block {
    let (label, title) = match (&change.old, &change.new) {
        (Some(old), None) => (Tone::Bad.says("removed"), old.clone()),
        (None, new) => (Tone::Good.says("added"), new.clone().unwrap_or_default()),
        (Some(old), Some(new)) => (
            match (change.is_loss(), change.is_gain()) {
                (true, _) => Tone::Bad.says("loses"),
                (false, true) => Tone::Good.says("gains"),
                (false, false) => Tone::Muted.says("relinked"),
            },
            if old == new { old.clone() } else { format!("{old} → {new}") },
        ),
    };
    let mut blocks = side(change, "lost", |delta| &delta.lost, depth);
    blocks.extend(symbols("turned into stubs:", &change.stubbed, "export", ""));
    blocks.extend(side(change, "gained", |delta| &delta.gained, depth));
    for (verb, names) in
        [("now needs", &change.needed.gained), ("no longer needs", &change.needed.lost)]
    {
        blocks.extend((!names.is_empty()).then(|| Block::line(format!("{verb} {}", list(names)))));
    }
    Block::Fold(Fold::new(label, title, blocks))
}

fn side(change: &Change, verb: &str, part: fn(&Delta) -> &Vec<String>, depth: Depth) -> Vec<Block> {
    let mut blocks = Vec::new();
    blocks.extend(
        part(&change.sonames).iter().map(|name| Block::line(format!("{verb} the SONAME {name}"))),
    );
    if !part(&change.targets).is_empty() {
        blocks.push(Block::line(format!("{verb} {}", targets(part(&change.targets).iter()))));
    }
    blocks.extend(symbols(verb, part(&change.exports), "export", ""));
    let mut same_kernels: BTreeMap<&Vec<String>, Vec<&String>> = BTreeMap::new();
    for (target, delta) in &change.kernels {
        same_kernels.entry(part(delta)).or_default().push(target);
    }
    let kernels = same_kernels.into_iter().filter_map(|(names, on)| {
        symbols(verb, names, "kernel", &format!(" on {}", targets(on.into_iter())))
    });
    blocks.extend(page::limit(kernels.collect(), KERNEL_LISTS_SHOWN, depth));
    blocks
}

fn targets<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut names: Vec<&String> = names.collect();
    names.sort_by_key(|name| target_order(name));
    list(names)
}

fn symbols(verb: &str, names: &[String], noun: &str, place: &str) -> Option<Block> {
    let sentence = format!("{verb} {}{place}", count(names.len(), noun));
    (!names.is_empty()).then(|| Block::Symbols(sentence, names.to_vec()))
}

fn sizes(sizes: &[TargetSize]) -> Vec<Block> {
    let mut sizes: Vec<&TargetSize> = sizes.iter().collect();
    sizes.sort_by_key(|size| target_order(&size.target));
    if sizes.is_empty() {
        return Vec::new();
    }
    let amount = |bytes| if bytes == 0 { Tone::Muted.says("none") } else { size(bytes).into() };
    let row = |&&TargetSize { ref target, old_bytes: old, new_bytes: new }: &&TargetSize| {
        let change: Phrase = match new.cmp(&old) {
            std::cmp::Ordering::Less => format!("-{}", size(old - new)).into(),
            std::cmp::Ordering::Equal => Tone::Muted.says("same"),
            std::cmp::Ordering::Greater => format!("+{}", size(new - old)).into(),
        };
        vec![target.into(), amount(old), amount(new), change]
    };
    let columns = [
        ("target", Align::Left),
        ("old", Align::Right),
        ("new", Align::Right),
        ("change", Align::Right),
    ];
    let bars = sizes.iter().flat_map(|each| {
        [(each.target.as_str(), each.old_bytes), ("", each.new_bytes)].into_iter().enumerate().map(
            |(series, (label, bytes))| Bar {
                label: label.to_owned(),
                total: size(bytes),
                segments: vec![Segment {
                    series,
                    start: 0.0,
                    length: bytes as f64,
                    amount: size(bytes),
                }],
            },
        )
    });
    let chart =
        Chart { series: vec!["old".into(), "new".into()], bars: bars.collect(), ticks: Vec::new() };
    vec![
        Block::Heading("Device code by target, uncompressed"),
        Block::Table(Table::new(&columns, sizes.iter().map(row).collect())),
        Block::Chart(chart),
    ]
}
