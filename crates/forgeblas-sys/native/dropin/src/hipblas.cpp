// <hipblas/hipblas.h>: each function translates its arguments, and calls its namesake in rocBLAS.

#include "translation.h"

using forgeblas::hipblas::status_of;
using forgeblas::hipblas::Translation;

namespace {

template <class Theirs, class Ours>
hipblasStatus_t set_mode(rocblas_status (*set)(rocblas_handle, Theirs), hipblasHandle_t handle,
                         Ours mode) {
    Translation t;
    return t.call(set, handle, t(mode));
}

template <class Theirs, class Ours>
hipblasStatus_t get_mode(rocblas_status (*get)(rocblas_handle, Theirs*), hipblasHandle_t handle,
                         Ours* mode) {
    Theirs found{};
    const rocblas_status status =
        get(static_cast<rocblas_handle>(handle), mode != nullptr ? &found : nullptr);
    if (status == rocblas_status_success && mode != nullptr) {
        *mode = static_cast<Ours>(found);
    }
    return status_of(status);
}

} // namespace

hipblasStatus_t hipblasCreate(hipblasHandle_t* handle) {
    if (handle == nullptr) {
        return HIPBLAS_STATUS_HANDLE_IS_NULLPTR;
    }
    rocblas_handle made = nullptr;
    const rocblas_status status = rocblas_create_handle(&made);
    *handle = made;
    return status_of(status);
}

hipblasStatus_t hipblasDestroy(hipblasHandle_t handle) {
    return Translation().call(rocblas_destroy_handle, handle);
}

hipblasStatus_t hipblasSetStream(hipblasHandle_t handle, hipStream_t stream) {
    return Translation().call(rocblas_set_stream, handle, stream);
}

hipblasStatus_t hipblasGetStream(hipblasHandle_t handle, hipStream_t* stream) {
    return Translation().call(rocblas_get_stream, handle, stream);
}

hipblasStatus_t hipblasSetPointerMode(hipblasHandle_t handle, hipblasPointerMode_t mode) {
    return set_mode(rocblas_set_pointer_mode, handle, mode);
}

hipblasStatus_t hipblasGetPointerMode(hipblasHandle_t handle, hipblasPointerMode_t* mode) {
    return get_mode(rocblas_get_pointer_mode, handle, mode);
}

hipblasStatus_t hipblasSetAtomicsMode(hipblasHandle_t handle, hipblasAtomicsMode_t mode) {
    return set_mode(rocblas_set_atomics_mode, handle, mode);
}

hipblasStatus_t hipblasGetAtomicsMode(hipblasHandle_t handle, hipblasAtomicsMode_t* mode) {
    return get_mode(rocblas_get_atomics_mode, handle, mode);
}

hipblasStatus_t hipblasSetMathMode(hipblasHandle_t handle, hipblasMath_t mode) {
    return set_mode(rocblas_set_math_mode, handle, mode);
}

hipblasStatus_t hipblasGetMathMode(hipblasHandle_t handle, hipblasMath_t* mode) {
    return get_mode(rocblas_get_math_mode, handle, mode);
}

hipblasStatus_t hipblasSetWorkspace(hipblasHandle_t handle, void* memory, size_t size) {
    return Translation().call(rocblas_set_workspace, handle, memory, size);
}

hipblasStatus_t hipblasGetVersion(hipblasHandle_t /*handle*/, int* version) {
    if (version == nullptr) {
        return HIPBLAS_STATUS_INVALID_VALUE;
    }
    *version = 10000 * hipblasVersionMajor + 100 * hipblasVersionMinor + hipblasVersionPatch;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasGetProperty(hipblasLibraryProperty_t property, int* value) {
    static constexpr int parts[] = {hipblasVersionMajor, hipblasVersionMinor, hipblasVersionPatch};
    if (value == nullptr || static_cast<uint32_t>(property) > HIPBLAS_PATCH_LEVEL) {
        return HIPBLAS_STATUS_INVALID_VALUE;
    }
    *value = parts[property];
    return HIPBLAS_STATUS_SUCCESS;
}

const char* hipblasStatusToString(hipblasStatus_t status) {
    static constexpr const char* names[] = {
        "HIPBLAS_STATUS_SUCCESS",        "HIPBLAS_STATUS_NOT_INITIALIZED",
        "HIPBLAS_STATUS_ALLOC_FAILED",   "HIPBLAS_STATUS_INVALID_VALUE",
        "HIPBLAS_STATUS_MAPPING_ERROR",  "HIPBLAS_STATUS_EXECUTION_FAILED",
        "HIPBLAS_STATUS_INTERNAL_ERROR", "HIPBLAS_STATUS_NOT_SUPPORTED",
        "HIPBLAS_STATUS_ARCH_MISMATCH",  "HIPBLAS_STATUS_HANDLE_IS_NULLPTR",
        "HIPBLAS_STATUS_INVALID_ENUM",   "HIPBLAS_STATUS_UNKNOWN",
    };
    return static_cast<uint32_t>(status) <= HIPBLAS_STATUS_UNKNOWN
               ? names[status]
               : "<undefined hipblasStatus_t value>";
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names
// clang-format off

#define FORWARD(name, parameters, ...)                                                             \
    hipblasStatus_t name parameters {                                                              \
        Translation t;                                                                             \
        return t.call(__VA_ARGS__);                                                                \
    }

#define VECTOR int n, int element_size, const void* from, int from_step, void* to, int to_step
#define MATRIX                                                                                     \
    int rows, int columns, int element_size, const void* from, int from_ld, void* to, int to_ld
#define DEFINE_COPIES(Way, way)                                                                    \
    FORWARD(hipblas##Way##Vector, (VECTOR), rocblas_##way##_vector,                                \
            n, element_size, from, from_step, to, to_step)                                         \
    FORWARD(hipblas##Way##VectorAsync, (VECTOR, hipStream_t stream),                               \
            rocblas_##way##_vector_async, n, element_size, from, from_step, to, to_step, stream)   \
    FORWARD(hipblas##Way##Matrix, (MATRIX), rocblas_##way##_matrix,                                \
            rows, columns, element_size, from, from_ld, to, to_ld)                                 \
    FORWARD(hipblas##Way##MatrixAsync, (MATRIX, hipStream_t stream),                               \
            rocblas_##way##_matrix_async,                                                          \
            rows, columns, element_size, from, from_ld, to, to_ld, stream)

DEFINE_COPIES(Set, set)
DEFINE_COPIES(Get, get)

// These name the parameters of the function that they appear in.
#define GEMM_START handle, t(trans_a), t(trans_b), m, n, k, alpha
#define TRSM_START handle, t(side), t(uplo), t(trans_a), t(diag), m, n, alpha
#define GEMM_REST a, lda, b, ldb, beta, c, ldc
#define TRSM_REST a, lda, b, ldb
#define GEMM_STRIDED_REST a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c
#define TRSM_STRIDED_REST a, lda, stride_a, b, ldb, stride_b

#define DEFINE_FORMS(name, theirs, KIND, v2, suffix, T, Int)                                       \
    FORWARD(name##v2##suffix, (FORGEBLAS_HIP_##KIND(T, Int)),                                      \
            theirs##suffix, KIND##_START, KIND##_REST)                                             \
    FORWARD(name##Batched##v2##suffix, (FORGEBLAS_HIP_##KIND##_BATCHED(T, Int)),                   \
            theirs##_batched##suffix, KIND##_START, KIND##_REST, batch_count)                      \
    FORWARD(name##StridedBatched##v2##suffix, (FORGEBLAS_HIP_##KIND##_STRIDED(T, Int)),            \
            theirs##_strided_batched##suffix, KIND##_START, KIND##_STRIDED_REST, batch_count)
#define DEFINE_TYPED(X, x, v2, T)                                                                  \
    DEFINE_FORMS(hipblas##X##gemm, rocblas_##x##gemm, GEMM, v2, , T, int)                          \
    DEFINE_FORMS(hipblas##X##gemm, rocblas_##x##gemm, GEMM, v2, _64, T, int64_t)                   \
    DEFINE_FORMS(hipblas##X##trsm, rocblas_##x##trsm, TRSM, v2, , T, int)                          \
    DEFINE_FORMS(hipblas##X##trsm, rocblas_##x##trsm, TRSM, v2, _64, T, int64_t)

// C is also rocBLAS's D.
#define EX_REST a, of.a, lda, b, of.b, ldb, beta, c, of.c, ldc, c, of.c, ldc
#define BATCHED_EX_REST EX_REST, batch_count
#define STRIDED_EX_REST                                                                            \
    a, of.a, lda, stride_a, b, of.b, ldb, stride_b, beta,                                          \
    c, of.c, ldc, stride_c, c, of.c, ldc, stride_c, batch_count

#define FORWARD_GEMM_EX(name, parameters, theirs, FORM, flags)                                     \
    hipblasStatus_t name parameters {                                                              \
        Translation t;                                                                             \
        const Translation::Types of = t.types(a_type, b_type, c_type, compute_type);               \
        return t.call(theirs, GEMM_START, FORM##_REST, of.compute, t(algo), 0, t(flags));          \
    }
#define DEFINE_GEMM_EX(name, theirs, FORM, v2, suffix, ...)                                        \
    FORWARD_GEMM_EX(name##v2##suffix, (FORGEBLAS_HIP_GEMM_##FORM(__VA_ARGS__)),                    \
                    theirs##suffix, FORM, HIPBLAS_GEMM_FLAGS_NONE)                                 \
    FORWARD_GEMM_EX(name##WithFlags##v2##suffix,                                                   \
                    (FORGEBLAS_HIP_GEMM_##FORM(__VA_ARGS__), hipblasGemmFlags_t flags),            \
                    theirs##suffix, FORM, flags)
#define DEFINE_GEMMS_EX(v2, suffix, ...)                                                           \
    DEFINE_GEMM_EX(hipblasGemmEx, rocblas_gemm_ex, EX, v2, suffix, __VA_ARGS__)                    \
    DEFINE_GEMM_EX(hipblasGemmBatchedEx, rocblas_gemm_batched_ex, BATCHED_EX,                      \
                   v2, suffix, __VA_ARGS__)                                                        \
    DEFINE_GEMM_EX(hipblasGemmStridedBatchedEx, rocblas_gemm_strided_batched_ex, STRIDED_EX,       \
                   v2, suffix, __VA_ARGS__)
#define DEFINE_EX(v2, Type, Compute)                                                               \
    DEFINE_GEMMS_EX(v2, , Type, Compute, int)                                                      \
    DEFINE_GEMMS_EX(v2, _64, Type, Compute, int64_t)                                               \
    FORWARD(hipblasTrsmEx##v2, (FORGEBLAS_HIP_TRSM_EX(Type)), rocblas_trsm_ex,                     \
            TRSM_START, TRSM_REST, inverses, inverses_size, t.type(compute_type))                  \
    FORWARD(hipblasTrsmBatchedEx##v2, (FORGEBLAS_HIP_TRSM_BATCHED_EX(Type)),                       \
            rocblas_trsm_batched_ex, TRSM_START, TRSM_REST, batch_count,                           \
            inverses, inverses_size, t.type(compute_type))                                         \
    FORWARD(hipblasTrsmStridedBatchedEx##v2, (FORGEBLAS_HIP_TRSM_STRIDED_EX(Type)),                \
            rocblas_trsm_strided_batched_ex, TRSM_START, TRSM_STRIDED_REST, batch_count,           \
            inverses, inverses_size, inverses_stride, t.type(compute_type))

DEFINE_FORMS(hipblasHgemm, rocblas_hgemm, GEMM, , , hipblasHalf, int)
DEFINE_FORMS(hipblasHgemm, rocblas_hgemm, GEMM, , _64, hipblasHalf, int64_t)
DEFINE_TYPED(S, s, , float)
DEFINE_TYPED(D, d, , double)

#if hipblasVersionMajor == 3
DEFINE_TYPED(C, c, , hipComplex)
DEFINE_TYPED(Z, z, , hipDoubleComplex)
DEFINE_EX(, hipDataType, hipblasComputeType_t)
#else
DEFINE_TYPED(C, c, , hipblasComplex)
DEFINE_TYPED(Z, z, , hipblasDoubleComplex)
DEFINE_EX(, hipblasDatatype_t, hipblasDatatype_t)
DEFINE_TYPED(C, c, _v2, hipComplex)
DEFINE_TYPED(Z, z, _v2, hipDoubleComplex)
DEFINE_EX(_v2, hipDataType, hipblasComputeType_t)
#endif

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
