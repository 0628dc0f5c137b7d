// Which part of the problem a block works on.
#pragma once

#include "cluster.h"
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
FORGE_DEVICE Sum value_of(const Arguments& args, Scalar scalar, double imaginary) {
    if (scalar.device == nullptr) {
        if constexpr (is_complex<Sum>) {
            return convert<Sum>(c64{scalar.value, imaginary});
        } else {
            return static_cast<Sum>(scalar.value);
        }
    }
    // For these, clang 15 would still merge the load below with that of the copy.
    if constexpr (sizeof(Sum) >= 8) {
        return *in_global_memory(static_cast<const Sum*>(scalar.device));
    }
    return args.narrow_scalars ? convert<Sum>(*static_cast<const Input*>(scalar.device))
                               : *static_cast<const Sum*>(scalar.device);
}

template <class Input, class Sum>
FORGE_DEVICE Sum alpha_of(const Arguments& args) {
    return value_of<Input, Sum>(args, args.alpha, args.alpha_imaginary);
}

template <class Input, class Sum>
FORGE_DEVICE Sum beta_of(const Arguments& args) {
    return value_of<Input, Sum>(args, args.beta, args.beta_imaginary);
}

/// The signs that make a complex product's conjugates, as conj(a) b is conj(a conj(b)): one for the
/// imaginary parts of B, and one for those of the sums.
struct Conjugation {
    FORGE_DEVICE explicit Conjugation(const Arguments& args)
        : of_b(args.conjugate_a != args.conjugate_b ? sign : 0),
          of_sums(args.conjugate_a ? sign : 0) {}

    static constexpr unsigned sign = 1U << 31;
    unsigned of_b, of_sums;
};

/// `x`, or with `Conjugation::sign` its negative. It leaves the floating-point units free.
template <class Real>
FORGE_DEVICE Real with_sign(Real x, unsigned sign) {
    auto words = bit_cast<Pack<unsigned, sizeof(Real) / 4>>(x);
    words.at[sizeof(Real) / 4 - 1] ^= sign;
    return bit_cast<Real>(words);
}

template <class T>
FORGE_DEVICE T conjugate_by(T x, unsigned sign) {
    if constexpr (is_complex<T>) {
        x.im = with_sign(x.im, sign);
    }
    return x;
}

/// One tile of one matrix of the batch, and one stretch of its sums.
struct Work {
    int batch, split;
    int m, n;       ///< The tile's first row and column.
    int k, k_count; ///< The stretch. It is empty if alpha is 0, so that A and B are not read.
};

/// Work item number `index`, in tiles of `tile_m` by `tile_n`. Neighbours share a band of columns,
/// which keeps A and B in cache; the blocks of a cluster that split a tile are neighbours.
/// It waits for earlier kernels only once it has done its sums, which take a while.
template <class Config>
FORGE_DEVICE Work locate(const Arguments& args, unsigned index, int tile_m, int tile_n) {
    using Sum = typename Config::Sum;
    const unsigned tiles = args.tiles_m * args.tiles_n;
    const unsigned splits = args.splits, band = args.band;
    Work work{};
    if (splits > 1) {
        const unsigned run = has_clusters && args.splits_in_cluster ? 1 : tiles;
        work.split = static_cast<int>(index / run % splits);
        index = index / run / splits * run + index % run;
    }
    index += args.first_tile;
    if (tiles == 1) {
        // The divisions below would show in the time of a small matrix.
        work.batch = static_cast<int>(index);
    } else {
        if (index >= tiles) {
            work.batch = static_cast<int>(index / tiles);
            index %= tiles;
        }
        const unsigned first_column = index / (band * args.tiles_m) * band;
        const unsigned width = min(args.tiles_n - first_column, band);
        const unsigned in_band = index - first_column * args.tiles_m;
        work.m = static_cast<int>(in_band / width) * tile_m;
        work.n = static_cast<int>(first_column + in_band % width) * tile_n;
    }
    work.k = work.split * args.k_per_split;
    work.k_count = args.k - work.k < args.k_per_split ? args.k - work.k : args.k_per_split;
    await_earlier_kernels();
    if (alpha_of<typename Config::Input, Sum>(args) == Sum{}) {
        work.k_count = 0;
    }
    work.k_count = uniform(work.k_count);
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
