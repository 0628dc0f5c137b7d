// Describes matrices to Hopper's bulk copy engine.
#pragma once

#include "../problem.h"

#include <dlfcn.h>
#include <forge/kernel_library_abi.h>

namespace forgeblas::kernel_library {

/// Whether the engine can reach every column of a batch of 16-bit matrices.
inline bool suits_bulk_copies(const Operand& matrix, int64_t batch_count) {
    constexpr int64_t longest_step = int64_t{1} << 39;
    const int64_t stride = batch_count > 1 ? matrix.stride : 0;
    return reinterpret_cast<uintptr_t>(matrix.data) % 16 == 0 && (matrix.ld | stride) % 8 == 0 &&
           stride >= 0 && matrix.ld < longest_step && stride < longest_step;
}

/// Fills in `map` for boxes of `bulk_side` rows and `box_columns` columns, swizzled by 128 bytes.
inline forge::Status describe(forge::tensile::TensorMap& map, const Operand& matrix, int64_t rows,
                              int64_t columns, int64_t batch_count, uint32_t box_columns) {
    // cuTensorMapEncodeTiled belongs to the driver, which a build must not need.
    using Encode = int (*)(void* map, int type, uint32_t rank, void* data, const uint64_t* extents,
                           const uint64_t* steps, const uint32_t* box, const uint32_t* skips,
                           int interleave, int swizzle, int cache_fetch, int fill);
    static const auto encode = [] {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        return reinterpret_cast<Encode>(driver != nullptr ? dlsym(driver, "cuTensorMapEncodeTiled")
                                                          : nullptr);
    }();
    constexpr int type_16_bits = 1, swizzle_128_bytes = 3, fetch_128_bytes = 2;

    const bool is_batch = batch_count > 1 && matrix.stride != 0;
    const uint64_t extents[] = {static_cast<uint64_t>(rows), static_cast<uint64_t>(columns),
                                static_cast<uint64_t>(is_batch ? batch_count : 1)};
    const uint64_t steps[] = {static_cast<uint64_t>(2 * matrix.ld),
                              static_cast<uint64_t>(2 * (is_batch ? matrix.stride : matrix.ld))};
    const uint32_t box[] = {forge::tensile::bulk_side, box_columns, 1};
    const uint32_t skips[] = {1, 1, 1};
    if (encode == nullptr || encode(&map, type_16_bits, 3, matrix.data, extents, steps, box, skips,
                                    0, swizzle_128_bytes, fetch_128_bytes, 0) != 0) {
        return {forge::Error::failed, "the driver cannot describe a matrix for bulk copies"};
    }
    return {};
}

} // namespace forgeblas::kernel_library
