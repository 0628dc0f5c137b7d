// The Cholesky factor of a panel of 64 columns, in one launch.
//
// Every block factors the tile on the diagonal for itself, and carries some of the rows below
// through the same steps, so no block waits for another. As all of them read the tile, none may
// write it. Nothing else needs its factor, so one last launch writes those of all panels.
#pragma once

#include "block.h"

namespace forgesolver::cholesky {

/// Mirrors `CHOLESKY_WIDTH` in src/kernels.rs.
constexpr int width = 64;
constexpr int rows_below = 32;
constexpr int lanes_down = 32;
constexpr int lanes_across = 8;
constexpr int lanes = lanes_down * lanes_across;

/// Each step waits for this. In f64, a root and a division would make a panel a quarter slower.
template <typename R>
FORGE_DEVICE R inverse_root(R x) {
#if defined(FORGE_CUDA)
    if constexpr (sizeof(R) == sizeof(double)) {
        return ::rsqrt(x);
    }
#endif
    return 1 / forge::sqrt(x);
}

/// A tile of the diagonal on top of some rows from below it, dealt out to the lanes' registers in
/// turns both ways. A column is divided by its pivot's root only as it is stored.
template <typename T>
class Stack {
    static constexpr int rows = (width + rows_below) / lanes_down;
    static constexpr int cols = width / lanes_across;

  public:
    /// The tile is at (`corner`, `corner`) of `a`, and the other rows begin at `first_below`.
    FORGE_DEVICE Stack(const View<T>& a, int corner, int first_below)
        : a_(a), corner_(corner), first_below_(first_below),
          order_(forge::min(a.cols - corner, width)), down_(lane() % lanes_down),
          across_(lane() / lanes_down) {
        for_each([&](int i, int j, int row, int col) { held_[j][i] = a_(row, col); });
    }

    /// Gives the number of columns in front of the first whose pivot is not positive.
    FORGE_DEVICE int factor() {
        FORGE_SHARED T columns[2][width + rows_below];
        int good = order_;
        FORGE_UNROLL
        for (int j = 0; j < cols; ++j) {
            const int turns = forge::min(order_ - j * lanes_across, lanes_across);
            FORGE_NO_UNROLL
            for (int turn = 0; turn < turns; ++turn) {
                T* column = columns[turn % 2];
                if (across_ == turn) {
                    FORGE_UNROLL
                    for (int i = first_row(j); i < rows; ++i) {
                        column[i * lanes_down + down_] = held_[j][i];
                    }
                }
                sync_block();
                const int step = j * lanes_across + turn;
                const Real<T> pivot = re(column[step]);
                good = pivot > 0 ? good : forge::min(good, step);
                eliminate(column, pivot, j, turn);
            }
        }
        return good;
    }

    /// Stores the first `count` columns of the tile, or of the rows below it.
    FORGE_DEVICE void store(bool of_tile, int count) const {
        for_each([&](int i, int j, int row, int col) {
            if ((i * lanes_down < width) == of_tile && col - corner_ < count) {
                a_(row, col) = i * lanes_down < width && row == col
                                   ? from_real<T>(forge::sqrt(re(held_[j][i])))
                                   : held_[j][i] * scales_[j];
            }
        });
    }

    FORGE_DEVICE int order() const { return order_; }

  private:
    /// A lane's earlier rows lie above the diagonal in its column `j`.
    static constexpr FORGE_DEVICE int first_row(int j) { return j * lanes_across / lanes_down; }

    /// Visits this lane's entries that lie in the lower triangle of the matrix.
    template <typename Visit>
    FORGE_DEVICE void for_each(Visit visit) const {
        FORGE_UNROLL
        for (int j = 0; j < cols; ++j) {
            const int col = corner_ + j * lanes_across + across_;
            FORGE_UNROLL
            for (int i = first_row(j); i < rows; ++i) {
                const int place = i * lanes_down;
                const int row = (place < width ? corner_ : first_below_ - width) + place + down_;
                if (row >= col && row < a_.rows) {
                    visit(i, j, row, col);
                }
            }
        }
    }

    /// Subtracts `column`, which is column `first` of the lanes at `turn`, from those on its right.
    FORGE_DEVICE void eliminate(const T* column, Real<T> pivot, int first, int turn) {
        T left[rows], right[cols];
        FORGE_UNROLL
        for (int i = first_row(first); i < rows; ++i) {
            left[i] = column[i * lanes_down + down_];
        }
        FORGE_UNROLL
        for (int j = first; j < cols; ++j) {
            right[j] = conj(column[j * lanes_across + across_]);
        }
        const Real<T> scale = inverse_root(pivot);
        scales_[first] = across_ == turn ? scale : scales_[first];
        FORGE_UNROLL
        for (int j = first; j < cols; ++j) {
            FORGE_UNROLL
            for (int i = first_row(j); i < rows; ++i) {
                const T rest = held_[j][i] - left[i] * scale * (right[j] * scale);
                // A choice between whole complex numbers would need scratch memory on AMD GPUs.
                const bool is_right = j > first || across_ > turn;
                held_[j][i] = Parts<T>::join(is_right ? re(rest) : re(held_[j][i]),
                                             is_right ? im(rest) : im(held_[j][i]));
            }
        }
    }

    const View<T>& a_;
    int corner_, first_below_, order_, down_, across_;
    T held_[cols][rows] = {};
    Real<T> scales_[cols] = {};
};

template <typename T>
struct Args {
    View<T> a;
    /// The place of the corner of `a` on the whole matrix's diagonal.
    int32_t offset;
    int32_t* info;
};

/// A tall `a` is a panel, whose rows below the tile are written. A square one is the whole matrix
/// after its panels, and each block writes one tile; only the last of them has not been judged yet.
template <typename T>
FORGE_KERNEL(lanes)
void cholesky_kernel(FORGE_ARGS(Args<T>) args) {
    const auto& [a, offset, info] = args;
    const bool is_square = a.rows == a.cols;
    const int corner = is_square ? block_id() * width : 0;
    Stack<T> stack(a, corner, is_square ? a.rows : width + block_id() * rows_below);
    const int good = stack.factor();
    stack.store(is_square, good);
    const bool is_judge = lane() == 0 && corner + width >= a.cols && (is_square || block_id() == 0);
    if (is_judge && good < stack.order() && *info == 0) {
        *info = offset + corner + good + 1;
    }
}

template <typename T>
Status factor(Stream stream, const Args<T>& args) {
    const View<T>& a = args.a;
    const int64_t blocks =
        a.rows == a.cols ? ceil_div(a.cols, width) : ceil_div(a.rows - width, rows_below);
    return launch("cholesky", cholesky_kernel<T>, grid(blocks, lanes, stream), args);
}

} // namespace forgesolver::cholesky
