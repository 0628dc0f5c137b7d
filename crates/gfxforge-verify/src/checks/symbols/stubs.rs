//! Exports that only return a failure.

use gfxforge_inspect::elf::Symbol;

use crate::install::{Binary, File};
use crate::{Code, Finding};

pub(super) fn findings(file: &File, symbols: Vec<Symbol<'_>>) -> impl Iterator<Item = Finding> {
    let stubs = file.binary.as_ref().map(|binary| binary.stubs(symbols)).unwrap_or_default();
    stubs.into_iter().map(|(symbol, status)| {
        let message =
            format!("{} exports {symbol}, but it only returns status {status}", file.name());
        Finding::new(Code::StubExport, message).file(file.name()).symbol(symbol)
    })
}

pub(super) fn can_be_found_in(binary: &Binary) -> bool {
    ["x86_64", "aarch64"].contains(&binary.architecture.name())
}
