// <forgeblas/device.h> and rocBLAS's copies: the runtime layer, with its arguments checked.

#include "status.h"

#include <forge/trace.h>

#include <stdio.h>

using forgeblas::fail;
using forgeblas::null_argument;
using forgeblas::report;

const char* forgeblas_backend() {
    return forge::backend_name();
}

rocblas_status forgeblas_device_count(int* count) {
    if (count == nullptr) {
        return null_argument();
    }
    *count = forge::device_count();
    return rocblas_status_success;
}

rocblas_status forgeblas_set_device(int device) {
    return report(forge::set_device(device));
}

rocblas_status forgeblas_get_device(int* device) {
    return device != nullptr ? report(forge::get_device(*device)) : null_argument();
}

rocblas_status forgeblas_device_name(char* name, size_t size) {
    if (name == nullptr) {
        return null_argument();
    }
    int device = 0;
    forge::DeviceInfo info{};
    FORGEBLAS_TRY(report(forge::get_device(device)));
    FORGEBLAS_TRY(report(forge::device_info(device, info)));
    snprintf(name, size, "%s (%s)", info.name, info.target);
    return rocblas_status_success;
}

rocblas_status forgeblas_malloc(void** memory, size_t size) {
    if (memory == nullptr) {
        return null_argument();
    }
    *memory = nullptr;
    return size != 0 ? report(forge::allocate(*memory, size)) : rocblas_status_success;
}

rocblas_status forgeblas_free(void* memory) {
    return memory != nullptr ? report(forge::release(memory)) : rocblas_status_success;
}

rocblas_status forgeblas_memcpy(void* to, const void* from, size_t size, hipStream_t stream) {
    return forgeblas_memcpy_2d(to, size, from, size, size, 1, stream);
}

rocblas_status forgeblas_memcpy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                   size_t size, size_t count, hipStream_t stream) {
    if (size == 0 || count == 0) {
        return rocblas_status_success;
    }
    if (to == nullptr || from == nullptr) {
        return null_argument();
    }
    if (to_pitch < size || from_pitch < size) {
        return fail(rocblas_status_invalid_size, "a pitch is less than the size of one run");
    }
    // The runtimes limit a pitch to 2 GiB, which a plain copy escapes.
    if (count == 1 || (to_pitch == size && from_pitch == size)) {
        return report(forge::copy(to, from, size * count, stream));
    }
    return report(forge::copy_2d(to, to_pitch, from, from_pitch, size, count, stream));
}

rocblas_status rocblas_set_matrix_async(rocblas_int rows, rocblas_int columns,
                                        rocblas_int element_size, const void* from,
                                        rocblas_int from_ld, void* to, rocblas_int to_ld,
                                        hipStream_t stream) {
    if (rows == 0 || columns == 0) {
        return rocblas_status_success;
    }
    if (rows < 0 || columns < 0 || element_size <= 0 || from_ld < rows || to_ld < rows) {
        return fail(rocblas_status_invalid_size, "a size, step or leading dimension is too small");
    }
    const size_t bytes = element_size;
    return forgeblas_memcpy_2d(to, to_ld * bytes, from, from_ld * bytes, rows * bytes, columns,
                               stream);
}

rocblas_status rocblas_get_matrix_async(rocblas_int rows, rocblas_int columns,
                                        rocblas_int element_size, const void* from,
                                        rocblas_int from_ld, void* to, rocblas_int to_ld,
                                        hipStream_t stream) {
    // The runtime tells the direction from the addresses.
    return rocblas_set_matrix_async(rows, columns, element_size, from, from_ld, to, to_ld, stream);
}

rocblas_status rocblas_set_vector_async(rocblas_int n, rocblas_int element_size, const void* from,
                                        rocblas_int from_step, void* to, rocblas_int to_step,
                                        hipStream_t stream) {
    return rocblas_set_matrix_async(1, n, element_size, from, from_step, to, to_step, stream);
}

rocblas_status rocblas_get_vector_async(rocblas_int n, rocblas_int element_size, const void* from,
                                        rocblas_int from_step, void* to, rocblas_int to_step,
                                        hipStream_t stream) {
    return rocblas_get_matrix_async(1, n, element_size, from, from_step, to, to_step, stream);
}

rocblas_status rocblas_set_matrix(rocblas_int rows, rocblas_int columns, rocblas_int element_size,
                                  const void* from, rocblas_int from_ld, void* to,
                                  rocblas_int to_ld) {
    FORGEBLAS_TRY(
        rocblas_set_matrix_async(rows, columns, element_size, from, from_ld, to, to_ld, nullptr));
    return rows != 0 && columns != 0 ? forgeblas_stream_synchronize(nullptr)
                                     : rocblas_status_success;
}

rocblas_status rocblas_get_matrix(rocblas_int rows, rocblas_int columns, rocblas_int element_size,
                                  const void* from, rocblas_int from_ld, void* to,
                                  rocblas_int to_ld) {
    return rocblas_set_matrix(rows, columns, element_size, from, from_ld, to, to_ld);
}

rocblas_status rocblas_set_vector(rocblas_int n, rocblas_int element_size, const void* from,
                                  rocblas_int from_step, void* to, rocblas_int to_step) {
    return rocblas_set_matrix(1, n, element_size, from, from_step, to, to_step);
}

rocblas_status rocblas_get_vector(rocblas_int n, rocblas_int element_size, const void* from,
                                  rocblas_int from_step, void* to, rocblas_int to_step) {
    return rocblas_get_matrix(1, n, element_size, from, from_step, to, to_step);
}

rocblas_status forgeblas_memset(void* to, int byte, size_t size, hipStream_t stream) {
    if (size == 0) {
        return rocblas_status_success;
    }
    return to != nullptr ? report(forge::fill(to, byte, size, stream)) : null_argument();
}

rocblas_status forgeblas_stream_create(hipStream_t* stream) {
    return stream != nullptr ? report(forge::create_stream(*stream)) : null_argument();
}

rocblas_status forgeblas_stream_destroy(hipStream_t stream) {
    return stream != nullptr ? report(forge::destroy_stream(stream)) : null_argument();
}

rocblas_status forgeblas_stream_synchronize(hipStream_t stream) {
    return report(forge::synchronize(stream));
}

rocblas_status forgeblas_stream_wait_event(hipStream_t stream, hipEvent_t event) {
    return event != nullptr ? report(forge::wait_for(stream, event)) : null_argument();
}

rocblas_status forgeblas_graph_begin(hipStream_t stream) {
    return stream != nullptr ? report(forge::begin_capture(stream)) : null_argument();
}

rocblas_status forgeblas_graph_end(hipStream_t stream, forgeblas_graph* graph) {
    if (stream == nullptr || graph == nullptr) {
        return null_argument();
    }
    forge::Graph captured = nullptr;
    const forge::Status status = forge::end_capture(stream, captured);
    *graph = reinterpret_cast<forgeblas_graph>(captured);
    return report(status);
}

rocblas_status forgeblas_graph_launch(forgeblas_graph graph, hipStream_t stream) {
    return graph != nullptr
               ? report(forge::launch_graph(reinterpret_cast<forge::Graph>(graph), stream))
               : null_argument();
}

rocblas_status forgeblas_graph_destroy(forgeblas_graph graph) {
    return graph != nullptr ? report(forge::destroy_graph(reinterpret_cast<forge::Graph>(graph)))
                            : null_argument();
}

rocblas_status forgeblas_event_create(hipEvent_t* event) {
    return event != nullptr ? report(forge::create_event(*event)) : null_argument();
}

rocblas_status forgeblas_event_destroy(hipEvent_t event) {
    return event != nullptr ? report(forge::destroy_event(event)) : null_argument();
}

rocblas_status forgeblas_event_record(hipEvent_t event, hipStream_t stream) {
    return event != nullptr ? report(forge::record(event, stream)) : null_argument();
}

rocblas_status forgeblas_event_synchronize(hipEvent_t event) {
    return event != nullptr ? report(forge::synchronize(event)) : null_argument();
}

rocblas_status forgeblas_event_elapsed_ms(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    if (milliseconds == nullptr) {
        return null_argument();
    }
    FORGEBLAS_TRY(forgeblas_event_synchronize(start));
    FORGEBLAS_TRY(forgeblas_event_synchronize(stop));
    return report(forge::elapsed_ms(*milliseconds, start, stop));
}

rocblas_status forgeblas_trace_stop() {
    return report(forge::trace::stop());
}
