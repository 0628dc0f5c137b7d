// What the templates need beyond <forge/kernel.h>: reads that may lie outside a matrix, and copies
// that run in the background.
#pragma once

#include <forge/packs.h>

#if defined(FORGE_CPU)
#define TENSILE_NO_UNROLL
#else
#define TENSILE_NO_UNROLL _Pragma("unroll 1")
#endif

namespace forge::tensile {

#if defined(FORGE_ROCM)
__attribute__((device)) inline Words<4> zeros{};
#elif defined(FORGE_CPU)
inline Words<4> zeros{};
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

/// Tells AMD's compiler that every lane has this value, so that it can go in a scalar register.
FORGE_DEVICE int uniform(int value) {
#if defined(FORGE_ROCM) && defined(__HIP_DEVICE_COMPILE__)
    return __builtin_amdgcn_readfirstlane(value);
#else
    return value;
#endif
}

/// The lower halves of two words, or their upper halves, as one word.
FORGE_DEVICE unsigned join_halves(unsigned first, unsigned second, bool upper) {
#if defined(FORGE_ROCM) && defined(__HIP_DEVICE_COMPILE__)
    return __builtin_amdgcn_perm(second, first, upper ? 0x07060302 : 0x05040100);
#else
    return upper ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
#endif
}

/// Keeps AMD's compiler from moving reads of global memory down to where they are first needed.
FORGE_DEVICE void keep_order() {
#if defined(FORGE_ROCM) && defined(__HIP_DEVICE_COMPILE__)
    __builtin_amdgcn_sched_barrier(0);
#endif
}

#if defined(FORGE_CUDA)
/// How many reads of C a thread has under way, and whether it can ask the cache for them early.
constexpr int reads_in_flight = 4;
constexpr bool can_prefetch = true;

FORGE_DEVICE void prefetch_line(const void* line) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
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
