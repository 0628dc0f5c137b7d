/* The release of rocBLAS whose ABI forgeblas follows. */
#ifndef ROCBLAS_VERSION_H
#define ROCBLAS_VERSION_H

#ifndef FORGEBLAS_ROCM_RELEASE
#include <forgeblas/rocm_release.h>
#endif

#if FORGEBLAS_ROCM_RELEASE == 7
#define ROCBLAS_VERSION_MAJOR 5
#define ROCBLAS_VERSION_MINOR 0
#define ROCBLAS_VERSION_PATCH 0
#else
#define ROCBLAS_VERSION_MAJOR 4
#define ROCBLAS_VERSION_MINOR 4
#define ROCBLAS_VERSION_PATCH 1
#endif

#endif
