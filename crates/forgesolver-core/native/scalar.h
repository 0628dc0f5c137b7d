// The real and complex arithmetic that factorizations need beyond a product's.
#pragma once

#include <forge/kernel.h>

namespace forgesolver {

using forge::Complex;
using forge::conj;

template <typename T>
struct Parts {
    using Real = T;
    static FORGE_DEVICE T join(Real re, Real /*im*/) { return re; }
    static FORGE_DEVICE Real re(T x) { return x; }
    static FORGE_DEVICE Real im(T /*x*/) { return 0; }
};

template <typename R>
struct Parts<Complex<R>> {
    using Real = R;
    static FORGE_DEVICE Complex<R> join(R re, R im) { return {re, im}; }
    static FORGE_DEVICE R re(Complex<R> x) { return x.re; }
    static FORGE_DEVICE R im(Complex<R> x) { return x.im; }
};

template <typename T>
using Real = typename Parts<T>::Real;

template <typename T>
FORGE_DEVICE Real<T> re(T x) {
    return Parts<T>::re(x);
}

template <typename T>
FORGE_DEVICE Real<T> im(T x) {
    return Parts<T>::im(x);
}

template <typename T>
FORGE_DEVICE T from_real(Real<T> x) {
    return Parts<T>::join(x, 0);
}

template <typename T>
FORGE_DEVICE bool is_zero(T x) {
    return re(x) == 0 && im(x) == 0;
}

template <typename R>
FORGE_DEVICE R absolute(R x) {
    return x > 0 ? x : 0 - x;
}

/// The larger of two numbers, or a NaN if either is one.
template <typename R>
FORGE_DEVICE R larger(R a, R b) {
    return a > b || a != a ? a : b;
}

/// |re| + |im|: the size by which BLAS compares pivots.
template <typename T>
FORGE_DEVICE Real<T> magnitude(T x) {
    return sizeof(T) == sizeof(Real<T>) ? absolute(re(x)) : absolute(re(x)) + absolute(im(x));
}

template <typename R>
FORGE_DEVICE Complex<R> operator*(Complex<R> a, R b) {
    return {a.re * b, a.im * b};
}

template <typename R>
FORGE_DEVICE Complex<R> operator/(Complex<R> a, R b) {
    return {a.re / b, a.im / b};
}

/// Smith's division, which never squares the divisor and so keeps the whole exponent range.
template <typename R>
FORGE_DEVICE Complex<R> operator/(Complex<R> a, Complex<R> b) {
    if (absolute(b.re) < absolute(b.im)) {
        a = {a.im, -a.re};
        b = {b.im, -b.re};
    }
    const R ratio = b.im / b.re;
    return Complex<R>{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
}

} // namespace forgesolver
