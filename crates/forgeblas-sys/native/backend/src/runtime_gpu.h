// The part of the runtime layer in which HIP and CUDA differ only by prefix. The including file
// defines GPU(Name), native() and to_status().
#pragma once

#include <forge/runtime.h>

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
    return to_status(GPU(MemcpyAsync)(to, from, size, GPU(MemcpyDefault), native(stream)));
}

Status copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t size,
               size_t count, Stream stream) {
    return to_status(GPU(Memcpy2DAsync)(to, to_pitch, from, from_pitch, size, count,
                                        GPU(MemcpyDefault), native(stream)));
}

Status fill(void* to, int byte, size_t size, Stream stream) {
    return to_status(GPU(MemsetAsync)(to, byte, size, native(stream)));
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
