//! The reports that are made from cells, with nothing built.

mod cells;
mod timings;
