// Stands in for CUPTI on a machine with no GPU. It holds two kernels, of which one has not ended,
// until a flush is forced.

#include <initializer_list>

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <string.h>

namespace {

using Kernel = CUpti_ActivityKernel9;

CUpti_BuffersCallbackRequestFunc lend_buffer;
CUpti_BuffersCallbackCompleteFunc read_buffer;

} // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
    *dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc read) {
    lend_buffer = lend;
    read_buffer = read;
    return CUPTI_SUCCESS;
}

/// A buffer holds one record.
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
    const bool is_first = *record == nullptr;
    *record = reinterpret_cast<CUpti_Activity*>(buffer);
    return is_first ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    Kernel kernel{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
    kernel.name = "_Z7foreignIfEvPT_";
    kernel.streamId = 7;
    kernel.gridX = 5;
    kernel.gridY = 2;
    kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
    kernel.blockX = kernel.staticSharedMemory = kernel.dynamicSharedMemory = 64;
    kernel.start = 1000;
    for (const uint64_t end : {3000, 0}) {
        if ((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0) {
            uint8_t* buffer = nullptr;
            size_t size = 0;
            size_t most_records = 0;
            lend_buffer(&buffer, &size, &most_records);
            kernel.end = end;
            memcpy(buffer, &kernel, sizeof kernel);
            read_buffer(nullptr, 0, buffer, size, sizeof kernel);
        }
    }
    return CUPTI_SUCCESS;
}
