//! Unpacks the archives and images among the paths, `--root` and `--search`, and lays them out.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_archive::{Image, Kind, Scratch, Unpacker, Wanted};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::conflicts::Overlap;
use super::layout::{Layout, Tree};
use super::prefixes::{sole_folder, top_folder};
use super::wheels::Prefix;
use crate::names::file_name;
use crate::{Code, Error, Finding, Unpacking};

/// A tarball that holds one of these is a whole system.
const SIGNS_OF_A_SYSTEM: [&str; 3] = ["etc/os-release", "usr/lib/os-release", ".dockerenv"];

/// An archive, or the folder of an image.
#[derive(Clone)]
pub(super) struct Source {
    /// It may be a link, whose name says what the real one does not, as that it is a wheel.
    pub(super) given: PathBuf,
    pub(super) real: PathBuf,
    /// How reports spell it.
    pub(super) name: String,
}

#[derive(Default)]
pub(super) struct Archives {
    pub(super) given: Vec<Source>,
    pub(super) root: Option<Source>,
    pub(super) searched: Vec<Source>,
}

#[derive(Default)]
pub(super) struct Unpacked {
    pub(super) scratch: Option<Scratch>,
    pub(super) findings: Vec<Finding>,
    pub(super) overlaps: Vec<Overlap>,
}

struct Opened<'a> {
    source: &'a Source,
    folder: PathBuf,
    outcome: Result<Kind, gfxforge_archive::Error>,
}

impl Source {
    /// What an option names, unless it is an ordinary folder or absent.
    pub(super) fn of_option(given: &Path) -> Option<Self> {
        let real = fs::canonicalize(given).ok()?;
        (real.is_file() || gfxforge_archive::is_image_folder(&real)).then(|| Self {
            given: given.to_owned(),
            name: file_name(&real),
            real,
        })
    }
}

impl Archives {
    pub(super) fn unpack(
        &self,
        layout: &mut Layout,
        unpacking: &Unpacking,
        is_wanted: Wanted<'_>,
    ) -> Result<Unpacked, Error> {
        let mut sources: Vec<_> =
            self.given.iter().chain(&self.root).chain(&self.searched).collect();
        sources.sort_by_key(|source| &source.real);
        sources.dedup_by_key(|source| &source.real);
        if sources.is_empty() {
            return Ok(Unpacked::default());
        }
        let scratch = Scratch::new().map_err(|error| Error::Usage(error.to_string()))?;
        let progress = unpacking.progress.clone();
        let unpacker = Unpacker { is_wanted, image: &unpacking.image, progress };
        let open = |(at, source): (usize, _)| {
            let (source, folder): (&Source, _) = (source, scratch.path().join(at.to_string()));
            let opened =
                Opened { outcome: unpacker.unpack(&source.given, &folder), source, folder };
            let is_root = opened.is_among(self.root.as_slice());
            opened.retry_as_system(&unpacker, is_root).unwrap_or(opened)
        };
        let all: Vec<_> = sources.into_par_iter().with_max_len(1).enumerate().map(open).collect();
        let mut unpacked = Unpacked::default();
        unpacked.findings.extend(all.iter().flat_map(Opened::findings));
        let (given, others): (Vec<_>, Vec<_>) =
            all.iter().partition(|one| one.is_among(&self.given));

        let is_system = |one: &&Opened<'_>| {
            one.outcome.is_ok() && (one.is_among(self.root.as_slice()) || one.system().is_some())
        };
        let (systems, packages): (Vec<_>, Vec<_>) = given.into_iter().partition(is_system);
        unpacked.add_packages(&packages, scratch.path(), layout)?;
        if let [first, second, ..] = systems[..] {
            let (first, second) = (&first.source.name, &second.source.name);
            let problem =
                format!("{first} and {second} are each a whole system; check one at a time");
            return Err(Error::Usage(problem));
        }
        for system in systems {
            layout.trees.push(Tree::unpacked(system.top()));
            if layout.root.is_none() && self.root.is_none() {
                system.stand_for_root(layout);
            }
        }
        for root in all.iter().filter(|one| one.is_among(self.root.as_slice())) {
            root.require("--root")?.stand_for_root(layout);
        }
        for source in &self.searched {
            for one in others.iter().filter(|one| one.source.real == source.real) {
                let (path, label) = (one.require("--search")?.top(), source.name.clone().into());
                layout.trees.push(Tree { label, is_external: true, ..Tree::unpacked(path) });
            }
        }
        Ok(Unpacked { scratch: Some(scratch), ..unpacked })
    }
}

impl Unpacked {
    /// Those with one top folder make a tree of that folder, and the others one tree together.
    fn add_packages(
        &mut self,
        packages: &[&Opened<'_>],
        scratch: &Path,
        layout: &mut Layout,
    ) -> Result<(), Error> {
        let packages = packages.iter().filter(|one| one.folder.is_dir());
        let packages: Vec<_> = packages.map(|&one| (one.top_folder(), one)).collect();
        let is_shared = |name: &PathBuf| {
            packages.iter().any(|(top, one)| top.is_none() && one.folder.join(name).exists())
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (top, one) in &packages {
            groups.entry(top.clone().filter(|name| !is_shared(name))).or_default().push(*one);
        }
        for (at, (label, group)) in groups.into_iter().enumerate() {
            for mut path in self.merge(&group, scratch.join(format!("install-{at}")), layout)? {
                if let Some(name) = &label {
                    path.push(name);
                    // Its links and RUNPATHs may spell out the top folder.
                    let _ = std::os::unix::fs::symlink(".", path.join(name));
                }
                if let [only] = group[..] {
                    layout.archives.insert(path.clone(), only.source.name.clone());
                }
                let label = label.clone().unwrap_or_default();
                layout.trees.push(Tree { label, ..Tree::unpacked(path) });
            }
        }
        Ok(())
    }

    /// Puts them into one folder, as a package manager would, and gives the tops of its trees.
    fn merge(
        &mut self,
        packages: &[&Opened<'_>],
        top: PathBuf,
        layout: &mut Layout,
    ) -> Result<Vec<PathBuf>, Error> {
        let prefix =
            Prefix::for_wheels(packages.iter().map(|one| (&*one.source.name, &*one.folder)));
        if let ([only], None) = (packages, &prefix) {
            note_libraries(layout, &only.folder, &only.folder, &only.source.name);
            return Ok(vec![only.folder.clone()]);
        }
        let (mut parts, mut names) = (Vec::new(), Vec::new());
        for Opened { source, folder, .. } in packages {
            match &prefix {
                Some(prefix) => parts.extend(prefix.parts(&source.name, folder)?),
                None => parts.push((folder.clone(), PathBuf::new())),
            }
            names.resize(parts.len(), &source.name);
        }
        for ((folder, place), name) in parts.iter().zip(&names) {
            note_libraries(layout, folder, &top.join(place), name);
        }
        match gfxforge_archive::merge(&parts, &top) {
            Ok(overlaps) => self.overlaps.extend(overlaps.into_iter().map(|overlap| Overlap {
                files: [overlap.kept, overlap.other],
                inputs: overlap.packages.map(|at| names[at].clone()),
            })),
            Err(error) => {
                let code =
                    if error.is_damage() { Code::ConflictingFiles } else { Code::NotChecked };
                let message = format!("the archives cannot be installed together: {error}");
                self.findings.push(Finding::new(code, message));
            }
        }
        // Its files keep the names that they have in their wheel.
        let site_packages = prefix.map(|prefix| top.join(prefix.site_packages));
        let is_real = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
        Ok(site_packages.filter(is_real).into_iter().chain([top]).collect())
    }
}

/// Records the archive of each library that may come to lie where libraries are looked for.
fn note_libraries(layout: &mut Layout, folder: &Path, destination: &Path, archive: &str) {
    let entries = WalkDir::new(folder).max_depth(4).into_iter().flatten();
    for entry in entries.filter(|entry| file_name(entry.path()).contains(".so")) {
        let place = destination.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        layout.archives.entry(place).or_insert_with(|| archive.to_owned());
    }
}

impl Opened<'_> {
    /// In a root file system, an absolute name or link leads to its own top.
    fn retry_as_system(&self, unpacker: &Unpacker<'_>, is_root: bool) -> Option<Self> {
        let Err(gfxforge_archive::Error::Escapes(_)) = self.outcome else { return None };
        let folder = self.folder.with_extension("system");
        unpacker.unpack_system(&self.source.given, &folder).ok()?;
        let again = Self { source: self.source, folder, outcome: Ok(Kind::Tarball) };
        (is_root || again.system().is_some()).then_some(again)
    }

    /// The folder in which it holds a prefix. Only a plain tar or zip file has one.
    fn top_folder(&self) -> Option<PathBuf> {
        let is_zip =
            self.source.given.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"));
        top_folder(&self.folder).filter(|_| is_zip || matches!(self.outcome, Ok(Kind::Tarball)))
    }

    fn is_among(&self, sources: &[Source]) -> bool {
        sources.iter().any(|source| source.real == self.source.real)
    }

    /// The folder that is its `/`, if it is an image or a root file system.
    fn system(&self) -> Option<PathBuf> {
        let is_system = |top: &PathBuf| {
            let inside = Layout { root: Some(top.clone()), ..Layout::default() };
            SIGNS_OF_A_SYSTEM.iter().any(|sign| inside.resolve(top, sign).is_ok())
        };
        match self.outcome.as_ref().ok()? {
            Kind::Package => None,
            Kind::Image(_) => Some(self.folder.clone()),
            Kind::Tarball => {
                [self.folder.clone()].into_iter().chain(sole_folder(&self.folder)).find(is_system)
            }
        }
    }

    fn top(&self) -> PathBuf {
        self.system().unwrap_or_else(|| self.folder.clone())
    }

    fn stand_for_root(&self, layout: &mut Layout) {
        let image = match &self.outcome {
            Ok(Kind::Image(image)) => image.clone(),
            _ => Image::default(),
        };
        (layout.root, layout.image) = (Some(self.top()), Some((self.source.name.clone(), image)));
    }

    /// Against half of a system, a sound install would seem broken.
    fn require(&self, option: &str) -> Result<&Self, Error> {
        let name = &self.source.name;
        let refusal = |error| Error::Usage(format!("{option}: {name} cannot be unpacked: {error}"));
        self.outcome.as_ref().map(|_| self).map_err(refusal)
    }

    fn findings(&self) -> Vec<Finding> {
        let name = &self.source.name;
        let finding = |code, text: String| Finding::new(code, format!("{name} {text}")).file(name);
        let image = match &self.outcome {
            Ok(Kind::Image(image)) => image,
            Ok(_) => return Vec::new(),
            Err(error) => {
                let code = if error.is_damage() { Code::DamagedFile } else { Code::NotChecked };
                return vec![finding(code, format!("cannot be unpacked: {error}"))];
            }
        };
        let others =
            [(Code::PassedOver, &image.other_platforms), (Code::NotChecked, &image.other_images)];
        let passed_over = |(code, others): (Code, &Vec<String>)| {
            let text = format!(
                "also lists {}, which was not read; choose with --image",
                others.join(", ")
            );
            (!others.is_empty()).then(|| finding(code, text))
        };
        others.into_iter().filter_map(passed_over).collect()
    }
}
