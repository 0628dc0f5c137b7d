//! Which libraries of the folder a member must not take from the system.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::description::{Description, Kind};

/// The libraries that one package offers.
#[derive(Default)]
pub(super) struct Offered {
    /// Each name, with the prefix under `opt` that has it, unless it is in a standard folder.
    libraries: Vec<(String, Option<PathBuf>)>,
    /// The prefixes under `opt` in which it has any file.
    prefixes: BTreeSet<PathBuf>,
}

impl Offered {
    /// From the paths of its files.
    pub(super) fn among<'a>(files: impl Iterator<Item = &'a Path>) -> Self {
        let mut offered = Self::default();
        for file in files {
            let prefix = file.starts_with("opt").then(|| PathBuf::from_iter(file.iter().take(2)));
            let folder = file.parent().unwrap_or(file);
            let below = folder.strip_prefix(prefix.as_deref().unwrap_or("usr".as_ref()));
            let below = below.unwrap_or(folder).to_string_lossy();
            let is_multiarch = below.starts_with("lib/") && below.ends_with("-linux-gnu");
            if is_multiarch || ["lib", "lib64"].contains(&&*below) {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                offered.libraries.push((name.into_owned(), prefix.clone()));
            }
            offered.prefixes.extend(prefix);
        }
        offered
    }
}

type Shipped = Arc<BTreeMap<String, String>>;

/// A member's kind, architecture and prefixes, and the packages that are too old or new for it.
type View<'a> = (Kind, &'a str, &'a BTreeSet<PathBuf>, BTreeSet<usize>);

pub(super) struct Libraries<'a> {
    /// Each package, with its name in reports.
    packages: Vec<(&'a Description, &'a str, &'a Offered)>,
    views: BTreeMap<View<'a>, Shipped>,
}

impl<'a> Libraries<'a> {
    pub(super) fn new(packages: Vec<(&'a Description, &'a str, &'a Offered)>) -> Self {
        Self { packages, views: BTreeMap::new() }
    }

    /// Those that a member could have declared, each with words that say where it is.
    pub(super) fn for_member(&mut self, member: usize, unfit: BTreeSet<usize>) -> Shipped {
        let (own, _, Offered { prefixes, .. }) = self.packages[member];
        let gather = |(.., unfit): &View<'a>| {
            let mut shipped = BTreeMap::new();
            for (at, (package, name, offered)) in self.packages.iter().enumerate() {
                let is_in_sight = |prefix: &Option<PathBuf>| {
                    prefix.iter().all(|prefix| prefixes.contains(prefix))
                };
                let libraries = offered.libraries.iter().filter(|(_, prefix)| is_in_sight(prefix));
                if own.can_use(package) && !unfit.contains(&at) {
                    let place = |prefix: &Option<PathBuf>| match prefix {
                        Some(prefix) => format!(
                            "the package {name} has it under /{}; depend on that, and have a RUNPATH lead there",
                            prefix.display()
                        ),
                        None => format!("the package {name} has it, and is not depended on"),
                    };
                    shipped.extend(
                        libraries.map(|(library, prefix)| (library.clone(), place(prefix))),
                    );
                }
            }
            Arc::new(shipped)
        };
        let view = (own.kind, &*own.architecture, prefixes, unfit);
        self.views.entry(view).or_insert_with_key(gather).clone()
    }
}
