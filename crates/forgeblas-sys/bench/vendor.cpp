#include "vendor.h"

#include <dlfcn.h>

#include <string_view>

namespace {

void* open_any(std::initializer_list<const char*> names, int flags) {
    for (const char* name : names) {
        if (void* library = dlopen(name, RTLD_NOW | flags)) {
            return library;
        }
    }
    return nullptr;
}

template <class Function>
Function* symbol(void* library, const char* name) {
    return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

Vendor load_cublas() {
    using GemmEx = int(void*, int, int, int, int, int, const void*, const void*, int, int,
                       const void*, int, int, const void*, void*, int, int, int, int);
    void* library = open_any({"libcublas.so.13", "libcublas.so.12", "libcublas.so"}, 0);
    auto* create = symbol<int(void**)>(library, "cublasCreate_v2");
    auto* gemm = symbol<GemmEx>(library, "cublasGemmEx");
    using Trsm =
        int(void*, int, int, int, int, int, int, const void*, const void*, int, void*, int);
    auto* strsm = symbol<Trsm>(library, "cublasStrsm_v2");
    auto* dtrsm = symbol<Trsm>(library, "cublasDtrsm_v2");
    void* handle = nullptr;
    if (create == nullptr || gemm == nullptr || strsm == nullptr || dtrsm == nullptr ||
        create(&handle) != 0) {
        return {"cuBLAS", {}, {}};
    }
    return {"cuBLAS",
            [=](const Product& p) {
                enum { real_f32 = 0, real_f64 = 1, real_f16 = 2 };
                enum { compute_f32 = 68, compute_f64 = 70 };
                enum { no_transpose = 0, default_algorithm = -1 };
                const bool is_f64 = p.type == rocblas_datatype_f64_r;
                const int narrow = p.type == rocblas_datatype_f16_r ? real_f16 : real_f32;
                const int type = is_f64 ? real_f64 : narrow;
                return gemm(handle, no_transpose, no_transpose, p.n, p.n, p.n, p.alpha, p.a, type,
                            p.n, p.b, type, p.n, p.beta, p.c, type, p.n,
                            is_f64 ? compute_f64 : compute_f32, default_algorithm) == 0;
            },
            [=](const Solve& s) {
                enum { lower = 0, stored_diagonal = 0 };
                // 1 is both the right side and the transpose.
                const int turned = s.from_right ? 1 : 0;
                auto* trsm = s.type == rocblas_datatype_f64_r ? dtrsm : strsm;
                return trsm(handle, turned, lower, turned, stored_diagonal, s.m, s.n, s.alpha, s.l,
                            s.order(), s.b, s.m) == 0;
            }};
}

Vendor load_rocblas() {
    // It has our functions' names, so its calls to itself must not bind to ours.
    void* library =
        open_any({"librocblas.so.5", "librocblas.so.4", "librocblas.so"}, RTLD_DEEPBIND);
    auto* create = symbol<decltype(rocblas_create_handle)>(library, "rocblas_create_handle");
    auto* gemm = symbol<decltype(rocblas_gemm_ex)>(library, "rocblas_gemm_ex");
    auto* trsm = symbol<decltype(rocblas_trsm_ex)>(library, "rocblas_trsm_ex");
    rocblas_handle handle = nullptr;
    if (create == nullptr || gemm == nullptr || trsm == nullptr ||
        create(&handle) != rocblas_status_success) {
        return {"rocBLAS", {}, {}};
    }
    return {
        "rocBLAS",
        [=](const Product& p) { return run_product(gemm, handle, p) == rocblas_status_success; },
        [=](const Solve& s) { return run_solve(trsm, handle, s) == rocblas_status_success; }};
}

} // namespace

rocblas_status run_product(decltype(&rocblas_gemm_ex) gemm_ex, rocblas_handle handle,
                           const Product& p) {
    return gemm_ex(handle, rocblas_operation_none, rocblas_operation_none, p.n, p.n, p.n, p.alpha,
                   p.a, p.type, p.n, p.b, p.type, p.n, p.beta, p.c, p.type, p.n, p.c, p.type, p.n,
                   p.compute_type, rocblas_gemm_algo_standard, 0, 0);
}

rocblas_status run_solve(decltype(&rocblas_trsm_ex) trsm_ex, rocblas_handle handle,
                         const Solve& s) {
    return trsm_ex(
        handle, s.from_right ? rocblas_side_right : rocblas_side_left, rocblas_fill_lower,
        s.from_right ? rocblas_operation_transpose : rocblas_operation_none,
        rocblas_diagonal_non_unit, s.m, s.n, s.alpha, s.l, s.order(), s.b, s.m, nullptr, 0, s.type);
}

Vendor load_vendor() {
    const std::string_view backend = forgeblas_backend();
    if (backend == "cpu") {
        return {"vendor", {}, {}};
    }
    return backend == "cuda" ? load_cublas() : load_rocblas();
}
