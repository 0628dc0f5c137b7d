/* The handle (the stream, modes, events and workspace that GEMM calls use) and rocBLAS's helpers.
 * One thread at a time may use a handle. A null handle gives rocblas_status_invalid_handle. */
#ifndef FORGEBLAS_HANDLE_H
#define FORGEBLAS_HANDLE_H

#include "types.h"

/* Makes a handle for the current device. With no GPU: rocblas_status_arch_mismatch. */
FORGEBLAS_API rocblas_status rocblas_create_handle(rocblas_handle* handle);
FORGEBLAS_API rocblas_status rocblas_destroy_handle(rocblas_handle handle);

FORGEBLAS_API rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream);
FORGEBLAS_API rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream);

FORGEBLAS_API rocblas_status rocblas_set_pointer_mode(rocblas_handle handle,
                                                      rocblas_pointer_mode mode);
FORGEBLAS_API rocblas_status rocblas_get_pointer_mode(rocblas_handle handle,
                                                      rocblas_pointer_mode* mode);

/* Stored for callers that set it. Results are repeatable in either mode. */
FORGEBLAS_API rocblas_status rocblas_set_atomics_mode(rocblas_handle handle,
                                                      rocblas_atomics_mode mode);
FORGEBLAS_API rocblas_status rocblas_get_atomics_mode(rocblas_handle handle,
                                                      rocblas_atomics_mode* mode);

/* Stored too. It allows f32 products a lower precision, which no kernel here takes up. */
FORGEBLAS_API rocblas_status rocblas_set_math_mode(rocblas_handle handle, rocblas_math_mode mode);
FORGEBLAS_API rocblas_status rocblas_get_math_mode(rocblas_handle handle, rocblas_math_mode* mode);

/* Each later GEMM or TRSM records `start` before its first kernel and `stop` after its last.
 * Either may be null. */
FORGEBLAS_API rocblas_status rocblas_set_start_stop_events(rocblas_handle handle, hipEvent_t start,
                                                           hipEvent_t stop);

/* Between these two calls a GEMM or TRSM runs nothing, and returns rocblas_status_size_increased or
 * rocblas_status_size_unchanged. `size` is the most workspace that any of them would use. */
FORGEBLAS_API rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle);
FORGEBLAS_API rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle,
                                                                   size_t* size);
FORGEBLAS_API bool rocblas_is_device_memory_size_query(rocblas_handle handle);

/* Lends the handle device memory. Null or size 0 lets the handle manage its own again. */
FORGEBLAS_API rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory,
                                                   size_t size);
/* Has the handle allocate a workspace of a fixed size. Size 0 lets it grow on demand again. */
FORGEBLAS_API rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t size);
FORGEBLAS_API rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* size);
/* Whether the workspace grows on demand. */
FORGEBLAS_API bool rocblas_is_managing_device_memory(rocblas_handle handle);

/* Copies to (set) and from (get) the device, which are done when they return. A step and a leading
 * dimension count elements of `element_size` bytes. */
FORGEBLAS_API rocblas_status rocblas_set_vector(rocblas_int n, rocblas_int element_size,
                                                const void* from, rocblas_int from_step, void* to,
                                                rocblas_int to_step);
FORGEBLAS_API rocblas_status rocblas_get_vector(rocblas_int n, rocblas_int element_size,
                                                const void* from, rocblas_int from_step, void* to,
                                                rocblas_int to_step);
FORGEBLAS_API rocblas_status rocblas_set_matrix(rocblas_int rows, rocblas_int columns,
                                                rocblas_int element_size, const void* from,
                                                rocblas_int from_ld, void* to, rocblas_int to_ld);
FORGEBLAS_API rocblas_status rocblas_get_matrix(rocblas_int rows, rocblas_int columns,
                                                rocblas_int element_size, const void* from,
                                                rocblas_int from_ld, void* to, rocblas_int to_ld);

/* The same copies, only queued on `stream`. */
FORGEBLAS_API rocblas_status rocblas_set_vector_async(rocblas_int n, rocblas_int element_size,
                                                      const void* from, rocblas_int from_step,
                                                      void* to, rocblas_int to_step,
                                                      hipStream_t stream);
FORGEBLAS_API rocblas_status rocblas_get_vector_async(rocblas_int n, rocblas_int element_size,
                                                      const void* from, rocblas_int from_step,
                                                      void* to, rocblas_int to_step,
                                                      hipStream_t stream);
FORGEBLAS_API rocblas_status rocblas_set_matrix_async(rocblas_int rows, rocblas_int columns,
                                                      rocblas_int element_size, const void* from,
                                                      rocblas_int from_ld, void* to,
                                                      rocblas_int to_ld, hipStream_t stream);
FORGEBLAS_API rocblas_status rocblas_get_matrix_async(rocblas_int rows, rocblas_int columns,
                                                      rocblas_int element_size, const void* from,
                                                      rocblas_int from_ld, void* to,
                                                      rocblas_int to_ld, hipStream_t stream);

/* The name of the enumerator. */
FORGEBLAS_API const char* rocblas_status_to_string(rocblas_status status);

/* Starts the runtime now, so that the first GEMM need not. */
FORGEBLAS_API void rocblas_initialize(void);

#endif
