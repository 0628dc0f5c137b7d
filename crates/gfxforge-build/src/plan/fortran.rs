//! Keys the Fortran compiler of a package that is known to use one.
//!
//! Any other build's is only watched. That gives no stale result either, but machines with two
//! compilers would keep replacing each other's build in a shared cache.

use gfxforge_recipe::Resolved;
use gfxforge_store::{Key, Memo};

use crate::Result;
use crate::paths::{SYSTEM_PATH, find_outside};

/// The variables and defines by which a build is told its compiler.
const SETTINGS: [&str; 3] = ["FC", "F77", "CMAKE_Fortran_COMPILER"];
/// What CMake, Autoconf and Make look for when they are told none.
const USUAL: [&str; 5] = ["f77", "f95", "flang", "flang-new", "gfortran"];
const ENDINGS: [&str; 7] = ["f", "f03", "f08", "f77", "f90", "f95", "for"];

/// Adds the compilers to a `key` that has the files of local sources already.
pub(super) fn add_to(
    key: &mut Key,
    memo: &Memo<'_>,
    recipe: &Resolved,
    passed_env: &[(String, String)],
) -> Result<()> {
    let is_setting = |name: &String| SETTINGS.contains(&name.as_str());
    let own = recipe.settings.env.iter().chain(&recipe.settings.defines);
    // One that is named by a placeholder lies in a prefix or toolchain, which has its key.
    let own = own
        .filter(|(name, _)| is_setting(name))
        .map(|(name, value)| (name, value.expand(|_| Err(())).ok()));
    let passed = passed_env.iter().filter(|(name, _)| is_setting(name));
    let named: Vec<_> =
        passed.map(|(name, value)| (name, Some(value.clone()))).chain(own).collect();
    for (name, value) in &named {
        // The value may have flags after the program.
        let find = |text: &str| {
            find_outside(text).or_else(|| find_outside(text.split_whitespace().next()?))
        };
        if let Some(path) = value.as_deref().and_then(find) {
            key.set(format!("tool {name}"), memo.digest(&path)?);
        }
    }
    if named.is_empty() && key.inputs().any(|(label, _)| is_fortran_source(label)) {
        for name in USUAL {
            if let Ok(path) = which::which_in(name, Some(SYSTEM_PATH), "/") {
                key.set(format!("tool {name}"), memo.digest(&path)?);
            }
        }
    }
    Ok(())
}

fn is_fortran_source(label: &str) -> bool {
    let ending = label.rsplit_once('.').map_or("", |(_, ending)| ending);
    ["source ", "resource "].iter().any(|start| label.starts_with(start))
        && ENDINGS.iter().any(|each| ending.eq_ignore_ascii_case(each))
}
