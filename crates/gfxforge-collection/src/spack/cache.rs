//! A build cache in a folder: a manifest for each package, which names its blobs by checksum.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use walkdir::WalkDir;
use yaml_rust2::parser::{Event, Parser};

use super::graph::{Graph, Prefix, Root, label};
use super::json;
use super::node::Node;
use crate::request::{Error, Progress};

const MANIFEST: &str = ".spec.manifest.json";
const BUILD_INFO: &str = ".spack/binary_distribution";

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct Manifest {
    data: Vec<Blob>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob {
    media_type: String,
    #[serde(default)]
    compression: String,
    checksum: String,
}

#[derive(Deserialize)]
struct SpecFile {
    spec: Spec,
}

#[derive(Deserialize)]
struct Spec {
    #[serde(rename = "_meta")]
    meta: Versioned,
    nodes: Vec<Node>,
}

pub(super) fn read(top: &Path, scratch: &Path, progress: Progress<'_>) -> Result<Graph, Error> {
    let folder = top.join("v3/manifests/spec");
    if !folder.is_dir() {
        let advice = "only version 3 of a build cache's layout is read, and it has no v3/manifests/spec; \
                      `spack buildcache migrate` converts an older one";
        return Err(Error::at(top, advice));
    }
    let mut graph = Graph { private: Some(scratch.to_owned()), ..Graph::default() };
    let mut manifests = BTreeMap::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(|cause| Error::at(top, cause))?;
        let name = entry.file_name().to_string_lossy();
        let Some(stem) = name.strip_suffix(MANIFEST) else { continue };
        let hash = stem.rsplit('-').next().unwrap_or(stem).to_owned();
        match describe(top, entry.path()) {
            Ok((manifest, nodes)) => {
                graph.nodes.extend(nodes.into_iter().map(|node| (node.hash.clone(), node)));
                manifests.insert(hash.clone(), manifest);
            }
            Err(cause) => _ = graph.prefixes.insert(hash.clone(), Err(cause)),
        }
        graph.roots.push(Root { hash, request: None });
    }
    // A cache does not say what was asked for, so a root is what nothing else was built with.
    let edges = graph.nodes.values().flat_map(|node| &node.dependencies);
    let used: BTreeSet<&String> = edges.map(|edge| &edge.hash).collect();
    graph.roots.retain(|root| !used.contains(&root.hash));
    graph.sort_roots();

    let closures = graph.roots.iter().filter_map(|root| graph.closure(&root.hash).ok());
    let needed = closures.flatten().filter(|node| node.external.is_none());
    let needed: BTreeMap<&String, &Node> = needed.map(|node| (&node.hash, node)).collect();
    let unread = needed.into_values().filter(|node| !graph.prefixes.contains_key(&node.hash));
    let fetch = |(at, node): (usize, &Node)| {
        progress(&format!("unpacking {}", label(node)));
        let manifest = manifests.get(&node.hash).ok_or_else(|| "it is not in the cache".to_owned());
        let prefix = manifest.and_then(|manifest| unpack(top, manifest, scratch, at));
        (node.hash.clone(), prefix.map_err(|cause| format!("{}: {cause}", label(node))))
    };
    let prefixes: Vec<_> = Vec::from_iter(unread.enumerate()).into_par_iter().map(fetch).collect();
    graph.prefixes.extend(prefixes);
    Ok(graph)
}

/// A manifest, with its package's node and all those under it.
fn describe(top: &Path, file: &Path) -> Result<(Manifest, Vec<Node>), String> {
    let text = json::read(file)?;
    let text = without_signature(&text);
    json::check_version(file, json::parse::<Versioned>(text, file)?.version, 3..=3)?;
    let manifest: Manifest = json::parse(text, file)?;
    let (blob, path) = blob(top, &manifest, "application/vnd.spack.spec.")?;
    let text = match &*blob.compression {
        "gzip" => {
            let stored = File::open(&path).map_err(|cause| cause.to_string())?;
            json::text(flate2::read::GzDecoder::new(stored), &path)?
        }
        _ => json::read(&path)?,
    };
    let Spec { meta, nodes } = json::parse::<SpecFile>(&text, &path)?.spec;
    json::check_version(&path, meta.version, 3..=5)?;
    Ok((manifest, nodes))
}

/// A signed manifest is the same JSON between two PGP lines. Who signed it is not looked at.
fn without_signature(text: &str) -> &str {
    let signed = text.trim_start().strip_prefix("-----BEGIN PGP SIGNED MESSAGE-----");
    let body =
        signed.and_then(|rest| rest[rest.find('{')?..].split("-----BEGIN PGP SIGNATURE").next());
    body.unwrap_or(text)
}

/// The blob of a kind, if it is there and is what its checksum says.
fn blob<'a>(top: &Path, manifest: &'a Manifest, kind: &str) -> Result<(&'a Blob, PathBuf), String> {
    let blob = manifest.data.iter().find(|blob| blob.media_type.starts_with(kind));
    let blob = blob.ok_or_else(|| format!("its manifest lists no {kind}* blob"))?;
    let mut expected = [0; 32];
    hex::decode_to_slice(&blob.checksum, &mut expected)
        .map_err(|_| format!("its manifest has {:?} for a SHA-256 checksum", blob.checksum))?;
    let path = top.join("blobs/sha256").join(&blob.checksum[..2]).join(&blob.checksum);
    match path.is_file().then(|| gfxforge_util::digest_file(&path)) {
        Some(Ok(found)) if found == expected => Ok((blob, path)),
        Some(Ok(_)) => {
            Err(format!("the blob {} was altered: it does not have that checksum", path.display()))
        }
        Some(Err(cause)) => Err(format!("cannot read the blob {}: {cause}", path.display())),
        None => Err(format!("the blob {} is missing", path.display())),
    }
}

/// A tarball holds the builder's whole path. Prefixes go side by side under that path, as relative
/// links between them expect, unless two builds had the same one.
fn unpack(
    top: &Path,
    manifest: &Manifest,
    scratch: &Path,
    number: usize,
) -> Result<Prefix, String> {
    let (_, tarball) = blob(top, manifest, "application/vnd.spack.install.")?;
    let apart = scratch.join(number.to_string());
    gfxforge_archive::unpack(&tarball, &apart).map_err(|cause| cause.to_string())?;
    let files =
        WalkDir::new(&apart).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let info =
        files.filter(|entry| entry.path().ends_with(BUILD_INFO)).min_by_key(|entry| entry.depth());
    let info = info.ok_or_else(|| format!("its tarball has no {BUILD_INFO}"))?.into_path();
    let prefixes = recorded_prefixes(&json::read(&info)?)
        .map_err(|cause| format!("its {BUILD_INFO} is not YAML: {cause}"))?;
    let is_a_place = |path: &PathBuf| {
        path.is_absolute() && path.components().any(|part| matches!(part, Component::Normal(_)))
    };
    let built_with = prefixes.into_iter().filter(|(_, path)| is_a_place(path)).collect();

    let unpacked = info.ancestors().nth(2).unwrap_or(&apart);
    let together =
        scratch.join("tree").join(unpacked.strip_prefix(&apart).unwrap_or(Path::new("")));
    // Another tarball's link must not lead this one out of the private folder.
    let is_plain = together.ancestors().all(|folder| !folder.is_symlink()) && !together.exists();
    let moved = is_plain
        && together.parent().is_some_and(|parent| fs::create_dir_all(parent).is_ok())
        && fs::rename(unpacked, &together).is_ok();
    Ok(Prefix::new(if moved { together } else { unpacked.to_owned() }, built_with))
}

/// The table `hash_to_prefix`. Read as a stream, since a tree of YAML can grow without bound.
fn recorded_prefixes(text: &str) -> Result<Vec<(String, PathBuf)>, yaml_rust2::ScanError> {
    let (mut parser, mut words) = (Parser::new_from_str(text), Vec::new());
    let mut is_inside = false;
    loop {
        match parser.next_token()?.0 {
            Event::StreamEnd => break,
            Event::Scalar(word, ..) if is_inside => words.push(word),
            Event::Scalar(word, ..) => is_inside = word == "hash_to_prefix",
            Event::MappingStart(..) if words.is_empty() => {}
            _ if is_inside => break,
            _ => {}
        }
    }
    Ok(words.as_chunks().0.iter().map(|[hash, path]| (hash.clone(), path.into())).collect())
}
