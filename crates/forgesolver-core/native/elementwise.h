// Copies, conversions and norms. Memory bounds their speed, so each is one kernel that learns its
// types at run time, which keeps the build short.
#pragma once

#include "block.h"

namespace forgesolver::elementwise {

constexpr int lanes = 128;
constexpr int cols_per_block = 16;

using Wide = Complex<double>;

FORGE_DEVICE Wide load(const Block& a, int64_t row, int64_t col) {
    switch (a.kind) {
    case Kind::f32:
        return {View<float>(a)(row, col), 0};
    case Kind::f64:
        return {View<double>(a)(row, col), 0};
    case Kind::c32: {
        const Complex<float> value = View<Complex<float>>(a)(row, col);
        return {value.re, value.im};
    }
    default:
        return View<Wide>(a)(row, col);
    }
}

FORGE_DEVICE void store(const Block& a, int64_t row, int64_t col, Wide value) {
    const Complex<float> narrow{static_cast<float>(value.re), static_cast<float>(value.im)};
    switch (a.kind) {
    case Kind::f32:
        View<float>{a}(row, col) = narrow.re;
        break;
    case Kind::f64:
        View<double>{a}(row, col) = value.re;
        break;
    case Kind::c32:
        View<Complex<float>>{a}(row, col) = narrow;
        break;
    case Kind::c64:
        View<Wide>{a}(row, col) = value;
        break;
    case Kind::f16:
        View<forge::Half>{a}(row, col) = forge::to_half(narrow.re);
        break;
    }
}

/// Mirrors `Transfer` in src/kernels.rs.
enum class Transfer : int32_t { assign, restore, add, unit_lower, invert };

struct TransferArgs {
    Block from;
    Block to;
    Transfer how;
    double divisor;
    const double* norms;
};

/// Moves `from / divisor` into `to`. `assign` also divides each column by its norm, if norms are
/// given; `restore` and `add` multiply it back.
FORGE_KERNEL(lanes) void transfer_kernel(FORGE_ARGS(TransferArgs) args) {
    const auto& [from, to, how, divisor, norms] = args;
    const int64_t row_blocks = ceil_div(from.rows, lanes);
    const int64_t row = block_id() % row_blocks * lanes + lane();
    const int64_t first = block_id() / row_blocks * cols_per_block;
    for (int64_t col = first; row < from.rows && col < from.cols && col < first + cols_per_block;
         ++col) {
        const double norm = norms != nullptr && norms[col] != 0 ? norms[col] : 1;
        Wide value = load(from, row, col);
        if (how == Transfer::restore || how == Transfer::add) {
            value = value * (norm / divisor) + (how == Transfer::add ? load(to, row, col) : Wide{});
        } else if (how == Transfer::unit_lower && row <= col) {
            value = {row == col ? 1.0 : 0.0, 0};
        } else if (how == Transfer::invert) {
            value = is_zero(value) ? Wide{__builtin_huge_val(), 0} : Wide{1, 0} / value;
        } else if (norm * divisor != 1) {
            value = value / (norm * divisor);
        }
        store(to, row, col, value);
    }
}

struct NormsArgs {
    Block a;
    bool summed;
    double* norms;
};

/// The largest magnitude in each column, or the sum of them. A block takes one column.
FORGE_KERNEL(lanes) void norms_kernel(FORGE_ARGS(NormsArgs) args) {
    const Block& a = args.a;
    const auto combine = [summed = args.summed](double x, double y) {
        return summed ? x + y : larger(x, y);
    };
    double norm = 0;
    for (int64_t row = lane(); row < a.rows; row += lanes) {
        norm = combine(norm, magnitude(load(a, row, block_id())));
    }
    norm = reduce<lanes>(norm, combine);
    if (lane() == 0) {
        args.norms[block_id()] = norm;
    }
}

struct FirstZeroArgs {
    Block a;
    int32_t* info;
};

/// Sets `info` to the place, from 1, of the first zero on the diagonal, or to 0.
FORGE_KERNEL(lanes) void first_zero_kernel(FORGE_ARGS(FirstZeroArgs) args) {
    const auto& [a, info] = args;
    int32_t first = a.cols;
    for (int32_t i = lane(); i < first; i += lanes) {
        first = is_zero(load(a, i, i)) ? i : first;
    }
    first = reduce<lanes>(first, [](int32_t x, int32_t y) { return x < y ? x : y; });
    if (lane() == 0) {
        *info = first < a.cols ? first + 1 : 0;
    }
}

} // namespace forgesolver::elementwise
