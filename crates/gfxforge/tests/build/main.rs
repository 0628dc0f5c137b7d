//! `build`, `matrix` and the store's commands, run on small projects that each test writes.

#![cfg(feature = "builtin-recipes")]

mod bad_input;
mod basics;
mod binary_cache;
mod cargo;
mod externals;
mod formats;
mod hip;
mod interruptions;
mod keys;
mod matrix;
mod project;
mod scheduling;
mod sources;
mod stack;
mod surroundings;
mod trace;
mod upkeep;
mod verdict;
