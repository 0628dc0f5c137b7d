//! The facts of one file. They are small: symbols stay in the mapped file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_inspect::device::{self, Bundle, CodeObject, Query, kpack};
use gfxforge_inspect::elf::{self, Architecture, Elf, Linkage, Symbol, Symbols};
use gfxforge_inspect::host::{HostCode, Image, embedded_code};
use gfxforge_inspect::{Format, Mmap, Problem};

use super::discover::Entry;
use super::layout::Layout;
use super::mapping::map;
use super::platform::embeds_no_kernels;
use super::split;
use crate::names::{file_name, is_versioned_library_name, text};
use crate::{DeviceCode, FileKind, FileReport};

/// How much of a file's device code to read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// None of it.
    Symbols,
    /// What judging it takes.
    Judge,
    /// Also what a kpack archive holds for any library.
    Count,
    /// Also every kernel's name.
    Names,
}

/// A library or program.
#[derive(Clone)]
pub(crate) struct Binary {
    data: Arc<Mmap>,
    pub(crate) linkage: Arc<Linkage>,
    pub(crate) architecture: Architecture,
}

impl Binary {
    pub(crate) fn symbols(&self) -> Symbols<'_> {
        self.linkage.symbols(&self.data)
    }

    pub(crate) fn elf(&self) -> Option<Elf<'_>> {
        Elf::parse(&self.data).ok()
    }

    /// Those of `symbols` that only return a failure, with its status.
    pub(crate) fn stubs<'s>(
        &self,
        symbols: impl IntoIterator<Item = Symbol<'s>>,
    ) -> Vec<(String, i32)> {
        let Some(file) = self.elf() else { return Vec::new() };
        let image = Image::new(&file, &self.linkage);
        let stub = |symbol| image.stub_status(&symbol).map(|status| (text(symbol.name()), status));
        symbols.into_iter().filter_map(stub).collect()
    }
}

/// A bundle that the host code hands to the runtime as it is loaded.
#[derive(Clone)]
pub(crate) struct Unit {
    pub(crate) bundle: Bundle,
    /// The registered kernels that are absent or hollow in any of its objects, by position.
    pub(crate) names: BTreeMap<u32, String>,
    /// How many kernels the host code registers from it.
    pub(crate) registered: usize,
}

#[derive(Default)]
pub(crate) struct LinkSymbols {
    pub(crate) defined: BTreeSet<String>,
    pub(crate) wanted: BTreeSet<String>,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) entry: Entry,
    /// Whether a promise answers for it. Any other file is only loaded by one of those.
    pub(crate) is_subject: bool,
    pub(crate) kind: FileKind,
    pub(super) bytes: u64,
    pub(crate) binary: Option<Binary>,
    pub(crate) units: Vec<Unit>,
    /// The code among its data, which it loads by itself.
    pub(crate) embedded: Vec<Bundle>,
    /// Whether it registers kernels whose names could not be learned.
    pub(crate) has_untraced_kernels: bool,
    /// Whether its device code is in kpack archives.
    pub(super) is_split: bool,
    /// What is wrong with the file as a whole.
    pub(crate) problem: Option<Problem>,
    /// What is wrong with the kpack archives that it leads to.
    pub(crate) archive_problems: Vec<(PathBuf, Problem)>,
}

impl File {
    fn new(entry: Entry) -> Self {
        let (binary, units, embedded, problem, archive_problems) = Default::default();
        let (is_subject, kind, bytes) = (true, FileKind::Unknown, 0);
        Self {
            entry,
            is_subject,
            kind,
            bytes,
            binary,
            units,
            embedded,
            has_untraced_kernels: false,
            is_split: false,
            problem,
            archive_problems,
        }
    }

    /// Reads a file that was met in a folder. `None` if it is no binary, and is not named as one.
    /// Of a file that `is_given` by itself, only text is passed over in silence.
    pub(crate) fn find(
        entry: Entry,
        layout: &Layout,
        depth: Depth,
        is_given: bool,
    ) -> Option<Self> {
        const HEADERS: usize = 1024;
        let mut start = Vec::with_capacity(HEADERS);
        let read = fs::File::open(&entry.path)
            .and_then(|file| file.take(HEADERS as u64).read_to_end(&mut start));
        if let Some(format) = gfxforge_inspect::foreign_format(&start) {
            let problem =
                Some(Problem::Unsupported(format!("it is a {format} file, for another system")));
            return is_given.then(|| Self { problem, ..Self::new(entry) });
        }
        start.truncate(64);
        let name = file_name(&entry.path);
        // A `.so` may be a linker script, and other tools use `.co` for text.
        let is_not_text = start.is_empty() || start.contains(&0) || start[0] == 0x7f;
        let claims_to_be_binary = is_versioned_library_name(&name)
            || [".hsaco", ".kpack", ".cubin"].iter().any(|end| name.ends_with(end))
            || ([".so", ".co"].iter().any(|end| name.ends_with(end)) && is_not_text);
        // macOS adds a `._NAME` of metadata for each file that it archives.
        let is_wanted =
            Format::of(&start).is_some() || (claims_to_be_binary && !name.starts_with("._"));
        if is_given && !is_wanted && start.contains(&0) {
            let why = "it is no library, program or device code, and is not named as an archive";
            return Some(Self {
                problem: Some(Problem::Unsupported(why.into())),
                ..Self::new(entry)
            });
        }
        (read.is_err() || is_wanted).then(|| Self::read(entry, layout, depth))?
    }

    /// Reads a file that should be a binary. `None` if it holds nothing to judge, like a debug file.
    pub(crate) fn read(entry: Entry, layout: &Layout, depth: Depth) -> Option<Self> {
        let mut file = Self::new(entry);
        let data = map(&file.entry.path);
        file.problem = data.and_then(|data| file.fill(data, layout, depth)).err();
        (file.kind != FileKind::Unknown || file.problem.is_some()).then_some(file)
    }

    /// Reads a file of device code, asking each of its objects for `wanted`.
    pub(crate) fn read_code(entry: Entry, wanted: &[&[u8]]) -> Self {
        let mut file = Self { kind: FileKind::DeviceCode, ..Self::new(entry) };
        match map(&file.entry.path) {
            Ok(data) => {
                file.bytes = data.len() as u64;
                let query = Query::new(wanted, false).checking_metadata();
                file.add_bundles(device::read_file(&data, &query));
            }
            Err(problem) => file.problem = Some(problem),
        }
        file
    }

    fn fill(&mut self, data: Mmap, layout: &Layout, depth: Depth) -> Result<(), Problem> {
        self.bytes = data.len() as u64;
        let query = Query::new(&[], depth == Depth::Names);
        match Format::of(&data) {
            None if data.is_empty() => return Err(Problem::Damaged("it is empty".to_owned())),
            None => {
                return Err(Problem::Damaged("it is not the binary that its name says".to_owned()));
            }
            Some(Format::Host) => return self.fill_host(data, layout, depth),
            Some(Format::Device) if Elf::parse(&data).is_ok_and(|file| file.is_debug_file()) => {}
            Some(Format::Device) => {
                self.kind = FileKind::DeviceCode;
                self.add_bundles(device::read_file(&data, &query));
            }
            // A Debian package is an `ar` archive too.
            Some(Format::Archive) if data[8..].starts_with(b"debian-binary") => {}
            Some(Format::Archive) => {
                self.kind = FileKind::Object;
                for member in elf::members(&data)? {
                    self.add_object(&member, depth);
                }
            }
            Some(Format::Kpack) => {
                self.kind = FileKind::Kpack;
                let archive = kpack::Archive::parse(&data)?;
                for key in archive.keys().filter(|_| depth >= Depth::Count) {
                    self.add_bundles([Bundle {
                        objects: archive.objects(key, &query)?,
                        ..Bundle::default()
                    }]);
                }
            }
        }
        Ok(())
    }

    fn fill_host(&mut self, data: Mmap, layout: &Layout, depth: Depth) -> Result<(), Problem> {
        let file = Elf::parse(&data)?;
        if file.is_debug_file() {
            return Ok(());
        } else if !file.is_loadable() {
            self.kind = FileKind::Object;
            self.add_object(&file, depth);
            return Ok(());
        }
        let linkage = Linkage::read(&file)?;
        self.kind = if linkage.is_program { FileKind::Program } else { FileKind::Library };
        // Its symbols can be checked even if its device code is beyond reach.
        let outcome = if depth == Depth::Symbols {
            Ok(())
        } else {
            self.add_image(&file, &linkage, layout, depth)
        };
        let architecture = file.architecture();
        self.binary = Some(Binary { data: data.into(), linkage: linkage.into(), architecture });
        outcome
    }

    fn add_image(
        &mut self,
        file: &Elf<'_>,
        linkage: &Linkage,
        layout: &Layout,
        depth: Depth,
    ) -> Result<(), Problem> {
        let image = Image::new(file, linkage);
        let code = HostCode::of_image(&image, depth == Depth::Names)?;
        if !linkage.soname.as_deref().is_some_and(embeds_no_kernels) {
            self.embedded = embedded_code(&image, depth == Depth::Names);
        }
        self.has_untraced_kernels = code.has_untraced_kernels;
        for unit in code.units {
            self.add_unit(unit.bundle, &unit.registered);
        }
        if let Some((reference, units)) = code.split {
            self.is_split = true;
            let keep_names = depth == Depth::Names;
            let found = split::gather(&self.folders(), layout, &reference, &units, keep_names);
            self.archive_problems = found.problems;
            for (bundle, unit) in found.bundles.into_iter().zip(&units) {
                self.add_unit(bundle, &unit.registered);
            }
        }
        Ok(())
    }

    fn add_object(&mut self, file: &Elf<'_>, depth: Depth) {
        let units = HostCode::of_object(file, depth == Depth::Names).units;
        self.add_bundles(units.into_iter().map(|unit| unit.bundle));
    }

    fn add_bundles(&mut self, bundles: impl IntoIterator<Item = Bundle>) {
        self.units.extend(bundles.into_iter().map(|bundle| Unit {
            bundle,
            names: BTreeMap::new(),
            registered: 0,
        }));
    }

    fn add_unit(&mut self, bundle: Bundle, registered: &[&[u8]]) {
        let faulty =
            |object: &CodeObject| [object.lacks.clone(), bundle.hollow_only_in(object)].concat();
        let positions: BTreeSet<_> = bundle.objects.iter().flat_map(faulty).collect();
        let names = positions.into_iter().map(|at| (at, text(registered[at as usize]))).collect();
        self.units.push(Unit { bundle, names, registered: registered.len() });
    }

    /// What an object file, static archive or rlib gives to a link, and leaves for it to find.
    pub(crate) fn link_symbols(&self) -> LinkSymbols {
        // What cannot be read is among the file's problems already.
        let Ok(data) = map(&self.entry.path) else { return LinkSymbols::default() };
        let members = elf::members(&data).unwrap_or_default();
        let symbols = members.iter().flat_map(|member| member.static_symbols().iter());
        let (defined, wanted): (Vec<_>, Vec<_>) =
            symbols.filter(|symbol| !symbol.is_local()).partition(Symbol::is_defined);
        let defined: BTreeSet<_> = defined.iter().map(|symbol| text(symbol.name())).collect();
        let wanted = wanted.iter().filter(|symbol| !symbol.is_weak()).map(|s| text(s.name()));
        LinkSymbols { wanted: wanted.filter(|name| !defined.contains(name)).collect(), defined }
    }

    pub(crate) fn registered_kernels(&self) -> usize {
        self.units.iter().map(|unit| unit.registered).sum()
    }

    pub(crate) fn name(&self) -> &str {
        &self.entry.name
    }

    /// The name that the loader knows it by.
    pub(crate) fn soname(&self) -> String {
        let soname = self.binary.as_ref().and_then(|binary| binary.linkage.soname.clone());
        soname.unwrap_or_else(|| file_name(&self.entry.path))
    }

    /// Its real folder, then those of its links. Which one it is loaded from is not known.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for folder in self.entry.paths().filter_map(|path| path.parent()) {
            if !folders.iter().any(|known| known == folder) {
                folders.push(Path::to_owned(folder));
            }
        }
        folders
    }

    pub(crate) fn has_code(&self) -> bool {
        self.bundles().next().is_some()
    }

    fn bundles(&self) -> impl Iterator<Item = &Bundle> {
        self.units.iter().map(|unit| &unit.bundle).chain(&self.embedded)
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &CodeObject> {
        self.bundles().flat_map(|bundle| &bundle.objects)
    }

    /// Its problems, less those of code objects that are merely not understood: these matter only
    /// to the GPUs that would need them.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &Problem> {
        let of_bundles = self.bundles().flat_map(|bundle| &bundle.problem);
        let of_objects = self.objects().flat_map(|object| &object.problem);
        let damage = of_objects.filter(|problem| matches!(problem, Problem::Damaged(_)));
        self.problem.iter().chain(of_bundles).chain(damage)
    }

    pub(crate) fn report(&self) -> FileReport {
        let mut by_target = BTreeMap::<_, DeviceCode>::new();
        for bundle in self.bundles() {
            let mut counted = BTreeSet::new();
            for object in bundle.objects.iter().filter(|object| object.bytes > 0) {
                let code = by_target.entry(&object.target).or_default();
                code.bundles += usize::from(counted.insert(&object.target));
                code.kernels += object.kernels;
                code.bytes += object.bytes;
                code.kernel_names.extend_from_slice(&object.names);
            }
        }
        let device_code = by_target.into_iter().map(|(target, mut code)| {
            code.kernel_names.sort_unstable();
            code.kernel_names.dedup();
            DeviceCode { target: target.to_string(), ..code }
        });
        let problems = self.problem.iter().chain(self.bundles().flat_map(Bundle::problems));
        let problems = problems.chain(self.archive_problems.iter().map(|archive| &archive.1));
        let linkage = self.binary.as_ref().map(|binary| &binary.linkage);
        FileReport {
            path: self.name().to_owned(),
            kind: self.kind,
            bytes: self.bytes,
            soname: linkage.and_then(|linkage| linkage.soname.clone()),
            needed: linkage.map(|linkage| linkage.needed.clone()).unwrap_or_default(),
            runpath: linkage
                .map(|l| l.runpath.as_ref().unwrap_or(&l.rpath).clone())
                .unwrap_or_default(),
            device_code: device_code.collect(),
            problems: problems
                .map(ToString::to_string)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            ..FileReport::default()
        }
    }
}
