//! Recipe, matrix and site files, with errors that point at the span.
//!
//! This crate reads and checks. It runs nothing and decides nothing.

mod address;
mod build;
mod error;
mod lint;
mod matrix;
mod outputs;
mod prerequisite;
mod reader;
mod recipe;
mod repository;
mod request;
mod resolved;
mod secret;
mod site;
mod source;
mod targets;
mod template;
mod test_wrapper;
mod validate;
mod variant;

pub use address::public_address;
pub use build::{Build, Cargo, CargoTarget, Cmake, Language, Settings, System};
pub use error::{Error, Located, Place, Result, SourceFile};
pub use lint::Review;
pub use matrix::{Cell, Ci, Matrix, Slurm};
pub use outputs::{
    Consumes, Contains, Contract, ContractSymbols, Install, InstallFile, InstallLink, Test,
};
pub use prerequisite::Prerequisite;
pub use reader::Conditional;
pub use recipe::{Conflict, Dependency, DependencyTypes, Policy, Provides, Recipe, Requirement};
pub use repository::Repository;
pub use request::Request;
pub use resolved::Resolved;
pub use secret::{hide_credentials, hide_logins, is_secret_name};
pub use site::{External, Site, SiteCache, Toolchain, canonical_toolchain};
pub use source::{Patch, Release, Resource, Source};
pub use targets::{AMDGPU_TARGET, AUTO, BACKEND, CUDA_ARCH, is_target_list};
pub use template::{Placeholder, Template};
pub use test_wrapper::TestWrapper;
pub use variant::{Choice, Variant, VariantKind};
