//! Which of the losses break a file that uses the old install.

use std::collections::BTreeSet;

use super::devices::devices;
use super::unit::{self, Import, Pair, Unit};
use crate::{Code, FileKind, FileReport, Finding};

pub(super) fn breaks(consumer: &FileReport, pairs: &[Pair]) -> Vec<Finding> {
    let old: Vec<&Unit> = pairs.iter().filter_map(|pair| pair.0).collect();
    let new: Vec<&Unit> = pairs.iter().filter_map(|pair| pair.1).collect();
    let successor = |unit: &Unit| {
        pairs
            .iter()
            .find(|pair| pair.0.is_some_and(|old| old.path == unit.path))
            .and_then(|pair| pair.1)
    };
    let needed = needed_by(&consumer.needed, &old);
    let mut findings: Vec<Finding> =
        needed.iter().filter_map(|unit| lost_library(consumer, unit, &new)).collect();
    let own = unit::imports(consumer);
    let (loaded_before, loaded_after) = if needed.is_empty() {
        // An object file or a plug-in says only by its imports what it uses.
        let used = own.iter().filter_map(|&import| provider(import, &old)).collect();
        (with_dependencies(used, &old), new.clone())
    } else {
        let successors = needed.iter().filter_map(|unit| successor(unit)).collect();
        (with_dependencies(needed, &old), with_dependencies(successors, &new))
    };

    let indirect = loaded_before.iter().filter_map(|unit| successor(unit));
    let importers = indirect.map(|unit| (Some(unit.link_name()), &unit.imports));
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
    let kernel_folders = old.iter().filter(|unit| is_kernel_folder_of(unit, &loaded_before, &old));
    for unit in loaded_before.iter().chain(kernel_folders) {
        findings.extend(lost_targets(consumer, unit, successor(unit)));
    }
    findings
}

fn is_stub(unit: &Unit, symbol: &str) -> bool {
    unit.stubs.contains(symbol)
}

fn provider<'a>(import: Import<'_>, units: &[&'a Unit<'a>]) -> Option<&'a Unit<'a>> {
    units.iter().copied().find(|unit| unit.provides(import))
}

fn needed_by<'a>(needed: &[String], units: &[&'a Unit<'a>]) -> Vec<&'a Unit<'a>> {
    let named = |name: &String| units.iter().copied().find(|unit| unit.link_name() == name);
    needed.iter().filter_map(named).collect()
}

/// Each unit once, in the loader's breadth-first order.
fn with_dependencies<'a>(first: Vec<&'a Unit<'a>>, all: &[&'a Unit<'a>]) -> Vec<&'a Unit<'a>> {
    let mut queue = std::collections::VecDeque::from(first);
    let (mut seen, mut loaded) = (BTreeSet::new(), Vec::new());
    while let Some(unit) = queue.pop_front() {
        if seen.insert(&unit.path) {
            queue.extend(needed_by(unit.needed, all));
            loaded.push(unit);
        }
    }
    loaded
}

fn lost_library(consumer: &FileReport, needed: &Unit, new: &[&Unit]) -> Option<Finding> {
    let (file, library) = (&consumer.path, needed.link_name());
    let message = format!("{file} needs {library}, which the new install lacks");
    let finding = Finding::new(Code::MissingLibrary, message).file(file).library(library);
    new.iter().all(|unit| unit.link_name() != library).then_some(finding)
}

/// `rocblas/library` belongs to `librocblas`. A folder with no such namesake may be any library's.
fn is_kernel_folder_of(folder: &Unit, loaded: &[&Unit], all: &[&Unit]) -> bool {
    let owner = format!("lib{}", folder.name().split('/').next().unwrap_or_default());
    let has_owner = |units: &[&Unit]| units.iter().any(|unit| unit.name() == owner);
    folder.kind == FileKind::DeviceCode
        && !loaded.is_empty()
        && (has_owner(loaded) || !has_owner(all))
}

/// A consumer with device code of its own never ran on the GPUs that it has none for.
fn lost_targets(consumer: &FileReport, old: &Unit, new: Option<&Unit>) -> Vec<Finding> {
    let own: BTreeSet<String> =
        consumer.device_code.iter().flat_map(|code| devices(&code.target)).collect();
    let mut lost = old.targets_lost_in(new.unwrap_or(&Unit::default()));
    lost.retain(|target| own.is_empty() || !own.is_disjoint(&devices(target)));
    let finding = |target: String| {
        let (file, library) = (&consumer.path, &old.path);
        let message = format!("{file} uses {library}, which no longer serves {target}");
        Finding::new(Code::MissingTarget, message).file(file).library(library).target(target)
    };
    lost.into_iter().map(finding).collect()
}
