// Writes a call into a profiler's union of arguments. The including file defines ID_OF(function).
#pragma once

#include "mock.h"

namespace mock {

template <class Launch>
void write_linked(Launch& its, const Call& call) {
    its.function_address = call.object;
    its.numBlocks = {call.grid.x, call.grid.y, call.grid.z};
    its.dimBlocks = {call.block.x, call.block.y, call.block.z};
    its.sharedMemBytes = call.shared_bytes;
    its.stream = call.stream;
}

/// Returns the call's ID, or -1 for one that no test has followed.
template <class Arguments>
int write(Arguments& all, const Call& call) {
    void* object = const_cast<void*>(call.object);
#define ON(name, ...)                                                                              \
    if (auto& its = all.name; call.function == #name) {                                            \
        __VA_ARGS__;                                                                               \
        return ID_OF(name);                                                                        \
    }
    ON(hipLaunchKernel, write_linked(its, call))
    ON(hipExtLaunchKernel, write_linked(its, call))
    ON(hipModuleLaunchKernel,
       its = {static_cast<hipFunction_t>(object), call.grid.x, call.grid.y, call.grid.z,
              call.block.x, call.block.y, call.block.z, call.shared_bytes, call.stream})
    ON(hipExtModuleLaunchKernel, its = {static_cast<hipFunction_t>(object), call.threads().x,
                                        call.threads().y, call.threads().z, call.block.x,
                                        call.block.y, call.block.z, call.shared_bytes, call.stream})
    ON(hipMemcpyAsync, its = {nullptr, nullptr, call.bytes, hipMemcpyDefault, call.stream})
    ON(hipMemcpy2DAsync,
       its = {nullptr, 0, nullptr, 0, call.bytes, 1, hipMemcpyDefault, call.stream})
    ON(hipMemsetAsync, its = {nullptr, 0, call.bytes, call.stream})
    ON(hipStreamBeginCapture, its.stream = call.stream)
    ON(hipStreamEndCapture, its = {call.stream, static_cast<hipGraph_t*>(call.result)})
    ON(hipGraphInstantiateWithFlags, its.pGraphExec = static_cast<hipGraphExec_t*>(call.result),
       its.graph = static_cast<hipGraph_t>(object))
    ON(hipGraphLaunch, its = {static_cast<hipGraphExec_t>(object), call.stream})
    ON(hipGraphDestroy, its = {static_cast<hipGraph_t>(object)})
    ON(hipGraphExecDestroy, its = {static_cast<hipGraphExec_t>(object)})
#undef ON
    return -1;
}

} // namespace mock
