/* LU, Cholesky and QR on libforgeblas. Link with -lforgesolver -lforgeblas.
 *
 * Arguments mean what they do in LAPACK, and matrices are column-major. Every pointer, `info`
 * included, is to device memory. Work goes to the handle's stream; a call may wait for the device.
 *
 * A singular or indefinite matrix is reported in `info`, and the call succeeds. A bad argument
 * gives rocblas_status_invalid_handle, _invalid_value, _invalid_size or _invalid_pointer, and
 * nothing is written. An array with no element may be null. */
#ifndef FORGESOLVER_H
#define FORGESOLVER_H

#include <forgeblas/forgeblas.h>

/* P A = L U with partial pivoting, in place. `ipiv` gets min(m, n) rows, counted from 1.
 * `info` gets 0, or the place of the first exact zero on the diagonal of U. */
FORGEBLAS_API rocblas_status forgesolver_sgetrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                float* a, rocblas_int lda, rocblas_int* ipiv,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_dgetrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                double* a, rocblas_int lda, rocblas_int* ipiv,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_cgetrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_float_complex* a, rocblas_int lda,
                                                rocblas_int* ipiv, rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_zgetrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_double_complex* a, rocblas_int lda,
                                                rocblas_int* ipiv, rocblas_int* info);

/* Overwrites B with the solution of op(A) X = B, given what getrf made of A. */
FORGEBLAS_API rocblas_status forgesolver_sgetrs(rocblas_handle handle, rocblas_operation trans,
                                                rocblas_int n, rocblas_int nrhs, const float* a,
                                                rocblas_int lda, const rocblas_int* ipiv, float* b,
                                                rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_dgetrs(rocblas_handle handle, rocblas_operation trans,
                                                rocblas_int n, rocblas_int nrhs, const double* a,
                                                rocblas_int lda, const rocblas_int* ipiv, double* b,
                                                rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_cgetrs(rocblas_handle handle, rocblas_operation trans,
                                                rocblas_int n, rocblas_int nrhs,
                                                const rocblas_float_complex* a, rocblas_int lda,
                                                const rocblas_int* ipiv, rocblas_float_complex* b,
                                                rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_zgetrs(rocblas_handle handle, rocblas_operation trans,
                                                rocblas_int n, rocblas_int nrhs,
                                                const rocblas_double_complex* a, rocblas_int lda,
                                                const rocblas_int* ipiv, rocblas_double_complex* b,
                                                rocblas_int ldb);

/* A = L L^H or U^H U, in place. The other triangle is neither read nor written.
 * `info` gets 0, or the order of the first leading minor that is not positive. */
FORGEBLAS_API rocblas_status forgesolver_spotrf(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, float* a, rocblas_int lda,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_dpotrf(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, double* a, rocblas_int lda,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_cpotrf(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_float_complex* a,
                                                rocblas_int lda, rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_zpotrf(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_double_complex* a,
                                                rocblas_int lda, rocblas_int* info);

/* Overwrites B with the solution of A X = B, given what potrf made of A. */
FORGEBLAS_API rocblas_status forgesolver_spotrs(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_int nrhs, const float* a,
                                                rocblas_int lda, float* b, rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_dpotrs(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_int nrhs, const double* a,
                                                rocblas_int lda, double* b, rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_cpotrs(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_int nrhs,
                                                const rocblas_float_complex* a, rocblas_int lda,
                                                rocblas_float_complex* b, rocblas_int ldb);
FORGEBLAS_API rocblas_status forgesolver_zpotrs(rocblas_handle handle, rocblas_fill uplo,
                                                rocblas_int n, rocblas_int nrhs,
                                                const rocblas_double_complex* a, rocblas_int lda,
                                                rocblas_double_complex* b, rocblas_int ldb);

/* A = Q R by Householder reflections, in place. `tau` gets min(m, n) weights. */
FORGEBLAS_API rocblas_status forgesolver_sgeqrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                float* a, rocblas_int lda, float* tau);
FORGEBLAS_API rocblas_status forgesolver_dgeqrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                double* a, rocblas_int lda, double* tau);
FORGEBLAS_API rocblas_status forgesolver_cgeqrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_float_complex* a, rocblas_int lda,
                                                rocblas_float_complex* tau);
FORGEBLAS_API rocblas_status forgesolver_zgeqrf(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_double_complex* a, rocblas_int lda,
                                                rocblas_double_complex* tau);

/* Overwrites the m x n matrix C with Q C or Q^H C, for the first k reflectors that geqrf made:
 * ormqr or unmqr from the left. The complex forms refuse rocblas_operation_transpose. */
FORGEBLAS_API rocblas_status forgesolver_sapply_q(rocblas_handle handle, rocblas_operation trans,
                                                  rocblas_int m, rocblas_int n, rocblas_int k,
                                                  const float* a, rocblas_int lda, const float* tau,
                                                  float* c, rocblas_int ldc);
FORGEBLAS_API rocblas_status forgesolver_dapply_q(rocblas_handle handle, rocblas_operation trans,
                                                  rocblas_int m, rocblas_int n, rocblas_int k,
                                                  const double* a, rocblas_int lda,
                                                  const double* tau, double* c, rocblas_int ldc);
FORGEBLAS_API rocblas_status forgesolver_capply_q(rocblas_handle handle, rocblas_operation trans,
                                                  rocblas_int m, rocblas_int n, rocblas_int k,
                                                  const rocblas_float_complex* a, rocblas_int lda,
                                                  const rocblas_float_complex* tau,
                                                  rocblas_float_complex* c, rocblas_int ldc);
FORGEBLAS_API rocblas_status forgesolver_zapply_q(rocblas_handle handle, rocblas_operation trans,
                                                  rocblas_int m, rocblas_int n, rocblas_int k,
                                                  const rocblas_double_complex* a, rocblas_int lda,
                                                  const rocblas_double_complex* tau,
                                                  rocblas_double_complex* c, rocblas_int ldc);

/* Overwrites the first n rows of B with the X that minimises |A X - B|, given what geqrf made of A,
 * for m >= n. `info` gets 0, or the place of the first exact zero on the diagonal of R; then B is
 * left as it was. */
FORGEBLAS_API rocblas_status forgesolver_sgeqrs(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_int nrhs, const float* a, rocblas_int lda,
                                                const float* tau, float* b, rocblas_int ldb,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_dgeqrs(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_int nrhs, const double* a, rocblas_int lda,
                                                const double* tau, double* b, rocblas_int ldb,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_cgeqrs(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_int nrhs, const rocblas_float_complex* a,
                                                rocblas_int lda, const rocblas_float_complex* tau,
                                                rocblas_float_complex* b, rocblas_int ldb,
                                                rocblas_int* info);
FORGEBLAS_API rocblas_status forgesolver_zgeqrs(rocblas_handle handle, rocblas_int m, rocblas_int n,
                                                rocblas_int nrhs, const rocblas_double_complex* a,
                                                rocblas_int lda, const rocblas_double_complex* tau,
                                                rocblas_double_complex* b, rocblas_int ldb,
                                                rocblas_int* info);

#endif
