//! The `gemm` suite: both variants of forgeblas, beside the vendor's BLAS where there is one.

use std::env;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::pack::stack::{Stack, VARIANTS};

/// Times GEMM on this machine; `cargo xtask pack` takes the same program to another
#[derive(clap::Args)]
pub(super) struct Args {
    /// This machine's GPU, such as sm_90 or gfx90a, or cpu
    #[arg(long, default_value = "cpu")]
    target: String,
    /// Sizes of square products [default: 1024 4096 on a GPU, 65 256 on the CPU]
    sizes: Vec<u32>,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let stack = Stack::build(shell, &args.target)?;
    let benchmark = stack.build_benchmark(shell)?;
    let sizes: Vec<_> = args.sizes.iter().map(u32::to_string).collect();
    let inherited = env::var_os("LD_LIBRARY_PATH");
    for (variant, prefix) in VARIANTS.iter().zip(&stack.prefixes) {
        println!("\n== {}", variant.spec);
        let folders =
            [prefix.join("lib")].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        let sizes = &sizes;
        cmd!(shell, "{benchmark} {sizes...}")
            .env("LD_LIBRARY_PATH", env::join_paths(folders)?)
            .quiet()
            .run()?;
    }
    Ok(())
}
