// A wave's piece of the product with plain multiply-adds.
//
// Each lane holds thread_m x thread_n sums. Its rows and columns come in runs that are one read of
// shared memory long, and the runs of neighbouring lanes lie side by side, so that a wave's read
// touches each bank once.
#pragma once

#include "work.h"

namespace forge::tensile {

template <class Config>
class VectorCore {
    using Input = typename Config::Input;
    using Sum = typename Config::Sum;
    static constexpr int rows = Config::thread_m;
    static constexpr int columns = Config::thread_n;
    static constexpr int lanes_m = Config::wave_m / rows;
    static constexpr int lanes_n = Config::wave_n / columns;
    static constexpr int run_m = min<int>(rows, 16 / sizeof(Sum));
    static constexpr int run_n = min<int>(columns, 16 / sizeof(Sum));
    static_assert(lanes_m * lanes_n == Config::wave_size);
    // On a GPU each multiply-add then reuses an operand of the last. A CPU could not vectorize it.
#if defined(FORGE_CPU)
    static constexpr bool goes_back_and_forth = false;
#else
    static constexpr bool goes_back_and_forth = true;
#endif

  public:
    static constexpr int step = 1;

    struct Operands {
        Sum a[rows];
        Sum b[columns];
    };

    // Pairs of lanes share a row: NVIDIA's shared memory serves such reads in half the time.
    FORGE_DEVICE VectorCore(const Arguments& args, int lane, int wave_m, int wave_n)
        : signs_(args), wave_m_(wave_m), wave_n_(wave_n), lane_m_(lane / 2 % lanes_m * run_m),
          lane_n_((lane / (2 * lanes_m) * 2 + lane % 2) * run_n) {}

    template <class TileA, class TileB>
    FORGE_DEVICE void load(Operands& operands, const Input* a, const Input* b, int k) const {
        static_assert(!TileA::along_k && !TileB::along_k);
        load_runs<run_m, lanes_m>(operands.a, a + TileA::offset(wave_m_ + lane_m_, k));
        load_runs<run_n, lanes_n>(operands.b, b + TileB::offset(wave_n_ + lane_n_, k));
    }

    FORGE_DEVICE void multiply(const Operands& operands) {
        if constexpr (is_complex<Sum>) {
            // One part of B at a time, so that each multiply-add reuses an operand of the last.
            for_each_sum([&](Sum& sum, int i, int j) {
                sum.re += operands.a[i].re * operands.b[j].re;
                sum.im += operands.a[i].im * operands.b[j].re;
            });
            for_each_sum([&](Sum& sum, int i, int j) {
                const auto b = with_sign(operands.b[j].im, signs_.of_b);
                sum.re -= operands.a[i].im * b;
                sum.im += operands.a[i].re * b;
            });
        } else {
            for_each_sum([&](Sum& sum, int i, int j) {
                sum = multiply_add(operands.a[i], operands.b[j], sum);
            });
        }
    }

    /// Writes the wave's sums, column by column, `Stride` apart.
    template <int Stride>
    FORGE_DEVICE void store(Sum* piece) const {
        FORGE_UNROLL
        for (int j = 0; j < columns; ++j) {
            Sum* column = piece + (lane_n_ + j / run_n * run_n * lanes_n + j % run_n) * Stride;
            FORGE_UNROLL
            for (int i = 0; i < rows; i += run_m) {
                Pack<Sum, run_m> run;
                FORGE_UNROLL
                for (int r = 0; r < run_m; ++r) {
                    run.at[r] = conjugate_by(sums_[j][i + r], signs_.of_sums);
                }
                *reinterpret_cast<Pack<Sum, run_m>*>(column + lane_m_ + i * lanes_m) = run;
            }
        }
    }

  private:
    template <class Visit>
    FORGE_DEVICE void for_each_sum(Visit visit) {
        FORGE_UNROLL
        for (int j = 0; j < columns; ++j) {
            FORGE_UNROLL
            for (int turn = 0; turn < rows; ++turn) {
                const int i = !goes_back_and_forth || j % 2 == 0 ? turn : rows - 1 - turn;
                visit(sums_[j][i], i, j);
            }
        }
    }

    template <int Run, int Lanes, int Count>
    static FORGE_DEVICE void load_runs(Sum (&values)[Count], const Input* first) {
        FORGE_UNROLL
        for (int i = 0; i < Count; i += Run) {
            const auto run = *reinterpret_cast<const Pack<Input, Run>*>(first + i * Lanes);
            FORGE_UNROLL
            for (int r = 0; r < Run; ++r) {
                values[i + r] = convert<Sum>(run.at[r]);
            }
        }
    }

    Conjugation signs_;
    int wave_m_, wave_n_, lane_m_, lane_n_;
    Sum sums_[columns][rows] = {};
};

} // namespace forge::tensile
