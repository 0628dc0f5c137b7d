//! The key: everything that can change a package's files.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use gfxforge_concretize::Graph;
use gfxforge_store::{Key, digest_bytes, digest_file};

use super::{Driver, Step, Work};
use crate::Result;
use crate::source::read_table;

/// Raised whenever the drivers come to make different files from the same inputs.
const DRIVER_REVISION: &str = "2";

/// The inputs that every package has, an external too.
pub(super) fn of_node(graph: &Graph, index: usize, earlier: &[Step]) -> Key {
    let node = &graph.nodes[index];
    let mut key = Key::default();
    key.set("name", &node.name);
    key.set("version", node.version.to_string());
    for name in node.variants.keys() {
        key.set(format!("variant {name}"), node.variant_text(name));
    }
    for edge in node.dependencies.iter().filter(|e| e.types.build || e.types.link || e.types.run) {
        let dependency = &earlier[edge.node].id;
        key.set(format!("dependency {}", dependency.name()), dependency.hash());
    }
    key
}

pub(super) fn add_work(
    key: &mut Key,
    graph: &Graph,
    index: usize,
    work: &Work,
    store: &Path,
) -> Result<()> {
    let recipe = &graph.nodes[index].recipe;
    key.set("gfxforge drivers", DRIVER_REVISION);
    key.set("architecture", env::consts::ARCH);
    key.set("recipe", digest_bytes(&recipe.instructions));
    if let Some(subdir) = graph.nodes[index].release().and_then(|release| release.subdir.as_ref()) {
        key.set("recipe subdir", subdir.to_string_lossy());
    }
    work.source.add_to(key, "source");
    for (at, origin) in &work.resources {
        origin.add_to(key, &format!("resource {}", recipe.resources[*at].name));
    }
    let patches = recipe.patches.iter().filter(|patch| graph.satisfies(index, &patch.when));
    for (number, patch) in (1..).zip(patches) {
        let name = patch.file.file_name().unwrap_or_default().display();
        key.set(format!("patch {number} {name}"), digest_file(&patch.file)?);
    }

    key.set("toolchain", work.compilers.main().identity());
    if work.compilers.device.is_some() {
        key.set("host toolchain", work.compilers.host.identity());
    }
    match &work.driver {
        Driver::Cmake(_, cmake) => key.set("tool cmake", &cmake.version),
        Driver::Cargo(_, rust) => {
            key.set("tool rustc", &rust.version);
            if let Some(digest) = cargo_configuration(store)? {
                key.set("tool cargo configuration", digest);
            }
        }
    }
    // Keys are stored and shared, and a variable may hold a secret.
    for (name, value) in &work.passed_env {
        key.set(format!("environment {name}"), digest_bytes(value));
    }
    Ok(())
}

/// The settings that change Cargo's output, from the files that it would find above the store and
/// in its home.
fn cargo_configuration(store: &Path) -> Result<Option<String>> {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = store.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let mut settings = BTreeSet::new();
    for file in folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]) {
        if file.is_file() {
            let mut table = read_table(&file)?;
            table.retain(|name, _| {
                ["build", "env", "patch", "paths", "profile", "target"].contains(&name)
            });
            settings.extend((!table.is_empty()).then(|| table.to_string()));
        }
    }
    Ok((!settings.is_empty()).then(|| digest_bytes(settings.into_iter().collect::<String>())))
}
