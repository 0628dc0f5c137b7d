// The kernel language: one source builds for rocm, cuda and cpu, with no vendor header.
//
//     struct ScaleArgs { float* x; float by; };
//     FORGE_KERNEL(256) void scale(FORGE_ARGS(ScaleArgs) args) {
//         args.x[forge::block_index().x * 256 + forge::thread_index().x] *= args.by;
//     }
//
// Each backend's header supplies:
//
//     FORGE_KERNEL(threads)              a kernel whose blocks have at most that many threads
//     FORGE_KERNEL_RESIDENT(threads, n)  the same, with registers left for n blocks at once
//     FORGE_EXPORT                       in front of a kernel that a module offers by name
//     FORGE_ARGS(Type)                   a kernel's only parameter: a plain struct, read-only
//     FORGE_SHARED, dynamic_shared()     block-wide memory; the latter is aligned to 16 bytes
//     FORGE_UNROLL, FORGE_NO_UNROLL      in front of a loop with a constant count
//     FORGE_UNROLL_BY(count)             the same, for a part of it
//     thread_index(), block_index(), block_size(), grid_size()
//     sync_block(), sync_wave()          barriers that also order shared memory
//     wave_size                          lanes in a wave, known in device code only
//     atomic_add(), fence_device(), sqrt()
#pragma once

#include "numeric.h"

#if defined(FORGE_ROCM)
#include "kernel_rocm.h"
#elif defined(FORGE_CUDA)
#include "kernel_cuda.h"
#else
#include "kernel_cpu.h"
#endif

namespace forge {

/// This thread's place in its wave, in a block that extends along x only.
FORGE_DEVICE int lane_index() {
    return static_cast<int>(thread_index().x % wave_size);
}

/// The `value` that lane `source` holds. Every lane of the wave must call it.
template <class T>
FORGE_DEVICE T shuffle(T value, int source) {
#if defined(FORGE_CPU)
    return cpu::gather<wave_size>(value)[source & (wave_size - 1)];
#else
    struct Words {
        uint32_t at[sizeof(T) / 4];
    };
    auto words = bit_cast<Words>(value);
    FORGE_UNROLL
    for (uint32_t& word : words.at) {
        word = shuffle_word(word, source);
    }
    return bit_cast<T>(words);
#endif
}

/// The `value` of the lane whose index differs from this one's by the bits of `mask`.
template <class T>
FORGE_DEVICE T shuffle_xor(T value, int mask) {
    return shuffle(value, lane_index() ^ mask);
}

} // namespace forge
