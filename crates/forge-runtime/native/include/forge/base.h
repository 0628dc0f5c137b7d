// What kernels and host code both need: the backend, function attributes and integer types.
#pragma once

#if !defined(FORGE_ROCM) && !defined(FORGE_CUDA) && !defined(FORGE_CPU)
#if defined(__HIP__)
#define FORGE_ROCM 1
#elif defined(__CUDACC__)
#define FORGE_CUDA 1
#else
#define FORGE_CPU 1
#endif
#endif

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
// The run-time compilers have no system headers.
namespace forge {
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;
using size_t = unsigned long;
} // namespace forge
#else
#include <stddef.h>
#include <stdint.h>
#endif

// FORGE_DEVICE marks a function that kernels call; FORGE_HOST_DEVICE, one that the host calls too.
#if defined(__HIP__)
#define FORGE_DEVICE __attribute__((device, always_inline)) inline
#define FORGE_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define FORGE_DEVICE __device__ __forceinline__
#define FORGE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define FORGE_DEVICE inline
#define FORGE_HOST_DEVICE inline
#endif

#define FORGE_PRAGMA(text) _Pragma(#text)

namespace forge {

/// The extent of a grid or a block, or a place in one.
struct Dim3 {
    uint32_t x = 1, y = 1, z = 1;
};

template <class T>
FORGE_HOST_DEVICE constexpr T min(T a, T b) {
    return b < a ? b : a;
}

template <class T>
FORGE_HOST_DEVICE constexpr T max(T a, T b) {
    return a < b ? b : a;
}

/// How many pieces of `size` cover `total`.
FORGE_HOST_DEVICE constexpr int64_t ceil_div(int64_t total, int64_t size) {
    return total / size + (total % size != 0 ? 1 : 0);
}

template <class To, class From>
FORGE_HOST_DEVICE To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
#if defined(__CUDACC__)
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

} // namespace forge
