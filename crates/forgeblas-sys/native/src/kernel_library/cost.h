// The cost model: how long a kernel takes on a problem. The generator's cost.rs has the same
// formula with its reasons, and fits the coefficients.
#pragma once

#include "../checks.h"
#include "tiled_kernel.h"

#include <cmath>

namespace forgeblas::kernel_library {

/// One kernel's coefficients, in microseconds and megabytes.
struct Cost {
    float host = 3, launch = 1.5F;
    float step = 0, ragged_step = 0, step_latency = 0.2F;
    float tile = 0, tile_with_c = 0, tile_unaligned = 0, round_latency = 1.5F;
    float read = 9, ragged_read = 0, memory = 0, cache = 0;
    float cluster = 0, tile_in_cluster = 0;
    float reduction = 2, per_partial = 1, realignment = 0, per_copy = 0;

    /// An index holds them in this order, in millionths.
    explicit Cost(const Value& list) {
        size_t at = 0;
        for (float* coefficient :
             {&host, &launch, &step, &ragged_step, &step_latency, &tile, &tile_with_c,
              &tile_unaligned, &round_latency, &read, &ragged_read, &memory, &cache, &cluster,
              &tile_in_cluster, &reduction, &per_partial, &realignment, &per_copy}) {
            *coefficient = static_cast<float>(list.item(at++).number(0, INT32_MAX)) * 1e-6F;
        }
    }

    /// A rough guess, for an index of format 1.
    explicit Cost(const Parameters& p, size_t input_bytes) {
        const float products_each_microsecond = p.bulk ? 3e6F : input_bytes <= 2 ? 8e5F : 2e5F;
        const int reads = p.block_m / p.vector_a + p.block_n / p.vector_b;
        tile = static_cast<float>(p.block_m * p.block_n) * 5e-5F;
        step = static_cast<float>((p.block_m * p.block_n + 8 * reads) * p.depth) /
               products_each_microsecond;
    }
};

/// One kernel's time on one problem, however it is divided.
class Estimate {
  public:
    Estimate(const Cost& cost, const TiledKernel& kernel, const Problem& problem,
             const Access& access)
        : cost_(cost), p_(kernel.parameters), problem_(problem), access_(access),
          bytes_(size_of(kernel.type.input)), ragged_a_(raggedness(problem.a, access.copy_a)),
          ragged_b_(raggedness(problem.b, access.copy_b)) {
        const bool reads_c = !ignores_c(problem);
        const bool is_aligned =
            has_vector_output(problem, static_cast<int>(16 / size_of(kernel.type.sum)));
        tile_ =
            cost.tile + (reads_c ? cost.tile_with_c : 0) + (is_aligned ? 0 : cost.tile_unaligned);
        const float m = real(problem.m), n = real(problem.n);
        const float elements = (m + n) * real(problem.k) + m * n * (reads_c ? 2.0F : 1.0F);
        const float matrices = elements * real(problem.batch_count) * megabytes(bytes_);
        from_memory_ = cost.memory * forge::max(matrices - cost.cache, 0.0F);
    }

    float microseconds(const Division& d) const {
        const Cost& c = cost_;
        const float lines_a = real(forge::min<int64_t>(d.rows, problem_.m)) / real(d.across);
        const float lines_b = real(forge::min<int64_t>(p_.block_n, problem_.n)) / real(d.down);
        const float ragged = (lines_a * ragged_a_ + lines_b * ragged_b_) / (lines_a + lines_b);
        const float height = real(d.rows) / real(p_.block_m);
        const float step = c.step * height + c.ragged_step * ragged;
        const auto round = [&](int64_t blocks, int64_t steps, float tile) {
            return overlapped(real(blocks) * (real(steps) * step + tile * height),
                              real(steps) * c.step_latency + c.round_latency);
        };

        const int64_t units = problem_.compute_units;
        const int64_t whole = needed(d, d.whole_tiles);
        const int64_t blocks = needed(d, d.tiles - d.whole_tiles) * d.parts * p_.cluster;
        const Rounds rounds(blocks, units, p_.resident, d.cluster());
        const float split_tile = tile_ + (d.in_cluster ? c.tile_in_cluster : 0);
        float computing = real(rounds.full) * round(p_.resident, d.steps_each, split_tile) +
                          round(rounds.last_blocks, d.steps_each, split_tile);
        if (whole > 0) {
            computing +=
                real(whole) / real(units * p_.resident) * round(p_.resident, d.steps, tile_);
        }
        const float read = real(whole * d.steps + blocks * d.steps_each) * (lines_a + lines_b) *
                           megabytes(p_.depth * bytes_) / real(units);
        const float moving = overlapped(read * (c.read + c.ragged_read * ragged), from_memory_);

        float launches = whole > 0 ? 2 : 1;
        float on_device =
            overlapped(computing, moving) + c.launch * launches + (d.in_cluster ? c.cluster : 0);
        if (d.uses_workspace()) {
            on_device += c.reduction + c.per_partial * megabytes(d.parts * access_.sums_bytes);
            ++launches;
        }
        if (const size_t copies = access_.copy_a + access_.copy_b; copies > 0) {
            on_device += c.realignment + c.per_copy * megabytes(copies);
            ++launches;
        }
        return overlapped(on_device, c.host * launches);
    }

  private:
    static float real(int64_t count) { return static_cast<float>(count); }
    static float megabytes(size_t bytes) { return real(static_cast<int64_t>(bytes)) * 1e-6F; }
    static float overlapped(float first, float second) {
        return std::sqrt(first * first + second * second);
    }

    /// How badly a matrix's columns sit on the cache's lines and their four sectors.
    float raggedness(const Operand& matrix, size_t copy) const {
        const uintptr_t bits = reinterpret_cast<uintptr_t>(matrix.data) | matrix.ld * bytes_;
        return copy > 0 || bits % 128 == 0 ? 0 : bits % 32 == 0 ? 0.5F : 1;
    }

    /// Of a triangle's tiles, little more than half have work.
    int64_t needed(const Division& d, int64_t tiles) const {
        return problem_.fill == rocblas_fill_full ? tiles
                                                  : forge::min(tiles, (tiles + d.tiles_m + 1) / 2);
    }

    const Cost& cost_;
    const Parameters& p_;
    const Problem& problem_;
    const Access& access_;
    size_t bytes_;
    float ragged_a_, ragged_b_, tile_, from_memory_;
};

} // namespace forgeblas::kernel_library
