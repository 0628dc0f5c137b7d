//! The installable `gfxforge` binary.

use gfxforge::OwnRecipes;

fn main() -> std::process::ExitCode {
    #[cfg(feature = "builtin-recipes")]
    let recipes = OwnRecipes::Archive(include_bytes!(concat!(env!("OUT_DIR"), "/builtin.tar")));
    #[cfg(not(feature = "builtin-recipes"))]
    let recipes = OwnRecipes::Folder("recipes".into());
    gfxforge::main(recipes)
}
