/* The parameter lists of hipBLAS's GEMM and TRSM functions. T is the type of an element, Int that
 * of a size, and Type and Compute the enumerations of one of the two interfaces. */
#ifndef FORGEBLAS_HIPBLAS_PARAMETERS_H
#define FORGEBLAS_HIPBLAS_PARAMETERS_H

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */

#define FORGEBLAS_HIP_GEMM_SHAPE(Int)                                                              \
    hipblasHandle_t handle, hipblasOperation_t trans_a, hipblasOperation_t trans_b,                \
    Int m, Int n, Int k
#define FORGEBLAS_HIP_GEMM(T, Int)                                                                 \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const T* alpha, const T* a, Int lda, const T* b, Int ldb,       \
    const T* beta, T* c, Int ldc
#define FORGEBLAS_HIP_GEMM_BATCHED(T, Int)                                                         \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const T* alpha, const T* const a[], Int lda,                    \
    const T* const b[], Int ldb, const T* beta, T* const c[], Int ldc, Int batch_count
#define FORGEBLAS_HIP_GEMM_STRIDED(T, Int)                                                         \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const T* alpha, const T* a, Int lda, long long stride_a,        \
    const T* b, Int ldb, long long stride_b, const T* beta, T* c, Int ldc, long long stride_c,     \
    Int batch_count

#define FORGEBLAS_HIP_GEMM_EX(Type, Compute, Int)                                                  \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const void* alpha, const void* a, Type a_type, Int lda,         \
    const void* b, Type b_type, Int ldb, const void* beta, void* c, Type c_type, Int ldc,          \
    Compute compute_type, hipblasGemmAlgo_t algo
#define FORGEBLAS_HIP_GEMM_BATCHED_EX(Type, Compute, Int)                                          \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const void* alpha, const void* a[], Type a_type, Int lda,       \
    const void* b[], Type b_type, Int ldb, const void* beta, void* c[], Type c_type, Int ldc,      \
    Int batch_count, Compute compute_type, hipblasGemmAlgo_t algo
#define FORGEBLAS_HIP_GEMM_STRIDED_EX(Type, Compute, Int)                                          \
    FORGEBLAS_HIP_GEMM_SHAPE(Int), const void* alpha,                                              \
    const void* a, Type a_type, Int lda, hipblasStride stride_a,                                   \
    const void* b, Type b_type, Int ldb, hipblasStride stride_b, const void* beta,                 \
    void* c, Type c_type, Int ldc, hipblasStride stride_c,                                         \
    Int batch_count, Compute compute_type, hipblasGemmAlgo_t algo

#define FORGEBLAS_HIP_TRSM_SHAPE(Int)                                                              \
    hipblasHandle_t handle, hipblasSideMode_t side, hipblasFillMode_t uplo,                        \
    hipblasOperation_t trans_a, hipblasDiagType_t diag, Int m, Int n
#define FORGEBLAS_HIP_TRSM(T, Int)                                                                 \
    FORGEBLAS_HIP_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, T* b, Int ldb
#define FORGEBLAS_HIP_TRSM_BATCHED(T, Int)                                                         \
    FORGEBLAS_HIP_TRSM_SHAPE(Int), const T* alpha, const T* const a[], Int lda,                    \
    T* const b[], Int ldb, Int batch_count
#define FORGEBLAS_HIP_TRSM_STRIDED(T, Int)                                                         \
    FORGEBLAS_HIP_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, hipblasStride stride_a,    \
    T* b, Int ldb, hipblasStride stride_b, Int batch_count

#define FORGEBLAS_HIP_TRSM_EX(Type)                                                                \
    FORGEBLAS_HIP_TRSM_SHAPE(int), const void* alpha, void* a, int lda, void* b, int ldb,          \
    const void* inverses, int inverses_size, Type compute_type
#define FORGEBLAS_HIP_TRSM_BATCHED_EX(Type)                                                        \
    FORGEBLAS_HIP_TRSM_SHAPE(int), const void* alpha, void* a, int lda, void* b, int ldb,          \
    int batch_count, const void* inverses, int inverses_size, Type compute_type
#define FORGEBLAS_HIP_TRSM_STRIDED_EX(Type)                                                        \
    FORGEBLAS_HIP_TRSM_SHAPE(int), const void* alpha, void* a, int lda, hipblasStride stride_a,    \
    void* b, int ldb, hipblasStride stride_b, int batch_count,                                     \
    const void* inverses, int inverses_size, hipblasStride inverses_stride, Type compute_type

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
