// Error codes and their names.

#include "stand_in.h"

static _Thread_local Status latest_status, latest_error;

Status done(Status status) {
    latest_status = status;
    latest_error = status != success ? status : latest_error;
    return status;
}

// Before HIP 7, a call that succeeds wipes out the error of an earlier one.
EXPORT Status hipPeekAtLastError(void) {
    return hip_major() == 0 || hip_major() >= 7 ? latest_error : latest_status;
}

EXPORT Status hipGetLastError(void) {
    const Status status = hipPeekAtLastError();
    latest_status = latest_error = success;
    return status;
}

EXPORT Status hipExtGetLastError(void) {
    const Status status = latest_status;
    latest_status = success;
    return status;
}

typedef struct {
    int code;
    const char *name, *meaning;
} Error;

static const Error errors[] = {
    {0, "hipSuccess", "no error"},
    {1, "hipErrorInvalidValue", "invalid argument"},
    {2, "hipErrorOutOfMemory", "out of memory"},
    {9, "hipErrorInvalidConfiguration", "invalid configuration argument"},
    {12, "hipErrorInvalidPitchValue", "invalid pitch argument"},
    {13, "hipErrorInvalidSymbol", "invalid device symbol"},
    {98, "hipErrorInvalidDeviceFunction", "invalid device function"},
    {100, "hipErrorNoDevice", "no device"},
    {101, "hipErrorInvalidDevice", "invalid device ordinal"},
    {200, "hipErrorInvalidImage", "device kernel image is invalid"},
    {209, "hipErrorNoBinaryForGpu", "no kernel image is available for the device"},
    {301, "hipErrorFileNotFound", "file not found"},
    {303, "hipErrorSharedObjectInitFailed", "the code object cannot be loaded"},
    {400, "hipErrorInvalidHandle", "invalid resource handle"},
    {401, "hipErrorIllegalState", "the call is not allowed in this state"},
    {500, "hipErrorNotFound", "named symbol not found"},
    {600, "hipErrorNotReady", "device not ready"},
    {709, "hipErrorContextIsDestroyed", "the stream is destroyed"},
    {713, "hipErrorHostMemoryNotRegistered", "the memory is not registered"},
    {719, "hipErrorLaunchFailure", "launch failure"},
    {720, "hipErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {801, "hipErrorNotSupported", "gfxforge rehearse does not model this call"},
    {900, "hipErrorStreamCaptureUnsupported", "the call is not allowed during stream capture"},
    {910, "hipErrorGraphExecUpdateFailure", "the graph is too different for an update"},
};

static Error error_of(int code) {
    for (size_t at = 0; at < sizeof errors / sizeof *errors; at++) {
        if (errors[at].code == code) {
            return errors[at];
        }
    }
    return (Error){code, "hipErrorUnknown", "unknown error"};
}

EXPORT const char* hipGetErrorName(int code) {
    return error_of(code).name;
}

EXPORT const char* hipGetErrorString(int code) {
    return error_of(code).meaning;
}

EXPORT Status hipDrvGetErrorName(int code, const char** name) {
    *name = error_of(code).name;
    return success;
}

EXPORT Status hipDrvGetErrorString(int code, const char** meaning) {
    *meaning = error_of(code).meaning;
    return success;
}
