// The little of HIP that the kernels need, and the number types that they are instantiated for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#define KERNEL(threads) __attribute__((global, amdgpu_flat_work_group_size(1, threads)))
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the runtime's names
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
using hipStream_t = struct ihipStream_t*;
extern "C" int __hipPushCallConfiguration(dim3, dim3, std::size_t = 0, hipStream_t = nullptr);
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, std::size_t, hipStream_t);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

DEVICE int lane() {
    return static_cast<int>(__builtin_amdgcn_workitem_id_x());
}
DEVICE int block_x() {
    return static_cast<int>(__builtin_amdgcn_workgroup_id_x());
}
DEVICE int block_y() {
    return static_cast<int>(__builtin_amdgcn_workgroup_id_y());
}

DEVICE void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

constexpr unsigned blocks_for(std::int64_t count, int per_block) {
    return static_cast<unsigned>((count + per_block - 1) / per_block);
}

template <class Real>
struct Complex {
    Real re, im;

    friend constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    friend constexpr Complex operator*(Complex a, Complex b) {
        return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
    }
};

// Calls `action` with the constant that equals `value`, which instantiates it for all of them.
template <int... Choices, class Action>
void dispatch(int value, Action action) {
    ((value == Choices ? action(std::integral_constant<int, Choices>{}) : void()), ...);
}

// The same for the four BLAS types, named by their letters.
template <class Action>
void dispatch_type(char letter, Action action) {
    switch (letter) {
    case 's':
        return action(float{});
    case 'd':
        return action(double{});
    case 'c':
        return action(Complex<float>{});
    default:
        return action(Complex<double>{});
    }
}
