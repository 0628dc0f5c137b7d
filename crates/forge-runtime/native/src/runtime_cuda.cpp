// The runtime layer on CUDA.

#include <forge/runtime.h>

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdio.h>

namespace forge {
namespace {

cudaStream_t native(Stream stream) {
    return reinterpret_cast<cudaStream_t>(stream);
}

cudaEvent_t native(Event event) {
    return reinterpret_cast<cudaEvent_t>(event);
}

Status to_status(cudaError_t result) {
    switch (result) {
    case cudaSuccess:
        return {};
    case cudaErrorNoDevice:
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        return {Error::no_device, "no NVIDIA GPU with a recent enough driver was found; check "
                                  "nvidia-smi, or use the cpu backend"};
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return {Error::no_code_for_device,
                "this build has no code for this GPU; add it to cuda_arch"};
    case cudaErrorMemoryAllocation:
        return {Error::out_of_memory, "out of device memory"};
    case cudaErrorCooperativeLaunchTooLarge:
    case cudaErrorInvalidValue:
    case cudaErrorInvalidDevice:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidResourceHandle:
    case cudaErrorIllegalState:
    case cudaErrorStreamCaptureUnsupported:
        return {Error::invalid_value, cudaGetErrorString(result)};
    default:
        return {Error::failed, cudaGetErrorString(result)};
    }
}

/// A launch in the runtime's terms.
class Configuration {
  public:
    explicit Configuration(const Launch& how)
        : config{{how.grid.x, how.grid.y, how.grid.z},
                 {how.block.x, how.block.y, how.block.z},
                 how.shared_bytes,
                 native(how.stream),
                 attributes_,
                 0} {
        if (how.cooperative) {
            add(cudaLaunchAttributeCooperative).cooperative = 1;
        }
        if (how.cluster > 1) {
            add(cudaLaunchAttributeClusterDimension).clusterDim = {how.cluster, 1, 1};
            add(cudaLaunchAttributeClusterSchedulingPolicyPreference)
                .clusterSchedulingPolicyPreference = cudaClusterSchedulingPolicyLoadBalancing;
        }
        if (how.overlaps) {
            add(cudaLaunchAttributeProgrammaticStreamSerialization)
                .programmaticStreamSerializationAllowed = 1;
        }
    }
    Configuration(const Configuration&) = delete;
    Configuration& operator=(const Configuration&) = delete;

    cudaLaunchConfig_t config;

  private:
    cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
        cudaLaunchAttribute& attribute = attributes_[config.numAttrs++];
        attribute.id = id;
        return attribute.val;
    }

    cudaLaunchAttribute attributes_[4] = {};
};

/// Launches with no help from the runtime. If that fails, as it does on a thread that has no
/// context yet, nothing was queued.
bool launch_by_driver(const Kernel& kernel, const cudaLaunchConfig_t& how, void** args) {
    // cuLaunchKernelEx belongs to the driver, which a build must not need.
    struct DriverConfig {
        dim3 grid, block;
        unsigned shared_bytes;
        cudaStream_t stream;
        cudaLaunchAttribute* attributes;
        unsigned attribute_count;
    };
    using Queue = int (*)(const DriverConfig* config, void* kernel, void** args, void** extra);
    static const auto queue = [] {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        return reinterpret_cast<Queue>(driver != nullptr ? dlsym(driver, "cuLaunchKernelEx")
                                                         : nullptr);
    }();
    const DriverConfig config{
        how.gridDim, how.blockDim, static_cast<unsigned>(how.dynamicSmemBytes),
        how.stream,  how.attrs,    how.numAttrs};
    return queue != nullptr && queue(&config, kernel.resolved, args, nullptr) == 0;
}

} // namespace
} // namespace forge

#define GPU(name) cuda##name
#include "runtime_gpu.h"

namespace forge {

const char* backend_name() {
    return "cuda";
}

Status device_info(int device, DeviceInfo& info) {
    cudaDeviceProp found{};
    FORGE_TRY(to_status(cudaGetDeviceProperties(&found, device)));
    info = {{},
            {},
            found.multiProcessorCount,
            found.warpSize,
            found.sharedMemPerBlockOptin,
            found.totalGlobalMem};
    snprintf(info.name, sizeof info.name, "%s", found.name);
    snprintf(info.target, sizeof info.target, "sm_%d%d", found.major, found.minor);
    return {};
}

Status allocate_pinned(void*& memory, size_t size) {
    return to_status(cudaHostAlloc(&memory, size, cudaHostAllocPortable | cudaHostAllocMapped));
}

Status release_pinned(void* memory) {
    return to_status(cudaFreeHost(memory));
}

Status create_untimed_event(Event& event) {
    cudaEvent_t created = nullptr;
    FORGE_TRY(to_status(cudaEventCreateWithFlags(&created, cudaEventDisableTiming)));
    event = reinterpret_cast<Event>(created);
    return {};
}

Kernel linked_kernel(const void* address, const char* name) {
    // The handle serves every device. Without one, a launch reports what is wrong.
    cudaKernel_t found = nullptr;
    return {address, name, nullptr,
            cudaGetKernel(&found, address) == cudaSuccess ? found : nullptr};
}

Status load_module(Module& module, const char* path) {
    cudaLibrary_t loaded = nullptr;
    FORGE_TRY(to_status(
        cudaLibraryLoadFromFile(&loaded, path, nullptr, nullptr, 0, nullptr, nullptr, 0)));
    module = reinterpret_cast<Module>(loaded);
    return {};
}

Status find_kernel(Kernel& kernel, Module module, const char* name) {
    cudaKernel_t found = nullptr;
    FORGE_TRY(
        to_status(cudaLibraryGetKernel(&found, reinterpret_cast<cudaLibrary_t>(module), name)));
    kernel = {found, name, module, found};
    return {};
}

Status allow_shared_bytes(const Kernel& kernel, size_t size) {
    return to_status(cudaFuncSetAttribute(
        kernel.address, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(size)));
}

Status launch(const Kernel& kernel, const Launch& how, const void* args, size_t /*args_size*/) {
    if (how.start != nullptr) {
        FORGE_TRY(record(how.start, how.stream));
    }
    void* list[] = {const_cast<void*>(args)};
    const Configuration in_full(how);
    const auto call = [&] {
        if (kernel.resolved != nullptr && !how.cooperative &&
            launch_by_driver(kernel, in_full.config, list)) {
            return Status{};
        }
        return to_status(cudaLaunchKernelExC(&in_full.config, kernel.address, list));
    };
    FORGE_TRY(trace::traced(trace::launch_of(kernel, how), call));
    return how.stop != nullptr ? record(how.stop, how.stream) : Status{};
}

} // namespace forge
