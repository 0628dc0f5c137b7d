// The ways to hand a problem to a library.
#pragma once

#include "problem.h"

#include <dlfcn.h>

#include <functional>

namespace probe {

/// Queues the product once, and says whether the library took it.
using Call = std::function<bool()>;

/// The bytes of alpha or beta.
inline uint64_t scalar(const TypeInfo& type, double value) {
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

inline rocblas_operation operation(bool transposed) {
    return transposed ? rocblas_operation_transpose : rocblas_operation_none;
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
    const std::vector<uint64_t> scalars{scalar(p.sum, p.is.alpha), scalar(p.sum, p.is.beta)};
    const uint64_t* on_device = p.is.call == "device-scalars" ? p.on_device(scalars) : nullptr;
    require(rocblas_set_pointer_mode(handle, on_device != nullptr ? rocblas_pointer_mode_device
                                                                  : rocblas_pointer_mode_host));
    const bool arrays = p.is.call == "pointer-arrays";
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
        const uint64_t* alpha = on_device != nullptr ? on_device : scalars.data();
        const rocblas_datatype in = p.input.rocblas, out = p.output.rocblas;
        const rocblas_operation op_a = operation(p.transpose_a), op_b = operation(p.transpose_b);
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

/// cuBLAS, in place, if the loader finds it. Its default mode keeps f32 true f32.
inline Call vendor_call(const Problem& p) {
    using Gemm = int (*)(void*, int, int, int, int, int, const void*, const void*, int, int,
                         long long, const void*, int, int, long long, const void*, void*, int, int,
                         long long, int, int, int);
    static void* handle = nullptr;
    static const Gemm gemm = []() -> Gemm {
        for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) {
            void* library =
                strcmp(forgeblas_backend(), "cuda") == 0 ? dlopen(name, RTLD_NOW) : nullptr;
            if (library != nullptr && reinterpret_cast<int (*)(void**)>(
                                          dlsym(library, "cublasCreate_v2"))(&handle) == 0) {
                return reinterpret_cast<Gemm>(dlsym(library, "cublasGemmStridedBatchedEx"));
            }
        }
        return nullptr;
    }();
    constexpr int compute_f32 = 68, compute_f64 = 70, compute_i32 = 72, any_algorithm = -1;
    const int compute = p.sum.type == Type::f32   ? compute_f32
                        : p.sum.type == Type::f64 ? compute_f64
                                                  : compute_i32;
    return [=, &p, alpha = scalar(p.sum, p.is.alpha), beta = scalar(p.sum, p.is.beta)] {
        return gemm != nullptr &&
               gemm(handle, p.transpose_a ? 1 : 0, p.transpose_b ? 1 : 0, p.is.m, p.is.n, p.is.k,
                    &alpha, p.data(p.a), p.input.cuda, static_cast<int>(p.a.ld), p.a.stride,
                    p.data(p.b), p.input.cuda, static_cast<int>(p.b.ld), p.b.stride, &beta,
                    p.data(p.d), p.output.cuda, static_cast<int>(p.d.ld), p.d.stride, p.is.batch,
                    compute, any_algorithm) == 0;
    };
}

} // namespace probe
