//! What a host library's own strings say of the Tensile files that it loads.

use gfxforge_inspect::elf::Elf;

use super::convention::{Convention, Extra};
use super::{hipblaslt, hipsparselt, rocblas};
use crate::install::kernel_files::HELPER_STEM;
use crate::install::{Binary, File};
use crate::names::text;

/// Files with no mark of any of these count as the first one's.
pub(super) const CONVENTIONS: &[&Convention] =
    &[&rocblas::CONVENTION, &hipblaslt::CONVENTION, &hipsparselt::CONVENTION];

/// Under which of its names a library asks for an [`Extra`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    Shared,
    Own,
    /// It shows neither, so the file is checked if it is there.
    Unknown,
}

#[derive(Clone)]
pub(super) struct Signs {
    pub(super) convention: &'static Convention,
    /// Debian's `rocblas/<version>/library`.
    versioned_folder: Option<String>,
    /// One for each of the convention's extras.
    namings: Vec<Naming>,
    pub(super) names_helper_kernels: bool,
    pub(super) reads_zlib: bool,
    pub(super) reads_zstd: bool,
}

impl Signs {
    pub(super) fn of(file: &File) -> Option<Self> {
        let binary = file.binary.as_ref()?;
        let (elf, is_program) = (binary.elf()?, binary.linkage.is_program);
        let holds = |part| elf.strings_from(part).next().is_some();
        // A program without kernels that names the variable only sets it for a library.
        if (is_program && file.units.is_empty()) || !holds("_TENSILE_LIBPATH") {
            return None;
        }
        let &convention = CONVENTIONS.iter().find(|convention| {
            elf.strings_from(convention.variable).any(|s| s == convention.variable.as_bytes())
        })?;
        if (is_program && !holds("TensileLibrary"))
            || convention.sign_of_no_tensile.is_some_and(holds)
        {
            return None;
        }
        let naming = |extra: &Extra| match (holds(extra.shared_name), holds(extra.sign_of_own_name))
        {
            (true, _) => Naming::Shared,
            (_, true) => Naming::Own,
            _ => Naming::Unknown,
        };
        Some(Self {
            convention,
            versioned_folder: versioned_folder(&elf, convention.project),
            namings: convention.extras.iter().map(naming).collect(),
            names_helper_kernels: holds(HELPER_STEM),
            // A decoder that was linked in statically leaves its messages.
            reads_zlib: holds("zlib")
                || holds("incorrect header check")
                || imports(binary, &["inflate", "uncompress"]),
            reads_zstd: holds("Unknown frame descriptor") || imports(binary, &["ZSTD_"]),
        })
    }

    /// For files whose library is not at hand, and so may be of any release.
    pub(super) fn unseen(convention: &'static Convention) -> Self {
        Self {
            convention,
            versioned_folder: None,
            namings: vec![Naming::Unknown; convention.extras.len()],
            names_helper_kernels: false,
            reads_zlib: true,
            reads_zstd: true,
        }
    }

    pub(super) fn extras(&self) -> impl Iterator<Item = (&'static Extra, Naming)> {
        self.convention.extras.iter().zip(self.namings.iter().copied())
    }

    /// The folders that the library tries. It uses the first that exists, even if that is empty.
    pub(super) fn places(&self) -> Vec<&str> {
        let spelled = |&place: &&'static str| {
            if place.contains('*') { self.versioned_folder.as_deref() } else { Some(place) }
        };
        self.convention.places.iter().filter_map(spelled).collect()
    }
}

fn versioned_folder(elf: &Elf<'_>, project: &'static str) -> Option<String> {
    elf.strings_from(project).map(text).find(|path| {
        matches!(path.split('/').collect::<Vec<_>>()[..], [first, version, "library"]
            if first == project && version.starts_with(|c: char| c.is_ascii_digit()))
    })
}

fn imports(binary: &Binary, starts: &[&str]) -> bool {
    let is_one = |name: &[u8]| starts.iter().any(|start| name.starts_with(start.as_bytes()));
    binary.symbols().imports().any(|import| is_one(import.name))
}
