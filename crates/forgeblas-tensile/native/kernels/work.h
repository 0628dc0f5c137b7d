// Which part of the problem a block works on.
#pragma once

#include "device.h"
#include <forge/kernel_library_abi.h>

namespace forge::tensile {

// These two take copies, or clang chooses between two addresses and needs scratch memory for one.

template <class T>
FORGE_DEVICE T* matrix_of(const Arguments& args, Matrix matrix, int batch) {
    const void* first =
        args.indirect ? static_cast<const void* const*>(matrix.data)[batch] : matrix.data;
    return static_cast<T*>(const_cast<void*>(first)) + batch * matrix.batch_stride;
}

template <class Input, class Sum>
FORGE_DEVICE Sum value_of(const Arguments& args, Scalar scalar) {
    if (scalar.device == nullptr) {
        return static_cast<Sum>(scalar.value);
    }
#if defined(FORGE_ROCM)
    // For f64, clang 15 would still merge this load with that of the copy.
    if constexpr (same_type<Sum, f64>) {
        return *in_global_memory(static_cast<const Sum*>(scalar.device));
    }
#endif
    return args.narrow_scalars ? convert<Sum>(*static_cast<const Input*>(scalar.device))
                               : *static_cast<const Sum*>(scalar.device);
}

/// One tile of one matrix of the batch, and one stretch of its sums.
struct Work {
    int batch, split;
    int m, n;       ///< The tile's first row and column.
    int k, k_count; ///< The stretch. It is empty if alpha is 0, so that A and B are not read.
};

/// Work item number `index`. Neighbours share a band of columns, which keeps A and B in cache.
template <class Config, int TileN = Config::block_n>
FORGE_DEVICE Work locate(const Arguments& args, unsigned index) {
    constexpr unsigned band = TileN < 2048 ? 2048 / TileN : 1;
    const unsigned tiles = args.tiles_m * args.tiles_n;
    const unsigned layer = index / tiles;
    const unsigned tile = index % tiles;
    const unsigned first_column = tile / (band * args.tiles_m) * band;
    const unsigned left = args.tiles_n - first_column;
    const unsigned width = left < band ? left : band;
    const unsigned in_band = tile - first_column * args.tiles_m;

    Work work{};
    work.batch = static_cast<int>(layer / args.splits);
    work.split = static_cast<int>(layer % args.splits);
    work.m = static_cast<int>(in_band / width) * Config::block_m;
    work.n = static_cast<int>(first_column + in_band % width) * TileN;
    work.k = work.split * args.k_per_split;
    if (value_of<typename Config::Input, typename Config::Sum>(args, args.alpha) != 0) {
        work.k_count = args.k - work.k < args.k_per_split ? args.k - work.k : args.k_per_split;
    }
    return work;
}

FORGE_DEVICE bool is_written(Part part, int row, int column) {
    return part == Part::all || (part == Part::lower ? row >= column : row <= column);
}

/// Whether a tile reaches into the part of D that is written.
template <class Config>
FORGE_DEVICE bool is_needed(Part part, const Work& work) {
    return is_written(part, work.m + Config::block_m - 1, work.n) ||
           is_written(part, work.m, work.n + Config::block_n - 1);
}

} // namespace forge::tensile
