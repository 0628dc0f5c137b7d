//! A matrix file as orders, and its lock file. Nothing here starts a compiler.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxforge_recipe::{Ci, Matrix, Repository, Request};
use gfxforge_report::{Cell, Expected};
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
            Ok(Order { cell, request, graph, matrix: file.canonicalize().ok() })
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
}
