/* hipBLAS's types, as forgeblas declares them. hipBLAS has two interfaces:
 *
 *                                 a matrix's type    a GEMM's compute type  a complex number
 *   first:  hipBLAS 2             hipblasDatatype_t  hipblasDatatype_t      hipblasComplex
 *   second: 3, or with HIPBLAS_V2 hipDataType        hipblasComputeType_t   hipComplex */
#ifndef FORGEBLAS_HIPBLAS_TYPES_H
#define FORGEBLAS_HIPBLAS_TYPES_H

#include "hipblas-version.h"

#include <hipblas-common/hipblas-common.h>

#include <stddef.h>
#include <stdint.h>

#if (defined(__HIP_PLATFORM_AMD__) || defined(__HIP__)) && !defined(FORGEBLAS_WITHOUT_HIP)
#include <hip/hip_complex.h>
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#else
/* A program for the cpu or cuda backend has no HIP to take these from. */
typedef struct ihipStream_t* hipStream_t;

typedef struct hipComplex {
    float x, y;
} hipComplex, hipFloatComplex;

typedef struct hipDoubleComplex {
    double x, y;
} hipDoubleComplex;

typedef enum hipDataType {
    HIP_R_32F = 0,
    HIP_R_64F = 1,
    HIP_R_16F = 2,
    HIP_R_8I = 3,
    HIP_C_32F = 4,
    HIP_C_64F = 5,
    HIP_C_16F = 6,
    HIP_C_8I = 7,
    HIP_R_8U = 8,
    HIP_C_8U = 9,
    HIP_R_32I = 10,
    HIP_C_32I = 11,
    HIP_R_32U = 12,
    HIP_C_32U = 13,
    HIP_R_16BF = 14,
    HIP_C_16BF = 15
} hipDataType;
#endif

/* It is a rocblas_handle. */
typedef void* hipblasHandle_t;
typedef int64_t hipblasStride;
typedef int8_t hipblasInt8;

#if defined(__cplusplus) && defined(HIPBLAS_USE_HIP_HALF)
#include <hip/hip_fp16.h>
typedef __half hipblasHalf;
#else
typedef uint16_t hipblasHalf;
#endif

#ifdef HIPBLAS_USE_HIP_BFLOAT16
#include <hip/hip_bfloat16.h>
typedef hip_bfloat16 hipblasBfloat16;
#else
typedef struct hipblasBfloat16 {
    uint16_t data;
} hipblasBfloat16;
#endif

#if hipblasVersionMajor == 2

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */
#if defined(ROCM_MATHLIBS_API_USE_HIP_COMPLEX)
#define FORGEBLAS_HIP_COMPLEX(Name, Real, Hips) typedef Hips Name;
#elif defined(__cplusplus)
#define FORGEBLAS_HIP_COMPLEX(Name, Real, Hips)                                                    \
    struct Name {                                                                                  \
        Real x, y;                                                                                 \
        Name() = default;                                                                          \
        Name(Real re, Real im = 0) : x(re), y(im) {}                                               \
        Real real() const { return x; }                                                            \
        Real imag() const { return y; }                                                            \
        void real(Real re) { x = re; }                                                             \
        void imag(Real im) { y = im; }                                                             \
    };
#else
#define FORGEBLAS_HIP_COMPLEX(Name, Real, Hips) typedef struct Name { Real x, y; } Name;
#endif
FORGEBLAS_HIP_COMPLEX(hipblasComplex, float, hipComplex)
FORGEBLAS_HIP_COMPLEX(hipblasDoubleComplex, double, hipDoubleComplex)
#undef FORGEBLAS_HIP_COMPLEX
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef HIPBLAS_V2
typedef hipDataType hipblasDatatype_t;
#define HIPBLAS_R_16F HIP_R_16F
#define HIPBLAS_R_32F HIP_R_32F
#define HIPBLAS_R_64F HIP_R_64F
#define HIPBLAS_C_16F HIP_C_16F
#define HIPBLAS_C_32F HIP_C_32F
#define HIPBLAS_C_64F HIP_C_64F
#define HIPBLAS_R_8I HIP_R_8I
#define HIPBLAS_R_8U HIP_R_8U
#define HIPBLAS_R_32I HIP_R_32I
#define HIPBLAS_R_32U HIP_R_32U
#define HIPBLAS_C_8I HIP_C_8I
#define HIPBLAS_C_8U HIP_C_8U
#define HIPBLAS_C_32I HIP_C_32I
#define HIPBLAS_C_32U HIP_C_32U
#define HIPBLAS_R_16B HIP_R_16BF
#define HIPBLAS_C_16B HIP_C_16BF
#else
typedef enum {
    HIPBLAS_R_16F = 150,
    HIPBLAS_R_32F = 151,
    HIPBLAS_R_64F = 152,
    HIPBLAS_C_16F = 153,
    HIPBLAS_C_32F = 154,
    HIPBLAS_C_64F = 155,
    HIPBLAS_R_8I = 160,
    HIPBLAS_R_8U = 161,
    HIPBLAS_R_32I = 162,
    HIPBLAS_R_32U = 163,
    HIPBLAS_C_8I = 164,
    HIPBLAS_C_8U = 165,
    HIPBLAS_C_32I = 166,
    HIPBLAS_C_32U = 167,
    HIPBLAS_R_16B = 168,
    HIPBLAS_C_16B = 169,
    HIPBLAS_DATATYPE_INVALID = 255
} hipblasDatatype_t;
#endif

#endif /* hipblasVersionMajor == 2 */

/* hipSOLVER's header declares these three too, unless their macros are set. */
#ifndef HIPBLAS_FILL_MODE_DECLARED
#define HIPBLAS_FILL_MODE_DECLARED
typedef enum {
    HIPBLAS_FILL_MODE_UPPER = 121,
    HIPBLAS_FILL_MODE_LOWER = 122,
    HIPBLAS_FILL_MODE_FULL = 123
} hipblasFillMode_t;
#endif

#ifndef HIPBLAS_DIAG_TYPE_DECLARED
#define HIPBLAS_DIAG_TYPE_DECLARED
typedef enum { HIPBLAS_DIAG_NON_UNIT = 131, HIPBLAS_DIAG_UNIT = 132 } hipblasDiagType_t;
#endif

#ifndef HIPBLAS_SIDE_MODE_DECLARED
#define HIPBLAS_SIDE_MODE_DECLARED
typedef enum {
    HIPBLAS_SIDE_LEFT = 141,
    HIPBLAS_SIDE_RIGHT = 142,
    HIPBLAS_SIDE_BOTH = 143
} hipblasSideMode_t;
#endif

typedef enum {
    HIPBLAS_POINTER_MODE_HOST = 0,
    HIPBLAS_POINTER_MODE_DEVICE = 1
} hipblasPointerMode_t;

typedef enum { HIPBLAS_ATOMICS_NOT_ALLOWED = 0, HIPBLAS_ATOMICS_ALLOWED = 1 } hipblasAtomicsMode_t;

/* All but the first two are cuBLAS's, and give HIPBLAS_STATUS_NOT_SUPPORTED. */
typedef enum {
    HIPBLAS_DEFAULT_MATH = 0,
    HIPBLAS_XF32_XDL_MATH = 1,
    HIPBLAS_PEDANTIC_MATH = 2,
    HIPBLAS_TF32_TENSOR_OP_MATH = 3,
    HIPBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 4,
    HIPBLAS_TENSOR_OP_MATH = 5
} hipblasMath_t;

typedef enum { HIPBLAS_GEMM_DEFAULT = 160 } hipblasGemmAlgo_t;

typedef enum {
    HIPBLAS_GEMM_FLAGS_NONE = 0x0,
    HIPBLAS_GEMM_FLAGS_USE_CU_EFFICIENCY = 0x2,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL = 0x4,
    HIPBLAS_GEMM_FLAGS_CHECK_SOLUTION_INDEX = 0x8,
    HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL_RNZ = 0x10
} hipblasGemmFlags_t;

typedef enum {
    HIPBLAS_MAJOR_VERSION = 0,
    HIPBLAS_MINOR_VERSION = 1,
    HIPBLAS_PATCH_LEVEL = 2
} hipblasLibraryProperty_t;

#endif
