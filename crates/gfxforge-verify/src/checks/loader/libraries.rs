//! Checks that each file finds its libraries, and finds them where it should.

use std::collections::HashMap;

use super::process::Process;
use crate::install::{File, Install, is_platform_library};
use crate::{Code, Finding};

pub(crate) fn missing_libraries(install: &Install, processes: &[Process]) -> Vec<Finding> {
    let binaries = install.subjects().filter(|(_, file)| file.binary.is_some());
    let mut by_soname = HashMap::new();
    binaries.for_each(|(_, file)| _ = by_soname.entry(file.soname()).or_insert(file));
    let is_outside =
        |file: &File| !file.is_subject && install.layout.tree_of(&file.entry.path).is_none();

    let mut findings = Vec::new();
    for (process, member) in processes.iter().flat_map(|p| p.members.iter().map(move |m| (p, m))) {
        let file = &install.files[member.file];
        let (name, Some(binary)) = (file.name(), &file.binary) else { continue };
        for (library, found) in &member.needs {
            let finding = match found.map(|at| &install.files[process.members[at].file]) {
                None => {
                    let verb =
                        if binary.linkage.needed.contains(library) { "needs" } else { "opens" };
                    let hint = by_soname.get(library).map_or(String::new(), |stray| {
                        format!("; {} is not where the loader looks for that name", stray.name())
                    });
                    let message = format!("{name} {verb} {library}, which is not found{hint}");
                    Finding::new(Code::MissingLibrary, message)
                }
                Some(provider)
                    if file.is_subject && is_outside(provider) && !is_platform_library(library) =>
                {
                    let source = provider.name();
                    let message =
                        format!("{name} gets {library} from {source}, outside the given paths");
                    Finding::new(Code::OutsideProvider, message)
                }
                Some(_) => continue,
            };
            findings.push(finding.file(name).library(library));
        }
    }
    findings
}
