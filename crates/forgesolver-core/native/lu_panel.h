// P A = L U with partial pivoting, for a tall panel as in panel.h.
//
// For each column every block proposes its best row; then all read the proposals, agree on the
// pivot, and eliminate.
#pragma once

#include "panel.h"

namespace forgesolver::lu {

using panel::lanes;
using panel::Tile;
using panel::width;

/// A row's claim to be the pivot. The bits of a magnitude order as it does, with NaN on top.
struct Candidate {
    uint32_t high;
    uint32_t low;
    int32_t row;
};

constexpr int32_t no_row = 0x7fffffff;

FORGE_DEVICE Candidate candidate(double size, int32_t row) {
    const auto bits = forge::bit_cast<uint64_t>(size);
    return {static_cast<uint32_t>(bits >> 32), static_cast<uint32_t>(bits), row};
}

/// The larger of two, or on a tie the upper one, as LAPACK chooses.
FORGE_DEVICE Candidate better(Candidate a, Candidate b) {
    const uint64_t size_a = uint64_t{a.high} << 32 | a.low;
    const uint64_t size_b = uint64_t{b.high} << 32 | b.low;
    return size_a > size_b || (size_a == size_b && a.row < b.row) ? a : b;
}

/// The best of the block's candidates. A barrier must separate two calls.
FORGE_DEVICE Candidate best_in_block(Candidate own) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    // The search is on the critical path of every column, and these take a warp in one step.
    constexpr int warp = 32;
    constexpr unsigned all = ~0U;
    FORGE_SHARED Candidate of_warp[lanes / warp];
    Candidate best;
    best.high = __reduce_max_sync(all, own.high);
    best.low = __reduce_max_sync(all, own.high == best.high ? own.low : 0);
    const bool tied = own.high == best.high && own.low == best.low;
    best.row = __reduce_min_sync(all, tied ? own.row : no_row);
    if (lane() % warp == 0) {
        of_warp[lane() / warp] = best;
    }
    sync_block();
    return better(better(of_warp[0], of_warp[1]), better(of_warp[2], of_warp[3]));
#else
    return reduce<lanes>(own, [](Candidate a, Candidate b) { return better(a, b); });
#endif
}

/// What one block says about one column. Only the first block posts the diagonal's row.
template <typename T>
struct Proposal {
    Mailbox<Candidate> best;
    Mailbox<T> best_row[width<T>];
    Mailbox<T> diagonal_row[width<T>];
};

template <typename T>
struct Panel : panel::Work<T, Proposal<T>> {
    int32_t* pivots;
    int32_t* info;
};

/// Proposes the block's best row.
template <typename T>
FORGE_DEVICE void send(const Panel<T>& panel, const Tile<T>& tile, int col) {
    const int row = block_id() * lanes + lane();
    const bool eligible = row >= col && row < panel.a.rows;
    const Candidate best = best_in_block(eligible ? candidate(magnitude(tile[col][lane()]), row)
                                                  : Candidate{0, 0, no_row});
    Proposal<T>& proposal = panel.message(block_id(), col);
    const int entry = lane() % (lanes / 2);
    if (lane() == lanes - 1) {
        proposal.best.post(best, panel.tag(col));
    } else if (entry < panel.a.cols && lane() < lanes / 2) {
        proposal.best_row[entry].post(tile[entry][best.row % lanes], panel.tag(col));
    } else if (entry < panel.a.cols && block_id() == 0) {
        proposal.diagonal_row[entry].post(tile[entry][col], panel.tag(col));
    }
    sync_block();
}

/// Agrees on the pivot, and eliminates.
template <typename T>
FORGE_DEVICE void act(const Panel<T>& panel, Tile<T>& tile, int col) {
    FORGE_SHARED T pivot_row[width<T>];
    const uint32_t tag = panel.tag(col);
    Candidate best{0, 0, no_row};
    for (int block = lane(); block < panel.blocks; block += lanes) {
        best = better(best, panel.message(block, col).best.collect(tag));
    }
    const int winner = best_in_block(best).row;

    const int entry = lane() % (lanes / 2);
    if (entry < panel.a.cols && lane() < lanes / 2) {
        const T value = panel.message(winner / lanes, col).best_row[entry].collect(tag);
        pivot_row[entry] = value;
        if (block_id() == 0) {
            tile[entry][col] = value;
        }
    } else if (entry < panel.a.cols && block_id() == winner / lanes && winner != col) {
        tile[entry][winner % lanes] = panel.message(0, col).diagonal_row[entry].collect(tag);
    }
    sync_block();

    const T pivot = pivot_row[col];
    const int row = block_id() * lanes + lane();
    if (row == col) {
        panel.pivots[panel.offset + col] = panel.offset + winner + 1;
        if (is_zero(pivot) && *panel.info == 0) {
            *panel.info = panel.offset + col + 1;
        }
    }
    if (row > col && row < panel.a.rows && !is_zero(pivot)) {
        const T multiplier = tile[col][lane()] / pivot;
        tile[col][lane()] = multiplier;
        for (int right = col + 1; right < panel.a.cols; ++right) {
            tile[right][lane()] = tile[right][lane()] - multiplier * pivot_row[right];
        }
    }
}

} // namespace forgesolver::lu
