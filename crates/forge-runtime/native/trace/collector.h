// The events of the process, whichever source timed them. Any thread may use it.
#pragma once

#include <forge/trace.h>

#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <string_view>
#include <unordered_map>

namespace forge::trace {

/// What is known of some work when it is queued.
struct Details {
    /// From Collector::name(), or static. Null leaves it to the source.
    const char* name = nullptr;
    /// Every launch of a graph shares it.
    std::shared_ptr<const Gemm> gemm = nullptr;
    /// Zeros where they are not known.
    Dim3 grid{0, 0, 0}, block{0, 0, 0};
    uint32_t shared_bytes = 0;
    uint64_t bytes = 0;
};

/// Work that a device has done.
struct Record {
    Kind kind = Kind::kernel;
    bool in_graph = false;
    int device = 0;
    uint32_t stream = 0;
    uint64_t correlation = 0;
    /// Nanoseconds on the source's clock.
    int64_t start = 0, end = 0;
    Details details{};
};

struct Trace {
    /// A deque grows without moving what it holds.
    std::deque<Record> records;
    /// Events past the cap, and events that the source or the memory failed to deliver.
    uint64_t dropped = 0, lost = 0;
};

class Collector {
  public:
    void set_cap(uint64_t most);
    /// Whether `count` more records would be kept.
    bool has_room(uint64_t count);
    void add(Record&& record);
    void count_dropped();
    void count_lost(uint64_t count);

    /// A lasting, readable form of a kernel's name or symbol.
    const char* name(std::string_view symbol);
    Details details(const Operation& operation);
    /// Numbers streams from 1, in the order of their first use.
    uint32_t stream_number(uint64_t handle);

    /// Hands over what was collected.
    Trace take();

  private:
    std::mutex mutex;
    uint64_t cap = 0;
    Trace trace;
    std::deque<std::string> texts;
    std::unordered_map<std::string_view, const char*> names;
    std::unordered_map<uint64_t, uint32_t> streams;
};

/// Never destroyed, as threads may still be queuing work while the process exits.
Collector& collector();

/// Runs `body` in a place that no exception may leave. A lack of memory costs one event.
template <class Body>
void guarded(Body body) noexcept {
    try {
        body();
    } catch (const std::exception&) {
        collector().count_lost(1);
    }
}

} // namespace forge::trace
