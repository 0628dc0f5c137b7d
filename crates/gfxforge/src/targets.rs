//! `--target`, which every command reads here.

use anyhow::{Result, anyhow, bail, ensure};
use gfxforge_target::Target;

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// A GPU such as gfx90a or sm_90, cpu, native, or for a build auto or all; may repeat or hold a list
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
}

/// What `--target` says.
pub(crate) enum Targets {
    /// The GPUs of this machine, or else those that the recipe lists.
    Auto,
    /// Those that the recipe lists, whatever this machine has.
    All,
    /// These, which are none if the option was not given.
    Named(Vec<Target>),
}

impl TargetArgs {
    pub(crate) fn parse(&self) -> Result<Targets> {
        let items = self.targets.iter().flat_map(|value| value.split([',', ';']));
        let words: Vec<_> = items.flat_map(str::split_whitespace).map(str::to_lowercase).collect();
        for (word, meaning) in [("auto", Targets::Auto), ("all", Targets::All)] {
            if words.iter().any(|given| given == word) {
                ensure!(words.len() == 1, "--target: `{word}` stands alone; leave out the others");
                return Ok(meaning);
            }
        }
        let values = self.targets.iter().map(|value| with_native_named(value));
        let targets = gfxforge_target::parse_list(values.collect::<Result<Vec<_>>>()?);
        targets.map(Targets::Named).map_err(|error| anyhow!("--target: {error}"))
    }
}

/// Puts this machine's GPUs in the place of `native`. Unlike `auto`, it never means a guess.
fn with_native_named(value: &str) -> Result<String> {
    let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    let named = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        if !word.eq_ignore_ascii_case("native") {
            return Ok(piece.to_owned());
        }
        Ok(native_gpus()?.join(",") + &piece[word.len()..])
    };
    value.split_inclusive(is_separator).map(named).collect()
}

fn native_gpus() -> Result<Vec<&'static str>> {
    #[cfg(feature = "building")]
    if let gpus @ [_, ..] = &gfxforge_build::amd_gpus()[..] {
        return Ok(gpus.iter().map(|gpu| gpu.name()).collect());
    }
    let why = if cfg!(feature = "building") {
        "this machine has no AMD GPU"
    } else {
        "this build of gfxforge does not look for GPUs"
    };
    bail!("--target: `native` means nothing here, as {why}; name a GPU, such as gfx90a")
}
