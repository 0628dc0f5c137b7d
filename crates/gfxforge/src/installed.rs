//! Matches specs against builds that exist, in a store or in a cache.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use gfxforge_spec::Spec;
use gfxforge_store::{PackageId, Summary};

pub(crate) struct Builds(BTreeMap<PackageId, Summary>);

impl Builds {
    pub(crate) fn new(records: Vec<Summary>) -> Self {
        Self(records.into_iter().map(|record| (record.id.clone(), record)).collect())
    }

    /// Those that satisfy any of `specs`; all of them if there is none.
    pub(crate) fn matching(&self, specs: &[Spec]) -> Result<Vec<&Summary>> {
        // A record names the toolchain and the packages, but not what each stood for.
        let mut specs = specs.to_vec();
        for spec in &mut specs {
            spec.try_for_each_node(&mut |node| {
                node.virtuals.clear();
                anyhow::Ok(())
            })?;
        }
        let mut found = Vec::new();
        for record in self.0.values() {
            let spec = self.spec_with_dependencies(record)?;
            if specs.is_empty() || specs.iter().any(|wanted| spec.satisfies(wanted)) {
                found.push(record);
            }
        }
        Ok(found)
    }

    /// `records` and all that they were built with, as far as those are here.
    pub(crate) fn with_dependencies(&self, records: &[&Summary]) -> Vec<&Summary> {
        let mut pending: Vec<&PackageId> = records.iter().map(|record| &record.id).collect();
        let mut seen = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.0.get(id).into_iter().flat_map(|record| &record.dependencies));
            }
        }
        seen.into_iter().filter_map(|id| self.0.get(id)).collect()
    }

    /// What the one build whose hash starts with `prefix` is.
    pub(crate) fn spec_by_hash(&self, prefix: &str) -> Result<Spec> {
        let found: Vec<&Summary> =
            self.0.values().filter(|each| each.id.hash().starts_with(prefix)).collect();
        match found.as_slice() {
            [record] => {
                // The hash that was typed already covers theirs.
                let unhashed = |spec: Spec| Spec { hash: None, ..spec };
                let spec = self.spec_with_dependencies(record)?;
                Ok(Spec {
                    below: spec.below.iter().cloned().map(unhashed).collect(),
                    ..unhashed(spec)
                })
            }
            [] => bail!(
                "no build in the store has a hash that starts with {prefix}; `gfxforge find` lists them"
            ),
            several => {
                let names: Vec<String> =
                    several.iter().map(|record| record.id.to_string()).collect();
                bail!(
                    "/{prefix} is ambiguous: it could be {}; give more digits",
                    names.join(" or ")
                )
            }
        }
    }

    /// With all that `^` can see: its direct dependencies, and what it links to or runs.
    fn spec_with_dependencies(&self, record: &Summary) -> Result<Spec> {
        let ids: BTreeSet<&PackageId> = record.dependencies.iter().chain(&record.linked).collect();
        let below = ids.into_iter().filter_map(|id| self.0.get(id)).map(spec_of);
        Ok(Spec { below: below.collect::<Result<_>>()?, ..spec_of(record)? })
    }
}

fn spec_of(record: &Summary) -> Result<Spec> {
    Ok(Spec { hash: Some(record.id.hash().to_owned()), ..record.spec.parse()? })
}
