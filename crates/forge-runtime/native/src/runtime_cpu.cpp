// The runtime layer on the host: memory is the heap's, and every call finishes before it returns.

#include "capture.h"
#include "scheduler.h"

#include <forge/trace.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct ihipEvent_t {
    /// Nanoseconds on the monotonic clock; 0 until it is recorded.
    int64_t time;
};

namespace forge {

struct OpaqueModule {
    void* library;
    cpu::Bind bind;
};

namespace {

using cpu::out_of_memory;

template <class T>
Status create(T*& object) {
    object = static_cast<T*>(calloc(1, sizeof(T)));
    return object != nullptr ? Status{} : out_of_memory;
}

int64_t time_of(Event event) {
    return __atomic_load_n(&event->time, __ATOMIC_RELAXED);
}

bool is_within(Dim3 size, Dim3 limit) {
    return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

/// Calls `work(data)` now, or keeps both for the graph that is being captured.
template <class Work>
Status submit(const trace::Operation& operation, Work work, const void* data = nullptr,
              size_t size = 0) {
    const auto run = [=](Stream stream, const void* kept) {
        trace::Operation on_stream = operation;
        on_stream.stream = stream;
        return trace::traced(on_stream, [&] { return work(kept); });
    };
    Graph graph = cpu::capture_of(operation.stream);
    return graph != nullptr ? cpu::append(*graph, run, data, size) : run(operation.stream, data);
}

} // namespace

const char* backend_name() {
    return "cpu";
}

int device_count() {
    return 1;
}

Status set_device(int device) {
    return device == 0 ? Status{}
                       : Status{Error::invalid_value, "the cpu backend has only device 0"};
}

Status get_device(int& device) {
    device = 0;
    return {};
}

Status device_info(int device, DeviceInfo& info) {
    FORGE_TRY(set_device(device));
    const auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    info = {"host", "cpu", 1, 32, cpu::max_shared_bytes, memory};
    return {};
}

Status allocate(void*& memory, size_t size) {
    return posix_memalign(&memory, 256, size) == 0 ? Status{} : out_of_memory;
}

Status release(void* memory) {
    free(memory);
    return {};
}

Status allocate_pinned(void*& memory, size_t size) {
    return allocate(memory, size);
}

Status release_pinned(void* memory) {
    return release(memory);
}

Status copy(void* to, const void* from, size_t size, Stream stream) {
    return copy_2d(to, size, from, size, size, 1, stream);
}

Status copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t size,
               size_t count, Stream stream) {
    return submit(trace::copy_of(size * count, stream), [=](const void* /*data*/) {
        for (size_t run = 0; run < count; ++run) {
            memmove(static_cast<char*>(to) + run * to_pitch,
                    static_cast<const char*>(from) + run * from_pitch, size);
        }
        return Status{};
    });
}

Status fill(void* to, int byte, size_t size, Stream stream) {
    return submit(trace::fill_of(size, stream), [=](const void* /*data*/) {
        memset(to, byte, size);
        return Status{};
    });
}

Status create_stream(Stream& stream) {
    void* memory = nullptr;
    FORGE_TRY(allocate(memory, sizeof *stream));
    stream = static_cast<Stream>(memory);
    *stream = {stream, nullptr};
    return {};
}

Status destroy_stream(Stream stream) {
    if (cpu::is_own(stream)) {
        cpu::destroy(stream->capture);
    }
    return release(stream);
}

Status synchronize(Stream stream) {
    return is_capturing(stream) ? Status{Error::invalid_value,
                                         "a stream cannot be waited for while it is being captured"}
                                : Status{};
}

Status wait_for(Stream /*stream*/, Event /*event*/) {
    return {};
}

bool is_capturing(Stream stream) {
    return cpu::capture_of(stream) != nullptr;
}

Status begin_capture(Stream stream) {
    if (!cpu::is_own(stream) || is_capturing(stream)) {
        return {Error::invalid_value, "only a created stream can be captured, and once at a time"};
    }
    return create(stream->capture);
}

Status end_capture(Stream stream, Graph& graph) {
    graph = cpu::capture_of(stream);
    if (graph == nullptr) {
        return {Error::invalid_value, "the stream is not being captured"};
    }
    stream->capture = nullptr;
    return {};
}

Status launch_graph(Graph graph, Stream stream) {
    if (is_capturing(stream)) {
        return {Error::invalid_value, "a graph cannot be launched into a capture"};
    }
    return trace::traced(trace::graph_launch_on(stream),
                         [&] { return cpu::replay(*graph, stream); });
}

Status destroy_graph(Graph graph) {
    cpu::destroy(graph);
    return {};
}

Status create_event(Event& event) {
    return create(event);
}

Status create_untimed_event(Event& event) {
    return create_event(event);
}

Status destroy_event(Event event) {
    return release(event);
}

Status record(Event event, Stream stream) {
    // As on a GPU, a captured event only orders the capture, and gets no time.
    if (!is_capturing(stream)) {
        timespec now{};
        clock_gettime(CLOCK_MONOTONIC, &now);
        __atomic_store_n(&event->time, now.tv_sec * 1'000'000'000 + now.tv_nsec, __ATOMIC_RELAXED);
    }
    return {};
}

Status synchronize(Event /*event*/) {
    return {};
}

Status elapsed_ms(float& milliseconds, Event start, Event stop) {
    if (time_of(start) == 0 || time_of(stop) == 0) {
        return {Error::invalid_value, "an event has not been recorded"};
    }
    milliseconds = static_cast<float>(time_of(stop) - time_of(start)) * 1e-6F;
    return {};
}

Kernel linked_kernel(const void* address, const char* name) {
    return {address, name};
}

Status load_module(Module& module, const char* path) {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        return {Error::failed, "the file cannot be loaded as a shared object"};
    }
    void* bind = dlsym(library, "forge_cpu_bind");
    const Status status =
        bind != nullptr ? create(module)
                        : Status{Error::failed, "the file holds no kernels for the cpu backend"};
    if (status.ok()) {
        *module = {library, reinterpret_cast<cpu::Bind>(bind)};
    } else {
        dlclose(library);
    }
    return status;
}

Status find_kernel(Kernel& kernel, Module module, const char* name) {
    kernel = {dlsym(module->library, name), name, module};
    return kernel.address != nullptr ? Status{}
                                     : Status{Error::failed, "the module has no such kernel"};
}

Status allow_shared_bytes(const Kernel& /*kernel*/, size_t size) {
    return size <= cpu::max_shared_bytes
               ? Status{}
               : Status{Error::invalid_value, "too much shared memory for one block"};
}

Status launch(const Kernel& kernel, const Launch& how, const void* args, size_t args_size) {
    if (how.cooperative) {
        return {Error::invalid_value, "this backend has no cooperative launch"};
    }
    // Refuse what a GPU would refuse, so that tests on the host find it.
    if (!is_within(how.grid, max_grid) || !is_within(how.block, {1024, 1024, 64}) ||
        how.block.x * how.block.y * how.block.z > cpu::max_threads) {
        return {Error::invalid_value, "the grid or the block is empty or too large"};
    }
    FORGE_TRY(allow_shared_bytes(kernel, how.shared_bytes));
    if (how.start != nullptr) {
        FORGE_TRY(record(how.start, how.stream));
    }
    const auto entry = reinterpret_cast<cpu::Entry>(const_cast<void*>(kernel.address));
    const cpu::Bind bind = kernel.module != nullptr ? kernel.module->bind : nullptr;
    const auto run = [=](const void* data) { return cpu::run_grid(entry, data, how, bind); };
    FORGE_TRY(submit(trace::launch_of(kernel, how), run, args, args_size));
    return how.stop != nullptr ? record(how.stop, how.stream) : Status{};
}

} // namespace forge
