//! The libraries that come with ROCm and with CUDA, and the releases that their names stand for.

use std::fmt;

use gfxforge_target::HipRelease;

use crate::names::library_stem;

/// Libraries, how the names of their symbols begin, and the others that they link in any release.
type Row = (&'static str, &'static str, &'static str);

const ROCM: &[Row] = &[
    (
        "amdhip64",
        "hip hiprtc hip_impl __hip __gnu_f2h_ieee __gnu_h2f_ieee amd_dbgapi_get_",
        "hsa-runtime64 amd_comgr",
    ),
    ("hsa-runtime64", "hsa_ _amdgpu_", "hsakmt rocprofiler-register"),
    ("hsakmt", "hsaKmt", ""),
    ("hsa-amd-aqlprofile64", "hsa_ven_amd_aqlprofile_ aqlprofile_", "hsa-runtime64"),
    ("amd_comgr", "amd_comgr_", ""),
    ("amd_smi", "amdsmi_ rsmi_ amd", ""),
    ("rocm_smi64", "rsmi_ amd", ""),
    ("amdocl64", "cl", "hsa-runtime64 amd_comgr"),
    ("hiprtc", "hiprtc", "hiprtc-builtins amd_comgr"),
    ("hiprtc-builtins", "__hipRTC_", ""),
    ("hipblas", "hipblas", "rocblas rocsolver"),
    ("hipblaslt", "hipblasLt hipblaslt hipblaslt_ rocblaslt_", "amdhip64 roctx64 rocroller"),
    ("hipfft", "hipfft", "rocfft"),
    ("hipfftw", "fftw_ fftwf_", "rocfft"),
    ("hiprand", "hiprand", "rocrand"),
    ("hipsolver", "hipsolver", "rocsolver"),
    ("hipsparse", "hipsparse", "rocsparse"),
    ("hipsparselt", "hipsparseLt rocsparselt_", "hipsparse"),
    ("hiptensor", "hiptensor", "amdhip64"),
    ("rocblas", "rocblas_ _rocblas_", "amdhip64 hipblaslt roctx64"),
    ("rocfft", "rocfft_", "amdhip64 hiprtc"),
    ("rocrand", "rocrand_", "amdhip64"),
    ("rocsolver", "rocsolver rocsolver_", "rocblas rocsparse"),
    ("rocsparse", "rocsparse rocsparse_", "rocblas"),
    ("rocalution rocalution_hip", "rocalution", "rocsparse rocrand"),
    ("rocroller", "rocRoller", "amdhip64"),
    ("rocshmem", "rocshmem rocshmem_", "amdhip64"),
    ("rocdecode", "rocDec", "amdhip64"),
    ("rocjpeg", "rocJpeg", "amdhip64"),
    ("rpp", "rpp rppi_ rppt_", "amdhip64"),
    ("rccl", "nccl pnccl rccl msccl", "amdhip64 rocm_smi64 amd_smi roctx64"),
    ("MIOpen", "miopen", "rocblas hiprtc"),
    ("migraphx migraphx_c", "migraphx migraphx_", "MIOpen hipblas"),
    ("roctx64 rocprofiler-sdk-roctx", "roctx roctx_", ""),
    ("roctracer64", "roctracer roctracer_", "hsa-runtime64"),
    ("rocprofiler64 rocprofiler64v2 rocprofiler-sdk", "rocprofiler rocprofiler_", "amdhip64"),
    ("rocprofiler-register", "rocprofiler_register_", ""),
    ("rocm-core", "getROCm", ""),
    ("rocm-dbgapi", "amd_dbgapi_", "amd_comgr"),
];

const CUDA: &[Row] = &[
    ("cuda", "cu cudbg", ""),
    ("cudart", "cuda __cuda", ""),
    ("cupti", "cupti", ""),
    ("nvrtc nvrtc-builtins", "nvrtc", ""),
    ("nvJitLink", "nvJitLink __nvJitLink", ""),
    ("nvfatbin", "nvFatbin", ""),
    ("nvToolsExt", "nvtx", ""),
    ("nvidia-ml", "nvml", ""),
    ("nvjpeg", "nvjpeg", ""),
    ("cublas", "cublas", "cublasLt"),
    ("cublasLt", "cublasLt", ""),
    ("cufft", "cufft", ""),
    ("cufftw", "fftw_ fftwf_", "cufft"),
    ("cufile", "cuFile", ""),
    ("curand", "curand", ""),
    ("cusolver cusolverMg", "cusolver", "cublas cusparse"),
    ("cusparse", "cusparse", "nvJitLink"),
    ("cusparseLt", "cusparseLt", "cusparse"),
    ("cudnn", "cudnn", ""),
    ("cutensor", "cutensor", "cublasLt"),
    ("nccl", "nccl pnccl", ""),
];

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
        Self::ALL.into_iter().find(|toolkit| toolkit.row(library_stem(library)).is_some())
    }

    /// What `--assume` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
        }
    }

    /// Whether a symbol is named as those of one of its libraries are, or of what that one loads.
    pub(crate) fn may_define(self, library: &str, symbol: &str) -> bool {
        let name = outermost_name(symbol).unwrap_or(symbol);
        // `hipblasLtMatmul` starts as hipBLAS's names do, and is hipBLASLt's.
        let fit = |row: &Row| {
            row.1.split(' ').filter(|prefix| starts_with_word(name, prefix)).map(str::len).max()
        };
        let best = self.rows().iter().filter_map(fit).max();
        best.is_some() && self.closure(library).into_iter().any(|row| fit(row) == best)
    }

    /// Whether loading one of its libraries may load another.
    pub(crate) fn may_load(self, library: &str, other: &str) -> bool {
        self.row(library_stem(other)).is_some_and(|row| self.closure(library).contains(&row))
    }

    fn rows(self) -> &'static [Row] {
        if self == Self::Rocm { ROCM } else { CUDA }
    }

    fn row(self, stem: &str) -> Option<&'static Row> {
        self.rows().iter().find(|row| row.0.split(' ').any(|name| name == stem))
    }

    fn closure(self, library: &str) -> Vec<&'static Row> {
        let (mut rows, mut pending) = (Vec::new(), vec![library_stem(library)]);
        while let Some(stem) = pending.pop() {
            if let Some(row) = self.row(stem).filter(|row| !rows.contains(row)) {
                rows.push(row);
                pending.extend(row.2.split(' '));
            }
        }
        rows
    }
}

/// `hip` starts `hipMalloc`, and neither `hipblasSgemm` nor `hip_gemm`.
fn starts_with_word(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| {
        prefix.ends_with('_') || !rest.starts_with(|c: char| c == '_' || c.is_ascii_lowercase())
    })
}

/// The `myops` of a mangled `myops::gemm`, which is the first word to have its length before it.
fn outermost_name(symbol: &str) -> Option<&str> {
    let mut rest = symbol.strip_prefix("_Z")?;
    if rest.starts_with("Th") || rest.starts_with("Tv") {
        // A thunk has its offsets first.
        rest = rest.split_once('N')?.1;
    }
    let rest = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
    let (length, words) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    words.get(..length.parse().ok()?)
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
