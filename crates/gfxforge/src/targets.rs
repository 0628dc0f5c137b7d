//! `--target`, which every command reads here.

use anyhow::{Result, anyhow};
use gfxforge_target::Target;

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// A GPU such as gfx90a or sm_90, or cpu, or for a build auto; may repeat or hold a list
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
}

/// What `--target` says.
pub(crate) enum Targets {
    /// The GPUs of this machine, or else those that the recipe lists.
    Auto,
    /// These, which are none if the option was not given.
    Named(Vec<Target>),
}

impl TargetArgs {
    pub(crate) fn parse(&self) -> Result<Targets> {
        if matches!(&self.targets[..], [only] if only.eq_ignore_ascii_case("auto")) {
            return Ok(Targets::Auto);
        }
        let targets = gfxforge_target::parse_list(&self.targets);
        targets.map(Targets::Named).map_err(|error| anyhow!("--target: {error}"))
    }
}
