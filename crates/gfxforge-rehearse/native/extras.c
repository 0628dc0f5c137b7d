// What libamdhip64 exports beside the runtime's calls, and the calls that are not modelled.

#include "stand_in.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define UNMODELLED(name)                                                                           \
    EXPORT Status name(void) {                                                                     \
        return unmodelled(#name);                                                                  \
    }

#define UNMODELLED_TEXT(name)                                                                      \
    EXPORT const char* name(void) {                                                                \
        unmodelled(#name);                                                                         \
        return "";                                                                                 \
    }

// hiprtc was part of HIP 5's library. Since then it has its own, which needs no GPU and is let be.
static void* in_hiprtc(const char* name) {
    char library[32];
    snprintf(library, sizeof library, "libhiprtc.so.%d", hip_major());
    void* loaded = dlopen(hip_major() != 0 ? library : "libhiprtc.so", RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(loaded != NULL ? loaded : RTLD_NEXT, name);
}

// None takes more than eight arguments, and each is a pointer or an integer.
#define HIPRTC(name, otherwise)                                                                    \
    EXPORT intptr_t name(void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h) { \
        __typeof__(&(name)) real = (__typeof__(&(name)))in_hiprtc(#name);                          \
        if (real != NULL) {                                                                        \
            return real(a, b, c, d, e, f, g, h);                                                   \
        }                                                                                          \
        unmodelled(#name);                                                                         \
        return (intptr_t)(otherwise);                                                              \
    }
#define HIPRTC_CALL(name) HIPRTC(name, 11 /* HIPRTC_ERROR_INTERNAL_ERROR */)

HIPRTC(hiprtcGetErrorString, "gfxforge rehearse does not model this call")

#include "unmodelled.inc"

typedef struct {
    int x, y, z, w, kind;
} Channels;

EXPORT Channels hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (Channels){x, y, z, w, kind};
}

// Host code that uses _Float16 takes these two from the runtime.
EXPORT float __gnu_h2f_ieee(uint16_t half) {
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t bits = magnitude << 13 | (magnitude >= 0x7c00 ? 0x7f800000U : 0);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    // The two exponents' biases differ by 112.
    value *= 0x1p112F;
    return half != magnitude ? -value : value;
}

EXPORT uint16_t __gnu_f2h_ieee(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (magnitude >= 0x47800000) {
        return sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00);
    }
    if (magnitude < 0x38800000) {
        // Beside a half, a float's last place is that of a subnormal half.
        const float sum = __builtin_fabsf(value) + 0.5F;
        memcpy(&bits, &sum, sizeof bits);
        return sign | (bits & 0x7ff);
    }
    const uint32_t to_even = 0xfff + (magnitude >> 13 & 1);
    return sign | (magnitude - (112U << 23) + to_even) >> 13;
}

// Gives a function by its name in the source of the HIP version that the caller states.
EXPORT Status hipGetProcAddress(const char* name, void** function, int version, uint64_t flags,
                                int* search) {
    (void)flags;
    REQUIRE(name != NULL && function != NULL, invalid_value);
    const bool is_renamed = version >= 600 && strcmp(name, "hipGetDeviceProperties") == 0;
    *function = dlsym(dlopen("libamdhip64.so", RTLD_LAZY),
                      is_renamed ? "hipGetDevicePropertiesR0600" : name);
    if (search != NULL) {
        *search = *function == NULL;
    }
    return *function != NULL ? done(success) : unmodelled(name);
}
