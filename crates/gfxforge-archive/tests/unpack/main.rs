//! Unpacks generated archives of each format, good and bad.

mod formats;
mod make;
mod refusals;
