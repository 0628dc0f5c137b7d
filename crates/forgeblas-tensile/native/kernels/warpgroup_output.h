// How the sums of warpgroup_gemm.h reach D. A warp holds all rows of 16 columns of the tile.
#pragma once

#include "hopper.h"
#include "output.h"

namespace forge::tensile {

template <class Config>
class WarpgroupOutput {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    using Sums = Sum[Config::most_rows / 2];
    static constexpr int outbox_bytes = bulk_store_columns * hopper::line_bytes;
    static constexpr int turns = outbox_bytes / 16 / 32;

  public:
    /// Each warp has two outboxes, which follow the ring.
    static constexpr int bytes_per_warp = 2 * outbox_bytes;

    FORGE_DEVICE WarpgroupOutput(const BulkArguments& args, unsigned char* shared)
        : args_(args.common), bulk_(args), shared_(shared) {}

    /// Sets C on its way, while the products run.
    FORGE_DEVICE void prefetch(const Work& work) const {
        if (beta_of<Input, Sum>(args_) == 0) {
            return;
        }
        if (sizeof(Input) == 2 && args_.bulk_output != 0) {
            copy_c_to_outboxes(work);
        }
        output(work).template prefetch<Config::most_rows, bulk_store_columns, 32>(
            lane_index(), work.m, first_column(work));
    }

    FORGE_DEVICE void store(const Sums& sums, const Work& work) {
        if (args_.splits_in_cluster) {
            return store_for_cluster(sums);
        }
        if constexpr (sizeof(Input) == 2) {
            if (args_.bulk_output != 0) {
                return beta_of<Input, Sum>(args_) != 0 ? store_in_bulk<true>(sums, work)
                                                       : store_in_bulk<false>(sums, work);
            }
        }
        store_by_lanes(sums, work);
    }

    /// Every thread of the cluster helps to add up what `store_for_cluster` left, and to write it.
    FORGE_DEVICE void add_splits(const Work& work) const {
        const int columns = min<int>(block_size().x / 128 * bulk_side, args_.n - work.n);
        add_across_cluster(reinterpret_cast<const Sum*>(shared_), bulk_.rows, stride(), columns,
                           work.split, args_.splits, output(work), work.m, work.n);
    }

  private:
    static FORGE_DEVICE int warp() { return static_cast<int>(thread_index().x / 32); }
    static FORGE_DEVICE int first_column(const Work& work) {
        return work.n + warp() * bulk_store_columns;
    }

    FORGE_DEVICE int stride() const { return bulk_.rows + 8; }
    FORGE_DEVICE unsigned char* outboxes() const {
        return shared_ + bulk_.ring_bytes + warp() * bytes_per_warp;
    }

    FORGE_DEVICE Output<Input, Sum> output(const Work& work) const {
        Output<Input, Sum> to_d(args_, work.batch, work.split, args_.partials != nullptr);
        to_d.end_at_row(work.m + bulk_.rows);
        return to_d;
    }

    /// A block that shares its tile with a cluster has no other, so the ring is free for the sums.
    FORGE_DEVICE void store_for_cluster(const Sums& sums) const {
        const int column = warp() * bulk_store_columns + lane_index() / 4;
        Sum* mine = reinterpret_cast<Sum*>(shared_) + column * stride() + lane_index() % 4 * 2;
        hopper::sync_first(static_cast<int>(block_size().x) - 32);
        FORGE_UNROLL
        for (int slot = 0; slot < Config::most_rows / 2; slot += 2) {
            if (slot / 8 * bulk_row_step < bulk_.rows) {
                Sum* to = mine + slot / 2 % 2 * 8 * stride() + slot / 4 * 8;
                *reinterpret_cast<Pack<Sum, 2>*>(to) = {{sums[slot], sums[slot + 1]}};
            }
        }
    }

    FORGE_DEVICE int rows_inside(const Work& work) const {
        return min(bulk_.rows, args_.m - work.m);
    }

    FORGE_DEVICE unsigned char* outbox(unsigned later) const {
        return outboxes() + (outbox_ ^ later) * outbox_bytes;
    }

    /// A lane moves a box in runs of 16 bytes. This visits each of them: its turn, its place in an
    /// outbox and in `matrix`, and whether it lies inside that.
    template <class Visit>
    FORGE_DEVICE void for_each_run(Matrix matrix, const Work& work, int box, Visit visit) const {
        const int run = lane_index() % 8, row = box * bulk_side + run * 8, n = first_column(work);
        Input* first = matrix_of<Input>(args_, matrix, work.batch) + work.m + row;
        FORGE_UNROLL
        for (int turn = 0; turn < turns; ++turn) {
            const int column = turn * 4 + lane_index() / 8;
            visit(turn, column * hopper::line_bytes + (run ^ column % 8) * 16,
                  first + (n + column) * matrix.ld,
                  row < rows_inside(work) && n + column < args_.n);
        }
    }

    /// The first two boxes of C wait where their sums will go.
    FORGE_DEVICE void copy_c_to_outboxes(const Work& work) const {
        hopper::await_bulk_stores<0>();
        sync_wave();
        TENSILE_NO_UNROLL
        for (int box = 0; box < 2; ++box) {
            for_each_run(args_.c, work, box, [&](int, int place, const Input* from, bool inside) {
                copy_async<16>(outbox(box) + place, from, inside);
            });
        }
        commit_copies();
    }

    /// Rounds the sums of one box into the outbox, as the copy engine wants them. With `ReadsC`,
    /// the outbox holds C.
    template <bool ReadsC>
    FORGE_DEVICE void fill_outbox(const Sum* sums, float alpha, float beta) const {
        const unsigned lane = lane_index();
        FORGE_UNROLL
        for (int quarter = 0; quarter < 4; ++quarter) {
            const unsigned swizzled = (quarter * 2 + lane / 16) ^ (lane % 8);
            const unsigned line =
                shared_address(outbox(0)) + lane % 16 * hopper::line_bytes + swizzled * 16;
            unsigned pieces[4];
            if constexpr (ReadsC) {
                hopper::load_pieces(line, pieces);
            }
            FORGE_UNROLL
            for (int piece = 0; piece < 4; ++piece) {
                const int slot = quarter * 8 + piece * 2;
                float low = alpha * sums[slot], high = alpha * sums[slot + 1];
                if constexpr (ReadsC) {
                    const auto pair = bit_cast<Pack<Input, 2>>(pieces[piece]);
                    low += beta * convert<float>(pair.at[0]);
                    high += beta * convert<float>(pair.at[1]);
                }
                pieces[piece] = hopper::pack_pair<Input>(low, high);
            }
            hopper::store_pieces(line, pieces);
        }
    }

    /// The warp rounds its columns box by box, and goes on while the copy engine writes them.
    template <bool ReadsC>
    FORGE_DEVICE void store_in_bulk(const Sums& sums, const Work& work) {
        constexpr int boxes = Config::most_rows / bulk_side;
        const float alpha = alpha_of<Input, Sum>(args_), beta = beta_of<Input, Sum>(args_);
        const int rows = rows_inside(work);
        // The later boxes of C take the registers that the first box's sums leave.
        Words<4> later[boxes][turns];
        if constexpr (ReadsC) {
            await_copies<0>();
        }
        FORGE_UNROLL
        for (int box = 0; box < boxes; ++box) {
            if (box * bulk_side >= rows) {
                return;
            }
            hopper::await_bulk_stores<1>();
            sync_wave();
            if (ReadsC && box >= 2) {
                for_each_run(args_.c, work, box, [&](int turn, int place, const Input*, bool) {
                    *reinterpret_cast<Words<4>*>(outbox(0) + place) = later[box][turn];
                });
                sync_wave();
            }
            fill_outbox<ReadsC>(sums + box * bulk_side / 2, alpha, beta);
            hopper::publish_shared();
            sync_wave();
            if (rows - box * bulk_side < bulk_side) {
                // The copy engine would write all of the box.
                return for_each_run(
                    args_.d, work, box, [&](int, int place, Input* to, bool inside) {
                        if (inside) {
                            *in_global_memory(reinterpret_cast<Words<4>*>(to)) =
                                *reinterpret_cast<const Words<4>*>(outbox(0) + place);
                        }
                    });
            }
            if (lane_index() == 0) {
                hopper::bulk_store(bulk_.d, shared_address(outbox(0)), work.m + box * bulk_side,
                                   first_column(work), work.batch);
            }
            outbox_ ^= 1;
            FORGE_UNROLL
            for (int next = 2; ReadsC && box == 0 && next < boxes; ++next) {
                for_each_run(args_.c, work, next,
                             [&](int turn, int, const Input* from, bool inside) {
                                 later[next][turn] = load_or_zero<Words<4>>(from, inside);
                             });
            }
        }
    }

    /// Every other case: wide sums, a triangle, or a D that bulk copies cannot reach.
    FORGE_DEVICE void store_by_lanes(const Sums& sums, const Work& work) const {
        constexpr int rows = 32;
        constexpr int stride = rows + 8;
        const Output<Input, Sum> to_d = output(work);
        const unsigned lane = lane_index();

        Sum* piece = reinterpret_cast<Sum*>(outboxes());
        Sum* mine = piece + lane / 4 * stride + lane % 4 * 2;
        TENSILE_NO_UNROLL
        for (int row = 0; row < bulk_.rows; row += rows) {
            sync_wave();
            FORGE_UNROLL
            for (int slot = 0; slot < Config::most_rows / 2; slot += 2) {
                if (slot / 4 * 8 / rows * rows == row) {
                    Sum* to = mine + slot / 2 % 2 * 8 * stride + slot / 4 * 8 % rows;
                    *reinterpret_cast<Pack<Sum, 2>*>(to) = {{sums[slot], sums[slot + 1]}};
                }
            }
            sync_wave();
            to_d.template write<rows, bulk_store_columns, stride, 4, 32>(lane, piece, work.m + row,
                                                                         first_column(work));
        }
    }

    const Arguments& args_;
    const BulkArguments& bulk_;
    unsigned char* shared_;
    unsigned outbox_ = 0;
};

} // namespace forge::tensile
