//! The AMD processors, with the facts of LLVM's "User Guide for AMDGPU Backend".

use std::fmt;
use std::str::FromStr;

use crate::ParseError;

/// Which of the `xnack` and `sramecc` features a processor has.
#[derive(Clone, Copy, PartialEq)]
enum Modes {
    None,
    Xnack,
    Both,
}

/// Name, ELF machine number, features and generic family, in the order of release.
const TABLE: &[(&str, u8, Modes, Option<&str>)] = &[
    ("gfx600", 0x20, Modes::None, None),
    ("gfx601", 0x21, Modes::None, None),
    ("gfx602", 0x3a, Modes::None, None),
    ("gfx700", 0x22, Modes::None, None),
    ("gfx701", 0x23, Modes::None, None),
    ("gfx702", 0x24, Modes::None, None),
    ("gfx703", 0x25, Modes::None, None),
    ("gfx704", 0x26, Modes::None, None),
    ("gfx705", 0x3b, Modes::None, None),
    ("gfx801", 0x28, Modes::Xnack, None),
    ("gfx802", 0x29, Modes::None, None),
    ("gfx803", 0x2a, Modes::None, None),
    ("gfx805", 0x3c, Modes::None, None),
    ("gfx810", 0x2b, Modes::Xnack, None),
    ("gfx900", 0x2c, Modes::Xnack, Some("gfx9-generic")),
    ("gfx902", 0x2d, Modes::Xnack, Some("gfx9-generic")),
    ("gfx904", 0x2e, Modes::Xnack, Some("gfx9-generic")),
    ("gfx906", 0x2f, Modes::Both, Some("gfx9-generic")),
    ("gfx908", 0x30, Modes::Both, None),
    ("gfx909", 0x31, Modes::Xnack, Some("gfx9-generic")),
    ("gfx90a", 0x3f, Modes::Both, None),
    ("gfx90c", 0x32, Modes::Xnack, Some("gfx9-generic")),
    ("gfx940", 0x40, Modes::Both, None),
    ("gfx941", 0x4b, Modes::Both, None),
    ("gfx942", 0x4c, Modes::Both, Some("gfx9-4-generic")),
    ("gfx950", 0x4f, Modes::Both, Some("gfx9-4-generic")),
    ("gfx1010", 0x33, Modes::Xnack, Some("gfx10-1-generic")),
    ("gfx1011", 0x34, Modes::Xnack, Some("gfx10-1-generic")),
    ("gfx1012", 0x35, Modes::Xnack, Some("gfx10-1-generic")),
    ("gfx1013", 0x42, Modes::Xnack, Some("gfx10-1-generic")),
    ("gfx1030", 0x36, Modes::None, Some("gfx10-3-generic")),
    ("gfx1031", 0x37, Modes::None, Some("gfx10-3-generic")),
    ("gfx1032", 0x38, Modes::None, Some("gfx10-3-generic")),
    ("gfx1033", 0x39, Modes::None, Some("gfx10-3-generic")),
    ("gfx1034", 0x3e, Modes::None, Some("gfx10-3-generic")),
    ("gfx1035", 0x3d, Modes::None, Some("gfx10-3-generic")),
    ("gfx1036", 0x45, Modes::None, Some("gfx10-3-generic")),
    ("gfx1100", 0x41, Modes::None, Some("gfx11-generic")),
    ("gfx1101", 0x46, Modes::None, Some("gfx11-generic")),
    ("gfx1102", 0x47, Modes::None, Some("gfx11-generic")),
    ("gfx1103", 0x44, Modes::None, Some("gfx11-generic")),
    ("gfx1150", 0x43, Modes::None, Some("gfx11-generic")),
    ("gfx1151", 0x4a, Modes::None, Some("gfx11-generic")),
    ("gfx1152", 0x55, Modes::None, Some("gfx11-generic")),
    ("gfx1153", 0x58, Modes::None, Some("gfx11-generic")),
    ("gfx1200", 0x48, Modes::None, Some("gfx12-generic")),
    ("gfx1201", 0x4e, Modes::None, Some("gfx12-generic")),
    ("gfx1250", 0x49, Modes::Both, None),
    ("gfx1251", 0x5a, Modes::Both, None),
    ("gfx9-generic", 0x51, Modes::Xnack, None),
    ("gfx9-4-generic", 0x5f, Modes::Both, None),
    ("gfx10-1-generic", 0x52, Modes::Xnack, None),
    ("gfx10-3-generic", 0x53, Modes::None, None),
    ("gfx11-generic", 0x54, Modes::None, None),
    ("gfx12-generic", 0x59, Modes::None, None),
];

/// An AMD GPU such as `gfx90a`, or a generic family such as `gfx11-generic`. Sorts oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(u8);

impl Processor {
    /// Every known processor, the generic ones last.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    /// The processor of this name, in either letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|p| p.name().eq_ignore_ascii_case(name))
    }

    /// The processor that the low byte of a code object's `e_flags` names.
    pub fn from_machine(machine: u8) -> Option<Self> {
        Self::all().find(|p| p.machine() == machine)
    }

    /// The processor of a KFD node's `gfx_target_version`: 90010 is `gfx90a`, and a CPU node has 0.
    pub fn from_kfd_version(version: u32) -> Option<Self> {
        let (major, minor, step) = (version / 10_000, version / 100 % 100, version % 100);
        (minor < 16 && step < 16)
            .then(|| Self::from_name(&format!("gfx{major}{minor:x}{step:x}")))?
    }

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        TABLE[usize::from(self.0)].0
    }

    /// The low byte of a code object's `e_flags`.
    pub fn machine(self) -> u8 {
        TABLE[usize::from(self.0)].1
    }

    /// Whether it has the `xnack` feature.
    pub fn has_xnack(self) -> bool {
        TABLE[usize::from(self.0)].2 != Modes::None
    }

    /// Whether it has the `sramecc` feature.
    pub fn has_sramecc(self) -> bool {
        TABLE[usize::from(self.0)].2 == Modes::Both
    }

    /// The lanes in a wavefront as HIP compiles for it: 64 up to gfx9, and 32 from gfx10.
    pub fn wave_size(self) -> u32 {
        if self.name().starts_with("gfx1") { 32 } else { 64 }
    }

    /// Whether it stands for a family and not for one GPU.
    pub fn is_generic(self) -> bool {
        self.name().ends_with("-generic")
    }

    /// The generic processor whose code it also runs.
    pub fn family(self) -> Option<Self> {
        Self::from_name(TABLE[usize::from(self.0)].3?)
    }

    /// The real GPUs that run its code: a family's members, or the processor itself.
    pub fn members(self) -> impl Iterator<Item = Self> {
        Self::all().filter(move |&device| !device.is_generic() && self.runs_on(device))
    }

    /// Whether code for this processor runs on `device`, features aside.
    pub fn runs_on(self, device: Self) -> bool {
        self == device || TABLE[usize::from(device.0)].3 == Some(self.name())
    }
}

impl FromStr for Processor {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        Self::from_name(name).ok_or_else(|| {
            let nearest = crate::nearest(&name.to_lowercase(), Self::all().map(Self::name));
            ParseError::new(format!("unknown target `{name}`"), nearest)
        })
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
