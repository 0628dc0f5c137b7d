// <forgeblas/handle.h>

#include "handle.h"

#include <atomic>

namespace forgeblas {

forge::Status current_device(int& device, int& compute_units) {
    // Reading a device's properties takes a millisecond or more.
    constexpr int remembered = 64;
    static std::atomic<int> known[remembered];
    FORGE_TRY(forge::get_device(device));
    compute_units = device < remembered ? known[device].load() : 0;
    if (compute_units == 0) {
        forge::DeviceInfo info{};
        FORGE_TRY(forge::device_info(device, info));
        compute_units = info.compute_units;
        if (device < remembered) {
            known[device] = compute_units;
        }
    }
    return {};
}

namespace {

template <class T>
rocblas_status get_field(rocblas_handle handle, T _rocblas_handle::* field, T* value) {
    if (handle == nullptr) {
        return null_handle();
    }
    if (value == nullptr) {
        return null_argument();
    }
    *value = handle->*field;
    return rocblas_status_success;
}

template <class Mode>
rocblas_status set_mode(rocblas_handle handle, Mode _rocblas_handle::* field, Mode mode) {
    if (handle == nullptr) {
        return null_handle();
    }
    if (mode > 1) {
        return fail(rocblas_status_invalid_value, "there is no such mode");
    }
    handle->*field = mode;
    return rocblas_status_success;
}

} // namespace
} // namespace forgeblas

using namespace forgeblas;

rocblas_status rocblas_create_handle(rocblas_handle* handle) {
    if (handle == nullptr) {
        return null_handle();
    }
    *handle = nullptr;
    int device = 0;
    int compute_units = 0;
    FORGEBLAS_TRY(report(current_device(device, compute_units)));
    return guarded([&] {
        *handle = new _rocblas_handle;
        (*handle)->device = device;
        (*handle)->compute_units = compute_units;
        return rocblas_status_success;
    });
}

rocblas_status rocblas_destroy_handle(rocblas_handle handle) {
    if (handle == nullptr) {
        return null_handle();
    }
    delete handle;
    return rocblas_status_success;
}

rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream) {
    if (handle == nullptr) {
        return null_handle();
    }
    handle->stream = stream;
    handle->workspace.note_new_stream();
    return rocblas_status_success;
}

rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream) {
    return get_field(handle, &_rocblas_handle::stream, stream);
}

rocblas_status rocblas_set_pointer_mode(rocblas_handle handle, rocblas_pointer_mode mode) {
    return set_mode(handle, &_rocblas_handle::pointer_mode, mode);
}

rocblas_status rocblas_get_pointer_mode(rocblas_handle handle, rocblas_pointer_mode* mode) {
    return get_field(handle, &_rocblas_handle::pointer_mode, mode);
}

rocblas_status rocblas_set_atomics_mode(rocblas_handle handle, rocblas_atomics_mode mode) {
    return set_mode(handle, &_rocblas_handle::atomics_mode, mode);
}

rocblas_status rocblas_get_atomics_mode(rocblas_handle handle, rocblas_atomics_mode* mode) {
    return get_field(handle, &_rocblas_handle::atomics_mode, mode);
}

rocblas_status rocblas_set_math_mode(rocblas_handle handle, rocblas_math_mode mode) {
    return set_mode(handle, &_rocblas_handle::math_mode, mode);
}

rocblas_status rocblas_get_math_mode(rocblas_handle handle, rocblas_math_mode* mode) {
    return get_field(handle, &_rocblas_handle::math_mode, mode);
}

rocblas_status rocblas_set_start_stop_events(rocblas_handle handle, hipEvent_t start,
                                             hipEvent_t stop) {
    if (handle == nullptr) {
        return null_handle();
    }
    handle->start = start;
    handle->stop = stop;
    return rocblas_status_success;
}

rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle) {
    if (handle == nullptr) {
        return null_handle();
    }
    if (handle->in_size_query) {
        return fail(rocblas_status_size_query_mismatch, "a size query is already in progress");
    }
    handle->in_size_query = true;
    handle->queried_size = 0;
    return rocblas_status_success;
}

rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle, size_t* size) {
    if (handle != nullptr && !handle->in_size_query) {
        return fail(rocblas_status_size_query_mismatch, "no size query is in progress");
    }
    FORGEBLAS_TRY(get_field(handle, &_rocblas_handle::queried_size, size));
    handle->in_size_query = false;
    return rocblas_status_success;
}

bool rocblas_is_device_memory_size_query(rocblas_handle handle) {
    return handle != nullptr && handle->in_size_query;
}

rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t size) {
    if (handle == nullptr) {
        return null_handle();
    }
    handle->workspace.borrow(memory, size);
    return rocblas_status_success;
}

rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t size) {
    return handle != nullptr ? report(handle->workspace.fix_size(size)) : null_handle();
}

rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* size) {
    if (handle == nullptr) {
        return null_handle();
    }
    if (size == nullptr) {
        return null_argument();
    }
    *size = handle->workspace.bytes();
    return rocblas_status_success;
}

bool rocblas_is_managing_device_memory(rocblas_handle handle) {
    return handle != nullptr && handle->workspace.grows();
}

void rocblas_initialize() {
    int device = 0;
    int compute_units = 0;
    // With no GPU, the call that needs one says so.
    static_cast<void>(current_device(device, compute_units));
}

const char* forgeblas_last_solution(rocblas_handle handle) {
    return handle != nullptr ? handle->last_solution : "";
}
