//! `cargo xtask bench`: one module for each suite.

mod audit;
mod concretize;
mod first_compile;
mod gemm;
mod launcher;
mod measure;
mod pull;
mod rebuild;
mod store;
mod unpack;
mod verify;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

use crate::checkout;

/// Measures speed, and prints the figures. With no suite: audit, concretize, store, pull and launcher
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    suite: Option<Suite>,
}

#[derive(clap::Parser)]
enum Suite {
    Verify(verify::Args),
    Unpack(unpack::Args),
    Audit(audit::Args),
    Concretize(concretize::Args),
    Rebuild(rebuild::Args),
    Store(store::Args),
    Pull(pull::Args),
    Launcher(launcher::Args),
    FirstCompile(first_compile::Args),
    Gemm(gemm::Args),
}

pub(crate) fn run(args: Args) -> Result<()> {
    let shell = checkout::shell()?;
    if let Some(suite) = args.suite {
        return suite.run(&shell);
    }
    // `store` has the quick part of `rebuild`, and the others need an install, a GPU or the history.
    ["audit", "concretize", "store", "pull", "launcher"].into_iter().try_for_each(|name| {
        println!("\n== {name}");
        Suite::try_parse_from(["bench", name])?.run(&shell)
    })
}

impl Suite {
    fn run(self, shell: &Shell) -> Result<()> {
        match self {
            Self::Verify(args) => verify::run(args, shell),
            Self::Audit(args) => audit::run(args, shell),
            Self::Unpack(args) => unpack::run(args, shell),
            Self::Concretize(args) => concretize::run(args, shell),
            Self::Rebuild(args) => rebuild::run(args, shell),
            Self::Store(args) => store::run(args, shell),
            Self::Pull(args) => pull::run(args, shell),
            Self::Launcher(args) => launcher::run(args, shell),
            Self::FirstCompile(args) => first_compile::run(&args, shell),
            Self::Gemm(args) => gemm::run(args, shell),
        }
    }
}
