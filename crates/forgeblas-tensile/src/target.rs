//! The GPUs that kernels are generated for, and what each has room for.

use std::str::FromStr;

use anyhow::{Error, Result, bail, ensure};

/// GPUs that run the same solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// gfx8 and gfx9 without matrix cores.
    Gcn,
    Cdna1,
    Cdna2,
    /// gfx942 and gfx950.
    Cdna3,
    /// gfx10.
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

/// Each generic processor's family and members.
const GENERIC: [(&str, Family, &str); 6] = [
    ("gfx9-generic", Family::Gcn, "900 902 904 906 909 90c"),
    ("gfx9-4-generic", Family::Cdna3, "942 950"),
    ("gfx10-1-generic", Family::Rdna, "1010 1011 1012 1013"),
    ("gfx10-3-generic", Family::Rdna, "1030 1031 1032 1033 1034 1035 1036"),
    ("gfx11-generic", Family::Rdna3, "1100 1101 1102 1103 1150 1151 1152 1153"),
    ("gfx12-generic", Family::Rdna4, "1200 1201"),
];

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
        let generic = GENERIC.iter().filter(|(name, ..)| *name == self.processor);
        generic.flat_map(|(.., members)| members.split(' ')).map(|n| format!("gfx{n}")).collect()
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

fn amd_family(processor: &str) -> Option<Family> {
    if let Some((_, family, _)) = GENERIC.iter().find(|(name, ..)| *name == processor) {
        return Some(*family);
    }
    let number = u32::from_str_radix(processor.strip_prefix("gfx")?, 16).ok()?;
    Some(match number {
        0x908 => Family::Cdna1,
        0x90a => Family::Cdna2,
        0x940..=0x950 => Family::Cdna3,
        0x600..=0x90c => Family::Gcn,
        0x1100..=0x1153 => Family::Rdna3,
        0x1200 | 0x1201 => Family::Rdna4,
        // The matrix instructions of gfx125x are others again, so it gets vector kernels too.
        0x1010..=0x1036 | 0x1250 | 0x1251 => Family::Rdna,
        _ => return None,
    })
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let mut parts = lower.split(':');
        let name = parts.next().unwrap_or_default();
        let capability = name
            .strip_prefix("sm_")
            .and_then(|n| n.trim_end_matches(['a', 'f']).parse::<u32>().ok());
        let (processor, family) = match (capability, amd_family(name)) {
            (Some(90), _) => ("sm_90".to_owned(), Family::Hopper),
            (Some(number @ 80..), _) => (format!("sm_{number}"), Family::Ampere),
            (Some(number), _) => (format!("sm_{number}"), Family::Turing),
            (None, Some(family)) => (name.to_owned(), family),
            (None, None) if name == "cpu" => (name.to_owned(), Family::Cpu),
            _ => bail!("unknown target `{text}`: try a name like gfx90a, sm_90 or cpu"),
        };
        let mut target = Self { processor, family, sramecc: None, xnack: None };
        for feature in parts {
            ensure!(name.starts_with("gfx"), "`{text}`: only AMD targets have features");
            match feature {
                "sramecc+" | "sramecc-" => target.sramecc = feature.chars().last(),
                "xnack+" | "xnack-" => target.xnack = feature.chars().last(),
                _ => bail!("`{text}`: a feature is xnack or sramecc, followed by + or -"),
            }
        }
        Ok(target)
    }
}
