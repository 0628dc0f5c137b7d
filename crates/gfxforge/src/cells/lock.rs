//! A matrix's lock file: writing it, following it, and holding a matrix to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use gfxforge_build::{Package, Plan};
use gfxforge_concretize::{Graph, Lock};
use gfxforge_recipe::Repository;
use gfxforge_spec::Spec;
use gfxforge_store::digest_bytes;

use super::matrix::LoadedMatrix;
use super::workshop::concretizer;
use crate::output;

const MOVE_IT: &str = "`gfxforge matrix --lock` updates it";

impl LoadedMatrix {
    pub(crate) fn lock_file(&self) -> PathBuf {
        self.file.with_extension("lock")
    }

    /// What the lock file should say for these plans, one for each order.
    pub(crate) fn lock(&self, plans: &[Plan]) -> Lock {
        let mut lock = Lock::default();
        for (order, plan) in self.orders.iter().zip(plans) {
            lock.add(&order.cell.name, &order.request, &plan.graph, |index| {
                pins(plan.package(index))
            });
        }
        lock
    }

    /// Refuses plans that differ from the lock file. With `is_part`, other cells may be locked too.
    pub(crate) fn check_lock(&self, plans: &[Plan], is_part: bool) -> Result<()> {
        let file = self.lock_file();
        if !file.exists() {
            bail!("--locked needs {}; write it with `gfxforge matrix --lock`", file.display());
        }
        let mut locked = Lock::read(&file)?;
        if is_part {
            locked.retain_cells(|name| self.orders.iter().any(|order| order.cell.name == name));
        }
        let drift = locked.drift(&self.lock(plans));
        if !drift.is_empty() {
            bail!(
                "the matrix has drifted from {}:\n  {}\nif that is meant, run `gfxforge matrix --lock`",
                file.display(),
                drift.join("\n  ")
            );
        }
        Ok(())
    }

    /// Gives each cell the versions, variants and toolchains that are pinned, and says what is newer.
    pub(crate) fn follow_lock(&mut self, repository: &Repository) -> Result<Option<Lock>> {
        let file = self.lock_file();
        if !file.exists() {
            return Ok(None);
        }
        let (lock, concretizer) = (Lock::read(&file)?, concretizer(repository));
        let (mut newer, mut unmet) = (BTreeSet::new(), BTreeSet::new());
        for order in &mut self.orders {
            let Some(pinned) = lock.specs(&order.cell.name) else {
                unmet.insert(format!("the cell {} is not in it", order.cell.name));
                continue;
            };
            if pinned.iter().all(|pin| departure(&order.graph, pin).is_none()) {
                continue;
            }
            let followed = concretizer.follow(&order.request, &pinned)?;
            for pin in &pinned {
                match (departure(&followed, pin), departure(&order.graph, pin)) {
                    (Some((old, new)), _) => {
                        unmet.insert(format!("{old} is pinned, and the recipes now give {new}"))
                    }
                    (None, Some((old, new))) => newer
                        .insert(format!("{old} is built; without the lock file it would be {new}")),
                    (None, None) => false,
                };
            }
            order.graph = followed;
        }
        for order in &mut self.orders {
            for node in &mut order.graph.nodes {
                node.toolchain = lock.toolchain(&order.cell.name, &node.name);
            }
        }
        tell(&format!("note: following {}; {MOVE_IT}", file.display()), &newer);
        tell(&format!("warning: {} cannot be followed in full; {MOVE_IT}", file.display()), &unmet);
        Ok(Some(lock))
    }

    /// Names the sources, recipes and toolchains that are no longer those that `lock` pins.
    pub(crate) fn tell_of_edits(&self, lock: &Lock, plans: &[Plan]) {
        let (mut seen, mut edits) = (BTreeSet::new(), BTreeSet::new());
        for (order, plan) in self.orders.iter().zip(plans) {
            for package in plan.packages().filter(|package| seen.insert(package.id())) {
                let name = package.id().name();
                let Some(old) = lock.pins(&order.cell.name, name) else { continue };
                let new = pins(package);
                let kinds =
                    old.keys().chain(new.keys()).filter(|kind| old.get(*kind) != new.get(*kind));
                edits.extend(kinds.map(|kind| format!("the {kind} of {name}")));
            }
        }
        tell(
            &format!("note: these are newer than {}; {MOVE_IT}", self.lock_file().display()),
            &edits,
        );
    }
}

/// What `pin` says that `graph` does not meet, and what the graph has in its place.
fn departure(graph: &Graph, pin: &Spec) -> Option<(String, String)> {
    let Some(node) = graph.nodes.iter().find(|node| Some(&node.name) == pin.name.as_ref()) else {
        return Some((pin.name.clone()?, "no such dependency".to_owned()));
    };
    let (mut old, mut new) = (pin.clone(), node.spec());
    old.variants.retain(|name, setting| node.variants.get(name) != Some(&setting.value));
    new.variants.retain(|name, _| old.variants.contains_key(name));
    let plain = |spec: Spec| spec.to_string().replace(":=", "=").replace("@=", "@");
    (!old.variants.is_empty() || !pin.versions.contains(&node.version))
        .then(|| (plain(old), plain(new)))
}

fn tell(heading: &str, lines: &BTreeSet<String>) {
    if !lines.is_empty() {
        output::note(&lines.iter().fold(heading.to_owned(), |text, line| text + "\n  " + line));
    }
}

/// The inputs that a team can share: not a compiler's bytes, which each system update changes.
fn pins(package: Package<'_>) -> BTreeMap<String, String> {
    let recipe = digest_bytes(&package.node().recipe.instructions);
    let mut texts: BTreeMap<&str, String> = BTreeMap::new();
    for (label, value) in package.key().inputs() {
        // The key may have this one salted. A lock file lies beside the recipe, and needs no salt.
        let value = if label == "recipe" { &recipe } else { value };
        let kind = label.split(' ').next().unwrap_or_default();
        if ["recipe", "source", "crate", "resource", "patch"].contains(&kind) {
            *texts.entry(kind).or_default() += &format!("{label}={value}\n");
        }
    }
    let digests = texts
        .into_iter()
        .map(|(kind, text)| (kind.to_owned(), digest_bytes(text)[..16].to_owned()));
    digests.chain(package.toolchain().map(|each| ("toolchain".to_owned(), each.label()))).collect()
}
