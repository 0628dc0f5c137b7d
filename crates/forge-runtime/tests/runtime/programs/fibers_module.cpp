// Kernels whose results are wrong unless barriers, lane exchange and indices work.

#include "fibers_module.h"

#include <forge/kernel.h>

using forge::thread_index;

/// Each round, each of 1024 threads takes its right neighbour's value.
FORGE_EXPORT FORGE_KERNEL(1024) void rotate(FORGE_ARGS(FiberArgs) args) {
    FORGE_SHARED int values[1024];
    const uint32_t thread = thread_index().x;
    auto value = static_cast<int>(thread);
    for (int round = 0; round < args.rounds; ++round) {
        values[thread] = value;
        forge::sync_block();
        value = values[(thread + 1) % 1024];
        forge::sync_block();
    }
    args.out[thread] = value;
}

/// Each thread ends with the sum of its wave's indices.
FORGE_EXPORT FORGE_KERNEL(256) void sum_waves(FORGE_ARGS(FiberArgs) args) {
    auto sum = static_cast<int>(thread_index().x);
    for (int mask = 1; mask < forge::wave_size; mask *= 2) {
        sum += forge::shuffle_xor(sum, mask);
    }
    args.out[thread_index().x] = sum;
}

/// Counts the threads of a grid in three dimensions, and adds up their numbers.
FORGE_EXPORT FORGE_KERNEL(256) void count_places(FORGE_ARGS(FiberArgs) args) {
    const auto flat = [](forge::Dim3 at, forge::Dim3 size) {
        return at.x + size.x * (at.y + size.y * at.z);
    };
    forge::sync_block();
    const forge::Dim3 block = forge::block_size();
    const uint32_t number =
        flat(forge::block_index(), forge::grid_size()) * block.x * block.y * block.z +
        flat(thread_index(), block);
    forge::atomic_add(&args.out[0], 1);
    forge::atomic_add(&args.out[1], static_cast<int>(number));
}

/// Barriers do not wait for threads that have ended.
FORGE_EXPORT FORGE_KERNEL(256) void leave_early(FORGE_ARGS(FiberArgs) args) {
    auto* shared = static_cast<int*>(forge::dynamic_shared());
    const auto thread = static_cast<int>(thread_index().x);
    if (thread >= 37) {
        return;
    }
    forge::sync_wave();
    shared[thread] = thread;
    forge::sync_block();
    args.out[thread] = shared[36 - thread];
}
