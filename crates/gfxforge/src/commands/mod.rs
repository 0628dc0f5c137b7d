//! One module for each of the orchestrator's commands.

mod build;
#[cfg(feature = "orchestrator")]
mod cache;
mod cc;
#[cfg(feature = "orchestrator")]
mod ci;
mod doctor;
mod explain;
mod find;
mod gc;
mod matrix;
#[cfg(feature = "orchestrator")]
mod modules;
#[cfg(feature = "orchestrator")]
mod recipe;
mod rehearse;
mod run;
mod rustc;
#[cfg(feature = "orchestrator")]
mod site;
#[cfg(feature = "orchestrator")]
mod spdx;
mod spec;
#[cfg(feature = "orchestrator")]
mod trace;
#[cfg(feature = "orchestrator")]
mod view;

use anyhow::Result;

use crate::global::Global;
use crate::output::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Build(build::Args),
    Matrix(matrix::Args),
    #[command(flatten)]
    Check(crate::checks::Command),
    Rehearse(rehearse::Args),
    Spec(spec::Args),
    #[cfg(feature = "orchestrator")]
    Recipe(recipe::Args),
    #[cfg(feature = "orchestrator")]
    Site(site::Args),
    #[cfg(feature = "orchestrator")]
    Ci(ci::Args),
    #[cfg(feature = "orchestrator")]
    Cache(cache::Args),
    Cc(cc::Args),
    #[command(hide = true)]
    Rustc(rustc::Args),
    Find(find::Args),
    Run(run::Args),
    #[cfg(feature = "orchestrator")]
    View(view::Args),
    #[cfg(feature = "orchestrator")]
    Modules(modules::Args),
    #[cfg(feature = "orchestrator")]
    Trace(trace::Args),
    Explain(explain::Args),
    #[cfg(feature = "orchestrator")]
    Spdx(spdx::Args),
    Gc(gc::Args),
    Doctor(doctor::Args),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Result<Status> {
        match self {
            Self::Build(args) => build::run(args, global),
            Self::Matrix(args) => matrix::run(args, global),
            Self::Check(command) => command.run(global),
            Self::Rehearse(args) => rehearse::run(&args, global),
            Self::Spec(args) => spec::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Recipe(args) => recipe::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Site(args) => site::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Ci(args) => ci::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Cache(args) => cache::run(args, global),
            Self::Cc(args) => cc::run(args, global),
            Self::Rustc(args) => rustc::run(&args),
            Self::Find(args) => find::run(args, global),
            Self::Run(args) => run::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::View(args) => view::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Modules(args) => modules::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Trace(args) => trace::run(args, global),
            Self::Explain(args) => explain::run(args, global),
            #[cfg(feature = "orchestrator")]
            Self::Spdx(args) => spdx::run(&args, global),
            Self::Gc(args) => gc::run(args, global),
            Self::Doctor(args) => doctor::run(args, global),
        }
    }
}
