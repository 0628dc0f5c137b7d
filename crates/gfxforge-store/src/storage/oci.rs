//! A repository of an OCI registry. The object `group/file` is an artifact with the tag `group_file`.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::interface::{Object, Storage};
use super::payload::{Part, Payload};
use crate::files::seconds_since_epoch;
use crate::login::registry::Session;
use crate::web::{Body, Client, Request, Response, Url, download, pause_after, query};
use crate::{Error, Result, calendar, digest_bytes};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// These two are what ORAS gives any file, so registries with a list of allowed types take them.
const CONFIG: &str = "application/vnd.unknown.config.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
const CREATED: &str = "org.opencontainers.image.created";
/// Registries limit a layer's size and the time for its upload, and disagree on chunked uploads.
/// So a large object is several layers, each sent whole.
const LAYER_BYTES: u64 = 64 << 20;
const MAX_LAYERS: u64 = 100;
const MAX_TAG_LENGTH: usize = 128;
const UPLOAD_ATTEMPTS: u32 = 3;

struct Repository {
    /// `/v2/NAME` on the registry.
    root: Url,
    session: Session,
    has_config: AtomicBool,
}

struct Manifest {
    digest: String,
    /// The digest and size of each.
    layers: Vec<(String, u64)>,
    created: Option<u64>,
}

pub(super) fn open(address: Url) -> Result<Box<dyn Storage>> {
    let name = address.path.trim_matches('/').to_ascii_lowercase();
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if !address.login.is_empty() || !address.query.is_empty() || !name.split('/').all(is_part) {
        return Err(Error::Setting(
            "write a registry as oci://HOST/REPOSITORY, with no tag; its login comes from `docker login`"
                .to_owned(),
        ));
    }
    let scheme = match address.scheme.strip_prefix("oci+") {
        Some(scheme) => scheme,
        // As Docker does.
        None if address.is_loopback() => "http",
        None => "https",
    };
    let host = match &*address.host {
        "docker.io" | "index.docker.io" => "registry-1.docker.io",
        host => host,
    };
    let root = Url::parse(&format!("{scheme}://{host}/v2/{name}")).expect("each part was checked");
    let session = Session::new(Client::new(address.to_string())?, root.clone(), name);
    Ok(Box::new(Repository { root, session, has_config: AtomicBool::new(false) }))
}

fn tag(name: &str) -> String {
    name.replacen('/', "_", 1)
}

impl Repository {
    fn error(&self, cause: &str) -> Error {
        self.session.client.error(cause)
    }

    /// None if there is no such thing.
    fn look_up(&self, request: &Request<'_>) -> Result<Option<Response>> {
        match self.session.send(request)? {
            response if response.is_ok() => Ok(Some(response)),
            response if response.status == 404 => Ok(None),
            response => Err(self.session.refusal(&response)),
        }
    }

    fn demand(&self, request: &Request<'_>) -> Result<Response> {
        let response = self.session.send(request)?;
        if response.is_ok() { Ok(response) } else { Err(self.session.refusal(&response)) }
    }

    fn manifest_url(&self, reference: &str) -> Url {
        self.root.child("manifests").child(reference)
    }

    fn manifest(&self, name: &str) -> Result<Option<Manifest>> {
        let request = Request::new("GET", self.manifest_url(&tag(name))).header("accept", MANIFEST);
        let Some(response) = self.look_up(&request)? else { return Ok(None) };
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let layer = |layer: &Value| {
            let hex = layer["digest"].as_str()?.strip_prefix("sha256:")?;
            let is_hex = hex.bytes().all(|digit| digit.is_ascii_hexdigit());
            is_hex.then_some((format!("sha256:{hex}"), layer["size"].as_u64()?))
        };
        let layers = body["layers"].as_array().and_then(|all| all.iter().map(layer).collect());
        Ok(Some(Manifest {
            digest: format!("sha256:{}", digest_bytes(&response.body)),
            layers: layers.ok_or_else(|| Error::Damaged {
                path: self.address(name),
                reason: "its manifest lists no layers".to_owned(),
            })?,
            created: body["annotations"][CREATED].as_str().and_then(calendar::read),
        }))
    }

    /// Uploads a blob, and gives its descriptor.
    fn upload(&self, media_type: &str, part: &Part) -> Result<Value> {
        let digest = format!("sha256:{}", part.sha256);
        let mut attempt = 1;
        loop {
            let begun = self.demand(&Request::new("POST", self.root.child("blobs/uploads/")))?;
            let place = begun.header("location").and_then(|place| begun.url.follow(place).ok());
            let place = place.ok_or_else(|| self.error("it gave no address for an upload"))?;
            let mut request = Request::new("PUT", place.with_query(&query(&[("digest", &digest)])));
            (request.body, request.is_heavy) = (Body::File(&part.file), part.bytes > 1 << 20);
            let response =
                self.session.send(&request.header("content-type", "application/octet-stream"))?;
            match response.status {
                200..300 => {
                    return Ok(
                        json!({ "mediaType": media_type, "digest": digest, "size": part.bytes }),
                    );
                }
                // An upload that was cut cannot be sent to the same address again.
                400 | 404 | 416 if attempt < UPLOAD_ATTEMPTS => attempt += 1,
                _ => return Err(self.session.refusal(&response)),
            }
        }
    }

    /// Every artifact has the same empty config, which is uploaded once in a run.
    fn config(&self) -> Result<Value> {
        const EMPTY: &[u8] = b"{}";
        if !self.has_config.load(Ordering::Relaxed) {
            self.upload(CONFIG, &Payload::Bytes(EMPTY).whole()?)?;
            self.has_config.store(true, Ordering::Relaxed);
        }
        let digest = format!("sha256:{}", digest_bytes(EMPTY));
        Ok(json!({ "mediaType": CONFIG, "digest": digest, "size": EMPTY.len() }))
    }

    fn layer(&self, digest: &str) -> Result<Option<Box<dyn Read + '_>>> {
        let url = self.root.child("blobs").child(digest);
        download(&self.session.client, move |at| self.look_up(&Request::streamed(url.clone(), at)))
    }
}

impl Storage for Repository {
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>> {
        let Some(Manifest { layers, .. }) = self.manifest(name)? else { return Ok(None) };
        let (waiting, current) = (layers.into_iter(), Box::new(io::empty()));
        Ok(Some(Box::new(Layers { repository: self, waiting, current })))
    }

    fn put(&self, name: &str, content: &Payload<'_>) -> Result<()> {
        if name.len() > MAX_TAG_LENGTH {
            return Err(self.error(&format!("{name} is too long for a tag")));
        }
        let config = self.config()?;
        let layer_bytes = LAYER_BYTES.max(content.size().div_ceil(MAX_LAYERS));
        let layers = content.send_in_parts(layer_bytes, &|_, part| self.upload(LAYER, part))?;
        // With the name in it, no two tags share a manifest, and removing one leaves the other.
        let now = calendar::utc_text(seconds_since_epoch(SystemTime::now()));
        let annotations = json!({ CREATED: now, "org.opencontainers.image.title": name });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": config,
            "layers": layers,
            "annotations": annotations,
        });
        let manifest = Payload::Bytes(manifest.to_string().as_bytes()).whole()?;
        let mut request = Request::new("PUT", self.manifest_url(&tag(name)));
        request.body = Body::File(&manifest.file);
        let request = request.header("content-type", MANIFEST);
        // While another pusher uploads a blob that this names, a registry may not know that blob.
        for attempt in 1..UPLOAD_ATTEMPTS {
            match self.session.send(&request)? {
                response if response.is_ok() => return Ok(()),
                response if response.status == 400 => std::thread::sleep(pause_after(attempt)),
                response => return Err(self.session.refusal(&response)),
            }
        }
        self.demand(&request).map(drop)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let Some(manifest) = self.manifest(name)? else { return Ok(()) };
        let response =
            self.session.send(&Request::new("DELETE", self.manifest_url(&manifest.digest)))?;
        match response.status {
            200..300 | 404 => Ok(()),
            405 => {
                Err(self.error("this registry lets no client delete; use its own retention rules"))
            }
            _ => Err(self.session.refusal(&response)),
        }
    }

    fn list(&self, group: &str) -> Result<Vec<String>> {
        let mut tags = BTreeSet::new();
        let mut next = Some(self.root.child("tags/list").with_query("n=1000"));
        while let Some(url) = next.take()
            && let Some(page) = self.look_up(&Request::new("GET", url))?
        {
            let body: Value = serde_json::from_slice(&page.body)
                .map_err(|_| self.error("its answer is not a registry's"))?;
            let known = tags.len();
            let names = body["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
            tags.extend(names.map(str::to_owned));
            next = next_page(&page).filter(|_| tags.len() > known);
        }
        let start = tag(&format!("{group}/"));
        Ok(tags.iter().filter_map(|tag| tag.strip_prefix(&start)).map(str::to_owned).collect())
    }

    fn describe(&self, name: &str) -> Result<Option<Object>> {
        Ok(self.manifest(name)?.map(|manifest| Object {
            name: name.to_owned(),
            bytes: manifest.layers.iter().fold(0, |sum, layer| sum.saturating_add(layer.1)),
            stored: manifest.created.unwrap_or_else(|| seconds_since_epoch(SystemTime::now())),
        }))
    }

    fn address(&self, name: &str) -> PathBuf {
        format!("{}:{}", self.session.client.cache, tag(name)).trim_end_matches(':').into()
    }

    fn was_used(&self) -> Result<bool> {
        let tags = Request::new("GET", self.root.child("tags/list").with_query("n=1"));
        Ok(self.look_up(&tags)?.is_some())
    }

    fn is_down(&self) -> bool {
        self.session.client.has_given_up()
    }

    fn is_servable(&self) -> bool {
        false
    }
}

/// From a header such as `Link: </v2/a/tags/list?last=b>; rel="next"`.
fn next_page(page: &Response) -> Option<Url> {
    let links = page.headers("link").flat_map(|header| header.split('<'));
    let (target, _) =
        links.filter_map(|link| link.split_once('>')).find(|l| l.1.contains("next"))?;
    page.url.follow(target).ok()
}

/// An object's layers, read one after another.
struct Layers<'a> {
    repository: &'a Repository,
    waiting: std::vec::IntoIter<(String, u64)>,
    current: Box<dyn Read + 'a>,
}

impl Read for Layers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some((digest, _)) = self.waiting.next() else { return Ok(0) };
            let layer = self.repository.layer(&digest).map_err(io::Error::other)?;
            self.current = layer.ok_or_else(|| io::Error::other("one of its layers is missing"))?;
        }
    }
}
