// Multiplies by a triangle, and solves to undo it. Its memory suits the cpu backend only.
#include <rocblas/rocblas.h>

#include <cstdio>

int main() {
    const float l[] = {2, 1, 0, 4}, x[] = {1, 2, 3, 4}, one = 1, zero = 0;
    float b[4] = {};
    const auto print = [&] { std::printf("%g %g %g %g\n", b[0], b[1], b[2], b[3]); };
    constexpr auto none = rocblas_operation_none;
    rocblas_handle handle = nullptr;
    if (rocblas_create_handle(&handle) != rocblas_status_success ||
        rocblas_sgemm(handle, none, none, 2, 2, 2, &one, l, 2, x, 2, &zero, b, 2) !=
            rocblas_status_success) {
        return 1;
    }
    print();
    if (rocblas_strsm(handle, rocblas_side_left, rocblas_fill_lower, none,
                      rocblas_diagonal_non_unit, 2, 2, &one, l, 2, b,
                      2) != rocblas_status_success) {
        return 1;
    }
    print();
    return rocblas_destroy_handle(handle);
}
