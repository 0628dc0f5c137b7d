// Asks rocBLAS, or a library with its ABI, for products of several types and sizes.

#include <hip/hip_runtime_api.h>

#include <stdio.h>

enum { none = 111, transpose = 112, f16 = 150, f32 = 151, f64 = 152, c32 = 154 };

int rocblas_create_handle(void** handle);
int rocblas_gemm_ex(void* handle, int op_a, int op_b, int m, int n, int k, const void* alpha,
                    const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                    const void* beta, const void* c, int c_type, int ldc, void* d, int d_type,
                    int ldd, int compute_type, int algorithm, int solution, unsigned flags);

int main(void) {
    static const struct {
        int type, compute_type, op_a, m, n, k;
    } products[] = {
        {f32, f32, none, 1024, 1024, 1024},   {f32, f32, none, 33, 17, 4099},
        {f64, f64, transpose, 512, 512, 512}, {f16, f32, none, 2048, 256, 256},
        {c32, c32, none, 100, 100, 100},
    };
    const float single[2] = {2, 0};
    const double twofold = 2;
    const size_t size = (size_t)1 << 26;
    void* handle = NULL;
    char* memory = NULL;
    if (rocblas_create_handle(&handle) != 0 || hipMalloc((void**)&memory, 3 * size) != hipSuccess) {
        return 1;
    }
    for (size_t at = 0; at < sizeof products / sizeof *products; at++) {
        const int type = products[at].type, op_a = products[at].op_a;
        const int m = products[at].m, n = products[at].n, k = products[at].k;
        const void* scalar = type == f64 ? (const void*)&twofold : single;
        char *a = memory, *b = a + size, *c = b + size;
        const int status = rocblas_gemm_ex(handle, op_a, none, m, n, k, scalar, a, type,
                                           op_a == none ? m : k, b, type, k, scalar, c, type, m, c,
                                           type, m, products[at].compute_type, 0, 0, 0);
        if (status != 0) {
            fprintf(stderr, "error: product %zu has status %d\n", at, status);
            return 1;
        }
    }
}
