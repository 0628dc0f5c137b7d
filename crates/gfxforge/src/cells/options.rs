//! The part of a command line that says how to build.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use gfxforge_launcher::Size;

#[derive(clap::Args)]
#[command(next_help_heading = "Building")]
pub(crate) struct BuildOptions {
    /// Installs the system packages that are missing, and says which
    #[arg(long)]
    pub install_deps: bool,
    /// How many compilers may run at once, over all packages [default: the CPUs available]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The memory that they may use together, such as 16G [default: what is available]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<Size>,
    /// Uses only the sources and crates that were fetched before
    #[arg(long)]
    pub offline: bool,
    /// Shows where the time went, and writes a chart of it [default: timings.html in the store]
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub timings: Option<Option<PathBuf>>,
    /// Starts compilers directly, without `gfxforge cc`
    #[arg(long)]
    pub no_launcher: bool,
    /// Fails a build if one of its commands takes longer than this
    #[arg(long, value_name = "SECONDS", env = "GFXFORGE_TIMEOUT")]
    pub timeout: Option<NonZeroU64>,
    /// Where the system does not let builds be watched, reuses them on their keys alone
    #[arg(long, env = "GFXFORGE_TRUST_UNWATCHED", value_parser = FalseyValueParser::new())]
    pub trust_unwatched: bool,
    /// Leaves each package's source and build folders under work/ in the store
    #[arg(long)]
    pub keep_work: bool,
}
