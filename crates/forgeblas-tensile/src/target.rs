//! The GPUs that kernels are generated for, and what each has room for.

use std::str::FromStr;

use anyhow::{Error, Result};
use gfxforge_target::{Architecture, Processor};

/// GPUs that run the same solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// gfx8 and gfx9 without matrix cores.
    Gcn,
    Cdna1,
    Cdna2,
    /// gfx942 and gfx950.
    Cdna3,
    /// gfx10, and the later GPUs whose matrix instructions have no kernels here.
    Rdna,
    Rdna3,
    Rdna4,
    /// Before sm_80.
    Turing,
    /// sm_80, and the later NVIDIA GPUs other than Hopper.
    Ampere,
    Hopper,
    Cpu,
}

impl Family {
    pub(crate) fn is_nvidia(self) -> bool {
        matches!(self, Self::Turing | Self::Ampere | Self::Hopper)
    }

    pub(crate) fn has_async_copy(self) -> bool {
        matches!(self, Self::Ampere | Self::Hopper)
    }

    pub(crate) fn wave_size(self) -> u32 {
        if matches!(self, Self::Gcn | Self::Cdna1 | Self::Cdna2 | Self::Cdna3) { 64 } else { 32 }
    }

    /// The shared memory that a block can have on every member, in bytes.
    pub(crate) fn shared_bytes(self) -> u32 {
        1024 * match self {
            Self::Ampere => 99,
            Self::Hopper | Self::Cpu => 227,
            _ => 64,
        }
    }

    /// The 32-bit registers of a compute unit.
    pub(crate) fn register_file(self) -> u32 {
        1024 * match self {
            Self::Cdna1 | Self::Cdna2 | Self::Cdna3 | Self::Rdna | Self::Rdna3 | Self::Rdna4 => 128,
            _ => 64,
        }
    }

    /// The compute units of a typical member.
    pub(crate) fn compute_units(self) -> u32 {
        match self {
            Self::Gcn => 60,
            Self::Cdna1 => 120,
            Self::Cdna2 => 104,
            Self::Cdna3 => 304,
            Self::Rdna | Self::Turing => 40,
            Self::Rdna3 => 48,
            Self::Rdna4 => 32,
            Self::Ampere => 108,
            Self::Hopper => 132,
            Self::Cpu => 1,
        }
    }
}

/// An AMD target ID, `sm_90` or `cpu`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) processor: String,
    pub(crate) family: Family,
    pub(crate) sramecc: Option<char>,
    pub(crate) xnack: Option<char>,
}

impl Target {
    /// The processors, other than its own name, whose index can lead to this target's code.
    pub(crate) fn members(&self) -> Vec<String> {
        let generic = Processor::from_name(&self.processor).filter(|own| own.is_generic());
        generic.into_iter().flat_map(Processor::members).map(|gpu| gpu.to_string()).collect()
    }

    /// The name that the compiler is given.
    pub(crate) fn compiler_name(&self) -> String {
        let mut name = self.processor.clone();
        if self.family == Family::Hopper {
            // Every Hopper GPU runs sm_90a, and wgmma needs it.
            name.push('a');
        }
        name.extend(self.sramecc.map(|mode| format!(":sramecc{mode}")));
        name.extend(self.xnack.map(|mode| format!(":xnack{mode}")));
        name
    }

    /// How the name of a code object for this target ends.
    pub(crate) fn file_suffix(&self) -> String {
        self.xnack.map_or(".co".to_owned(), |mode| format!("-xnack{mode}.co"))
    }
}

impl From<gfxforge_target::Target> for Target {
    fn from(target: gfxforge_target::Target) -> Self {
        let plain = |processor, family| Self { processor, family, sramecc: None, xnack: None };
        match target {
            gfxforge_target::Target::Cpu => plain(target.to_string(), Family::Cpu),
            gfxforge_target::Target::Cuda(arch) => {
                let family = match arch.number {
                    90 => Family::Hopper,
                    80.. => Family::Ampere,
                    _ => Family::Turing,
                };
                plain(format!("sm_{}", arch.number), family)
            }
            gfxforge_target::Target::Amd(id) => {
                let family = match id.processor.architecture() {
                    Architecture::Gcn => Family::Gcn,
                    Architecture::Cdna1 => Family::Cdna1,
                    Architecture::Cdna2 => Family::Cdna2,
                    Architecture::Cdna3 => Family::Cdna3,
                    Architecture::Rdna | Architecture::Later => Family::Rdna,
                    Architecture::Rdna3 => Family::Rdna3,
                    Architecture::Rdna4 => Family::Rdna4,
                };
                let sign = |mode: Option<bool>| mode.map(|on| if on { '+' } else { '-' });
                let (sramecc, xnack) = (sign(id.sramecc), sign(id.xnack));
                Self { processor: id.processor.to_string(), family, sramecc, xnack }
            }
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(text.parse::<gfxforge_target::Target>()?.into())
    }
}
