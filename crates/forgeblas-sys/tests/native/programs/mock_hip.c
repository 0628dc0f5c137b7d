/* Stands in for the HIP runtime, and prints the launches that a rocm build makes. */
#define __HIP_PLATFORM_AMD__ /* NOLINT(bugprone-reserved-identifier): HIP's header asks for it */
#include <forgeblas/forgeblas.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>

static char events[2], stream;
static bool capturing;

static const char* name_of(hipEvent_t event) {
    if (event == NULL) {
        return "-";
    }
    return (char*)event == &events[0] ? "start" : "stop";
}

/* NOLINTBEGIN(misc-unused-parameters): C99 has no unnamed parameters */
#pragma GCC diagnostic ignored "-Wunused-parameter"

hipError_t hipGetDevice(int* device) {
    *device = 0;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    properties->multiProcessorCount = 104;
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t on, hipStreamCaptureStatus* status) {
    *status = capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t on) {
    printf(" record(%s)", name_of(event));
    return hipSuccess;
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes, hipStream_t on) {
    printf(" launch(%u)", grid.z);
    return (char*)on == &stream ? hipSuccess : hipErrorInvalidHandle;
}

hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              size_t shared_bytes, hipStream_t on, hipEvent_t start,
                              hipEvent_t stop, int flags) {
    printf(" launch(%u %s %s)", grid.z, name_of(start), name_of(stop));
    return (char*)on == &stream ? hipSuccess : hipErrorInvalidHandle;
}

/* NOLINTEND(misc-unused-parameters) */

static void gemm(rocblas_handle handle, const char* label, int k, int batch_count) {
    float x = 2;
    printf("%s:", label);
    const rocblas_status status =
        rocblas_sgemm_strided_batched(handle, rocblas_operation_none, rocblas_operation_none, 8, 8,
                                      k, &x, &x, 8, 0, &x, k, 0, &x, &x, 8, 64, batch_count);
    printf(" %u\n", status);
}

int main(void) {
    static char workspace[4096];
    rocblas_handle handle = NULL;
    rocblas_create_handle(&handle);
    rocblas_set_stream(handle, (hipStream_t)&stream);
    gemm(handle, "untimed", 8, 1);
    rocblas_set_start_stop_events(handle, (hipEvent_t)&events[0], (hipEvent_t)&events[1]);
    gemm(handle, "timed", 8, 1);
    gemm(handle, "three grids", 8, 2 * 65535 + 1);
    capturing = true;
    gemm(handle, "captured", 512, 1);
    rocblas_set_workspace(handle, workspace, sizeof workspace);
    gemm(handle, "captured with a workspace", 512, 1);
    return 0;
}
