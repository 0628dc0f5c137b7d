//! An SPDX 2.3 document, from the records of a build and of those under it.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_recipe::hide_credentials;
use gfxforge_store::{PackageId, Record, digest_bytes, utc_text};
use serde_json::{Value, json};

use super::inputs::{self, Role, UNKNOWN, reference};
use super::license;

#[derive(Default)]
struct Document {
    /// By their IDs.
    packages: BTreeMap<String, Value>,
    relationships: BTreeSet<(String, &'static str, String)>,
    /// The text of each licence that SPDX has no name for.
    licenses: BTreeMap<String, String>,
}

/// The same records always give the same document.
pub(super) fn describe(root: &Record, records: &BTreeMap<PackageId, Record>) -> Value {
    let mut document = Document::default();
    for record in records.values() {
        document.add_build(record);
        document.add_dependencies(record, records);
    }
    let described = build_id(&root.id);
    let first = document.packages.remove(&described);
    let packages = Vec::from_iter(first.into_iter().chain(document.packages.into_values()));
    let about = ("SPDXRef-DOCUMENT".to_owned(), "DESCRIBES", described);
    let relationships = [about].into_iter().chain(document.relationships).map(|(from, kind, to)| {
        json!({ "spdxElementId": from, "relationshipType": kind, "relatedSpdxElement": to })
    });
    let licenses = document.licenses.iter().map(
        |(id, text)| json!({ "licenseId": id, "name": text.lines().next(), "extractedText": text }),
    );
    let mut whole = json!({
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": root.id.to_string(),
        "creationInfo": {
            "created": utc_text(root.built),
            "creators": [concat!("Tool: gfxforge-", env!("CARGO_PKG_VERSION"))],
        },
        "packages": packages,
        "relationships": Vec::from_iter(relationships),
        "hasExtractedLicensingInfos": Vec::from_iter(licenses),
    });
    // SPDX offers this stem to makers that have no site. It names the document, and is not fetched.
    let (name, digest) = (root.id.name(), short_digest(&whole.to_string()));
    whole["documentNamespace"] = format!("https://spdx.org/spdxdocs/{name}-{digest}").into();
    whole
}

impl Document {
    fn add(&mut self, id: &str, mut package: Value) {
        package["SPDXID"] = id.into();
        package["filesAnalyzed"] = false.into();
        if package["downloadLocation"].is_null() {
            package["downloadLocation"] = UNKNOWN.into();
        }
        self.packages.insert(id.to_owned(), package);
    }

    fn add_build(&mut self, record: &Record) {
        let (id, about) = (build_id(&record.id), &record.provenance);
        let mut package = build(&record.id, Some(&record.spec));
        package["builtDate"] = utc_text(record.built).into();
        package["licenseDeclared"] = self.license(about.license.as_deref()).into();
        if let Some(description) = &about.description {
            package["summary"] = hide_credentials(description).into();
        }
        if let Some(page) = about.addresses.get("homepage").filter(|page| inputs::is_location(page))
        {
            package["homepage"] = page.as_str().into();
        }
        let host = record.key.inputs().filter(|(label, _)| *label == "architecture");
        let host = host.map(|(_, name)| reference("OTHER", "architecture", name));
        let targets = inputs::targets(record);
        let targets = targets.iter().map(|target| reference("OTHER", "target", target));
        if let Some(references) = package["externalRefs"].as_array_mut() {
            references.extend(host.chain(targets));
        }
        self.add(&id, package);

        for (role, input) in inputs::of(record) {
            // By its content, so that what several builds used stands once.
            let name = input["name"].as_str().unwrap_or_default();
            let own = element_id(name, &short_digest(&input.to_string()));
            self.add(&own, input);
            self.relationships.insert(match role {
                Role::Source => (id.clone(), "GENERATED_FROM", own),
                Role::Library => (id.clone(), "DEPENDS_ON", own),
                Role::Patch => (own, "PATCH_APPLIED", id.clone()),
                Role::Tool => (own, "BUILD_TOOL_OF", id.clone()),
            });
        }
    }

    fn add_dependencies(&mut self, record: &Record, records: &BTreeMap<PackageId, Record>) {
        // What lies under a dependency that has no record would otherwise hang on nothing.
        let is_told = |id: &&PackageId| {
            let linked = record.dependencies.iter().filter(|each| record.linked.contains(each));
            linked.filter_map(|each| records.get(each)).any(|each| each.linked.contains(id))
        };
        for used in record.dependencies.iter().chain(record.linked.iter().filter(|id| !is_told(id)))
        {
            let (id, own) = (build_id(&record.id), build_id(used));
            if !records.contains_key(used) {
                let mut package = build(used, record.provenance.specs.get(used));
                package["sourceInfo"] = "An external, or a build that is no longer stored.".into();
                self.add(&own, package);
            }
            self.relationships.insert(match record.linked.contains(used) {
                true => (id, "DEPENDS_ON", own),
                false => (own, "BUILD_DEPENDENCY_OF", id),
            });
        }
    }

    fn license(&mut self, text: Option<&str>) -> String {
        let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
            return UNKNOWN.to_owned();
        };
        license::expression(text).unwrap_or_else(|| {
            let text = hide_credentials(text);
            let id = format!("LicenseRef-{}", short_digest(&text));
            self.licenses.insert(id.clone(), text.into_owned());
            id
        })
    }
}

/// What its name, hash and spec say of a build.
fn build(id: &PackageId, spec: Option<&String>) -> Value {
    let hash = reference("OTHER", "gfxforge-hash", id.hash());
    let mut package = json!({ "name": id.name(), "externalRefs": [hash] });
    let Some(spec) = spec else { return package };
    package["comment"] = hide_credentials(spec).into();
    let version = spec.strip_prefix(id.name()).and_then(|rest| rest.strip_prefix("@="));
    if let Some(version) = version.and_then(|rest| rest.split(['+', '~', ' ', '%']).next()) {
        let purl = format!("pkg:generic/{}@{version}", id.name());
        package["versionInfo"] = version.into();
        package["externalRefs"] = json!([reference("PACKAGE-MANAGER", "purl", &purl), hash]);
    }
    package
}

fn build_id(id: &PackageId) -> String {
    element_id(id.name(), id.hash())
}

fn element_id(name: &str, digest: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    format!("SPDXRef-{name}-{digest}")
}

fn short_digest(text: &str) -> String {
    digest_bytes(text)[..32].to_owned()
}
