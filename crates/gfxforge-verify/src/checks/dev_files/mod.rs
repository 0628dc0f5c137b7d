//! The files by which other builds find a package. Each names files, and is of no use without them.

mod cmake;
mod pkg_config;
mod place;
mod script;

use rayon::prelude::*;

use crate::install::{Entry, Install};
use crate::{Code, Finding};

pub(super) fn check(install: &Install) -> Vec<Finding> {
    let absent = |entry: &Entry| {
        let name = entry.name.to_lowercase();
        if name.ends_with("config.cmake") {
            cmake::absent(&install.layout, &entry.path)
        } else if name.ends_with(".pc")
            && entry.path.parent().is_some_and(|p| p.ends_with("pkgconfig"))
        {
            pkg_config::absent(&install.layout, &entry.path)
        } else {
            Vec::new()
        }
    };
    let finding = |entry: &Entry| {
        let all = absent(entry);
        let (name, first) = (&entry.name, all.first()?);
        let message = match all.len() - 1 {
            0 => format!("{name} names {first}, which is absent"),
            more => format!("{name} names {first} and {more} more, which are absent"),
        };
        Some(Finding::new(Code::MissingFile, message).file(name).library(first))
    };
    install.plain_files.par_iter().filter_map(finding).collect()
}
