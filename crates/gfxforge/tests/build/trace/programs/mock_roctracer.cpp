// Stands in for libroctracer64, as roctracer.h describes it.

#include <roctracer/roctracer_hip.h>

#define ID_OF(name) HIP_API_ID_##name
#include "mock_arguments.h"
#include "mock_buffer.h"

namespace {

using Pool = mock::Buffer<roctracer_record_t>;

activity_rtapi_callback_t callbacks[HIP_API_ID_LAST + 1];
Pool* pools[HIP_OP_ID_NUMBER];

roctracer_status_t status_of(bool is_valid) {
    return is_valid ? ROCTRACER_STATUS_SUCCESS : ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT;
}

} // namespace

void mock::on_call(const Call& call, bool is_entry) {
    hip_api_data_t data{call.correlation,
                        is_entry ? ACTIVITY_API_PHASE_ENTER : ACTIVITY_API_PHASE_EXIT};
    if (const int id = write(data.args, call); id >= 0 && callbacks[id] != nullptr) {
        callbacks[id](ACTIVITY_DOMAIN_HIP_API, id, &data, nullptr);
    }
}

void mock::on_work_done(const Call& call) {
    roctracer_record_t record{ACTIVITY_DOMAIN_HIP_OPS};
    record.correlation_id = call.correlation;
    record.begin_ns = call.start;
    record.end_ns = call.end;
    record.device_id = profilers_device;
    if (call.symbol != nullptr) {
        record.op = HIP_OP_ID_DISPATCH;
        record.kernel_name = call.symbol;
    } else {
        record.op = HIP_OP_ID_COPY;
        record.kind = call.is_fill() ? 0x1207 : 0x11F5;
        record.bytes = call.bytes;
    }
    if (pools[record.op] != nullptr) {
        pools[record.op]->add(record);
    }
}

const char* roctracer_error_string() {
    return "the mock refuses";
}

roctracer_status_t roctracer_open_pool_expl(const roctracer_properties_t* properties,
                                            roctracer_pool_t** pool) {
    auto* made = new Pool;
    made->reader = [given = *properties](std::vector<roctracer_record_t>& records) {
        const auto* begin = reinterpret_cast<const char*>(records.data());
        given.buffer_callback_fun(begin, begin + records.size() * sizeof records[0],
                                  given.buffer_callback_arg);
    };
    *pool = made;
    return status_of(properties->buffer_size != 0 && !mock::has_fault("refused"));
}

roctracer_status_t roctracer_next_record(const activity_record_t* record,
                                         const activity_record_t** next) {
    *next = record + 1;
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_flush_activity_expl(roctracer_pool_t* pool) {
    static_cast<Pool*>(pool)->flush();
    return ROCTRACER_STATUS_SUCCESS;
}

roctracer_status_t roctracer_enable_op_callback(activity_domain_t domain, uint32_t op,
                                                activity_rtapi_callback_t callback, void*) {
    callbacks[op] = callback;
    return status_of(domain == ACTIVITY_DOMAIN_HIP_API);
}

roctracer_status_t roctracer_disable_op_callback(activity_domain_t domain, uint32_t op) {
    return roctracer_enable_op_callback(domain, op, nullptr, nullptr);
}

roctracer_status_t roctracer_enable_op_activity_expl(activity_domain_t domain, uint32_t op,
                                                     roctracer_pool_t* pool) {
    pools[op] = static_cast<Pool*>(pool);
    return status_of(domain == ACTIVITY_DOMAIN_HIP_OPS);
}

roctracer_status_t roctracer_disable_op_activity(activity_domain_t domain, uint32_t op) {
    return roctracer_enable_op_activity_expl(domain, op, nullptr);
}
