// Kernels for one triangle of at most 32 rows: substitution, and the Cholesky factor.
#pragma once

#include "block.h"

namespace forgesolver::triangle {

constexpr int order = 32;

/// Mirrors `Diagonal` in src/kernels.rs.
enum class Diagonal : int32_t { unit, stored, reciprocal };

constexpr int solve_groups = 4;
constexpr int solve_lanes = order * solve_groups;
constexpr int cols_per_lane = 4;
constexpr int cols_per_block = solve_groups * cols_per_lane;

template <typename T>
struct Row {
    T at[cols_per_lane];
};

template <typename T>
struct SolveArgs {
    View<T> l;
    bool conjugated;
    Diagonal diagonal;
    View<T> b;
};

/// B := inverse(L) B by forward substitution. A lane holds one row of four columns of B, and the
/// 32 lanes of those columns lie in one wave.
template <typename T>
FORGE_KERNEL(solve_lanes)
void solve_kernel(FORGE_ARGS(SolveArgs<T>) args) {
    const auto& [l, conjugated, diagonal, b] = args;
    FORGE_SHARED T lower[order][order];
    const int row = lane() % order;
    const int group = lane() / order;
    const int64_t first_col = (int64_t{block_id()} * solve_groups + group) * cols_per_lane;
    T x[cols_per_lane] = {};
    for (int i = 0; i < cols_per_lane; ++i) {
        if (row < b.rows && first_col + i < b.cols) {
            x[i] = b(row, first_col + i);
        }
    }
    T entries[order / solve_groups] = {};
    for (int i = 0; i < order / solve_groups; ++i) {
        const int col = group + i * solve_groups;
        if (row < b.rows && col <= row) {
            entries[i] = l(row, col);
        }
    }
    for (int i = 0; i < order / solve_groups; ++i) {
        lower[group + i * solve_groups][row] = conjugated ? conj(entries[i]) : entries[i];
    }
    sync_block();
    // Divisions would be most of each step, so lanes invert their diagonal entries side by side.
    // A subnormal one is first lifted by `boost`, so that its reciprocal does not overflow.
    T weight = diagonal == Diagonal::unit ? from_real<T>(1) : lower[row][row];
    Real<T> boost = 1;
    if (diagonal == Diagonal::stored && row < b.rows) {
        boost = magnitude(weight) < smallest_normal<Real<T>> ? 0x1p64 : 1;
        weight = from_real<T>(1) / (weight * boost);
    }
    const int first_lane = forge::lane_index() - row;
    for (int step = 0; step < b.rows; ++step) {
        Row<T> own;
        for (int i = 0; i < cols_per_lane; ++i) {
            own.at[i] = x[i] * weight * boost;
        }
        const Row<T> solved = forge::shuffle(own, first_lane + step);
        const T entry = lower[step][row];
        for (int i = 0; i < cols_per_lane; ++i) {
            const T kept = row == step ? solved.at[i] : x[i];
            x[i] = row > step ? x[i] - entry * solved.at[i] : kept;
        }
    }
    for (int i = 0; i < cols_per_lane; ++i) {
        if (row < b.rows && first_col + i < b.cols) {
            b(row, first_col + i) = x[i];
        }
    }
}

template <typename T>
Status solve(Stream stream, const Block& a, bool upper, Diagonal diagonal, View<T> b) {
    View<T> l(a);
    if (upper) {
        // Read from its far corner, an upper triangle is a lower one.
        l.reverse_rows();
        l.reverse_cols();
        b.reverse_rows();
    }
    return launch("substitute", solve_kernel<T>,
                  grid(ceil_div(b.cols, cols_per_block), solve_lanes, stream),
                  SolveArgs<T>{l, a.conjugated, diagonal, b});
}

constexpr int cholesky_groups = 8;
constexpr int cholesky_lanes = order * cholesky_groups;

template <typename T>
struct CholeskyArgs {
    View<T> a;
    /// The tile's place on the whole matrix's diagonal.
    int32_t offset;
    int32_t* info;
};

/// A = L L^H on the lower triangle. A lane updates one row of every eighth column. It does nothing
/// once `info` is set.
template <typename T>
FORGE_KERNEL(cholesky_lanes)
void cholesky_kernel(FORGE_ARGS(CholeskyArgs<T>) args) {
    const auto& [a, offset, info] = args;
    FORGE_SHARED T rest[order][order];
    FORGE_SHARED T column[order];
    if (*info != 0) {
        return;
    }
    const int row = lane() % order;
    const int group = lane() / order;
    for (int col = group; row < a.rows && col <= row; col += cholesky_groups) {
        rest[col][row] = a(row, col);
    }
    for (int step = 0; step < a.rows; ++step) {
        sync_block();
        const Real<T> pivot = re(rest[step][step]);
        if (!(pivot > 0)) {
            if (lane() == 0) {
                *info = offset + step + 1;
            }
            return;
        }
        if (group == 0 && row >= step && row < a.rows) {
            const Real<T> root = forge::sqrt(pivot);
            column[row] = row == step ? from_real<T>(root) : rest[step][row] / root;
            a(row, step) = column[row];
        }
        sync_block();
        for (int col = step + 1 + group; row < a.rows && col <= row; col += cholesky_groups) {
            rest[col][row] = rest[col][row] - column[row] * conj(column[col]);
        }
    }
}

} // namespace forgesolver::triangle
