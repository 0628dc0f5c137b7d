// Chooses a solution: that of the logic's exact size, or else the one that costs least.
#pragma once

#include "catalog.h"

namespace forgeblas::kernel_library {

/// A solution and the entry that has its code. Without them, the fallback runs.
struct Chosen {
    Prebuilt* entry = nullptr;
    const TiledSolution* solution = nullptr;
};

/// The place of a problem's transposes among NN, NT, TN and TT.
inline size_t operation_of(const Problem& problem) {
    return operation_of(problem.op_a != rocblas_operation_none,
                        problem.op_b != rocblas_operation_none);
}

/// A row was timed without padding, so it does not speak for a call that needs a copy more.
inline const Row* exact_row(const Shelf& shelf, const Problem& problem) {
    const auto& rows = shelf.rows[operation_of(problem)];
    const auto found = rows.find({problem.m, problem.n, problem.batch_count, problem.k});
    if (found == rows.end() || problem.fill != rocblas_fill_full) {
        return nullptr;
    }
    const Row& row = found->second;
    if (row.best == nullptr) {
        return &row;
    }
    const Access access = row.best->kernel.access(problem);
    const bool has_room = row.best->solution.split == 1 || access.room >= 2 * access.sums_bytes;
    const bool suits =
        access.is_possible && has_room && (!row.aligned || access.copy_a + access.copy_b == 0);
    return suits ? &row : nullptr;
}

inline Chosen cheapest(const Shelf& shelf, const Problem& problem) {
    Chosen best;
    float least = HUGE_VALF;
    for (const Choice& choice : shelf.choices[operation_of(problem)]) {
        const TiledKernel& kernel = choice.entry.kernel;
        const Parameters& p = kernel.parameters;
        const Access access = kernel.access(problem);
        if (!access.is_possible) {
            continue;
        }
        const Estimate estimate(choice.cost, kernel, problem, access);
        const int64_t two_waves = int64_t{2} * problem.compute_units * p.resident;
        int64_t last_parts = 0;
        for (const TiledSolution& solution : choice.solutions) {
            const Division d = kernel.divide(problem, access, solution.split);
            // Splitting further cannot pay, once the parts are short or fill the GPU twice.
            if (solution.split > 1 &&
                (d.steps_each < 2 || (d.tiles - d.whole_tiles) * d.parts > two_waves)) {
                break;
            }
            if (d.parts <= last_parts) {
                continue;
            }
            last_parts = d.parts;
            if (const float time = estimate.microseconds(d); time < least) {
                least = time;
                best = {&choice.entry, &solution};
            }
        }
    }
    return best;
}

/// Programs repeat their shapes, so each thread keeps its latest choices.
inline Chosen choose_on(const Shelf& shelf, const Problem& p) {
    // The key has all that the choice depends on, so that earlier calls cannot change a result.
    const auto offset = [](const Operand& matrix) {
        return static_cast<int64_t>(reinterpret_cast<uintptr_t>(matrix.data) % 128);
    };
    const auto alignment = [&](const Operand& matrix) {
        return offset(matrix) | (matrix.ld & 127) << 7 | (matrix.stride & 127) << 14;
    };
    const int64_t flags = static_cast<int64_t>(operation_of(p)) << 3 | (p.pointer_arrays ? 4 : 0) |
                          (p.fill == rocblas_fill_full ? 2 : 0) | (ignores_c(p) ? 1 : 0);
    using Key = std::array<int64_t, 12>;
    const Key key{reinterpret_cast<intptr_t>(&shelf),
                  p.m,
                  p.n,
                  p.k,
                  p.batch_count,
                  p.a.ld,
                  p.a.stride,
                  p.b.ld,
                  p.b.stride,
                  static_cast<int64_t>(p.workspace_size),
                  offset(p.a) | offset(p.b) << 7 | flags << 14 | int64_t{p.types.compute} << 21,
                  alignment(p.c) | alignment(p.d) << 21 | int64_t{p.types.output} << 42};
    uint64_t hash = 0;
    for (const int64_t word : key) {
        hash = (hash + static_cast<uint64_t>(word)) * 0x9e3779b97f4a7c15;
    }
    struct Memory {
        Key key;
        Chosen chosen;
    };
    constexpr int bits = 7;
    // It has no destructor, as a GEMM may run while its thread exits.
    thread_local std::array<Memory, 1 << bits> latest;
    Memory& memory = latest[hash >> (64 - bits)];
    if (memory.key != key) {
        const Row* row = exact_row(shelf, p);
        memory.key = key;
        memory.chosen = row == nullptr         ? cheapest(shelf, p)
                        : row->best == nullptr ? Chosen{}
                                               : Chosen{row->best, &row->best->solution};
    }
    return memory.chosen;
}

} // namespace forgeblas::kernel_library
