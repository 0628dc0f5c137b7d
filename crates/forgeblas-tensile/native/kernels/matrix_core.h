// A wave's piece of the product with a matrix instruction: MFMA, WMMA or mma.
//
// The instruction computes the transpose of the piece: B is its left operand and A its right. Its
// columns are then rows of D, so sums that are neighbours in a wave are neighbours in memory.
#pragma once

#include "layouts.h"

#if defined(FORGE_CPU)
#include "emulation.h"
#endif
#if defined(FORGE_CPU) || defined(FORGE_ROCM)
#include "instructions_amd.h"
#endif
#if defined(FORGE_CPU) || defined(FORGE_CUDA)
#include "instructions_nvidia.h"
#endif

namespace forge::tensile {

template <class Config, class Instruction>
class MatrixCore {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    static constexpr int count_m = Config::wave_m / Instruction::columns;
    static constexpr int count_n = Config::wave_n / Instruction::rows;
    static_assert(Instruction::lanes == Config::wave_size);
    static_assert(same_type<Input, typename Instruction::Input>);

  public:
    static constexpr int step = Instruction::depth;

    struct Operands {
        typename Instruction::Right a[count_m];
        typename Instruction::Left b[count_n];
    };

    FORGE_DEVICE MatrixCore(int lane, int wave_m, int wave_n)
        : lane_(lane), wave_m_(wave_m), wave_n_(wave_n) {}

    template <class TileA, class TileB>
    FORGE_DEVICE void load(Operands& operands, const Input* a, const Input* b, int k) const {
        FORGE_UNROLL
        for (int i = 0; i < count_m; ++i) {
            load_operand<TileA, Instruction::columns>(
                operands.a[i], a + TileA::offset(wave_m_ + i * Instruction::columns, k));
        }
        FORGE_UNROLL
        for (int j = 0; j < count_n; ++j) {
            load_operand<TileB, Instruction::rows>(
                operands.b[j], b + TileB::offset(wave_n_ + j * Instruction::rows, k));
        }
    }

    FORGE_DEVICE void multiply(const Operands& operands) {
        FORGE_UNROLL
        for (int j = 0; j < count_n; ++j) {
            FORGE_UNROLL
            for (int i = 0; i < count_m; ++i) {
                Instruction::multiply(operands.b[j], operands.a[i], sums_[j][i]);
            }
        }
    }

    /// Writes the wave's sums, column by column of D, `Stride` apart.
    template <int Stride>
    FORGE_DEVICE void store(Sum* piece) const {
        constexpr int width = Instruction::columns_per_lane;
        FORGE_UNROLL
        for (int slot = 0; slot < Instruction::sum_count; slot += width) {
            const SumPlace place = Instruction::sum(lane_, slot);
            Sum* first = piece + place.row * Stride + place.column;
            FORGE_UNROLL
            for (int j = 0; j < count_n; ++j) {
                FORGE_UNROLL
                for (int i = 0; i < count_m; ++i) {
                    Pack<Sum, width> run;
                    FORGE_UNROLL
                    for (int r = 0; r < width; ++r) {
                        run.at[r] = sums_[j][i][slot + r];
                    }
                    *reinterpret_cast<Pack<Sum, width>*>(first + j * Instruction::rows * Stride +
                                                         i * Instruction::columns) = run;
                }
            }
        }
    }

  private:
    template <class Tile, int Extent, class Run, int Runs>
    FORGE_DEVICE void load_operand(Fragment<Run, Runs>& operand, const Input* corner) const {
#if defined(FORGE_CUDA)
        if constexpr (sizeof(Input) == 2 || (sizeof(Input) == 1 && Tile::along_k)) {
            const OperandPlace piece =
                Instruction::template operand<Extent>(0, lane_ / 8 % Runs * Instruction::run);
            const int line = lane_ % 8;
            operand = bit_cast<Fragment<Run, Runs>>(load_pieces<Runs, !Tile::along_k>(
                corner + (Tile::along_k ? Tile::offset(piece.x + line, piece.k)
                                        : Tile::offset(piece.x, piece.k + line))));
        } else
#endif
        {
            load_runs<Tile, Extent>(operand, corner);
        }
    }

    template <class Tile, int Extent, class Run, int Runs>
    FORGE_DEVICE void load_runs(Fragment<Run, Runs>& operand, const Input* corner) const {
        FORGE_UNROLL
        for (int run = 0; run < Runs; ++run) {
            const OperandPlace place =
                Instruction::template operand<Extent>(lane_, run * Instruction::run);
            const Input* first = corner + Tile::offset(place.x, place.k);
            if constexpr (Tile::along_k) {
                operand.at[run] = *reinterpret_cast<const Run*>(first);
            } else {
                Pack<Input, Instruction::run> elements;
                FORGE_UNROLL
                for (int i = 0; i < Instruction::run; ++i) {
                    elements.at[i] = first[i * Tile::stride];
                }
                operand.at[run] = bit_cast<Run>(elements);
            }
        }
    }

    int lane_, wave_m_, wave_n_;
    typename Instruction::Sums sums_[count_n][count_m] = {};
};

} // namespace forge::tensile
