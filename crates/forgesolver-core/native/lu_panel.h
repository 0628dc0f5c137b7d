// P A = L U with partial pivoting, for a tall panel of at most `width` columns.
//
// Each block keeps 128 rows in shared memory, a row to a lane. For each column every block
// proposes its best row through a mailbox; then all read the proposals, agree on the pivot, and
// eliminate. Phase p eliminates column p - 1 and proposes for column p. One launch runs every phase
// where all blocks are sure to run at once; elsewhere each phase is a launch of its own.
#pragma once

#include "block.h"
#include "mailbox.h"

namespace forgesolver::lu {

constexpr int lanes = 128;

template <typename T>
constexpr int width = sizeof(T) > sizeof(double) ? 16 : 32;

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
struct Panel {
    View<T> a;
    /// The panel's place on the whole matrix's diagonal.
    int32_t offset;
    int32_t* pivots;
    int32_t* info;
    /// Two for each block, used in turn: a block is never more than one column ahead of another.
    Proposal<T>* proposals;
    int32_t blocks;
    int32_t first_phase = 0;
    int32_t end_phase = 0;

    FORGE_DEVICE uint32_t tag(int col) const { return offset + col + 1; }

    FORGE_DEVICE Proposal<T>& proposal(int64_t block, int col) const {
        return proposals[2 * block + tag(col) % 2];
    }
};

/// The padding spreads one row over the memory banks.
template <typename T>
using Tile = T[width<T>][lanes + 1];

template <typename T>
FORGE_DEVICE void propose(const Panel<T>& panel, const Tile<T>& tile, int col) {
    const int row = block_id() * lanes + lane();
    const bool eligible = row >= col && row < panel.a.rows;
    const Candidate best = best_in_block(eligible ? candidate(magnitude(tile[col][lane()]), row)
                                                  : Candidate{0, 0, no_row});
    Proposal<T>& proposal = panel.proposal(block_id(), col);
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

template <typename T>
FORGE_DEVICE void eliminate(const Panel<T>& panel, Tile<T>& tile, int col) {
    FORGE_SHARED T pivot_row[width<T>];
    const uint32_t tag = panel.tag(col);
    Candidate best{0, 0, no_row};
    for (int block = lane(); block < panel.blocks; block += lanes) {
        best = better(best, panel.proposal(block, col).best.collect(tag));
    }
    const int winner = best_in_block(best).row;

    const int entry = lane() % (lanes / 2);
    if (entry < panel.a.cols && lane() < lanes / 2) {
        const T value = panel.proposal(winner / lanes, col).best_row[entry].collect(tag);
        pivot_row[entry] = value;
        if (block_id() == 0) {
            tile[entry][col] = value;
        }
    } else if (entry < panel.a.cols && block_id() == winner / lanes && winner != col) {
        tile[entry][winner % lanes] = panel.proposal(0, col).diagonal_row[entry].collect(tag);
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

template <typename T>
FORGE_KERNEL(lanes)
void panel_kernel(FORGE_ARGS(Panel<T>) panel) {
    FORGE_SHARED Tile<T> tile;
    const View<T>& a = panel.a;
    const int row = block_id() * lanes + lane();
    for (int col = 0; row < a.rows && col < a.cols; ++col) {
        tile[col][lane()] = a(row, col);
    }
    for (int phase = panel.first_phase; phase < panel.end_phase; ++phase) {
        if (phase > 0) {
            eliminate(panel, tile, phase - 1);
        }
        if (phase < a.cols) {
            propose(panel, tile, phase);
        }
    }
    for (int col = 0; row < a.rows && col < a.cols; ++col) {
        a(row, col) = tile[col][lane()];
    }
}

template <typename T>
Status factor_panel(Stream stream, Panel<T> panel) {
    const int phases = panel.a.cols + 1;
    panel.end_phase = phases;
    forge::Launch how = grid(panel.blocks, lanes, stream);
    how.cooperative = true;
    if (panel.blocks > 1 && launch("lu_panel", panel_kernel<T>, how, panel).ok()) {
        return {};
    }
    how.cooperative = false;
    const int phases_per_launch = panel.blocks == 1 ? phases : 1;
    for (; panel.first_phase < phases; panel.first_phase = panel.end_phase) {
        panel.end_phase = panel.first_phase + phases_per_launch;
        FORGE_TRY(launch("lu_panel", panel_kernel<T>, how, panel));
    }
    return {};
}

} // namespace forgesolver::lu
