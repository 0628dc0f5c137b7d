// One GPU, number 0, with one context.

#include "stand_in.h"

#include <stdio.h>
#include <string.h>

#define ON_THE_GPU(device) REQUIRE((device) == 0, invalid_device)

// A call that gives one value.
#define GIVE(pointer, value)                                                                       \
    REQUIRE((pointer) != NULL, invalid_value);                                                     \
    *(pointer) = (value);                                                                          \
    return done(success)

// A call that changes nothing which a program without kernels could see.
#define WITHOUT_EFFECT(name)                                                                       \
    EXPORT Status name(void) {                                                                     \
        return done(success);                                                                      \
    }

WITHOUT_EFFECT(hipInit)
WITHOUT_EFFECT(hipDeviceSynchronize)
WITHOUT_EFFECT(hipDeviceReset)
WITHOUT_EFFECT(hipSetDeviceFlags)
WITHOUT_EFFECT(hipDeviceSetCacheConfig)
WITHOUT_EFFECT(hipDeviceSetSharedMemConfig)
WITHOUT_EFFECT(hipFuncSetCacheConfig)
WITHOUT_EFFECT(hipFuncSetSharedMemConfig)
WITHOUT_EFFECT(hipMemAdvise)
WITHOUT_EFFECT(hipMemPrefetchAsync)
WITHOUT_EFFECT(hipStreamAttachMemAsync)
WITHOUT_EFFECT(hipMemPoolTrimTo)
WITHOUT_EFFECT(hipMemPoolSetAttribute)
WITHOUT_EFFECT(hipMemPoolSetAccess)
WITHOUT_EFFECT(hipMemPoolDestroy)
WITHOUT_EFFECT(hipDeviceSetMemPool)
WITHOUT_EFFECT(hipGraphUpload)
WITHOUT_EFFECT(hipCtxDestroy)
WITHOUT_EFFECT(hipCtxSetCurrent)
WITHOUT_EFFECT(hipCtxPushCurrent)
WITHOUT_EFFECT(hipDevicePrimaryCtxRelease)

uint64_t device_attribute(int attribute) {
    return ASK("attribute", .numbers = {attribute}).value;
}

EXPORT Status hipDeviceGetAttribute(int* value, int attribute, int device) {
    ON_THE_GPU(device);
    const Answer answer = ASK("attribute", .numbers = {attribute});
    TRY(answer.status);
    GIVE(value, answer.value < INT32_MAX ? (int)answer.value : INT32_MAX);
}

static Status get_properties(void* properties, int device, bool is_of_hip_6) {
    REQUIRE(properties != NULL, invalid_value);
    ON_THE_GPU(device);
    return done(ASK("properties", .numbers = {is_of_hip_6}, .into = properties).status);
}

EXPORT Status hipGetDeviceProperties(void* properties, int device) {
    return get_properties(properties, device, false);
}
ALIAS(hipGetDevicePropertiesR0000, hipGetDeviceProperties);

EXPORT Status hipGetDevicePropertiesR0600(void* properties, int device) {
    return get_properties(properties, device, true);
}

EXPORT Status hipDeviceGetName(char* name, int room, int device) {
    REQUIRE(name != NULL && room > 0, invalid_value);
    char properties[2048];
    TRY(hipGetDeviceProperties(properties, device));
    *stpncpy(name, properties, room - 1) = '\0';
    return done(success);
}

EXPORT Status hipDeviceGetPCIBusId(char* id, int room, int device) {
    REQUIRE(id != NULL && room > 0, invalid_value);
    ON_THE_GPU(device);
    snprintf(id, room, "0000:00:00.0");
    return done(success);
}

EXPORT Status hipDeviceComputeCapability(int* major, int* minor, int device) {
    enum { major_attribute = 23, minor_attribute = 61 };
    TRY(hipDeviceGetAttribute(major, major_attribute, device));
    return hipDeviceGetAttribute(minor, minor_attribute, device);
}

EXPORT Status hipDeviceGetUuid(char* id, int device) {
    REQUIRE(id != NULL, invalid_value);
    ON_THE_GPU(device);
    memset(id, 0, 16);
    return done(success);
}

// The sizes of a thread's stack, of printf's buffer and of the heap.
enum { limit_count = 3 };
static _Atomic size_t limits[limit_count] = {1 << 10, 1 << 20, 8 << 20};

EXPORT Status hipDeviceSetLimit(unsigned limit, size_t value) {
    REQUIRE(limit < limit_count, success);
    limits[limit] = value;
    return done(success);
}

EXPORT Status hipDeviceGetLimit(size_t* value, unsigned limit) {
    if (limit >= limit_count) {
        return unmodelled("hipDeviceGetLimit for this limit");
    }
    GIVE(value, limits[limit]);
}

EXPORT Status hipDeviceTotalMem(size_t* bytes, int device) {
    ON_THE_GPU(device);
    GIVE(bytes, device_attribute(memory_attribute));
}

EXPORT Status hipRuntimeGetVersion(int* version) {
    GIVE(version, (int)ASK("version").value);
}
ALIAS(hipDriverGetVersion, hipRuntimeGetVersion);

EXPORT Status hipGetDeviceCount(int* count) {
    GIVE(count, 1);
}

EXPORT Status hipGetDevice(int* device) {
    GIVE(device, 0);
}
ALIAS(hipCtxGetDevice, hipGetDevice);
ALIAS(hipGetDeviceFlags, hipGetDevice);
ALIAS(hipDeviceGetCacheConfig, hipGetDevice);
ALIAS(hipChooseDevice, hipGetDevice);
ALIAS(hipChooseDeviceR0000, hipGetDevice);
ALIAS(hipChooseDeviceR0600, hipGetDevice);

EXPORT Status hipSetDevice(int device) {
    ON_THE_GPU(device);
    return done(success);
}

EXPORT Status hipDeviceGet(int* device, int number) {
    ON_THE_GPU(number);
    GIVE(device, 0);
}

EXPORT Status hipDeviceCanAccessPeer(int* can, int device, int peer) {
    ON_THE_GPU(device | peer);
    GIVE(can, 0);
}

// The one GPU has no peer.
EXPORT Status hipDeviceEnablePeerAccess(void) {
    return done(invalid_device);
}

EXPORT Status hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
    if (least != NULL) {
        *least = 1;
    }
    if (greatest != NULL) {
        *greatest = -1;
    }
    return done(success);
}

// The one context and the memory pools are only ever handed back.
EXPORT Status hipCtxGetCurrent(void** handle) {
    static char only;
    GIVE(handle, &only);
}
ALIAS(hipCtxPopCurrent, hipCtxGetCurrent);
ALIAS(hipMemPoolCreate, hipCtxGetCurrent);

EXPORT Status hipDevicePrimaryCtxRetain(void** handle, int device) {
    ON_THE_GPU(device);
    return hipCtxGetCurrent(handle);
}
ALIAS(hipDeviceGetDefaultMemPool, hipDevicePrimaryCtxRetain);
ALIAS(hipDeviceGetMemPool, hipDevicePrimaryCtxRetain);

EXPORT Status hipCtxCreate(void** handle, unsigned flags, int device) {
    (void)flags;
    return hipDevicePrimaryCtxRetain(handle, device);
}

EXPORT Status hipDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
    ON_THE_GPU(device);
    REQUIRE(flags != NULL, invalid_value);
    *flags = 0;
    GIVE(is_active, 1);
}
