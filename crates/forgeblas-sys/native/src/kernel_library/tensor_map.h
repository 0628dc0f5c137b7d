// Describes matrices to Hopper's bulk copy engine.
#pragma once

#include "../problem.h"

#include <dlfcn.h>
#include <forge/kernel_library_abi.h>

namespace forgeblas::kernel_library {

/// Whether the engine can reach every column of a batch of matrices.
inline bool suits_bulk_copies(const Problem& problem, const Operand& matrix) {
    const auto vector = static_cast<int64_t>(16 / size_of(problem.types.input));
    constexpr int64_t longest_step = int64_t{1} << 39;
    const int64_t stride = problem.batch_count > 1 ? matrix.stride : 0;
    return !problem.pointer_arrays && reinterpret_cast<uintptr_t>(matrix.data) % 16 == 0 &&
           ((matrix.ld | stride) & (vector - 1)) == 0 && stride >= 0 && matrix.ld < longest_step &&
           stride < longest_step;
}

/// Fills in `map` for swizzled boxes of a matrix that has the type of the problem's input.
inline forge::Status describe(forge::tensile::TensorMap& map, const Problem& problem,
                              const Operand& matrix, int64_t rows, int64_t columns,
                              uint32_t box_columns) {
    // cuTensorMapEncodeTiled belongs to the driver, which a build must not need.
    using Encode = int (*)(void* map, int type, uint32_t rank, void* data, const uint64_t* extents,
                           const uint64_t* steps, const uint32_t* box, const uint32_t* skips,
                           int interleave, int swizzle, int cache_fetch, int fill);
    static const auto encode = [] {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        return reinterpret_cast<Encode>(driver != nullptr ? dlsym(driver, "cuTensorMapEncodeTiled")
                                                          : nullptr);
    }();
    constexpr int type_8_bits = 0, type_16_bits = 1, swizzle_128_bytes = 3;
    constexpr int fetch_128_bytes = 2, fetch_256_bytes = 3;

    const auto bytes = static_cast<uint32_t>(size_of(problem.types.input));
    const bool is_batch = problem.batch_count > 1 && matrix.stride != 0;
    const uint64_t extents[] = {static_cast<uint64_t>(rows), static_cast<uint64_t>(columns),
                                static_cast<uint64_t>(is_batch ? problem.batch_count : 1)};
    const uint64_t steps[] = {
        static_cast<uint64_t>(bytes * matrix.ld),
        static_cast<uint64_t>(bytes * (is_batch ? matrix.stride : matrix.ld))};
    const uint32_t box[] = {forge::tensile::bulk_column_bytes / bytes, box_columns, 1};
    // A thin product reads each byte once, and memory is quicker in longer pieces.
    const bool is_streamed = forge::min(problem.m, problem.n) <= forge::tensile::bulk_side &&
                             (reinterpret_cast<uintptr_t>(matrix.data) | steps[0]) % 256 == 0;
    const uint32_t skips[] = {1, 1, 1};
    const auto encodes = [&] {
        return encode != nullptr &&
               encode(&map, bytes == 1 ? type_8_bits : type_16_bits, 3, matrix.data, extents, steps,
                      box, skips, 0, swizzle_128_bytes,
                      is_streamed ? fetch_256_bytes : fetch_128_bytes, 0) == 0;
    };
    // The driver wants a context, which a thread lacks if a plan is its first call.
    if (!encodes() && !(forge::set_device(problem.device).ok() && encodes())) {
        return {forge::Error::failed, "the driver cannot describe a matrix for bulk copies"};
    }
    return {};
}

} // namespace forgeblas::kernel_library
