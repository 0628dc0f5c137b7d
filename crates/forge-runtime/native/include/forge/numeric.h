// Number types with one layout and one meaning on every backend, and on the host.
#pragma once

#include "base.h"

namespace forge {

/// IEEE binary16, for storage. Arithmetic is done in float.
struct Half {
    uint16_t bits;
};

/// The upper half of a float, for storage.
struct BFloat16 {
    uint16_t bits;
};

template <class T>
struct Complex {
    T re, im;
};

FORGE_HOST_DEVICE float to_float(BFloat16 x) {
    return bit_cast<float>(uint32_t{x.bits} << 16);
}

/// Rounds to nearest, ties to even.
FORGE_HOST_DEVICE BFloat16 to_bfloat16(float x) {
    const auto bits = bit_cast<uint32_t>(x);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    const uint32_t rounded = is_nan ? bits | 0x400000 : bits + 0x7fff + ((bits >> 16) & 1);
    return {static_cast<uint16_t>(rounded >> 16)};
}

FORGE_HOST_DEVICE float to_float(Half x) {
#if defined(__HIP_DEVICE_COMPILE__)
    return static_cast<float>(bit_cast<_Float16>(x));
#elif defined(__CUDA_ARCH__)
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
#else
    const uint32_t sign = (x.bits & 0x8000U) << 16;
    const uint32_t magnitude = x.bits & 0x7fffU;
    if (magnitude < 0x400) {
        return bit_cast<float>(sign | bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
    }
    const uint32_t rebias = magnitude >= 0x7c00 ? 224 : 112;
    return bit_cast<float>(sign | ((magnitude << 13) + (rebias << 23)));
#endif
}

/// Rounds to nearest, ties to even.
FORGE_HOST_DEVICE Half to_half(float x) {
#if defined(__HIP_DEVICE_COMPILE__)
    return bit_cast<Half>(static_cast<_Float16>(x));
#elif defined(__CUDA_ARCH__)
    Half narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
    return narrow;
#else
    const uint32_t sign = (bit_cast<uint32_t>(x) >> 16) & 0x8000;
    const uint32_t magnitude = bit_cast<uint32_t>(x) & 0x7fffffff;
    uint32_t bits = 0;
    if (magnitude >= 0x47800000) {
        bits = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (magnitude < 0x38800000) {
        // Floats near 0.5 are as far apart as subnormal halves, so the addition rounds.
        bits = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5F) - bit_cast<uint32_t>(0.5F);
    } else {
        bits = (magnitude - (112U << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    }
    return {static_cast<uint16_t>(sign | bits)};
#endif
}

namespace detail {

template <class To>
struct Convert {
    template <class From>
    static FORGE_HOST_DEVICE To from(From x) {
        return static_cast<To>(x);
    }
    static FORGE_HOST_DEVICE To from(Half x) { return static_cast<To>(to_float(x)); }
    static FORGE_HOST_DEVICE To from(BFloat16 x) { return static_cast<To>(to_float(x)); }
};

template <>
struct Convert<Half> {
    template <class From>
    static FORGE_HOST_DEVICE Half from(From x) {
        return to_half(Convert<float>::from(x));
    }
};

template <>
struct Convert<BFloat16> {
    template <class From>
    static FORGE_HOST_DEVICE BFloat16 from(From x) {
        return to_bfloat16(Convert<float>::from(x));
    }
};

template <class T>
struct Convert<Complex<T>> {
    template <class From>
    static FORGE_HOST_DEVICE Complex<T> from(From x) {
        return {Convert<T>::from(x), T{}};
    }
    template <class From>
    static FORGE_HOST_DEVICE Complex<T> from(Complex<From> x) {
        return {static_cast<T>(x.re), static_cast<T>(x.im)};
    }
};

} // namespace detail

/// Converts between any two number types, except from complex to real.
template <class To, class From>
FORGE_HOST_DEVICE To convert(From x) {
    return detail::Convert<To>::from(x);
}

template <class T>
FORGE_HOST_DEVICE Complex<T> operator+(Complex<T> a, Complex<T> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class T>
FORGE_HOST_DEVICE Complex<T> operator-(Complex<T> a, Complex<T> b) {
    return {a.re - b.re, a.im - b.im};
}

template <class T>
FORGE_HOST_DEVICE Complex<T> operator-(Complex<T> a) {
    return {-a.re, -a.im};
}

template <class T>
FORGE_HOST_DEVICE Complex<T> operator*(Complex<T> a, Complex<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
FORGE_HOST_DEVICE bool operator==(Complex<T> a, Complex<T> b) {
    return a.re == b.re && a.im == b.im;
}

template <class T>
FORGE_HOST_DEVICE bool operator!=(Complex<T> a, Complex<T> b) {
    return !(a == b);
}

template <class T>
FORGE_HOST_DEVICE T conj(T x) {
    return x;
}

template <class T>
FORGE_HOST_DEVICE Complex<T> conj(Complex<T> x) {
    return {x.re, -x.im};
}

/// a b + c, in a form that compiles to fused instructions.
template <class T>
FORGE_HOST_DEVICE T multiply_add(T a, T b, T c) {
    return a * b + c;
}

template <class T>
FORGE_HOST_DEVICE Complex<T> multiply_add(Complex<T> a, Complex<T> b, Complex<T> c) {
    return {c.re + a.re * b.re - a.im * b.im, c.im + a.re * b.im + a.im * b.re};
}

/// Integer sums wrap around, as they do on a GPU.
FORGE_HOST_DEVICE int32_t multiply_add(int32_t a, int32_t b, int32_t c) {
    return static_cast<int32_t>(static_cast<uint32_t>(a) * static_cast<uint32_t>(b) +
                                static_cast<uint32_t>(c));
}

/// N values that are loaded and stored with one instruction. Its size must be a power of two.
template <class T, int N>
struct alignas(sizeof(T) * N) Vector {
    T at[N];
};

} // namespace forge
