// y = alpha x + y. This is the one source that the variants differ in.
#include "gpu.hpp"

namespace {

constexpr int threads = 256;

template <class T>
DEVICE T checked(T value) {
#ifdef CHECK_NUMERICS
    if constexpr (std::is_floating_point_v<T>) {
        if (__builtin_isnan(value)) {
            __builtin_trap();
        }
    }
#endif
    return value;
}

template <class T, int Items>
KERNEL(threads)
void axpy_kernel(int n, const T* alpha, const T* x, T* y) {
#pragma unroll
    for (int item = 0; item < Items; ++item) {
        const int at = (((block_x() * Items) + item) * threads) + lane();
        if (at < n) {
            y[at] = checked((*alpha * x[at]) + y[at]);
        }
    }
}

} // namespace

extern "C" void axpy(char type, int items, int n, const void* alpha, const void* x, void* y) {
    dispatch_type(type, [&](auto zero) {
        using T = decltype(zero);
        dispatch<1, 2, 4, 8>(items, [&](auto count) {
            axpy_kernel<T, count><<<blocks_for(n, threads * count), threads>>>(
                n, static_cast<const T*>(alpha), static_cast<const T*>(x), static_cast<T*>(y));
        });
    });
}
