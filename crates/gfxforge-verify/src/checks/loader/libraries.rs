//! Checks that each file finds its libraries, finds them where it should, and can be opened.

use std::collections::HashMap;

use super::process::{Member, Process};
use crate::install::{Binary, File, Install, Tree, is_platform_library, is_rocm_runtime};
use crate::{Code, Finding, Severity};

pub(crate) fn missing_libraries(install: &Install, processes: &[Process]) -> Vec<Finding> {
    let binaries = install.subjects().filter(|(_, file)| file.binary.is_some());
    let mut by_soname = HashMap::new();
    binaries.for_each(|(_, file)| _ = by_soname.entry(file.soname()).or_insert(file));

    let hint = |library: &String| match (
        by_soname.get(library),
        install.layout.setting.shipped.get(library),
    ) {
        (Some(stray), _) => {
            format!("; {} is not where the loader looks for that name", stray.name())
        }
        (None, Some(place)) => format!("; {place}"),
        (None, None) => String::new(),
    };

    let mut findings = Vec::new();
    for (process, member) in processes.iter().flat_map(|p| p.members.iter().map(move |m| (p, m))) {
        let file = &install.files[member.file];
        let Some(binary) = &file.binary else { continue };
        for (library, found) in &member.needs {
            let finding = match found.map(|at| &install.files[process.members[at].file]) {
                None if member.assumed.contains(library) => None,
                None => Some(not_found(file, binary, library, &hint(library))),
                Some(provider) => from_outside(install, file, library, provider),
            };
            findings.extend(finding.map(|finding| finding.file(file.name()).library(library)));
        }
        findings.extend(no_compiler(install, member, hint));
    }
    findings
}

fn not_found(file: &File, binary: &Binary, library: &String, hint: &str) -> Finding {
    let (name, linkage) = (file.name(), &binary.linkage);
    let message = if linkage.needed.contains(library) {
        format!("{name} needs {library}, which is not found{hint}")
    } else if linkage.version_needs.values().any(|need| need.library == *library) {
        format!(
            "{name} needs symbol versions of {library}, which is not found; no DT_NEEDED entry \
             loads it, so the loader aborts"
        )
    } else if linkage.interpreter.as_ref() == Some(library) {
        format!("{name} is started by the loader {library}, which is not found")
    } else {
        format!("{name} opens {library}, which is not found{hint}")
    };
    Finding::new(Code::MissingLibrary, message)
}

/// Who bundles a part of ROCm's runtime must bundle the parts under it too.
fn from_outside(install: &Install, file: &File, library: &str, provider: &File) -> Option<Finding> {
    let (layout, path) = (&install.layout, &provider.entry.path);
    let is_declared = layout.setting.externals.iter().any(|prefix| path.starts_with(prefix));
    let is_outside =
        !provider.is_subject && layout.tree_of(path).is_none_or(Tree::is_searched) && !is_declared;
    let is_half_bundled = || is_rocm_runtime(&file.soname()) && is_rocm_runtime(library);
    (file.is_subject && is_outside && (!is_platform_library(library) || is_half_bundled())).then(
        || {
            let (name, source) = (file.name(), provider.name());
            let message = format!("{name} gets {library} from {source}, outside the given paths");
            Finding::new(Code::OutsideProvider, message)
        },
    )
}

/// What only this machine's runtime lacks says nothing of the install.
fn no_compiler(
    install: &Install,
    member: &Member,
    hint: impl Fn(&String) -> String,
) -> Option<Finding> {
    let (file, library) = (&install.files[member.file], member.absent_compiler.as_ref()?);
    let message = format!(
        "{} opens {library}, which is not found; HIP cannot start without it{}",
        file.name(),
        hint(library)
    );
    let severity = if install.is_shipped(file) { Severity::Error } else { Severity::Warning };
    let finding = Finding::new(Code::MissingLibrary, message).severity(severity);
    Some(finding.file(file.name()).library(library))
}

/// The libraries that glibc 2.41 and later refuse to `dlopen`.
pub(crate) fn executable_stack(file: &File) -> Option<Finding> {
    let linkage = &file.binary.as_ref()?.linkage;
    (linkage.needs_executable_stack && !linkage.is_program).then(|| {
        let name = file.name();
        let message =
            format!("{name} asks for an executable stack, so glibc 2.41 refuses to dlopen it");
        Finding::new(Code::ExecutableStack, message).file(name)
    })
}
