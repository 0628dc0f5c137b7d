// A wave's piece of a complex product, as four real products with a matrix instruction.
//
// Shared memory holds the numbers as they come, so one read brings a lane both parts of one. As in
// matrix_core.h, B is the instruction's left operand.
#pragma once

#include "matrix_core.h"

namespace forge::tensile {

template <class Config, class Instruction>
class ComplexCore {
    using Input = typename Config::Input;
    using Left = typename Instruction::Left;
    using Right = typename Instruction::Right;
    static constexpr int count_m = Config::wave_m / Instruction::columns;
    static constexpr int count_n = Config::wave_n / Instruction::rows;
    static_assert(Instruction::lanes == Config::wave_size && Instruction::run == 1);
    static_assert(same_type<Input, Complex<typename Instruction::Input>>);

  public:
    static constexpr int step = Instruction::depth;

    struct Operands {
        Complex<Right> a[count_m];
        Complex<Left> b[count_n];
    };

    FORGE_DEVICE ComplexCore(const Arguments& args, int lane, int wave_m, int wave_n)
        : signs_(args), lane_(lane), wave_m_(wave_m), wave_n_(wave_n) {}

    template <class TileA, class TileB>
    FORGE_DEVICE void load(Operands& operands, const Input* a, const Input* b, int k) const {
        FORGE_UNROLL
        for (int i = 0; i < count_m; ++i) {
            load_operand<TileA, Instruction::columns, Instruction::right_count>(
                operands.a[i], a + TileA::offset(wave_m_ + i * Instruction::columns, k));
        }
        FORGE_UNROLL
        for (int j = 0; j < count_n; ++j) {
            load_operand<TileB, Instruction::rows, Instruction::left_count>(
                operands.b[j], b + TileB::offset(wave_n_ + j * Instruction::rows, k));
        }
    }

    /// The two products that go into one sum are as far apart as they can be.
    FORGE_DEVICE void multiply(const Operands& operands) {
        FORGE_UNROLL
        for (int j = 0; j < count_n; ++j) {
            FORGE_UNROLL
            for (int i = 0; i < count_m; ++i) {
                Instruction::multiply(operands.b[j].re, operands.a[i].re, real_[j][i]);
                Instruction::multiply(operands.b[j].re, operands.a[i].im, imaginary_[j][i]);
            }
        }
        FORGE_UNROLL
        for (int j = 0; j < count_n; ++j) {
            Left plus, minus;
            FORGE_UNROLL
            for (int slot = 0; slot < Instruction::left_count; ++slot) {
                plus.at[slot] = with_sign(operands.b[j].im.at[slot], signs_.of_b);
                minus.at[slot] = with_sign(plus.at[slot], Conjugation::sign);
            }
            FORGE_UNROLL
            for (int i = 0; i < count_m; ++i) {
                Instruction::multiply(minus, operands.a[i].im, real_[j][i]);
                Instruction::multiply(plus, operands.a[i].re, imaginary_[j][i]);
            }
        }
    }

    /// Writes the wave's sums, column by column of D, `Stride` apart.
    template <int Stride>
    FORGE_DEVICE void store(Input* piece) const {
        FORGE_UNROLL
        for (int slot = 0; slot < Instruction::sum_count; ++slot) {
            const SumPlace place = Instruction::sum(lane_, slot);
            auto* first =
                reinterpret_cast<Pack<Input, 1>*>(piece) + place.row * Stride + place.column;
            FORGE_UNROLL
            for (int j = 0; j < count_n; ++j) {
                FORGE_UNROLL
                for (int i = 0; i < count_m; ++i) {
                    const Input sum{real_[j][i][slot], imaginary_[j][i][slot]};
                    first[j * Instruction::rows * Stride + i * Instruction::columns] = {
                        {conjugate_by(sum, signs_.of_sums)}};
                }
            }
        }
    }

  private:
    template <class Tile, int Extent, int Count, class Part>
    FORGE_DEVICE void load_operand(Complex<Part>& operand, const Input* corner) const {
        FORGE_UNROLL
        for (int slot = 0; slot < Count; ++slot) {
            const OperandPlace place = Instruction::template operand<Extent>(lane_, slot);
            const auto number =
                *reinterpret_cast<const Pack<Input, 1>*>(corner + Tile::offset(place.x, place.k));
            operand.re.at[slot] = number.at[0].re;
            operand.im.at[slot] = number.at[0].im;
        }
    }

    Conjugation signs_;
    int lane_, wave_m_, wave_n_;
    typename Instruction::Sums real_[count_n][count_m] = {}, imaginary_[count_n][count_m] = {};
};

} // namespace forge::tensile
