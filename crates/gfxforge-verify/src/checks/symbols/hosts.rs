//! The programs of a whole system, which give its plug-ins the symbols that those leave open.

use std::collections::BTreeSet;

use crate::checks::loader::Process;
use crate::install::{Binary, File, Install, Toolkit, is_platform_library};
use crate::names::{file_name, is_versioned_library_name, library_family, library_stem};

pub(super) struct Hosts<'a> {
    /// The programs and all that they load, each with its SONAME.
    binaries: Vec<(&'a Binary, String)>,
}

impl<'a> Hosts<'a> {
    pub(super) fn of(install: &'a Install, processes: &[Process]) -> Self {
        let is_program = |process: &&Process| {
            let root = &install.files[process.members[0].file];
            install.layout.is_in_given_system(&root.entry.path)
                && root.binary.as_ref().is_some_and(|binary| binary.linkage.is_program)
        };
        let files: BTreeSet<_> =
            processes.iter().filter(is_program).flat_map(Process::files).collect();
        let files = files.into_iter().map(|id| &install.files[id]);
        let all = files.filter_map(|file| Some((file.binary.as_ref()?, file.soname())));
        // A library such as rocBLAS has no plug-ins.
        let may_host = |name: &str| Toolkit::of(name).is_none() || is_platform_library(name);
        Self { binaries: all.filter(|(_, name)| may_host(name)).collect() }
    }

    /// Perl's modules take symbols from `perl`, or from its library. A library that is made to be
    /// linked to, or that a plug-in loads, must name the other libraries that it needs.
    pub(super) fn supply(
        &self,
        install: &Install,
        process: &Process,
        importer: usize,
        symbol: &[u8],
    ) -> bool {
        let root = &install.files[process.members[0].file];
        if !install.layout.is_in_given_system(&root.entry.path)
            || root.binary.as_ref().is_none_or(|binary| binary.linkage.is_program)
        {
            return false;
        }
        let name = root.soname();
        let is_plug_in = importer == 0 && !is_versioned_library_name(&name);
        // The copy that the plug-in loads is the one that must have the symbol.
        let is_loaded = |host: &str| {
            let mut names = process.files().skip(1).map(|id| install.files[id].soname());
            names.any(|own| library_family(&own) == library_family(host))
        };
        let supplies = |(host, name): &(&Binary, String)| {
            host.symbols().export(symbol).is_some()
                && (host.linkage.is_program || (is_plug_in && !is_loaded(name)))
        };
        // glibc's plug-in for debuggers is there whether or not one is installed.
        library_stem(&name) == "thread_db"
            || (is_plug_in && has_host_beside_it(install, root, symbol))
            || self.binaries.iter().any(supplies)
    }
}

/// A tool's private folder may hold a library that opens the others there, as gprofng's does.
fn has_host_beside_it(install: &Install, plug_in: &File, symbol: &[u8]) -> bool {
    let folder = plug_in.entry.path.parent();
    let name = folder.map(file_name).unwrap_or_default();
    let is_private = !name.starts_with("lib") && !name.contains("-linux-");
    let beside = install.subjects().filter(|(_, file)| file.entry.path.parent() == folder);
    let mut binaries = beside.flat_map(|(_, file)| &file.binary);
    is_private
        && !plug_in.has_code()
        && binaries.any(|host| host.symbols().export(symbol).is_some())
}
