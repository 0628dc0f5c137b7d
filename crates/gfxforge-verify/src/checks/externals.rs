//! Which of an external's files are judged: those that the cell loads, and those that hold what
//! it is asked to export. The rest are its neighbours.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::loader::Process;
use crate::install::{Depth, File, FileId, Install};
use crate::symbol_list::SymbolList;
use crate::{Error, FileKind, Promise, SymbolSource};

/// Makes subjects of the files that nothing loads, but that an external answers for. Tells whether
/// there were any.
pub(super) fn adopt(
    install: &mut Install,
    promises: &[Promise],
    processes: &[Process],
) -> Result<bool, Error> {
    let loaded: BTreeSet<FileId> = processes.iter().flat_map(Process::files).collect();
    let mut paths = Vec::new();
    for (at, promise) in promises.iter().enumerate().filter(|(_, each)| each.is_external()) {
        let files = loaded.iter().map(|&id| &install.files[id]);
        let in_use: Vec<_> =
            files.filter(|file| install.packages[at].provides(&file.entry)).collect();
        let mut sources = promise.exports.clone();
        if !in_use.iter().any(|file| install.packages[at].holds(&file.entry)) {
            // An rlib, or a script, uses it without loading it.
            let uses = promises.iter().flat_map(|other| &other.consumes);
            let uses = uses.filter(|consumption| consumption.provider == at);
            sources.extend(uses.map(|each| SymbolSource::Globs(each.symbols.clone())));
        }
        let is_root = promises.iter().all(|other| !other.dependencies.contains(&at));
        if is_root && sources.is_empty() {
            paths.extend(readable(install, at).map(|file| file.entry.path));
        }
        for source in &sources {
            paths.extend(exporters(install, at, &SymbolList::read(source)?, &in_use));
        }
    }
    let adopted: Vec<_> = paths.iter().filter_map(|path| install.load(path)).collect();
    adopted.iter().for_each(|&id| install.files[id].is_subject = true);
    Ok(!adopted.is_empty())
}

/// Makes subjects of the externals' files that are loaded.
pub(super) fn claim_loaded(install: &mut Install, promises: &[Promise], processes: &[Process]) {
    for id in processes.iter().flat_map(Process::files) {
        let owner = install.owner(&install.files[id].entry);
        install.files[id].is_subject |= owner.is_some_and(|at| promises[at].is_external());
    }
}

fn readable(install: &Install, package: usize) -> impl Iterator<Item = File> {
    let read =
        |path: PathBuf| File::find(install.entry(&path), &install.layout, Depth::Symbols, false);
    install.packages[package].list().into_iter().filter_map(read)
}

/// The fewest files that supply what the libraries `in_use` lack of a list.
fn exporters(
    install: &Install,
    package: usize,
    list: &SymbolList,
    in_use: &[&File],
) -> Vec<PathBuf> {
    let supplied = |file: &File| -> BTreeSet<usize> {
        match (&file.binary, file.kind) {
            (Some(binary), FileKind::Library) => {
                binary.symbols().exports().flat_map(|symbol| list.matching(symbol.name())).collect()
            }
            (_, FileKind::Object) => {
                let defined = file.link_symbols().defined;
                defined.iter().flat_map(|name| list.matching(name.as_bytes())).collect()
            }
            _ => BTreeSet::new(),
        }
    };
    let mut met: BTreeSet<usize> = in_use.iter().flat_map(|file| supplied(file)).collect();
    if met.len() == list.len() {
        return Vec::new();
    }
    let mut offers: Vec<_> = readable(install, package)
        .map(|file| (file.kind == FileKind::Object, supplied(&file), file.entry.path))
        .collect();
    offers.sort_by_key(|(is_static, supplied, _)| (*is_static, usize::MAX - supplied.len()));
    offers.retain(|(_, supplied, _)| {
        let before = met.len();
        met.extend(supplied);
        met.len() > before
    });
    offers.into_iter().map(|(.., path)| path).collect()
}
