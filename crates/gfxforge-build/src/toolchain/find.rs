//! The compilers that were declared or found, each probed when it is first wanted.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_store::{Memo, Store};

use super::detect::detect;
use super::{Candidate, Kind, Toolchain, probe};
use crate::{Error, Result};

/// A toolchain, or why its compiler does not work.
type Probed = Result<Arc<Toolchain>, String>;

/// The compilers of this machine. Each is probed only when a package might get it.
pub(crate) struct Toolchains<'a> {
    memo: &'a Memo<'a>,
    store: &'a Store,
    entries: Vec<(Candidate, OnceCell<Probed>)>,
    declared: usize,
}

impl<'a> Toolchains<'a> {
    pub(crate) fn new(memo: &'a Memo<'a>, store: &'a Store, declared: Vec<Candidate>) -> Self {
        let count = declared.len();
        let entries = declared.into_iter().chain(detect()).map(|each| (each, OnceCell::new()));
        Self { memo, store, entries: entries.collect(), declared: count }
    }

    /// Those that work and whose name `is_wanted`, best first. A declared one must work.
    pub(crate) fn working(
        &self,
        is_wanted: impl Fn(&str, bool) -> bool,
    ) -> impl Iterator<Item = Result<Arc<Toolchain>>> {
        let wanted = move |&at: &usize| is_wanted(&self.entries[at].0.name, at < self.declared);
        (0..self.entries.len()).filter(wanted).filter_map(|at| match self.probed(at) {
            Ok(toolchain) => Some(Ok(toolchain)),
            Err(problem) if at < self.declared => {
                let name = &self.entries[at].0.name;
                Some(Err(Error::Refused(format!(
                    "the declared toolchain `{name}` does not work: {problem}"
                ))))
            }
            Err(_) => None,
        })
    }

    /// Whether `toolchain` is one of the site file's.
    pub(crate) fn is_declared(&self, toolchain: &Arc<Toolchain>) -> bool {
        let mut probed =
            self.entries[..self.declared].iter().filter_map(|(_, probed)| probed.get());
        probed.any(|each| each.as_ref().is_ok_and(|each| Arc::ptr_eq(each, toolchain)))
    }

    /// Every compiler that was found, working or not.
    pub(crate) fn survey(&self) -> Vec<(PathBuf, Probed)> {
        (0..self.entries.len())
            .map(|at| (self.entries[at].0.compiler.clone(), self.probed(at)))
            .collect()
    }

    /// Those that were found and tried so far, and do not work.
    pub(crate) fn passed_over(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.entries[self.declared..].iter().filter_map(|(candidate, probed)| {
            Some((&*candidate.compiler, probed.get()?.as_ref().err()?.as_str()))
        })
    }

    fn probed(&self, at: usize) -> Probed {
        let (candidate, probed) = &self.entries[at];
        let probe = || {
            let mut candidate = candidate.clone();
            if at >= self.declared && candidate.name == "clang" {
                candidate.flags = self.rocm_flags_of_hipcc_around(&candidate);
            }
            probe::probe(self.memo, self.store, candidate)
                .map(Arc::new)
                .map_err(|error| error.to_string())
        };
        probed.get_or_init(probe).clone()
    }

    /// A distribution's clang finds its ROCm only with the flags that hipcc would give it.
    fn rocm_flags_of_hipcc_around(&self, clang: &Candidate) -> Vec<String> {
        let mut hipccs = self.working(|name, declared| name == "hipcc" && !declared).flatten();
        let real = clang.compiler.canonicalize().ok();
        hipccs
            .find(|hipcc| {
                hipcc.facts.kind == Kind::Hipcc && hipcc.facts.clang.canonicalize().ok() == real
            })
            .map(|hipcc| hipcc.facts.rocm_flags.clone())
            .unwrap_or_default()
    }
}
