/* What a GPU build answers on a machine with no GPU. */
#include <forgeblas/forgeblas.h>
#include <stdio.h>

/* `~fallback` lacks it. */
#pragma weak forgeblas_xgemm

int main(void) {
    int count = -1;
    int32_t id = -1;
    float x = 2;
    void* memory = NULL;
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    rocblas_handle handle = NULL;
    const rocblas_operation none = rocblas_operation_none;
    const rocblas_status no_gpu = rocblas_status_arch_mismatch;

    rocblas_initialize();
    if (forgeblas_device_count(&count) != rocblas_status_success ||
        forgeblas_malloc(&memory, 4) != no_gpu || forgeblas_stream_create(&stream) != no_gpu ||
        forgeblas_event_create(&event) != no_gpu || rocblas_create_handle(&handle) != no_gpu ||
        handle != NULL) {
        return 1;
    }
    if (forgeblas_xgemm != NULL &&
        forgeblas_xgemm(rocblas_datatype_f32_r, forgeblas_order_row_major, none, none, 1, 1, 1, &x,
                        &x, 0, 1, &x, 0, 1, &x, &x, 0, 1, NULL, 0, 0, NULL, 0, NULL, NULL,
                        &id) != no_gpu) {
        return 2;
    }
    printf("%d devices\n%s\n", count, forgeblas_last_error());
    return 0;
}
