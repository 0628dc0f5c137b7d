// A block's tile of the product with plain multiply-adds, for any type on any GPU.
#pragma once

#include "fallback_common.h"

namespace forgeblas::fallback {

/// The steps along K that one pass through shared memory holds.
constexpr int tile_depth = 8;

/// A block of `Side` by `Side` threads, each of which keeps `Rows` by `Columns` sums in registers.
template <class InputType, class SumType, int Side, int Rows, int Columns>
struct Tiling {
    using Input = InputType;
    using Sum = SumType;
    static constexpr int side = Side, threads = Side * Side;
    static constexpr int thread_rows = Rows, thread_columns = Columns;
    static constexpr int rows = Side * Rows, columns = Side * Columns;
    /// Unrolled steps are most of the time that this file takes to compile.
    static constexpr int unroll = Side * Rows >= 128 ? tile_depth : 1;

    /// A thread's rows and columns come in runs that one 16-byte load fetches.
    static constexpr int run = 16 / sizeof(Sum);
    using Run = forge::Vector<Sum, run>;

    /// The padding spreads a transposing store over the banks.
    struct Stage {
        Sum a[tile_depth][rows + run];
        Sum b[tile_depth][columns + run];
    };

    /// The place in the tile of the `i`th row or column of the thread at `position` along a side.
    static FORGE_DEVICE int place(int position, int i) {
        return (i / run * Side + position) * run + i % run;
    }

    template <int Count>
    static FORGE_DEVICE void read(Sum (&values)[Count], const Sum* line, int position) {
        FORGE_UNROLL
        for (int i = 0; i < Count; i += run) {
            *reinterpret_cast<Run*>(values + i) =
                *reinterpret_cast<const Run*>(line + place(position, i));
        }
    }
};

/// One thread's share in moving a `Width` by tile_depth panel of op(A) or op(B) to shared memory.
/// Neighbouring threads read neighbouring addresses, whichever way the matrix lies.
template <class T, int Width>
class Panel {
    using Input = typename T::Input;
    using Sum = typename T::Sum;
    static constexpr int count = Width * tile_depth / T::threads;
    static constexpr int pitch = Width + T::run;

  public:
    /// The panel starts `first` into a matrix of `extent` rows (of A) or columns (of B), and at
    /// `first_k`. `along_k` says that K is the contiguous dimension.
    FORGE_DEVICE Panel(const char* data, int64_t ld, bool along_k, int64_t first, int64_t extent,
                       int64_t first_k)
        : along_k(along_k), width(static_cast<int>(forge::min<int64_t>(extent - first, Width))),
          k_stride(along_k ? 1 : ld),
          element_stride(ld * (along_k ? T::threads / tile_depth : T::threads / Width)) {
        next = reinterpret_cast<const Input*>(data) + (first + across()) * (along_k ? ld : 1) +
               (first_k + down()) * k_stride;
    }

    /// How many of this thread's elements lie inside the matrix, when `depth` steps of K do.
    FORGE_DEVICE int inside(int depth) const {
        constexpr int across_step = T::threads / tile_depth, down_step = T::threads / Width;
        if (across() >= width || down() >= depth) {
            return 0;
        }
        return along_k ? (width - across() + across_step - 1) / across_step
                       : (depth - down() + down_step - 1) / down_step;
    }

    /// Fetches into registers, with zeros for what lies outside, and moves `depth` steps on.
    FORGE_DEVICE void load(int elements, int depth) {
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            held[i] = i < elements ? next[i * element_stride] : Input{};
        }
        next += depth * k_stride;
    }

    FORGE_DEVICE void store(Sum* shared, bool conjugate) const {
        const int first = down() * pitch + across();
        const int step = along_k ? T::threads / tile_depth : T::threads / Width * pitch;
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            const Sum value = convert<Sum>(held[i]);
            shared[first + i * step] = conjugate ? forge::conj(value) : value;
        }
    }

  private:
    FORGE_DEVICE int across() const {
        return static_cast<int>(along_k ? thread / tile_depth : thread % Width);
    }
    FORGE_DEVICE int down() const {
        return static_cast<int>(along_k ? thread % tile_depth : thread / Width);
    }

    uint32_t thread = forge::thread_index().x;
    bool along_k;
    int width;
    int64_t k_stride, element_stride;
    const Input* next;
    Input held[count];
};

template <class T>
using Sums = typename T::Sum[T::thread_columns][T::thread_rows];

/// Adds the tile's product to this thread's sums. While one stage of shared memory is being
/// multiplied, the next is on its way through registers.
template <class T>
FORGE_DEVICE void accumulate(const Arguments& args, const Tile& tile, Sums<T>& sums) {
    using Sum = typename T::Sum;
    constexpr int64_t bytes = sizeof(typename T::Input);
    auto* stages = static_cast<typename T::Stage*>(forge::dynamic_shared());
    const auto x = static_cast<int>(forge::thread_index().x % T::side);
    const auto y = static_cast<int>(forge::thread_index().x / T::side);
    Panel<T, T::rows> a(matrix(args, args.a, tile.batch, bytes), args.a.ld,
                        args.op_a != rocblas_operation_none, tile.row, args.m, tile.first_k);
    Panel<T, T::columns> b(matrix(args, args.b, tile.batch, bytes), args.b.ld,
                           args.op_b == rocblas_operation_none, tile.column, args.n, tile.first_k);

    // The short pass comes first, so that the loop never has to look for the end of K.
    const int first_depth = static_cast<int>((tile.depth - 1) % tile_depth) + 1;
    a.load(a.inside(first_depth), first_depth);
    b.load(b.inside(first_depth), first_depth);
    const int a_inside = a.inside(tile_depth);
    const int b_inside = b.inside(tile_depth);
    for (int64_t passes_left = (tile.depth - 1) / tile_depth; passes_left >= 0; --passes_left) {
        auto& stage = stages[passes_left & 1];
        a.store(stage.a[0], args.op_a == rocblas_operation_conjugate_transpose);
        b.store(stage.b[0], args.op_b == rocblas_operation_conjugate_transpose);
        forge::sync_block();
        if (passes_left > 0) {
            a.load(a_inside, tile_depth);
            b.load(b_inside, tile_depth);
        }
        FORGE_UNROLL_BY(T::unroll)
        for (int step = 0; step < tile_depth; ++step) {
            alignas(16) Sum from_a[T::thread_rows];
            alignas(16) Sum from_b[T::thread_columns];
            T::read(from_a, stage.a[step], x);
            T::read(from_b, stage.b[step], y);
            FORGE_UNROLL
            for (int j = 0; j < T::thread_columns; ++j) {
                FORGE_UNROLL
                for (int i = 0; i < T::thread_rows; ++i) {
                    sums[j][i] = forge::multiply_add(from_a[i], from_b[j], sums[j][i]);
                }
            }
        }
    }
}

/// Writes a column at a time. Shifting the sums down, where indexing them would need the loop
/// unrolled, keeps them in registers at a fraction of the code.
template <class T, class Out>
FORGE_DEVICE void write_tile(const Arguments& args, const Tile& tile, const Out& output,
                             Sums<T>& sums) {
    const auto x = static_cast<int>(forge::thread_index().x % T::side);
    const auto y = static_cast<int>(forge::thread_index().x / T::side);
    FORGE_NO_UNROLL
    for (int j = 0; j < T::thread_columns && tile.column + T::place(y, j) < args.n; ++j) {
        const int64_t column = tile.column + T::place(y, j);
        const auto in_tile = [&](int64_t row) {
            return static_cast<int>(
                forge::min<int64_t>(forge::max<int64_t>(row - tile.row, 0), T::rows));
        };
        const int top = args.fill == rocblas_fill_lower ? in_tile(column) : 0;
        const int bottom = in_tile(args.fill == rocblas_fill_upper ? column + 1 : args.m);
        // All reads come before any write, so that they are in flight together.
        typename T::Sum old[T::thread_rows] = {};
        FORGE_UNROLL
        for (int i = 0; i < T::thread_rows; ++i) {
            if (const int row = T::place(x, i); row >= top && row < bottom) {
                old[i] = output.read(tile.row + row, column);
            }
        }
        FORGE_UNROLL
        for (int i = 0; i < T::thread_rows; ++i) {
            if (const int row = T::place(x, i); row >= top && row < bottom) {
                output.write(tile.row + row, column, sums[0][i], old[i]);
            }
            FORGE_UNROLL
            for (int later = 1; later < T::thread_columns; ++later) {
                sums[later - 1][i] = sums[later][i];
            }
        }
    }
}

} // namespace forgeblas::fallback
