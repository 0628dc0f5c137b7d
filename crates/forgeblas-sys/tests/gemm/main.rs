//! Tests of libforgeblas through its C API, on whichever backend it was built for.
//!
//! `FORGEBLAS_PREFIX` chooses the install to test. `FORGEBLAS_TEST_SEED` draws other cases, and
//! `FORGEBLAS_TEST_ROUNDS` multiplies their number.

mod arguments;
mod device;
mod events;
mod graphs;
mod handle;
mod limits;
mod plans;
mod products;
mod solutions;
mod support;
mod trsm;
mod workspace;
