/* Calls every function of forgesolver.h, and each kind of refusal. */
#include "caller.h"

#include <forgesolver.h>

static rocblas_handle handle;
static rocblas_int* ipiv;
static rocblas_int* info;

/* Reads `info`, and spoils it for the next call. */
static rocblas_int take_info(void) {
    const rocblas_int spoiled = -77;
    rocblas_int value = 0;
    copy(&value, info, sizeof value);
    copy(info, &spoiled, sizeof spoiled);
    return value;
}

#define SOLVES(t, Real, parts)                                                                     \
    SYSTEM(t, Real, parts)                                                                         \
    static void t##_solves(void) {                                                                 \
        void* a = t##_matrix();                                                                    \
        void* b = t##_rhs();                                                                       \
        OK(forgesolver_##t##getrf(handle, n, n, a, ld, ipiv, info));                               \
        OK(forgesolver_##t##getrs(handle, rocblas_operation_none, n, 1, a, ld, ipiv, b, ld));      \
        EXPECT(take_info() == 0 && t##_solved(b));                                                 \
        a = t##_matrix();                                                                          \
        b = t##_rhs();                                                                             \
        OK(forgesolver_##t##potrf(handle, rocblas_fill_upper, n, a, ld, info));                    \
        OK(forgesolver_##t##potrs(handle, rocblas_fill_upper, n, 1, a, ld, b, ld));                \
        EXPECT(take_info() == 0 && t##_solved(b));                                                 \
        a = t##_matrix();                                                                          \
        b = t##_rhs();                                                                             \
        void* tau = t##_rhs();                                                                     \
        OK(forgesolver_##t##geqrf(handle, n, n, a, ld, tau));                                      \
        OK(forgesolver_##t##apply_q(handle, rocblas_operation_conjugate_transpose, n, 1, n, a, ld, \
                                    tau, b, ld));                                                  \
        OK(forgesolver_##t##apply_q(handle, rocblas_operation_none, n, 1, n, a, ld, tau, b, ld));  \
        OK(forgesolver_##t##geqrs(handle, n, n, 1, a, ld, tau, b, ld, info));                      \
        EXPECT(take_info() == 0 && t##_solved(b));                                                 \
    }

SOLVES(s, float, 1)
SOLVES(d, double, 1)
SOLVES(c, float, 2)
SOLVES(z, double, 2)

static void reports_info(void) {
    const double singular[] = {1, 1, 1, 1};
    const double triangle[] = {1, 0, 1, 0};
    OK(forgesolver_dgetrf(handle, 2, 2, upload(singular, sizeof singular), 2, ipiv, info));
    EXPECT(take_info() == 2);
    OK(forgesolver_dpotrf(handle, rocblas_fill_lower, 2, upload(singular, sizeof singular), 2,
                          info));
    EXPECT(take_info() == 2);
    OK(forgesolver_dgeqrs(handle, 2, 2, 1, upload(triangle, sizeof triangle), 2, d_rhs(), d_rhs(),
                          2, info));
    EXPECT(take_info() == 2);
    OK(forgesolver_dgetrf(handle, 0, 3, NULL, 1, NULL, info));
    EXPECT(take_info() == 0);
}

static void refuses_bad_arguments(void) {
    void* a = z_matrix();
    EXPECT(forgesolver_dgetrf(NULL, n, n, a, ld, ipiv, info) == rocblas_status_invalid_handle);
    EXPECT(forgesolver_dgetrf(handle, -1, n, a, ld, ipiv, info) == rocblas_status_invalid_size);
    EXPECT(forgesolver_dgetrf(handle, n, n, a, n - 1, ipiv, info) == rocblas_status_invalid_size);
    EXPECT(forgesolver_dgetrf(handle, n, n, NULL, ld, ipiv, info) ==
           rocblas_status_invalid_pointer);
    EXPECT(forgesolver_dgetrf(handle, n, n, a, ld, NULL, info) == rocblas_status_invalid_pointer);
    EXPECT(forgesolver_dgetrf(handle, 0, 0, a, ld, ipiv, NULL) == rocblas_status_invalid_pointer);
    EXPECT(forgesolver_dpotrf(handle, rocblas_fill_full, n, a, ld, info) ==
           rocblas_status_invalid_value);
    EXPECT(forgesolver_dgetrs(handle, 0, n, 1, a, ld, ipiv, a, ld) == rocblas_status_invalid_value);
    EXPECT(forgesolver_zapply_q(handle, rocblas_operation_transpose, n, 1, n, a, ld, a, a, ld) ==
           rocblas_status_invalid_value);
    EXPECT(forgesolver_dapply_q(handle, rocblas_operation_none, 2, 1, 3, a, ld, a, a, ld) ==
           rocblas_status_invalid_size);
    EXPECT(forgesolver_dgeqrs(handle, 2, 3, 1, a, ld, a, a, ld, info) ==
           rocblas_status_invalid_size);

    size_t size = 1;
    OK(rocblas_start_device_memory_size_query(handle));
    EXPECT(forgesolver_dgetrf(handle, n, n, a, ld, ipiv, info) == rocblas_status_size_unchanged);
    OK(rocblas_stop_device_memory_size_query(handle, &size));
    EXPECT(size == 0 && take_info() == -77);
}

static void ignores_pivots_outside_the_matrix(void) {
    const double identity[] = {1, 0, 0, 1};
    const rocblas_int wild[] = {1 << 30, -5};
    double x[] = {3, 4};
    void* b = upload(x, sizeof x);
    OK(forgesolver_dgetrs(handle, rocblas_operation_none, 2, 1, upload(identity, sizeof identity),
                          2, upload(wild, sizeof wild), b, 2));
    copy(x, b, sizeof x);
    EXPECT(x[0] == 3 && x[1] == 4);
}

int main(void) {
    const rocblas_int ones[n] = {1};
    rocblas_pointer_mode mode = rocblas_pointer_mode_device;
    OK(rocblas_create_handle(&handle));
    OK(rocblas_set_pointer_mode(handle, mode));
    ipiv = upload(ones, sizeof ones);
    info = upload(ones, sizeof ones[0]);
    s_solves();
    d_solves();
    c_solves();
    z_solves();
    reports_info();
    refuses_bad_arguments();
    ignores_pivots_outside_the_matrix();
    OK(rocblas_get_pointer_mode(handle, &mode));
    EXPECT(mode == rocblas_pointer_mode_device);
    OK(rocblas_destroy_handle(handle));
    puts("ok");
    return 0;
}
