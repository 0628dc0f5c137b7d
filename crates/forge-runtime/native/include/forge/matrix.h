// The backend's matrix instructions. The cpu backend has those of every GPU, lane by lane.
#pragma once

#include "packs.h"

#if defined(FORGE_CPU)
#include "matrix_emulation.h"
#endif
#if defined(FORGE_CPU) || defined(FORGE_ROCM)
#include "matrix_amd.h"
#endif
#if defined(FORGE_CPU) || defined(FORGE_CUDA)
#include "matrix_nvidia.h"
#endif

namespace forge {

/// Reads a lane's part of an operand that is `Extent` wide from shared memory. There its lines are
/// `Stride` apart, and with `AlongK` the elements of one x are neighbours.
template <class Instruction, int Extent, bool AlongK, int Stride, class Input, class Run, int Runs>
FORGE_DEVICE void load_fragment(Fragment<Run, Runs>& operand, const Input* corner, int lane) {
#if defined(FORGE_CUDA)
    if constexpr (sizeof(Input) == 2 || (sizeof(Input) == 1 && AlongK)) {
        const OperandPlace piece =
            Instruction::template operand<Extent>(0, lane / 8 % Runs * Instruction::run);
        const int line = (AlongK ? piece.x : piece.k) + lane % 8;
        operand = bit_cast<Fragment<Run, Runs>>(
            load_pieces<Runs, !AlongK>(corner + line * Stride + (AlongK ? piece.k : piece.x)));
    } else
#endif
    {
        FORGE_UNROLL
        for (int run = 0; run < Runs; ++run) {
            const OperandPlace place =
                Instruction::template operand<Extent>(lane, run * Instruction::run);
            if constexpr (AlongK) {
                operand.at[run] =
                    *reinterpret_cast<const Run*>(corner + (place.x * Stride + place.k));
            } else {
                const Input* first = corner + (place.k * Stride + place.x);
                Pack<Input, Instruction::run> elements;
                FORGE_UNROLL
                for (int i = 0; i < Instruction::run; ++i) {
                    elements.at[i] = first[int64_t{i} * Stride];
                }
                operand.at[run] = to_raw(elements);
            }
        }
    }
}

} // namespace forge
