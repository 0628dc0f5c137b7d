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

struct Vendor {
    const char* name;
    /// Returns whether it succeeded. Empty if the library was not found.
    std::function<bool(const Product&)> gemm;
};

Vendor load_vendor();
