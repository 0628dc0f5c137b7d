// profiler=roctracer: AMD's first tracing interface. Its activity records time all of the process's
// work, and its callbacks on HIP calls feed the ledger.

#include <roctracer/roctracer_hip.h>

#include "hip_calls.h"

namespace forge::trace {
namespace {

#define ID_OF(name) HIP_API_ID_##name,
constexpr uint32_t followed[] = {FORGE_FOLLOWED_HIP_CALLS(ID_OF)};
constexpr uint32_t activities[] = {HIP_OP_ID_DISPATCH, HIP_OP_ID_COPY};
/// The `kind` of a copy that is a fill: CL_COMMAND_FILL_BUFFER, as HIP numbers commands like
/// OpenCL.
constexpr activity_kind_t fill_command = 0x1207;
constexpr size_t buffer_bytes = size_t{1} << 20;

/// Our own, which leaves the default pool to the program.
roctracer_pool_t* pool = nullptr;

void on_hip_call(uint32_t /*domain*/, uint32_t id, const void* data, void* /*user*/) {
    const auto& call = *static_cast<const hip_api_data_t*>(data);
    hip::follow(followed, id, call.phase == ACTIVITY_API_PHASE_ENTER, call.correlation_id,
                call.args);
}

void deliver(const roctracer_record_t& activity) {
    Record record;
    record.correlation = activity.correlation_id;
    record.start = static_cast<int64_t>(activity.begin_ns);
    record.end = static_cast<int64_t>(activity.end_ns);
    if (activity.op == HIP_OP_ID_DISPATCH) {
        const char* symbol = activity.kernel_name;
        record.details.name = collector().name(symbol != nullptr ? symbol : "kernel");
    } else {
        record.kind = activity.kind == fill_command ? Kind::fill : Kind::copy;
        record.details.name = record.kind == Kind::fill ? "fill" : "copy";
        record.details.bytes = activity.bytes;
    }
    hip_ledger().deliver(std::move(record), activity.device_id, activity.queue_id);
}

void read_buffer(const char* begin, const char* end, void* /*user*/) {
    const auto* activity = reinterpret_cast<const roctracer_record_t*>(begin);
    while (activity < reinterpret_cast<const roctracer_record_t*>(end)) {
        if (activity->domain == ACTIVITY_DOMAIN_HIP_OPS && activity->op != HIP_OP_ID_BARRIER) {
            guarded([&] { deliver(*activity); });
        }
        if (roctracer_next_record(activity, &activity) != ROCTRACER_STATUS_SUCCESS) {
            return;
        }
    }
}

bool succeeded(roctracer_status_t status, const char* step) {
    if (status != ROCTRACER_STATUS_SUCCESS) {
        warn("roctracer cannot %s: %s", step, roctracer_error_string());
    }
    return status == ROCTRACER_STATUS_SUCCESS;
}

} // namespace

const char* source::name() {
    return "roctracer";
}

bool source::start() {
    roctracer_properties_t properties{};
    properties.buffer_size = buffer_bytes;
    properties.buffer_callback_fun = read_buffer;
    bool is_fine = succeeded(roctracer_open_pool_expl(&properties, &pool), "start");
    for (const uint32_t id : followed) {
        is_fine = is_fine && succeeded(roctracer_enable_op_callback(ACTIVITY_DOMAIN_HIP_API, id,
                                                                    on_hip_call, nullptr),
                                       "follow HIP calls");
    }
    for (const uint32_t op : activities) {
        is_fine = is_fine &&
                  succeeded(roctracer_enable_op_activity_expl(ACTIVITY_DOMAIN_HIP_OPS, op, pool),
                            "record activity");
    }
    return is_fine;
}

void source::queue(const Operation& operation, int /*device*/, Call& call) {
    hip_ledger().queue(operation, call);
}

Trace source::stop() {
    hip_ledger().drain([] { roctracer_flush_activity_expl(pool); });
    for (const uint32_t op : activities) {
        roctracer_disable_op_activity(ACTIVITY_DOMAIN_HIP_OPS, op);
    }
    for (const uint32_t id : followed) {
        roctracer_disable_op_callback(ACTIVITY_DOMAIN_HIP_API, id);
    }
    return collector().take();
}

} // namespace forge::trace
