//! rocBLAS may keep a folder for each mode of a GPU. Each is then checked as a GPU of its own.

use gfxforge_target::{Target, TargetId};

use super::folder::STRICT;
use super::follow::follow;
use super::kernels::Outcome;
use super::library::KernelLibrary;
use crate::checks::device::gpu::Device;
use crate::install::Install;
use crate::{Code, Coverage, Finding};

/// Checks `library` for each of `devices`, in all their modes.
pub(super) fn follow_each(
    install: &Install,
    library: &KernelLibrary,
    devices: &[Device],
) -> Vec<Outcome> {
    let parts: Vec<_> = devices.iter().map(|device| parts(library, device)).collect();
    let mut outcomes = follow(install, library, &parts.concat()).into_iter();
    let join = |(device, parts): (&Device, &Vec<Device>)| {
        let mut whole = Outcome::new(device);
        for (at, (part, mut outcome)) in parts.iter().zip(&mut outcomes).enumerate() {
            let assessment = &mut outcome.assessment;
            if at > 0 && assessment.coverage == Coverage::Missing {
                let why = assessment.findings.first().map_or("", |finding| &finding.message);
                let finding = partial(library, device, &part.target.to_string(), why);
                (assessment.coverage, assessment.findings) = (Coverage::Partial, vec![finding]);
            }
            let findings = std::mem::take(&mut assessment.findings).into_iter();
            assessment.findings = findings.map(|finding| finding.target(device.target)).collect();
            whole.merge(outcome);
        }
        if let Some(finding) = empty_strict_folder(install, library, device) {
            whole.assessment.add(Coverage::Partial, finding);
        }
        whole
    };
    devices.iter().zip(&parts).map(join).collect()
}

/// The device, or its default mode and then the other one if they may differ in their folders.
fn parts(library: &KernelLibrary, device: &Device) -> Vec<Device> {
    let is_split = ["-xnack-", "-xnack+"].iter().any(|mode| library.has_mode_folder(device, mode));
    match device.target {
        Target::Amd(id) if is_split && id.processor.has_xnack() && id.xnack.is_none() => {
            let in_mode = |is_on| Device::new(Target::Amd(TargetId { xnack: Some(is_on), ..id }));
            vec![in_mode(false), in_mode(true)]
        }
        _ => vec![device.clone()],
    }
}

/// Code for those revisions has a machine number that LLVM 23 lacks, so only its index is looked for.
fn empty_strict_folder(
    install: &Install,
    library: &KernelLibrary,
    device: &Device,
) -> Option<Finding> {
    let name = library.has_mode_folder(device, STRICT).then(|| device.processor() + STRICT)?;
    let folder = library.folders.iter().find_map(|folder| folder.below(&install.layout, &name))?;
    let is_root = |file: &String| {
        let stem = file.split('.').next().unwrap_or_default().replace("_lazy", "");
        stem == "TensileLibrary" || stem.strip_prefix("TensileLibrary_") == Some(&name)
    };
    let why = format!("{} has no index", install.layout.name(&folder.path));
    (!folder.names.iter().any(is_root)).then(|| partial(library, device, &name, &why))
}

fn partial(library: &KernelLibrary, device: &Device, mode: &str, why: &str) -> Finding {
    let message = format!("{} cannot run on {mode}: {why}", library.owner);
    Finding::new(Code::PartialTarget, message).file(&library.owner).target(device.target)
}
