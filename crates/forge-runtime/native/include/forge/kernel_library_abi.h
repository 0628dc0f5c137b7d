// What forgeblas hands to a kernel of the kernel library. Both sides include this file, and the
// run-time compilers read it too, so it includes nothing.
#pragma once

namespace forge::tensile {

/// Raised whenever a struct below changes. Each index file states the value it was built with.
constexpr int abi_version = 1;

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
    void* partials; ///< With `splits` above 1: an m x n matrix of sums for each batch and split.
    int m, n, k, batch;
    int tiles_m, tiles_n;
    int splits, k_per_split;
    Part part;
    bool indirect;
    bool wide_output;    ///< C and D have the type of the sums, not that of A and B.
    bool narrow_scalars; ///< Alpha and beta on the device have the type of A and B.
};

/// Hopper's description of a matrix for its bulk copy engine.
struct alignas(64) TensorMap {
    unsigned char opaque[128];
};

/// What a kernel that uses bulk copies takes instead.
struct BulkArguments {
    TensorMap a, b, d;
    Arguments common;
    bool has_d; ///< D is 16 bits wide, and can be written by bulk copies.
};

/// A bulk copy moves a box with columns of `bulk_column_bytes`. A read has `bulk_side` columns,
/// which for 16-bit elements makes a square, and a write has `bulk_store_columns`.
constexpr int bulk_column_bytes = 128;
constexpr int bulk_side = 64;
constexpr int bulk_store_columns = 16;

/// The block size of the kernel that adds up `Arguments::partials`.
constexpr int reduce_threads = 256;

} // namespace forge::tensile
