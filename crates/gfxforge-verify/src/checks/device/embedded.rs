//! Code among a library's data, which the library hands to the runtime by itself. It may keep a
//! piece for each GPU, or a fast path for a few, so a piece that lacks a GPU need not be a fault.

use std::collections::BTreeSet;

use gfxforge_inspect::device::{Bundle, CodeTarget};
use gfxforge_target::Target;

use super::assessment::Assessment;
use super::gpu::{self, Device};
use super::needs::Needs;
use crate::install::File;
use crate::{Code, Coverage, Finding, Severity};

pub(super) fn judge(file: &File, device: &Device) -> Assessment {
    let mut assessment = Assessment::new(Needs::default());
    let (name, target) = (file.name(), device.target);
    let readable = file.embedded.iter().filter(|bundle| bundle.problem.is_none());
    let (serving, others): (Vec<&Bundle>, Vec<&Bundle>) =
        readable.partition(|bundle| bundle.objects.iter().any(|object| device.can_run(object)));
    for bundle in &serving {
        for object in device.modes.iter().filter_map(|&mode| gpu::choose(bundle, mode)) {
            assessment.load(file, bundle, object, target);
        }
    }
    // Whether a piece is ever loaded, and by which layer of the runtime, is not known.
    if !file.units.is_empty() {
        assessment.soften();
    }

    let lack = |message| Finding::new(Code::MissingTarget, message).file(name).target(target);
    if serving.is_empty() && !others.is_empty() {
        let has = Vec::from_iter(targets(&others).iter().map(ToString::to_string)).join(", ");
        let finding =
            lack(format!("the code in the data of {name} does not run on {target} (it has {has})"));
        if file.units.is_empty() {
            assessment.add(Coverage::Missing, finding);
        } else if matches!(target, Target::Amd(_)) {
            assessment.add(Coverage::Partial, finding.severity(Severity::Warning));
        }
        return assessment;
    }
    // A bundle that shares a GPU with one that serves is no alternative to it.
    let companions = targets(&serving);
    let short = others.iter().filter(|&&bundle| !targets(&[bundle]).is_disjoint(&companions));
    if let count @ 1.. = short.count() {
        let all = serving.len() + others.len();
        let message = format!(
            "{count} of the {all} pieces of code in the data of {name} do not run on {target}"
        );
        assessment.add(Coverage::Partial, lack(message).severity(Severity::Warning));
    }
    assessment
}

fn targets<'a>(bundles: &[&'a Bundle]) -> BTreeSet<&'a CodeTarget> {
    bundles.iter().flat_map(|bundle| &bundle.objects).map(|object| &object.target).collect()
}
