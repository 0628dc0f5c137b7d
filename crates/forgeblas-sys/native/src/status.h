// Turns failures into the C API's statuses, and keeps their words for forgeblas_last_error().
#pragma once

#include <forge/runtime.h>
#include <forgeblas/forgeblas.h>

#include <new>

namespace forgeblas {

/// Notes `why`, which is static text, and returns `status`.
rocblas_status fail(rocblas_status status, const char* why);

rocblas_status report(forge::Status status);

inline rocblas_status null_handle() {
    return fail(rocblas_status_invalid_handle, "the handle is null");
}

inline rocblas_status null_argument() {
    return fail(rocblas_status_invalid_pointer, "a required argument is null");
}

/// Runs `body` so that no exception reaches a C caller.
template <class Body>
rocblas_status guarded(Body body) noexcept {
    try {
        return body();
    } catch (const std::bad_alloc&) {
        return fail(rocblas_status_memory_error, "out of host memory");
    } catch (...) {
        return fail(rocblas_status_internal_error, "an unexpected exception was thrown");
    }
}

/// Returns from the calling function unless `call` gives rocblas_status_success.
#define FORGEBLAS_TRY(call)                                                                        \
    do {                                                                                           \
        if (const rocblas_status tried = (call); tried != rocblas_status_success) {                \
            return tried;                                                                          \
        }                                                                                          \
    } while (false)

} // namespace forgeblas
