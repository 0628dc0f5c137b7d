// profiler=events: a pair of the runtime's events around each operation, read once it has ended.
// Nothing waits for a device before the trace stops.

#include "devices.h"
#include "source.h"

#include <atomic>
#include <vector>

#include <time.h>

namespace forge::trace {
namespace {

#if defined(FORGE_CPU)
constexpr bool is_on_host = true;
#else
constexpr bool is_on_host = false;
#endif

/// Events are read this many at a time, which spreads the cost of asking.
constexpr size_t batch_size = 64;

struct Timed {
    Record record;
    Event start = nullptr, stop = nullptr;
    /// The host's clock when it was queued.
    int64_t queued_at = 0;
};

int64_t host_clock() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

bool nanoseconds_between(int64_t& time, Event from, Event to) {
    float milliseconds = 0;
    const bool is_known = elapsed_ms(milliseconds, from, to).ok();
    time = static_cast<int64_t>(1e6 * milliseconds);
    return is_known;
}

/// One device's events. The runtime gives only the time between two of them, as a float, so each
/// is placed by an earlier one that is kept near.
class Timeline {
  public:
    /// Null if there is none to be had.
    Event take() {
        Event event = nullptr;
        if (spare.empty()) {
            return create_event(event).ok() ? event : nullptr;
        }
        event = spare.back();
        spare.pop_back();
        return event;
    }

    void give_back(const Timed& timed) {
        for (Event event : {timed.start, timed.stop}) {
            if (event != nullptr) {
                spare.push_back(event);
            }
        }
    }

    /// Fills in the record's times.
    bool place(Timed& timed) {
        constexpr int64_t nearest = 100'000'000, rounding = 1000;
        int64_t offset = 0;
        int64_t duration = 0;
        if (!nanoseconds_between(duration, timed.start, timed.stop) ||
            (anchor != nullptr && !nanoseconds_between(offset, anchor, timed.start))) {
            return false;
        }
        int64_t start = anchor != nullptr ? anchor_time + offset : timed.queued_at;
        if (anchor == nullptr || offset > nearest) {
            std::swap(anchor, timed.start);
            anchor_time = start;
        }
        // A viewer hides events that overlap on one stream.
        int64_t& busy_until = stream_ends[timed.record.stream];
        if (start < busy_until && start > busy_until - rounding) {
            start = busy_until;
        }
        timed.record.start = start;
        timed.record.end = busy_until = start + max<int64_t>(duration, 0);
        return true;
    }

  private:
    std::vector<Event> spare;
    Event anchor = nullptr;
    int64_t anchor_time = 0;
    std::unordered_map<uint32_t, int64_t> stream_ends;
};

class Timer {
  public:
    void time(Record&& record_of_call, Stream stream, Call& call) {
        Timed timed{std::move(record_of_call)};
        if (!take_events(timed)) {
            if (call()) {
                collector().count_dropped();
            }
            return;
        }
        timed.queued_at = host_clock();
        const bool has_start = timed.start != nullptr && record(timed.start, stream).ok();
        const bool is_timed =
            call() && has_start && timed.stop != nullptr && record(timed.stop, stream).ok();

        const std::lock_guard lock(mutex);
        if (!is_timed) {
            collector().count_lost(call() ? 1 : 0);
            timelines[timed.record.device].give_back(timed);
            return;
        }
        waiting.push_back(std::move(timed));
        if (++queued % batch_size == 0) {
            read_ended();
        }
    }

    void flush() {
        const std::lock_guard lock(mutex);
        read_ended();
        collector().count_lost(waiting.size());
    }

  private:
    /// False once the cap is reached.
    bool take_events(Timed& timed) {
        const std::lock_guard lock(mutex);
        if (!collector().has_room(waiting.size() + 1)) {
            return false;
        }
        Timeline& timeline = timelines[timed.record.device];
        timed.start = timeline.take();
        timed.stop = timeline.take();
        return true;
    }

    void read_ended() {
        if (waiting.empty()) {
            return;
        }
        const OutsideCapture outside;
        while (!waiting.empty() && is_over(waiting.front().stop)) {
            Timed timed = std::move(waiting.front());
            waiting.pop_front();
            Timeline& timeline = timelines[timed.record.device];
            if (timeline.place(timed)) {
                collector().add(std::move(timed.record));
                timeline.give_back(timed);
            } else {
                collector().count_lost(1);
            }
        }
    }

    std::mutex mutex;
    std::unordered_map<int, Timeline> timelines;
    std::deque<Timed> waiting;
    uint64_t queued = 0;
};

Timer& timer() {
    static auto* only = new Timer;
    return *only;
}

std::atomic<uint64_t> correlations = 0;
/// Of the graph launch that this thread is running on the host, or 0.
thread_local uint64_t graph_correlation = 0;

uint32_t number_of(Stream stream) {
    // On the host, threads that share the null stream do run at once.
    const void* owner = stream;
    if (is_on_host && stream == nullptr) {
        owner = &graph_correlation;
    }
    return collector().stream_number(reinterpret_cast<uintptr_t>(owner));
}

} // namespace

const char* source::name() {
    return "events";
}

bool source::start() {
    return true;
}

void source::queue(const Operation& operation, int device, Call& call) {
    if (is_capturing(operation.stream)) {
        return;
    }
    if (is_on_host && operation.kind == Kind::graph) {
        // Each step of the graph comes back through here.
        graph_correlation = ++correlations;
        call();
        graph_correlation = 0;
        return;
    }
    Record record{operation.kind, graph_correlation != 0, device, number_of(operation.stream)};
    record.correlation = record.in_graph ? graph_correlation : ++correlations;
    record.details = collector().details(operation);
    timer().time(std::move(record), operation.stream, call);
}

Trace source::stop() {
    timer().flush();
    return collector().take();
}

} // namespace forge::trace
