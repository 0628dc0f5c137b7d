//! hipSPARSELt, which builds its kernels with hipBLASLt's Tensile.

use super::convention::{Convention, SHARD_MAPPING};

pub(super) const CONVENTION: Convention = Convention {
    project: "hipsparselt",
    variable: "ROCSPARSELT_TENSILE_LIBPATH",
    sign_of_no_tensile: Some("libspmm_kernels_"),
    places: &[
        "../hipblaslt/Tensile/library",
        "../Tensile/library",
        "hipsparselt/*/library",
        "hipsparselt/library",
        // Only older releases try this.
        "library",
    ],
    enters_mode_folders: false,
    extras: &[SHARD_MAPPING],
};
