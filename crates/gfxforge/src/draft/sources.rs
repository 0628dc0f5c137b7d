//! Reads a project's files, and tells which have HIP code.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A larger file is generated, or data.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// How many headers are followed from one source.
const MAX_HEADERS: usize = 64;
const EXTENSIONS: [&str; 11] =
    ["hip", "cu", "cuh", "cpp", "cc", "cxx", "c", "h", "hpp", "hh", "hxx"];
const KERNEL_SIGNS: [&str; 3] = ["__global__", "__attribute__((global))", "hipLaunchKernelGGL"];
const GPU_WORDS: [&str; 6] = ["HIP", "ROCM", "AMD", "CUDA", "NVCC", "GPU"];
/// Folders whose code is seldom part of what is installed.
const ASIDES: [&str; 9] = [
    "test",
    "tests",
    "example",
    "examples",
    "samples",
    "clients",
    "benchmarks",
    "docs",
    "third_party",
];

/// What some source code has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Code {
    pub uses_hip: bool,
    pub has_kernels: bool,
}

/// The text of a plain file, with no byte order mark and no carriage returns.
pub(super) fn read(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|about| about.is_file() && about.len() <= MAX_FILE_BYTES)?;
    let bytes = fs::read(file).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// The files under `folder`, in order, less those in hidden folders.
pub(super) fn files(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let entries =
        WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|e| !e.file_name().as_encoded_bytes().starts_with(b"."));
    entries.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path())
}

/// Whether `file`, under `folder`, belongs to tests, examples and the like.
pub(super) fn is_aside(folder: &Path, file: &Path) -> bool {
    let inside = file.strip_prefix(folder).unwrap_or(file);
    inside.iter().any(|part| ASIDES.iter().any(|aside| part == *aside))
}

/// The text of a source file or a header, and nothing for any other file.
pub(super) fn read_code(file: &Path) -> String {
    let is_code = file.extension().is_some_and(|end| EXTENSIONS.iter().any(|each| end == *each));
    is_code.then(|| read(file)).flatten().unwrap_or_default()
}

/// Follows sources into the headers that they include. Each file is read once.
pub(super) struct Scanner {
    top: PathBuf,
    by_name: Option<HashMap<OsString, Vec<PathBuf>>>,
    /// What each file has itself, and the project's headers that it names.
    read: HashMap<PathBuf, (Code, Vec<PathBuf>)>,
    whole: HashMap<PathBuf, Code>,
}

impl Scanner {
    pub(super) fn new(top: &Path) -> Self {
        Self { top: top.to_owned(), by_name: None, read: HashMap::new(), whole: HashMap::new() }
    }

    pub(super) fn with_headers(&mut self, source: PathBuf) -> Code {
        if let Some(code) = self.whole.get(&source) {
            return *code;
        }
        let (mut code, mut seen, mut pending) =
            (Code::default(), HashSet::new(), vec![source.clone()]);
        while let Some(file) =
            pending.pop().filter(|_| seen.len() < MAX_HEADERS && !code.is_hip_with_kernels())
        {
            if seen.insert(file.clone()) {
                let (own, headers) = self.scan(file);
                code.add(*own);
                pending.extend(headers.iter().filter(|header| !seen.contains(*header)).cloned());
            }
        }
        self.whole.insert(source, code);
        code
    }

    /// With the include path unknown, a header is the nearest file whose path ends in its name.
    fn scan(&mut self, file: PathBuf) -> &(Code, Vec<PathBuf>) {
        let by_name = self.by_name.get_or_insert_with(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for file in files(&self.top, usize::MAX) {
                by_name.entry(file.file_name().unwrap_or_default().into()).or_default().push(file);
            }
            by_name
        });
        self.read.entry(file).or_insert_with_key(|file| {
            let text = read_code(file);
            let header = |named: &str| {
                let name = Path::new(named.trim_start_matches(['.', '/']));
                let nearness =
                    |other: &&PathBuf| other.iter().zip(file).take_while(|(a, b)| a == b).count();
                let fitting =
                    by_name.get(name.file_name()?)?.iter().filter(|each| each.ends_with(name));
                fitting.max_by_key(nearness).cloned()
            };
            (Code::of(file, &text), includes(&text).filter_map(header).collect())
        })
    }
}

/// The headers that `text` includes while no macro about GPUs is defined: only a setting does that.
fn includes(text: &str) -> impl Iterator<Item = &str> {
    // For each open `#if`, whether its branch is skipped, if it tests such a macro.
    let (mut open, mut skipped) = (Vec::<Option<bool>>::new(), 0);
    text.lines().filter_map(move |line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        if directive.starts_with("include") {
            return directive.split(['"', '<', '>']).nth(1).filter(|_| skipped == 0);
        }
        let closes = directive.starts_with("el") || directive.starts_with("endif");
        let before = closes.then(|| open.pop()).flatten().flatten();
        skipped -= usize::from(before == Some(true));
        let is_skipped = if directive.starts_with("else") {
            before.map(|was_skipped| !was_skipped)
        } else if directive.starts_with("if") || directive.starts_with("elif") {
            let is_negated = directive.contains('!') || directive.starts_with("ifndef");
            GPU_WORDS.iter().any(|word| directive.contains(word)).then_some(!is_negated)
        } else {
            return None;
        };
        skipped += usize::from(is_skipped == Some(true));
        open.push(is_skipped);
        None
    })
}

impl Code {
    fn of(file: &Path, text: &str) -> Self {
        let has_kernel = |line: &str| {
            let code = line.split("//").next().unwrap_or_default().trim_start();
            !code.starts_with(['*', '#']) && KERNEL_SIGNS.iter().any(|sign| code.contains(sign))
        };
        let is_runtime = |header: &str| header.starts_with("hip/hip_runtime");
        Self {
            uses_hip: file.extension().is_some_and(|end| end == "hip")
                || includes(text).any(is_runtime),
            has_kernels: KERNEL_SIGNS.iter().any(|sign| text.contains(sign))
                && text.lines().any(has_kernel),
        }
    }

    pub(super) fn of_tree(folder: &Path) -> Self {
        let mut all = Self::default();
        for file in files(folder, usize::MAX).filter(|file| !is_aside(folder, file)) {
            all.add(Self::of(&file, &read_code(&file)));
            if all.is_hip_with_kernels() {
                break;
            }
        }
        all
    }

    pub(super) fn add(&mut self, other: Self) {
        self.uses_hip |= other.uses_hip;
        self.has_kernels |= other.has_kernels;
    }

    pub(super) fn is_hip_with_kernels(self) -> bool {
        self.uses_hip && self.has_kernels
    }
}
