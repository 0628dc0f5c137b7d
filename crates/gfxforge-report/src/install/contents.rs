//! What is inside each file: the page of `inspect`, and the drill-down of `verify`.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_verify::{DeviceCode, FileKind, FileReport, Inspection, TargetTotal};

use crate::page::{self, Align, Bar, Block, Chart, Depth, Fold, Page, Segment, Table, Tone};
use crate::words::{count, distinct_tails, file_name, list, number, shorten, size, target_order};

/// `inspect` shows more loose code objects than this, in one folder, as one.
const LOOSE_FILES_SHOWN: usize = 8;
const LONGEST_RUNPATH: usize = 72;

/// One file, or the loose code objects of one folder.
pub(super) struct Holder<'a> {
    pub path: String,
    files: Vec<&'a FileReport>,
}

impl Holder<'_> {
    pub(super) fn empty(path: &str) -> Self {
        Self { path: path.to_owned(), files: Vec::new() }
    }

    /// Whether it stands for a folder, and so for each file in that.
    pub(super) fn is_folder(&self) -> bool {
        self.files.len() != 1
    }

    /// Its code for each target, in the order of the GPUs' generations.
    fn device_code(&self) -> Vec<DeviceCode> {
        let mut sums: BTreeMap<_, DeviceCode> = BTreeMap::new();
        for code in self.files.iter().flat_map(|file| &file.device_code) {
            let sum = sums.entry(target_order(&code.target)).or_default();
            sum.target.clone_from(&code.target);
            sum.bundles += code.bundles;
            sum.kernels += code.kernels;
            sum.bytes += code.bytes;
            sum.kernel_names.extend_from_slice(&code.kernel_names);
        }
        sums.into_values().collect()
    }
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// The loose code objects of a folder are one holder if there are more than `most_apart`.
pub(super) fn holders(files: &[FileReport], most_apart: usize) -> Vec<Holder<'_>> {
    let mut folders: BTreeMap<&str, Vec<&FileReport>> = BTreeMap::new();
    let mut holders = Vec::new();
    for file in files {
        match file.kind {
            FileKind::DeviceCode => folders.entry(folder_of(&file.path)).or_default().push(file),
            _ => holders.push(Holder { path: file.path.clone(), files: vec![file] }),
        }
    }
    for (folder, files) in folders {
        if files.len() > most_apart {
            holders.push(Holder { path: folder.to_owned(), files });
        } else {
            holders
                .extend(files.into_iter().map(|f| Holder { path: f.path.clone(), files: vec![f] }));
        }
    }
    holders
}

/// `gfx90a (12 kernels)`, for each target that the files have code for.
pub(crate) fn targets_of(files: Vec<&FileReport>) -> Vec<String> {
    let code = Holder { path: String::new(), files }.device_code();
    code.iter().map(|code| format!("{} ({})", code.target, count(code.kernels, "kernel"))).collect()
}

pub(crate) fn page(inspection: &Inspection, depth: Depth) -> Page {
    let Inspection { files, sizes, passed_over, .. } = inspection;
    let holders = holders(files, if depth == Depth::Full { usize::MAX } else { LOOSE_FILES_SHOWN });
    let unopened = passed_over.iter().map(|sentence| Block::line(Tone::Warn.says(sentence)));
    let mut blocks = page::limit(unopened.collect(), LOOSE_FILES_SHOWN, depth);
    blocks.extend(size_chart(&holders));
    blocks.push(Block::Heading("Files"));
    blocks.extend(holders.iter().map(|holder| Block::Fold(fold(holder, depth))));
    if files.iter().filter(|file| !file.device_code.is_empty()).count() > 1 {
        blocks.extend([Block::Heading("Totals"), Block::Table(totals(sizes))]);
    }
    let headline = match sizes.len() {
        0 => "no device code".to_owned(),
        targets => format!("device code for {}", count(targets, "target")),
    };
    Page { command: "inspect", verdict: count(files.len(), "file").into(), headline, blocks }
}

fn totals(sizes: &[TargetTotal]) -> Table {
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|total| target_order(&total.target));
    let all: u64 = sizes.iter().map(|total| total.bytes).sum();
    let row = |total: &TargetTotal| {
        let share = format!("{:.0} %", 100.0 * total.bytes as f64 / all.max(1) as f64);
        let TargetTotal { target, files, kernels, bytes } = total;
        [target.clone(), number(*files), number(*kernels), size(*bytes), share]
            .map(Into::into)
            .into()
    };
    let mut columns = vec![("total for", Align::Left)];
    columns.extend(["files", "kernels", "size", "share"].map(|title| (title, Align::Right)));
    Table::new(&columns, sizes.into_iter().map(row).collect())
}

pub(super) fn fold(holder: &Holder, depth: Depth) -> Fold {
    let mut blocks = Vec::new();
    let kind = match holder.files[..] {
        [file] => {
            blocks.extend(linkage(file, depth));
            kind_name(file.kind).to_owned()
        }
        [] => "folder".to_owned(),
        _ => count(holder.files.len(), "code object"),
    };
    let code = holder.device_code();
    if !code.is_empty() {
        blocks.push(Block::Table(code_table(&code)));
    }
    for DeviceCode { target, kernel_names, .. } in code {
        let names = Vec::from_iter(BTreeSet::from_iter(kernel_names));
        if !names.is_empty() {
            blocks.push(Block::Symbols(
                format!("{target} has {}", count(names.len(), "kernel")),
                names,
            ));
        }
    }
    for file in &holder.files {
        let problem = |text| Tone::Bad.says(format!("{}: {text}", file_name(&file.path)));
        blocks.extend(file.problems.iter().map(problem).map(Block::Line));
    }
    let title = match holder.files.iter().map(|file| file.bytes).sum() {
        0 => holder.path.clone(),
        bytes => format!("{} ({})", holder.path, size(bytes)),
    };
    Fold::new(Tone::Muted.says(kind), title, blocks)
}

fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Library => "library",
        FileKind::Program => "program",
        FileKind::Object => "object",
        FileKind::DeviceCode => "code object",
        FileKind::Kpack => "kpack",
        FileKind::Unknown => "unknown",
    }
}

/// A wheel may list a hundred folders.
fn runpath(folders: &[String], depth: Depth) -> String {
    let all = folders.join(":");
    match shorten(&all, LONGEST_RUNPATH) {
        short if short != all && depth == Depth::Brief => {
            format!("{short} ({})", count(folders.len(), "folder"))
        }
        _ => all,
    }
}

fn linkage(file: &FileReport, depth: Depth) -> Vec<Block> {
    let facts = [
        ("soname", file.soname.clone().unwrap_or_default()),
        ("needs", list(&file.needed)),
        ("runpath", runpath(&file.runpath, depth)),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let lists = [
        ("exports", &file.exports, "symbol"),
        ("has", &file.stubs, "stub"),
        ("imports", &file.imports, "symbol"),
    ];
    let lists =
        lists.into_iter().filter(|(_, names, _)| !names.is_empty()).map(|(verb, names, noun)| {
            Block::Symbols(format!("{verb} {}", count(names.len(), noun)), names.clone())
        });
    facts.map(|(name, value)| Block::line(format!("{name} {value}"))).chain(lists).collect()
}

fn code_table(code: &[DeviceCode]) -> Table {
    let columns = [
        ("target", Align::Left),
        ("bundles", Align::Right),
        ("kernels", Align::Right),
        ("size", Align::Right),
    ];
    let row = |code: &DeviceCode| {
        let cells =
            [code.target.clone(), number(code.bundles), number(code.kernels), size(code.bytes)];
        cells.map(Into::into).into()
    };
    Table::new(&columns, code.iter().map(row).collect())
}

/// A bar for each target, stacked by file with the largest first.
pub(super) fn size_chart(holders: &[Holder]) -> Vec<Block> {
    // A split library already counts what its archives hold.
    let is_split = |holder: &&Holder| holder.files.iter().any(|file| file.kind == FileKind::Kpack);
    let mut series: Vec<(&str, Vec<DeviceCode>)> = holders
        .iter()
        .filter(|h| !is_split(h))
        .map(|h| (h.path.as_str(), h.device_code()))
        .collect();
    series.retain(|(_, code)| !code.is_empty());
    series.sort_by_key(|(_, code)| std::cmp::Reverse(code.iter().map(|c| c.bytes).sum::<u64>()));

    let mut stacks: BTreeMap<_, (u64, Vec<Segment>)> = BTreeMap::new();
    for (index, (_, code)) in series.iter().enumerate() {
        for code in code {
            let (total, segments) = stacks.entry(target_order(&code.target)).or_default();
            let (start, length) = (*total as f64, code.bytes as f64);
            segments.push(Segment { series: index, start, length, amount: size(code.bytes) });
            *total += code.bytes;
        }
    }
    if stacks.is_empty() {
        return Vec::new();
    }
    let bar = |((_, _, _, label), (total, segments))| Bar { label, total: size(total), segments };
    let paths: Vec<&str> = series.iter().map(|(path, _)| *path).collect();
    let series = distinct_tails(&paths).into_iter().map(str::to_owned).collect();
    let chart = Chart { series, bars: stacks.into_iter().map(bar).collect(), ticks: Vec::new() };
    vec![Block::Heading("Device code by target, uncompressed"), Block::Chart(chart)]
}
