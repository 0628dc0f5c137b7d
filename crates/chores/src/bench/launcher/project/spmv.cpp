// y = A x for a matrix in compressed sparse rows.
#include "gpu.hpp"

namespace {

constexpr int threads = 256;

template <class T, class Index>
struct Sparse {
    int rows;
    const Index* row_starts;
    const Index* columns;
    const T* values;
};

// `Group` lanes share a row, and add up their sums in a tree.
template <int Group, class T, class Index>
KERNEL(threads)
void spmv_kernel(Sparse<T, Index> a, const T* x, T* y) {
    SHARED T sums[threads];
    const int row = ((block_x() * threads) + lane()) / Group;
    const int member = lane() % Group;
    T sum{};
    if (row < a.rows) {
#pragma unroll 2
        for (Index at = a.row_starts[row] + member; at < a.row_starts[row + 1]; at += Group) {
            sum = sum + (a.values[at] * x[a.columns[at]]);
        }
    }
    sums[lane()] = sum;
#pragma unroll
    for (int distance = Group / 2; distance > 0; distance /= 2) {
        barrier();
        if (member < distance) {
            sums[lane()] = sums[lane()] + sums[lane() + distance];
        }
    }
    if (member == 0 && row < a.rows) {
        y[row] = sums[lane()];
    }
}

} // namespace

extern "C" void spmv(char type, int index_bits, int group, const Sparse<void, void>* a,
                     const void* x, void* y) {
    dispatch_type(type, [&](auto zero) {
        using T = decltype(zero);
        dispatch<32, 64>(index_bits, [&](auto bits) {
            using Index = std::conditional_t<bits == 32, std::int32_t, std::int64_t>;
            const Sparse<T, Index> typed{a->rows, static_cast<const Index*>(a->row_starts),
                                         static_cast<const Index*>(a->columns),
                                         static_cast<const T*>(a->values)};
            dispatch<2, 4, 8, 16, 32, 64>(group, [&](auto size) {
                spmv_kernel<size><<<blocks_for(typed.rows, threads / size), threads>>>(
                    typed, static_cast<const T*>(x), static_cast<T*>(y));
            });
        });
    });
}
