/* A few products from C. With rocBLAS's own header included first, the rocblas_* calls use that. */
#include <forgeblas/forgeblas.h>
#include <stdio.h>
#include <stdlib.h>

static void check(rocblas_status status) {
    if (status != rocblas_status_success) {
        fprintf(stderr, "%s: %s\n", rocblas_status_to_string(status), forgeblas_last_error());
        exit(1);
    }
}

static void copy(void* to, const void* from, size_t size) {
    check(forgeblas_memcpy(to, from, size, NULL));
    check(forgeblas_stream_synchronize(NULL));
}

static void* upload(const void* from, size_t size) {
    void* memory = NULL;
    check(forgeblas_malloc(&memory, size));
    copy(memory, from, size);
    return memory;
}

static void print(const char* label, const float* on_device) {
    float c[4];
    copy(c, on_device, sizeof c);
    printf("%s %g %g %g %g\n", label, c[0], c[1], c[2], c[3]);
}

int main(void) {
    const rocblas_operation none = rocblas_operation_none;
    rocblas_handle handle = NULL;
    check(rocblas_create_handle(&handle));

    const float one = 1, zero = 0, before[] = {-1, -1, -1, -1};
    const float* a = upload((float[]){1, 3, 2, 4}, 4 * sizeof(float));
    const float* b = upload((float[]){5, 7, 6, 8}, 4 * sizeof(float));
    float* c = upload(before, sizeof before);
    check(rocblas_sgemm(handle, none, none, 2, 2, 2, &one, a, 2, b, 2, &zero, c, 2));
    print("sgemm", c);

    rocblas_double_complex z[] = {{1, 2}, {3, 4}, {0, 0}};
    const rocblas_double_complex z_one = {1, 0}, z_zero = {0, 0};
    rocblas_double_complex* device_z = upload(z, sizeof z);
    check(rocblas_zgemm_64(handle, rocblas_operation_conjugate_transpose, none, 1, 1, 1, &z_one,
                           device_z, 1, device_z + 1, 1, &z_zero, device_z + 2, 1));
    copy(z, device_z, sizeof z);
    printf("zgemm %g%+gi\n", z[2].x, z[2].y);

    const rocblas_datatype i8 = rocblas_datatype_i8_r, i32 = rocblas_datatype_i32_r;
    int32_t sum = 4, alpha = 2, beta = 3;
    const int8_t* bytes = upload((int8_t[]){1, -2, 3, -4}, 4);
    int32_t* device_sum = upload(&sum, sizeof sum);
    check(rocblas_gemm_ex(handle, none, none, 1, 1, 4, &alpha, bytes, i8, 1, bytes, i8, 4, &beta,
                          device_sum, i32, 1, device_sum, i32, 1, i32, rocblas_gemm_algo_standard,
                          0, rocblas_gemm_flags_none));
    copy(&sum, device_sum, sizeof sum);
    printf("gemm_ex %d\n", sum);

    copy(c, before, sizeof before);
    check(rocblas_sgemmt(handle, rocblas_fill_lower, none, none, 2, 2, &one, a, 2, b, 2, &zero, c,
                         2));
    print("gemmt", c);

    int32_t id = -1;
    check(forgeblas_xgemm(rocblas_datatype_f32_r, forgeblas_order_column_major, none, none, 2, 2, 2,
                          &one, b, 0, 2, a, 0, 2, &zero, c, 0, 2, NULL, 0, 0, NULL, 0, NULL, NULL,
                          &id));
    print("plan", c);
    check(rocblas_destroy_handle(handle));
    return 0;
}
