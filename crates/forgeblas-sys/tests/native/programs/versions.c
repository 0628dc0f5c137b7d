/* The versions that the drop-in's headers and libraries state. */
#include <hipblas/hipblas.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    char text[64];
    size_t size = 0;
    int version = 0, minor = 0;
    if (rocblas_get_version_string_size(&size) || rocblas_get_version_string(text, size) ||
        size != strlen(text) + 1 ||
        rocblas_get_version_string(text, size - 1) != rocblas_status_invalid_size ||
        rocblas_get_version_string(NULL, size) != rocblas_status_invalid_pointer ||
        hipblasGetVersion(NULL, &version) || hipblasGetProperty(HIPBLAS_MINOR_VERSION, &minor) ||
        hipblasGetProperty((hipblasLibraryProperty_t)3, &minor) != HIPBLAS_STATUS_INVALID_VALUE ||
        minor != hipblasVersionMinor) {
        return 1;
    }
    printf("%d.%d.%d %s\n", ROCBLAS_VERSION_MAJOR, ROCBLAS_VERSION_MINOR, ROCBLAS_VERSION_PATCH,
           text);
    printf("%d.%d.%d %d\n", hipblasVersionMajor, hipblasVersionMinor, hipblasVersionPatch, version);
    return 0;
}
