//! What every command is given.

use std::path::PathBuf;

use crate::output::Format;

/// Options that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub(crate) struct Global {
    /// The form of the results; every command has text and json
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "text")]
    pub format: Format,
    /// Where built packages and caches are kept [default: $GFXFORGE_STORE, else ~/.cache/gfxforge/store]
    #[cfg(feature = "building")]
    #[arg(long, global = true, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Adds a folder of recipes, which win over those of the same name
    #[cfg(feature = "building")]
    #[arg(long, global = true, value_name = "DIR")]
    pub recipes: Vec<PathBuf>,
    #[cfg(feature = "building")]
    #[command(flatten)]
    pub caches: crate::sharing::CacheOptions,
    #[arg(skip)]
    pub own_recipes: Option<OwnRecipes>,
}

/// The recipes that come with the program.
#[derive(Clone, Debug)]
pub enum OwnRecipes {
    /// Those of a checkout, wherever the command is run.
    Folder(PathBuf),
    /// A tar archive with `recipes/` and their sources, used where there is no `./recipes`.
    Archive(&'static [u8]),
}
