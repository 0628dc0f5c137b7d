// Applies a run of LAPACK's row interchanges.
//
// Interchanges depend on each other, so done in order each would wait for memory. Instead a lane
// follows the two rows of one interchange back through the whole run, to learn whose values end up
// there. A block then reads all of those before it writes any.
#pragma once

#include "block.h"

namespace forgesolver::swap {

constexpr int lanes = 256;
constexpr int cols_per_block = 4;

/// Mirrors `Interchanges` in src/kernels.rs.
struct Interchanges {
    /// Row i changes places with row pivots[i] - 1, for i in first..end.
    const int32_t* pivots;
    int32_t first;
    int32_t end;
    /// Columns skip_first..skip_end are left alone.
    int32_t skip_first;
    int32_t skip_end;
    bool backwards;
};

FORGE_DEVICE int32_t after(int32_t row, int32_t one, int32_t other) {
    const int32_t unless_one = row == other ? one : row;
    return row == one ? other : unless_one;
}

template <typename T>
struct Args {
    View<T> a;
    Interchanges run;
};

template <typename T>
FORGE_KERNEL(lanes)
void rows_kernel(FORGE_ARGS(Args<T>) args) {
    const auto& [a, run] = args;
    FORGE_SHARED int32_t partners[lanes];
    const int step = run.backwards ? -1 : 1;
    int64_t cols[cols_per_block];
    for (int i = 0; i < cols_per_block; ++i) {
        const int col = block_id() * cols_per_block + i;
        cols[i] = col < run.skip_first ? col : col + (run.skip_end - run.skip_first);
    }
    for (int done = 0; done < run.end - run.first; done += lanes) {
        const int left = run.end - run.first - done;
        const int count = left < lanes ? left : lanes;
        const int start = run.backwards ? run.end - 1 - done : run.first + done;
        const bool active = lane() < count;
        int32_t to[2] = {start + step * lane(), 0};
        if (active) {
            // A caller's pivots never lead outside the matrix, whatever they hold.
            const int32_t pivot = run.pivots[to[0]];
            to[1] = pivot >= 1 && pivot <= a.rows ? pivot - 1 : to[0];
            partners[lane()] = to[1];
        }
        sync_block();
        T values[cols_per_block][2] = {};
        if (active) {
            int32_t from[2] = {to[0], to[1]};
            for (int i = count - 1; i >= 0; --i) {
                from[0] = after(from[0], start + step * i, partners[i]);
                from[1] = after(from[1], start + step * i, partners[i]);
            }
            for (int i = 0; i < cols_per_block; ++i) {
                if (cols[i] < a.cols) {
                    values[i][0] = a(from[0], cols[i]);
                    values[i][1] = a(from[1], cols[i]);
                }
            }
        }
        sync_block();
        for (int i = 0; i < cols_per_block; ++i) {
            if (active && cols[i] < a.cols) {
                a(to[0], cols[i]) = values[i][0];
                a(to[1], cols[i]) = values[i][1];
            }
        }
    }
}

template <typename T>
Status rows(Stream stream, View<T> a, Interchanges run) {
    const int64_t blocks = ceil_div(a.cols - (run.skip_end - run.skip_first), cols_per_block);
    return launch("swap_rows", rows_kernel<T>, grid(blocks, lanes, stream), Args<T>{a, run});
}

} // namespace forgesolver::swap
