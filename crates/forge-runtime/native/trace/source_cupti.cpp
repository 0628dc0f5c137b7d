// profiler=cupti: NVIDIA's activity records time all of the process's work. Its callbacks tell
// which correlation ID or graph node one of our launches became, and so which details its records
// get.

#include "source.h"

#include <atomic>

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <stdlib.h>
#include <string.h>

namespace forge::trace {
namespace {

#if CUPTI_API_VERSION >= 130000
using KernelActivity = CUpti_ActivityKernel10;
#else
using KernelActivity = CUpti_ActivityKernel9;
#endif

constexpr size_t buffer_bytes = size_t{1} << 20;
constexpr CUpti_ActivityKind activities[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET};

/// A launch of ours that this thread is in the middle of.
struct Launching {
    Details details;
    /// 0 until CUPTI has told it.
    uint32_t correlation = 0;
};

thread_local Launching* launching = nullptr;

/// The details of our kernels, until their records come.
class Launches {
  public:
    void expect(Launching& launch, uint32_t correlation) {
        const std::lock_guard lock(mutex);
        by_correlation.erase(launch.correlation);
        by_correlation[launch.correlation = correlation] = launch.details;
    }

    void cancel(const Launching& launch) {
        const std::lock_guard lock(mutex);
        by_correlation.erase(launch.correlation);
    }

    void capture(const Launching& launch, uint64_t node) {
        const std::lock_guard lock(mutex);
        by_correlation.erase(launch.correlation);
        by_node[node] = launch.details;
    }

    /// Instantiating a graph gives its nodes new IDs.
    void clone(uint64_t original, uint64_t node) {
        const std::lock_guard lock(mutex);
        if (const auto found = by_node.find(original); found != by_node.end()) {
            Details details = found->second;
            by_node[node] = std::move(details);
        }
    }

    /// Empty for a kernel that is not ours.
    Details claim(const KernelActivity& kernel) {
        const std::lock_guard lock(mutex);
        if (kernel.graphNodeId != 0) {
            const auto found = by_node.find(kernel.graphNodeId);
            return found != by_node.end() ? found->second : Details{};
        }
        auto entry = by_correlation.extract(kernel.correlationId);
        return entry.empty() ? Details{} : std::move(entry.mapped());
    }

    uint64_t unclaimed() {
        const std::lock_guard lock(mutex);
        return by_correlation.size();
    }

  private:
    std::mutex mutex;
    std::unordered_map<uint32_t, Details> by_correlation;
    std::unordered_map<uint64_t, Details> by_node;
};

Launches& launches() {
    static auto* only = new Launches;
    return *only;
}

CUpti_SubscriberHandle subscriber = nullptr;
std::atomic<uint64_t> dropped_by_cupti = 0;

uint64_t id_of(CUgraphNode node) {
    uint64_t id = 0;
    return cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

void on_graph_change(CUpti_CallbackId change, const CUpti_ResourceData& resource) {
    const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
    if (change == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && launching != nullptr) {
        launches().capture(*launching, id_of(graph.node));
    } else if (change == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && collector().has_room(1)) {
        launches().clone(id_of(graph.originalNode), id_of(graph.node));
    }
}

void on_api_call(const CUpti_CallbackData& call) {
    // The runtime's call and the driver's call within it share one ID.
    if (call.callbackSite == CUPTI_API_ENTER && call.correlationId != launching->correlation &&
        strstr(call.functionName, "Launch") != nullptr) {
        launches().expect(*launching, call.correlationId);
    }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
    guarded([&] {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            on_graph_change(id, *static_cast<const CUpti_ResourceData*>(data));
        } else if (launching != nullptr && (domain == CUPTI_CB_DOMAIN_RUNTIME_API ||
                                            domain == CUPTI_CB_DOMAIN_DRIVER_API)) {
            on_api_call(*static_cast<const CUpti_CallbackData*>(data));
        }
    });
}

template <class Activity>
void add(Kind kind, const Activity& activity, Details&& details) {
    // A forced flush also delivers work that has not ended.
    if (activity.start == 0 || activity.end < activity.start) {
        collector().count_lost(1);
        return;
    }
    collector().add({kind, activity.graphNodeId != 0, static_cast<int>(activity.deviceId),
                     activity.streamId, activity.correlationId,
                     static_cast<int64_t>(activity.start), static_cast<int64_t>(activity.end),
                     std::move(details)});
}

void add_kernel(const KernelActivity& kernel) {
    const auto extent = [](uint32_t x, uint32_t y, uint32_t z) { return Dim3{x, y, z}; };
    Details details = launches().claim(kernel);
    if (details.name == nullptr) {
        details.name = collector().name(kernel.name != nullptr ? kernel.name : "kernel");
    }
    details.grid = extent(kernel.gridX, kernel.gridY, kernel.gridZ);
    details.block = extent(kernel.blockX, kernel.blockY, kernel.blockZ);
    details.shared_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory;
    add(Kind::kernel, kernel, std::move(details));
}

const char* copy_name(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
        return "copy to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
        return "copy to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
        return "copy on device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "copy between devices";
    default:
        return "copy";
    }
}

template <class Activity>
void add_transfer(Kind kind, const char* name, const Activity& activity) {
    Details details{name};
    details.bytes = activity.bytes;
    add(kind, activity, std::move(details));
}

void add_activity(const CUpti_Activity* activity) {
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        add_kernel(*reinterpret_cast<const KernelActivity*>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy6*>(activity);
        add_transfer(Kind::copy, copy_name(copy.copyKind), copy);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpyPtoP4*>(activity);
        add_transfer(Kind::copy, copy_name(copy.copyKind), copy);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        add_transfer(Kind::fill, "fill", *reinterpret_cast<const CUpti_ActivityMemset4*>(activity));
    }
}

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
    *buffer = static_cast<uint8_t*>(malloc(buffer_bytes));
    *size = *buffer != nullptr ? buffer_bytes : 0;
    *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                          size_t used) {
    CUpti_Activity* activity = nullptr;
    while (used != 0 && cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS) {
        guarded([&] { add_activity(activity); });
    }
    free(buffer);
    if (size_t lost = 0;
        cuptiActivityGetNumDroppedRecords(context, stream, &lost) == CUPTI_SUCCESS) {
        dropped_by_cupti += lost;
    }
}

bool succeeded(CUptiResult result, const char* step) {
    if (result != CUPTI_SUCCESS) {
        const char* words = "an unknown error";
        cuptiGetResultString(result, &words);
        warn("CUPTI cannot %s: %s; it needs NVIDIA's driver, and no other profiler in the process",
             step, words);
    }
    return result == CUPTI_SUCCESS;
}

} // namespace

const char* source::name() {
    return "cupti";
}

bool source::start() {
    // A process has one subscriber, so failing here leaves another profiler's buffers alone.
    bool is_fine =
        succeeded(cuptiSubscribe(&subscriber, on_callback, nullptr), "start") &&
        succeeded(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer), "take buffers");
    for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
        is_fine = is_fine && succeeded(cuptiEnableDomain(1, subscriber, domain), "follow launches");
    }
    for (const auto id :
         {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
        is_fine =
            is_fine && succeeded(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id),
                                 "follow graphs");
    }
    for (const CUpti_ActivityKind kind : activities) {
        is_fine = is_fine && succeeded(cuptiActivityEnable(kind), "record activity");
    }
    return is_fine;
}

void source::queue(const Operation& operation, int /*device*/, Call& call) {
    // CUPTI knows all there is to know of the other kinds.
    if (operation.kind != Kind::kernel || !collector().has_room(1)) {
        return;
    }
    Launching launch{collector().details(operation)};
    launching = &launch;
    const bool is_queued = call();
    launching = nullptr;
    if (!is_queued) {
        launches().cancel(launch);
    }
}

Trace source::stop() {
    succeeded(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "deliver the last records");
    for (const CUpti_ActivityKind kind : activities) {
        cuptiActivityDisable(kind);
    }
    cuptiUnsubscribe(subscriber);
    // A kernel of ours that CUPTI dropped is in both counts.
    collector().count_lost(max(dropped_by_cupti.load(), launches().unclaimed()));
    return collector().take();
}

} // namespace forge::trace
