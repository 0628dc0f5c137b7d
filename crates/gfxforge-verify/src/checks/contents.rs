//! Whether each package installed what its recipe says, from the settings that it was given.

use std::collections::BTreeSet;

use crate::install::{Depth, Entry, File, Install};
use crate::{Code, Contains, Examination, FileKind, Finding, Promise, Severity, UnusedDefine};
use gfxforge_target::Target;

pub(super) fn check(install: &Install, promises: &[Promise], found: &mut Examination) {
    for (at, promise) in promises.iter().enumerate() {
        found.add(promise.unused_defines.iter().map(|define| unused(promise, define)));
        let Some(contains) = promise.contains else { continue };
        let is_own = |entry: &Entry| install.owner(entry) == Some(at);
        let subjects = install.subjects().map(|(_, file)| file);
        let files: Vec<&File> = subjects.filter(|file| is_own(&file.entry)).collect();
        let kernel_files = install.kernel_files.values().filter(|entry| is_own(entry));
        let has_kernel_code = kernel_files.clone().any(|entry| entry.name.ends_with("co"));
        let has_device_code = has_kernel_code || files.iter().copied().any(may_hold_device_code);
        let needs_device_code =
            contains == Contains::DeviceCode && !promise.targets.contains(&Target::Cpu);
        if promise.is_external() {
            // Its kernels may be in a plug-in that nothing here is seen to load.
            if needs_device_code && !files.is_empty() && !has_device_code && !has_any(install, at) {
                found.add(no_device_code(promise));
            }
            continue;
        }
        let plain = install.plain_files.iter().filter(|entry| is_own(entry)).count();
        let others = plain + kernel_files.count();
        let checked = &mut found.report.checked;
        checked.archives += files.iter().filter(|file| file.kind == FileKind::Object).count();
        checked.plain_files += if contains >= Contains::Files { others } else { 0 };

        found.add(compilers_fallback(promise, &files));
        let has_gpu_code = |file: &File| file.objects().next().is_some();
        if promise.was_given_targets
            && files.iter().any(|file| file.binary.is_some())
            && !install.files.iter().any(has_gpu_code)
            && install.kernel_files.is_empty()
        {
            // It may compile its kernels as it runs, or only move data.
            let what = "no device code and loads none, though it was built for a GPU";
            found.add([lacks(promise, what).severity(Severity::Warning)]);
        }
        if contains == Contains::Anything {
            continue;
        }
        if files.is_empty() && others == 0 {
            found.add([lacks(promise, "nothing")]);
        } else if needs_device_code && !has_device_code {
            found.add(no_device_code(promise));
        } else if contains != Contains::Files && files.is_empty() && !has_kernel_code {
            let what =
                "no library or program; if that is meant, its recipe needs contains = \"files\"";
            found.add([lacks(promise, what)]);
        }
    }
}

/// A file that could not be read has its own finding.
fn may_hold_device_code(file: &File) -> bool {
    file.has_code() || file.kind == FileKind::Kpack || file.problem.is_some()
}

fn has_any(install: &Install, package: usize) -> bool {
    let read = |path: &_| File::find(install.entry(path), &install.layout, Depth::Judge, false);
    let paths = install.packages[package].list();
    paths.iter().filter_map(|path| read(path)).any(|file| file.has_code())
}

/// With no GPU named and none to be seen, hipcc 5 builds for gfx803 and later compilers for gfx906.
fn compilers_fallback(promise: &Promise, files: &[&File]) -> Option<Finding> {
    // Loose code objects beside a library may have come ready made.
    let is_linked = |file: &&File| file.binary.is_some() && file.objects().next().is_some();
    let has_linked = files.iter().any(is_linked);
    let compiled =
        files.iter().filter(|file| promise.chose_own_targets && is_linked(file) == has_linked);
    let objects = compiled.flat_map(|file| file.objects());
    let targets: BTreeSet<_> = objects.map(|object| &object.target).collect();
    let only = targets.first().filter(|_| targets.len() == 1)?;
    ["gfx803", "gfx906"].contains(&&*only.to_string()).then(|| {
        let message = format!(
            "{} was left to choose its GPUs, and has code only for {only}, which a compiler falls \
             back on when it sees no GPU; set amdgpu_target, or give --target if that GPU is meant",
            promise.name
        );
        Finding::new(Code::MissingTarget, message).file(&promise.name).target(*only)
    })
}

fn lacks(promise: &Promise, what: &str) -> Finding {
    let name = &promise.name;
    Finding::new(Code::MissingContents, format!("{name} installed {what}")).file(name)
}

fn no_device_code(promise: &Promise) -> Vec<Finding> {
    let name = &promise.name;
    let finding = |target: Target| {
        let message = format!(
            "{name} has no device code of its own for {target}; if it only passes its targets on, \
             its recipe needs contains = \"host-code\" or \"files\""
        );
        Finding::new(Code::MissingTarget, message).file(name).target(target)
    };
    let findings: Vec<_> = promise.gpus().map(finding).collect();
    if findings.is_empty() { vec![lacks(promise, "no device code")] } else { findings }
}

fn unused(promise: &Promise, UnusedDefine { name, variants }: &UnusedDefine) -> Finding {
    let unread = format!("the build of {} never read the define {name}", promise.name);
    let (severity, message) = match &variants[..] {
        [] => (Severity::Warning, unread),
        [only] => (Severity::Error, format!("{unread}, so the variant {only} did nothing")),
        many => {
            (Severity::Error, format!("{unread}, so the variants {} did nothing", many.join(", ")))
        }
    };
    Finding::new(Code::UnusedDefine, message).severity(severity).file(&promise.name).symbol(name)
}
