// A solution of the kernel library: what it accepts, and how it is launched.
#pragma once

#include "../solution.h"
#include "code_object.h"
#include "message_pack.h"
#include "tensor_map.h"

#include <forge/numeric.h>

namespace forgeblas::kernel_library {

/// A type of A and B, under the name that the index gives it.
struct InputType {
    const char* name;
    rocblas_datatype input, sum;

    /// 16-bit inputs may also be the type of the result, and of hgemm's alpha and beta.
    bool serves(Types types) const {
        const auto is_served = [&](rocblas_datatype type) {
            return type == sum || (type == input && size_of(input) == 2);
        };
        return types.input == input && is_served(types.output) && is_served(types.compute);
    }
};

/// What the host must know of a solution. The generator's `Kernel` describes each.
struct Parameters {
    explicit Parameters(const Value& from)
        : transpose_a(from["transposeA"].flag()), transpose_b(from["transposeB"].flag()),
          bulk(from["bulk"].flag()), block_m(from["blockM"].number(1, 512)),
          block_n(from["blockN"].number(1, 512)), depth(from["depth"].number(1, 256)),
          vector_a(from["vectorA"].number(1, 16)), vector_b(from["vectorB"].number(1, 16)),
          vector_d(from["vectorD"].number(1, 16)), threads(from["threads"].number(1, 1024)),
          shared_bytes(from["sharedBytes"].number(0, 1 << 18)),
          split(from["split"].number(1, 1024)), cluster(from["cluster"].number(1, 8)),
          resident(from["resident"].number(1, 16)) {}

    bool transpose_a, transpose_b, bulk;
    int block_m, block_n, depth, vector_a, vector_b, vector_d;
    int threads, shared_bytes, split, cluster, resident;
};

/// Whether every column of a batch of matrices is a whole number of aligned vectors.
inline bool is_vectorized(const Problem& problem, const Operand& matrix, int64_t rows, int vector,
                          rocblas_datatype type) {
    const int64_t stride = problem.batch_count > 1 ? matrix.stride : 0;
    const auto address = reinterpret_cast<uintptr_t>(matrix.data);
    // What a pointer array leads to cannot be seen from the host.
    return vector == 1 ||
           (!problem.pointer_arrays && (address & (vector * size_of(type) - 1)) == 0 &&
            ((rows | matrix.ld | stride) & (vector - 1)) == 0);
}

inline bool is_vectorized(const Problem& problem, int vector_a, int vector_b, int vector_d) {
    const int64_t rows_a = problem.op_a == rocblas_operation_none ? problem.m : problem.k;
    const int64_t rows_b = problem.op_b == rocblas_operation_none ? problem.k : problem.n;
    const Types& types = problem.types;
    return is_vectorized(problem, problem.a, rows_a, vector_a, types.input) &&
           is_vectorized(problem, problem.b, rows_b, vector_b, types.input) &&
           is_vectorized(problem, problem.c, problem.m, vector_d, types.output) &&
           is_vectorized(problem, problem.d, problem.m, vector_d, types.output);
}

class TiledSolution final : public Solution {
  public:
    /// `reduction` names the kernel that adds up split sums.
    TiledSolution(const Value& entry, const InputType& type, std::string reduction)
        : parameters(entry["parameters"]), type_(type), kernel_name_(entry["name"].text()),
          reduction_name_(std::move(reduction)),
          name_(kernel_name_ +
                (parameters.split > 1 ? "_split" + std::to_string(parameters.split) : "")) {}

    const Parameters parameters;

    /// Finds its kernels, once, in the code object that `locate` returns; null if it has none.
    template <class Locate>
    const Solution* ready(Locate locate) {
        std::call_once(loading_, [&] {
            CodeObject* file = locate();
            loaded_ = file != nullptr &&
                      file->find(kernel_, kernel_name_, parameters.shared_bytes) &&
                      (parameters.split == 1 || file->find(reduction_, reduction_name_, 0));
        });
        return loaded_ ? this : nullptr;
    }

    const char* name() const override { return name_.c_str(); }

    bool accepts(const Problem& problem) const override {
        constexpr int64_t largest = int64_t{1} << 30;
        const Parameters& p = parameters;
        return type_.serves(problem.types) &&
               p.transpose_a == (problem.op_a != rocblas_operation_none) &&
               p.transpose_b == (problem.op_b != rocblas_operation_none) &&
               (problem.m | problem.n | problem.k | problem.batch_count) < largest &&
               tiles_m(problem) * tiles_n(problem) <= forge::max_grid.x &&
               tiles_m(problem) * tiles_n(problem) * problem.batch_count <= forge::max_grid.x &&
               is_vectorized(problem, p.vector_a, p.vector_b, p.vector_d) &&
               (!p.bulk ||
                (suits_bulk_copies(problem, problem.a) && suits_bulk_copies(problem, problem.b)));
    }

    size_t workspace_bytes(const Problem& problem) const override {
        const int64_t part = k_per_split(problem);
        return part < problem.k ? forge::ceil_div(problem.k, part) * sums_bytes(problem) : 0;
    }

    forge::Status launch(const Problem& problem) const override {
        const forge::tensile::Arguments args = arguments(problem);
        const bool is_split = args.splits > 1;
        forge::Launch how{
            {static_cast<uint32_t>(args.tiles_m * args.tiles_n * args.batch * args.splits)},
            {static_cast<uint32_t>(parameters.threads)},
            static_cast<size_t>(parameters.shared_bytes),
            problem.stream,
            problem.start,
            is_split ? nullptr : problem.stop};
        FORGE_TRY(parameters.bulk ? launch_bulk(problem, args, how)
                                  : forge::launch(kernel_, how, &args));
        if (!is_split) {
            return {};
        }
        constexpr uint32_t threads = forge::tensile::reduce_threads;
        const int64_t blocks =
            forge::ceil_div(problem.m * problem.n * problem.batch_count, threads);
        return forge::launch(
            reduction_,
            {{static_cast<uint32_t>(blocks)}, {threads}, 0, problem.stream, nullptr, problem.stop},
            &args);
    }

    int64_t tiles_m(const Problem& problem) const { return pieces(problem.m, parameters.block_m); }

    /// A cluster counts as one tile.
    int64_t tiles_n(const Problem& problem) const {
        return pieces(problem.n, parameters.block_n * parameters.cluster);
    }

  private:
    /// Tiles are powers of two, and a division would show in the cost of a planned call.
    static int64_t pieces(int64_t extent, int tile) {
        return (extent + tile - 1) >> __builtin_ctz(tile);
    }

    size_t sums_bytes(const Problem& problem) const {
        return problem.m * problem.n * problem.batch_count * size_of(type_.sum);
    }

    /// The sums are split as often as the solution asks and the workspace allows.
    int64_t k_per_split(const Problem& problem) const {
        if (parameters.split == 1) {
            return problem.k;
        }
        // This much keeps both kernels' grids within bounds.
        const size_t usable = forge::min(problem.workspace_size, size_t{1} << 30);
        const int64_t tiles = tiles_m(problem) * tiles_n(problem) * problem.batch_count;
        const int64_t room = forge::min<int64_t>(static_cast<int64_t>(usable / sums_bytes(problem)),
                                                 forge::max_grid.x / tiles);
        const int64_t splits = forge::max<int64_t>(1, forge::min<int64_t>(parameters.split, room));
        return forge::ceil_div(forge::ceil_div(problem.k, parameters.depth), splits) *
               parameters.depth;
    }

    static forge::tensile::Scalar scalar(const Scalar& from, rocblas_datatype type) {
        const auto as = [&](auto value) {
            memcpy(&value, from.value, sizeof value);
            return forge::tensile::Scalar{forge::convert<double>(value), from.on_device};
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
        default:
            return as(double{});
        }
    }

    forge::tensile::Arguments arguments(const Problem& problem) const {
        using forge::tensile::Part;
        const auto matrix = [&](const Operand& from) {
            const bool is_strided = problem.batch_count > 1 && !problem.pointer_arrays;
            return forge::tensile::Matrix{from.data, from.ld, is_strided ? from.stride : 0};
        };
        forge::tensile::Arguments args{};
        args.a = matrix(problem.a);
        args.b = matrix(problem.b);
        args.c = matrix(problem.c);
        args.d = matrix(problem.d);
        args.alpha = scalar(problem.alpha, problem.types.compute);
        args.beta = scalar(problem.beta, problem.types.compute);
        args.partials = problem.workspace;
        args.m = static_cast<int>(problem.m);
        args.n = static_cast<int>(problem.n);
        args.k = static_cast<int>(problem.k);
        args.batch = static_cast<int>(problem.batch_count);
        args.tiles_m = static_cast<int>(tiles_m(problem));
        args.tiles_n = static_cast<int>(tiles_n(problem));
        args.k_per_split = static_cast<int>(k_per_split(problem));
        args.splits = args.k_per_split < args.k ? (args.k - 1) / args.k_per_split + 1 : 1;
        args.part = problem.fill == rocblas_fill_lower   ? Part::lower
                    : problem.fill == rocblas_fill_upper ? Part::upper
                                                         : Part::all;
        args.indirect = problem.pointer_arrays;
        args.wide_output = problem.types.output == type_.sum;
        args.narrow_scalars = problem.types.compute != type_.sum;
        return args;
    }

    /// These kernels stay resident, so the grid is no larger than the GPU holds at once.
    forge::Status launch_bulk(const Problem& problem, const forge::tensile::Arguments& common,
                              forge::Launch how) const {
        using forge::tensile::bulk_side;
        const Parameters& p = parameters;
        const int64_t m = problem.m, n = problem.n, k = problem.k, batch = problem.batch_count;
        forge::tensile::BulkArguments args{};
        args.common = common;
        FORGE_TRY(describe(args.a, problem, problem.a, p.transpose_a ? k : m, p.transpose_a ? m : k,
                           bulk_side));
        FORGE_TRY(describe(args.b, problem, problem.b, p.transpose_b ? n : k, p.transpose_b ? k : n,
                           bulk_side));
        args.has_d = !common.wide_output && common.splits == 1 &&
                     problem.fill == rocblas_fill_full && m % 8 == 0 &&
                     suits_bulk_copies(problem, problem.d) && (batch == 1 || problem.d.stride != 0);
        if (args.has_d) {
            FORGE_TRY(
                describe(args.d, problem, problem.d, m, n, forge::tensile::bulk_store_columns));
        }
        const auto clusters =
            static_cast<uint32_t>(forge::max(1, problem.compute_units * p.resident / p.cluster));
        how.grid.x = forge::min(how.grid.x, clusters) * p.cluster;
        return forge::launch(kernel_, how, &args);
    }

    const InputType& type_;
    std::string kernel_name_, reduction_name_, name_;
    std::once_flag loading_;
    bool loaded_ = false;
    forge::Kernel kernel_, reduction_;
};

} // namespace forgeblas::kernel_library
