//! The GPU that a process sees, and its properties as HIP gives them.

use gfxforge_target::{Architecture, Processor, TargetId};

pub(crate) const MOST_THREADS: u64 = 1024;
pub(crate) const THREADS_ON_A_UNIT: u64 = 2048;
/// What HIP reports for a grid, in blocks.
pub(crate) const LARGEST_GRID: [u64; 3] = [i32::MAX as u64, 1 << 16, 1 << 16];

/// A GPU in its default mode, where its target ID states none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gpu {
    /// As findings name it.
    pub(crate) target: TargetId,
}

/// A `hipDeviceAttribute_t`, its offsets in HIP 5's and HIP 6's `hipDeviceProp_t` (0 if it is not
/// there), its size in those, and its value.
struct Property(u64, usize, usize, usize, u64);

/// The attributes that are known to be 0: integrated, multi-GPU board, PCI place and the like.
const ZERO: [u64; 17] =
    [6, 11, 13, 16, 17, 18, 65, 66, 67, 68, 69, 73, 80, 89, 10012, 10013, 10014];

impl Gpu {
    /// The processor that a value of `HSA_OVERRIDE_GFX_VERSION` names, if its code runs on `real`.
    pub(crate) fn disguise(real: Processor, value: &str) -> Option<Processor> {
        let is_akin = |named: &Processor| {
            *named == real || (real.family().is_some() && named.family() == real.family())
        };
        Processor::from_override(value).filter(is_akin)
    }

    /// `target` as a process with these values of `HSA_OVERRIDE_GFX_VERSION` and `HSA_XNACK` sees
    /// it. `None` if it is told to take the GPU for an unrelated one.
    pub(crate) fn seen(mut target: TargetId, gpu_override: &str, xnack: &str) -> Option<Self> {
        if !gpu_override.is_empty() {
            target.processor = Self::disguise(target.processor, gpu_override)?;
            target.sramecc = target.sramecc.filter(|_| target.processor.has_sramecc());
        }
        if xnack == "1" && target.processor.has_xnack() {
            target.xnack = target.xnack.or(Some(true));
        }
        Some(Self { target })
    }

    /// The major and minor numbers of its instruction set: 9 and 4 for gfx942.
    pub(crate) fn version(self) -> (u64, u64) {
        let digits = &self.target.processor.name()["gfx".len()..];
        let (major, rest) = digits.split_at(digits.len() - 2);
        (major.parse().unwrap_or(0), u64::from_str_radix(&rest[..1], 16).unwrap_or(0))
    }

    pub(crate) fn shared_bytes(self) -> u64 {
        self.target.processor.shared_bytes().into()
    }

    /// The compute units and the GiB of a common board of its architecture.
    pub(crate) fn board(self) -> (u64, u64) {
        match self.target.processor.architecture() {
            Architecture::Gcn => (60, 32),
            Architecture::Cdna1 => (120, 32),
            Architecture::Cdna2 => (104, 64),
            Architecture::Cdna3 => (304, 192),
            Architecture::Rdna => (40, 16),
            Architecture::Rdna3 => (48, 24),
            Architecture::Rdna4 | Architecture::Later => (32, 32),
        }
    }

    fn table(self) -> Vec<Property> {
        let ((units, gibibytes), (major, minor)) = (self.board(), self.version());
        let (shared, wave) = (self.shared_bytes(), self.target.processor.wave_size().into());
        let has_ecc = self.target.modes()[0].sramecc == Some(true);
        let [x, y, z] = LARGEST_GRID;
        vec![
            Property(0, 740, 580, 4, has_ecc.into()),
            Property(2, 0, 600, 4, 8),           // copy engines
            Property(3, 388, 400, 4, 1),         // maps host memory
            Property(5, 308, 348, 4, 1_700_000), // clock, kHz
            Property(8, 360, 576, 4, 1),         // concurrent kernels
            Property(9, 780, 676, 4, 1),         // concurrent managed access
            Property(10, 656, 688, 4, 1),        // cooperative launch
            Property(12, 0, 384, 4, 1),          // copies overlap kernels
            Property(19, 340, 616, 4, 4 << 20),  // L2 cache
            Property(23, 328, 360, 4, major),
            Property(24, 772, 652, 4, 1), // managed memory
            Property(25, 0, 712, 4, THREADS_ON_A_UNIT / MOST_THREADS),
            Property(26, 284, 324, 4, MOST_THREADS),
            Property(27, 288, 328, 4, MOST_THREADS),
            Property(28, 292, 332, 4, MOST_THREADS),
            Property(29, 296, 336, 4, x),
            Property(30, 300, 340, 4, y),
            Property(31, 304, 344, 4, z),
            Property(56, 280, 320, 4, MOST_THREADS),
            Property(57, 344, 624, 4, THREADS_ON_A_UNIT),
            Property(58, 712, 312, 8, i32::MAX as u64), // pitch
            Property(59, 316, 612, 4, 4096),            // memory bus, bits
            Property(60, 312, 608, 4, 1_600_000),       // memory clock, kHz
            Property(61, 332, 364, 4, minor),
            Property(63, 336, 388, 4, units),
            Property(71, 272, 304, 4, 1 << 16), // registers of a block
            Property(72, 0, 648, 4, 1 << 16),   // registers of a unit
            Property(74, 264, 296, 8, shared),
            Property(75, 0, 696, 8, shared),
            Property(76, 0, 640, 8, shared),
            Property(78, 0, 628, 4, 1),     // stream priorities
            Property(81, 720, 368, 8, 256), // texture alignment
            Property(82, 728, 376, 8, 256), // texture pitch alignment
            Property(83, 320, 352, 8, i32::MAX as u64), // constant memory
            Property(84, 256, 288, 8, gibibytes << 30),
            Property(85, 0, 604, 4, 1), // unified addressing
            Property(87, 276, 308, 4, wave),
            Property(88, 0, 744, 4, 1),               // memory pools
            Property(90, 0, 728, 4, 1),               // registers host memory
            Property(10000, 352, 1424, 4, 1_000_000), // the rate of `clock()`, kHz
            Property(10002, 376, 1416, 8, shared),
            Property(10011, 764, 1464, 4, 1), // large BAR
            Property(10015, 0, 0, 4, units),
            Property(10017, 0, 0, 4, 100_000), // wall clock, kHz
        ]
    }

    pub(crate) fn attribute(self, wanted: u64) -> Option<u64> {
        let found = self.table().into_iter().find(|property| property.0 == wanted);
        found.map(|property| property.4).or(ZERO.contains(&wanted).then_some(0))
    }

    /// The bytes of `hipDeviceProp_t`.
    pub(crate) fn properties(self, is_of_hip_6: bool) -> Vec<u8> {
        /// Atomics, doubles, votes, ballots, shuffles, system fences and grids of three dimensions.
        const FEATURES: u32 = 0x97ff;
        let (size, features_at, target_at) =
            if is_of_hip_6 { (1472, 1428, 1160) } else { (792, 356, 396) };
        let mut bytes = vec![0; size];
        let mut put = |at: usize, value: &[u8]| bytes[at..][..value.len()].copy_from_slice(value);
        for Property(_, old, new, size, value) in self.table() {
            match if is_of_hip_6 { new } else { old } {
                0 => {}
                at => put(at, &value.to_le_bytes()[..size]),
            }
        }
        let processor = self.target.processor.name();
        put(0, format!("AMD {processor}, rehearsed").as_bytes());
        put(features_at, &FEATURES.to_le_bytes());
        put(target_at, self.target.modes()[0].to_string().as_bytes());
        if !is_of_hip_6 {
            let ((major, minor), step) = (self.version(), &processor[processor.len() - 1..]);
            let number = major * 100 + minor * 10 + u64::from_str_radix(step, 16).unwrap_or(0);
            put(392, &(number as u32).to_le_bytes());
        }
        bytes
    }
}
