// A wave's piece of the product with a matrix instruction: MFMA, WMMA or mma.
//
// The instruction computes the transpose of the piece: B is its left operand and A its right. Its
// columns are then rows of D, so sums that are neighbours in a wave are neighbours in memory.
#pragma once

#include "work.h"

#include <forge/matrix.h>

namespace forge::tensile {

template <class Config, class Instruction>
class MatrixCore {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    static constexpr int count_m = Config::wave_m / Instruction::columns;
    static constexpr int count_n = Config::wave_n / Instruction::rows;
    // AMD's GPUs cannot transpose 16-bit numbers as they read them. If neighbouring rows are dealt
    // out among a wave's instructions, one read serves several and no lane reads half a word.
    static constexpr bool can_deal = sizeof(Input) == 2 && Instruction::columns_per_lane == 1;
    static constexpr bool deals_a = can_deal && !Config::shared_a_along_k && count_m > 1;
    static constexpr bool deals_b = can_deal && !Config::shared_b_along_k && count_n > 1;
    static_assert(Instruction::lanes == Config::wave_size);
    static_assert(same_type<Input, typename Instruction::Input>);

  public:
    static constexpr int step = Instruction::depth;

    struct Operands {
        typename Instruction::Right a[count_m];
        typename Instruction::Left b[count_n];
    };

    FORGE_DEVICE MatrixCore(const Arguments& /*args*/, int lane, int wave_m, int wave_n)
        : lane_(lane), wave_m_(wave_m), wave_n_(wave_n) {}

    template <class TileA, class TileB>
    FORGE_DEVICE void load(Operands& operands, const Input* a, const Input* b, int k) const {
        load_all<TileA, Instruction::columns, deals_a>(operands.a, a + TileA::offset(wave_m_, k));
        load_all<TileB, Instruction::rows, deals_b>(operands.b, b + TileB::offset(wave_n_, k));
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

    /// Writes the wave's sums, column by column of D, `Stride` apart. If `Columns` is less than the
    /// wave has, its first goes to column `shift`, and only those that land below `Columns` go.
    template <int Stride, int Columns = Config::wave_n>
    FORGE_DEVICE void store(Sum* piece, int shift = 0) const {
        constexpr int width = Instruction::columns_per_lane;
        constexpr int apart_m = deals_a ? 1 : Instruction::columns;
        constexpr int apart_n = deals_b ? 1 : Instruction::rows;
        FORGE_UNROLL
        for (int slot = 0; slot < Instruction::sum_count; slot += width) {
            const SumPlace place = Instruction::sum(lane_, slot);
            const int column = place.row * (deals_b ? count_n : 1) + shift;
            Sum* first = piece + column * Stride + place.column * (deals_a ? count_m : 1);
            FORGE_UNROLL
            for (int j = 0; j < count_n; ++j) {
                if (Columns < Config::wave_n &&
                    static_cast<unsigned>(column + j * apart_n) >= Columns) {
                    continue;
                }
                FORGE_UNROLL
                for (int i = 0; i < count_m; ++i) {
                    Pack<Sum, width> run;
                    FORGE_UNROLL
                    for (int r = 0; r < width; ++r) {
                        run.at[r] = sums_[j][i][slot + r];
                    }
                    *reinterpret_cast<Pack<Sum, width>*>(first + j * apart_n * Stride +
                                                         i * apart_m) = run;
                }
            }
        }
    }

  private:
    template <class Tile, int Extent, bool Deals, class Operand, int Count>
    FORGE_DEVICE void load_all(Operand (&operands)[Count], const Input* corner) const {
        if constexpr (Deals) {
            load_dealt<Tile, Extent>(operands, corner);
        } else {
            FORGE_UNROLL
            for (int i = 0; i < Count; ++i) {
                load_fragment<Instruction, Extent, Tile::along_k, Tile::stride>(
                    operands[i], corner + Tile::offset(i * Extent, 0), lane_);
            }
        }
    }

    template <class Tile, int Extent, class Operand, int Count>
    FORGE_DEVICE void load_dealt(Operand (&operands)[Count], const Input* corner) const {
        constexpr int words = sizeof(Operand) / 4;
        using Line = Pack<unsigned, Count / 2>;
        Pack<unsigned, words> pairs[Count];
        FORGE_UNROLL
        for (int word = 0; word < words; ++word) {
            const OperandPlace place = Instruction::template operand<Extent>(lane_, 2 * word);
            const Input* first = corner + Tile::offset(place.x * Count, place.k);
            const Line even = *reinterpret_cast<const Line*>(first);
            const Line odd = *reinterpret_cast<const Line*>(first + Tile::stride);
            FORGE_UNROLL
            for (int i = 0; i < Count; ++i) {
                pairs[i].at[word] = join_halves(even.at[i / 2], odd.at[i / 2], i % 2 == 1);
            }
        }
        FORGE_UNROLL
        for (int i = 0; i < Count; ++i) {
            operands[i] = bit_cast<Operand>(pairs[i]);
        }
    }

    int lane_, wave_m_, wave_n_;
    typename Instruction::Sums sums_[count_n][count_m] = {};
};

} // namespace forge::tensile
