// Short names for number types, and several numbers as one access or as whole registers.
#pragma once

#include "kernel.h"

namespace forge {

using f16 = Half;
using bf16 = BFloat16;
using i8 = signed char;
using i32 = int;
using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;

template <class A, class B>
constexpr bool same_type = false;
template <class A>
constexpr bool same_type<A, A> = true;

template <class T>
constexpr bool is_complex = same_type<T, c32> || same_type<T, c64>;

/// `Count` neighbours in memory, aligned so that they move together.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Pack {
    T at[Count];
};

#if defined(FORGE_ROCM)
/// Neighbouring registers, in the form that the backend's matrix instructions take.
template <class T, int Count>
using Native = T __attribute__((ext_vector_type(Count)));
/// The form in which the compiler keeps several words out of scratch memory.
template <int Count>
using Words = Native<unsigned, Count>;
#else
template <class T, int Count>
using Native = T[Count];
template <int Count>
using Words = Pack<unsigned, Count>;
#endif

template <class T, int Count>
FORGE_HOST_DEVICE auto raw_of() {
    constexpr int bytes = sizeof(T) * Count;
    if constexpr (Count == 1 && bytes != 2 && !is_complex<T>) {
        return T{};
    } else if constexpr (bytes == 2) {
        return uint16_t{};
    } else if constexpr (bytes == 4) {
        return uint32_t{};
    } else {
        return Words<bytes / 4>{};
    }
}

/// The bytes of a `Pack` as whole registers, so that narrow elements are not taken apart.
template <class T, int Count>
using Raw = decltype(raw_of<T, Count>());

template <class T, int Count>
FORGE_DEVICE Raw<T, Count> to_raw(const Pack<T, Count>& pack) {
#if defined(FORGE_ROCM)
    // Left to itself, clang 15 puts these together in scratch memory.
    if constexpr (same_type<T, bf16> && Count > 2) {
        Native<uint16_t, Count> bits;
        FORGE_UNROLL
        for (int i = 0; i < Count; ++i) {
            bits[i] = pack.at[i].bits;
        }
        return bit_cast<Raw<T, Count>>(bits);
    }
#endif
    return bit_cast<Raw<T, Count>>(pack);
}

/// Tells the compiler that a pointer, which may come from a pointer array, is to global memory.
/// Its accesses are then quicker than those that could also reach shared memory.
template <class T>
FORGE_DEVICE T* in_global_memory(T* pointer) {
#if defined(FORGE_ROCM) && defined(__HIP_DEVICE_COMPILE__)
    using Global = __attribute__((address_space(1))) T*;
    return (T*)(Global)(unsigned long)pointer;
#elif defined(FORGE_CUDA)
    __builtin_assume(__isGlobal(pointer));
    return pointer;
#else
    return pointer;
#endif
}

#if defined(FORGE_CUDA)
FORGE_DEVICE unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}
#endif

} // namespace forge
