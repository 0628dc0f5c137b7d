/* Mixed-precision iterative refinement. Link with -lforgesolver_mixed -lforgeblas. */
#ifndef FORGESOLVER_MIXED_H
#define FORGESOLVER_MIXED_H

#include <forgeblas/forgeblas.h>

/* Solves A X = B to double precision from LU factors in a lower one, as LAPACK's dsgesv and zcgesv
 * do. The matrices are column-major and on the device; A and B are left as they are, and X overlaps
 * neither. The call has finished when it returns.
 *
 * precision  rocblas_datatype_f32_r for single precision, real or complex. For real matrices also
 *            rocblas_datatype_f16_r, which rounds the factors of the large products to half.
 * iter       on the host. 0 or more: the corrections that were needed. Otherwise X comes from a
 *            factorization in double precision, because: -2, A has no finite norm; -3, it is
 *            singular in the low precision; -31, refinement did not converge.
 * info       on the host. 0, or the place, from 1, of an exact zero pivot in double precision; then
 *            X is unspecified.
 *
 * A bad argument gives rocblas_status_invalid_handle, _invalid_value, _invalid_size or
 * _invalid_pointer. */
FORGEBLAS_API rocblas_status forgesolver_mixed_dgesv(rocblas_handle handle,
                                                     rocblas_datatype precision, rocblas_int n,
                                                     rocblas_int nrhs, const double* a,
                                                     rocblas_int lda, const double* b,
                                                     rocblas_int ldb, double* x, rocblas_int ldx,
                                                     rocblas_int* iter, rocblas_int* info);
FORGEBLAS_API rocblas_status
forgesolver_mixed_zgesv(rocblas_handle handle, rocblas_datatype precision, rocblas_int n,
                        rocblas_int nrhs, const rocblas_double_complex* a, rocblas_int lda,
                        const rocblas_double_complex* b, rocblas_int ldb, rocblas_double_complex* x,
                        rocblas_int ldx, rocblas_int* iter, rocblas_int* info);

#endif
