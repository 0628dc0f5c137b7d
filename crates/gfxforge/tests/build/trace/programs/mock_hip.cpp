// Stands in for the HIP runtime. Nothing is computed: work waits in one queue until the host
// synchronizes, and then takes 2 microseconds of a clock of the mock's own.

#include "mock.h"

#include <hip/hip_runtime_api.h>

#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

struct ihipStream_t {};
struct ihipEvent_t {
    uint64_t time = 0;
};

namespace {

using mock::Call;
using Graph = std::vector<Call>;

struct State {
    std::recursive_mutex mutex;
    std::map<const void*, std::string> symbols;
    std::map<hipStream_t, Graph> captures;
    std::vector<std::function<void()>> queue;
    uint64_t clock = 1'000'000, calls = 0;
};

/// The runtime, for the length of a statement or a scope.
class Locked {
  public:
    State* operator->() const { return &state(); }

  private:
    static State& state() {
        static auto* only = new State;
        return *only;
    }
    std::lock_guard<std::recursive_mutex> lock{state().mutex};
};

void queue(Call work) {
    const Locked runtime;
    if (const auto capture = runtime->captures.find(work.stream);
        capture != runtime->captures.end()) {
        capture->second.push_back(work);
        return;
    }
    runtime->queue.emplace_back([work]() mutable {
        work.start = Locked()->clock;
        work.end = Locked()->clock += 2000;
        if (mock::on_work_done != nullptr) {
            mock::on_work_done(work);
        }
    });
}

hipError_t traced(Call call, const std::function<void(const Call&)>& body = queue) {
    call.correlation = ++Locked()->calls;
    if (mock::on_call != nullptr) {
        mock::on_call(call, true);
    }
    body(call);
    if (mock::on_call != nullptr) {
        mock::on_call(call, false);
    }
    return hipSuccess;
}

hipError_t launch(const char* function, const void* kernel, dim3 grid, dim3 block,
                  size_t shared_bytes, hipStream_t stream) {
    return traced({function,
                   stream,
                   kernel,
                   nullptr,
                   0,
                   {grid.x, grid.y, grid.z},
                   {block.x, block.y, block.z},
                   static_cast<uint32_t>(shared_bytes),
                   hipKernelNameRefByPtr(kernel, stream)});
}

template <class T, class Made>
hipError_t give(T* place, Made made) {
    *place = reinterpret_cast<T>(made);
    return hipSuccess;
}

const Graph& steps_of(const Call& call) {
    return *static_cast<const Graph*>(call.object);
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler's name for it
extern "C" void __hipRegisterFunction(void*, const void* kernel, char*, const char* symbol) {
    Locked()->symbols[kernel] = symbol;
}
// NOLINTEND(bugprone-reserved-identifier)

extern "C" void mock_foreign_work(hipStream_t stream) {
    static char kernel;
    Locked()->symbols[&kernel] = "_Z7foreignIfEvPT_";
    static_cast<void>(launch("hipLaunchKernel", &kernel, {5, 2}, {64}, 128, stream));
    // A call that the tracer does not follow.
    static_cast<void>(traced({"hipMemcpyDtoH", stream, nullptr, nullptr, 12}));
}

const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t) {
    return Locked()->symbols.at(kernel).c_str();
}

const char* hipKernelNameRef(hipFunction_t function) {
    return hipKernelNameRefByPtr(function, nullptr);
}

int hipGetStreamDeviceId(hipStream_t) {
    return 0;
}

hipError_t hipGetDevice(int* device) {
    if (mock::on_start != nullptr) {
        mock::on_start();
    }
    *device = 0;
    return hipSuccess;
}

hipError_t hipSetDevice(int) {
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
    properties->multiProcessorCount = 104;
    properties->warpSize = 64;
    properties->sharedMemPerBlock = 65536;
    strcpy(properties->gcnArchName, "gfx90a:sramecc+:xnack-");
    return hipSuccess;
}

hipError_t hipPeekAtLastError() {
    return hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode*) {
    return hipSuccess;
}

hipError_t hipMalloc(void** memory, size_t) {
    return give(memory, aligned_alloc(256, 256));
}

hipError_t hipStreamCreate(hipStream_t* stream) {
    return give(stream, new ihipStream_t);
}

hipError_t hipDeviceSynchronize() {
    const Locked runtime;
    for (const auto& work : runtime->queue) {
        work();
    }
    runtime->queue.clear();
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) {
    return give(event, new ihipEvent_t);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
    event->time = 0;
    Locked()->queue.emplace_back([event] { event->time = Locked()->clock; });
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) {
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    return event->time != 0 ? hipSuccess : hipErrorNotReady;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    *milliseconds = 1e-6F * static_cast<float>(static_cast<int64_t>(stop->time - start->time));
    return hipEventQuery(stop);
}

hipError_t hipModuleLoad(hipModule_t* module, const char*) {
    return give(module, new char);
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char* name) {
    Locked()->symbols[*function = reinterpret_cast<hipFunction_t>(new char)] = name;
    return hipSuccess;
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void**, size_t shared_bytes,
                           hipStream_t stream) {
    return launch(__func__, kernel, grid, block, shared_bytes, stream);
}

hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void**,
                              size_t shared_bytes, hipStream_t stream, hipEvent_t, hipEvent_t,
                              int) {
    return launch(__func__, kernel, grid, block, shared_bytes, stream);
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned x, unsigned y, unsigned z,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned shared_bytes, hipStream_t stream, void**, void**) {
    return launch(__func__, kernel, {x, y, z}, {block_x, block_y, block_z}, shared_bytes, stream);
}

#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 601
extern "C"
#endif
    hipError_t hipExtModuleLaunchKernel(hipFunction_t kernel, uint32_t x, uint32_t y, uint32_t z,
                                        uint32_t block_x, uint32_t block_y, uint32_t block_z,
                                        size_t shared_bytes, hipStream_t stream, void**, void**,
                                        hipEvent_t, hipEvent_t, uint32_t) {
    return launch(__func__, kernel, {x / block_x, y / block_y, z / block_z},
                  {block_x, block_y, block_z}, shared_bytes, stream);
}

hipError_t hipMemcpyAsync(void*, const void*, size_t bytes, hipMemcpyKind, hipStream_t stream) {
    return traced({__func__, stream, nullptr, nullptr, bytes});
}

hipError_t hipMemcpy2DAsync(void*, size_t, const void*, size_t, size_t width, size_t height,
                            hipMemcpyKind, hipStream_t stream) {
    return traced({__func__, stream, nullptr, nullptr, width * height});
}

hipError_t hipMemsetAsync(void*, int, size_t bytes, hipStream_t stream) {
    return traced({__func__, stream, nullptr, nullptr, bytes});
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
    const bool is_capturing = Locked()->captures.count(stream) != 0;
    *status = is_capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
    return traced({__func__, stream}, [&](const Call&) { Locked()->captures[stream] = {}; });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    return traced({__func__, stream, nullptr, static_cast<void*>(graph)}, [&](const Call&) {
        static_cast<void>(give(graph, new Graph(Locked()->captures.extract(stream).mapped())));
    });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph,
                                        unsigned long long) {
    return traced({__func__, nullptr, graph, static_cast<void*>(ready)}, [&](const Call& call) {
        static_cast<void>(give(ready, new Graph(steps_of(call))));
    });
}

hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) {
    return traced({__func__, stream, graph}, [&](const Call& call) {
        for (Call step : steps_of(call)) {
            step.stream = stream;
            step.correlation = call.correlation;
            queue(step);
        }
    });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    return traced({__func__, nullptr, graph}, [](const Call& call) { delete &steps_of(call); });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graph) {
    return traced({__func__, nullptr, graph}, [](const Call& call) { delete &steps_of(call); });
}
