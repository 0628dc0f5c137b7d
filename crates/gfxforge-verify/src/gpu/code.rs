//! Judges the device code inside libraries and in loose files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gfxforge_inspect::device::CodeTarget;
use gfxforge_target::Target;

use super::Verdict;
use super::device::{self, Device, Service};
use super::runtime::Needs;
use crate::install::{File, file_name};
use crate::{Code, Coverage, Finding};

/// The targets that a file has code for, as a phrase.
pub(super) fn targets_of(file: &File) -> String {
    let targets: BTreeSet<_> = file.objects().map(|object| &object.target).collect();
    let names: Vec<_> = targets.into_iter().map(ToString::to_string).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// After a build, `must_be_native` refuses PTX: it is what a compiler left to itself produces.
pub(super) fn judge(file: &File, device: &Device, must_be_native: bool) -> Verdict {
    let (name, target) = (file.name(), device.target);
    let service = Service::of(&file.units, device);
    let mut verdict = Verdict::new(service.needs);
    let mut add =
        |coverage, finding: Finding| verdict.add(coverage, finding.file(name).target(target));
    if service.modes & device.default_modes() == 0 {
        let (lacking, all, has) = (service.lacking_bundles, service.bundles, targets_of(file));
        let message = match lacking {
            0 => format!("the bundles of {name} have no mode of {target} in common (it has {has})"),
            _ if lacking < all => format!(
                "{lacking} of the {all} bundles of {name} have no code that runs on {target}; stale objects may have been linked"
            ),
            _ if service.modes != 0 => format!(
                "{name} has no code for {target} in its default mode, with xnack off (it has {has})"
            ),
            _ => format!("{name} has no code that runs on {target} (it has {has})"),
        };
        add(Coverage::Missing, Finding::new(Code::MissingTarget, message));
    } else if service.modes != device.all_modes() {
        let message = format!("{name} has no code for {}", device.describe_lacking(service.modes));
        add(Coverage::Partial, Finding::new(Code::PartialTarget, message));
    } else if service.needs_compiling {
        let (coverage, code) = if must_be_native {
            (Coverage::Missing, Code::MissingTarget)
        } else {
            (Coverage::Partial, Code::PartialTarget)
        };
        add(
            coverage,
            Finding::new(
                code,
                format!("{name} has only PTX for {target}, which the driver must compile first"),
            ),
        );
    }
    for kernel in service.missing_kernels {
        let message =
            format!("{name} registers kernel {kernel}, which its code for {target} lacks");
        add(Coverage::Partial, Finding::new(Code::MissingKernel, message).symbol(kernel));
    }
    if let Some(why) = service.doubt {
        add(
            Coverage::Unchecked,
            Finding::new(Code::NotChecked, format!("{name} was not checked for {target}: {why}")),
        );
    }
    verdict.note_problems(file);
    verdict
}

/// Warns of the code in a file that runs on none of the requested devices.
pub(super) fn extra_targets<'a>(
    name: &'a str,
    files: &[&'a File],
    devices: &[Device],
) -> impl Iterator<Item = Finding> + use<'a> {
    let objects = files.iter().flat_map(|file| file.objects());
    let unused = objects.filter(|object| {
        object.problem.is_none() && !devices.iter().any(|device| device.can_run(object))
    });
    let targets: BTreeSet<&CodeTarget> = unused.map(|object| &object.target).collect();
    targets.into_iter().map(move |target| extra_target(name, target))
}

pub(super) fn extra_target(name: &str, target: impl ToString) -> Finding {
    let message = format!("{name} has code for {}, which was not asked for", target.to_string());
    Finding::new(Code::ExtraTarget, message).file(name).target(target)
}

/// A file of device code whose name promises a target that it does not hold.
pub(super) fn mislabelled(file: &File) -> Option<Finding> {
    let (_, promised) = device::named_in(&file_name(file.name().as_ref()))?;
    let keeps_promise = |built: Target| match (built, promised) {
        (Target::Amd(built), Target::Amd(promised))
            if built.xnack.zip(promised.xnack).is_some_and(|(a, b)| a != b) =>
        {
            false
        }
        (Target::Cuda(built), Target::Cuda(promised)) => built.ptx_runs_on(promised),
        _ => device::overlap(built, promised),
    };
    let built: Vec<_> =
        file.objects().map(|object| device::built_for(&object.target)).collect::<Option<_>>()?;
    (!built.is_empty() && !built.into_iter().any(keeps_promise)).then(|| {
        let message =
            format!("{} is mislabelled: it holds code for {}", file.name(), targets_of(file));
        Finding::new(Code::DamagedFile, message).file(file.name())
    })
}

/// Loose files that are judged together. Those named for a GPU, by themselves or by their folder,
/// are alternatives, of which a program picks its own. Any other must serve every GPU alone.
pub(super) struct LooseSet<'a> {
    pub(super) name: String,
    pub(super) files: Vec<&'a File>,
}

impl<'a> LooseSet<'a> {
    pub(super) fn gather(files: impl Iterator<Item = &'a File>) -> Vec<Self> {
        let mut sets = BTreeMap::<String, Vec<_>>::new();
        for file in files {
            let folder = Path::new(file.name()).parent().unwrap_or(Path::new(""));
            let mut last = file_name(folder);
            let name = if let Some((place, _)) = device::named_in(&last) {
                last.replace_range(place, "*");
                folder.with_file_name(last).join("*")
            } else if named_for(file).is_some() {
                folder.join("*")
            } else {
                file.name().into()
            };
            sets.entry(name.to_string_lossy().into_owned()).or_default().push(file);
        }
        let set = |(name, files): (String, Vec<&'a File>)| Self {
            name: if let [only] = files[..] { only.name().to_owned() } else { name },
            files,
        };
        sets.into_iter().map(set).collect()
    }

    pub(super) fn judge(&self, device: &Device, must_be_native: bool) -> Verdict {
        let is_meant = |file: &&File| {
            named_for(file).is_none_or(|named| device::overlap(named, device.target))
                || file.objects().any(|object| device.can_run(object))
        };
        // The files of one name, such as one for each xnack mode, serve a device together.
        let mut alternatives = BTreeMap::<String, Vec<&File>>::new();
        for file in self.files.iter().copied().filter(is_meant) {
            let mut name = file_name(file.name().as_ref());
            device::named_in(&name)
                .into_iter()
                .for_each(|(place, _)| name.replace_range(place, ""));
            alternatives.entry(name).or_default().push(file);
        }
        if alternatives.is_empty() {
            return judge(self.files[0], device, must_be_native);
        }
        let mut verdict = Verdict::new(Needs::default());
        for files in alternatives.values() {
            let modes =
                files.iter().fold(0, |modes, file| modes | Service::of(&file.units, device).modes);
            let verdicts = files.iter().map(|file| judge(file, device, must_be_native));
            let best = verdicts.min_by_key(|verdict| verdict.coverage);
            let is_shared = |best: &Verdict| {
                files.len() > 1 && modes == device.all_modes() && best.coverage == Coverage::Partial
            };
            best.filter(|best| !is_shared(best)).into_iter().for_each(|best| verdict.merge(best));
        }
        verdict
    }
}

/// The target in a file's name, or in that of its folder.
pub(super) fn named_for(file: &File) -> Option<Target> {
    let mut parts = file.name().rsplit('/').take(2);
    parts.find_map(device::named_in).map(|named| named.1)
}
