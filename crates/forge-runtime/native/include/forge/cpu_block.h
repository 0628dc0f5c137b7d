// What the CPU backend's scheduler and a running kernel share. A loaded module sees the same
// struct, and needs no symbol of the library that loads it.
#pragma once

#include "base.h"

namespace forge::cpu {

constexpr int max_threads = 1024;
constexpr size_t max_shared_bytes = size_t{256} * 1024;
/// The most that one lane can hand to gather().
constexpr size_t max_gather_bytes = 256;

/// The block that this OS thread is running.
struct Block {
    /// The lane that is running, and its number when x, y and z are flattened.
    Dim3 thread_index;
    uint32_t lane;
    Dim3 block_index, block_size, grid_size;
    void* dynamic_shared;
    void (*sync_block)(Block*);
    void (*sync_wave)(Block*, int wave_size);
    /// Stores this lane's value, waits for the wave, and returns the array of all its values.
    const void* (*gather)(Block*, int wave_size, const void* value, size_t size);
};

/// Each shared object has its own copy, set through its forge_cpu_bind().
__attribute__((visibility("hidden"))) inline thread_local Block* current_block;

} // namespace forge::cpu
