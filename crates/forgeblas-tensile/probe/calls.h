// The ways to hand a problem to a library.
#pragma once

#include "problem.h"

#include <dlfcn.h>

#include <array>
#include <functional>

namespace probe {

/// Queues the product once, and says whether the library took it.
using Call = std::function<bool()>;

/// The bytes of a real number.
inline uint64_t bits_of(const TypeInfo& type, double value) {
    switch (type.type) {
    case Type::f64:
        return forge::bit_cast<uint64_t>(value);
    case Type::f16:
        return forge::convert<forge::Half>(value).bits;
    case Type::bf16:
        return forge::convert<forge::BFloat16>(value).bits;
    case Type::i32:
        return static_cast<uint32_t>(static_cast<int32_t>(value));
    default:
        return forge::bit_cast<uint32_t>(static_cast<float>(value));
    }
}

/// Alpha or beta, with room for an imaginary part of 0.
using Scalar = std::array<uint64_t, 2>;

inline Scalar scalar(const TypeInfo& type, double value) {
    return {bits_of(type, value), 0};
}

inline rocblas_operation operation(bool transposed, bool conjugated = false) {
    const rocblas_operation turned =
        conjugated ? rocblas_operation_conjugate_transpose : rocblas_operation_transpose;
    return transposed ? turned : rocblas_operation_none;
}

/// A solution that does not suit a call is refused as an invalid value.
inline bool is_taken(rocblas_status status) {
    require(status == rocblas_status_invalid_value ? rocblas_status_success : status);
    return status == rocblas_status_success;
}

inline Call plan_call(const Problem& p) {
    return [&p, alpha = scalar(p.input, p.is.alpha), beta = scalar(p.input, p.is.beta),
            id = int32_t{-1}]() mutable {
        return is_taken(forgeblas_xgemm(p.input.rocblas, forgeblas_order_column_major,
                                        operation(p.transpose_a), operation(p.transpose_b), p.is.m,
                                        p.is.n, p.is.k, &alpha, p.a.buffer, p.a.first, p.a.ld,
                                        p.b.buffer, p.b.first, p.b.ld, &beta, p.d.buffer, p.d.first,
                                        p.d.ld, nullptr, 0, 0, nullptr, 0, nullptr, nullptr, &id));
    };
}

/// gemmt has no solution index, and takes f32 or f64.
inline Call triangle_call(rocblas_handle handle, const Problem& p) {
    require(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_host));
    const auto call = [handle, &p](auto gemmt, auto zero) {
        using T = decltype(zero);
        const auto alpha = static_cast<T>(p.is.alpha);
        return is_taken(gemmt(handle, p.triangle() > 0 ? rocblas_fill_lower : rocblas_fill_upper,
                              operation(p.transpose_a), operation(p.transpose_b), p.is.n, p.is.k,
                              &alpha, static_cast<T*>(p.data(p.a)), p.a.ld,
                              static_cast<T*>(p.data(p.b)), p.b.ld, &zero,
                              static_cast<T*>(p.data(p.d)), p.d.ld));
    };
    return [call, &p] {
        return p.input.type == Type::f32 ? call(rocblas_sgemmt_64, 0.0F)
                                         : call(rocblas_dgemmt_64, 0.0);
    };
}

/// Solution 0 leaves the choice to the library.
inline Call gemm_call(rocblas_handle handle, Problem& p, int32_t solution) {
    const std::vector<Scalar> scalars{scalar(p.sum, p.is.alpha), scalar(p.sum, p.is.beta)};
    const Scalar* on_device = p.is.call == "device-scalars" ? p.on_device(scalars) : nullptr;
    require(rocblas_set_pointer_mode(handle, on_device != nullptr ? rocblas_pointer_mode_device
                                                                  : rocblas_pointer_mode_host));
    const bool arrays = p.is.call == "pointer-arrays", adjoint = p.is.call == "adjoint";
    const auto argument = [&](const Matrices& matrices, const TypeInfo& type) -> void* {
        if (!arrays) {
            return p.data(matrices);
        }
        std::vector<char*> pointers(p.is.batch);
        for (size_t at = 0; at < pointers.size(); ++at) {
            pointers[at] = static_cast<char*>(p.data(matrices)) + at * matrices.stride * type.bytes;
        }
        return static_cast<void*>(p.on_device(pointers));
    };
    void *a = argument(p.a, p.input), *b = argument(p.b, p.input), *d = argument(p.d, p.output);
    void* c = p.is.call == "in-place" ? d : argument(p.c, p.output);

    return [=, &p] {
        const Scalar* alpha = on_device != nullptr ? on_device : scalars.data();
        const rocblas_datatype in = p.input.rocblas, out = p.output.rocblas;
        const rocblas_operation op_a = operation(p.transpose_a, adjoint),
                                op_b = operation(p.transpose_b, adjoint);
        const int lda = static_cast<int>(p.a.ld), ldb = static_cast<int>(p.b.ld),
                  ldd = static_cast<int>(p.d.ld);
        constexpr rocblas_gemm_algo by_index = rocblas_gemm_algo_solution_index;
        return is_taken(
            arrays ? rocblas_gemm_batched_ex(handle, op_a, op_b, p.is.m, p.is.n, p.is.k, alpha, a,
                                             in, lda, b, in, ldb, alpha + 1, c, out, ldd, d, out,
                                             ldd, p.is.batch, p.sum.rocblas, by_index, solution, 0)
                   : rocblas_gemm_strided_batched_ex(
                         handle, op_a, op_b, p.is.m, p.is.n, p.is.k, alpha, a, in, lda, p.a.stride,
                         b, in, ldb, p.b.stride, alpha + 1, c, out, ldd, p.c.stride, d, out, ldd,
                         p.d.stride, p.is.batch, p.sum.rocblas, by_index, solution, 0));
    };
}

/// cuBLAS, if the loader finds it.
struct Cublas {
    Cublas() {
        for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
            void* library =
                strcmp(forgeblas_backend(), "cuda") == 0 ? dlopen(name, RTLD_NOW) : nullptr;
            if (library != nullptr && reinterpret_cast<int (*)(void**)>(
                                          dlsym(library, "cublasCreate_v2"))(&handle) == 0) {
                single = reinterpret_cast<decltype(single)>(dlsym(library, "cublasGemmEx"));
                strided = reinterpret_cast<decltype(strided)>(
                    dlsym(library, "cublasGemmStridedBatchedEx"));
                return;
            }
        }
    }

    void* handle = nullptr;
    int (*single)(void*, int, int, int, int, int, const void*, const void*, int, int, const void*,
                  int, int, const void*, void*, int, int, int, int) = nullptr;
    int (*strided)(void*, int, int, int, int, int, const void*, const void*, int, int, long long,
                   const void*, int, int, long long, const void*, void*, int, int, long long, int,
                   int, int) = nullptr;
};

/// cuBLAS, in place. Its default mode keeps f32 true f32.
inline Call vendor_call(const Problem& p) {
    static const Cublas cublas;
    constexpr int compute_f32 = 68, compute_f64 = 70, compute_i32 = 72, any_algorithm = -1;
    const int compute = p.sum.type == Type::f32   ? compute_f32
                        : p.sum.type == Type::f64 ? compute_f64
                                                  : compute_i32;
    const int op_a = p.transpose_a ? 1 : 0, op_b = p.transpose_b ? 1 : 0;
    const int lda = static_cast<int>(p.a.ld), ldb = static_cast<int>(p.b.ld),
              ldd = static_cast<int>(p.d.ld);
    return [=, &p, alpha = scalar(p.sum, p.is.alpha), beta = scalar(p.sum, p.is.beta)] {
        const int in = p.input.cuda, out = p.output.cuda;
        if (cublas.single == nullptr || cublas.strided == nullptr) {
            return false;
        }
        return 0 == (p.is.batch == 1
                         ? cublas.single(cublas.handle, op_a, op_b, p.is.m, p.is.n, p.is.k, &alpha,
                                         p.data(p.a), in, lda, p.data(p.b), in, ldb, &beta,
                                         p.data(p.d), out, ldd, compute, any_algorithm)
                         : cublas.strided(cublas.handle, op_a, op_b, p.is.m, p.is.n, p.is.k, &alpha,
                                          p.data(p.a), in, lda, p.a.stride, p.data(p.b), in, ldb,
                                          p.b.stride, &beta, p.data(p.d), out, ldd, p.d.stride,
                                          p.is.batch, compute, any_algorithm));
    };
}

} // namespace probe
