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
    bool inside;
};

FORGE_DEVICE Place place_of(const Matrices& matrices, int64_t index) {
    const int64_t at = index - matrices.first;
    const int64_t batch = at / matrices.stride;
    const int64_t column = at % matrices.stride / matrices.ld;
    const int64_t row = at % matrices.stride % matrices.ld;
    return {row, column, batch,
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
    return value < 0 ? -value : value;
}

struct Filling {
    Matrices to;
    uint32_t seed;
    bool transposed;
};

FORGE_KERNEL(threads) void fill_kernel(FORGE_ARGS(Filling) args) {
    const double scale = args.to.type == Type::i8 || args.to.type == Type::i32 ? 127.9 : 1;
    for_each_index(args.to.size, [&](int64_t index) {
        const Place at = place_of(args.to, index);
        if (at.inside) {
            const double value = args.transposed
                                     ? random_number(args.seed, at.column, at.row, at.batch)
                                     : random_number(args.seed, at.row, at.column, at.batch);
            typed(args.to, [&](auto* to) { assign(to[index], scale * value); });
        }
    });
}

FORGE_KERNEL(threads) void multiply_kernel(FORGE_ARGS(Product) args) {
    const Matrices &a = args.a, &b = args.b, &c = args.c;
    for_each_index(c.rows * c.columns * c.batch, [&](int64_t index) {
        const int64_t row = index % c.rows;
        const int64_t column = index / c.rows % c.columns;
        const int64_t batch = index / c.rows / c.columns;
        double sum = 0, magnitude = 0, old = 0;
        typed(a, [&](auto* buffer) {
            const auto* left = buffer + a.first + batch * a.stride + row;
            const auto* right = static_cast<decltype(buffer)>(b.buffer) + b.first +
                                batch * b.stride + column * b.ld;
            for (int64_t k = 0; k < a.columns; ++k) {
                const double term = convert<double>(left[k * a.ld]) * convert<double>(right[k]);
                sum += term;
                magnitude += magnitude_of(term);
            }
        });
        if (args.beta != 0) {
            typed(c, [&](auto* buffer) {
                old = args.beta *
                      convert<double>(buffer[c.first + batch * c.stride + column * c.ld + row]);
            });
        }
        args.expected[index] = {args.alpha * sum + old,
                                magnitude_of(args.alpha) * magnitude + magnitude_of(old)};
    });
}

FORGE_KERNEL(threads) void compare_kernel(FORGE_ARGS(Comparison) args) {
    const Matrices& d = args.d;
    int wrong = 0;
    for_each_index(d.size, [&](int64_t index) {
        const Place at = place_of(d, index);
        typed(d, [&](auto* buffer) {
            if (!at.inside || (at.row - at.column) * args.triangle < 0) {
                wrong += reinterpret_cast<const uint8_t*>(buffer + index)[0] != 0xff ? 1 : 0;
                return;
            }
            const Expected expected =
                args.expected[(at.batch * d.columns + at.column) * d.rows + at.row];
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

forge::Status fill(const Matrices& to, uint32_t seed, bool transposed) {
    return launch("fill", fill_kernel, covering(to.size), Filling{to, seed, transposed});
}

forge::Status multiply(const Product& product) {
    return launch("multiply", multiply_kernel, covering(product.c.size), product);
}

forge::Status compare(const Comparison& comparison) {
    return launch("compare", compare_kernel, covering(comparison.d.size), comparison);
}

} // namespace probe
