//! Toolchains, the scheduler, and the CMake and Cargo drivers.
