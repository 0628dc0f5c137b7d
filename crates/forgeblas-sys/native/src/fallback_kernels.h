// What the fallback's host code and its kernels share.
#pragma once

#include "problem.h"

namespace forgeblas::fallback {

/// The only argument of each fallback kernel.
struct Arguments {
    Operand a, b, c, d;
    Scalar alpha, beta;
    int64_t m, n, k;
    /// Where this launch starts, in tiles and matrices, when one grid cannot hold the problem.
    int64_t first_row_tile, first_column_tile, first_batch;
    /// With several slices of K, each `slice_depth` long, their sums go to `partial_sums` as
    /// packed m by n matrices: a batch entry's slices lie together.
    void* partial_sums;
    int64_t slice_depth;
    uint32_t slices;
    rocblas_operation op_a = rocblas_operation_none, op_b = rocblas_operation_none;
    rocblas_fill fill = rocblas_fill_full;
    bool pointer_arrays;
    /// For 16-bit input: whether C and D, and whether the scalars, are of that type and not f32.
    bool narrow_output, narrow_scalars;
};

/// A kernel whose blocks each compute one tile of D.
struct TileKernel {
    forge::Kernel kernel;
    uint32_t rows, columns, threads, shared_bytes;
};

/// The threads in a block of Kernels::add_slices, which takes one element each.
constexpr uint32_t add_slices_threads = 256;

/// The kernels for one input type.
struct Kernels {
    TileKernel large, small;
    forge::Kernel add_slices;
    size_t sum_bytes;
};

const Kernels& kernels_for(rocblas_datatype input);

} // namespace forgeblas::fallback
