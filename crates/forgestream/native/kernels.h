// The device's side of the benchmark.
#pragma once

#include "function.h"

#include <forge/numeric.h>
#include <forge/runtime.h>

namespace forgestream {

template <class T>
constexpr int piece_size = 16 / sizeof(T);

/// What a thread moves at once. With single elements too few bytes are in flight to fill HBM.
template <class T>
using Piece = forge::Vector<T, piece_size<T>>;

template <class T>
struct Arrays {
    /// Each is padded with zeros to a whole piece, which spares the kernels a tail.
    Piece<T>*a, *b, *c;
    int64_t elements, pieces;
    T scalar;
    /// In pinned host memory: Dot leaves one for each of its blocks.
    double* sums;
    uint32_t dot_blocks;
};

constexpr int block_threads = 512;
/// Twice what a data-centre GPU's compute unit holds, so that an early finisher finds more work.
constexpr int dot_blocks_per_unit = 8;

/// Values repeat with this period. It is prime, so an index that wraps meets another value.
constexpr int period = 251;

/// What element `index` of a starts as. b starts at three times that, and c at four.
template <class T>
FORGE_HOST_DEVICE T start_value(int64_t index) {
    return 1 + static_cast<T>(index % period) / 256;
}

/// Queues the kernel that gives the arrays their start values.
template <class T>
forge::Status initialize(const Arrays<T>& arrays);

template <class T>
forge::Status queue(Function function, const Arrays<T>& arrays);

} // namespace forgestream
