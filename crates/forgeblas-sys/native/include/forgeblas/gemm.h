/* The 65 GEMM functions. Matrices are column-major and on the device.
 *
 * Every function computes alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n.
 * With beta 0, C is not read. With alpha 0 or k 0, A and B are not.
 *
 *   _batched          takes device arrays of device pointers
 *   _strided_batched  takes matrices that lie a stride of elements apart
 *   _64               takes 64-bit sizes */
#ifndef FORGEBLAS_GEMM_H
#define FORGEBLAS_GEMM_H

#include "types.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */

/* rocblas_{h,s,d,c,z}gemm[_batched|_strided_batched][_64]: the result replaces C. */
#define FORGEBLAS_DECLARE_GEMM(x, T, suffix, Int)                                                  \
    FORGEBLAS_API rocblas_status rocblas_##x##gemm##suffix(                                        \
        rocblas_handle handle, rocblas_operation trans_a, rocblas_operation trans_b,               \
        Int m, Int n, Int k, const T* alpha, const T* a, Int lda, const T* b, Int ldb,             \
        const T* beta, T* c, Int ldc);                                                             \
    FORGEBLAS_API rocblas_status rocblas_##x##gemm_batched##suffix(                                \
        rocblas_handle handle, rocblas_operation trans_a, rocblas_operation trans_b,               \
        Int m, Int n, Int k, const T* alpha, const T* const a[], Int lda,                          \
        const T* const b[], Int ldb, const T* beta, T* const c[], Int ldc, Int batch_count);       \
    FORGEBLAS_API rocblas_status rocblas_##x##gemm_strided_batched##suffix(                        \
        rocblas_handle handle, rocblas_operation trans_a, rocblas_operation trans_b,               \
        Int m, Int n, Int k, const T* alpha, const T* a, Int lda, rocblas_stride stride_a,         \
        const T* b, Int ldb, rocblas_stride stride_b,                                              \
        const T* beta, T* c, Int ldc, rocblas_stride stride_c, Int batch_count);

/* rocblas_{s,d,c,z}gemmt[_batched|_strided_batched][_64]: C is n by n, and only its `uplo`
 * triangle is read and written. */
#define FORGEBLAS_DECLARE_GEMMT(x, T, suffix, Int)                                                 \
    FORGEBLAS_API rocblas_status rocblas_##x##gemmt##suffix(                                       \
        rocblas_handle handle, rocblas_fill uplo, rocblas_operation trans_a,                       \
        rocblas_operation trans_b, Int n, Int k, const T* alpha, const T* a, Int lda,              \
        const T* b, Int ldb, const T* beta, T* c, Int ldc);                                        \
    FORGEBLAS_API rocblas_status rocblas_##x##gemmt_batched##suffix(                               \
        rocblas_handle handle, rocblas_fill uplo, rocblas_operation trans_a,                       \
        rocblas_operation trans_b, Int n, Int k, const T* alpha, const T* const a[], Int lda,      \
        const T* const b[], Int ldb, const T* beta, T* const c[], Int ldc, Int batch_count);       \
    FORGEBLAS_API rocblas_status rocblas_##x##gemmt_strided_batched##suffix(                       \
        rocblas_handle handle, rocblas_fill uplo, rocblas_operation trans_a,                       \
        rocblas_operation trans_b, Int n, Int k, const T* alpha,                                   \
        const T* a, Int lda, rocblas_stride stride_a, const T* b, Int ldb, rocblas_stride stride_b,\
        const T* beta, T* c, Int ldc, rocblas_stride stride_c, Int batch_count);

/* rocblas_gemm[_batched|_strided_batched]_ex[_64]: the result goes to D, which may be C.
 * alpha and beta have the compute type.
 *
 *   A and B    C and D        compute
 *   f16_r      f16_r          f16_r or f32_r
 *   f16_r      f32_r          f32_r
 *   bf16_r     bf16_r, f32_r  f32_r
 *   i8_r       i32_r          i32_r
 *   f32_r, f64_r, f32_c or f64_c throughout
 *
 * With rocblas_gemm_algo_solution_index, a positive `solution_index` names the solution to run. */
#define FORGEBLAS_EX_OPERANDS(Int)                                                                 \
    rocblas_handle handle, rocblas_operation trans_a, rocblas_operation trans_b,                   \
    Int m, Int n, Int k, const void* alpha,                                                        \
    const void* a, rocblas_datatype a_type, Int lda,                                               \
    const void* b, rocblas_datatype b_type, Int ldb, const void* beta,                             \
    const void* c, rocblas_datatype c_type, Int ldc,                                               \
    void* d, rocblas_datatype d_type, Int ldd
#define FORGEBLAS_STRIDED_EX_OPERANDS(Int)                                                         \
    rocblas_handle handle, rocblas_operation trans_a, rocblas_operation trans_b,                   \
    Int m, Int n, Int k, const void* alpha,                                                        \
    const void* a, rocblas_datatype a_type, Int lda, rocblas_stride stride_a,                      \
    const void* b, rocblas_datatype b_type, Int ldb, rocblas_stride stride_b, const void* beta,    \
    const void* c, rocblas_datatype c_type, Int ldc, rocblas_stride stride_c,                      \
    void* d, rocblas_datatype d_type, Int ldd, rocblas_stride stride_d
#define FORGEBLAS_DECLARE_EX(suffix, Int)                                                          \
    FORGEBLAS_API rocblas_status rocblas_gemm_ex##suffix(                                          \
        FORGEBLAS_EX_OPERANDS(Int), rocblas_datatype compute_type,                                 \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags);                           \
    FORGEBLAS_API rocblas_status rocblas_gemm_batched_ex##suffix(                                  \
        FORGEBLAS_EX_OPERANDS(Int), Int batch_count, rocblas_datatype compute_type,                \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags);                           \
    FORGEBLAS_API rocblas_status rocblas_gemm_strided_batched_ex##suffix(                          \
        FORGEBLAS_STRIDED_EX_OPERANDS(Int), Int batch_count, rocblas_datatype compute_type,        \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags);

#define FORGEBLAS_DECLARE_ALL(suffix, Int)                                                         \
    FORGEBLAS_DECLARE_GEMM(h, rocblas_half, suffix, Int)                                           \
    FORGEBLAS_DECLARE_GEMM(s, float, suffix, Int)                                                  \
    FORGEBLAS_DECLARE_GEMM(d, double, suffix, Int)                                                 \
    FORGEBLAS_DECLARE_GEMM(c, rocblas_float_complex, suffix, Int)                                  \
    FORGEBLAS_DECLARE_GEMM(z, rocblas_double_complex, suffix, Int)                                 \
    FORGEBLAS_DECLARE_GEMMT(s, float, suffix, Int)                                                 \
    FORGEBLAS_DECLARE_GEMMT(d, double, suffix, Int)                                                \
    FORGEBLAS_DECLARE_GEMMT(c, rocblas_float_complex, suffix, Int)                                 \
    FORGEBLAS_DECLARE_GEMMT(z, rocblas_double_complex, suffix, Int)                                \
    FORGEBLAS_DECLARE_EX(suffix, Int)

FORGEBLAS_DECLARE_ALL(, rocblas_int)
FORGEBLAS_DECLARE_ALL(_64, int64_t)

/* The indices of the solutions that can run a call. With a null `list`, `size` receives their
 * number. Otherwise `size` is the room in `list`, and receives the number written. */
FORGEBLAS_API rocblas_status rocblas_gemm_ex_get_solutions(
    FORGEBLAS_EX_OPERANDS(rocblas_int), rocblas_datatype compute_type,
    rocblas_gemm_algo algo, uint32_t flags, rocblas_int* list, rocblas_int* size);
FORGEBLAS_API rocblas_status rocblas_gemm_batched_ex_get_solutions(
    FORGEBLAS_EX_OPERANDS(rocblas_int), rocblas_int batch_count, rocblas_datatype compute_type,
    rocblas_gemm_algo algo, uint32_t flags, rocblas_int* list, rocblas_int* size);
FORGEBLAS_API rocblas_status rocblas_gemm_strided_batched_ex_get_solutions(
    FORGEBLAS_STRIDED_EX_OPERANDS(rocblas_int), rocblas_int batch_count,
    rocblas_datatype compute_type, rocblas_gemm_algo algo, uint32_t flags,
    rocblas_int* list, rocblas_int* size);

/* The same for every call with these types, whatever its shape. */
FORGEBLAS_API rocblas_status rocblas_gemm_ex_get_solutions_by_type(
    rocblas_handle handle, rocblas_datatype input_type, rocblas_datatype output_type,
    rocblas_datatype compute_type, uint32_t flags, rocblas_int* list, rocblas_int* size);
FORGEBLAS_API rocblas_status rocblas_gemm_batched_ex_get_solutions_by_type(
    rocblas_handle handle, rocblas_datatype input_type, rocblas_datatype output_type,
    rocblas_datatype compute_type, uint32_t flags, rocblas_int* list, rocblas_int* size);

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#undef FORGEBLAS_DECLARE_ALL
#undef FORGEBLAS_DECLARE_EX
#undef FORGEBLAS_DECLARE_GEMMT
#undef FORGEBLAS_DECLARE_GEMM

#endif
