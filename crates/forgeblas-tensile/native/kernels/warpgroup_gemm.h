// D = alpha op(A) op(B) + beta C for 16-bit and 8-bit inputs on Hopper.
//
// Blocks stay resident and take tile after tile. The last warp keeps a ring of buffers full with
// bulk copies, which also supply the zeros past the end of k. Each warpgroup multiplies 64 columns
// of the tile with wgmma; as in matrix_core.h, B is the left operand. The blocks of a cluster
// either work on neighbouring tiles, so that each reads a share of what two of them need and sends
// it to both, or split the sums of one tile.
//
// The tile, the transposes and the use of the cluster are arguments. Only the short inner loop is
// compiled for each, so the host can cut tiles to the size that fills the GPU.
#pragma once

#include "warpgroup_output.h"
#include "wgmma.h"

namespace forge::tensile {

template <class Config>
class WarpgroupGemm {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    using Sums = Sum[Config::most_rows / 2];
    static constexpr int depth = hopper::line_bytes / sizeof(Input);

  public:
    FORGE_DEVICE WarpgroupGemm(const BulkArguments& args, unsigned char* shared)
        : args_(args.common), bulk_(args), output_(args, shared), base_(shared_address(shared)),
          barriers_(base_ + args.ring_bytes + 4 * consumers() * output_.bytes_per_warp) {}

    FORGE_DEVICE void run() {
        const int thread = static_cast<int>(thread_index().x);
        if (thread < bulk_.stages) {
            hopper::barrier_init(filled(thread), 1);
            hopper::barrier_init(emptied(thread), consumers() * sharers());
            hopper::publish_shared();
            publish_to_cluster();
        } else if (thread == 32) {
            hopper::prefetch_map(bulk_.a);
            hopper::prefetch_map(bulk_.b);
        } else if (thread == 64 && args_.bulk_output != 0) {
            hopper::prefetch_map(bulk_.d);
        } else if (thread == 96 && bulk_.boxes_a.has_edge) {
            hopper::prefetch_map(bulk_.edge_a);
        } else if (thread == 128 && bulk_.boxes_b.has_edge) {
            hopper::prefetch_map(bulk_.edge_b);
        }
        meet();
        const int group = __shfl_sync(~0U, thread / 128, 0);
        if (group < consumers()) {
            const hopper::Operands first =
                hopper::describe(base_ + b_offset() + group * hopper::box_bytes,
                                 bulk_.boxes_b.along_k, base_, bulk_.boxes_a.along_k);
            TENSILE_NO_UNROLL
            for (unsigned item = first_item(); item < items(); item += item_step()) {
                consume(first, work_of(item));
            }
            hopper::await_bulk_stores<0>();
        } else if (hopper::is_elected()) {
            TENSILE_NO_UNROLL
            for (unsigned item = first_item(); item < items(); item += item_step()) {
                produce(work_of(item));
            }
        }
        sync_wave();
        if (args_.splits_in_cluster) {
            output_.add_splits(work_of(block_index().x));
        } else if (sharers() > 1) {
            // A block must outlive the signals that its neighbours send to it.
            meet();
        }
    }

  private:
    static FORGE_DEVICE int consumers() { return static_cast<int>(block_size().x / 128); }
    FORGE_DEVICE int sharers() const { return bulk_.down * bulk_.across; }
    /// Among the blocks that share their reads, counted across first.
    FORGE_DEVICE int rank() const { return static_cast<int>(block_index().x) & (sharers() - 1); }

    FORGE_DEVICE void meet() const {
        if (sharers() > 1) {
            cluster_arrive();
            cluster_wait();
        } else {
            sync_block();
        }
    }

    FORGE_DEVICE unsigned filled(int stage) const { return barriers_ + 16 * stage; }
    FORGE_DEVICE unsigned emptied(int stage) const { return filled(stage) + 8; }
    FORGE_DEVICE unsigned buffer() const { return base_ + stage_ * bulk_.stage_bytes; }
    FORGE_DEVICE unsigned b_offset() const {
        return bulk_.boxes_a.copies * bulk_.boxes_a.extent * hopper::line_bytes;
    }

    FORGE_DEVICE void next_stage() {
        if (++stage_ == bulk_.stages) {
            stage_ = 0;
            phase_ ^= 1;
        }
    }

    /// Blocks that share their reads take the same items.
    FORGE_DEVICE unsigned first_item() const { return block_index().x >> (sharers() / 2); }
    FORGE_DEVICE unsigned item_step() const { return grid_size().x >> (sharers() / 2); }
    FORGE_DEVICE unsigned items() const { return args_.tile_count * args_.splits; }

    FORGE_DEVICE Work work_of(unsigned item) const {
        const int columns = consumers() * bulk_side;
        Work work = locate<Config>(args_, item, bulk_.rows * bulk_.down, columns * bulk_.across);
        work.m += (rank() >> (bulk_.across - 1)) * bulk_.rows;
        work.n += (rank() & (bulk_.across - 1)) * columns;
        return work;
    }

    /// This block's copies of A or of B for one stage. One lane starts them all, and every
    /// instruction between two stages delays a small tile, so they are worked out beforehand.
    struct Copies {
        const TensorMap* map;
        /// What all copies bring to this block, also those of its partner.
        int bytes;
        /// The first goes to `place` in the buffer. The others lie `apart` lines on, up to `end`.
        unsigned place, end;
        int apart;
        int row, column, batch, row_step, column_step;
        /// The blocks that receive them, or 0 for this one alone.
        unsigned receivers;
    };

    /// The tile begins at `x` of `total` rows or columns. If the block whose rank differs by
    /// `partner` needs the same, the two take turns. Lines that are not fetched keep what they
    /// held, and feed only sums that are never written.
    FORGE_DEVICE Copies plan_copies(const TensorMap& map, const TensorMap& edge, const Boxes& boxes,
                                    unsigned offset, int x, int total, int k, int batch,
                                    int partner) const {
        const bool along_k = boxes.along_k;
        const int wanted = along_k ? total - x : (total - x + bulk_side - 1) & -bulk_side;
        const int lines = min(max(wanted, 0), boxes.copies * boxes.extent);
        const int first = (rank() & partner) != 0 ? boxes.extent : 0;
        Copies copies;
        // Along k, a block has at most one copy to make.
        copies.map = lines - first < boxes.extent ? &edge : &map;
        copies.bytes = lines * hopper::line_bytes;
        copies.place = offset + first * hopper::line_bytes;
        copies.end = offset + copies.bytes;
        copies.apart = partner != 0 ? 2 * boxes.extent : boxes.extent;
        copies.row = along_k ? k : x + first;
        copies.column = along_k ? x + first : k;
        copies.batch = batch;
        copies.row_step = along_k ? depth : 0;
        copies.column_step = depth - copies.row_step;
        copies.receivers = partner != 0 ? 1U << rank() | 1U << (rank() ^ partner) : 0;
        return copies;
    }

    FORGE_DEVICE void fetch(Copies& copies) const {
        int row = copies.row;
        TENSILE_NO_UNROLL
        for (unsigned place = copies.place; place < copies.end;
             place += copies.apart * hopper::line_bytes, row += copies.apart) {
            if (copies.receivers == 0) {
                hopper::bulk_load(buffer() + place, *copies.map, filled(stage_), row, copies.column,
                                  copies.batch);
            } else {
                hopper::bulk_load_for(copies.receivers, buffer() + place, *copies.map,
                                      filled(stage_), row, copies.column, copies.batch);
            }
        }
        copies.row += copies.row_step;
        copies.column += copies.column_step;
    }

    FORGE_DEVICE void produce(const Work& work) {
        Copies a = plan_copies(bulk_.a, bulk_.edge_a, bulk_.boxes_a, 0, work.m, args_.m, work.k,
                               args_.a.batch_stride == 0 ? 0 : work.batch, bulk_.across - 1);
        Copies b = plan_copies(bulk_.b, bulk_.edge_b, bulk_.boxes_b, b_offset(), work.n, args_.n,
                               work.k, args_.b.batch_stride == 0 ? 0 : work.batch,
                               (bulk_.down - 1) * bulk_.across);
        TENSILE_NO_UNROLL
        for (int left = work.k_count; left > 0; left -= depth) {
            hopper::barrier_wait(emptied(stage_), phase_ ^ 1);
            hopper::barrier_expect(filled(stage_), a.bytes + b.bytes);
            fetch(a);
            fetch(b);
            next_stage();
        }
    }

    FORGE_DEVICE void consume(hopper::Operands first, const Work& work) {
        output_.prefetch(work);
        Sums sums = {};
        hopper::pin(sums);
        accumulate<Config::most_rows>(sums, first, work.k_count, find_listener());
        hopper::pin(sums);
        output_.store(sums, work);
    }

    /// One lane of each of a warpgroup's first warps speaks to the producer of one of the blocks
    /// that share reads. This is that block's first `emptied` barrier, or 0 for the other lanes.
    FORGE_DEVICE unsigned find_listener() const {
        const int warp = static_cast<int>(thread_index().x / 32 % 4);
        const unsigned barrier =
            sharers() > 1 ? hopper::in_block(emptied(0), warp & (sharers() - 1)) : emptied(0);
        // Without the shuffle, the assembler works it out again in each loop.
        return __shfl_sync(~0U, lane_index() == 0 && warp < sharers() ? barrier : 0, lane_index());
    }

    /// Says that this warpgroup is done with a buffer.
    static FORGE_DEVICE void release(unsigned listener, int stage) {
        hopper::barrier_arrive_if(stage >= 0 && listener != 0, listener + 16 * stage);
    }

    /// Runs the loop that was compiled for the tile's rows.
    template <int Rows>
    FORGE_DEVICE void accumulate(Sums& sums, hopper::Operands first, int k_count,
                                 unsigned listener) {
        if constexpr (Rows > Config::least_rows) {
            if (bulk_.rows < Rows) {
                return accumulate<Rows - bulk_row_step>(sums, first, k_count, listener);
            }
        }
        int in_use = -1;
        TENSILE_NO_UNROLL
        for (int left = k_count; left > 0; left -= depth) {
            const unsigned on = stage_ * (bulk_.stage_bytes / 16U);
            hopper::barrier_wait(filled(stage_), phase_);
            hopper::Product<Rows>::template start<Input>(sums, first.left + on, first.right + on,
                                                         first.across_k);
            // These products stay in flight; those of the buffer before are now complete.
            hopper::await_products<1>();
            release(listener, in_use);
            in_use = stage_;
            next_stage();
        }
        hopper::await_products<0>();
        release(listener, in_use);
    }

    const Arguments& args_;
    const BulkArguments& bulk_;
    WarpgroupOutput<Config> output_;
    unsigned base_, barriers_;
    int stage_ = 0;
    unsigned phase_ = 0;
};

template <class Config>
FORGE_DEVICE void warpgroup_gemm(const BulkArguments& args) {
    // The swizzle repeats every 1024 bytes of the address.
    extern __shared__ __align__(1024) unsigned char swizzled_shared[];
    WarpgroupGemm<Config>(args, swizzled_shared).run();
}

} // namespace forge::tensile
