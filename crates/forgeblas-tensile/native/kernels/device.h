// What the templates need beyond <forge/kernel.h>: short type names, wide accesses, and copies that
// run in the background.
#pragma once

#include <forge/kernel.h>

#if defined(FORGE_CPU)
#define TENSILE_NO_UNROLL
#else
#define TENSILE_NO_UNROLL _Pragma("unroll 1")
#endif

namespace forge::tensile {

using f16 = Half;
using bf16 = BFloat16;
using i8 = signed char;
using i32 = int;
using f32 = float;
using f64 = double;

template <class A, class B>
constexpr bool same_type = false;
template <class A>
constexpr bool same_type<A, A> = true;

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
    if constexpr (Count == 1 && !same_type<T, f16> && !same_type<T, bf16>) {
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

#if defined(FORGE_ROCM)
__attribute__((device)) inline Words<4> zeros{};
#endif

/// Reads from global memory, or gives zeros if `from` lies outside its matrix.
template <class T>
FORGE_DEVICE T load_or_zero(const void* from, bool inside) {
#if defined(FORGE_ROCM)
    // A load that only some lanes make would cost a branch, and a pair of registers for its mask.
    return *in_global_memory(static_cast<const T*>(inside ? from : &zeros));
#else
    T value{};
    if (inside) {
        value = *in_global_memory(static_cast<const T*>(from));
    }
    return value;
#endif
}

#if defined(FORGE_CUDA)
/// How many reads of C a thread has under way, and whether it can ask the cache for them early.
constexpr int reads_in_flight = 4;
constexpr bool can_prefetch = true;

FORGE_DEVICE void prefetch_line(const void* line) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

FORGE_DEVICE unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts a copy from global to shared memory, or of zeros if `from` lies outside its matrix.
template <int Bytes>
FORGE_DEVICE void copy_async(void* to, const void* from, bool inside) {
    const int size = inside ? Bytes : 0;
    if constexpr (Bytes == 16) {
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                     :
                     : "r"(shared_address(to)), "l"(from), "r"(size));
    } else {
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;"
                     :
                     : "r"(shared_address(to)), "l"(from), "n"(Bytes), "r"(size));
    }
}

/// Makes a group of the copies that this thread has started.
FORGE_DEVICE void commit_copies() {
    asm volatile("cp.async.commit_group;");
}

/// Waits for all but this thread's last `Pending` groups.
template <int Pending>
FORGE_DEVICE void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}
#else
constexpr int reads_in_flight = 2;
constexpr bool can_prefetch = false;

FORGE_DEVICE void prefetch_line(const void* /*line*/) {}

// Only NVIDIA's solutions copy in the background. Under emulation the copy is made at once.
template <int Bytes>
FORGE_DEVICE void copy_async(void* to, const void* from, bool inside) {
    using Chunk = Pack<char, Bytes>;
    *static_cast<Chunk*>(to) = inside ? *static_cast<const Chunk*>(from) : Chunk{};
}

FORGE_DEVICE void commit_copies() {}

template <int Pending>
FORGE_DEVICE void await_copies() {}
#endif

} // namespace forge::tensile
