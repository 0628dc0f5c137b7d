//! Reads what went into a build from its key, which every release has stored.

use std::collections::BTreeMap;

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH};
use gfxforge_store::{Record, digest_bytes};
use serde_json::{Value, json};

pub(super) const UNKNOWN: &str = "NOASSERTION";

/// How an input relates to the build.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Source,
    Patch,
    Tool,
    Library,
}

/// Each input as an SPDX package that has no ID yet.
pub(super) fn of(record: &Record) -> Vec<(Role, Value)> {
    let mut inputs = Vec::new();
    let mut folders: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (label, value) in record.key.inputs() {
        let label =
            label.strip_prefix("resolved ").or(label.strip_prefix("host ")).unwrap_or(label);
        let mut note_file = |origin: String, file: &str| {
            folders.entry(origin).or_default().push(format!("{value}  {file}\n"));
        };
        inputs.push(match label.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["source"] | ["resource", _] => (Role::Source, download(record, label, value)),
            ["source", ..] => {
                note_file("source".to_owned(), &label["source ".len()..]);
                continue;
            }
            ["resource", name, file] => {
                note_file(format!("resource {name}"), file);
                continue;
            }
            ["patch", number, name] => {
                let comment = format!("Applied as number {number}.");
                let patch =
                    json!({ "name": name, "primaryPackagePurpose": "FILE", "comment": comment });
                (Role::Patch, with_checksum(patch, value))
            }
            ["toolchain"] => (Role::Tool, toolchain(value)),
            ["tool", name] => (Role::Tool, tool(name, value)),
            ["crate", name, version] => (Role::Library, rust_crate(name, version, value)),
            ["prerequisite", name] => {
                (Role::Library, json!({ "name": name, "comment": "Found on the build machine." }))
            }
            _ => continue,
        });
    }
    for (label, files) in folders {
        let mut folder = source(record, &label);
        let (count, digest) = (files.len(), digest_bytes(files.concat()));
        folder["sourceInfo"] =
            format!("A local folder. Files: {count}. SHA-256 of their list: {digest}.").into();
        inputs.push((Role::Source, folder));
    }
    inputs
}

/// The GPUs that it was built for, or `cpu`.
pub(super) fn targets(record: &Record) -> Vec<String> {
    let mut targets = Vec::new();
    for (label, values) in record.key.inputs() {
        let values = values.split(';').filter(|value| !["", "none"].contains(value));
        match label.strip_prefix("variant ") {
            Some(AMDGPU_TARGET) => targets.extend(values.map(str::to_owned)),
            Some(CUDA_ARCH) => targets.extend(values.map(|value| format!("sm_{value}"))),
            Some(BACKEND) => targets.extend(values.filter(|v| *v == "cpu").map(str::to_owned)),
            _ => {}
        }
    }
    targets
}

pub(super) fn reference(category: &str, kind: &str, locator: &str) -> Value {
    json!({ "referenceCategory": category, "referenceType": kind, "referenceLocator": locator })
}

/// Whether SPDX takes it as a location: it is whole, and its server has a domain name.
pub(super) fn is_location(address: &str) -> bool {
    let host = address.split('/').nth(2).and_then(|server| server.split(':').next());
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    let is_domain = |(names, top): (&str, &str)| {
        names.split(['.', '-']).all(is_word) && top.len() > 1 && top.chars().all(char::is_lowercase)
    };
    !address.ends_with("***") && host.and_then(|host| host.rsplit_once('.')).is_some_and(is_domain)
}

fn source(record: &Record, label: &str) -> Value {
    json!({ "name": format!("{} {label}", record.id.name()), "primaryPackagePurpose": "SOURCE" })
}

/// `pin` is `FILE with sha256 DIGEST`, or `commit ID`, perhaps `with submodules`.
fn download(record: &Record, label: &str, pin: &str) -> Value {
    let mut package = source(record, label);
    let address = record.provenance.addresses.get(label);
    let mut location = address.filter(|address| is_location(address)).cloned();
    let mut what = "A download".to_owned();
    if let Some((file, digest)) = pin.rsplit_once(" with sha256 ") {
        package = with_checksum(package, digest);
        // These mark a login or a parameter, which a key's file name may hold.
        if !file.contains(['@', ':', ';']) {
            package["packageFileName"] = file.into();
        }
    } else if let Some(commit) = pin.split(' ').nth(1) {
        package["versionInfo"] = commit.into();
        what = format!("Git {pin}");
        let tool = |url: &str| if url.starts_with("git:") { "" } else { "git+" };
        location = location.map(|url| format!("{}{url}@{commit}", tool(&url)));
    }
    package["downloadLocation"] = location.as_deref().unwrap_or(UNKNOWN).into();
    let from = address.map_or("an address that was not recorded", String::as_str);
    package["sourceInfo"] = format!("{what} from {from}").into();
    package
}

/// Its flags and variables follow the fingerprint, and are left out as they may be secret.
fn toolchain(identity: &str) -> Value {
    let mut words = identity.split(' ').map(|word| word.trim_matches('\''));
    let label = words.next().unwrap_or_default();
    let (name, version) = label.split_once('@').unwrap_or((label, UNKNOWN));
    let comment = format!("A compiler, with the fingerprint {}.", words.next().unwrap_or(UNKNOWN));
    json!({ "name": name, "versionInfo": version, "primaryPackagePurpose": "APPLICATION", "comment": comment })
}

/// A tool is known by its digest, or else by what it says of its version.
fn tool(name: &str, value: &str) -> Value {
    let mut package = json!({ "name": name, "primaryPackagePurpose": "APPLICATION" });
    if !is_sha256(value) {
        // A fingerprint may follow.
        let is_number = |word: &&str| word.starts_with(char::is_numeric) && word.contains('.');
        package["versionInfo"] = value.split(' ').find(is_number).unwrap_or(value).into();
    }
    with_checksum(package, value)
}

/// `pin` is a registry's checksum, or a git address that ends in `#COMMIT`.
fn rust_crate(name: &str, version: &str, pin: &str) -> Value {
    let mut package =
        json!({ "name": name, "versionInfo": version, "primaryPackagePurpose": "LIBRARY" });
    if is_sha256(pin) {
        let purl = format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"));
        package["externalRefs"] = json!([reference("PACKAGE-MANAGER", "purl", &purl)]);
    } else if let Some((_, commit)) = pin.rsplit_once('#').filter(|(_, end)| is_hex(end)) {
        package["sourceInfo"] = format!("Git commit {commit}").into();
    }
    with_checksum(package, pin)
}

fn with_checksum(mut package: Value, digest: &str) -> Value {
    if is_sha256(digest) {
        let digest = digest.to_ascii_lowercase();
        package["checksums"] = json!([{ "algorithm": "SHA256", "checksumValue": digest }]);
    }
    package
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && is_hex(text)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
