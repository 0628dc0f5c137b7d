//! What one Cargo package is made of: its own dependency closure, not its whole workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_recipe::hide_logins;
use gfxforge_store::{At, Inputs, Memo, digest_bytes};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::messages;
use super::tools::{LOCK, MANIFEST, Rust, metadata, read_table, unreadable};
use crate::error::refuse;
use crate::source::{File, Keyed, Tree, list};
use crate::{Error, Result};

/// The packages on disk that Cargo reads when it loads a workspace.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Workspace {
    root: PathBuf,
    /// Those of other workspaces that path dependencies lead into, too.
    roots: BTreeSet<PathBuf>,
    packages: BTreeMap<PathBuf, Package>,
    /// The folders that `[patch]` puts in place of published crates.
    patches: Vec<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Package {
    name: String,
    has_cdylib: bool,
    dependencies: Vec<Dependency>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Dependency {
    name: String,
    /// Its key in `[workspace.dependencies]`.
    alias: String,
    folder: Option<PathBuf>,
    for_tests: bool,
}

/// An entry of a lock file.
#[derive(Deserialize)]
pub(super) struct Locked {
    pub name: String,
    pub version: String,
    source: Option<String>,
    checksum: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Locked {
    /// Its checksum or commit, unless it lies on disk.
    pub(super) fn pin(&self) -> Option<String> {
        Some(hide_logins(self.checksum.as_ref().or(self.source.as_ref())?).into_owned())
    }
}

pub(super) fn read_lock(lock: &Path) -> Result<Vec<Locked>> {
    let mut table = if lock.exists() { read_table(lock)? } else { Table::new() };
    let packages = table.remove("package").unwrap_or(Value::Array(Vec::new()));
    packages.try_into().map_err(|error| unreadable(lock, &error))
}

/// The part of a workspace that building one package compiles.
struct Closure<'a> {
    folders: BTreeSet<&'a Path>,
    /// The dependencies that count, for each package in `folders`.
    edges: BTreeMap<&'a str, Vec<&'a Dependency>>,
}

impl Workspace {
    pub(super) fn load(memo: &Memo<'_>, rust: &Rust, folder: &Path) -> Result<Self> {
        let question = format!("cargo workspace 1 {}", folder.display());
        let (workspace, _) = memo.recall(&question, || {
            let workspace = Self::read(rust, folder)?;
            let folders = workspace.packages.keys().chain(&workspace.roots).map(PathBuf::as_path);
            let manifests = folders.chain(folder.ancestors()).map(|folder| folder.join(MANIFEST));
            let witnesses = manifests.chain([workspace.root.join(LOCK)]).collect();
            Ok::<_, Error>((workspace, witnesses))
        })?;
        Ok(workspace)
    }

    pub(super) fn lock_file(&self) -> PathBuf {
        self.root.join(LOCK)
    }

    /// Whether every build of it takes the same published crates.
    pub(super) fn is_pinned(&self) -> bool {
        let mut dependencies = self.packages.values().flat_map(|package| &package.dependencies);
        self.lock_file().exists() || dependencies.all(|each| each.folder.is_some())
    }

    pub(super) fn read(rust: &Rust, folder: &Path) -> Result<Self> {
        let mut workspace = Self::default();
        let mut pending = vec![folder.to_owned()];
        while let Some(next) = pending.pop() {
            if workspace.packages.contains_key(&next) {
                continue;
            }
            let metadata = metadata(rust, &next)?;
            let root = metadata.workspace_root;
            if workspace.roots.is_empty() {
                workspace.patches = patched_folders(&root)?;
                pending.extend(workspace.patches.iter().cloned());
                workspace.root.clone_from(&root);
            }
            workspace.roots.insert(root);
            for package in metadata.packages {
                let dependency = |each: messages::Dependency| Dependency {
                    alias: each.rename.unwrap_or_else(|| each.name.clone()),
                    name: each.name,
                    folder: each.path,
                    for_tests: each.kind.as_deref() == Some("dev"),
                };
                let dependencies: Vec<_> =
                    package.dependencies.into_iter().map(dependency).collect();
                pending.extend(dependencies.iter().filter_map(|each| each.folder.clone()));
                let folder = package.manifest_path.with_file_name("");
                let has_cdylib = package.targets.iter().any(|target| target.is("cdylib"));
                let package = Package { name: package.name, has_cdylib, dependencies };
                workspace.packages.insert(folder.components().collect(), package);
            }
        }
        Ok(workspace)
    }

    /// Makes the tree of `package` from `listed`, the files of its source, and names the published
    /// crates that it is locked to. `is_consumer` says that an rlib's tests will be linked too.
    pub(super) fn tree_of(
        &self,
        package: &str,
        is_consumer: bool,
        source: &Path,
        mut listed: Vec<PathBuf>,
    ) -> Result<Tree> {
        let closure = self.closure(package, is_consumer)?;
        for folder in self.packages.keys().filter(|folder| !folder.starts_with(source)) {
            list(folder, &[], &mut listed)?;
        }
        listed.extend(self.roots.iter().map(|root| root.join(MANIFEST)));
        listed.extend(Some(self.root.join(LOCK)).filter(|lock| lock.exists()));

        let manifests = listed.iter().filter(|path| path.ends_with(MANIFEST));
        let owners: BTreeSet<&Path> = manifests.filter_map(|path| path.parent()).collect();
        let mut tree = Tree::default();
        for path in &listed {
            let folder = path.parent().unwrap_or(path);
            let owner = path.ancestors().find(|folder| owners.contains(folder));
            let is_foreign = |owner: &Path| {
                let is_loose = owner == self.root && path.starts_with(source);
                self.packages.contains_key(owner) && !closure.folders.contains(owner) && !is_loose
            };
            let file = if self.roots.contains(folder) && path.ends_with(MANIFEST) {
                File::read(
                    path,
                    Keyed::Part(digest_bytes(closure.abridge(read_table(path)?).to_string())),
                )?
            } else if self.roots.contains(folder) && path.ends_with(LOCK) {
                File::read(path, Keyed::Not)?
            } else if owner.is_some_and(is_foreign) {
                if path.ends_with(MANIFEST) {
                    File::read(path, Keyed::Not)?
                } else {
                    File::Placeholder
                }
            } else {
                File::read(path, Keyed::Whole)?
            };
            tree.files.insert(path.clone(), file);
        }
        Ok(Tree { pins: closure.locked_crates(&self.lock_file())?, ..tree })
    }

    fn closure(&self, name: &str, is_consumer: bool) -> Result<Closure<'_>> {
        let named = self.packages.iter().filter(|(_, package)| package.name == name);
        let Some((top, package)) = named.max_by_key(|(folder, _)| folder.starts_with(&self.root))
        else {
            let names: Vec<&str> = self.packages.values().map(|each| each.name.as_str()).collect();
            refuse!(
                "{} has no package `{name}`; set `package` under [build] to one of: {}",
                self.root.join(MANIFEST).display(),
                names.join(", ")
            );
        };
        let with_tests = is_consumer && !package.has_cdylib;
        let mut closure = Closure { folders: BTreeSet::new(), edges: BTreeMap::new() };
        let mut pending: Vec<&PathBuf> = self.patches.iter().chain([top]).collect();
        while let Some(folder) = pending.pop() {
            if let Some(package) = self.packages.get(folder)
                && closure.folders.insert(folder)
            {
                let counts = |each: &&Dependency| !each.for_tests || (with_tests && folder == top);
                let edges: Vec<&Dependency> = package.dependencies.iter().filter(counts).collect();
                pending.extend(edges.iter().filter_map(|each| each.folder.as_ref()));
                closure.edges.entry(&package.name).or_default().extend(edges);
            }
        }
        Ok(closure)
    }
}

impl Closure<'_> {
    /// Drops what a root manifest says about other members only.
    fn abridge(&self, mut manifest: Table) -> Table {
        if let Some(Value::Table(workspace)) = manifest.get_mut("workspace") {
            workspace.retain(|key, _| !["members", "default-members", "exclude"].contains(&key));
            if let Some(Value::Table(shared)) = workspace.get_mut("dependencies") {
                shared.retain(|key, _| self.edges.values().flatten().any(|each| each.alias == key));
            }
        }
        manifest
    }

    /// The checksum or commit of each published crate in the closure, by name and version.
    fn locked_crates(&self, lock: &Path) -> Result<Inputs> {
        let packages = read_lock(lock)?;

        let is_local =
            |each: &&Locked| each.source.is_none() && self.edges.contains_key(&*each.name);
        let mut pending: Vec<&Locked> = packages.iter().filter(is_local).collect();
        let mut crates = BTreeMap::new();
        while let Some(package) = pending.pop() {
            let counted = self.edges.get(&*package.name).filter(|_| package.source.is_none());
            for reference in &package.dependencies {
                // `name`, or `name version` where the name alone is ambiguous.
                let mut words = reference.split(' ');
                let (name, version) = (words.next().unwrap_or_default(), words.next());
                if counted.is_some_and(|edges| !edges.iter().any(|edge| edge.name == name)) {
                    continue;
                }
                let is_meant =
                    |each: &&Locked| each.name == name && version.is_none_or(|v| v == each.version);
                for next in packages.iter().filter(is_meant) {
                    if let Some(pin) = next.pin()
                        && crates.insert(format!("crate {name} {}", next.version), pin).is_none()
                    {
                        pending.push(next);
                    }
                }
            }
        }
        Ok(crates)
    }
}

fn patched_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let manifest = read_table(&root.join(MANIFEST))?;
    let registries =
        manifest.get("patch").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let patches = registries.filter_map(Value::as_table).flat_map(Table::values);
    let folders = patches.filter_map(|patch| Some(root.join(patch.get("path")?.as_str()?)));
    folders.map(|folder| Ok(folder.canonicalize().at("find", &folder)?)).collect()
}
