// The kernel language on NVIDIA GPUs.
#pragma once

#include "base.h"

#define FORGE_KERNEL(threads) __global__ __launch_bounds__(threads)
#define FORGE_KERNEL_RESIDENT(threads, blocks) __global__ __launch_bounds__(threads, blocks)
#define FORGE_EXPORT extern "C"
#define FORGE_ARGS(...) const __grid_constant__ __VA_ARGS__
#define FORGE_SHARED __shared__
#define FORGE_UNROLL _Pragma("unroll")
#define FORGE_UNROLL_BY(count) FORGE_PRAGMA(unroll count)
#define FORGE_NO_UNROLL FORGE_UNROLL_BY(1)

namespace forge {

constexpr int wave_size = 32;

FORGE_DEVICE Dim3 thread_index() {
    return {threadIdx.x, threadIdx.y, threadIdx.z};
}

FORGE_DEVICE Dim3 block_index() {
    return {blockIdx.x, blockIdx.y, blockIdx.z};
}

FORGE_DEVICE Dim3 block_size() {
    return {blockDim.x, blockDim.y, blockDim.z};
}

FORGE_DEVICE Dim3 grid_size() {
    return {gridDim.x, gridDim.y, gridDim.z};
}

FORGE_DEVICE void* dynamic_shared() {
    extern __shared__ __align__(16) unsigned char forge_dynamic_shared[];
    return forge_dynamic_shared;
}

FORGE_DEVICE void sync_block() {
    __syncthreads();
}

FORGE_DEVICE void sync_wave() {
    __syncwarp();
}

FORGE_DEVICE void fence_device() {
    __threadfence();
}

FORGE_DEVICE uint32_t shuffle_word(uint32_t word, int source) {
    return __shfl_sync(0xffffffffU, word, source);
}

template <class T>
FORGE_DEVICE T atomic_add(T* to, T value) {
    return atomicAdd(to, value);
}

FORGE_DEVICE float sqrt(float x) {
    return ::sqrtf(x);
}

FORGE_DEVICE double sqrt(double x) {
    return ::sqrt(x);
}

} // namespace forge
