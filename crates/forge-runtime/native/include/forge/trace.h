// What the runtime layer tells the tracer. Every library holds its own copy of that layer, and
// they meet in libforgetrace.so, which a process loads once. With FORGE_PROFILER=none,
// FORGE_TRACED is not defined and nothing here leaves any code.
#pragma once

#include "runtime.h"

namespace forge::trace {

enum class Kind : uint8_t { kernel, copy, fill, graph };

/// The GEMM call that a kernel belongs to. Its texts last as long as the process.
struct Gemm {
    /// Null for a kernel that is no part of a GEMM.
    const char* solution = nullptr;
    const char* type = "";
    char transposes[3] = {};
    /// Which of the call's kernels this is.
    uint32_t part = 0;
    /// Tells calls apart.
    uint64_t call = 0;
    int64_t m = 0, n = 0, k = 0, batch_count = 0;
    double flops = 0;
};

/// Work that is about to be queued. Its layout is part of the ABI of libforgetrace.so.
struct Operation {
    Kind kind;
    const char* name;
    Stream stream;
    /// Of a copy or a fill.
    size_t bytes = 0;
    Dim3 grid{}, block{};
    size_t shared_bytes = 0;
    Gemm gemm{};
};

#if defined(FORGE_TRACED)
/// The GEMM whose kernels this thread is queuing.
inline thread_local Gemm current_gemm;
#endif

inline Operation copy_of(size_t bytes, Stream stream) {
    return {Kind::copy, "copy", stream, bytes};
}

inline Operation fill_of(size_t bytes, Stream stream) {
    return {Kind::fill, "fill", stream, bytes};
}

inline Operation graph_launch_on(Stream stream) {
    return {Kind::graph, "graph launch", stream};
}

inline Operation launch_of(const Kernel& kernel, const Launch& how) {
    Operation launch{Kind::kernel, kernel.name, how.stream,      0,
                     how.grid,     how.block,   how.shared_bytes};
#if defined(FORGE_TRACED)
    launch.gemm = current_gemm;
    ++current_gemm.part;
#endif
    return launch;
}

extern "C" {
/// Calls `queue(data)` once, which says whether it queued the operation.
__attribute__((visibility("default"))) void forgetrace_queue(const Operation* operation,
                                                             bool (*queue)(void*), void* data);
/// Ends the trace and writes it. False if the file could not be written.
__attribute__((visibility("default"))) bool forgetrace_stop();
}

/// Returns `queue()`, which hands `operation` to the runtime.
template <class Queue>
Status traced([[maybe_unused]] const Operation& operation, Queue queue) {
#if defined(FORGE_TRACED)
    Status status;
    auto call = [&] { return (status = queue()).ok(); };
    forgetrace_queue(
        &operation, [](void* data) { return (*static_cast<decltype(call)*>(data))(); }, &call);
    return status;
#else
    return queue();
#endif
}

/// Waits for the devices and writes the trace now, instead of at exit. Later work is not traced.
inline Status stop() {
#if defined(FORGE_TRACED)
    if (!forgetrace_stop()) {
        return {Error::failed, "the file that FORGE_TRACE names cannot be written"};
    }
#endif
    return {};
}

} // namespace forge::trace
