// What forgeblas hands to a kernel of the kernel library. Both sides include this file, and the
// run-time compilers read it too, so it includes nothing.
#pragma once

namespace forge::tensile {

/// Raised whenever a struct below changes. Each index file states the value it was built with.
/// Members are only ever added at the end, so the kernels of an older index still run.
constexpr int abi_version = 2;

/// A column-major matrix of a batch. Everything is counted in elements.
struct Matrix {
    const void* data; ///< The first matrix, or an array of pointers if `Arguments::indirect`.
    long long ld;
    long long batch_stride;
};

/// Alpha or beta. A double holds every float and 32-bit integer exactly.
struct Scalar {
    double value;
    const void* device; ///< If not null, the value is read from here instead.
};

/// The part of D that is written.
enum class Part : int { all, lower, upper };

/// D = alpha op(A) op(B) + beta C, where D is m x n and the sums are k long.
struct Arguments {
    Matrix a, b, c, d;
    Scalar alpha, beta;
    void* partials; ///< If not null: an m x n matrix of sums for each batch and split.
    int m, n, k, batch;
    int tiles_m, tiles_n;
    int splits, k_per_split;
    Part part;
    bool indirect;
    bool wide_output;    ///< C and D have the type of the sums, not that of A and B.
    bool narrow_scalars; ///< Alpha and beta on the device have the type of A and B.

    int bulk_output; ///< D is 16 bits wide, and is written by bulk copies.
    int band;        ///< The columns of tiles that are worked through together.
    /// The launch covers `tile_count` tiles from `first_tile`, counted through the whole batch.
    int first_tile, tile_count;
    bool splits_in_cluster; ///< The blocks of a cluster are the splits of one tile.
    /// Each column of C and D, or of `partials`, is made of aligned runs of 16 bytes of sums.
    bool vector_output;
    bool conjugate_a, conjugate_b;
    double alpha_imaginary, beta_imaginary;
};

/// Hopper's description of a matrix for its bulk copy engine.
struct alignas(64) TensorMap {
    unsigned char opaque[128];
};

/// How one operand's part of a stage is fetched: in `copies` boxes, each `extent` rows of op(A) or
/// columns of op(B). The engine is slow to make zeros, so a box that lies past the matrix is left
/// out, and with `has_edge` the one that straddles its end has a shorter map of its own.
struct Boxes {
    int copies, extent;
    bool along_k, has_edge;
};

/// What a kernel that uses bulk copies takes instead. Its tile is an argument too.
struct BulkArguments {
    TensorMap a, b, d;
    Arguments common;
    Boxes boxes_a, boxes_b;
    /// The rows of a block's tile. It has `bulk_side` columns for each warpgroup.
    int rows;
    /// The blocks of a cluster that share their reads: 1 or 2 each way.
    int down, across;
    /// Shared memory begins with a ring of `stages` buffers, in each of which B follows A.
    int stages, stage_bytes, ring_bytes;
    TensorMap edge_a, edge_b;
};

/// One operand on its way to the workspace, where each column is `lines` whole lines of
/// `realigned_bytes`, ending in zeros.
struct Realignment {
    void* to;
    int rows, columns, lines;
    unsigned vectors; ///< Of 16 bytes, in the whole copy. It is 0 if the operand stays put.
};

/// What the kernel takes that copies A and B for a kernel that needs them aligned.
struct RealignArguments {
    Arguments common;
    Realignment a, b;
};

constexpr int realigned_bytes = 128;

/// A bulk copy moves a box with columns of `bulk_column_bytes`. A read has `bulk_side` columns,
/// which for 16-bit elements makes a square, and a write has `bulk_store_columns`.
constexpr int bulk_column_bytes = 128;
constexpr int bulk_side = 64;
constexpr int bulk_store_columns = 16;

/// A tile's rows are a multiple of this.
constexpr int bulk_row_step = 16;
constexpr int most_bulk_stages = 16;

/// The block size of the kernels that add up `Arguments::partials`, and that realign.
constexpr int helper_threads = 256;

/// The most blocks in a cluster that every GPU with clusters can hold.
constexpr int largest_cluster = 8;

} // namespace forge::tensile
