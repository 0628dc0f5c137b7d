/* The release of hipBLAS whose ABI forgeblas follows. */
#ifndef HIPBLAS_VERSION_H
#define HIPBLAS_VERSION_H

#ifndef FORGEBLAS_ROCM_RELEASE
#include <forgeblas/rocm_release.h>
#endif

#if FORGEBLAS_ROCM_RELEASE == 7
#define hipblasVersionMajor 3
#define hipblasVersionMinor 0
#else
#define hipblasVersionMajor 2
#define hipblasVersionMinor 4
#endif
#define hipblasVersionPatch 0

#endif
