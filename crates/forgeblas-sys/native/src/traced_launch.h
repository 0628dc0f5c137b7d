// Tells the tracer, if this build has one, which GEMM a solution's kernels belong to.
#pragma once

#include "checks.h"
#include "solution.h"

#include <forge/trace.h>

namespace forgeblas {

#if defined(FORGE_TRACED)

inline const char* type_name(rocblas_datatype type) {
    switch (type) {
    case rocblas_datatype_i8_r:
        return "i8";
    case rocblas_datatype_f16_r:
        return "f16";
    case rocblas_datatype_bf16_r:
        return "bf16";
    case rocblas_datatype_f32_r:
        return "f32";
    case rocblas_datatype_f64_r:
        return "f64";
    case rocblas_datatype_f32_c:
        return "c32";
    default:
        return "c64";
    }
}

inline char letter(rocblas_operation op) {
    return op == rocblas_operation_none ? 'N' : op == rocblas_operation_transpose ? 'T' : 'C';
}

/// A real multiply-add counts as 2 operations, and a complex one as 8.
inline double flops(const Problem& p) {
    const bool is_complex =
        p.types.input == rocblas_datatype_f32_c || p.types.input == rocblas_datatype_f64_c;
    const auto real = [](int64_t size) { return static_cast<double>(size); };
    const double columns = p.fill == rocblas_fill_full ? real(p.n) : real(p.n + 1) / 2;
    const double depth = lacks_product(p) ? 0 : real(p.k);
    return (is_complex ? 8 : 2) * real(p.m) * columns * depth * real(p.batch_count);
}

inline forge::Status traced_launch(const Solution& solution, const Problem& p) {
    static uint64_t calls = 0;
    forge::trace::current_gemm = {solution.name(),
                                  type_name(p.types.input),
                                  {letter(p.op_a), letter(p.op_b)},
                                  0,
                                  __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED),
                                  p.m,
                                  p.n,
                                  p.k,
                                  p.batch_count,
                                  flops(p)};
    const forge::Status status = solution.launch(p);
    forge::trace::current_gemm = {};
    return status;
}

#else

inline forge::Status traced_launch(const Solution& solution, const Problem& problem) {
    return solution.launch(problem);
}

#endif

} // namespace forgeblas
