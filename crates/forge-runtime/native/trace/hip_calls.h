// Reads the HIP calls that the ledger follows. roctracer and rocprofiler-sdk each have a union of
// the calls' arguments, whose members bear HIP's names.
#pragma once

#include "hip_ledger.h"

#include <algorithm>

#include <hip/hip_runtime_api.h>
#include <string.h>

#define FORGE_FOLLOWED_HIP_CALLS(EACH)                                                             \
    EACH(hipLaunchKernel)                                                                          \
    EACH(hipExtLaunchKernel)                                                                       \
    EACH(hipModuleLaunchKernel)                                                                    \
    EACH(hipExtModuleLaunchKernel)                                                                 \
    EACH(hipMemcpy)                                                                                \
    EACH(hipMemcpyAsync)                                                                           \
    EACH(hipMemcpyWithStream)                                                                      \
    EACH(hipMemcpy2DAsync)                                                                         \
    EACH(hipMemset)                                                                                \
    EACH(hipMemsetAsync)                                                                           \
    EACH(hipGraphLaunch)                                                                           \
    EACH(hipStreamBeginCapture)                                                                    \
    EACH(hipStreamEndCapture)                                                                      \
    EACH(hipGraphInstantiate)                                                                      \
    EACH(hipGraphInstantiateWithFlags)                                                             \
    EACH(hipGraphDestroy)                                                                          \
    EACH(hipGraphExecDestroy)

namespace forge::trace::hip {

#define FORGE_ENUMERATOR(name) name,
/// A source lists its profiler's IDs in this order.
enum class Function { FORGE_FOLLOWED_HIP_CALLS(FORGE_ENUMERATOR) };
#undef FORGE_ENUMERATOR

template <class Extent>
Dim3 dim3_of(const Extent& extent) {
    return {extent.x, extent.y, extent.z};
}

/// HSA counts a grid in threads.
inline Dim3 in_blocks(Dim3 threads, Dim3 block) {
    const auto blocks = [](int64_t all, int64_t each) {
        return static_cast<uint32_t>(each != 0 ? ceil_div(all, each) : 0);
    };
    return {blocks(threads.x, block.x), blocks(threads.y, block.y), blocks(threads.z, block.z)};
}

inline HipCall kernel(Stream stream, Dim3 grid, Dim3 block, size_t shared_bytes) {
    return {
        0, Kind::kernel, stream, {nullptr, {}, grid, block, static_cast<uint32_t>(shared_bytes)}};
}

template <class Launch>
HipCall linked_kernel(const Launch& launch) {
    HipCall call = kernel(launch.stream, dim3_of(launch.numBlocks), dim3_of(launch.dimBlocks),
                          launch.sharedMemBytes);
    if (hip_ledger().is_captured(call.stream)) {
        call.symbol = hipKernelNameRefByPtr(launch.function_address, call.stream);
    }
    return call;
}

template <class Launch>
HipCall module_kernel(const Launch& launch, Stream stream, Dim3 grid, Dim3 block) {
    HipCall call = kernel(stream, grid, block, launch.sharedMemBytes);
    // It is the first member, whose name differs between the profilers and their versions.
    void* function = nullptr;
    memcpy(static_cast<void*>(&function), &launch, sizeof function);
    if (function != nullptr && hip_ledger().is_captured(stream)) {
        call.symbol = hipKernelNameRef(static_cast<hipFunction_t>(function));
    }
    return call;
}

/// The stream of hipExtModuleLaunchKernel has either of two names.
template <class Launch>
auto stream_of(const Launch& launch) -> decltype(launch.hStream) {
    return launch.hStream;
}

template <class Launch>
auto stream_of(const Launch& launch) -> decltype(launch.stream) {
    return launch.stream;
}

inline HipCall transfer(Kind kind, size_t bytes, Stream stream = nullptr) {
    HipCall call{0, kind, stream, {kind == Kind::copy ? "copy" : "fill"}};
    call.details.bytes = bytes;
    return call;
}

/// Before the call, since its record may come before it returns.
template <class Arguments>
void on_entry(Function function, uint64_t correlation, const Arguments& all) {
    HipCall call;
    switch (function) {
    case Function::hipLaunchKernel:
        call = linked_kernel(all.hipLaunchKernel);
        break;
    case Function::hipExtLaunchKernel:
        call = linked_kernel(all.hipExtLaunchKernel);
        break;
    case Function::hipModuleLaunchKernel: {
        const auto& its = all.hipModuleLaunchKernel;
        call = module_kernel(its, its.stream, {its.gridDimX, its.gridDimY, its.gridDimZ},
                             {its.blockDimX, its.blockDimY, its.blockDimZ});
        break;
    }
    case Function::hipExtModuleLaunchKernel: {
        const auto& its = all.hipExtModuleLaunchKernel;
        const Dim3 threads{its.globalWorkSizeX, its.globalWorkSizeY, its.globalWorkSizeZ};
        const Dim3 block{its.localWorkSizeX, its.localWorkSizeY, its.localWorkSizeZ};
        call = module_kernel(its, stream_of(its), in_blocks(threads, block), block);
        break;
    }
    case Function::hipMemcpy:
        call = transfer(Kind::copy, all.hipMemcpy.sizeBytes);
        break;
    case Function::hipMemcpyAsync:
        call = transfer(Kind::copy, all.hipMemcpyAsync.sizeBytes, all.hipMemcpyAsync.stream);
        break;
    case Function::hipMemcpyWithStream:
        call =
            transfer(Kind::copy, all.hipMemcpyWithStream.sizeBytes, all.hipMemcpyWithStream.stream);
        break;
    case Function::hipMemcpy2DAsync: {
        const auto& its = all.hipMemcpy2DAsync;
        call = transfer(Kind::copy, its.width * its.height, its.stream);
        break;
    }
    case Function::hipMemset:
        call = transfer(Kind::fill, all.hipMemset.sizeBytes);
        break;
    case Function::hipMemsetAsync:
        call = transfer(Kind::fill, all.hipMemsetAsync.sizeBytes, all.hipMemsetAsync.stream);
        break;
    case Function::hipGraphLaunch:
        call = {0, Kind::graph, all.hipGraphLaunch.stream};
        call.graph = all.hipGraphLaunch.graphExec;
        break;
    case Function::hipGraphDestroy:
        return hip_ledger().destroy(all.hipGraphDestroy.graph);
    case Function::hipGraphExecDestroy:
        return hip_ledger().destroy(all.hipGraphExecDestroy.graphExec);
    default:
        return;
    }
    call.correlation = correlation;
    // Unlike most of HIP, it and the two that name kernels leave the thread's last error alone.
    call.device = max(hipGetStreamDeviceId(call.stream), 0);
    hip_ledger().note(std::move(call));
}

template <class Arguments>
void on_exit(Function function, const Arguments& all) {
    const auto result = [](auto* place) { return place != nullptr ? *place : nullptr; };
    const auto instantiate = [&](const auto& its) {
        hip_ledger().instantiate(its.graph, result(its.pGraphExec));
    };
    if (function == Function::hipStreamBeginCapture) {
        hip_ledger().begin_capture(all.hipStreamBeginCapture.stream);
    } else if (function == Function::hipStreamEndCapture) {
        const auto& its = all.hipStreamEndCapture;
        hip_ledger().end_capture(its.stream, result(its.pGraph));
    } else if (function == Function::hipGraphInstantiate) {
        instantiate(all.hipGraphInstantiate);
    } else if (function == Function::hipGraphInstantiateWithFlags) {
        instantiate(all.hipGraphInstantiateWithFlags);
    }
}

/// `ids` has the profiler's ID for each Function.
template <class Id, size_t count, class Arguments>
void follow(const Id (&ids)[count], Id id, bool is_entry, uint64_t correlation,
            const Arguments& arguments) {
    const auto function = static_cast<Function>(std::find(ids, ids + count, id) - ids);
    guarded([&] {
        is_entry ? on_entry(function, correlation, arguments) : on_exit(function, arguments);
    });
}

} // namespace forge::trace::hip
