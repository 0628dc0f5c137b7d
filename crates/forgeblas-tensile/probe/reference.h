// Test data and the naive product that solutions are compared with. All of it runs on the device,
// so that checking a large result costs little more than computing it.
#pragma once

#include <forge/runtime.h>

namespace probe {

enum class Type : int { f32, f64, f16, bf16, i8, i32 };

/// A batch of column-major matrices inside a larger buffer. The rest of it is a guard band.
struct Matrices {
    void* buffer;
    /// Of each part of an element. A complex one has two.
    Type type;
    int parts;
    int64_t rows, columns, batch;
    int64_t first, ld, stride, size;
};

/// How the numbers of a seed are stored.
enum class Form : int { plain, transposed, adjoint };

/// Fills the matrices from `seed`, and leaves the guard band alone.
forge::Status fill(const Matrices& to, uint32_t seed, Form form);

/// One part of an element of D, and the sum of the magnitudes of its terms.
struct Expected {
    double value, magnitude;
};

/// Computes alpha A B + beta C in f64, with no transposes.
struct Product {
    Matrices a, b, c;
    double alpha, beta;
    Expected* expected;
};
forge::Status multiply(const Product& product);

/// Counts the elements of D that are too far off, and those of its guard band that changed.
struct Comparison {
    Matrices d;
    const Expected* expected;
    double of_value, of_magnitude;
    /// Above 0, only the lower triangle may be written; below 0, only the upper one.
    int triangle;
    int* wrong;
};
forge::Status compare(const Comparison& comparison);

} // namespace probe
