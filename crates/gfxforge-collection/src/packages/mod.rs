//! A folder of `.deb`, `.rpm`, conda packages and wheels. Each is unpacked by itself, and is then
//! seen together with only those that it depends on.

mod catalog;
mod dependency;
mod description;
mod libraries;
mod rpm;
mod version;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gfxforge_archive::Scratch;
use gfxforge_verify::{Contains, Origin, Promise, Setting};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::member::{Member, Part, Plan, column_of};
use crate::request::{Error, Progress, Request};
use catalog::Catalog;
use description::Description;
use libraries::{Libraries, Offered};

const SUFFIXES: [&str; 6] = [".deb", ".udeb", ".rpm", ".conda", ".tar.bz2", ".whl"];
const SOURCES: [&str; 4] = [".src.rpm", ".orig.tar", ".orig-", ".debian.tar"];

/// What one package came to on disk.
struct Unpacked {
    /// Unique in the collection.
    name: String,
    folder: PathBuf,
    problem: Option<String>,
    is_empty: bool,
    offered: Offered,
}

pub(crate) fn read(
    request: &Request,
    progress: Progress<'_>,
) -> Result<(Vec<Member>, Option<Scratch>), Error> {
    let describe = |file: PathBuf| {
        let metadata = gfxforge_archive::metadata(&file).map_err(|cause| cause.to_string());
        match metadata.and_then(|metadata| Description::read(&metadata)) {
            Ok(description) => rayon::iter::Either::Left((description, file)),
            Err(cause) => rayon::iter::Either::Right(Member::new(
                file_name(&file),
                Err(format!("{}: {cause}", file.display())),
            )),
        }
    };
    let (mut described, unreadable): (Vec<_>, Vec<_>) =
        list(&request.paths)?.into_par_iter().partition_map(describe);
    described.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    let (packages, files): (Vec<Description>, Vec<PathBuf>) = described.into_iter().unzip();

    let scratch = Scratch::new().map_err(|cause| Error(cause.to_string()))?;
    let each = names(&packages).into_par_iter().zip(&files).enumerate().with_max_len(1);
    let unpack = |(at, (name, file)): (usize, (String, &PathBuf))| {
        progress(&format!("unpacking {}", file_name(file)));
        unpack(file, name, &scratch.path().join(at.to_string()))
    };
    let mut unpacked: Vec<Unpacked> = each.map(unpack).collect();
    lay_out_wheels(&files, &mut unpacked);
    let offers =
        packages.iter().zip(&unpacked).map(|(package, one)| (package, &*one.name, &one.offered));
    let (catalog, mut libraries) = (Catalog::new(&packages), Libraries::new(offers.collect()));
    let member = |at: usize| {
        let closure = catalog.closure(at);
        let setting = Setting {
            private: Some(scratch.path().to_owned()),
            shipped: libraries.for_member(at, catalog.unfit(&closure)),
            ..Setting::default()
        };
        let plan = promises(&closure, &unpacked, request).map(|promises| Plan {
            promises,
            setting,
            exclude: Vec::new(),
        });
        let mut member = Member::new(unpacked[at].name.clone(), plan);
        member.spec = file_name(&files[at]);
        let absent = Vec::from_iter(catalog.left_to_the_system(&closure)).join(", ");
        member.absent = (!absent.is_empty()).then(|| format!("the folder lacks {absent}"));
        // Of its dependencies, those are worth listing that were chosen among several.
        let listed = closure.iter().rev().map(|&(package, _)| package);
        let listed =
            listed.filter(|&other| other == at || unpacked[other].name != packages[other].name);
        let part = |at: usize| Part {
            name: packages[at].name.clone(),
            version: packages[at].version.clone(),
            place: file_name(&unpacked[at].folder).into(),
            ..Part::default()
        };
        member.parts = listed.map(part).collect();
        member
    };
    let mut members: Vec<Member> = (0..packages.len()).map(member).chain(unreadable).collect();
    members.iter_mut().for_each(|member| member.column = column_of(&request.targets));
    Ok((members, Some(scratch)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The given files, and the packages at any depth in the given folders, each once.
fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = BTreeMap::new();
    for path in paths {
        let mut has_any = false;
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::at(path, cause))?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if SUFFIXES.iter().any(|end| name.ends_with(end))
                && !SOURCES.iter().any(|mark| name.contains(mark))
                && !entry.path().is_dir()
            {
                has_any = true;
                let real = entry.path().canonicalize().unwrap_or_else(|_| entry.path().into());
                files.entry(real).or_insert(entry.into_path());
            }
        }
        if !has_any {
            let advice = "it is no Spack environment, install tree or build cache, and has no .deb, .rpm, \
                          .conda or .whl file; for a single install, use `verify`";
            return Err(Error::at(path, advice));
        }
    }
    Ok(files.into_values().collect())
}

/// A package's name, with as much more as it takes to tell it from the others.
fn names(packages: &[Description]) -> Vec<String> {
    let mut names: Vec<String> = packages.iter().map(|package| package.name.clone()).collect();
    let additions: [&dyn Fn(usize) -> String; 3] =
        [&|at| packages[at].version.clone(), &|at| packages[at].architecture.clone(), &|at| {
            (at + 1).to_string()
        }];
    for addition in additions {
        let mut counts = BTreeMap::<String, usize>::new();
        names.iter().for_each(|name| *counts.entry(name.clone()).or_default() += 1);
        for (at, name) in names.iter_mut().enumerate().filter(|(_, name)| counts[&**name] > 1) {
            name.extend(
                Some(addition(at)).filter(|more| !more.is_empty()).map(|more| format!("_{more}")),
            );
        }
    }
    names
}

fn unpack(file: &Path, name: String, place: &Path) -> Unpacked {
    // Reports spell a file after its folder, so the folder has the package's name, made harmless.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-._~".contains(c);
    let label: String = name
        .trim_start_matches('.')
        .chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .take(200)
        .collect();
    let folder = place.join(label);
    let problem = gfxforge_archive::unpack(file, &folder).err();
    let problem = problem.map(|cause| format!("{} cannot be unpacked: {cause}", file.display()));
    let files =
        WalkDir::new(&folder).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    let files: Vec<PathBuf> = files.map(walkdir::DirEntry::into_path).collect();
    let offered = Offered::among(files.iter().filter_map(|path| path.strip_prefix(&folder).ok()));
    Unpacked { name, is_empty: files.is_empty(), folder, problem, offered }
}

fn lay_out_wheels(files: &[PathBuf], unpacked: &mut [Unpacked]) {
    let names = Vec::from_iter(files.iter().map(|file| file_name(file)));
    let places = names.iter().zip(&*unpacked).map(|(name, one)| (&**name, &*one.folder));
    let outcomes = gfxforge_verify::lay_out_wheels(&Vec::from_iter(places));
    for (one, outcome) in unpacked.iter_mut().zip(outcomes) {
        let problem =
            outcome.err().map(|cause| format!("{} cannot be laid out: {cause}", one.name));
        one.problem = one.problem.take().or(problem);
    }
}

fn promises(
    closure: &[(usize, Vec<usize>)],
    unpacked: &[Unpacked],
    request: &Request,
) -> Result<Vec<Promise>, String> {
    let promise = |(place, (package, below)): (usize, &(usize, Vec<usize>))| {
        let Unpacked { name, folder, problem, .. } = &unpacked[*package];
        // A package with no files stands for those that it depends on.
        let is_judged_whole =
            place == 0 || (unpacked[closure[0].0].is_empty && closure[0].1.contains(&place));
        problem.clone().map_or(Ok(()), Err)?;
        Ok(Promise {
            name: name.clone(),
            files: vec![folder.clone()],
            origin: if is_judged_whole { Origin::Given } else { Origin::External(folder.clone()) },
            contains: Some(Contains::Anything),
            targets: request.targets.clone(),
            dependencies: below.clone(),
            ..Promise::default()
        })
    };
    closure.iter().enumerate().map(promise).collect()
}
