// A block's tile of the product on matrix cores, for 16-bit types and f64.
//
// The instruction computes the transpose of the tile: B is its left operand and A its right. Sums
// that are neighbours in a wave are then neighbours in D.
#pragma once

#include "fallback_common.h"

#include <forge/matrix.h>

namespace forgeblas::fallback {

/// The instruction for a type on the GPU that is being compiled for, or void. The cpu backend
/// emulates an AMD GPU's if it is given that GPU's macro, and NVIDIA's with FORGEBLAS_SM.
template <class Input>
struct InstructionFor {
    using Type = void;
};

#define FORGEBLAS_USE(name)                                                                        \
    template <>                                                                                    \
    struct InstructionFor<forge::name::Input> {                                                    \
        using Type = forge::name;                                                                  \
    }

#if defined(__CUDA_ARCH__)
#define FORGEBLAS_SM (__CUDA_ARCH__ / 10)
#endif

#if defined(FORGEBLAS_SM) && FORGEBLAS_SM >= 80
FORGEBLAS_USE(mma_m16n8k16_f16);
FORGEBLAS_USE(mma_m16n8k16_bf16);
#if FORGEBLAS_SM >= 90
FORGEBLAS_USE(mma_m16n8k4_f64);
#else
FORGEBLAS_USE(mma_m8n8k4_f64);
#endif
#elif defined(__gfx908__)
FORGEBLAS_USE(mfma_f32_16x16x16f16);
FORGEBLAS_USE(mfma_f32_16x16x8bf16);
#elif defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
FORGEBLAS_USE(mfma_f32_16x16x16f16);
FORGEBLAS_USE(mfma_f32_16x16x16bf16_1k);
FORGEBLAS_USE(mfma_f64_16x16x4f64);
#elif defined(__clang_major__) && __clang_major__ < 17
// These compilers fail on WMMA.
#elif defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) ||                      \
    defined(__gfx1103__) || defined(__gfx1150__) || defined(__gfx1151__) ||                        \
    defined(__gfx1152__) || defined(__gfx1153__) || defined(__gfx11_generic__)
FORGEBLAS_USE(wmma_f32_16x16x16_f16);
FORGEBLAS_USE(wmma_f32_16x16x16_bf16);
#elif defined(__gfx1200__) || defined(__gfx1201__) || defined(__gfx12_generic__)
FORGEBLAS_USE(wmma_f32_16x16x16_f16_gfx12);
FORGEBLAS_USE(wmma_f32_16x16x16_bf16_gfx12);
#endif

/// One thread's share in moving `Extent` rows of op(A) or columns of op(B) to shared memory, where
/// they lie as they do in their matrix. It takes 16 bytes from each of several lines.
template <class T, int Extent>
class MatrixPanel {
    using Input = typename T::Input;
    static constexpr int width = 16 / sizeof(Input);
    static constexpr int padding = forge::max(width, 4);
    using Chunk = forge::Words<4>;

  public:
    /// The steps along K that one pass holds: as many as fit in 48 KiB, twice over.
    static constexpr int depth = (T::rows >= 128 ? 4 : 8) * width;
    static constexpr int stride_along_k = depth + padding, stride_across_k = Extent + padding;
    static constexpr int size = forge::max(Extent * stride_along_k, depth* stride_across_k);

    /// The panel starts `first` into a matrix of `extent` rows (of A) or columns (of B).
    FORGE_DEVICE MatrixPanel(const char* data, int64_t ld, bool along_k, int64_t first,
                             int64_t extent, int64_t first_k)
        : along_k(along_k),
          is_aligned((reinterpret_cast<uintptr_t>(data) | ld * sizeof(Input)) % 16 == 0),
          inside(static_cast<int>(forge::min<int64_t>(extent - first, Extent))), ld(ld),
          next(reinterpret_cast<const Input*>(data) + line() * ld + position() +
               (along_k ? first * ld + first_k : first_k * ld + first)) {}

    /// Fetches the next pass into registers, with zeros outside the matrix and past `k_left`.
    FORGE_DEVICE void load(int k_left) {
        const int lines = (along_k ? inside : k_left) - line();
        const int length = (along_k ? k_left : inside) - position();
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            const Input* from = forge::in_global_memory(next + i * lines_apart() * ld);
            const int elements = i * lines_apart() < lines ? length : 0;
            if (is_aligned && elements >= width) {
                held[i] = *reinterpret_cast<const Chunk*>(from);
            } else {
                held[i] = elements > 0 ? gather(from, elements) : Chunk{};
            }
        }
        next += along_k ? depth : depth * ld;
    }

    FORGE_DEVICE void store(Input* shared) const {
        const int stride = along_k ? stride_along_k : stride_across_k;
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            *reinterpret_cast<Chunk*>(shared + (line() + i * lines_apart()) * stride + position()) =
                held[i];
        }
    }

    /// Reads a lane's operands, each `Side` wide, from `x` and `k` of what was stored.
    template <class Instruction, int Side, class Operand, int Count>
    FORGE_DEVICE void read(Operand (&operands)[Count], const Input* shared, int x, int k) const {
        if (along_k) {
            FORGE_UNROLL
            for (int i = 0; i < Count; ++i) {
                forge::load_fragment<Instruction, Side, true, stride_along_k>(
                    operands[i], shared + (x + i * Side) * stride_along_k + k, forge::lane_index());
            }
        } else {
            FORGE_UNROLL
            for (int i = 0; i < Count; ++i) {
                forge::load_fragment<Instruction, Side, false, stride_across_k>(
                    operands[i], shared + k * stride_across_k + x + i * Side, forge::lane_index());
            }
        }
    }

  private:
    static constexpr int count = Extent * depth / width / T::threads;

    /// Past the first `elements` it reads the first again, which needs no branch, and keeps zeros.
    static FORGE_DEVICE Chunk gather(const Input* from, int elements) {
        using Bits = forge::Raw<Input, 1>;
        forge::Native<Bits, width> run;
        FORGE_UNROLL
        for (int i = 0; i < width; ++i) {
            const Bits value = reinterpret_cast<const Bits*>(from)[i < elements ? i : 0];
            run[i] = i < elements ? value : Bits{};
        }
        return forge::bit_cast<Chunk>(run);
    }

    FORGE_DEVICE int line() const {
        const uint32_t thread = forge::thread_index().x;
        return static_cast<int>(along_k ? thread / (depth / width) : thread / (Extent / width));
    }
    FORGE_DEVICE int position() const {
        return static_cast<int>(forge::thread_index().x * width) & ((along_k ? depth : Extent) - 1);
    }
    FORGE_DEVICE int lines_apart() const {
        return along_k ? T::threads * width / depth : T::threads * width / Extent;
    }

    bool along_k, is_aligned;
    int inside;
    int64_t ld;
    const Input* next;
    Chunk held[count];
};

template <class T>
constexpr size_t matrix_stage_bytes() {
    using Input = typename T::Input;
    if constexpr (sizeof(Input) == 2 || forge::same_type<Input, double>) {
        return sizeof(Input) * (MatrixPanel<T, T::rows>::size + MatrixPanel<T, T::columns>::size);
    } else {
        return 0;
    }
}

template <class T, class Instruction>
class MatrixTile {
    using Input = typename T::Input;
    using Sum = typename T::Sum;
    using PanelA = MatrixPanel<T, T::rows>;
    using PanelB = MatrixPanel<T, T::columns>;
    static constexpr int waves = T::threads / Instruction::lanes;
    static constexpr int waves_n = waves == 8 && T::rows == T::columns ? 4 : forge::min(waves, 2);
    static constexpr int wave_rows = T::rows / (waves / waves_n),
                         wave_columns = T::columns / waves_n;
    static constexpr int count_m = wave_rows / Instruction::columns;
    static constexpr int count_n = wave_columns / Instruction::rows;
    static_assert(Instruction::lanes == forge::wave_size);

  public:
    /// While one stage of shared memory is being multiplied, the next is on its way.
    FORGE_DEVICE void accumulate(const Arguments& args, const Tile& tile) {
        constexpr int depth = PanelA::depth;
        PanelA a(matrix(args, args.a, tile.batch, sizeof(Input)), args.a.ld,
                 args.op_a != rocblas_operation_none, tile.row, args.m, tile.first_k);
        PanelB b(matrix(args, args.b, tile.batch, sizeof(Input)), args.b.ld,
                 args.op_b == rocblas_operation_none, tile.column, args.n, tile.first_k);
        auto* shared = static_cast<Input*>(forge::dynamic_shared());
        int stage = 0;
        // The first turn only loads, so that the loads are compiled once.
        FORGE_NO_UNROLL
        for (int64_t left = tile.depth; left > -depth; left -= depth) {
            const int k_left = static_cast<int>(forge::min<int64_t>(left, depth));
            a.load(k_left);
            b.load(k_left);
            if (left != tile.depth) {
                multiply(a, b, shared + stage);
            }
            stage ^= PanelA::size + PanelB::size;
            a.store(shared + stage);
            b.store(shared + stage + PanelA::size);
            forge::sync_block();
        }
    }

    /// As in `write_tile`, the sums are shifted down so that the loop need not be unrolled.
    FORGE_DEVICE void write(const Arguments& args, const Tile& tile,
                            const Output<Input, Sum>& output) {
        constexpr int each = Instruction::sum_count;
        FORGE_NO_UNROLL
        for (int i = 0; i < count_m; ++i) {
            const int lane = lane_for_this_turn();
            const auto for_each_inside = [&](auto visit) {
                FORGE_UNROLL
                for (int at = 0; at < count_n * each; ++at) {
                    const forge::SumPlace place = Instruction::sum(lane, at % each);
                    const int64_t row =
                        tile.row + (first_row() + i * Instruction::columns + place.column);
                    const int64_t column =
                        tile.column + (first_column() + at / each * Instruction::rows + place.row);
                    if (row < args.m && column < args.n && is_in_fill(args.fill, row, column)) {
                        visit(at, row, column);
                    }
                }
            };
            Sum old[count_n * each] = {};
            if (output.c != nullptr) {
                for_each_inside([&](int at, int64_t row, int64_t column) {
                    old[at] = output.read(row, column);
                });
            }
            for_each_inside([&](int at, int64_t row, int64_t column) {
                output.write(row, column, sums[0][at / each][at % each], old[at]);
            });
            FORGE_UNROLL
            for (int at = count_n * each; at < count_m * count_n * each; ++at) {
                const int later = at / each / count_n, j = at / each % count_n;
                sums[later - 1][j][at % each] = sums[later][j][at % each];
            }
        }
    }

  private:
    /// AMD's compiler would else work out every address before the loop, and run out of registers.
    static FORGE_DEVICE int lane_for_this_turn() {
        int lane = forge::lane_index();
#if defined(FORGE_ROCM) && defined(__HIP_DEVICE_COMPILE__)
        asm volatile("" : "+v"(lane));
#endif
        return lane;
    }

    static FORGE_DEVICE int wave() {
        return static_cast<int>(forge::thread_index().x / Instruction::lanes);
    }
    static FORGE_DEVICE int first_row() { return wave() / waves_n * wave_rows; }
    static FORGE_DEVICE int first_column() { return wave() % waves_n * wave_columns; }

    FORGE_DEVICE void multiply(const PanelA& a, const PanelB& b, const Input* stage) {
        FORGE_NO_UNROLL
        for (int k = 0; k < PanelA::depth; k += Instruction::depth) {
            typename Instruction::Right from_a[count_m];
            typename Instruction::Left from_b[count_n];
            a.template read<Instruction, Instruction::columns>(from_a, stage, first_row(), k);
            b.template read<Instruction, Instruction::rows>(from_b, stage + PanelA::size,
                                                            first_column(), k);
            FORGE_UNROLL
            for (int at = 0; at < count_m * count_n; ++at) {
                Instruction::multiply(from_b[at % count_n], from_a[at / count_n],
                                      sums[at / count_n][at % count_n]);
            }
        }
    }

    typename Instruction::Sums sums[count_m][count_n] = {};
};

} // namespace forgeblas::fallback
