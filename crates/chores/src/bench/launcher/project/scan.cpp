// Running sums and products within each block of a vector.
#include "gpu.hpp"

namespace {

template <int Operation, class T>
DEVICE T combine(T a, T b) {
    return Operation == 0 ? a + b : a * b;
}

// Each lane scans `Items` elements of its own, and then the lanes' totals are scanned.
template <class T, int Operation, int Threads, int Items>
KERNEL(Threads)
void scan_kernel(T* x) {
    SHARED T totals[Threads];
    const int first = ((block_x() * Threads) + lane()) * Items;
    T items[Items] = {x[first]};
#pragma unroll
    for (int item = 1; item < Items; ++item) {
        items[item] = combine<Operation>(items[item - 1], x[first + item]);
    }
    totals[lane()] = items[Items - 1];
#pragma unroll
    for (int distance = 1; distance < Threads; distance *= 2) {
        barrier();
        const T mine = totals[lane()];
        const T total =
            lane() < distance ? mine : combine<Operation>(totals[lane() - distance], mine);
        barrier();
        totals[lane()] = total;
    }
    barrier();
#pragma unroll
    for (int item = 0; item < Items; ++item) {
        x[first + item] =
            lane() == 0 ? items[item] : combine<Operation>(totals[lane() - 1], items[item]);
    }
}

} // namespace

extern "C" void scan(char type, int operation, int threads, int items, unsigned blocks, void* x) {
    dispatch_type(type, [&](auto zero) {
        using T = decltype(zero);
        dispatch<0, 1>(operation, [&](auto chosen) {
            dispatch<64, 256>(threads, [&](auto width) {
                dispatch<1, 2, 4, 8, 16>(items, [&](auto count) {
                    scan_kernel<T, decltype(chosen)::value, decltype(width)::value, count>
                        <<<blocks, decltype(width)::value>>>(static_cast<T*>(x));
                });
            });
        });
    });
}
