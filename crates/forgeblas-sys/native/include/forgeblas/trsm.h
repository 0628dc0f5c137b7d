/* The 27 triangular solves. Matrices are column-major and on the device.
 *
 * Every function overwrites the m by n matrix B with the X for which
 *
 *   op(A) X = alpha B   with rocblas_side_left:  A is m by m
 *   X op(A) = alpha B   with rocblas_side_right: A is n by n
 *
 * Only the `uplo` triangle of A is read, and with rocblas_diagonal_unit not its diagonal. With
 * alpha 0, X is 0 whatever A and B hold. A zero on the diagonal is no error: it gives infinities
 * or NaN. The suffixes mean what they do in "gemm.h". */
#ifndef FORGEBLAS_TRSM_H
#define FORGEBLAS_TRSM_H

#include "types.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */

#define FORGEBLAS_TRSM_SHAPE(Int)                                                                  \
    rocblas_handle handle, rocblas_side side, rocblas_fill uplo, rocblas_operation trans_a,        \
    rocblas_diagonal diag, Int m, Int n

/* rocblas_{s,d,c,z}trsm[_batched|_strided_batched][_64] */
#define FORGEBLAS_DECLARE_TRSM(x, T, suffix, Int)                                                  \
    FORGEBLAS_API rocblas_status rocblas_##x##trsm##suffix(                                        \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, T* b, Int ldb);            \
    FORGEBLAS_API rocblas_status rocblas_##x##trsm_batched##suffix(                                \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* const a[], Int lda,                    \
        T* const b[], Int ldb, Int batch_count);                                                   \
    FORGEBLAS_API rocblas_status rocblas_##x##trsm_strided_batched##suffix(                        \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, rocblas_stride stride_a,   \
        T* b, Int ldb, rocblas_stride stride_b, Int batch_count);

#define FORGEBLAS_DECLARE_ALL(suffix, Int)                                                         \
    FORGEBLAS_DECLARE_TRSM(s, float, suffix, Int)                                                  \
    FORGEBLAS_DECLARE_TRSM(d, double, suffix, Int)                                                 \
    FORGEBLAS_DECLARE_TRSM(c, rocblas_float_complex, suffix, Int)                                  \
    FORGEBLAS_DECLARE_TRSM(z, rocblas_double_complex, suffix, Int)

FORGEBLAS_DECLARE_ALL(, rocblas_int)
FORGEBLAS_DECLARE_ALL(_64, int64_t)

/* The same, where `compute_type` is the type of alpha, A and B: f32_r, f64_r, f32_c or f64_c.
 * `inverses` offers rocBLAS the inverted blocks of A's diagonal. Here it is never read. */
FORGEBLAS_API rocblas_status rocblas_trsm_ex(
    FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha, const void* a, rocblas_int lda,
    void* b, rocblas_int ldb, const void* inverses, rocblas_int inverses_size,
    rocblas_datatype compute_type);
FORGEBLAS_API rocblas_status rocblas_trsm_batched_ex(
    FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha, const void* a, rocblas_int lda,
    void* b, rocblas_int ldb, rocblas_int batch_count,
    const void* inverses, rocblas_int inverses_size, rocblas_datatype compute_type);
FORGEBLAS_API rocblas_status rocblas_trsm_strided_batched_ex(
    FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha,
    const void* a, rocblas_int lda, rocblas_stride stride_a,
    void* b, rocblas_int ldb, rocblas_stride stride_b, rocblas_int batch_count,
    const void* inverses, rocblas_int inverses_size, rocblas_stride inverses_stride,
    rocblas_datatype compute_type);

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#undef FORGEBLAS_DECLARE_ALL
#undef FORGEBLAS_DECLARE_TRSM

#endif
