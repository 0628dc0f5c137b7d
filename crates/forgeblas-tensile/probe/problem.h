// One problem on the device: its matrices, and the answer that any solution must give.
#pragma once

#include "reference.h"

#include <forge/numeric.h>
#include <forgeblas/forgeblas.h>

#include <math.h>
#include <string.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace probe {

inline void require(forge::Status status) {
    if (!status.ok()) {
        throw std::runtime_error(status.message);
    }
}

inline void require(rocblas_status status) {
    if (status != rocblas_status_success) {
        throw std::runtime_error(forgeblas_last_error());
    }
}

struct TypeInfo {
    const char* name;
    Type type;
    rocblas_datatype rocblas;
    int cuda;
    size_t bytes;
    double epsilon;
    const char* sum;
    int parts = 1;
};

inline const TypeInfo& type_named(const std::string& name) {
    static constexpr TypeInfo types[] = {
        {"f32", Type::f32, rocblas_datatype_f32_r, 0, 4, 0x1p-24, "f32"},
        {"f64", Type::f64, rocblas_datatype_f64_r, 1, 8, 0x1p-53, "f64"},
        {"f16", Type::f16, rocblas_datatype_f16_r, 2, 2, 0x1p-11, "f32"},
        {"bf16", Type::bf16, rocblas_datatype_bf16_r, 14, 2, 0x1p-8, "f32"},
        {"i8", Type::i8, rocblas_datatype_i8_r, 3, 1, 0, "i32"},
        {"i32", Type::i32, rocblas_datatype_i32_r, 10, 4, 0, "i32"},
        {"c32", Type::f32, rocblas_datatype_f32_c, 4, 8, 0x1p-24, "c32", 2},
        {"c64", Type::f64, rocblas_datatype_f64_c, 5, 16, 0x1p-53, "c64", 2},
    };
    for (const TypeInfo& info : types) {
        if (name == info.name) {
            return info;
        }
    }
    throw std::runtime_error("unknown type " + name);
}

/// A job's problem, as the generator's `probe.rs` writes it.
struct Description {
    std::string input, output, transposes;
    int m, n, k, batch;
    /// Elements after each column, and before the first matrix.
    int padding;
    double alpha, beta;
    /// strided, in-place, pointer-arrays, device-scalars, plan, with beta 0 lower or upper, or
    /// adjoint, which conjugates what is transposed.
    std::string call;
};

/// Device memory that one problem after another uses, as allocating takes longer than most
/// products.
class Pool {
  public:
    /// The same `slot` gives the same memory, unless more is needed.
    void* take(size_t slot, size_t bytes) {
        slots_.resize(std::max(slots_.size(), slot + 1));
        auto& [memory, size] = slots_[slot];
        if (size < bytes) {
            void* larger = nullptr;
            memory.reset();
            size = 0;
            require(forge::allocate(larger, bytes));
            memory.reset(larger);
            size = bytes;
        }
        return memory.get();
    }

  private:
    struct Release {
        void operator()(void* memory) const { static_cast<void>(forge::release(memory)); }
    };
    std::vector<std::pair<std::unique_ptr<void, Release>, size_t>> slots_;
};

class Problem {
  public:
    Problem(const Description& description, Pool& pool)
        : is(description), input(type_named(is.input)), output(type_named(is.output)),
          sum(type_named(input.sum)), transpose_a(is.transposes.at(0) == 'T'),
          transpose_b(is.transposes.at(1) == 'T'), pool_(pool),
          a(operand(is.m, is.k, 1, transpose_a)), b(operand(is.k, is.n, 2, transpose_b)),
          c(poisoned(output, is.m, is.n)), d(poisoned(output, is.m, is.n)),
          expected_(allocate<Expected>(size_t{1} * is.m * is.n * is.batch * output.parts)),
          wrong_(allocate<int>(1)) {
        if (is.beta != 0) {
            require(fill(c, 3, Form::plain));
        }
        require(multiply({transpose_a ? operand(is.m, is.k, 1, false) : a,
                          transpose_b ? operand(is.k, is.n, 2, false) : b, c, is.alpha, is.beta,
                          expected_}));
    }

    const Description is;
    const TypeInfo &input, &output, &sum;
    const bool transpose_a, transpose_b;

  private:
    Pool& pool_;
    size_t slots_ = 0;

  public:
    const Matrices a, b, c, d;

    void* data(const Matrices& matrices) const {
        return static_cast<char*>(matrices.buffer) +
               matrices.first * (matrices.type == input.type ? input : output).bytes;
    }

    template <class T>
    T* on_device(const std::vector<T>& values) {
        T* copy = allocate<T>(values.size());
        require(forge::copy(static_cast<void*>(copy), static_cast<const void*>(values.data()),
                            values.size() * sizeof(T), nullptr));
        require(forge::synchronize(forge::Stream{}));
        return copy;
    }

    int triangle() const { return is.call == "lower" ? 1 : is.call == "upper" ? -1 : 0; }

    /// Makes D a copy of C if the call works in place, and otherwise NaN.
    void reset(bool in_place) const {
        const size_t bytes = d.size * output.bytes;
        require(in_place ? forge::copy(d.buffer, c.buffer, bytes, nullptr)
                         : forge::fill(d.buffer, 0xff, bytes, nullptr));
    }

    /// Allows for one rounding of the result, and for the rounding of a sum of k terms. cuBLAS
    /// also rounds parts of a sum to the type of the result.
    bool is_right(bool rounds_partial_sums) const {
        const double of_magnitude = sum.epsilon * (4 + sqrt(is.k * input.parts)) +
                                    (rounds_partial_sums ? output.epsilon : 0);
        int wrong = 0;
        require(forge::fill(wrong_, 0, sizeof wrong, nullptr));
        require(compare({d, expected_, output.epsilon, of_magnitude, triangle(), wrong_}));
        require(forge::copy(&wrong, wrong_, sizeof wrong, nullptr));
        require(forge::synchronize(forge::Stream{}));
        return wrong == 0;
    }

  private:
    template <class T>
    T* allocate(size_t count) {
        return static_cast<T*>(pool_.take(slots_++, count * sizeof(T)));
    }

    Matrices poisoned(const TypeInfo& type, int64_t rows, int64_t columns) {
        constexpr int64_t guard = 256;
        const int64_t ld = rows + is.padding;
        const int64_t stride = ld * columns + is.padding;
        const int64_t size = stride * is.batch + is.padding + 2 * guard;
        void* buffer = allocate<char>(size * type.bytes);
        require(forge::fill(buffer, 0xff, size * type.bytes, nullptr));
        return {buffer,   type.type,          type.parts, rows,   columns,
                is.batch, guard + is.padding, ld,         stride, size};
    }

    Matrices operand(int64_t rows, int64_t columns, uint32_t seed, bool transposed) {
        const Matrices matrices =
            transposed ? poisoned(input, columns, rows) : poisoned(input, rows, columns);
        const Form turned = is.call == "adjoint" ? Form::adjoint : Form::transposed;
        require(fill(matrices, seed, transposed ? turned : Form::plain));
        return matrices;
    }

    Expected* expected_;
    int* wrong_;
};

} // namespace probe
