// The host's view of a backend: devices, memory, streams, graphs, events, modules and the one
// launch path. It includes no vendor or C++ library header, so a kernel source can use it at no
// cost.
#pragma once

#include "base.h"

struct ihipStream_t;
struct ihipEvent_t;

namespace forge {

/// The runtime's own objects. On cuda they hold a cudaStream_t and a cudaEvent_t.
using Stream = ihipStream_t*;
using Event = ihipEvent_t*;

enum class Error { none, no_device, no_code_for_device, out_of_memory, invalid_value, failed };

/// How a call ended.
struct [[nodiscard]] Status {
    Error error = Error::none;
    /// Static text.
    const char* message = "";

    bool ok() const { return error == Error::none; }
};

/// Returns from the calling function if `call` fails.
#define FORGE_TRY(call)                                                                            \
    do {                                                                                           \
        if (const ::forge::Status forge_status = (call); !forge_status.ok()) {                     \
            return forge_status;                                                                   \
        }                                                                                          \
    } while (false)

struct DeviceInfo {
    char name[256];
    /// "gfx90a:sramecc+:xnack-", "sm_90" or "cpu".
    char target[64];
    int compute_units;
    int wave_size;
    /// The most that one block can have.
    size_t shared_bytes;
    size_t memory_bytes;
};

/// "rocm", "cuda" or "cpu".
const char* backend_name();
/// 0 when there is no GPU or no driver.
int device_count();
Status set_device(int device);
Status get_device(int& device);
/// Asks the runtime each time, which is slow: keep the answer.
Status device_info(int device, DeviceInfo& info);

Status allocate(void*& memory, size_t size);
Status release(void* memory);
/// Host memory that kernels reach at the same address. Synchronize before reading what they wrote.
Status allocate_pinned(void*& memory, size_t size);
Status release_pinned(void* memory);

/// Either side may be on the host or the device.
Status copy(void* to, const void* from, size_t size, Stream stream);
Status copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t size,
               size_t count, Stream stream);
Status fill(void* to, int byte, size_t size, Stream stream);

Status create_stream(Stream& stream);
Status destroy_stream(Stream stream);
Status synchronize(Stream stream);
Status wait_for(Stream stream, Event event);
/// Whether work on `stream` is being captured into a graph, which forbids allocating and waiting.
bool is_capturing(Stream stream);

/// Captured work, ready to launch: a hipGraphExec_t or a cudaGraphExec_t.
using Graph = struct OpaqueGraph*;

/// Until this thread calls end_capture(), work on `stream` is kept instead of run. The null stream
/// cannot be captured.
Status begin_capture(Stream stream);
Status end_capture(Stream stream, Graph& graph);
Status launch_graph(Graph graph, Stream stream);
Status destroy_graph(Graph graph);

Status create_event(Event& event);
/// An event that is only waited for. On cuda it is cheaper to record than one that can be timed.
Status create_untimed_event(Event& event);
Status destroy_event(Event event);
Status record(Event event, Stream stream);
Status synchronize(Event event);
Status elapsed_ms(float& milliseconds, Event start, Event stop);

/// A code object, cubin or (on cpu) shared object that was loaded at run time.
using Module = struct OpaqueModule*;

/// Something to launch: a kernel linked into this library, or one found in a module.
struct Kernel {
    const void* address = nullptr;
    /// For traces. It must outlive the launch.
    const char* name = "";
    /// Null for a linked kernel.
    Module module = nullptr;
    /// The driver's own handle, if known. Only cuda has one; it spares each launch a lookup.
    void* resolved = nullptr;
};

/// A kernel of this library, made ready for many launches.
Kernel linked_kernel(const void* address, const char* name);

/// Loads a file for the current device. The runtimes trust it, so check it first.
Status load_module(Module& module, const char* path);
Status find_kernel(Kernel& kernel, Module module, const char* name);
/// Call once for a kernel that takes more than 48 KiB of dynamic shared memory.
Status allow_shared_bytes(const Kernel& kernel, size_t size);

/// Grids up to this size launch on every backend, with blocks of any size.
constexpr Dim3 max_grid{(1U << 22) - 1, 65535, 65535};

struct Launch {
    Dim3 grid, block;
    size_t shared_bytes = 0;
    Stream stream = nullptr;
    /// If set, recorded just before and just after the kernel.
    Event start = nullptr, stop = nullptr;
    /// Run all blocks at once, so that they may wait for each other, or else fail with
    /// `invalid_value` and run nothing. Only cuda ever succeeds.
    bool cooperative = false;
    /// For sm_90 and later: how many neighbouring blocks run together and reach each other's shared
    /// memory.
    uint32_t cluster = 1;
    /// For sm_90 and later: the kernel may start while the one before it ends, because it runs
    /// `griddepcontrol.wait` before it touches global memory.
    bool overlaps = false;
};

/// Queues a kernel; `args` points at its argument struct. Safe while a graph is being captured.
Status launch(const Kernel& kernel, const Launch& how, const void* args, size_t args_size);

template <class Args>
Status launch(const Kernel& kernel, const Launch& how, const Args* args) {
    return launch(kernel, how, args, sizeof(Args));
}

#if defined(FORGE_CPU)
template <class Args>
using KernelFunction = void (*)(const Args&);
#else
template <class Args>
using KernelFunction = void (*)(Args);
#endif

/// Queues a kernel of this library, with its argument type checked.
template <class Args>
Status launch(const char* name, KernelFunction<Args> kernel, const Launch& how, const Args& args) {
    return launch(Kernel{reinterpret_cast<const void*>(kernel), name}, how, &args);
}

} // namespace forge
