//! A bucket of S3, or of a service that speaks its protocol.

use std::io::Read;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use roxmltree::{Document, Node};

use super::interface::{Object, Storage};
use super::payload::{Part, Payload};
use crate::files::seconds_since_epoch;
use crate::login::aws::Account;
use crate::login::sigv4;
use crate::web::{Body, Client, Request, Response, Url, download, escaped, query};
use crate::{Error, Result, calendar, digest_bytes};

/// S3 takes up to 10,000 parts of 5 MiB to 5 GiB each.
const PART_BYTES: u64 = 32 << 20;
const MAX_PARTS: u64 = 10_000;
const COMPLETION_ATTEMPTS: usize = 3;

struct Bucket {
    address: Url,
    /// Empty, or ending in `/`.
    prefix: String,
    client: Client,
    account: Result<Account, String>,
    /// The bucket's region, once the server has said that it is not the account's.
    region: OnceLock<String>,
}

pub(super) fn open(address: Url) -> Result<Box<dyn Storage>> {
    if !address.login.is_empty() || !address.query.is_empty() || address.host.contains(':') {
        return Err(Error::Setting(
            "write a bucket as s3://BUCKET/FOLDER; its server goes into AWS_ENDPOINT_URL, \
             and its key into AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                .to_owned(),
        ));
    }
    let (client, account) = (Client::new(address.to_string())?, Account::load());
    for keys in account.iter().flat_map(|account| &account.credentials) {
        [&keys.id, &keys.secret]
            .into_iter()
            .chain(&keys.token)
            .for_each(|each| client.conceal(each));
    }
    let folders = address.path.split('/').filter(|part| !part.is_empty());
    let prefix = folders.map(|folder| format!("{folder}/")).collect();
    Ok(Box::new(Bucket { address, prefix, client, account, region: OnceLock::new() }))
}

/// One request, before it has a server and a signature.
#[derive(Clone, Copy, Default)]
struct Call<'a> {
    method: &'static str,
    /// None for the bucket itself.
    name: Option<&'a str>,
    query: &'a [(&'a str, &'a str)],
    body: Option<&'a Part>,
    stream_from: Option<u64>,
}

impl Bucket {
    fn account(&self) -> Result<&Account> {
        self.account.as_ref().map_err(|reason| self.client.error(reason))
    }

    fn url(&self, region: &str, call: Call<'_>) -> Result<Url> {
        let bucket = &self.address.host;
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let root = match &self.account()?.endpoint {
            Some(endpoint) => format!("{}/{bucket}", endpoint.trim_end_matches('/')),
            // AWS's certificate covers no name with a further dot.
            None if bucket.contains('.') => format!("https://s3.{region}.{domain}/{bucket}"),
            None => format!("https://{bucket}.s3.{region}.{domain}/"),
        };
        let root = Url::parse(&root).map_err(|reason| {
            self.client
                .error(format!("AWS_ENDPOINT_URL or the region gives a bad address: {reason}"))
        })?;
        let key = call.name.map(|name| format!("{}{name}", self.prefix));
        let parts = key.iter().flat_map(|key| key.split('/'));
        Ok(parts.fold(root, |url, part| url.child(&escaped(part))).with_query(&query(call.query)))
    }

    fn send(&self, call: Call<'_>) -> Result<Response> {
        let account = self.account()?;
        let region = self.region.get().unwrap_or(&account.region);
        let mut request = Request::new(call.method, self.url(region, call)?);
        request.stream_from = call.stream_from;
        request.body = call.body.map_or(Body::None, |part| Body::File(&part.file));
        request.is_heavy = call.query.iter().any(|(name, _)| *name == "uploadId");
        if let Some(credentials) = &account.credentials {
            let payload = call.body.map_or_else(|| digest_bytes(""), |part| part.sha256.clone());
            let now = seconds_since_epoch(SystemTime::now());
            sigv4::sign(&mut request, &payload, credentials, region, now);
        }
        let response = self.client.send(&request)?;
        if !matches!(response.status, 301 | 400) {
            return Ok(response);
        }
        // AWS names the right region in a header, and others in the error alone.
        let named = response.header("x-amz-bucket-region").map(str::to_owned);
        let is_region = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        match named.or_else(|| field(&response, "Region")).filter(is_region) {
            Some(named) if self.region.get_or_init(|| named.clone()) != region => self.send(call),
            _ => Ok(response),
        }
    }

    fn demand(&self, call: Call<'_>) -> Result<Response> {
        let response = self.send(call)?;
        if response.is_ok() { Ok(response) } else { Err(self.refusal(&response)) }
    }

    fn refusal(&self, response: &Response) -> Error {
        let detail: Vec<_> =
            ["Code", "Message"].iter().flat_map(|key| field(response, key)).collect();
        let advice = self.account.as_ref().map_or("", |account| &account.advice);
        self.client.refusal(response, &detail.join(": "), advice)
    }

    fn put_in_parts(&self, name: &str, content: &Payload<'_>) -> Result<()> {
        let object = Call { method: "POST", name: Some(name), ..Call::default() };
        let begun = self.demand(Call { query: &[("uploads", "")], ..object })?;
        let id = field(&begun, "UploadId").ok_or_else(|| self.not_s3())?;
        let upload = Call { query: &[("uploadId", &id)], ..object };
        let part_bytes = PART_BYTES.max(content.size().div_ceil(MAX_PARTS));
        let parts = content.send_in_parts(part_bytes, &|number, part| {
            let query = [("partNumber", &*number.to_string()), ("uploadId", &id)];
            let sent =
                self.demand(Call { method: "PUT", query: &query, body: Some(part), ..object })?;
            let tag = sent.header("etag").ok_or_else(|| self.not_s3())?;
            let tag = tag.replace('&', "&amp;").replace('<', "&lt;");
            Ok(format!("<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>"))
        });
        parts.and_then(|parts| self.complete(upload, &parts.concat())).inspect_err(|_| {
            // Parts that are left cost money, and show in no listing.
            let _ = self.send(Call { method: "DELETE", ..upload });
        })
    }

    /// S3 answers 200 at once, and may then fail in the body.
    fn complete(&self, upload: Call<'_>, parts: &str) -> Result<()> {
        let list = format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>");
        let list = Payload::Bytes(list.as_bytes()).whole()?;
        let mut attempt = 1;
        loop {
            let response = self.demand(Call { body: Some(&list), ..upload })?;
            match field(&response, "Code").as_deref() {
                None if field(&response, "ETag").is_some() => return Ok(()),
                Some("InternalError" | "SlowDown") if attempt < COMPLETION_ATTEMPTS => attempt += 1,
                _ => return Err(self.refusal(&response)),
            }
        }
    }

    /// The objects whose names begin with `start`. An answer has at most 1,000.
    fn objects(&self, start: &str) -> Result<Vec<Object>> {
        let prefix = format!("{}{start}", self.prefix);
        let (mut objects, mut token) = (Vec::new(), None::<String>);
        loop {
            let mut query = vec![("list-type", "2"), ("prefix", &*prefix)];
            query.extend(token.as_deref().map(|token| ("continuation-token", token)));
            let page = self.demand(Call { method: "GET", query: &query, ..Call::default() })?;
            let page = document(&page).ok_or_else(|| self.not_s3())?;
            let page = page.root_element();
            if !page.has_tag_name("ListBucketResult") {
                return Err(self.not_s3());
            }
            for item in page.children().filter(|node| node.has_tag_name("Contents")) {
                objects.push(self.object(item).ok_or_else(|| self.not_s3())?);
            }
            if child(page, "IsTruncated") != Some("true") {
                return Ok(objects);
            }
            let next =
                child(page, "NextContinuationToken").filter(|n| Some(*n) != token.as_deref());
            token = Some(next.ok_or_else(|| self.not_s3())?.to_owned());
        }
    }

    fn object(&self, item: Node<'_, '_>) -> Option<Object> {
        Some(Object {
            name: child(item, "Key")?.strip_prefix(&self.prefix)?.to_owned(),
            bytes: child(item, "Size")?.parse().ok()?,
            stored: calendar::read(child(item, "LastModified")?)?,
        })
    }

    fn not_s3(&self) -> Error {
        self.client.error("its answer is not S3's; check AWS_ENDPOINT_URL")
    }
}

impl Storage for Bucket {
    fn is_down(&self) -> bool {
        self.client.has_given_up()
    }

    fn get(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>> {
        let name = name.to_owned();
        download(&self.client, move |offset| {
            let (name, stream_from) = (Some(&*name), Some(offset));
            let response =
                self.send(Call { method: "GET", name, stream_from, ..Call::default() })?;
            match response.status {
                200 | 206 => Ok(Some(response)),
                404 if field(&response, "Code").as_deref() != Some("NoSuchBucket") => Ok(None),
                _ => Err(self.refusal(&response)),
            }
        })
    }

    fn put(&self, name: &str, content: &Payload<'_>) -> Result<()> {
        if content.size() > PART_BYTES {
            return self.put_in_parts(name, content);
        }
        let (name, whole) = (Some(name), content.whole()?);
        self.demand(Call { method: "PUT", name, body: Some(&whole), ..Call::default() }).map(drop)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let response = self.send(Call { method: "DELETE", name: Some(name), ..Call::default() })?;
        if response.is_ok() || response.status == 404 {
            Ok(())
        } else {
            Err(self.refusal(&response))
        }
    }

    fn list(&self, group: &str) -> Result<Vec<String>> {
        let file = |object: Object| Some(object.name.split_once('/')?.1.to_owned());
        let mut files: Vec<String> = self.survey(group)?.into_iter().filter_map(file).collect();
        files.sort();
        Ok(files)
    }

    fn describe(&self, name: &str) -> Result<Option<Object>> {
        Ok(self.objects(name)?.into_iter().find(|object| object.name == name))
    }

    fn survey(&self, group: &str) -> Result<Vec<Object>> {
        self.objects(&format!("{group}/"))
    }

    fn address(&self, name: &str) -> PathBuf {
        self.address.child(name).to_string().into()
    }
}

fn document(response: &Response) -> Option<Document<'_>> {
    // S3 sends white space to keep the connection open.
    Document::parse(str::from_utf8(&response.body).ok()?.trim_start()).ok()
}

fn child<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(name))?.text()
}

fn field(response: &Response, name: &str) -> Option<String> {
    child(document(response)?.root_element(), name).map(str::to_owned)
}
