//! A matrix file as orders, and its lock file. Nothing here starts a compiler.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_build::{Package, Plan};
use gfxforge_concretize::Lock;
use gfxforge_recipe::{Ci, Matrix, Repository, Request};
use gfxforge_report::{Cell, Expected};
use gfxforge_store::digest_bytes;
use gfxforge_verify::Code;
use rayon::prelude::*;

use super::order::Order;
use super::workshop::concretizer;
use crate::global::Global;
use crate::policy::PolicyArgs;

/// A matrix file with every cell concretized.
pub(crate) struct LoadedMatrix {
    pub file: PathBuf,
    pub ci: Ci,
    /// The file's own `waivers` and `deny`.
    pub policy: PolicyArgs,
    pub orders: Vec<Order>,
}

impl LoadedMatrix {
    /// Reads `file`, or else the `matrix.toml` of the first recipe folder that has one.
    pub(crate) fn load(
        global: &Global,
        repository: &Repository,
        file: Option<&Path>,
        tests: bool,
    ) -> Result<Self> {
        let file = match file {
            Some(file) => file.to_owned(),
            None => {
                let mut files =
                    global.recipe_folders()?.into_iter().map(|each| each.join("matrix.toml"));
                files
                    .find(|file| file.exists())
                    .context("no recipe folder has a matrix.toml; name one with --file")?
            }
        };
        let matrix = Matrix::load(&file, repository)?;
        matrix
            .check_finding_codes(&Code::ALL.iter().map(|code| code.name()).collect::<Vec<_>>())?;

        let denied = matrix
            .deny
            .iter()
            .map(|code| code.parse().map_err(|why: String| code.place.error(why)));
        let policy = PolicyArgs {
            deny: denied.collect::<Result<_, _>>()?,
            waivers: matrix.waivers.iter().map(|file| file.to_path_buf()).collect(),
        };

        let concretizer = concretizer(repository);
        let order = |cell: gfxforge_recipe::Cell| -> Result<Order> {
            let request = Request { tests, ..cell.request };
            let graph = concretizer.concretize(&request);
            let graph =
                graph.with_context(|| format!("the cell {} ({})", cell.name, cell.place))?;
            let mut codes = cell.expected_findings.iter().flat_map(|code| code.parse::<Code>());
            let expected_code = codes.next();
            let cell = Cell {
                name: cell.name,
                spec: request.to_string(),
                row: cell.row,
                column: cell.column,
                expected: expected_code.map_or(Expected::Complete, |_| Expected::Incomplete),
                expected_code,
                also_expected: codes.collect(),
                ..Cell::default()
            };
            Ok(Order { cell, request, graph })
        };
        let at_once: Result<Vec<Order>> = matrix.cells.par_iter().cloned().map(order).collect();
        // Threads stop at any failure; the one to report is the first in the file.
        let orders = at_once.or_else(|_| matrix.cells.into_iter().map(order).collect())?;
        Ok(Self { file, ci: matrix.ci, policy, orders })
    }

    /// The cells, as yet unchecked.
    pub(crate) fn cells(&self) -> Vec<Cell> {
        self.orders.iter().map(|order| order.cell.clone()).collect()
    }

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
}

/// The inputs that a team can share: not a compiler's bytes, which each system update changes.
fn pins(package: Package<'_>) -> BTreeMap<String, String> {
    let mut texts: BTreeMap<&str, String> = BTreeMap::new();
    for (label, value) in package.key().inputs() {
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
