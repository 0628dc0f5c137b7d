// A piece of a device matrix: as the Rust side describes it, and as kernels index it.
#pragma once

#include "scalar.h"

#include <forge/runtime.h>

namespace forgesolver {

using forge::ceil_div;
using forge::Status;
using forge::Stream;
using forge::sync_block;

/// The values are those of rocblas_datatype.
enum class Kind : uint32_t { f16 = 150, f32 = 151, f64 = 152, c32 = 154, c64 = 155 };

/// Mirrors `Block` in src/block.rs. `rows` and `cols` count after any transposition.
struct Block {
    void* data;
    int32_t rows;
    int32_t cols;
    int32_t ld;
    Kind kind;
    bool transposed;
    bool conjugated;
};

template <typename T>
struct View {
    T* data;
    int32_t rows;
    int32_t cols;
    int64_t row_step;
    int64_t col_step;

    FORGE_HOST_DEVICE explicit View(const Block& block)
        : data(static_cast<T*>(block.data)), rows(block.rows), cols(block.cols),
          row_step(block.transposed ? block.ld : 1), col_step(block.transposed ? 1 : block.ld) {}

    FORGE_DEVICE T& operator()(int64_t row, int64_t col) const {
        return data[row * row_step + col * col_step];
    }
};

/// Calls `visit` with a value of the type that `kind` names.
template <typename Visitor>
Status with_type(Kind kind, Visitor visit) {
    switch (kind) {
    case Kind::f32:
        return visit(float{});
    case Kind::f64:
        return visit(double{});
    case Kind::c32:
        return visit(Complex<float>{});
    case Kind::c64:
        return visit(Complex<double>{});
    default:
        return {forge::Error::invalid_value, "the solvers have no kernel for this type"};
    }
}

// Every kernel here has a one-dimensional grid of one-dimensional blocks.

FORGE_DEVICE int lane() {
    return static_cast<int>(forge::thread_index().x);
}

FORGE_DEVICE int block_id() {
    return static_cast<int>(forge::block_index().x);
}

inline forge::Launch grid(int64_t blocks, int lanes, Stream stream) {
    // A count too large for any grid stays so, and the launch reports it.
    const auto count = static_cast<uint32_t>(forge::min<int64_t>(blocks, UINT32_MAX));
    return {{count}, {static_cast<uint32_t>(lanes)}, 0, stream};
}

/// Combines one value from each of a block's lanes, in lane order, and gives all the result.
template <int Lanes, typename T, typename Combine>
FORGE_DEVICE T reduce(T value, Combine combine) {
    constexpr int group = 16;
    FORGE_SHARED T values[Lanes];
    FORGE_SHARED T partial[Lanes / group];
    values[lane()] = value;
    sync_block();
    if (lane() < Lanes / group) {
        const int first = lane() * group;
        value = values[first];
        for (int i = 1; i < group; ++i) {
            value = combine(value, values[first + i]);
        }
        partial[lane()] = value;
    }
    sync_block();
    value = partial[0];
    for (int i = 1; i < Lanes / group; ++i) {
        value = combine(value, partial[i]);
    }
    return value;
}

} // namespace forgesolver
