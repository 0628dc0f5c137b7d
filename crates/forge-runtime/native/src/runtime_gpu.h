// The part of the runtime layer in which HIP and CUDA differ only by prefix. The including file
// defines GPU(Name), native() and to_status().
#pragma once

#include <forge/trace.h>

namespace forge {

int device_count() {
    int count = 0;
    return to_status(GPU(GetDeviceCount)(&count)).ok() ? count : 0;
}

Status set_device(int device) {
    return to_status(GPU(SetDevice)(device));
}

Status get_device(int& device) {
    return to_status(GPU(GetDevice)(&device));
}

Status allocate(void*& memory, size_t size) {
    return to_status(GPU(Malloc)(&memory, size));
}

Status release(void* memory) {
    return to_status(GPU(Free)(memory));
}

Status copy(void* to, const void* from, size_t size, Stream stream) {
    return trace::traced(trace::copy_of(size, stream), [&] {
        return to_status(GPU(MemcpyAsync)(to, from, size, GPU(MemcpyDefault), native(stream)));
    });
}

Status copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t size,
               size_t count, Stream stream) {
    return trace::traced(trace::copy_of(size * count, stream), [&] {
        return to_status(GPU(Memcpy2DAsync)(to, to_pitch, from, from_pitch, size, count,
                                            GPU(MemcpyDefault), native(stream)));
    });
}

Status fill(void* to, int byte, size_t size, Stream stream) {
    return trace::traced(trace::fill_of(size, stream), [&] {
        return to_status(GPU(MemsetAsync)(to, byte, size, native(stream)));
    });
}

Status create_stream(Stream& stream) {
    GPU(Stream_t) created = nullptr;
    FORGE_TRY(to_status(GPU(StreamCreate)(&created)));
    stream = reinterpret_cast<Stream>(created);
    return {};
}

Status destroy_stream(Stream stream) {
    return to_status(GPU(StreamDestroy)(native(stream)));
}

Status synchronize(Stream stream) {
    return to_status(GPU(StreamSynchronize)(native(stream)));
}

Status wait_for(Stream stream, Event event) {
    return to_status(GPU(StreamWaitEvent)(native(stream), native(event), 0));
}

bool is_capturing(Stream stream) {
    auto state = GPU(StreamCaptureStatusNone);
    return stream != nullptr && to_status(GPU(StreamIsCapturing)(native(stream), &state)).ok() &&
           state != GPU(StreamCaptureStatusNone);
}

Status begin_capture(Stream stream) {
    return to_status(GPU(StreamBeginCapture)(native(stream), GPU(StreamCaptureModeThreadLocal)));
}

Status end_capture(Stream stream, Graph& graph) {
    GPU(Graph_t) captured = nullptr;
    FORGE_TRY(to_status(GPU(StreamEndCapture)(native(stream), &captured)));
    GPU(GraphExec_t) ready = nullptr;
    const Status status = to_status(GPU(GraphInstantiateWithFlags)(&ready, captured, 0));
    static_cast<void>(GPU(GraphDestroy)(captured));
    graph = reinterpret_cast<Graph>(ready);
    return status;
}

Status launch_graph(Graph graph, Stream stream) {
    return trace::traced(trace::graph_launch_on(stream), [&] {
        return to_status(
            GPU(GraphLaunch)(reinterpret_cast<GPU(GraphExec_t)>(graph), native(stream)));
    });
}

Status destroy_graph(Graph graph) {
    return to_status(GPU(GraphExecDestroy)(reinterpret_cast<GPU(GraphExec_t)>(graph)));
}

Status create_event(Event& event) {
    GPU(Event_t) created = nullptr;
    FORGE_TRY(to_status(GPU(EventCreate)(&created)));
    event = reinterpret_cast<Event>(created);
    return {};
}

Status destroy_event(Event event) {
    return to_status(GPU(EventDestroy)(native(event)));
}

Status record(Event event, Stream stream) {
    return to_status(GPU(EventRecord)(native(event), native(stream)));
}

Status synchronize(Event event) {
    return to_status(GPU(EventSynchronize)(native(event)));
}

Status elapsed_ms(float& milliseconds, Event start, Event stop) {
    return to_status(GPU(EventElapsedTime)(&milliseconds, native(start), native(stop)));
}

} // namespace forge
