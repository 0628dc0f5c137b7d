//! `build`, `matrix` and the store's commands, run on small projects that each test writes.

#![cfg(feature = "builtin-recipes")]

mod bad_input;
mod basics;
mod binary_cache;
mod cargo;
mod compiled_crates;
mod dropin;
mod externals;
mod formats;
mod hip;
mod inputs;
mod interruptions;
mod isolation;
mod keys;
mod leaks;
mod lock;
mod losses;
mod matrix;
mod mock_rocm;
mod modules;
mod project;
mod provenance;
mod python;
mod random_changes;
mod rehearsal;
mod remote;
mod scheduling;
mod sources;
mod stack;
mod surroundings;
mod systems;
mod toolchains;
mod trace;
mod upkeep;
mod verdict;
mod view;
