//! Which of the losses break a file that uses the old install.

use std::collections::BTreeSet;

use super::devices::devices;
use super::part::{self, Import, Pair, Part};
use crate::{Code, FileKind, FileReport, Finding};

pub(super) fn breaks(consumer: &FileReport, pairs: &[Pair]) -> Vec<Finding> {
    let old: Vec<&Part> = pairs.iter().filter_map(|pair| pair.0).collect();
    let new: Vec<&Part> = pairs.iter().filter_map(|pair| pair.1).collect();
    let successor = |part: &Part| {
        pairs
            .iter()
            .find(|pair| pair.0.is_some_and(|old| old.path == part.path))
            .and_then(|pair| pair.1)
    };
    let needed = needed_by(&consumer.needed, &old);
    let mut findings: Vec<Finding> =
        needed.iter().filter_map(|part| lost_library(consumer, part, &new)).collect();
    let own = part::imports(consumer);
    let (loaded_before, loaded_after) = if needed.is_empty() {
        // An object file or a plug-in says only by its imports what it uses.
        let used = own.iter().filter_map(|&import| provider(import, &old)).collect();
        (with_dependencies(used, &old), new.clone())
    } else {
        let successors = needed.iter().filter_map(|part| successor(part)).collect();
        (with_dependencies(needed, &old), with_dependencies(successors, &new))
    };

    let indirect = loaded_before.iter().filter_map(|part| successor(part));
    let importers = indirect.map(|part| (Some(part.link_name()), &part.imports));
    for (through, imports) in [(None, &own)].into_iter().chain(importers) {
        for &wanted @ (import, version) in imports {
            let Some(before) = provider(wanted, &loaded_before) else { continue };
            let (code, fate) = match provider(wanted, &loaded_after) {
                None => (Code::UnresolvedSymbol, "no longer exports"),
                Some(after) if is_stub(after, import) && !is_stub(before, import) => {
                    (Code::StubExport, "has turned into a stub")
                }
                Some(_) => continue,
            };
            let (file, library) = (&consumer.path, before.link_name());
            let verb =
                through.map_or("imports".to_owned(), |name| format!("loads {name}, which imports"));
            let version = version.map(|name| format!(" at version {name}")).unwrap_or_default();
            let message = format!("{file} {verb} {import}{version}, which {library} {fate}");
            findings.push(Finding::new(code, message).file(file).library(library).symbol(import));
        }
    }
    let kernel_folders = old.iter().filter(|part| is_kernel_folder_of(part, &loaded_before, &old));
    for part in loaded_before.iter().chain(kernel_folders) {
        findings.extend(lost_targets(consumer, part, successor(part)));
    }
    findings
}

fn is_stub(part: &Part, symbol: &str) -> bool {
    part.stubs.contains(symbol)
}

fn provider<'a>(import: Import<'_>, parts: &[&'a Part<'a>]) -> Option<&'a Part<'a>> {
    parts.iter().copied().find(|part| part.provides(import))
}

fn needed_by<'a>(needed: &[String], parts: &[&'a Part<'a>]) -> Vec<&'a Part<'a>> {
    let named = |name: &String| parts.iter().copied().find(|part| part.link_name() == name);
    needed.iter().filter_map(named).collect()
}

/// Each part once, in the loader's breadth-first order.
fn with_dependencies<'a>(first: Vec<&'a Part<'a>>, all: &[&'a Part<'a>]) -> Vec<&'a Part<'a>> {
    let mut queue = std::collections::VecDeque::from(first);
    let (mut seen, mut loaded) = (BTreeSet::new(), Vec::new());
    while let Some(part) = queue.pop_front() {
        if seen.insert(&part.path) {
            queue.extend(needed_by(part.needed, all));
            loaded.push(part);
        }
    }
    loaded
}

fn lost_library(consumer: &FileReport, needed: &Part, new: &[&Part]) -> Option<Finding> {
    let (file, library) = (&consumer.path, needed.link_name());
    let message = format!("{file} needs {library}, which the new install lacks");
    let finding = Finding::new(Code::MissingLibrary, message).file(file).library(library);
    let is_found = |part: &&Part| {
        part.link_name() == library
            && (!part.lacks_soname_link || needed.lacks_soname_link)
            && !needed.has_link_moved_in(part)
    };
    (!new.iter().any(is_found)).then_some(finding)
}

/// `rocblas/library` belongs to `librocblas`. A folder with no such namesake may be any library's.
fn is_kernel_folder_of(folder: &Part, loaded: &[&Part], all: &[&Part]) -> bool {
    let owner = format!("lib{}", folder.name().split('/').next().unwrap_or_default());
    let has_owner = |parts: &[&Part]| parts.iter().any(|part| part.name() == owner);
    folder.kind == FileKind::DeviceCode
        && !loaded.is_empty()
        && (has_owner(loaded) || !has_owner(all))
}

/// A consumer with device code of its own never ran on the GPUs that it has none for.
fn lost_targets(consumer: &FileReport, old: &Part, new: Option<&Part>) -> Vec<Finding> {
    let own: BTreeSet<String> =
        consumer.device_code.iter().flat_map(|code| devices(&code.target)).collect();
    let mut lost = old.targets_lost_in(new.unwrap_or(&Part::default()));
    lost.retain(|target| own.is_empty() || !own.is_disjoint(&devices(target)));
    let finding = |target: String| {
        let (file, library) = (&consumer.path, &old.path);
        let message = format!("{file} uses {library}, which no longer serves {target}");
        Finding::new(Code::MissingTarget, message).file(file).library(library).target(target)
    };
    lost.into_iter().map(finding).collect()
}
