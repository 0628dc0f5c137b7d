//! hipBLASLt, which has operations beside GEMM in files of their own.

use super::convention::{Convention, Extra, Role, SHARD_MAPPING};
use crate::install::kernel_files::TRANSFORM;

pub(super) const CONVENTION: Convention = Convention {
    project: "hipblaslt",
    variable: "HIPBLASLT_TENSILE_LIBPATH",
    sign_of_no_tensile: None,
    places: &[
        "hipblaslt/*/library",
        "hipblaslt/library",
        "../Tensile/library",
        "library",
        // Only older releases try these.
        "../hipblaslt/library",
        "../../Tensile/library",
    ],
    enters_mode_folders: false,
    extras: &[
        SHARD_MAPPING,
        Extra {
            role: Role::Operations,
            shared_name: "hipblasltExtOpLibrary.dat",
            own_name: ["hipblasltExtOpLibrary_", ".dat"],
            sign_of_own_name: "hipblasltExtOpLibrary_",
        },
        Extra {
            role: Role::Code,
            shared_name: TRANSFORM,
            own_name: ["hipblasltTransform_", ".hsaco"],
            sign_of_own_name: "hipblasltTransform_",
        },
    ],
};
