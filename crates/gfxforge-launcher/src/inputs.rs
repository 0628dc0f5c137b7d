//! Runs the preprocessor to learn what a pass reads.
//!
//! It runs for every pass of every compile. A remembered list of headers would be quicker, but
//! cannot see a new header that shadows an old one, or that turns a `__has_include` true.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use gfxforge_scan::bytes::{Word, as_path, contains, contains_any, is_one_of, to_word};
use gfxforge_scan::digest::Digest;
use gfxforge_scan::preprocessed::Unit;

use crate::bypass::{Attempt, Bypass};
use crate::driver::Job;
use crate::flags::{Family, Flags};
use crate::{depfile, diagnostics};

const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
/// What the clock macros expand to while preprocessing, so that any use of them shows.
const CLOCK_MARK: &str = "__gfxforge_clock__";

/// What one pass reads.
pub(crate) struct Inputs {
    pub unit: Unit,
    /// The source, then every header.
    pub files: Vec<Word>,
    /// The preprocessor's warnings, which are where a macro can matter and leave no token.
    pub warnings: Vec<u8>,
    /// The macros that can be expanded where the compiler warns.
    pub macros_in_code: Digest,
}

impl Inputs {
    pub(crate) fn scan(flags: &Flags, scratch: &Path) -> Attempt<Self> {
        let (text_path, depfile_path) = (scratch.join("unit.i"), scratch.join("unit.d"));
        let output = preprocessor(flags, &text_path, &depfile_path).command().output()?;
        if !output.status.success() {
            return Err(Bypass::CompilerError);
        }
        let text = fs::read(&text_path)?;
        let (unit, definitions) = Unit::read(&text).ok_or(Bypass::UnsupportedOption)?;
        // It is large, and an interrupted compile would leave it behind.
        fs::remove_file(text_path)?;
        if contains(&unit.tokens, CLOCK_MARK) {
            return Err(Bypass::ReadsClock);
        }
        if contains(&unit.tokens, "#pragma GCC pch_preprocess") {
            return Err(Bypass::PrecompiledInput);
        }
        if assembler_reads_a_file(&unit.tokens) {
            return Err(Bypass::AssemblerInclude);
        }
        let files = depfile::prerequisites(&fs::read(depfile_path)?);
        if files.is_empty() || !files.iter().all(|file| as_path(file).is_file()) {
            return Err(Bypass::IoError);
        }
        let warnings = diagnostics::abstract_paths(&output.stderr, &unit.origins);
        let warns_everywhere = flags.keyed.iter().any(|word| word.starts_with(b"-Wsystem-headers"));
        let warned = unit.origins.iter().filter(|origin| warns_everywhere || !origin.system);
        // A name that `#line` gave need not be a file's.
        let texts: Vec<_> = (warned.filter(|origin| as_path(&origin.name).is_file()))
            .map(|origin| fs::read(as_path(&origin.name)).map(|text| (origin, text)))
            .collect::<Result<_, _>>()?;
        let code = texts.iter().flat_map(|(origin, text)| origin.live_code(text));
        let macros_in_code = definitions.behind_code(code.collect());
        Ok(Self { unit, files, warnings, macros_in_code })
    }

    /// The files for a depfile.
    pub(crate) fn dependencies(&self, system_headers: bool) -> impl Iterator<Item = &Word> {
        let left_out = self.unit.origins.iter().filter(|origin| origin.system && !system_headers);
        let left_out: BTreeSet<_> = left_out.map(|origin| as_path(&origin.name)).collect();
        self.files.iter().filter(move |file| !left_out.contains(as_path(file)))
    }

    /// Whether the compiler may have read other bytes than the key stands for.
    pub(crate) fn changed_since(&self, started: SystemTime, flags: &Flags) -> bool {
        let files = self.files.iter().chain(&flags.libraries).map(Vec::as_slice);
        files.chain(flags.named_files()).any(|file| {
            as_path(file).metadata().map_or(true, |metadata| {
                let changed = Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
                SystemTime::UNIX_EPOCH.checked_add(changed).is_none_or(|time| time >= started)
            })
        })
    }
}

fn preprocessor(flags: &Flags, text: &Path, depfile: &Path) -> Job {
    let mut job = flags.compile.clone();
    job.set_value("-o", &to_word(text));
    job.arguments.retain(|word| !is_one_of(word, &["-emit-obj", "-emit-llvm-bc"]));
    let options: &[&str] = match flags.family {
        Family::Clang => &["-sys-header-deps", "-dependency-file"],
        Family::Gcc => &["-fno-working-directory", "-fpch-preprocess", "-MD"],
    };
    job.arguments.extend(["-E", "-dD", "-MT", "unit"].iter().chain(options).map(to_word));
    job.arguments.push(to_word(depfile));
    if !job.has("-source-date-epoch") {
        job.arguments.push(to_word("-Wno-builtin-macro-redefined"));
        for name in CLOCK_MACROS {
            if !flags.preprocessor.iter().any(|word| word[2..].starts_with(name.as_bytes())) {
                job.arguments.push(to_word(format!("-U{name}")));
                job.arguments.push(to_word(format!("-D{name}=\"{CLOCK_MARK}\"")));
            }
        }
    }
    job
}

/// Inline assembly can read files that the preprocessor never sees.
fn assembler_reads_a_file(tokens: &[u8]) -> bool {
    contains_any(tokens, &[".incbin", ".INCBIN"])
        || memchr::memmem::find_iter(tokens, ".include").any(|at| {
            let after = tokens[at + ".include".len()..].trim_ascii_start();
            matches!(after.first(), Some(b'"' | b'\\'))
        })
}
