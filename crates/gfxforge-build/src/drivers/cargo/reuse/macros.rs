//! Tells which procedural macros work from their tokens alone.
//!
//! A macro runs inside rustc, and may read a variable or a file without telling. So a crate is shared
//! only if each that it uses is *contained*: no macro in it, or under it, can call such a function.

use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_store::At;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use super::call::Call;
use crate::Result;

/// The ending of the empty file beside a contained crate.
const MARK: &str = "contained";
/// What every program of Rust's is linked to.
const USUAL_LIBRARIES: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// The modules of `std` that reach outside, as symbols spell them, and their parts that do not.
const OUTWARD: [&str; 8] = ["3env", "2fs", "3net", "2os", "4path", "7process", "3sys", "4time"];
const HARMLESS: [&str; 5] =
    ["7process5abort", "3sys4sync", "3sys12thread_local", "3sys6random", "3sys9backtrace"];
/// The starts of the names of the C functions that compiled Rust calls by itself.
const INTRINSICS: [&str; 12] = [
    "_GLOBAL_OFFSET_TABLE_",
    "_Unwind_",
    "__div",
    "__mod",
    "__mul",
    "__rust",
    "__tls_get_addr",
    "__udiv",
    "__umod",
    "bcmp",
    "mem",
    "rust_eh_personality",
];

/// Whether the crate in this file is contained.
pub(super) fn is_contained(file: &Path) -> bool {
    file.with_extension(MARK).exists()
}

pub(super) fn mark_contained(stem: &Path) -> Result<()> {
    let mark = stem.with_extension(MARK);
    Ok(fs::write(&mark, "").at("write", &mark)?)
}

/// The mark of the call's crate, if it has one.
pub(super) fn mark_of(call: &Call) -> Vec<PathBuf> {
    Some(call.stem().with_extension(MARK)).into_iter().filter(|mark| mark.exists()).collect()
}

/// The words that make rustc leave what [`examine_link`] reads.
pub(super) fn questions(call: &Call) -> Vec<String> {
    let file = |ending| call.stem().with_extension(ending).display().to_string();
    let link = call.links.then(|| format!("--print=link-args={}", file("link")));
    link.into_iter().chain(call.is_macro.then(|| format!("--emit=obj={}", file("o")))).collect()
}

/// Marks a macro that is contained. Returns whether the link took nothing but Rust and the C library.
pub(super) fn examine_link(call: &Call) -> Result<bool> {
    let line = fs::read_to_string(call.stem().with_extension("link")).unwrap_or_default();
    let words = shlex::split(&line).unwrap_or_default();
    let mut libraries = words.iter().filter_map(|word| word.strip_prefix("-l"));
    if words.is_empty() || !libraries.all(|name| USUAL_LIBRARIES.contains(&name)) {
        return Ok(false);
    }
    let crates =
        words.iter().filter(|word| word.ends_with(".rlib") && !word.contains("/lib/rustlib/"));
    let mut code = crates.map(PathBuf::from).chain([call.stem().with_extension("o")]);
    if call.is_macro && code.all(|file| stays_inside(&file) == Some(true)) {
        mark_contained(&call.stem())?;
    }
    Ok(true)
}

/// Whether an object, or each in a library, calls only what is harmless.
fn stays_inside(file: &Path) -> Option<bool> {
    let bytes = fs::read(file).ok()?;
    let mut objects = vec![&bytes[..]];
    if let Ok(archive) = ArchiveFile::parse(&bytes[..]) {
        let members = archive.members().map(|member| member.ok()?.data(&bytes[..]).ok());
        objects = members.collect::<Option<_>>()?;
    }
    for object in objects {
        for symbol in ElfFile64::<Endianness>::parse(object)
            .ok()?
            .symbols()
            .filter(|each| each.is_undefined())
        {
            if reaches_outside(symbol.name().ok()?) {
                return Some(false);
            }
        }
    }
    Some(true)
}

fn reaches_outside(symbol: &str) -> bool {
    if !symbol.starts_with("_ZN") && !symbol.starts_with("_R") {
        return !symbol.is_empty() && !INTRINSICS.iter().any(|start| symbol.starts_with(start));
    }
    let is_in =
        |modules: &[&str], path: &str| modules.iter().any(|module| path.starts_with(module));
    // That crate makes system calls with no function to show for it.
    symbol.contains("6rustix")
        || symbol.split("3std").skip(1).any(|path| is_in(&OUTWARD, path) && !is_in(&HARMLESS, path))
}
