// AMD's profilers time the work, but their records name no stream, no node of a graph and, in
// roctracer, no grid. The ledger learns those from the HIP calls that queue the work, and gives
// them to the records that share a call's correlation ID.
#pragma once

#include "source.h"

#include <vector>

namespace forge::trace {

/// A HIP call that queues work.
struct HipCall {
    uint64_t correlation = 0;
    Kind kind = Kind::kernel;
    Stream stream = nullptr;
    Details details{};
    /// The kernel's symbol. It is asked for only during a capture.
    const char* symbol = nullptr;
    /// The executable graph of a launch.
    const void* graph = nullptr;
    int device = 0;
};

class HipLedger {
  public:
    /// Makes one of the stack's calls, whose details the HIP call within it then gets.
    void queue(const Operation& operation, Call& call);

    void note(HipCall&& call);
    bool is_captured(Stream stream);
    void begin_capture(Stream stream);
    void end_capture(Stream stream, const void* graph);
    void instantiate(const void* graph, const void* executable);
    /// Takes a graph or an executable one.
    void destroy(const void* graph);

    /// Completes a profiler's record and collects it. The record's name is the readable form of its
    /// symbol; `device` and `queue` are the profiler's own numbers.
    void deliver(Record&& record, uint64_t device, uint64_t queue);

    /// A runtime reports work a moment after it has ended, so this calls `flush` until the stack's
    /// kernels have come. Those that do not come within a second are counted as lost.
    void drain(void (*flush)());

  private:
    /// A captured kernel.
    struct Step {
        /// Its symbol, as Collector::name() gives it.
        std::string_view name;
        Details details;
    };
    using Steps = std::vector<Step>;

    struct Entry {
        Kind kind;
        int device;
        uint32_t stream;
        Details details;
        /// Whether it is a kernel of the stack's, which must get a record.
        bool is_awaited = false;
        /// Of a graph launch, and how many of them have been passed.
        std::shared_ptr<const Steps> steps = nullptr;
        size_t passed = 0;
    };

    static void complete(Record& record, Entry& entry);
    void forget(uint64_t correlation);
    uint64_t awaited();

    std::mutex mutex;
    std::unordered_map<uint64_t, Entry> entries;
    std::unordered_map<Stream, Steps> captures;
    std::unordered_map<const void*, std::shared_ptr<const Steps>> graphs;
    /// HIP's number for each device of the profiler's that has been met.
    std::unordered_map<uint64_t, int> devices;
};

/// Never destroyed, as records come while the process exits.
HipLedger& hip_ledger();

} // namespace forge::trace
