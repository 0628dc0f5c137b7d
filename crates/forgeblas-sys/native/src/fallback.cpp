#include "fallback.h"

#include "checks.h"
#include "fallback_kernels.h"

namespace forgeblas::fallback {
namespace {

using forge::ceil_div;

/// A shorter slice of K saves less than adding it up costs.
constexpr int64_t least_slice_depth = 128;

/// As a real number, since 64-bit sizes could overflow the product.
double block_count(const Problem& p, const TileKernel& tile) {
    return static_cast<double>(ceil_div(p.m, tile.rows)) *
           static_cast<double>(ceil_div(p.n, tile.columns)) * static_cast<double>(p.batch_count);
}

/// The blocks of small tiles that keep a device busy. The host counts as a small GPU, so that
/// tests there take the paths that a GPU takes.
double small_blocks_wanted(const Problem& p) {
    return 256.0 / kernels_for(p.types.input).small.rows * forge::max(p.compute_units, 2);
}

Arguments arguments_for(const Problem& p) {
    Arguments args{};
    args.a = p.a;
    args.b = p.b;
    args.c = p.c;
    args.d = p.d;
    args.alpha = p.alpha;
    args.beta = p.beta;
    args.m = p.m;
    args.n = p.n;
    args.k = args.slice_depth = p.k;
    args.slices = 1;
    args.op_a = p.op_a;
    args.op_b = p.op_b;
    args.fill = p.fill;
    args.pointer_arrays = p.pointer_arrays;
    args.narrow_output = size_of(p.types.output) == 2;
    args.narrow_scalars = size_of(p.types.compute) == 2;
    return args;
}

/// Covers D with tiles, in as many launches as the limits of a grid call for.
forge::Status launch_tiles(const Problem& p, const TileKernel& tile, Arguments args,
                           forge::Event stop) {
    const int64_t row_tiles = ceil_div(p.m, tile.rows);
    const int64_t column_tiles = ceil_div(p.n, tile.columns);
    const forge::Dim3 most{forge::max_grid.x, forge::max_grid.y, forge::max_grid.z / args.slices};
    const auto part = [](int64_t left, uint32_t limit) {
        return static_cast<uint32_t>(forge::min<int64_t>(left, limit));
    };
    forge::Launch how{{}, {tile.threads}, tile.shared_bytes, p.stream, p.start};
    for (int64_t z = 0; z < p.batch_count; z += most.z) {
        for (int64_t y = 0; y < column_tiles; y += most.y) {
            for (int64_t x = 0; x < row_tiles; x += most.x) {
                args.first_row_tile = x;
                args.first_column_tile = y;
                args.first_batch = z;
                how.grid = {part(row_tiles - x, most.x), part(column_tiles - y, most.y),
                            part(p.batch_count - z, most.z) * args.slices};
                const bool is_last = row_tiles - x <= most.x && column_tiles - y <= most.y &&
                                     p.batch_count - z <= most.z;
                how.stop = is_last ? stop : nullptr;
                FORGE_TRY(forge::launch(tile.kernel, how, &args));
                how.start = nullptr;
            }
        }
    }
    return {};
}

/// One kernel with tiles of one size. It takes any problem.
class Tiled final : public Solution {
  public:
    constexpr Tiled(const char* label, TileKernel Kernels::* tile) noexcept
        : label(label), tile(tile) {}

    const char* name() const override { return label; }
    bool accepts(const Problem& /*problem*/) const override { return true; }
    size_t workspace_bytes(const Problem& /*problem*/) const override { return 0; }

    forge::Status launch(const Problem& p) const override {
        return launch_tiles(p, kernels_for(p.types.input).*tile, arguments_for(p), p.stop);
    }

  private:
    const char* label;
    TileKernel Kernels::* tile;
};

/// For a deep product with few tiles: slices of K run side by side, and a second kernel adds
/// them in order, so the result is repeatable.
class SplitK final : public Solution {
  public:
    const char* name() const override { return "fallback_split_k"; }

    bool accepts(const Problem& p) const override { return slices(p) >= 2; }

    size_t workspace_bytes(const Problem& p) const override {
        return static_cast<size_t>(slices(p) * slice_bytes(p));
    }

    forge::Status launch(const Problem& p) const override {
        const Kernels& kernels = kernels_for(p.types.input);
        Arguments args = arguments_for(p);
        args.partial_sums = p.workspace;
        args.slices = slices(p);
        // Slices that start on a multiple of 32 keep the alignment of their matrix.
        args.slice_depth = ceil_div(ceil_div(p.k, args.slices), 32) * 32;
        FORGE_TRY(launch_tiles(p, kernels.small, args, nullptr));
        const forge::Dim3 grid{static_cast<uint32_t>(ceil_div(p.m * p.n, add_slices_threads)), 1,
                               static_cast<uint32_t>(p.batch_count)};
        return forge::launch(kernels.add_slices,
                             {grid, {add_slices_threads}, 0, p.stream, nullptr, p.stop}, &args);
    }

  private:
    static double slice_bytes(const Problem& p) {
        return static_cast<double>(p.m) * static_cast<double>(p.n) *
               static_cast<double>(p.batch_count) *
               static_cast<double>(kernels_for(p.types.input).sum_bytes);
    }

    static uint32_t slices(const Problem& p) {
        const double useful =
            small_blocks_wanted(p) / block_count(p, kernels_for(p.types.input).small);
        const double affordable = static_cast<double>(p.workspace_size) / slice_bytes(p);
        const double deep_enough = static_cast<double>(p.k) / least_slice_depth;
        return static_cast<uint32_t>(forge::min(forge::min(useful, affordable), deep_enough));
    }
};

const Tiled large{"fallback_large", &Kernels::large};
const Tiled small{"fallback_small", &Kernels::small};
const SplitK split_k;

/// Solution 1 is the first.
const Solution* const solutions[] = {&large, &small, &split_k};
constexpr int32_t solution_count = 3;

} // namespace

const Solution& choose(const Problem& p) {
    if (!lacks_product(p) && split_k.accepts(p)) {
        return split_k;
    }
    // Large tiles are faster for each element, if they fill the device and are not mostly padding.
    const Kernels& kernels = kernels_for(p.types.input);
    const auto area = [&](const TileKernel& tile) {
        return block_count(p, tile) * tile.rows * tile.columns;
    };
    const bool fills = 4 * block_count(p, kernels.large) >= 3.0 * p.compute_units;
    return fills && area(kernels.large) <= 1.4 * area(kernels.small) ? large : small;
}

const Solution* find(int32_t index) {
    return index >= 1 && index <= solution_count ? solutions[index - 1] : nullptr;
}

std::vector<int32_t> list(const Problem* problem) {
    std::vector<int32_t> indices;
    for (int32_t index = 1; index <= solution_count; ++index) {
        if (problem == nullptr || find(index)->accepts(*problem)) {
            indices.push_back(index);
        }
    }
    return indices;
}

} // namespace forgeblas::fallback
