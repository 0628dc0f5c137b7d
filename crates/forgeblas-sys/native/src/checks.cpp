#include "checks.h"

#include "status.h"

#include <forge/numeric.h>
#include <string.h>

namespace forgeblas {
namespace {

template <class T>
T value_of(const Scalar& scalar) {
    T value;
    memcpy(&value, scalar.value, sizeof value);
    return value;
}

/// Whether a scalar is on the host and equal to `number`.
bool is_known_to_be(const Scalar& scalar, rocblas_datatype type, int16_t number) {
    if (scalar.on_device != nullptr) {
        return false;
    }
    // A real scalar is followed by zeros, which serve as its imaginary part.
    switch (type) {
    case rocblas_datatype_f16_r:
        return forge::to_float(value_of<forge::Half>(scalar)) == static_cast<float>(number);
    case rocblas_datatype_i32_r:
        return value_of<int32_t>(scalar) == number;
    case rocblas_datatype_f32_r:
    case rocblas_datatype_f32_c:
        return value_of<forge::Complex<float>>(scalar) ==
               forge::convert<forge::Complex<float>>(number);
    default:
        return value_of<forge::Complex<double>>(scalar) ==
               forge::convert<forge::Complex<double>>(number);
    }
}

} // namespace

rocblas_status check_shape(const Problem& p) {
    if (!is_operation(p.op_a) || !is_operation(p.op_b)) {
        return fail(rocblas_status_invalid_value, "trans_a or trans_b is not a rocblas_operation");
    }
    if (p.m < 0 || p.n < 0 || p.k < 0 || p.batch_count < 0) {
        return fail(rocblas_status_invalid_size, "m, n, k or batch_count is negative");
    }
    if (p.a.ld < (p.op_a == rocblas_operation_none ? p.m : p.k) ||
        p.b.ld < (p.op_b == rocblas_operation_none ? p.k : p.n)) {
        return fail(rocblas_status_invalid_size, "lda or ldb is too small for its matrix");
    }
    if (p.c.ld < p.m || p.d.ld < p.m) {
        return fail(rocblas_status_invalid_size, "ldc or ldd is too small for its matrix");
    }
    return rocblas_status_success;
}

rocblas_status check_types(Types types) {
    const auto [input, output, compute] = types;
    bool supported = false;
    switch (input) {
    case rocblas_datatype_f16_r:
    case rocblas_datatype_bf16_r:
        supported = compute == rocblas_datatype_f32_r
                        ? output == input || output == compute
                        : input == rocblas_datatype_f16_r && output == input && compute == input;
        break;
    case rocblas_datatype_i8_r:
        supported = output == rocblas_datatype_i32_r && compute == output;
        break;
    case rocblas_datatype_f32_r:
    case rocblas_datatype_f64_r:
    case rocblas_datatype_f32_c:
    case rocblas_datatype_f64_c:
        supported = output == input && compute == input;
        break;
    default:
        break;
    }
    return supported ? rocblas_status_success
                     : fail(rocblas_status_not_implemented,
                            "GEMM does not take these types together; <forgeblas/gemm.h> lists "
                            "those that it does");
}

void simplify_transposes(Problem& problem) {
    const rocblas_datatype type = problem.types.input;
    if (type != rocblas_datatype_f32_c && type != rocblas_datatype_f64_c) {
        problem.op_a = forge::min(problem.op_a, rocblas_operation_transpose);
        problem.op_b = forge::min(problem.op_b, rocblas_operation_transpose);
    }
}

Scalar host_scalar(rocblas_datatype type, const void* value) {
    Scalar scalar;
    memcpy(scalar.value, value, size_of(type));
    return scalar;
}

Scalar whole_number(rocblas_datatype type, int16_t number) {
    const forge::Half half = forge::to_half(number);
    const int32_t integer = number;
    const auto single = forge::convert<forge::Complex<float>>(number);
    const auto wide = forge::convert<forge::Complex<double>>(number);
    switch (type) {
    case rocblas_datatype_f16_r:
        return host_scalar(type, &half);
    case rocblas_datatype_i32_r:
        return host_scalar(type, &integer);
    case rocblas_datatype_f32_r:
    case rocblas_datatype_f32_c:
        return host_scalar(type, &single);
    default:
        return host_scalar(type, &wide);
    }
}

bool lacks_product(const Problem& p) {
    return p.k == 0 || is_known_to_be(p.alpha, p.types.compute, 0);
}

bool ignores_c(const Problem& p) {
    return is_known_to_be(p.beta, p.types.compute, 0);
}

bool changes_nothing(const Problem& p) {
    return lacks_product(p) && p.c.data == p.d.data && is_known_to_be(p.beta, p.types.compute, 1);
}

rocblas_status check_operands(const Problem& p) {
    if (p.d.data == nullptr) {
        return fail(rocblas_status_invalid_pointer, "the output matrix is null");
    }
    if (p.c.data == nullptr && !is_known_to_be(p.beta, p.types.compute, 0)) {
        return fail(rocblas_status_invalid_pointer, "C is null, but beta is not 0");
    }
    if ((p.a.data == nullptr || p.b.data == nullptr) && !lacks_product(p)) {
        return fail(rocblas_status_invalid_pointer, "A or B is null, but neither alpha nor k is 0");
    }
    if (p.c.data == p.d.data &&
        (p.c.ld != p.d.ld || (p.batch_count > 1 && p.c.stride != p.d.stride))) {
        return fail(rocblas_status_invalid_size,
                    "C and D are one matrix, but their leading dimensions or strides differ");
    }
    return rocblas_status_success;
}

} // namespace forgeblas
