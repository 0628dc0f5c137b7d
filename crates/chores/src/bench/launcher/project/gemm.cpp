// C = op(A) op(B), in square tiles that pass through shared memory.
#include "gpu.hpp"

namespace {

constexpr int side = 16;
constexpr int depth = 4;

template <class T, bool Transposed>
struct Matrix {
    const T* data;
    int rows, columns;

    [[nodiscard]] DEVICE T at(int row, int column) const {
        const int index = Transposed ? column + (row * columns) : row + (column * rows);
        return row < rows && column < columns ? data[index] : T{};
    }
};

// Each lane sums a square of `Micro` by `Micro` elements.
template <class T, int Micro, class A, class B>
KERNEL(side* side)
void gemm_kernel(A a, B b, T* c) {
    constexpr int tile = side * Micro;
    SHARED T a_tile[depth][tile];
    SHARED T b_tile[depth][tile];
    const int row = (lane() % side) * Micro;
    const int column = (lane() / side) * Micro;
    T sums[Micro * Micro] = {};
    for (int start = 0; start < a.columns; start += depth) {
        for (int at = lane(); at < depth * tile; at += side * side) {
            a_tile[at / tile][at % tile] =
                a.at((block_x() * tile) + (at % tile), start + (at / tile));
            b_tile[at / tile][at % tile] =
                b.at(start + (at / tile), (block_y() * tile) + (at % tile));
        }
        barrier();
#pragma unroll
        for (int k = 0; k < depth; ++k) {
#pragma unroll
            for (int at = 0; at < Micro * Micro; ++at) {
                sums[at] =
                    sums[at] + (a_tile[k][row + (at % Micro)] * b_tile[k][column + (at / Micro)]);
            }
        }
        barrier();
    }
#pragma unroll
    for (int at = 0; at < Micro * Micro; ++at) {
        const int i = (block_x() * tile) + row + (at % Micro);
        const int j = (block_y() * tile) + column + (at / Micro);
        if (i < a.rows && j < b.columns) {
            c[i + (j * a.rows)] = sums[at];
        }
    }
}

} // namespace

// Bits 0 and 1 of `transposes` stand for A and B.
extern "C" void gemm(char type, int transposes, int m, int n, int k, const void* a, const void* b,
                     void* c) {
    dispatch_type(type, [&](auto zero) {
        using T = decltype(zero);
        dispatch<0, 1, 2, 3>(transposes, [&](auto bits) {
            const Matrix<T, (bits & 1) != 0> left{static_cast<const T*>(a), m, k};
            const Matrix<T, (bits & 2) != 0> right{static_cast<const T*>(b), k, n};
            dispatch<1, 2, 3, 4>(m < 2048 ? 1 + (m / 512) : 4, [&](auto micro) {
                const dim3 grid(blocks_for(m, side * micro), blocks_for(n, side * micro));
                gemm_kernel<T, micro><<<grid, side * side>>>(left, right, static_cast<T*>(c));
            });
        });
    });
}
