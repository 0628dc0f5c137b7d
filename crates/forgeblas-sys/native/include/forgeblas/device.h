/* Memory, streams, graphs and events, spelled the same on every backend. The objects are the
 * runtime's own, so these calls mix freely with HIP's or CUDA's. On the cpu backend device memory
 * is host memory, and each call that is not captured finishes before it returns. */
#ifndef FORGEBLAS_DEVICE_H
#define FORGEBLAS_DEVICE_H

#include "types.h"

/* "rocm", "cuda" or "cpu". */
FORGEBLAS_API const char* forgeblas_backend(void);

/* Why this thread's last failed call failed, in words. Valid until its next call. */
FORGEBLAS_API const char* forgeblas_last_error(void);

/* The name of the solution that ran the handle's last GEMM, or "" if it ran no kernel. */
FORGEBLAS_API const char* forgeblas_last_solution(rocblas_handle handle);

/* With no GPU or no driver this succeeds, with a count of 0. */
FORGEBLAS_API rocblas_status forgeblas_device_count(int* count);
/* Chooses this thread's current device. */
FORGEBLAS_API rocblas_status forgeblas_set_device(int device);
FORGEBLAS_API rocblas_status forgeblas_get_device(int* device);
/* Writes the current device's name and target, cut to fit `size` bytes with the final NUL. */
FORGEBLAS_API rocblas_status forgeblas_device_name(char* name, size_t size);

/* Device memory aligned to 256 bytes. Size 0 gives a null pointer. */
FORGEBLAS_API rocblas_status forgeblas_malloc(void** memory, size_t size);
/* Waits for the device, then frees. Null is allowed. */
FORGEBLAS_API rocblas_status forgeblas_free(void* memory);

/* These three are queued on `stream`: synchronize it before the host reads or reuses memory.
 * Either side of a copy may be on the host or the device. */
FORGEBLAS_API rocblas_status forgeblas_memcpy(void* to, const void* from, size_t size,
                                              hipStream_t stream);
/* Copies `count` runs of `size` bytes, whose starts lie a pitch of bytes apart. */
FORGEBLAS_API rocblas_status forgeblas_memcpy_2d(void* to, size_t to_pitch, const void* from,
                                                 size_t from_pitch, size_t size, size_t count,
                                                 hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_memset(void* to, int byte, size_t size, hipStream_t stream);

/* A stream that is ordered with the null stream, as the runtime's default kind is. */
FORGEBLAS_API rocblas_status forgeblas_stream_create(hipStream_t* stream);
FORGEBLAS_API rocblas_status forgeblas_stream_destroy(hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_stream_synchronize(hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_stream_wait_event(hipStream_t stream, hipEvent_t event);

/* Captured work, ready to launch: a hipGraphExec_t or a cudaGraphExec_t. */
typedef struct forgeblas_graph_* forgeblas_graph;

/* Between these two calls, which one thread makes, the work on `stream` is kept instead of run.
 * It must not allocate, free or wait. The null stream cannot be captured, and if `stream` is
 * ordered with it, no thread may use it meanwhile. */
FORGEBLAS_API rocblas_status forgeblas_graph_begin(hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_graph_end(hipStream_t stream, forgeblas_graph* graph);
/* Queues the work again, with the same addresses and host scalars, on any stream. */
FORGEBLAS_API rocblas_status forgeblas_graph_launch(forgeblas_graph graph, hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_graph_destroy(forgeblas_graph graph);

FORGEBLAS_API rocblas_status forgeblas_event_create(hipEvent_t* event);
FORGEBLAS_API rocblas_status forgeblas_event_destroy(hipEvent_t event);
FORGEBLAS_API rocblas_status forgeblas_event_record(hipEvent_t event, hipStream_t stream);
FORGEBLAS_API rocblas_status forgeblas_event_synchronize(hipEvent_t event);
/* Waits for both events. One that was never recorded gives rocblas_status_invalid_value. */
FORGEBLAS_API rocblas_status forgeblas_event_elapsed_ms(float* milliseconds, hipEvent_t start,
                                                        hipEvent_t stop);

/* Waits for the devices and writes the trace that FORGE_TRACE asks for now, instead of at exit.
 * Later work is not traced. With no trace, or no profiler in this build, it does nothing. */
FORGEBLAS_API rocblas_status forgeblas_trace_stop(void);

#endif
