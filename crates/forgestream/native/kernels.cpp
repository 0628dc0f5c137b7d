#include "kernels.h"

#include <forge/kernel.h>

namespace forgestream {

template <class T, int N>
FORGE_DEVICE forge::Vector<T, N> operator+(forge::Vector<T, N> x, forge::Vector<T, N> y) {
    for (int i = 0; i < N; ++i) {
        x.at[i] += y.at[i];
    }
    return x;
}

template <class T, int N>
FORGE_DEVICE forge::Vector<T, N> operator*(T scalar, forge::Vector<T, N> x) {
    for (T& element : x.at) {
        element *= scalar;
    }
    return x;
}

template <class T, int N>
FORGE_DEVICE T dot(forge::Vector<T, N> x, forge::Vector<T, N> y) {
    T sum = 0;
    for (int i = 0; i < N; ++i) {
        sum += x.at[i] * y.at[i];
    }
    return sum;
}

FORGE_DEVICE int64_t first_piece() {
    return int64_t{forge::block_index().x} * block_threads + forge::thread_index().x;
}

FORGE_DEVICE int64_t grid_threads() {
    return int64_t{forge::grid_size().x} * block_threads;
}

// A thread takes one piece, and then strides by the whole grid. Except in Dot, there is a second
// piece only if the arrays outgrow the largest grid. Unrolling would cost each thread a division.
#define FOR_EACH_PIECE(i)                                                                          \
    FORGE_NO_UNROLL for (int64_t i = first_piece(); (i) < x.pieces; (i) += grid_threads())

template <class T>
FORGE_KERNEL(block_threads)
void init_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        Piece<T> start;
        for (int within = 0; within < piece_size<T>; ++within) {
            const int64_t index = i * piece_size<T> + within;
            start.at[within] = index < x.elements ? start_value<T>(index) : 0;
        }
        x.a[i] = start;
        x.b[i] = T{3} * start;
        x.c[i] = T{4} * start;
    }
}

template <class T>
FORGE_KERNEL(block_threads)
void copy_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        x.c[i] = x.a[i];
    }
}

template <class T>
FORGE_KERNEL(block_threads)
void mul_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        x.b[i] = x.scalar * x.c[i];
    }
}

template <class T>
FORGE_KERNEL(block_threads)
void add_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        x.c[i] = x.a[i] + x.b[i];
    }
}

template <class T>
FORGE_KERNEL(block_threads)
void triad_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        x.a[i] = x.b[i] + x.scalar * x.c[i];
    }
}

template <class T>
FORGE_KERNEL(block_threads)
void nstream_kernel(FORGE_ARGS(Arrays<T>) x) {
    FOR_EACH_PIECE(i) {
        x.a[i] = x.a[i] + (x.b[i] + x.scalar * x.c[i]);
    }
}

/// Pieces are added up in f64, so that an f32 sum can be validated at any length.
template <class T>
FORGE_KERNEL(block_threads)
void dot_kernel(FORGE_ARGS(Arrays<T>) x) {
    double sum = 0;
    FOR_EACH_PIECE(i) {
        sum += dot(x.a[i], x.b[i]);
    }

    FORGE_SHARED double sums[block_threads];
    const uint32_t thread = forge::thread_index().x;
    sums[thread] = sum;
    for (uint32_t half = block_threads / 2; half > 0; half /= 2) {
        forge::sync_block();
        if (thread < half) {
            sums[thread] += sums[thread + half];
        }
    }
    if (thread == 0) {
        x.sums[forge::block_index().x] = sums[0];
    }
}

static forge::Launch in_blocks(int64_t blocks) {
    return {{static_cast<uint32_t>(forge::min<int64_t>(blocks, forge::max_grid.x))},
            {block_threads}};
}

static forge::Launch covering(int64_t pieces) {
    return in_blocks(forge::ceil_div(pieces, block_threads));
}

template <class T>
forge::Status initialize(const Arrays<T>& arrays) {
    return forge::launch("init_kernel", init_kernel<T>, covering(arrays.pieces), arrays);
}

template <class T>
forge::Status queue(Function function, const Arrays<T>& arrays) {
    const forge::Launch all = covering(arrays.pieces);
    switch (function) {
    case Function::copy:
        return forge::launch("copy_kernel", copy_kernel<T>, all, arrays);
    case Function::mul:
        return forge::launch("mul_kernel", mul_kernel<T>, all, arrays);
    case Function::add:
        return forge::launch("add_kernel", add_kernel<T>, all, arrays);
    case Function::triad:
        return forge::launch("triad_kernel", triad_kernel<T>, all, arrays);
    case Function::dot:
        return forge::launch("dot_kernel", dot_kernel<T>, in_blocks(arrays.dot_blocks), arrays);
    case Function::nstream:
        return forge::launch("nstream_kernel", nstream_kernel<T>, all, arrays);
    case Function::memcpy:
        break;
    }
    return forge::copy(arrays.b, arrays.c, arrays.elements * sizeof(T), nullptr);
}

template forge::Status initialize(const Arrays<float>&);
template forge::Status initialize(const Arrays<double>&);
template forge::Status queue(Function, const Arrays<float>&);
template forge::Status queue(Function, const Arrays<double>&);

} // namespace forgestream
