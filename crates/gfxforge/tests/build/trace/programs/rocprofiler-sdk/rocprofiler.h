// The copy of AMD's headers that the tests download is a subset, with no rocprofiler.h. This one
// includes that subset, and declares what it lacks: four functions, and the record of a copy.
#pragma once

#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/hip/runtime_api_id.h>

extern "C" {

const char* rocprofiler_get_status_string(rocprofiler_status_t status);
rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context);
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context);
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context);

/// Only the members that are read.
struct rocprofiler_buffer_tracing_memory_copy_record_t {
    rocprofiler_memory_copy_operation_t operation;
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp, end_timestamp;
    rocprofiler_agent_id_t dst_agent_id, src_agent_id;
    uint64_t bytes;
};
}
