//! `--deny` and `--waivers`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gfxforge_verify::Code;
use gfxforge_verify::policy::{Policy, Waivers};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct PolicyArgs {
    /// Makes a warning an error; may repeat or hold a list
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub deny: Vec<Code>,
    /// A TOML file of accepted findings, each with a reason; may repeat
    #[arg(long, value_name = "FILE")]
    pub waivers: Vec<PathBuf>,
}

impl PolicyArgs {
    /// These and `others`, with a file that both name taken once.
    pub(crate) fn and(&self, others: &Self) -> Self {
        let mut all = self.clone();
        all.deny.extend(&others.deny);
        let real = |file: &PathBuf| file.canonicalize().unwrap_or_else(|_| file.clone());
        let is_new = |file: &&PathBuf| self.waivers.iter().all(|known| real(known) != real(file));
        all.waivers.extend(others.waivers.iter().filter(is_new).cloned());
        all
    }

    pub(crate) fn load(&self) -> Result<Policy> {
        let read = |file: &PathBuf| {
            let name = file.display().to_string();
            let text =
                std::fs::read_to_string(file).with_context(|| format!("cannot read {name}"))?;
            Ok((name, text))
        };
        let files = self.waivers.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(Policy { deny: self.deny.clone(), waivers: Waivers::read(&files)? })
    }
}
