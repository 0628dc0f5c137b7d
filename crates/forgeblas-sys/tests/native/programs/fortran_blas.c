/* GEMM and TRSM under their Fortran names, on the cpu backend. Preloaded, it puts forgeblas in the
 * place of the library that Netlib's testers were linked with.
 *
 * With FAULTY defined it takes every diagonal for a stored one, which the testers must notice. */
#include <forgeblas/forgeblas.h>
#include <stdlib.h>

/* The tester's own, which notes the routine and the position of the bad argument. */
void xerbla_(const char* routine, const int* position, size_t routine_length);

static rocblas_handle handle(void) {
    static rocblas_handle shared;
    if (!shared && rocblas_create_handle(&shared)) {
        abort();
    }
    return shared;
}

/* The enumerator for a letter, where `letters` lists those from `first` on. Else 0, which is none.
 */
static int code(const char* letter, const char* letters, int first) {
    for (int i = 0; letters[i]; ++i) {
        if (letters[i] == *letter) {
            return first + i;
        }
    }
    return 0;
}

static int operation(const char* letter) {
    return code(letter, "NTC", rocblas_operation_none);
}

/* forgeblas alone decides whether a call is refused. Its status names no argument, so this finds
 * the first that `is_bad` marks. The first `letters` of them are enumerators. */
static void report(const char* routine, rocblas_status status, int letters, const bool is_bad[13]) {
    if (status == rocblas_status_success) {
        return;
    }
    int position = 1;
    while (position < 13 && !is_bad[position - 1]) {
        ++position;
    }
    if (status !=
        (position <= letters ? rocblas_status_invalid_value : rocblas_status_invalid_size)) {
        abort();
    }
    xerbla_(routine, &position, 6);
}

#ifdef FAULTY
#define DIAGONAL(letter) code(*(letter) == 'U' ? "N" : (letter), "N", rocblas_diagonal_non_unit)
#else
#define DIAGONAL(letter) code(letter, "NU", rocblas_diagonal_non_unit)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */
#define DEFINE(x, X, T)                                                                            \
    void x##gemm_(const char* trans_a, const char* trans_b, const int* m, const int* n,            \
                  const int* k, const T* alpha, const T* a, const int* lda, const T* b,            \
                  const int* ldb, const T* beta, T* c, const int* ldc) {                           \
        const int op_a = operation(trans_a), op_b = operation(trans_b);                            \
        const bool is_bad[13] = {!op_a, !op_b, *m < 0, *n < 0, *k < 0,                             \
                                 [7] = *lda < (*trans_a == 'N' ? *m : *k),                         \
                                 [9] = *ldb < (*trans_b == 'N' ? *k : *n), [12] = *ldc < *m};      \
        report(#X "GEMM ", rocblas_##x##gemm(handle(), op_a, op_b, *m, *n, *k, alpha, a, *lda,     \
                                             b, *ldb, beta, c, *ldc), 2, is_bad);                  \
    }                                                                                              \
    void x##trsm_(const char* side, const char* uplo, const char* trans, const char* diag,         \
                  const int* m, const int* n, const T* alpha, const T* a, const int* lda, T* b,    \
                  const int* ldb) {                                                                \
        const int from = code(side, "LR", rocblas_side_left), op = operation(trans);               \
        const int fill = code(uplo, "UL", rocblas_fill_upper), diagonal = DIAGONAL(diag);          \
        const bool is_bad[13] = {!from, !fill, !op, !diagonal, *m < 0, *n < 0,                     \
                                 [8] = *lda < (*side == 'L' ? *m : *n), [10] = *ldb < *m};         \
        report(#X "TRSM ", rocblas_##x##trsm(handle(), from, fill, op, diagonal, *m, *n, alpha,    \
                                             a, *lda, b, *ldb), 4, is_bad);                        \
    }
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE(s, S, float)
DEFINE(d, D, double)
DEFINE(c, C, rocblas_float_complex)
DEFINE(z, Z, rocblas_double_complex)
