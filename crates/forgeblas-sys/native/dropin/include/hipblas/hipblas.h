/* forgeblas in the place of hipBLAS. This is not AMD's header: it declares GEMM, TRSM, the handle
 * and the copies, so a program that needs more fails to build.
 *
 * Each function does what its namesake in <forgeblas/gemm.h>, <forgeblas/trsm.h> or
 * <forgeblas/handle.h> does. An Ex GEMM writes its result over C. */
#ifndef HIPBLAS_H
#define HIPBLAS_H

#include "hipblas-parameters.h"
#include "hipblas-types.h"

#ifdef __cplusplus
#define HIPBLAS_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define HIPBLAS_EXPORT __attribute__((visibility("default")))
#endif

HIPBLAS_EXPORT hipblasStatus_t hipblasCreate(hipblasHandle_t* handle);
HIPBLAS_EXPORT hipblasStatus_t hipblasDestroy(hipblasHandle_t handle);
HIPBLAS_EXPORT hipblasStatus_t hipblasSetStream(hipblasHandle_t handle, hipStream_t stream);
HIPBLAS_EXPORT hipblasStatus_t hipblasGetStream(hipblasHandle_t handle, hipStream_t* stream);
HIPBLAS_EXPORT hipblasStatus_t hipblasSetPointerMode(hipblasHandle_t handle,
                                                     hipblasPointerMode_t mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasGetPointerMode(hipblasHandle_t handle,
                                                     hipblasPointerMode_t* mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasSetAtomicsMode(hipblasHandle_t handle,
                                                     hipblasAtomicsMode_t mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasGetAtomicsMode(hipblasHandle_t handle,
                                                     hipblasAtomicsMode_t* mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasSetMathMode(hipblasHandle_t handle, hipblasMath_t mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasGetMathMode(hipblasHandle_t handle, hipblasMath_t* mode);
HIPBLAS_EXPORT hipblasStatus_t hipblasSetWorkspace(hipblasHandle_t handle, void* memory,
                                                   size_t size);

/* 10000 major + 100 minor + patch, of the release whose ABI this is. The handle may be null. */
HIPBLAS_EXPORT hipblasStatus_t hipblasGetVersion(hipblasHandle_t handle, int* version);
HIPBLAS_EXPORT hipblasStatus_t hipblasGetProperty(hipblasLibraryProperty_t property, int* value);
/* The name of the enumerator. */
HIPBLAS_EXPORT const char* hipblasStatusToString(hipblasStatus_t status);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names */
/* clang-format off */

/* hipblas{Set,Get}{Vector,Matrix}[Async] */
#define FORGEBLAS_DECLARE_COPIES(Way)                                                              \
    HIPBLAS_EXPORT hipblasStatus_t hipblas##Way##Vector(                                           \
        int n, int element_size, const void* from, int from_step, void* to, int to_step);          \
    HIPBLAS_EXPORT hipblasStatus_t hipblas##Way##VectorAsync(                                      \
        int n, int element_size, const void* from, int from_step, void* to, int to_step,           \
        hipStream_t stream);                                                                       \
    HIPBLAS_EXPORT hipblasStatus_t hipblas##Way##Matrix(                                           \
        int rows, int columns, int element_size, const void* from, int from_ld,                    \
        void* to, int to_ld);                                                                      \
    HIPBLAS_EXPORT hipblasStatus_t hipblas##Way##MatrixAsync(                                      \
        int rows, int columns, int element_size, const void* from, int from_ld,                    \
        void* to, int to_ld, hipStream_t stream);

FORGEBLAS_DECLARE_COPIES(Set)
FORGEBLAS_DECLARE_COPIES(Get)

/* hipblas{H,S,D,C,Z}gemm and hipblas{S,D,C,Z}trsm, each [Batched|StridedBatched][_64] */
#define FORGEBLAS_DECLARE_FORMS(name, KIND, suffix, T, Int)                                        \
    HIPBLAS_EXPORT hipblasStatus_t name##suffix(FORGEBLAS_HIP_##KIND(T, Int));                     \
    HIPBLAS_EXPORT hipblasStatus_t name##Batched##suffix(FORGEBLAS_HIP_##KIND##_BATCHED(T, Int));  \
    HIPBLAS_EXPORT hipblasStatus_t name##StridedBatched##suffix(                                   \
        FORGEBLAS_HIP_##KIND##_STRIDED(T, Int));
#define FORGEBLAS_DECLARE_TYPED(X, v2, T)                                                          \
    FORGEBLAS_DECLARE_FORMS(hipblas##X##gemm, GEMM, v2, T, int)                                    \
    FORGEBLAS_DECLARE_FORMS(hipblas##X##gemm, GEMM, v2##_64, T, int64_t)                           \
    FORGEBLAS_DECLARE_FORMS(hipblas##X##trsm, TRSM, v2, T, int)                                    \
    FORGEBLAS_DECLARE_FORMS(hipblas##X##trsm, TRSM, v2##_64, T, int64_t)

/* hipblasGemm[Batched|StridedBatched]Ex[WithFlags][_64] and hipblasTrsm[Batched|StridedBatched]Ex.
 * SYMBOL(name, suffix) may give a function the symbol of another. */
#define FORGEBLAS_DECLARE_GEMM_EX(name, v2, suffix, SYMBOL, ...)                                   \
    HIPBLAS_EXPORT hipblasStatus_t name##v2##suffix(__VA_ARGS__) SYMBOL(name, suffix);             \
    HIPBLAS_EXPORT hipblasStatus_t name##WithFlags##v2##suffix(                                    \
        __VA_ARGS__, hipblasGemmFlags_t flags) SYMBOL(name##WithFlags, suffix);
#define FORGEBLAS_DECLARE_EX_FORM(Form, FORM, v2, SYMBOL, Type, Compute)                           \
    FORGEBLAS_DECLARE_GEMM_EX(hipblasGemm##Form, v2, , SYMBOL,                                     \
                              FORGEBLAS_HIP_GEMM_##FORM(Type, Compute, int))                       \
    FORGEBLAS_DECLARE_GEMM_EX(hipblasGemm##Form, v2, _64, SYMBOL,                                  \
                              FORGEBLAS_HIP_GEMM_##FORM(Type, Compute, int64_t))                   \
    HIPBLAS_EXPORT hipblasStatus_t hipblasTrsm##Form##v2(FORGEBLAS_HIP_TRSM_##FORM(Type))          \
        SYMBOL(hipblasTrsm##Form, );
#define FORGEBLAS_DECLARE_EX(...)                                                                  \
    FORGEBLAS_DECLARE_EX_FORM(Ex, EX, __VA_ARGS__)                                                 \
    FORGEBLAS_DECLARE_EX_FORM(BatchedEx, BATCHED_EX, __VA_ARGS__)                                  \
    FORGEBLAS_DECLARE_EX_FORM(StridedBatchedEx, STRIDED_EX, __VA_ARGS__)
#define FORGEBLAS_OWN_SYMBOL(name, suffix)
#define FORGEBLAS_V2_SYMBOL(name, suffix) __asm__(#name "_v2" #suffix)

FORGEBLAS_DECLARE_FORMS(hipblasHgemm, GEMM, , hipblasHalf, int)
FORGEBLAS_DECLARE_FORMS(hipblasHgemm, GEMM, _64, hipblasHalf, int64_t)
FORGEBLAS_DECLARE_TYPED(S, , float)
FORGEBLAS_DECLARE_TYPED(D, , double)

#if hipblasVersionMajor == 3
FORGEBLAS_DECLARE_TYPED(C, , hipComplex)
FORGEBLAS_DECLARE_TYPED(Z, , hipDoubleComplex)
FORGEBLAS_DECLARE_EX(, FORGEBLAS_OWN_SYMBOL, hipDataType, hipblasComputeType_t)
#else
/* hipBLAS 2 exports the second interface with _v2 in its names. */
FORGEBLAS_DECLARE_TYPED(C, _v2, hipComplex)
FORGEBLAS_DECLARE_TYPED(Z, _v2, hipDoubleComplex)
FORGEBLAS_DECLARE_EX(_v2, FORGEBLAS_OWN_SYMBOL, hipDataType, hipblasComputeType_t)
#ifdef HIPBLAS_V2
/* Both kinds of complex number have one layout, so only the Ex functions need other symbols. */
FORGEBLAS_DECLARE_TYPED(C, , hipComplex)
FORGEBLAS_DECLARE_TYPED(Z, , hipDoubleComplex)
FORGEBLAS_DECLARE_EX(, FORGEBLAS_V2_SYMBOL, hipDataType, hipblasComputeType_t)
#else
FORGEBLAS_DECLARE_TYPED(C, , hipblasComplex)
FORGEBLAS_DECLARE_TYPED(Z, , hipblasDoubleComplex)
FORGEBLAS_DECLARE_EX(, FORGEBLAS_OWN_SYMBOL, hipblasDatatype_t, hipblasDatatype_t)
#endif
#endif

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#undef FORGEBLAS_V2_SYMBOL
#undef FORGEBLAS_OWN_SYMBOL
#undef FORGEBLAS_DECLARE_EX
#undef FORGEBLAS_DECLARE_EX_FORM
#undef FORGEBLAS_DECLARE_GEMM_EX
#undef FORGEBLAS_DECLARE_TYPED
#undef FORGEBLAS_DECLARE_FORMS
#undef FORGEBLAS_DECLARE_COPIES

#endif
