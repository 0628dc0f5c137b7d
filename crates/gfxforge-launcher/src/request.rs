//! What the command line alone tells, before any program is started.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use gfxforge_scan::bytes::{Word, as_path, contains, contains_any, is_one_of, to_word};

use crate::bypass::{Attempt, Bypass};

const COMPILE_OPTIONS: &[&str] = &["-c", "--genco", "--cuda-device-only", "--offload-device-only"];
const OTHER_MODES: &[&str] =
    &["-###", "-E", "-S", "-M", "-MM", "-", "-fsyntax-only", "--version", "--help*", "-print-*"];
/// The driver acts on these itself, so its jobs do not show them.
const DRIVER_OUTPUTS: &[&str] = &[
    "-v",
    "-MJ*",
    "-time*",
    "-save-temps*",
    "--save-temps*",
    "-gen-*",
    "-fproc-stat-report*",
    "-wrapper",
];
/// Each of these makes a compiler write a file that no option names.
const OUTPUT_VARIABLES: &[&str] = &[
    "CC_PRINT_OPTIONS",
    "CC_PRINT_PROC_STAT",
    "DEPENDENCIES_OUTPUT",
    "LLD_REPRODUCE",
    "SUNPRO_DEPENDENCIES",
];
const OPTION_VARIABLES: &[&str] = &["HIPCC_COMPILE_FLAGS_APPEND", "CCC_OVERRIDE_OPTIONS"];
const MAX_RESPONSE_FILES: usize = 64;

/// A command that looks like a compile by a known compiler.
pub(crate) struct Request<'a> {
    pub compiler: &'a OsStr,
    pub arguments: &'a [OsString],
    /// The arguments, and roughly the words of response files and option variables. They only
    /// serve to spot options: the driver does the real parsing.
    words: Vec<Word>,
}

impl<'a> Request<'a> {
    pub(crate) fn screen(compiler: &'a OsStr, arguments: &'a [OsString]) -> Attempt<Self> {
        let words = all_words(arguments)?;
        let has = |options| words.iter().any(|word| is_one_of(word, options));
        if !has(COMPILE_OPTIONS) || has(OTHER_MODES) {
            return Err(Bypass::NotACompile);
        }
        if !is_known_compiler(compiler) {
            return Err(Bypass::UnknownCompiler);
        }
        if has(DRIVER_OUTPUTS) || OUTPUT_VARIABLES.iter().any(|v| std::env::var_os(v).is_some()) {
            return Err(Bypass::ExtraOutput);
        }
        Ok(Self { compiler, arguments, words })
    }

    /// Whether the user wrote `option`, rather than the driver making it up.
    pub(crate) fn mentions(&self, option: &[u8]) -> bool {
        self.words.iter().any(|word| contains(word, option))
    }
}

fn all_words(arguments: &[OsString]) -> Attempt<Vec<Word>> {
    let mut words: Vec<Word> = arguments.iter().map(to_word).collect();
    for value in OPTION_VARIABLES.iter().filter_map(std::env::var_os) {
        words.extend(split_roughly(&to_word(value)));
    }
    let (mut next, mut files) = (0, 0);
    while let Some(word) = words.get(next) {
        next += 1;
        let Some(path) = word.strip_prefix(b"@").map(as_path) else { continue };
        let Ok(metadata) = path.metadata() else { continue };
        files += 1;
        // A pipe can be read only once, and that reading is the compiler's.
        if !metadata.is_file() || files > MAX_RESPONSE_FILES {
            return Err(Bypass::UnsupportedOption);
        }
        let text = fs::read(path)?;
        words.extend(split_roughly(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text)));
    }
    Ok(words)
}

pub(crate) fn split_roughly(text: &[u8]) -> impl Iterator<Item = Word> {
    text.split(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte))
        .filter(|word| !word.is_empty())
        .map(<[u8]>::to_vec)
}

/// Running a driver's jobs skips whatever else a wrapper around it would do, so the only script
/// that is trusted is hipcc.
fn is_known_compiler(compiler: &OsStr) -> bool {
    let Some(path) = which::which(compiler).ok().and_then(|path| path.canonicalize().ok()) else {
        return false;
    };
    let name = to_word(path.file_name().unwrap_or_default());
    let is_driver =
        contains_any(&name, &["clang", "amdllvm", "gcc", "g++", "c++"]) || name == b"cc";
    name.starts_with(b"hipcc") || (is_driver && is_elf(&path))
}

pub(crate) fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}
