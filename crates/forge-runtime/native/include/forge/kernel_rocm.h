// The kernel language on AMD GPUs. It needs neither ROCm's headers nor its device libraries.
#pragma once

#include "base.h"

#define FORGE_KERNEL(threads) __attribute__((global, amdgpu_flat_work_group_size(1, threads)))
// A compute unit has four SIMDs, and the attribute counts waves on each.
#define FORGE_KERNEL_RESIDENT(threads, blocks)                                                     \
    FORGE_KERNEL(threads) __attribute__((amdgpu_waves_per_eu(((threads) * (blocks) + 255) / 256)))
#define FORGE_EXPORT extern "C"
#define FORGE_ARGS(...) const __VA_ARGS__
#define FORGE_SHARED __attribute__((shared))
#define FORGE_UNROLL _Pragma("unroll")
#define FORGE_UNROLL_BY(count) FORGE_PRAGMA(unroll count)
#define FORGE_NO_UNROLL FORGE_UNROLL_BY(1)

#if !defined(__HIPCC_RTC__) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_API_H)
// The compiler looks these up to write each kernel's host stub.
struct dim3 {
    uint32_t x, y, z;
};
extern "C" int hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, struct ihipStream_t* stream);
#endif

namespace forge {

#if !defined(__HIP_DEVICE_COMPILE__)
// The host's pass only parses kernels.
constexpr int wave_size = 64;
#elif defined(__AMDGCN_WAVEFRONT_SIZE) && __clang_major__ < 15
// These compilers name no generation.
constexpr int wave_size = __AMDGCN_WAVEFRONT_SIZE;
#elif defined(__GFX6__) || defined(__GFX7__) || defined(__GFX8__) || defined(__GFX9__)
constexpr int wave_size = 64;
#elif defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__) || defined(__GFX13__)
constexpr int wave_size = 32;
#else
#error "unknown AMD GPU: add its generation and wave size to forge/kernel_rocm.h"
#endif

FORGE_DEVICE Dim3 thread_index() {
    return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
            __builtin_amdgcn_workitem_id_z()};
}

FORGE_DEVICE Dim3 block_index() {
    return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
            __builtin_amdgcn_workgroup_id_z()};
}

FORGE_DEVICE Dim3 block_size() {
    return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
            __builtin_amdgcn_workgroup_size_z()};
}

FORGE_DEVICE Dim3 grid_size() {
    // The hardware counts a grid in threads.
    const Dim3 block = block_size();
    return {__builtin_amdgcn_grid_size_x() / block.x, __builtin_amdgcn_grid_size_y() / block.y,
            __builtin_amdgcn_grid_size_z() / block.z};
}

FORGE_DEVICE void* dynamic_shared() {
    extern __attribute__((shared, aligned(16))) unsigned char forge_dynamic_shared[];
    return forge_dynamic_shared;
}

FORGE_DEVICE void sync_block() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

FORGE_DEVICE void sync_wave() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

FORGE_DEVICE void fence_device() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

FORGE_DEVICE uint32_t shuffle_word(uint32_t word, int source) {
    return __builtin_amdgcn_ds_bpermute((source & (wave_size - 1)) * 4, static_cast<int>(word));
}

template <class T>
FORGE_DEVICE T atomic_add(T* to, T value) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
}

FORGE_DEVICE float sqrt(float x) {
    return __builtin_sqrtf(x);
}

FORGE_DEVICE double sqrt(double x) {
    double root = __builtin_sqrt(x);
#if __clang_major__ < 17
    // These compilers emit the bare instruction, which gives about half of the bits.
    for (int step = 0; step < 2 && root > 0 && __builtin_isfinite(root); ++step) {
        root += __builtin_fma(-root, root, x) / (2 * root);
    }
#endif
    return root;
}

} // namespace forge
