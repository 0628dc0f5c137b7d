//! `gfxforge rehearse`.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use anyhow::{Context, Result, bail};
use gfxforge_target::{Target, TargetId};

use crate::global::Global;
use crate::output::{Format, Status};
use crate::policy::PolicyArgs;
use crate::reports::Reports;
use crate::targets::{TargetArgs, Targets};

/// Runs a program's host code as if an AMD GPU were present
///
/// The program and its children get a stand-in HIP runtime, which loads their device code and checks
/// each launch, but runs no kernel: results are not computed. Needs no ROCm and no GPU.
/// Exits 0 if it would run on that GPU, 1 if it would fail, and 2 if that could not be told.
#[derive(clap::Args)]
#[command(mut_arg("targets", |target| target.required(true).help("One AMD GPU, such as gfx90a")))]
pub(crate) struct Args {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    reports: Reports,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: &Args, global: &Global) -> Result<Status> {
    args.reports.guard(|| {
        let (target, policy) = (one_gpu(args.target.parse()?)?, args.policy.load()?);
        let mut command = Command::new(&args.command[0]);
        command.args(&args.command[1..]);
        if global.format != Format::Text {
            command.stdout(io::stderr());
        }
        let rehearsal = gfxforge_rehearse::rehearse(command, target, &policy)
            .with_context(|| format!("cannot run `{}`", args.command[0].display()))?;
        args.reports.emit(&rehearsal, global)?;
        gfxforge_rehearse::pass_on_interrupt();
        Ok(rehearsal.verdict.into())
    })
}

fn one_gpu(targets: Targets) -> Result<TargetId> {
    let Targets::Named(targets) = targets else {
        bail!(
            "--target: a recipe's list (`auto`, `all`) is for builds; name a GPU, such as gfx90a"
        );
    };
    match targets[..] {
        [Target::Amd(id)] if id.processor.is_generic() => {
            let members: Vec<_> = id.processor.members().map(|gpu| gpu.name()).collect();
            bail!("--target: {id} is a family; name one of {}", members.join(", "))
        }
        [Target::Amd(id)] => Ok(id),
        [other] => bail!("--target: only an AMD GPU can be rehearsed, and {other} is none"),
        _ => bail!("--target: a rehearsal has one GPU; run it once for each"),
    }
}
