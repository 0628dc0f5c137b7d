//! What AWS and the hosted registries do, and the servers that run here do not.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::fleet::{Fleet, SIGN, TRUST, hides};
use super::mock::{Asked, Mock, answer};
use crate::project::Project;

fn use_bucket(fleet: &mut Fleet, server: &Mock) {
    fleet.set("AWS_ENDPOINT_URL", &format!("http://{}", server.host));
    let keys = "[default]\naws_access_key_id = KEYID\naws_secret_access_key = hunter2\n\
                aws_session_token = hunter3\n";
    fleet.write("aws/credentials", keys);
}

fn s3_error(status: u16, code: &str, message: &str) -> Vec<u8> {
    answer(
        status,
        &[],
        format!("\n <Error><Code>{code}</Code><Message>{message}</Message></Error>"),
    )
}

#[test]
fn a_bucket_is_found_in_its_region_and_listed_page_by_page() {
    let mut fleet = Fleet::with(&["blas", "fft"]);
    let (www, entries) = (fleet.path("www"), fleet.files("www/entries"));
    let server = Mock::new(move |asked| {
        let page = |at: usize, more: &str| {
            let name = entries[at].file_name().unwrap().display();
            let item = format!(
                "<Key>a b/entries/{name}</Key><Size>1</Size><LastModified>2026-01-01T00:00:00.000Z</LastModified>"
            );
            answer(
                200,
                &[],
                format!("<ListBucketResult><Contents>{item}</Contents>{more}</ListBucketResult>"),
            )
        };
        if !asked.header("authorization").contains("/eu-north-1/s3/") {
            answer(301, &["x-amz-bucket-region: eu-north-1"], "")
        } else if let Some(name) = asked.path.strip_prefix("/fleet/a%20b/") {
            answer(200, &[], fs::read(www.join(name)).unwrap())
        } else if asked.path.contains("continuation-token=1%2B%26") {
            page(1, "<IsTruncated>false</IsTruncated>")
        } else {
            page(
                0,
                "<IsTruncated>true</IsTruncated><NextContinuationToken>1+&amp;</NextContinuationToken>",
            )
        }
    });
    use_bucket(&mut fleet, &server);
    let run = fleet.elsewhere(&["cache", "pull", "--cache=s3://fleet/a b", TRUST]).expect(0);
    assert_eq!(run.stdout.matches("fetched").count(), 2);
    assert!(server.asked("").iter().all(|asked| asked.header("x-amz-security-token") == "hunter3"));
}

#[test]
fn an_upload_that_fails_behind_a_200_is_aborted_and_gets_no_entry() {
    let mut fleet = Fleet::new(Project::new());
    fleet.quick_package("blas", "");
    fleet.pad("blas", 33 << 20);
    fleet.run(&["build"]).expect(0);
    let server = Mock::new(|asked| match &*asked.method {
        "GET" => s3_error(404, "NoSuchKey", ""),
        "PUT" => answer(200, &["ETag: \"tag\""], ""),
        "POST" if asked.path.ends_with("?uploads=") => {
            answer(200, &[], "<R><UploadId>7</UploadId></R>")
        }
        "POST" => s3_error(200, "InternalError", "so sorry, KEYID with hunter3"),
        _ => answer(204, &[], ""),
    });
    use_bucket(&mut fleet, &server);
    let run = fleet.run(&["cache", "push", "--cache=s3://fleet", SIGN]).expect(1);
    hides(&run.says(&["InternalError: so sorry"]), &["KEYID", "hunter"]);
    let methods: Vec<String> =
        server.asked("uploadId=7").into_iter().map(|each| each.method).collect();
    assert_eq!(methods, ["PUT", "PUT", "POST", "POST", "POST", "DELETE"]);
    assert!(server.asked("entries").iter().all(|asked| asked.method == "GET"));
}

/// A registry whose tokens serve five requests, which lists two tags at a time and lets nothing be
/// deleted. Its blobs are on the second server.
fn hosted_registry() -> (Mock, Mock) {
    let objects: &Mutex<BTreeMap<String, Vec<u8>>> = Box::leak(Box::default());
    let blobs = Mock::new(|asked| answer(200, &[], &objects.lock().unwrap()[&asked.path[1..]]));
    let (blob_host, uses) = (blobs.host.clone(), Mutex::new(Vec::<usize>::new()));
    let uploads = AtomicUsize::new(0);
    let token = move |asked: &Asked| {
        let form = String::from_utf8_lossy(&asked.body);
        let mut uses = uses.lock().unwrap();
        if asked.path.starts_with("/token") {
            let is_known = asked.header("authorization") == "Basic bWU6aHVudGVyMg=="
                && asked
                    .path
                    .ends_with("scope=repository%3Aorg%2Fcache%3Apull%2Cpush&service=hosted")
                || form.contains("grant_type=refresh_token&refresh_token=hunter5");
            uses.push(0);
            let body = json!({ "access_token": format!("hunter-{}", uses.len() - 1) });
            return Some(if is_known {
                answer(200, &[], body.to_string())
            } else {
                answer(401, &[], "")
            });
        }
        let number = asked.header("authorization").strip_prefix("Bearer hunter-");
        if let Some(count) =
            number.map(|n| &mut uses[n.parse::<usize>().unwrap()]).filter(|n| **n < 5)
        {
            *count += 1;
            return None;
        }
        let challenge = format!(
            "WWW-Authenticate: Bearer realm=\"http://{}/token\",service=\"hosted\",scope=\"repository:org/cache:pull,push\"",
            asked.header("host")
        );
        Some(answer(401, &[&challenge], ""))
    };
    let registry = Mock::new(move |asked| {
        if let Some(refusal) = token(asked) {
            return refusal;
        }
        let (mut objects, path) = (objects.lock().unwrap(), &asked.path["/v2/org/cache/".len()..]);
        match (&*asked.method, path.split_once("?state=a&digest=sha256%3A")) {
            ("POST", _) => answer(202, &["Location: here?state=a"], ""),
            ("PUT", Some(_)) if uploads.fetch_add(1, Ordering::SeqCst) == 0 => answer(416, &[], ""),
            ("PUT", blob) => {
                let name = blob.map_or(path.to_owned(), |(_, hex)| format!("blobs/sha256:{hex}"));
                objects.insert(name, asked.body.clone());
                answer(201, &[], "")
            }
            ("GET", _) if path.starts_with("blobs/") => {
                answer(307, &[&format!("Location: http://{blob_host}/{path}")], "")
            }
            ("GET", _) if path.starts_with("tags/") => {
                let last = path.split_once("last=").map_or("", |(_, last)| last);
                let tags = objects.keys().filter_map(|name| name.strip_prefix("manifests/"));
                let tags: Vec<&str> = tags.filter(|tag| *tag > last).take(2).collect();
                let link = tags.get(1).map(|tag| format!("Link: <list?last={tag}>; rel=\"next\""));
                answer(200, link.as_deref().as_slice(), json!({ "tags": tags }).to_string())
            }
            ("GET", _) => {
                objects.get(path).map_or_else(|| answer(404, &[], ""), |it| answer(200, &[], it))
            }
            _ => answer(405, &[], ""),
        }
    });
    (registry, blobs)
}

#[test]
fn a_hosted_registry_takes_each_kind_of_docker_login() {
    let mut fleet = Fleet::with(&["blas", "fft"]);
    let (registry, blobs) = hosted_registry();
    let (host, cache) = (&*registry.host, &*format!("--cache=oci://{}/Org/cache", registry.host));
    fleet.fetches(&[cache, TRUST], &[]).says(&["access was refused", "docker login"]);

    let stored =
        json!({ "auths": { format!("https://{host}/v1/"): { "auth": "bWU6aHVudGVyMg==" } } });
    fleet.write("docker/config.json", &stored.to_string());
    fleet.run(&["cache", "push", cache, TRUST]).expect(2).says(&["--sign-key"]);
    hides(&fleet.run(&["cache", "push", cache, SIGN]).expect(0), &["hunter"]);

    let helper = r#"{"Username": "<token>", "Secret": "hunter5"}"#;
    fleet.script(
        "bin/docker-credential-own",
        &format!("[ \"$1 $(cat)\" = 'get {host}' ] && echo '{helper}'"),
    );
    fleet.write("docker/config.json", &json!({ "credHelpers": { host: "own" } }).to_string());
    let path = format!("{}:{}", fleet.path("bin").display(), std::env::var("PATH").unwrap());
    fleet.set("PATH", &path);
    let run = fleet.elsewhere(&["cache", "pull", cache, TRUST]).expect(0);
    assert_eq!(run.stdout.matches("fetched").count(), 2);
    assert!(blobs.asked("").iter().all(|asked| asked.header("authorization").is_empty()));
    fleet.run(&["cache", "prune", cache, "--max-size=0"]).expect(2).says(&["retention rules"]);
}

#[test]
fn a_credential_helper_that_never_answers_is_given_up() {
    let mut fleet = Fleet::with(&["blas"]);
    let registry = Mock::new(|_| answer(401, &["WWW-Authenticate: Basic realm=\"own\""], ""));
    fleet.script("bin/docker-credential-locked", "exec sleep 60");
    fleet.write("docker/config.json", r#"{"credsStore": "locked"}"#);
    let path = format!("{}:{}", fleet.path("bin").display(), std::env::var("PATH").unwrap());
    fleet.set("PATH", &path);
    fleet.set("GFXFORGE_CACHE_TIMEOUT", "1");
    let cache = format!("--cache=oci://{}/cache", registry.host);
    fleet.fetches(&[&cache, TRUST], &[]).says(&["docker-credential-locked did not answer"]);
}
