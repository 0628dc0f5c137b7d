//! Unpacks packages, container images and source archives without leaving their folder.
//!
//! Links are kept as links, whatever they point at, but nothing is written through one that
//! leaves the folder. An archive inside an archive is an ordinary file.

mod alternatives;
mod compression;
mod content;
mod error;
mod folder;
mod image;
mod layer;
mod merge;
mod metadata;
mod rpm;
mod scratch;
mod stored;
mod tarball;
mod unpacker;
mod zipped;

pub use alternatives::ALTERNATIVES;
pub use content::Wanted;
pub use error::Error;
pub use folder::{MAX_DEPTH, MAX_ENTRIES, MAX_EXPANDED_BYTES};
pub use image::{Image, is_image_folder};
pub use merge::{Overlap, merge};
pub use metadata::{Metadata, metadata};
pub use scratch::{NoScratch, Scratch, ending_signals};
pub use stored::Progress;
pub use unpacker::{Kind, Unpacker, is_archive, is_wheel, starts_as_archive, unpack};
