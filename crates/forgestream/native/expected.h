// What the arrays must hold: the host does to one period of them what the device does to all.
#pragma once

#include "kernels.h"

namespace forgestream {

template <class T>
struct Expected {
    T a[period], b[period], c[period];

    Expected() {
        for (int i = 0; i < period; ++i) {
            a[i] = start_value<T>(i);
            b[i] = 3 * a[i];
            c[i] = 4 * a[i];
        }
    }

    /// The scalar for the next round. A product with a power of two is exact, so the device must
    /// match to the bit whether or not it fuses. One of these grows a and the other shrinks it, so
    /// that no number of rounds ends in zeros or infinities, which any kernel would get right.
    T next_scalar() const { return a[0] <= 1 ? 0.5 : 0.125; }

    void apply(Function function, T scalar) {
        for (int i = 0; i < period; ++i) {
            switch (function) {
            case Function::copy:
                c[i] = a[i];
                break;
            case Function::mul:
                b[i] = scalar * c[i];
                break;
            case Function::add:
                c[i] = a[i] + b[i];
                break;
            case Function::triad:
                a[i] = b[i] + scalar * c[i];
                break;
            case Function::dot:
                break;
            case Function::nstream:
                a[i] += b[i] + scalar * c[i];
                break;
            case Function::memcpy:
                b[i] = c[i];
                break;
            }
        }
    }

    double dot(int64_t elements) const {
        double sum = 0;
        for (int i = 0; i < period; ++i) {
            const int64_t occurrences = elements / period + (i < elements % period ? 1 : 0);
            sum += static_cast<double>(occurrences) * a[i] * b[i];
        }
        return sum;
    }
};

} // namespace forgestream
