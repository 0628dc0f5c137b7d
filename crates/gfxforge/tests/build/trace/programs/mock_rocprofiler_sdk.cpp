// Stands in for librocprofiler-sdk, as its headers describe it, with one context and one buffer.

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#define ID_OF(name) ROCPROFILER_HIP_RUNTIME_API_ID_##name
#include "mock_arguments.h"
#include "mock_buffer.h"

#include <map>
#include <set>
#include <string>

#include <dlfcn.h>

namespace {

using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;
using Copy = rocprofiler_buffer_tracing_memory_copy_record_t;

struct Sdk {
    enum { unconfigured, configuring, configured, finalized } stage = unconfigured;
    bool is_started = false;
    rocprofiler_tool_configure_result_t* tool = nullptr;
    std::map<rocprofiler_callback_tracing_kind_t, rocprofiler_callback_tracing_cb_t> callbacks;
    std::set<rocprofiler_tracing_operation_t> hip_calls;
    std::set<rocprofiler_buffer_tracing_kind_t> recorded;
    std::map<std::string, uint64_t> kernels;
    mock::Buffer<rocprofiler_record_header_t> buffer;
};

Sdk& sdk() {
    static auto* only = new Sdk;
    return *only;
}

/// Services can be set up only while a tool initializes.
rocprofiler_status_t set_up() {
    return sdk().stage == Sdk::configuring ? ROCPROFILER_STATUS_SUCCESS
                                           : ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
}

void finalize() {
    if (sdk().stage == Sdk::configured && sdk().tool != nullptr) {
        sdk().tool->finalize(sdk().tool->tool_data);
    }
    sdk().stage = Sdk::finalized;
}

void call_back(rocprofiler_callback_tracing_kind_t kind, int operation, bool is_entry,
               uint64_t correlation, void* payload) {
    const auto phase =
        is_entry ? ROCPROFILER_CALLBACK_PHASE_ENTER : ROCPROFILER_CALLBACK_PHASE_EXIT;
    rocprofiler_user_data_t shared{};
    if (sdk().is_started && sdk().callbacks.count(kind) != 0) {
        sdk().callbacks[kind]({{}, 0, {correlation}, kind, operation, phase, payload}, &shared,
                              nullptr);
    }
}

/// A kernel is loaded on its first use, and its name is lent only for the callback.
uint64_t kernel_id(const std::string& symbol) {
    const auto [kernel, is_new] = sdk().kernels.try_emplace(symbol, sdk().kernels.size() + 1);
    const std::string descriptor = symbol + ".kd";
    rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t data{
        sizeof data, kernel->second, 1, descriptor.c_str()};
    if (is_new) {
        call_back(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
                  ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, true, 0, &data);
    }
    return kernel->second;
}

template <class Record>
void add(rocprofiler_buffer_tracing_kind_t kind, Record record, const mock::Call& call) {
    record.correlation_id.internal = call.correlation;
    record.start_timestamp = call.start;
    record.end_timestamp = call.end;
    if (sdk().is_started && sdk().recorded.count(kind) != 0) {
        sdk().buffer.add({{{ROCPROFILER_BUFFER_CATEGORY_TRACING, kind}}, new Record(record)});
    }
}

/// `early`: HIP starts before the tracer's library is initialized. `refused`: before it is loaded.
__attribute__((constructor)) void start_early() {
    if (mock::has_fault("early")) {
        mock::on_start();
    } else if (mock::has_fault("refused")) {
        sdk().stage = Sdk::configured;
    }
}

} // namespace

void mock::on_start() {
    void* configure = dlsym(RTLD_DEFAULT, "rocprofiler_configure");
    if (configure != nullptr) {
        rocprofiler_force_configure(reinterpret_cast<rocprofiler_configure_func_t>(configure));
    }
}

void mock::on_call(const Call& call, bool is_entry) {
    rocprofiler_callback_tracing_hip_api_data_t data{sizeof data};
    if (const int id = write(data.args, call); sdk().hip_calls.count(id) != 0) {
        call_back(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, id, is_entry, call.correlation,
                  &data);
    }
}

void mock::on_work_done(const Call& call) {
    const rocprofiler_agent_id_t gpu{profilers_device};
    if (call.symbol == nullptr && !call.is_fill()) {
        Copy copy{ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE};
        copy.dst_agent_id = gpu;
        copy.bytes = call.bytes;
        return add(ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, copy, call);
    }
    // HIP fills memory with a kernel of its own.
    Dispatch dispatch{sizeof dispatch};
    rocprofiler_kernel_dispatch_info_t& info = dispatch.dispatch_info;
    info.agent_id = gpu;
    info.kernel_id = kernel_id(call.is_fill() ? "__amd_rocclr_fillBufferAligned" : call.symbol);
    info.group_segment_size = call.shared_bytes;
    info.workgroup_size = {call.block.x, call.block.y, call.block.z};
    info.grid_size = {call.threads().x, call.threads().y, call.threads().z};
    add(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, dispatch, call);
}

const char* rocprofiler_get_status_string(rocprofiler_status_t) {
    return "the mock refuses";
}

rocprofiler_status_t rocprofiler_force_configure(rocprofiler_configure_func_t configure) {
    if (sdk().stage != Sdk::unconfigured) {
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    }
    sdk().stage = Sdk::configuring;
    rocprofiler_client_id_t client{sizeof client, nullptr, 1};
    sdk().tool = configure(10201, "1.2.1", 0, &client);
    if (sdk().tool != nullptr && sdk().tool->initialize(nullptr, sdk().tool->tool_data) != 0) {
        sdk().is_started = false;
    }
    sdk().stage = Sdk::configured;
    atexit(finalize);
    return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context) {
    context->handle = 1;
    return set_up();
}

rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context) {
    sdk().is_started = context.handle == 1;
    return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t) {
    return rocprofiler_start_context({});
}

rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t, rocprofiler_callback_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t* operations, size_t count,
    rocprofiler_callback_tracing_cb_t callback, void*) {
    sdk().callbacks[kind] = callback;
    if (kind == ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API) {
        sdk().hip_calls = {operations, operations + count};
    }
    return set_up();
}

rocprofiler_status_t rocprofiler_create_buffer(rocprofiler_context_id_t context, size_t, size_t,
                                               rocprofiler_buffer_policy_t,
                                               rocprofiler_buffer_tracing_cb_t callback, void* user,
                                               rocprofiler_buffer_id_t* buffer) {
    sdk().buffer.reader = [=](std::vector<rocprofiler_record_header_t>& records) {
        std::vector<rocprofiler_record_header_t*> headers;
        headers.reserve(records.size());
        for (rocprofiler_record_header_t& header : records) {
            headers.push_back(&header);
        }
        callback(context, {1}, headers.data(), headers.size(), user, 0);
    };
    buffer->handle = 1;
    return set_up();
}

rocprofiler_status_t rocprofiler_configure_buffer_tracing_service(
    rocprofiler_context_id_t, rocprofiler_buffer_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t*, size_t, rocprofiler_buffer_id_t buffer) {
    sdk().recorded.insert(kind);
    return buffer.handle == 1 ? set_up() : ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
}

rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t) {
    if (sdk().stage == Sdk::finalized) {
        return ROCPROFILER_STATUS_ERROR_FINALIZED;
    }
    sdk().buffer.flush();
    return ROCPROFILER_STATUS_SUCCESS;
}
