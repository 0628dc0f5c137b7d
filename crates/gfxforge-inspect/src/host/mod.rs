//! What a host library or program holds: its bundles, the kernels that it registers, its stubs.

mod image;
mod machine;
mod registration;
mod stub;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

pub use image::Image;

use crate::bytes::Fields;
use crate::device::{self, Bundle, CodeTarget, Query, embedded, kpack, offload};
use crate::elf::Elf;
use crate::problem::{Result, damaged};

const RECORD_SIZE: usize = 24;
const EMBEDDED_RECORD: &[u8] = b"FPIH\x01\0\0\0";
const SPLIT_RECORD: &[u8] = b"HIPK";

/// A bundle, with the kernels that the host code registers from it.
pub struct Unit<'a> {
    /// The device code. Its objects' `lacks` are positions in `registered`.
    pub bundle: Bundle,
    /// The device names, sorted and each once.
    pub registered: Vec<&'a [u8]>,
}

/// A bundle that was moved into kpack archives.
pub struct SplitUnit<'a> {
    /// The number that the archives file it under.
    pub number: u32,
    /// The device names that the host code registers from it, sorted and each once.
    pub registered: Vec<&'a [u8]>,
}

/// The device code of a host file.
#[derive(Default)]
pub struct HostCode<'a> {
    /// The bundles inside it.
    pub units: Vec<Unit<'a>>,
    /// The bundles that are in archives, and where those are.
    pub split: Option<(kpack::Reference, Vec<SplitUnit<'a>>)>,
    /// Whether it registers kernels by code that could not be followed.
    pub has_untraced_kernels: bool,
}

impl<'a> HostCode<'a> {
    /// Reads the bundles of an object file, whose addresses are not settled yet.
    pub fn of_object(file: &Elf<'a>, keep_names: bool) -> Self {
        let sections =
            [".hip_fatbin", ".nv_fatbin"].into_iter().filter_map(|name| file.section(name));
        let bundles = sections.flat_map(|section| device::split(section.data));
        let mut units =
            read_units(bundles.map(|(at, data)| (at, data, Vec::new())).collect(), keep_names);
        units
            .extend(offload::of_object(file).map(|bundle| Unit { bundle, registered: Vec::new() }));
        Self { units, ..Self::default() }
    }

    /// Reads the bundles of a library or program, and pairs them with what its code registers.
    pub fn of_image(image: &Image<'_, 'a>, keep_names: bool) -> Result<Self> {
        let file = image.file;
        let mut records = records(image);
        let mut registered = registration::kernels_by_record(image, &records);
        // Removing the section of records leaves zeros, and the constructors that use them.
        for &address in registered.keys().filter(|&&address| address != 0) {
            let record = file.memory(address).unwrap_or_default();
            if record.iter().take(RECORD_SIZE).all(|&byte| byte == 0) {
                records.insert(address, record);
            }
        }
        let has_untraced_kernels = !records.is_empty()
            && registered.values().all(Vec::is_empty)
            && image.imports(registration::REGISTER_KERNEL);
        let mut bundles = BTreeMap::new();
        for section in
            [".hip_fatbin", ".nv_fatbin"].into_iter().filter_map(|name| file.section(name))
        {
            for (at, data) in device::split(section.data) {
                bundles.insert(section.address.wrapping_add(at), (data, Vec::new()));
            }
        }
        let (mut split, mut reference_at) = (Vec::new(), None);
        for (&address, &record) in &records {
            let names = registered.remove(&address).unwrap_or_default();
            if record.starts_with(SPLIT_RECORD) {
                let number = record.u32_at(16).unwrap_or(0);
                reference_at = reference_at.or(image.pointer(address.wrapping_add(8)));
                split.push(SplitUnit { number, registered: sorted(names) });
            } else if !record.starts_with(EMBEDDED_RECORD) {
                return Err(damaged(format!("the bundle record at {address:#x} is invalid")));
            } else if let Some(at) = image.pointer(address.wrapping_add(8)) {
                // The runtime follows the record, whatever the section table says.
                let data = || device::first_bundle(file.memory(at).unwrap_or_default());
                bundles.entry(at).or_insert_with(|| (data(), Vec::new())).1.extend(names);
            }
        }
        let bundles = bundles.into_iter().map(|(at, (data, names))| (at, data, sorted(names)));
        let mut units = read_units(bundles.collect(), keep_names);
        let openmp = offload::of_image(file, &Query::new(&[], keep_names));
        units.extend(openmp.map(|bundle| Unit { bundle, registered: Vec::new() }));
        if split.is_empty() {
            return Ok(Self { units, split: None, has_untraced_kernels });
        }
        let data = (file.section(".rocm_kpack_ref").map(|section| section.data))
            .or_else(|| file.memory(reference_at?))
            .ok_or_else(|| damaged("it is split, but has no .rocm_kpack_ref section"))?;
        let reference = kpack::Reference::read(data).map_err(|p| p.within(".rocm_kpack_ref"))?;
        Ok(Self { units, split: Some((reference, split)), has_untraced_kernels })
    }
}

/// The AMD device code that lies among a file's ordinary data, and that the file loads by itself.
/// A bare code object is a bundle of one. What [`HostCode`] reads is left out.
pub fn embedded_code(image: &Image<'_, '_>, keep_names: bool) -> Vec<Bundle> {
    const ELSEWHERE: [&str; 6] = [
        ".hip_fatbin",
        ".nv_fatbin",
        ".llvm.offloading",
        ".eh_frame",
        ".eh_frame_hdr",
        ".gcc_except_table",
    ];
    let registered: BTreeSet<u64> =
        records(image).keys().filter_map(|at| image.pointer(at.wrapping_add(8))).collect();
    let mut found = Vec::new();
    for (start, area) in image.file.data_areas(&ELSEWHERE) {
        let placed =
            embedded::find(area).into_iter().map(|(at, code)| (start.wrapping_add(at), code));
        found.extend(placed.filter(|(address, _)| !registered.contains(address)));
    }
    let query = Query::new(&[], keep_names);
    found.into_par_iter().filter_map(|(at, code)| embedded::read(at, code, &query)).collect()
}

fn sorted(mut names: Vec<&[u8]>) -> Vec<&[u8]> {
    names.sort_unstable();
    names.dedup();
    names
}

/// A bundle's place, its bytes, and the kernels registered from it.
type Located<'a> = (u64, Result<&'a [u8]>, Vec<&'a [u8]>);

fn read_units(bundles: Vec<Located<'_>>, keep_names: bool) -> Vec<Unit<'_>> {
    let units = bundles.into_par_iter().map(|(at, data, registered)| Unit {
        bundle: device::read_bundle(at, data, &Query::new(&registered, keep_names)),
        registered,
    });
    // nvcc adds a fat binary without kernels at each link, for its default GPU if none is named.
    let is_link_stub = |bundle: &Bundle| {
        !bundle.objects.is_empty()
            && bundle.objects.iter().all(|object| {
                object.kernels == 0
                    && matches!(object.target, CodeTarget::Cubin(_) | CodeTarget::Ptx(_))
            })
    };
    units.filter(|unit| !is_link_stub(&unit.bundle)).collect()
}

/// The records that constructors hand to the HIP runtime, by address.
fn records<'a>(image: &Image<'_, 'a>) -> BTreeMap<u64, &'a [u8]> {
    let place = |base: u64, offset: usize| base.wrapping_add(offset as u64);
    if let Some(section) = image.file.section(".hipFatBinSegment") {
        let records = section.data.chunks_exact(RECORD_SIZE).enumerate();
        return records
            .map(|(n, record)| (place(section.address, n * RECORD_SIZE), record))
            .collect();
    }
    let mut records = BTreeMap::new();
    if image.imports(registration::REGISTER_BUNDLE) {
        for segment in image.file.loads().filter(|segment| segment.writable) {
            let find = |start| memchr::memmem::find_iter(segment.data, start);
            for at in find(EMBEDDED_RECORD).chain(find(b"HIPK\x01\0\0\0")) {
                let record = segment.data.get(at..at + RECORD_SIZE);
                records.extend(record.map(|record| (place(segment.address, at), record)));
            }
        }
    }
    records
}
