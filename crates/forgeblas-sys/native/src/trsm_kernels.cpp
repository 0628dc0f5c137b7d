// Forward substitution, L X = alpha B, for a lower triangle of up to 128 rows.
//
// A block takes 16 columns of B, and goes down them 32 rows at a time. A thread holds one row of
// four columns, and the 32 threads of those columns lie in one wave. From its rows the block first
// subtracts what the rows above contribute, one 32 by 32 tile of L after another. Then it solves
// with the tile on the diagonal. No tile is inverted, so the solve is backward stable.

#include "trsm_kernels.h"

#include "fallback_common.h"

namespace forgeblas::trsm {

using forge::Complex;

constexpr int tile_size = 32;
constexpr int groups = block_threads / tile_size;
constexpr int thread_columns = block_columns / groups;

template <class T>
struct alignas(16) Row {
    T at[thread_columns];
};

/// Indexed by column, then row. The padding lets a wave fill it along either.
template <class T>
using SharedTile = T[tile_size][tile_size + 1];

FORGE_DEVICE int own_row() {
    return static_cast<int>(forge::thread_index().x % tile_size);
}

FORGE_DEVICE int own_group() {
    return static_cast<int>(forge::thread_index().x / tile_size);
}

template <class T>
FORGE_DEVICE T* corner(const Arguments& args, const Operand& matrices) {
    const int64_t batch = args.first_batch + forge::block_index().z;
    T* matrix = args.pointer_arrays ? static_cast<T* const*>(matrices.data)[batch]
                                    : static_cast<T*>(matrices.data) + batch * matrices.stride;
    return matrix + matrices.offset;
}

/// A thread's share of a tile of L, on its way to shared memory. What must not be read counts as 0.
template <class T>
struct TileShare {
    static constexpr int count = tile_size / groups;
    T at[count];

    static FORGE_DEVICE bool is_by_rows(const Arguments& args) {
        return args.l.row_step == 1 || args.l.row_step == -1;
    }

    /// Neighbouring threads take neighbouring addresses.
    static FORGE_DEVICE void place(const Arguments& args, int i, int& row, int& column) {
        const int across = own_group() + i * groups;
        row = is_by_rows(args) ? own_row() : across;
        column = is_by_rows(args) ? across : own_row();
    }

    FORGE_DEVICE void fetch(const Arguments& args, const T* l, int top, int left) {
        int row = 0, column = 0;
        place(args, 0, row, column);
        int64_t offset = (top + row) * args.l.row_step + (left + column) * args.l.column_step;
        const int64_t step = groups * (is_by_rows(args) ? args.l.column_step : args.l.row_step);
        FORGE_UNROLL
        for (int i = 0; i < count; ++i, offset += step) {
            place(args, i, row, column);
            at[i] = T{};
            if (top + row < args.rows &&
                left + column + (args.unit_diagonal ? 1 : 0) <= top + row) {
                at[i] = l[offset];
            }
        }
    }

    FORGE_DEVICE void store(const Arguments& args, SharedTile<T>& tile) const {
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            int row = 0, column = 0;
            place(args, i, row, column);
            const T entry = at[i];
            tile[column][row] = args.conjugated ? forge::conj(entry) : entry;
        }
    }
};

template <class R>
FORGE_DEVICE R magnitude(R x) {
    return x < 0 ? -x : x;
}

/// A power of two that brings a number to where its reciprocal neither overflows nor loses bits.
template <class R>
FORGE_DEVICE R scale_for(R size) {
    constexpr R small = sizeof(R) == sizeof(float) ? 0x1p-120 : 0x1p-1016;
    constexpr R step = 0x1p64;
    return size < small ? step : size > 1 / small ? 1 / step : 1;
}

/// Divisions would be most of each step, so threads invert their diagonal entries side by side.
template <class R>
struct Divisor {
    R reciprocal, scale;

    static FORGE_DEVICE Divisor of(R entry) {
        const R scale = scale_for(magnitude(entry));
        return {1 / (entry * scale), scale};
    }

    FORGE_DEVICE R divide(R x) const { return x * reciprocal * scale; }
};

template <class R>
struct Divisor<Complex<R>> {
    Complex<R> reciprocal;
    R scale;

    /// By Smith's method, which never squares the entry.
    static FORGE_DEVICE Divisor of(Complex<R> entry) {
        const bool is_flat = magnitude(entry.im) <= magnitude(entry.re);
        const R larger = is_flat ? entry.re : entry.im, smaller = is_flat ? entry.im : entry.re;
        const R scale = scale_for(magnitude(larger));
        const R ratio = smaller == 0 ? 0 : smaller / larger;
        const R major = 1 / (larger * scale + smaller * scale * ratio), minor = major * ratio;
        return {{is_flat ? major : minor, is_flat ? -minor : -major}, scale};
    }

    FORGE_DEVICE Complex<R> divide(Complex<R> x) const {
        const Complex<R> quotient = x * reciprocal;
        return {quotient.re * scale, quotient.im * scale};
    }
};

template <class T>
FORGE_DEVICE void subtract_multiple(Row<T>& x, T factor, const Row<T>& solved) {
    FORGE_UNROLL
    for (int i = 0; i < thread_columns; ++i) {
        x.at[i] = forge::multiply_add(-factor, solved.at[i], x.at[i]);
    }
}

template <class R>
FORGE_DEVICE R either(bool is_first, R first, R second) {
    return is_first ? first : second;
}

/// Part by part, as a choice between whole structs sends them to scratch memory on AMD GPUs.
template <class R>
FORGE_DEVICE Complex<R> either(bool is_first, Complex<R> first, Complex<R> second) {
    return {either(is_first, first.re, second.re), either(is_first, first.im, second.im)};
}

/// Solves with the first `rows` rows of a tile on the diagonal. Whole waves must call it.
template <class T>
FORGE_DEVICE Row<T> solve_tile(const SharedTile<T>& tile, int rows, bool unit_diagonal, Row<T> x) {
    const int row = own_row();
    const int first_lane = forge::lane_index() - row;
    Divisor<T> divisor{};
    if (!unit_diagonal && row < rows) {
        divisor = Divisor<T>::of(tile[row][row]);
    }
    // It is final in the rows up to a step, whose x no longer changes.
    const auto quotient = [&] {
        Row<T> divided = x;
        FORGE_UNROLL
        for (T& value : divided.at) {
            value = either(unit_diagonal, value, divisor.divide(value));
        }
        return divided;
    };
    // Each step waits for the last, so a branch in it would show in the time of an LU.
    // Clang does not unroll a loop of unknown length that shuffles.
#if defined(FORGE_CUDA)
    FORGE_UNROLL_BY(4)
#endif
    for (int step = 0; step < rows - 1; ++step) {
        const T factor = tile[step][row];
        Row<T> rest = x;
        subtract_multiple(rest, factor, forge::shuffle(quotient(), first_lane + step));
        FORGE_UNROLL
        for (int i = 0; i < thread_columns; ++i) {
            x.at[i] = either(row > step, rest.at[i], x.at[i]);
        }
    }
    return quotient();
}

template <class T>
FORGE_KERNEL(block_threads)
void substitute(FORGE_ARGS(Arguments) args) {
    FORGE_SHARED SharedTile<T> tile;
    FORGE_SHARED Row<T> solved[groups][most_rows - tile_size];
    const int row = own_row(), group = own_group();
    const int64_t block_column =
        args.first_column + int64_t{forge::block_index().x} * block_columns;
    const auto width =
        static_cast<int>(forge::min(args.columns - block_column, int64_t{block_columns}));
    const int columns = width - group * thread_columns;
    const int wave_group = group - forge::lane_index() / tile_size;
    const T alpha = fallback::read_as<T>(args.alpha);
    // With alpha 0 there is nothing to read, and x stays 0.
    const bool reads = alpha != T{};
    const bool computes = wave_group * thread_columns < width;
    const bool scales = !args.is_scaled && alpha != forge::convert<T>(1);
    T* const b = corner<T>(args, args.b.matrices);
    const int64_t first = (block_column + int64_t{group} * thread_columns) * args.b.column_step;

    const T* l = nullptr;
    TileShare<T> next{};
    if (reads) {
        l = corner<T>(args, args.l.matrices);
        next.fetch(args, l, 0, 0);
    }
    FORGE_NO_UNROLL
    for (int top = 0; top < args.rows; top += tile_size) {
        const int own_columns = top + row < args.rows ? columns : 0;
        const int64_t start = first + (top + row) * args.b.row_step;
        Row<T> x{};
        if (reads) {
            FORGE_UNROLL
            for (int i = 0; i < thread_columns; ++i) {
                if (i < own_columns) {
                    x.at[i] = b[start + i * args.b.column_step];
                }
            }
            if (scales) {
                FORGE_UNROLL
                for (T& value : x.at) {
                    value = alpha * value;
                }
            }
            FORGE_NO_UNROLL
            for (int left = 0; left <= top; left += tile_size) {
                forge::sync_block();
                next.store(args, tile);
                forge::sync_block();
                // The next tile arrives while this one is used.
                const bool is_diagonal = left == top;
                next.fetch(args, l, is_diagonal ? top + tile_size : top,
                           is_diagonal ? 0 : left + tile_size);
                if (computes && !is_diagonal) {
                    FORGE_UNROLL_BY(4)
                    for (int k = 0; k < tile_size; ++k) {
                        subtract_multiple(x, tile[k][row], solved[group][left + k]);
                    }
                }
            }
            if (computes) {
                const int rows = forge::min(args.rows - top, int{tile_size});
                x = solve_tile<T>(tile, rows, args.unit_diagonal, x);
            }
            if (top + tile_size < args.rows) {
                solved[group][top + row] = x;
            }
        }
        FORGE_UNROLL
        for (int i = 0; i < thread_columns; ++i) {
            if (i < own_columns) {
                b[start + i * args.b.column_step] = x.at[i];
            }
        }
    }
}

template <class T>
const forge::Kernel& kernel_of() {
    static const forge::Kernel kernel =
        forge::linked_kernel(reinterpret_cast<const void*>(&substitute<T>), "trsm_substitute");
    return kernel;
}

const forge::Kernel& kernel_for(rocblas_datatype type) {
    switch (type) {
    case rocblas_datatype_f32_r:
        return kernel_of<float>();
    case rocblas_datatype_f64_r:
        return kernel_of<double>();
    case rocblas_datatype_f32_c:
        return kernel_of<Complex<float>>();
    default:
        return kernel_of<Complex<double>>();
    }
}

} // namespace forgeblas::trsm
