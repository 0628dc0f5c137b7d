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
struct SolveArgs {
    View<T> l;
    bool conjugated;
    Diagonal diagonal;
    View<T> b;
};

/// B := inverse(L) B by forward substitution. A lane holds one row of four columns of B.
template <typename T>
FORGE_KERNEL(solve_lanes)
void solve_kernel(FORGE_ARGS(SolveArgs<T>) args) {
    const auto& [l, conjugated, diagonal, b] = args;
    FORGE_SHARED T lower[order][order];
    FORGE_SHARED T solved[order][cols_per_block];
    const int row = lane() % order;
    const int group = lane() / order;
    const int slot = group * cols_per_lane;
    const int64_t first_col = int64_t{block_id()} * cols_per_block + slot;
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
    for (int step = 0; step < b.rows; ++step) {
        const T entry = lower[step][row];
        for (int i = 0; row == step && i < cols_per_lane; ++i) {
            if (diagonal != Diagonal::unit) {
                x[i] = diagonal == Diagonal::stored ? x[i] / entry : x[i] * entry;
            }
            solved[step][slot + i] = x[i];
        }
        sync_block();
        for (int i = 0; row > step && i < cols_per_lane; ++i) {
            x[i] = x[i] - entry * solved[step][slot + i];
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

constexpr int cholesky_lanes = 64;

template <typename T>
struct CholeskyArgs {
    View<T> a;
    /// The tile's place on the whole matrix's diagonal.
    int32_t offset;
    int32_t* info;
};

/// A = L L^H on the lower triangle, a row to a lane. Does nothing once `info` is set.
template <typename T>
FORGE_KERNEL(cholesky_lanes)
void cholesky_kernel(FORGE_ARGS(CholeskyArgs<T>) args) {
    const auto& [a, offset, info] = args;
    FORGE_SHARED T l[order][order];
    FORGE_SHARED Real<T> pivot;
    if (*info != 0) {
        return;
    }
    const int row = lane();
    for (int col = 0; row < a.rows && col <= row; ++col) {
        l[col][row] = a(row, col);
    }
    for (int col = 0; col < a.rows; ++col) {
        const bool active = row >= col && row < a.rows;
        T rest = active ? l[col][row] : T{};
        for (int left = 0; active && left < col; ++left) {
            rest = rest - l[left][row] * conj(l[left][col]);
        }
        if (row == col) {
            pivot = re(rest);
        }
        sync_block();
        if (!(pivot > 0)) {
            if (row == col) {
                *info = offset + col + 1;
            }
            return;
        }
        if (active) {
            const Real<T> root = forge::sqrt(pivot);
            l[col][row] = row == col ? from_real<T>(root) : rest / root;
            a(row, col) = l[col][row];
        }
        sync_block();
    }
}

} // namespace forgesolver::triangle
