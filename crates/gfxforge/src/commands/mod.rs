//! One module for each of the orchestrator's commands.

mod build;
mod cache;
mod cc;
mod ci;
mod doctor;
mod explain;
mod find;
mod gc;
mod matrix;
mod modules;
mod recipe;
mod rehearse;
mod run;
mod rustc;
mod site;
mod spdx;
mod spec;
mod trace;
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
    Recipe(recipe::Args),
    Site(site::Args),
    Ci(ci::Args),
    Cache(cache::Args),
    Cc(cc::Args),
    #[command(hide = true)]
    Rustc(rustc::Args),
    Find(find::Args),
    Run(run::Args),
    View(view::Args),
    Modules(modules::Args),
    Trace(trace::Args),
    Explain(explain::Args),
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
            Self::Recipe(args) => recipe::run(args, global),
            Self::Site(args) => site::run(args, global),
            Self::Ci(args) => ci::run(args, global),
            Self::Cache(args) => cache::run(args, global),
            Self::Cc(args) => cc::run(args, global),
            Self::Rustc(args) => rustc::run(&args),
            Self::Find(args) => find::run(args, global),
            Self::Run(args) => run::run(args, global),
            Self::View(args) => view::run(args, global),
            Self::Modules(args) => modules::run(args, global),
            Self::Trace(args) => trace::run(args, global),
            Self::Explain(args) => explain::run(args, global),
            Self::Spdx(args) => spdx::run(&args, global),
            Self::Gc(args) => gc::run(args, global),
            Self::Doctor(args) => doctor::run(args, global),
        }
    }
}
