#include "hip_ledger.h"

#include <utility>

#include <unistd.h>

namespace forge::trace {
namespace {

/// An operation of the stack's that this thread is in the middle of.
struct Queuing {
    Details details;
    bool was_noted = false;
    uint64_t correlation = 0;
};

thread_local Queuing* queuing = nullptr;

/// Set in a queue's number, so that it is no stream's address.
constexpr uint64_t queue_mark = uint64_t{1} << 63;

/// The profiler's own grid and shared memory stay, as they include what a kernel declares.
void add_details(Details& measured, const Details& known) {
    measured.name = known.name != nullptr ? known.name : measured.name;
    measured.gemm = known.gemm;
    if (measured.grid.x == 0) {
        measured.grid = known.grid;
        measured.block = known.block;
        measured.shared_bytes = known.shared_bytes;
    }
}

} // namespace

void HipLedger::queue(const Operation& operation, Call& call) {
    Queuing own{collector().details(operation)};
    queuing = &own;
    const bool is_queued = call();
    queuing = nullptr;
    if (!own.was_noted) {
        collector().count_lost(is_queued ? 1 : 0);
    } else if (!is_queued || is_capturing(operation.stream)) {
        forget(own.correlation);
    }
}

void HipLedger::note(HipCall&& call) {
    const bool is_own = queuing != nullptr && !queuing->was_noted;
    if (is_own) {
        call.details = std::move(queuing->details);
        queuing->was_noted = true;
        queuing->correlation = call.correlation;
    }
    if (!collector().has_room(1)) {
        return;
    }
    const std::lock_guard lock(mutex);
    if (const auto capture = captures.find(call.stream); capture != captures.end()) {
        if (call.symbol != nullptr) {
            capture->second.push_back({collector().name(call.symbol), std::move(call.details)});
        }
        return;
    }
    Entry entry{call.kind, call.device,
                collector().stream_number(reinterpret_cast<uintptr_t>(call.stream)),
                std::move(call.details), is_own && call.kind == Kind::kernel};
    if (const auto graph = graphs.find(call.graph); graph != graphs.end()) {
        entry.steps = graph->second;
    }
    entries.insert_or_assign(call.correlation, std::move(entry));
}

bool HipLedger::is_captured(Stream stream) {
    const std::lock_guard lock(mutex);
    return captures.count(stream) != 0;
}

void HipLedger::begin_capture(Stream stream) {
    // HIP refuses the null stream, and roctracer does not tell of the refusal.
    if (stream != nullptr) {
        const std::lock_guard lock(mutex);
        captures.try_emplace(stream);
    }
}

void HipLedger::end_capture(Stream stream, const void* graph) {
    const std::lock_guard lock(mutex);
    if (auto capture = captures.extract(stream); !capture.empty() && graph != nullptr) {
        graphs[graph] = std::make_shared<const Steps>(std::move(capture.mapped()));
    }
}

void HipLedger::instantiate(const void* graph, const void* executable) {
    const std::lock_guard lock(mutex);
    if (const auto found = graphs.find(graph); found != graphs.end() && executable != nullptr) {
        graphs.insert_or_assign(executable, found->second);
    }
}

void HipLedger::destroy(const void* graph) {
    const std::lock_guard lock(mutex);
    graphs.erase(graph);
}

void HipLedger::deliver(Record&& record, uint64_t device, uint64_t queue) {
    {
        const std::lock_guard lock(mutex);
        if (const auto entry = entries.find(record.correlation); entry != entries.end()) {
            complete(record, entry->second);
            devices[device] = record.device;
            // A copy or a graph may have more records to come.
            if (entry->second.kind == Kind::kernel) {
                entries.erase(entry);
            }
        } else {
            record.device = devices[device];
            record.stream = collector().stream_number(queue_mark | queue);
        }
    }
    if (record.start == 0 || record.end < record.start) {
        collector().count_lost(1);
    } else {
        collector().add(std::move(record));
    }
}

void HipLedger::complete(Record& record, Entry& entry) {
    record.device = entry.device;
    record.stream = entry.stream;
    if (entry.kind == Kind::kernel) {
        add_details(record.details, entry.details);
    } else if (entry.kind != Kind::graph) {
        // The runtime may do it with a kernel of its own, which states no size.
        const uint64_t whole = std::exchange(entry.details.bytes, 0);
        const uint64_t bytes = record.details.bytes != 0 ? record.details.bytes : whole;
        record.kind = entry.kind;
        record.details = {entry.details.name};
        record.details.bytes = bytes;
    } else {
        record.in_graph = true;
        // The kernels come in the order of their capture, among the runtime's own.
        for (size_t at = entry.passed; entry.steps != nullptr && at < entry.steps->size(); ++at) {
            const Step& step = (*entry.steps)[at];
            if (step.name == record.details.name) {
                add_details(record.details, step.details);
                entry.passed = at + 1;
                break;
            }
        }
    }
}

void HipLedger::forget(uint64_t correlation) {
    const std::lock_guard lock(mutex);
    entries.erase(correlation);
}

uint64_t HipLedger::awaited() {
    const std::lock_guard lock(mutex);
    uint64_t count = 0;
    for (const auto& [correlation, entry] : entries) {
        count += entry.steps != nullptr ? entry.steps->size() - entry.passed : entry.is_awaited;
    }
    return count;
}

void HipLedger::drain(void (*flush)()) {
    constexpr int tries = 100, microseconds_between = 10'000;
    for (int tried = 0; tried < tries; ++tried) {
        flush();
        if (awaited() == 0) {
            return;
        }
        usleep(microseconds_between);
    }
    collector().count_lost(awaited());
}

HipLedger& hip_ledger() {
    static auto* only = new HipLedger;
    return *only;
}

} // namespace forge::trace
