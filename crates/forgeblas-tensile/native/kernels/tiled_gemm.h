// D = alpha op(A) op(B) + beta C, one block_m x block_n tile of D for each block.
//
// The block walks along k, `depth` elements at a time, through a ring of `stages` buffers in shared
// memory. Each wave owns a wave_m x wave_n piece of the tile and hands the arithmetic to a `Core`
// (vector_core.h, matrix_core.h or complex_core.h), which holds the sums in registers.
#pragma once

#include "output.h"
#include "staging.h"

namespace forge::tensile {

/// Keeps the ring of buffers full. With `async_copy` it runs `stages` - 1 tiles ahead of the
/// arithmetic; otherwise one tile ahead, through registers.
template <class Config>
class Pipeline {
    using Input = typename Config::Input;

  public:
    using TileA = SharedTile<Input, Config::block_m, Config::depth, Config::shared_a_along_k,
                             Config::padding_a>;
    using TileB = SharedTile<Input, Config::block_n, Config::depth, Config::shared_b_along_k,
                             Config::padding_b>;

    FORGE_DEVICE Pipeline(const Arguments& args, const Work& work, void* shared)
        : ring_(static_cast<char*>(shared)),
          a_(matrix_of<Input>(args, args.a, work.batch), args.a.ld, work.m, work.k, args.m - work.m,
             work.k_count),
          b_(matrix_of<Input>(args, args.b, work.batch), args.b.ld, work.n, work.k, args.n - work.n,
             work.k_count) {
        if constexpr (Config::async_copy) {
            TENSILE_NO_UNROLL
            for (int stage = 0; stage < Config::stages - 1; ++stage) {
                request();
            }
        } else if constexpr (!Config::steady) {
            request();
        }
        arrive();
    }

    FORGE_DEVICE const Input* a() const { return tiles(reading_); }
    FORGE_DEVICE const Input* b() const { return a() + TileA::size; }

    /// Starts to read one more tile of A and of B.
    FORGE_DEVICE void request() {
        if constexpr (Config::async_copy) {
            a_.start_copy(tiles(writing_));
            b_.start_copy(tiles(writing_) + TileA::size);
            commit_copies();
            writing_ = after(writing_);
        } else {
            a_.fetch();
            b_.fetch();
        }
    }

    /// Makes the next tiles current. The caller has read all it needs of the last ones.
    FORGE_DEVICE void arrive() {
        reading_ = after(reading_);
        if constexpr (Config::async_copy) {
            await_copies<Config::stages - 2>();
        } else {
            if constexpr (Config::stages == 1) {
                sync_block();
            }
            a_.deposit(tiles(reading_));
            b_.deposit(tiles(reading_) + TileA::size);
        }
        sync_block();
    }

  private:
    static constexpr int stage_bytes = sizeof(Input) * (TileA::size + TileB::size);
    static constexpr int last_stage = (Config::stages - 1) * stage_bytes;
    static_assert(stage_bytes * Config::stages <= Config::shared_bytes);

    static FORGE_DEVICE int after(int stage) {
        return stage == last_stage ? 0 : stage + stage_bytes;
    }

    FORGE_DEVICE Input* tiles(int stage) const { return reinterpret_cast<Input*>(ring_ + stage); }

    char* ring_;
    typename Config::template Reader<TileA, Config::transpose_a, Config::vector_a> a_;
    typename Config::template Reader<TileB, !Config::transpose_b, Config::vector_b> b_;
    int reading_ = last_stage;
    int writing_ = 0;
};

/// Adds up one stretch of k. The operands of each step are read while the one before multiplies,
/// also across the barrier between two tiles.
template <class Config, class Core>
FORGE_DEVICE void accumulate(Core& core, const Arguments& args, const Work& work, void* shared) {
    using TileA = typename Pipeline<Config>::TileA;
    using TileB = typename Pipeline<Config>::TileB;
    constexpr int steps = Config::depth / Core::step;
    static_assert(steps % 2 == 0);

    Pipeline<Config> pipeline(args, work, shared);
    typename Core::Operands operands[2];
    core.template load<TileA, TileB>(operands[0], pipeline.a(), pipeline.b(), 0);
    TENSILE_NO_UNROLL
    for (int left = work.k_count; left > 0; left -= Config::depth) {
        FORGE_UNROLL
        for (int step = 0; step < steps; ++step) {
            if (step == steps - 1) {
                keep_order();
                pipeline.arrive();
            }
            core.template load<TileA, TileB>(operands[(step + 1) % 2], pipeline.a(), pipeline.b(),
                                             (step + 1) % steps * Core::step);
            if (step == 0) {
                pipeline.request();
                keep_order();
            }
            core.multiply(operands[step % 2]);
        }
    }
    if constexpr (Config::async_copy) {
        await_copies<0>();
    }
}

template <class Config, class Core>
FORGE_DEVICE void tiled_gemm(const Arguments& args) {
    void* shared = dynamic_shared();
    using Sum = typename Config::Sum;
    using Destination = Output<typename Config::Input, Sum>;
    constexpr int waves_m = Config::block_m / Config::wave_m;
    constexpr int stride = Config::block_m + Config::padding_sums;
    static_assert(sizeof(Sum) * stride * Config::slice_n <= Config::shared_bytes);

    const Work work = locate<Config>(args, block_index().x, Config::block_m, Config::block_n);
    if (!is_needed<Config>(args.part, work)) {
        return;
    }
    const unsigned thread = thread_index().x;
    Destination(args, work.batch, work.split, args.partials != nullptr)
        .template prefetch<Config::block_m, Config::block_n, Config::threads>(thread, work.m,
                                                                              work.n);
    const int wave = static_cast<int>(thread / Config::wave_size);
    const int wave_m = wave % waves_m * Config::wave_m;
    const int wave_n = wave / waves_m * Config::wave_n;
    Core core(args, static_cast<int>(thread % Config::wave_size), wave_m, wave_n);
    if (work.k_count > 0) {
        accumulate<Config>(core, args, work, shared);
    }

    // The sums leave through the same shared memory, as many columns at a time as fit.
    const Destination output(args, work.batch, work.split, args.partials != nullptr);
    Sum* sums = static_cast<Sum*>(shared);
    TENSILE_NO_UNROLL
    for (int slice = 0; slice < Config::block_n; slice += Config::slice_n) {
        sync_block();
        if constexpr (Config::slice_n < Config::wave_n) {
            core.template store<stride, Config::slice_n>(sums + wave_m, wave_n - slice);
        } else if (Config::slice_n == Config::block_n ||
                   (wave_n >= slice && wave_n < slice + Config::slice_n)) {
            core.template store<stride>(sums + (wave_n - slice) * stride + wave_m);
        }
        if (has_clusters && args.splits_in_cluster) {
            add_across_cluster(sums, Config::block_m, stride,
                               min(Config::slice_n, args.n - work.n - slice), work.split,
                               args.splits, output, work.m, work.n + slice);
        } else {
            sync_block();
            output.template write<Config::block_m, Config::slice_n, stride, Config::vector_d,
                                  Config::threads>(thread, sums, work.m, work.n + slice);
        }
    }
}

} // namespace forge::tensile
