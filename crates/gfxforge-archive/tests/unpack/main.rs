//! Unpacks generated archives of each format, good and bad.

mod formats;
mod images;
mod make;
mod merging;
mod refusals;
