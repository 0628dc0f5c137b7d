//! Which images an archive lists, and the layers and settings of each.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::blobs::Blobs;
use super::digest::Digest;
use crate::Error;

const OCI_MARKER: &str = "oci-layout";
const OCI_INDEX: &str = "index.json";
const DOCKER_MANIFEST: &str = "manifest.json";
const SCHEMA: u64 = 2;
/// Indexes may list each other, and this bounds the work.
const MOST_DESCRIPTORS: usize = 4096;
const NAME_KEYS: [&str; 2] = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];

/// One image of an archive. Often only one platform's blobs were saved, so it is opened later.
pub(super) struct Candidate {
    names: Vec<String>,
    pub(super) platform: String,
    source: Source,
}

enum Source {
    Oci(Digest),
    Docker(Saved),
}

pub(super) struct Layer {
    pub(super) name: String,
    pub(super) digest: Option<Digest>,
    /// Whether the digest is that of the layer after decompression.
    pub(super) is_digest_of_tar: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: Option<String>,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marker {
    image_layout_version: String,
}

/// An index or a manifest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    schema_version: Option<u64>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    #[serde(default)]
    media_type: String,
    digest: String,
    artifact_type: Option<String>,
    platform: Option<Platform>,
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize, Default)]
struct Platform {
    os: Option<String>,
    architecture: Option<String>,
    variant: Option<String>,
}

#[derive(Deserialize, Default)]
struct Config {
    #[serde(flatten)]
    platform: Platform,
    config: Option<Settings>,
    rootfs: Option<RootFs>,
}

#[derive(Deserialize, Default)]
pub(super) struct Settings {
    #[serde(rename = "Env")]
    pub(super) environment: Option<Vec<String>>,
    #[serde(rename = "WorkingDir")]
    pub(super) working_folder: Option<String>,
}

#[derive(Deserialize)]
struct RootFs {
    diff_ids: Option<Vec<String>>,
}

pub(super) fn is_present(blobs: &Blobs) -> bool {
    let is_saved = |images: Vec<Saved>| !images.is_empty();
    blobs.open(OCI_MARKER).is_ok() || blobs.json(DOCKER_MANIFEST, None).is_ok_and(is_saved)
}

/// Docker 25 and later write both lists, and only the index has every platform.
pub(super) fn candidates(blobs: &Blobs) -> Result<Vec<Candidate>, Error> {
    if blobs.open(OCI_MARKER).is_ok() {
        let version = blobs.json::<Marker>(OCI_MARKER, None)?.image_layout_version;
        if !version.starts_with("1.") {
            return Err(newer(&format!("its layout has version {version}")));
        }
        let listed = in_index(blobs)?;
        if !listed.is_empty() || blobs.open(DOCKER_MANIFEST).is_err() {
            return Ok(listed);
        }
    }
    let candidate = |saved: Saved| Candidate {
        names: saved.repo_tags.clone().unwrap_or_default(),
        platform: saved.config(blobs).unwrap_or_default().platform.name(),
        source: Source::Docker(saved),
    };
    let saved: Vec<Saved> = blobs.json(DOCKER_MANIFEST, None)?;
    within_limit(saved.len())?;
    Ok(saved.into_iter().map(candidate).collect())
}

fn in_index(blobs: &Blobs) -> Result<Vec<Candidate>, Error> {
    let listed = |document: Document, names: Vec<String>| {
        let all = document.manifests.unwrap_or_default().into_iter().rev();
        all.filter(Descriptor::is_image)
            .map(move |each| ([each.names(), names.clone()].concat(), each))
    };
    let mut pending = Vec::from_iter(listed(Document::read(blobs, OCI_INDEX, None)?, Vec::new()));
    let (mut found, mut seen) = (Vec::<Candidate>::new(), 0);
    let mut absent = HashSet::new();
    while let Some((names, descriptor)) = pending.pop() {
        seen += 1;
        within_limit(seen + pending.len())?;
        let digest = Digest::parse(&descriptor.digest)?;
        let is_same =
            |known: &&mut Candidate| matches!(&known.source, Source::Oci(d) if *d == digest);
        if let Some(known) = found.iter_mut().find(is_same) {
            known.names.extend(names);
            continue;
        }
        let document = Document::read(blobs, &digest.blob(), Some(&digest)).ok();
        if document.is_none() {
            absent.insert(digest.clone());
        }
        match document {
            Some(index) if index.manifests.is_some() => pending.extend(listed(index, names)),
            manifest => {
                let stated = || Some(manifest?.config(blobs).ok()?.platform);
                let platform = descriptor.platform.or_else(stated).unwrap_or_default().name();
                found.push(Candidate { names, platform, source: Source::Oci(digest) });
            }
        }
    }
    // Saving one platform of an image keeps the index of them all.
    let is_absent =
        |each: &Candidate| matches!(&each.source, Source::Oci(digest) if absent.contains(digest));
    found.sort_by_key(is_absent);
    Ok(found)
}

fn within_limit(count: usize) -> Result<(), Error> {
    if count > MOST_DESCRIPTORS {
        return Err(Error::OverLimit(format!("it lists more than {MOST_DESCRIPTORS} images")));
    }
    Ok(())
}

fn newer(what: &str) -> Error {
    Error::Image(format!("{what}, which this gfxforge does not know"))
}

impl Candidate {
    pub(super) fn name(&self) -> String {
        match (self.names.first(), &self.source) {
            (Some(name), _) => name.clone(),
            (None, Source::Oci(digest)) => digest.blob(),
            (None, Source::Docker(saved)) => saved.config.clone().unwrap_or_default(),
        }
    }

    /// Whether it goes by a platform, or by a name with or without its registry.
    pub(super) fn matches(&self, word: &str) -> bool {
        let is_named = |name: &String| format!("/{name}").ends_with(&format!("/{word}"));
        format!("{}/", self.platform).starts_with(&format!("{word}/"))
            || self.names.iter().chain([&self.name()]).any(is_named)
    }

    /// Whether the archive holds it, and does not only list it.
    pub(super) fn is_saved(&self, blobs: &Blobs) -> bool {
        !matches!(&self.source, Source::Oci(digest) if blobs.open(&digest.blob()).is_err())
    }

    /// Its layers, lowest first, and its settings.
    pub(super) fn open(&self, blobs: &Blobs) -> Result<(Vec<Layer>, Settings), Error> {
        let (layers, config) = match &self.source {
            Source::Oci(digest) => {
                let manifest = Document::read(blobs, &digest.blob(), Some(digest))?;
                let layers = manifest.layers.iter().flatten().map(Descriptor::layer);
                (layers.collect::<Result<_, _>>()?, manifest.config(blobs)?)
            }
            Source::Docker(saved) => {
                let config = saved.config(blobs)?;
                (saved.layers(&config)?, config)
            }
        };
        Ok((layers, config.config.unwrap_or_default()))
    }
}

impl Saved {
    fn config(&self, blobs: &Blobs) -> Result<Config, Error> {
        let read = |name: &String| blobs.json(name, Digest::in_name(name).as_ref());
        self.config.as_ref().map_or_else(|| Ok(Config::default()), read)
    }

    fn layers(&self, config: &Config) -> Result<Vec<Layer>, Error> {
        let of_tars = config.rootfs.as_ref().and_then(|rootfs| rootfs.diff_ids.as_ref());
        let layer = |(at, name): (usize, &String)| {
            let of_blob = Digest::in_name(name);
            let of_tar = of_tars.and_then(|all| all.get(at)).map(|text| Digest::parse(text));
            let is_digest_of_tar = of_blob.is_none();
            let digest = of_blob.map(Ok).or(of_tar).transpose()?;
            Ok(Layer { name: name.clone(), digest, is_digest_of_tar })
        };
        self.layers.iter().enumerate().map(layer).collect()
    }
}

impl Document {
    fn read(blobs: &Blobs, name: &str, digest: Option<&Digest>) -> Result<Self, Error> {
        let document: Self = blobs.json(name, digest)?;
        match document.schema_version {
            None | Some(SCHEMA) => Ok(document),
            Some(other) => Err(newer(&format!("{name} has schema version {other}"))),
        }
    }

    fn config(&self, blobs: &Blobs) -> Result<Config, Error> {
        let Some(descriptor) = &self.config else { return Ok(Config::default()) };
        let digest = Digest::parse(&descriptor.digest)?;
        blobs.json(&digest.blob(), Some(&digest))
    }
}

impl Descriptor {
    /// Attestations and signatures are listed beside the images.
    fn is_image(&self) -> bool {
        let os = self.platform.as_ref().and_then(|platform| platform.os.as_deref());
        os != Some("unknown")
            && self.artifact_type.as_ref().is_none_or(|kind| kind.contains("image"))
    }

    fn names(&self) -> Vec<String> {
        NAME_KEYS.iter().filter_map(|&key| self.annotations.as_ref()?.get(key).cloned()).collect()
    }

    fn layer(&self) -> Result<Layer, Error> {
        let kind = &self.media_type;
        if !kind.is_empty() && (!kind.contains(".tar") || kind.contains("encrypted")) {
            return Err(newer(&format!("a layer has the type {kind}")));
        }
        let digest = Digest::parse(&self.digest)?;
        Ok(Layer { name: digest.blob(), digest: Some(digest), is_digest_of_tar: false })
    }
}

impl Platform {
    fn name(&self) -> String {
        let parts = [&self.os, &self.architecture, &self.variant].into_iter().flatten();
        parts.map(String::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
    }
}
