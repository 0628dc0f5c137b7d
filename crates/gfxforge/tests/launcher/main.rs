//! `gfxforge cc` against real compilers. Most tests compare it with the compiler run alone.

#![cfg(feature = "builtin-recipes")]

/// Makes a module of tests for each HIP compiler from functions that take the compiler.
macro_rules! on_each_compiler {
    ($($test:ident),* $(,)?) => {
        mod hipcc {
            $(#[test] #[ignore = "full tier: hipcc is slow to start"]
            fn $test() { super::$test(crate::project::HIPCC) })*
        }
        mod clang_19 {
            $(#[test] #[ignore = "full tier: needs clang 19"]
            fn $test() { super::$test(crate::project::CLANG_19) })*
        }
        mod clang_new_driver {
            $(#[test] #[ignore = "full tier: the quick one has tests of its own for this driver"]
            fn $test() { super::$test(crate::project::NEW_DRIVER) })*
        }
        mod clang {
            $(#[test] fn $test() { super::$test(crate::project::CLANG) })*
        }
    };
}

mod cmake;
mod command_line;
mod depfiles;
mod keys;
mod new_driver;
mod pass_through;
mod paths;
mod project;
mod splitting;
mod storage;
mod toolchain;
mod warnings;
