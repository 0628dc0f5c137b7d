//! One bundle on one GPU, by the rules that judge a whole install. `rehearse` asks these as a
//! program loads its code.

use gfxforge_inspect::device::{Bundle, CodeObject};
use gfxforge_target::{HipRelease, Target, TargetId};

use super::device::gpu::{Device, choose};
use super::device::{Needs, code, hollow, might_run, refusals};
use super::runtime::outgrown;
pub use crate::install::split_bundle;
use crate::{Code, Finding};

/// The object that `libamdhip64.so.HIP_MAJOR` takes from a bundle of the file `name`, or why it takes
/// none. `gpu` is in its default mode, where it states none.
pub fn load<'a>(
    bundle: &'a Bundle,
    name: &str,
    gpu: TargetId,
    hip_major: Option<u32>,
) -> Result<&'a CodeObject, Vec<Finding>> {
    let target = Target::Amd(gpu);
    let (device, mode) = (Device::new(target), gpu.modes()[0]);
    let object = choose(bundle, Target::Amd(mode));
    if let Some(problem) = bundle.problem.as_ref().or(object.and_then(|o| o.problem.as_ref())) {
        return Err(vec![Finding::of_problem(name, problem).target(target)]);
    }
    let Some(object) = object else {
        let has = code::targets_among(bundle.objects.iter());
        let shown = if bundle.objects.iter().any(|o| device.can_run(o)) { mode } else { gpu };
        let finding = match bundle.objects.iter().find_map(|object| might_run(object, &device)) {
            Some(why) => {
                Finding::new(Code::NotChecked, format!("{name} was not checked for {gpu}: {why}"))
            }
            None => Finding::new(
                Code::MissingTarget,
                format!("{name} has no code that runs on {shown} (it has {has})"),
            ),
        };
        return Err(vec![finding.file(name).target(target)]);
    };
    let mut findings = refusals(name, object, target);
    if let Some(last) = hip_major.and_then(HipRelease::last_with_soname) {
        let runtime = (last, format!("libamdhip64.so.{}", last.major));
        findings.extend(outgrown(&runtime, name, gpu, Needs::of(bundle, object)));
    }
    if findings.is_empty() { Ok(object) } else { Err(findings) }
}

/// The positions of the wanted kernels that do nothing on `gpu`, and look forgotten.
pub fn forgotten(bundle: &Bundle, gpu: TargetId) -> Vec<u32> {
    let object = choose(bundle, Target::Amd(gpu.modes()[0]));
    object.map(|object| hollow::forgotten(bundle, object)).unwrap_or_default()
}
