#include "reference.h"

#include <forge/kernel.h>

namespace probe {
namespace {

using namespace forge;

constexpr int threads = 64;

/// Calls `visit` with the buffer as a pointer to its own type.
template <class Visit>
FORGE_DEVICE void typed(const Matrices& matrices, Visit visit) {
    switch (matrices.type) {
    case Type::f32:
        return visit(static_cast<float*>(matrices.buffer));
    case Type::f64:
        return visit(static_cast<double*>(matrices.buffer));
    case Type::f16:
        return visit(static_cast<Half*>(matrices.buffer));
    case Type::bf16:
        return visit(static_cast<BFloat16*>(matrices.buffer));
    case Type::i8:
        return visit(static_cast<int8_t*>(matrices.buffer));
    default:
        return visit(static_cast<int32_t*>(matrices.buffer));
    }
}

template <class Visit>
FORGE_DEVICE void for_each_index(int64_t count, Visit visit) {
    const int64_t step = int64_t{grid_size().x} * threads;
    for (int64_t at = int64_t{block_index().x} * threads + thread_index().x; at < count;
         at += step) {
        visit(at);
    }
}

struct Place {
    int64_t row, column, batch;
    int part;
    bool inside;
};

/// `index` counts parts, not elements.
FORGE_DEVICE Place place_of(const Matrices& matrices, int64_t index) {
    const int64_t at = (index >> (matrices.parts - 1)) - matrices.first;
    const int64_t batch = at / matrices.stride;
    const int64_t column = at % matrices.stride / matrices.ld;
    const int64_t row = at % matrices.stride % matrices.ld;
    return {row, column, batch, static_cast<int>(index & (matrices.parts - 1)),
            at >= 0 && row < matrices.rows && column < matrices.columns && batch < matrices.batch};
}

/// A number from -1 to 1 with all of its bits in use, by SplitMix64.
FORGE_DEVICE double random_number(uint64_t seed, uint64_t row, uint64_t column, uint64_t batch) {
    uint64_t bits = (seed + (row << 4) + (column << 24) + (batch << 44)) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<double>(static_cast<int64_t>(bits ^ bits >> 31)) * 0x1p-63;
}

template <class T>
FORGE_DEVICE void assign(T& to, double value) {
    to = convert<T>(value);
}

FORGE_DEVICE double magnitude_of(double value) {
    return __builtin_fabs(value);
}

struct Filling {
    Matrices to;
    uint32_t seed;
    Form form;
};

FORGE_KERNEL(threads) void fill_kernel(FORGE_ARGS(Filling) args) {
    const double scale = args.to.type == Type::i8 || args.to.type == Type::i32 ? 127.9 : 1;
    for_each_index(args.to.size * args.to.parts, [&](int64_t index) {
        const Place at = place_of(args.to, index);
        if (at.inside) {
            const uint32_t seed = args.seed + 8 * at.part;
            const double value = args.form == Form::plain
                                     ? random_number(seed, at.row, at.column, at.batch)
                                     : random_number(seed, at.column, at.row, at.batch);
            const double sign = args.form == Form::adjoint && at.part == 1 ? -1 : 1;
            typed(args.to, [&](auto* to) { assign(to[index], sign * scale * value); });
        }
    });
}

/// A thread computes this many rows by this many columns, which spares most of its reads.
constexpr int side = 4;

/// The sums of some rows and columns. A complex product counts as a real one with twice the rows
/// and twice the terms, in which x + iy of A stands for the square (x, -y; y, x).
template <class T>
FORGE_DEVICE void add_terms(const Product& args, const T* buffer_of_a, int64_t batch,
                            const int64_t (&rows)[side], const int64_t (&columns)[side],
                            Expected (&sums)[side][side]) {
    const Matrices &a = args.a, &b = args.b;
    const int parts = a.parts;
    const T* left = buffer_of_a + (a.first + batch * a.stride) * parts;
    const T* right = static_cast<const T*>(b.buffer) + (b.first + batch * b.stride) * parts;
    FORGE_UNROLL_BY(4)
    for (int64_t k = 0; k < a.columns * parts; ++k) {
        const int64_t part = k & (parts - 1);
        FORGE_UNROLL
        for (int i = 0; i < side; ++i) {
            const auto stored = convert<double>(left[(k - part) * a.ld + (rows[i] ^ part)]);
            const double x = (part & ~rows[i]) != 0 ? -stored : stored;
            FORGE_UNROLL
            for (int j = 0; j < side; ++j) {
                const auto y = convert<double>(right[columns[j] * b.ld * parts + k]);
                sums[i][j].value += x * y;
                sums[i][j].magnitude += magnitude_of(x) * magnitude_of(y);
            }
        }
    }
}

FORGE_KERNEL(threads) void multiply_kernel(FORGE_ARGS(Product) args) {
    const Matrices& c = args.c;
    const int64_t height = c.rows * c.parts;
    const int64_t down = ceil_div(height, side), across = ceil_div(c.columns, side);
    for_each_index(down * across * c.batch, [&](int64_t index) {
        const int64_t batch = index / down / across;
        // Past an edge, the last row or column is computed again.
        int64_t rows[side], columns[side];
        FORGE_UNROLL
        for (int i = 0; i < side; ++i) {
            rows[i] = min(index % down + i * down, height - 1);
            columns[i] = min(index / down % across * side + i, c.columns - 1);
        }
        Expected sums[side][side] = {};
        typed(args.a, [&](auto* buffer) { add_terms(args, buffer, batch, rows, columns, sums); });
        FORGE_UNROLL
        for (int at = 0; at < side * side; ++at) {
            const int64_t row = rows[at % side], column = columns[at / side];
            const Expected sum = sums[at % side][at / side];
            double old = 0;
            if (args.beta != 0) {
                const int64_t first = c.first + batch * c.stride + column * c.ld;
                typed(c, [&](auto* buffer) {
                    old = args.beta * convert<double>(buffer[first * c.parts + row]);
                });
            }
            args.expected[(batch * c.columns + column) * height + row] = {
                args.alpha * sum.value + old,
                magnitude_of(args.alpha) * sum.magnitude + magnitude_of(old)};
        }
    });
}

FORGE_KERNEL(threads) void compare_kernel(FORGE_ARGS(Comparison) args) {
    const Matrices& d = args.d;
    int wrong = 0;
    for_each_index(d.size * d.parts, [&](int64_t index) {
        const Place at = place_of(d, index);
        typed(d, [&](auto* buffer) {
            if (!at.inside || (at.row - at.column) * args.triangle < 0) {
                wrong += reinterpret_cast<const uint8_t*>(buffer + index)[0] != 0xff ? 1 : 0;
                return;
            }
            const Expected expected =
                args.expected[((at.batch * d.columns + at.column) * d.rows + at.row) * d.parts +
                              at.part];
            // Below 2^-14 an f16 has fewer digits.
            const double allowed = args.of_value * (magnitude_of(expected.value) + 0x1p-14) +
                                   args.of_magnitude * expected.magnitude;
            wrong +=
                magnitude_of(convert<double>(buffer[index]) - expected.value) <= allowed ? 0 : 1;
        });
    });
    if (wrong != 0) {
        atomic_add(args.wrong, wrong);
    }
}

Launch covering(int64_t count) {
#if defined(FORGE_CPU)
    constexpr int64_t most_blocks = 1;
#else
    constexpr int64_t most_blocks = 1 << 16;
#endif
    return {{static_cast<uint32_t>(min(ceil_div(count, threads), most_blocks))}, {threads}};
}

} // namespace

forge::Status fill(const Matrices& to, uint32_t seed, Form form) {
    return launch("fill", fill_kernel, covering(to.size * to.parts), Filling{to, seed, form});
}

forge::Status multiply(const Product& product) {
    return launch("multiply", multiply_kernel,
                  covering(ceil_div(product.c.size * product.c.parts, side)), product);
}

forge::Status compare(const Comparison& comparison) {
    return launch("compare", compare_kernel, covering(comparison.d.size * comparison.d.parts),
                  comparison);
}

} // namespace probe
