//! One strong symbol that two libraries of a process define. The loader gives both the first one's,
//! so the second builds, uses and destroys an object that is not its own.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_inspect::elf::{Interposable, Storage};
use rayon::prelude::*;

use super::imports::Rules;
use crate::checks::loader::Process;
use crate::install::{File, FileId, Install, is_platform_library};
use crate::names::text;
use crate::{Code, Finding};

pub(super) fn check(install: &Install, processes: &[Process], rules: &Rules) -> Vec<Finding> {
    // A program, or the C library, defines a library's symbol in order to replace it.
    let is_library = |file: &File| {
        file.binary.as_ref().is_some_and(|binary| !binary.linkage.is_program)
            && !is_platform_library(&file.soname())
    };
    let libraries: Vec<bool> = install.files.iter().map(is_library).collect();
    let mut earlier = BTreeMap::<FileId, BTreeSet<FileId>>::new();
    for process in processes {
        let order: Vec<FileId> = process.files().filter(|&id| libraries[id]).collect();
        for (at, &id) in order.iter().enumerate().skip(1) {
            let is_ours =
                |other: &&FileId| [id, **other].iter().any(|&id| install.files[id].is_subject);
            earlier.entry(id).or_default().extend(order[..at].iter().filter(is_ours));
        }
    }
    earlier.retain(|_, others| !others.is_empty());
    let each = earlier.into_par_iter().map(|(id, others)| overridden(install, id, &others, rules));
    each.flatten().collect()
}

/// The symbols of a library that one of those loaded before it takes over.
fn overridden(
    install: &Install,
    id: FileId,
    earlier: &BTreeSet<FileId>,
    rules: &Rules,
) -> Vec<Finding> {
    let file = &install.files[id];
    let Some(binary) = &file.binary else { return Vec::new() };
    let Some(elf) = binary.elf() else { return Vec::new() };
    let mut own = binary.symbols().interposable(&elf);
    own.retain(|symbol| rules.covers(symbol.name) && !is_a_linkers_mark(symbol.name));
    let mut findings = Vec::new();
    for other in earlier.iter().map(|&id| &install.files[id]) {
        let Some(theirs) = &other.binary else { continue };
        // A library that links this one replaces its parts on purpose, or shares its sources.
        let is_meant = theirs.linkage.needed.contains(&file.soname());
        let counts = |symbol: &&Interposable<'_>| match symbol.storage {
            // Ordinary libraries often share helper functions of one source, to no harm. One that
            // launches kernels brings its own GPUs with it.
            Storage::Function => !is_meant && file.has_code() && other.has_code(),
            Storage::Constant => false,
            Storage::Preset => !is_meant,
            Storage::Zeroed => true,
        };
        let symbols = theirs.symbols();
        let taken = own.iter().filter(counts).filter(|symbol| symbols.overrides(symbol));
        findings.extend(taken.map(|symbol| {
            let (name, first, symbol) = (file.name(), other.name(), text(symbol.name));
            let message = format!("{name} defines {symbol}, and is given that of {first} instead");
            Finding::new(Code::DuplicateSymbol, message).file(name).library(first).symbol(symbol)
        }));
    }
    findings
}

fn is_a_linkers_mark(name: &[u8]) -> bool {
    matches!(name, b"_init" | b"_fini" | b"_end" | b"_edata" | b"_etext" | b"__bss_start")
}
