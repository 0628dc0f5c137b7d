//! Libraries that a promise says are opened at run time. They are held to the same standard as
//! needed ones.

use std::collections::BTreeSet;

use super::process::Process;
use crate::globs::Globs;
use crate::install::{Binary, File, FileId, Install};
use crate::names::{file_name, library_stem};
use crate::symbol_list::SymbolList;
use crate::{Error, Promise};

pub(crate) struct Declared {
    pub(crate) opener: Opener,
    pub(crate) library: String,
    pub(crate) symbols: Option<SymbolList>,
}

pub(crate) enum Opener {
    /// The files that match a glob, which is kept as written too.
    Named(String, Globs),
    /// The files of one package, by its promise's place, that are seen to open it.
    Package(usize, BTreeSet<FileId>),
}

impl Declared {
    pub(crate) fn all(install: &Install, promises: &[Promise]) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for (at, promise) in promises.iter().enumerate() {
            for pair in &promise.opens {
                let patterns = std::slice::from_ref(&pair.opener);
                let globs = Globs::new(patterns, "the opener of a run-time library")?;
                all.push(Self {
                    opener: Opener::Named(pair.opener.clone(), globs),
                    library: pair.library.clone(),
                    symbols: pair.symbols.as_ref().map(SymbolList::read).transpose()?,
                });
            }
            for library in promise.consumes.iter().flat_map(|consumption| &consumption.opens) {
                let opener = Opener::Package(at, likely_openers(install, at, library));
                all.push(Self { opener, library: library.clone(), symbols: None });
            }
        }
        Ok(all)
    }

    pub(super) fn is_opened_by(&self, id: FileId, file: &File) -> bool {
        match &self.opener {
            Opener::Named(_, globs) => {
                let names = [file.soname(), file.name().to_owned(), file_name(&file.entry.path)];
                file.binary.is_some() && names.iter().any(|name| globs.matches(name.as_bytes()))
            }
            Opener::Package(_, files) => files.contains(&id),
        }
    }

    /// Each opener, with the files that it would find symbols in, if the library is found.
    pub(crate) fn openers<'a>(
        &'a self,
        install: &'a Install,
        processes: &'a [Process],
    ) -> impl Iterator<Item = (&'a File, Option<Vec<FileId>>)> {
        processes.iter().flat_map(move |process| {
            let members = process.members.iter();
            let openers =
                members.filter(|each| self.is_opened_by(each.file, &install.files[each.file]));
            openers.map(|member| {
                let opened = member.needs.get(&self.library).copied().flatten();
                (&install.files[member.file], opened.map(|at| process.closure(at)))
            })
        })
    }
}

/// The binaries of a package that hold the library's name. As a name may be put together at run
/// time, failing that those that call `dlopen` and hold its stem, and then all that call it.
fn likely_openers(install: &Install, package: usize, library: &str) -> BTreeSet<FileId> {
    let holds = |binary: &Binary, text: &str| {
        binary.elf().is_some_and(|elf| elf.strings_from(text).next().is_some())
    };
    let calls_dlopen = |binary: &Binary| {
        binary.symbols().imports().any(|import| matches!(import.name, b"dlopen" | b"dlmopen"))
    };
    let signs: [&dyn Fn(&Binary) -> bool; 3] = [
        &|binary| holds(binary, library),
        &|binary| calls_dlopen(binary) && holds(binary, library_stem(library)),
        &calls_dlopen,
    ];
    let showing = |sign: &dyn Fn(&Binary) -> bool| -> BTreeSet<FileId> {
        let own =
            install.subjects().filter(|(_, file)| install.owner(&file.entry) == Some(package));
        own.filter(|(_, file)| file.binary.as_ref().is_some_and(sign)).map(|(id, _)| id).collect()
    };
    signs.into_iter().map(showing).find(|files| !files.is_empty()).unwrap_or_default()
}
