// A = Q R for a tall panel as in panel.h, with Q = H_0 H_1 ... and H = I - tau v v^H stored as
// LAPACK does.
//
// The products of a column's tail with itself and with the columns to its right are all that H
// needs, so one exchange serves to make it and to apply it. A tail is always taken over its largest
// entry, so that no square overflows or vanishes.
#pragma once

#include "panel.h"

namespace forgesolver::householder {

using panel::lanes;
using panel::Tile;
using panel::width;

/// A lane works on one column, and shares that work with one lane of each other group.
template <typename T>
constexpr int groups = lanes / width<T>;

/// What one block says about its rows below the diagonal. The first also posts the diagonal's row.
template <typename T>
struct Share {
    Mailbox<Real<T>> size;
    Mailbox<T> products[width<T>];
    Mailbox<T> diagonal_row[width<T>];
};

template <typename T>
struct Panel : panel::Work<T, Share<T>> {
    T* tau;
};

/// The product of some rows of a tail, over their `size`, with a column or `is_square` with itself.
template <typename T>
struct Product {
    Real<T> size;
    T value;

    /// The value, had the tail been taken over a size that is no smaller.
    FORGE_DEVICE T over(Real<T> larger_size, bool is_square) const {
        const Real<T> ratio = size == 0 ? 0 : size / larger_size;
        return value * (is_square ? ratio * ratio : ratio);
    }
};

template <typename T, int Count>
FORGE_DEVICE Product<T> sum(const Product<T> (&parts)[Count], bool is_square) {
    Product<T> total{};
    FORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
        total.size = larger(total.size, parts[i].size);
    }
    FORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
        total.value = total.value + parts[i].over(total.size, is_square);
    }
    return total;
}

/// Posts the block's share of the products.
template <typename T>
FORGE_DEVICE void send(const Panel<T>& panel, const Tile<T>& tile, int col) {
    using R = Real<T>;
    FORGE_SHARED T tail[lanes];
    FORGE_SHARED T parts[groups<T>][width<T>];
    const T own = block_id() * lanes + lane() > col ? tile[col][lane()] : T{};
    const R size = reduce<lanes>(magnitude(own), [](R x, R y) { return larger(x, y); });
    tail[lane()] = size == 0 ? T{} : own / size;
    sync_block();

    const int entry = lane() % width<T>, group = lane() / width<T>;
    const bool is_needed = entry >= col && entry < panel.a.cols;
    const T* other = entry == col ? tail : tile[entry];
    T product{};
    if (is_needed) {
        FORGE_UNROLL_BY(8)
        for (int i = 0; i < width<T>; ++i) {
            product = product + conj(tail[group * width<T> + i]) * other[group * width<T> + i];
        }
    }
    parts[group][entry] = product;
    Share<T>& share = panel.message(block_id(), col);
    if (is_needed && group == 1 && block_id() == 0) {
        share.diagonal_row[entry].post(tile[entry][col], panel.tag(col));
    } else if (lane() == lanes - 1) {
        share.size.post(size, panel.tag(col));
    }
    sync_block();
    if (is_needed && group == 0) {
        for (int later = 1; later < groups<T>; ++later) {
            product = product + parts[later][entry];
        }
        share.products[entry].post(product, panel.tag(col));
    }
}

/// Adds up the shares of every `groups`th block. It waits for several at once.
template <typename T>
FORGE_DEVICE Product<T> collect(const Panel<T>& panel, int col, int entry, int group) {
    constexpr int together = 4;
    Product<T> total{};
    for (int first = group; first < panel.blocks; first += together * groups<T>) {
        Product<T> parts[together + 1] = {total};
        for (bool complete = false; !complete;) {
            complete = true;
            FORGE_UNROLL
            for (int i = 0; i < together; ++i) {
                if (const int block = first + i * groups<T>; block < panel.blocks) {
                    const Share<T>& share = panel.message(block, col);
                    complete &= share.size.peek(parts[i + 1].size, panel.tag(col));
                    complete &= share.products[entry].peek(parts[i + 1].value, panel.tag(col));
                }
            }
        }
        total = sum(parts, entry == col);
    }
    return total;
}

/// Makes H from the column, and applies its adjoint to those on the right.
template <typename T>
FORGE_DEVICE void act(const Panel<T>& panel, Tile<T>& tile, int col) {
    using R = Real<T>;
    FORGE_SHARED Product<T> parts[width<T>][groups<T>];
    FORGE_SHARED T diagonal_row[width<T>];
    FORGE_SHARED T weights[width<T>];
    const int entry = lane() % width<T>, group = lane() / width<T>;
    const bool is_needed = entry >= col && entry < panel.a.cols;
    if (is_needed) {
        parts[entry][group] = collect(panel, col, entry, group);
        if (group == groups<T> - 1) {
            diagonal_row[entry] = panel.message(0, col).diagonal_row[entry].collect(panel.tag(col));
        }
    }
    sync_block();

    const int row = block_id() * lanes + lane();
    const T head = diagonal_row[col];
    const Product<T> squares = sum(parts[col], true);
    if (squares.size == 0 && im(head) == 0) {
        if (row == col) {
            panel.tau[col] = T{};
        }
        return sync_block();
    }
    const R scale = larger(squares.size, magnitude(head));
    const T top = head / scale;
    const R length = forge::sqrt(re(squares.over(scale, true) + conj(top) * top));
    const R beta = re(head) < 0 ? length : -length;
    const T gap = top - from_real<T>(beta), tau = gap / -beta;
    if (is_needed && entry > col && group == 0) {
        const T below = sum(parts[entry], false).over(scale, false) / conj(gap);
        weights[entry] = conj(tau) * (diagonal_row[entry] + below);
    }
    const T v = row == col ? from_real<T>(1) : tile[col][lane()] / scale / gap;
    sync_block();

    if (row == col) {
        panel.tau[col] = tau;
    }
    if (row >= col && row < panel.a.rows) {
        tile[col][lane()] = row == col ? from_real<T>(beta * scale) : v;
        for (int right = col + 1; right < panel.a.cols; ++right) {
            tile[right][lane()] = tile[right][lane()] - weights[right] * v;
        }
    }
}

} // namespace forgesolver::householder
