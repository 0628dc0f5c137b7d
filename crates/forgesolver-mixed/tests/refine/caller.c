/* Calls both functions of forgesolver-mixed.h, and each kind of refusal. */
#include "../../../forgesolver/tests/solvers/caller.h"

#include <forgesolver-mixed.h>

SYSTEM(d, double, 1)
SYSTEM(z, double, 2)

static rocblas_handle handle;
static rocblas_int iter;
static rocblas_int info;

static rocblas_status solve(rocblas_datatype precision, int order, const double* a, int lda,
                            double* x) {
    return forgesolver_mixed_dgesv(handle, precision, order, 1, a, lda, d_rhs(), ld, x, ld, &iter,
                                   &info);
}

int main(void) {
    const rocblas_datatype single = rocblas_datatype_f32_r;
    OK(rocblas_create_handle(&handle));
    void* x = z_rhs();
    OK(solve(rocblas_datatype_f16_r, n, d_matrix(), ld, x));
    EXPECT(iter > 0 && info == 0 && d_solved(x));
    OK(forgesolver_mixed_zgesv(handle, single, n, 1, z_matrix(), ld, z_rhs(), ld, x, ld, &iter,
                               &info));
    EXPECT(iter > 0 && info == 0 && z_solved(x));

    const double singular[] = {1, 1, 1, 1};
    OK(solve(single, 2, upload(singular, sizeof singular), 2, x));
    EXPECT(iter == -3 && info == 2);
    const double infinite[] = {INFINITY};
    OK(solve(single, 1, upload(infinite, sizeof infinite), 1, x));
    EXPECT(iter == -2 && info == 0);

    EXPECT(solve(rocblas_datatype_i8_r, n, d_matrix(), ld, x) == rocblas_status_invalid_value);
    EXPECT(solve(single, n, d_matrix(), n - 1, x) == rocblas_status_invalid_size);
    EXPECT(solve(single, n, NULL, ld, x) == rocblas_status_invalid_pointer);
    EXPECT(forgesolver_mixed_dgesv(handle, single, 0, 0, x, 1, x, 1, x, 1, NULL, &info) ==
           rocblas_status_invalid_pointer);
    OK(rocblas_destroy_handle(handle));
    puts("ok");
    return 0;
}
