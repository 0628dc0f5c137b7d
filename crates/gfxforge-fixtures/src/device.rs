//! Code objects, bundles and kpack archives.

use std::io::Write;

use gfxforge_target::TargetId;
use md5::{Digest, Md5};
use serde_json::{Value, json};

/// Appends little-endian fields, each given as a value and its size.
fn put(bytes: &mut Vec<u8>, fields: &[(usize, usize)]) {
    for &(value, size) in fields {
        bytes.extend(&(value as u64).to_le_bytes()[..size]);
    }
}

/// An ELF file that holds one symbol table, of names with their `st_info` and `st_other`.
fn elf(
    identity: [u8; 2],
    machine: usize,
    flags: usize,
    table_type: usize,
    symbols: &[(String, u8, u8)],
) -> Vec<u8> {
    let (mut table, mut strings) = (vec![0; 24], b"\0.strtab\0".to_vec());
    for (name, info, other) in symbols {
        put(
            &mut table,
            &[
                (strings.len(), 4),
                ((*info).into(), 1),
                ((*other).into(), 1),
                (1, 2),
                (64, 8),
                (64, 8),
            ],
        );
        strings.extend(name.bytes().chain([0]));
    }
    let strings_at = 64 + table.len();
    let mut file = [b"\x7fELF\x02\x01\x01", &identity[..], &[0; 7]].concat();
    put(
        &mut file,
        &[(3, 2), (machine, 2), (1, 4), (0, 8), (0, 8), (strings_at + strings.len(), 8)],
    );
    put(&mut file, &[(flags, 4), (64, 2), (56, 2), (0, 2), (64, 2), (3, 2), (2, 2)]);
    file.extend([&table[..], &strings, &[0; 64]].concat());
    for (name, kind, at, size, link) in
        [(0, table_type, 64, table.len(), 2), (1, 3, strings_at, strings.len(), 0)]
    {
        put(
            &mut file,
            &[
                (name, 4),
                (kind, 4),
                (0, 8),
                (0, 8),
                (at, 8),
                (size, 8),
                (link, 4),
                (0, 4),
                (1, 8),
                (0, 8),
            ],
        );
    }
    file
}

/// An AMD code object of this version.
pub fn object_of_version(version: u8, target: &str, kernels: &[&str]) -> Vec<u8> {
    let id: TargetId = target.parse().unwrap();
    let feature = |exists: bool, state: Option<bool>| {
        state.map_or(usize::from(exists), |on| 2 + usize::from(on))
    };
    let features = if version <= 3 {
        usize::from(id.xnack == Some(true)) << 8 | usize::from(id.sramecc == Some(true)) << 9
    } else {
        feature(id.processor.has_xnack(), id.xnack) << 8
            | feature(id.processor.has_sramecc(), id.sramecc) << 10
    };
    let flags = usize::from(id.processor.machine())
        | features
        | usize::from(id.processor.is_generic()) << 24;
    let symbols = kernels
        .iter()
        .flat_map(|name| [(name.to_string(), 0x12, 3), (format!("{name}.kd"), 0x11, 3)]);
    elf([64, version - 2], 224, flags, 11, &symbols.collect::<Vec<_>>())
}

/// An AMD code object of the oldest version in use that can hold the target.
pub fn object(target: &str, kernels: &[&str]) -> Vec<u8> {
    object_of_version(if target.contains("generic") { 6 } else { 4 }, target, kernels)
}

/// One of these objects as `strip` would leave it, with no section called `.strtab`.
pub fn stripped(mut object: Vec<u8>) -> Vec<u8> {
    let at = object.windows(7).position(|name| name == b".strtab").unwrap();
    object[at..at + 7].copy_from_slice(b".dynstr");
    object
}

/// NVIDIA machine code for `sm_NUMBER`.
pub fn cubin(number: usize, kernels: &[&str]) -> Vec<u8> {
    let symbols: Vec<_> = kernels.iter().map(|name| (name.to_string(), 0x12, 0x10)).collect();
    elf([0x41, 8], 190, number << 8, 2, &symbols)
}

/// An NVIDIA fat binary with PTX and machine code for `sm_NUMBER`.
pub fn fatbin(compressed: bool, number: usize, kernels: &[&str]) -> Vec<u8> {
    let ptx: String = kernels.iter().map(|name| format!(".entry {name}()\n")).collect();
    let mut body = Vec::new();
    for (kind, code) in [(1, ptx.into_bytes()), (2, cubin(number, kernels))] {
        let size = code.len();
        let (flags, code) =
            if compressed { (0x8000, zstd::bulk::compress(&code, 1).unwrap()) } else { (0, code) };
        put(&mut body, &[(kind, 4), (64, 4), (code.len(), 8), (code.len(), 8), (0, 4)]);
        put(&mut body, &[(number, 4), (0, 8), (flags, 8), (0, 8), (size, 8)]);
        body.extend(code);
    }
    let mut bytes = Vec::new();
    put(&mut bytes, &[(0xba55_ed50, 4), (1, 2), (16, 2), (body.len(), 8)]);
    [bytes, body].concat()
}

/// A plain bundle of labelled payloads, after an empty host entry.
pub fn bundle_of(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let host = ("host-x86_64-unknown-linux".to_owned(), &[][..]);
    let devices = entries
        .iter()
        .map(|(label, payload)| (format!("hipv4-amdgcn-amd-amdhsa--{label}"), &payload[..]));
    let entries: Vec<_> = [host].into_iter().chain(devices).collect();
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    put(&mut bytes, &[(entries.len(), 8)]);
    let mut at = bytes.len() + entries.iter().map(|entry| 24 + entry.0.len()).sum::<usize>();
    for (id, payload) in &entries {
        put(&mut bytes, &[(at, 8), (payload.len(), 8), (id.len(), 8)]);
        bytes.extend(id.bytes());
        at += payload.len();
    }
    bytes.extend(entries.iter().flat_map(|entry| entry.1));
    bytes
}

/// A plain bundle with the same kernels for each of the space-separated targets.
pub fn bundle(targets: &str, kernels: &[&str]) -> Vec<u8> {
    bundle_of(
        &targets.split(' ').map(|target| (target, object(target, kernels))).collect::<Vec<_>>(),
    )
}

/// How a bundle is compressed.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// zlib.
    Zlib,
    /// Zstandard.
    Zstd,
}

impl Method {
    /// A bare stream.
    pub fn compress(self, plain: &[u8]) -> Vec<u8> {
        match self {
            Self::Zstd => zstd::bulk::compress(plain, 1).unwrap(),
            Self::Zlib => {
                let mut encoder =
                    flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
                encoder.write_all(plain).unwrap();
                encoder.finish().unwrap()
            }
        }
    }
}

/// A compressed bundle with a header of this version.
pub fn compress(version: usize, method: Method, plain: &[u8]) -> Vec<u8> {
    let stream = method.compress(plain);
    let mut bytes = b"CCOB".to_vec();
    put(&mut bytes, &[(version, 2), (method as usize, 2)]);
    match version {
        1 => put(&mut bytes, &[(plain.len(), 4)]),
        2 => put(&mut bytes, &[(24 + stream.len(), 4), (plain.len(), 4)]),
        _ => put(&mut bytes, &[(32 + stream.len(), 8), (plain.len(), 8)]),
    }
    [&bytes, &Md5::digest(plain)[..8], &stream].concat()
}

/// A kpack archive of code objects, each with its key and target ID.
pub fn kpack(compressed: bool, entries: &[(&str, &str, Vec<u8>)]) -> Vec<u8> {
    const HEADER: usize = 16;
    let (mut body, mut toc, mut blobs) = (Vec::new(), json!({}), Vec::<Value>::new());
    if compressed {
        put(&mut body, &[(entries.len(), 4)]);
    }
    for (ordinal, (key, target, code)) in entries.iter().enumerate() {
        toc[key][target] = json!({ "ordinal": ordinal, "original_size": code.len() });
        if compressed {
            let frame = zstd::bulk::compress(code, 1).unwrap();
            put(&mut body, &[(frame.len(), 4)]);
            body.extend(frame);
        } else {
            blobs.push(json!({ "offset": HEADER + body.len(), "size": code.len() }));
            body.extend(code);
        }
    }
    let scheme = if compressed { "zstd-per-kernel" } else { "none" };
    let index = json!({ "toc": toc, "compression_scheme": scheme, "blobs": blobs, "zstd_offset": HEADER, "zstd_size": body.len() });
    let mut bytes = b"KPAK".to_vec();
    put(&mut bytes, &[(1, 4), (HEADER + body.len(), 8)]);
    [bytes, body, crate::msgpack(&index)].concat()
}
