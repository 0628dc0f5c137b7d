#include "status.h"

namespace forgeblas {
namespace {

thread_local const char* last_error = "";

} // namespace

rocblas_status fail(rocblas_status status, const char* why) {
    last_error = why;
    return status;
}

rocblas_status report(forge::Status status) {
    switch (status.error) {
    case forge::Error::none:
        return rocblas_status_success;
    case forge::Error::no_device:
    case forge::Error::no_code_for_device:
        return fail(rocblas_status_arch_mismatch, status.message);
    case forge::Error::out_of_memory:
        return fail(rocblas_status_memory_error, status.message);
    case forge::Error::invalid_value:
        return fail(rocblas_status_invalid_value, status.message);
    default:
        return fail(rocblas_status_internal_error, status.message);
    }
}

} // namespace forgeblas

const char* forgeblas_last_error() {
    return forgeblas::last_error;
}

const char* rocblas_status_to_string(rocblas_status status) {
    static constexpr const char* names[] = {
        "rocblas_status_success",
        "rocblas_status_invalid_handle",
        "rocblas_status_not_implemented",
        "rocblas_status_invalid_pointer",
        "rocblas_status_invalid_size",
        "rocblas_status_memory_error",
        "rocblas_status_internal_error",
        "rocblas_status_perf_degraded",
        "rocblas_status_size_query_mismatch",
        "rocblas_status_size_increased",
        "rocblas_status_size_unchanged",
        "rocblas_status_invalid_value",
        "rocblas_status_continue",
        "rocblas_status_check_numerics_fail",
        "rocblas_status_excluded_from_build",
        "rocblas_status_arch_mismatch",
    };
    return status <= rocblas_status_arch_mismatch ? names[status]
                                                  : "<undefined rocblas_status value>";
}
