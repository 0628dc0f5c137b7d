//! Removes the oldest of what a cache holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use gfxforge_util::PARTIAL;

use super::builds::{Entry, fact_names};
use super::signed::Cache;
use crate::files::{from_json, seconds_since_epoch};
use crate::parallel::{REQUESTS, in_parallel};
use crate::storage::{INDEX, read_small};
use crate::{Error, Object, PackageId, Payload, Result};

/// An archive that no entry names may be part of a push that is under way, for so many seconds.
const GRACE: u64 = 24 * 60 * 60;

/// What to remove.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrunePolicy {
    /// What was pushed longer ago than this.
    pub older_than: Option<Duration>,
    /// The oldest, until the rest is no larger than this.
    pub max_bytes: Option<u64>,
    /// Nothing: only tell what would go.
    pub dry_run: bool,
}

/// What pruning did.
#[derive(Debug, Default)]
pub struct Pruned {
    /// The objects that went.
    pub removed: Vec<Object>,
    /// The size of the others.
    pub kept_bytes: u64,
}

/// A build or a pass.
struct Item {
    /// The entry, or the pass itself.
    head: Object,
    id: Option<PackageId>,
    /// The names of the archive and the facts that it needs.
    parts: Vec<String>,
    dependencies: Vec<PackageId>,
}

impl Cache {
    /// Removes builds and passes, and then what nothing needs any more. It reads all entries
    /// first, signed or not, and removes nothing if one is out of reach or from a later release.
    pub fn prune(&self, policy: PrunePolicy) -> Result<Pruned> {
        self.check_changeable()?;
        let now = seconds_since_epoch(SystemTime::now());
        let mut parts = self.ours("blobs", 64, ".tar.zst")?;
        parts.extend(self.ours("facts", 32, ".json")?);
        let entries = self.storage.survey("entries")?;
        let builds = in_parallel(&entries, REQUESTS, |head| self.build(head).transpose());
        let mut items: Vec<Item> = builds.into_iter().flatten().collect::<Result<_>>()?;
        // With no build, this may be a store or another tool's folder, whose files have such names too.
        if items.is_empty() {
            parts.retain(is_cut_short);
        }
        parts.extend(entries.into_iter().filter(is_cut_short));
        let (cut, passes): (Vec<_>, _) =
            self.ours("passes", 64, "")?.into_iter().partition(is_cut_short);
        parts.extend(cut);
        let pass = |head| Item { head, id: None, parts: Vec::new(), dependencies: Vec::new() };
        items.extend(passes.into_iter().map(pass));
        if items.is_empty() && parts.is_empty() && !self.storage.was_used()? {
            return Err(self.refusal("nothing was ever pushed there; check the address"));
        }

        let sizes: BTreeMap<&str, u64> =
            parts.iter().map(|part| (&*part.name, part.bytes)).collect();
        let (mut pruned, mut needed, mut is_full) = (Pruned::default(), BTreeSet::new(), false);
        for (time, item) in newest_first(&items) {
            let new = item.parts.iter().filter(|part| !needed.contains(part));
            let bytes = item.head.bytes + new.filter_map(|part| sizes.get(&**part)).sum::<u64>();
            is_full |= policy.max_bytes.is_some_and(|most| pruned.kept_bytes + bytes > most)
                || policy.older_than.is_some_and(|age| now.saturating_sub(time) >= age.as_secs());
            if is_full {
                pruned.removed.push(item.head.clone());
            } else {
                pruned.kept_bytes += bytes;
                needed.extend(&item.parts);
            }
        }
        let named: BTreeSet<&String> = items.iter().flat_map(|item| &item.parts).collect();
        let heads = pruned.removed.len();
        for part in parts.iter().filter(|part| !needed.contains(&part.name)) {
            if named.contains(&part.name) || now.saturating_sub(part.stored) >= GRACE {
                pruned.removed.push(part.clone());
            } else {
                pruned.kept_bytes += part.bytes;
            }
        }
        if !policy.dry_run {
            // Entries go first, so that none leads nowhere.
            let (heads, parts) = pruned.removed.split_at(heads);
            for batch in heads.chunks(8 * REQUESTS).chain(parts.chunks(8 * REQUESTS)) {
                let removals = in_parallel(batch, REQUESTS, |each| self.storage.remove(&each.name));
                removals.into_iter().collect::<Result<()>>()?;
            }
            // A bucket that is emptied keeps nothing else to tell it from a wrong address.
            if self.storage.is_servable() && !self.storage.was_used()? && !heads.is_empty() {
                self.storage.put(INDEX, &Payload::Bytes(b""))?;
            }
            self.write_index()?;
        }
        Ok(pruned)
    }

    /// The objects of a group that are named by a digest, or were to be. Others are not ours to touch.
    fn ours(&self, group: &str, digits: usize, suffix: &str) -> Result<Vec<Object>> {
        let mut objects = self.storage.survey(group)?;
        objects.retain(|object| {
            let stem =
                object.name.get(group.len() + 1..).and_then(|file| file.strip_suffix(suffix));
            is_cut_short(object)
                || stem.is_some_and(|hex| {
                    hex.len() == digits && hex.bytes().all(|c| c.is_ascii_hexdigit())
                })
        });
        Ok(objects)
    }

    fn build(&self, head: &Object) -> Result<Option<Item>> {
        let id = head.name.strip_prefix("entries/").and_then(Entry::id_in);
        let (Some(_), name) = (&id, &head.name) else { return Ok(None) };
        let Some(bytes) = read_small(&*self.storage, name)? else { return Ok(None) };
        let (parts, dependencies) = match from_json::<Entry>(&bytes, &self.storage.address(name)) {
            Ok(entry) => (
                fact_names(&entry.record).chain([entry.blob()]).collect(),
                entry.record.dependencies,
            ),
            Err(Error::Damaged { .. }) => Default::default(),
            Err(error) => return Err(error),
        };
        Ok(Some(Item { head: head.clone(), id, parts, dependencies }))
    }
}

/// Whether it is what a killed push left in a folder.
fn is_cut_short(object: &Object) -> bool {
    object.name.split_once('/').is_some_and(|(_, file)| file.starts_with(PARTIAL))
}

/// A build is of no use without those that it was made with. So each counts as new as the newest
/// that needs it, and comes before that one.
fn newest_first(items: &[Item]) -> Vec<(u64, &Item)> {
    let by_id: BTreeMap<_, _> = items.iter().filter_map(|it| Some((it.id.as_ref()?, it))).collect();
    let mut roots: Vec<&Item> = items.iter().collect();
    roots.sort_by_key(|item| (Reverse(item.head.stored), &item.head.name));
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    for root in roots {
        let mut pending = vec![(root, false)];
        while let Some((item, is_ready)) = pending.pop() {
            if is_ready {
                order.push((root.head.stored, item));
            } else if seen.insert(&item.head.name) {
                pending.push((item, true));
                let below = item.dependencies.iter().filter_map(|id| by_id.get(id));
                pending.extend(below.map(|dependency| (*dependency, false)));
            }
        }
    }
    order
}
