//! Which code runs on a device, in each of its modes.

use std::collections::BTreeSet;
use std::ops::Range;

use gfxforge_inspect::device::{Bundle, CodeObject, CodeTarget};
use gfxforge_target::{CudaArch, CudaScope, Processor, Target, TargetId};

/// A set of a device's modes, a bit for each.
pub(crate) type Modes = u8;

/// A target, with each way of setting the features that it leaves open.
#[derive(Clone)]
pub(crate) struct Device {
    pub(crate) target: Target,
    pub(crate) modes: Vec<Target>,
}

impl Device {
    pub(crate) fn new(target: Target) -> Self {
        let modes = match target {
            Target::Amd(id) => id.modes().into_iter().map(Target::Amd).collect(),
            _ => vec![target],
        };
        Self { target, modes }
    }

    pub(crate) fn all_modes(&self) -> Modes {
        (1 << self.modes.len()) - 1
    }

    pub(crate) fn modes_where(&self, test: impl Fn(Target) -> bool) -> Modes {
        self.modes.iter().enumerate().map(|(bit, &mode)| u8::from(test(mode)) << bit).sum()
    }

    /// The modes of which one must be served. Unstated xnack is off; sramecc depends on the board.
    pub(crate) fn default_modes(&self) -> Modes {
        self.modes_where(|mode| match (self.target, mode) {
            (Target::Amd(asked), Target::Amd(mode)) => {
                asked.xnack.is_some() || mode.xnack != Some(true)
            }
            _ => true,
        })
    }

    /// Names the modes that `served` lacks, as briefly as it can.
    pub(crate) fn describe_lacking(&self, served: Modes) -> String {
        let ids = self.modes.iter().enumerate().filter(|(bit, _)| served >> bit & 1 == 0);
        let brief = ids.map(|(_, &mode)| {
            let Target::Amd(id) = mode else { return mode.to_string() };
            let is_lacking = |wider: &TargetId| {
                self.modes_where(|m| matches!(m, Target::Amd(m) if wider.runs_on(m))) & served == 0
            };
            let wider = [TargetId { sramecc: None, ..id }, TargetId { xnack: None, ..id }];
            wider.into_iter().find(is_lacking).unwrap_or(id).to_string()
        });
        Vec::from_iter(brief.collect::<BTreeSet<_>>()).join(" or ")
    }

    /// The GPUs that it stands for: a generic family's members, or itself.
    pub(crate) fn members(&self) -> Vec<Self> {
        let Target::Amd(id) = self.target else { return vec![self.clone()] };
        id.processor
            .members()
            .map(|processor| Self::new(Target::Amd(TargetId { processor, ..id })))
            .collect()
    }

    /// The name that Tensile's files go by.
    pub(crate) fn processor(&self) -> String {
        without_features(self.target).to_string()
    }

    pub(crate) fn can_run(&self, object: &CodeObject) -> bool {
        self.modes.iter().any(|&mode| preference(object, mode).is_some())
    }
}

pub(crate) fn without_features(target: Target) -> Target {
    match target {
        Target::Amd(id) => Target::Amd(id.processor.into()),
        Target::Cuda(arch) => Target::Cuda(CudaArch { scope: CudaScope::Portable, ..arch }),
        Target::Cpu => Target::Cpu,
    }
}

/// The target that code was built for.
pub(crate) fn built_for(code: &CodeTarget) -> Option<Target> {
    match *code {
        CodeTarget::Amd(id) => Some(Target::Amd(id)),
        CodeTarget::Cubin(arch) | CodeTarget::Ptx(arch) => Some(Target::Cuda(arch)),
        CodeTarget::Cpu => Some(Target::Cpu),
        CodeTarget::Other(_) => None,
    }
}

/// Whether two targets have a GPU in common, features aside.
pub(crate) fn overlap(a: Target, b: Target) -> bool {
    match (a, b) {
        (Target::Amd(a), Target::Amd(b)) => {
            a.processor.runs_on(b.processor) || b.processor.runs_on(a.processor)
        }
        _ => without_features(a) == without_features(b),
    }
}

/// How much the runtime prefers an object in this mode. `None` if it does not run.
fn preference(object: &CodeObject, mode: Target) -> Option<u32> {
    match (&object.target, mode) {
        (CodeTarget::Amd(code), Target::Amd(device)) => {
            let runs =
                code.runs_on(device) && object.labels.iter().all(|label| label.runs_on(device));
            let stated = u32::from(code.xnack.is_some()) + u32::from(code.sramecc.is_some());
            runs.then_some(if code.processor.is_generic() { stated } else { 3 + stated })
        }
        (CodeTarget::Cubin(code), Target::Cuda(device)) => {
            code.runs_on(device).then_some(code.number + 10_000)
        }
        (CodeTarget::Ptx(code), Target::Cuda(device)) => {
            code.ptx_runs_on(device).then_some(code.number)
        }
        (CodeTarget::Cpu, Target::Cpu) => Some(0),
        _ => None,
    }
}

/// The object that the runtime would take from a bundle.
pub(crate) fn choose(bundle: &Bundle, mode: Target) -> Option<&CodeObject> {
    let ranked =
        bundle.objects.iter().rev().filter_map(|object| Some((preference(object, mode)?, object)));
    ranked.max_by_key(|ranked| ranked.0).map(|ranked| ranked.1)
}

/// The target that a file name such as `Kernels.so-000-gfx90a-xnack+.hsaco` holds, and where.
pub(crate) fn named_in(name: &str) -> Option<(Range<usize>, Target)> {
    let ends_a_word = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    let amd = name.rmatch_indices("gfx").find_map(|(start, _)| {
        let (processor, mut rest) = Processor::all().find_map(|p| {
            name[start..]
                .strip_prefix(p.name())
                .filter(|rest| ends_a_word(rest))
                .map(|rest| (p, rest))
        })?;
        let mut id = TargetId::from(processor);
        for (feature, state) in [("sramecc", &mut id.sramecc), ("xnack", &mut id.xnack)] {
            if let Some(signed) =
                rest.strip_prefix(['-', ':']).and_then(|rest| rest.strip_prefix(feature))
                && let Some(after) = signed.strip_prefix(['+', '-'])
            {
                (*state, rest) = (Some(signed.starts_with('+')), after);
            }
        }
        Some((start..name.len() - rest.len(), Target::Amd(id)))
    });
    let cuda = || {
        let start = name.rfind("sm_")?;
        let value = name[start + 3..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        Some((start..start + 3 + value.len(), Target::Cuda(value.parse().ok()?)))
    };
    amd.or_else(cuda).or_else(|| name.rfind("_cpu.").map(|at| (at + 1..at + 4, Target::Cpu)))
}
