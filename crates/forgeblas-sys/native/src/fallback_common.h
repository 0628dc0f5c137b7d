// What both forms of the fallback's kernel use to reach a call's matrices and scalars.
#pragma once

#include "fallback_kernels.h"

#include <forge/kernel.h>

namespace forgeblas::fallback {

using forge::convert;

/// The tile of D, and the slice of K, that a block works on.
struct Tile {
    int64_t row, column, batch, first_k, depth;
};

FORGE_DEVICE char* matrix(const Arguments& args, const Operand& operand, int64_t batch,
                          int64_t element_bytes) {
    return args.pointer_arrays
               ? static_cast<char* const*>(operand.data)[batch] + operand.offset * element_bytes
               : static_cast<char*>(operand.data) + batch * operand.stride * element_bytes;
}

template <class T>
FORGE_DEVICE T read_as(const Scalar& scalar) {
    if (scalar.on_device != nullptr) {
        return *static_cast<const T*>(scalar.on_device);
    }
    // Through an array of its own, or the two returns merge and the arguments go to scratch memory.
    forge::Vector<unsigned char, sizeof(T)> bytes;
    FORGE_UNROLL
    for (size_t i = 0; i < sizeof(T); ++i) {
        bytes.at[i] = scalar.value[i];
    }
    return forge::bit_cast<T>(bytes);
}

template <class Input, class Sum>
FORGE_DEVICE Sum read_scalar(const Arguments& args, const Scalar& scalar) {
    if (sizeof(Input) == 2 && args.narrow_scalars) {
        return convert<Sum>(read_as<Input>(scalar));
    }
    return read_as<Sum>(scalar);
}

FORGE_DEVICE bool is_in_fill(rocblas_fill fill, int64_t row, int64_t column) {
    return fill == rocblas_fill_lower ? row >= column : fill == rocblas_fill_full || row <= column;
}

/// Where sums end up: alpha sum + beta C goes to D, which may be C.
template <class Input, class Sum>
struct Output {
    Sum alpha, beta;
    const char* c;
    char* d;
    int64_t ldc, ldd;
    bool narrow;

    static FORGE_DEVICE Output of(const Arguments& args, int64_t batch) {
        const bool narrow = sizeof(Input) == 2 && args.narrow_output;
        const int64_t bytes = narrow ? sizeof(Input) : sizeof(Sum);
        const Sum beta = read_scalar<Input, Sum>(args, args.beta);
        return {read_scalar<Input, Sum>(args, args.alpha),
                beta,
                beta != Sum{} ? matrix(args, args.c, batch, bytes) : nullptr,
                matrix(args, args.d, batch, bytes),
                args.c.ld,
                args.d.ld,
                narrow};
    }

    FORGE_DEVICE Sum read(int64_t row, int64_t column) const {
        if (c == nullptr) {
            return {};
        }
        const int64_t at = row + column * ldc;
        return narrow ? convert<Sum>(reinterpret_cast<const Input*>(c)[at])
                      : reinterpret_cast<const Sum*>(c)[at];
    }

    FORGE_DEVICE void write(int64_t row, int64_t column, Sum sum, Sum old) const {
        const Sum value = forge::multiply_add(alpha, sum, forge::multiply_add(beta, old, Sum{}));
        const int64_t at = row + column * ldd;
        if (sizeof(Input) == 2 && narrow) {
            reinterpret_cast<Input*>(d)[at] = convert<Input>(value);
        } else {
            reinterpret_cast<Sum*>(d)[at] = value;
        }
    }
};

} // namespace forgeblas::fallback
