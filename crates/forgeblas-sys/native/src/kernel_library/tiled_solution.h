// A solution of the kernel library: a kernel and a split, and how they are launched.
#pragma once

#include "../solution.h"
#include "bulk_launch.h"
#include "tiled_kernel.h"

#include <forge/numeric.h>

#include <tuple>

namespace forgeblas::kernel_library {

class TiledSolution final : public Solution {
  public:
    TiledSolution(const TiledKernel& tiled_kernel, int most_parts)
        : kernel(tiled_kernel), split(most_parts), name_(kernel.name) {
        const Parameters& p = kernel.parameters;
        if (p.bulk && !p.is_format_1) {
            name_ += "_block" + std::to_string(p.block_m) + "x" + std::to_string(p.block_n) +
                     suffix("_cluster", p.cluster) + suffix("_resident", p.resident);
        }
        name_ += suffix("_split", split);
    }

    const TiledKernel& kernel;
    const int split;

    const char* name() const override { return name_.c_str(); }

    bool accepts(const Problem& problem) const override {
        return kernel.access(problem).is_possible;
    }

    size_t workspace_bytes(const Problem& problem) const override {
        const Access access = kernel.access(problem);
        size_t bytes = access.copy_a + access.copy_b;
        if (split > 1) {
            const Division division = kernel.divide(problem, access, split);
            bytes += division.uses_workspace() ? division.parts * access.sums_bytes : 0;
        }
        return bytes;
    }

    forge::Status launch(const Problem& problem) const override {
        const Access access = kernel.access(problem);
        const Division division = kernel.divide(problem, access, split);
        if (access.copy_a + access.copy_b == 0) {
            return multiply(problem, division);
        }
        Problem realigned = problem;
        FORGE_TRY(realign(realigned, access));
        return multiply(realigned, division);
    }

  private:
    using Arguments = forge::tensile::Arguments;

    static std::string suffix(const char* word, int count) {
        return count > 1 ? word + std::to_string(count) : "";
    }

    forge::Launch launch_of(const Problem& problem, int64_t blocks, int threads) const {
        forge::Launch how{{static_cast<uint32_t>(blocks)}, {static_cast<uint32_t>(threads)}};
        how.stream = problem.stream;
        how.overlaps = kernel.parameters.overlaps;
        return how;
    }

    forge::Launch helper_for(const Problem& problem, int64_t threads) const {
        using forge::tensile::helper_threads;
        return launch_of(problem, forge::ceil_div(threads, helper_threads), helper_threads);
    }

    /// Starts the copies, and makes `problem` the product of them.
    forge::Status realign(Problem& problem, const Access& access) const {
        using forge::tensile::realigned_bytes;
        forge::tensile::RealignArguments args{};
        args.common = arguments(problem);
        const auto move = [&](Operand& matrix, const Stored& was, size_t bytes) {
            if (bytes == 0) {
                return forge::tensile::Realignment{};
            }
            const int64_t lines = kernel.lines_of(was);
            const int64_t count = TiledKernel::distinct_matrices(problem, matrix);
            const auto ld =
                static_cast<int64_t>(lines * realigned_bytes / size_of(kernel.type.input));
            matrix = {problem.workspace, ld, count > 1 ? ld * was.columns : 0};
            problem.workspace = static_cast<char*>(problem.workspace) + bytes;
            return forge::tensile::Realignment{
                matrix.data, static_cast<int>(was.rows), static_cast<int>(was.columns),
                static_cast<int>(lines),
                static_cast<unsigned>(count * was.columns * lines * (realigned_bytes / 16))};
        };
        args.a = move(problem.a, stored_a(problem), access.copy_a);
        args.b = move(problem.b, stored_b(problem), access.copy_b);
        forge::Launch how = helper_for(problem, forge::max(args.a.vectors, args.b.vectors));
        how.start = std::exchange(problem.start, nullptr);
        return forge::launch(kernel.realignment, how, &args);
    }

    forge::Status multiply(const Problem& problem, const Division& division) const {
        Arguments args = arguments(problem);
        args.tiles_m = static_cast<int>(division.tiles_m);
        args.tiles_n = static_cast<int>(division.tiles_n);
        args.band = band(problem, division);
        forge::Event start = problem.start;
        if (division.whole_tiles > 0) {
            Division whole = division;
            whole.steps_each = whole.steps;
            whole.parts = 1;
            whole.in_cluster = false;
            args.tile_count = static_cast<int>(division.whole_tiles);
            FORGE_TRY(launch_tiles(problem, args, whole, std::exchange(start, nullptr), nullptr));
        }
        args.first_tile = static_cast<int>(division.whole_tiles);
        args.tile_count = static_cast<int>(division.tiles - division.whole_tiles);
        if (!division.uses_workspace()) {
            return launch_tiles(problem, args, division, start, problem.stop);
        }
        args.partials = problem.workspace;
        FORGE_TRY(launch_tiles(problem, args, division, start, nullptr));
        forge::Launch how = helper_for(problem, problem.m * problem.n * problem.batch_count);
        how.stop = problem.stop;
        return forge::launch(kernel.reduction, how, &args);
    }

    /// Launches the tiles that `args` names, and adds to it how they are split.
    forge::Status launch_tiles(const Problem& problem, Arguments& args, const Division& division,
                               forge::Event start, forge::Event stop) const {
        const Parameters& p = kernel.parameters;
        const int run = static_cast<int>(16 / size_of(kernel.type.sum));
        args.splits = static_cast<int>(division.parts);
        args.k_per_split = static_cast<int>(division.steps_each * p.depth);
        args.splits_in_cluster = division.in_cluster;
        args.vector_output = division.uses_workspace() ? (problem.m & (run - 1)) == 0
                                                       : has_vector_output(problem, run);
        forge::Launch how = launch_of(problem, args.tile_count * division.parts, p.threads);
        how.shared_bytes = p.shared_bytes;
        how.cluster = division.cluster();
        how.start = start;
        how.stop = stop;
        return p.bulk ? launch_bulk(kernel, problem, division, args, how)
                      : forge::launch(kernel.product, how, &args);
    }

    /// Bands of equal width, in which the tiles that run together read about as much of A as of B.
    /// If all of A stays in the cache anyway, narrow ones suit the memory of D best.
    int band(const Problem& problem, const Division& division) const {
        constexpr int64_t small_bytes = 6 << 20;
        const bool is_small =
            problem.m * problem.k <= small_bytes / static_cast<int64_t>(size_of(kernel.type.input));
        const int64_t widest =
            pieces(is_small ? 256 : 2048, int64_t{kernel.parameters.block_n} * division.across);
        return static_cast<int>(pieces(division.tiles_n, pieces(division.tiles_n, widest)));
    }

    /// The real part of alpha or beta, and the imaginary one.
    static std::pair<forge::tensile::Scalar, double> scalar(const Scalar& from,
                                                            rocblas_datatype type) {
        const auto as = [&](auto value) {
            memcpy(&value, from.value, sizeof value);
            const auto wide = forge::convert<forge::Complex<double>>(value);
            return std::pair{forge::tensile::Scalar{wide.re, from.on_device}, wide.im};
        };
        switch (type) {
        case rocblas_datatype_f16_r:
            return as(forge::Half{});
        case rocblas_datatype_bf16_r:
            return as(forge::BFloat16{});
        case rocblas_datatype_f32_r:
            return as(float{});
        case rocblas_datatype_i32_r:
            return as(int32_t{});
        case rocblas_datatype_f32_c:
            return as(forge::Complex<float>{});
        case rocblas_datatype_f64_c:
            return as(forge::Complex<double>{});
        default:
            return as(double{});
        }
    }

    /// All that does not depend on how the work is divided.
    Arguments arguments(const Problem& problem) const {
        using forge::tensile::Part;
        const auto matrix = [&](const Operand& from) {
            const bool is_strided = problem.batch_count > 1 && !problem.pointer_arrays;
            return forge::tensile::Matrix{from.data, from.ld, is_strided ? from.stride : 0};
        };
        Arguments args{};
        args.a = matrix(problem.a);
        args.b = matrix(problem.b);
        args.c = matrix(problem.c);
        args.d = matrix(problem.d);
        std::tie(args.alpha, args.alpha_imaginary) = scalar(problem.alpha, problem.types.compute);
        std::tie(args.beta, args.beta_imaginary) = scalar(problem.beta, problem.types.compute);
        args.m = static_cast<int>(problem.m);
        args.n = static_cast<int>(problem.n);
        args.k = static_cast<int>(problem.k);
        args.batch = static_cast<int>(problem.batch_count);
        args.part = problem.fill == rocblas_fill_lower   ? Part::lower
                    : problem.fill == rocblas_fill_upper ? Part::upper
                                                         : Part::all;
        args.indirect = problem.pointer_arrays;
        args.wide_output = problem.types.output == kernel.type.sum;
        args.narrow_scalars = problem.types.compute != kernel.type.sum;
        args.conjugate_a = problem.op_a == rocblas_operation_conjugate_transpose;
        args.conjugate_b = problem.op_b == rocblas_operation_conjugate_transpose;
        return args;
    }

    std::string name_;
};

} // namespace forgeblas::kernel_library
