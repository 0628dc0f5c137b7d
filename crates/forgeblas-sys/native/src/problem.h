// The description of one GEMM call, which is all that a solution is handed.
#pragma once

#include <forge/runtime.h>
#include <forgeblas/types.h>

namespace forgeblas {

/// One of the supported combinations of types.
struct Types {
    /// Of A and B.
    rocblas_datatype input;
    /// Of C and D.
    rocblas_datatype output;
    /// Of the sums, alpha and beta. It is f16_r only for hgemm and its _ex form, whose sums may
    /// be kept in f32.
    rocblas_datatype compute;
};

/// Bytes in one element, or 0 for a type that GEMM does not take.
constexpr size_t size_of(rocblas_datatype type) {
    switch (type) {
    case rocblas_datatype_i8_r:
        return 1;
    case rocblas_datatype_f16_r:
    case rocblas_datatype_bf16_r:
        return 2;
    case rocblas_datatype_f32_r:
    case rocblas_datatype_i32_r:
        return 4;
    case rocblas_datatype_f64_r:
    case rocblas_datatype_f32_c:
        return 8;
    case rocblas_datatype_f64_c:
        return 16;
    default:
        return 0;
    }
}

/// A batch of column-major matrices on the device.
struct Operand {
    /// The first matrix or, with Problem::pointer_arrays, a device array of pointers to each.
    void* data = nullptr;
    int64_t ld = 0;
    /// Elements from one matrix to the next. It may be 0 or negative.
    int64_t stride = 0;
    /// Elements to add to each pointer of an array. Only the fallback takes one that is not 0.
    int64_t offset = 0;
};

template <class T>
Operand operand(const T* data, int64_t ld, int64_t stride = 0) {
    return {const_cast<void*>(static_cast<const void*>(data)), ld, stride};
}

/// alpha or beta, in the compute type.
struct Scalar {
    /// Where it lies in device pointer mode, else null.
    const void* on_device = nullptr;
    /// Its bytes in host pointer mode.
    alignas(8) unsigned char value[16] = {};
};

/// D = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n.
/// With beta 0, C must not be read, and may be null. So it is with alpha 0 and A and B.
struct Problem {
    Types types{rocblas_datatype_invalid, rocblas_datatype_invalid, rocblas_datatype_invalid};
    /// For real types a conjugate transpose arrives as a transpose.
    rocblas_operation op_a = rocblas_operation_none, op_b = rocblas_operation_none;
    /// The part of D to write: a triangle for gemmt.
    rocblas_fill fill = rocblas_fill_full;
    int64_t m = 0, n = 0, k = 0, batch_count = 1;
    Operand a, b, c, d;
    bool pointer_arrays = false;
    Scalar alpha, beta;

    int device = 0;
    int compute_units = 1;
    forge::Stream stream = nullptr;
    /// If set, these go with the first and with the last kernel of the call.
    forge::Event start = nullptr, stop = nullptr;
    /// Device memory aligned to 256 bytes. While a solution is being chosen, only the size is
    /// set: it is the most that the call can have.
    void* workspace = nullptr;
    size_t workspace_size = 0;
};

} // namespace forgeblas
