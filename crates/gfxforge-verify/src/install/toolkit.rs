//! The libraries that come with ROCm and with CUDA, and the releases that their names stand for.

use std::fmt;

use gfxforge_target::HipRelease;

use crate::names::library_stem;

const ROCM: &str = "\
    amdhip64 hsa-runtime64 hsakmt hsa-amd-aqlprofile64 amd_comgr amd_smi amdocl64 hiprtc \
    hiprtc-builtins hipblas hipblaslt hipfft hipfftw hiprand hipsolver hipsparse hipsparselt \
    hiptensor rocblas rocfft rocrand rocsolver rocsparse rocalution rocalution_hip rocroller \
    rocshmem rocdecode rocjpeg rpp rccl MIOpen migraphx migraphx_c roctx64 roctracer64 \
    rocprofiler64 rocprofiler64v2 rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx \
    rocm_smi64 rocm-core rocm-dbgapi";

const CUDA: &str = "\
    cuda cudart cupti nvrtc nvrtc-builtins nvJitLink nvfatbin nvToolsExt nvidia-ml nvjpeg cublas \
    cublasLt cufft cufftw cufile curand cusolver cusolverMg cusparse cusparseLt cudnn cutensor nccl";

/// How the names of each one's functions begin, in small letters and less underscores.
const ROCM_PREFIXES: &str = "hip roc hsa amd nccl rccl miopen migraphx rsmi rpp";
const CUDA_PREFIXES: &str = "cu nv nccl";

/// A library, a number of its SONAME, and the first and last major release of ROCm with it.
const SONAMES: &[(&str, u32, u32, u32)] = &[
    ("rocblas", 0, 4, 5),
    ("rocblas", 3, 5, 5),
    ("rocblas", 4, 6, 6),
    ("rocblas", 5, 7, 7),
    ("hipblas", 0, 4, 5),
    ("hipblas", 1, 5, 5),
    ("hipblas", 2, 6, 6),
    ("hipblas", 3, 7, 7),
    ("hipblaslt", 0, 5, 6),
    ("hipblaslt", 1, 7, 7),
    ("hipsparse", 0, 4, 5),
    ("hipsparse", 1, 6, 6),
    ("hipsparse", 4, 7, 7),
    ("hipsolver", 1, 7, 7),
];

/// What a GPU's maker installs on a user's machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Toolkit {
    /// AMD's.
    Rocm,
    /// NVIDIA's.
    Cuda,
}

impl Toolkit {
    pub(crate) const ALL: [Self; 2] = [Self::Rocm, Self::Cuda];

    /// The one that has a library of this name. A wheel's renamed copy is in neither.
    pub fn of(library: &str) -> Option<Self> {
        let has = |names: &str| names.split(' ').any(|name| name == library_stem(library));
        Self::ALL.into_iter().zip([ROCM, CUDA]).find(|(_, names)| has(names)).map(|found| found.0)
    }

    /// What `--assume` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
        }
    }

    /// Whether a symbol is named as its own are, or as a compiler's helpers.
    pub(crate) fn may_define(self, symbol: &str) -> bool {
        let prefixes = if self == Self::Rocm { ROCM_PREFIXES } else { CUDA_PREFIXES };
        let lower = symbol.to_ascii_lowercase();
        // A mangled name has its length before each of its words.
        let mut words: Vec<_> = lower.split(|c: char| c.is_ascii_digit()).collect();
        words.truncate(if symbol.starts_with("_Z") { usize::MAX } else { 1 });
        let is_own =
            |word: &&str| prefixes.split(' ').any(|p| word.trim_start_matches('_').starts_with(p));
        symbol.starts_with("__") || words.iter().any(is_own)
    }
}

/// The releases of ROCm that have some libraries.
#[derive(Default, Clone)]
pub(crate) struct Releases {
    /// The oldest, and the library that rules out older ones.
    pub(crate) first: Option<(HipRelease, String)>,
    /// The newest, if there will be no more, and the library that rules out newer ones.
    pub(crate) last: Option<(HipRelease, String)>,
}

impl Releases {
    pub(crate) fn with<'a>(libraries: impl Iterator<Item = &'a String>) -> Self {
        let spans: Vec<_> = libraries.filter_map(|name| Some((majors(name)?, name))).collect();
        let firsts =
            spans.iter().map(|&((first, _), name)| (HipRelease::new(first, 0), name.clone()));
        let last = |&((_, last), name): &(_, &String)| {
            Some((HipRelease::last_with_soname(last)?, name.clone()))
        };
        Self { first: firsts.max(), last: spans.iter().filter_map(last).min() }
    }

    /// Two libraries that no release has together.
    pub(crate) fn contradiction(&self) -> Option<[&str; 2]> {
        let (first, last) = (self.first.as_ref()?, self.last.as_ref()?);
        (first.0 > last.0).then_some([&last.1, &first.1])
    }

    /// As in `6.0 to 6.4`, given the oldest release that the code itself allows.
    pub(crate) fn describe(&self, oldest: Option<HipRelease>) -> Option<String> {
        let first = self.first.as_ref().map(|first| first.0).max(oldest)?;
        match self.last.as_ref().map(|last| last.0) {
            None => Some(format!("{first} or later")),
            Some(last) if first == last => Some(first.to_string()),
            Some(last) => (first < last).then(|| format!("{first} to {last}")),
        }
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

fn majors(library: &str) -> Option<(u32, u32)> {
    let number = library.split_once(".so.")?.1.split('.').next()?.parse().ok()?;
    match library_stem(library) {
        "amdhip64" | "hiprtc" => Some((number, number)),
        stem => {
            SONAMES.iter().find(|row| (row.0, row.1) == (stem, number)).map(|row| (row.2, row.3))
        }
    }
}
