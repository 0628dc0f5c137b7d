// How a problem is divided among a kernel's blocks. The generator's division.rs does the same, to
// fit the cost model.
#pragma once

#include "parameters.h"

namespace forgeblas::kernel_library {

/// `total` and `size` are below 2^31. Dividing 64 bits would show in the cost of a call.
inline int64_t pieces(int64_t total, int64_t size) {
    return static_cast<uint32_t>(total + size - 1) / static_cast<uint32_t>(size);
}

/// The blocks that run at once, in clusters of this size. A cluster lies within one group of
/// compute units, and the groups have no common size but 2. The table is for an H100's 132 units.
inline int64_t capacity(int64_t units, int64_t resident, int64_t cluster) {
    static constexpr int usable[] = {132, 132, 117, 120, 110, 102, 105, 120};
    const int64_t of_132 = usable[cluster - 1] + (resident - 1) * (cluster <= 2 ? 132 : 120);
    return forge::max<int64_t>(pieces(units * of_132 / 132 + 1, cluster) - 1, 1) * cluster;
}

/// The rounds in which some blocks fill the GPU before their last, and the most that one compute
/// unit gets in that. Clusters leave some units out, so they double up before each has a block.
struct Rounds {
    Rounds(int64_t blocks, int64_t units, int64_t resident, int64_t cluster) {
        const int64_t at_once = capacity(units, resident, cluster);
        const int64_t alone = resident > 1 ? capacity(units, 1, cluster) : at_once;
        full = (blocks - 1) / at_once;
        const int64_t further = blocks - full * at_once - alone;
        last_blocks = further > 0 ? 1 + pieces(further * (resident - 1), at_once - alone) : 1;
    }

    int64_t full, last_blocks;
};

struct Division {
    /// The kernel takes the problem. Its sums are split as often as is `wanted`, if k and the grid
    /// allow, and if the workspace has `room` for so many sets of sums.
    Division(const Parameters& p, const Problem& problem, int wanted, int64_t room)
        : rows(p.block_m), steps(pieces(problem.k, p.depth)), steps_each(steps) {
        // A pair shares the larger operand, unless that would leave a block without a tile.
        const bool shares_a =
            p.is_format_1 || (p.block_m >= p.block_n && pieces(problem.n, p.block_n) % 2 == 0);
        across = p.cluster == 4 || (p.cluster == 2 && shares_a) ? 2 : 1;
        down = p.cluster / across;
        tiles_n = pieces(problem.n, int64_t{p.block_n} * across);
        count_tiles(problem);
        if (wanted > 1) {
            split(p, problem, wanted, room);
        }
        if (p.least_rows < p.block_m && whole_tiles == 0) {
            cut_rows(p, problem);
        }
    }

    /// Of one block's tile.
    int rows;
    /// The blocks that share their reads. Together they count as one tile.
    int down, across;
    int64_t tiles_m, tiles_n, tiles;
    /// The stages that k fills, and those of each part.
    int64_t steps, steps_each, parts = 1;
    /// The parts meet in the shared memory of a cluster, and so need no workspace or second kernel.
    bool in_cluster = false;
    /// The first tiles are not split if they make whole waves. They get a launch of their own.
    int64_t whole_tiles = 0;

    bool uses_workspace() const { return parts > 1 && !in_cluster; }
    int64_t cluster() const { return in_cluster ? parts : int64_t{down} * across; }

  private:
    void count_tiles(const Problem& problem) {
        tiles_m = pieces(problem.m, int64_t{rows} * down);
        tiles = tiles_m * tiles_n * problem.batch_count;
    }

    void split(const Parameters& p, const Problem& problem, int wanted, int64_t room) {
        const bool may_cluster = p.splits_in_cluster && wanted <= forge::tensile::largest_cluster;
        const int64_t wave = int64_t{problem.compute_units} * p.resident;
        const int64_t whole = may_cluster ? (pieces(tiles, wave) - 1) * wave : 0;
        const int64_t most =
            may_cluster ? wanted : forge::min(room, forge::max_grid.x / (tiles * p.cluster));
        steps_each = pieces(steps, forge::max<int64_t>(forge::min<int64_t>(wanted, most), 1));
        parts = pieces(steps, steps_each);
        in_cluster = may_cluster && parts > 1;
        whole_tiles = in_cluster ? whole : 0;
    }

    /// Makes the tiles as short as they can be without taking one more wave.
    void cut_rows(const Parameters& p, const Problem& problem) {
        const int step = p.transpose_a ? 16 : 32;
        const int64_t slots = pieces(capacity(problem.compute_units, 1, cluster()), cluster());
        const int64_t at_once = uses_workspace() ? forge::max<int64_t>(slots / parts, 1) : slots;
        const int64_t most_down =
            pieces(tiles, at_once) * at_once / (tiles_n * problem.batch_count);
        const int64_t least =
            forge::max<int64_t>(pieces(problem.m, most_down * down), p.least_rows);
        rows = static_cast<int>(forge::min<int64_t>(pieces(least, step) * step, p.block_m));
        count_tiles(problem);
    }
};

} // namespace forgeblas::kernel_library
