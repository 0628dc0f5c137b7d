// The kernel language on the host. A block's lanes are fibers that take turns on one OS thread,
// and blocks run one after another, so a kernel must not wait for another block.
#pragma once

#include "cpu_block.h"

#define FORGE_KERNEL(threads)
#define FORGE_KERNEL_RESIDENT(threads, blocks)
#define FORGE_EXPORT extern "C" __attribute__((visibility("default")))
#define FORGE_ARGS(...) const __VA_ARGS__&
#define FORGE_SHARED static thread_local
#define FORGE_UNROLL
#define FORGE_UNROLL_BY(count)
#define FORGE_NO_UNROLL

// Define it as 64 to run a kernel with AMD's wider waves.
#ifndef FORGE_WAVE_SIZE
#define FORGE_WAVE_SIZE 32
#endif

/// Tells a loaded module which block it runs.
FORGE_EXPORT __attribute__((used)) inline void forge_cpu_bind(forge::cpu::Block* block) {
    forge::cpu::current_block = block;
}

namespace forge {

constexpr int wave_size = FORGE_WAVE_SIZE;

namespace cpu {

/// Every lane's `value`, indexed by lane: the way to emulate an instruction that spans a wave.
/// The array lasts until this lane gathers again.
template <int WaveSize, class T>
const T* gather(const T& value) {
    static_assert(WaveSize == 32 || WaveSize == 64);
    static_assert(sizeof(T) <= max_gather_bytes);
    return static_cast<const T*>(
        current_block->gather(current_block, WaveSize, &value, sizeof value));
}

} // namespace cpu

inline Dim3 thread_index() {
    return cpu::current_block->thread_index;
}

inline Dim3 block_index() {
    return cpu::current_block->block_index;
}

inline Dim3 block_size() {
    return cpu::current_block->block_size;
}

inline Dim3 grid_size() {
    return cpu::current_block->grid_size;
}

inline void* dynamic_shared() {
    return cpu::current_block->dynamic_shared;
}

inline void sync_block() {
    cpu::current_block->sync_block(cpu::current_block);
}

inline void sync_wave() {
    cpu::current_block->sync_wave(cpu::current_block, wave_size);
}

inline void fence_device() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/// A launch never leaves its OS thread, and lanes only switch at barriers.
template <class T>
T atomic_add(T* to, T value) {
    const T before = *to;
    *to = before + value;
    return before;
}

inline float sqrt(float x) {
    return __builtin_sqrtf(x);
}

inline double sqrt(double x) {
    return __builtin_sqrt(x);
}

} // namespace forge
