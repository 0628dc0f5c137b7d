// <forgeblas/gemm.h>: each function only describes its arguments as a Call.

#include "call.h"

namespace forgeblas {
namespace {

struct Shape {
    rocblas_operation op_a, op_b;
    int64_t m, n, k;
};

struct Batch {
    int64_t count = 1;
    bool pointer_arrays = false;
};

// Inlining it into every function would only slow the build.
[[gnu::noinline]] Call typed_call(rocblas_datatype type, Shape shape, const void* alpha, Operand a,
                                  Operand b, const void* beta, Operand c, Batch batch) {
    Call call;
    Problem& p = call.problem;
    p.types = {type, type, type};
    p.op_a = shape.op_a;
    p.op_b = shape.op_b;
    p.m = shape.m;
    p.n = shape.n;
    p.k = shape.k;
    p.batch_count = batch.count;
    p.pointer_arrays = batch.pointer_arrays;
    p.a = a;
    p.b = b;
    p.c = p.d = c;
    call.alpha = alpha;
    call.beta = beta;
    return call;
}

Call triangular(rocblas_fill uplo, Call call) {
    call.is_gemmt = true;
    call.problem.fill = uplo;
    return call;
}

/// The types of A, B, C and D, and the compute type.
struct ExTypes {
    rocblas_datatype a, b, c, d, compute;
};

[[gnu::noinline]] Call ex_call(Call call, Operand d, ExTypes types) {
    call.is_ex = true;
    call.problem.d = d;
    call.problem.types = {types.a, types.d, types.compute};
    call.b_type = types.b;
    call.c_type = types.c;
    return call;
}

rocblas_status run_ex(rocblas_handle handle, Call call, rocblas_gemm_algo algo,
                      int32_t solution_index, uint32_t flags) {
    call.solution_index = algo == rocblas_gemm_algo_solution_index ? solution_index : 0;
    call.flags = flags;
    return run(handle, call);
}

} // namespace
} // namespace forgeblas

using namespace forgeblas;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists
// clang-format off

// These name the parameters of the function that they appear in.
#define CALL(type, m, batch)                                                                       \
    typed_call(type, {trans_a, trans_b, m, n, k}, alpha, operand(a, lda), operand(b, ldb),         \
               beta, operand(c, ldc), batch)
#define STRIDED_CALL(type, m)                                                                      \
    typed_call(type, {trans_a, trans_b, m, n, k}, alpha, operand(a, lda, stride_a),                \
               operand(b, ldb, stride_b), beta, operand(c, ldc, stride_c), Batch{batch_count})
#define POINTER_ARRAYS (Batch{batch_count, true})
#define EX_CALL(batch)                                                                             \
    ex_call(CALL(a_type, m, batch), operand(d, ldd), {a_type, b_type, c_type, d_type, compute_type})
#define STRIDED_EX_CALL                                                                            \
    ex_call(STRIDED_CALL(a_type, m), operand(d, ldd, stride_d),                                    \
            {a_type, b_type, c_type, d_type, compute_type})

#define GEMM_SHAPE(Int) rocblas_operation trans_a, rocblas_operation trans_b, Int m, Int n, Int k
#define GEMMT_SHAPE(Int)                                                                           \
    rocblas_fill uplo, rocblas_operation trans_a, rocblas_operation trans_b, Int n, Int k
#define GEMM_FINISH(call) call
#define GEMMT_FINISH(call) triangular(uplo, call)

#define DEFINE_FORMS(name, suffix, Int, T, type, KIND, m)                                          \
    rocblas_status name##suffix(                                                                   \
        rocblas_handle handle, KIND##_SHAPE(Int), const T* alpha, const T* a, Int lda,             \
        const T* b, Int ldb, const T* beta, T* c, Int ldc) {                                       \
        return run(handle, KIND##_FINISH(CALL(type, m, Batch{})));                                 \
    }                                                                                              \
    rocblas_status name##_batched##suffix(                                                         \
        rocblas_handle handle, KIND##_SHAPE(Int), const T* alpha, const T* const a[], Int lda,     \
        const T* const b[], Int ldb, const T* beta, T* const c[], Int ldc, Int batch_count) {      \
        return run(handle, KIND##_FINISH(CALL(type, m, POINTER_ARRAYS)));                          \
    }                                                                                              \
    rocblas_status name##_strided_batched##suffix(                                                 \
        rocblas_handle handle, KIND##_SHAPE(Int), const T* alpha,                                  \
        const T* a, Int lda, rocblas_stride stride_a, const T* b, Int ldb, rocblas_stride stride_b,\
        const T* beta, T* c, Int ldc, rocblas_stride stride_c, Int batch_count) {                  \
        return run(handle, KIND##_FINISH(STRIDED_CALL(type, m)));                                  \
    }

#define DEFINE_TYPED(name, T, type, KIND, m)                                                       \
    DEFINE_FORMS(name, , rocblas_int, T, type, KIND, m)                                            \
    DEFINE_FORMS(name, _64, int64_t, T, type, KIND, m)

DEFINE_TYPED(rocblas_hgemm, rocblas_half, rocblas_datatype_f16_r, GEMM, m)
DEFINE_TYPED(rocblas_sgemm, float, rocblas_datatype_f32_r, GEMM, m)
DEFINE_TYPED(rocblas_dgemm, double, rocblas_datatype_f64_r, GEMM, m)
DEFINE_TYPED(rocblas_cgemm, rocblas_float_complex, rocblas_datatype_f32_c, GEMM, m)
DEFINE_TYPED(rocblas_zgemm, rocblas_double_complex, rocblas_datatype_f64_c, GEMM, m)
DEFINE_TYPED(rocblas_sgemmt, float, rocblas_datatype_f32_r, GEMMT, n)
DEFINE_TYPED(rocblas_dgemmt, double, rocblas_datatype_f64_r, GEMMT, n)
DEFINE_TYPED(rocblas_cgemmt, rocblas_float_complex, rocblas_datatype_f32_c, GEMMT, n)
DEFINE_TYPED(rocblas_zgemmt, rocblas_double_complex, rocblas_datatype_f64_c, GEMMT, n)

#define DEFINE_EX(suffix, Int)                                                                     \
    rocblas_status rocblas_gemm_ex##suffix(                                                        \
        FORGEBLAS_EX_OPERANDS(Int), rocblas_datatype compute_type,                                 \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags) {                          \
        return run_ex(handle, EX_CALL(Batch{}), algo, solution_index, flags);                      \
    }                                                                                              \
    rocblas_status rocblas_gemm_batched_ex##suffix(                                                \
        FORGEBLAS_EX_OPERANDS(Int), Int batch_count, rocblas_datatype compute_type,                \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags) {                          \
        return run_ex(handle, EX_CALL(POINTER_ARRAYS), algo, solution_index, flags);               \
    }                                                                                              \
    rocblas_status rocblas_gemm_strided_batched_ex##suffix(                                        \
        FORGEBLAS_STRIDED_EX_OPERANDS(Int), Int batch_count, rocblas_datatype compute_type,        \
        rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags) {                          \
        return run_ex(handle, STRIDED_EX_CALL, algo, solution_index, flags);                       \
    }

DEFINE_EX(, rocblas_int)
DEFINE_EX(_64, int64_t)

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

rocblas_status rocblas_gemm_ex_get_solutions(FORGEBLAS_EX_OPERANDS(rocblas_int),
                                             rocblas_datatype compute_type,
                                             rocblas_gemm_algo /*algo*/, uint32_t /*flags*/,
                                             rocblas_int* list, rocblas_int* size) {
    return list_solutions(handle, EX_CALL(Batch{}), list, size);
}

rocblas_status rocblas_gemm_batched_ex_get_solutions(FORGEBLAS_EX_OPERANDS(rocblas_int),
                                                     rocblas_int batch_count,
                                                     rocblas_datatype compute_type,
                                                     rocblas_gemm_algo /*algo*/, uint32_t /*flags*/,
                                                     rocblas_int* list, rocblas_int* size) {
    return list_solutions(handle, EX_CALL(POINTER_ARRAYS), list, size);
}

rocblas_status rocblas_gemm_strided_batched_ex_get_solutions(
    FORGEBLAS_STRIDED_EX_OPERANDS(rocblas_int), rocblas_int batch_count,
    rocblas_datatype compute_type, rocblas_gemm_algo /*algo*/, uint32_t /*flags*/,
    rocblas_int* list, rocblas_int* size) {
    return list_solutions(handle, STRIDED_EX_CALL, list, size);
}

rocblas_status
rocblas_gemm_ex_get_solutions_by_type(rocblas_handle handle, rocblas_datatype input_type,
                                      rocblas_datatype output_type, rocblas_datatype compute_type,
                                      uint32_t /*flags*/, rocblas_int* list, rocblas_int* size) {
    return list_solutions(handle, Types{input_type, output_type, compute_type}, list, size);
}

rocblas_status rocblas_gemm_batched_ex_get_solutions_by_type(
    rocblas_handle handle, rocblas_datatype input_type, rocblas_datatype output_type,
    rocblas_datatype compute_type, uint32_t /*flags*/, rocblas_int* list, rocblas_int* size) {
    return list_solutions(handle, Types{input_type, output_type, compute_type}, list, size);
}
