// The Cholesky factor of one triangle of at most 32 rows.
#pragma once

#include "block.h"

namespace forgesolver::triangle {

constexpr int order = 32;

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
