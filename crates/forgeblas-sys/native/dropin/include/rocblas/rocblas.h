/* forgeblas in the place of rocBLAS. This is not AMD's header: it declares GEMM, TRSM, the handle
 * and the copies, so a program that needs more fails to build. */
#ifndef ROCBLAS_H
#define ROCBLAS_H

#include "internal/rocblas-version.h"

#include <forgeblas/gemm.h>
#include <forgeblas/handle.h>
#include <forgeblas/trsm.h>

/* Programs get these through rocBLAS's header, and may rely on it. */
#include <float.h>
#include <math.h>

typedef float rocblas_float;
typedef double rocblas_double;

/* Writes the release whose ABI this is, then forgeblas's own: "4.4.1.forgeblas-0.1.0".
 * Too small a `size` gives rocblas_status_invalid_size. */
FORGEBLAS_API rocblas_status rocblas_get_version_string(char* text, size_t size);
/* The size that it needs, with the final NUL. */
FORGEBLAS_API rocblas_status rocblas_get_version_string_size(size_t* size);

#endif
