// A = Q R for a tall panel, with Q = H_0 H_1 ... and H = I - tau v v^H stored as LAPACK does.
//
// Launch j has a block for each column from j on. All apply H_(j-1)^H to their column, and the
// first goes on to make H_j from it.
#pragma once

#include "block.h"

namespace forgesolver::householder {

constexpr int lanes = 256;

template <typename T>
FORGE_DEVICE T sum(T value) {
    return reduce<lanes>(value, [](T a, T b) { return a + b; });
}

/// Applies H_j^H to column `col`.
template <typename T>
FORGE_DEVICE void reflect(const View<T>& a, int j, T tau, int col) {
    T product = lane() == 0 ? a(j, col) : T{};
    for (int64_t row = j + 1 + lane(); row < a.rows; row += lanes) {
        product = product + conj(a(row, j)) * a(row, col);
    }
    const T weight = conj(tau) * sum(product);
    if (lane() == 0) {
        a(j, col) = a(j, col) - weight;
    }
    for (int64_t row = j + 1 + lane(); row < a.rows; row += lanes) {
        a(row, col) = a(row, col) - weight * a(row, j);
    }
    sync_block();
}

/// Makes H_j and returns its tau. It works on the column over its largest entry, so that no
/// square overflows or vanishes.
template <typename T>
FORGE_DEVICE T make_reflector(const View<T>& a, int j) {
    using R = Real<T>;
    const T head = a(j, j);
    R tail = 0;
    for (int64_t row = j + 1 + lane(); row < a.rows; row += lanes) {
        tail = larger(tail, magnitude(a(row, j)));
    }
    tail = reduce<lanes>(tail, [](R x, R y) { return larger(x, y); });
    if (tail == 0 && im(head) == 0) {
        return T{};
    }
    const R scale = larger(tail, magnitude(head));
    R squares = 0;
    for (int64_t row = j + lane(); row < a.rows; row += lanes) {
        const T scaled = a(row, j) / scale;
        squares += re(conj(scaled) * scaled);
    }
    const R length = forge::sqrt(sum(squares));
    const R beta = re(head) < 0 ? length : -length;
    const T gap = head / scale - from_real<T>(beta);
    for (int64_t row = j + lane(); row < a.rows; row += lanes) {
        a(row, j) = row == j ? from_real<T>(beta * scale) : a(row, j) / scale / gap;
    }
    return gap / -beta;
}

template <typename T>
struct Args {
    View<T> a;
    T* tau;
    int j;
};

template <typename T>
FORGE_KERNEL(lanes)
void column_kernel(FORGE_ARGS(Args<T>) args) {
    const auto& [a, tau, j] = args;
    if (j > 0) {
        reflect(a, j - 1, tau[j - 1], j + block_id());
    }
    if (block_id() == 0) {
        const T made = make_reflector(a, j);
        if (lane() == 0) {
            tau[j] = made;
        }
    }
}

template <typename T>
Status factor_panel(Stream stream, View<T> a, T* tau) {
    for (int j = 0; j < a.cols; ++j) {
        FORGE_TRY(launch("householder", column_kernel<T>, grid(a.cols - j, lanes, stream),
                         Args<T>{a, tau, j}));
    }
    return {};
}

} // namespace forgesolver::householder
