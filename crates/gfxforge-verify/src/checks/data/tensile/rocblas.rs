//! rocBLAS, and the libraries that borrow its layout.

use super::convention::Convention;

pub(super) const CONVENTION: Convention = Convention {
    project: "rocblas",
    variable: "ROCBLAS_TENSILE_LIBPATH",
    sign_of_no_tensile: None,
    places: &[
        "../../Tensile/library",
        "library",
        "../rocblas/library",
        "../Tensile/library",
        "rocblas/*/library",
        "rocblas/library",
    ],
    enters_mode_folders: true,
    extras: &[],
};
