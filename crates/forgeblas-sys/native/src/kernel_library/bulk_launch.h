// Launches a kernel that Hopper's bulk copy engine feeds.
#pragma once

#include "tiled_kernel.h"

namespace forgeblas::kernel_library {

/// The copies that fetch `extent` of the `total` rows of op(A) or columns of op(B), which `sharers`
/// blocks all need.
inline forge::tensile::Boxes boxes_of(const Parameters& p, bool along_k, int extent, int sharers,
                                      int64_t total) {
    using forge::tensile::bulk_side;
    if (along_k && !p.is_format_1) {
        return {sharers, extent / sharers, true, static_cast<int>(total) % (extent / sharers) != 0};
    }
    return {static_cast<int>(pieces(extent, bulk_side)), bulk_side, along_k, false};
}

/// Lays out the ring of buffers. A thin product leaves room for more of them.
inline void plan_stages(forge::tensile::BulkArguments& args, const Parameters& p,
                        const Problem& problem, const Division& division) {
    using namespace forge::tensile;
    const bool is_thin = division.tiles_n * division.across == 1;
    const int columns = is_thin ? static_cast<int>(pieces(problem.n, 16)) * 16 : p.block_n;
    args.boxes_a = boxes_of(p, p.transpose_a, division.rows, division.across, problem.m);
    args.boxes_b = boxes_of(p, !p.transpose_b, columns, division.down, problem.n);
    args.rows = division.rows;
    args.down = division.down;
    args.across = division.across;
    const auto lines = [](const Boxes& boxes) { return boxes.copies * boxes.extent; };
    args.stage_bytes = (lines(args.boxes_a) + lines(args.boxes_b)) * bulk_column_bytes;
    args.ring_bytes = p.ring_bytes;
    args.stages = forge::min(p.ring_bytes / args.stage_bytes, most_bulk_stages);
}

inline forge::Status describe(forge::tensile::TensorMap& map, forge::tensile::TensorMap& edge,
                              const Problem& problem, const Stored& operand,
                              const forge::tensile::Boxes& boxes) {
    const auto& [matrix, rows, columns] = operand;
    FORGE_TRY(describe(map, problem, matrix, rows, columns, boxes.extent));
    return boxes.has_edge ? describe(edge, problem, matrix, rows, columns, columns % boxes.extent)
                          : forge::Status{};
}

inline forge::Status launch_bulk(const TiledKernel& kernel, const Problem& problem,
                                 const Division& division, const forge::tensile::Arguments& common,
                                 forge::Launch how) {
    const Parameters& p = kernel.parameters;
    forge::tensile::BulkArguments args{};
    args.common = common;
    plan_stages(args, p, problem, division);
    FORGE_TRY(describe(args.a, args.edge_a, problem, stored_a(problem), args.boxes_a));
    FORGE_TRY(describe(args.b, args.edge_b, problem, stored_b(problem), args.boxes_b));
    if (!common.wide_output && common.splits == 1 && has_vector_output(problem, 8) &&
        problem.fill == rocblas_fill_full && suits_bulk_copies(problem, problem.d) &&
        (common.batch == 1 || problem.d.stride != 0)) {
        args.common.bulk_output = 1;
        FORGE_TRY(describe(args.d, problem, problem.d, problem.m, problem.n,
                           forge::tensile::bulk_store_columns));
    }
    // These blocks take tile after tile, so there are no more than the GPU holds at once.
    if (!common.splits_in_cluster) {
        const int64_t room = capacity(problem.compute_units, p.resident, p.cluster) / p.cluster;
        how.grid.x = forge::min<uint32_t>(how.grid.x, room);
    }
    how.grid.x *= p.cluster;
    return forge::launch(kernel.product, how, &args);
}

} // namespace forgeblas::kernel_library
