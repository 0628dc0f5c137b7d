//! Judges the device code of one file.

use std::collections::BTreeSet;

use gfxforge_inspect::device::{CodeObject, CodeTarget};
use gfxforge_target::Target;

use super::assessment::Assessment;
use super::embedded;
use super::gpu::{self, Device};
use super::service::Service;
use crate::install::File;
use crate::names::file_name;
use crate::{Code, Coverage, Finding, Severity, TargetName};

/// The targets that a file has code for, as a phrase.
pub(crate) fn targets_of(file: &File) -> String {
    targets_among(file.objects())
}

pub(crate) fn targets_among<'a>(objects: impl Iterator<Item = &'a CodeObject>) -> String {
    let targets: BTreeSet<_> = objects.map(|object| &object.target).collect();
    let names: Vec<_> = targets.into_iter().map(ToString::to_string).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// After a build, `must_be_native` refuses PTX: it is what a compiler left to itself produces.
pub(crate) fn judge(file: &File, device: &Device, must_be_native: bool) -> Assessment {
    let (name, target) = (file.name(), device.target);
    let service = Service::of(&file.units, device);
    let mut assessment = embedded::judge(file, device);
    for (bundle, object) in service.loaded {
        assessment.load(file, bundle, object, target);
    }
    let mut add =
        |coverage, finding: Finding| assessment.add(coverage, finding.file(name).target(target));
    if service.modes & device.default_modes() == 0 {
        let (lacking, all) = (service.lacking_bundles, service.bundles);
        let has = targets_among(file.units.iter().flat_map(|unit| &unit.bundle.objects));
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
        let finding = Finding::new(Code::MissingKernel, message).symbol(kernel);
        if service.has_no_kernel {
            let message = format!("{}, like every other that it registers", finding.message);
            add(Coverage::Missing, Finding { message, ..finding }.severity(Severity::Error));
        } else {
            add(Coverage::Partial, finding);
        }
    }
    for kernel in service.hollow_kernels {
        let message =
            format!("kernel {kernel} of {name} does nothing on {target}, and works on another GPU");
        add(Coverage::Partial, Finding::new(Code::HollowKernel, message).symbol(kernel));
    }
    if let Some(why) = service.doubt {
        add(
            Coverage::Unchecked,
            Finding::new(Code::NotChecked, format!("{name} was not checked for {target}: {why}")),
        );
    }
    assessment.note_problems(file);
    assessment
}

/// Warns of the code in a file that runs on none of the requested devices.
pub(crate) fn extra_targets<'a>(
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

pub(crate) fn extra_target(name: &str, target: impl Into<TargetName>) -> Finding {
    let target = target.into();
    let message = format!("{name} has code for {target}, which was not asked for");
    Finding::new(Code::ExtraTarget, message).file(name).target(target)
}

/// A file of device code whose name promises a target that it does not hold.
pub(crate) fn mislabelled(file: &File) -> Option<Finding> {
    let (_, promised) = gpu::named_in(&file_name(file.name().as_ref()))?;
    let keeps_promise = |built: Target| match (built, promised) {
        (Target::Amd(built), Target::Amd(promised))
            if built.xnack.zip(promised.xnack).is_some_and(|(a, b)| a != b) =>
        {
            false
        }
        (Target::Cuda(built), Target::Cuda(promised)) => built.ptx_runs_on(promised),
        _ => gpu::overlap(built, promised),
    };
    let built: Vec<_> =
        file.objects().map(|object| gpu::built_for(&object.target)).collect::<Option<_>>()?;
    (!built.is_empty() && !built.into_iter().any(keeps_promise)).then(|| {
        let message =
            format!("{} is mislabelled: it holds code for {}", file.name(), targets_of(file));
        Finding::new(Code::DamagedFile, message).file(file.name())
    })
}
