//! The reports and plans that are made from cells, with nothing built.

mod cells;
mod plans;
mod timings;
