// The runtime layer on HIP.

#include <forge/runtime.h>

#include <hip/hip_runtime_api.h>
#include <stdio.h>

// Its header, hip_ext.h, needs a HIP compile. The name is mangled before HIP 6.1, and plain since.
#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 601
extern "C"
#endif
    hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t,
                                        uint32_t, uint32_t, size_t, hipStream_t, void**, void**,
                                        hipEvent_t, hipEvent_t, uint32_t);

namespace forge {
namespace {

template <class T>
T native(T object) {
    return object;
}

Status to_status(hipError_t result) {
    if (result == hipSuccess) {
        return {};
    }
    // The failure is ours to report: do not leave it for the program's next hipGetLastError().
    static_cast<void>(hipGetLastError());
    switch (result) {
    case hipErrorInvalidDevice:
        // ROCm 5 says this of every call when there is no GPU.
        if (int count = 0; hipGetDeviceCount(&count) == hipSuccess && count > 0) {
            return {Error::invalid_value, "there is no GPU with that number"};
        }
        [[fallthrough]];
    case hipErrorNoDevice:
    case hipErrorInsufficientDriver:
        return {Error::no_device, "no AMD GPU was found; check the amdgpu driver and access to "
                                  "/dev/kfd, or use the cpu backend"};
    case hipErrorNoBinaryForGpu:
    case hipErrorInvalidDeviceFunction:
    // The newest HIP says it in these two ways.
    case hipErrorInvalidImage:
    case hipErrorInvalidKernelFile:
        return {Error::no_code_for_device,
                "this build has no code for this GPU; add it to amdgpu_target"};
    case hipErrorOutOfMemory:
        return {Error::out_of_memory, "out of device memory"};
    case hipErrorInvalidValue:
    case hipErrorInvalidHandle:
    case hipErrorIllegalState:
    case hipErrorStreamCaptureUnsupported:
        return {Error::invalid_value, hipGetErrorString(result)};
    default:
        return {Error::failed, hipGetErrorString(result)};
    }
}

/// Launches with the calls that take events, which stamp them with the kernel's own times.
Status launch_timed(const Kernel& kernel, const Launch& how, void** args) {
    const Dim3 grid = how.grid;
    const Dim3 block = how.block;
    if (kernel.module == nullptr) {
        return to_status(hipExtLaunchKernel(kernel.address, {grid.x, grid.y, grid.z},
                                            {block.x, block.y, block.z}, args, how.shared_bytes,
                                            how.stream, how.start, how.stop, 0));
    }
    // This call alone counts the grid in threads.
    return to_status(hipExtModuleLaunchKernel(
        static_cast<hipFunction_t>(const_cast<void*>(kernel.address)), grid.x * block.x,
        grid.y * block.y, grid.z * block.z, block.x, block.y, block.z, how.shared_bytes, how.stream,
        args, nullptr, how.start, how.stop, 0));
}

Status launch_plain(const Kernel& kernel, const Launch& how, void** args) {
    const Dim3 grid = how.grid;
    const Dim3 block = how.block;
    if (kernel.module == nullptr) {
        return to_status(hipLaunchKernel(kernel.address, {grid.x, grid.y, grid.z},
                                         {block.x, block.y, block.z}, args, how.shared_bytes,
                                         how.stream));
    }
    return to_status(
        hipModuleLaunchKernel(static_cast<hipFunction_t>(const_cast<void*>(kernel.address)), grid.x,
                              grid.y, grid.z, block.x, block.y, block.z,
                              static_cast<unsigned>(how.shared_bytes), how.stream, args, nullptr));
}

} // namespace
} // namespace forge

#define GPU(name) hip##name
#include "runtime_gpu.h"

namespace forge {

const char* backend_name() {
    return "rocm";
}

Status device_info(int device, DeviceInfo& info) {
    hipDeviceProp_t found{};
    FORGE_TRY(to_status(hipGetDeviceProperties(&found, device)));
    info = {{},
            {},
            found.multiProcessorCount,
            found.warpSize,
            found.sharedMemPerBlock,
            found.totalGlobalMem};
    snprintf(info.name, sizeof info.name, "%s", found.name);
    snprintf(info.target, sizeof info.target, "%.63s", found.gcnArchName);
    return {};
}

Status allocate_pinned(void*& memory, size_t size) {
    return to_status(hipHostMalloc(&memory, size, hipHostMallocPortable | hipHostMallocMapped));
}

Status release_pinned(void* memory) {
    return to_status(hipHostFree(memory));
}

Status create_untimed_event(Event& event) {
    return create_event(event);
}

Kernel linked_kernel(const void* address, const char* name) {
    return {address, name};
}

Status load_module(Module& module, const char* path) {
    hipModule_t loaded = nullptr;
    FORGE_TRY(to_status(hipModuleLoad(&loaded, path)));
    module = reinterpret_cast<Module>(loaded);
    return {};
}

Status find_kernel(Kernel& kernel, Module module, const char* name) {
    hipFunction_t found = nullptr;
    FORGE_TRY(to_status(hipModuleGetFunction(&found, reinterpret_cast<hipModule_t>(module), name)));
    kernel = {found, name, module};
    return {};
}

Status allow_shared_bytes(const Kernel& /*kernel*/, size_t /*size*/) {
    // A block on an AMD GPU may use all of it without asking.
    return {};
}

Status launch(const Kernel& kernel, const Launch& how, const void* args, size_t /*args_size*/) {
    if (how.cooperative) {
        return {Error::invalid_value, "this backend has no cooperative launch"};
    }
    void* list[] = {const_cast<void*>(args)};
    const auto queue = [&](auto call) {
        return trace::traced(trace::launch_of(kernel, how),
                             [&] { return call(kernel, how, list); });
    };
    if (how.start == nullptr && how.stop == nullptr) {
        return queue(launch_plain);
    }
    // A graph does not capture the events that a launch call is given.
    if (!is_capturing(how.stream)) {
        return queue(launch_timed);
    }
    if (how.start != nullptr) {
        FORGE_TRY(record(how.start, how.stream));
    }
    FORGE_TRY(queue(launch_plain));
    return how.stop != nullptr ? record(how.stop, how.stream) : Status{};
}

} // namespace forge
