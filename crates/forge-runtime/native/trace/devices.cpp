#include "devices.h"

#if defined(FORGE_CUDA)
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#elif defined(FORGE_ROCM)
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

namespace forge::trace {
namespace {

#if defined(GPU)

constexpr int relaxed = GPU(StreamCaptureModeRelaxed);

int exchange_capture_mode(int wanted) {
    auto mode = static_cast<GPU(StreamCaptureMode)>(wanted);
    static_cast<void>(GPU(ThreadExchangeStreamCaptureMode)(&mode));
    return mode;
}

bool is_waiting(Event event) {
    if (GPU(EventQuery)(reinterpret_cast<GPU(Event_t)>(event)) != GPU(ErrorNotReady)) {
        return false;
    }
    // Some versions keep that answer as the thread's last error, where the program would find it.
    if (GPU(PeekAtLastError)() == GPU(ErrorNotReady)) {
        static_cast<void>(GPU(GetLastError)());
    }
    return true;
}

void synchronize_device() {
    static_cast<void>(GPU(DeviceSynchronize)());
}

#else

constexpr int relaxed = 0;

int exchange_capture_mode(int wanted) {
    return wanted;
}

bool is_waiting(Event /*event*/) {
    return false;
}

void synchronize_device() {}

#endif

} // namespace

bool is_over(Event event) {
    return !is_waiting(event);
}

void finish(int device) {
    int current = 0;
    if (get_device(current).ok() && set_device(device).ok()) {
        synchronize_device();
        static_cast<void>(set_device(current));
    }
}

OutsideCapture::OutsideCapture() : callers_mode(exchange_capture_mode(relaxed)) {}

OutsideCapture::~OutsideCapture() {
    exchange_capture_mode(callers_mode);
}

} // namespace forge::trace
