//! Which devices each file must serve: its own package's, and those of whatever uses it.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Target;

use crate::checks::device::gpu;
use crate::checks::loader::Process;
use crate::install::{Entry, FileId, Install};
use crate::{Origin, Promise};

/// The devices that something must serve. With none it is only surveyed, and a GPU that it was not
/// built for is no fault.
#[derive(Clone, Default)]
pub(super) struct Asked(pub(super) BTreeSet<Target>);

impl Asked {
    pub(super) fn is_survey(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, target: Target) -> bool {
        self.0.contains(&target)
    }

    /// Whether something that is named for a GPU, or for none, is to be judged.
    pub(super) fn concerns(&self, named: Option<Target>) -> bool {
        self.is_survey()
            || named.is_none_or(|named| self.0.iter().any(|&target| gpu::overlap(named, target)))
    }

    /// Tells whether that added anything.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        let before = self.0.len();
        self.0.extend(&other.0);
        self.0.len() > before
    }
}

/// Who loads whom, over all processes.
#[derive(Default)]
pub(super) struct Links {
    needs: BTreeMap<FileId, BTreeSet<FileId>>,
    needers: BTreeMap<FileId, BTreeSet<FileId>>,
}

impl Links {
    pub(super) fn of(processes: &[Process]) -> Self {
        let mut links = Self::default();
        for process in processes {
            for member in &process.members {
                for need in member.needs.values().flatten().map(|&at| process.members[at].file) {
                    links.needs.entry(member.file).or_default().insert(need);
                    links.needers.entry(need).or_default().insert(member.file);
                }
            }
        }
        links
    }

    /// All that a file loads, at any depth.
    pub(super) fn below(&self, file: FileId) -> BTreeSet<FileId> {
        reach(&self.needs, file)
    }

    /// All that load a file, at any depth.
    pub(super) fn above(&self, file: FileId) -> BTreeSet<FileId> {
        reach(&self.needers, file)
    }
}

fn reach(edges: &BTreeMap<FileId, BTreeSet<FileId>>, start: FileId) -> BTreeSet<FileId> {
    let (mut pending, mut seen) = (vec![start], BTreeSet::new());
    while let Some(file) = pending.pop() {
        pending.extend(edges.get(&file).into_iter().flatten().filter(|&&next| seen.insert(next)));
    }
    seen.remove(&start);
    seen
}

pub(super) struct Demand {
    packages: Vec<Asked>,
    /// The package that a user named, which answers for any folder that an option adds.
    given: Option<usize>,
    files: BTreeMap<FileId, Asked>,
}

impl Demand {
    pub(super) fn new(install: &Install, promises: &[Promise], links: &Links) -> Self {
        let own = |promise: &Promise| Asked(promise.targets.iter().copied().collect());
        let mut packages: Vec<_> = promises.iter().map(own).collect();
        let mut pending = Vec::from_iter(0..promises.len());
        while let Some(user) = pending.pop() {
            let asked = packages[user].clone();
            let used = promises[user].dependencies.iter();
            pending.extend(used.filter(|&&at| packages[at].absorb(&asked)));
        }
        let given = promises.iter().position(|promise| promise.origin == Origin::Given);
        let mut demand = Self { packages, given, files: BTreeMap::new() };
        for (id, file) in install.subjects() {
            let asked = demand.of_path(install, &file.entry);
            demand.files.insert(id, asked);
        }
        let mut pending = Vec::from_iter(demand.files.keys().copied());
        while let Some(user) = pending.pop() {
            let asked = demand.of_file(user);
            let used = links.needs.get(&user).into_iter().flatten();
            pending.extend(used.filter(|&&id| demand.add(id, &asked)));
        }
        demand
    }

    pub(super) fn add(&mut self, file: FileId, asked: &Asked) -> bool {
        self.files.entry(file).or_default().absorb(asked)
    }

    pub(super) fn of_file(&self, file: FileId) -> Asked {
        self.files.get(&file).cloned().unwrap_or_default()
    }

    /// What is asked of the package that a file or folder is in.
    pub(super) fn of_path(&self, install: &Install, entry: &Entry) -> Asked {
        install.owner(entry).or(self.given).map(|at| self.packages[at].clone()).unwrap_or_default()
    }
}
