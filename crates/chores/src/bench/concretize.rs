//! The `concretize` suite: large matrices over a stack of 50 recipes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::measure::median_seconds;
use crate::checkout;

const RECIPES: usize = 50;
const TARGETS: [&str; 10] = [
    "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151",
    "gfx1201",
];

/// Times `matrix --list`, which reads the recipes and concretizes every cell
#[derive(clap::Args)]
pub(super) struct Args {
    /// How many times to run each size; the median is reported
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

/// Each package needs the next, so the graph of `p0` holds all 50. Each has three versions, six
/// variants, conditional dependencies, and conflicts that move some builds off their defaults.
fn recipe(index: usize) -> String {
    let mut text = format!("name = 'p{index}'\nforward = ['backend', 'amdgpu_target']\n");
    for version in ["1.0", "1.1", "2.0"] {
        text += &format!("[[version]]\nnumber = '{version}'\npath = '.'\n");
    }
    text += "[variants.backend]\ndefault = 'rocm'\nvalues = ['rocm', 'cpu']\nsticky = true\n\
             [variants.amdgpu_target]\nwhen = 'backend=rocm'\nauto = ['gfx90a']\n\
             [variants.tensile]\ndefault = true\n\
             [variants.fused]\ndefault = true\nwhen = '@1.1:'\n\
             [variants.tile]\ndefault = '32'\nvalues = ['16', '32', '48', '64', '96']\n\
             [variants.unroll]\ndefault = '1'\nvalues = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n\
             [[conflict]]\nspec = '+fused'\nwhen = '~tensile'\n\
             [[conflict]]\nspec = 'amdgpu_target=gfx900'\nwhen = '@2:'\n\
             [build]\nsystem = 'cmake'\n";
    for (step, range, when) in [(1, "@1.1:", "*"), (3, "@:1", "+tensile"), (7, "", "@2:+fused")] {
        if index + step < RECIPES && (step == 1 || index.is_multiple_of(2)) {
            text +=
                &format!("[[dependency]]\nspec = 'p{}{range}'\nwhen = '{when}'\n", index + step);
        }
    }
    text
}

/// 100 cells for each root and each unroll factor.
fn matrix(roots: usize, unrolls: usize) -> String {
    let roots: Vec<_> = (0..roots).map(|root| format!("p{root}")).collect();
    let unrolls: Vec<_> = (1..=unrolls).map(|factor| format!("unroll={factor}")).collect();
    let tiles = [16, 32, 48, 64, 96].map(|tile| format!("tile={tile}"));
    let targets = TARGETS.map(|target| format!("amdgpu_target={target}"));
    format!(
        "[[matrix]]\nrows = [{roots:?}, {unrolls:?}, {tiles:?}, ['+tensile', '~tensile'], {targets:?}]\n"
    )
}

fn list(shell: &Shell, binary: &Path, cells: usize) -> Result<()> {
    let list = cmd!(shell, "{binary} matrix --list --store store").quiet().read()?;
    ensure!(list.lines().count() == cells, "expected {cells} cells, not {}", list.lines().count());
    Ok(())
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let binary = checkout::release_binary(shell)?;
    let folder = tempfile::tempdir()?;
    let recipes = shell.create_dir(folder.path().join("recipes"))?;
    for index in 0..RECIPES {
        fs::write(recipes.join(format!("p{index}.toml")), recipe(index))?;
    }
    let _inside = shell.push_dir(folder.path());
    println!("{RECIPES} recipes, graphs of 41 to 50 packages, median of {} runs", args.runs);
    for unrolls in [1, 10] {
        let cells = 1000 * unrolls;
        fs::write(recipes.join("matrix.toml"), matrix(10, unrolls))?;
        let median = median_seconds(args.runs.into(), || list(shell, &binary, cells))?;
        println!("{cells:>6} cells  {median:.2} s");
    }
    Ok(())
}
