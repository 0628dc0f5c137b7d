//! An AMD processor, and the names that people have for it.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::hip::HipRelease;
use crate::table::{Architecture, Class, Features, Row, TABLE};

/// An AMD GPU such as `gfx90a`, or a generic family such as `gfx11-generic`. Sorts oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(u8);

impl Processor {
    /// Every known processor, the generic ones last.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    fn row(self) -> &'static Row {
        &TABLE[usize::from(self.0)]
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
        Self::from_numbers(version / 10_000, version / 100 % 100, version % 100)
    }

    /// The processor that a value of `HSA_OVERRIDE_GFX_VERSION` names: `9.0.10` is `gfx90a`.
    pub fn from_override(value: &str) -> Option<Self> {
        let numbers = value.split('.').map(|part| part.trim_start().parse().ok());
        match numbers.collect::<Option<Vec<u32>>>()?[..] {
            [major, minor, step] => Self::from_numbers(major, minor, step),
            _ => None,
        }
    }

    fn from_numbers(major: u32, minor: u32, step: u32) -> Option<Self> {
        (minor < 16 && step < 16)
            .then(|| Self::from_name(&format!("gfx{major}{minor:x}{step:x}")))?
    }

    /// The processor in a product, such as `MI250X` or `Radeon RX 7900 XTX`.
    pub fn from_product(name: &str) -> Option<Self> {
        let plain = name.to_lowercase().replace([' ', '-', '_'], "");
        let brands = ["amd", "radeon", "instinct", "ai", "pro"];
        let model = brands.iter().fold(&*plain, |rest, word| rest.trim_start_matches(word));
        let is_it = |product: &str| product == model || product.strip_prefix("rx") == Some(model);
        Self::all().find(|p| p.row().products.split_whitespace().any(is_it))
    }

    /// The GPUs in one of TheRock's families, such as `gfx110X-all`, `gfx94X-dcgpu`, `dgpu-all` or
    /// the bare `gfx115x`. Empty for any other name.
    pub fn in_family(name: &str) -> Vec<Self> {
        let name = name.to_lowercase();
        let (series, class) = match name.split_once('-') {
            Some((class @ ("dcgpu" | "dgpu" | "igpu"), "all")) => (None, class),
            Some((series, class)) => (Some(series), class),
            None if name.ends_with('x') => (Some(&*name), "all"),
            None => return Vec::new(),
        };
        let is_member = |p: &Self| {
            let own = p.name();
            let is_in_series = series.is_none_or(|series| {
                series == own || series.strip_suffix('x') == Some(&own[..own.len() - 1])
            });
            // TheRock's releases under this name hold gfx906 too, which it now calls a dgpu.
            let was_dcgpu = name == "gfx90x-dcgpu" && own == "gfx906";
            let is_in_class = match p.row().class {
                Class::Other => false,
                Class::Dcgpu => matches!(class, "all" | "dcgpu"),
                Class::Dgpu => matches!(class, "all" | "dgpu"),
                Class::Igpu => matches!(class, "all" | "igpu"),
            };
            is_in_series && (is_in_class || was_dcgpu)
        };
        Self::all().filter(is_member).collect()
    }

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The low byte of a code object's `e_flags`.
    pub fn machine(self) -> u8 {
        self.row().machine
    }

    /// Whether it has the `xnack` feature.
    pub fn has_xnack(self) -> bool {
        matches!(self.row().features, Features::Xnack | Features::Both)
    }

    /// Whether it has the `sramecc` feature.
    pub fn has_sramecc(self) -> bool {
        matches!(self.row().features, Features::Ecc | Features::Both)
    }

    /// Which matrix instructions it has.
    pub fn architecture(self) -> Architecture {
        self.row().architecture
    }

    /// The lanes in a wavefront as HIP compiles for it.
    pub fn wave_size(self) -> u32 {
        if self.architecture() < Architecture::Rdna { 64 } else { 32 }
    }

    /// The bytes of shared memory (LDS) that one block may use.
    pub fn shared_bytes(self) -> u32 {
        match self.name() {
            "gfx600" | "gfx601" | "gfx602" => 32 << 10,
            "gfx950" => 160 << 10,
            "gfx1250" | "gfx1251" => 320 << 10,
            _ => 64 << 10,
        }
    }

    /// No HIP release before this one knows it. For the newest GPUs a later one may be needed.
    pub fn first_hip_release(self) -> HipRelease {
        self.row().since
    }

    /// Whether it stands for a family and not for one GPU.
    pub fn is_generic(self) -> bool {
        self.name().ends_with("-generic")
    }

    /// The generic processor whose code it also runs.
    pub fn family(self) -> Option<Self> {
        Self::from_name(self.row().generic)
    }

    /// The real GPUs that run its code: a family's members, or the processor itself.
    pub fn members(self) -> impl Iterator<Item = Self> {
        Self::all().filter(move |&device| !device.is_generic() && self.runs_on(device))
    }

    /// Whether code for this processor runs on `device`, features aside.
    pub fn runs_on(self, device: Self) -> bool {
        self == device || device.row().generic == self.name()
    }

    /// The processor that `text` names with a slip of the keyboard that cannot be another GPU.
    fn respelled(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace('_', "-");
        let number = text.trim_start_matches(|c: char| !c.is_ascii_digit());
        let prefix = text[..text.len() - number.len()].trim_end_matches('-');
        if !prefix.chars().all(|letter| "gfx".contains(letter)) {
            return None;
        }
        let number = number.replace('o', "0").replace('l', "1");
        // No GPU's number starts with 0, so those two digits were swapped.
        let number = number.strip_prefix("09").map_or(number.clone(), |rest| format!("90{rest}"));
        Self::from_name(&format!("gfx{number}")).or_else(|| Self::from_override(&number))
    }
}

impl FromStr for Processor {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        if let Some(processor) = Self::from_name(name) {
            return Ok(processor);
        }
        let list = |gpus: Vec<Self>, between: &str| {
            gpus.iter().map(|gpu| gpu.name()).collect::<Vec<_>>().join(between)
        };
        let mut meant = Self::in_family(name);
        meant.extend(Self::from_product(name).or_else(|| Self::respelled(name)));
        if !meant.is_empty() {
            return Err(ParseError::new(
                format!("unknown target `{name}`"),
                Some(list(meant, ",")),
            ));
        }
        let series: String = name.to_lowercase().chars().take("gfx11".len()).collect();
        let is_in_series = |gpu: &Self| series.len() > 3 && gpu.name().starts_with(&series);
        let known = list(Self::all().filter(is_in_series).collect(), ", ");
        let advice = if known.is_empty() {
            "name one such as gfx90a; `rocminfo` prints a GPU's name".to_owned()
        } else {
            format!("those that start with `{series}` are {known}")
        };
        Err(ParseError::new(format!("unknown target `{name}`: {advice}"), None))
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
