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

/// What its maker publishes of a typical member of a family.
pub(crate) struct Figures {
    pub(crate) megahertz: f64,
    pub(crate) terabytes_per_second: f64,
    /// Of the last level.
    pub(crate) cache_megabytes: f64,
    /// A compute unit's multiply-adds in a cycle: plain f32 and f64, then f32, f64 and f16 with a
    /// wave's matrix instruction.
    pub(crate) products: [f64; 5],
}

impl Family {
    /// The members are those of `compute_units`: MI50, MI100, MI210, MI300X, RX 6900 XT,
    /// RX 7900 XTX, RX 9070 XT, T4, A100 and H100.
    pub(crate) fn figures(self) -> Figures {
        let (megahertz, terabytes_per_second, cache_megabytes, products) = match self {
            Self::Gcn => (1725.0, 1.0, 4.0, [64, 32, 0, 0, 0]),
            Self::Cdna1 => (1502.0, 1.2, 8.0, [64, 32, 128, 0, 512]),
            Self::Cdna2 => (1700.0, 1.6, 8.0, [64, 64, 128, 128, 512]),
            Self::Cdna3 => (2100.0, 5.3, 256.0, [128, 64, 128, 128, 1024]),
            Self::Rdna => (2250.0, 0.5, 128.0, [128, 8, 0, 0, 0]),
            Self::Rdna3 => (2500.0, 0.96, 96.0, [128, 4, 0, 0, 512]),
            Self::Rdna4 => (2970.0, 0.64, 64.0, [128, 4, 0, 0, 1024]),
            Self::Turing => (1590.0, 0.32, 4.0, [64, 2, 0, 0, 0]),
            Self::Ampere => (1410.0, 2.0, 40.0, [64, 32, 0, 64, 1024]),
            Self::Hopper => (1755.0, 3.35, 50.0, [128, 64, 0, 128, 1024]),
            Self::Cpu => (3000.0, 0.02, 1.0, [4, 2, 0, 0, 0]),
        };
        let products = products.map(f64::from);
        Figures { megahertz, terabytes_per_second, cache_megabytes, products }
    }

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
