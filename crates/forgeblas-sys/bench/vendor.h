// The GPU vendor's BLAS, loaded at run time so that the benchmark builds and runs without it.
#pragma once

#include <forgeblas/forgeblas.h>

#include <functional>

/// C = A B for square column-major matrices, on the null stream.
struct Product {
    rocblas_datatype type, compute_type;
    int n;
    const void *alpha, *a, *b, *beta;
    void* c;
};

/// Runs a product through a rocblas_gemm_ex: ours, or rocBLAS's.
rocblas_status run_product(decltype(&rocblas_gemm_ex) gemm_ex, rocblas_handle handle,
                           const Product& product);

/// L X = B or, from the right, X L' = B, in place and on the null stream. B is m by n, and is of
/// f32 or f64.
struct Solve {
    rocblas_datatype type;
    bool from_right;
    int m, n;
    const void *alpha, *l;
    void* b;

    int order() const { return from_right ? n : m; }
};

rocblas_status run_solve(decltype(&rocblas_trsm_ex) trsm_ex, rocblas_handle handle,
                         const Solve& solve);

struct Vendor {
    const char* name;
    /// Each returns whether it succeeded, and is empty if the library was not found.
    std::function<bool(const Product&)> gemm;
    std::function<bool(const Solve&)> trsm;
};

Vendor load_vendor();
