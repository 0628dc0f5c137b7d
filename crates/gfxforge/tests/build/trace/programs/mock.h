// What the mock of HIP tells the mock of a profiler. They are compiled against different versions
// of HIP's headers, so none of those appears here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

struct ihipStream_t;

namespace mock {

struct Extent {
    uint32_t x = 0, y = 0, z = 0;
};

/// A HIP call, and the work that it queues.
struct Call {
    std::string_view function;
    ihipStream_t* stream = nullptr;
    /// The kernel, the graph, or the executable graph that the call takes.
    const void* object = nullptr;
    /// Where it puts the graph that it makes.
    void* result = nullptr;
    size_t bytes = 0;
    Extent grid{}, block{};
    uint32_t shared_bytes = 0;
    const char* symbol = nullptr;
    uint64_t correlation = 0;
    uint64_t start = 0, end = 0;

    bool is_fill() const { return function == "hipMemsetAsync"; }
    Extent threads() const { return {grid.x * block.x, grid.y * block.y, grid.z * block.z}; }
};

/// A profiler counts devices in its own way: this is HIP's device 0.
constexpr int profilers_device = 2;

// A profiler's mock supplies these.
__attribute__((weak)) void on_start();
__attribute__((weak)) void on_call(const Call& call, bool is_entry);
__attribute__((weak)) void on_work_done(const Call& call);

} // namespace mock
