// What librocblas.so has beyond libforgeblas.so: its version, which differs with its SONAME.

#include <rocblas/rocblas.h>

#include <string.h>

#define QUOTED(words) #words
#define TEXT(macro) QUOTED(macro)

static constexpr char version[] = TEXT(ROCBLAS_VERSION_MAJOR) "." TEXT(
    ROCBLAS_VERSION_MINOR) "." TEXT(ROCBLAS_VERSION_PATCH) ".forgeblas-" FORGEBLAS_VERSION;

rocblas_status rocblas_get_version_string(char* text, size_t size) {
    if (text == nullptr) {
        return rocblas_status_invalid_pointer;
    }
    if (size < sizeof version) {
        return rocblas_status_invalid_size;
    }
    memcpy(text, version, sizeof version);
    return rocblas_status_success;
}

rocblas_status rocblas_get_version_string_size(size_t* size) {
    if (size == nullptr) {
        return rocblas_status_invalid_pointer;
    }
    *size = sizeof version;
    return rocblas_status_success;
}
