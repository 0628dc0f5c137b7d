/* What the C callers of both solver libraries share. */
#include <forgeblas/forgeblas.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == rocblas_status_success)

static void expect(bool holds, const char* text, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, text);
        exit(1);
    }
}

static void copy(void* to, const void* from, size_t size) {
    OK(forgeblas_memcpy(to, from, size, NULL));
    OK(forgeblas_stream_synchronize(NULL));
}

/* The program is short, and leaves freeing to its end. */
static void* upload(const void* values, size_t size) {
    void* memory = NULL;
    OK(forgeblas_malloc(&memory, size));
    copy(memory, values, size);
    return memory;
}

/* Enough rows to need GEMM, and a leading dimension with padding. */
enum { n = 40, ld = 43 };

/* Symmetric and diagonally dominant. */
static int entry(int row, int col) {
    return row == col ? 2 * n : (row * col + row + col) % 3 - 1;
}

/* Defines a system for numbers of `parts` reals, whose solution is 1, 2, 3, ... */
#define SYSTEM(prefix, Real, parts)                                                                \
    static void* prefix##_matrix(void) {                                                           \
        Real a[n][ld][parts] = {{{0}}};                                                            \
        for (int at = 0; at < n * n; ++at) {                                                       \
            a[at / n][at % n][0] = (Real)entry(at % n, at / n);                                    \
        }                                                                                          \
        return upload(a, sizeof a);                                                                \
    }                                                                                              \
    static void* prefix##_rhs(void) {                                                              \
        Real b[ld][parts] = {{0}};                                                                 \
        for (int at = 0; at < n * n; ++at) {                                                       \
            const int term = entry(at % n, at / n) * (at / n + 1);                                 \
            b[at % n][0] += (Real)term;                                                            \
        }                                                                                          \
        return upload(b, sizeof b);                                                                \
    }                                                                                              \
    static bool prefix##_solved(const void* device) {                                              \
        Real x[n][parts];                                                                          \
        copy(x, device, sizeof x);                                                                 \
        const double tolerance = sizeof(Real) == sizeof(float) ? 1e-4 : 1e-12;                     \
        bool close = true;                                                                         \
        for (int row = 0; row < n; ++row) {                                                        \
            close &= fabs((double)x[row][0] - (row + 1)) < tolerance;                              \
        }                                                                                          \
        return close;                                                                              \
    }
