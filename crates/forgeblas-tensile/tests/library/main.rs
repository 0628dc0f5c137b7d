//! The kernel library, from the generator's command line to results through forgeblas.

mod compile;
mod devices;
mod emulation;
mod generator;
mod inner_loops;
mod loading;
mod support;
mod tuner;
