//! Tells the build that started a compile whether the launcher was of use to it.

use std::fs::File;
use std::io::Write;

use crate::bypass::Bypass;

/// Names a file that gets a line for each compile: why it was passed through, or else nothing.
const VARIABLE: &str = "GFXFORGE_CC_TALLY";

pub(crate) fn add(bypass: Option<Bypass>) {
    let Some(path) = std::env::var_os(VARIABLE) else { return };
    if matches!(bypass, Some(Bypass::NotACompile | Bypass::CompilerError)) {
        return;
    }
    let line = format!("{}\n", bypass.map_or("", Bypass::name));
    // One appended write keeps the line whole. Losing it is no reason to fail a compile.
    let file = File::options().append(true).create(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}
