//! A small Spack site: a tree that was built at `/site`, with a lock file and a build cache.

use gfxforge_fixtures::{Folder, device};
use serde_json::{Map, Value, json};

#[derive(Default)]
pub(super) struct Site {
    pub(super) folder: Folder,
    nodes: Map<String, Value>,
    roots: Vec<String>,
}

impl Site {
    /// Records a node whose hash is `NAME-N`. Each dependency is `HASH` or `HASH:TYPE`.
    pub(super) fn record(&mut self, hash: &str, parameters: Value, dependencies: &[&str]) {
        let name = |hash: &str| hash.split('-').next().unwrap().to_owned();
        let edge = |text: &&str| {
            let (hash, kind) = text.split_once(':').unwrap_or((text, "link"));
            json!({"name": name(hash), "hash": id(hash), "parameters": {"deptypes": [kind]}})
        };
        let dependencies = Vec::from_iter(dependencies.iter().map(edge));
        let node = json!({"name": name(hash), "version": "1", "hash": id(hash), "parameters": parameters, "dependencies": dependencies});
        self.nodes.insert(id(hash), node);
        self.folder.write(&format!("tree/{}/.spack/spec.json", id(hash)), "{}");
    }

    /// A BLAS that asks for `target`, and has code for `built`.
    pub(super) fn blas(&mut self, hash: &str, target: &str, built: &str, tensile: bool) {
        self.record(hash, json!({"amdgpu_target": [target], "tensile": tensile}), &[]);
        let source = if tensile { crate::BLAS } else { "int version(void) { return 0; }" };
        let file = format!("tree/{}/lib/libblas.so", id(hash));
        self.folder.gpu_library(&file, &[device::bundle(built, &["gemm"])], source, "");
    }

    /// A root that asks for `target`, has code for `built`, and links to a BLAS.
    pub(super) fn solver(&mut self, hash: &str, target: &str, built: &str, blas: &str) {
        self.link_solver(hash, built, blas, &format!("-Wl,-rpath,/site/{}/lib", id(blas)));
        self.record(hash, json!({"amdgpu_target": [target]}), &[blas]);
        self.roots.push(id(hash));
    }

    pub(super) fn link_solver(&self, hash: &str, built: &str, blas: &str, flags: &str) {
        let file = format!("tree/{}/lib/libsolver.so", id(hash));
        let flags = format!("-Ltree/{}/lib -lblas {flags}", id(blas));
        self.folder.gpu_library(&file, &[device::bundle(built, &["lu"])], crate::SOLVER, &flags);
    }

    /// Writes the database, `env/spack.lock` and `cache/`.
    pub(super) fn write(&self) {
        let install = |(hash, node): (&String, &Value)| {
            let record = json!({"spec": node, "path": format!("/site/{hash}"), "installed": true, "explicit": self.roots.contains(hash)});
            (hash.clone(), record)
        };
        let installs = Map::from_iter(self.nodes.iter().map(install));
        let index = json!({"database": {"version": "8", "installs": installs}});
        self.folder.write("tree/.spack-db/index.json", index.to_string());
        let roots = Vec::from_iter(self.roots.iter().map(|hash| json!({"hash": hash})));
        let lock =
            json!({"_meta": {"lockfile-version": 6}, "roots": roots, "concrete_specs": self.nodes});
        self.folder.write("env/spack.lock", lock.to_string());
        self.nodes.keys().for_each(|hash| self.push(hash, ""));
    }

    /// Adds a node to the cache, with more text in its build record.
    pub(super) fn push(&self, hash: &str, more: &str) {
        let folder = &self.folder;
        let places: String = self.nodes.keys().map(|h| format!("  {h}: /site/{h}\n")).collect();
        let info = format!("buildpath: /site\n{more}hash_to_prefix:\n{places}");
        folder.write(&format!("tree/{hash}/.spack/binary_distribution"), info);
        folder.run(&format!("tar -czf blob --transform s,^tree,site, tree/{hash}"));
        let tarball = self.blob("application/vnd.spack.install.v2.tar+gzip", "gzip");
        let edges = self.nodes[hash]["dependencies"].as_array().unwrap().iter();
        let below = edges.map(|edge| &self.nodes[edge["hash"].as_str().unwrap()]);
        let nodes = Vec::from_iter([&self.nodes[hash]].into_iter().chain(below));
        folder
            .write("blob", json!({"spec": {"_meta": {"version": 5}, "nodes": nodes}}).to_string());
        let spec = self.blob("application/vnd.spack.spec.v5+json", "none");
        folder.write(&manifest(hash), json!({"version": 3, "data": [tarball, spec]}).to_string());
    }

    fn blob(&self, kind: &str, compression: &str) -> Value {
        let checksum = &self.folder.run("sha256sum blob")[..64];
        self.folder.rename("blob", &blob_path(checksum));
        json!({"mediaType": kind, "compression": compression, "checksum": checksum})
    }

    /// The path of a node's tarball in the cache.
    pub(super) fn tarball(&self, hash: &str) -> String {
        let manifest: Value = serde_json::from_slice(&self.folder.read(&manifest(hash))).unwrap();
        blob_path(manifest["data"][0]["checksum"].as_str().unwrap())
    }

    pub(super) fn edit_json(&self, file: &str, change: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_slice(&self.folder.read(file)).unwrap();
        change(&mut value);
        self.folder.write(file, value.to_string());
    }
}

/// Spack's hashes have no dash.
fn id(hash: &str) -> String {
    hash.replace('-', "")
}

pub(super) fn manifest(hash: &str) -> String {
    format!("cache/v3/manifests/spec/any/any-1-{hash}.spec.manifest.json")
}

fn blob_path(checksum: &str) -> String {
    format!("cache/blobs/sha256/{}/{checksum}", &checksum[..2])
}
