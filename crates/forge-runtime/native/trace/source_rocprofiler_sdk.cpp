// profiler=rocprofiler-sdk: AMD's third tracing interface. Its buffered records time all of the
// process's work, and its callbacks on HIP calls feed the ledger.

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include "hip_calls.h"

#include <atomic>
#include <iterator>

namespace forge::trace {
namespace {

using Symbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

#define ID_OF(name) ROCPROFILER_HIP_RUNTIME_API_ID_##name,
constexpr rocprofiler_tracing_operation_t followed[] = {FORGE_FOLLOWED_HIP_CALLS(ID_OF)};
constexpr size_t buffer_bytes = size_t{1} << 20;

rocprofiler_context_id_t context{};
rocprofiler_buffer_id_t buffer{};
/// Either side may come first: the SDK asks for its tools when HIP starts, and start() has it ask.
std::atomic<bool> was_asked = false, is_forcing = false, is_running = false;

/// A record names its kernel by a number. Names outlast their code objects, as records do.
class Names {
  public:
    void add(const Symbol& symbol) {
        const std::lock_guard lock(mutex);
        symbols[symbol.kernel_id] = symbol.kernel_name;
    }

    const char* find(uint64_t kernel) {
        const std::lock_guard lock(mutex);
        const auto symbol = symbols.find(kernel);
        return collector().name(symbol != symbols.end() ? symbol->second.c_str() : "kernel");
    }

  private:
    std::mutex mutex;
    std::unordered_map<uint64_t, std::string> symbols;
};

Names& names() {
    static auto* only = new Names;
    return *only;
}

void on_callback(rocprofiler_callback_tracing_record_t event, rocprofiler_user_data_t* /*shared*/,
                 void* /*user*/) {
    if (event.kind == ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API) {
        const auto& call =
            *static_cast<rocprofiler_callback_tracing_hip_api_data_t*>(event.payload);
        hip::follow(followed, event.operation, event.phase == ROCPROFILER_CALLBACK_PHASE_ENTER,
                    event.correlation_id.internal, call.args);
    } else if (event.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER &&
               event.phase == ROCPROFILER_CALLBACK_PHASE_LOAD) {
        guarded([&] { names().add(*static_cast<Symbol*>(event.payload)); });
    }
}

template <class Activity>
Record record_of(Kind kind, const char* name, const Activity& activity) {
    Record record{kind};
    record.correlation = activity.correlation_id.internal;
    record.start = static_cast<int64_t>(activity.start_timestamp);
    record.end = static_cast<int64_t>(activity.end_timestamp);
    record.details.name = name;
    return record;
}

void deliver(const rocprofiler_buffer_tracing_kernel_dispatch_record_t& kernel) {
    const rocprofiler_kernel_dispatch_info_t& info = kernel.dispatch_info;
    Record record = record_of(Kind::kernel, names().find(info.kernel_id), kernel);
    record.details.block = hip::dim3_of(info.workgroup_size);
    record.details.grid = hip::in_blocks(hip::dim3_of(info.grid_size), record.details.block);
    record.details.shared_bytes = info.group_segment_size;
    hip_ledger().deliver(std::move(record), info.agent_id.handle, info.queue_id.handle);
}

void deliver(const rocprofiler_buffer_tracing_memory_copy_record_t& copy) {
    Record record = record_of(Kind::copy, "copy", copy);
    record.details.bytes = copy.bytes;
    const bool is_to_host = copy.operation == ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST;
    const rocprofiler_agent_id_t gpu = is_to_host ? copy.src_agent_id : copy.dst_agent_id;
    hip_ledger().deliver(std::move(record), gpu.handle, 0);
}

void deliver(const rocprofiler_record_header_t& header) {
    if (header.kind == ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH) {
        deliver(*static_cast<rocprofiler_buffer_tracing_kernel_dispatch_record_t*>(header.payload));
    } else if (header.kind == ROCPROFILER_BUFFER_TRACING_MEMORY_COPY) {
        deliver(*static_cast<rocprofiler_buffer_tracing_memory_copy_record_t*>(header.payload));
    }
}

void read_buffer(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                 rocprofiler_record_header_t** headers, size_t count, void* /*user*/,
                 uint64_t dropped) {
    for (size_t i = 0; i < count; ++i) {
        if (headers[i]->category == ROCPROFILER_BUFFER_CATEGORY_TRACING) {
            guarded([&] { deliver(*headers[i]); });
        }
    }
    collector().count_lost(dropped);
}

bool succeeded(rocprofiler_status_t status, const char* step) {
    if (status != ROCPROFILER_STATUS_SUCCESS) {
        warn("rocprofiler-sdk cannot %s: %s", step, rocprofiler_get_status_string(status));
    }
    return status == ROCPROFILER_STATUS_SUCCESS;
}

int initialize(rocprofiler_client_finalize_t /*finalize*/, void* /*user*/) {
    const auto call_back = [](auto kind, const rocprofiler_tracing_operation_t* ids, size_t count) {
        // Early releases take a list that is not const.
        return rocprofiler_configure_callback_tracing_service(
            context, kind, const_cast<rocprofiler_tracing_operation_t*>(ids), count, on_callback,
            nullptr);
    };
    const auto record = [](auto kind) {
        return rocprofiler_configure_buffer_tracing_service(context, kind, nullptr, 0, buffer);
    };
    is_running = succeeded(rocprofiler_create_context(&context), "make a context") &&
                 succeeded(call_back(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0),
                           "name kernels") &&
                 succeeded(call_back(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, followed,
                                     std::size(followed)),
                           "follow HIP calls") &&
                 succeeded(rocprofiler_create_buffer(context, buffer_bytes, buffer_bytes / 8 * 7,
                                                     ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                                     read_buffer, nullptr, &buffer),
                           "make a buffer") &&
                 succeeded(record(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH), "record kernels") &&
                 succeeded(record(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY), "record copies") &&
                 succeeded(rocprofiler_start_context(context), "start");
    return is_running ? 0 : -1;
}

/// The SDK's exit handler may run before ours, and nothing can be flushed after it.
void finalize(void* /*user*/) {
    forgetrace_stop();
}

} // namespace

const char* source::name() {
    return "rocprofiler-sdk";
}

bool source::start() {
    if (was_asked) {
        return true;
    }
    // By itself the SDK would not find a library that was opened with RTLD_LOCAL.
    is_forcing = true;
    return succeeded(rocprofiler_force_configure(rocprofiler_configure),
                     "take a tool once HIP has started; load this library sooner") &&
           is_running;
}

void source::queue(const Operation& operation, int /*device*/, Call& call) {
    hip_ledger().queue(operation, call);
}

Trace source::stop() {
    if (is_running) {
        hip_ledger().drain([] { rocprofiler_flush_buffer(buffer); });
        rocprofiler_stop_context(context);
    }
    return collector().take();
}

} // namespace forge::trace

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t /*version*/,
                                                           const char* /*runtime_version*/,
                                                           uint32_t /*priority*/,
                                                           rocprofiler_client_id_t* client) {
    using namespace forge::trace;
    static rocprofiler_tool_configure_result_t tool{sizeof tool, initialize, finalize, nullptr};
    client->name = "forgetrace";
    bool is_wanted = false;
    if (!was_asked.exchange(true)) {
        guarded([&] { is_wanted = is_forcing || is_tracing(); });
    }
    return is_wanted ? &tool : nullptr;
}
