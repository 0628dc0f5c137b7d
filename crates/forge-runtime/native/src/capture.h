// Graphs on the cpu backend: a list of calls to make again. A step holds a function of the library
// that captured it, so one graph can hold the kernels of several libraries.
#pragma once

#include <forge/runtime.h>

#include <stdlib.h>
#include <string.h>

struct ihipStream_t {
    forge::Stream self;
    /// Null unless the stream is being captured.
    forge::Graph capture;
};

namespace forge {
namespace cpu {

/// The head of one allocation, which also holds `work` and `data`.
struct Step {
    Step* next;
    Status (*run)(const Step&, Stream);
    void *work, *data;
};

} // namespace cpu

struct OpaqueGraph {
    cpu::Step *first, *last;
};

namespace cpu {

constexpr Status out_of_memory{Error::out_of_memory, "out of memory"};

/// Whether create_stream() made it. A program written for a GPU may hand over any value as a
/// stream, which only has to be passed along.
inline bool is_own(Stream stream) {
    const auto address = reinterpret_cast<uintptr_t>(stream);
    return address > 0xffff && address % 256 == 0 && stream->self == stream;
}

inline Graph capture_of(Stream stream) {
    return is_own(stream) ? stream->capture : nullptr;
}

/// Has each launch call `work(stream, data)`, with a copy of `size` bytes of the data.
template <class Work>
Status append(OpaqueGraph& graph, const Work& work, const void* data, size_t size) {
    static_assert(__is_trivially_copyable(Work) && alignof(Work) <= alignof(Step));
    constexpr size_t data_offset = ceil_div(sizeof(Step) + sizeof(Work), 256) * 256;
    void* memory = nullptr;
    FORGE_TRY(allocate(memory, data_offset + size));
    const auto run = [](const Step& step, Stream stream) {
        return (*static_cast<const Work*>(step.work))(stream, step.data);
    };
    auto* step = static_cast<Step*>(memory);
    *step = {nullptr, run, step + 1, static_cast<char*>(memory) + data_offset};
    memcpy(step->work, &work, sizeof work);
    if (size != 0) {
        memcpy(step->data, data, size);
    }
    (graph.last != nullptr ? graph.last->next : graph.first) = step;
    graph.last = step;
    return {};
}

inline Status replay(const OpaqueGraph& graph, Stream stream) {
    for (const Step* step = graph.first; step != nullptr; step = step->next) {
        FORGE_TRY(step->run(*step, stream));
    }
    return {};
}

/// Null is allowed.
inline void destroy(Graph graph) {
    while (graph != nullptr && graph->first != nullptr) {
        Step* step = graph->first;
        graph->first = step->next;
        free(step);
    }
    free(graph);
}

} // namespace cpu
} // namespace forge
