//! Sorts the options of a pass by what they mean for its key.
//!
//! An option that no table names goes into the key as it stands, with the contents of any file
//! that it names.

use gfxforge_scan::bytes::{Word, as_path, contains_any, is_one_of};

use crate::bypass::{Attempt, Bypass};
use crate::depfile::Depfile;
use crate::driver::Job;
use crate::prefix_map::PrefixMaps;
use crate::role::Role;

pub(crate) const GPU_BINARY_OPTION: &str = "-fcuda-include-gpubinary";

/// These act only through the preprocessor, whose result is in the key. Each takes a value.
const PREPROCESSOR: &[&str] = &[
    "-D",
    "-I",
    "-U",
    "-c-isystem",
    "-cxx-isystem",
    "-idirafter",
    "-imacros",
    "-include",
    "-internal-externc-isystem",
    "-internal-isystem",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-objc-isystem",
    "-objcxx-isystem",
    "-resource-dir",
];
/// Each names an output, or the stem of side outputs that are not asked for.
const OUTPUT_NAMES: &[&str] =
    &["-o", "-auxbase", "-auxbase-strip", "-dumpdir", "-dumpbase", "-dumpbase-ext"];
/// Their values could be mistaken for options or input files.
const WITH_PLAIN_VALUE: &[&str] = &["-main-file-name", "-target-feature", "-x"];

const REFUSED: &[(Bypass, &[&str])] = &[
    (
        Bypass::LinkTimeOptimization,
        &["-fembed-bitcode*", "-flto*", "-ffat-lto-objects", "-fthinlto-index*"],
    ),
    (
        Bypass::PrecompiledInput,
        &["-include-pch", "-fmodule*", "-fprebuilt-*", "-fpreprocessed", "--output-pch*"],
    ),
    (
        Bypass::ExtraOutput,
        &[
            "-H",
            "--show-includes",
            "-aux-info*",
            "-coverage-*",
            "-dependency-dot",
            "-diagnostic-log-file",
            "-fcallgraph-info*",
            "-fcompare-debug*",
            "-fdeps-*",
            "-fdiagnostics-add-output*",
            "-fdiagnostics-format=*",
            "-fdiagnostics-set-output*",
            "-fdump-*",
            "-fmem-report*",
            "-fopt-info*",
            "-fprofile-arcs",
            "-fsave-optimization-record*",
            "-fstack-usage",
            "-ftest-coverage",
            "-ftime-*",
            "-gsplit-dwarf*",
            "-header-include-file",
            "-index-store-path",
            "-module-dependency-dir",
            "-opt-record-file",
            "-print-stats",
            "-serialize-diagnostic-file",
            "-split-dwarf-*",
            "-stack-usage-file",
            "-stats-file*",
            "-v",
        ],
    ),
    (
        Bypass::UnsupportedOption,
        &[
            // Code that is not the compiler's, and inputs that are found by other rules.
            "-add-plugin",
            "-fauto-profile*",
            "-fbranch-probabilities",
            "-fpass-plugin*",
            "-fplugin*",
            "-fprofile-generate*",
            "-fprofile-use*",
            "-ivfsoverlay",
            "-load",
            "-plugin",
            "-remap-file",
            "-vfsoverlay",
            "-working-directory*",
            // The command line that they record would have `-###` in it.
            "-dwarf-debug-flags",
            "-record-command-line",
            // They change the form of the preprocessor's output or of the depfile.
            "-C",
            "-CC",
            "-MG",
            "-MV",
            "-P",
            "-dD",
            "-dI",
            "-dM",
            "-dN",
            "-dU",
            "-fdirectives-only",
            "-fkeep-system-includes",
            "-fminimize-whitespace",
            "-frewrite-*",
            "-fuse-line-directives",
            "-traditional*",
        ],
    ),
];
/// A device pass ends in a link of its own, so with these it still gives finished code.
const WHOLE_PASS_LTO: &[&str] = &["-flto=full", "-flto-unit"];
/// An LLVM option with one of these in its name reports on the run, perhaps to a file.
const LLVM_REPORTS: &[&str] =
    &["dump", "print", "stats", "-time-", "-path", "output", "remarks", "save-"];

/// With these, unmapped paths or macros can shape the object or the diagnostics.
const TIED_TO_PLACE: &[&str] = &[
    "--warning-suppression-mappings=*",
    "-R*",
    "-debug-info-macro",
    "-fcoverage-mapping",
    "-fdiagnostics-absolute-paths",
    "-fdiagnostics-format",
    "-fmemory-profile*",
    "-fmessage-length*",
    "-fopenmp*",
    "-fprofile-*",
    "-frecord-gcc-switches",
    "-fsanitize*",
    "-funique-*",
    "-fxray-*",
    "-g3",
    "-ggdb3",
];

/// Options of lld and of the GNU assembler that neither read nor write another file.
const FINISH_OPTIONS: &[&str] = &[
    "--32",
    "--64",
    "--build-id*",
    "--compress-debug-sections*",
    "--fatal-warnings",
    "--gdwarf*",
    "--lto-*",
    "--no-undefined",
    "--no-whole-archive",
    "--noexecstack",
    "--whole-archive",
    "-EL",
    "-W",
    "-flavor",
    "-m*",
    "-plugin-opt=*",
    "-shared",
    "elf64_amdgpu",
    "gnu",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Clang,
    Gcc,
}

/// The sorted options of one pass.
pub(crate) struct Flags {
    pub family: Family,
    /// The compiler's job, less its depfile options.
    pub compile: Job,
    pub depfile: Option<Depfile>,
    /// Options that count as they stand. The source's path is among them.
    pub keyed: Vec<Word>,
    /// The preprocessor's options.
    pub preprocessor: Vec<Word>,
    /// Files that count by their contents alone: the device libraries.
    pub libraries: Vec<Word>,
    pub maps: PrefixMaps,
    /// The folder that debug information names, where an option gives it.
    pub compilation_dir: Option<Word>,
    pub debug_info: bool,
    pub tied_to_place: bool,
}

impl Flags {
    pub(crate) fn sort(
        role: Role,
        family: Family,
        compile: &Job,
        finish: Option<&Job>,
    ) -> Attempt<Self> {
        let mut compile = compile.clone();
        let depfile = Depfile::take_options(&mut compile.arguments);
        let mut flags = Self {
            family,
            compile: compile.clone(),
            depfile,
            keyed: Vec::new(),
            preprocessor: Vec::new(),
            libraries: Vec::new(),
            maps: PrefixMaps::default(),
            compilation_dir: None,
            debug_info: false,
            tied_to_place: false,
        };
        let mut words = compile.arguments.iter();
        while let Some(word) = words.next() {
            flags.add(role, word, || words.next().ok_or(Bypass::UnknownJobs))?;
        }
        if family == Family::Clang {
            let emits =
                compile.has("-emit-obj") || (finish.is_some() && compile.has("-emit-llvm-bc"));
            if !emits || !compile.value("-x").is_some_and(|x| is_one_of(x, &["c", "c++", "hip"])) {
                return Err(Bypass::NotACompile);
            }
        }
        if let Some(finish) = finish {
            flags.add_finish(finish, compile.value("-o").ok_or(Bypass::UnknownJobs)?)?;
        }
        Ok(flags)
    }

    fn add<'a>(
        &mut self,
        role: Role,
        word: &Word,
        mut value: impl FnMut() -> Attempt<&'a Word>,
    ) -> Attempt<()> {
        if let Some((reason, _)) = REFUSED.iter().find(|(_, options)| is_one_of(word, options))
            && !(role == Role::Device && is_one_of(word, WHOLE_PASS_LTO))
        {
            return Err(*reason);
        }
        if is_one_of(word, PREPROCESSOR) {
            self.preprocessor.push([word.as_slice(), value()?].concat());
        } else if is_one_of(word, &["-D*", "-I*", "-U*"]) {
            self.preprocessor.push(word.clone());
        } else if is_one_of(word, OUTPUT_NAMES)
            || (role == Role::Host && word == GPU_BINARY_OPTION.as_bytes())
        {
            value()?;
        } else if is_one_of(word, &["-mlink-builtin-bitcode", "-mlink-bitcode-file"]) {
            self.keyed.push(word.clone());
            self.libraries.push(value()?.clone());
        } else if is_one_of(word, WITH_PLAIN_VALUE) {
            self.keyed.push([word.as_slice(), b" ", value()?].concat());
        } else if word == b"-mllvm" {
            self.add_llvm_option(value()?)?;
        } else if let Some(folder) = word.strip_prefix(b"-fdebug-compilation-dir=") {
            self.compilation_dir = Some(folder.to_vec());
        } else if word.starts_with(b"-fcoverage-compilation-dir=")
            || word.starts_with(b"-fcoverage-prefix-map=")
            || self.maps.add(word)
        {
            // Coverage ties a pass to its place, and there these count too.
            self.preprocessor.push(word.clone());
        } else {
            self.debug_info |= match self.family {
                Family::Clang => word.starts_with(b"-debug-info-kind="),
                Family::Gcc => word.starts_with(b"-g"),
            };
            self.tied_to_place |= is_one_of(word, TIED_TO_PLACE);
            self.keyed.push(word.clone());
        }
        Ok(())
    }

    fn add_llvm_option(&mut self, option: &Word) -> Attempt<()> {
        if contains_any(option, LLVM_REPORTS) {
            return Err(Bypass::ExtraOutput);
        }
        self.keyed.extend([b"-mllvm".to_vec(), option.clone()]);
        Ok(())
    }

    /// Adds the linker's or assembler's job, which must read `input` and nothing else.
    fn add_finish(&mut self, job: &Job, input: &Word) -> Attempt<()> {
        if !job.arguments.contains(input) {
            return Err(Bypass::UnknownJobs);
        }
        let mut words = job.arguments.iter().filter(|word| *word != input);
        while let Some(word) = words.next() {
            if is_one_of(word, &["-o", "-I", "--debug-prefix-map"]) {
                words.next();
            } else if word.starts_with(b"-L") {
                // No library is looked for there: `-l` is refused.
            } else if word == b"-mllvm" {
                self.add_llvm_option(words.next().ok_or(Bypass::UnknownJobs)?)?;
            } else if is_one_of(word, FINISH_OPTIONS) {
                self.add_llvm_option(word)?;
            } else {
                return Err(Bypass::UnsupportedOption);
            }
        }
        Ok(())
    }

    /// The files that options name, such as a profile or a sanitizer's list.
    pub(crate) fn named_files(&self) -> impl Iterator<Item = &[u8]> {
        self.keyed
            .iter()
            .flat_map(|word| {
                let values = memchr::memchr_iter(b'=', word).map(|at| &word[at + 1..]);
                values.chain((!word.starts_with(b"-")).then_some(word.as_slice()))
            })
            .filter(|path| as_path(path).is_file())
    }
}
