// D = alpha op(A) op(B) + beta C for 16-bit and 8-bit inputs on Hopper.
//
// Blocks stay resident and take tile after tile. One thread keeps a ring of `stages` buffers full
// with bulk copies, which also supply the zeros past the edges. Each other warpgroup multiplies 64
// columns of the tile with wgmma; as in matrix_core.h, B is the left operand. The blocks of a
// cluster work on neighbouring columns, so each reads a share of A and sends it to all.
#pragma once

#include "hopper.h"
#include "output.h"

namespace forge::tensile {

template <class Config>
class WarpgroupGemm {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    using Sums = Sum[Config::block_m / 2];
    static constexpr int cluster = Config::cluster;
    static constexpr int boxes_a = Config::block_m / bulk_side;
    static constexpr int boxes_b = Config::block_n / bulk_side;
    static constexpr int consumers = boxes_b;
    static constexpr int stage_bytes = (boxes_a + boxes_b) * hopper::box_bytes;
    static constexpr int outbox_bytes = bulk_store_columns * hopper::line_bytes;
    static constexpr int outboxes_at = Config::stages * stage_bytes;
    static constexpr int barriers_at = outboxes_at + consumers * 4 * 2 * outbox_bytes;
    static constexpr bool a_along_k = Config::transpose_a;
    static constexpr bool b_along_k = !Config::transpose_b;
    static_assert(barriers_at + 16 * Config::stages <= Config::shared_bytes);
    static_assert(Config::depth * sizeof(Input) == hopper::line_bytes && boxes_a % cluster == 0);

  public:
    FORGE_DEVICE WarpgroupGemm(const BulkArguments& args, unsigned char* shared)
        : args_(args.common), maps_(args), shared_(shared), base_(shared_address(shared)) {}

    FORGE_DEVICE void run() {
        if (thread_index().x == 0) {
            for (int stage = 0; stage < Config::stages; ++stage) {
                hopper::barrier_init(filled(stage), 1);
                hopper::barrier_init(emptied(stage), consumers * cluster);
            }
            hopper::publish_shared();
        }
        meet();
        const int group = __shfl_sync(~0U, static_cast<int>(thread_index().x / 128), 0);
        if (group < consumers) {
            consume(group);
        } else if (thread_index().x % 128 == 0) {
            produce();
        }
        // A block must outlive the signals that its neighbours send to it.
        sync_wave();
        meet();
    }

  private:
    static FORGE_DEVICE void meet() {
        if constexpr (cluster > 1) {
            hopper::cluster_barrier();
        } else {
            sync_block();
        }
    }

    FORGE_DEVICE unsigned filled(int stage) const { return base_ + barriers_at + 16 * stage; }
    FORGE_DEVICE unsigned emptied(int stage) const { return filled(stage) + 8; }
    FORGE_DEVICE unsigned buffer() const { return base_ + stage_ * stage_bytes; }
    static FORGE_DEVICE int rank() { return static_cast<int>(block_index().x % cluster); }

    FORGE_DEVICE void next_stage() {
        if (++stage_ == Config::stages) {
            stage_ = 0;
            phase_ ^= 1;
        }
    }

    template <class Visit>
    FORGE_DEVICE void for_each_tile(Visit visit) const {
        const unsigned count = args_.tiles_m * args_.tiles_n * args_.splits * args_.batch;
        for (unsigned item = block_index().x / cluster; item < count;
             item += grid_size().x / cluster) {
            Work work = locate<Config, Config::block_n * cluster>(args_, item);
            work.n += rank() * Config::block_n;
            visit(work);
        }
    }

    template <bool AlongK, int Blocks>
    FORGE_DEVICE void load_box(int box, const TensorMap& map, int x, int k, int batch) const {
        hopper::bulk_load<Blocks>(buffer() + box * hopper::box_bytes, map, filled(stage_),
                                  AlongK ? k : x, AlongK ? x : k, batch);
    }

    FORGE_DEVICE void produce() {
        for_each_tile([&](const Work& work) {
            const int batch_a = args_.a.batch_stride == 0 ? 0 : work.batch;
            const int batch_b = args_.b.batch_stride == 0 ? 0 : work.batch;
            TENSILE_NO_UNROLL
            for (int k = work.k; k < work.k + work.k_count; k += Config::depth) {
                hopper::barrier_wait(emptied(stage_), phase_ ^ 1);
                hopper::barrier_expect(filled(stage_), stage_bytes);
                FORGE_UNROLL
                for (int share = 0; share < boxes_a / cluster; ++share) {
                    const int box = share * cluster + rank();
                    load_box<a_along_k, cluster>(box, maps_.a, work.m + box * bulk_side, k,
                                                 batch_a);
                }
                FORGE_UNROLL
                for (int box = 0; box < boxes_b; ++box) {
                    load_box<b_along_k, 1>(boxes_a + box, maps_.b, work.n + box * bulk_side, k,
                                           batch_b);
                }
                next_stage();
            }
        });
    }

    FORGE_DEVICE void consume(int group) {
        for_each_tile([&](const Work& work) {
            const int n = work.n + static_cast<int>(thread_index().x / 32) * bulk_store_columns;
            const bool reads_c = value_of<Input, Sum>(args_, args_.beta) != 0;
            if (reads_c) {
                output(work).template prefetch<Config::block_m, bulk_store_columns, 32>(
                    lane_index(), work.m, n);
            }
            Sums sums = {};
            accumulate(sums, group, work.k_count);
            if constexpr (sizeof(Input) == 2) {
                if (maps_.has_d) {
                    return reads_c ? store_in_bulk<true>(sums, work, n)
                                   : store_in_bulk<false>(sums, work, n);
                }
            }
            store_by_lanes(sums, work, n);
        });
        hopper::await_bulk_stores<0>();
    }

    /// Tells the producer of each block of the cluster that this warpgroup is done with a buffer.
    FORGE_DEVICE void release(int stage) const {
        const unsigned thread = thread_index().x % 128;
        if (thread % 32 == 0 && thread / 32 < cluster) {
            hopper::barrier_arrive(emptied(stage), thread / 32);
        }
    }

    FORGE_DEVICE void accumulate(Sums& sums, int group, int k_count) {
        int in_use = -1;
        hopper::pin(sums);
        TENSILE_NO_UNROLL
        for (int left = k_count; left > 0; left -= Config::depth) {
            hopper::barrier_wait(filled(stage_), phase_);
            const unsigned b = buffer() + (boxes_a + group) * hopper::box_bytes;
            hopper::begin_products();
            FORGE_UNROLL
            for (int step = 0; step < hopper::steps_per_box; ++step) {
                hopper::start_product<Input, b_along_k, a_along_k>(
                    sums, hopper::describe<b_along_k>(b, step),
                    hopper::describe<a_along_k>(buffer(), step));
            }
            hopper::commit_products();
            // These products stay in flight; those of the buffer before are now complete.
            hopper::await_products<1>();
            if (in_use >= 0) {
                release(in_use);
            }
            in_use = stage_;
            next_stage();
        }
        hopper::await_products<0>();
        hopper::pin(sums);
        if (in_use >= 0) {
            release(in_use);
        }
    }

    /// Where this warp's two outboxes begin.
    static FORGE_DEVICE int outboxes() {
        return outboxes_at + static_cast<int>(thread_index().x / 32) * 2 * outbox_bytes;
    }

    FORGE_DEVICE Output<Input, Sum> output(const Work& work) const {
        return {args_, work.batch, work.split, args_.splits > 1};
    }

    /// The elements of C that go with this lane's sums in the box at (`m`, `n`), two by two.
    FORGE_DEVICE void read_c(unsigned (&pairs)[16], int batch, int m, int n) const {
        const int row = m + lane_index() % 4 * 2;
        FORGE_UNROLL
        for (int half = 0; half < 2; ++half) {
            const int column = n + half * 8 + lane_index() / 4;
            const int rows_left = column < args_.n ? args_.m - row : 0;
            const Input* first =
                matrix_of<Input>(args_, args_.c, batch) + column * args_.c.ld + row;
            FORGE_UNROLL
            for (int down = 0; down < bulk_side; down += 8) {
                pairs[down / 4 + half] = load_or_zero<unsigned>(first + down, down < rows_left);
            }
        }
    }

    /// The warp rounds its 16 columns box by box, and goes on while the copy engine writes them.
    template <bool ReadsC>
    FORGE_DEVICE void store_in_bulk(const Sums& sums, const Work& work, int n) {
        const float alpha = value_of<Input, Sum>(args_, args_.alpha);
        const float beta = value_of<Input, Sum>(args_, args_.beta);
        const unsigned lane = thread_index().x % 32;
        FORGE_UNROLL
        for (int box = 0; box < boxes_a; ++box) {
            const unsigned outbox = base_ + outboxes() + outbox_ * outbox_bytes;
            outbox_ ^= 1;
            unsigned old[16] = {};
            if constexpr (ReadsC) {
                read_c(old, work.batch, work.m + box * bulk_side, n);
            }
            hopper::await_bulk_stores<1>();
            sync_wave();
            FORGE_UNROLL
            for (int quarter = 0; quarter < 4; ++quarter) {
                unsigned pieces[4];
                FORGE_UNROLL
                for (int piece = 0; piece < 4; ++piece) {
                    const int slot = box * 32 + quarter * 8 + piece * 2;
                    float low = alpha * sums[slot], high = alpha * sums[slot + 1];
                    if constexpr (ReadsC) {
                        const auto pair = bit_cast<Pack<Input, 2>>(old[quarter * 4 + piece]);
                        low += beta * convert<float>(pair.at[0]);
                        high += beta * convert<float>(pair.at[1]);
                    }
                    pieces[piece] = hopper::pack_pair<Input>(low, high);
                }
                const unsigned swizzled = (quarter * 2 + lane / 16) ^ (lane % 8);
                hopper::store_pieces(outbox + lane % 16 * hopper::line_bytes + swizzled * 16,
                                     pieces);
            }
            hopper::publish_shared();
            sync_wave();
            if (lane == 0) {
                hopper::bulk_store(maps_.d, outbox, work.m + box * bulk_side, n, work.batch);
            }
        }
    }

    /// Every other case: wide sums, a triangle, or a D that bulk copies cannot reach.
    FORGE_DEVICE void store_by_lanes(const Sums& sums, const Work& work, int n) const {
        constexpr int rows = 32;
        constexpr int stride = rows + 8;
        const Output<Input, Sum> to_d = output(work);
        const unsigned lane = thread_index().x % 32;

        Sum* piece = reinterpret_cast<Sum*>(shared_ + outboxes());
        Sum* mine = piece + lane / 4 * stride + lane % 4 * 2;
        TENSILE_NO_UNROLL
        for (int row = 0; row < Config::block_m; row += rows) {
            sync_wave();
            FORGE_UNROLL
            for (int slot = 0; slot < Config::block_m / 2; slot += 2) {
                if (slot / 4 * 8 / rows * rows == row) {
                    Sum* to = mine + slot / 2 % 2 * 8 * stride + slot / 4 * 8 % rows;
                    *reinterpret_cast<Pack<Sum, 2>*>(to) = {{sums[slot], sums[slot + 1]}};
                }
            }
            sync_wave();
            to_d.template write<rows, bulk_store_columns, stride, 4, 32>(lane, piece, work.m + row,
                                                                         n);
        }
    }

    const Arguments& args_;
    const BulkArguments& maps_;
    unsigned char* shared_;
    unsigned base_;
    int stage_ = 0;
    unsigned phase_ = 0;
    unsigned outbox_ = 0;
};

template <class Config>
FORGE_DEVICE void warpgroup_gemm(const BulkArguments& args) {
    // The swizzle repeats every 1024 bytes of the address.
    extern __shared__ __align__(1024) unsigned char swizzled_shared[];
    WarpgroupGemm<Config>(args, swizzled_shared).run();
}

} // namespace forge::tensile
