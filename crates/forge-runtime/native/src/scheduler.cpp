// A lane runs until it ends or meets a barrier. One that ends hands its fiber to the next lane, so
// a kernel without barriers never switches. A wave that passes its barrier runs on ahead of the
// others, which exposes a missing sync_block() as a GPU might.

#include "scheduler.h"

#include "context.h"

#include <string.h>
#include <sys/mman.h>

namespace forge::cpu {
namespace {

constexpr size_t stack_bytes = size_t{256} * 1024;
constexpr size_t guard_bytes = size_t{64} * 1024;
constexpr int max_waves = max_threads / 32;

struct Fiber {
    void* context;
    Fiber* next;
};

/// Fibers in the order in which they are to run.
struct Queue {
    Fiber* first;
    Fiber* last;
    int size;

    void push(Fiber* fiber) {
        (size++ == 0 ? first : last->next) = fiber;
        last = fiber;
    }

    Fiber* pop() {
        Fiber* fiber = first;
        first = fiber->next;
        --size;
        return fiber;
    }

    /// Moves all of `other`, which is not empty, to the front.
    void take(Queue& other) {
        other.last->next = first;
        last = size == 0 ? other.last : last;
        first = other.first;
        size += other.size;
        other.size = 0;
    }
};

/// All that one OS thread needs. It is mapped once, and pages that no kernel uses cost nothing.
struct Scheduler : Block {
    Entry entry;
    const void* args;
    uint32_t lanes, lanes_started;
    Dim3 next_thread;
    uint32_t fibers_started;
    Fiber host;
    Fiber* running;
    Queue ready, at_block_barrier, at_wave_barrier[max_waves];
    Fiber fibers[max_threads];
    /// A lane may fill one side while slower lanes of its wave still read the other.
    uint8_t gather_side[max_threads];
    alignas(256) char gathered[2][max_threads * max_gather_bytes];
    alignas(1024) char shared[max_shared_bytes];
    alignas(guard_bytes) char stacks[max_threads][stack_bytes];
};

void run_lanes();

Fiber* start_fiber(Scheduler& s) {
    const size_t index = s.fibers_started++;
    // Stacks that all end on a page boundary would fight over a few cache sets.
    char* top = s.stacks[index] + stack_bytes - index % 64 * 576;
    s.fibers[index].context = make_context(top, run_lanes);
    return &s.fibers[index];
}

Fiber* next_fiber(Scheduler& s) {
    if (s.ready.size == 0) {
        if (s.lanes_started < s.lanes) {
            return start_fiber(s);
        }
        // Every lane waits or has ended, so nobody else can arrive at any barrier.
        for (Queue& wave : s.at_wave_barrier) {
            if (wave.size != 0) {
                s.ready.take(wave);
            }
        }
        if (s.ready.size == 0) {
            if (s.at_block_barrier.size == 0) {
                return &s.host;
            }
            s.ready.take(s.at_block_barrier);
        }
    }
    return s.ready.pop();
}

/// Lets other fibers run, and returns when this one's turn comes again.
void yield(Scheduler& s) {
    const Dim3 thread = s.thread_index;
    const uint32_t lane = s.lane;
    Fiber* from = s.running;
    s.running = next_fiber(s);
    if (s.running != from) {
        forge_switch_context(&from->context, s.running->context);
    }
    s.thread_index = thread;
    s.lane = lane;
}

/// Moves to the next place in `size`, x first. Returns false after the last.
bool advance(Dim3& index, Dim3 size) {
    if (++index.x < size.x) {
        return true;
    }
    index.x = 0;
    if (++index.y < size.y) {
        return true;
    }
    index.y = 0;
    return ++index.z < size.z;
}

void run_lanes() {
    auto& s = *static_cast<Scheduler*>(current_block);
    while (s.lanes_started < s.lanes) {
        s.lane = s.lanes_started++;
        s.thread_index = s.next_thread;
        s.gather_side[s.lane] = 0;
        advance(s.next_thread, s.block_size);
        s.entry(s.args);
    }
    // This fiber is in no queue, so it is never resumed.
    yield(s);
}

void sync_block(Block* block) {
    auto& s = *static_cast<Scheduler*>(block);
    s.at_block_barrier.push(s.running);
    yield(s);
}

void sync_wave(Block* block, int wave_size) {
    auto& s = *static_cast<Scheduler*>(block);
    Queue& wave = s.at_wave_barrier[s.lane >> __builtin_ctz(wave_size)];
    wave.push(s.running);
    if (wave.size == wave_size) {
        s.ready.take(wave);
    }
    yield(s);
}

const void* gather(Block* block, int wave_size, const void* value, size_t size) {
    auto& s = *static_cast<Scheduler*>(block);
    const uint32_t lane_in_wave = s.lane & (wave_size - 1);
    char* values =
        s.gathered[s.gather_side[s.lane] ^= 1] + (s.lane - lane_in_wave) * max_gather_bytes;
    memcpy(values + lane_in_wave * size, value, size);
    sync_wave(block, wave_size);
    return values;
}

/// Owns this thread's scheduler.
class Mapping {
  public:
    Mapping() = default;
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping() {
        if (memory != MAP_FAILED) {
            munmap(memory, size);
            memory = MAP_FAILED;
        }
    }

    /// Null if there is no address space for it.
    Scheduler* get() {
        if (memory == MAP_FAILED) {
            memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
            if (memory == MAP_FAILED) {
                return nullptr;
            }
            madvise(memory, size, MADV_NOHUGEPAGE);
            // Lanes run the same code, so the first stands guard for all. A guard on every stack
            // would let a few dozen threads use up the mappings that a process may have.
            mprotect(scheduler()->stacks[0], guard_bytes, PROT_NONE);
        }
        return scheduler();
    }

  private:
    Scheduler* scheduler() const {
        const size_t padding = -reinterpret_cast<uintptr_t>(memory) % alignof(Scheduler);
        return reinterpret_cast<Scheduler*>(static_cast<char*>(memory) + padding);
    }

    static constexpr size_t size = sizeof(Scheduler) + alignof(Scheduler);
    void* memory = MAP_FAILED;
};

} // namespace

Status run_grid(Entry entry, const void* args, const Launch& how, Bind bind) {
    static thread_local Mapping mapping;
    Scheduler* scheduler = mapping.get();
    if (scheduler == nullptr) {
        return {Error::out_of_memory, "there is no address space for the lanes' stacks"};
    }
    Scheduler& s = *scheduler;
    static_cast<Block&>(s) = {{},       0,          {0, 0, 0}, how.block, how.grid,
                              s.shared, sync_block, sync_wave, gather};
    s.entry = entry;
    s.args = args;
    s.lanes = how.block.x * how.block.y * how.block.z;
    current_block = &s;
    if (bind != nullptr) {
        bind(&s);
    }
    do {
        s.lanes_started = s.fibers_started = 0;
        s.next_thread = {0, 0, 0};
        s.running = &s.host;
        yield(s);
    } while (advance(s.block_index, s.grid_size));
    return {};
}

} // namespace forge::cpu
